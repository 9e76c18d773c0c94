"""From names and shared options to the measures that a table computes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from metricore._core.errors import InvalidParameterError
from metricore._core.suggestions import nearest
from metricore._engine.metric import Metric
from metricore._engine.single import SingleMetric
from metricore._engine.tables.request import named_metrics
from metricore._statistics.grouped.kinds import RankedLists
from metricore._statistics.grouped.measure import RankingMeasure
from metricore._statistics.grouped.state import GroupedStatistic

Metrics: TypeAlias = "str | Metric | Sequence[str | Metric] | Mapping[str, str | Metric]"

_OPTIONS = ("convention", "gain", "ties", "empty", "divide_by", "max_grade", "weighting")


def check_options(options: Mapping[str, Any]) -> None:
    for option in options:
        if option not in _OPTIONS:
            advice = nearest(option, _OPTIONS, f"The metrics take {', '.join(_OPTIONS)}.")
            raise InvalidParameterError(f"There is no option {option!r}. {advice}")


def chosen_metrics(
    metrics: Metrics, options: Mapping[str, Any], family: type[GroupedStatistic] = RankedLists
) -> dict[str, SingleMetric]:
    """The metrics by name. Each gets the ``options`` that it accepts and does not set itself."""
    check_options(options)
    chosen = {}
    for name, metric in named_metrics(metrics).items():
        if (
            not isinstance(metric, SingleMetric)
            or not issubclass(metric.spec.need.statistic, family)
            or metric.pos_label is not None
        ):
            raise ValueError(
                f"{metric!r} is not one of the measures here. Pass such as 'ndcg@10', 'map' or "
                "'precision@5', or use mc.evaluate."
            )
        taken = {key: value for key, value in options.items() if key in metric.spec.parameters}
        chosen[name] = metric.with_defaults(**taken)
    return chosen


def measures_of(metrics: Mapping[str, SingleMetric]) -> list[RankingMeasure]:
    return [metric.spec.need.parameters for metric in metrics.values()]
