"""Sums over batches that lose no more digits after a million batches than after one."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from metricore._core.errors import ZeroWeightsError
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.results import Result, then
from metricore._statistics.stored.form import StoredArray, restored_array

_Measured = TypeVar("_Measured")


class Sums(NamedTuple):
    """An array of sums, each with what rounding has taken from it. Counts stay exact to 2**53."""

    rounded: Array
    lost: Array

    @classmethod
    def of(cls, values: Any) -> Sums:
        rounded = np.asarray(values, np.float64)
        return cls(rounded, np.zeros(rounded.shape))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rounded.shape

    def value(self) -> Array:
        return np.where(np.isfinite(self.lost), self.rounded + self.lost, self.rounded)

    def plus(self, other: Sums) -> Sums:
        """Knuth's two-sum. After an overflow, what is lost is NaN."""
        rounded = self.rounded + other.rounded
        taken = rounded - self.rounded
        lost = (self.rounded - (rounded - taken)) + (other.rounded - taken)
        return Sums(rounded, lost + (self.lost + other.lost))

    def at(self, index: Any) -> Sums:
        return Sums(self.rounded[index], self.lost[index])

    def placed(self, places: Array, length: int, others: Any = 0.0) -> Sums:
        """Along a longer first axis, with ``others`` in the places that are left."""
        shape = (length, *self.shape[1:])
        wider = Sums(np.full(shape, others, np.float64), np.zeros(shape))
        wider.rounded[places], wider.lost[places] = self
        return wider

    def stored(self) -> Array:
        return np.stack(self)


def restored_sums(arrays: Mapping[str, StoredArray], name: str, *shape: int) -> Sums:
    return Sums(*restored_array(arrays, name, np.float64, 2, *shape))


def require_finite_weight(total: Any) -> None:
    """Each batch's own was finite, or the core would have rejected it."""
    if not math.isfinite(total):
        raise ValueError(
            "With earlier rows, sample_weight adds up to more than float64 holds. Scale the "
            "weights down."
        )


def weighed(
    measure: Callable[[Numbers | None], _Measured], weights: Numbers | None
) -> tuple[_Measured, bool]:
    """What ``measure`` gives, and whether it counts.

    The core rejects rows that have no weight at all. A batch may be such, and its rows are then
    read without weights, to check them and to find their classes.
    """
    try:
        return measure(weights), True
    except ZeroWeightsError:
        return measure(None), False


def weighed_sums(measure: Callable[[Numbers | None], Result], weights: Numbers | None) -> Result:
    sums, do_count = weighed(measure, weights)
    return then(sums, lambda own: Sums.of(own if do_count else np.zeros(np.shape(own))))
