"""From the arguments of a ranking metric to what the core reads."""

from __future__ import annotations

from typing import Any

from metricore._core.inputs import Numbers, as_numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.sparse import as_rows
from metricore._core.labels import is_sparse


def dense_lists(y_true: Any, fewest_items: int = 2) -> Numbers:
    gains = as_numbers(y_true, "y_true")
    _require_lists(gains.shape, fewest_items)
    return gains


def dense_or_sparse_lists(
    y_true: Any, fewest_items: int = 2
) -> Numbers | tuple[Array, Array, Numbers, int]:
    if not is_sparse(y_true):
        return dense_lists(y_true, fewest_items)
    _require_lists(y_true.shape, fewest_items)
    rows = as_rows(y_true, "y_true")
    return rows.indptr, rows.indices, as_numbers(rows.data, "y_true"), rows.shape[1]


def _require_lists(shape: tuple[int, ...], fewest_items: int) -> None:
    if len(shape) != 2 or shape[1] < fewest_items:
        raise ValueError(
            f"y_true has shape {shape}. Pass a matrix with a row for each ranking and a column "
            f"for each item, {fewest_items} or more. Write a single ranking as [y_true]."
        )
