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
from metricore._statistics.ordered import matrices
from metricore._statistics.ordered.base import (
    OrderedStatistic,
    PartitionsByKey,
    PartitionShape,
    Reduced,
    TaskInput,
    split_by_class,
)
from metricore._statistics.ordered.columns import (
    Sweeping,
    require_class_per_column,
    require_marks,
    sweep_columns,
)
from metricore._statistics.ordered.header import Header, comparable_scores, exact_types
from metricore._statistics.ordered.ranges import BinaryProblem, RangeTask
from metricore._statistics.ordered.runs import Partition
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
        return matrices.read([need.parameters for need in self.needs], batch, np.asarray(scores))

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
            return matrices.partition_shapes(header)
        return dict.fromkeys(header.classes, PartitionShape(header.dtype, (), header.is_weighted))

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        super().restore(fields, arrays)
        marks, scores = (self.buffer[key].rows for key in (matrices.MARKS, matrices.SCORES))
        require_stored(marks == scores, "its labels do not match its scores")

    def input_for(self, header: Header, scratch: Spill, names: Sequence[str]) -> TaskInput:
        if not header.has_weight:
            raise ZeroWeightsError
        task = self.task(header)
        if header.layout != "column":
            hows = [_with_labels(need.parameters, header, names) for need in self.needs]
            return TaskInput(task, *matrices.problems_of(hows, header, self.buffer, scratch))
        positives = {self.positive_of(need, header) for need in self.needs}
        return TaskInput(task, {positive: self.problem(header, positive) for positive in positives})

    def summary(self, reduced: Reduced, index: int) -> Result:
        need, header = self.needs[index], reduced.header
        if header.layout == "column":
            return reduced.results[self.positive_of(need, header)].values[index]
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


def _with_labels(how: Sweeping, header: Header, names: Sequence[str]) -> Sweeping:
    if header.layout == "classes" and how.needs_every_class:
        require_class_per_column("y_true", len(header.classes), header.columns)
    if header.layout != "classes" or how.labels is not None:
        return how
    return how._replace(labels=sorted_column_classes(sorted(header.classes), header.columns, names))
