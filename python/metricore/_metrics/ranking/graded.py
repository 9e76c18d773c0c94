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
    """NDCG: the mean over queries of ``DCG / DCG of the best order``. See `dcg`.

    Parameters
    ----------
    relevance, y_score : array-like of shape (rows,) or (queries, documents)
        Each document's grade, 0 or more, and the score that ranks it, highest first. Columns with
        no groups are one query. Infinite scores rank first or last, so -inf can mask a document.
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
        The grade itself, by default, or ``2**grade - 1``. Grades for exponential gain may go up to
        900.
    ties : {"average", "input", "document", "best", "worst"}
        For equal scores. By default the exact mean over all their orders; otherwise the earlier
        row, the higher ``document`` as text, the higher grade or the lower grade comes first.
        "document" needs ``document`` only where different grades tie.
    empty : {"zero", "one", "skip"}
        The value of a query in which nothing is relevant, by default zero.
    convention : {"trec_eval", "lightgbm", "xgboost"}, optional
        Sets the options that are not given as that program has them.

    Returns
    -------
    float
        From 0 to 1, the best.

    Raises
    ------
    ValueError
        For a negative or NaN grade or weight, a NaN score, or a document that comes twice in a
        query. The message names the row.

    Notes
    -----
    The conventions set these options:

    - "trec_eval": ``gain="linear"``, ``ties="document"``, ``empty="zero"`` and, for MAP,
      ``divide_by="relevant"``.
    - "lightgbm" and "xgboost": ``gain="exponential"``, ``ties="input"``, ``empty="one"`` (but
      "zero" for DCG) and, for MAP, ``divide_by="min"``.

    The boosters' conventions are those of their NDCG and MAP. XGBoost's ``pre@k`` counts an empty
    query as zero, so add ``empty="zero"`` for precision. LightGBM gives a query the mean weight of
    its rows, and so does metricore's adapter for it. XGBoost's own NDCG leaves the weight of an
    empty query out of the sum, and metricore's does not.

    One thread ranks each query. If the rows of a query are not adjacent, there may be up to
    ``2**32 - 1`` rows in all.

    With the defaults, this equals `ndcg_score` on matrices. Unlike scikit-learn's functions, those
    of this module take lists of one document and infinite scores, and reject negative grades and
    weights.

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
    """Discounted cumulative gain: the mean over queries of ``sum(gain / log2(1 + rank))``.

    Parameters
    ----------
    relevance, y_score, group, k, group_sizes, document, sample_weight, gain, ties, convention
        As for `ndcg`.
    empty : {"zero", "skip"}
        As for `ndcg`. DCG has no best value, so this cannot be "one".

    Returns
    -------
    float
        Higher is better.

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

    The reader stops at each document with the chance ``(2**grade - 1) / 2**max_grade``.

    Parameters
    ----------
    relevance, y_score, group, k, group_sizes, document, sample_weight, ties, empty, convention
        As for `ndcg`.
    max_grade : default=4
        The highest possible grade, up to 900. A grade above it is an error.

    Returns
    -------
    float
        The mean over queries, from 0 to 1. Higher is better.

    Notes
    -----
    A tie takes time in proportion to its length times the lesser of ``k`` and about
    ``40 * 2**max_grade``. Set ``k`` if both the ties and ``max_grade`` are large.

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
