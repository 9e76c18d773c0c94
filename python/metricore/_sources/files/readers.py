"""Readers of the formats whose columns have types: Parquet, and Arrow's file and stream."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from metricore._core.cached import cached_property
from metricore._core.packing import packed
from metricore._core.settings import get_num_threads
from metricore._sources.files.column_sets import in_column_sets
from metricore._sources.files.stores import REQUEST_BYTES, File
from metricore._sources.redaction import StoreError

Read = Callable[[], pa.Table]

_BUFFER_BYTES = 1 << 16
# A decoder holds a dictionary, and a page before and after unpacking. Writers cut each at 1 MB.
_DECODER_COPIES, _MOST_DECODER_BYTES = 4, 3 << 20
# Small row groups are read together up to this size: each read starts its decoders anew.
_JOINED_ROWS = 1 << 20


class Limits(NamedTuple):
    #: The rows of one read.
    rows: int
    #: What the reader itself may hold, beside those rows.
    reader_bytes: float = math.inf


class TypedFile(Protocol):
    file: File
    schema: pa.Schema
    names: list[str]

    @property
    def rows(self) -> int: ...

    def reads(self, widths: Mapping[str, float], limits: Limits) -> Iterator[Read]:
        """``widths`` has the columns to read, with the bytes of a value of each."""


@contextlib.contextmanager
def naming(file: File) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError | StoreError) or getattr(error, "errno", None):
            raise
        cause = " ".join(str(error).split())
        raise ValueError(
            f"{file.name} cannot be read, and may be cut or damaged: {cause}"
        ) from None


class ParquetFile:
    def __init__(self, file: File) -> None:
        self.file = file
        self._metadata: pq.FileMetaData = None
        with naming(file), self._open(0) as reader:
            self._metadata, self.schema = reader.metadata, reader.schema_arrow
        self.names: list[str] = self.schema.names
        self.rows: int = self._metadata.num_rows

    def reads(self, widths: Mapping[str, float], limits: Limits) -> Iterator[Read]:
        """Row groups are decoded in parallel. One of too many rows is decoded in batches."""
        # Arrow cannot join row groups where a dictionary lies within another type.
        is_flat = not any(field.type.num_fields for field in self.schema if field.name in widths)
        numbers = range(self._metadata.num_row_groups)
        sizes = ((group, self._metadata.row_group(group).num_rows) for group in numbers)
        for groups, rows in packed(sizes, min(limits.rows, _JOINED_ROWS) if is_flat else 0):
            if rows <= limits.rows:
                yield functools.partial(self._read_groups, groups, list(widths))
                continue
            most_bytes = _MOST_DECODER_BYTES + REQUEST_BYTES * self.file.is_remote
            costs = {
                name: min(_DECODER_COPIES * rows * max(width, 4), most_bytes)
                for name, width in widths.items()
            }
            read = functools.partial(self._batches, groups, limits.rows)
            for batch in in_column_sets(read, costs, limits.reader_bytes):
                yield functools.partial(pa.table, batch)

    def _read_groups(self, groups: list[int], names: list[str]) -> pa.Table:
        with self._open(0) as reader:
            return reader.read_row_groups(groups, names, use_threads=get_num_threads() > 1)

    def _batches(self, groups: list[int], rows: int, names: list[str]) -> Iterator[pa.RecordBatch]:
        with self._open(REQUEST_BYTES if self.file.is_remote else _BUFFER_BYTES) as reader:
            yield from reader.iter_batches(rows, groups, names, get_num_threads() > 1)

    @contextlib.contextmanager
    def _open(self, buffer_size: int) -> Iterator[pq.ParquetFile]:
        with self.file.open() as stream:
            yield pq.ParquetFile(
                stream,
                metadata=self._metadata,
                buffer_size=buffer_size,
                # It asks for all ranges at once, and holds them. A local file gains nothing.
                pre_buffer=self.file.is_remote and not buffer_size,
                coerce_int96_timestamp_unit="us",  # Nanoseconds wrap around beyond the year 2262.
                page_checksum_verification=True,
            )


class ArrowFile:
    def __init__(self, file: File) -> None:
        self.file = file
        with naming(file), self._open(None) as reader:
            self.schema = reader.schema
            self._is_stream = isinstance(reader, pa.ipc.RecordBatchStreamReader)
        self.names: list[str] = self.schema.names

    @property
    def rows(self) -> int:
        return sum(self._batch_rows)

    def reads(self, widths: Mapping[str, float], limits: Limits) -> Iterator[Read]:
        for batch in self._all_batches(widths, limits):
            yield functools.partial(pa.table, batch)

    @cached_property
    def _batch_rows(self) -> list[int]:
        with naming(self.file), self._open([]) as reader:
            return [batch.num_rows for batch in _record_batches(reader)]

    def _all_batches(self, widths: Mapping[str, float], limits: Limits) -> Iterator[pa.RecordBatch]:
        # The next record batch is read while the last is still in use.
        copies = 2
        needed = copies * max(self._batch_rows, default=0) * sum(widths.values())
        if self._is_stream or needed <= limits.reader_bytes:
            with self._open(list(widths)) as reader:
                for batch in _record_batches(reader):
                    yield from _cut(batch, limits.rows)
            return
        for number, rows in enumerate(self._batch_rows):
            costs = {name: copies * rows * width for name, width in widths.items()}
            read = functools.partial(self._batches, number, limits.rows)
            yield from in_column_sets(read, costs, limits.reader_bytes)

    def _batches(self, number: int, rows: int, names: list[str]) -> Iterator[pa.RecordBatch]:
        with self._open(names) as reader:
            yield from _cut(reader.get_batch(number), rows)
        # Arrow reserves room for the whole record batch, and would go on to fill other parts of it.
        pa.default_memory_pool().release_unused()

    @contextlib.contextmanager
    def _open(self, names: list[str] | None) -> Iterator[pa.ipc.RecordBatchFileReader]:
        """For the columns with these names, or else the first. None is for all of them."""
        fields = []
        if names is not None:
            fields = [at for name in names for at in self.schema.get_all_field_indices(name)] or [0]
        options = pa.ipc.IpcReadOptions(included_fields=sorted(fields))
        with self.file.open() as stream:
            is_file = stream.read(6) == b"ARROW1"
            stream.seek(0)
            yield (pa.ipc.open_file if is_file else pa.ipc.open_stream)(stream, options=options)


def _record_batches(reader: pa.ipc.RecordBatchFileReader) -> Iterator[pa.RecordBatch]:
    if isinstance(reader, pa.ipc.RecordBatchStreamReader):
        yield from reader
    else:
        yield from map(reader.get_batch, range(reader.num_record_batches))


def _cut(batch: pa.RecordBatch, rows: int) -> Iterator[pa.RecordBatch]:
    batch.validate(full=True)  # Arrow trusts the file's offsets, which may be corrupt.
    return (batch.slice(start, rows) for start in range(0, batch.num_rows, rows))
