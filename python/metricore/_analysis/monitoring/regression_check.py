"""Whether a regression's errors have grown, or lean one way."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from metricore._analysis.monitoring.checks import LIMITS, Z_SCORE, PerformanceCheck
from metricore._analysis.monitoring.performance import Performance
from metricore._analysis.monitoring.records import RegressionRecord
from metricore._analysis.monitoring.significance import scan, student_tail
from metricore._core.inputs.arrays import Array

# A bias below this share of the labels' standard deviation never matters, however small the errors.
_LEAST_BIAS = 0.05

# An R2 significantly below 0.01 counts as guessing the mean. That test needs at least 30 rows.
_GUESSING, _FEWEST_ROWS = 0.01, 30


class RegressionCheck(PerformanceCheck):
    metric, title = "mse", "MSE"

    @np.errstate(all="ignore")  # Squares may overflow, and then nothing is flagged or vouched for.
    def check_errors(
        self, measured: Mapping[Any, Performance], baseline: RegressionRecord | None
    ) -> None:
        periods, found = list(measured), list(measured.values())
        sums = np.array(
            [_sums(each.record) for each in found if isinstance(each.record, RegressionRecord)]
        )
        total, reference = sums.sum(axis=0), None if baseline is None else _sums(baseline)
        rows, means = sums[:, 0], sums[:, 3] / sums[:, 0]
        between = (means - total[3] / total[0]) ** 2
        amounts = np.array([each.amounts for each in found], float)
        lowest, within, gain_variances = amounts.T
        variance = np.average(within + between, weights=rows)
        skill = 1 - total[1] / total[0] / variance
        margin = Z_SCORE * np.sqrt((gain_variances * rows).sum()) / total[0] / variance
        margin = margin if total[0] >= _FEWEST_ROWS and rows.max() > 1 else math.nan
        if skill + margin < _GUESSING:
            self._add(
                "alert",
                f"The score {self.name!r} does hardly better than the labels' mean, if at all: "
                f"its MSE is {total[1] / total[0]:.4g}, and their variance {variance:.4g}.",
            )
        self._check_decline(periods, sums, reference)
        pooled = total if reference is None else total + reference
        if mature := self._count_mature(periods):  # Labels that are still to come bias the mean.
            deviation, is_ratio = math.sqrt(variance), lowest.min() >= 0
            self._check_bias(periods[:mature], sums[:mature], pooled, deviation, is_ratio)
        self._conclude(periods, sums, reference, is_better=skill > margin)

    def _check_bias(
        self, periods: list[Any], sums: Array, pooled: Array, deviation: float, is_ratio: bool
    ) -> None:
        """Bias is measured against the RMSE, and also as a ratio if no label is negative."""

        def spread(sums: Array) -> Array:
            rows, squares, _, labels, scores = sums.T
            return np.asarray(squares / rows - ((labels - scores) / rows) ** 2)

        def test(sums: Array) -> tuple[Array, Array]:
            rows, squares, _, labels, scores = sums.T
            bias = abs(labels - scores) / rows
            factors = 1 + (bias >= _LEAST_BIAS * deviation) * bias / np.sqrt(squares / rows)
            if is_ratio:
                factors = np.fmax(factors, np.maximum(labels / scores, scores / labels))
            # A period that happens to lack the rare large amounts understates its own spread.
            error = np.sqrt(np.maximum(spread(sums), spread(pooled)) / (rows - 1))
            return factors, 2 * student_tail(bias / error, rows - 1)

        def describe(total: Array, now: str) -> str:
            label, score = total[3:] / total[0]
            return (
                f"The score {self.name!r} runs too {'low' if score < label else 'high'}, by "
                f"{abs(label - score):.4g} on average {now}, where the labels average {label:.4g}."
            )

        found = scan(sums, test, LIMITS, self._budget)
        self._report("mean_prediction", periods, sums, found, describe)

    def _decline(self, sums: Array, reference: Array) -> tuple[Array, Array]:
        """The test is of absolute errors, since a few rows decide a mean of squared ones."""
        rise = _mae(sums) - _mae(reference)
        df = np.minimum(sums[..., 0], reference[..., 0]) - 1
        return _mse(sums) / _mse(reference), student_tail(rise / _error(sums, reference), df)

    def _holds(self, sums: Array, reference: Array) -> bool:
        highest = _mae(sums) + Z_SCORE * _error(sums, reference)
        is_close = highest <= math.sqrt(LIMITS[0]) * _mae(reference)
        return bool(is_close and _mse(sums) <= LIMITS[0] * _mse(reference))

    def _describe_decline(self, before: Array, then: str, after: Array, now: str) -> str:
        return (
            f"The score {self.name!r} is further off than it was: its MSE rose from "
            f"{_mse(before):.4g} {then} to {_mse(after):.4g} {now}."
        )


def _sums(record: RegressionRecord) -> Array:
    """The rows, and the sums of squared errors, absolute errors, labels and scores."""
    return np.array([record.rows * float(mean) for mean in (1, *record[1:])])


def _mse(sums: Array) -> Array:
    return np.asarray(sums[..., 1] / sums[..., 0])


def _mae(sums: Array) -> Array:
    return np.asarray(sums[..., 2] / sums[..., 0])


def _error(sums: Array, other: Array) -> Array:
    """The standard error of a difference of MAEs: the larger of Welch's and the pooled one."""
    rows, other_rows = sums[..., 0], other[..., 0]
    spread, other_spread = (np.maximum(_mse(side) - _mae(side) ** 2, 0) for side in (sums, other))
    welch = spread / (rows - 1) + other_spread / (other_rows - 1)
    return np.asarray(np.sqrt(np.maximum(welch, spread / other_rows + other_spread / rows)))
