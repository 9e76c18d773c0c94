"""Text files as one table: the guesses at their columns, and what happens when one proves wrong."""

from __future__ import annotations

import collections
import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

import pyarrow as pa

from metricore._core.keywords import file_option
from metricore._sources.files.ahead import most_pieces_ahead
from metricore._sources.files.decoding import CHUNK_BYTES, Text
from metricore._sources.files.guess import Guess
from metricore._sources.files.layout import Layout, is_value
from metricore._sources.files.options import Files
from metricore._sources.files.readings import ALWAYS_MISSING, TEXT
from metricore._sources.files.records import Block
from metricore._sources.files.sheet import Sheet
from metricore._sources.files.source import (
    FileSource,
    Piece,
    TypesChanged,
    find_columns,
    gather,
    one_of,
)
from metricore._sources.files.stores import File, fetched_ahead
from metricore._sources.files.types import cast_column, common_type, width
from metricore._sources.source import BATCH_BYTES, Kind, Kinds


class Lines(Protocol):
    """One file, as blocks that can be split into cells."""

    file: File
    text: Text
    layout: Layout
    estimated_rows: int

    def blocks(self) -> Iterator[Block]: ...
    def cells(self, block: Block, places: Sequence[int], nulls: Sequence[str] = ()) -> Any: ...
    def place(self, block: Block, row: int) -> str: ...


L = TypeVar("L", bound=Lines)


class _Misfit(Exception):
    """A block has a cell that the guess does not fit."""

    def __init__(self, sheet: Lines, block: Block) -> None:
        self.sheet, self.block = sheet, block


class TextSource(FileSource, Generic[L]):
    """Files that have the same delimiter are taken to spell their numbers and dates alike."""

    #: Whether the format tells numbers from text.
    _has_numbers = False

    def __init__(self, sheets: list[L], empty: list[File], options: Files) -> None:
        self._sheets = sheets
        names = (sheet.layout.names for sheet in sheets)
        super().__init__([sheet.file for sheet in sheets], names, options)
        self._nulls = ALWAYS_MISSING if options.missing_values is None else ()
        self._guesses: dict[tuple[str, Kind, str], Guess] = {}
        for name in options.text_columns:
            self.resolve(name, "text_columns")
        self._note_files(empty, "is empty")

    def estimated_rows(self) -> int:
        return sum(sheet.estimated_rows for sheet in self._sheets)

    def estimated_bytes(self, columns: Iterable[str]) -> int:
        """Does not guess types: a guess made without the column's kind might reject the column."""
        layout = self._sheets[0].layout
        places = (find_columns(name, layout.names, self.files[0]) for name in columns)
        widths = (layout.widths[at[0]] if isinstance(at, list) else 8 for at in places)
        return int(self.estimated_rows() * sum(widths))

    def locate(self, row: int) -> str:
        for sheet, block, own_row in self._find_row(row):
            place = sheet.place(block, own_row)
            return place[0].lower() + place[1:]
        return f"the end of {self.title}"

    def _spelled_missing(self, row: int, kinds: Kinds) -> Iterator[tuple[str, str]]:
        for sheet, block, own_row in self._find_row(row):
            columns = zip(self._schema(kinds), _cells(sheet, block, list(kinds), ()), strict=True)
            for field, cells in columns:
                cell = cells.slice(own_row, 1)
                value, _ = self._read(cell, sheet, field, kinds[field.name])
                if value.null_count and (text := (cell[0].as_py() or "").strip()):
                    yield field.name, text

    def _find_row(self, row: int) -> Iterator[tuple[L, Block, int]]:
        for sheet, block in blocks_of(self._sheets):
            if row < (rows := sheet.cells(block, []).num_rows):
                yield sheet, block, row
                return
            row -= rows

    def _schema(self, wanted: Kinds) -> pa.Schema:
        for sheet in self._sheets:
            for name in wanted:
                find_columns(name, sheet.layout.names, sheet.file, _advice_on_header(sheet))
        for delimiter in dict.fromkeys(sheet.layout.delimiter for sheet in self._sheets):
            self._resolve([s for s in self._sheets if s.layout.delimiter == delimiter], wanted)
        return pa.schema({name: self._type(name, kind) for name, kind in wanted.items()})

    def _type(self, name: str, kind: Kind) -> pa.DataType:
        guesses = {self._guess(name, kind, sheet): sheet.file for sheet in self._sheets[::-1]}
        known = [guess for guess in guesses if guess.has_evidence] or list(guesses)
        types = [(guess.reading.type, guesses[guess]) for guess in known[::-1]]
        if kind in ("id", "key", "label") and any(own == pa.string() for own, _ in types):
            return pa.string()
        return common_type(name, types)

    def _guess(self, name: str, kind: Kind, sheet: Lines) -> Guess:
        delimiter = sheet.layout.delimiter
        if (name, kind, delimiter) not in self._guesses:
            marks = {s.layout.decimal for s in self._sheets if s.layout.delimiter == delimiter}
            mark = (marks - {None}).pop() if len(marks - {None}) == 1 else None
            self._guesses[name, kind, delimiter] = Guess(
                name, kind, self._options_for(name), delimiter, mark, has_numbers=self._has_numbers
            )
        return self._guesses[name, kind, delimiter]

    def _resolve(self, sheets: list[L], wanted: Kinds) -> None:
        """Read on until each column has one best reading. The first block is mostly enough."""
        guesses = {name: self._guess(name, kind, sheets[0]) for name, kind in wanted.items()}
        blocks = blocks_of(sheets)
        while unresolved := {n: g for n, g in guesses.items() if not g.is_resolved}:
            if (found := next(blocks, None)) is None:
                for guess in unresolved.values():
                    guess.conclude()
                return
            self._observe(*found, unresolved)

    def _observe(self, sheet: Lines, block: Block, guesses: dict[str, Guess]) -> None:
        columns = _cells(sheet, block, list(guesses), self._nulls)
        for guess, cells in zip(guesses.values(), columns, strict=True):
            guess.observe(cells, functools.partial(sheet.place, block))
            if guess.note:
                self.note(guess.note)

    def _tables(
        self, wanted: Kinds, batch_bytes: int, reader_bytes: float, progress: bool
    ) -> Iterator[pa.Table]:
        schema = self._schema(wanted)
        tasks = (
            functools.partial(self._convert, sheet, block, wanted, schema)
            for sheet, block in blocks_of(self._sheets, batch_bytes)
        )
        tables = self._run(tasks, most_pieces_ahead(batch_bytes // CHUNK_BYTES), progress)
        try:
            yield from gather(tables, max(1, sum(map(self._width, schema))), batch_bytes)
        except _Misfit as misfit:
            guesses = {name: self._guess(name, kind, misfit.sheet) for name, kind in wanted.items()}
            self._observe(misfit.sheet, misfit.block, guesses)
            raise TypesChanged(f"A column of {misfit.sheet.file.name} changes its type.") from None
        self._note_sheets()

    def _note_sheets(self) -> None:
        """Adds the notes that are known only after reading, such as those on skipped totals."""
        files = collections.defaultdict(list)
        for sheet in self._sheets:
            for predicate in self._remarks(sheet):
                files[predicate].append(sheet.file)
        for predicate, own in files.items():
            self._note_files(own, predicate)

    def _remarks(self, sheet: L) -> Iterator[str]:
        if self._options.encoding is None and not sheet.text.is_unicode:
            encoding = str(sheet.text.encoding).replace("cp125", "Windows-125")
            yield f"is not UTF-8, and is read as {encoding}"

    def _width(self, field: pa.Field) -> float:
        return width(field.type)

    def _convert(self, sheet: Lines, block: Block, wanted: Kinds, schema: pa.Schema) -> Piece:
        columns = []
        for cells, field in zip(
            _cells(sheet, block, schema.names, self._nulls), schema, strict=True
        ):
            values, misfits = self._read(cells, sheet, field, wanted[field.name])
            if len(misfits):
                raise _Misfit(sheet, block)
            columns.append(cast_column(values, field, sheet.file))
        return Piece(pa.table(columns, schema=schema), block.stored_bytes)

    def _read(
        self, cells: pa.Array, sheet: Lines, field: pa.Field, kind: Kind
    ) -> tuple[pa.Array, pa.Array]:
        guess = self._guess(field.name, kind, sheet)
        is_text = field.type == pa.string()
        return (TEXT if is_text else guess.reading).read(cells, guess.missing)

    def _note_files(self, files: list[File], predicate: str) -> None:
        if files:
            more = f" The same goes for {len(files) - 1:,} more of the files." if files[1:] else ""
            self.note(f"{files[0].name} {predicate}.{more}")


class SheetSource(TextSource[Sheet]):
    """CSV files or workbooks, which have a header, and may have titles and totals."""

    def __init__(self, sheets: list[Sheet], empty: list[File], options: Files) -> None:
        super().__init__(sheets, empty, options)
        titled = [sheet.file for sheet in sheets if sheet.layout.has_title]
        self._note_files(titled, "has lines above its header, which are skipped")
        self._note_files(
            [s.file for s in sheets if s.layout.may_lack_header and any(map(is_value, s.names))],
            f"starts with numbers, which are taken for names. If they are a row, set "
            f"{file_option('column_names')}",
        )

    def _advice_on_header(self) -> str:
        return _advice_on_header(self._sheets[0])

    def _remarks(self, sheet: Sheet) -> Iterator[str]:
        if skipped := sheet.summaries.describe():
            yield skipped
        if sheet.headers.offsets:
            yield "repeats its header, which is skipped"
        yield from super()._remarks(sheet)


def _advice_on_header(sheet: Lines) -> str:
    return (
        f" If it has no header, set {file_option('column_names')}." * sheet.layout.may_lack_header
    )


def blocks_of(sheets: list[L], batch_bytes: int = BATCH_BYTES) -> Iterator[tuple[L, Block]]:
    for sheet in fetched_ahead(sheets, batch_bytes):
        for block in sheet.blocks():
            yield sheet, block


def _cells(sheet: Lines, block: Block, names: list[str], nulls: Sequence[str]) -> list[pa.Array]:
    places = {name: find_columns(name, sheet.layout.names, sheet.file) for name in names}
    own = [at for found in places.values() if isinstance(found, list) for at in found]
    table = sheet.cells(block, own, nulls)
    return [
        one_of((table[str(at)] for at in found), name, sheet.file)
        if isinstance(found, list)
        else pa.repeat(pa.scalar(sheet.file.partition[found], pa.string()), table.num_rows)
        for name, found in places.items()
    ]
