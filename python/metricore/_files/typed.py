"""Files whose columns have types: Parquet, and Arrow's file and stream formats."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from metricore._files.ahead import PIECES_AHEAD
from metricore._files.guess import Guess
from metricore._files.options import Files
from metricore._files.paths import File
from metricore._files.source import (
    Kind,
    Kinds,
    Piece,
    Source,
    Task,
    cast_column,
    common_type,
    find_column,
    width,
)
from metricore._runtime import get_num_threads

Read = Callable[[], pa.Table]

_BUFFER_BYTES = 1 << 20


class TypedFile(Protocol):
    file: File
    schema: pa.Schema

    @property
    def rows(self) -> int: ...

    def reads(self, names: list[str], most_rows: int) -> Iterator[Read]: ...


@contextlib.contextmanager
def _naming(file: File) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        cause = " ".join(str(error).split())
        raise ValueError(
            f"{file.name} cannot be read, and may be cut or damaged: {cause}"
        ) from None


class ParquetFile:
    def __init__(self, file: File) -> None:
        self.file = file
        with _naming(file), pa.OSFile(file.path) as stream:
            self._metadata = pq.read_metadata(stream)
            self.schema = self._metadata.schema.to_arrow_schema()
        self.rows: int = self._metadata.num_rows

    def reads(self, names: list[str], most_rows: int) -> Iterator[Read]:
        """Row groups are decoded side by side. One that is too large is decoded bit by bit."""
        for group in range(self._metadata.num_row_groups):
            if self._metadata.row_group(group).num_rows <= most_rows:
                yield functools.partial(self._read_group, group, names)
                continue
            with self._open(_BUFFER_BYTES) as reader:
                for batch in reader.iter_batches(most_rows, [group], names, get_num_threads() > 1):
                    yield functools.partial(pa.table, batch)

    def _read_group(self, group: int, names: list[str]) -> pa.Table:
        with self._open(0) as reader:
            return reader.read_row_group(group, names, use_threads=get_num_threads() > 1)

    @contextlib.contextmanager
    def _open(self, buffer_size: int) -> Iterator[pq.ParquetFile]:
        with pa.OSFile(self.file.path) as stream:
            yield pq.ParquetFile(
                stream,
                metadata=self._metadata,
                buffer_size=buffer_size,
                pre_buffer=buffer_size == 0,
                page_checksum_verification=True,
            )


class ArrowFile:
    def __init__(self, file: File) -> None:
        self.file = file
        with _naming(file), self._open([]) as (self.schema, _):
            pass

    @functools.cached_property
    def rows(self) -> int:
        with _naming(self.file), self._open([0]) as (_, batches):
            return sum(batch.num_rows for batch in batches)

    def reads(self, names: list[str], most_rows: int) -> Iterator[Read]:
        with self._open([self.schema.names.index(name) for name in names] or [0]) as (_, batches):
            for batch in batches:
                batch.validate(full=True)  # The format is memory as it stands: offsets may lie.
                for start in range(0, batch.num_rows, most_rows):
                    yield functools.partial(pa.table, batch.slice(start, most_rows))

    @contextlib.contextmanager
    def _open(self, fields: list[int]) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
        options = pa.ipc.IpcReadOptions(included_fields=fields)
        with pa.OSFile(self.file.path) as stream:
            if stream.read_at(6, 0) == b"ARROW1":
                reader = pa.ipc.open_file(stream, options=options)
                yield reader.schema, map(reader.get_batch, range(reader.num_record_batches))
            else:
                stream.seek(0)
                reader = pa.ipc.open_stream(stream, options=options)
                yield reader.schema, iter(reader)


class TypedSource(Source):
    def __init__(self, parts: list[TypedFile], options: Files) -> None:
        super().__init__([part.file for part in parts], (part.schema.names for part in parts))
        self._parts = parts
        self._options = options

    def estimated_rows(self) -> int:
        return sum(part.rows for part in self._parts)

    def locate(self, row: int) -> str:
        for part in self._parts:
            if row < part.rows:
                return f"row {row:,} of {part.file.name}"
            row -= part.rows
        return f"the end of {self.title}"

    def _schema(self, wanted: Kinds) -> pa.Schema:
        return pa.schema({name: self._type(name, kind) for name, kind in wanted.items()})

    def _type(self, name: str, kind: Kind) -> pa.DataType:
        constants = self._partition_values(name, kind)
        types: dict[pa.DataType, File] = {}
        for part in self._parts:
            place = find_column(name, part.schema.names, part.file)
            own = (
                part.schema.field(place).type
                if isinstance(place, int)
                else constants[part.file].type
            )
            types.setdefault(_usable(own), part.file)
        return common_type(name, types)

    def _partition_values(self, name: str, kind: Kind) -> dict[File, pa.Scalar]:
        """Folder names are text, and are read as a column of a CSV file is."""
        places = {p.file: find_column(name, p.schema.names, p.file) for p in self._parts}
        keys = {file: key for file, key in places.items() if isinstance(key, str)}
        cells = pa.array([file.partition[key] for file, key in keys.items()], pa.string())
        guess = Guess(name, kind, self._options, ",", ".")
        guess.observe(cells, lambda row: f"The path {list(keys)[row].name}")
        guess.conclude()
        values, _ = guess.reading.read(cells, self._options.missing_values)
        return dict(zip(keys, values, strict=True))

    def _tables(self, wanted: Kinds, batch_bytes: int, progress: bool) -> Iterator[pa.Table]:
        schema = self._schema(wanted)
        constants = {name: self._partition_values(name, kind) for name, kind in wanted.items()}
        most_rows = max(1, int(batch_bytes / max(1, sum(map(width, schema.types)))))
        tasks = (t for part in self._parts for t in _tasks(part, schema, constants, most_rows))
        return self._run(tasks, PIECES_AHEAD, progress)


def _tasks(
    part: TypedFile,
    schema: pa.Schema,
    constants: Mapping[str, Mapping[File, pa.Scalar]],
    most_rows: int,
) -> Iterator[Task]:
    file, names = part.file, part.schema.names
    places = [find_column(name, names, file) for name in schema.names]
    row_bytes = file.size / max(1, part.rows)

    def task(read: Read) -> Piece:
        with _naming(file):
            table = read()
        columns = [
            table[names[place]]
            if isinstance(place, int)
            else pa.repeat(constants[name][file], table.num_rows)
            for name, place in zip(schema.names, places, strict=True)
        ]
        columns = [cast_column(*pair, file) for pair in zip(columns, schema, strict=True)]
        return Piece(pa.table(columns, schema=schema), table.num_rows * row_bytes)

    own = dict.fromkeys(names[place] for place in places if isinstance(place, int))
    with _naming(file):
        for read in part.reads(list(own), most_rows):
            yield functools.partial(task, read)


def _usable(arrow_type: pa.DataType) -> pa.DataType:
    """Databases export plain numbers as decimals."""
    if pa.types.is_decimal(arrow_type):
        return pa.int64() if arrow_type.scale == 0 else pa.float64()
    return arrow_type
