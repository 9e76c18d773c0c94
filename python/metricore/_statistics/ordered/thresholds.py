"""The exact statistic of the sweep metrics: the scores of each class."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from metricore._core.class_columns import sorted_column_classes
from metricore._core.columns import Truth
from metricore._core.errors import ZeroWeightsError
from metricore._core.inputs import Numbers
from metricore._core.results import Result
from metricore._core.thresholding import decide
from metricore._core.two_classes import TwoClasses
from metricore._statistics.base import Batch, Need
from metricore._statistics.change import Change
from metricore._statistics.domain import Allowed, Domain, classes_of_columns
from metricore._statistics.ordered import column_groups, matrices, matrix_rows, ranges
from metricore._statistics.ordered.base import (
    OrderedStatistic,
    PartitionsByKey,
    PartitionShape,
    Reduced,
    TaskInput,
    exactly_held,
    scratch_for,
    split_by_class,
)
from metricore._statistics.ordered.buffer import RangeStore
from metricore._statistics.ordered.columns import (
    Sweeping,
    require_class_per_column,
    require_marks,
    sweep_columns,
)
from metricore._statistics.ordered.header import Header, comparable_scores, exact_types
from metricore._statistics.ordered.matrix_rows import MatrixRows
from metricore._statistics.ordered.ranges import BinaryProblem, RangeTask
from metricore._statistics.ordered.runs import Partition, Run
from metricore._statistics.ordered.sweeps import SweepTask
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored.form import require_stored


class OrderedScores(OrderedStatistic):
    """Its parameter is `Sweeping`. Its summary is the formula's value, or `ColumnValues`."""

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> Result:
        pos_label = 1 if need.positive.default == "one" else None
        return sweep_columns(need.parameters, truth.y_true, y_pred, truth.sample_weight, pos_label)

    def read(self, batch: Batch) -> tuple[Header, PartitionsByKey]:
        scores = comparable_scores(batch.y_pred)
        if scores.ndim == 2 and scores.shape[1] != 1:
            return self.read_matrix(batch, scores)
        classes = TwoClasses(batch.y_true)
        low, high = classes.classes
        present = (low,) if low == high else (low, high)
        header = Header("column", 1, exact_types(scores), len(scores), present)
        split = split_by_class(classes.rows(scores, batch.sample_weight, high), header.dtype)
        partitions = {low: split.negatives, high: split.positives}
        return split.describe(header, batch.sample_weight), partitions

    def read_matrix(self, batch: Batch, scores: Numbers) -> tuple[Header, PartitionsByKey]:
        decide(scores, None, any(need.positive.pos_label is not None for need in self.needs))
        hows = [need.parameters for need in self.needs]
        return matrix_rows.read(hows, batch, np.asarray(scores), self._classes)

    def prepare_merge(self, other: OrderedScores) -> Change:  # type: ignore[override]
        if other.header is None or other.header.layout != "classes":
            return super().prepare_merge(other)
        header = self.joined(other.header)
        added = other._matrix(other.header).following(self._classes, self.spill)
        return self.buffer.prepare(added).set(self, header=header)

    def domain(self) -> Domain | None:
        header, hows = self.header, [need.parameters for need in self.needs]
        if header is None or (scores := exactly_held(header)) is None:
            return None
        if header.layout != "classes":
            return Domain(Allowed.among(header.classes), scores)
        labels = next((how.labels for how in hows if how.labels is not None), None)
        scores = scores._replace(is_normalized=any(how.needs_probabilities for how in hows))
        return Domain(classes_of_columns(header.classes, header.columns, labels), scores)

    def check(self, header: Header) -> None:
        require_stored(header.layout != "outputs", "its layout is not its metrics'")
        for need in self.needs:
            how: Sweeping = need.parameters
            if header.layout == "column":
                self.positive_of(need, header)
            elif header.layout == "labels":
                require_marks(min(header.classes), max(header.classes), how.formula.max_fpr)
            else:
                how.check_class_columns(header.columns, header.is_weighted)
            require_stored(how.takes_matrix or header.layout == "column", "it has stray columns")
            is_partial = how.formula.max_fpr not in (None, 1)
            if header.has_negative_weights and (is_partial or how.formula.kind == "crossing"):
                raise ValueError(
                    "sample_weight has negative values, with which the curve turns back and "
                    f"{'max_fpr' if is_partial else 'a place on it'} has no meaning. Pass weights "
                    "of zero or more."
                )

    def partition_shapes(self, header: Header) -> Mapping[Hashable, PartitionShape]:
        if header.layout != "column":
            return matrix_rows.stored_shapes(header)
        return dict.fromkeys(header.classes, PartitionShape(header.dtype, (), header.is_weighted))

    def rows_to_store(self) -> RangeStore:
        if self.header is None or self.header.layout != "classes":
            return self.buffer
        return self._matrix(self.header).by_class(scratch_for(self.spill))

    def restored_rows(self, key: Hashable, run: Run, header: Header) -> PartitionsByKey:
        if header.layout != "classes":
            return super().restored_rows(key, run, header)
        places = np.full(run.rows, header.classes.index(key), matrix_rows.truth_dtype(header))
        return matrix_rows.with_classes(run, places)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        super().restore(fields, arrays)
        marks, scores = (self.buffer[key].rows for key in (matrix_rows.TRUTH, matrix_rows.SCORES))
        require_stored(marks == scores, "its labels do not match its scores")

    def input_for(self, header: Header, scratch: Spill, names: Sequence[str]) -> TaskInput:
        if not header.has_weight:
            raise ZeroWeightsError
        task = self.task(header)
        if header.layout != "column":
            hows = [_with_labels(need.parameters, header, names) for need in self.needs]
            return TaskInput(task, *matrices.problems_of(hows, self._matrix(header), scratch))
        positives = {self.positive_of(need, header) for need in self.needs}
        return TaskInput(task, {positive: self.problem(header, positive) for positive in positives})

    def reduce(self, names: Sequence[str]) -> Any:
        header = self.header
        if header is None or header.layout == "column":
            return super().reduce(names)
        if not header.has_weight:
            raise ZeroWeightsError
        hows = [_with_labels(need.parameters, header, names) for need in self.needs]
        with scratch_for(self.spill) as scratch:
            done = column_groups.summaries(hows, self._matrix(header), scratch)
            problems, sums = matrices.problems_of(hows, self._matrix(header), scratch, done)
            task = self.task(header)
            results = {key: ranges.solve(task, problems[key], scratch) for key in problems}
        return Reduced(header, results | done, sums, names)

    def summary(self, reduced: Reduced, index: int) -> Result:
        need, header = self.needs[index], reduced.header
        if header.layout == "column":
            return reduced.results[self.positive_of(need, header)].values[index]
        if index in reduced.results:
            return reduced.results[index]
        return matrices.summary(
            _with_labels(need.parameters, header, reduced.names), index, reduced
        )

    def task(self, header: Header) -> RangeTask:
        return SweepTask(header, [need.parameters.formula for need in self.needs])

    def positive_of(self, need: Need, header: Header) -> int | None:
        """Which of the header's classes is positive, if any."""
        positive = need.positive.among(header.classes)
        return header.classes.index(positive) if positive in header.classes else None

    def problem(self, header: Header, positive: int | None) -> BinaryProblem:
        sides = Partition(), Partition()
        for index, label in enumerate(header.classes):
            sides[index != positive].runs.extend(self.buffer[label].runs)
        return BinaryProblem(*sides)

    @property
    def _classes(self) -> tuple[Any, ...]:
        return () if self.header is None else self.header.classes

    def _matrix(self, header: Header) -> MatrixRows:
        return MatrixRows(header, self._classes, self.buffer)


def _with_labels(how: Sweeping, header: Header, names: Sequence[str]) -> Sweeping:
    if header.layout == "classes" and how.needs_every_class:
        require_class_per_column("y_true", len(header.classes), header.columns)
    if header.layout != "classes" or how.labels is not None:
        return how
    return how._replace(labels=sorted_column_classes(sorted(header.classes), header.columns, names))
