"""Several measures from one ordering, as a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from metricore._errors import InvalidParameterError, check_flag
from metricore._inputs.arrays import Array
from metricore._named.families.ranking import GroupEvaluator, QueryEvaluator, measure_of
from metricore._named.metric import Metric, SingleMetric
from metricore._named.request import named_metrics
from metricore._named.spelling import nearest
from metricore._ranking.group_auc import AucOutcome, GroupedLabels
from metricore._ranking.measure import Measure, Outcome
from metricore._ranking.queries import Queries
from metricore._table import Table

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Metrics: TypeAlias = "str | Metric | Sequence[str | Metric] | Mapping[str, str | Metric]"

_OPTIONS = ("convention", "gain", "ties", "empty", "divide_by", "max_grade", "weighting")


def chosen_metrics(
    metrics: Metrics, options: Mapping[str, Any], family: type[GroupEvaluator] = QueryEvaluator
) -> dict[str, SingleMetric]:
    """By name, each with those of ``options`` that it takes and does not set itself."""
    for option in options:
        if option not in _OPTIONS:
            advice = nearest(option, _OPTIONS, f"The metrics take {', '.join(_OPTIONS)}.")
            raise InvalidParameterError(f"There is no option {option!r}. {advice}")
    chosen = {}
    for name, metric in named_metrics(metrics).items():
        if (
            not isinstance(metric, SingleMetric)
            or not issubclass(metric.entry.evaluator, family)
            or metric.pos_label is not None
        ):
            raise ValueError(
                f"{metric!r} is not one of the measures here. Pass such as 'ndcg@10', 'map' or "
                "'precision@5', or use mc.evaluate."
            )
        taken = {key: value for key, value in options.items() if key in metric.entry.parameters}
        chosen[name] = metric.with_defaults(**taken)
    return chosen


def measures_of(metrics: Mapping[str, SingleMetric]) -> list[Measure]:
    return [measure_of(metric.entry) for metric in metrics.values()]


class Report:
    """Collects the rows and notes of a table, of means or of each query's values."""

    def __init__(self, per_query: bool) -> None:
        self.per_query = check_flag("per_query", per_query)
        self._columns: dict[str, list[Any]] = {}
        self._subjects: dict[tuple[str, str], list[str]] = {}

    def note(self, text: str, model: str = "", metric: str = "") -> None:
        """Metrics with the same note share it."""
        self._subjects.setdefault((model, text), []).append(metric)

    def add(
        self,
        metric: str,
        outcome: Outcome | AucOutcome,
        ids: Sequence[Any],
        rows: Array,
        weights: Array | None = None,
        model: str = "",
    ) -> None:
        """``ids``, which only the values of each query need, ``rows`` and ``weights`` align."""
        for tally in outcome.tallies():
            if tally.counts[0]:
                self.note(str(tally), model, metric)
        order = sorted(range(len(ids)), key=ids.__getitem__) if self.per_query else [0]
        columns = {
            "query": [ids[at] for at in order] if self.per_query else None,
            "model": [model] * len(order) if model else None,
            "metric": [metric] * len(order),
            "value": outcome.values[order].tolist() if self.per_query else [outcome.mean],
            "rows": rows[order].tolist() if self.per_query else [int(rows.sum())],
            "weight": weights[order].tolist() if self.per_query and weights is not None else None,
        }
        for name, values in columns.items():
            if values is not None:
                self._columns.setdefault(name, []).extend(values)

    def table(self) -> Table:
        notes = [
            ": ".join(filter(None, (model, ", ".join(filter(None, metrics)), text)))
            for (model, text), metrics in self._subjects.items()
        ]
        return Table(self._columns, notes)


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
        Such as "ndcg@10", "map", "mrr", "err@20", "precision@5" and "group_auc".
    per_query : bool
        Give a row for each metric and query, in the order of the ids, and its weight in the mean.
        A query that is left out has the value nan.
    **options
        Such as ``convention`` and ``ties``, for each metric that takes them.

    Examples
    --------
    >>> mc.ranking.evaluate_queries(
    ...     [0, 1, 0, 0], [2, 1, 2, 1], "mrr", group=["b", "b", "a", "a"], per_query=True
    ... )
    query  metric  value  rows  weight
        a     mrr      0     2       1
        b     mrr    0.5     2       1
    Note: mrr: 1 of 2 queries have nothing relevant, and count as zero.
    """
    report = Report(per_query)
    chosen = chosen_metrics(metrics, options, GroupEvaluator)
    ranked = {name: m for name, m in chosen.items() if m.entry.evaluator is QueryEvaluator}
    found: dict[str, tuple[Outcome | AucOutcome, Array]] = {}
    if ranked:
        measures = measures_of(ranked)
        queries = Queries(relevance, group, group_sizes, document, sample_weight)
        grouping, weights = queries.grouping, queries.weights()
        for name, outcome in zip(ranked, queries.score(y_score, measures), strict=True):
            found[name] = outcome, weights
    if len(ranked) < len(chosen):
        labels = GroupedLabels(relevance, group, sample_weight, group_sizes)
        grouping = labels.grouping
        for name in chosen.keys() - ranked:
            areas = labels.score(y_score, **chosen[name].entry.options)
            found[name] = areas, areas.weights
    ids, sizes = grouping.ids() if per_query else [], grouping.sizes()
    for name in chosen:
        report.add(name, found[name][0], ids, sizes, found[name][1])
    return report.table()
