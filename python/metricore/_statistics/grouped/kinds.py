"""The grouped statistics: measures of ranked lists, AUC, and other ratios of pairs."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from operator import and_
from typing import Any

import numpy as np

from metricore._core.columns import Truth
from metricore._core.errors import ZeroWeightsError
from metricore._core.inputs import Coded, as_numbers
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.results import Tally
from metricore._core.two_classes import TwoClasses
from metricore._statistics.base import Batch, Need
from metricore._statistics.domain import Allowed, Domain
from metricore._statistics.grouped.auc import GroupedClasses, PairOutcome
from metricore._statistics.grouped.ids import GroupIds
from metricore._statistics.grouped.means import GroupMean, GroupValues, tallies_of
from metricore._statistics.grouped.measure import Outcome, require_measures_of_rows
from metricore._statistics.grouped.pairs import NO_PAIRS, GroupedPairs
from metricore._statistics.grouped.queries import Queries
from metricore._statistics.grouped.state import GroupedStatistic
from metricore._statistics.kept_rows import TruthForm
from metricore._statistics.ordered.header import comparable_scores
from metricore._statistics.store.spill import Spill


class RankedLists(GroupedStatistic):
    """Its parameter is a `Measure`. All of them share one ranking."""

    def __init__(self, needs: Sequence[Need], spill: Spill) -> None:
        require_measures_of_rows(need.parameters for need in needs)
        super().__init__(needs, spill)

    @classmethod
    def bind(cls, needs: Sequence[Need], truth: Truth) -> Callable[[Any], list[GroupValues]]:
        measures = [need.parameters for need in needs]
        queries = Queries(truth.y_true, truth.group, sample_weight=truth.sample_weight)
        ungrouped = 0 if truth.group is not None or queries.grouping.is_dense else len(truth.y_true)
        return lambda y_pred: [
            GroupValues(outcome, queries, ungrouped) for outcome in queries.score(y_pred, measures)
        ]

    def reduce(self, names: Sequence[str]) -> list[GroupMean]:
        """As in one call. Groups without weight only leave a ratio of pairs undefined."""
        if not self._has_weight:
            raise ZeroWeightsError
        return super().reduce(names)

    def domain(self) -> Domain:
        """Without weights, since the rows of a query must agree on theirs."""
        highest = min(need.parameters.max_grade for need in self.needs)
        return Domain(Allowed() & Allowed(0, highest), sample_weight=None)

    def _pooled(self, truth: Truth, y_pred: Any) -> list[GroupMean]:
        has_weight = truth.sample_weight is None or bool(np.any(truth.sample_weight))
        score = self.bind(self.needs, truth if has_weight else truth._replace(sample_weight=None))
        return [values.pooled(has_weight) for values in score(y_pred)]

    def _blank_tallies(self, need: Need) -> Sequence[Tally]:
        return tallies_of(Outcome(need.parameters, math.nan, np.empty(0), 0, 0, 0))

    def _read_truth(self, batch: Batch, scores: Array) -> tuple[Array, TruthForm]:
        grades = np.array(as_numbers(batch.y_true, "relevance")).reshape(-1)
        highest = min(need.parameters.max_grade for need in self.needs)
        is_in_range = 0 <= float(grades.min()) <= float(grades.max()) <= highest
        if not (is_in_range and is_one_column(batch.y_true)):
            self._raise_as_one_call(batch)
        if batch.sample_weight is not None and np.any(batch.sample_weight):
            group = batch.group.numbered() if isinstance(batch.group, GroupIds) else batch.group
            Queries(grades, group, sample_weight=batch.sample_weight)  # A query has one weight.
        return grades, TruthForm()


class GroupAuc(GroupedStatistic):
    """Its parameter is how the groups are weighted."""

    @classmethod
    def bind(cls, needs: Sequence[Need], truth: Truth) -> Callable[[Any], list[GroupValues]]:
        labels = GroupedClasses(truth.y_true, truth.group, truth.sample_weight)
        return lambda y_pred: [
            GroupValues(labels.score(y_pred, need.parameters), labels, 0) for need in needs
        ]

    def domain(self) -> Domain:
        return Domain(Allowed.among(self._truth_form.classes))

    def _pooled(self, truth: Truth, y_pred: Any) -> list[GroupMean]:
        classes = TwoClasses(truth.y_true)
        marks = (classes.marks(classes.positive(need.positive)) for need in self.needs)
        return [
            self.bind([need], truth._replace(y_true=own))(y_pred)[0].pooled(True)
            for need, own in zip(self.needs, marks, strict=True)
        ]

    def _blank_tallies(self, need: Need) -> Sequence[Tally]:
        return tallies_of(PairOutcome(math.nan, np.empty(0), np.empty(0), 0))

    def _read_truth(self, batch: Batch, scores: Array) -> tuple[Coded, TruthForm]:
        if batch.group is None or not is_one_column(batch.y_true):
            self._raise_as_one_call(batch)
        return self._truth_form.with_classes(batch.y_true, self.needs)


class GroupPairs(GroupedStatistic):
    """Its parameter is a `PairRatio`."""

    @classmethod
    def bind(cls, needs: Sequence[Need], truth: Truth) -> Callable[[Any], list[GroupValues]]:
        groups, ratios = GroupedPairs(truth), [need.parameters for need in needs]
        return lambda y_pred: [
            GroupValues(outcome, groups, 0) for outcome in groups.score(y_pred, ratios)
        ]

    def domain(self) -> Domain:
        return functools.reduce(and_, (n.parameters.reading.domain for n in self.needs), Domain())

    def _pooled(self, truth: Truth, y_pred: Any) -> list[GroupMean]:
        return [values.pooled(True) for values in self.bind(self.needs, truth)(y_pred)]

    def _blank_tallies(self, need: Need) -> Sequence[Tally]:
        return tallies_of(PairOutcome(math.nan, np.empty(0), np.empty(0), 0, NO_PAIRS))

    def _read_truth(self, batch: Batch, scores: Array) -> tuple[Array, TruthForm]:
        if batch.group is None:
            self._raise_as_one_call(batch)
        for reading in {need.parameters.reading for need in self.needs}:
            reading.check(batch)
        return self._truth_form.with_numbers(comparable_scores(batch.y_true, "y_true"))
