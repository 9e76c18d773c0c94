"""The rows of a table, cut by the values of its ``by`` columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from metricore._core.columns import Truth
from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels
from metricore._engine.tables.keys import read_key
from metricore._engine.tables.request import Request
from metricore._engine.tables.selection import Selection
from metricore._metricore.named import SlicedRows
from metricore._statistics.store import rows as _rows

#: Each has rows of its own in the result, which are Python objects.
MOST_SLICES = 1_000_000

_FEW_VALUES = 256


class Slices:
    """Without ``by``, there is one slice of all rows.

    `arrange` puts the rows of each slice together, between `borders`. Those runs come in no
    particular order: ``order[i]`` is the run of the slice whose values are ``keys[name][i]``.
    """

    def __init__(self, by: Mapping[Any, Any], rows: int) -> None:
        self.keys: dict[Any, list[Any]] = {}
        self.order: Array = np.zeros(1, np.intp)
        self.borders: Array = np.array([0, rows])
        self.rows: SlicedRows | None = None
        self._arranged: dict[int, tuple[Any, Any]] = {}
        if not by:
            return
        names = list(map(_subject, by))
        keys = list(map(read_key, by.values(), names))
        ids, split = _merge([key.ids for key in keys], names)
        self.rows = SlicedRows(ids, names[0])
        self.borders = self.rows.borders()
        check_slice_count(len(self.borders) - 1, by)
        found = self.rows.ids()
        self.order = np.argsort(found, stable=True)
        for name, key, own_ids in zip(by, keys, split(found[self.order]), strict=True):
            self.keys[name] = key.values_of(own_ids)

    def __len__(self) -> int:
        return len(self.order)

    def sizes(self) -> Array:
        """The number of rows in each slice, in the order of `keys`."""
        sizes: Array = np.diff(self.borders)[self.order]
        return sizes

    def describe(self, position: int) -> str:
        return describe_slice(self.keys, (values[position] for values in self.keys.values()))

    def arrange(self, column: Any) -> Any:
        """A column, a matrix, None or a `Truth`, with the rows of each slice together."""
        if isinstance(column, Truth):
            return Truth(*map(self._arrange_once, column))
        if column is None or self.rows is None:
            return column
        return _rows.arranged(self.rows, column)

    def cut(self, arranged: Any, run: int) -> Any:
        """One run of what `arrange` gave."""
        if arranged is None or self.rows is None:
            return arranged
        if isinstance(arranged, Truth):
            return Truth(*(self.cut(column, run) for column in arranged))
        if isinstance(arranged, Coded):
            return _with_few_values(arranged.with_codes(self.cut(arranged.codes, run)))
        return arranged[self.borders[run] : self.borders[run + 1]]

    def each(self, *columns: Any) -> Iterator[tuple[Any, ...]]:
        """For each slice in the order of `keys`, its part of anything that `arrange` takes."""
        arranged = [self.arrange(column) for column in columns]
        for run in self.order.tolist():
            yield tuple(self.cut(column, run) for column in arranged)

    def _arrange_once(self, column: Any) -> Any:
        if id(column) not in self._arranged:
            self._arranged[id(column)] = column, self.arrange(column)  # Which keeps the id taken.
        return self._arranged[id(column)][1]


def _with_few_values(column: Coded) -> Coded:
    """So that the work on a small slice does not grow with the classes of the whole table."""
    if len(column.values) <= max(column.codes.size, _FEW_VALUES):
        return column
    used, codes = np.unique(column.codes, return_inverse=True)
    return Coded(codes.reshape(column.shape), [*map(column.values.__getitem__, used.tolist())])


def describe_slice(by: Iterable[Any], key: Iterable[Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in zip(by, key, strict=True))


def check_slice_count(count: int, by: Iterable[Any]) -> None:
    if count > MOST_SLICES:
        raise ValueError(
            f"by={[*by]} makes more than {MOST_SLICES:,} slices, which is the limit. Slice by "
            "coarser columns. To average over users or queries, pass their column as group."
        )


def _merge(
    columns: list[Numbers], names: list[str]
) -> tuple[Numbers, Callable[[Array], list[Array]]]:
    """One id per row that rises as the columns' ids do in turn, and the way back to those."""
    if len(columns) == 1:
        return columns[0], lambda ids: [ids]
    first, split_first = _merge(columns[:-1], names[:-1])
    major, minor = Labels(first, names[0]), Labels(columns[-1], names[-1])
    width = len(minor.classes)
    dtype = np.int32 if len(major.classes) * width < 2**31 else np.int64
    merged: Array = major.codes().to_array().astype(dtype, copy=False)
    merged *= width
    merged += minor.codes().to_array()

    def split(ids: Array) -> list[Array]:
        high, low = np.divmod(ids, width)
        return [*split_first(major.classes[high]), minor.classes[low]]

    return merged, split


def read_by(selection: Selection, request: Request) -> Slices:
    keys = {
        name: read_key(selection.columns[name], _subject(name), selection.orders.get(name))
        for name in request.roles["by"]
    }
    return Slices(keys, selection.counts.kept)


def _subject(name: Any) -> str:
    return f"The by column {name!r}"
