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
    """The mean over rows of ``sum(relevance / log(1 + rank))``, where the top score has rank 1.

    Parameters
    ----------
    y_true, y_score : array-like of shape (rows, items)
        The relevance of each item, and the score that ranks it within its row.
    k : int, optional
        Count only the first ``k`` ranks.
    log_base : float
        The base of the logarithm.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    ignore_ties : bool
        Put the later of two items with equal scores first, rather than average over their orders.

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
    """The mean over rows of ``DCG / DCG of the best order``, from 0 to 1.

    A row in which nothing is relevant counts as 0.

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
