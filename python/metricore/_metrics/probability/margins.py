"""Metrics of how the true class's score stands against the others: hinge loss and top-k."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.errors import check_flag, check_integer, warn
from metricore._core.inputs import Coded, Numbers, as_numbers, as_scores, as_weights
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._metricore import probability as _core
from metricore._metrics.probability.sums import per_weight
from metricore._metrics.probability.targets import (
    BinaryTarget,
    BinaryTruth,
    class_codes,
    sorted_labels,
)

if TYPE_CHECKING:
    from metricore._metricore.labels import LabelCodes


def hinge_loss(
    y_true: Any, pred_decision: Any, *, labels: Any = None, sample_weight: Any = None
) -> float:
    """The mean of ``max(0, 1 - margin)``.

    For two classes the margin is the score in rows of the greater class, and minus the score in the
    others. For more, it is the true class's score minus the best other one (Crammer and Singer).

    Parameters
    ----------
    y_true : array-like of shape (rows,)
    pred_decision : array-like of shape (rows,) or (rows, classes)
        One column for two classes; else a column for each class in sorted order.
    labels : array-like, optional
        All classes. Needed where ``y_true`` lacks some: a lone class otherwise counts as negative.
    sample_weight : array-like of shape (rows,), optional

    Returns
    -------
    float
        Lower is better.

    Examples
    --------
    >>> mc.hinge_loss([-1, 1], [-2.0, 0.5])
    0.25
    >>> mc.hinge_loss(["b"], [[1.0, 1.25, -3.0]], labels=["a", "b", "c"])
    0.75
    """
    scores, weights = as_numbers(pred_decision, "pred_decision"), as_weights(sample_weight)
    return per_weight(*_summing(hinge_sums, y_true, scores, weights, labels))


def hinge_sums(
    y_true: Any, scores: Numbers, weights: Numbers | None, labels: Any
) -> tuple[float, float]:
    """The loss and the weight."""
    listed = None if labels is None else sorted_labels(labels)[0]
    if is_one_column(scores):
        target = _hinge_target(y_true, listed)
        return _core.binary_hinge(target, scores, weights, "pred_decision")[:2]
    codes = codes_of_three_or_more(y_true, listed, scores, "pred_decision")
    return _core.multiclass_hinge(codes, scores, weights)[:2]


def _hinge_target(y_true: Any, listed: Array | None) -> BinaryTarget:
    """A lone class is negative, unless ``listed`` has another."""
    found = BinaryTruth(y_true)
    is_lone = len(found.classes) == 1 and (listed is None or listed.tolist() == found.classes)
    return found.with_positive(None) if is_lone else found.by_order(listed, "pred_decision")


def top_k_accuracy_score(
    y_true: Any,
    y_score: Any,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
) -> float:
    """The share of rows whose true class is among the ``k`` with the highest scores.

    Of classes with equal scores, the later one ranks higher.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
    y_score : array-like of shape (rows,) or (rows, classes)
        A column for each class in sorted order. For two classes, one column: the greater class
        ranks first above 0.5 if all scores are from 0 to 1, and otherwise above 0.
    k : int, default=2
        From the number of classes up, every row is a hit and an ``UndefinedMetricWarning`` says so.
    normalize : bool, default=True
        False gives the number, or the weight, of such rows.
    sample_weight : array-like of shape (rows,), optional
    labels : array-like, optional
        All classes, sorted. Needed where ``y_true`` lacks some.

    Returns
    -------
    float
        Higher is better.

    Examples
    --------
    >>> scores = [[0.5, 0.3, 0.2], [0.5, 0.3, 0.2], [0.5, 0.3, 0.2], [0.1, 0.2, 0.7]]
    >>> mc.top_k_accuracy_score([0, 1, 2, 2], scores, k=2)
    0.75
    """
    k, normalize = check_integer("k", k, 1), check_flag("normalize", normalize)
    scores, weights = as_scores(y_score, "y_score"), as_weights(sample_weight)
    hits, weight = _summing(top_k_sums, y_true, scores, weights, labels, k)
    return finish_top_k(hits, weight, k, 2 if is_one_column(scores) else scores.shape[1], normalize)


def top_k_sums(
    y_true: Any, scores: Numbers | Coded, weights: Numbers | None, labels: Any, k: int
) -> tuple[float, float]:
    """The weight of the hits, and that of all rows."""
    listed = _top_k_labels(labels)
    if is_one_column(scores):
        target = BinaryTruth(y_true).by_order(listed, "y_score")
        return _core.binary_hits(target, as_numbers(scores, "y_score"), weights, "y_score")[:2]
    matrix = _comparable_as_floats(scores)
    codes = codes_of_three_or_more(y_true, listed, matrix, "y_score")
    return _core.top_k_hits(codes, matrix, weights, k)[:2]


def finish_top_k(hits: float, weight: float, k: int, classes: int, normalize: bool) -> float:
    if k >= classes:
        warn(f"k is {k} and there are {classes} classes, so every row is a hit. Lower k.")
        hits = weight
    return per_weight(hits, weight) if normalize else hits


def _top_k_labels(labels: Any) -> Array | None:
    listed, were_sorted = (None, True) if labels is None else sorted_labels(labels)
    if not were_sorted:
        raise ValueError(
            "labels repeats a class or is out of order. List each class once, sorted, and arrange "
            "the columns of y_score in the same way."
        )
    return listed


def codes_of_three_or_more(
    y_true: Any, listed: Array | None, scores: Numbers, name: str
) -> LabelCodes:
    codes = class_codes(y_true, listed, scores, name)
    refuse_two_columns(scores.shape[1], name)
    return codes


def refuse_two_columns(columns: int, name: str) -> None:
    if columns == 2:
        raise ValueError(f"{name} has two columns. For two classes, pass only the greater one's.")


def _comparable_as_floats(scores: Numbers | Coded) -> Numbers:
    """Ranks stand in for the scores that float64 would merge."""
    if isinstance(scores, Coded):
        return scores.codes
    matrix = np.asarray(scores)
    is_wide = matrix.dtype.kind in "iu" and matrix.itemsize == 8 and matrix.size > 0
    if is_wide and max(int(matrix.max()), -int(matrix.min())) > 2**53:
        return np.unique(matrix, return_inverse=True)[1].reshape(matrix.shape)
    return matrix


def _summing(sum_rows: Callable[..., tuple[float, float]], *rows: Any) -> tuple[float, float]:
    """For these two metrics, scikit-learn reports all-zero weights as a ZeroDivisionError."""
    try:
        return sum_rows(*rows)
    except ValueError as error:
        if str(error).startswith("sample_weight is zero"):
            raise ZeroDivisionError(str(error)) from None
        raise
