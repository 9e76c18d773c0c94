"""What stays the same from one round of boosting to the next, so that it is prepared only once."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from metricore._core.columns import own_copy
from metricore._core.inputs.arrays import Array

Scoring = Callable[[Array], float]


class Columns(NamedTuple):
    """Those of a booster's data set."""

    y_true: Array
    weights: Any = None
    group_sizes: Any = None


class PreparedColumns:
    """Keeps what is prepared of a data set for as long as that lives."""

    def __init__(self) -> None:
        self._by_owner: dict[int, tuple[weakref.ref[Any], Columns, Scoring]] = {}

    def of(self, owner: object, columns: Columns, prepare: Callable[[Columns], Scoring]) -> Scoring:
        """A callback may change the columns, even in place, so they are compared with a copy."""
        known, key = self._by_owner, id(owner)
        if (found := known.get(key)) and all(map(_are_equal, found[1], columns)):
            return found[2]
        try:
            reference = weakref.ref(owner, lambda _: known.pop(key, None))
        except TypeError:
            return prepare(columns)
        copy = Columns(*map(own_copy, columns))
        known[key] = reference, copy, (scoring := prepare(copy))
        return scoring


def _are_equal(kept: Array | None, given: Any) -> bool:
    return kept is given if kept is None or given is None else np.array_equal(kept, given)
