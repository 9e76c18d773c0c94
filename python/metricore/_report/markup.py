"""HTML in which every plain string is text. Only what this module builds counts as markup."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Sequence
from html import escape

from metricore._core.output.text import as_text

_LONGEST_CELL = 200
_LONGEST_SENTENCE = 3000
_TABLE_BYTES = 120_000

#: A shape for each level, so that none depends on its colour.
MARKS = {"alert": "▲", "warning": "◆", "ok": "✓", "info": "●"}


class Html(str):
    """Markup, which is not escaped again."""

    @property
    def size(self) -> int:
        return len(self.encode())


def tag(name: str, *children: object, cls: str = "", **attributes: object) -> Html:
    if cls:
        attributes["class"] = cls
    listed = "".join(f' {key}="{escape(str(value))}"' for key, value in attributes.items())
    return Html(f"<{name}{listed}>{joined(children)}</{name}>")


def joined(children: Iterable[object]) -> Html:
    return Html("".join(c if isinstance(c, Html) else _text(c) for c in children))


def shortened(value: object, length: int = _LONGEST_CELL) -> str:
    """Long names tend to differ at one end, so the middle goes."""
    text = as_text(value)
    if len(text) <= length:
        return text
    return f"{text[: length // 2]}…{text[length // 2 + 1 - length :]}"


def quoted(name: object) -> str:
    """In a sentence, a model called "new" or "score" would pass for a plain word."""
    return f"'{shortened(name)}'"


def aside(text: str) -> Html:
    return tag("p", text, cls="aside")


def left_out(shown: int, total: int, what: str, where: str = "the CSV or JSON output") -> Html:
    """Nothing, if all are shown."""
    if shown >= total:
        return Html()
    return aside(f"This shows {shown:,} of {total:,} {what}. All are in {where}.")


class Cell(Html):
    """A whole ``td`` element."""


def cell(*content: object, cls: str = "", **attributes: object) -> Cell:
    return Cell(tag("td", *content, cls=cls, **attributes))


def table(
    header: Sequence[object],
    rows: Iterable[Sequence[object]],
    *,
    count: int,
    text_columns: Iterable[int] = (0,),
    what: str = "rows",
    where: str = "the CSV or JSON output",
    most_bytes: int = _TABLE_BYTES,
    cls: str = "",
) -> Html:
    """As many rows as fit, and a line that says so if they are fewer than ``count``."""
    is_text = set(text_columns)

    def line(name: str, values: Sequence[object]) -> Html:
        cells = (_cell(name, value, at in is_text) for at, value in enumerate(values))
        return tag("tr", *cells)

    lines = []
    for row in rows:
        lines.append(line("td", row))
        if (most_bytes := most_bytes - lines[-1].size) < 0:
            break
    grid = tag("table", tag("thead", line("th", header)), tag("tbody", *lines), cls=cls)
    return joined([tag("div", grid, cls="scrolls"), left_out(len(lines), count, what, where)])


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Number)


def _cell(name: str, value: object, is_text: bool) -> Html:
    if isinstance(value, Cell):
        return value
    content = value if isinstance(value, Html) else shortened(value)
    return tag(name, content, cls="text" if is_text else "")


def _text(value: object) -> str:
    return escape(shortened(value, _LONGEST_SENTENCE), quote=False)
