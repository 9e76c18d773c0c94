"""What a reader of a result should know first, in plain language."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from metricore._analysis.monitoring.bins import MOST_GROUPS, CategoryBins, NumericBins
from metricore._analysis.monitoring.counting import PeriodCounts
from metricore._analysis.monitoring.figures import Figures
from metricore._analysis.monitoring.options import MonitorOptions
from metricore._analysis.monitoring.profile import Profile
from metricore._analysis.monitoring.psi import psi_parts
from metricore._analysis.monitoring.result import Finding
from metricore._analysis.monitoring.roles import ColumnRoles
from metricore._analysis.monitoring.series import SeriesPoint, series_of, some, when
from metricore._analysis.monitoring.significance import LEVELS

_SEVERITY = ("alert", "warning", "ok", "info")

# If rare categories hold this share of a variable and have too few bins, a low PSI says little.
_BLIND_SHARE = 0.5

# With fewer effective rows than this on either side, even a marked shift may pass for chance.
_FEWEST_ROWS = 100


class Findings:
    def __init__(
        self,
        figures: Figures,
        counts: PeriodCounts,
        columns: ColumnRoles,
        options: MonitorOptions,
        of_checks: Sequence[Finding],
    ) -> None:
        self._periods, self._early = figures.periods, figures.early_periods()
        self._counts, self._columns, self._options = counts, columns, options
        self._series, self._of_checks = series_of(figures), of_checks

    def by_severity(self) -> list[Finding]:
        kinds = (self._drift, self._performance, self._rates, self._gaps)
        found = [*self._of_checks, *(finding for kind in kinds for finding in kind())]
        return sorted(found, key=lambda finding: _SEVERITY.index(finding.level))

    def _drift(self) -> Iterator[Finding]:
        peaks = {name: _most_severe(self._series[name, "psi"]) for name in self._columns.profiles}
        for name in sorted(peaks, key=lambda n: (n not in self._columns.models, -peaks[n].value)):
            if (peak := peaks[name]).flag:
                yield Finding(peak.flag, self._shift(name, peak), name)
        limit, steady, noisy = self._options.psi_limits[0], [], []
        for name in (name for name, peak in peaks.items() if not peak.flag):
            if finding := self._blind_spot(name):
                yield finding
            elif peaks[name].value < limit:
                steady.append(name)
            else:
                noisy.append(name)
        if min(self._columns.baseline.effective_rows, self._counts.effective_rows()) < _FEWEST_ROWS:
            if steady or noisy:
                names = some(steady + noisy)
                text = f"There are too few rows to tell drift from chance in {names}."
                yield Finding("info", text)
            return
        if steady:
            # Stable inputs are not reported as "ok" while the model itself is flagged.
            is_failing = any(found.level in ("alert", "warning") for found in self._of_checks)
            text = f"The PSI stayed below {limit:g} throughout for {some(steady)}."
            yield Finding("info" if is_failing else "ok", text)
        if noisy:
            text = (
                f"The PSI reaches {limit:g} or more for {some(noisy)}, but chance explains that "
                "with so few rows for each bin. Longer periods or a larger baseline show more."
            )
            yield Finding("info", text)

    def _blind_spot(self, name: str) -> Finding | None:
        bins, pooled = self._columns.profiles[name].bins, self._columns.profiles[name].pooled_share
        if not isinstance(bins, CategoryBins) or pooled < _BLIND_SHARE:
            return None
        text = (
            f"Drift in {name!r} may go unseen: {pooled:.0%} of its values in the baseline are rare "
            "categories, "
        )
        if bins.groups == 1:
            return Finding("warning", f"{text}which share one bin. Fit the baseline again.", name)
        if not bins.has_unseen:
            return Finding("warning", f"{text}among which new ones do not show. Group them.", name)
        if bins.groups == MOST_GROUPS:
            return Finding("info", f"{text}too many for its bins. Group them.", name)
        return None

    def _shift(self, name: str, peak: SeriesPoint) -> str:
        is_alert = peak.flag == "alert"
        flagged = [point.period for point in self._series[name, "psi"] if point.flag == peak.flag]
        limit = self._options.psi_limits[is_alert]
        text = (
            f"{self._subject(name)} has shifted {'markedly' if is_alert else 'somewhat'}: "
            f"its PSI is {limit:g} or more {when(flagged, self._periods)}, "
            f"and reaches {peak.value:.2f} in {peak.period}."
        )
        baseline, histogram = self._columns.profiles[name], self._counts.drift[name]
        shares = Profile.of_period(histogram, self._counts.periods.values.index(peak.period)).shares
        top = int(psi_parts(baseline.shares, shares, self._options.floor).argmax())
        label = baseline.bins.labels()[top]
        if label == "(missing)":
            content = "Missing values"
        elif label == "(unseen)":
            content = "Values that the baseline lacks"
            content += f", such as {histogram.unseen[0]!r}," if histogram.unseen else ""
        elif isinstance(baseline.bins, NumericBins):
            content = f"Values {baseline.bins.in_words(top)}"
        elif top >= len(baseline.bins.categories):
            content = f"Rare categories in the bin {label}"
        else:
            content = f"Rows in the bin {label}"
        return (
            f"{text} {content} add most to that: they are {shares[top]:.1%} of the period, "
            f"against {baseline.shares[top]:.1%} of the baseline."
        )

    def _subject(self, name: str) -> str:
        return f"The {'score' if name in self._columns.models else 'variable'} {name!r}"

    def _performance(self) -> Iterator[Finding]:
        for name in self._columns.models:
            if areas := self._mature(name, "roc_auc"):
                yield Finding("info", f"The AUC of {name!r} {_trend(areas, '.3f', -1)}.", name)
            if errors := self._mature(name, "mse"):
                yield Finding("info", f"The MSE of {name!r} {_trend(errors, '.4g', 1)}.", name)

    def _rates(self) -> Iterator[Finding]:
        if (label := self._columns.y_true) is not None:
            if rates := self._mature(label, "response_rate"):
                yield Finding("info", f"The response rate {_trend(rates, '.1%', 1)}.", label)
            if waiting := [p.period for p in self._series[label, "labelled"] if p.value == 0]:
                text = f"Labels have yet to arrive for {some(waiting, str)}."
                yield Finding("info", text, label)
            if self._early:
                text = (
                    f"Few labels have arrived for {some(self._early, str)}. They are checked for a "
                    "decline in performance, but not against the mean prediction."
                )
                yield Finding("info", text, label)
        for flag in self._columns.flags:
            if rates := self._defined(flag, "rate"):
                yield Finding("info", f"The rate of {flag!r} {_trend(rates, '.1%')}.", flag)

    def _gaps(self) -> Iterator[Finding]:
        """A period without rows often means a missing file, and is easy to miss in a chart."""
        if gaps := self._counts.periods.gaps():
            yield Finding("warning", f"There are no rows for {some(gaps, str)}.")

    def _defined(self, name: str, metric: str) -> list[SeriesPoint]:
        return [point for point in self._series[name, metric] if not math.isnan(point.value)]

    def _mature(self, name: str, metric: str) -> list[SeriesPoint]:
        return [point for point in self._defined(name, metric) if point.period not in self._early]


def _most_severe(points: list[SeriesPoint]) -> SeriesPoint:
    return max(points, key=lambda point: (LEVELS.index(point.flag), point.value))


def _highest(points: list[SeriesPoint], sign: int = 1) -> SeriesPoint:
    return max(points, key=lambda point: sign * point.value)


def _trend(points: list[SeriesPoint], form: str, bad_way: int = 0) -> str:
    """Describes the first and the last period, and the worst one if it lies between them."""

    def at(point: SeriesPoint) -> str:
        return f"{point.value:{form}} in {point.period}"

    if len(points) == 1:
        return f"is {at(points[0])}"
    text = f"went from {at(points[0])} to {at(points[-1])}"
    worst = _highest(points, bad_way)
    if worst is points[0] or worst is points[-1]:
        return text
    return f"{text}, with a {'high' if bad_way > 0 else 'low'} of {at(worst)}"
