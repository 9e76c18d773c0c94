"""A part of a table, such as a batch or a partition, read into rows that can be moved."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._core.columns import Truth
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.cells import Order
from metricore._core.inputs.containers import is_a
from metricore._engine.batches.places import in_part
from metricore._engine.tables.inputs import (
    EvaluationInput,
    inner_names,
    offering_to_drop,
    read_models,
    read_outcomes,
)
from metricore._engine.tables.keys import read_cells, read_group_ids
from metricore._engine.tables.request import Request
from metricore._engine.tables.selection import RowCounts
from metricore._engine.tables.slices import Slices, read_by
from metricore._statistics.grouped.ids import GroupIds
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.rows import Rows

_POLARS_NUMBERS = re.compile(r"(U?Int|Float)(8|16|32|64)")


class RowNumbers:
    """Those in the whole table, of a part's rows. Only the ones asked for are made."""

    def __init__(self, first: int, kept: Array | None = None) -> None:
        self._first, self._kept = first, kept

    def __getitem__(self, rows: Any) -> Any:
        return self._first + (rows if self._kept is None else self._kept[rows])


class Part(NamedTuple):
    """``rows`` has "y_true", a column per model, and perhaps weights and ids."""

    rows: Rows
    numbers: RowNumbers
    #: One for each grouping set.
    slicings: Sequence[Slices]
    counts: RowCounts
    orders: Mapping[Any, Order] = {}
    names: Mapping[Any, Sequence[Any]] = {}

    def numbered(self, which: Array | None = None) -> Rows:
        """Some or all rows, with their numbers in the table as the column "row"."""
        if which is None:
            return self.rows | {"row": self.numbers[np.arange(self.counts.kept)]}
        return _rows.take(self.rows, which) | {"row": self.numbers[which]}


def read_part(request: Request, data: Any, first_row: int) -> Part:
    columns, counts, kept, orders = selection = request.select(data)
    numbers = RowNumbers(first_row, kept)
    if counts.kept == 0:
        return Part({}, numbers, [], counts)
    columns = {name: _in_one_piece(column) for name, column in columns.items()}
    with in_part(numbers, is_first=True), offering_to_drop():
        truth, models = read_outcomes(request, columns), read_models(request, columns)
        rows: Rows = {"y_true": truth.y_true, "sample_weight": truth.sample_weight}
        rows |= {model_column(number): model for number, model in enumerate(models.values())}
        rows = _rows.mapped(np.asarray, {n: c for n, c in rows.items() if c is not None})
        for role in filter(request.roles.get, ("group", "cluster")):
            is_unit = request.has_intervals and role == request.unit_role
            if is_unit or (role == "group" and request.has_groups):
                rows |= read_group_ids(columns, request.roles[role], role).as_rows(role)
                continue
            for name in request.roles[role]:
                read_cells(columns[name], f"The column {name!r}")  # It rejects missing values.
        slicings = [*read_by(selection._replace(columns=columns), request)]
    return Part(rows, numbers, slicings, counts, orders, inner_names(request, columns))


def _in_one_piece(column: Any) -> Any:
    """Arrow and polars join chunks in memory that they reuse, and leave a single one in place."""
    if is_a(column, "polars", "Series") and _POLARS_NUMBERS.fullmatch(str(column.dtype)):
        return column if column.has_nulls() else column.to_numpy()
    if is_a(column, "pyarrow", "Array", "ChunkedArray") and column.null_count == 0:
        from pyarrow import types

        if types.is_integer(column.type) or types.is_floating(column.type):
            return column.to_numpy()
    return column


def model_column(number: int) -> str:
    return f"model {number}"


def inputs_of(
    request: Request,
    rows: Rows,
    slicings: Sequence[Slices],
    notes: Iterable[str] = (),
    orders: Mapping[Any, Order] = {},
    names: Mapping[Any, Sequence[Any]] = {},
) -> EvaluationInput:
    group, cluster = (
        GroupIds.in_rows(rows, role).numbered() if role in rows else None
        for role in ("group", "cluster")
    )
    models = {model: rows[model_column(number)] for number, model in enumerate(request.models)}
    truth = Truth(rows["y_true"], rows.get("sample_weight"), group)
    return EvaluationInput(request, truth, models, slicings, cluster, notes, orders, names)


def held_slices(rows: Rows) -> Slices:
    """Of rows that have the column "slice", whose numbers are the keys."""
    return Slices({"slice": rows["slice"]}, _rows.count(rows))


class SlicedPart:
    """``rows`` have the column "row", and ``numbers`` are those of their slices in the table."""

    def __init__(self, rows: Rows, slices: Slices, numbers: Array) -> None:
        self._slices, self.numbers = slices, numbers
        self._rows = _rows.mapped(slices.arrange, rows)

    @classmethod
    def each_of(cls, part: Part, numbers: Sequence[Array]) -> Iterator[SlicedPart]:
        """One for each grouping set. ``numbers`` are those that the schema gave."""
        rows = part.numbered() if part.rows else {}
        return (cls(rows, *pair) for pair in zip(part.slicings, numbers, strict=True))

    @classmethod
    def of_held(cls, rows: Rows) -> SlicedPart:
        """From rows that have the column "slice"."""
        slices = held_slices(rows)
        return cls(rows, slices, np.array(slices.keys["slice"]))

    def each(self, is_chosen: Array) -> Iterator[tuple[int, Rows]]:
        """The number and the rows of each chosen slice."""
        borders = self._slices.borders
        for position in np.flatnonzero(is_chosen).tolist():
            run = self._slices.order[position]
            rows = _rows.take(self._rows, slice(borders[run], borders[run + 1]))
            yield int(self.numbers[position]), rows

    def together(self, is_chosen: Array | None = None) -> Rows:
        """A copy of the rows of the chosen slices, or of all, with the column "slice"."""
        is_chosen = np.ones(len(self.numbers), bool) if is_chosen is None else is_chosen
        position_of_run = np.argsort(self._slices.order)
        sizes = np.diff(self._slices.borders)
        rows = self._rows | {"slice": np.repeat(self.numbers[position_of_run], sizes)}
        return _rows.take(rows, np.repeat(is_chosen[position_of_run], sizes))
