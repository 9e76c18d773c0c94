"""The executor that works on Dask. It computes each partition of the source once.

Each partition becomes a partial result, which stays on its worker while their schemas merge. Then
bounded states reduce in a tree, grouped ones shuffle by group, and ordered ones by score range.
Where there are many slices, the small ones are shuffled by slice and scored whole.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from metricore._core.columns import is_matrix
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._engine.batches.partial import STATEFUL_SLICES, PartialResult, States
from metricore._engine.batches.parts import SlicedPart, read_part
from metricore._engine.batches.plan import Plan, SliceScores
from metricore._engine.batches.schema import Schema
from metricore._engine.executors.dask_ranges import Sized, score_by_range
from metricore._engine.executors.local import Foldable
from metricore._engine.tables.request import Request
from metricore._sources.dask.graph import Graph, Node
from metricore._sources.dask.partitions import DaskSource
from metricore._sources.source import PARTITION_SPAN, Kinds
from metricore._statistics.base import State
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.hashed import split_by_hash
from metricore._statistics.store.rows import Rows
from metricore._statistics.store.spill import Spill

# A shuffle has an output for each partition up to this many, and more only to keep each to so many
# rows. Every partition is cut into a piece for every output.
_USUAL_OUTPUTS, _SHUFFLED_ROWS = 32, 1 << 22
# A few rows of a matrix cannot show whether it holds labels, probabilities or logits.
_TELLING_ROWS = 2048


class Mergeable(Foldable, Protocol):
    def merge(self, later: Any) -> object: ...


M = TypeVar("M", bound=Mergeable)


def fold(source: DaskSource, kinds: Kinds, start: Callable[[Spill], M], spill: Spill) -> M:
    """Each partition is added to its own ``start`` on a worker, and those merge here in turn."""
    result = start(spill)
    for later in source.partitions(kinds).mapped(partial(_folded, start)):
        result.merge(later)
    return result


def _folded(start: Callable[[Spill], M], table: Any, partition: int) -> M:
    result = start(Spill())
    result.update(table, partition * PARTITION_SPAN)
    return result


def evaluate(source: DaskSource, request: Request, kinds: Kinds, notes: Iterable[str]) -> Table:
    graph, tables = source.partitions(kinds).start()
    shared = graph.shared(request)
    graph, partials = graph.persist(
        [graph.task(_map, t, shared, partition=n) for n, t in enumerate(tables)]
    )
    schema, has_state = graph.compute(
        graph.tree(_merge_schemas, [graph.task(_schema, p) for p in partials])
    )
    schema.counts.notes()  # It raises for a table without rows.
    plan = Plan(schema)
    plan.check(schema, only_rows=True)
    is_stateful = schema.sizes > _SHUFFLED_ROWS
    is_stateful[[schema.number_of_slice[key] for key in has_state]] = True
    with plan.explaining(schema, is_complete=True):
        graph = graph.restarted()
        found = graph.compute(_reduce(graph, partials, plan, schema, is_stateful))
    return plan.table_of(schema, found, notes)


def _map(table: Any, request: Request, partition: int) -> PartialResult:
    """Rows whose meaning this partition cannot tell alone wait for the whole table's schema."""
    result = PartialResult(request, Spill())
    part = read_part(request, table, partition * PARTITION_SPAN)
    numbers = result.schema.add(part)
    if part.counts.kept >= _TELLING_ROWS or not any(map(is_matrix, part.rows.values())):
        with contextlib.suppress(ValueError):  # It comes again, unless the other rows explain it.
            result.plan = Plan.once_known(result.schema)
            if result.plan is not None:
                result.add(part, numbers)
                return result
    result.plan, result.states = None, {}
    result.held.close()
    result.hold(part, numbers)
    return result


def _schema(result: PartialResult) -> tuple[Schema, set[Any]]:
    """With the slices that are to have states."""
    return result.schema, {*itertools.islice(result.schema.number_of_slice, STATEFUL_SLICES)}


def _merge_schemas(parts: list[tuple[Schema, set[Any]]]) -> tuple[Schema, set[Any]]:
    merged = Schema(parts[0][0].request)
    for schema, _ in parts:
        merged.merge(schema)
    return merged, set().union(*(keys for _, keys in parts))


def _reduce(
    graph: Graph, partials: list[Node], plan: Plan, schema: Schema, is_stateful: Array
) -> Node:
    """The node gives a list of `SliceScores`."""
    shared_plan, shared_schema = graph.shared(plan), graph.shared(schema)
    context = shared_plan, shared_schema, graph.shared(is_stateful)
    partials = [graph.task(_completed, node, *context) for node in partials]

    def outputs(rows: int) -> range:
        usual = min(-(-len(partials) * rows // schema.counts.kept), _USUAL_OUTPUTS)
        return range(max(usual, -(-rows // _SHUFFLED_ROWS)))

    def states(kind: State) -> list[Node]:
        return [graph.task(_states_of, node, groups=plan.groups_of(kind)) for node in partials]

    def finished(nodes: list[Node]) -> Node:
        return graph.task(_finish, graph.tree(_merge, nodes, shared_plan), shared_plan)

    results, stateful_rows = [], int(schema.sizes[is_stateful].sum())
    if plan.groups_of("bounded"):
        results.append(finished(states("bounded")))
    if plan.groups_of("grouped"):
        shuffled = graph.shuffle(_split_groups, _merge, states("grouped"), outputs(stateful_rows))
        results.append(
            finished([graph.task(_finish_groups, node, shared_plan) for node in shuffled])
        )
    if plan.groups_of("ordered"):
        results.append(
            score_by_range(graph, states("ordered"), shared_plan, outputs(stateful_rows))
        )
    if not is_stateful.all():
        held = [graph.task(_held_rows, node) for node in partials]
        shuffled = graph.shuffle(
            _split_rows, _rows.concatenate, held, outputs(schema.counts.kept - stateful_rows)
        )
        results += [graph.task(_score_rows, node, shared_plan, shared_schema) for node in shuffled]
    return graph.task(_gather, results)


def _completed(own: PartialResult, plan: Plan, schema: Schema, is_stateful: Array) -> PartialResult:
    """With the table's numbers for its slices, and the rows of each in states or none of them."""
    numbers = np.array(
        [schema.number_of_slice.get(key, -1) for key in own.schema.number_of_slice], int
    )
    if (numbers < 0).any():
        raise ValueError(
            "A worker was lost, and data gave other rows when it was computed again. "
            "Call persist() on it."
        )
    if own.plan is not None:
        plan.require_same_reading(own.plan)
    result = PartialResult(plan.request, Spill())
    result.schema, result.plan = schema, plan
    result.states = {
        (int(numbers[number]), group): state for (number, group), state in own.states.items()
    }
    for rows in own.held.everything().parts():
        sliced = SlicedPart.of_held(rows | {"slice": numbers[rows["slice"]]})
        result.add_sliced(sliced, is_stateful[sliced.numbers])
    result.schema, result.plan = own.schema, None  # These would travel with it.
    return result


def _states_of(result: PartialResult, groups: list[int]) -> Sized[States]:
    return _sized({key: state for key, state in result.states.items() if key[1] in groups})


def _sized(states: States) -> Sized[States]:
    return Sized(states, states.values())


def _merge(parts: list[Sized[States]], plan: Plan | None = None) -> Sized[States]:
    merged: States = {}
    for key, state in (item for part in parts for item in part.value.items()):
        if key not in merged:
            merged[key] = type(state)(state.needs, Spill())
        with plan.naming(key[1]) if plan else contextlib.nullcontext():
            merged[key].prepare_merge(state).commit()
    return _sized(merged)


def _finish(states: Sized[States], plan: Plan) -> list[SliceScores]:
    return [
        plan.finish(*key, state, partial(state.reduce, ())) for key, state in states.value.items()
    ]


def _split_groups(states: Sized[Any], borders: list[int], stage: int) -> list[Sized[States]]:
    split = {key: state.split(len(borders) - 1, stage) for key, state in states.value.items()}
    return [
        _sized({key: own[piece] for key, own in split.items()}) for piece in range(len(borders) - 1)
    ]


def _finish_groups(states: Sized[States], plan: Plan) -> Sized[States]:
    """The groups here are whole, so the states keep only their means."""
    copies: dict[tuple[int, int], Any] = _merge([states]).value
    for (_, group), state in copies.items():
        with plan.naming(group):
            state.finish_groups()
    return _sized(copies)


def _held_rows(result: PartialResult) -> Rows:
    return result.held.everything().load()


def _split_rows(rows: Rows, borders: list[int], stage: int) -> list[Rows]:
    return split_by_hash(rows, "slice", stage, len(borders) - 1)


def _score_rows(rows: Rows, plan: Plan, schema: Schema) -> list[SliceScores]:
    return plan.score_partition(rows, schema) if rows else []


def _gather(results: list[list[SliceScores]]) -> list[SliceScores]:
    return list(itertools.chain.from_iterable(results))
