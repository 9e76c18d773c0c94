"""From scores to predicted labels, and from one-hot rows to classes."""

from __future__ import annotations

import math
import numbers
from typing import Any, Literal, TypeAlias

import numpy as np

from metricore import _metricore
from metricore._core.columns import Column, is_matrix
from metricore._core.errors import raise_bad_parameter
from metricore._core.inputs import Coded, as_numbers, as_scores
from metricore._core.inputs.arrays import Array, raise_if_any
from metricore._core.keywords import keyword
from metricore._core.labels import is_sparse, numbers_of
from metricore._metricore import classification as _core

#: "argmax" is for a column per class: it predicts the class with the highest score.
Threshold: TypeAlias = float | Literal["argmax"]


#: The ``labels`` of a truth that says positive or not, which may lack one of them.
BOTH_CLASSES = np.array([False, True])


def checked_threshold(threshold: Any) -> Threshold:
    if isinstance(threshold, str) and threshold == "argmax":
        return "argmax"
    if not isinstance(threshold, numbers.Real) or threshold != threshold:
        raise_bad_parameter("threshold", threshold, "a real number, or 'argmax'")
    checked: float = threshold.item() if isinstance(threshold, np.generic) else threshold  # type: ignore[assignment]
    return checked


def flagged(scores: Column, threshold: float) -> Array:
    """``scores >= threshold``, with no rounding of either side."""
    if isinstance(scores, Coded):
        flags: Array = np.array([value >= threshold for value in scores.values])[scores.codes]
        return flags
    values = np.asarray(scores)
    if values.dtype.kind == "f":
        flags = _flagged_floats(values, threshold)
    elif values.dtype.kind == "b" or threshold in (math.inf, -math.inf):
        flags = values >= float(threshold)
    else:
        flags = values >= math.ceil(threshold)
    return flags


def _flagged_floats(scores: Array, threshold: float) -> Array:
    lowest = float(threshold)
    if lowest < threshold:
        lowest = math.nextafter(lowest, math.inf)
    is_turned = scores.ndim > 1 and scores.flags.f_contiguous
    cells = scores.T if is_turned else scores
    while (flags := _core.flag_scores(cells.reshape(-1), lowest)) is None:
        _metricore.require_finite(scores, "y_pred")  # It passes only if the scores have changed.
    return flags.reshape(cells.shape).T if is_turned else flags.reshape(cells.shape)


def highest_columns(scores: Column) -> Array:
    matrix = np.asarray(numbers_of(scores))
    _metricore.require_finite(matrix, "y_pred")
    best: Array = matrix.argmax(axis=1)
    return best


def marked_columns(y_true: Any) -> Array:
    marks = np.asarray(as_numbers(y_true.toarray() if is_sparse(y_true) else y_true, "y_true"))
    is_marked = marks == 1
    is_one_hot = (is_marked.sum(axis=1) == 1) & (is_marked | (marks == 0)).all(axis=1)
    advice = (
        "This metric needs one class in each row. "
        f"For several labels a row, set {keyword('threshold')}."
    )
    raise_if_any("y_true", ~is_one_hot, "not one-hot", advice)
    columns: Array = is_marked.argmax(axis=1)
    return columns


def decide(y_pred: Any, threshold: float | None, is_binary: bool) -> Any:
    """``is_binary`` says that the truth is positive or not, which only one column can speak of."""
    if is_binary and is_matrix(y_pred):
        raise ValueError(
            f"y_pred has shape {np.shape(y_pred)}, and pos_label and threshold are for one column "
            "of scores. Pass that of the positive class."
        )
    return y_pred if threshold is None else flagged(as_scores(y_pred, "y_pred"), threshold)
