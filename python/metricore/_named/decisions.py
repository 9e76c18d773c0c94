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
from metricore._inputs import Coded, as_scores
from metricore._inputs.arrays import Array
from metricore._named.entry import Column
from metricore._targets import describe, is_text, numbers_of

#: "argmax" is for a column per class: it predicts the class with the highest score.
Threshold: TypeAlias = float | Literal["argmax"]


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
        if scores.shape[1:] not in ((), (1,)):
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


def positive_class(classes: Array, pos_label: Any) -> Any:
    """By default the greater of two. A lone class is positive only if it is 1."""
    if len(classes) > 2:
        raise ValueError(
            f"y_true has the classes {describe(classes)}, and pos_label and threshold are for two. "
            "Pass a column per class, or compare y_true with one class first."
        )
    found = classes.tolist()
    if pos_label is None:
        if len(found) == 1 and found[0] not in (0, 1, -1):
            raise ValueError(f"y_true has the one class {describe(classes)}. Set pos_label.")
        return found[-1] if len(found) == 2 else 1
    if pos_label not in found and (
        len(found) == 2 or isinstance(pos_label, str) != is_text(classes)
    ):
        raise ValueError(f"pos_label is {pos_label!r}. Pass one of {describe(classes)}.")
    return pos_label


def is_positive(y_true: Column, classes: Array, positive: Any) -> Array:
    found = classes.tolist()
    if positive not in found:
        return np.zeros(len(y_true), bool)
    if isinstance(y_true, Coded):
        marks: Array = np.array([value == positive for value in y_true.values])[y_true.codes]
    else:
        marks = np.asarray(y_true) == classes[found.index(positive)]
    return marks.reshape(-1)


def _flagged(scores: Column, threshold: float) -> Array:
    """``scores >= threshold``, with no rounding of either side."""
    if isinstance(scores, Coded):
        flags: Array = np.array([value >= threshold for value in scores.values])[scores.codes]
        return flags
    _metricore.require_finite(scores, "y_pred")
    values = np.asarray(scores)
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
    for column in matrix.T if not np.isfinite(matrix).all() else ():
        _metricore.require_finite(column, "y_pred")
    best = matrix.argmax(axis=1)
    if isinstance(classes[0], str):
        return Coded(best, list(classes))
    predicted: Array = np.array(classes)[best]
    return predicted
