"""How much the prediction says about the truth, beyond chance.

These subtract large, nearly equal products. So they finish in Python's integers, and round once.
"""

from __future__ import annotations

import math
import numbers
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from metricore import _statistics as statistics
from metricore._core.errors import check_choice, check_real, raise_bad_parameter
from metricore._core.labels import as_classes, describe
from metricore._core.results import Result, Undefined, diagnosed, undefined, warned
from metricore._core.scales import natural_scale
from metricore._core.thresholding import BOTH_CLASSES
from metricore._metrics.classification.family import SINGLE_CLASS, counting, declare_labels
from metricore._metrics.declaration import CountFormula
from metricore._statistics.labels.counts import FN, TP, ClassCounts, PairCounts, listed
from metricore._statistics.labels.single_label import read_single_label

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

    Returns
    -------
    float
        1 at best, and 0 by chance. A value near 0 keeps its digits, where scikit-learn loses them
        to cancellation.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.matthews_corrcoef([1, 1, 1, 0], [1, 0, 1, 1])
    -0.3333333333333333
    """
    counts = read_single_label(y_true, y_pred, sample_weight).class_counts()
    return float(warned(_finish_mcc(counts)))


def _finish_mcc(counts: ClassCounts) -> Result:
    if len(counts.outcomes) == 1:
        return Undefined(0.0, (SINGLE_CLASS,))
    tn, fp, fn, tp = _as_integers(counts.outcomes).T
    covariance = tp @ tn - fp @ fn
    variances = ((tp + fn) @ (tn + fp)) * ((tp + fp) @ (tn + fn))
    if variances == 0:
        return 0.0
    if variances < 0:
        return undefined(
            "Negative weights leave the correlation without a value.", category=RuntimeWarning
        )
    return float((covariance << 64) / math.isqrt(variances << 128))


declare_labels(
    "matthews_corrcoef",
    matthews_corrcoef,
    "(tp * tn - fp * fn) / sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))",
    counting("single_label"),
    _finish_mcc,
    range=(-1, 1),
    aliases=("mcc",),
    counts=lambda: CountFormula("mcc"),
)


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

    Returns
    -------
    float
        1 at best, and 0 by chance. A value near 0 keeps its digits, where scikit-learn loses them
        to cancellation.

    Notes
    -----
    Counting takes memory that is linear in the rows at worst, however many classes there are.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.cohen_kappa_score(["no", "yes", "yes", "no"], ["no", "yes", "no", "no"])
    0.5
    """
    _check_weights(weights)
    _check_replacement(replace_undefined_by)
    pairs = read_single_label(y1, y2, sample_weight, ("y1", "y2")).pair_counts()
    return float(warned(_finish_kappa(pairs, labels, weights, replace_undefined_by)))


def _check_weights(weights: Any) -> None:
    check_choice("weights", weights, ("linear", "quadratic", None))


def _check_replacement(value: Any) -> None:
    if not _is_nan(value):
        check_real("replace_undefined_by", value, -1, 1)


def _finish_kappa(
    pairs: PairCounts, labels: Any, weights: Any, replace_undefined_by: float
) -> Result:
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

    if expected != 0 and first.sum() != 0:
        return float((expected - observed) / expected)
    reason = "no row has listed classes on both sides"
    if first.sum() != 0:
        reason = "y1 and y2 use one and the same class throughout"
    text = (
        f"Cohen's kappa is undefined, as {reason}. "
        f"The result is replace_undefined_by, {replace_undefined_by}."
    )
    return diagnosed(undefined(text, replace_undefined_by), *[SINGLE_CLASS] * (len(classes) == 1))


def _finish_named_kappa(
    pairs: PairCounts, labels: Any, weights: Any, replace_undefined_by: float
) -> Result:
    """scikit-learn takes text in the order of the alphabet, where "10" comes before "9"."""
    if weights is not None and labels is None:
        labels = natural_scale(pairs.true_classes, pairs.predicted_classes)
    return _finish_kappa(pairs, labels, weights, replace_undefined_by)


declare_labels(
    "cohen_kappa",
    cohen_kappa_score,
    "(accuracy - chance) / (1 - chance)",
    lambda: statistics.Need(statistics.PairTable, ("y1", "y2")),
    _finish_named_kappa,
    range=(-1, 1),
    checks={"weights": _check_weights, "replace_undefined_by": _check_replacement},
    validate=None,
    aliases=("kappa",),
    counts=lambda labels, weights: None if weights else CountFormula("kappa", labels=labels),
    ordinal_with="weights",
)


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
        The negative and the positive class. By default the greater is positive. Rows with another
        class are left out.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    replace_undefined_by : nan, 1.0 or dict
        The result, with a warning, for LR+ where ``fp`` is zero and for LR- where ``tn`` is. A dict
        gives one of at least 1 for "LR+" and one from 0 to 1 for "LR-"; either may be NaN.

    Returns
    -------
    tuple of two floats
        LR+, for which higher is better, and LR-, for which lower is better.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.class_likelihood_ratios([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    (4.0, 0.0)
    """
    replacements = _replacements(replace_undefined_by)
    counts = _two_by_two(read_single_label(y_true, y_pred, sample_weight).pair_counts(), labels)
    positive, negative = (_likelihood_ratio(counts, *each) for each in replacements.items())
    if counts[FN] + counts[TP] == 0:
        warned(_NO_POSITIVES)
    return warned(positive), warned(negative)


_NO_POSITIVES = undefined("y_true has no positives, so neither likelihood ratio is defined.")


def _two_by_two(pairs: PairCounts, labels: Any) -> Array:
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
    return _as_integers(np.bincount(2 * rows + columns, totals, 4))


def _likelihood_ratio(counts: Array, name: str, replacement: float = math.nan) -> Result:
    tn, fp, fn, tp = counts
    of_positives, of_negatives = (tp, fp) if name == "LR+" else (fn, tn)
    if of_negatives == 0:
        lacking = "false positives" if name == "LR+" else "true negatives"
        return undefined(
            f"{name} is undefined, as there are no {lacking}. "
            f"The result is replace_undefined_by, {replacement}.",
            float(replacement),
        )
    return float(of_positives * (tn + fp) / (of_negatives * (tp + fn))) if tp + fn else math.nan


def _finish_likelihood_ratio(
    name: str, pairs: PairCounts, *, labels: Any = None, pos_label: Any = None
) -> Result:
    if pos_label is not None:
        found = (pairs.classes() if labels is None else as_classes(labels)).tolist()
        if pos_label not in found:
            raise_bad_parameter("pos_label", pos_label, f"one of {found}")
        labels = sorted(found, key=lambda label: label == pos_label)
    counts = _two_by_two(pairs, labels)
    return _likelihood_ratio(counts, name) if counts[FN] + counts[TP] else _NO_POSITIVES


def _counts(name: Any, *, labels: Any = None, pos_label: Any = None) -> CountFormula | None:
    """A list of the user's own would say which class is positive."""
    is_plain = labels is None or labels is BOTH_CLASSES
    return CountFormula(name, pos_label=pos_label, labels=labels) if is_plain else None


def _pairs() -> Any:
    return statistics.Need(statistics.PairTable, ("y_true", "y_pred"))


declare_labels(
    "positive_likelihood_ratio",
    None,
    "recall / (1 - specificity)",
    _pairs,
    partial(_finish_likelihood_ratio, "LR+"),
    counts=partial(_counts, "LR+"),
    range=(0, math.inf),
)
declare_labels(
    "negative_likelihood_ratio",
    None,
    "(1 - recall) / specificity",
    _pairs,
    partial(_finish_likelihood_ratio, "LR-"),
    counts=partial(_counts, "LR-"),
    range=(0, math.inf),
    higher_is_better=False,
)


def _replacements(given: Any) -> dict[str, Any]:
    def is_within(value: Any, low: float, high: float) -> bool:
        return _is_nan(value) or (isinstance(value, numbers.Real) and low <= float(value) <= high)

    both = given if isinstance(given, dict) else {"LR+": given, "LR-": given}
    if not (is_within(both.get("LR+"), 1, math.inf) and is_within(both.get("LR-"), 0, 1)):
        raise_bad_parameter(
            "replace_undefined_by", given, "nan, 1.0 or {'LR+': 1 or more, 'LR-': from 0 to 1}"
        )
    return {name: both[name] for name in ("LR+", "LR-")}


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
