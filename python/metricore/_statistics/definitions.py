"""Metrics as plain JSON: their names in the catalogue and their options, and never their code."""

from __future__ import annotations

import math
from typing import Any

from metricore._named.combine import CombinedMetric
from metricore._named.metric import Metric, SingleMetric
from metricore._statistics.state import require_stored
from metricore._statistics.values import from_json, to_json


def stored_metric(metric: Metric) -> dict[str, Any]:
    if isinstance(metric, SingleMetric):
        options = {name: to_json(value) for name, value in metric.options.items()}
        return {"name": metric.name, "options": options}
    assert isinstance(metric, CombinedMetric)
    members = [stored_metric(member) for member in metric.members]
    return {"name": metric.name, "members": members, "weights": list(metric.weights)}


def restored_metric(stored: dict[str, Any]) -> Metric:
    require_stored(type(stored["name"]) is str, "a metric has no name")
    if "members" not in stored:
        return _single(stored)
    weights = stored["weights"]
    require_stored(all(type(w) is float and math.isfinite(w) for w in weights), "a weight is bad")
    return CombinedMetric(
        zip(map(_single, stored["members"]), weights, strict=True), stored["name"]
    )


def _single(stored: dict[str, Any]) -> SingleMetric:
    options = {name: from_json(value) for name, value in dict(stored["options"]).items()}
    return SingleMetric(stored["name"], options)


def are_same(first: Metric, second: Metric) -> bool:
    """Whatever alias they were given by, and whether or not a default was spelled out."""
    return bool(_meaning(first) == _meaning(second))


def _meaning(metric: Metric) -> Any:
    if not isinstance(metric, SingleMetric):
        assert isinstance(metric, CombinedMetric)
        return list(metric.weights), [_meaning(member) for member in metric.members]
    entry = metric.entry
    defaults = {name: p.default for name, p in entry.parameters.items() if p.default is not p.empty}
    options = {name: _comparable(value) for name, value in {**defaults, **entry.options}.items()}
    return entry.name, options, metric.threshold, metric.pos_label


def _comparable(value: Any) -> Any:
    """JSON makes arrays comparable, and NaN equal to itself."""
    try:
        return to_json(value)
    except TypeError:
        return repr(value)
