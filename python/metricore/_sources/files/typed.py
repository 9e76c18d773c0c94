"""Files whose columns have types: Parquet, and Arrow's file and stream formats."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from metricore._core.cached import cached_property
from metricore._core.extras import import_extra
from metricore._core.settings import get_num_threads
from metricore._sources.arrow_types import plain_type
from metricore._sources.files.ahead import PIECES_AHEAD
from metricore._sources.files.guess import Guess
from metricore._sources.files.options import Files
from metricore._sources.files.paths import File
from metricore._sources.files.source import FileSource, Piece, ReadPiece, find_columns, one_of
from metricore._sources.files.types import cast_column, common_type, width
from metricore._sources.source import Kind, Kinds

Read = Callable[[], pa.Table]

_BUFFER_BYTES = 1 << 20
_PROBED_ROWS = 1 << 12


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
        with _naming(file), self._open(0) as reader:
            self.schema = reader.schema_arrow
        self.rows: int = self._metadata.num_rows

    def reads(self, names: list[str], most_rows: int) -> Iterator[Read]:
        """Row groups are decoded in parallel. One of over ``most_rows`` is decoded in batches."""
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
                coerce_int96_timestamp_unit="us",  # Nanoseconds wrap around beyond the year 2262.
                page_checksum_verification=True,
            )


class ArrowFile:
    def __init__(self, file: File) -> None:
        self.file = file
        with _naming(file), self._open([]) as (self.schema, _):
            pass

    @cached_property
    def rows(self) -> int:
        with _naming(self.file), self._open([0]) as (_, batches):
            return sum(batch.num_rows for batch in batches)

    def reads(self, names: list[str], most_rows: int) -> Iterator[Read]:
        fields = [place for place, name in enumerate(self.schema.names) if name in names]
        with self._open(fields or [0]) as (_, batches):
            for batch in batches:
                batch.validate(full=True)  # Arrow trusts the file's offsets, which may be corrupt.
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


class TypedSource(FileSource):
    def __init__(self, parts: list[TypedFile], options: Files) -> None:
        names = (part.schema.names for part in parts)
        super().__init__([part.file for part in parts], names, options)
        self._parts = parts

    def estimated_rows(self) -> int:
        return sum(part.rows for part in self._parts)

    def locate(self, row: int) -> str:
        for part in self._parts:
            if row < part.rows:
                return f"row {row:,} of {part.file.name}"
            row -= part.rows
        return f"the end of {self.title}"

    def _spelled_missing(self, row: int, kinds: Kinds) -> Iterator[tuple[str, str]]:
        for part in self._parts:
            for name, kind in kinds.items() if 0 <= row < part.rows else ():
                key = find_columns(name, part.schema.names, part.file)
                text = part.file.partition[key] if isinstance(key, str) else None
                if text and not self._partition_values(name, kind)[part.file].is_valid:
                    yield name, text
            row -= part.rows

    def _schema(self, wanted: Kinds) -> pa.Schema:
        """Its metadata says whether pandas wrote the files. If so, categories keep their order."""
        is_from_pandas = all(b"pandas" in (part.schema.metadata or ()) for part in self._parts)
        types = {name: self._type(name, kind) for name, kind in wanted.items()}
        return pa.schema(types, {"pandas": "{}"} if is_from_pandas else None)

    def _type(self, name: str, kind: Kind) -> pa.DataType:
        constants = self._partition_values(name, kind)
        types = {
            part: constants[part.file].type
            if part.file in constants
            else _own_type(part, name, kind)
            for part in self._parts
        }
        if any(own != types[self._parts[0]] for own in types.values()):
            # A writer can only guess the type of a column that has no values.
            types = {
                p: t for p, t in types.items() if p.file in constants or _has_values(p, name)
            } or types
        return common_type(name, [(own, part.file) for part, own in types.items()])

    def _partition_values(self, name: str, kind: Kind) -> dict[File, pa.Scalar]:
        """Folder names are text, and are read as a column of a CSV file is."""
        places = {p.file: find_columns(name, p.schema.names, p.file) for p in self._parts}
        keys = {file: key for file, key in places.items() if isinstance(key, str)}
        cells = pa.array([file.partition[key] for file, key in keys.items()], pa.string())
        guess = Guess(name, kind, self._options_for(name), ",", ".")
        guess.observe(cells, lambda row: f"The path {list(keys)[row].name}")
        guess.conclude()
        values, _ = guess.reading.read(cells, guess.missing)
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
) -> Iterator[ReadPiece]:
    file, stored = part.file, {name: _stored_names(part, name) for name in schema.names}
    row_bytes = file.size / max(1, part.rows)

    def task(read: Read) -> Piece:
        with _naming(file):
            table = read()
        columns = [
            one_of(
                (table[at] for at, each in enumerate(table.schema.names) if each in own), name, file
            )
            if own
            else pa.repeat(constants[name][file], table.num_rows)
            for name, own in stored.items()
        ]
        columns = [cast_column(*pair, file) for pair in zip(columns, schema, strict=True)]
        return Piece(pa.table(columns, schema=schema), table.num_rows * row_bytes)

    with _naming(file):
        for read in part.reads(
            [*dict.fromkeys(n for own in stored.values() for n in own)], most_rows
        ):
            yield functools.partial(task, read)


def _stored_names(part: TypedFile, name: str) -> list[str]:
    """The file's own spellings of a column's name. Empty if the name is a partition key."""
    names = part.schema.names
    places = find_columns(name, names, part.file)
    return [] if isinstance(places, str) else [*dict.fromkeys(names[place] for place in places)]


def _own_type(part: TypedFile, name: str, kind: Kind) -> pa.DataType:
    field = part.schema.field(part.schema.names.index(_stored_names(part, name)[0]))
    if (field.metadata or {}).get(b"ARROW:extension:name", b"").startswith(b"pandas."):
        # Arrow sees bare numbers in periods and intervals until pandas has first converted one.
        pandas = import_extra("pandas", "pandas", f"Reading the column {name!r}")
        pa.array(pandas.array([], "period[D]"))
        field = pa.ipc.read_schema(pa.schema([field]).serialize()).field(0)
    own = plain_type(field.type)
    is_local = pa.types.is_timestamp(own) and kind in ("date", "month")
    return pa.timestamp(own.unit) if is_local else own  # Periods are cut in each file's own zone.


def _has_values(part: TypedFile, name: str) -> bool:
    with _naming(part.file):
        tables = (read() for read in part.reads(_stored_names(part, name), _PROBED_ROWS))
        return any(table[0].null_count < table.num_rows for table in tables)
