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
from metricore._errors import refuse_parameter
from metricore._inputs import Coded, Numbers, as_scores
from metricore._inputs.arrays import Array
from metricore._named.entry import Column
from metricore._targets import numbers_of
from metricore._thresholds.rows import TwoClasses

#: "argmax" is for a column per class: it predicts the class with the highest score.
Threshold: TypeAlias = float | Literal["argmax"]

#: The ``labels`` of such a truth, which may lack one of them.
BOTH_CLASSES = np.array([False, True])


class Decisions(NamedTuple):
    """What turns a model's output into the input of a family."""

    threshold: Threshold | None = None
    #: Whether the truth was reduced to positive or not, which only one column can speak of.
    is_binary: bool = False
    #: Those of the columns, for "argmax".
    classes: tuple[Any, ...] = ()

    def of(self, y_pred: Any) -> Any:
        if not self.is_binary and self.threshold is None:
            return y_pred
        scores = as_scores(y_pred, "y_pred")
        if self.threshold == "argmax":
            return _most_likely(scores, self.classes)
        if self.is_binary and scores.shape[1:] not in ((), (1,)):
            raise ValueError(
                f"y_pred has shape {scores.shape}, and pos_label and threshold are for one column "
                "of scores. Pass that of the positive class."
            )
        return scores if self.threshold is None else _flagged(scores, self.threshold)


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


def _most_likely(scores: Column, classes: tuple[Any, ...]) -> Column:
    """Of tied classes, the first."""
    if scores.shape[1:] != (len(classes),):
        raise ValueError(
            f"y_pred has shape {scores.shape}, and y_true has {len(classes)} classes. "
            "Pass one column for each class, in sorted order."
        )
    matrix = np.asarray(numbers_of(scores))
    _require_finite(matrix)
    best = matrix.argmax(axis=1)
    if isinstance(classes[0], str):
        return Coded(best, list(classes))
    predicted: Array = np.array(classes)[best]
    return predicted


def _require_finite(scores: Array) -> None:
    if not np.isfinite(scores).all():
        _metricore.require_finite(scores, "y_pred")  # Slower, but it says where.
