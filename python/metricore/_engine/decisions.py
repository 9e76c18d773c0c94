"""From a model's output to what a statistic reads: one of its columns, or predicted labels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._core.class_columns import ClassColumns
from metricore._core.columns import Column
from metricore._core.inputs import Coded, as_numbers, as_scores
from metricore._core.inputs.arrays import Array
from metricore._core.labels import numbers_of
from metricore._core.thresholding import Threshold, decide, highest_columns
from metricore._statistics.ordered.columns import require_probabilities


class MatrixReading(NamedTuple):
    """How a metric takes a matrix with a column for each class."""

    columns: ClassColumns
    #: Whether ``y_true`` marks one column in each row, and stands for that column's number.
    is_one_hot: bool = False
    #: For a metric of one score: which of two columns is the positive class's.
    positive: int | None = None
    #: Whether that score is the difference of the two, as for logits.
    is_margin: bool = False

    def scores(self, matrix: Column, keeps_order: bool) -> Column:
        if self.positive is None:
            return matrix if keeps_order else self.columns.in_sorted_order(matrix)
        if self.is_margin:
            both = np.asarray(as_numbers(matrix, "y_pred"))
            _metricore.require_finite(both, "y_pred")
            ours, theirs = both[:, self.positive], both[:, 1 - self.positive]
            margins: Array = np.subtract(ours, theirs, dtype=np.float64)
            return margins
        require_probabilities(matrix)
        column = np.asarray(numbers_of(matrix))[:, self.positive]
        return Coded(column, matrix.values) if isinstance(matrix, Coded) else column


class Decisions(NamedTuple):
    """What turns a model's output into the input of a statistic."""

    threshold: Threshold | None = None
    #: Whether the truth was reduced to positive or not, which only one column can speak of.
    is_binary: bool = False
    reading: MatrixReading | None = None
    #: Whether the metric takes its columns in any order.
    keeps_order: bool = False

    def of(self, y_pred: Any) -> Any:
        if self.reading is not None:
            y_pred = self.reading.scores(as_scores(y_pred, "y_pred"), self.keeps_order)
        if self.threshold == "argmax":
            return _most_likely(as_scores(y_pred, "y_pred"), self.reading)
        return decide(y_pred, self.threshold, self.is_binary)


def _most_likely(scores: Column, reading: MatrixReading | None) -> Column:
    """Of tied classes, the first in sorted order."""
    if reading is None:
        raise ValueError(f"y_pred has shape {scores.shape}. Pass one column for each class.")
    classes, best = reading.columns.sorted_classes, highest_columns(scores)
    predicted: Column = (
        Coded(best, classes.tolist()) if classes.dtype.kind == "O" else classes[best]
    )
    return predicted
