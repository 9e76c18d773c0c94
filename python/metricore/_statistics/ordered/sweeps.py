"""The threshold metrics of a contest, range by range, through the core's sweep."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from metricore._metricore import streaming as _core
from metricore._metrics.thresholds.rows import needing_both_classes, needing_positives
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.piles import core_piles
from metricore._statistics.ordered.ranges import Contest, Mass, Place, Task

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric


def max_fpr_of(metric: SingleMetric) -> float | None:
    """1 for a whole area, and None for average precision, as `_thresholds.averages` has it."""
    if metric.entry.name == "average_precision":
        return None
    return float(metric.entry.options.get("max_fpr") or 1)


class Swept(NamedTuple):
    """NaN where undefined or not wanted."""

    #: By ``max_fpr``.
    areas: Mapping[float, float]
    gini: float
    average_precision: float
    ks: float
    mass: Mass

    def value(self, metric: SingleMetric) -> float:
        if metric.entry.name in ("gini", "ks"):
            return self.gini if metric.entry.name == "gini" else self.ks
        max_fpr = max_fpr_of(metric)
        return self.average_precision if max_fpr is None else self.areas[max_fpr]


def with_warnings(value: float, metric: SingleMetric) -> float:
    if metric.entry.name == "average_precision":
        return needing_positives(value)
    return needing_both_classes(value, {"gini": "Gini", "ks": "KS"}.get(metric.entry.name, "AUC"))


class SweepTask(Task):
    def __init__(self, header: Header, metrics: Sequence[SingleMetric]) -> None:
        super().__init__(header.dtype, header.is_weighted)
        self.has_negative_weights = header.has_negative_weights
        max_fprs = {max_fpr_of(metric) for metric in metrics if metric.entry.name != "ks"}
        wants_ks = any(metric.entry.name == "ks" for metric in metrics)
        self.wanted = 1 in max_fprs, None in max_fprs, wants_ks
        self.max_fprs = tuple(sorted(limit for limit in max_fprs if limit and limit < 1))

    def score(self, contest: Contest, place: Place) -> _core.Swept:
        start, curve = place.above.amounts(), self._curve(place.whole)
        if contest.is_tie:
            return _core.sweep_tie(place.own.amounts(), start, curve)
        loaded = (pile.load(self.dtype, self.is_weighted) for pile in contest.piles)
        return _core.sweep_range(core_piles(*loaded), start, curve)

    def combine(self, partials: list[_core.Swept], whole: Mass) -> Swept:
        sums = b"".join(sums for sums, _ in partials)
        auc, gini, average_precision, ks = _core.combine_ranges(sums, self._curve(whole))
        areas = {1.0: auc}
        for index, max_fpr in enumerate(self.max_fprs):
            missed = [each[index] for _, each in partials]
            areas[max_fpr] = 1 - math.fsum(missed) if missed else math.nan
        if ks > 1 and not self.has_negative_weights:  # The totals were rounded another way.
            ks = 1.0
        return Swept(areas, gini, average_precision, ks, whole)

    def _curve(self, whole: Mass) -> _core.Curve:
        return (*whole.amounts(), self.is_weighted, *self.wanted, self.max_fprs)
