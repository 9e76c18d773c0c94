"""The notes and methods of a result, in plain language."""

from __future__ import annotations

import math
from collections.abc import Iterator

from metricore._analysis.monitoring.bins import CategoryBins
from metricore._analysis.monitoring.checks import LIMITS
from metricore._analysis.monitoring.classification_check import LEAST_FALL
from metricore._analysis.monitoring.counting import PeriodCounts
from metricore._analysis.monitoring.figures import Figures
from metricore._analysis.monitoring.options import MonitorOptions
from metricore._analysis.monitoring.performance import MonitorTarget
from metricore._analysis.monitoring.psi import describe_floor
from metricore._analysis.monitoring.roles import ColumnRoles
from metricore._analysis.monitoring.series import series_of, some
from metricore._analysis.monitoring.significance import FALSE_ALARMS


class Wording:
    def __init__(
        self,
        figures: Figures,
        counts: PeriodCounts,
        columns: ColumnRoles,
        options: MonitorOptions,
        target: MonitorTarget | None,
    ) -> None:
        self._counts, self._columns = counts, columns
        self._options, self._target = options, target
        self._series = series_of(figures)

    def notes(self) -> Iterator[str]:
        columns, rows = self._columns, int(self._counts.periods.sizes.sum())
        without = self._counts.periods.rows_without
        if zeros := self._counts.periods.rows_of_zero_weight:
            yield f"Rows of weight 0, left out: {zeros:,} of {rows + without + zeros:,}."
        yield from self._one_sided_weights()
        if without:
            yield f"Rows with no {columns.by!r}, left out: {without:,} of {rows + without:,}."
        for name, histogram in self._counts.drift.items():
            bins, unseen = histogram.bins, histogram.counts[:, -2].sum()
            if isinstance(bins, CategoryBins) and bins.has_unseen and len(bins) > 2 and unseen:
                examples = f", such as {some(histogram.unseen)}" if histogram.unseen else ""
                beyond = " more than its long tail explains" * bool(bins.usual_unseen)
                yield (
                    f"Rows where {name!r} has a category that the baseline lacks{examples}: "
                    f"{unseen:,}{beyond}."
                )
            extremes = self._series[name, "min"] + self._series[name, "max"]
            if any(math.isinf(point.value) for point in extremes):
                yield f"{name!r} has infinite values. They count in its outer bins and its mean."
        for flag in columns.flags:
            if unknown := rows - sum(point.rows for point in self._series[flag, "rate"]):
                yield f"Rows with no {flag!r}, left out of its rate: {unknown:,} of {rows:,}."
        if columns.y_true is not None:
            yield from self._label_notes(columns.y_true, rows)
        yield describe_floor(self._options.floor)

    def _one_sided_weights(self) -> Iterator[str]:
        """It is no error: one side may be a weighted sample, and the other may have every row."""
        now, before = self._columns.sample_weight, self._columns.baseline.sample_weight
        if (now is None) == (before is None):
            return
        if before is None:
            sides = f"The data is weighted by {now!r}, and the baseline is not."
            advice = "fit the baseline on rows with weights"
        else:
            sides = f"The baseline is weighted by {before!r}, and the data is not."
            advice = "pass sample_weight"
        yield (
            f"{sides} That is right if the weights only undo sampling. Otherwise {advice}, or a "
            "difference may come from the weights alone."
        )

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
                yield f"With one class only, {name!r} has no AUC, Gini or KS in {some(lone, str)}."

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
            f"It is flagged as a warning from {warning:g}, and as an alert from {alert:g}, "
            "where a G-test of the bins' counts also rules out chance."
        )
        yield (
            "Each period is tested, and so are windows of periods. Where nothing has changed and "
            f"rows are independent, the chance of any flag is about {FALSE_ALARMS:.0%} at most for "
            "all PSIs together, and the same for performance."
        )
        yield from self._weighting()
        yield describe_floor(options.floor)
        yield "The mean, minimum and maximum leave out missing values and special codes."
        if options.period:
            span = "ISO week, from Monday" if options.period == "week" else options.period
            yield f"A period is a calendar {span}, in the time zone of {self._columns.by!r}."
        if self._target is None:
            return
        label = self._columns.y_true
        if not self._target.is_classes:
            yield f"{label!r} is an amount, so performance is the mean squared error (MSE)."
            yield (
                f"An MSE of {LIMITS[0]:g} times that of the baseline, the first periods or the "
                f"others is a warning, and of {LIMITS[1]:g} times an alert. So is a mean error of "
                f"{LIMITS[0] - 1:.0%} of the MSE's root, or of amounts that are never negative."
            )
            return
        riskier, sign = ("lower", "<=") if options.higher_is_safer else ("higher", ">=")
        yield (
            f"A response is a row where {label!r} is {self._target.positive!r}, "
            f"and a {riskier} score points to it. "
            "The response rate is their share of the labelled rows."
        )
        yield "AUC counts a tie as half. Gini is 2 * AUC - 1, and KS the largest |TPR - FPR|."
        yield (
            f"A Gini {1 - 1 / LIMITS[0]:.0%} below that of the baseline, the first periods or the "
            f"other periods is a warning, and {1 - 1 / LIMITS[1]:.0%} below an alert, if the AUC "
            f"falls by {LEAST_FALL:g} or more. So is twice the share of pairs in the wrong order."
        )
        if options.probabilities is not False:
            yield (
                "Scores from 0 to 1 are held against the response rate, unless a finding says that "
                f"they were not, and flagged where the odds differ by a factor of {LIMITS[0]:g}. "
                "If they are no probabilities, as with class weights, set probabilities=False."
            )
        equal = "numbers of rows" if self._columns.sample_weight is None else "weights"
        yield f"Lift bins hold equal {equal}, the riskiest first. A tie is split pro rata."
        if threshold is not None:
            yield f"The confusion matrix calls a row positive where score {sign} {threshold}."

    def _weighting(self) -> Iterator[str]:
        baseline, name = self._columns.baseline, self._columns.sample_weight
        if baseline.sample_weight is not None:
            yield (
                f"The baseline's rows are weighted by {baseline.sample_weight!r}, in its quantiles "
                f"too. Their effective size is {baseline.effective_rows:,.0f}."
            )
        if name is not None:
            yield (
                f"Shares, means, rates and performance are weighted by {name!r}. The confusion and "
                "lift tables hold sums of weights, and all other counts are of rows. The effective "
                f"size of the {self._counts.periods.sizes.sum():,} rows is "
                f"{self._counts.effective_rows():,.0f}."
            )
        if name is not None or baseline.sample_weight is not None:
            yield (
                "A weighted row is still one observation. Tests use Kish's effective size, "
                "(sum of weights)^2 / (sum of squared weights), or less where the heavy rows "
                "differ from the others."
            )
