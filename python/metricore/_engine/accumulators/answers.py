"""What an accumulator's states can tell: values, bounds, a sweep and a confusion matrix."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from metricore._core.errors import ZeroWeightsError, check_choice, naming
from metricore._core.inputs.arrays import Array
from metricore._core.positive import Positive
from metricore._core.results import as_plain_result, separated, then, with_positive_first
from metricore._core.scales import resolve_scale
from metricore._engine.accumulators.columns import ColumnInfo
from metricore._engine.accumulators.settings import Settings
from metricore._engine.accumulators.states import ReducedMetric, StateSet, spec_of
from metricore._engine.combine import CombinedMetric
from metricore._engine.metric import Metric
from metricore._engine.single import SingleMetric
from metricore._metrics.classification.confusion import as_dense
from metricore._metrics.thresholds.sweep import Sweep
from metricore._statistics.base import Statistic
from metricore._statistics.classes import joined_classes
from metricore._statistics.decided import Decided
from metricore._statistics.labels.counts import PairCounts
from metricore._statistics.labels.outcomes import MOST_PAIRED_CLASSES
from metricore._statistics.ordered.thresholds import OrderedScores

T = TypeVar("T")
#: By the position of each member.
Readings: TypeAlias = Mapping[int, ReducedMetric]


def values_from(
    settings: Settings, names: Collection[Any], readings: Readings, info: ColumnInfo
) -> dict[Any, Any]:
    return {
        name: metric.merge(
            [value_from(name, *each, info) for each in zip(metric.members, own, strict=True)]
        )
        for name, metric, own in by_metric(settings, names, readings)
    }


def by_metric(
    settings: Settings, names: Collection[Any], readings: Readings
) -> Iterator[tuple[Any, Metric, list[ReducedMetric]]]:
    for name in names:
        yield name, settings.metrics[name], [readings[at] for at in settings.positions([name])]


def value_from(name: str, metric: SingleMetric, reading: ReducedMetric, info: ColumnInfo) -> Any:
    with naming(f"the metric {name!r}"):
        spec, summary = spec_of(metric), reading.summary()
        if metric.is_ordinal and info.scale is not None and "labels" not in metric.options:
            true, predicted, *_ = separated(summary)[0]
            scale = info.scale or joined_classes(true, predicted).tolist()
            spec = spec.with_options(labels=resolve_scale(true, predicted, scale))
        if info.logit_classes and metric.is_per_class and metric.input == "labels":
            # A value for each column, even if its class never came.
            spec = spec.with_options(labels=metric.options.get("labels", range(info.logit_classes)))
        result = then(summary, spec.finish)
        return as_plain_result(with_positive_first(result) if _is_turned(reading.state) else result)


def bounds_from(
    name: str, metric: Metric, readings: list[ReducedMetric], info: ColumnInfo
) -> tuple[float, float]:
    lows, highs = [], []
    weights = metric.weights if isinstance(metric, CombinedMetric) else (1,)
    for member, reading, weight in zip(metric.members, readings, weights, strict=True):
        ends = reading.bounds()
        low, high = (
            np.clip(ends, *member.range) if ends else (value_from(name, member, reading, info),) * 2
        )
        lows.append(low if weight > 0 else high)
        highs.append(high if weight > 0 else low)
    return float(metric.merge(lows)), float(metric.merge(highs))


def sweep_of(states: StateSet, positions: list[int]) -> Sweep:
    """``positions`` are those of the metrics that may serve."""
    found: dict[Any, OrderedScores] = {}
    for position in positions:
        state = states.state_of(position)
        if isinstance(state, OrderedScores) and state.header and state.header.layout == "column":
            found[states.metrics[position].positive.among(state.header.classes)] = state
    advice = "Give the accumulator 'roc_auc', one column of scores, and exact=True."
    positive, state = _only(
        found, f"No metric keeps the scores that a sweep needs. {advice}", "positive class"
    )
    header = state.header
    assert header is not None
    if not header.has_weight:
        raise ZeroWeightsError
    rule = Positive(positive)
    problem = state.problem(
        header, state.positive_of(state.needs[0]._replace(positive=rule), header)
    )
    scores, weights = problem.both().whole(header.dtype)
    return Sweep(np.arange(len(scores)) < problem.positives.rows, scores, sample_weight=weights)


def confusion_of(states: StateSet, positions: list[int], info: ColumnInfo, normalize: Any) -> Array:
    check_choice("normalize", normalize, ("true", "pred", "all", None))
    found: dict[Any, tuple[PairCounts, bool]] = {}
    for position in positions:
        metric = states.metrics[position]
        if metric.spec.declaration.input == "labels" and (
            pairs := states.state_of(position).pairs(info.names)
        ):
            found[metric.threshold, metric.pos_label] = pairs, _is_turned(states.state_of(position))
    fault = (
        "No metric keeps a confusion matrix. Give the accumulator a metric of labels such as "
        f"'accuracy', and one class per row. Beyond {MOST_PAIRED_CLASSES:,} classes, "
        "or if it was loaded from a file of an earlier release, only 'cohen_kappa' keeps one."
    )
    pairs, is_turned = _only(found, fault, "threshold or positive class")[1]
    pairs = pairs.among(None)
    if not normalize and not (pairs.totals % 1).any() and np.abs(pairs.totals).max() < 2**53:
        pairs = pairs._replace(totals=pairs.totals.astype(np.int64))
    matrix = as_dense(pairs, normalize)
    return np.flip(matrix) if is_turned else matrix


def _is_turned(state: Statistic) -> bool:
    return isinstance(state, Decided) and state.is_turned


def _only(found: dict[Any, T], if_none: str, difference: str) -> tuple[Any, T]:
    if not found:
        raise ValueError(if_none)
    if len(found) > 1:
        raise ValueError(f"The metrics differ in their {difference}. Pass the name of one of them.")
    return next(iter(found.items()))
