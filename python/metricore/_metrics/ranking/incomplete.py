"""Measures for judgements that cover only some of the documents."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore import _statistics as statistics
from metricore._metrics.ranking.family import (
    declare_grouped,
    declare_measure,
    finish_mean,
    mean_over,
)
from metricore._statistics.grouped.measure import Convention, Empty, Ties, resolve_measure
from metricore._statistics.grouped.queries import Queries

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def bpref(
    relevance: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ties: Ties | None = None,
    empty: Empty | None = None,
    convention: Convention | None = None,
) -> float:
    """Binary preference: the mean of ``1 - min(n, R) / min(N, R)`` over the relevant documents.

    A query has ``R`` relevant and ``N`` irrelevant documents, and ``n`` of those come before the
    one in question. Every row counts as judged, so leave out those that are not: they would change
    nothing.

    Parameters
    ----------
    relevance, y_score, group, group_sizes, document, sample_weight, ties, empty, convention
        As for `ndcg`.

    Returns
    -------
    float
        The mean over queries, from 0 to 1. Higher is better.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.bpref([1, 0, 1, 0], [4, 3, 2, 1])
    0.75
    """
    measure = resolve_measure("bpref", None, convention, ties=ties, empty=empty)
    return mean_over(
        Queries(relevance, group, group_sizes, document, sample_weight), y_score, measure
    )


declare_measure(
    "bpref",
    bpref,
    "sum(hit * (1 - min(cumsum(1 - hit), R) / max(min(N, R), 1))) / R",
    cutoff=None,
)


def _need_judged(
    *, k: int | None = None, ties: Ties | None = None, convention: Convention | None = None
) -> statistics.Need:
    measure = resolve_measure("judged", k, convention, ties=ties)
    return statistics.Need(statistics.RankedLists, measure)


# It has no plain function, since only qrels can lack a document.
declare_grouped(
    "judged",
    None,
    "mean(in_qrels)",
    _need_judged,
    finish_mean,
    target="numbers",
    cutoff="k",
    needs_cutoff=True,
)
