"""Groups rows that arrive in any order into partitions, each with all rows of its keys.

Rows that do not fit in memory are scattered by a hash of the key, and written out as a run. A
partition is then one slice of each run. If still too large, it is scattered again with another
hash.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.packing import packed
from metricore._metricore.named import SlicedRows, choose_partitions
from metricore._statistics.change import Change
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.column_runs import AlikeRuns, ColumnRun
from metricore._statistics.store.row_store import RowStore, RunList
from metricore._statistics.store.rows import Rows
from metricore._statistics.store.spill import Spill
from metricore._statistics.store.spill_file import Extent, Extents

# The most partitions that one scatter can make.
_PARTITIONS = 256
# Scoring a partition takes about this many times its own size.
_WORKING_FACTOR = 6
# Smaller partitions would only add calls.
_SMALLEST_PARTITION_BYTES = 1 << 18


def scatter(rows: Rows, key: str, level: int, partitions: int = _PARTITIONS) -> ColumnRun:
    """Groups rows by a hash of the 64-bit integer column ``key``. Each level has its own hash."""
    return _scatter_to(rows, choose_partitions(rows[key], level, partitions), partitions)


def _scatter_to(rows: Rows, partition_of_row: Array, partitions: int) -> ColumnRun:
    sliced = SlicedRows(partition_of_row, "partition")
    numbers, borders = np.array(sliced.ids(), np.intp), sliced.borders()
    starts, sizes = np.zeros((2, partitions), np.int64)
    starts[numbers], sizes[numbers] = borders[:-1], np.diff(borders)
    return ColumnRun(_rows.mapped(partial(_rows.arranged, sliced), rows), starts, sizes)


def split_by_hash(rows: Rows, key: str, level: int, count: int) -> list[Rows]:
    if not _rows.count(rows):
        return [{} for _ in range(count)]
    return split_rows(rows, choose_partitions(rows[key], level, count), count)


def split_rows(rows: Rows, piece_of_row: Array, count: int) -> list[Rows]:
    """For a shuffle. Each piece is a copy, so it does not keep the others in memory."""
    run = _scatter_to(rows, piece_of_row, count)
    return [_rows.mapped(np.copy, run.partition(number)) for number in range(count)]


class HashPartition(NamedTuple):
    """All rows of some keys. Each key's rows are in their order of arrival."""

    pieces: Sequence[Rows]
    #: False if it is too large for memory, in which case all of its rows have the same key.
    fits: bool = True

    @property
    def nbytes(self) -> int:
        return sum(map(_rows.nbytes, self.pieces))

    def parts(self) -> Iterator[Rows]:
        for piece in self.pieces:
            yield _rows.mapped(_in_memory, piece)

    def load(self) -> Rows:
        return _rows.concatenate(list(self.parts()))


def _in_memory(kept: Any) -> Any:
    return kept.read() if isinstance(kept, Extent | Extents) else kept


class HashStore(RowStore[RunList[ColumnRun]]):
    """``key`` names a column of 64-bit integers. Rows that are added must never change."""

    def __init__(self, key: str, budget: Spill, level: int = 0) -> None:
        super().__init__(budget)
        self._key, self._level = key, level

    @property
    def partition_bytes(self) -> float:
        return max(self.budget.row_bytes / _WORKING_FACTOR, _SMALLEST_PARTITION_BYTES)

    def adding(self, rows: Rows) -> Change:
        return self.prepare({None: RunList([ColumnRun(rows)])})

    def everything(self) -> HashPartition:
        """All rows as one partition, whose pieces each fit in memory."""
        return HashPartition([run.columns for run in self[None].runs])

    def __iter__(self) -> Iterator[HashPartition]:
        if (
            all(run.held_bytes for run in self[None].runs)
            and self.held_bytes <= self.partition_bytes
        ):
            if self.held_bytes:
                yield self.everything()
            return
        self.spill()
        groups = itertools.groupby(self[None].runs, AlikeRuns.layout)
        runs = [AlikeRuns([*alike]) for _, alike in groups]
        sizes = sum(alike.partition_bytes for alike in runs)
        filled = ((number, size) for number, size in enumerate(np.asarray(sizes).tolist()) if size)
        for numbers, size in packed(filled, self.partition_bytes):
            found = HashPartition(
                [piece for alike in runs for piece in alike.pieces(numbers, self.partition_bytes)]
            )
            self.budget.make_room(size * _WORKING_FACTOR)
            if size <= self.partition_bytes:
                yield found
            elif self._has_one_key(found):
                yield found._replace(fits=False)
            else:
                yield from self._scattered_again(found)

    def on_disk(
        self, partitions: Mapping[Hashable, RunList[ColumnRun]]
    ) -> dict[Hashable, RunList[ColumnRun]]:
        return {key: RunList(self._written(own.runs)) for key, own in partitions.items()}

    def _written(self, runs: list[ColumnRun]) -> Iterator[ColumnRun]:
        for is_held, alike in itertools.groupby(runs, lambda run: run.held_bytes > 0):
            if not is_held:
                yield from alike
                continue
            for stretch in _rows.in_stretches((run.columns for run in alike), self.partition_bytes):
                run = scatter(stretch, self._key, self._level)
                extents = _rows.mapped(
                    lambda c: self.budget.write([c], self._level)[0], run.columns
                )
                yield run._replace(columns=extents)

    def _has_one_key(self, partition: HashPartition) -> bool:
        keys = set()
        for part in HashPartition(
            [{self._key: piece[self._key]} for piece in partition.pieces]
        ).parts():
            keys |= {part[self._key].min(), part[self._key].max()}
            if len(keys) > 1:
                return False
        return True

    def _scattered_again(self, partition: HashPartition) -> Iterator[HashPartition]:
        with contextlib.closing(HashStore(self._key, self.budget, self._level + 1)) as finer:
            for part in partition.parts():
                finer.adding(part).commit()
            yield from finer
