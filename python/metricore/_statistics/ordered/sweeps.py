"""The sweep formulas of a binary problem, range by range."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from metricore._metricore import streaming as _core
from metricore._statistics.ordered.columns import SweepFormula
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.ranges import BinaryProblem, ClassTotals, Place, RangeTask
from metricore._statistics.ordered.runs import core_partitions


class Swept(NamedTuple):
    #: One value per formula, or NaN where it is undefined.
    values: list[float]
    totals: ClassTotals


class SweepTask(RangeTask):
    def __init__(self, header: Header, formulas: Sequence[SweepFormula]) -> None:
        super().__init__(header.dtype, header.is_weighted)
        self._settings = header.is_weighted, header.has_negative_weights, list(formulas)

    def score(self, problem: BinaryProblem, place: Place) -> bytes:
        start, curve = place.above.amounts(), (*place.whole.amounts(), *self._settings)
        if problem.is_tie:
            return _core.sweep_tie(place.own.amounts(), start, curve)
        loaded = (partition.load(self.dtype, self.is_weighted) for partition in problem.partitions)
        return _core.sweep_range(core_partitions(*loaded), start, curve)

    def combine(self, partials: list[bytes], whole: ClassTotals) -> Swept:
        return Swept(_core.combine_ranges(partials, (*whole.amounts(), *self._settings)), whole)
