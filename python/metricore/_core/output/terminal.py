"""A whole table in a terminal, drawn by rich."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from metricore._core.output.text import aligned, as_text

# Rich lays out about a thousand rows a second.
_MOST_STYLED_ROWS = 500


def print_table(
    header: Sequence[object],
    rows: Sequence[Sequence[object]],
    notes: Sequence[str] = (),
    file: TextIO | None = None,
) -> None:
    """No cell is wrapped, cut short or read as markup, however narrow the terminal."""
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"

    def shown(value: object) -> str:
        return as_text(value).encode(encoding, "backslashreplace").decode(encoding)

    cells = [[shown(value) for value in row] for row in (header, *rows)]
    if len(rows) > _MOST_STYLED_ROWS:
        print(*aligned(cells), sep="\n", file=file)
    else:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for index, name in enumerate(cells[0]):
            has_numbers = any(isinstance(row[index], numbers.Number) for row in rows)
            table.add_column(Text(name), justify="right" if has_numbers else "left")
        for row in cells[1:]:
            table.add_row(*map(Text, row))
        Console(file=file, width=sys.maxsize, force_jupyter=False).print(table)
    for note in notes:
        print(f"Note: {shown(note)}", file=file)
