"""Formats values so that a terminal or a spreadsheet shows them, and never executes them."""

from __future__ import annotations

import io
import numbers
import re
import unicodedata
from collections.abc import Iterable, Sequence

# Persian, the Indic scripts and emoji need these two, although they have no shape of their own.
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"

# Matches just before a sign that starts a formula, ASCII or full-width. A spreadsheet that expects
# another delimiter also starts a cell after a semicolon, a tab or a line end.
_BEFORE_FORMULA = (
    r'(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]*"*[-=+@\uff0d\uff1d\uff0b\uff20])|^(?=[\t\r])'
)


def as_text(value: object) -> str:
    """A cell for reading: floats have six digits."""
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    return printable(str(value))


def printable(text: str, keep: str = "") -> str:
    """Control characters are spelled out, so that data cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c in keep or _is_harmless(c) else repr(c)[1:-1] for c in text)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines whose columns end at the same place in a terminal."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(_pad, row, widths)) for row in rows]


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    import csv

    lines = io.StringIO()
    csv.writer(lines).writerows(map(_csv_cell, row) for row in rows)
    return lines.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, numbers.Number):
        return value if value == value else None
    if value is None:
        return None
    return re.sub(_BEFORE_FORMULA, "'", printable(str(value), keep="\t\r\n"))


def _is_harmless(character: str) -> bool:
    is_space = unicodedata.category(character) == "Zs"
    return character.isprintable() or is_space or character in _JOINERS


def _pad(text: str, width: int) -> str:
    return " " * (width - _width(text)) + text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)
