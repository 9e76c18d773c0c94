"""Where records start and end, by the rules that pyarrow parses them with.

A quote opens a cell only as its first character, a doubled one stands for itself, and a quoted cell
may hold delimiters and line ends.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_ODD_QUOTES = re.compile(rb'"(?<!"")(?:"")*+(?!")')
_TAIL_BYTES = 4096


class Block(NamedTuple):
    """A piece of a CSV file that holds only whole records."""

    text: bytes
    offset: int  # In the file's text.
    stored_bytes: int
    skipped: Sequence[int] = ()  # The rows that are not data, in order.


class Record(NamedTuple):
    start: int
    end: int
    cells: list[str]  # Without their quotes and outer spaces.


def split_records(text: bytes, delimiter: str) -> Iterator[Record]:
    """The records that are not blank. Only for headers and messages: too slow for the rows."""
    escaped = _escaped(delimiter)
    cell = re.compile(rb'(?:"((?:[^"]++|"")*+)")?([^%b\r\n]*+)(\r\n|.|\Z)' % escaped, re.DOTALL)
    blank_lines = re.compile(rb"(?:[ %b]*+[\r\n])*+" % escaped)  # A sheet may end in a million.
    end = 0
    while end < len(text):
        start, cells = next(blank_lines.finditer(text, end)).end(), []
        for match in cell.finditer(text, start):
            quoted, bare, ending = match.groups(b"")
            cells.append((quoted.replace(b'""', b'"') + bare).decode(errors="replace").strip())
            if ending != delimiter.encode():
                break
        end = match.end()
        if any(cells):
            yield Record(start, end, cells)


def end_of_whole_records(text: bytes, delimiter: str) -> int:
    """The end of the last whole record, in text that starts with one. It never splits a CRLF."""
    end = len(text)
    while True:
        newline = text.rfind(b"\n", 0, end)
        end = max(newline, text.rfind(b"\r", newline + 1, min(end, len(text) - 1))) + 1
        if (quote := open_quote(text, end, delimiter)) is None:
            return end
        end = quote


def open_quote(text: bytes, end: int, delimiter: str) -> int | None:
    """The place of the quote that is still open at ``end``.

    An odd run of quotes at the start of a cell opens it, unless one is open. Any other odd run
    leaves none open, whatever came before, so the last few quotes usually decide.
    """
    if text.rfind(b'"', 0, end) < 0:
        return None
    cell_starts = (b"", b"\r", b"\n", delimiter.encode())
    opened = None
    for start in (max(0, end - _TAIL_BYTES), 0):
        opened, is_certain = None, start == 0
        for run in _ODD_QUOTES.finditer(text, start, end):
            at = run.start()
            if text[max(0, at - 1) : at] in cell_starts:
                opened = at if opened is None else None
            else:
                opened, is_certain = None, True
        if is_certain:
            break
    return opened


def stray_quote(text: bytes, delimiter: str) -> int | None:
    """The position of an unclosed quote that swallows whole lines, up to some unrelated quote."""
    other = rb"[^%b\r\n]" % _escaped(delimiter)
    cell = rb'"(?:[^"]|"")*" *|"(?:[^"\r\n]|"")*"%b*|[^"%b%b*|' % (other, other[2:], other)
    cells = rb"(?:(?:%b)(?:[%b\r\n]|$))*" % (cell, _escaped(delimiter))
    if pc.match_substring_regex(pa.scalar(text), f"^{cells.decode()}$").as_py():
        return None
    return next(re.finditer(cells + b"+", text)).end()


def may_hold(text: bytes, words: Iterable[str]) -> list[str]:
    """The words whose letters are all in the text, in either case.

    Looking for one byte is many times quicker than a search, and rules out most blocks of numbers.
    """

    @functools.cache
    def has(letter: str) -> bool:
        if not letter.isascii():
            return not is_ascii
        return letter.lower().encode() in text or letter.upper().encode() in text

    is_ascii = text.isascii()
    return [word for word in words if all(map(has, word))]


def _escaped(delimiter: str) -> bytes:
    return rb"\x%02x" % ord(delimiter)
