"""Named columns of equal length, and the few ways in which their rows are moved."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array, dtype_holding
from metricore._core.labels import numbers_of
from metricore._metricore.named import SlicedRows

#: Arrays with one or more values per row, or `Coded` columns. They are never changed in place.
Rows: TypeAlias = dict[str, Any]


def count(rows: Rows) -> int:
    return len(next(iter(rows.values()), ()))


def nbytes(rows: Rows) -> int:
    return sum(
        np.dtype(c.dtype).itemsize * math.prod(c.shape) for c in map(numbers_of, rows.values())
    )


def mapped(function: Callable[[Any], Any], rows: Rows) -> Rows:
    """``function`` gets each array, and the codes of each coded column."""
    return {
        name: column.with_codes(function(column.codes))
        if isinstance(column, Coded)
        else function(column)
        for name, column in rows.items()
    }


def take(rows: Rows, which: slice | Array) -> Rows:
    return mapped(lambda column: column[which], rows)


def concatenate(parts: Sequence[Rows]) -> Rows:
    """A column that a part lacks is filled with 1 if it is ``sample_weight``, and else with 0."""
    parts = [part for part in parts if count(part)]
    if len(parts) == 1:
        return parts[0]
    return {
        name: _joined(
            [
                part[name] if name in part else np.full(count(part), name == "sample_weight")
                for part in parts
            ]
        )
        for name in {name: None for part in parts for name in part}
    }


def _joined(columns: list[Any]) -> Array | Coded:
    is_plain = not any(isinstance(column, Coded) for column in columns)
    if is_plain and (dtype := dtype_holding(*columns)).kind != "O":
        return np.concatenate(columns, dtype=dtype)
    first = columns[0]
    if all(isinstance(c, Coded) and c.values == first.values for c in columns):
        return Coded(np.concatenate([column.codes for column in columns]), first.values)
    code_of: dict[Any, int] = {}
    codes = []
    for column in columns:
        own, values = used_values(column)
        renumbered = [code_of.setdefault(value, len(code_of)) for value in values]
        codes.append(np.array(renumbered, np.min_scalar_type(len(code_of)))[own])
    return Coded(np.concatenate(codes), list(code_of))


def used_values(column: Array | Coded) -> tuple[Array, list[Any]]:
    """Codes, and the values that they stand for, without any value that no row has."""
    if not isinstance(column, Coded):
        distinct, codes = np.unique(column, return_inverse=True)
        return codes.reshape(column.shape), distinct.tolist()
    is_used = np.zeros(len(column.values), bool)
    is_used[column.codes] = True
    if is_used.all():
        return column.codes, column.values
    values = [column.values[code] for code in np.flatnonzero(is_used).tolist()]
    return (np.cumsum(is_used) - 1)[column.codes], values


def in_stretches(parts: Iterable[Rows], most_bytes: float) -> Iterator[Rows]:
    """The same rows in the same order, with small parts joined and large ones cut."""
    stretch: list[Rows] = []
    size = 0
    for part in parts:
        length = count(part)
        step = length if nbytes(part) <= most_bytes else int(length * most_bytes / nbytes(part))
        for start in range(0, length, max(step, 1)):
            piece = take(part, slice(start, start + max(step, 1)))
            if stretch and size + nbytes(piece) > most_bytes:
                yield concatenate(stretch)
                stretch, size = [], 0
            stretch.append(piece)
            size += nbytes(piece)
    if stretch:
        yield concatenate(stretch)


def arranged(sliced: SlicedRows, column: Any) -> Any:
    """A column or a matrix, with the rows of each slice together."""
    if isinstance(column, Coded):
        return column.with_codes(arranged(sliced, column.codes))
    if sliced.are_adjacent():
        return np.asarray(column)
    if column.ndim != 1:
        flat = column.reshape(len(column), -1)
        return np.stack([arranged(sliced, part) for part in flat.T]).T.reshape(column.shape)
    if column.dtype == np.float16:  # The core would widen it.
        return sliced.arrange(column.view(np.uint16)).view(np.float16)
    return sliced.arrange(column)
