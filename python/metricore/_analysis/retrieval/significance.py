"""Intervals and paired tests from the values of queries, as `evaluate` and `compare` give them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from metricore._analysis.intervals.choice import METHODS, choose_methods
from metricore._analysis.intervals.findings import IntervalFindings
from metricore._analysis.intervals.inquiry import Inquiry
from metricore._analysis.intervals.means import Scored
from metricore._analysis.intervals.trial import IntervalSettings, Trial
from metricore._analysis.stats.units import Units
from metricore._core.columns import Truth
from metricore._core.inputs.arrays import Array
from metricore._engine.single import SingleMetric
from metricore._engine.tables.inputs import MetricRow
from metricore._metrics.declaration import Terms


class QueryValues(NamedTuple):
    """Of one model and metric, in the order of the ids. A query that is left out has nan."""

    mean: float
    values: Array
    weights: Array
    rows: Array


class _ScoredQueries(Scored):
    """A row for each query, whose ``y_pred`` is its value."""

    @property
    def terms(self) -> Terms:
        return Terms(lambda _, values: values, self.spec.declaration.sampling.is_proportion)


def judge_queries(
    metrics: Mapping[str, SingleMetric],
    models: Sequence[Mapping[str, QueryValues]],
    settings: IntervalSettings,
    is_paired: bool,
    note: Callable[[str], None],
) -> IntervalFindings:
    """As of one slice. Paired models have the same queries, and the first is the baseline."""
    scored = [[_scored(metric, own[name]) for own in models] for name, metric in metrics.items()]
    outputs = [MetricRow(name, metric) for name, metric in metrics.items()]
    each = [*zip(metrics, metrics.values(), scored, strict=True)]
    methods = choose_methods(each, settings.method, is_paired)
    inquiry = Inquiry(outputs, methods, settings, is_paired)
    means = np.array([[own[name].mean for name in metrics] for own in models])
    verdicts = np.full(means.shape, None)
    for output, judged in inquiry.rounds(means):
        name, metric, *_ = outputs[output]
        _, _, weights, rows = models[judged[0]][name]
        # As in a table, a unit has the weight of all its rows.
        units = Units(len(rows), weights * np.maximum(rows, 1), None, "queries")
        members = [[scored[output][model]] for model in judged]
        trial = Trial(metric, members, means[judged, output].tolist(), units, settings)
        method = METHODS[methods[output]]
        verdicts_found = method.judge(trial, method.measure(trial))
        for model, verdict in zip(judged[is_paired:], verdicts_found, strict=True):
            verdicts[model, output] = verdict
    return IntervalFindings(inquiry, means[np.newaxis], verdicts[np.newaxis], note)


def _scored(metric: SingleMetric, queries: QueryValues) -> Scored:
    is_left_out = np.isnan(queries.values)
    values, weights = (np.where(is_left_out, 0, own) for own in (queries.values, queries.weights))
    return _ScoredQueries(metric.spec, Truth(values, weights), values)
