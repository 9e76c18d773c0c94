"""What one pass over the data collects."""

from __future__ import annotations

import math

import numpy as np

from metricore._analysis.monitoring.bins import NumericBins
from metricore._analysis.monitoring.columns import Values
from metricore._analysis.monitoring.data import ColumnBatch
from metricore._analysis.monitoring.histogram import PeriodHistogram
from metricore._analysis.monitoring.labelled import LabelledRowStore
from metricore._analysis.monitoring.periods import Periods
from metricore._analysis.monitoring.roles import ColumnRoles
from metricore._analysis.monitoring.weights import RowWeights, kish_size
from metricore._metricore.monitoring import PeriodRows
from metricore._statistics.spill import Spill

# Below 0, 0, between, 1, above 1, and missing.
_FLAG_BINS = NumericBins(edges=(0, 1), ties=(0, 1))
_FLAG_ADVICE = "A flag holds 0 and 1, true and false, or yes and no."


class PeriodCounts:
    def __init__(self, columns: ColumnRoles, period: str | None, spill: Spill) -> None:
        self.periods = Periods(columns.by, period)
        self.drift = {
            name: PeriodHistogram(profile.bins) for name, profile in columns.profiles.items()
        }
        self.labelled = LabelledRowStore(spill)
        self._flags = {name: PeriodHistogram(_FLAG_BINS) for name in columns.flags}
        # Not all of ``columns``, which holds the data, and would be pickled with the counts.
        self._by, self._y_true, self._weight = columns.by, columns.y_true, columns.sample_weight
        self._scores = {name: columns.profiles[name] for name in columns.models}

    def add(self, batch: ColumnBatch) -> None:
        batch = batch.weighted_by(self._weight)
        rows = self.periods.read(batch.columns[self._by], batch.weights)
        for name, histogram in self.drift.items():
            histogram.add(rows, batch.values(name), batch.weights)
        for name, histogram in self._flags.items():
            _add_flag(histogram, rows, batch.values(name), batch.weights)
        if self._y_true is not None:
            scores = [own.numbers_of(batch.values(name)) for name, own in self._scores.items()]
            self.labelled.add(rows, batch.values(self._y_true), scores, batch.weights)

    def merge(self, later: PeriodCounts) -> list[int]:
        """Adds ``later`` except for its labelled rows, and returns its periods' new numbers."""
        numbers = self.periods.merge(later.periods)
        for own, others in ((self.drift, later.drift), (self._flags, later._flags)):
            for name, histogram in own.items():
                histogram.merge(others[name], numbers)
        return numbers

    def flag_rate(self, flag: str, period: int) -> tuple[float, int]:
        """The rate among the rows that have the flag, and how many those are."""
        histogram = self._flags[flag]
        _, unset, _, is_set, _, _ = histogram.sums[period, 0].tolist()
        rows = int(histogram.counts[period, :-1].sum())
        return is_set / (is_set + unset) if rows else math.nan, rows

    def effective_rows(self) -> float:
        """Of all periods together."""
        sums = next(iter(self.drift.values())).sums.sum(axis=(0, 2))
        return float(kish_size(sums[0], sums[-1]))


def _add_flag(
    histogram: PeriodHistogram, rows: PeriodRows, values: Values, weights: RowWeights | None
) -> None:
    numbers = Values(*values.as_numbers(_FLAG_ADVICE))
    histogram.add(rows, numbers, weights)
    if np.any(histogram.counts[:, ::2]):
        distinct = numbers.distinct()
        is_bad = [value not in (0, 1) for value in distinct.values]
        distinct.raise_if_any(is_bad, "is neither 0 nor 1", _FLAG_ADVICE)
