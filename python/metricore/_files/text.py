"""CSV files as one table: the guesses at their columns, and what happens when one proves wrong."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator

import pyarrow as pa

from metricore._files.ahead import most_pieces_ahead
from metricore._files.decoding import CHUNK_BYTES
from metricore._files.guess import Guess
from metricore._files.options import Files
from metricore._files.paths import File
from metricore._files.readings import ALWAYS_MISSING, TEXT, Reading
from metricore._files.sheet import Block, Sheet, open_sheet
from metricore._files.source import (
    Kind,
    Kinds,
    Piece,
    Source,
    Task,
    TypesChanged,
    cast_column,
    common_type,
    find_column,
)


class _Misfit(Exception):
    """A block has a cell that the guess does not fit."""

    def __init__(self, sheet: Sheet, block: Block) -> None:
        self.sheet, self.block = sheet, block


class TextSource(Source):
    """Files that have the same delimiter are taken to spell their numbers and dates alike."""

    def __init__(self, files: list[File], options: Files) -> None:
        opened = {file: open_sheet(file, options) for file in files}
        self._sheets = [sheet for sheet in opened.values() if sheet is not None]
        if not self._sheets:
            raise ValueError(f"{files[0].name} is empty.")
        super().__init__([s.file for s in self._sheets], (s.layout.names for s in self._sheets))
        self._options = options
        self._nulls = ALWAYS_MISSING if options.missing_values is None else ()
        self._guesses: dict[tuple[str, Kind, str], Guess] = {}
        for name in options.text_columns:
            self.resolve(name, "text_columns")
        self._note_files([file for file in files if opened[file] is None], "is empty")
        titled = [sheet.file for sheet in self._sheets if sheet.layout.has_title]
        self._note_files(titled, "has lines above its header, which are skipped")

    def estimated_rows(self) -> int:
        return sum(sheet.estimated_rows for sheet in self._sheets)

    def estimated_bytes(self, columns: Iterable[str]) -> int:
        """Without a guess, which may refuse a column unless it is told what that is for."""
        layout = self._sheets[0].layout
        places = (find_column(name, layout.names, self.files[0]) for name in columns)
        widths = (layout.widths[at] if isinstance(at, int) else 8 for at in places)
        return int(self.estimated_rows() * sum(widths))

    def locate(self, row: int) -> str:
        for sheet in self._sheets:
            for block in sheet.blocks():
                if row < (rows := sheet.cells(block, []).num_rows):
                    return "l" + sheet.place(block, row)[1:]
                row -= rows
        return f"the end of {self.title}"

    def _schema(self, wanted: Kinds) -> pa.Schema:
        for sheet in self._sheets:
            for name in wanted:
                find_column(name, sheet.layout.names, sheet.file)
        for delimiter in dict.fromkeys(sheet.layout.delimiter for sheet in self._sheets):
            self._settle([s for s in self._sheets if s.layout.delimiter == delimiter], wanted)
        return pa.schema({name: self._type(name, kind) for name, kind in wanted.items()})

    def _type(self, name: str, kind: Kind) -> pa.DataType:
        guesses = {self._guess(name, kind, sheet): sheet.file for sheet in self._sheets[::-1]}
        known = [guess for guess in guesses if guess.has_evidence] or list(guesses)
        types = {guess.reading.type: guesses[guess] for guess in known[::-1]}
        if kind in ("id", "key") and pa.string() in types:
            return pa.string()
        return common_type(name, types)

    def _guess(self, name: str, kind: Kind, sheet: Sheet) -> Guess:
        delimiter = sheet.layout.delimiter
        if (name, kind, delimiter) not in self._guesses:
            marks = {s.layout.decimal for s in self._sheets if s.layout.delimiter == delimiter}
            mark = (marks - {None}).pop() if len(marks - {None}) == 1 else None
            self._guesses[name, kind, delimiter] = Guess(name, kind, self._options, delimiter, mark)
        return self._guesses[name, kind, delimiter]

    def _settle(self, sheets: list[Sheet], wanted: Kinds) -> None:
        """Read on until each column has one best reading. The first block is mostly enough."""
        guesses = {name: self._guess(name, kind, sheets[0]) for name, kind in wanted.items()}
        blocks = ((sheet, block) for sheet in sheets for block in sheet.blocks())
        while unsettled := {n: g for n, g in guesses.items() if not g.is_settled}:
            if (found := next(blocks, None)) is None:
                for guess in unsettled.values():
                    guess.conclude()
                return
            self._observe(*found, unsettled)

    def _observe(self, sheet: Sheet, block: Block, guesses: dict[str, Guess]) -> None:
        columns = self._cells(sheet, block, list(guesses))
        for guess, cells in zip(guesses.values(), columns, strict=True):
            guess.observe(cells, functools.partial(sheet.place, block))
            if guess.note:
                self.note(guess.note)

    def _cells(self, sheet: Sheet, block: Block, names: list[str]) -> list[pa.Array]:
        places = [find_column(name, sheet.layout.names, sheet.file) for name in names]
        table = sheet.cells(block, [at for at in places if isinstance(at, int)], self._nulls)
        return [
            table[str(at)].combine_chunks()
            if isinstance(at, int)
            else pa.repeat(pa.scalar(sheet.file.partition[at], pa.string()), table.num_rows)
            for at in places
        ]

    def _tables(self, wanted: Kinds, batch_bytes: int, progress: bool) -> Iterator[pa.Table]:
        tasks = self._tasks(wanted, self._schema(wanted))
        try:
            yield from self._run(tasks, most_pieces_ahead(batch_bytes // CHUNK_BYTES), progress)
        except _Misfit as misfit:
            guesses = {name: self._guess(name, kind, misfit.sheet) for name, kind in wanted.items()}
            self._observe(misfit.sheet, misfit.block, guesses)
            raise TypesChanged(f"A column of {misfit.sheet.file.name} changes its type.") from None
        summed = [sheet.file for sheet in self._sheets if sheet.has_totals]
        self._note_files(summed, "ends with a row of totals, which is skipped")
        if self._options.encoding is None:
            legacy = [sheet.file for sheet in self._sheets if sheet.text.encoding == "cp1252"]
            self._note_files(legacy, "is not UTF-8, and is read as Windows-1252")

    def _tasks(self, wanted: Kinds, schema: pa.Schema) -> Iterator[Task]:
        for sheet in self._sheets:
            readings = [
                TEXT if field.type == pa.string() else self._guess(*column, sheet).reading
                for column, field in zip(wanted.items(), schema, strict=True)
            ]
            for block in sheet.blocks():
                yield functools.partial(self._convert, sheet, block, readings, schema)

    def _convert(
        self, sheet: Sheet, block: Block, readings: list[Reading], schema: pa.Schema
    ) -> Piece:
        columns = []
        every = zip(self._cells(sheet, block, schema.names), readings, schema, strict=True)
        for cells, reading, field in every:
            values, misfits = reading.read(cells, self._options.missing_values)
            if len(misfits):
                raise _Misfit(sheet, block)
            columns.append(cast_column(values, field, sheet.file))
        return Piece(pa.table(columns, schema=schema), block.stored_bytes)

    def _note_files(self, files: list[File], predicate: str) -> None:
        if files:
            more = f" The same goes for {len(files) - 1:,} more of the files." if files[1:] else ""
            self.note(f"{files[0].name} {predicate}.{more}")
