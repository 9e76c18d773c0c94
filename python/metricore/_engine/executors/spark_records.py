"""Python values as the rows of a Spark DataFrame: pickled, and cut into chunks.

Spark sizes its batches by their rows, so no row may be large.
"""

from __future__ import annotations

import pickle
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.serializers import CloudPickleSerializer

SCHEMA = "output int, place long, chunk int, chunks int, checksum long, data binary"

_CHUNK_BYTES = 8192
# The places of errors start here. So they sort before all values, in the order of their partitions.
_FIRST_ERROR = -(1 << 32)


class Pickled(NamedTuple):
    place: int
    checksum: int
    data: bytes

    def load(self) -> Any:
        """It raises an error that was sent in place of a value."""
        value = pickle.loads(self.data)
        if self.place < 0:
            raise value
        return value


def of_value(value: Any, output: int, place: int) -> pa.RecordBatch:
    data = CloudPickleSerializer().dumps(value)  # A metric may hold a function of the user's.
    offsets = np.append(np.arange(0, len(data), _CHUNK_BYTES), len(data)).astype(np.int32)
    count, buffers = len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.record_batch(
        {
            "output": np.full(count, output, np.int32),
            "place": np.full(count, place, np.int64),
            "chunk": np.arange(count, dtype=np.int32),
            "chunks": np.full(count, count, np.int32),
            "checksum": np.full(count, zlib.crc32(data), np.int64),
            "data": pa.Array.from_buffers(pa.binary(), count, buffers),
        }
    )


def of_error(error: Exception, output: int, partition: int) -> pa.RecordBatch:
    return of_value(error, output, _FIRST_ERROR + partition)


def pickles_of(batches: Iterable[pa.RecordBatch]) -> Iterator[Pickled]:
    return _joined(
        row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True)
    )


def values_of(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return map(Pickled.load, pickles_of(batches))


def values_of_rows(rows: Iterable[Any]) -> Iterator[Any]:
    return map(Pickled.load, _joined(rows))


def _joined(rows: Iterable[Any]) -> Iterator[Pickled]:
    held = []
    for _, place, chunk, chunks, checksum, data in rows:
        held.append(data)
        if chunk == chunks - 1:
            whole, held = b"".join(held), []
            yield Pickled(place, checksum, whole)
