"""Measures in which a higher grade is worth more."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from metricore._metrics.ranking.family import declare_measure, mean_over
from metricore._statistics.grouped.measure import Convention, Empty, Gain, Ties, resolve_measure
from metricore._statistics.grouped.queries import Queries

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def ndcg(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    k: int | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    gain: Gain | None = None,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """The mean over queries of ``DCG / DCG of the best order``, from 0 to 1.

    Parameters
    ----------
    relevance, y_score : array-like of shape (rows,) or (queries, documents)
        Each document's grade, 0 or more, and the score that ranks it, highest first. Columns with
        no groups are one query.
    group : array-like of shape (rows,), optional
        The id of each row's query: integers or strings, in any order.
    k : int, optional
        Count only the first ``k`` ranks.
    group_sizes : array-like of shape (queries,), optional
        Instead of ``group``, the number of rows in each consecutive query.
    document : array-like, optional
        The id of each document. One that comes twice in a query is an error.
    sample_weight : array-like, optional
        For each row, the weight of its query. Without ``group`` it may be one for each query.
    gain : {"linear", "exponential"}
        The grade itself, by default, or ``2**grade - 1``.
    ties : {"average", "input", "document", "best", "worst"}
        For equal scores. By default the exact mean over all their orders; otherwise the earlier
        row, the higher ``document`` as text, the higher grade or the lower grade comes first.
    empty : {"zero", "one", "skip"}
        The value of a query in which nothing is relevant, by default zero.
    convention : {"trec_eval", "lightgbm", "xgboost"}, optional
        Sets the options that are not given as that program has them.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.ndcg([4, 0, 1, 0, 2], [1, 2, 3, 1, 2], group=list("aaabb"), k=1)
    0.625
    """
    measure = resolve_measure("ndcg", k, convention, ties=ties, empty=empty, gain=gain)
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure("ndcg", ndcg, "dcg / ideal(dcg)", trec_prefix="ndcg_cut_")


def dcg(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    k: int | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    gain: Gain | None = None,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """The mean over queries of ``sum(gain / log2(1 + rank))``.

    The parameters are those of `ndcg`. There is no best value, so ``empty`` cannot be "one".

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.dcg([3, 0, 1], [0.9, 0.5, 0.1])
    3.5
    """
    measure = resolve_measure("dcg", k, convention, ties=ties, empty=empty, gain=gain)
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure("dcg", dcg, "sum(grade / log2(1 + rank))", range=(0, math.inf))


def expected_reciprocal_rank(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    k: int | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    max_grade: float = 4,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """ERR: the mean of ``1 / rank`` at which a reader stops, or of 0 if they never do.

    The reader stops at each document with the chance ``(2**grade - 1) / 2**max_grade``. A grade
    above ``max_grade`` is an error. The other parameters are those of `ndcg`.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.expected_reciprocal_rank([0, 2], [0.9, 0.5], max_grade=2)
    0.375
    """
    measure = resolve_measure(
        "expected_reciprocal_rank", k, convention, ties=ties, empty=empty, max_grade=max_grade
    )
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure("err", expected_reciprocal_rank, "sum(reach * stop / rank)")
