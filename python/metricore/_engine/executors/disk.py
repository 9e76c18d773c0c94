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
from metricore._engine.memory import partition_bytes, require_partition_fit
from metricore._statistics.store.spill import Extent, Spill

T = TypeVar("T")
U = TypeVar("U")


class Disk:
    """Pickled values, in the files of a ``spill`` of its own."""

    def __init__(self, spill: Spill, limit: int) -> None:
        self.limit, self._spill, self._files = limit, spill, itertools.count()

    def new_file(self) -> Callable[[Any], Extent]:
        """What writes a value to it. Its space is freed once all its values are dropped."""
        return functools.partial(self._write, next(self._files))

    def _write(self, file: int, value: Any) -> Extent:
        data = np.frombuffer(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), np.uint8)
        return self._spill.write([data], file)[0]

    def partitioned(self, written: list[Extent], row_bytes: int) -> Partitioned[Any]:
        return _OnDisk(written, _read, self, max(partition_bytes(self.limit) // row_bytes, 1))


def _read(extent: Extent) -> Any:
    return pickle.loads(extent.read().data)


class _OnDisk(Partitioned[T]):
    """One value is in memory at a time: ``load`` of each of ``stored``."""

    def __init__(
        self, stored: list[Any], load: Callable[[Any], T], disk: Disk, most_rows: int
    ) -> None:
        self._stored, self._load, self._disk, self.most_rows = stored, load, disk, most_rows

    def __len__(self) -> int:
        return len(self._stored)

    def map(self, function: Callable[[T], U]) -> Partitioned[U]:
        return self._with(self._stored, lambda stored: function(self._load(stored)))

    def shuffle(self, split: Split[T], join: Join[T], outputs: int) -> Partitioned[T]:
        limit = self._disk.limit
        write_at: dict[int, Callable[[T], Extent]] = collections.defaultdict(self._disk.new_file)

        def load(pieces: list[Extent]) -> T:
            require_partition_fit(sum(piece.nbytes for piece in pieces), limit)
            return join([*map(_read, pieces)])

        def pieces_of(values: Iterable[T], own: range, stage: int) -> Iterator[list[Extent]]:
            borders = stage_borders(own)
            written = [[*map(write_at[stage], split(value, borders, stage))] for value in values]
            for span, *pieces in zip(map(range, borders, borders[1:]), *written, strict=True):
                if len(span) == 1:
                    yield pieces
                else:  # They are joined by size, since sorted rows may all be in one piece.
                    fewer = packed(((p, p.nbytes) for p in pieces), partition_bytes(limit))
                    yield from pieces_of((load(some) for some, _ in fewer), span, stage + 1)

        return self._with([*pieces_of(self._values(), range(outputs), 0)], load)

    def reduce(self, join: Join[T]) -> T:
        return functools.reduce(lambda earlier, later: join([earlier, later]), self._values())

    def _values(self) -> Iterator[T]:
        return map(self._load, self._stored)

    def _with(self, stored: list[Any], load: Callable[[Any], U]) -> Partitioned[U]:
        return _OnDisk(stored, load, self._disk, self.most_rows)
