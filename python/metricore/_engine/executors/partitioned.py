"""Values that lie apart, one for each partition of a table, and the four things done with them.

Functions never change their arguments, so an executor may run any of them again.
"""

from __future__ import annotations

import abc
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from metricore._core.inputs.arrays import Array

T = TypeVar("T")
U = TypeVar("U")

#: ``split(value, borders, stage)`` gives a piece for the outputs between each two borders.
Split: TypeAlias = Callable[[T, list[int], int], Sequence[T]]
#: From adjacent values or pieces, in their order, to one that can be joined or split again.
Join: TypeAlias = Callable[[list[T]], T]

#: A value is split into at most this many pieces at once, rather than into one for each output.
SHUFFLE_WIDTH = 32
# A shuffle has an output for each task up to this many, and more only to keep each small.
_USUAL_OUTPUTS = 32


class Partitioned(abc.ABC, Generic[T]):
    """Only `persist` and `reduce` are sure to compute anything."""

    #: How many rows one task should work on.
    most_rows = 1 << 22

    @abc.abstractmethod
    def __len__(self) -> int: ...

    @property
    def tasks(self) -> int:
        """How many could work on the values side by side."""
        return len(self)

    @abc.abstractmethod
    def map(self, function: Callable[[T], U]) -> Partitioned[U]: ...

    @abc.abstractmethod
    def shuffle(self, split: Split[T], join: Join[T], outputs: int) -> Partitioned[T]:
        """A value for each output, joined from its pieces in the order of the partitions."""

    @abc.abstractmethod
    def reduce(self, join: Join[T]) -> T:
        """There is at least one value. ``join`` is not called for a single one."""

    def persist(self, preview: Callable[[T], U]) -> tuple[Partitioned[T], Partitioned[U]]:
        """The values, computed once however often they are used, and a small ``preview`` of each.

        Steps that need only those do not move the values.
        """
        return self, self.map(preview)

    def collect(self) -> list[T]:
        return self.map(_listed).reduce(chained)

    def outputs_for(self, rows: int, all_rows: int) -> int:
        """For a shuffle of so many of the partitions' rows."""
        usual = min(-(-self.tasks * rows // all_rows), _USUAL_OUTPUTS)
        return max(usual, -(-rows // self.most_rows))


def stage_borders(outputs: range) -> list[int]:
    width = min(len(outputs), SHUFFLE_WIDTH)
    return [outputs.start + len(outputs) * piece // width for piece in range(width + 1)]


def pieces_of_outputs(outputs: Any, borders: list[int]) -> Array:
    """For a `Split`: the piece that each of these outputs is in, if it is between the borders."""
    return np.asarray(np.searchsorted(borders, outputs, "right") - 1, np.uint8)


def chained(lists: Iterable[Iterable[T]]) -> list[T]:
    return list(itertools.chain.from_iterable(lists))


def by_key(mappings: Iterable[Any]) -> dict[Any, list[Any]]:
    """The values that some dicts have for each key."""
    gathered: dict[Any, list[Any]] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            gathered.setdefault(key, []).append(value)
    return gathered


def _listed(value: T) -> list[T]:
    return [value]
