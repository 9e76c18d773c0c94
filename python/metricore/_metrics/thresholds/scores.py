"""The threshold metrics that are one number."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from metricore._core.errors import check_choice, check_real, raise_bad_parameter
from metricore._core.inputs import Coded, as_labels, as_numbers, as_scores
from metricore._core.inputs.arrays import is_one_column
from metricore._core.results import Undefined, as_plain_result, warned
from metricore._core.two_classes import TwoClasses
from metricore._metricore import thresholds as _core
from metricore._metrics.declaration import Sampling, Scale
from metricore._metrics.thresholds.family import (
    BY_CLASS,
    NO_POSITIVES,
    declare_point,
    declare_sweep,
    finish_sweep,
    lacking_a_class,
    sweep_need,
)
from metricore._statistics.ordered.columns import (
    ColumnValues,
    SweepFormula,
    Sweeping,
    has_several_columns,
    sweep_columns,
)

_AVERAGES = ("macro", "micro", "weighted", "samples", None)
_PLAIN_TYPES = "?bBhHiIlLqQfd"
_CHECKS = {
    "average": partial(check_choice, "average", choices=_AVERAGES),
    "multi_class": partial(check_choice, "multi_class", choices=("raise", "ovr", "ovo")),
}

AVERAGE_PRECISION, GINI = SweepFormula("average_precision"), SweepFormula("gini")
KS = SweepFormula("best", "ks")
NO_AUC, NO_GINI, NO_KS = map(lacking_a_class, ("AUC", "Gini", "KS"))


def area_up_to(max_fpr: Any) -> SweepFormula:
    limit = 1.0 if max_fpr is None else check_real("max_fpr", max_fpr, 0, 1, "(]")
    return SweepFormula("roc_auc", high=limit)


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
    """The area under the ROC curve (AUROC): the chance that a positive outscores a negative.

    A tie counts as half. Without weights the result is the correctly rounded value of ``(rank sum
    of the positives - P(P+1)/2) / (P N)``, in any order of the rows.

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

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0 to 1, the best, and 0.5 by chance. If only one class has weight it is nan, with an
        ``UndefinedMetricWarning``. With ``average="weighted"`` and no positive in any column it is
        0, with no warning.

    Notes
    -----
    A row of zero weight counts for nothing, but is still checked. With negative weights the result
    is the signed sum over pairs.

    With weights, the running totals are within a relative 1e-12 and never decrease, and a perfect
    order gives exactly 1. The error of an AUC near 0 is then small in absolute terms, but not in
    relative ones.

    Beyond its input, a large call holds 4 bytes a row, or 8 for 64-bit scores, and 8 more with
    weights. Without weights it holds almost nothing if a class is rare: up to 1 row in 100, or 1
    row in 16 up to 200,000 such rows. A matrix in row order is copied about 16 columns at a time.
    ``average="micro"`` reads contiguous matrices of the same order in place. It adds a byte a cell
    if ``y_true`` is a column of classes. With weights it adds a weight a cell, and copies a matrix
    that is in column order.

    Differences from scikit-learn 1.9:

    - Two fractional labels, such as 0.5 and 1.5, are two classes. scikit-learn raises
      ``ValueError``.
    - A negative row may have a negative weight. scikit-learn raises ``ValueError``.
    - Negative weights with ``max_fpr`` raise ``ValueError``. scikit-learn gives a number if only
      positive rows have them.
    - Integer scores above ``2**53`` stay distinct in a list or a table that also holds floats.
      scikit-learn rounds them to float64.
    - One class raises ``ValueError`` if there are two columns of scores, or if all weights are
      zero. scikit-learn gives nan.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.roc_auc_score([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9])
    0.875
    """
    if average != "macro" or multi_class != "raise":
        _CHECKS["average"](average)
        _CHECKS["multi_class"](multi_class)
    y_true, y_score = as_labels(y_true, "y_true"), as_scores(y_score, "y_score")
    is_coded = isinstance(y_true, Coded) or isinstance(y_score, Coded)
    area: float | ColumnValues
    if is_coded or y_score.ndim != 1 or sample_weight is not None or max_fpr is not None:
        how = Sweeping(area_up_to(max_fpr), True, average, multi_class, labels)
        area = sweep_columns(how, y_true, y_score, sample_weight, may_be_rounded=False)
    elif (area := _core.plain_roc_auc(y_true, y_score)) == area:  # Each microsecond of glue shows.
        return area
    return as_plain_result(finish_sweep(area, NO_AUC))


def _auc_need(are_log_odds: bool, average: Any, max_fpr: Any, multi_class: str, labels: Any) -> Any:
    formula = area_up_to(max_fpr)
    return sweep_need(Sweeping(formula, True, average, multi_class, labels, are_log_odds))


def _auc_kernel(max_fpr: Any, multi_class: str) -> Any:
    return ("sweep", area_up_to(None)) if max_fpr is None and multi_class == "raise" else None


def _auc_shortcut(max_fpr: Any, multi_class: str) -> Any:
    return _auc_of_arrays if _auc_kernel(max_fpr, multi_class) else None


def _auc_of_arrays(y_true: Any, y_score: Any) -> float | None:
    if not (type(y_true) is type(y_score) is np.ndarray and y_true.ndim == y_score.ndim == 1):
        return None
    if y_true.dtype.char not in _PLAIN_TYPES or y_score.dtype.char not in _PLAIN_TYPES:
        return None
    area = _core.plain_roc_auc(y_true, y_score)
    return area if area == area else None


def _declare_auc(name: str, formula: str, **fields: Any) -> None:
    finish = partial(finish_sweep, if_undefined=NO_AUC)
    declare_sweep(
        name,
        roc_auc_score,
        formula,
        partial(_auc_need, False),
        finish,
        logit_need=partial(_auc_need, True),
        checks=_CHECKS,
        takes_indicators=True,
        **fields,
    )


_declare_auc(
    "roc_auc",
    "mean(s_pos > s_neg) + mean(s_pos == s_neg) / 2",
    aliases=("auc", "auroc"),
    kernel=_auc_kernel,
    shortcut=_auc_shortcut,
)
for _name, _formula, _options in (
    ("ovr", "mean(class_auc)", {}),
    ("ovo", "mean(pair_auc)", {}),
    ("ovr_weighted", "sum(rows * class_auc) / sum(rows)", {"average": "weighted"}),
    ("ovo_weighted", "sum(pair_rows * pair_auc) / sum(pair_rows)", {"average": "weighted"}),
):
    _options = {"multi_class": _name[:3], **_options}
    _declare_auc(f"roc_auc_{_name}", _formula, input="probabilities", options=_options)


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: Any = None,
) -> Any:
    """Average precision (PR-AUC): the mean, over the positives, of the precision at their score.

    That is ``sum((recall[i] - recall[i - 1]) * precision[i])`` over the distinct scores, with no
    interpolation. `Sweep.average_precision` has the interpolated forms.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, labels)
        Two classes, more classes (each is taken against the rest), or a label indicator matrix.
    y_score : array-like of shape (rows,) or (rows, columns)
        Anything that rises with the positive class; one column per sorted class or per label.
    average : {"macro", "micro", "weighted", "samples"} or None
        As for `roc_auc_score`.
    pos_label : number, str or bool
        The positive one of two classes. It is 1 by default.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0 to 1, the best. A random score gets about the rate of positives. Without positives it
        is 0, with a ``UserWarning``; ``average="weighted"`` then gives no warning.

    Notes
    -----
    It takes the same memory as `roc_auc_score`, except that only rare positives save any.

    An indicator matrix whose higher value is not 1 raises ``ValueError``. scikit-learn 1.9 takes
    its ones as the positives. Fractional labels and large integer scores are treated as in
    `roc_auc_score`.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.average_precision_score([1, 0, 0, 1], [0.9, 0.7, 0.5, 0.3])
    0.75
    """
    if average != "macro":
        _CHECKS["average"](average)
    if pos_label is None:
        raise_bad_parameter("pos_label", pos_label, "the positive class")
    y_true, y_score = as_labels(y_true, "y_true"), as_scores(y_score, "y_score")
    if has_several_columns(y_score):
        if pos_label != 1:
            raise ValueError("pos_label is for a single column of scores. Leave it out here.")
        summary = sweep_columns(
            Sweeping(AVERAGE_PRECISION, True, average), y_true, y_score, sample_weight
        )
        return as_plain_result(finish_sweep(summary, NO_POSITIVES))
    return _value(AVERAGE_PRECISION, NO_POSITIVES, y_true, y_score, sample_weight, pos_label)


declare_sweep(
    "average_precision",
    average_precision_score,
    "sum(rise(tpr) * precision)",
    lambda average, *, labels=None: sweep_need(
        Sweeping(AVERAGE_PRECISION, True, average, labels=labels)
    ),
    partial(finish_sweep, if_undefined=NO_POSITIVES),
    checks=_CHECKS,
    aliases=("ap", "pr_auc", "auprc"),
    kernel=lambda: ("sweep", AVERAGE_PRECISION),
    sampling=Sampling(rests_on="positives"),
    takes_indicators=True,
)


def gini_score(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """The Gini coefficient of credit scoring: ``2 * AUC - 1``.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Two classes.
    y_score : array-like of shape (rows,)
        Anything that rises with the positive class.
    sample_weight : array-like of shape (rows,), optional
        As for `roc_auc_score`.
    pos_label : number, str or bool, optional
        The positive class. By default it is the higher of the two.

    Returns
    -------
    float
        From -1 to 1, the best, and correctly rounded without weights. With one class it is nan,
        with an ``UndefinedMetricWarning``.

    Notes
    -----
    It takes the same memory as `roc_auc_score`. Without weights, so do the named metrics of one
    operating point, such as "precision_at_recall@0.9".

    Examples
    --------
    >>> import metricore as mc
    >>> mc.gini_score(["good", "bad", "good", "bad"], [2, 5, 5, 9], pos_label="bad")
    0.75
    """
    return _value(GINI, NO_GINI, y_true, y_score, sample_weight, pos_label)


declare_point(
    "gini",
    gini_score,
    "2 * roc_auc - 1",
    GINI,
    NO_GINI,
    range=(-1, 1),
    sampling=BY_CLASS._replace(scale=Scale(lambda auc: 2 * auc - 1, lambda gini: (gini + 1) / 2)),
)


def ks_score(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """The Kolmogorov-Smirnov statistic: the largest ``|TPR - FPR|`` at any threshold.

    No threshold splits a tie.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As for `gini_score`.

    Returns
    -------
    float
        From 0 to 1, the best. With one class it is nan, with an ``UndefinedMetricWarning``.

    Notes
    -----
    It takes the same memory as `roc_auc_score` without weights, and as `roc_curve` with them.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ks_score([1, 1, 0, 1, 0, 0, 0, 0], [9, 7, 7, 7, 4, 3, 2, 1])
    0.8
    """
    return _value(KS, NO_KS, y_true, y_score, sample_weight, pos_label)


declare_point(
    "ks", ks_score, "max(abs(tpr - fpr))", KS, NO_KS, sampling=BY_CLASS._replace(runs_high=True)
)


def auc(x: Any, y: Any) -> float:
    """The area under a curve, by the trapezoidal rule.

    Parameters
    ----------
    x, y : array-like of shape (points,)
        Two or more points. ``x`` may rise or fall.

    Returns
    -------
    float
        It is nan if a point is, as on the ROC curve of a single class.

    Notes
    -----
    Differences from scikit-learn 1.9:

    - A falling ``x`` of an unsigned type gives the true area. In scikit-learn it wraps around.
    - An infinity raises ``ValueError``. scikit-learn gives infinity or nan.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = as_numbers(x, "x"), as_numbers(y, "y")
    try:
        return _core.trapezoid_area(x, y)
    except ValueError:  # The core rejects NaN. Looking for it first would slow every call.
        is_curve = is_one_column(x) and is_one_column(y) and len(x) == len(y) > 1
        if is_curve and (np.isnan(x).any() or np.isnan(y).any()):
            return math.nan
        raise


def _value(
    formula: SweepFormula,
    if_undefined: Undefined,
    y_true: Any,
    y_score: Any,
    weights: Any,
    pos_label: Any,
) -> float:
    (value,) = _core.sweep_metrics(TwoClasses(y_true).rows(y_score, weights, pos_label), (formula,))
    return value if value == value else float(warned(if_undefined))
