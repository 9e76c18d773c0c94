"""Pairs the inputs of `evaluate_top_k` by user, where dict keys or an index name the users."""

from __future__ import annotations

import collections
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from metricore._core.inputs.containers import is_a
from metricore._core.labels import is_sparse

_BY_POSITION = "To pair rows by position, pass lists."

# An index below this many times its length may be row numbers that are left from a filter.
_ROW_NUMBER_SPAN = 10


class Pairing(NamedTuple):
    """The users to score, if they are named, and their rows in each input, if those differ.

    The row -1 stands for a user whom an input lacks.
    """

    users: Sequence[Any] | None
    rows: dict[str, list[int]]
    #: How many users only one of relevant and recommended has.
    one_sided: int = 0


def pair_users(inputs: dict[str, Any], absent: str | None) -> Pairing:
    """``inputs`` has "relevant" and "recommended", and "sample_weight", which may be None."""
    if inputs["sample_weight"] is None:
        inputs = {name: inputs[name] for name in ("relevant", "recommended")}
    keys = _keys_of(inputs)
    if not keys:
        return Pairing(None, {})
    first, *others = keys.values()
    if all(own == first for own in others):
        for name in inputs.keys() - keys:
            _require_plain_order(inputs, keys, name)
        return Pairing(first, {})
    _require_no_row_numbers(inputs, keys, absent)
    if unnamed := inputs.keys() - keys:
        raise ValueError(
            f"{' and '.join(keys)} list their users differently, and {unnamed.pop()} names none. "
            f"Pass it as a Series or a dict by user. {_BY_POSITION}"
        )
    row_of = {name: _row_of_user(own, name) for name, own in keys.items()}
    users = _users_to_score(row_of["relevant"], row_of["recommended"], absent)
    rows = {name: [own.get(user, -1) for user in users] for name, own in row_of.items()}
    if -1 in (weighted := rows.get("sample_weight", [])):
        raise ValueError(
            f"sample_weight lacks the user {users[weighted.index(-1)]!r}. Give each user a weight. "
            + _BY_POSITION
        )
    return Pairing(users, rows, len(row_of["relevant"].keys() ^ row_of["recommended"].keys()))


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
    lists = [inputs[each] for each in ("relevant", "recommended")]
    if all(isinstance(inputs[each], Mapping) for each in keys) and unnamed != "sample_weight":
        raise ValueError(
            f"{name} is a dict, and {unnamed} names no users. Pass both by user, or both as lists "
            "in the order of the users."
        )
    # An index without a name is taken to be leftover row numbers, as after sample().
    are_ids = isinstance(inputs[name], Mapping) or inputs[name].index.name is not None
    numbers = range(len(users))
    if (are_ids or any(map(is_sparse, lists))) and {*users} == {*numbers} and users != [*numbers]:
        raise ValueError(
            f"{name} has the users 0 to {numbers[-1]} in another order, and {unnamed} names none. "
            f"If its row i is user i, sort {name} by user. {_BY_POSITION}"
        )


def _row_of_user(users: list[Any], name: str) -> dict[Any, int]:
    rows = {user: row for row, user in enumerate(users)}
    if len(rows) < len(users):
        user, count = collections.Counter(users).most_common(1)[0]
        raise ValueError(
            f"{name} has the user {user!r} {count} times. Give each user one row. {_BY_POSITION}"
        )
    return rows


def _users_to_score(
    relevant: dict[Any, int], recommended: dict[Any, int], absent: str | None
) -> list[Any]:
    shared = [user for user in recommended if user in relevant]
    if not shared:
        raise ValueError(
            f"relevant and recommended share no user: they have {reprlib.repr([*relevant])} and "
            f"{reprlib.repr([*recommended])}. Give both the same ids, of one type. {_BY_POSITION}"
        )
    everyone = list(recommended | relevant)
    if absent is None and len(shared) < len(everyone):
        user = next(user for user in everyone if (user in relevant) != (user in recommended))
        raise ValueError(
            f"{len(everyone) - len(shared):,} of {len(everyone):,} users are on one side only, "
            f"such as {user!r} in {'relevant' if user in relevant else 'recommended'}. Pass "
            "absent='skip' to leave them out, or absent='zero' to give them an empty list. "
            + _BY_POSITION
        )
    return everyone if absent == "zero" else shared
