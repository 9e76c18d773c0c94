"""What the shape of a Dask graph says about the order of its rows.

A shuffle, as in a merge, gives rows in their order of arrival, so two runs of it pair the wrong
rows. Tasks are known here only by what they depend on, and by the form of their keys: partition
``i`` of a step has the key ``(step, i)``.
"""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

GraphStep: TypeAlias = Hashable


class GraphPlan:
    """A graph's steps, and how the tasks of each step depend on those of earlier steps."""

    def __init__(self, graph: Mapping[Any, Any]) -> None:
        from dask.core import get_dependencies

        graph = dict(graph)
        self._sizes = Counter(map(_step, graph))
        self._inputs: dict[GraphStep, set[GraphStep]] = {step: set() for step in self._sizes}
        # Pairs of a step and its input step. In a gather, one task uses several input tasks. In a
        # scatter, several tasks use the same input task. A barrier is a gather that is not a
        # partition.
        self._gathers: set[tuple[GraphStep, GraphStep]] = set()
        self._scatters: set[tuple[GraphStep, GraphStep]] = set()
        self._barriers: set[GraphStep] = set()
        used: dict[GraphStep, set[Any]] = defaultdict(set)
        self._needs: dict[GraphStep, dict[Any, set[Any]]] = defaultdict(dict)
        for key in graph:
            step, needs = _step(key), get_dependencies(graph, key) - {key}
            for source, count in Counter(map(_step, needs)).items():
                self._inputs[step] |= {source} - {step}
                if count > 1:
                    self._gathers.add((step, source))
                    if key in (step, (step,)):
                        self._barriers.add(step)
            self._scatters |= {(step, _step(need)) for need in needs & used[step]}
            used[step] |= needs
            self._needs[step][key] = needs
        self._users = Counter(source for inputs in self._inputs.values() for source in inputs)
        self._row_steps, self._row_edges = self._follow_rows()

    @property
    def sources(self) -> set[GraphStep]:
        return {step for step, inputs in self._inputs.items() if not inputs}

    @property
    def row_sources(self) -> set[GraphStep]:
        return self.sources & self._row_steps

    @property
    def shuffles(self) -> frozenset[GraphStep]:
        """The steps that redistribute rows. Merely splitting or joining partitions keeps order."""
        if not self._gathers & self._row_edges:
            return frozenset()
        return frozenset(
            step
            for step, source in self._row_edges
            if (step, source) in self._scatters or source in self._barriers
        )

    @property
    def split_partitions(self) -> set[Any]:
        """The keys of the partitions whose rows go on to several tasks of one step."""
        found: set[Any] = set()
        for step, source in self._scatters & self._row_edges:
            uses = Counter(need for _, need in self._links(step, source))
            found |= {need for need, count in uses.items() if count > 1}
        return found

    @property
    def keeps_order(self) -> bool:
        """Whether rows move only between neighbouring partitions, as when their borders move."""
        moves = (self._gathers | self._scatters) & self._row_edges
        return all(self._are_in_order(step, source) for step, source in moves)

    def _are_in_order(self, step: GraphStep, source: GraphStep) -> bool:
        """Whether later partitions of ``step`` never use earlier partitions of ``source``."""
        links = self._links(step, source)
        if not all(_is_partition(key) for link in links for key in link):
            return False
        numbers = sorted((key[1], need[1]) for key, need in links)
        return all(before[1] <= after[1] for before, after in itertools.pairwise(numbers))

    def _links(self, step: GraphStep, source: GraphStep) -> list[tuple[Any, Any]]:
        tasks = self._needs[step].items()
        return [(key, need) for key, needs in tasks for need in needs if _step(need) == source]

    @property
    def has_broadcast(self) -> bool:
        """Whether all partitions use one source of a single task, such as a merge's small table."""
        scattered = {source for _, source in self._scatters}
        return any(self._sizes[step] == 1 for step in self.sources & scattered)

    @property
    def has_fork(self) -> bool:
        """Whether two steps share an input step, other than a source of a single task."""
        return any(
            users > 1 and (self._inputs[step] or self._sizes[step] > 1)
            for step, users in self._users.items()
        )

    def _follow_rows(self) -> tuple[set[GraphStep], set[tuple[GraphStep, GraphStep]]]:
        """The steps and edges that rows come from: in ``x - x.mean()``, ``x`` but not the mean."""
        waiting = [step for step in self._sizes if not self._users[step]]
        steps, edges = set(waiting), set()
        while waiting:
            step = waiting.pop()
            inputs = self._inputs[step]
            sources = {source for source in inputs if self._sizes[source] > 1} or inputs
            edges |= {(step, source) for source in sources}
            waiting += sources - steps
            steps |= sources
        return steps, edges


def origins(collection: Any) -> Mapping[Any, Any]:
    """The graph of each frame or other source that ``collection`` is, or was made from.

    An array's own operations keep each row in its place, and are layers on top of these.
    """
    from dask.highlevelgraph import HighLevelGraph

    graph = collection.__dask_graph__()
    if not isinstance(graph, HighLevelGraph):
        return {None: graph}
    return {name: graph.layers[name] for name, needs in graph.dependencies.items() if not needs}


def shuffles_behind(collection: Any) -> set[frozenset[GraphStep]]:
    """The shuffle steps of each of the collection's `origins` that has any."""
    return {GraphPlan(graph).shuffles for graph in origins(collection).values()} - {frozenset()}


def follows_partitioning(array: Any) -> bool:
    """Whether the order of its rows may depend on how its frame was cut into partitions.

    That is so after a merge with a small table, and Dask cuts the frame anew for each array.
    """
    return any(GraphPlan(graph).has_broadcast for graph in origins(array).values())


def partitions_of(frame: Any) -> list[Any]:
    """A delayed object for each partition of a DataFrame or Series, with its rows intact.

    Dask's optimizer reads only the needed columns. But where two steps share an input, it may give
    each a copy with its own order or partitions. So it is used only where that cannot happen.
    """
    if GraphPlan(frame.__dask_graph__()).has_fork:
        optimized = GraphPlan(frame.optimize(fuse=False).__dask_graph__())
        if len(optimized.row_sources) > 1 or optimized.shuffles:
            return list(frame.to_delayed(optimize_graph=False))
    return list(frame.to_delayed())


def _is_partition(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) == 2 and isinstance(key[1], int)


def _step(key: Any) -> GraphStep:
    step: GraphStep = key[0] if isinstance(key, tuple) else key
    return step
