"""Scoring predictions against one truth, with several metrics at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore._core.cached import cached_property
from metricore._core.class_columns import rows_without_padding
from metricore._core.columns import Truth, columns_at, is_matrix, rows_at
from metricore._core.inputs import as_labels
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.cells import declared_order
from metricore._core.inputs.column_names import names_of, places_by_name
from metricore._core.results import Result, as_plain_result, with_positive_first
from metricore._core.scales import declared_scale
from metricore._engine.candidates import score_each
from metricore._engine.evaluator import Evaluator
from metricore._engine.matrices import are_logits, reads_class_columns
from metricore._engine.planner import Planner, Task

if TYPE_CHECKING:
    from metricore._engine.single import SingleMetric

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


class MetricSet:
    """The evaluators of all tasks, as one. A matrix of predictions gets a plan of its own."""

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

    def results(self, y_pred: Any) -> list[Result]:
        y_pred, parts = self._for_matrix(y_pred) if is_matrix(y_pred) else (y_pred, self.parts)
        results: list[Result] = [None] * len(self._metrics)
        for task, evaluator in parts:
            own = evaluator.results(task.decisions.of(y_pred), range(len(task.positions)))
            for position, result in zip(task.positions, own, strict=True):
                results[position] = with_positive_first(result) if task.is_turned else result
        return results

    def score(self, y_pred: Any) -> list[Any]:
        return [*map(as_plain_result, self.results(y_pred))]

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
        return [
            (task, Evaluator(task.specs, planner.truth_for(task))) for task in planner.plan(metrics)
        ]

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
