"""The findings, notes and methods of a result, in plain language."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from metricore._monitoring.bins import NumericBins
from metricore._monitoring.counting import Counts
from metricore._monitoring.figures import Figures
from metricore._monitoring.performance import Target
from metricore._monitoring.plan import Columns, Options
from metricore._monitoring.psi import describe_floor, psi_parts
from metricore._monitoring.result import Finding

_GRAVITY = ("alert", "warning", "ok", "info")
_NAMED = 5

# With this share of a variable's rows in the bin for rare categories, a low PSI says little.
_BLIND_SHARE = 0.5


class Point(NamedTuple):
    period: Any
    value: float
    rows: int
    flag: Literal["", "warning", "alert"]


class Wording:
    def __init__(
        self,
        figures: Figures,
        counts: Counts,
        columns: Columns,
        options: Options,
        target: Target | None,
    ) -> None:
        self._periods, self._counts, self._columns = figures.periods, counts, columns
        self._options, self._target = options, target
        self._series: defaultdict[tuple[str, str], list[Point]] = defaultdict(list)
        for period, name, metric, *rest in zip(*figures.main.columns().values(), strict=True):
            self._series[name, metric].append(Point(period, *rest))

    def findings(self) -> list[Finding]:
        found = [*self._drift(), *self._performance(), *self._rates(), *self._chance()]
        return sorted(found, key=lambda finding: _GRAVITY.index(finding.level))

    def _drift(self) -> Iterator[Finding]:
        peaks = {name: _highest(self._series[name, "psi"]) for name in self._columns.profiles}
        for name, peak in sorted(peaks.items(), key=lambda item: -item[1].value):
            if peak.flag:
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
            yield Finding("ok", f"The PSI stayed below {limit:g} throughout for {_some(steady)}.")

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
        return f"in {_some(periods, str)}"

    def _performance(self) -> Iterator[Finding]:
        for name in self._columns.models:
            if areas := self._defined(name, "roc_auc"):
                yield Finding("info", f"The AUC of {name!r} {_course(areas, '.3f', -1)}.", name)
                if sum((point.value - 0.5) * point.rows for point in areas) < 0:
                    way = "lower" if self._options.higher_is_safer else "higher"
                    text = (
                        f"The score {name!r} ranks the wrong way: its AUC averages below 0.5. "
                        f"If a {way} score means safer, change higher_is_safer."
                    )
                    yield Finding("warning", text, name)
            if errors := self._defined(name, "mse"):
                yield Finding("info", f"The MSE of {name!r} {_course(errors, '.4g', 1)}.", name)

    def _rates(self) -> Iterator[Finding]:
        if (label := self._columns.y_true) is not None:
            if rates := self._defined(label, "response_rate"):
                yield Finding("info", f"The response rate {_course(rates, '.1%', 1)}.", label)
            if waiting := [p.period for p in self._series[label, "labelled"] if p.value == 0]:
                text = f"Labels have yet to arrive for {_some(waiting, str)}."
                yield Finding("info", text, label)
        for flag in self._columns.flags:
            if rates := self._defined(flag, "rate"):
                yield Finding("info", f"The rate of {flag!r} {_course(rates, '.1%')}.", flag)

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

    def notes(self) -> Iterator[str]:
        columns, rows = self._columns, int(self._counts.periods.sizes.sum())
        if without := self._counts.periods.rows_without:
            yield f"Rows with no {columns.by!r}, left out: {without:,} of {rows + without:,}."
        for name, tally in self._counts.drift.items():
            if tally.unseen:
                yield (
                    f"Rows where {name!r} has a category that the baseline lacks, such as "
                    f"{_some(tally.unseen)}: {tally.counts[:, -2].sum():,}."
                )
            extremes = self._series[name, "min"] + self._series[name, "max"]
            if any(math.isinf(point.value) for point in extremes):
                yield f"{name!r} has infinite values. They count in its outer bins and its mean."
            yield from self._vanished_ties(name)
        if columns.y_true is not None:
            yield from self._label_notes(columns.y_true, rows)
        yield describe_floor(self._options.floor)

    def _vanished_ties(self, name: str) -> Iterator[str]:
        """The float32 nearest to 0.1 is not the float64 nearest to it, and falls in another bin."""
        tally = self._counts.drift[name]
        if not isinstance(bins := tally.bins, NumericBins):
            return
        for earlier, tie in enumerate(bins.ties):
            is_inexact = tie * 1024 % 1 != 0
            if is_inexact and not tally.counts[:, bins.edges.index(tie) + earlier + 1].any():
                yield (
                    f"No row has {name!r} at exactly {tie!r}, as many of the baseline's do. If one "
                    "side is float32 and the other is not, that is no drift: give both one type."
                )
                return

    def _label_notes(self, label: str, rows: int) -> Iterator[str]:
        labelled = int(sum(point.value for point in self._series[label, "labelled"]))
        if labelled < rows:
            yield (
                "Rows with no label yet, which count for drift but not for performance: "
                f"{rows - labelled:,} of {rows:,}."
            )
        for name in self._columns.models:
            measured = self._series[name, "roc_auc"] + self._series[name, "mse"]
            if unscored := labelled - sum(point.rows for point in measured):
                yield f"Labelled rows with no {name!r}, left out of its performance: {unscored:,}."
            if lone := [point.period for point in measured if math.isnan(point.value)]:
                yield f"With one class only, {name!r} has no AUC, Gini or KS in {_some(lone, str)}."

    def methods(self, threshold: float | None) -> Iterator[str]:
        options, (warning, alert) = self._options, self._options.psi_limits
        for what, origin in self._columns.origins.items():
            if origin:
                yield f"The {what} comes from {origin}."
        yield (
            f"The baseline has {self._columns.baseline.rows:,} rows. "
            "Numbers are cut at its quantiles: "
            "a bin includes its upper edge, the outer bins are open, and a heavily tied value is a "
            "bin of its own. Missing values have a bin, as do categories that the baseline lacks."
        )
        yield (
            "PSI sums, over the bins, (share - baseline share) * ln(share / baseline share). "
            f"It is flagged as a warning from {warning:g}, and as an alert from {alert:g}."
        )
        yield describe_floor(options.floor)
        yield "The mean, minimum and maximum leave out missing values."
        if options.period:
            span = "ISO week, from Monday" if options.period == "week" else options.period
            yield f"A period is a calendar {span}, in the time zone of {self._columns.by!r}."
        if self._target is None:
            return
        label = self._columns.y_true
        if not self._target.is_classes:
            yield f"{label!r} is an amount, so performance is the mean squared error (MSE)."
            return
        riskier, sign = ("lower", "<=") if options.higher_is_safer else ("higher", ">=")
        yield (
            f"A response is a row where {label!r} is {self._target.positive!r}, "
            f"and a {riskier} score points to it. "
            "The response rate is their share of the labelled rows."
        )
        yield "AUC counts a tie as half. Gini is 2 * AUC - 1, and KS the largest |TPR - FPR|."
        yield "Lift bins hold equal numbers of rows, the riskiest first. A tie is split pro rata."
        if threshold is not None:
            yield f"The confusion matrix calls a row positive where score {sign} {threshold}."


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


def _some(items: Sequence[Any], spell: Any = repr) -> str:
    texts = [spell(item) for item in items[: _NAMED + 1]]
    if len(items) > _NAMED + 1:
        texts[-1] = f"{len(items) - _NAMED:,} more"
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
