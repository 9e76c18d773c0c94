"""The one way in for tables: it chooses the executor by the source and the memory limit."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from metricore._core.errors import InputError
from metricore._core.table import Table
from metricore._engine.batches.parts import SlicedPart, read_part
from metricore._engine.batches.places import locating
from metricore._engine.batches.plan import Plan
from metricore._engine.batches.schema import Schema
from metricore._engine.executors import dask, local
from metricore._engine.executors.dask import M
from metricore._engine.kinds import column_kinds
from metricore._engine.memory import fits, limit_in_bytes, require_fit
from metricore._engine.tables.inputs import EvaluationInput, read_inputs
from metricore._engine.tables.notes import score_table, value_table
from metricore._engine.tables.request import Request
from metricore._sources.dask.partitions import DaskSource
from metricore._sources.source import Kinds, Source
from metricore._statistics.store.spill import Spill, parse_memory_limit

_NO_LIMIT = "memory_limit was not applied: Dask's workers keep to their own limits."


def evaluate_source(source: Source, request: Request, memory_limit: Any) -> Table:
    whole = (member.label for member in request.members if member.state == "whole-data")
    obstacle = next(whole, None) if source.is_lazy else None
    if source.is_lazy and obstacle is None:
        kinds, limit = column_kinds(source, request), limit_in_bytes(memory_limit)
        with locating(source, request, kinds):
            if isinstance(source, DaskSource):
                return dask.evaluate(
                    source, request, kinds, [_NO_LIMIT] * (memory_limit is not None)
                )
            if source.is_read_once or not fits(source, kinds, limit):
                return local.evaluate(source, request, kinds, limit)
    with in_memory(source, request, memory_limit, obstacle or "evaluate") as inputs:
        return value_table(inputs, score_table(inputs), inputs.slices.sizes())


def evaluate_slices(tables: Iterable[Any], request: Request) -> Table | None:
    """Each table has all rows of one slice, and is the only one in memory. None without any."""
    schema, found = Schema(request), []
    for table in tables:
        part = read_part(request, table, 0)
        rows = SlicedPart(part.numbered(), part.slices, schema.add(part)).together(np.ones(1, bool))
        found += Plan(schema).score_partition(rows, schema)
    return Plan(schema).table_of(schema, found, ()) if found else None


def fold(source: Source, kinds: Kinds, start: Callable[[Spill], M], spill: Spill) -> M:
    """What ``start`` gives, once it has taken every row of the source."""
    try:
        if isinstance(source, DaskSource):
            return dask.fold(source, kinds, start, spill)
        return local.fold(source, kinds, partial(start, spill), spill.limit)
    except InputError as error:
        source.place(error)
        raise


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
