"""Whether a regression's errors have grown, or lean one way."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from metricore._analysis.monitoring.checks import LIMITS, Z_SCORE, PerformanceCheck
from metricore._analysis.monitoring.performance import Performance
from metricore._analysis.monitoring.records import ErrorWeights, RegressionRecord
from metricore._analysis.monitoring.significance import scan, student_tail
from metricore._analysis.monitoring.weights import kish_size, rows_per_weight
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
        weights, squares = sums[..., 0].T
        between = (_mean_label(sums) - _mean_label(total)) ** 2
        lowest, within, gain_variances = np.array([each.label_spread for each in found], float).T
        variance = np.average(within + between, weights=weights)
        skill = 1 - _mse(total) / variance
        margin = Z_SCORE * np.sqrt((gain_variances * squares).sum()) / weights.sum() / variance
        margin = margin if _size(total) >= _FEWEST_ROWS and _size(sums).max() >= 2 else math.nan
        if skill + margin < _GUESSING:
            self._add(
                "alert",
                f"The score {self.name!r} does hardly better than the labels' mean, if at all: "
                f"its MSE is {_mse(total):.4g}, and their variance {variance:.4g}.",
            )
        self._check_decline(periods, sums, reference)
        pooled = total if reference is None else _effective(total) + _effective(reference)
        if mature := self._count_mature(periods):  # Labels that are still to come bias the mean.
            deviation, is_ratio = math.sqrt(variance), lowest.min() >= 0
            self._check_bias(periods[:mature], sums[:mature], pooled, deviation, is_ratio)
        self._conclude(periods, sums, reference, is_better=skill > margin)

    def _check_bias(
        self, periods: list[Any], sums: Array, pooled: Array, deviation: float, is_ratio: bool
    ) -> None:
        """Bias is measured against the RMSE, and also as a ratio if no label is negative."""

        def test(sums: Array) -> tuple[Array, Array]:
            rows, bias = _size(sums), abs(_bias(sums))
            factors = 1 + (bias >= _LEAST_BIAS * deviation) * bias / np.sqrt(_mse(sums))
            if is_ratio:
                labels, scores = sums[:, 0, 3:].T
                factors = np.fmax(factors, np.maximum(labels / scores, scores / labels))
            # A period that happens to lack the rare large amounts understates its own spread.
            error = np.sqrt(np.maximum(_spread(sums, _bias), _spread(pooled, _bias)) / (rows - 1))
            return factors, 2 * student_tail(bias / error, rows - 1)

        def describe(total: Array, now: str) -> str:
            label, score = total[0, 3:] / total[0, 0]
            return (
                f"The score {self.name!r} runs too {'low' if score < label else 'high'}, by "
                f"{abs(label - score):.4g} on average {now}, where the labels average {label:.4g}."
            )

        found = scan(sums, test, LIMITS, self._budget)
        self._report("mean_prediction", periods, sums, found, describe)

    def _decline(self, sums: Array, reference: Array) -> tuple[Array, Array]:
        """The test is of absolute errors, since a few rows decide a mean of squared ones."""
        rise = _mae(sums) - _mae(reference)
        df = np.minimum(_size(sums), _size(reference)) - 1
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
    """The sums of 1, squared errors, absolute errors, labels and scores.

    The first row has them by weight, and the second by squared weight.
    """
    rows, mse, mae, mean_target, mean_prediction, weights = record
    means = mse, mae, mean_target, mean_prediction
    total, squares, *squared_means = weights or ErrorWeights(rows, rows, *means)
    return np.asarray(np.array([[1, *means], [1, *squared_means]], float) * [[total], [squares]])


def _effective(sums: Array) -> Array:
    """With the weights scaled to add up to Kish's size, so that samples can be pooled."""
    return np.asarray(sums * rows_per_weight(*sums[:, 0]) ** [[1], [2]])


def _size(sums: Array) -> Array:
    return kish_size(sums[..., 0, 0], sums[..., 1, 0])


def _mse(sums: Array) -> Array:
    return np.asarray(sums[..., 0, 1] / sums[..., 0, 0])


def _mae(sums: Array) -> Array:
    return np.asarray(sums[..., 0, 2] / sums[..., 0, 0])


def _mean_label(sums: Array) -> Array:
    return np.asarray(sums[..., 0, 3] / sums[..., 0, 0])


def _bias(sums: Array) -> Array:
    return np.asarray((sums[..., 0, 3] - sums[..., 0, 4]) / sums[..., 0, 0])


def _spread(sums: Array, mean: Callable[[Array], Array]) -> Array:
    """The variance of the errors around `_bias`, or of the absolute ones around `_mae`.

    It is the larger of that by weight and that by squared weight. Heavy rows often have the larger
    errors, and a weighted mean then varies more than Kish's size alone says.
    """
    squared = sums[..., ::-1, :]
    by_squares = _mse(squared) - mean(squared) ** 2 + (mean(squared) - mean(sums)) ** 2
    return np.asarray(np.maximum(_mse(sums) - mean(sums) ** 2, by_squares))


def _error(sums: Array, other: Array) -> Array:
    """The standard error of a difference of MAEs: the larger of Welch's and the pooled one."""
    rows, other_rows = _size(sums), _size(other)
    spread, other_spread = (np.maximum(_spread(side, _mae), 0) for side in (sums, other))
    welch = spread / (rows - 1) + other_spread / (other_rows - 1)
    return np.asarray(np.sqrt(np.maximum(welch, spread / other_rows + other_spread / rows)))
