"""One CSV file as blocks of whole records, which pyarrow splits into cells side by side."""

from __future__ import annotations

import itertools
import re
import reprlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from metricore._files.decoding import Text, count_lines
from metricore._files.layout import Layout, find_layout, is_binary, starts_as_totals
from metricore._files.options import Files
from metricore._files.paths import File
from metricore._files.records import (
    Record,
    end_of_whole_records,
    open_quote,
    split_records,
    stray_quote,
)
from metricore._files.sums import adds_up

LONGEST_LINE = 1 << 20

_NEARBY_BYTES = 1 << 14
_BLANKS = b' \t\r\n",;|'
_FILLED = re.compile(b"[^%b]" % _BLANKS)
_LINE = re.compile(rb"[^\r\n]*")
_UNCLOSED = "opens a quote that is not closed. Close it, or write a quote within a cell twice."


class Block(NamedTuple):
    text: bytes
    offset: int  # In the file's text.
    stored_bytes: int


def open_sheet(file: File, options: Files) -> Sheet | None:
    """None where the file is empty."""
    text, head, stored_bytes, is_whole = Text(file, options.encoding), b"", 0, True
    for chunk in text.chunks():
        head, stored_bytes = head + chunk.text, stored_bytes + chunk.stored_bytes
        if len(head) > LONGEST_LINE:
            is_whole = False
            break
    if not is_binary(head) and _first_line_length(head) > LONGEST_LINE:
        _refuse_long_line(text, 0)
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
        self.layout = layout
        self.estimated_rows = estimated_rows
        #: Known once the blocks have been read.
        self.has_totals: bool | None = False if totals == "keep" else None
        self._skips_in_doubt = totals == "skip"

    def blocks(self) -> Iterator[Block]:
        last = None
        for block in self._every_block():
            if _FILLED.search(block.text):
                if last is not None:
                    yield last
                last = block
        if last is not None:
            yield self._without_totals(last)

    def _without_totals(self, block: Block) -> Block:
        delimiter = self.layout.delimiter
        start = end_of_whole_records(block.text.rstrip(_BLANKS), delimiter)
        before = block._replace(text=block.text[:start] + b"\n")
        if self.has_totals is None:
            last = next(split_records(block.text[start:], delimiter), None)
            self.has_totals = last is not None and self._are_totals(last, start, before)
        return before if self.has_totals else block

    def _are_totals(self, last: Record, start: int, before: Block) -> bool:
        """It takes both a word and the arithmetic: a real row may have either by chance."""
        is_named = starts_as_totals(last.cells) and not self.layout.has_rows_like_totals
        if is_named == self._adds_up(last.cells, is_named, before):
            return is_named
        if self._skips_in_doubt:
            return True
        sign = "starts like a row of totals" if is_named else "holds the sum of a column above it"
        raise ValueError(
            f"{self.text.place(before.offset + start + last.start)}, the last, {sign}: "
            f"{reprlib.repr(last.cells)}. Remove it, or set totals in mc.Files to 'skip' or 'keep'."
        )

    def _adds_up(self, row: list[str], is_named: bool, before: Block) -> bool:
        start = end_of_whole_records(before.text[:-_NEARBY_BYTES], self.layout.delimiter)
        nearby = Block(before.text[start:], before.offset + start, 0)

        def above(places: list[int]) -> Iterator[pa.Table]:
            earlier = itertools.takewhile(lambda b: b.offset < before.offset, self._every_block())
            return (self.cells(block, places) for block in itertools.chain(earlier, [before]))

        row, mark = row[: len(self.layout.names) - self.layout.spare], self.layout.decimal or "."
        return adds_up(row, is_named, mark, lambda places: [self.cells(nearby, places)], above)

    def _every_block(self) -> Iterator[Block]:
        delimiter, offset = self.layout.delimiter, self.layout.start
        rest, to_skip = b"", self.layout.start
        for chunk in self.text.chunks():
            text, to_skip = rest + chunk.text[to_skip:], max(0, to_skip - len(chunk.text))
            # No chunk is longer than a line may be, so a line that is too long starts a block.
            if _first_line_length(text) > LONGEST_LINE:
                _refuse_long_line(self.text, offset)
            end = end_of_whole_records(text, delimiter)
            if end:
                yield Block(text[:end], offset, chunk.stored_bytes)
            rest, offset = text[end:], offset + end
            if len(rest) > LONGEST_LINE + 1:
                self._refuse_open_quote(rest, offset)
        self._refuse_open_quote(rest, offset)
        if rest:
            yield Block(rest + b"\n", offset, 0)

    def cells(self, block: Block, places: Sequence[int], nulls: Sequence[str] = ()) -> pa.Table:
        """The text of these columns, or of the first if there are none, without blank rows."""
        width = len(self.layout.names)
        spare = range(width - self.layout.spare, width)
        table = self._parse(block, [*dict.fromkeys(places or [0]), *spare], nulls)
        has_more_lines = b'"' in block.text and count_lines(block.text) > table.num_rows
        if has_more_lines and (at := stray_quote(block.text, self.layout.delimiter)) is not None:
            raise ValueError(f"{self.text.place(block.offset + at)} {_UNCLOSED}")
        if not all(pc.all(_is_blank(table[str(at)]), min_count=0).as_py() for at in spare):
            self._refuse_uneven_row(block)
        if all(c.null_count or pc.any(pc.utf8_is_space(c)).as_py() for c in table.columns):
            filled = pa.scalar(False)
            for column in self._parse(block, range(width), ()).columns:
                filled = pc.or_(filled, pc.invert(_is_blank(column)))
            table = table.filter(filled)
        return table

    def place(self, block: Block, row: int) -> str:
        """As in "Line 12 of loans.csv", for a row of `cells`."""
        records = itertools.islice(split_records(block.text, self.layout.delimiter), row, None)
        return self.text.place(block.offset + next((record.start for record in records), 0))

    def _parse(self, block: Block, places: Sequence[int], nulls: Sequence[str]) -> pa.Table:
        names, delimiter = [str(at) for at in places], self.layout.delimiter
        blanks = f' \t"\x1a\xa0{delimiter}'
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(block.text),
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=len(block.text) + 1,
                    column_names=[str(at) for at in range(len(self.layout.names))],
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: "error" if row.text.strip(blanks) else "skip",
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,  # Decoding has done so.
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=names,
                    null_values=["", *nulls],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            self._refuse_uneven_row(block)

    def _refuse_uneven_row(self, block: Block) -> NoReturn:
        layout = self.layout
        if (at := stray_quote(block.text, layout.delimiter)) is not None:
            raise ValueError(f"{self.text.place(block.offset + at)} {_UNCLOSED}")
        named = len(layout.names) - layout.spare
        for start, end, cells in split_records(block.text, layout.delimiter):
            if len(cells) != len(layout.names) or any(cells[named:]):
                line = block.text[start:end].decode().strip()[:60]
                raise ValueError(
                    f"{self.text.place(block.offset + start)} has {len(cells)} "
                    f"{'cell' if len(cells) == 1 else 'cells'} where {len(layout.names)} are "
                    f"expected, split at {layout.delimiter!r}: {line!r}. Mend or remove the line, "
                    "or set delimiter or header_line in mc.Files."
                )
        raise ValueError(f"{self.text.place(block.offset)} starts text that is not CSV.")

    def _refuse_open_quote(self, text: bytes, offset: int) -> None:
        if (at := open_quote(text, len(text), self.layout.delimiter)) is not None:
            raise ValueError(f"{self.text.place(offset + at)} {_UNCLOSED}")


def _is_blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_is_space(cells).fill_null(True)


def _first_line_length(text: bytes) -> int:
    return next(_LINE.finditer(text)).end()


def _refuse_long_line(text: Text, offset: int) -> NoReturn:
    raise ValueError(
        f"{text.place(offset)} is longer than {LONGEST_LINE:,} bytes, the limit for a line. "
        "Leave out the long column, or save the table as Parquet."
    )
