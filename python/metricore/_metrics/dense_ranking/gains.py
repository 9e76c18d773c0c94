"""Discounted cumulative gain, for graded relevance."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING

from metricore._core.errors import check_flag, check_integer, check_real
from metricore._core.inputs import as_weights
from metricore._metricore import dense_ranking as core
from metricore._metrics.dense_ranking.lists import dense_lists
from metricore._statistics.grouped.queries import ordered_scores

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def dcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """Discounted cumulative gain: the mean over rows of ``sum(relevance / log(1 + rank))``.

    The top score has rank 1. Items with equal scores get the mean over all their orders, also where
    ``k`` cuts through them. For lists of different lengths, see `ranking.dcg`.

    Parameters
    ----------
    y_true, y_score : array-like of shape (rows, items)
        The relevance of each item, and the score that ranks it within its row. A row needs two
        items or more. Any real relevance is allowed, and it counts as it is: pass ``2**y_true - 1``
        for exponential gain.
    k : int, optional
        Count only the first ``k`` ranks.
    log_base : float
        The base of the logarithm.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    ignore_ties : bool
        Put the later of two items with equal scores first, rather than average over their orders.
        It is no faster.

    Returns
    -------
    float
        Higher is better. A row in which nothing is relevant counts as 0.

    Raises
    ------
    ZeroDivisionError
        If the weights add up to zero.

    Notes
    -----
    Threads share out the rows, so a single long row runs on one. Each thread needs up to about 100
    bytes for each item of a row.

    Differences from scikit-learn 1.9:

    - Unsigned scores are ranked by value. scikit-learn negates them, so they wrap around and 0
      ranks first.
    - With ``ignore_ties=True``, scikit-learn leaves ties in whichever order NumPy's sort does.
    - A weight that is not finite raises ``ValueError``. scikit-learn gives nan.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.dcg_score([[3, 0, 1]], [[0.9, 0.5, 0.1]])
    3.5
    """
    log_base = check_real("log_base", log_base, 0, math.inf, "()")
    depth, ignore_ties = _depth(k), check_flag("ignore_ties", ignore_ties)
    gains, scores = dense_lists(y_true), ordered_scores(y_score)
    return math.log2(log_base) * core.dcg(
        gains, scores, as_weights(sample_weight), depth, ignore_ties
    )


def ndcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """Normalized DCG: the mean over rows of ``DCG / DCG of the best order``.

    For lists of different lengths, see `ranking.ndcg`.

    Parameters
    ----------
    y_true, y_score : array-like of shape (rows, items)
        The relevance of each item, 0 or more, and the score that ranks it within its row.
    k : int, optional
        Count only the first ``k`` ranks.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    ignore_ties : bool
        Put the later of two items with equal scores first, rather than average over their orders.

    Returns
    -------
    float
        From 0 to 1, the best. A row in which nothing is relevant counts as 0.

    Notes
    -----
    `dcg_score` describes gains, ties, memory and the differences from scikit-learn.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ndcg_score([[4, 0, 1]], [[0.1, 0.5, 0.9]], k=1)
    0.25
    """
    depth, ignore_ties = _depth(k), check_flag("ignore_ties", ignore_ties)
    gains, scores = dense_lists(y_true), ordered_scores(y_score)
    return core.ndcg(gains, scores, as_weights(sample_weight), depth, ignore_ties)


def _depth(k: int | None) -> int:
    if k is None or (isinstance(k, int) and k > sys.maxsize):
        return sys.maxsize
    return check_integer("k", k, 1)
