"""A Dask task graph."""

from __future__ import annotations

import functools
import uuid
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

Node: TypeAlias = Any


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

    def persist(self, nodes: Sequence[Node]) -> Sequence[Any]:
        """Computes the nodes once, and returns the sources of a graph that uses their values."""
        import dask

        kept: Sequence[Any] = dask.persist(*self._delayed(nodes))
        return kept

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
