"""Whether predicted probabilities agree with how often things happen."""

from __future__ import annotations

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from metricore._core.errors import check_choice, check_integer, warn
from metricore._core.inputs import as_numbers, as_weights
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._metricore import probability as _core
from metricore._metrics.probability.targets import BinaryTarget, BinaryTruth, checked_pos_label

_MOST_BINS = 100_000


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
    probabilities, weights = as_numbers(y_proba, "y_proba"), as_weights(sample_weight)
    target = _target(y_true, pos_label)
    predicted, _, _, observed = _core.binary_prediction(target, probabilities, weights, "y_proba")
    return finish_calibration_ratio(predicted, observed)


def finish_calibration_ratio(predicted: float, observed: float) -> float:
    if observed == 0:
        warn("y_true has no positives, or they have no weight, so calibration_ratio is nan.")
        return math.nan
    return predicted / observed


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
    check_choice("norm", norm, ("l1", "l2", "max"))
    _, sums = _bin_sums(y_true, y_proba, sample_weight, pos_label, bins, strategy)
    return finish_calibration_error(sums, norm)


def finish_calibration_error(sums: Array, norm: str) -> float:
    """``sums`` has for each bin its rows, their weight, and their predictions and outcomes."""
    _, weight, predicted, observed = sums[sums[:, 0] != 0].T
    gaps = np.abs(predicted / weight - observed / weight)
    if norm == "max":
        return float(gaps.max())
    shares = weight / math.fsum(weight)
    return math.fsum(shares * gaps) if norm == "l1" else math.hypot(*np.sqrt(shares) * gaps)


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
    bins = check_integer("bins", bins, 1, _MOST_BINS)
    check_choice("strategy", strategy, ("uniform", "quantile"))
    probabilities, weights = as_numbers(y_proba, "y_proba"), as_weights(sample_weight)
    return _core.calibration_sums(
        _target(y_true, pos_label), probabilities, weights, bins, strategy == "quantile"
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
