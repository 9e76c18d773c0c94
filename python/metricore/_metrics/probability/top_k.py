"""How often the true class is among those with the highest scores."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.binary_target import BinaryTruth
from metricore._core.columns import Column
from metricore._core.errors import UndefinedMetricWarning, check_flag, check_integer
from metricore._core.inputs import Coded, Numbers, as_numbers, as_scores, as_weights
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.labels import Labels, as_classes, numbers_of, sorted_labels
from metricore._core.results import Diagnostic, Result, diagnosed, per_weight, warned
from metricore._core.thresholding import BOTH_CLASSES
from metricore._metricore import probability as _core
from metricore._metrics.declaration import Sampling, Terms, flag
from metricore._metrics.probability.formulas import declare_probability, summing
from metricore._metrics.probability.margins import as_sklearn_does, codes_of_three_or_more
from metricore._statistics.sums.formula import ClassFormula

if TYPE_CHECKING:
    from metricore._statistics.bounded import Metadata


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

    Notes
    -----
    Differences from scikit-learn 1.9:

    - A NaN or infinite weight raises ``ValueError``. scikit-learn gives nan.
    - Weights that are all zero raise ``ZeroDivisionError`` even with ``normalize=False``, where
      scikit-learn gives 0.

    Examples
    --------
    >>> import metricore as mc
    >>> scores = [[0.5, 0.3, 0.2], [0.5, 0.3, 0.2], [0.5, 0.3, 0.2], [0.1, 0.2, 0.7]]
    >>> mc.top_k_accuracy_score([0, 1, 2, 2], scores, k=2)
    0.75
    """
    k, normalize = check_integer("k", k, 1), check_flag("normalize", normalize)
    hits = as_sklearn_does(_TopK(labels, k).compute, y_true, y_score, as_weights(sample_weight))
    return float(warned(_finish_top_k(hits, k, normalize)))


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


class _TopK(ClassFormula):
    """Its summary is the weight of the hits, that of all rows, and the number of classes.

    One column is judged at 0.5 if all batches lie from 0 to 1, and else at 0. So the sums of the
    hits and the weight are followed by the hits at 0, and the batches that lie outside.
    """

    argument = "y_score"

    def __init__(self, labels: Any, k: int, of_logits: bool = False) -> None:
        super().__init__(labels)
        self._k, self._of_logits = int(k), of_logits

    def compute(self, y_true: Any, y_pred: Any, weights: Any) -> Result:
        scores = as_scores(y_pred, "y_score")
        sums = top_k_sums(y_true, scores, weights, self.labels, self._k)
        return *sums, 2 if is_one_column(scores) else scores.shape[1]

    def terms(self, metadata: Metadata) -> int:
        return 4

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Result:
        scores = as_scores(y_pred, "y_score")
        hits, weight = top_k_sums(y_true, scores, weights, labels, self._k)
        if not is_one_column(scores):
            return hits, weight, 0, 0
        column = np.asarray(as_numbers(scores, "y_score"))
        if column.min() < 0 or column.max() > 1:
            return hits, weight, hits, 1
        return hits, weight, top_k_sums(y_true, column > 0, weights, labels, self._k)[0], 0

    def summary(self, sums: list[float], metadata: Metadata) -> Result:
        hits, weight, hits_at_zero, batches_outside = sums
        is_at_zero = batches_outside or (self._of_logits and metadata.predicted_columns == 1)
        return hits_at_zero if is_at_zero else hits, weight, max(metadata.predicted_columns, 2)


def _finish_top_k(summary: tuple[float, float, int], k: int, normalize: bool) -> Result:
    hits, weight, classes = summary
    hits = weight if k >= classes else hits
    value = per_weight(hits, weight) if normalize else hits
    if k < classes:
        return value
    text = f"k is {k} and there are {classes} classes, so every row is a hit. Lower k."
    return diagnosed(value, Diagnostic(text, UndefinedMetricWarning))


def _top_k_terms(axes: tuple[int, int], labels: Any, k: int) -> Terms | None:
    if axes == (1, 1) and labels is BOTH_CLASSES:
        return Terms(partial(_binary_top_k_hits, k), is_proportion=True)
    return (
        Terms(partial(_top_k_hits, k, labels), True)
        if axes == (1, 2) and labels is not None
        else None
    )


def _top_k_hits(k: int, labels: Any, y_true: Any, scores: Any) -> Array:
    codes = Labels(y_true, "y_true").codes(as_classes(labels)).to_array()[:, None]
    matrix = np.asarray(numbers_of(as_scores(scores, "y_pred")))
    own = np.take_along_axis(matrix, codes, axis=1)
    is_ahead = (matrix > own) | ((matrix == own) & (np.arange(matrix.shape[1]) > codes))
    hits: Array = np.count_nonzero(is_ahead, axis=1) < k
    return hits.astype(np.float64)


def _binary_top_k_hits(k: int, marks: Numbers, y_pred: Any) -> Array:
    scores = np.asarray(as_numbers(y_pred, "y_pred"))
    border = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
    hits: Array = ((scores > border) == np.asarray(marks)) | (k > 1)
    return hits.astype(np.float64)


def _top_k_labels(labels: Any) -> Array | None:
    listed, were_sorted = (None, True) if labels is None else sorted_labels(labels)
    if not were_sorted:
        raise ValueError(
            "labels repeats a class or is out of order. List each class once, sorted, and arrange "
            "the columns of y_score in the same way."
        )
    return listed


def _comparable_as_floats(scores: Numbers | Coded) -> Numbers:
    """Ranks stand in for the scores that float64 would merge."""
    if isinstance(scores, Coded):
        return scores.codes
    matrix = np.asarray(scores)
    is_wide = matrix.dtype.kind in "iu" and matrix.itemsize == 8 and matrix.size > 0
    if is_wide and max(int(matrix.max()), -int(matrix.min())) > 2**53:
        return np.unique(matrix, return_inverse=True)[1].reshape(matrix.shape)
    return matrix


declare_probability(
    "top_k_accuracy",
    top_k_accuracy_score,
    "mean(true_rank <= k)",
    lambda labels, k: summing(_TopK(labels, k)),
    _finish_top_k,
    True,
    (0, 1),
    input="scores",
    checks={"k": partial(check_integer, "k", low=1), "normalize": flag("normalize")},
    cutoff="k",
    sampling=Sampling(_top_k_terms),
    logit_need=lambda labels, k: summing(_TopK(labels, k, of_logits=True)),
)
