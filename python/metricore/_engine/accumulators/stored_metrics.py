"""Metrics as plain JSON: their names in the registry and their options, and never their code."""

from __future__ import annotations

import math
from typing import Any

from metricore._engine.combine import CombinedMetric
from metricore._engine.metric import Metric
from metricore._engine.single import SingleMetric
from metricore._metrics.custom import INPUTS, UsersFunction, checked_name
from metricore._metrics.identity import code_of
from metricore._statistics.stored.form import require_stored
from metricore._statistics.stored.values import from_json, to_json


def stored_metric(metric: Metric) -> dict[str, Any]:
    if isinstance(metric, SingleMetric):
        options = {name: to_json(value) for name, value in metric.options.items()}
        source = metric.source
        title = {} if metric.name == getattr(source, "name", source) else {"title": metric.name}
        if isinstance(source, str):
            return {"name": source, "options": options, **title}
        function = {name: getattr(source, name) for name in ("higher_is_better", "input", "digest")}
        return {"name": source.name, "options": options, "function": function, **title}
    assert isinstance(metric, CombinedMetric)
    members = [stored_metric(member) for member in metric.members]
    return {"name": metric.name, "members": members, "weights": list(metric.weights)}


def restored_metric(stored: dict[str, Any]) -> Metric:
    """A function of the user's comes back as None. See `with_functions`."""
    require_stored(type(stored["name"]) is str, "a metric has no name")
    if "members" not in stored:
        return _single(stored)
    weights = stored["weights"]
    require_stored(all(type(w) is float and math.isfinite(w) for w in weights), "a weight is bad")
    return CombinedMetric(
        zip(map(_single, stored["members"]), weights, strict=True), stored["name"]
    )


def _single(stored: dict[str, Any]) -> SingleMetric:
    source, options = stored["name"], {k: from_json(v) for k, v in dict(stored["options"]).items()}
    title = checked_name(stored.get("title", source))
    if "function" in stored:
        source = UsersFunction(None, checked_name(source), True, **stored["function"])
        is_valid = source.higher_is_better in (True, False, None) and source.input in INPUTS
        require_stored(is_valid, "a metric is bad")
    return SingleMetric(source, options, name=title)


def with_functions(stored: Metric, given: Metric) -> Metric:
    """``stored`` with the functions of ``given``, which must be the same metric."""

    def joined(own: SingleMetric, other: SingleMetric) -> SingleMetric:
        if isinstance(own.source, str) or isinstance(other.source, str):
            return own
        source = own.source._replace(function=other.source.function, options=other.source.options)
        return SingleMetric(source, own.options, name=own.name)

    return stored.with_members(map(joined, stored.members, given.members))


def functions_in(metric: Metric) -> list[Any]:
    """Those of the user's, with None for each that was loaded without its code."""
    return [m.source.function for m in metric.members if not isinstance(m.source, str)]


def are_same(first: Metric, second: Metric) -> bool:
    """Whatever alias they were given by, and whether or not a default was spelled out."""
    pairs = zip(functions_in(first), functions_in(second), strict=False)
    has_same_code = all(a is None or b is None or code_of(a) == code_of(b) for a, b in pairs)
    return bool(_meaning(first) == _meaning(second)) and has_same_code


def _meaning(metric: Metric) -> Any:
    if not isinstance(metric, SingleMetric):
        assert isinstance(metric, CombinedMetric)
        return list(metric.weights), [_meaning(member) for member in metric.members]
    if not isinstance(source := metric.source, str):
        return source._replace(function=None, options={}), _comparable(metric.options)
    options = {name: _comparable(value) for name, value in metric.spec.all_options.items()}
    return metric.spec.declaration.name, options, metric.threshold, metric.pos_label


def _comparable(value: Any) -> Any:
    """JSON makes arrays comparable, and NaN equal to itself."""
    try:
        return to_json(value)
    except TypeError:
        return repr(value)
