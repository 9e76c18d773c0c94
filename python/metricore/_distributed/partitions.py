"""The partitions of a Dask DataFrame, or of a dict of Dask arrays, with only the needed columns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from metricore._distributed.alignment import aligned_blocks, blocks_of_frame, is_lazy
from metricore._distributed.graph import Graph, Node
from metricore._study.frames import is_a
from metricore._study.request import Request

# A row's number is that of its partition times this, plus its place in the partition.
PARTITION_SPAN = 1 << 40


def is_on_dask(data: Any) -> bool:
    if isinstance(data, Mapping):
        return any(map(is_lazy, data.values()))
    return is_a(data, "dask.dataframe", "DataFrame")


def locate(row: int) -> str:
    partition, place = divmod(row, PARTITION_SPAN)
    return f"row {place} of partition {partition}"


class Partitions:
    def __init__(self, data: Any, request: Request) -> None:
        if isinstance(data, Mapping):
            self._columns = request.columns_of(data)
            self._blocks = aligned_blocks(self._columns)
        else:
            self._columns = data[list(request.columns_of(dict.fromkeys(data.columns, ())))]
            self._blocks = {(): blocks_of_frame(self._columns)}

    def start(self) -> tuple[Graph, list[Node]]:
        """A new graph, and in it a table for each partition."""
        graph = Graph([block for blocks in self._blocks.values() for block in blocks])
        keys = [[block.key for block in own] for own in zip(*self._blocks.values(), strict=True)]
        if not isinstance(self._columns, Mapping):
            return graph, [key for (key,) in keys]
        return graph, [graph.task(_table, own, names=list(self._blocks)) for own in keys]

    def load(self) -> Any:
        graph, tables = self.start()
        parts = graph.compute(graph.task(list, tables))
        if not isinstance(self._columns, Mapping):
            return _joined(parts)
        return {
            name: _joined([part[name] for part in parts]) if is_lazy(column) else column
            for name, column in self._columns.items()
        }

    def nbytes(self) -> int:
        graph, tables = self.start()
        sizes = [graph.task(_size, table) for table in tables]
        return int(graph.compute(graph.task(sum, sizes)))


def _table(blocks: list[Any], names: list[tuple[Any, ...]]) -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    for own, block in zip(names, blocks, strict=True):
        table.update(zip(own, block if len(own) > 1 else [block], strict=True))
    return table


def _size(table: Any) -> int:
    from dask.sizeof import sizeof

    return int(sizeof(table))


def _joined(blocks: list[Any]) -> Any:
    if is_a(blocks[0], "pandas", "Series", "DataFrame"):
        from dask.dataframe.dispatch import concat

        return concat(blocks, uniform=True)
    return (np.ma if any(map(np.ma.isMaskedArray, blocks)) else np).concatenate(blocks)
