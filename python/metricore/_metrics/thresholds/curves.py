"""The threshold metrics that are curves. A threshold flags the rows with ``score >= threshold``."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from metricore._core.errors import check_flag, warn
from metricore._core.inputs import as_scores
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.roles import to_float
from metricore._core.two_classes import TwoClasses
from metricore._metricore.thresholds import Measure
from metricore._metrics.thresholds.ordered import OrderedCurve

_P = ParamSpec("_P")
_Result = TypeVar("_Result")


def _order(
    y_true: Any, y_score: Any, sample_weight: Any, pos_label: Any, allows_more_classes: bool = True
) -> OrderedCurve:
    target, scores = TwoClasses(y_true), as_scores(y_score, "y_score")
    if pos_label is None:
        target.require_evident_positive()
    elif allows_more_classes:
        return OrderedCurve(target.rows_against_the_rest(scores, sample_weight, pos_label), scores)
    return OrderedCurve(target.rows(scores, sample_weight, pos_label), scores)


def _thinning(drop_intermediate: bool, rule: str) -> str:
    return rule if check_flag("drop_intermediate", drop_intermediate) else "keep_all"


def _as_floats(thresholds: Array) -> Array:
    """As scikit-learn gives them. A `Sweep` leaves wider scores, such as decimals, as they are."""
    return thresholds if thresholds.dtype == np.float64 else np.array([*map(to_float, thresholds)])


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """The false and true positive rates as the threshold falls from infinity.

    The true positive rate is the sensitivity, and the false one is 1 - specificity.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
    y_score : array-like of shape (rows,)
        Anything that rises with the positive class.
    pos_label : number, str or bool, optional
        The positive class; all others are negative. Needed unless the classes are 0/1 or -1/1.
    sample_weight : array-like of shape (rows,), optional
        A row of zero weight gives no threshold.
    drop_intermediate : bool
        Leave out points in the middle of two equal steps. The drawn curve stays the same.

    Returns
    -------
    fpr, tpr, thresholds : ndarray of float64
        The rate of a class that is missing is nan, with a warning.

    Notes
    -----
    Beyond the input and the result, a large call holds 9 bytes a row, or 17 for 64-bit scores, and
    16 more with weights. So do the other curves.

    With ``drop_intermediate`` and weights that are not exact in binary, the last bit of a sum can
    decide whether a point on a straight stretch is kept. That is so in scikit-learn too, but it may
    keep other points.

    Examples
    --------
    >>> import metricore as mc
    >>> fpr, tpr, thresholds = mc.roc_curve([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9])
    >>> fpr.tolist(), tpr.tolist(), thresholds.tolist()
    ([0.0, 0.0, 0.5, 1.0], [0.0, 0.5, 1.0, 1.0], [inf, 0.9, 0.5, 0.2])
    """
    thinning = _thinning(drop_intermediate, "drop_even_steps")
    fpr, tpr, thresholds = _order(y_true, y_score, sample_weight, pos_label).roc_curve(thinning)
    return fpr, tpr, _as_floats(thresholds)


def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Precision and recall as the threshold rises from the lowest score.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        As for `roc_curve`.
    drop_intermediate : bool
        Leave out points whose two neighbours have the same recall.

    Returns
    -------
    precision, recall : ndarray of float64
        They end on a precision of 1 at a recall of 0, which has no threshold.
    thresholds : ndarray of the scores' type

    Examples
    --------
    >>> import metricore as mc
    >>> precision, recall, thresholds = mc.precision_recall_curve([0, 1, 1, 0], [2, 5, 9, 2])
    >>> precision.tolist(), recall.tolist(), thresholds.tolist()
    ([0.5, 1.0, 1.0, 1.0], [1.0, 1.0, 0.5, 0.0], [2, 5, 9])
    """
    thinning = _thinning(drop_intermediate, "drop_flat_recall")
    ordered = _order(y_true, y_score, sample_weight, pos_label)
    return ordered.precision_recall_curve(thinning)


def det_curve(
    y_true: Any,
    y_score: Any,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """The detection error trade-off: false positive and false negative rates.

    The threshold rises from the last that misses nothing to the first with no false alarm.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight, drop_intermediate
        As for `precision_recall_curve`.

    Returns
    -------
    fpr, fnr, thresholds : ndarray of float64

    Raises
    ------
    ValueError
        If ``y_true`` does not have exactly two classes. Also if a class has no weight, or
        ``pos_label`` is neither class, where scikit-learn 1.9 gives rates of nan.

    Examples
    --------
    >>> import metricore as mc
    >>> fpr, fnr, thresholds = mc.det_curve([0, 1, 0, 1], [0.2, 0.5, 0.5, 0.9])
    >>> fpr.tolist(), fnr.tolist(), thresholds.tolist()
    ([0.5, 0.0], [0.0, 0.5], [0.5, 0.9])
    """
    thinning = _thinning(drop_intermediate, "drop_flat_recall")
    ordered = _order(y_true, y_score, sample_weight, pos_label, allows_more_classes=False)
    if ordered.positives == 0 or ordered.negatives == 0:
        raise ValueError("y_true has only one class with weight, and a DET curve needs both.")
    rates = [Measure("false_positive_rate"), Measure("false_negative_rate")]
    (fpr, fnr), thresholds = ordered.trace(
        rates, thinning, keeps_highest_score=False, infinite_origin=True, reverse=True
    )
    first = bisect.bisect_right(fnr, 0) - 1
    last = bisect.bisect_left(fpr, True, key=lambda rate: rate <= 0)
    kept = slice(first, last + 1)
    return fpr[kept], fnr[kept], _as_floats(thresholds[kept])


def _still_by_position(function: Callable[_P, _Result]) -> Callable[_P, _Result]:
    """scikit-learn 1.9 has made these two keywords, but still takes them by position."""

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> _Result:
        by_position = dict(zip(("pos_label", "sample_weight"), arguments[2:], strict=False))
        if by_position:
            warn(f"Pass {' and '.join(by_position)} by keyword, not by position.", FutureWarning)
        return function(*arguments[:2], *arguments[4:], **by_position, **keywords)

    return call


@_still_by_position
def confusion_matrix_at_thresholds(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
) -> tuple[Array, Array, Array, Array, Array]:
    """The four counts at each distinct score, from the highest down.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        As for `roc_curve`.

    Returns
    -------
    tns, fps, fns, tps : ndarray of float64
    thresholds : ndarray of the scores' type

    Notes
    -----
    With weights, ``fns`` and ``tns`` are a class's total less its flagged part. Near 0 their error
    is small in absolute terms, but not in relative ones.

    Examples
    --------
    >>> import metricore as mc
    >>> tns, fps, fns, tps, thresholds = mc.confusion_matrix_at_thresholds([0, 1, 1], [3, 3, 8])
    >>> tps.tolist(), fps.tolist(), thresholds.tolist()
    ([1.0, 2.0], [0.0, 1.0], [8, 3])
    """
    ordered = _order(y_true, y_score, sample_weight, pos_label)
    (tn, fp, fn, tp), thresholds = ordered.trace([*map(Measure, ("tn", "fp", "fn", "tp"))])
    return tn[1:], fp[1:], fn[1:], tp[1:], thresholds
