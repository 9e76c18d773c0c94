"""Pairs a recommender's inputs by user, where dict keys or an index name the users."""

from __future__ import annotations

import collections
import itertools
import numbers
import operator
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from metricore._core.inputs.containers import is_a
from metricore._core.labels import is_sparse

_BY_POSITION = "To pair rows by position, pass lists."

# An index below this many times its length may be row numbers that are left from a filter.
_ROW_NUMBER_SPAN = 10

# Any other input is a side: the truth, or a model. Only the sides say which users are scored.
_EXTRAS = ("exclude", "sample_weight")


class Pairing(NamedTuple):
    """The users to score, if they are named, and their rows in each input, if those differ.

    The row -1 stands for a user whom an input lacks.
    """

    users: Sequence[Any] | None
    rows: dict[str, list[int]]
    #: How many users some side lacks.
    one_sided: int = 0
    #: The inputs whose row numbers were taken as their users.
    numbered: Sequence[str] = ()


def pair_users(inputs: dict[str, Any], absent: str | None) -> Pairing:
    """``inputs`` has "relevant" and then each model. It may have "exclude" and "sample_weight"."""
    keys = _keys_of(inputs)
    if not keys:
        return Pairing(None, {})
    numbered = _numbered_rows(inputs, keys)
    keys |= numbered
    first, *others = keys.values()
    if all(own == first for own in others):
        for name in (name for name in inputs if name not in keys):
            _require_plain_order(inputs, keys, name)
        return Pairing(first, {})
    _require_no_row_numbers(
        inputs, {n: own for n, own in keys.items() if n not in numbered}, absent
    )
    if unnamed := [name for name in inputs if name not in keys]:
        raise ValueError(
            f"{' and '.join(keys)} list their users differently, and {unnamed[0]} names none. "
            f"Pass it as a Series or a dict by user. {_BY_POSITION}"
        )
    row_of = {name: _row_of_user(own, name) for name, own in keys.items()}
    sides = {name: row_of[name] for name in inputs if name not in _EXTRAS}
    users, one_sided = _users_to_score(sides, absent, [*numbered])
    if "exclude" in row_of:
        _require_shared_users({"relevant": sides["relevant"], "exclude": row_of["exclude"]})
    rows = {name: [own.get(user, -1) for user in users] for name, own in row_of.items()}
    if -1 in (weighted := rows.get("sample_weight", [])):
        raise ValueError(
            f"sample_weight lacks the user {users[weighted.index(-1)]!r}. Give each user a weight. "
            + _BY_POSITION
        )
    return Pairing(users, rows, one_sided, [*numbered])


def without_keys(values: Any) -> Any:
    return list(values.values()) if isinstance(values, Mapping) else values


def _keys_of(inputs: dict[str, Any]) -> dict[str, list[Any]]:
    """The users of each input that names them."""
    keys, default = {}, []
    for name, values in inputs.items():
        if isinstance(values, Mapping):
            keys[name] = list(values)
        elif is_a(values, "pandas", "Series", "DataFrame"):
            keys[name] = values.index.tolist()
            if values.index.name is None and keys[name] == list(range(len(values))):
                default.append(name)
    # pandas' default index counts as user ids only if another input has the very same ids.
    others = [{*keys[name]} for name in keys.keys() - default]
    return {name: own for name, own in keys.items() if name not in default or {*own} in others}


def _are_ids(values: Any) -> bool:
    """An index without a name is taken to be leftover row numbers, as after sample()."""
    return isinstance(values, Mapping) or values.index.name is not None


def _numbered_rows(inputs: dict[str, Any], keys: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """The users 0, 1, 2, ... for each input without ids, if the others' ids are its row numbers.

    Not if those are all the numbers in another order: the rows might as well follow that order.
    """
    unnamed = {name: values for name, values in inputs.items() if name not in keys}
    has_matrix = any(hasattr(values, "shape") for values in unnamed.values())
    lengths = {*map(_length_of, unnamed.values())}
    if not has_matrix or len(lengths) > 1 or not all(_are_ids(inputs[name]) for name in keys):
        return {}
    rows = [*range(lengths.pop())]
    for own in keys.values():
        are_integers = all(issubclass(kind, numbers.Integral) for kind in {*map(type, own)})
        if not (own and are_integers and min(own) >= 0 and max(own) < len(rows)):
            return {}
    deciding = [own for name, own in keys.items() if name not in _EXTRAS] or keys.values()
    if any(len(own) >= len(rows) and own != rows for own in deciding):
        return {}
    return dict.fromkeys(unnamed, rows)


def _length_of(values: Any) -> int:
    shape: Any = getattr(values, "shape", ())
    return int(shape[0]) if len(shape) else operator.length_hint(values)


def _require_no_row_numbers(
    inputs: dict[str, Any], keys: dict[str, list[Any]], absent: str | None
) -> None:
    """Raises if an unnamed index of small integers may be row numbers, as after sort_values()."""
    users = [frozenset(own) for own in keys.values()]
    if not frozenset.intersection(*users):
        return  # Which is an error of its own.
    are_same_users = len({*users}) == 1
    are_equally_long = len({len(own) for own in keys.values()}) == 1
    for name, own in keys.items():
        if isinstance(inputs[name], Mapping):
            continue
        index = inputs[name].index
        if index.name is not None or index.dtype.kind not in "iu" or index.hasnans:
            continue
        if min(own) < 0 or max(own) >= _ROW_NUMBER_SPAN * len(own):
            continue
        # Two unrelated tables have the same row numbers only if both count from 0.
        if min(own) == 0 or (not are_same_users and (are_equally_long or absent is None)):
            raise ValueError(
                f"The index of {name}, {reprlib.repr(own)}, has no name and may hold row numbers "
                "or users. Pairing by it differs from pairing by position. To pair by user, name "
                f"each index, as with rename_axis('user'). {_BY_POSITION}"
            )


def _require_plain_order(inputs: dict[str, Any], keys: dict[str, list[Any]], unnamed: str) -> None:
    """Raises unless the input without user ids can only be meant to follow the others' order."""
    name, users = next(iter(keys.items()))
    rows = range(len(users))
    may_be_ids = _are_ids(inputs[name]) or any(map(is_sparse, inputs.values()))
    if may_be_ids and {*users} == {*rows} and users != [*rows]:
        raise ValueError(
            f"{name} has the users 0 to {rows[-1]} in another order, and {unnamed} names none. "
            f"If its row i is user i, sort {name} by user. {_BY_POSITION}"
        )
    if all(isinstance(inputs[each], Mapping) for each in keys) and unnamed != "sample_weight":
        raise ValueError(
            f"{name} is a dict, and {unnamed} names no users. Pass both by user, or both as lists "
            "in the order of the users."
        )


def _row_of_user(users: list[Any], name: str) -> dict[Any, int]:
    rows = {user: row for row, user in enumerate(users)}
    if len(rows) < len(users):
        user, count = collections.Counter(users).most_common(1)[0]
        raise ValueError(
            f"{name} has the user {user!r} {count} times. Give each user one row. {_BY_POSITION}"
        )
    return rows


def _require_shared_users(row_of: dict[str, dict[Any, int]]) -> set[Any]:
    shared: set[Any] = set.intersection(*map(set, row_of.values()))
    if not shared:
        found = " and ".join(reprlib.repr([*own]) for own in row_of.values())
        raise ValueError(
            f"{' and '.join(row_of)} share no user: they have {found}. Give them the same ids, of "
            f"one type. {_BY_POSITION}"
        )
    return shared


def _users_to_score(
    sides: dict[str, dict[Any, int]], absent: str | None, numbered: list[str]
) -> tuple[list[Any], int]:
    """In the order of the first model, and with the number of those whom a side lacks."""
    shared = _require_shared_users(sides)
    relevant, *models = sides.values()
    everyone = [*dict.fromkeys(itertools.chain(*models, relevant))]
    one_sided = len(everyone) - len(shared)
    if absent is None and one_sided:
        user = next(user for user in everyone if user not in shared)
        side = next(name for name, own in sides.items() if user in own)
        reading = f"Row i of {' and '.join(numbered)} is taken as user i. " if numbered else ""
        raise ValueError(
            f"{reading}{one_sided:,} of {len(everyone):,} users are on one side only, such as "
            f"{user!r} in {side}. Pass absent='skip' to leave them out, or absent='zero' to give "
            f"them an empty list. {_BY_POSITION}"
        )
    return everyone if absent == "zero" else [u for u in everyone if u in shared], one_sided
