"""The rows of a table, cut by the values of its ``by`` columns."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._core.columns import Truth
from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array, raise_if_any, raise_if_missing
from metricore._core.inputs.cells import Order, plain_value, with_values
from metricore._core.inputs.containers import is_a, unwrap
from metricore._core.labels import Labels
from metricore._engine.tables.request import Request
from metricore._engine.tables.selection import Selection
from metricore._metricore.named import SlicedRows
from metricore._sources.frames import is_missing, take_rows
from metricore._statistics.store import rows as _rows

#: Each has rows of its own in the result, which are Python objects.
MOST_SLICES = 1_000_000


class Key(NamedTuple):
    """One ``by`` column: numbers that rise as its values do, and the way back to those values."""

    ids: Numbers
    values_of: Callable[[list[Any]], list[Any]] = list
    #: What each id stands for, unless it stands for itself.
    values: list[Any] | None = None


class Slices:
    """Without ``by``, there is one slice of all rows.

    `arrange` puts the rows of each slice together, between `borders`. Those runs come in no
    particular order: ``order[i]`` is the run of the slice whose values are ``keys[name][i]``.
    """

    def __init__(self, by: Mapping[Any, Any], rows: int) -> None:
        self.keys: dict[Any, list[Any]] = {}
        self.order: Array = np.zeros(1, np.intp)
        self.borders: Array = np.array([0, rows])
        self._core: SlicedRows | None = None
        self._arranged: dict[int, tuple[Any, Any]] = {}
        if not by:
            return
        names = list(map(_subject, by))
        keys = list(map(read_key, by.values(), names))
        ids, split = _merge([key.ids for key in keys], names)
        self._core = SlicedRows(ids, names[0])
        self.borders = self._core.borders()
        check_slice_count(len(self.borders) - 1, by)
        found = self._core.ids()
        self.order = np.array(sorted(range(len(found)), key=found.__getitem__))
        for name, key, own_ids in zip(by, keys, split(sorted(found)), strict=True):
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
        if column is None or self._core is None:
            return column
        return _rows.arranged(self._core, column)

    def cut(self, arranged: Any, run: int) -> Any:
        """One run of what `arrange` gave."""
        if arranged is None or self._core is None:
            return arranged
        if isinstance(arranged, Truth):
            return Truth(*(self.cut(column, run) for column in arranged))
        if isinstance(arranged, Coded):
            return Coded(self.cut(arranged.codes, run), arranged.values)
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
) -> tuple[Numbers, Callable[[list[Any]], list[list[Any]]]]:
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

    def split(ids: list[Any]) -> list[list[Any]]:
        high, low = np.divmod(ids, width)
        return [*split_first(major.classes[high].tolist()), minor.classes[low].tolist()]

    return merged, split


def read_key(column: Any, name: str, order: Order | None = None) -> Key:
    """By default, values are in their own order."""
    if isinstance(column, Key):
        return column
    if is_a(column, "pandas", "Series", "Index", "Categorical"):
        array = getattr(column, "array", column)
        if is_a(array, "pandas", "Categorical"):
            raise_if_missing(name, array.isna())
            return _by_value(Coded(array.codes, array.categories.tolist()), name, order)
        if hasattr(array, "asi8"):  # Times and periods, which NumPy would see as objects.
            raise_if_missing(name, array.isna())
            return _by_example(array.asi8, column, name)

    data = unwrap(column, name)
    if data.ndim != 1:
        raise ValueError(f"{name} has shape {data.shape}. Pass one value per row.")
    if order is not None and not isinstance(data, Coded):
        data = np.array(column.to_pylist(), object)  # An Arrow dictionary of numbers or times.
    if isinstance(data, np.ndarray) and data.dtype.kind in "mM":
        raise_if_missing(name, np.isnat(data))
        return _by_example(data.astype(np.int64), column, name)
    if isinstance(data, np.ndarray) and (data.dtype.kind not in "biuf" or data.itemsize > 8):
        data = encode(data, name)
    if isinstance(data, Coded):
        return _by_value(data, name, order)
    plain = {"b": bool, "f": float}.get(data.dtype.kind, int)
    return Key(data, lambda ids: list(map(plain, ids)))


def read_by(selection: Selection, request: Request) -> Slices:
    keys = {
        name: read_key(selection.columns[name], _subject(name), selection.orders.get(name))
        for name in request.roles["by"]
    }
    return Slices(keys, selection.counts.kept)


def _subject(name: Any) -> str:
    return f"The by column {name!r}"


def encode(array: Array, name: str) -> Coded:
    if array.dtype.kind in "US":
        codes, first_rows = _metricore.encode_strings(array)
        return Coded(codes, array[first_rows].tolist())
    try:
        return Coded(*_metricore.encode_objects(array.astype(object, copy=False)))
    except TypeError as error:
        raise ValueError(f"{name} holds containers ({error}). Pass one value per row.") from error


def _by_rank(ranks: Numbers, values: list[Any]) -> Key:
    return Key(ranks, lambda ids: [values[int(rank)] for rank in ids], values)


def _by_value(coded: Coded, name: str, declared: Order | None) -> Key:
    coded = with_values(coded, plain_value)
    values = coded.values
    if any(missing := [type(value) is not str and is_missing(value) for value in values]):
        raise_if_missing(name, np.array(missing)[coded.codes])
    present = list(itertools.compress(range(len(values)), np.logical_not(missing)))
    rank_of = {value: rank for rank, value in enumerate(declared.values)} if declared else None
    keys: list[Any] = values if rank_of is None else list(map(rank_of.get, values))
    try:
        order = sorted(present, key=keys.__getitem__)
    except TypeError:  # Values of several types have no order of their own.
        order = sorted(present, key=lambda code: (type(values[code]).__name__, str(values[code])))
    ranks = np.zeros(len(values), np.min_scalar_type(len(values)))
    ranks[order] = np.arange(len(order))
    return _by_rank(ranks.take(coded.codes), [values[code] for code in order])


def _by_example(ticks: Array, column: Any, name: str) -> Key:
    """Only the column's own library knows the unit and the time zone, so a row of each is asked."""
    labels = Labels(ticks, name)
    codes = labels.codes().to_array()
    rows = np.empty(len(labels.classes), np.intp)
    rows[codes] = np.arange(len(codes))
    examples = take_rows(column, rows)
    if is_a(examples, "polars", "Series") and (times := examples.to_numpy()).dtype.kind == "M":
        years = times.astype("M8[Y]").astype(np.int64) + 1970
        if (is_far := (years < 1) | (years > 9999)).any():  # polars would panic.
            raise_if_any(name, is_far[codes], "unreadable time", "Convert it to numbers.")
    values = examples.to_pylist() if hasattr(examples, "to_pylist") else examples
    return _by_rank(codes, list(map(plain_value, values)))
