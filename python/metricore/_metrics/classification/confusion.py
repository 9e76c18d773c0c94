"""Confusion matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from metricore._core.errors import check_choice, check_flag, warn
from metricore._metrics.classification.family import SINGLE_CLASS
from metricore._statistics.labels.counts import PairCounts, as_counted, listed
from metricore._statistics.labels.multilabel import Multilabel
from metricore._statistics.labels.single_label import SingleLabel, read_single_label, read_targets

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from metricore._core.inputs import Numbers
    from metricore._core.inputs.arrays import Array

#: Their matrix takes 8 GiB.
MOST_CLASSES = 32_768


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: Literal["true", "pred", "all"] | None = None,
) -> Array:
    """The matrix whose entry ``[i, j]`` counts the rows of class ``i`` predicted as class ``j``.

    For two classes it is ``[[tn, fp], [fn, tp]]``. It may have up to 32,768 classes.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        The true and the predicted class of each row.
    labels : array-like, optional
        The classes, in this order. By default all that occur, sorted. Rows with another class on
        either side are left out.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row. Weights of an integer dtype give a matrix of integers.
    normalize : {"true", "pred", "all"}, optional
        Divide by the sum of each row, of each column or of the matrix. An empty one stays zero.

    Returns
    -------
    ndarray of shape (classes, classes)

    Notes
    -----
    A matrix of 32,768 classes takes 8 GiB. The counting itself takes memory that is linear in the
    rows at worst.

    A cell whose integer weights exceed int64 wraps around, as in scikit-learn, but with a
    ``RuntimeWarning``.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.confusion_matrix(["cat", "dog", "dog"], ["cat", "cat", "dog"])
    array([[1, 0],
           [1, 1]])
    """
    check_choice("normalize", normalize, ("true", "pred", "all", None))
    targets = read_single_label(y_true, y_pred, sample_weight)
    pairs = targets.pair_counts().among(listed(labels))
    if len(pairs.true_classes) == 1:
        warn(SINGLE_CLASS.text, SINGLE_CLASS.category)
    if not normalize and _are_integers(targets.weights):
        is_exact = _are_exact(pairs.totals)
        totals = pairs.totals.astype(np.int64) if is_exact else _sum_in_pieces(targets, pairs[0])
        pairs = pairs._replace(totals=totals)
    return as_dense(pairs, normalize)


def as_dense(pairs: PairCounts, normalize: str | None) -> Array:
    """``pairs`` have the same classes on both sides."""
    classes, _, rows, columns, totals = pairs
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"A confusion matrix of {len(classes):,} classes would take "
            f"{8 * len(classes) ** 2 / 2**30:,.1f} GiB, and the limit is {MOST_CLASSES:,} classes. "
            "List fewer in labels, or get the counts by class from multilabel_confusion_matrix."
        )
    if normalize:
        group = rows if normalize == "true" else columns
        sums = np.sum(totals) if normalize == "all" else np.bincount(group, totals)[group]
        totals = np.divide(totals, sums, out=np.zeros(len(totals)), where=sums != 0)
    matrix = np.zeros((len(classes), len(classes)), totals.dtype)
    matrix[rows, columns] = totals
    return matrix


def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    samplewise: bool = False,
) -> Array:
    """The matrix ``[[tn, fp], [fn, tp]]`` of each class against the rest, stacked.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,), or array-like or sparse of shape (rows, labels)
        The true and the predicted class of each row, or zeros and ones with a column per label.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    labels : array-like, optional
        The classes, or column numbers, in this order. By default all that occur, sorted.
    samplewise : bool
        Give a matrix for each row of a multilabel target instead, counted over its labels. That
        takes 32 more bytes a row.

    Returns
    -------
    ndarray of shape (classes, 2, 2), or (rows, 2, 2) with ``samplewise``

    Notes
    -----
    With weights and three or more classes, ``tn`` is a difference, whose error is about 1e-15 of
    ``tn + min(fp, fn)``. For two classes and for dense multilabel targets, a ``tn`` that should be
    zero is exactly zero, where scikit-learn leaves rounding noise.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.multilabel_confusion_matrix([0, 1, 2, 2], [0, 2, 2, 2], labels=[2])
    array([[[1, 1],
            [0, 2]]])
    """
    samplewise = check_flag("samplewise", samplewise)
    targets = read_targets(y_true, y_pred, sample_weight)
    if not samplewise:
        outcomes = as_counted(targets.class_counts().outcomes_of(listed(labels)), sample_weight)
    elif isinstance(targets, Multilabel):
        outcomes = targets.row_outcomes(listed(labels))
        if targets.weights is not None:
            outcomes *= np.reshape(targets.weights, (-1, 1))
        if _are_integers(targets.weights) and _are_exact(outcomes):
            outcomes = outcomes.astype(np.int64)
    else:
        raise ValueError(
            "samplewise=True is for multilabel targets, and these have one class per row. "
            "Leave it out, or pass matrices of zeros and ones."
        )
    return outcomes.reshape(-1, 2, 2)


def _are_integers(weights: Numbers | None) -> bool:
    return weights is None or weights.dtype.kind != "f"


def _are_exact(totals: Array) -> bool:
    """Whether sums of integers have come through float64 unrounded."""
    return totals.dtype.kind != "f" or bool(np.abs(totals).max(initial=0) < 2.0**53)


def _sum_in_pieces(targets: SingleLabel, classes: Array) -> Array:
    """The cells' totals for huge integer weights, 16 bits at a time, which float64 adds exactly."""
    weights = np.asarray(targets.weights)
    weights = weights.astype(np.uint64 if weights.dtype.kind == "u" else np.int64)
    totals: Any = 0
    for shift in (0, 16, 32, 48):
        piece = weights >> shift if shift == 48 else weights >> shift & 0xFFFF
        if piece.any():
            in_piece = SingleLabel(targets.truth, targets.predicted, piece, targets.names)
            sums = in_piece.pair_counts().among(classes).totals
            totals += sums.astype(np.int64).astype(object) << shift
    wrapped: Array = (totals % 2**64).astype(np.uint64).view(np.int64)
    if (wrapped != totals).any():
        warn(
            "The weights in a cell add up to more than int64 holds, so the cell has wrapped "
            "around. Pass sample_weight as floats.",
            RuntimeWarning,
        )
    return wrapped
