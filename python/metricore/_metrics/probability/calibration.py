"""Whether predicted probabilities agree with how often things happen."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from metricore import _statistics as statistics
from metricore._core.binary_target import BinaryTarget, BinaryTruth
from metricore._core.columns import Column
from metricore._core.errors import check_choice, check_integer
from metricore._core.inputs import Numbers, as_numbers, as_weights
from metricore._core.inputs.arrays import Array
from metricore._core.positive import checked_pos_label
from metricore._core.results import Result, undefined, warned
from metricore._core.table import Table
from metricore._metricore import probability as _core
from metricore._metrics.declaration import Checks, Sampling
from metricore._metrics.probability.formulas import (
    OfPositiveClass,
    declare_loss,
    declare_probability,
    last_of,
    summing,
)

if TYPE_CHECKING:
    from metricore._statistics.bounded import Metadata

_MOST_BINS = 100_000
_CHECKS: Checks = {
    "bins": partial(check_integer, "bins", low=1, high=_MOST_BINS),
    "strategy": partial(check_choice, "strategy", choices=("uniform", "quantile")),
    "norm": partial(check_choice, "norm", choices=("l1", "l2", "max")),
}


def calibration_ratio(
    y_true: Any, y_proba: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """Predicted positives over observed positives: ``sum(p) / sum(y)``, ``y`` being 0 or 1.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Two classes.
    y_proba : array-like of shape (rows,)
        The probability of the class ``pos_label``.
    sample_weight : array-like of shape (rows,), optional
    pos_label : int, float, bool or str, optional
        By default the greater number; strings have no default.

    Returns
    -------
    float
        1 at best, and more where the model predicts too many positives. Without positives it is
        nan, with an ``UndefinedMetricWarning``.

    Examples
    --------
    >>> mc.calibration_ratio([0, 0, 1, 1], [0.25, 0.5, 0.75, 1.0])
    1.25
    """
    totals = _totals(_target(y_true, pos_label), y_proba, as_weights(sample_weight))
    return float(warned(_finish_ratio(totals)))


def _totals(target: BinaryTarget, y_proba: Any, weights: Numbers | None) -> tuple[float, float]:
    sums = _core.binary_prediction(target, as_numbers(y_proba, "y_proba"), weights, "y_proba")
    return sums[0], sums[3]


def _finish_ratio(totals: Sequence[float]) -> Result:
    predicted, observed = totals
    if observed == 0:
        return undefined(
            "y_true has no positives, or they have no weight, so calibration_ratio is nan."
        )
    return predicted / observed


class _Totals(OfPositiveClass):
    """The predicted positives, and the observed ones."""

    def classes_in(self, y_true: Column, metadata: Metadata) -> Sequence[Any] | Array:
        if (columns := metadata.predicted_columns) != 1:
            raise ValueError(f"y_proba has {columns} columns. Pass that of the positive class.")
        return sorted(BinaryTruth(y_true).classes)

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Result:
        return _totals(_target(y_true, last_of(labels)), y_pred, weights)


# It is best at 1, so it has no direction.
declare_probability(
    "calibration_ratio",
    calibration_ratio,
    "sum(p) / sum(y)",
    lambda: summing(_Totals()),
    _finish_ratio,
    None,
    (0, math.inf),
    sampling=Sampling(rests_on="classes"),
)


def calibration_error(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
    norm: Literal["l1", "l2", "max"] = "l1",
) -> float:
    """Expected calibration error: the mean gap between predicted and observed rates, over bins.

    A bin's gap is ``abs(mean(p) - mean(y))``, and it counts by its share of the weight.

    Parameters
    ----------
    y_true, y_proba, sample_weight, pos_label, bins
        As for :func:`calibration_table`.
    strategy : {"uniform", "quantile"}, default="uniform"
        Bins of equal width, as in the usual definition, or of equal weight. Prefer "quantile" where
        positives are rare: most rows would share the first uniform bin.
    norm : {"l1", "l2", "max"}, default="l1"
        The mean of the gaps, their root mean square, or the largest.

    Returns
    -------
    float
        From 0, the best, to 1.

    Examples
    --------
    >>> y_true, y_proba = [0, 0, 1, 1], [0.125, 0.375, 0.875, 0.875]
    >>> mc.calibration_error(y_true, y_proba, bins=2)
    0.1875
    >>> mc.calibration_error(y_true, y_proba, bins=2, norm="max")
    0.25
    """
    _CHECKS["norm"](norm)
    _, sums = _bin_sums(y_true, y_proba, sample_weight, pos_label, bins, strategy)
    return _finish_error(sums, norm)


def _finish_error(sums: Array, norm: str) -> float:
    """``sums`` has for each bin its rows, their weight, and their predictions and outcomes."""
    _, weight, predicted, observed = sums[sums[:, 0] != 0].T
    gaps = np.abs(predicted / weight - observed / weight)
    if norm == "max":
        return float(gaps.max())
    shares = weight / math.fsum(weight)
    return math.fsum(shares * gaps) if norm == "l1" else math.hypot(*np.sqrt(shares) * gaps)


class _UniformBins(_Totals):
    def __init__(self, bins: int) -> None:
        super().__init__()
        self._bins = bins

    def compute(self, y_true: Any, y_pred: Any, weights: Any) -> Array:
        return _bin_sums(y_true, y_pred, weights, None, self._bins, "uniform")[1]

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Array:
        return _bin_sums(y_true, y_pred, weights, last_of(labels), self._bins, "uniform")[1].ravel()

    def terms(self, metadata: Metadata) -> int:
        return 4 * self._bins

    def summary(self, sums: list[float], metadata: Metadata) -> Array:
        return np.reshape(sums, (-1, 4))


def _bins_need(bins: int, strategy: str) -> Any:
    if strategy == "quantile":
        return statistics.Need(statistics.QuantileBins, int(bins), int(bins))
    return summing(_UniformBins(int(bins)))


declare_loss(
    "calibration_error",
    calibration_error,
    "sum(bin_share * abs(bin_p - bin_y))",
    _bins_need,
    _finish_error,
    range=(0, 1),
    checks=_CHECKS,
    aliases=("ece",),
    sampling=Sampling(runs_high=True),
)


def calibration_table(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "quantile",
) -> Table:
    """The mean predicted probability and the observed rate of positives, bin by bin.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Two classes.
    y_proba : array-like of shape (rows,)
        The probability of the class ``pos_label``.
    sample_weight : array-like of shape (rows,), optional
        None may be negative. A row of weight zero is left out.
    pos_label : int, float, bool or str, optional
        By default the greater number; strings have no default.
    bins : int, default=10
        From 1 to 100,000. Empty bins are left out, and a note counts them.
    strategy : {"quantile", "uniform"}, default="quantile"
        Bin ``i``, counted from 1, ends at the smallest probability with ``i / bins`` of the weight
        at or below it, or at ``i / bins`` itself. Equal probabilities always share a bin.

    Returns
    -------
    Table
        The columns are ``lower`` and ``upper``, ``rows``, ``weight``, ``predicted`` and
        ``observed``. A bin holds ``lower < p <= upper``, and the first may also hold 0.

    Examples
    --------
    >>> mc.calibration_table([0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.3, 0.7, 0.9], bins=2)
    lower  upper  rows  weight  predicted  observed
        0    0.3     4       4      0.225      0.25
      0.3      1     2       2        0.8         1
    """
    filled = _filled_bins(*_bin_sums(y_true, y_proba, sample_weight, pos_label, bins, strategy))
    notes = []
    if empty := bins - len(filled.rows):
        reason = "; equal probabilities share a bin" if strategy == "quantile" else ""
        notes.append(f"Left out as empty: {empty} of {bins} bins{reason}.")
    return Table({name: column.tolist() for name, column in filled._asdict().items()}, notes)


class _Bins(NamedTuple):
    lower: Array
    upper: Array
    rows: Array
    weight: Array
    predicted: Array
    observed: Array


def _target(y_true: Any, pos_label: Any) -> BinaryTarget:
    return BinaryTruth(y_true).by_known_pos_label(checked_pos_label(pos_label))


def _bin_sums(
    y_true: Any, y_proba: Any, sample_weight: Any, pos_label: Any, bins: int, strategy: str
) -> tuple[Array, Array]:
    _CHECKS["bins"](bins)
    _CHECKS["strategy"](strategy)
    probabilities, weights = as_numbers(y_proba, "y_proba"), as_weights(sample_weight)
    return _core.calibration_sums(
        _target(y_true, pos_label), probabilities, weights, int(bins), strategy == "quantile"
    )


def _filled_bins(inner_borders: Array, sums: Array) -> _Bins:
    borders = np.concatenate(([0.0], inner_borders, [1.0]))
    filled = np.flatnonzero(sums[:, 0])
    rows, weight, predicted, observed = sums[filled].T
    return _Bins(
        lower=borders[filled],
        upper=borders[filled + 1],
        rows=rows.astype(np.int64),
        weight=weight,
        predicted=predicted / weight,
        observed=observed / weight,
    )
