"""The one reading of the data."""

from __future__ import annotations

import numpy as np

from metricore._analysis.monitoring.bins import NumericBins
from metricore._analysis.monitoring.columns import Values
from metricore._analysis.monitoring.data import Batch
from metricore._analysis.monitoring.labelled import LabelledRows
from metricore._analysis.monitoring.periods import Periods
from metricore._analysis.monitoring.plan import Columns
from metricore._analysis.monitoring.tallies import Tally
from metricore._core.inputs.arrays import Array
from metricore._metricore.monitoring import PeriodRows
from metricore._statistics.spill import Spill

# Below 0, 0, between, 1, above 1, and missing.
_FLAG_BINS = NumericBins(edges=(0, 1), ties=(0, 1))
_FLAG_ADVICE = "A flag holds 0 and 1, true and false, or yes and no."


class Counts:
    def __init__(self, columns: Columns, period: str | None, spill: Spill) -> None:
        self.periods = Periods(columns.by, period)
        self.drift = {name: Tally(profile.bins) for name, profile in columns.profiles.items()}
        self.labelled = LabelledRows(spill)
        self._flags = {name: Tally(_FLAG_BINS) for name in columns.flags}
        self._columns = columns

    def add(self, batch: Batch) -> None:
        columns = self._columns
        rows = self.periods.read(batch.columns[columns.by])
        for name, tally in self.drift.items():
            tally.add(rows, batch.values(name))
        for name, tally in self._flags.items():
            _add_flag(tally, rows, batch.values(name))
        if columns.y_true is not None:
            scores = [
                columns.profiles[name].numbers_of(batch.values(name)) for name in columns.models
            ]
            self.labelled.add(rows, batch.values(columns.y_true), scores)

    def flagged(self, flag: str) -> tuple[Array, Array]:
        """For each period, the rows where a flag is set, and those that have it at all."""
        _, unset, _, is_set, _, _ = self._flags[flag].counts.T
        return is_set, is_set + unset


def _add_flag(tally: Tally, rows: PeriodRows, values: Values) -> None:
    numbers = Values(*values.as_numbers(_FLAG_ADVICE))
    tally.add(rows, numbers)
    if np.any(tally.counts[:, ::2]):
        distinct = numbers.distinct()
        is_bad = [value not in (0, 1) for value in distinct.values]
        distinct.refuse(is_bad, "is neither 0 nor 1", _FLAG_ADVICE)
