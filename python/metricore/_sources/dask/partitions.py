"""The partitions of a Dask DataFrame, or of a dict of Dask arrays, with only the needed columns."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from metricore._core.inputs.containers import is_a
from metricore._core.inputs.dask_columns import joined
from metricore._core.inputs.dask_plans import partitions_of, shuffles_behind
from metricore._sources.dask.alignment import Blocks, aligned_blocks, is_lazy
from metricore._sources.dask.graph import Graph, Node
from metricore._sources.source import Kinds, PartitionedSource

# How many partitions are computed at once when all their results return to this process.
_PARTITIONS_AT_ONCE = 16


def is_on_dask(data: Any) -> bool:
    if isinstance(data, Mapping):
        return any(map(is_lazy, data.values()))
    return is_a(data, "dask.dataframe", "DataFrame")


class DaskSource(PartitionedSource):
    cluster = "Dask"

    def __init__(self, data: Any) -> None:
        is_dict = isinstance(data, Mapping)
        super().__init__(data if is_dict else sys.modules["pandas"].DataFrame(columns=data.columns))
        self._data = data

    def partitions(self, columns: Iterable[Any]) -> DaskPartitions:
        return DaskPartitions(self._data, columns)

    def load(self, columns: Iterable[Any], *, kinds: Kinds | None = None) -> dict[Any, Any]:
        return self.partitions(columns).load()

    def column_groups(self, kinds: Kinds) -> Iterator[tuple[list[Any], Any]]:
        for table in self.partitions(kinds).column_by_column() if kinds else ():
            yield list(table), table

    def estimated_bytes(self, columns: Iterable[Any]) -> int:
        return self.partitions(columns).nbytes()


class DaskPartitions:
    """The named columns as one table per partition, with the rows of all columns aligned."""

    def __init__(self, data: Any, names: Iterable[Any]) -> None:
        self._data, self._names = data, list(names)
        self._blocks: Blocks
        if isinstance(data, Mapping):
            self._blocks = aligned_blocks({name: data[name] for name in self._names})
        else:
            self._blocks = {(): partitions_of(data[self._names])}

    def start(self, some: slice = slice(None)) -> tuple[Graph, list[Node]]:
        """A new graph, and its node for the table of each partition in ``some``."""
        chosen = [blocks[some] for blocks in self._blocks.values()]
        graph = Graph([block for blocks in chosen for block in blocks])
        keys = [[block.key for block in own] for own in zip(*chosen, strict=True)]
        if not isinstance(self._data, Mapping):
            return graph, [key for (key,) in keys]
        return graph, [graph.task(_table, own, names=list(self._blocks)) for own in keys]

    def load(self) -> dict[Any, Any]:
        return self._load(self._names)

    def nbytes(self) -> int:
        graph, tables = self.start()
        sizes = [graph.task(_size, table) for table in tables]
        return int(graph.compute(graph.task(sum, sizes)))

    def mapped(self, function: Callable[..., Any]) -> Iterator[Any]:
        """``function(table, partition=number)`` of each partition, in order."""
        self._persist_shuffles()
        count = len(next(iter(self._blocks.values())))
        for first in range(0, count, _PARTITIONS_AT_ONCE):
            graph, tables = self.start(slice(first, first + _PARTITIONS_AT_ONCE))
            nodes = [
                graph.task(function, table, partition=n) for n, table in enumerate(tables, first)
            ]
            yield from graph.compute(graph.task(list, nodes))

    def column_by_column(self) -> Iterator[dict[Any, Any]]:
        """Each column with all of its rows, as a table of its own."""
        is_persisted = self._persist_shuffles()
        for name in self._names:
            yield self._load([name]) if is_persisted else DaskPartitions(self._data, [name]).load()

    def _persist_shuffles(self) -> bool:
        """Persists the blocks if they come from a shuffle, and returns whether it did.

        Two runs of a shuffle may order rows differently, so all reads must share one run.
        """
        import dask

        is_shuffled = any(shuffles_behind(blocks[0]) for blocks in self._blocks.values())
        if is_shuffled:
            (self._blocks,) = dask.persist(self._blocks)
        return is_shuffled

    def _load(self, names: list[Any]) -> dict[Any, Any]:
        graph, tables = self.start()
        parts = graph.compute(graph.task(list, [graph.task(_take, t, names=names) for t in tables]))
        # A column that is in memory stays in its own type.
        own = self._data if isinstance(self._data, Mapping) else {}
        return {
            name: own[name] if name in own and not is_lazy(own[name]) else joined(blocks)
            for name, blocks in zip(names, zip(*parts, strict=True), strict=True)
        }


def _table(blocks: list[Any], names: list[tuple[Any, ...]]) -> dict[Any, Any]:
    table: dict[Any, Any] = {}
    for own, block in zip(names, blocks, strict=True):
        table.update(zip(own, block if len(own) > 1 else [block], strict=True))
    return table


def _take(table: Any, names: list[Any]) -> list[Any]:
    return [table[name] for name in names]


def _size(table: Any) -> int:
    from dask.sizeof import sizeof

    return int(sizeof(table))
