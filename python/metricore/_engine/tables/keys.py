"""Columns that say which slice, group or cluster a row is of."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._core.errors import InputError
from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array, CodedText, raise_if_any, raise_if_missing
from metricore._core.inputs.cells import Order, plain_value, with_plain_values
from metricore._core.inputs.containers import (
    encode_array,
    encode_categories,
    is_a,
    is_missing,
    unwrap,
)
from metricore._core.labels import Labels
from metricore._core.table import in_unit
from metricore._sources.frames import missing_rows, take_rows
from metricore._statistics.grouped.ids import GroupIds, digested_by_row, group_ids
from metricore._statistics.store import rows as _rows


class Key(NamedTuple):
    """One such column: numbers that rise as its values do, and the way back to those values."""

    ids: Numbers
    values_of: Callable[[Array], list[Any]]


def read_cells(column: Any, name: str, order: Order | None = None) -> Numbers | Coded:
    """A column of ids or slices, in which cells that look the same are one value."""
    return _plain(_as_given(column, name, order), name)


def read_ids(columns: Mapping[Any, Any], names: list[Any]) -> Numbers | None:
    """For groups or clusters: numbers that rise as the values of these columns do in turn."""
    subjects = [f"The column {name!r}" for name in names]
    ids = [read_key(columns[name], own).ids for name, own in zip(names, subjects, strict=True)]
    return merge_ids(ids, subjects)[0] if ids else None


def read_group_ids(columns: Mapping[Any, Any], names: list[Any], role: str) -> GroupIds:
    """As `read_ids`, but in no order, and the same in every part of a table."""
    each = []
    for name in names:
        cells = _as_given(columns[name], subject := f"The column {name!r}")
        if isinstance(cells, _Times):
            cells = _Times(cells.codes, [*map(_without_unit, cells.values)])
        each.append(digested_by_row(cells) or group_ids(_plain(cells, subject), role))
    return GroupIds.of_several(each)


def _without_unit(time: Any) -> Any:
    """One of NumPy's as Python's, or else in nanoseconds. Its digest would depend on its unit."""
    if not isinstance(time, np.datetime64 | np.timedelta64):
        return time
    if (coarse := in_unit(time, "us")) is not None:
        return coarse.item()
    return time if (fine := in_unit(time, "ns")) is None else fine


def _as_given(column: Any, name: str, order: Order | None = None) -> Numbers | Coded:
    if is_a(column, "pandas", "Series", "Index", "Categorical"):
        array = getattr(column, "array", column)
        if is_a(array, "pandas", "Categorical"):
            return encode_categories(array, name)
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
        return encode(data, name)
    return data


def read_key(column: Any, name: str, order: Order | None = None) -> Key:
    """By default, values are in their own order."""
    if isinstance(column, Key):
        return column
    cells = read_cells(column, name, order)
    if not isinstance(cells, Coded):
        return Key(cells, np.ndarray.tolist)
    codes = _codes_in_order(cells, order)
    values = cells.with_codes(codes)
    ranks = np.empty(len(codes), np.min_scalar_type(len(codes)))
    ranks[codes] = np.arange(len(codes))
    return Key(
        _metricore.look_up(ranks, cells.codes),
        lambda ids: [*map(values.values.__getitem__, codes[ids].tolist())],
    )


def with_missing_last(column: Any, read: Callable[[Any], Key]) -> Key:
    """As ``read`` gives it, but missing cells are one more value, None."""
    if not (is_absent := missing_rows(column)).any():
        return read(column)
    present, known = np.flatnonzero(~is_absent), []
    ids = np.empty(len(is_absent), np.int32)
    if len(present):
        try:
            key = read(take_rows(column, present))
        except InputError as error:
            error.rows = tuple(present[[*error.rows]].tolist())
            raise
        labels = Labels(key.ids, "by")
        ids[present], known = labels.codes().to_array(), key.values_of(labels.classes)
    ids[is_absent] = len(known)
    return Key(ids, lambda wanted: [*map([*known, None].__getitem__, wanted.tolist())])


def merge_ids(
    columns: list[Numbers], names: list[str]
) -> tuple[Numbers, Callable[[Array], list[Array]]]:
    """One id per row that rises as the columns' ids do in turn, and the way back to those."""
    if len(columns) == 1:
        return columns[0], lambda ids: [ids]
    first, split_first = merge_ids(columns[:-1], names[:-1])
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


def encode(array: Array, name: str) -> Coded:
    try:
        return encode_array(array)
    except TypeError as error:
        raise ValueError(f"{name} holds containers ({error}). Pass one value per row.") from error


def _plain(cells: Numbers | Coded, name: str) -> Numbers | Coded:
    if not isinstance(cells, Coded) or isinstance(cells, _Times):
        return cells
    coded = with_plain_values(cells)
    if isinstance(coded, CodedText):
        return coded
    if any(missing := [type(value) is not str and is_missing(value) for value in coded.values]):
        raise_if_missing(name, np.array(missing)[coded.codes])
        return Coded(*_rows.used_values(coded))
    return coded


def _codes_in_order(coded: Coded, declared: Order | None) -> Array:
    if isinstance(coded, _Times):
        return np.arange(len(coded.values))
    if isinstance(coded, CodedText) and not declared:
        return coded.texts.argsort()
    values, codes = coded.values, range(len(coded.values))
    rank_of = {value: rank for rank, value in enumerate(declared.values)} if declared else None
    keys: list[Any] = values if rank_of is None else list(map(rank_of.get, values))
    try:
        order = sorted(codes, key=keys.__getitem__)
    except TypeError:  # Values of several types have no order of their own.
        order = sorted(codes, key=lambda code: (type(values[code]).__name__, str(values[code])))
    return np.array(order, np.intp)


class _Times(Coded):
    """Its values are in the order of their instants."""

    __slots__ = ()


def _by_example(ticks: Array, column: Any, name: str) -> Coded:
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
    return _Times(codes, list(map(plain_value, values)))
