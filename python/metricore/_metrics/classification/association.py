"""How much the prediction says about the truth, beyond chance.

These subtract large, nearly equal products. So they finish in Python's integers, and round once.
"""

from __future__ import annotations

import math
import numbers
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from metricore._core.errors import check_choice, check_real, refuse_parameter, warn
from metricore._core.labels import describe
from metricore._metrics.classification.counts import listed, warn_of_single_class
from metricore._metrics.classification.inputs import read_single_label

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from metricore._core.inputs.arrays import Array


def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The correlation of the true and the predicted classes, from -1 to 1.

    For two classes it is ``(tp * tn - fp * fn) / sqrt(P * N * P' * N')``, where ``P`` and ``N``
    count the actual positives and negatives and ``P'`` and ``N'`` the predicted ones. For more, the
    numerator, ``P * N`` and ``P' * N'`` are each summed over the classes. It is 0 if either side is
    constant.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        The true and the predicted class of each row.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.

    Examples
    --------
    >>> mc.matthews_corrcoef([1, 1, 1, 0], [1, 0, 1, 1])
    -0.3333333333333333
    """
    outcomes = read_single_label(y_true, y_pred, sample_weight).class_counts().outcomes
    if len(outcomes) == 1:
        warn_of_single_class()
    tn, fp, fn, tp = _as_integers(outcomes).T
    covariance = tp @ tn - fp @ fn
    variances = ((tp + fn) @ (tn + fp)) * ((tp + fp) @ (tn + fn))
    if variances == 0:
        return 0.0
    if variances < 0:
        warn("Negative weights leave the correlation without a value.", RuntimeWarning)
        return math.nan
    return float((covariance << 64) / math.isqrt(variances << 128))


def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """The agreement of two raters: ``1 - observed / expected`` disagreement.

    The expected disagreement is that of independent raters who use each class as often as these do.

    Parameters
    ----------
    y1, y2 : array-like of shape (rows,)
        The class that each rater gave each row.
    labels : array-like, optional
        The classes, in this order. By default all that occur, sorted. Rows with another class on
        either side are left out.
    weights : {"linear", "quadratic"}, optional
        Count a disagreement by how many places apart the classes are, or by the square of that.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    replace_undefined_by : float in [-1, 1], or nan
        The result, with a warning, where no disagreement is expected.

    Examples
    --------
    >>> mc.cohen_kappa_score(["no", "yes", "yes", "no"], ["no", "yes", "no", "no"])
    0.5
    """
    check_choice("weights", weights, ("linear", "quadratic", None))
    if not _is_nan(replace_undefined_by):
        check_real("replace_undefined_by", replace_undefined_by, -1, 1)
    pairs = read_single_label(y1, y2, sample_weight, ("y1", "y2")).pair_counts()
    classes, _, rows, columns, totals = pairs.among(listed(labels), "y1")
    sums = [np.bincount(key, totals, len(classes)) for key in (rows, columns, abs(rows - columns))]
    first, second, by_distance = _as_integers(np.array(sums))
    places = np.arange(len(classes)).astype(object)

    # Both are times the total weight.
    if weights is None:
        observed = first.sum() * by_distance[1:].sum()
        expected = first @ (second.sum() - second)
    elif weights == "linear":
        # A distance is the number of gaps between neighbouring classes that it crosses.
        first_below, second_below = first.cumsum(), second.cumsum()
        observed = first.sum() * (by_distance @ places)
        expected = first_below @ (second.sum() - second_below)
        expected += second_below @ (first.sum() - first_below)
    else:
        observed = first.sum() * (by_distance @ places**2)
        expected = (first * second.sum() + second * first.sum()) @ places**2
        expected -= 2 * (first @ places) * (second @ places)

    if expected == 0 or first.sum() == 0:
        reason = "no row has listed classes on both sides"
        if first.sum() != 0:
            reason = "y1 and y2 use one and the same class throughout"
        warn(
            f"Cohen's kappa is undefined, as {reason}. "
            f"The result is replace_undefined_by, {replace_undefined_by}."
        )
        return replace_undefined_by
    return float((expected - observed) / expected)


def class_likelihood_ratios(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float | dict[str, float] = np.nan,
) -> tuple[float, float]:
    """By what factor a positive and a negative prediction change the odds of the positive class.

    They are ``LR+ = recall / (1 - specificity)`` and ``LR- = (1 - recall) / specificity``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        The true and the predicted class of each row, of two classes.
    labels : array-like of shape (2,), optional
        The negative and the positive class. By default the greater is positive.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    replace_undefined_by : nan, 1.0 or dict
        The result, with a warning, for LR+ where ``fp`` is zero and for LR- where ``tn`` is. A dict
        gives one of at least 1 for "LR+" and one from 0 to 1 for "LR-"; either may be NaN.

    Examples
    --------
    >>> mc.class_likelihood_ratios([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    (4.0, 0.0)
    """
    replacements = _replacements(replace_undefined_by)
    pairs = read_single_label(y_true, y_pred, sample_weight).pair_counts()
    if len(pairs.classes()) > 2:
        raise ValueError(
            f"y_true and y_pred hold the classes {describe(pairs.classes())}, and likelihood "
            "ratios are for two. Compare each with the positive class first."
        )
    classes, _, rows, columns, totals = pairs.among(listed(labels))
    if len(classes) != 2:
        raise ValueError(
            f"The classes are {describe(classes)}, and likelihood ratios are for two. "
            "Pass labels=[negative, positive]."
        )
    tn, fp, fn, tp = _as_integers(np.bincount(2 * rows + columns, totals, 4))
    if tp + fn == 0:
        warn("y_true has no positives, so neither likelihood ratio is defined.")

    def ratio(name: str, of_positives: int, of_negatives: int, lacking: str) -> float:
        if of_negatives == 0:
            warn(
                f"{name} is undefined, as there are no {lacking}. "
                f"The result is replace_undefined_by, {replacements[name]}."
            )
            return float(replacements[name])
        if tp + fn == 0:
            return math.nan
        return float(of_positives * (tn + fp) / (of_negatives * (tp + fn)))

    return ratio("LR+", tp, fp, "false positives"), ratio("LR-", fn, tn, "true negatives")


def _replacements(given: Any) -> dict[str, Any]:
    def is_within(value: Any, low: float, high: float) -> bool:
        return _is_nan(value) or (isinstance(value, numbers.Real) and low <= float(value) <= high)

    both = given if isinstance(given, dict) else {"LR+": given, "LR-": given}
    if not (is_within(both.get("LR+"), 1, math.inf) and is_within(both.get("LR-"), 0, 1)):
        refuse_parameter(
            "replace_undefined_by", given, "nan, 1.0 or {'LR+': 1 or more, 'LR-': from 0 to 1}"
        )
    return both


def _is_nan(value: object) -> bool:
    return isinstance(value, numbers.Real) and math.isnan(value)


def _as_integers(totals: Array) -> Array:
    """The same proportions, exactly, as an array of Python's integers."""
    if np.abs(totals).max() < 2.0**63 and ((whole := totals.astype(np.int64)) == totals).all():
        return whole.astype(object)
    fractions, exponents = np.frexp(totals)
    mantissas = np.ldexp(fractions, 53).astype(np.int64).astype(object)
    scaled: Array = mantissas << (exponents - exponents.min()).astype(object)
    return scaled
