"""A metric whose fixed side is ready: the inner loop of a search."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.inputs import as_labels
from metricore._core.inputs.arrays import Array, as_array
from metricore._named.decisions import Decisions
from metricore._named.entry import Truth
from metricore._named.matrices import is_matrix
from metricore._named.panel import Declared, Panel

if TYPE_CHECKING:
    from metricore._named.metric import Metric


class BoundMetric:
    """What `Metric.bind` returns: call it with a prediction.

    It has its own copy of the truth, pickles, and may be called from several threads at once.
    """

    __slots__ = ("_declared", "_panel", "_score", "_truth", "metric")

    def __init__(self, metric: Metric, truth: Truth, declared: Declared = Declared()) -> None:  # noqa: B008
        self.metric, self._truth, self._declared = metric, truth, declared
        self._panel = Panel(metric.members, truth, declared=declared)
        self._score = _quickest_call(metric, self._panel)

    def __call__(self, y_pred: Any) -> float:
        if getattr(y_pred, "ndim", 0) == 1 or not is_matrix(y_pred):
            return self._score(y_pred)
        value: float = self.metric.merge(self._panel.score(y_pred))
        return value

    def many(self, candidates: Any) -> Array:
        """The value of each column of a matrix, in either memory order.

        Where a prediction is itself a matrix, the candidates lie along a third axis.
        """
        matrix = as_array(as_labels(candidates, "candidates"))
        if matrix.ndim == 1 and len(getattr(candidates, "columns", ())) == 1:
            matrix = matrix[:, np.newaxis]  # Arrow hands over a table of one column as that column.
        rows = self._truth.y_true.shape[0]
        if matrix.ndim not in (2, 3) or len(matrix) != rows:
            raise ValueError(
                f"candidates has shape {matrix.shape}. Pass a matrix with the {rows} rows of "
                "y_true, and a column for each candidate."
            )
        values: Array = self.metric.merge(self._panel.score_columns(matrix).T)
        return values

    def __reduce__(self) -> tuple[Any, ...]:
        return BoundMetric, (self.metric, self._truth, self._declared)

    def __repr__(self) -> str:
        return f"<{self.metric!r} bound to {self._truth.y_true.shape[0]:,} rows>"


def _quickest_call(metric: Metric, panel: Panel) -> Callable[[Any], float]:
    (task, evaluator), *_ = panel.parts
    if metric.members != (metric,):
        return lambda y_pred: metric.merge(panel.score(y_pred))
    if task.decisions == Decisions():
        return evaluator.score
    return lambda y_pred: evaluator.score(task.decisions.of(y_pred))
