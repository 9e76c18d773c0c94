"""Where records start and end, by the rules that the core splits them into cells with.

A quote opens a cell only as its first character, a doubled one stands for itself, and a quoted cell
may hold delimiters and line ends.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from metricore._metricore.files import lines_with_words

_ODD_QUOTES = re.compile(rb'"(?<!"")(?:"")*+(?!")')
_TAIL_BYTES = (64, 4096)
# The core knows the two cases of ASCII letters only, so it is given each spelling of a few others.
_SPELLED_LETTERS = 3


class Block(NamedTuple):
    """A piece of a CSV file that holds only whole records."""

    text: bytes
    offset: int  # In the file's text.
    stored_bytes: int
    skipped: Sequence[int] = ()  # The rows that are not data, in order.
    worded: bytes = b""  # At least the lines with a word of the header or of a summary's label.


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
    for start in (*(max(0, end - tail) for tail in _TAIL_BYTES), 0):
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


def has_match(text: bytes, pattern: str, words: Iterable[str]) -> bool:
    """Whether a line matches, of those that `lines_with` gives."""
    lines = text and lines_with(text, words)
    return bool(lines and pc.match_substring_regex(pa.scalar(lines, pa.string()), pattern).as_py())


def lines_with(text: bytes, words: Iterable[str]) -> bytes:
    """Those with one of ``words``, in any letter case. Without any words, all of them.

    Each word starts with a letter, and must stand apart from other ASCII letters and digits.
    """
    spellings = [spelling for word in words for spelling in _spellings(word)]
    return lines_with_words(text, spellings) if spellings else text


@functools.lru_cache(maxsize=1024)
def _spellings(word: str) -> list[str]:
    """Of the word, or of its start if that has enough letters that are not ASCII."""
    cases: list[set[str]] = []
    for letter in word:
        cases.append({letter} if letter.isascii() else {letter, letter.lower(), letter.upper()})
        if sum(len(each) > 1 for each in cases) == _SPELLED_LETTERS:
            break
    return ["".join(letters) for letters in itertools.product(*cases)]


def _escaped(delimiter: str) -> bytes:
    return rb"\x%02x" % ord(delimiter)
