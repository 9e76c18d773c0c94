"""Scores that count pairs of rows. The counts are exact integers, rounded only at the very end."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._metrics.clustering.contingency import table_of_labels
from metricore._metrics.clustering.family import declare_agreement

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def rand(neither: int, only_pred: int, only_true: int, both: int) -> float:
    if only_pred == only_true == 0:
        return 1.0
    return (neither + both) / (neither + only_pred + only_true + both)


def adjusted_rand(neither: int, only_pred: int, only_true: int, both: int) -> float:
    if only_pred == only_true == 0:
        return 1.0
    agreement = 2 * (both * neither - only_true * only_pred)
    pairs = neither + only_pred + only_true + both
    return agreement / (agreement + pairs * (only_true + only_pred))


def fowlkes_mallows(neither: int, only_pred: int, only_true: int, both: int) -> float:
    return math.sqrt(both**2 / ((both + only_pred) * (both + only_true))) if both else 0.0


def _of_pairs(score: Callable[..., float], table: Any) -> float:
    return score(*table.pair_counts())


def pair_confusion_matrix(labels_true: ArrayLike, labels_pred: ArrayLike) -> Array:
    """Ordered pairs of different rows, by whether each labeling puts the two rows together.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.

    Returns
    -------
    ndarray of shape (2, 2)
        Row 1 has the pairs within a class, and column 1 those within a cluster. The type is int64,
        or Python integers if a count is too large for that.

    Notes
    -----
    The counts are exact. In scikit-learn they wrap around beyond ``2**63`` pairs.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.pair_confusion_matrix([0, 0, 0, 1], [5, 5, 7, 7])
    array([[4, 2],
           [4, 2]])
    """
    counts = table_of_labels(labels_true, labels_pred).pair_counts()
    return np.array(counts, np.int64 if max(counts) < 2**63 else object).reshape(2, 2)


def rand_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """The Rand index: the share of pairs of rows that both labelings join, or both separate.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.

    Returns
    -------
    float
        From 0 to 1. It is 1 where there are no pairs.

    Notes
    -----
    Pairs are counted exactly, even beyond ``2**63`` of them, and the score is correctly rounded.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.rand_score([0, 0, 0, 1], [5, 5, 7, 7])
    0.5
    """
    return rand(*table_of_labels(labels_true, labels_pred).pair_counts())


declare_agreement(
    "rand_score", rand_score, "(tp + tn) / (tp + fp + fn + tn)", partial(_of_pairs, rand)
)


def adjusted_rand_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """The Rand index, corrected for chance: ``(RI - E[RI]) / (1 - E[RI])``.

    The expectation is over all orders of one labeling's rows.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.

    Returns
    -------
    float
        1 for the same grouping, about 0 for unrelated ones, and -0.5 at worst.

    Notes
    -----
    Pairs are counted exactly, even beyond ``2**63`` of them, and the score is correctly rounded.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.adjusted_rand_score([0, 0, 1, 1], ["b", "b", "a", "a"])
    1.0
    >>> mc.adjusted_rand_score([0, 0, 1, 1], [0, 1, 0, 1])
    -0.5
    """
    return adjusted_rand(*table_of_labels(labels_true, labels_pred).pair_counts())


declare_agreement(
    "adjusted_rand_score",
    adjusted_rand_score,
    "(rand_score - expected(rand_score)) / (1 - expected(rand_score))",
    partial(_of_pairs, adjusted_rand),
    range=(-0.5, 1),
    aliases=("ari",),
)


def fowlkes_mallows_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """The geometric mean of precision and recall over pairs: ``TP / sqrt((TP + FP) * (TP + FN))``.

    A pair of rows is positive in a labeling that puts both in one group.

    Parameters
    ----------
    labels_true, labels_pred : array-like of shape (n_samples,)
        The class and the cluster of each row.

    Returns
    -------
    float
        From 0 to 1. It is 0 where no pair is together in both.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.fowlkes_mallows_score([0, 0, 0, 1], [5, 5, 7, 7]), 4)
    0.4082
    """
    return fowlkes_mallows(*table_of_labels(labels_true, labels_pred).pair_counts())


declare_agreement(
    "fowlkes_mallows_score",
    fowlkes_mallows_score,
    "tp / sqrt((tp + fp) * (tp + fn))",
    partial(_of_pairs, fowlkes_mallows),
)
