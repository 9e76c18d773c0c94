"""Each user's relevant or excluded items, as the compressed rows that the core reads."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from metricore._core.inputs import Coded, Numbers, as_labels, as_numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.containers import column_names, is_a
from metricore._core.inputs.sparse import as_rows, copy_rows
from metricore._core.labels import is_sparse


class ItemRows(NamedTuple):
    """The items of user ``i`` are ``ids[starts[i]:starts[i + 1]]``."""

    name: str
    starts: Array
    ids: Numbers | Coded
    values: Numbers
    #: The number of columns, if it was a sparse matrix.
    width: int | None = None

    @classmethod
    def empty(cls, name: str, users: int) -> ItemRows:
        return cls(name, np.zeros(users + 1, np.int64), np.empty(0, np.int64), np.empty(0))

    def for_core(self, ids: Numbers | None = None) -> tuple[Numbers, Numbers, Numbers]:
        """``ids`` are the items' numbers, if those are not their own ids."""
        return self.starts, integer_ids(self.ids, self.name) if ids is None else ids, self.values


def read_item_rows(given: Any, name: str, rows: list[int] | None) -> ItemRows:
    """Of the chosen ``rows``, or of all. The row -1 is empty."""
    if column_names(given) is not None:
        raise ValueError(f"{name} is a table. Pass one column, with a list of ids for each user.")
    if is_sparse(given):
        return _from_sparse(given, name, rows)
    if is_a(given, "torch", "Tensor") and "sparse" in str(given.layout):
        raise ValueError(f"{name} is a sparse tensor. Pass a sparse matrix of SciPy's.")
    # Tensors, and the columns of Arrow and polars, have their own types of row.
    ways = (getattr(given, way, None) for way in ("to_pylist", "to_list", "tolist"))
    convert = next(filter(None, ways), None)
    users = convert() if convert else given
    if not is_collection(users) or isinstance(users, set | frozenset):
        raise ValueError(f"{name} must be a sparse matrix, or a list in the order of the users.")
    if not all(map(is_collection, {type(user): user for user in users}.values())):
        row = next(row for row, user in enumerate(users) if not is_collection(user))
        raise ValueError(f"{name} has no list at row {row}. Pass a list of ids for each user.")
    return _from_collections(
        users if rows is None else [*map([*users, ()].__getitem__, rows)], name
    )


def integer_ids(ids: Numbers | Coded, name: str) -> Numbers:
    if isinstance(ids, Coded) or ids.dtype.kind not in "iu":
        found = "text" if isinstance(ids, Coded) else ids.dtype
        raise ValueError(
            f"{name} holds {found}. Pass integer ids in all inputs, or strings in all."
        )
    if ids.dtype.kind == "u" and np.max(ids, initial=0) >= np.uint64(2**63):
        raise ValueError(f"{name} has ids of 2**63 or more. Number the items, or pass strings.")
    return ids


def _require_no_mask(lists: list[Any], ids: Numbers | Coded) -> None:
    """Repeats are no error among excluded items, so a dense matrix could pass for lists of ids."""
    if isinstance(ids, Coded) or len({*map(len, lists)}) > 1:
        return
    # The rows of a mask, or of a matrix of ratings, are longer than there are values to fill them.
    is_long = len(lists[0]) > max(float(np.max(ids)), 1) + 1
    zeros = len(ids) - np.count_nonzero(ids)
    if is_long or zeros > max(len(lists), len(ids) / 2):
        raise ValueError(
            "exclude looks like a dense matrix of users by items, but dense rows list ids. Pass "
            "scipy.sparse.csr_array(exclude), or list each id once."
        )


def _from_sparse(matrix: Any, name: str, rows: list[int] | None) -> ItemRows:
    if matrix.ndim != 2:
        raise ValueError(f"{name} has shape {matrix.shape}. Pass a row for each user.")
    if rows is None:
        chosen = as_rows(matrix, name)
    else:
        chosen = copy_rows(matrix, name)
        chosen.resize(matrix.shape[0] + 1, matrix.shape[1])
        chosen = chosen[rows]
    values = as_numbers(chosen.data, name)
    return ItemRows(name, chosen.indptr, chosen.indices, values, matrix.shape[1])


def _from_collections(users: Collection[Any], name: str) -> ItemRows:
    starts = np.cumsum([0, *map(len, users)])
    filled = [as_row(user) for user in users if len(user)]
    kinds = {*map(type, filled)}
    if not filled:
        return ItemRows.empty(name, len(users))
    if kinds == {np.ndarray} and len({(user.dtype, user.ndim) for user in filled}) == 1:
        ids = as_labels(np.concatenate(filled), name)
    else:
        ids = as_labels([*itertools.chain.from_iterable(filled)], name)
    if ids.ndim != 1:
        raise ValueError(f"{name} has lists within its lists. Pass the ids alone.")
    values: Numbers = np.ones(len(ids))
    if name == "exclude":  # The keys of a dict are excluded whatever their values.
        _require_no_mask(filled, ids)
    elif any(issubclass(kind, Mapping) for kind in kinds):
        each = (user.values() if isinstance(user, Mapping) else [1] * len(user) for user in filled)
        values = as_numbers([*itertools.chain.from_iterable(each)], name)
    return ItemRows(name, starts, ids, values)


def as_row(row: Any) -> Any:
    """Going through a tensor would make a tensor of each entry."""
    return row if isinstance(row, np.ndarray) or not hasattr(row, "tolist") else row.tolist()


def is_collection(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)
