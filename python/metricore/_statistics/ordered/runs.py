"""Runs of unsorted rows, some in memory and some on disk."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.threads import Executor
from metricore._metricore import streaming as _core
from metricore._metricore import thread_count
from metricore._statistics.store.row_store import RunList
from metricore._statistics.store.spill import Spill
from metricore._statistics.store.spill_file import Extent

DType: TypeAlias = "np.dtype[Any]"
T = TypeVar("T")
U = TypeVar("U")

#: From this size on, it pays to reuse memory, to use another thread, and to cut into pieces.
LARGE_BYTES = 4 << 20

# Short runs are joined, this many at a time, so that tiny batches cost no more memory than others.
_SHORT_RUN_BYTES = 65_536
_SHORT_RUNS_JOINED = 16


class KnownRange(NamedTuple):
    """Says that all rows of a run lie between two adjacent ``borders``, which are descending."""

    borders: Array
    #: How many of the borders are above the rows.
    place: int


class Run(NamedTuple):
    """Some rows, which never change. Without weights, each counts once."""

    values: Array | Extent
    weights: Array | Extent | None = None
    known_range: KnownRange | None = None

    @property
    def rows(self) -> int:
        return len(self.values)

    @property
    def held_bytes(self) -> int:
        return sum(part.nbytes for part in self[:2] if isinstance(part, np.ndarray))

    @property
    def kind(self) -> tuple[DType, bool]:
        return self.values.dtype, self.weights is not None

    def cut(self, start: int, stop: int) -> Run:
        weights = None if self.weights is None else self.weights[start:stop]
        return Run(self.values[start:stop], weights)

    def at(self, rows: Array) -> Run:
        """For a run in memory."""
        weights = None if self.weights is None else np.asarray(self.weights)[rows]
        return Run(np.asarray(self.values)[rows], weights)

    def borrowed(self, spill: Spill) -> Run:
        return Run(spill.borrow(self.values), spill.borrow(self.weights), self.known_range)


class Chunk(NamedTuple):
    """Rows in memory, ready for the core."""

    values: Array
    weights: Array | None


class Partition(RunList[Run]):
    """Runs with the same number of columns, whose dtypes may differ."""

    __slots__ = ()

    def chunks(self, rows: int, dtype: DType, weighted: bool) -> Iterator[Chunk]:
        """The rows in chunks of ``rows``. The last chunk may be shorter."""
        return (_joined(part.runs, dtype, weighted) for part in self.parts(rows))

    def parts(self, rows: int) -> Iterator[Partition]:
        """As `chunks`, but the rows are not read yet."""
        parts, room = [], rows
        for run in self.runs:
            start = 0
            while start < run.rows:
                parts.append(run.cut(start, start + room))
                start, room = start + parts[-1].rows, room - parts[-1].rows
                if room == 0:
                    yield Partition(parts)
                    parts, room = [], rows
        if parts:
            yield Partition(parts)

    def load(self, dtype: DType, weighted: bool) -> list[Chunk]:
        """All rows, and no copy of them if they are in memory already."""
        if all(run.held_bytes and run.kind == (dtype, weighted) for run in self.runs):
            return [_joined([run], dtype, weighted) for run in self.runs]
        return [_joined(self.runs, dtype, weighted)]

    def whole(self, dtype: DType) -> Chunk:
        """All rows in one piece, with weights if any row has one."""
        return _joined(self.runs, dtype, any(run.weights is not None for run in self.runs))

    def weights(self) -> Array:
        """Those of all rows in one piece."""
        return _weights_of(self.runs)

    def values_at(self, rows: Array, dtype: DType) -> Array:
        """The values at these row numbers, which must be ascending."""
        values, first = np.empty(len(rows), dtype), 0
        for run in self.runs:
            start, stop = np.searchsorted(rows, (first, first + run.rows))
            places = rows[start:stop] - first
            if isinstance(run.values, Extent):
                values[start:stop] = [run.values[at : at + 1].read()[0] for at in places.tolist()]
            else:
                values[start:stop] = run.values[places]
            first += run.rows
        return values

    def compact(self) -> None:
        last = self.runs[-_SHORT_RUNS_JOINED:]
        if len(last) == _SHORT_RUNS_JOINED and all(
            0 < run.held_bytes < _SHORT_RUN_BYTES for run in last
        ):
            groups = itertools.groupby(last, lambda run: run.kind)
            self.runs[-len(last) :] = [Run(*_joined(list(runs), *kind)) for kind, runs in groups]

    def on_disk(self, spill: Spill) -> Partition:
        runs: list[Run] = []
        for (is_held, _), group in itertools.groupby(
            self.runs, lambda run: (run.held_bytes > 0, run.kind)
        ):
            alike = list(group)
            runs += [_written(alike, spill)] if is_held else alike
        return Partition(runs)


def _joined(runs: list[Run], dtype: DType, weighted: bool) -> Chunk:
    values = _end_to_end([run.values for run in runs], dtype)
    return Chunk(values, _weights_of(runs) if weighted else None)


def _weights_of(runs: list[Run]) -> Array:
    weights = [
        np.broadcast_to(1.0, run.rows) if run.weights is None else run.weights for run in runs
    ]
    return _end_to_end(weights, np.dtype(np.float64))


def _end_to_end(parts: list[Array | Extent], dtype: DType) -> Array:
    if len(parts) == 1 and isinstance(parts[0], np.ndarray):
        return np.ascontiguousarray(parts[0], dtype)
    shape = (sum(map(len, parts)), *parts[0].shape[1:])
    size = math.prod(shape)
    make = _core.passing_array if size * dtype.itemsize >= LARGE_BYTES else np.empty
    whole, start = make(size, dtype).reshape(shape), 0
    for part in parts:
        place = whole[start : start + len(part)]
        if isinstance(part, Extent) and part.dtype == dtype:
            part.read(place)
        else:
            place[...] = part.read() if isinstance(part, Extent) else part
        start += len(part)
    return whole


def _written(runs: list[Run], spill: Spill) -> Run:
    """Runs in memory, all of one kind, as one run on disk."""

    def write(parts: list[Any]) -> Extent:
        first = spill.write(parts)[0]
        shape = (sum(map(len, parts)), *first.shape[1:])
        return Extent(first.file, first.offset, first.dtype, shape)

    weights = None if runs[0].weights is None else write([run.weights for run in runs])
    return Run(write([run.values for run in runs]), weights)


def core_partitions(
    positives: Sequence[Chunk], negatives: Sequence[Chunk] = ()
) -> _core.Partitions:
    chunks = [*positives, *negatives]
    weights = [chunk.weights for chunk in chunks if chunk.weights is not None]
    return [c.values for c in chunks], weights or None, sum(len(c.values) for c in positives)


def one_ahead(function: Callable[[T], U], items: Iterable[T], pays: bool) -> Iterator[U]:
    """As `map`. If it ``pays``, a thread computes the next result while the caller uses one."""
    if not pays or thread_count() == 1:
        yield from map(function, items)
        return
    with Executor(1) as thread:
        coming: deque[Future[U]] = deque()
        for item in items:
            coming.append(thread.submit(function, item))
            if len(coming) == 2:
                yield coming.popleft().result()
        if coming:
            yield coming.popleft().result()


def rows_fitting(size: float, dtype: DType, weighted: bool, width: int = 1) -> int:
    """How many rows take ``size`` bytes, which may be infinite. At least one."""
    row_bytes = dtype.itemsize * width + 8 * weighted
    return max(math.floor(min(size, 2**62) / row_bytes), 1)
