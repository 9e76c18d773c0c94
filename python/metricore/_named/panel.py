"""Scoring predictions against one truth, with several metrics at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._core.cached import cached_property
from metricore._core.inputs import Coded, as_labels, as_weights
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.cells import declared_order
from metricore._core.inputs.column_names import names_of, places_by_name
from metricore._core.labels import is_sparse
from metricore._named.candidates import score_each
from metricore._named.class_columns import columns_at, rows_at, rows_without_padding
from metricore._named.entry import Evaluator, Truth
from metricore._named.matrices import are_logits, is_matrix, reads_class_columns
from metricore._named.planner import Planner, Task
from metricore._named.scales import declared_scale

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric

Parts = list[tuple[Task, Evaluator]]


class Declared(NamedTuple):
    """What the containers say beside their values."""

    #: Those of the columns of ``y_true``.
    names: tuple[Any, ...] = ()
    #: The ordered categories.
    scale: list[Any] | None = None

    @classmethod
    def of(cls, metrics: Sequence[SingleMetric], y_true: Any, y_pred: Any = None) -> Declared:
        if not any(metric.is_ordinal and "labels" not in metric.options for metric in metrics):
            return cls(names_of(y_true))
        return cls(names_of(y_true), declared_scale(*map(declared_order, (y_true, y_pred))))


class Panel:
    """The evaluators of a plan, as one. A matrix of predictions gets a plan of its own."""

    def __init__(
        self,
        metrics: Sequence[SingleMetric],
        truth: Truth,
        column_classes: Any = None,
        declared: Declared = Declared(),  # noqa: B008
    ) -> None:
        """``column_classes`` are what a model's columns stand for, where the model says so."""
        self._metrics, self._planner = metrics, Planner(truth)
        self._column_classes, self._declared = column_classes, declared
        self._for_matrices: dict[object, tuple[Array | None, Parts]] = {}

    @cached_property
    def parts(self) -> Parts:
        return self._parts(self._planner, self._metrics)

    def score(self, y_pred: Any) -> list[float]:
        y_pred, parts = self._for_matrix(y_pred) if is_matrix(y_pred) else (y_pred, self.parts)
        values = [0.0] * len(self._metrics)
        for task, evaluator in parts:
            state = evaluator.read(task.decisions.of(y_pred))
            for index, position in enumerate(task.positions):
                values[position] = evaluator.finish(state, index)
        return values

    def score_columns(self, candidates: Array) -> Array:
        """A row per candidate and a column per metric."""
        has_threshold = any(task.decisions.threshold is not None for task, _ in self.parts)
        if has_threshold or candidates.ndim != 2:
            return score_each(candidates, self.score, len(self._metrics))
        values = np.empty((candidates.shape[-1], len(self._metrics)))
        for task, evaluator in self.parts:
            values[:, task.positions] = evaluator.score_columns(candidates)
        return values

    def _parts(self, planner: Planner, metrics: Sequence[SingleMetric]) -> Parts:
        if (scale := self._declared.scale) is not None:
            metrics = [m.with_defaults(labels=scale) if m.is_ordinal else m for m in metrics]
        return [(task, task.evaluator(task.entries, task.truth)) for task in planner.plan(metrics)]

    def _for_matrix(self, y_pred: Any) -> tuple[Any, Parts]:
        names, planner = names_of(y_pred), self._planner
        if names and self._declared.names:
            y_pred = columns_at(
                as_labels(y_pred, "y_pred"), places_by_name(names, self._declared.names)
            )
        if not any(reads_class_columns(metric, planner.has_indicators) for metric in self._metrics):
            return y_pred, self.parts
        matrix = as_labels(y_pred, "y_pred")
        if not is_matrix(matrix) or len(matrix) != planner.truth.y_true.shape[0]:
            return matrix, self.parts  # The metric says what is wrong.
        count = matrix.shape[1]
        key = count, names, are_logits(matrix)
        if key not in self._for_matrices:
            listed = (self._column_classes, *(m.options.get("labels") for m in self._metrics))
            kept = rows_without_padding(planner.truth, count, listed)
            if kept is not None:
                planner = Planner(Truth(*(rows_at(column, kept) for column in planner.truth)))
            metrics = planner.for_matrix(self._metrics, matrix, names, self._column_classes)
            self._for_matrices[key] = kept, self._parts(planner, metrics)
        kept, parts = self._for_matrices[key]
        return rows_at(matrix, kept), parts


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
