"""Scores of how well the positives are found."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from metricore._core.errors import check_real, raise_bad_parameter
from metricore._core.results import warned
from metricore._metrics.classification.named_ratios import declare_ratio
from metricore._metrics.classification.ratios import (
    F1,
    JACCARD,
    PRECISION,
    RECALL,
    Score,
    check_zero_division,
    compute,
    f_score,
    select,
)
from metricore._metrics.declaration import Scale
from metricore._statistics.labels.counts import as_counted, support_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from metricore._core.inputs.arrays import Array
    from metricore._metrics.classification.ratios import Average, Label, ZeroDivision


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The share of predicted positives that are right: ``tp / (tp + fp)``.

    It is also called the positive predictive value (PPV).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,), or array-like or sparse of shape (rows, labels)
        The true and the predicted class of each row, or zeros and ones with a column per label.
    labels : array-like, optional
        The classes to score, in this order. By default all that occur, sorted. For a multilabel
        target they are column numbers. Unused with ``average="binary"``. A row of a class that is
        not listed still counts against the listed ones. For a listed class that never occurs, every
        row is a true negative.
    pos_label : number or str
        The class to score with ``average="binary"``.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None
        Score ``pos_label`` alone; pool the counts of all classes; take the mean over classes; weigh
        that mean by support; or take the mean over the rows of a multilabel target. None gives an
        array with a score per class.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row. Weights may be negative, but not all zero. A class whose rows all
        have weight zero is still a class.
    zero_division : {"warn", 0, 1, nan}
        The score where the denominator is zero. "warn" gives 0 and a warning. Averages skip NaN.

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0 to 1, the best.

    Notes
    -----
    These notes hold for all metrics of predicted labels.

    A class is a boolean, an integer, a whole float, a string or a time. Classes are compared by
    value, so 1, 1.0 and True are one class. Fractions, NaN and nulls are errors, and so are strings
    on one side with numbers on the other. A multilabel target has two or more columns, whose
    numbers are its labels. Instead of 0 and 1, it may hold 0 and one other whole number, or -1 and
    1.

    Numeric columns, dense matrices of 0 and 1, and canonical CSR matrices are read in place. Other
    sparse formats are converted to CSR, and so is a dense matrix beside a sparse one. Whole numbers
    in a narrow range usually take one pass over the rows, and other classes are hashed. Memory is
    linear in the classes, of which there may be ``2**28``. ``average="samples"`` also takes 32
    bytes a row.

    Counts are exact up to ``2**53``. Weights are added in float64, with compensated summation.

    Differences from scikit-learn 1.9:

    - Integer classes above ``2**53`` in a nullable pandas column stay distinct. scikit-learn merges
      them by a cast to float.
    - Integer classes in an object array are accepted. scikit-learn raises ``ValueError``.
    - In a multilabel target of -1 and 1, -1 means absent. Two other values that are not zero raise
      ``ValueError``. scikit-learn counts both values as present.
    - ``labels`` of strings for classes that are numbers, or the reverse, raise ``ValueError``.
      scikit-learn compares them as strings.
    - A ``pos_label`` of "1" where the only class is 1, or the reverse, is an absent class, so
      ``zero_division`` applies. scikit-learn compares them as strings.
    - Unweighted counts and supports are always integers. scikit-learn gives floats when no row is
      right.
    - With ``average="samples"``, rows of weight zero are ignored. scikit-learn warns of a division
      by zero for them.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.precision_score([0, 1, 1, 0, 1], [1, 1, 1, 0, 1])
    0.75
    >>> mc.precision_score(["a", "b", "c"], ["a", "b", "b"], average=None, zero_division=0)
    array([1. , 0.5, 0. ])
    """
    return compute(
        PRECISION, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


declare_ratio(
    "precision",
    precision_score,
    "tp / (tp + fp)",
    PRECISION,
    share=("tp", ("tp", "fp")),
    equals_accuracy=("micro",),
    has_averages=True,
    aliases=("ppv",),
)


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The share of actual positives that are found, or sensitivity: ``tp / (tp + fn)``.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_score`.

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0 to 1, the best.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.recall_score([1, 1, 1, 1, 0], [1, 0, 1, 1, 1])
    0.75
    """
    return compute(RECALL, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


declare_ratio(
    "recall",
    recall_score,
    "tp / (tp + fn)",
    RECALL,
    share=("tp", ("tp", "fn")),
    equals_accuracy=("micro", "weighted"),
    has_averages=True,
    aliases=("sensitivity", "tpr"),
)


def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The harmonic mean of precision and recall: ``2 * tp / (2 * tp + fp + fn)``.

    It is undefined only for a class that is neither true nor predicted in any row.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_score`.

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0 to 1, the best.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.f1_score([1, 1, 1, 0], [1, 0, 1, 0])
    0.8
    >>> mc.f1_score([[1, 0], [1, 1]], [[1, 0], [1, 0]], average="macro")
    0.5
    """
    return compute(F1, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


declare_ratio(
    "f1",
    f1_score,
    "2 * tp / (2 * tp + fp + fn)",
    F1,
    share=("tp", ("tp", "fp", "fn")),
    scale=Scale(lambda jaccard: 2 * jaccard / (1 + jaccard), lambda f1: f1 / (2 - f1)),
    equals_accuracy=("micro",),
    has_averages=True,
)


def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The F-score in which recall matters ``beta`` times as much as precision.

    With ``b = beta**2``, it is ``(1 + b) * tp / ((1 + b) * tp + fp + b * fn)``.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_score`.
    beta : float
        From 0, which gives precision, to infinity, which gives recall.

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0 to 1, the best.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.fbeta_score([1, 1, 1, 0], [1, 0, 1, 0], beta=2), 4)
    0.7143
    """
    check_zero_division(zero_division)
    score = f_score(beta := _check_beta(beta))
    zero_division = _for_f_score(beta, zero_division)
    return compute(score, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division)


def _check_beta(beta: Any) -> float:
    return check_real("beta", beta, 0, math.inf)


def _fbeta_of(options: Mapping[str, Any]) -> tuple[Score, ZeroDivision]:
    beta = float(options["beta"])
    return f_score(beta), _for_f_score(beta, options["zero_division"])


declare_ratio(
    "fbeta",
    fbeta_score,
    "(1 + beta^2) * tp / ((1 + beta^2) * tp + fp + beta^2 * fn)",
    _fbeta_of,
    equals_accuracy=("micro",),
    checks={"beta": _check_beta},
)


def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The intersection of the actual and the predicted positives over their union.

    That is ``tp / (tp + fp + fn)``.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_score`, except that ``zero_division`` may not be NaN.

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0 to 1, the best.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.jaccard_score([1, 1, 1, 0], [1, 0, 1, 1])
    0.5
    """
    if type(zero_division) is not str:
        check_zero_division(zero_division, allow_nan=False)
    return compute(
        JACCARD, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


declare_ratio(
    "jaccard",
    jaccard_score,
    "tp / (tp + fp + fn)",
    JACCARD,
    share=("tp", ("tp", "fp", "fn")),
    has_averages=True,
    checks={"zero_division": partial(check_zero_division, allow_nan=False)},
)


def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[float | Array, float | Array, float | Array, Array | None]:
    """Precision, recall, the F-score and the support ``tp + fn``, from one pass over the rows.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_score`.
    beta : float
        As for `fbeta_score`.
    warn_for : list, tuple or set
        Which of "precision", "recall" and "f-score" may warn that they are undefined.

    Returns
    -------
    precision, recall, fscore, support
        Arrays with a value for each class. With an ``average``, three floats and None.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.precision_recall_fscore_support([0, 1, 1, 1], [0, 0, 1, 1], labels=[0])
    (array([0.5]), array([1.]), array([0.66666667]), array([1]))
    """
    beta = _check_beta(beta)
    check_zero_division(zero_division)
    if not isinstance(warn_for, list | tuple | set):
        raise_bad_parameter("warn_for", warn_for, "a list, a tuple or a set of names")

    def policy(name: str) -> ZeroDivision:
        return 0 if zero_division == "warn" and name not in warn_for else zero_division

    selection = select(y_true, y_pred, labels, pos_label, average, sample_weight)
    return (
        warned(selection.take(PRECISION, policy("precision"))),
        warned(selection.take(RECALL, policy("recall"))),
        warned(selection.take(f_score(beta), _for_f_score(beta, policy("f-score")))),
        None if average else as_counted(support_of(selection.outcomes), sample_weight),
    )


def _for_f_score(beta: float, zero_division: ZeroDivision) -> ZeroDivision:
    """At either end it is precision or recall, and scikit-learn leaves the warning to those."""
    return 0 if beta in (0, math.inf) and zero_division == "warn" else zero_division
