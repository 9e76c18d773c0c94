"""Tables of any size and library, joined and cut into batches of about one size.

A batch is an Arrow table, whose schema says more than its columns do, or else a dict of columns.
"""

from __future__ import annotations

import copy
import itertools
import math
import sys
from collections.abc import Generator, Iterable, Sequence
from typing import Any

import numpy as np

from metricore._core.inputs.arrays import dtype_holding
from metricore._core.inputs.containers import is_a
from metricore._core.inputs.list_columns import as_vectors
from metricore._core.inputs.roles import as_python, kind_of_value
from metricore._sources.frames import missing_rows, take_rows

# A Python object and the pointer to it. And the least that a cell takes while it is worked on.
_OBJECT_BYTES, _LEAST_CELL_BYTES = 40, 4


def in_batches(tables: Iterable[Any], batch_bytes: float) -> Generator[Any]:
    """The same rows in the same order. Only small tables whose types are the same are joined."""
    held: list[Any] = []
    size, types = 0.0, None
    for table in tables:
        if not (rows := count_rows(table)):
            continue
        row_bytes, own_types = count_bytes(table) / rows, _types(table)
        step = max(1, int(min(batch_bytes / row_bytes, rows)))
        for start in range(0, rows, step):
            own_size = min(step, rows - start) * row_bytes
            if held and (own_types != types or 2 * own_size >= batch_bytes):
                yield join_tables(held)
                held, size = [], 0
            held.append(table if step == rows else _cut(table, slice(start, start + step)))
            size, types = size + own_size, own_types
            if 2 * size >= batch_bytes:
                yield join_tables(held)
                held, size = [], 0
    if held:
        yield join_tables(held)


def count_rows(table: Any) -> int:
    if not isinstance(table, dict):
        return len(table)
    lengths = {name: len(column) for name, column in table.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The columns differ in length: {lengths}. Pass one value per row.")
    return max(lengths.values(), default=0)


def count_bytes(table: Any) -> int:
    return sum(max(_bytes_of(c), _LEAST_CELL_BYTES * len(c)) for c in _columns(table).values())


def kinds_of_cells(table: Any) -> dict[Any, str]:
    """That of each column's first value, such as "text" or "date". Lists and nulls have none."""
    kinds = {}
    for name, column in _columns(table).items():
        if len(getattr(column, "shape", ())) > 1:
            continue
        kind = _kind_at(column, 0)
        if kind in ("missing (null)", "NaN"):
            kind = _kind_at(column, int(missing_rows(column).argmin()))
        if kind not in ("missing (null)", "NaN", "infinite", "unreadable"):
            kinds[name] = kind
    return kinds


def _kind_at(column: Any, row: int) -> str:
    cells = _values(_cut_column(column, slice(row, row + 1)))
    return kind_of_value(as_python(next(iter(cells))))


def copied(table: Any) -> Any:
    """For a table whose owner may fill the same memory with the next one."""
    columns = {name: _copied(column) for name, column in _columns(table).items()}
    if isinstance(table, dict):
        return columns
    return sys.modules["pyarrow"].table(columns, metadata=table.schema.metadata)


def _copied(column: Any) -> Any:
    if _has_mutable_cells(column):
        return [*map(copy.copy, column)]
    if isinstance(column, np.ndarray | list) or is_a(column, "pandas", "DataFrame"):
        return column.copy()
    if is_a(column, "pyarrow", "ChunkedArray"):
        return sys.modules["pyarrow"].concat_arrays(column.chunks)
    every_row = np.arange(len(column))
    if is_a(column, "pandas", "Series"):  # Its own copy, or take of all rows, may share memory.
        return sys.modules["pandas"].Series(column.array.take(every_row), dtype=column.dtype)
    return take_rows(column, every_row)


def _has_mutable_cells(column: Any) -> bool:
    """As when each is a row of one matrix."""
    is_of_objects = isinstance(column, list) or _type_of(column)[1] is np.dtypes.ObjectDType
    return is_of_objects and bool({list, np.ndarray} & {*map(type, column)})


def join_tables(tables: Sequence[Any]) -> Any:
    if len(tables) == 1:
        return tables[0]
    if not isinstance(tables[0], dict) and all(_types(t) == _types(tables[0]) for t in tables):
        return sys.modules["pyarrow"].concat_tables(tables)
    each = [*map(_columns, tables)]
    return {name: _join_columns([columns[name] for columns in each]) for name in each[0]}


def _join_columns(pieces: list[Any]) -> Any:
    first = pieces[0]
    if all(_type_of(piece) == _type_of(first) for piece in pieces):
        if is_a(first, "pandas", "Series", "DataFrame"):
            return sys.modules["pandas"].concat(pieces, ignore_index=True)
        if is_a(first, "polars", "Series", "DataFrame"):
            return sys.modules["polars"].concat(pieces)
        if is_a(first, "pyarrow", "Array", "ChunkedArray"):
            chunks = [chunk for piece in pieces for chunk in getattr(piece, "chunks", [piece])]
            return sys.modules["pyarrow"].chunked_array(chunks, first.type)
        if is_a(first, "torch", "Tensor"):
            return sys.modules["torch"].cat(pieces)
        if isinstance(first, np.ndarray):
            return (np.ma if np.ma.isMaskedArray(first) else np).concatenate(pieces)
    elif all(_has_plain_numbers(p) and p.shape[1:] == first.shape[1:] for p in pieces):
        arrays = [*map(np.asarray, pieces)]
        return np.concatenate(arrays, dtype=dtype_holding(*arrays))
    return [*itertools.chain.from_iterable(map(_values, pieces))]


def _has_plain_numbers(column: Any) -> bool:
    dtype = getattr(column, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf" and not np.ma.isMaskedArray(column)


def _values(column: Any) -> Any:
    if isinstance(column, np.ndarray) and column.dtype.kind in "mM":
        return column  # As Python's, nanoseconds would be plain integers.
    ways = (getattr(column, name, None) for name in ("to_pylist", "to_list", "tolist"))
    return next(filter(None, ways), lambda: column)()


def _columns(table: Any) -> dict[Any, Any]:
    if isinstance(table, dict):
        return table
    return dict(zip(table.column_names, table.columns, strict=True))


def _types(table: Any) -> Any:
    return [*map(_type_of, table.values())] if isinstance(table, dict) else (table.schema,)


def _type_of(column: Any) -> tuple[Any, ...]:
    is_arrow = is_a(column, "pyarrow", "Array", "ChunkedArray")
    dtype = column.type if is_arrow else getattr(column, "dtype", None)
    return type(column), type(dtype), dtype, tuple(getattr(column, "shape", ()))[1:]


def _bytes_of(column: Any) -> int:
    if is_a(column, "polars", "Series", "DataFrame"):
        return int(column.estimated_size())
    is_struct = is_a(getattr(column, "type", None), "pyarrow", "StructType")
    if is_struct and (vectors := as_vectors(column)) is not None:  # Sparse ones will be filled in.
        return 8 * math.prod(vectors.shape)
    if _has_mutable_cells(column):
        return _OBJECT_BYTES * sum(len(c) if hasattr(c, "__len__") else 1 for c in column)
    is_of_objects = getattr(getattr(column, "dtype", None), "kind", "") == "O"
    size = int(getattr(column, "nbytes", 0))
    return max(size, _OBJECT_BYTES * len(column)) if is_of_objects or not size else size


def _cut(table: Any, rows: slice) -> Any:
    if not isinstance(table, dict):
        return table[rows]
    return {name: _cut_column(column, rows) for name, column in table.items()}


def _cut_column(column: Any, rows: slice) -> Any:
    return (column.iloc if hasattr(column, "iloc") else column)[rows]
