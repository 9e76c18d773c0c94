"""How well scores rank the relevant labels of each row. A tie counts against the ranking."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore._core.inputs import as_weights
from metricore._metricore import dense_ranking as core
from metricore._metrics.dense_ranking.lists import dense_lists, dense_or_sparse_lists
from metricore._statistics.grouped.queries import ordered_scores

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def coverage_error(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The mean number of labels that score at least as high as the lowest relevant one.

    A row without relevant labels counts as 0.

    Parameters
    ----------
    y_true : array-like of shape (rows, labels)
        1 for a relevant label, and 0 for any other.
    y_score : array-like of shape (rows, labels)
        Higher for labels that are more likely to be relevant.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.

    Returns
    -------
    float
        Lower is better.

    Notes
    -----
    `label_ranking_loss` describes the labels, ties and the differences from scikit-learn.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.coverage_error([[1, 0, 1, 0]], [[0.9, 0.7, 0.4, 0.2]])
    3.0
    """
    labels = dense_lists(y_true)
    return core.coverage(labels, ordered_scores(y_score), as_weights(sample_weight))


def label_ranking_average_precision_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The mean over rows of the mean precision at each relevant label, from 0 to 1.

    The precision at a label is the share of relevant labels among those that score at least as
    high. A row without relevant labels counts as 1.

    Parameters
    ----------
    y_true : array-like or sparse matrix of shape (rows, labels)
        1 for a relevant label, and 0 for any other.
    y_score : array-like of shape (rows, labels)
        Higher for labels that are more likely to be relevant.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.

    Returns
    -------
    float
        Higher is better.

    Notes
    -----
    A single label is allowed. Weights that add up to zero raise ``ZeroDivisionError``, where
    scikit-learn 1.9 gives nan. The other notes of `label_ranking_loss` hold here too.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.label_ranking_average_precision_score([[1, 0, 1, 0]], [[0.9, 0.7, 0.4, 0.2]])
    0.8333333333333333
    """
    labels = dense_or_sparse_lists(y_true, fewest_items=1)
    return core.average_precision(labels, ordered_scores(y_score), as_weights(sample_weight))


def label_ranking_loss(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The mean over rows of the share of (relevant, irrelevant) pairs that are out of order.

    A row without such pairs counts as 0.

    Parameters
    ----------
    y_true : array-like or sparse matrix of shape (rows, labels)
        1 for a relevant label, and 0 for any other.
    y_score : array-like of shape (rows, labels)
        Higher for labels that are more likely to be relevant.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.

    Returns
    -------
    float
        From 0, the best, to 1.

    Notes
    -----
    A row needs two labels or more. One other whole number may stand for 1 throughout. A tie counts
    against the ranking: each of its labels has the rank of its last. Weights that add up to zero
    raise ``ZeroDivisionError``.

    Differences from scikit-learn 1.9, besides those of `dcg_score`:

    - Labels of -1 and 1, or of 1 and 2, raise ``ValueError``. scikit-learn counts them all as
      relevant.
    - A zero that is stored in a sparse matrix is not relevant. In scikit-learn it is.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.label_ranking_loss([[1, 0, 1, 0]], [[0.9, 0.7, 0.4, 0.2]])
    0.25
    """
    labels = dense_or_sparse_lists(y_true)
    return core.misordered_share(labels, ordered_scores(y_score), as_weights(sample_weight))
