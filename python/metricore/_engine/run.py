"""The one way in for tables: it chooses the executor by the source and the memory limit."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import ModuleType
from typing import Any, Protocol, TypeVar

from metricore._core.errors import InputError
from metricore._core.table import Table
from metricore._engine.batches.parts import SlicedPart, read_part
from metricore._engine.batches.places import locating
from metricore._engine.batches.plan import Plan, ScoredParts, TableValues
from metricore._engine.batches.schema import Schema
from metricore._engine.executors import dask, local, steps
from metricore._engine.kinds import column_kinds
from metricore._engine.memory import fits, limit_in_bytes, require_fit
from metricore._engine.tables.inputs import EvaluationInput, read_inputs
from metricore._engine.tables.notes import score_table, value_table
from metricore._engine.tables.request import Request
from metricore._sources.source import Kinds, PartitionedSource, Source
from metricore._statistics.store.spill import Spill, parse_memory_limit

_NO_LIMIT = "memory_limit was not applied: {}'s workers keep to their own limits."


class Mergeable(local.Foldable, Protocol):
    def merge(self, later: Any) -> object: ...


M = TypeVar("M", bound=Mergeable)


def evaluate_source(source: Source, request: Request, memory_limit: Any) -> Table:
    whole = next((m.label for m in request.members if m.state == "whole-data"), None)
    if whole is None and is_read_in_parts(source, request, memory_limit):
        with in_parts(source, request, memory_limit) as (_, found):
            return value_table(found.inputs, found.values)
    with in_memory(source, request, memory_limit, whole or "evaluate") as inputs:
        return value_table(inputs, score_table(inputs))


def evaluate_slices(tables: Iterable[Any], request: Request) -> Table | None:
    """Each table has all rows of one slice, and is the only one in memory. None without any."""
    schema, found = Schema(request), []
    for table in tables:
        part = read_part(request, table, 0)
        (sliced,) = SlicedPart.each_of(part, schema.add(part))
        found += Plan(schema).score_partition(sliced.together(), schema)
    return value_table(*Plan(schema).values_of(schema, found, ())[:2]) if found else None


def fold(source: Source, kinds: Kinds, start: Callable[[Spill], M], spill: Spill) -> M:
    """What ``start`` gives, once it has taken every row of the source.

    On a cluster, each partition is added to a ``start`` of its own, and those merge here in turn.
    """
    try:
        if not isinstance(source, PartitionedSource):
            return local.fold(source, kinds, partial(start, spill), spill.limit)
        result = start(spill)
        with contextlib.closing(
            _executor(source).each(source, kinds, partial(_folded, start))
        ) as each:
            for later in each:
                result.merge(later)
        return result
    except InputError as error:
        source.place(error)
        raise


def is_read_in_parts(source: Source, request: Request, memory_limit: Any) -> bool:
    """Rather than loaded, which can be quicker where rows have to be kept in any case."""
    if isinstance(source, PartitionedSource):
        return True
    if source.is_read_once and not request.has_intervals:
        is_bounded = all(member.state == "bounded" for member in request.members)
        if is_bounded or not source.is_cheap_to_load:
            return True
    return source.is_lazy and not fits_in_memory(source, request, memory_limit)


def fits_in_memory(source: Source, request: Request, memory_limit: Any) -> bool:
    return fits(source, column_kinds(source, request), limit_in_bytes(memory_limit))


@contextlib.contextmanager
def in_parts(
    source: Source, request: Request, memory_limit: Any
) -> Iterator[tuple[ScoredParts, TableValues]]:
    """Errors in the block say where a bad cell is. After it, the rows are gone."""
    kinds, limit, notes = column_kinds(source, request), limit_in_bytes(memory_limit), []
    with locating(source, request, kinds), contextlib.ExitStack() as stack:
        if isinstance(source, PartitionedSource):
            mapping = partial(steps.map_partition, request)
            read = _executor(source).read(source, kinds, mapping, steps.preview)
            parts = steps.score(*stack.enter_context(read))
            if memory_limit is not None:
                notes.append(_NO_LIMIT.format(source.cluster))
        else:
            parts = stack.enter_context(local.score(source, request, kinds, limit))
        yield parts, parts.plan.values_of(parts.schema, parts.found, [*source.notes, *notes])


@contextlib.contextmanager
def in_memory(
    source: Source, request: Request, memory_limit: Any, subject: str
) -> Iterator[EvaluationInput]:
    """All rows at once, which ``subject`` needs. Errors in the block say where a bad cell is."""
    kinds: Kinds = {}
    if source.is_lazy:
        kinds = column_kinds(source, request)
        require_fit(source, kinds, limit_in_bytes(memory_limit), subject)
    else:
        parse_memory_limit(memory_limit)
    selection = request.select(source.load(kinds, kinds=kinds))
    # Once they are joined, the rows of Dask's partitions are known by their numbers.
    with locating(source if source.parses_text else Source({}), request, kinds, selection.kept):
        yield read_inputs(request, selection, source.notes)


def _executor(source: PartitionedSource) -> ModuleType:
    if source.cluster == "Dask":
        return dask
    from metricore._engine.executors import spark

    return spark


def _folded(start: Callable[[Spill], M], table: Any, first_row: int) -> M:
    result = start(Spill())
    result.update(table, first_row)
    return result
