"""A Dask task graph, and the two shapes that every computation here has: a tree and a shuffle.

Tasks never change their arguments, so Dask may run any of them again after losing a worker.
"""

from __future__ import annotations

import functools
import itertools
import uuid
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

Node: TypeAlias = Any

_TREE_WIDTH = 8

# At most this many pieces per partition and shuffle stage, rather than one per output partition.
_SHUFFLE_WIDTH = 32


class Graph:
    """Tasks in a single graph layer: ``dask.delayed`` would take time quadratic in their number."""

    def __init__(self, sources: Sequence[Any]) -> None:
        """``sources`` are the delayed objects whose keys the tasks may use."""
        self._sources, self._token = sources, uuid.uuid4().hex
        self._tasks: dict[Node, Any] = {}

    def task(self, function: Callable[..., Any], *nodes: Any, **constants: Any) -> Node:
        """``function`` gets the value of each node, or list of nodes, and then the constants."""
        key = f"{getattr(function, '__name__', 'task').strip('_')}-{self._token}", len(self._tasks)
        self._tasks[key] = (functools.partial(function, **constants), *nodes)
        return key

    def shared(self, value: Any) -> Node:
        """A value that goes to each worker once, however many tasks use it."""
        return self.task(_shared, value=value)

    def tree(self, join: Callable[..., Any], nodes: Sequence[Node], *context: Node) -> Node:
        """Reduces the nodes to one. ``join(values, *context)`` gets adjacent nodes, in order."""
        while len(nodes) > 1:
            nodes = [self.task(join, some, *context) for some in _in_turns(nodes, _TREE_WIDTH)]
        return nodes[0]

    def shuffle(
        self,
        split: Callable[..., Sequence[Any]],
        join: Callable[..., Any],
        nodes: Sequence[Node],
        outputs: range,
        *context: Node,
        stage: int = 0,
    ) -> list[Node]:
        """A node for each output, joined from its pieces in the order of ``nodes``.

        ``split(value, *context, borders=, stage=)`` gives a piece for the outputs between each two
        borders. ``join(pieces)`` gives a value that can be split further.
        """
        width = min(len(outputs), _SHUFFLE_WIDTH)
        borders = [outputs.start + len(outputs) * piece // width for piece in range(width + 1)]
        splits = [self.task(split, node, *context, borders=borders, stage=stage) for node in nodes]
        joined = []
        for piece, (start, stop) in enumerate(itertools.pairwise(borders)):
            pieces = [self.task(_piece, node, number=piece) for node in splits]
            if stop - start == 1:
                joined.append(self.task(join, pieces))
            else:
                fewer = [self.task(join, some) for some in _in_turns(pieces, width)]
                own = range(start, stop)
                joined += self.shuffle(split, join, fewer, own, *context, stage=stage + 1)
        return joined

    def persist(self, nodes: Sequence[Node]) -> tuple[Graph, list[Node]]:
        """Computes the nodes once, and returns a new graph that uses their values in place."""
        import dask

        kept = dask.persist(*self._delayed(nodes))
        return Graph(kept), [each.key for each in kept]

    def restarted(self) -> Graph:
        return Graph(self._sources)

    def compute(self, node: Node) -> Any:
        """Runs on the scheduler that the user has set, or else on Dask's default."""
        return self._delayed([node])[0].compute()

    def _delayed(self, nodes: Sequence[Node]) -> list[Any]:
        from dask.delayed import Delayed
        from dask.highlevelgraph import HighLevelGraph

        layer = f"metricore-{self._token}"
        graph = HighLevelGraph.from_collections(layer, self._tasks, dependencies=self._sources)
        return [Delayed(node, graph, layer=layer) for node in nodes]


def _shared(value: Any) -> Any:
    return value


def _piece(pieces: Sequence[Any], number: int) -> Any:
    return pieces[number]


def _in_turns(nodes: Sequence[Node], width: int) -> list[list[Node]]:
    return [list(nodes[start : start + width]) for start in range(0, len(nodes), width)]
