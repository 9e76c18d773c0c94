"""Measures in which a document is relevant, with a grade above 0, or is not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore._metrics.declaration import Sampling
from metricore._metrics.ranking.family import declare_measure, mean_over
from metricore._statistics.grouped.measure import Convention, Divisor, Empty, Ties, resolve_measure
from metricore._statistics.grouped.queries import Queries

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def mean_average_precision(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    k: int | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    divide_by: Divisor | None = None,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """MAP: the sum of the precision at each relevant document in the top ``k``, over their number.

    Parameters
    ----------
    relevance, y_score, group, k, group_sizes, document, sample_weight, ties, empty, convention
        As for `ndcg`.
    divide_by : {"relevant", "min"}
        Divide by the number of all the query's relevant documents, by default, or by ``k`` if that
        is less.

    Returns
    -------
    float
        The mean over queries, from 0 to 1. Higher is better.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.mean_average_precision([1, 0, 1, 1], [4, 3, 2, 1], k=2, divide_by="min")
    0.5
    """
    measure = resolve_measure(
        "mean_average_precision", k, convention, ties=ties, empty=empty, divide_by=divide_by
    )
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure(
    "map", mean_average_precision, "sum(hit * cumsum(hit) / rank) / R", trec_prefix="map_cut_"
)


def mean_reciprocal_rank(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    k: int | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """MRR: ``1 / rank`` of the first relevant document, or 0 if it is not in the top ``k``.

    Parameters
    ----------
    relevance, y_score, group, k, group_sizes, document, sample_weight, ties, empty, convention
        As for `ndcg`.

    Returns
    -------
    float
        The mean over queries, from 0 to 1. Higher is better.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.mean_reciprocal_rank([1, 0], [0.5, 0.5])
    0.75
    """
    measure = resolve_measure("mean_reciprocal_rank", k, convention, ties=ties, empty=empty)
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure("mrr", mean_reciprocal_rank, "max(hit / rank)", aliases=("recip_rank", "rr"))


def precision(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    k: int | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """The number of relevant documents in the top ``k``, over ``k``, however short the list is.

    Without ``k`` it is over the length of the list.

    Parameters
    ----------
    relevance, y_score, group, k, group_sizes, document, sample_weight, ties, empty, convention
        As for `ndcg`.

    Returns
    -------
    float
        The mean over queries, from 0 to 1. Higher is better.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.precision([1, 0, 1], [3, 2, 1], k=4)
    0.5
    """
    measure = resolve_measure("precision", k, convention, ties=ties, empty=empty)
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure(
    "precision", precision, "sum(hit) / k", aliases=("p",), needs_cutoff=True, trec_prefix="p_"
)


def recall(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    k: int | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """The share of a query's relevant documents that are in the top ``k``.

    Parameters
    ----------
    relevance, y_score, group, k, group_sizes, document, sample_weight, ties, empty, convention
        As for `ndcg`.

    Returns
    -------
    float
        The mean over queries, from 0 to 1. Higher is better.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.recall([1, 0, 1], [3, 2, 1], k=2)
    0.5
    """
    measure = resolve_measure("recall", k, convention, ties=ties, empty=empty)
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure(
    "recall", recall, "sum(hit) / R", aliases=("r",), needs_cutoff=True, trec_prefix="recall_"
)


def hit_rate(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    k: int | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """The share of queries with a relevant document in the top ``k``.

    Parameters
    ----------
    relevance, y_score, group, k, group_sizes, document, sample_weight, ties, empty, convention
        As for `ndcg`.

    Returns
    -------
    float
        The mean over queries, from 0 to 1. Higher is better.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.hit_rate([[0, 1], [1, 0]], [[2, 1], [2, 1]], k=1)
    0.5
    """
    measure = resolve_measure("hit_rate", k, convention, ties=ties, empty=empty)
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure(
    "hit_rate",
    hit_rate,
    "max(hit)",
    aliases=("success",),
    trec_prefix="success_",
    sampling=Sampling(is_proportion=True),
)


def r_precision(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    k: int | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """The precision at rank R, the query's number of relevant documents, or at ``k`` if less.

    Parameters
    ----------
    relevance, y_score, group, k, group_sizes, document, sample_weight, ties, empty, convention
        As for `ndcg`.

    Returns
    -------
    float
        The mean over queries, from 0 to 1. Higher is better.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.r_precision([1, 0, 1], [3, 2, 1])
    0.5
    """
    measure = resolve_measure("r_precision", k, convention, ties=ties, empty=empty)
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure(
    "r_precision", r_precision, "sum(hit * (rank <= R)) / min(R, k)", aliases=("rprec",)
)
