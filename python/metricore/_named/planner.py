"""Several metrics against one truth, sorted into the sets that can share their work."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from metricore._core.cached import cached_property
from metricore._core.errors import refuse_parameter
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.labels import Labels
from metricore._metrics.thresholds.rows import TwoClasses
from metricore._named.class_columns import ClassColumns
from metricore._named.decisions import BOTH_CLASSES, Decisions, mark_positives, marked_columns
from metricore._named.entry import Column, Entry, Evaluator, Truth
from metricore._named.matrices import (
    are_logits,
    columns_for,
    reads_class_columns,
    with_columns,
)

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric


class Task(NamedTuple):
    """Metrics that go to one evaluator, and their ``positions`` among all that were asked for."""

    positions: list[int]
    entries: list[Entry]
    truth: Truth
    decisions: Decisions

    @property
    def evaluator(self) -> type[Evaluator]:
        return self.entries[0].evaluator


class Planner:
    """Reduces the truth to positive or not at most once, however many metrics want that."""

    def __init__(self, truth: Truth) -> None:
        self.truth = truth
        self.has_indicators = not is_one_column(truth.y_true)
        self._binary_truths: dict[Any, Truth] = {}

    @cached_property
    def classes(self) -> Array:
        return Labels(self.truth.y_true, "y_true").require_classes().classes

    @cached_property
    def first_two(self) -> TwoClasses:
        """Unlike ``classes``, this takes no pass over the rows."""
        return TwoClasses(self.truth.y_true)

    @cached_property
    def _one_hot(self) -> Planner:
        return Planner(self.truth._replace(y_true=marked_columns(self.truth.y_true)))

    def for_matrix(
        self, metrics: Sequence[SingleMetric], matrix: Column, names: Sequence[Any], labels: Any
    ) -> list[SingleMetric]:
        """The metrics, each with its reading of a column for each class."""
        count = matrix.shape[1]
        takes_logits = any(metric.input == "raw_scores" for metric in metrics)
        may_be_logits = are_logits(matrix)
        if count == 2:
            self.require_one_positive_class(metrics)

        def fitted(metric: SingleMetric) -> SingleMetric:
            if not reads_class_columns(metric, self.has_indicators):
                return metric
            if not self.has_indicators:
                columns = columns_for(metric, self.classes.tolist(), count, names, labels)
            elif self.truth.y_true.shape[1:] == (count,):
                columns = ClassColumns(tuple(range(count)), "numbers")
            else:
                raise ValueError(
                    f"y_true has shape {self.truth.y_true.shape} and y_pred {matrix.shape}. Pass "
                    "one column for each class in both."
                )
            # Columns with other names than the classes' may be the scores of two models.
            is_one_model = not names or columns.basis in ("names", "labels")
            has_logits = takes_logits or (may_be_logits and is_one_model)
            return with_columns(metric, columns, self.has_indicators, has_logits)

        return list(map(fitted, metrics))

    def require_one_positive_class(self, metrics: Sequence[SingleMetric]) -> None:
        """Left to themselves, some functions take 1 as positive, and others the higher class."""
        unset = {m.default_positive: m.name for m in metrics if m.default_positive is not None}
        if len(unset) < 2 or self.truth.y_true.ndim != 1:
            return
        low, high = self.first_two.classes
        if low == 1 != high and len(self.classes) == 2:
            raise ValueError(
                f"y_true has the classes {[low, high]}. By default {unset['one']} takes {low} as "
                f"positive, and {unset['higher']} takes {high}. Set pos_label."
            )

    def plan(self, metrics: Sequence[SingleMetric]) -> list[Task]:
        self.require_one_positive_class(metrics)
        tasks: dict[object, Task] = {}
        for position, metric in enumerate(metrics):
            metric.check_roles(self.truth.sample_weight, self.truth.group)
            entry, truth, decisions = self._settle(metric)
            key = entry.evaluator, id(truth), decisions
            task = tasks.setdefault(key, Task([], [], truth, decisions))
            task.positions.append(position)
            task.entries.append(entry)
        return list(tasks.values())

    def _settle(self, metric: SingleMetric) -> tuple[Entry, Truth, Decisions]:
        entry, threshold, reading = metric.entry, metric.threshold, metric.reading
        if reading is not None and reading.is_one_hot and self.has_indicators:
            return self._one_hot._settle(metric)
        is_as_given = threshold in (None, "argmax") or self.has_indicators
        if metric.pos_label is None and is_as_given:
            keeps_order = reading is not None and entry.takes_unsorted_columns
            return entry, self.truth, Decisions(threshold, False, reading, keeps_order)
        positive = metric.pos_label
        if positive is None:
            self.first_two.require_evident_positive()
            positive = 1
        elif isinstance(positive, str) != isinstance(self.first_two.classes[0], str):
            refuse_parameter("pos_label", positive, f"a class like {self.first_two.classes[0]!r}")
        if positive not in self._binary_truths:
            marks = mark_positives(self.first_two, positive)
            self._binary_truths[positive] = self.truth._replace(y_true=marks)
        if "labels" in entry.parameters and "average" not in entry.parameters:
            entry = entry.with_options(labels=BOTH_CLASSES)
        return entry, self._binary_truths[positive], Decisions(threshold, True, reading)
