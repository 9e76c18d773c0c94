"""From names and shared options to the measures that a table computes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from metricore._core.errors import InvalidParameterError
from metricore._core.suggestions import nearest
from metricore._metrics.ranking.measure import Measure
from metricore._named.families.ranking import GroupEvaluator, QueryEvaluator, measure_of
from metricore._named.metric import Metric, SingleMetric
from metricore._study.request import named_metrics

Metrics: TypeAlias = "str | Metric | Sequence[str | Metric] | Mapping[str, str | Metric]"

_OPTIONS = ("convention", "gain", "ties", "empty", "divide_by", "max_grade", "weighting")


def chosen_metrics(
    metrics: Metrics, options: Mapping[str, Any], family: type[GroupEvaluator] = QueryEvaluator
) -> dict[str, SingleMetric]:
    """By name, each with those of ``options`` that it takes and does not set itself."""
    for option in options:
        if option not in _OPTIONS:
            advice = nearest(option, _OPTIONS, f"The metrics take {', '.join(_OPTIONS)}.")
            raise InvalidParameterError(f"There is no option {option!r}. {advice}")
    chosen = {}
    for name, metric in named_metrics(metrics).items():
        if (
            not isinstance(metric, SingleMetric)
            or not issubclass(metric.entry.evaluator, family)
            or metric.pos_label is not None
        ):
            raise ValueError(
                f"{metric!r} is not one of the measures here. Pass such as 'ndcg@10', 'map' or "
                "'precision@5', or use mc.evaluate."
            )
        taken = {key: value for key, value in options.items() if key in metric.entry.parameters}
        chosen[name] = metric.with_defaults(**taken)
    return chosen


def measures_of(metrics: Mapping[str, SingleMetric]) -> list[Measure]:
    return [measure_of(metric.entry) for metric in metrics.values()]
