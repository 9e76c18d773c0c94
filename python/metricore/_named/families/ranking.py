"""The named metrics that are computed within each query or user."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from metricore._core.inputs.arrays import Array
from metricore._core.table import Tally
from metricore._metrics.ranking import binary, graded
from metricore._metrics.ranking.group_auc import AucOutcome, GroupedLabels, group_auc_score
from metricore._metrics.ranking.measure import Measure, Outcome, settle
from metricore._metrics.ranking.queries import Grouping, Queries
from metricore._named.entry import Entry, Evaluator, Truth
from metricore._named.sampling import Sampling


def measure_of(entry: Entry) -> Measure:
    return settle(entry.function.__name__, **entry.options)


class GroupEvaluator(Evaluator):
    """Its metrics are weighted means over groups, so tests and intervals can resample those."""

    grouping: Grouping

    def finish(self, state: Sequence[Outcome | AucOutcome], index: int) -> float:
        return state[index].checked_mean()

    def tallies(self, state: Sequence[Outcome | AucOutcome], index: int) -> list[Tally]:
        is_one_query = self.truth.group is None and not self.grouping.is_dense
        rows = is_one_query * len(self.truth.y_true)
        whole = Tally(
            "There is no group, so {} rows were ranked as one query, or one a slice.", (rows,)
        )
        return [whole, *state[index].tallies()]

    def per_group(self, state: Any, index: int) -> tuple[Array, Array]:
        """The value and the weight of each of ``grouping.ids()``. One left out is nan."""
        raise NotImplementedError


class QueryEvaluator(GroupEvaluator):
    def __init__(self, entries: Sequence[Entry], truth: Truth) -> None:
        super().__init__(entries, truth)
        self._measures = [measure_of(entry) for entry in entries]
        self._queries = Queries(truth.y_true, truth.group, sample_weight=truth.sample_weight)
        self.grouping = self._queries.grouping

    def read(self, y_pred: Any) -> list[Outcome]:
        return self._queries.score(y_pred, self._measures)

    def per_group(self, state: list[Outcome], index: int) -> tuple[Array, Array]:
        return state[index].values, self._queries.weights()


class GroupAucEvaluator(GroupEvaluator):
    def __init__(self, entries: Sequence[Entry], truth: Truth) -> None:
        super().__init__(entries, truth)
        self._labels = GroupedLabels(truth.y_true, truth.group, truth.sample_weight)
        self.grouping = self._labels.grouping

    def read(self, y_pred: Any) -> list[AucOutcome]:
        return [self._labels.score(y_pred, **entry.options) for entry in self.entries]

    def per_group(self, state: list[AucOutcome], index: int) -> tuple[Array, Array]:
        return state[index].values, state[index].weights


_grouped = partial(Entry, higher_is_better=True, range=(0, 1), input="scores", state="grouped")
_entry = partial(_grouped, target="numbers", cutoff="k", evaluator=QueryEvaluator)

ENTRIES = (
    _entry("ndcg", graded.ndcg, "dcg / ideal(dcg)"),
    _entry("dcg", graded.dcg, "sum(grade / log2(1 + rank))", range=(0, math.inf)),
    _entry("err", graded.expected_reciprocal_rank, "sum(reach * stop / rank)"),
    _entry("map", binary.mean_average_precision, "sum(hit * cumsum(hit) / rank) / R"),
    _entry("mrr", binary.mean_reciprocal_rank, "max(hit / rank)"),
    _entry("precision", binary.precision, "sum(hit) / k", needs_cutoff=True),
    _entry("recall", binary.recall, "sum(hit) / R", needs_cutoff=True),
    _entry("hit_rate", binary.hit_rate, "max(hit)", sampling=Sampling(is_proportion=True)),
    _entry("r_precision", binary.r_precision, "sum(hit * (rank <= R)) / min(R, k)"),
    _grouped(
        "group_auc",
        group_auc_score,
        "sum(rows * auc) / sum(rows)",
        target="classes",
        aliases=("gauc",),
        evaluator=GroupAucEvaluator,
    ),
)
