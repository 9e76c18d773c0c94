"""Metrics as plain JSON: their names in the registry and their options, and never their code."""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterable, Mapping
from typing import Any

from metricore._engine.combine import CombinedMetric
from metricore._engine.metric import Metric
from metricore._engine.single import SingleMetric
from metricore._metrics.custom import INPUTS, UsersFunction, checked_name
from metricore._statistics.stored.form import require_stored
from metricore._statistics.stored.values import from_json, to_json


def stored_metric(metric: Metric) -> dict[str, Any]:
    if isinstance(metric, SingleMetric):
        options = {name: to_json(value) for name, value in metric.options.items()}
        if isinstance(source := metric.source, str):
            title = {} if metric.name == source else {"title": metric.name}
            return {"name": source, "options": options, **title}
        function = {"higher_is_better": source.higher_is_better, "input": source.input}
        return {"name": source.name, "options": options, "function": function}
    assert isinstance(metric, CombinedMetric)
    members = [stored_metric(member) for member in metric.members]
    return {"name": metric.name, "members": members, "weights": list(metric.weights)}


def restored_metric(stored: dict[str, Any], functions: Mapping[str, UsersFunction]) -> Metric:
    """``functions`` are those that the user has passed, by name."""
    require_stored(type(stored["name"]) is str, "a metric has no name")
    if "members" not in stored:
        return _single(stored, functions)
    weights = stored["weights"]
    require_stored(all(type(w) is float and math.isfinite(w) for w in weights), "a weight is bad")
    members = (_single(member, functions) for member in stored["members"])
    return CombinedMetric(zip(members, weights, strict=True), stored["name"])


def _single(stored: dict[str, Any], functions: Mapping[str, UsersFunction]) -> SingleMetric:
    name, options = stored["name"], {k: from_json(v) for k, v in dict(stored["options"]).items()}
    if "function" not in stored:
        return SingleMetric(name, options, name=checked_name(stored.get("title", name)))
    known = stored["function"]
    source = UsersFunction(
        None, checked_name(name), True, known["higher_is_better"], known["input"]
    )
    require_stored(
        source.higher_is_better in (True, False, None) and source.input in INPUTS, "a metric is bad"
    )
    given = functions.get(name, source)
    return SingleMetric(given if given[1:5] == source[1:5] else source, options)


def users_functions(metrics: Iterable[Metric]) -> dict[str, UsersFunction]:
    sources = (member.source for metric in metrics for member in metric.members)
    return {s.name: s for s in sources if not isinstance(s, str) and s.function is not None}


def are_same(first: Metric, second: Metric) -> bool:
    """Whatever alias they were given by, and whether or not a default was spelled out."""
    ours, theirs = users_functions([first]), users_functions([second])
    codes = ([_code(own[name]) for name in sorted(ours.keys() & theirs)] for own in (ours, theirs))
    return bool(_meaning(first) == _meaning(second) and next(codes) == next(codes))


def _code(source: UsersFunction) -> Any:
    """Enough to tell two lambdas apart. Another process has its own copy of the function."""
    code = getattr(source.function, "__code__", None)
    constants = code and [c for c in code.co_consts if not inspect.iscode(c)]
    return code and code.co_code, constants, {k: _comparable(v) for k, v in source.options.items()}


def _meaning(metric: Metric) -> Any:
    if not isinstance(metric, SingleMetric):
        assert isinstance(metric, CombinedMetric)
        return list(metric.weights), [_meaning(member) for member in metric.members]
    if not isinstance(source := metric.source, str):
        return source[1:5], metric.threshold, metric.pos_label
    options = {name: _comparable(value) for name, value in metric.spec.all_options.items()}
    return metric.spec.declaration.name, options, metric.threshold, metric.pos_label


def _comparable(value: Any) -> Any:
    """JSON makes arrays comparable, and NaN equal to itself."""
    try:
        return to_json(value)
    except TypeError:
        return repr(value)
