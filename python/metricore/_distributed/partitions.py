"""The partitions of a Dask DataFrame, or of a dict of Dask arrays, with only the needed columns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from metricore._distributed.graph import Graph, Node
from metricore._named.frames import is_a
from metricore._named.request import Request

# A row's number is that of its partition times this, plus its place in the partition.
PARTITION_SPAN = 1 << 40


def is_on_dask(data: Any) -> bool:
    if isinstance(data, Mapping):
        return any(map(_is_dask_column, data.values()))
    return is_a(data, "dask.dataframe", "DataFrame")


def _is_dask_column(column: Any) -> bool:
    return is_a(column, "dask.array", "Array") or is_a(column, "dask.dataframe", "Series")


def locate(row: int) -> str:
    partition, place = divmod(row, PARTITION_SPAN)
    return f"row {place} of partition {partition}"


class Partitions:
    def __init__(self, data: Any, request: Request) -> None:
        self._names = None
        if isinstance(data, Mapping):
            columns = request.columns_of(data)
            self._names, self._blocks = list(columns), _aligned_blocks(columns)
            self._columns = columns
        else:
            names = list(request.columns_of(dict.fromkeys(data.columns, ())))
            self._columns = data[names]
            self._blocks = [self._columns.to_delayed()]

    def start(self) -> tuple[Graph, list[Node]]:
        """A new graph, and in it a table for each partition."""
        graph = Graph([block for blocks in self._blocks for block in blocks])
        keys = [[block.key for block in own] for own in zip(*self._blocks, strict=True)]
        if self._names is None:
            return graph, [key for (key,) in keys]
        return graph, [graph.task(_table, own, names=self._names) for own in keys]

    def load(self) -> Any:
        import dask

        return dask.compute(self._columns)[0]

    def nbytes(self) -> int:
        graph, tables = self.start()
        sizes = [graph.task(_size, table) for table in tables]
        return int(graph.compute(graph.task(sum, sizes)))


def _table(columns: list[Any], names: list[Any]) -> dict[Any, Any]:
    return dict(zip(names, columns, strict=True))


def _size(table: Any) -> int:
    from dask.sizeof import sizeof

    return int(sizeof(table))


def _aligned_blocks(columns: dict[Any, Any]) -> list[list[Any]]:
    """Arrays of known length are cut as the first is. Others must be cut alike already."""
    import dask.array

    lazy = {n: c if _is_dask_column(c) else dask.array.asarray(c) for n, c in columns.items()}
    if all(is_a(c, "dask.array", "Array") and not math.isnan(c.shape[0]) for c in lazy.values()):
        lengths = {name: len(column) for name, column in lazy.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"The columns differ in length: {lengths}. Pass one value per row.")
        chunks = max((column.chunks[0] for column in lazy.values()), key=len)
        lazy = {name: column.rechunk({0: chunks}) for name, column in lazy.items()}
    blocks = {name: _blocks_of_rows(column) for name, column in lazy.items()}
    counts = {name: len(own) for name, own in blocks.items()}
    if len(set(counts.values())) > 1:
        raise ValueError(
            f"The columns differ in their number of partitions: {counts}. Pass columns of one "
            "DataFrame, or arrays whose chunk sizes are known (compute_chunk_sizes)."
        )
    return list(blocks.values())


def _blocks_of_rows(column: Any) -> list[Any]:
    if not is_a(column, "dask.array", "Array"):
        return list(column.to_delayed())
    if column.ndim > 1:
        column = column.rechunk(dict.fromkeys(range(1, column.ndim), -1))
    return list(column.to_delayed().ravel())
