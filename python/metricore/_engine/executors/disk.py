"""Partitions that wait in temporary files, for work in this process that takes several passes."""

from __future__ import annotations

import collections
import functools
import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from metricore._core.packing import packed
from metricore._engine.executors.partitioned import (
    Join,
    Partitioned,
    Split,
    stage_borders,
)
from metricore._engine.memory import require_partition_fit
from metricore._statistics.store.spill import Extent, Spill

T = TypeVar("T")
U = TypeVar("U")


class Written:
    """Values in a file of their own, whose space is freed when they are dropped."""

    _levels = itertools.count(-1, -1)  # The row store's own count upwards.

    def __init__(self, spill: Spill) -> None:
        self._spill, self._level = spill, next(self._levels)

    def write(self, value: Any) -> Extent:
        data = np.frombuffer(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), np.uint8)
        return self._spill.write([data], self._level)[0]


def read(extent: Extent) -> Any:
    return pickle.loads(extent.read().data)


class OnDisk(Partitioned[T]):
    """One value is in memory at a time: ``load`` of each of ``stored``."""

    def __init__(
        self, stored: list[Any], load: Callable[[Any], T], spill: Spill, most_rows: int
    ) -> None:
        self._stored, self._load, self._spill, self.most_rows = stored, load, spill, most_rows

    def __len__(self) -> int:
        return len(self._stored)

    def map(self, function: Callable[[T], U]) -> Partitioned[U]:
        return self._with(self._stored, lambda stored: function(self._load(stored)))

    def shuffle(self, split: Split[T], join: Join[T], outputs: int) -> Partitioned[T]:
        files: dict[int, Written] = collections.defaultdict(lambda: Written(self._spill))

        def load(pieces: list[Extent]) -> T:
            require_partition_fit(sum(piece.nbytes for piece in pieces), self._spill.limit)
            return join([*map(read, pieces)])

        def pieces_of(values: Iterable[T], own: range, stage: int) -> Iterator[list[Extent]]:
            borders = stage_borders(own)
            written = [[*map(files[stage].write, split(value, borders, stage))] for value in values]
            # No more is joined than a value held, since sorted rows may all go to one piece.
            largest = max(sum(piece.nbytes for piece in pieces) for pieces in written)
            for span, *pieces in zip(map(range, borders, borders[1:]), *written, strict=True):
                if len(span) == 1:
                    yield pieces
                else:
                    fewer = packed(((piece, piece.nbytes) for piece in pieces), largest)
                    yield from pieces_of((load(some) for some, _ in fewer), span, stage + 1)

        return self._with([*pieces_of(self._values(), range(outputs), 0)], load)

    def reduce(self, join: Join[T]) -> T:
        return functools.reduce(lambda earlier, later: join([earlier, later]), self._values())

    def _values(self) -> Iterator[T]:
        return map(self._load, self._stored)

    def _with(self, stored: list[Any], load: Callable[[Any], U]) -> Partitioned[U]:
        return OnDisk(stored, load, self._spill, self.most_rows)
