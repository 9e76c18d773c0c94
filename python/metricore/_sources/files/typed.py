"""Parquet and Arrow files as one table, with one type for each column."""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from metricore._core.extras import import_extra
from metricore._sources.arrow_types import plain_type
from metricore._sources.files.ahead import PIECES_AHEAD, REQUESTS_AT_ONCE, in_parallel
from metricore._sources.files.guess import Guess
from metricore._sources.files.options import Files
from metricore._sources.files.readers import ArrowFile, Limits, Read, TypedFile, naming
from metricore._sources.files.source import (
    FileSource,
    Piece,
    ReadPiece,
    find_columns,
    gather,
    one_of,
)
from metricore._sources.files.stores import File, fetched_ahead
from metricore._sources.files.types import cast_column, common_type, width
from metricore._sources.source import Kind, Kinds

_PROBED_ROWS = 1 << 12
_MEASURED_ROWS = 64


class TypedSource(FileSource):
    def __init__(self, parts: list[TypedFile], options: Files) -> None:
        names = (part.names for part in parts)
        super().__init__([part.file for part in parts], names, options)
        self._parts = parts
        self._is_remote = any(file.is_remote for file in self.files)

    def estimated_rows(self) -> int:
        return sum(in_parallel(lambda part: part.rows, self._parts, self._is_remote))

    def estimated_bytes(self, columns: Iterable[str]) -> int:
        return int(self.estimated_rows() * sum(map(self._width, self.schema(columns))))

    def locate(self, row: int) -> str:
        for part in self._parts:
            if row < part.rows:
                return f"row {row:,} of {part.file.name}"
            row -= part.rows
        return f"the end of {self.title}"

    def _spelled_missing(self, row: int, kinds: Kinds) -> Iterator[tuple[str, str]]:
        for part in self._parts:
            for name, kind in kinds.items() if 0 <= row < part.rows else ():
                key = find_columns(name, part.names, part.file)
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
            are_known = in_parallel(
                lambda p: p.file in constants or _has_values(p, name), self._parts, self._is_remote
            )
            types = dict(itertools.compress(types.items(), are_known)) or types
        return common_type(name, [(own, part.file) for part, own in types.items()])

    def _partition_values(self, name: str, kind: Kind) -> dict[File, pa.Scalar]:
        """Folder names are text, and are read as a column of a CSV file is."""
        places = {p.file: find_columns(name, p.names, p.file) for p in self._parts}
        keys = {file: key for file, key in places.items() if isinstance(key, str)}
        if not keys:
            return {}
        cells = pa.array([file.partition[key] for file, key in keys.items()], pa.string())
        guess = Guess(name, kind, self._options_for(name), ",", ".")
        guess.observe(cells, lambda row: f"The path {list(keys)[row].name}")
        guess.conclude()
        values, _ = guess.reading.read(cells, guess.missing)
        return dict(zip(keys, values, strict=True))

    def _width(self, field: pa.Field) -> float:
        """Bytes per value. A list may hold a score for each of many classes, so it is measured."""
        parts = (part for part in self._parts if _stored_names(part, field.name))
        for part in parts if getattr(field.type, "storage_type", field.type).num_fields else ():
            for column in _first_rows(part, field.name, _MEASURED_ROWS):
                if filled := len(column) - column.null_count:
                    return max(width(field.type), column.nbytes / filled, _dense_width(column))
        return width(field.type)

    def _tables(
        self, wanted: Kinds, batch_bytes: int, reader_bytes: float, progress: bool
    ) -> Iterator[pa.Table]:
        schema = self._schema(wanted)
        constants = {name: self._partition_values(name, kind) for name, kind in wanted.items()}
        widths = {field.name: self._width(field) for field in schema}
        row_bytes = max(1, sum(widths.values()))
        limits = Limits(max(1, int(batch_bytes / row_bytes)), reader_bytes)
        # Parquet is read by the tasks, side by side. An Arrow file is read as its tasks are made.
        are_arrow = all(isinstance(part, ArrowFile) for part in self._parts)
        parts = fetched_ahead(self._parts, batch_bytes) if are_arrow else self._parts
        tasks = (t for part in parts for t in _tasks(part, schema, constants, widths, limits))
        tables = self._run(tasks, self._pieces_ahead(limits), progress, is_remote=self._is_remote)
        return gather(tables, row_bytes, batch_bytes)

    def _pieces_ahead(self, limits: Limits) -> int:
        """More of them where remote files are so small that this takes no more memory."""
        if not self._is_remote or not self.estimated_rows():
            return PIECES_AHEAD
        affordable = PIECES_AHEAD * limits.rows // max(part.rows for part in self._parts)
        return max(PIECES_AHEAD, min(affordable, REQUESTS_AT_ONCE))


def _tasks(
    part: TypedFile,
    schema: pa.Schema,
    constants: Mapping[str, Mapping[File, pa.Scalar]],
    widths: Mapping[str, float],
    limits: Limits,
) -> Iterator[ReadPiece]:
    file, stored = part.file, {name: _stored_names(part, name) for name in schema.names}
    row_bytes, fields = file.size / max(1, part.rows), list(schema)

    def task(read: Read) -> Piece:
        with naming(file):
            table = read()
        found = collections.defaultdict(list)
        for name, column in zip(table.schema.names, table.columns, strict=True):
            found[name].append(column)
        columns = [
            one_of((column for each in own for column in found[each]), name, file)
            if own
            else pa.repeat(constants[name][file], table.num_rows)
            for name, own in stored.items()
        ]
        columns = [cast_column(*pair, file) for pair in zip(columns, fields, strict=True)]
        return Piece(pa.table(columns, schema=schema), table.num_rows * row_bytes)

    with naming(file):
        stored_widths = {each: widths[name] for name, own in stored.items() for each in own}
        for read in part.reads(stored_widths, limits):
            yield functools.partial(task, read)


def _stored_names(part: TypedFile, name: str) -> list[str]:
    """The file's own spellings of a column's name. Empty if the name is a partition key."""
    names = part.names
    places = find_columns(name, names, part.file)
    return [] if isinstance(places, str) else [*dict.fromkeys(names[place] for place in places)]


def _own_type(part: TypedFile, name: str, kind: Kind) -> pa.DataType:
    field = part.schema.field(part.names.index(_stored_names(part, name)[0]))
    if (field.metadata or {}).get(b"ARROW:extension:name", b"").startswith(b"pandas."):
        # Arrow sees bare numbers in periods and intervals until pandas has first converted one.
        pandas = import_extra("pandas", "pandas", f"Reading the column {name!r}")
        pa.array(pandas.array([], "period[D]"))
        field = pa.ipc.read_schema(pa.schema([field]).serialize()).field(0)
    if isinstance(field.type, pa.FixedShapeTensorType):
        return field.type  # Only it has the shape.
    own = plain_type(field.type)
    is_local = pa.types.is_timestamp(own) and kind in ("date", "month")
    return pa.timestamp(own.unit) if is_local else own  # Periods are cut in each file's own zone.


def _dense_width(column: pa.ChunkedArray) -> int:
    """The bytes of Spark's sparse vector, once its zeros are filled in."""
    if not pa.types.is_struct(column.type) or column.type.get_field_index("size") < 0:
        return 0
    sizes = pc.struct_field(column, "size")
    return 8 * (pc.max(sizes).as_py() or 0) if pa.types.is_integer(sizes.type) else 0


def _has_values(part: TypedFile, name: str) -> bool:
    return any(column.null_count < len(column) for column in _first_rows(part, name, _PROBED_ROWS))


def _first_rows(part: TypedFile, name: str, rows: int) -> Iterator[pa.ChunkedArray]:
    """The column in pieces of up to that many rows, none empty, for a caller that stops early."""
    with naming(part.file):
        reads = part.reads(dict.fromkeys(_stored_names(part, name), 0), Limits(rows))
        yield from filter(len, (read()[0] for read in reads))
