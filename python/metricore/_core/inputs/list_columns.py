"""Finds the `Vectors` in each library's columns of lists, tensors and Spark ML vectors.

None of those libraries is imported here: an object of theirs means that it is loaded already.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.inputs.containers import is_a, is_missing
from metricore._core.inputs.vectors import SparseLayout, Vectors

# Spark stores a vector as a struct of these. Its type is 0 if it is sparse, and 1 if it is dense.
_SPARK_FIELDS = ["type", "size", "indices", "values"]
_SPARK_MODULES = ("pyspark.ml.linalg", "pyspark.mllib.linalg")

_ARROW_LISTS = ("ListType", "LargeListType", "ListViewType", "LargeListViewType")
_SEQUENCES = (list, tuple, np.ndarray)


def as_vectors(column: Any) -> Vectors | None:
    """None for any other column."""
    if isinstance(column, Vectors):
        return column
    if isinstance(column, _SEQUENCES):
        return _of_objects(column)
    if is_a(column, "pyarrow", "Array", "ChunkedArray"):
        return _of_arrow(column)
    if is_a(column, "polars", "Series"):
        return _of_polars(column)
    if is_a(column, "pandas", "Series") and column.dtype.kind == "O":
        if is_a(column.array, "pandas.arrays", "ArrowExtensionArray"):
            return _of_arrow(column.array.__arrow_array__())
        return _of_objects(column.to_numpy()) if column.dtype == object else None
    return None


def _of_spark(
    column: Any, fields: list[Any], lists: Callable[[Any], Vectors | None]
) -> Vectors | None:
    """From a column for each of Spark's fields. ``lists`` finds the lists in one of those."""
    values = lists(fields[3])
    if values is None or not (is_sparse := np.asarray(fields[0]) == 0).any():
        return None if values is None else replace(values, column=column)
    if (indices := lists(fields[2])) is None:
        return None
    layout = SparseLayout(is_sparse, _whole(fields[1]), indices.counts, _whole(indices.entries))
    return replace(values, column=column, sparse=layout)


def _whole(numbers: Any) -> Array:
    """A null becomes -1, which is neither a size nor an index."""
    floats = np.asarray(numbers).astype(np.float64)
    return np.where((np.abs(floats) < 2**53) & (floats == np.trunc(floats)), floats, -1).astype(int)


def _of_arrow(column: Any) -> Vectors | None:
    kind = getattr(column.type, "storage_type", column.type)
    if not kind.num_fields:
        return None
    import pyarrow.compute as pc
    from pyarrow import types

    stored = column if kind == column.type else column.cast(kind)
    if types.is_struct(kind) and [field.name for field in kind] == _SPARK_FIELDS:
        fields = [pc.struct_field(stored, name) for name in _SPARK_FIELDS]
        return _of_spark(column, fields, _of_arrow)
    is_fixed = types.is_fixed_size_list(kind)
    if not (is_fixed or is_a(kind, "pyarrow", *_ARROW_LISTS)) or types.is_map(kind):
        return None
    if is_fixed and not stored.null_count:
        counts = np.broadcast_to(kind.list_size, len(stored))
    else:
        counts = np.asarray(pc.list_value_length(stored).fill_null(0))
    is_null = np.asarray(stored.is_null()) if stored.null_count else np.zeros(len(stored), bool)
    tensor = None
    if is_a(column.type, "pyarrow", "FixedShapeTensorType"):
        shape = column.type.shape
        tensor = shape, column.type.permutation or [*range(len(shape))]
    entries = pc.list_flatten(stored)
    if not entries.null_count and (
        types.is_floating(entries.type) or types.is_integer(entries.type)
    ):
        entries = np.asarray(entries)
    return Vectors(column, entries, counts, is_null, tensor=tensor)


def _of_polars(column: Any) -> Vectors | None:
    if column.dtype.is_numeric():
        return None
    if hasattr(column.dtype, "ext_storage"):  # Only Arrow knows how its tensors are laid out.
        return _of_arrow(column.to_arrow()) if column.dtype.ext_storage().is_nested() else None
    if is_a(column.dtype, "polars", "Struct") and column.struct.fields == _SPARK_FIELDS:
        return _of_spark(column, [*map(column.struct.field, _SPARK_FIELDS)], _of_polars)
    if not is_a(column.dtype, "polars", "List", "Array"):
        return None
    lists = column.list if is_a(column.dtype, "polars", "List") else column.arr
    lengths = lists.len().fill_null(0)
    # Exploding a row without entries would give a null.
    entries = (column if lengths.min() else column.filter(lengths > 0)).explode()
    if not entries.null_count() and entries.dtype.is_float():
        entries = entries.to_numpy()
    return Vectors(column, entries, lengths.to_numpy(), column.is_null().to_numpy())


def _of_objects(cells: Any) -> Vectors | None:
    """The first cell that is not null decides. A tuple may be one value, as a key of two parts."""
    if isinstance(cells, np.ndarray) and (cells.dtype != object or cells.ndim != 1):
        return None
    first = next((cell for cell in cells if not _is_null(cell)), None)
    if isinstance(first, (float, int, str, tuple)):
        return None
    if _spark_fields(first) is not None:
        fields = (_spark_fields(cell) or (1, None, None, cell) for cell in cells)
        return _of_spark(cells, [*map(_objects, zip(*fields, strict=True))], _of_cells)
    if not _is_list(first):
        return None
    # NumPy reads a whole list of equally long rows as it is.
    is_plain = not isinstance(cells, np.ndarray) and _are_lists(cells)
    return None if is_plain and len({*map(len, cells)}) == 1 else _of_cells(cells)


def _of_cells(cells: Any) -> Vectors:
    rows, is_null = cells, np.zeros(len(cells), bool)
    if not _are_lists(cells):
        is_null = np.fromiter(map(_is_null, cells), bool, len(cells))
        rows = [c if _is_list(c) else [c] for c in itertools.compress(cells, ~is_null)]
    counts = np.zeros(len(cells), np.int64)
    counts[~is_null] = np.fromiter(map(len, rows), np.int64, len(rows))
    return Vectors(cells, _end_to_end(rows), counts, is_null)


def _end_to_end(rows: Sequence[Any]) -> Any:
    """Arrays of numbers keep their dtype."""
    if {*map(type, rows)} == {np.ndarray}:
        forms = {(row.dtype, row.shape[1:]) for row in rows}
        if len(forms) == 1:
            return np.concatenate(rows)
    return [*itertools.chain.from_iterable(rows)]


def _spark_fields(cell: Any) -> tuple[Any, ...] | None:
    """Of pyspark's own vector, or of the dict that pandas makes of a stored one."""
    if isinstance(cell, dict):
        return tuple(cell.values()) if [*cell] == _SPARK_FIELDS else None
    for module in filter(sys.modules.__contains__, _SPARK_MODULES):
        if is_a(cell, module, "DenseVector"):
            return 1, None, None, cell.toArray()
        if is_a(cell, module, "SparseVector"):
            return 0, cell.size, cell.indices, cell.values
    return None


def _are_lists(cells: Any) -> bool:
    return {*map(type, cells)} <= {list, tuple} or all(map(_is_list, cells))


def _is_list(cell: Any) -> bool:
    return isinstance(cell, _SEQUENCES) and getattr(cell, "ndim", 1) > 0


def _is_null(cell: Any) -> bool:
    return not hasattr(cell, "__len__") and is_missing(cell)


def _objects(cells: Sequence[Any]) -> Array:
    return np.fromiter(cells, object, len(cells))
