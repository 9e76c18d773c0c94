"""Finds a header that is repeated among the rows, as where files have been concatenated."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator

from metricore._sources.files.layout import Layout, is_value
from metricore._sources.files.records import Block, Record, has_match, open_quote, split_records
from metricore._sources.files.source import plain_name

_SAMPLED_RECORDS = 100
_WORD = re.compile(r"(?<![^\W_])[^\W\d_][^\W_]*")


class RepeatedHeaders:
    """Needs at least two column names, not all of them values: a lone "y" may as well mean yes."""

    def __init__(self, layout: Layout) -> None:
        self._delimiter = layout.delimiter
        self._spellings = [name for name in layout.names if name]
        self._names = [*map(plain_name, self._spellings)]
        if len(self._names) < 2 or all(map(is_value, self._names)):
            self._names = []
        name = "|".join(re.escape(text) for text in self._spellings)
        gap = f'[ "\ufeff{re.escape(layout.delimiter)}]'
        self._pattern = f"(?i)(?:^|[\r\n]){gap}*(?:{name}){gap}+(?:{name})"
        self.words = _rare_words(" ".join(self._spellings))
        #: The offsets of the repeated headers found so far.
        self.offsets: set[int] = set()

    def without(self, block: Block, place: Callable[[int], str]) -> Block:
        """Replaces repeated headers by as many newlines. ``place`` gives the line of an offset."""
        lines = block.worded if self.words else block.text
        if not (self._names and has_match(lines, self._pattern, self.words)):
            return block
        text = bytearray(block.text)
        for number, (start, record) in enumerate(self._headers(block.text)):
            if number == 0 and self._are_values(block.text):
                self._names = []
                return block
            if _names_in(record) != self._names:
                raise ValueError(
                    f"{place(block.offset + start)} repeats the header, with the columns in "
                    "another order. Save the parts as files of their own, and pass them all."
                )
            text[start : start + record.end] = b"\n" * record.end
            self.offsets.add(block.offset + start)
        return block._replace(text=bytes(text))

    def _headers(self, text: bytes) -> Iterator[tuple[int, Record]]:
        for match in re.finditer(self._pattern, decoded := text.decode()):
            start = len(decoded[: match.start() + (match[0][0] in "\r\n")].encode())
            record = next(split_records(text[start:], self._delimiter))
            is_in_cell = open_quote(text, start, self._delimiter) is not None
            if sorted(_names_in(record)) == sorted(self._names) and not is_in_cell:
                yield start, record

    def _are_values(self, text: bytes) -> bool:
        """Whether the column names occur as data too: raters A and B may give grades A and B."""
        records = itertools.islice(split_records(text, self._delimiter), _SAMPLED_RECORDS)
        others = (cells for cells in map(_names_in, records) if {*cells} != {*self._names})
        return {*self._names} <= {cell for cells in others for cell in cells}


def _rare_words(header: str) -> list[str]:
    """Its longest word, the least likely to be in a row. None if a name has several lines."""
    if "\n" in header or "\r" in header:
        return []
    return sorted(_WORD.findall(header), key=len)[-1:]


def _names_in(record: Record) -> list[str]:
    return [name for cell in record.cells if (name := plain_name(cell.strip('\ufeff"')))]
