"""From scores to predicted labels, and from one-hot rows to classes."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from metricore import _metricore
from metricore._core.columns import Column, columns_at, is_matrix
from metricore._core.errors import InvalidParameterError, raise_bad_parameter
from metricore._core.inputs import Coded, as_numbers, as_scores
from metricore._core.inputs.arrays import Array, raise_if_any
from metricore._core.inputs.containers import is_a
from metricore._core.keywords import keyword
from metricore._core.labels import is_sparse, numbers_of
from metricore._metricore import classification as _core
from metricore._metricore import probability as _probability

#: One for all scores, or one for each column of multilabel scores.
NumericThreshold: TypeAlias = float | tuple[float, ...]
#: "argmax" is for a column per class: it predicts the class with the highest score.
Threshold: TypeAlias = NumericThreshold | Literal["argmax"]


#: The ``labels`` of a truth that says positive or not, which may lack one of them.
BOTH_CLASSES = np.array([False, True])


def checked_threshold(threshold: Any) -> Threshold:
    if isinstance(threshold, str) and threshold == "argmax":
        return "argmax"
    if is_a(threshold, "pandas", "Series") and [*threshold.index] != [*range(len(threshold))]:
        raise InvalidParameterError(
            f"{keyword('threshold')} has an index, but goes by position. Pass a list in the order "
            "of y_true's columns, such as threshold[y_true.columns].tolist()."
        )
    given = np.asarray(threshold).tolist() if hasattr(threshold, "__array__") else threshold
    is_per_label = isinstance(given, list | tuple) and len(given) > 0
    listed = given if is_per_label else [given]
    if not all(isinstance(own, numbers.Real) and own == own for own in listed):
        raise_bad_parameter(
            "threshold", threshold, "a real number, a list with one for each label, or 'argmax'"
        )
    checked = tuple(own.item() if isinstance(own, np.generic) else own for own in listed)
    return checked if is_per_label else checked[0]


def flagged(scores: Column, threshold: NumericThreshold) -> Array:
    """``scores >= threshold``, with no rounding of either side."""
    if isinstance(threshold, tuple):
        return _flagged_columns(scores, threshold)
    if isinstance(scores, Coded):
        flags: Array = np.array([value >= threshold for value in scores.values])[scores.codes]
        return flags
    values = np.asarray(scores)
    if values.dtype.kind == "f":
        flags = _flagged_floats(values, [threshold])
    elif values.dtype.kind == "b" or threshold in (math.inf, -math.inf):
        flags = values >= float(threshold)
    else:
        flags = values >= math.ceil(threshold)
    return flags


def _flagged_columns(scores: Column, thresholds: tuple[float, ...]) -> Array:
    if scores.shape[1:] != (len(thresholds),):
        raise ValueError(
            f"{keyword('threshold')} has length {len(thresholds)}, and y_pred has shape "
            f"{scores.shape}. Pass a threshold for each of its columns, or one number for all."
        )
    if not isinstance(scores, Coded) and scores.dtype.kind == "f":
        return _flagged_floats(np.asarray(scores), thresholds)
    columns = (flagged(columns_at(scores, [at]), own) for at, own in enumerate(thresholds))
    return np.hstack([*columns])


def _flagged_floats(scores: Array, thresholds: Sequence[float]) -> Array:
    """There is one threshold, or one for each column."""
    lowest = [*map(_rounded_up, thresholds)]
    is_turned = scores.ndim > 1 and scores.flags.f_contiguous
    cells = scores.T if is_turned else scores
    run = scores.size if len(lowest) == 1 else len(scores) if is_turned else 1
    while (flags := _core.flag_scores(cells.reshape(-1), lowest, run)) is None:
        _metricore.require_finite(scores, "y_pred")  # It passes only if the scores have changed.
    return flags.reshape(cells.shape).T if is_turned else flags.reshape(cells.shape)


def _rounded_up(threshold: float) -> float:
    nearest = float(threshold)
    return math.nextafter(nearest, math.inf) if nearest < threshold else nearest


def highest_columns(scores: Column) -> Array:
    matrix = np.asarray(numbers_of(scores))
    if matrix.dtype.kind == "f" and matrix.size:
        return _probability.highest_columns(matrix)
    best: Array = matrix.argmax(axis=1)  # The core's doubles would merge large integers.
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


def require_one_threshold(threshold: Threshold | None) -> None:
    """For a truth that is reduced to positive or not."""
    if isinstance(threshold, tuple):
        raise ValueError(
            f"{keyword('threshold')} is a list, which needs a column of y_true for each label, "
            "and no pos_label. With one class in each row, pass one number, or 'argmax'."
        )


def decide(y_pred: Any, threshold: NumericThreshold | None, is_binary: bool) -> Any:
    """``is_binary`` says that the truth is positive or not, which only one column can speak of."""
    if is_binary and is_matrix(y_pred):
        raise ValueError(
            f"y_pred has shape {np.shape(y_pred)}, and pos_label and threshold are for one column "
            "of scores. Pass that of the positive class."
        )
    return y_pred if threshold is None else flagged(as_scores(y_pred, "y_pred"), threshold)
