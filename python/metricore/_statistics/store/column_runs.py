"""Runs of named columns, and where the rows of each hash partition lie in them."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.labels import numbers_of
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.rows import Rows
from metricore._statistics.store.spill import Spill
from metricore._statistics.store.spill_file import Extent, Extents

# For no more pieces than these, arrays would cost more than they save.
_FEW_PARTITIONS = 3


class ColumnRun(NamedTuple):
    """A run of rows. Once scattered, each partition's rows are adjacent and keep their order."""

    columns: Rows
    starts: Array = np.zeros(0, np.int64)
    sizes: Array = np.zeros(0, np.int64)

    @property
    def rows(self) -> int:
        return _rows.count(self.columns)

    @property
    def held_bytes(self) -> int:
        arrays = map(numbers_of, self.columns.values())
        return sum(array.nbytes for array in arrays if isinstance(array, np.ndarray))

    def borrowed(self, spill: Spill) -> ColumnRun:
        return self._replace(columns=_rows.mapped(spill.borrow, self.columns))

    def partition(self, number: int) -> Rows:
        start = int(self.starts[number])
        return _rows.take(self.columns, slice(start, start + int(self.sizes[number])))


class AlikeRuns:
    """Consecutive runs on disk, whose columns have the same types and files.

    Both the runs and the partitions grow with the rows. So a partition's share of all these runs
    is found with arrays, and read in one loop.
    """

    def __init__(self, runs: Sequence[ColumnRun]) -> None:
        self._runs, self._first = runs, runs[0].columns
        self._starts = np.stack([run.starts for run in runs])
        self._sizes = np.stack([run.sizes for run in runs])
        self._offsets = {
            name: np.array([_extent(run.columns[name]).offset for run in runs])
            for name in self._first
        }
        self._row_bytes = _rows.nbytes(self._first) / runs[0].rows

    @staticmethod
    def layout(run: ColumnRun) -> list[Any]:
        """Runs are alike if this is equal. Codes must stand for the same values."""
        return [
            (name, kept.file, kept.dtype, kept.shape[1:], getattr(column, "values", None))
            for name, column in run.columns.items()
            for kept in [_extent(column)]
        ]

    @property
    def partition_bytes(self) -> Array:
        sizes: Array = self._sizes.sum(axis=0) * self._row_bytes
        return sizes

    def pieces(self, numbers: list[int], most_bytes: float) -> Iterator[Rows]:
        """The rows of some partitions, run by run, in pieces of about ``most_bytes`` at most."""
        if len(self._runs) == 1 and len(numbers) <= _FEW_PARTITIONS:
            (run,) = self._runs
            yield from (run.partition(number) for number in numbers if run.sizes[number])
            return
        runs, places = np.nonzero(self._sizes[:, numbers])
        if not len(runs):
            return
        starts, sizes = (side[:, numbers][runs, places] for side in (self._starts, self._sizes))
        is_apart = (runs[1:] != runs[:-1]) | (starts[1:] != starts[:-1] + sizes[:-1])
        firsts = np.flatnonzero(np.append(True, is_apart))
        runs, starts, sizes = runs[firsts], starts[firsts], np.add.reduceat(sizes, firsts)
        piece_of = sizes.cumsum() * self._row_bytes // most_bytes
        cuts = [0, *(np.flatnonzero(np.diff(piece_of)) + 1).tolist(), len(runs)]
        for own in itertools.starmap(slice, itertools.pairwise(cuts)):
            piece: Rows = {}
            for name, column in self._first.items():
                find = partial(_extents, self._offsets[name][runs[own]], starts[own], sizes[own])
                piece |= _rows.mapped(find, {name: column})
            yield piece


def _extent(column: Any) -> Extent:
    kept: Any = numbers_of(column)
    assert isinstance(kept, Extent)
    return kept


def _extents(offsets: Array, starts: Array, sizes: Array, like: Extent) -> Extents:
    width, shape = like.dtype.itemsize * math.prod(like.shape[1:]), like.shape[1:]
    rows = int(sizes.sum())
    return Extents(like.file, offsets + starts * width, sizes * width, like.dtype, (rows, *shape))
