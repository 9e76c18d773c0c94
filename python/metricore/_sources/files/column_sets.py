"""Reading many long columns in little memory: a few at a time, by way of a temporary file.

A Parquet row group and an Arrow record batch store each column apart. To give even one row of 400
columns, a reader has to hold a page of each, or all of each.
"""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Callable, Iterator, Mapping
from typing import IO

import pyarrow as pa

from metricore._core.packing import packed

ReadColumns = Callable[[list[str]], Iterator[pa.RecordBatch]]


def in_column_sets(
    read: ReadColumns, costs: Mapping[str, float], most_bytes: float
) -> Iterator[pa.RecordBatch]:
    """The rows of ``read(list(costs))``. ``costs`` are the bytes that reading each column takes."""
    sets = [names for names, _ in packed(costs.items(), most_bytes)]
    if len(sets) < 2:
        yield from read(list(costs))
        return
    with tempfile.TemporaryFile(prefix="metricore-") as file:
        ends = [_append(read(names), file) for names in sets]
        stored = pa.PythonFile(file, "r")
        streams = (stored.get_stream(a, b - a) for a, b in itertools.pairwise([0, *ends]))
        yield from _side_by_side([*map(pa.ipc.open_stream, streams)])


def _append(batches: Iterator[pa.RecordBatch], file: IO[bytes]) -> int:
    """Writes one Arrow stream, and returns where it ends."""
    first = next(batches)
    with pa.ipc.new_stream(file, first.schema) as writer:
        writer.write_batch(first)
        del first
        for batch in batches:
            writer.write_batch(batch)
    return file.tell()


def _side_by_side(streams: list[pa.ipc.RecordBatchStreamReader]) -> Iterator[pa.RecordBatch]:
    """Their batches may end at different rows, as where a dictionary changes."""
    schema = pa.schema([field for stream in streams for field in stream.schema])
    filled = [filter(len, stream) for stream in streams]
    rests: list[pa.RecordBatch] = [next(batches, ()) for batches in filled]
    while rows := min(map(len, rests)):
        columns = [column for rest in rests for column in rest[:rows].columns]
        yield pa.record_batch(columns, schema)
        pairs = zip(rests, filled, strict=True)
        rests = [rest[rows:] or next(batches, ()) for rest, batches in pairs]
    if any(map(len, rests)):
        raise pa.ArrowInvalid("Its columns differ in length.")
