"""The tables of `monitor`, arranged for look-up by variable and period."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricore._analysis.monitoring.result import MonitorTable, are_early
from metricore._analysis.monitoring.significance import LEVELS
from metricore._core.cached import cached_property
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table, classes_in
from metricore._report.cube import key_text
from metricore._report.words import metric_title

TableRow = dict[str, Any]


class History:
    """A period is known by its position."""

    def __init__(self, result: MonitorTable) -> None:
        self.result = result
        self.periods = [key_text(period) for period in result.periods]
        positions = {period: at for at, period in enumerate(result.periods)}
        self._series: dict[tuple[str, str], Array] = {}
        self._flags: dict[tuple[str, str, int], str] = {}
        self._row_numbers: dict[Table, dict[str, list[int]]] = {}
        columns = (
            result._columns[name] for name in (result.by, "variable", "metric", "value", "flag")
        )
        #: The titles of the metrics that were asked for.
        self.further: dict[str, None] = {}
        for period, variable, name, value, flag, label in zip(
            *columns, classes_in(result), strict=True
        ):
            metric = metric_title(name, label)
            if name in result.metrics:
                self.further[metric] = None
            if (variable, metric) not in self._series:
                self._series[variable, metric] = self._unknown()
            self._series[variable, metric][positions[period]] = value
            if flag:
                self._flags[variable, metric, positions[period]] = flag
        self._reference = {
            (row["variable"], row["metric"]): row["value"] for row in result.reference.to_dicts()
        }

    def series(self, variable: str | None, metric: str) -> Array:
        """With nan where a period lacks the figure."""
        return self._series.get((variable or "", metric), self._unknown())

    def has(self, variable: str | None, metric: str) -> bool:
        return not np.isnan(self.series(variable, metric)).all()

    def reference(self, variable: str, metric: str) -> float:
        return float(self._reference.get((variable, metric), np.nan))

    def flag(self, variable: str, period: int, metric: str = "psi") -> str:
        return self._flags.get((variable, metric, period), "")

    def flags(self, variable: str, metric: str) -> list[str]:
        return [self.flag(variable, at, metric) for at in range(len(self.periods))]

    def peak(self, variable: str, periods: Array | None = None) -> int:
        """The period with the most severe flag, and among those the highest PSI."""
        among = range(len(self.periods)) if periods is None else periods.tolist()
        return int(max(among, key=lambda period: self._severity(variable, period)))

    @cached_property
    def by_drift(self) -> list[str]:
        """The variables, from the most severe peak down."""
        peaks = {name: self._severity(name, self.peak(name)) for name in self.result.variables}
        return sorted(peaks, key=peaks.__getitem__, reverse=True)

    def _severity(self, variable: str, period: int) -> tuple[int, float]:
        return LEVELS.index(self.flag(variable, period)), self._series[variable, "psi"][period]

    def well_labelled(self) -> Array:
        """The periods with labels, less those whose labels have only begun to arrive."""
        labelled = np.nan_to_num(self.series(self.result.y_true, "labelled"))
        shares = labelled / np.maximum(self.series(None, "calls"), 1)
        return np.flatnonzero((labelled > 0) & ~are_early(shares))

    def rows(self, table: Table, variable: str, period: int | None = None) -> list[TableRow]:
        """Those of one of the further tables."""
        if table not in self._row_numbers:
            numbers = self._row_numbers[table] = {}
            for at, name in enumerate(table._columns.get("variable", ())):
                numbers.setdefault(name, []).append(at)
        columns, found = table._columns, self._row_numbers[table].get(variable, [])
        if period is not None:
            found = [
                at for at in found if columns[self.result.by][at] == self.result.periods[period]
            ]
        return [{name: values[at] for name, values in columns.items()} for at in found]

    def _unknown(self) -> Array:
        return np.full(len(self.periods), np.nan)
