"""Several metrics against one truth, sorted into the sets that can share their work."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._inputs import Coded, as_labels, as_weights
from metricore._inputs.arrays import Array
from metricore._named.decisions import Decisions, is_positive, positive_class
from metricore._named.entry import Entry, Truth
from metricore._targets import Labels

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric


class Task(NamedTuple):
    """Metrics that go to one evaluator, and their ``positions`` among all that were asked for."""

    positions: list[int]
    entries: list[Entry]
    truth: Truth
    decisions: Decisions


class Planner:
    """Reduces the truth to positive or not at most once, however many metrics want that."""

    def __init__(self, truth: Truth) -> None:
        self.truth = truth
        self._binary_truths: dict[Any, Truth] = {}

    @functools.cached_property
    def classes(self) -> Array:
        return Labels(self.truth.y_true, "y_true").require_classes().classes

    def plan(self, metrics: Sequence[SingleMetric]) -> list[Task]:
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
            classes = entry.options.get("labels")
            listed = self.classes.tolist() if classes is None else sorted(classes)
            return entry, self.truth, Decisions(threshold, classes=tuple(listed))
        if threshold is None and metric.pos_label is None:
            return entry, self.truth, Decisions()
        positive = positive_class(self.classes, metric.pos_label)
        if positive not in self._binary_truths:
            marks = is_positive(self.truth.y_true, self.classes, positive)
            self._binary_truths[positive] = self.truth._replace(y_true=marks)
        if "labels" in entry.parameters and "average" not in entry.parameters:
            entry = entry.with_options(labels=np.array([False, True]))
        return entry, self._binary_truths[positive], Decisions(threshold, is_binary=True)


class Panel:
    """The evaluators of a plan, as one."""

    def __init__(self, metrics: Sequence[SingleMetric], truth: Truth) -> None:
        self._size = len(metrics)
        self.parts = [
            (task, task.entries[0].evaluator(task.entries, task.truth))
            for task in Planner(truth).plan(metrics)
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
        values = np.empty((candidates.shape[-1], self._size))
        for task, evaluator in self.parts:
            if task.decisions.threshold is None and candidates.ndim == 2:
                values[:, task.positions] = evaluator.score_columns(candidates)
                continue
            for column, row in enumerate(values):
                state = evaluator.read(task.decisions.of(candidates[..., column]))
                row[task.positions] = [evaluator.finish(state, i) for i in range(len(task.entries))]
        return values


def read_truth(y_true: Any, sample_weight: Any, group: Any) -> Truth:
    groups = None if group is None else as_labels(group, "group")
    return Truth(as_labels(y_true, "y_true"), as_weights(sample_weight), groups)


def check_truth(truth: Truth) -> None:
    """What no metric accepts, so that it need not wait for the first prediction."""
    rows = len(truth.y_true)
    if rows == 0:
        raise ValueError("y_true is empty. A metric needs at least one row.")
    for name, column in zip(Truth._fields, truth, strict=True):
        if column is None:
            continue
        if len(column) != rows:
            raise ValueError(
                f"y_true has {rows} rows and {name} has {len(column)}. They must be equally long."
            )
        if not isinstance(column, Coded) and column.ndim == 1:
            _metricore.require_finite(column, name)


def own_copy(column: Any) -> Any:
    if isinstance(column, Coded):
        return Coded(column.codes.copy(), list(column.values))
    return None if column is None else np.array(column)
