"""Several measures from one ordering of rows that have grades and scores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from metricore._analysis.retrieval.chosen import Metrics, chosen_metrics, measures_of
from metricore._analysis.retrieval.report import Report
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._statistics.grouped.auc import GroupedClasses, PairOutcome
from metricore._statistics.grouped.kinds import RankedLists
from metricore._statistics.grouped.measure import Outcome
from metricore._statistics.grouped.queries import Queries
from metricore._statistics.grouped.state import GroupedStatistic

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def evaluate_queries(
    relevance: ArrayLike,
    y_score: ArrayLike,
    metrics: Metrics,
    *,
    group: ArrayLike | None = None,
    group_sizes: ArrayLike | None = None,
    document: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    per_query: bool = False,
    **options: Any,
) -> Table:
    """Several measures of the same rows, with notes on empty, skipped and tied queries.

    Parameters
    ----------
    relevance, y_score, group, group_sizes, document, sample_weight
        As for `ndcg`, or for `group_auc_score`.
    metrics : str, Metric or a list of them
        Such as "ndcg@10", "map", "mrr", "err@20", "precision@5" and "group_auc". Every row here has
        a grade, so "judged@k" is an error: it is for `evaluate_trec`.
    per_query : bool
        Give a row for each metric and query, in the order of the ids, and its weight in the mean.
        A query that is left out has the value nan.
    **options
        Such as ``convention`` and ``ties``, for each metric that takes them.

    Returns
    -------
    Table
        A row for each metric, with ``metric``, ``value`` and ``rows``.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.ranking.evaluate_queries(
    ...     [0, 1, 0, 0], [2, 1, 2, 1], "mrr", group=["b", "b", "a", "a"], per_query=True
    ... )
    query  metric  value  rows  weight
        a     mrr      0     2       1
        b     mrr    0.5     2       1
    Note: mrr: 1 of 2 queries have nothing relevant, and count as zero.
    """
    report = Report(per_query)
    chosen = chosen_metrics(metrics, options, GroupedStatistic)
    ranked = {name: m for name, m in chosen.items() if m.spec.need.statistic is RankedLists}
    found: dict[str, tuple[Outcome | PairOutcome, Array]] = {}
    if ranked:
        measures = measures_of(ranked)
        queries = Queries(relevance, group, group_sizes, document, sample_weight)
        grouping, weights = queries.grouping, queries.weights()
        for name, outcome in zip(ranked, queries.score(y_score, measures), strict=True):
            found[name] = outcome, weights
    if len(ranked) < len(chosen):
        labels = GroupedClasses(relevance, group, sample_weight, group_sizes)
        grouping = labels.grouping
        for name in chosen.keys() - ranked:
            areas = labels.score(y_score, chosen[name].spec.need.parameters)
            found[name] = areas, areas.weights
    ids, sizes = grouping.ids() if per_query else [], grouping.sizes()
    for name in chosen:
        report.add(name, found[name][0], ids, sizes, found[name][1])
    return report.table()
