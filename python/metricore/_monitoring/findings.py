"""What a reader of a result should know first, in plain language."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from metricore._monitoring.bins import NumericBins
from metricore._monitoring.counting import Counts
from metricore._monitoring.figures import Figures
from metricore._monitoring.plan import Columns, Options
from metricore._monitoring.psi import psi_parts
from metricore._monitoring.result import Finding, are_early
from metricore._monitoring.series import Point, series_of, some

_GRAVITY = ("alert", "warning", "ok", "info")

# With this share of a variable's rows in the bin for rare categories, a low PSI says little.
_BLIND_SHARE = 0.5

# Of the first period's Gini.
GRAVE_FALL = 0.2


class Findings:
    def __init__(
        self, figures: Figures, counts: Counts, columns: Columns, options: Options
    ) -> None:
        self._periods, self._rarer_class = figures.periods, figures.rarer_class
        self._counts, self._columns, self._options = counts, columns, options
        self._series = series_of(figures)
        labelled = self._series[columns.y_true or "", "labelled"]
        is_early = are_early(np.array([point.value / point.rows for point in labelled]))
        self._early = [point.period for point in itertools.compress(labelled, is_early)]

    def gravest_first(self) -> list[Finding]:
        kinds = (self._drift, self._performance, self._rates, self._gaps, self._chance)
        found = [finding for kind in kinds for finding in kind()]
        return sorted(found, key=lambda finding: _GRAVITY.index(finding.level))

    def _drift(self) -> Iterator[Finding]:
        peaks = {name: _highest(self._series[name, "psi"]) for name in self._columns.profiles}
        for name in sorted(peaks, key=lambda n: (n not in self._columns.models, -peaks[n].value)):
            if (peak := peaks[name]).flag:
                yield Finding(peak.flag, self._shift(name, peak), name)
        steady = [name for name, peak in peaks.items() if not peak.flag]
        for name in list(steady):
            if (pooled := self._columns.profiles[name].pooled_share) >= _BLIND_SHARE:
                steady.remove(name)
                text = (
                    f"Drift in {name!r} may go unseen: {pooled:.0%} of its values in the baseline "
                    "are rare categories, which share one bin. Group them, or pass them as numbers."
                )
                yield Finding("warning", text, name)
        if steady:
            limit = self._options.psi_limits[0]
            yield Finding("ok", f"The PSI stayed below {limit:g} throughout for {some(steady)}.")

    def _shift(self, name: str, peak: Point) -> str:
        is_alert = peak.flag == "alert"
        flagged = [point.period for point in self._series[name, "psi"] if point.flag == peak.flag]
        text = (
            f"{self._subject(name)} has shifted {'markedly' if is_alert else 'somewhat'}: "
            f"its PSI is {self._options.psi_limits[is_alert]:g} or more {self._when(flagged)}, "
            f"and reaches {peak.value:.2f} in {peak.period}."
        )
        baseline, tally = self._columns.profiles[name], self._counts.drift[name]
        shares = tally.counts[self._counts.periods.values.index(peak.period)] / peak.rows
        top = int(psi_parts(baseline.shares, shares, self._options.floor).argmax())
        label = baseline.bins.labels()[top]
        if label == "(missing)":
            content = "Missing values"
        elif label == "(unseen)":
            content = "Values that the baseline lacks"
            content += f", such as {tally.unseen[0]!r}," if tally.unseen else ""
        elif isinstance(baseline.bins, NumericBins):
            content = f"Values {baseline.bins.in_words(top)}"
        else:
            content = f"Rows in the bin {label}"
        return (
            f"{text} {content} add most to that: they are {shares[top]:.1%} of the period, "
            f"against {baseline.shares[top]:.1%} of the baseline."
        )

    def _subject(self, name: str) -> str:
        return f"The {'score' if name in self._columns.models else 'variable'} {name!r}"

    def _when(self, periods: list[Any]) -> str:
        if len(periods) == len(self._periods):
            return "in every period"
        if len(periods) > 1 and periods == self._periods[-len(periods) :]:
            return f"from {periods[0]} on"
        return f"in {some(periods, str)}"

    def _performance(self) -> Iterator[Finding]:
        for name in self._columns.models:
            if areas := self._settled(name, "roc_auc"):
                yield from self._weakening(name, areas[0], areas[-1])
                yield Finding("info", f"The AUC of {name!r} {_course(areas, '.3f', -1)}.", name)
                if sum((point.value - 0.5) * point.rows for point in areas) < 0:
                    way = "lower" if self._options.higher_is_safer else "higher"
                    text = (
                        f"The score {name!r} ranks the wrong way: its AUC averages below 0.5. "
                        f"If a {way} score means safer, change higher_is_safer."
                    )
                    yield Finding("warning", text, name)
            if errors := self._settled(name, "mse"):
                yield Finding("info", f"The MSE of {name!r} {_course(errors, '.4g', 1)}.", name)

    def _weakening(self, name: str, first: Point, last: Point) -> Iterator[Finding]:
        """No AUC varies by more than AUC * (1 - AUC) over the rows of its rarer class."""
        variance = sum(
            point.value * (1 - point.value) / self._rarer_class[name, point.period]
            for point in (first, last)
        )
        fall, before, after = first.value - last.value, 2 * first.value - 1, 2 * last.value - 1
        if before > 0 and after <= (1 - GRAVE_FALL) * before and fall > 2 * math.sqrt(variance):
            text = (
                f"The score {name!r} separates the outcomes less well than it did: its Gini fell "
                f"from {before:.3f} in {first.period} to {after:.3f} in {last.period}."
            )
            yield Finding("warning", text, name)

    def _rates(self) -> Iterator[Finding]:
        if (label := self._columns.y_true) is not None:
            if rates := self._settled(label, "response_rate"):
                yield Finding("info", f"The response rate {_course(rates, '.1%', 1)}.", label)
            if waiting := [p.period for p in self._series[label, "labelled"] if p.value == 0]:
                text = f"Labels have yet to arrive for {some(waiting, str)}."
                yield Finding("info", text, label)
            if self._early:
                text = (
                    f"Few labels have arrived for {some(self._early, str)}. The tables have "
                    "the figures so far, which these findings leave out."
                )
                yield Finding("info", text, label)
        for flag in self._columns.flags:
            if rates := self._defined(flag, "rate"):
                yield Finding("info", f"The rate of {flag!r} {_course(rates, '.1%')}.", flag)

    def _gaps(self) -> Iterator[Finding]:
        """A file that went missing would otherwise only make the charts a step shorter."""
        if gaps := self._counts.periods.gaps():
            yield Finding("warning", f"There are no rows for {some(gaps, str)}.")

    def _chance(self) -> Iterator[Finding]:
        """Without drift, a PSI averages about (bins - 1) * (1/n + 1/m), as a chi-square does."""
        profiles = self._columns.profiles.values()
        freedom = max(sum(map(bool, profile.counts)) for profile in profiles) - 1
        small = [
            point.period
            for point in self._series["", "calls"]
            if freedom * (1 / point.rows + 1 / self._columns.baseline.rows)
            >= self._options.psi_limits[0] / 2
        ]
        if small:
            text = f"There are so few rows {self._when(small)} that chance alone can flag a PSI."
            yield Finding("info", text)

    def _defined(self, name: str, metric: str) -> list[Point]:
        return [point for point in self._series[name, metric] if not math.isnan(point.value)]

    def _settled(self, name: str, metric: str) -> list[Point]:
        return [point for point in self._defined(name, metric) if point.period not in self._early]


def _highest(points: list[Point], sign: int = 1) -> Point:
    return max(points, key=lambda point: sign * point.value)


def _course(points: list[Point], form: str, bad_way: int = 0) -> str:
    """From the first period to the last, with the worst one if that is neither."""

    def at(point: Point) -> str:
        return f"{point.value:{form}} in {point.period}"

    if len(points) == 1:
        return f"is {at(points[0])}"
    text = f"went from {at(points[0])} to {at(points[-1])}"
    worst = _highest(points, bad_way)
    if worst is points[0] or worst is points[-1]:
        return text
    return f"{text}, with a {'high' if bad_way > 0 else 'low'} of {at(worst)}"
