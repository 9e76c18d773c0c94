"""The threshold metrics that are one number."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from metricore._core.errors import check_choice, check_real, refuse_parameter
from metricore._core.inputs import Coded, as_labels, as_numbers, as_scores
from metricore._core.inputs.arrays import is_one_column
from metricore._core.inputs.precision import InFullPrecision
from metricore._metricore import thresholds as _core
from metricore._metrics.thresholds import averages
from metricore._metrics.thresholds.rows import TwoClasses, needing_both_classes, needing_positives

_AVERAGES = ("macro", "micro", "weighted", "samples", None)


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Any:
    """The area under the ROC curve: the chance that a positive row outscores a negative one.

    A tie counts as half. Without weights the result is the correctly rounded value of
    ``(rank sum of the positives - P(P+1)/2) / (P N)``. With one class it is nan, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, labels)
        Two classes, of which the higher is positive; or more classes; or a label indicator matrix.
    y_score : array-like of shape (rows,) or (rows, columns)
        Anything that rises with the positive class. For more classes, their probabilities, one
        column each in sorted order.
    average : {"macro", "micro", "weighted", "samples"} or None
        For several columns: their plain mean, one AUC of all cells, the mean weighted by each
        column's positives, the mean AUC of the rows, or an array with one value per column.
    sample_weight : array-like of shape (rows,), optional
        A pair counts as the product of its two weights.
    max_fpr : float in (0, 1], optional
        Take the area up to this false positive rate, rescaled so that 0.5 is chance (McClish).
    multi_class : {"raise", "ovr", "ovo"}
        For more than two classes: each against the rest, or each against each (Hand and Till).
    labels : array-like, optional
        The sorted classes of the columns, where ``y_true`` may lack some.

    Examples
    --------
    >>> mc.roc_auc_score([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9])
    0.875
    """
    if average != "macro" or multi_class != "raise":
        check_choice("average", average, _AVERAGES)
        check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    limit = 1.0 if max_fpr is None else check_real("max_fpr", max_fpr, 0, 1, "(]")
    if may_be_rounded := type(y_score) is InFullPrecision:
        y_score = y_score.values
    y_true, y_score = as_labels(y_true, "y_true"), as_scores(y_score, "y_score")
    if y_score.ndim == 2 and y_score.shape[1] != 1:
        return averages.roc_auc(
            y_true, y_score, average, sample_weight, limit, multi_class, labels, may_be_rounded
        )
    is_coded = isinstance(y_true, Coded) or isinstance(y_score, Coded)
    if is_coded or sample_weight is not None or max_fpr is not None:
        area = _core.roc_auc(TwoClasses(y_true).rows(y_score, sample_weight), limit)
    else:  # The usual call in a search, where each microsecond of glue shows.
        area = _core.plain_roc_auc(y_true, y_score)
    return needing_both_classes(area, "AUC")


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: Any = None,
) -> Any:
    """The mean, over the positive rows, of the precision at that row's score.

    That is ``sum((recall[i] - recall[i - 1]) * precision[i])`` over the distinct scores, with no
    interpolation. Without positives it is 0, with a warning.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, labels)
        Two classes, more classes (each is taken against the rest), or a label indicator matrix.
    y_score : array-like of shape (rows,) or (rows, columns)
        Anything that rises with the positive class; one column per sorted class or per label.
    average : {"macro", "micro", "weighted", "samples"} or None
        As for `roc_auc_score`.
    pos_label : number, str or bool
        The positive one of two classes.
    sample_weight : array-like of shape (rows,), optional

    Examples
    --------
    >>> mc.average_precision_score([1, 0, 0, 1], [0.9, 0.7, 0.5, 0.3])
    0.75
    """
    if average != "macro":
        check_choice("average", average, _AVERAGES)
    if pos_label is None:
        refuse_parameter("pos_label", pos_label, "the positive class")
    y_true, y_score = as_labels(y_true, "y_true"), as_scores(y_score, "y_score")
    if y_score.ndim == 2 and y_score.shape[1] != 1:
        return averages.average_precision(y_true, y_score, average, sample_weight, pos_label)
    rows = TwoClasses(y_true).rows(y_score, sample_weight, pos_label)
    return needing_positives(_core.average_precision(rows))


def gini_score(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """The Gini coefficient of credit scoring, ``2 * AUC - 1``, from -1 to 1.

    ``pos_label`` is the higher of the two classes by default. The rest is as for `roc_auc_score`.

    Examples
    --------
    >>> mc.gini_score(["good", "bad", "good", "bad"], [2, 5, 5, 9], pos_label="bad")
    0.75
    """
    rows = TwoClasses(y_true).rows(y_score, sample_weight, pos_label)
    return needing_both_classes(_core.gini(rows), "Gini")


def ks_score(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """The Kolmogorov-Smirnov statistic: the largest ``|TPR - FPR|`` at any threshold.

    No threshold splits a tie. The arguments are those of `gini_score`.

    Examples
    --------
    >>> mc.ks_score([1, 1, 0, 1, 0, 0, 0, 0], [9, 7, 7, 7, 4, 3, 2, 1])
    0.8
    """
    rows = TwoClasses(y_true).rows(y_score, sample_weight, pos_label)
    return needing_both_classes(_core.ks(rows), "KS")


def auc(x: Any, y: Any) -> float:
    """The area under straight lines through two or more points. ``x`` may rise or fall.

    It is nan if a point is, as on the ROC curve of a single class.

    Examples
    --------
    >>> mc.auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = as_numbers(x, "x"), as_numbers(y, "y")
    try:
        return _core.trapezoid_area(x, y)
    except ValueError:  # The core refuses NaN. Looking for it first would slow every call.
        is_curve = is_one_column(x) and is_one_column(y) and len(x) == len(y) > 1
        if is_curve and (np.isnan(x).any() or np.isnan(y).any()):
            return math.nan
        raise
