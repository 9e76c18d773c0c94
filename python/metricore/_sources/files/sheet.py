"""Reads one CSV file as blocks of whole records, which are split into cells in parallel."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metricore._core.keywords import file_option, keyword
from metricore._metricore.files import CsvCells
from metricore._sources.files.decoding import LONGEST_LINE, Head, Text, count_lines
from metricore._sources.files.headers import RepeatedHeaders
from metricore._sources.files.labelled import Words
from metricore._sources.files.layout import Layout, find_layout, is_binary
from metricore._sources.files.options import Files
from metricore._sources.files.records import (
    Block,
    end_of_whole_records,
    lines_with,
    open_quote,
    split_records,
)
from metricore._sources.files.summaries import Summaries

_BLANKS = b' \t\r\n",;|'
_FILLED = re.compile(b"[^%b]" % _BLANKS)
_LINE = re.compile(rb"[^\r\n]*")
_UNCLOSED = "opens a quote that is not closed. Close it, or write a quote within a cell twice."


def open_sheet(text: Text, options: Files, start: Head | None = None) -> Sheet | None:
    """None where the file is empty. ``start`` is the head of the text, if that has been read."""
    file, (head, stored_bytes, is_whole) = text.file, start or text.head()
    if not is_binary(head) and _first_line_length(head) > LONGEST_LINE:
        _raise_long_line(text, 0)
    layout = find_layout(head, is_whole, options, file.name)
    if layout is None and is_whole:
        return None
    if layout is None or layout.start > LONGEST_LINE:
        raise ValueError(f"{file.name} has no header in its first {LONGEST_LINE:,} bytes.")
    rows = count_lines(head[layout.start :]) + 1
    rows = rows if is_whole else rows * file.size // stored_bytes
    return Sheet(text, layout, rows, options.totals)


class Sheet:
    def __init__(self, text: Text, layout: Layout, estimated_rows: int, totals: str | None) -> None:
        self.text = text
        self.file = text.file
        self.layout, self.names = layout, layout.names
        self.estimated_rows = estimated_rows
        self.headers, self.summaries = RepeatedHeaders(layout), Summaries(totals)

    def blocks(self) -> Iterator[Block]:
        """The blocks, each with its summary rows listed in ``skipped``."""
        for block, is_last in self._filled_blocks():
            yield block._replace(skipped=self.summaries.rows_in(self, block, is_last))

    def all_blocks(self) -> Iterator[Block]:
        return (block for block, _ in self._filled_blocks())

    def _filled_blocks(self) -> Iterator[tuple[Block, bool]]:
        """Yields each block that is not blank, and whether it is the last."""
        last = None
        for block in self._every_block():
            worded = lines_with(block.text, [*self.headers.words, *self.summaries.words])
            block = self.headers.without(block._replace(worded=worded), self.text.place)
            if _FILLED.search(block.text):
                if last is not None:
                    yield last, False
                last = block
        if last is not None:
            yield self._with_whole_totals(last), True

    def _with_whole_totals(self, block: Block) -> Block:
        """Pads a last row of totals with empty cells: if typed in, it may end at a number."""
        delimiter = self.layout.delimiter
        start = end_of_whole_records(block.text.rstrip(_BLANKS), delimiter)
        last = next(split_records(block.text[start:], delimiter), None)
        lacking = len(self.layout.names) - len(last.cells) if last else 0
        if not (last and lacking > 0 and Words().are_in(f"{last.cells[0]}\n".encode(), delimiter)):
            return block
        text = block.text[: start + last.end].rstrip(b"\r\n") + (delimiter * lacking).encode()
        return block._replace(text=text + b"\n")

    def all_cells(self, block: Block) -> pa.Table:
        named = range(len(self.layout.names) - self.layout.spare)
        return pa.table(self.cells(block, named))

    def _every_block(self) -> Iterator[Block]:
        delimiter, offset = self.layout.delimiter, self.layout.start
        rest, to_skip = b"", self.layout.start
        for chunk in self.text.chunks():
            text, to_skip = rest + chunk.text[to_skip:], max(0, to_skip - len(chunk.text))
            # No chunk is longer than a line may be, so a line that is too long starts a block.
            if _first_line_length(text) > LONGEST_LINE:
                _raise_long_line(self.text, offset)
            end = end_of_whole_records(text, delimiter)
            if end:
                yield Block(text[:end], offset, chunk.stored_bytes)
            rest, offset = text[end:], offset + end
            if len(rest) > LONGEST_LINE + 1:
                self._require_closed_quotes(rest, offset)
        self._require_closed_quotes(rest, offset)
        if rest:
            yield Block(rest + b"\n", offset, 0)

    def cells(
        self, block: Block, places: Sequence[int], nulls: Sequence[str] = ()
    ) -> pa.RecordBatch:
        """The text of these columns, or of the first if there are none, without blank rows."""
        width = len(self.layout.names)
        spare = range(width - self.layout.spare, width)
        cells = CsvCells(block.text, self.layout.delimiter, width)
        if cells.stray_quote is not None:
            raise ValueError(f"{self.text.place(block.offset + cells.stray_quote)} {_UNCLOSED}")
        spare_cells = (_is_blank(_column(cells, at, nulls)) for at in spare)
        if cells.has_uneven_rows or not all(pc.all(c, min_count=0).as_py() for c in spare_cells):
            self._raise_uneven_row(block)
        table = pa.record_batch({str(at): _column(cells, at, nulls) for at in places or [0]})
        if cells.may_have_blank_rows:
            blanks = (_is_blank(_column(cells, at, ())) for at in range(width))
            table = table.filter(pc.invert(functools.reduce(pc.and_, blanks)))
        if block.skipped:
            table = table.take(np.delete(np.arange(table.num_rows), block.skipped))
        return table

    def place(self, block: Block, row: int) -> str:
        """As in "Line 12 of loans.csv", for a row of `cells`."""
        for skipped in block.skipped:
            row += skipped <= row
        records = itertools.islice(split_records(block.text, self.layout.delimiter), row, None)
        return self.text.place(block.offset + next((record.start for record in records), 0))

    def _raise_uneven_row(self, block: Block) -> NoReturn:
        layout = self.layout
        named = len(layout.names) - layout.spare
        for start, end, cells in split_records(block.text, layout.delimiter):
            if len(cells) != len(layout.names) or any(cells[named:]):
                line = block.text[start:end].decode().strip()[:60]
                raise ValueError(
                    f"{self.text.place(block.offset + start)} has {len(cells)} "
                    f"{'cell' if len(cells) == 1 else 'cells'} where {len(layout.names)} are "
                    f"expected, split at {layout.delimiter!r}: {line!r}. Fix or remove the line, "
                    f"or set {keyword('delimiter')} or {file_option('header_line')}."
                )
        raise ValueError(f"{self.text.place(block.offset)} starts text that is not CSV.")

    def _require_closed_quotes(self, text: bytes, offset: int) -> None:
        if (at := open_quote(text, len(text), self.layout.delimiter)) is not None:
            raise ValueError(f"{self.text.place(offset + at)} {_UNCLOSED}")


def _column(cells: CsvCells, place: int, nulls: Sequence[str]) -> pa.Array:
    null_count, *buffers = cells.column(place, nulls)
    return pa.Array.from_buffers(pa.string(), cells.rows, [*map(pa.py_buffer, buffers)], null_count)


def _is_blank(cells: pa.Array) -> pa.Array:
    return pc.utf8_is_space(cells).fill_null(True)


def _first_line_length(text: bytes) -> int:
    return next(_LINE.finditer(text)).end()


def _raise_long_line(text: Text, offset: int) -> NoReturn:
    raise ValueError(
        f"{text.place(offset)} is longer than {LONGEST_LINE:,} bytes, the limit for a line. "
        "Leave out the long column, or save the table as Parquet."
    )
