"""Several metrics against one truth, sorted into the sets that can share their work."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._errors import refuse_parameter
from metricore._inputs import Coded, as_labels, as_weights
from metricore._inputs.arrays import Array
from metricore._named.candidates import score_each
from metricore._named.decisions import BOTH_CLASSES, Decisions, mark_positives
from metricore._named.entry import Entry, Evaluator, Truth
from metricore._targets import Labels, as_classes, is_sparse
from metricore._thresholds.rows import TwoClasses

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

    def __init__(self, truth: Truth, column_classes: Any = None) -> None:
        """``column_classes`` are what a model's columns stand for, where the model says so."""
        self.truth, self._column_classes = truth, column_classes
        self._binary_truths: dict[Any, Truth] = {}

    @functools.cached_property
    def classes(self) -> Array:
        return Labels(self.truth.y_true, "y_true").require_classes().classes

    @functools.cached_property
    def first_two(self) -> TwoClasses:
        """Unlike ``classes``, this takes no pass over the rows."""
        return TwoClasses(self.truth.y_true)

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
        entry, threshold = metric.entry, metric.threshold
        if threshold == "argmax":
            return entry, self.truth, Decisions(threshold, classes=self._classes_of_columns(entry))
        is_multilabel = self.truth.y_true.shape[1:] not in ((), (1,))
        if metric.pos_label is None and (threshold is None or is_multilabel):
            return entry, self.truth, Decisions(threshold)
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
        return entry, self._binary_truths[positive], Decisions(threshold, is_binary=True)

    def _classes_of_columns(self, entry: Entry) -> tuple[Any, ...]:
        """``labels`` may add classes that the rows lack, or choose some to average over."""
        if self._column_classes is not None:
            return tuple(np.asarray(self._column_classes).tolist())
        labels = entry.options.get("labels")
        listed = [] if labels is None else as_classes(labels).tolist()
        present = self.classes.tolist()
        if listed and isinstance(listed[0], str) != isinstance(present[0], str):
            refuse_parameter("labels", labels, f"classes like {present[0]!r}")
        return tuple(sorted({*present, *listed}))


class Panel:
    """The evaluators of a plan, as one."""

    def __init__(
        self, metrics: Sequence[SingleMetric], truth: Truth, column_classes: Any = None
    ) -> None:
        self._size = len(metrics)
        self.parts = [
            (task, task.evaluator(task.entries, task.truth))
            for task in Planner(truth, column_classes).plan(metrics)
        ]

    def score(self, y_pred: Any) -> list[float]:
        values = [0.0] * self._size
        for task, evaluator in self.parts:
            state = evaluator.read(task.decisions.of(y_pred))
            for index, position in enumerate(task.positions):
                values[position] = evaluator.finish(state, index)
        return values

    def score_columns(self, candidates: Array) -> Array:
        """A row per candidate and a column per metric."""
        has_threshold = any(task.decisions.threshold is not None for task, _ in self.parts)
        if has_threshold or candidates.ndim != 2:
            return score_each(candidates, self.score, self._size)
        values = np.empty((candidates.shape[-1], self._size))
        for task, evaluator in self.parts:
            values[:, task.positions] = evaluator.score_columns(candidates)
        return values


def read_truth(y_true: Any, sample_weight: Any, group: Any) -> Truth:
    groups = None if group is None else as_labels(group, "group")
    truth = y_true if is_sparse(y_true) else as_labels(y_true, "y_true")
    return Truth(truth, as_weights(sample_weight), groups)


def require_value_per_row(name: str, column: Any, y_true: Any) -> None:
    if column.ndim == 0:
        raise ValueError(f"{name} is a single value. Pass one value per row.")
    if column.shape[0] != y_true.shape[0]:
        raise ValueError(
            f"y_true and {name} differ in length: {y_true.shape[0]} and {column.shape[0]} rows. "
            "Pass one value per row in each."
        )


def check_truth(truth: Truth) -> None:
    """What no metric accepts, so that it need not wait for the first prediction."""
    for name, column in zip(Truth._fields, truth, strict=True):
        if column is None:
            continue
        require_value_per_row(name, column, truth.y_true)
        if column.shape[0] == 0:
            raise ValueError("y_true is empty. A metric needs at least one row.")
        if isinstance(column, np.ndarray) and column.ndim <= 2:
            _metricore.require_finite(column, name)


def own_copy(column: Any) -> Any:
    if isinstance(column, Coded):
        return Coded(column.codes.copy(), list(column.values))
    if is_sparse(column):
        return column.copy()
    return None if column is None else np.array(column)
