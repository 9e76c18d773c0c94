"""The executor that works on Dask, with the scheduler that the user has set."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from metricore._engine.executors.partitioned import (
    Join,
    Partitioned,
    Split,
    stage_borders,
)
from metricore._sources.dask.graph import Graph, Node
from metricore._sources.dask.partitions import DaskSource
from metricore._sources.source import PARTITION_SPAN, Kinds

T = TypeVar("T")
U = TypeVar("U")

_TREE_WIDTH = 8


@contextlib.contextmanager
def read(
    source: DaskSource, kinds: Kinds, function: Callable[[Any, int], T], preview: Callable[[T], U]
) -> Iterator[tuple[Partitioned[T], Partitioned[U]]]:
    """``function(table, first_row)`` of each partition, persisted."""
    graph, tables = source.partitions(kinds).start()
    shared = graph.shared(partial(_of_partition, function))
    nodes = [graph.task(_call, shared, table, partition=n) for n, table in enumerate(tables)]
    yield _persisted(graph, nodes, preview)


def each(source: DaskSource, kinds: Kinds, function: Callable[[Any, int], T]) -> Iterator[T]:
    """The same values in turn, in this process."""
    return source.partitions(kinds).mapped(partial(_of_partition, function))


class _OnDask(Partitioned[T]):
    """``build`` adds the tasks of its values to a graph on ``sources``, and gives their nodes."""

    def __init__(
        self, sources: Sequence[Any], build: Callable[[Graph], list[Node]], count: int
    ) -> None:
        self._sources, self._build, self._count = sources, build, count

    def __len__(self) -> int:
        return self._count

    def map(self, function: Callable[[T], U]) -> Partitioned[U]:
        def build(graph: Graph) -> list[Node]:
            shared = graph.shared(function)
            return [graph.task(_call, shared, node) for node in self._build(graph)]

        return _OnDask(self._sources, build, self._count)

    def shuffle(self, split: Split[T], join: Join[T], outputs: int) -> Partitioned[T]:
        def build(graph: Graph) -> list[Node]:
            shared = graph.shared(split), graph.shared(join)
            return _shuffled(graph, *shared, self._build(graph), range(outputs), 0)

        return _OnDask(self._sources, build, outputs)

    def persist(self, preview: Callable[[T], U]) -> tuple[Partitioned[T], Partitioned[U]]:
        graph = Graph(self._sources)
        return _persisted(graph, self._build(graph), preview)

    def reduce(self, join: Join[T]) -> T:
        graph = Graph(self._sources)
        nodes, shared = self._build(graph), graph.shared(join)
        while len(nodes) > 1:
            nodes = [graph.task(_call, shared, some) for some in _in_turns(nodes, _TREE_WIDTH)]
        value: T = graph.compute(nodes[0])
        return value


def _persisted(
    graph: Graph, nodes: list[Node], preview: Callable[[Any], U]
) -> tuple[Partitioned[Any], Partitioned[U]]:
    kept = graph.persist(nodes)
    values: Partitioned[Any] = _OnDask(kept, lambda _: [each.key for each in kept], len(kept))
    return values, values.map(preview)


def _shuffled(
    graph: Graph, split: Node, join: Node, nodes: list[Node], outputs: range, stage: int
) -> list[Node]:
    borders, joined = stage_borders(outputs), []
    splits = [graph.task(_split, split, node, borders=borders, stage=stage) for node in nodes]
    for number, (start, stop) in enumerate(itertools.pairwise(borders)):
        pieces = [graph.task(_piece, node, number=number) for node in splits]
        if stop - start == 1:
            joined.append(graph.task(_call, join, pieces))
        else:
            fewer = [graph.task(_call, join, some) for some in _in_turns(pieces, len(borders) - 1)]
            joined += _shuffled(graph, split, join, fewer, range(start, stop), stage + 1)
    return joined


def _call(function: Callable[..., T], value: Any, **constants: Any) -> T:
    return function(value, **constants)


def _of_partition(function: Callable[[Any, int], T], table: Any, partition: int) -> T:
    return function(table, partition * PARTITION_SPAN)


def _split(split: Split[T], value: T, borders: list[int], stage: int) -> Sequence[T]:
    return split(value, borders, stage)


def _piece(pieces: Sequence[T], number: int) -> T:
    return pieces[number]


def _in_turns(nodes: list[Node], width: int) -> list[list[Node]]:
    return [nodes[start : start + width] for start in range(0, len(nodes), width)]
