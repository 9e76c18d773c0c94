"""Errors about a row of some part of a table, made to say where the user finds that row."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from metricore._core.errors import InputError
from metricore._core.inputs.arrays import Array
from metricore._engine.tables.request import Request
from metricore._sources.source import Kinds, PartitionedSource, Source

# What the families call their first argument.
_TRUTHS = ("y_true", "relevance", "labels_true", "y1")


@contextlib.contextmanager
def in_part(numbers: Any, *, is_first: bool = False) -> Iterator[None]:
    """Errors get the table's row numbers, and claim nothing about the rows of other parts.

    ``is_first`` says that all rows before these have passed.
    """
    try:
        yield
    except InputError as error:
        error.rows = tuple(int(numbers[row]) for row in error.rows)
        error.may_have_more, error.may_have_earlier = True, not is_first
        raise


@contextlib.contextmanager
def locating(
    source: Source, request: Request, kinds: Kinds, kept: Array | None = None
) -> Iterator[None]:
    """``kept`` has the source's number of each row, where some were dropped."""
    try:
        yield
    except InputError as error:
        error.rows = tuple(row if kept is None else int(kept[row]) for row in error.rows)
        error.may_have_earlier |= isinstance(source, PartitionedSource)
        if source.place(error):
            names, column = _columns_meant(error, request), error.column
            if column is not None and len(names) > max(column, 1):
                error.place += f", column {names[column]!r}"
            elif len(error.rows) == 1:
                error.place += f", column {names[0]!r}" if len(names) == 1 else ""
                error.place += "" if column is None else f", entry {column}"
            if not request.drops_missing:
                error.advice = (
                    f"{error.advice} {source.explain_missing(error.rows[0], kinds)}".rstrip()
                )
        raise


def _columns_meant(error: InputError, request: Request) -> list[Any]:
    if error.argument in _TRUTHS:
        return request.roles["y_true"]
    if error.argument in ("sample_weight", "group", "cluster"):
        return request.roles[error.argument]
    return request.models.get(error.model, []) if error.argument.isidentifier() else []


@contextlib.contextmanager
def from_row(first_row: int) -> Iterator[None]:
    """Errors about a batch get the numbers that its rows have in the table."""
    try:
        yield
    except InputError as error:
        error.rows = tuple(first_row + row for row in error.rows)
        raise
