"""The two options that every metric of classes has here: ``pos_label`` and ``threshold``.

Both are settled before a family sees the rows. The truth becomes whether a row is positive, and
scores become whether it is flagged.
"""

from __future__ import annotations

import math
import numbers
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from metricore import _metricore
from metricore._core.errors import refuse_parameter
from metricore._core.inputs import Coded, Numbers, as_numbers, as_scores
from metricore._core.inputs.arrays import Array, refuse_any
from metricore._core.labels import is_sparse, numbers_of
from metricore._metrics.thresholds.averages import require_probabilities
from metricore._metrics.thresholds.rows import TwoClasses
from metricore._named.class_columns import ClassColumns
from metricore._named.entry import Column

#: "argmax" is for a column per class: it predicts the class with the highest score.
Threshold: TypeAlias = float | Literal["argmax"]

#: The ``labels`` of such a truth, which may lack one of them.
BOTH_CLASSES = np.array([False, True])


class MatrixReading(NamedTuple):
    """How a metric takes a matrix with a column for each class."""

    columns: ClassColumns
    #: Whether ``y_true`` marks one column in each row, and stands for that column's number.
    is_one_hot: bool = False
    #: For a metric of one score: which of two columns is the positive class's.
    positive: int | None = None
    #: Whether that score is the difference of the two, as for logits.
    is_margin: bool = False

    def truth(self, y_true: Any) -> Any:
        return marked_columns(y_true) if self.is_one_hot else y_true

    def scores(self, matrix: Column, keeps_order: bool) -> Column:
        if self.positive is None:
            return matrix if keeps_order else self.columns.in_sorted_order(matrix)
        if self.is_margin:
            both = np.asarray(as_numbers(matrix, "y_pred"))
            _require_finite(both)
            ours, theirs = both[:, self.positive], both[:, 1 - self.positive]
            margins: Array = np.subtract(ours, theirs, dtype=np.float64)
            return margins
        require_probabilities(matrix)
        column = np.asarray(numbers_of(matrix))[:, self.positive]
        return Coded(column, matrix.values) if isinstance(matrix, Coded) else column


class Decisions(NamedTuple):
    """What turns a model's output into the input of a family."""

    threshold: Threshold | None = None
    #: Whether the truth was reduced to positive or not, which only one column can speak of.
    is_binary: bool = False
    reading: MatrixReading | None = None
    #: Whether the metric takes its columns in any order.
    keeps_order: bool = False

    def of(self, y_pred: Any) -> Any:
        if not self.is_binary and self.threshold is None and self.reading is None:
            return y_pred
        scores = as_scores(y_pred, "y_pred")
        if self.reading is not None:
            scores = self.reading.scores(scores, self.keeps_order)
        if self.threshold == "argmax":
            return _most_likely(scores, self.reading)
        if self.is_binary and scores.shape[1:] not in ((), (1,)):
            raise ValueError(
                f"y_pred has shape {scores.shape}, and pos_label and threshold are for one column "
                "of scores. Pass that of the positive class."
            )
        return scores if self.threshold is None else _flagged(scores, self.threshold)


def marked_columns(y_true: Any) -> Array:
    marks = np.asarray(as_numbers(y_true.toarray() if is_sparse(y_true) else y_true, "y_true"))
    is_marked = marks == 1
    is_one_hot = (is_marked.sum(axis=1) == 1) & (is_marked | (marks == 0)).all(axis=1)
    advice = "This metric needs one class in each row. For several labels a row, set threshold."
    refuse_any("y_true", ~is_one_hot, "not one-hot", advice)
    columns: Array = is_marked.argmax(axis=1)
    return columns


def checked_threshold(threshold: Any) -> Threshold:
    if isinstance(threshold, str) and threshold == "argmax":
        return "argmax"
    if not isinstance(threshold, numbers.Real) or threshold != threshold:
        refuse_parameter("threshold", threshold, "a real number, or 'argmax'")
    checked: float = threshold.item() if isinstance(threshold, np.generic) else threshold  # type: ignore[assignment]
    return checked


def mark_positives(classes: TwoClasses, pos_label: Any) -> Numbers:
    """Whether each row is of the class ``pos_label``, by default the higher one, as bits."""
    column, positive, negative, *_ = classes.rows(classes.column, None, pos_label)
    return _metricore.named.mark_positives(column, positive, negative)


def _flagged(scores: Column, threshold: float) -> Array:
    """``scores >= threshold``, with no rounding of either side."""
    if isinstance(scores, Coded):
        flags: Array = np.array([value >= threshold for value in scores.values])[scores.codes]
        return flags
    values = np.asarray(scores)
    _require_finite(values)
    if values.dtype.kind == "f":
        with np.errstate(over="ignore"):
            lowest = values.dtype.type(threshold)
        if float(lowest) < threshold:
            lowest = np.nextafter(lowest, values.dtype.type(math.inf))
        flags = values >= lowest
    elif values.dtype.kind == "b" or threshold in (math.inf, -math.inf):
        flags = values >= float(threshold)
    else:
        flags = values >= math.ceil(threshold)
    return flags


def _most_likely(scores: Column, reading: MatrixReading | None) -> Column:
    """Of tied classes, the first in sorted order."""
    if reading is None:
        raise ValueError(f"y_pred has shape {scores.shape}. Pass one column for each class.")
    classes, best = reading.columns.sorted_classes, highest_columns(scores)
    predicted: Column = (
        Coded(best, classes.tolist()) if classes.dtype.kind == "O" else classes[best]
    )
    return predicted


def highest_columns(scores: Column) -> Array:
    matrix = np.asarray(numbers_of(scores))
    _require_finite(matrix)
    best: Array = matrix.argmax(axis=1)
    return best


def _require_finite(scores: Array) -> None:
    if not np.isfinite(scores).all():
        _metricore.require_finite(scores, "y_pred")  # Slower, but it says where.
