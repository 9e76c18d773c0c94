"""From counts to the tables of the result."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from metricore._analysis.monitoring.counting import PeriodCounts
from metricore._analysis.monitoring.drift import psi_flags
from metricore._analysis.monitoring.further import FurtherValues
from metricore._analysis.monitoring.histogram import NumberSummary
from metricore._analysis.monitoring.options import MonitorOptions
from metricore._analysis.monitoring.performance import MonitorTarget, Performance
from metricore._analysis.monitoring.profile import Profile
from metricore._analysis.monitoring.psi import psi_parts
from metricore._analysis.monitoring.records import PerformanceRecord
from metricore._analysis.monitoring.result import are_early
from metricore._analysis.monitoring.roles import ColumnRoles
from metricore._analysis.monitoring.significance import FALSE_ALARMS, Level
from metricore._core.table import Table

_CONFUSION = ("tp", "fp", "fn", "tn", "precision", "recall", "accuracy")
_LIFT = ("rows", "positives", "rate", "lift", "gain", "ks")


class TableBuilder:
    """Collects a table row by row."""

    def __init__(self, *names: str) -> None:
        self._names = names
        self._rows: list[Sequence[Any]] = []

    def add(self, *row: Any) -> None:
        self._rows.append(row)

    def __len__(self) -> int:
        return len(self._rows)

    def extend(self, start: Sequence[Any], *columns: Iterable[Any]) -> None:
        self._rows += [(*start, *row) for row in zip(*columns, strict=True)]

    def set_flags(self, variable: str, flags: Mapping[tuple[str, Any], Level]) -> None:
        """Sets a variable's flags in the main table. ``flags`` is keyed by metric and period."""
        for at, (period, name, metric, *rest) in enumerate(self._rows):
            if name == variable and (flag := flags.get((metric, period))):
                self._rows[at] = (period, name, metric, *rest[:-1], flag)

    def columns(self) -> dict[str, list[Any]]:
        return {name: [row[at] for row in self._rows] for at, name in enumerate(self._names)}

    def table(self) -> Table:
        return Table(self.columns())


class Figures:
    def __init__(
        self,
        counts: PeriodCounts,
        columns: ColumnRoles,
        options: MonitorOptions,
        target: MonitorTarget | None,
        threshold: float | None,
        further: FurtherValues,
    ) -> None:
        self._counts, self._columns, self._options = counts, columns, options
        self._target, self._threshold, self._further = target, threshold, further
        #: By row of the main table, for a value per class.
        self._classes: dict[int, Any] = {}
        self._labels = {name: profile.bins.labels() for name, profile in columns.profiles.items()}
        by = columns.by
        self.main = TableBuilder(by, "variable", "metric", "value", "rows", "flag")
        self.distributions = TableBuilder(
            by, "variable", "bin", "rows", "share", "baseline_share", "psi"
        )
        self.confusion = TableBuilder(by, "variable", "threshold", *_CONFUSION)
        self.lift = TableBuilder(by, "variable", "bin", *_LIFT)
        self.periods: list[Any] = []
        #: For each score, in the periods that have labels.
        self.performance: dict[str, dict[Any, Performance]] = {name: {} for name in columns.models}
        self._labelled_shares: list[float] = []
        order, budget = counts.periods.order(), FALSE_ALARMS / len(columns.profiles)
        #: For each variable, one for each period.
        self.psi_flags = {
            name: psi_flags(profile, counts.drift[name].sums[order], options, budget)
            for name, profile in columns.profiles.items()
        }
        for number in order:
            self.periods.append(counts.periods.values[number])
            self._add_period(number, self.periods[-1])

    def columns(self) -> dict[str, list[Any]]:
        """Those of the main table."""
        columns = list(self.main.columns().items())
        if self._classes:
            columns.insert(3, ("class", [*map(self._classes.get, range(len(self.main)))]))
        return dict(columns)

    def early_periods(self) -> list[Any]:
        return list(itertools.compress(self.periods, are_early(np.array(self._labelled_shares))))

    def _add_period(self, number: int, period: Any) -> None:
        calls = int(self._counts.periods.sizes[number])
        self.main.add(period, "", "calls", calls, calls, "")
        if self._target:
            labels = self._counts.labelled.labels(number)
            self.main.add(period, self._columns.y_true, "labelled", len(labels), calls, "")
            self._labelled_shares.append(len(labels) / calls)
            if len(labels):
                level = self._target.level(labels, self._counts.labelled.weights(number))
                self.main.add(period, self._columns.y_true, *level, len(labels), "")
        for flag in self._columns.flags:
            self.main.add(period, flag, "rate", *self._counts.flag_rate(flag, number), "")
        for place, name in enumerate(self._columns.profiles):
            self._add_drift(number, period, name)
            if self._target and name in self._columns.models:
                scored = self._counts.labelled.scored(number, place)
                if len(scored.labels):
                    middle, bins = self._middle(number, name), self._options.lift_bins
                    found = self._target.measure(scored, self._threshold, bins, middle)
                    self._add_performance(period, name, found)
                    self._add_further(number, period, name, found)

    def _middle(self, number: int, name: str) -> float | None:
        """The baseline's mean score, if its scores and the period's all lie from 0 to 1."""
        before, now = self._columns.profiles[name].summary, self._counts.drift[name].summary(number)
        return (
            before.mean if before and now and before.is_within_unit and now.is_within_unit else None
        )

    def _add_drift(self, number: int, period: Any, name: str) -> None:
        now = Profile.of_period(self._counts.drift[name], number)
        shares, expected = now.shares, self._columns.profiles[name].shares
        parts = psi_parts(expected, shares, self._options.floor)
        flag = self.psi_flags[name][len(self.periods) - 1]
        self.main.add(period, name, "psi", float(parts.sum()), now.rows, flag)
        for figure in _plain_figures(now):
            self.main.add(period, name, *figure, "")
        numbers = (column.tolist() for column in (shares, expected, parts))
        self.distributions.extend((period, name), self._labels[name], now.counts, *numbers)

    def _add_performance(self, period: Any, name: str, found: Performance) -> None:
        self.performance[name][period] = found
        values = found.values | {"mean_prediction": found.record.mean_prediction}
        for metric, value in values.items():
            self.main.add(period, name, metric, value, found.record.rows, "")
        if found.confusion is not None:
            cells = (getattr(found.confusion, cell) for cell in _CONFUSION)
            self.confusion.add(period, name, self._threshold, *cells)
        if found.lift is not None:
            columns = (found.lift[column].tolist() for column in _LIFT)
            self.lift.extend((period, name), range(1, len(found.lift) + 1), *columns)

    def _add_further(self, number: int, period: Any, name: str, found: Performance) -> None:
        for metric, label, value in self._further.rows.get((name, number), ()):
            if metric not in (*found.values, "mean_prediction"):
                if label is not None:
                    self._classes[len(self.main)] = label
                self.main.add(period, name, metric, value, found.record.rows, "")


def _plain_figures(profile: Profile) -> list[tuple[str, float, int]]:
    figures = [("missing_rate", profile.totals[-1] / sum(profile.totals), profile.rows)]
    if profile.summary:
        named = zip(NumberSummary._fields, profile.summary, strict=True)
        rows = sum(profile.counts[profile.summarised_bins])
        figures += [(metric, value, rows) for metric, value in named]
    return figures


def reference_table(
    profiles: dict[str, Profile], records: Mapping[str, PerformanceRecord]
) -> Table:
    rows = TableBuilder("variable", "metric", "value", "rows")
    for name, profile in profiles.items():
        for figure in _plain_figures(profile):
            rows.add(name, *figure)
        if record := records.get(name):
            for metric, value in record.figures().items():
                rows.add(name, metric, value, record.rows)
    return rows.table()


def bins_table(profiles: dict[str, Profile]) -> Table:
    rows = TableBuilder("variable", "kind", "bins")
    for name, profile in profiles.items():
        rows.add(name, profile.bins.kind, profile.bins.describe())
    return rows.table()
