"""A variable's counts by period and bin, over any number of batches."""

from __future__ import annotations

import heapq
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from metricore._analysis.monitoring.bins import Bins, CategoryBins, NumericBins, as_category
from metricore._analysis.monitoring.columns import Distinct, NumberValues, Values
from metricore._analysis.monitoring.identifiers import looks_like_id
from metricore._analysis.monitoring.periods import add_by_period
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array
from metricore._metricore.monitoring import NumberSummaries, PeriodRows

_NAMED_UNSEEN = 3


class NumberSummary(NamedTuple):
    """Of the numbers that are neither missing nor a special code."""

    mean: float = math.nan
    min: float = math.nan
    max: float = math.nan

    @property
    def is_within_unit(self) -> bool:
        return self.min >= 0 and self.max <= 1


class PeriodHistogram:
    def __init__(self, bins: Bins) -> None:
        self.bins = bins
        slots = bins.slots if isinstance(bins, CategoryBins) else len(bins)
        self._slots: Array = np.zeros((0, slots), np.int64)
        #: A row per period, and a column per bin.
        self.counts: Array = np.zeros((0, len(bins)), np.int64)
        self._first_unseen: list[str] = []
        self._numbers = NumberSummaries()

    @property
    def unseen(self) -> list[str]:
        """The first few categories that the baseline lacks, in alphabetical order, but no ids."""
        return [text for text in self._first_unseen if not looks_like_id(text)]

    def add(self, rows: PeriodRows, values: Values) -> None:
        if isinstance(self.bins, NumericBins):
            advice = "The baseline has numbers there: fix it, or fit the column as categorical."
            counts = self._count_numbers(self.bins, rows, values.as_numbers(advice))
        else:
            counts = self._count_categories(self.bins, rows, values)
        self._accumulate(counts)

    def merge(self, later: PeriodHistogram, numbers: Sequence[int]) -> None:
        """``numbers`` has this histogram's number for each of ``later``'s periods."""
        self._accumulate(later._slots, numbers)
        self._numbers.merge(later._numbers, numbers)
        self._keep_unseen(later._first_unseen)

    def _accumulate(self, counts: Array, numbers: Sequence[int] | None = None) -> None:
        self._slots = slots = add_by_period(self._slots, counts, numbers)
        self.counts = self.bins.from_slots(slots) if isinstance(self.bins, CategoryBins) else slots

    def summary(self, period: int) -> NumberSummary | None:
        if isinstance(self.bins, CategoryBins):
            return None
        return NumberSummary(*self._numbers.summary(period) or ())

    def _count_numbers(self, bins: NumericBins, rows: PeriodRows, values: NumberValues) -> Array:
        present = values.present
        values, places = bins.split(values)
        dtype = values.data.dtype
        is_wide = dtype.kind in "iu" and dtype.itemsize == 8
        dtype = dtype.newbyteorder("=") if is_wide else np.dtype(np.float64)
        limits = held = bins.limits(dtype)
        if is_wide:
            span = np.iinfo(dtype.name)
            held = [min(limit, span.max) for limit in limits if limit >= span.min]
        above = self._numbers.add(
            rows, values.data, values.present, np.array(held, dtype), values.name
        )
        # Every number is above a limit that is too low for its type to hold.
        above = np.hstack([above[:, :1].repeat(len(limits) - len(held), axis=1), above])
        counts = -np.diff(above, append=0)
        if places is not None:
            codes = range(len(bins.special))
            coded = rows.count_categories(places, present, codes, len(codes), values.name)
            counts = np.hstack([counts, coded[:, :-1]])
        return np.column_stack([counts, np.array(rows.sizes(), np.int64) - counts.sum(axis=1)])

    def _count_categories(self, bins: CategoryBins, rows: PeriodRows, values: Values) -> Array:
        other, missing = len(bins) - 2, bins.slots - 1
        if isinstance(values.data, Coded):
            coded = Distinct(values.name, values.data.codes, values.data.values, values.present)
        elif other:
            coded = values.distinct()
        else:  # No value is known, so it only matters which rows have one.
            codes = np.zeros(len(values.data), np.int8)
            return rows.count_categories(codes, values.filled(), [other], missing, values.name)
        table = bins.slots_of(coded.values)
        counts = rows.count_categories(coded.codes, coded.present, table, missing, values.name)
        if counts[:, other:missing].any() and other and bins.has_unseen:
            self._name_unseen(coded, np.isin(table, range(other, missing)))
        return counts

    def _name_unseen(self, coded: Distinct, is_unseen: Array) -> None:
        is_used = np.zeros(len(is_unseen), bool)  # A dictionary may list values that no row has.
        is_used[coded.codes if coded.present is None else coded.codes[coded.present]] = True
        unseen = itertools.compress(coded.values, (is_unseen & is_used).tolist())
        self._keep_unseen(heapq.nsmallest(_NAMED_UNSEEN, map(as_category, unseen)))

    def _keep_unseen(self, categories: list[str]) -> None:
        self._first_unseen = sorted({*self._first_unseen, *categories})[:_NAMED_UNSEEN]


def one_period(rows: int) -> PeriodRows:
    return PeriodRows(np.broadcast_to(0, rows), None, [0], 1)


def histogram_of(bins: Bins, values: Values) -> PeriodHistogram:
    histogram = PeriodHistogram(bins)
    histogram.add(one_period(len(values.data)), values)
    return histogram


def summary_of(numbers: Array) -> NumberSummary:
    return histogram_of(NumericBins(()), Values("A column", numbers)).summary(0) or NumberSummary()
