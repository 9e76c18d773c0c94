"""Errors about a row of some part of a table, made to say where the user finds that row."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from metricore._study.request import Request

#: From the number of a row in the whole table to such as "line 12 of loans.csv".
Locate: TypeAlias = Callable[[int], str]

#: From such a number to a sentence about that row, or to nothing.
Explain: TypeAlias = Callable[[int], str]

_ROWS = re.compile(r"\b(at|in) row (\d+)(?:, column (\d+))?|\bbetween rows (\d+) and (\d+)")
_COUNT = re.compile(r" has (\d+) (.+?) values?, (?:the first )?(?=at row \d)")

# What the families call their first argument.
_TRUTHS = ("y_true", "relevance", "labels_true", "y1")


def names_a_row(error: object) -> bool:
    """Such an error is about bad input, and not about rows that are too few or too alike."""
    return _ROWS.search(str(error)) is not None


def renumbered(text: str, numbers: Sequence[int] | Any) -> str:
    """``numbers`` has the number in the whole table of each row that the text may speak of."""

    def replace(match: re.Match[str]) -> str:
        word, row, column, first, second = match.groups()
        if word is None:
            return f"between rows {numbers[int(first)]} and {numbers[int(second)]}"
        return f"{word} row {numbers[int(row)]}" + (f", column {column}" if column else "")

    return _ROWS.sub(replace, text, count=1)


@contextlib.contextmanager
def in_part(numbers: Sequence[int] | Any, *, is_first: bool = False) -> Iterator[None]:
    """Errors get the table's row numbers, and claim nothing about the rows of other parts.

    ``is_first`` says that all rows before these have passed.
    """

    def at_least(match: re.Match[str]) -> str:
        count, adjective = match.groups()
        values = "value," if count == "1" else "values, the first" if is_first else "values, one"
        return f" has at least {count} {adjective} {values} "

    try:
        yield
    except ValueError as error:
        if names_a_row(error):
            error.args = (_COUNT.sub(at_least, renumbered(str(error), numbers), count=1),)
        raise


def located(text: str, locate: Locate, request: Request) -> str:
    """With a place instead of a row's number, and the column where the text does not name it."""
    names = _columns_meant(text, request)

    def replace(match: re.Match[str]) -> str:
        word, row, column, first, second = match.groups()
        if word is None:
            return f"between {locate(int(first))} and {locate(int(second))}"
        place = f"{word} {locate(int(row))}"
        if column and len(names) > max(int(column), 1):
            return f"{place}, column {names[int(column)]!r}"
        place += f", column {names[0]!r}" if len(names) == 1 else ""
        return place + (f", entry {column}" if column else "")

    return _ROWS.sub(replace, text, count=1)


@contextlib.contextmanager
def locating(
    locate: Locate, request: Request, *, is_in_order: bool = True, explain: Explain | None = None
) -> Iterator[None]:
    """Unless the parts are read in order, an error may not be about the table's first bad row."""
    try:
        yield
    except ValueError as error:
        if names_a_row(error):
            text = str(error) if is_in_order else str(error).replace("the first at", "one at", 1)
            row = next(_ROWS.finditer(text))[2]
            more = explain(int(row)) if explain and row else ""
            error.args = (f"{located(text, locate, request)} {more}".rstrip(),)
        raise


def _columns_meant(text: str, request: Request) -> list[Any]:
    subject = text.partition(" ")[0]
    if subject in _TRUTHS:
        return request.roles["y_true"]
    if subject in ("sample_weight", "group", "cluster"):
        return request.roles[subject]
    models = request.models.items() if subject != "The" else ()
    return next((names for model, names in models if text.endswith(f" model {model!r}.")), [])
