"""Columns on Dask, cut so that the blocks of each partition hold the same rows.

A step that columns share must run once for all of them, since a second run may give its rows in
another order. So they are computed together, and not optimized one by one.
"""

from __future__ import annotations

import itertools
import math
from typing import Any, TypeAlias

import numpy as np

from metricore._core.inputs.containers import is_a
from metricore._core.inputs.dask_columns import computed_twice, require_sorted_splits
from metricore._core.inputs.dask_plans import follows_partitioning, origins, shuffles_behind
from metricore._sources.frames import take_rows

#: Column names -> one delayed block per partition. A block of several columns is a tuple.
Blocks: TypeAlias = dict[tuple[Any, ...], list[Any]]

# Enough to show that a column's order changes from run to run.
_COMPARED_ROWS = 1000


def is_lazy(column: Any) -> bool:
    return is_a(column, "dask.array", "Array") or _is_series(column)


def _is_series(column: Any) -> bool:
    return is_a(column, "dask.dataframe", "Series")


def aligned_blocks(columns: dict[Any, Any]) -> Blocks:
    """Rechunks arrays of known length to match the finest. Others must be cut alike already."""
    lazy = {name: column for name, column in columns.items() if is_lazy(column)}
    _require_one_order(columns)
    if not all(map(_can_be_recut, lazy.values())):
        return _as_they_are_cut(columns)
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The columns differ in length: {lengths}. Pass one value per row.")
    chunks = [column.chunks[0] for column in lazy.values()]
    sizes = max(chunks, key=len, default=[max(lengths.values())])
    return {
        (name,): _of_array(column.rechunk({0: sizes})) if name in lazy else _cut(column, sizes)
        for name, column in columns.items()
    }


def _can_be_recut(column: Any) -> bool:
    return not (_is_series(column) or math.isnan(column.shape[0]) or follows_partitioning(column))


def _as_they_are_cut(columns: dict[Any, Any]) -> Blocks:
    counts = {name: _partition_count(column) for name, column in columns.items()}
    if len(set(counts.values())) > 1:
        raise ValueError(
            f"The columns differ in their number of partitions: {counts}. If they come from a "
            "DataFrame, pass that. Other arrays need known chunk sizes (compute_chunk_sizes)."
        )
    series = {name: column for name, column in columns.items() if _is_series(column)}
    blocks: Blocks = {tuple(series): _of_series(*series.values())} if series else {}
    for name, column in columns.items():
        if name not in series:
            blocks[name,] = _of_array(column) if is_lazy(column) else _cut(column, [len(column)])
    return blocks


def _partition_count(column: Any) -> int:
    if not is_lazy(column):
        return 1
    return int(column.npartitions if _is_series(column) else column.numblocks[0])


def _of_series(first: Any, *others: Any) -> list[Any]:
    if others:
        settings = {"meta": (None, object), "enforce_metadata": False, "align_dataframes": False}
        first = first.map_partitions(_together, *others, **settings)
    return list(first.to_delayed(optimize_graph=False))


def _together(*columns: Any) -> tuple[Any, ...]:
    return columns


def _of_array(column: Any) -> list[Any]:
    if column.ndim > 1:
        column = column.rechunk(dict.fromkeys(range(1, column.ndim), -1))
    return list(column.to_delayed(optimize_graph=False).ravel())


def _cut(column: Any, sizes: Any) -> list[Any]:
    """Keeps the column's type: NumPy turns a NaN among text into "nan", and rounds big integers."""
    import dask

    spans = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [dask.delayed(take_rows(column, np.arange(*span)), traverse=False) for span in spans]


def _require_one_order(columns: dict[Any, Any]) -> None:
    """Raises if the columns' rows may come in different orders.

    An array that was taken from a DataFrame has its own copy of that frame's steps.
    """
    behind = {name: shuffles_behind(c) if is_lazy(c) else set() for name, c in columns.items()}
    first, *others = columns
    for name in others:
        if behind[name] != behind[first] or len(behind[name]) > 1:
            raise ValueError(
                f"The columns {first!r} and {name!r} do not come out of the same Dask shuffle or "
                "merge, so their rows may be in different orders. Pass the DataFrame itself, or "
                "persist() it right after that step, before adding or taking columns."
            )
    arrays = {name: c for name, c in columns.items() if is_a(c, "dask.array", "Array")}
    if len(arrays) < len(columns) or len({frozenset(origins(c)) for c in arrays.values()}) > 1:
        for name, array in arrays.items():
            require_sorted_splits(array, f"The column {name!r}")
        heads = {f"The column {n!r}": [_of_array(c)[0][:_COMPARED_ROWS]] for n, c in arrays.items()}
        computed_twice(heads)
