"""The columns of one evaluation, once they are read, and ways to take parts of them."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from metricore import _metricore
from metricore._core.errors import raise_empty
from metricore._core.inputs import Coded, Numbers, as_labels, as_weights
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.list_columns import as_vectors
from metricore._core.labels import is_sparse, numbers_of

Column: TypeAlias = "Numbers | Coded"


class Truth(NamedTuple):
    """The side of an evaluation that all predictions are held against."""

    y_true: Column
    sample_weight: Numbers | None = None
    group: Column | None = None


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


def require_same_columns(name: str, earlier: int, later: int) -> None:
    if earlier != later:
        raise ValueError(
            f"The number of columns in {name} is {later}, and in earlier rows it is {earlier}. "
            "Pass the same columns in all batches."
        )


def check_truth(truth: Truth) -> None:
    """What no metric accepts, so that it need not wait for the first prediction."""
    for name, column in zip(Truth._fields, truth, strict=True):
        if column is None:
            continue
        require_value_per_row(name, column, truth.y_true)
        if column.shape[0] == 0:
            raise_empty("y_true")
        if isinstance(column, np.ndarray) and column.ndim <= 2:
            _metricore.require_finite(column, name)


def check_columns(y_true: Column, y_pred: Column) -> None:
    """For a metric whose kernel does not check both columns."""
    check_truth(Truth(y_true))
    require_value_per_row("y_pred", y_pred, y_true)
    if y_pred.ndim <= 2:
        _metricore.require_finite(numbers_of(y_pred), "y_pred")


def own_copy(column: Any) -> Any:
    if isinstance(column, Coded):
        return column.with_codes(column.codes.copy())
    if is_sparse(column):
        return column.copy()
    return None if column is None else np.array(column)


def is_matrix(values: Any) -> bool:
    """Whether it is dense and has several columns, without converting it."""
    if type(values) is np.ndarray and values.ndim == 1 and not values.dtype.hasobject:
        return False  # The usual case, in a call that may take only a microsecond.
    if isinstance(values, list | tuple):
        row: Any = values[0] if values else None
        return hasattr(row, "__len__") and not isinstance(row, str | bytes) and len(row) > 1
    shape: Any = getattr(as_vectors(values) or values, "shape", ())
    return len(shape) == 2 and shape[1] > 1 and not is_sparse(values)


def columns_at(scores: Column, places: list[int]) -> Column:
    if places == [*range(scores.shape[1])]:
        return scores
    if isinstance(scores, Coded):
        return Coded(scores.codes[:, places], scores.values)
    return np.asarray(scores)[:, places]


def rows_at(column: Any, rows: Array | slice | None) -> Any:
    if column is None or rows is None:
        return column
    if isinstance(column, Coded):
        return column.with_codes(column.codes[rows])
    return np.asarray(column)[rows]
