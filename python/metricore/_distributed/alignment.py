"""Columns on Dask, cut so that the blocks of each partition hold the same rows.

A step that columns share must run once for all of them, since a second run may give its rows in
another order. Dask's optimizer may copy such a step for each column, and is then not used.
"""

from __future__ import annotations

import itertools
import math
import re
from typing import Any, TypeAlias

import numpy as np

from metricore._study.frames import is_a, take_rows

#: A delayed block for each partition, by the names of its columns. Several make a tuple.
Blocks: TypeAlias = dict[tuple[Any, ...], list[Any]]

# Tasks of the shuffles, on disk and between workers, that give rows in the order of their arrival.
_UNORDERED_SHUFFLE = re.compile(r"(?:zpartd|shuffle-transfer|hash-join-transfer)-\w+")


def is_lazy(column: Any) -> bool:
    return is_a(column, "dask.array", "Array") or _is_series(column)


def _is_series(column: Any) -> bool:
    return is_a(column, "dask.dataframe", "Series")


def blocks_of_frame(frame: Any) -> list[Any]:
    """Optimized, so that only the needed columns are read, unless that copies a shuffle."""
    blocks = list(frame.to_delayed())
    if (count := len(_shuffles(blocks[0]))) < 2:
        return blocks
    plain = list(frame.to_delayed(optimize_graph=False))
    return plain if count > len(_shuffles(plain[0])) else blocks


def aligned_blocks(columns: dict[Any, Any]) -> Blocks:
    """Arrays of known length are cut as the finest is. Others must be cut alike already."""
    lazy = {name: column for name, column in columns.items() if is_lazy(column)}
    if any(_is_series(column) or math.isnan(column.shape[0]) for column in lazy.values()):
        return _as_they_are_cut(columns)
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"The columns differ in length: {lengths}. Pass one value per row.")
    sizes = max((column.chunks[0] for column in lazy.values()), key=len)
    blocks: Blocks = {
        (name,): _of_array(column.rechunk({0: sizes})) if name in lazy else _cut(column, sizes)
        for name, column in columns.items()
    }
    return _in_one_order(blocks)


def _as_they_are_cut(columns: dict[Any, Any]) -> Blocks:
    counts = {name: _partition_count(column) for name, column in columns.items()}
    if len(set(counts.values())) > 1:
        raise ValueError(
            f"The columns differ in their number of partitions: {counts}. Pass columns of one "
            "DataFrame, or arrays whose chunk sizes are known (compute_chunk_sizes)."
        )
    series = {name: column for name, column in columns.items() if _is_series(column)}
    blocks: Blocks = {tuple(series): _of_series(*series.values())} if series else {}
    for name, column in columns.items():
        if name not in series:
            blocks[name,] = _of_array(column) if is_lazy(column) else _cut(column, [len(column)])
    return _in_one_order(blocks)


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
    """In its own type. An array would turn a NaN among text into "nan", or round large integers."""
    import dask

    spans = itertools.pairwise(itertools.accumulate(sizes, initial=0))
    return [dask.delayed(take_rows(column, np.arange(*span)), traverse=False) for span in spans]


def _in_one_order(blocks: Blocks) -> Blocks:
    """An array that was taken from a DataFrame has its own copy of that frame's shuffles."""
    (first, shuffles), *others = ((names[0], _shuffles(own[0])) for names, own in blocks.items())
    for name, own in others:
        if own != shuffles:
            raise ValueError(
                f"The columns {first!r} and {name!r} do not come out of the same Dask shuffle or "
                "merge, so their rows may be in different orders. Pass the DataFrame itself, or "
                "persist() it before taking its columns."
            )
    return blocks


def _shuffles(block: Any) -> set[str]:
    names = {key[0] if isinstance(key, tuple) else key for key in block.dask}
    return {name for name in map(str, names) if _UNORDERED_SHUFFLE.fullmatch(name)}
