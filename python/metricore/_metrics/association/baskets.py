"""Converts the user's baskets to one of the core's two forms: item lists or a 0/1 matrix."""

from __future__ import annotations

import itertools
import reprlib
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._core.errors import InvalidParameterError
from metricore._core.inputs import Coded, Numbers, as_labels
from metricore._core.inputs.arrays import Array, as_array
from metricore._core.inputs.containers import column_names, unwrap
from metricore._core.inputs.sparse import as_rows
from metricore._core.labels import Labels, is_sparse, numbers_of
from metricore._metricore import association as _core

_NAME_THE_COLUMNS = (
    "For a table with a row per basket and item, name its columns in basket and item."
)
_PASS_THE_VALUES = "For a dict from each basket to its items, pass its values()."


class ItemLists(NamedTuple):
    """List ``i`` is ``items[starts[i]:starts[i + 1]]``, and every item is below ``item_count``."""

    starts: Array
    items: Array
    item_count: int


class Baskets(NamedTuple):
    """Lists of item numbers, or a 0/1 matrix with a column per item, and the items' ``names``."""

    data: ItemLists | Array
    names: Sequence[Any]

    @property
    def size(self) -> int:
        return len(self.data.starts) - 1 if isinstance(self.data, ItemLists) else len(self.data)


def read_baskets(given: Any, basket: Any, item: Any) -> Baskets:
    if basket is not None or item is not None:
        baskets = _from_table(given, basket, item)
    elif is_sparse(given):
        baskets = _from_sparse(given)
    elif (columns := _column_names(given)) is not None or _is_matrix(given):
        baskets = _from_matrix(given, columns)
    else:
        baskets = _from_lists(given)
    if baskets.size == 0:
        raise ValueError("baskets is empty. Pass at least one basket.")
    return baskets


def encode_lists(lists: Sequence[Collection[Any]]) -> tuple[ItemLists, list[Any]]:
    """Numbers the items in the order in which they first appear. TypeError if one has no hash."""
    starts = np.zeros(len(lists) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, lists), np.int64, len(lists)), out=starts[1:])
    flat = np.fromiter(itertools.chain.from_iterable(lists), object, int(starts[-1]))
    codes, distinct = _metricore.encode_objects(flat)
    names = [name.item() if isinstance(name, np.generic) else name for name in distinct]
    if len(set(names)) < len(names):  # NumPy's dates hash unlike Python's.
        merged, names = _metricore.encode_objects(np.fromiter(names, object, len(names)))
        codes = merged[codes]
    return ItemLists(starts, codes, len(names)), names


def is_collection(kind: type) -> bool:
    """Whether values of this type hold items, rather than being one."""
    is_sized = hasattr(kind, "__len__") and hasattr(kind, "__iter__")
    return is_sized and not issubclass(kind, str | bytes | Mapping)


def _column_names(table: Any) -> list[Any] | None:
    return list(table) if isinstance(table, Mapping) else column_names(table)


def _is_matrix(values: Any) -> bool:
    if hasattr(values, "shape"):
        return len(values.shape) == 2
    return hasattr(values, "__dlpack__") and not isinstance(values, Iterable)


def _from_table(table: Any, basket: Any, item: Any) -> Baskets:
    names = _column_names(table)
    if names is None:
        raise InvalidParameterError(
            f"basket and item name columns, but baskets is of type {type(table).__name__}. Pass a "
            "data frame or a dict of columns, or leave them out."
        )
    for role, name in (("basket", basket), ("item", item)):
        if name not in names:
            raise InvalidParameterError(f"{role} is {name!r}. Pass one of {reprlib.repr(names)}.")
    if basket == item:
        raise InvalidParameterError(f"basket and item are both {item!r}. Name two columns.")
    items = Labels(table[item], "item")
    ids = numbers_of(as_labels(table[basket], "basket"))
    starts, codes = _core.gather_baskets(ids, items.codes().to_array())
    names = items.classes.tolist()
    _require_one_spelling(names)
    return Baskets(ItemLists(starts, codes, len(names)), names)


def _from_matrix(given: Any, columns: list[Any] | None) -> Baskets:
    is_dict = isinstance(given, Mapping)
    advice = f"{_PASS_THE_VALUES} {_NAME_THE_COLUMNS}" if is_dict else _NAME_THE_COLUMNS
    try:
        cells = _stacked(given) if is_dict else as_labels(given, "baskets")
    except ValueError as error:
        raise ValueError(f"{error} {advice}") from None
    if isinstance(cells, Coded) or cells.ndim > 2:
        raise ValueError(f"baskets is a table or matrix, but not of 0 and 1. {advice}")
    matrix = np.asarray(cells)
    matrix = matrix if matrix.ndim == 2 else matrix[:, np.newaxis]
    if columns is None:
        return Baskets(matrix, range(matrix.shape[1]))
    if len(set(columns)) < len(columns):
        raise ValueError("baskets has two columns of one name. Give each item a single column.")
    if len(columns) != matrix.shape[1]:
        raise ValueError("baskets has a column of lists. Pass that column alone.")
    return Baskets(matrix, columns)


def _stacked(table: Mapping[Any, Any]) -> Numbers | Coded:
    columns = [unwrap(column, f"baskets[{name!r}]") for name, column in table.items()]
    if len({column.shape for column in columns}) != 1 or columns[0].ndim != 1:
        raise ValueError("baskets is a dict, but not of equally long columns.")
    arrays = [as_array(c) for c in columns]
    return as_labels(np.stack(arrays).T, "baskets")


def _from_sparse(given: Any) -> Baskets:
    if given.ndim != 2:
        raise ValueError(f"baskets has shape {given.shape}. Pass a row for each basket.")
    rows = as_rows(given, "baskets")
    starts, items, stored = rows.indptr, rows.indices[: rows.nnz], rows.data[: rows.nnz]
    if not (is_one := stored == 1).all():
        if (is_bad := ~is_one & (stored != 0)).any():
            raise ValueError(
                f"baskets has the value {stored[is_bad][0]} at row {_list_of(starts, is_bad)}. "
                "Pass 0 and 1, as from baskets > 0."
            )
        starts, items = np.append(0, np.cumsum(is_one))[starts], items[is_one]
    if rows.shape[1] <= min(len(items), np.iinfo(np.int32).max):
        return Baskets(ItemLists(starts, items, rows.shape[1]), range(rows.shape[1]))
    # Most columns are empty, as with hashed items, and they should cost no memory.
    used, codes = np.unique(items, return_inverse=True)
    return Baskets(ItemLists(starts, codes, len(used)), used.tolist())


def _from_lists(given: Any) -> Baskets:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InvalidParameterError(
            f"baskets is of type {type(given).__name__}. Pass lists of items, a table or a matrix."
        )
    convert = getattr(given, "to_pylist", None) or getattr(given, "to_list", None)
    lists = convert() if convert else list(given)
    if not all(map(is_collection, set(map(type, lists)))):
        row = next(row for row, basket in enumerate(lists) if not is_collection(type(basket)))
        raise ValueError(
            f"baskets has {reprlib.repr(lists[row])} at row {row}. Pass each basket as a list, "
            "tuple or set of items."
        )
    try:
        encoded, names = encode_lists(lists)
    except TypeError as error:
        raise ValueError(f"baskets has an unusable item ({error}). Pass strings or ids.") from error
    not_available = getattr(sys.modules.get("pandas"), "NA", None)
    missing = [code for code, x in enumerate(names) if x is None or x is not_available or x != x]
    if missing:
        row = _list_of(encoded.starts, encoded.items == missing[0])
        raise ValueError(f"baskets has a missing item at row {row}. Remove it from the basket.")
    if set(names) <= {0, 1} and len(encoded.items) > 0:
        _require_no_nested_matrix(lists)
    _require_one_spelling(names)
    return Baskets(encoded, names)


def _require_one_spelling(names: list[Any]) -> None:
    """As two items, 7 and "7", or "milk" and " milk", would each get a part of the support."""
    if set(map(type, names)) <= {int}:
        return
    first_of: dict[str, Any] = {}
    for name in names:
        text = str(name).strip() if isinstance(name, str | int | float) else None
        if text and (first := first_of.setdefault(text, name)) is not name:
            raise ValueError(
                f"baskets has both {first!r} and {name!r} as items. Strip the spaces, and use one "
                "type for all ids."
            )


def _require_no_nested_matrix(lists: Sequence[Collection[Any]]) -> None:
    """Read as lists of the items 0 and 1, a matrix would give plausible and wrong numbers."""
    widths = set(map(len, lists))
    if len(widths) == 1 and widths != {1} and not isinstance(lists[0], Set):
        raise ValueError(
            "baskets looks like a 0/1 matrix, but nested lists are read as lists of items. Pass "
            "np.array(baskets), or sets if 0 and 1 are the items."
        )


def _list_of(starts: Array, is_marked: Array) -> int:
    """The list that holds the first marked entry."""
    return int(np.searchsorted(starts, is_marked.argmax(), side="right")) - 1
