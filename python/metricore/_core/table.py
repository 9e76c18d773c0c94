"""The result type of everything tabular."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TextIO, overload

import numpy as np

from metricore._core.extras import import_extra
from metricore._core.output.atomic import FilePath, write_text
from metricore._core.output.text import aligned, as_csv, as_text

if TYPE_CHECKING:
    import pandas
    import polars

# A longer table prints its first and last rows only.
_PRINTED_ROWS = 60


class Table:
    """Named columns of equal length, and notes on how they were computed.

    ``table["name"]`` is one column as an array, and ``len(table)`` the number of rows.

    Attributes
    ----------
    notes : list of str
        What was skipped or dropped, and which conventions applied.

    Examples
    --------
    >>> import metricore as mc
    >>> table = mc.Table({"model": ["a", "b"], "value": [0.8125, 0.75]})
    >>> table
    model   value
        a  0.8125
        b    0.75
    >>> table.to_dicts()[0]
    {'model': 'a', 'value': 0.8125}
    """

    def __init__(self, columns: Mapping[str, Iterable[Any]], notes: Iterable[str] = ()) -> None:
        self._columns = {name: _as_list(values) for name, values in columns.items()}
        lengths = {name: len(values) for name, values in self._columns.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"A table's columns must be of one length, not {lengths}.")
        self.notes = list(notes)

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __getitem__(self, name: str) -> np.ndarray[Any, Any]:
        if name not in self._columns:
            raise KeyError(f"The table has no column {name!r}. It has {self.columns}.")
        values = self._columns[name]
        kinds = set(map(type, values))
        if kinds <= {int, float} or kinds in ({bool}, {str}):
            return np.array(values)
        return np.fromiter(
            values, object, len(values)
        )  # NumPy would make text or a matrix of them.

    def to_dicts(self) -> list[dict[str, Any]]:
        """One dict per row."""
        return [dict(zip(self._columns, row, strict=True)) for row in self._rows()]

    def to_pandas(self) -> pandas.DataFrame:
        """A pandas DataFrame. Needs the ``pandas`` extra."""
        library = import_extra("pandas", "pandas", "Table.to_pandas")
        return library.DataFrame(
            {  # Beside a None, pandas would round integers to floats.
                name: library.array(values) if {*map(type, values)} == {int, type(None)} else values
                for name, values in self._columns.items()
            }
        )

    def to_polars(self) -> polars.DataFrame:
        """A polars DataFrame. Needs the ``polars`` extra."""
        library = import_extra("polars", "polars", "Table.to_polars")
        return library.DataFrame(self._columns, strict=False)

    def to_json(self) -> str:
        """``{"rows": [...], "notes": [...]}``. JSON has no NaN or infinity: those become null."""
        import json

        rows = [
            {name: None if _is_not_finite(value) else value for name, value in row.items()}
            for row in self.to_dicts()
        ]
        return json.dumps({"rows": rows, "notes": self.notes}, default=str)

    @overload
    def to_csv(self, path: None = None) -> str: ...
    @overload
    def to_csv(self, path: FilePath) -> None: ...

    def to_csv(self, path: FilePath | None = None) -> str | None:
        """Write the rows as CSV, or return that text if there is no ``path``.

        Numbers keep every digit, and nan is an empty cell. Text that a spreadsheet would run as a
        formula gets an apostrophe in front. The notes are left out.

        Examples
        --------
        >>> import metricore as mc
        >>> mc.Table({"segment": ["=1+1"], "change": [-0.5]}).to_csv().split()
        ['segment,change', "'=1+1,-0.5"]
        """
        return _written(as_csv((self.columns, *self._rows())), path)

    def show(self, file: TextIO | None = None) -> None:
        """Print every row and the notes, by default to standard output. Needs the ``cli`` extra."""
        import_extra("rich", "cli", "Table.show")
        from metricore._core.output.terminal import print_table

        print_table(self.columns, list(self._rows()), self.notes, file)

    @overload
    def to_html(self, path: None = None, *, title: str | None = None) -> str: ...
    @overload
    def to_html(self, path: FilePath, *, title: str | None = None) -> None: ...

    def to_html(self, path: FilePath | None = None, *, title: str | None = None) -> str | None:
        """Write a printable page that needs no network, or return it if there is no ``path``.

        The results of `evaluate`, `compare` and `monitor` become a report: findings, then tables
        and charts, then methods. Charts need the ``plot`` extra. A page stays under 2 MB, and says
        what it leaves out.

        Examples
        --------
        >>> import metricore as mc
        >>> mc.Table({"model": ["a"], "value": [0.5]}).to_html("results.html", title="March")
        """
        from metricore._report.dispatch import page_of

        return _written(page_of(self, title), path)

    def __repr__(self) -> str:
        rows = aligned(self._printed_cells())
        return "\n".join(rows + [f"Note: {as_text(note)}" for note in self.notes])

    def _repr_html_(self) -> str:
        from html import escape

        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        names, *rows = self._printed_cells()
        body = "".join(f"<tr>{tagged('td', row)}</tr>\n" for row in rows)
        table = f"<table>\n<thead><tr>{tagged('th', names)}</tr></thead>\n{body}</table>"
        notes = tagged("p", map(as_text, self.notes))
        # A notebook would otherwise typeset the text between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}\n{notes}</div>'

    def _rows(self) -> Iterable[tuple[Any, ...]]:
        return zip(*self._columns.values(), strict=True)

    def _printed_cells(self) -> list[list[str]]:
        rows = list(self._rows())
        if len(rows) > _PRINTED_ROWS:
            rows[_PRINTED_ROWS // 2 : -_PRINTED_ROWS // 2] = [("...",) * len(self._columns)]
        return [[as_text(value) for value in row] for row in (self.columns, *rows)]


def classes_in(table: Table) -> list[Any]:
    """For each row of a table of metrics: the class that its value is for, or None."""
    names = table.columns
    is_per_class = names[names.index("metric") + 1] == "class"
    return table._columns["class"] if is_per_class else [None] * len(table)


def _written(text: str, path: FilePath | None) -> str | None:
    if path is None:
        return text
    write_text(path, text)
    return None


def _as_list(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biufU":
        plain: list[Any] = values.tolist()
        return plain
    cells = list(values)
    if not any(issubclass(kind, np.generic) for kind in set(map(type, cells))):
        return cells
    return [as_plain(cell) if isinstance(cell, np.generic) else cell for cell in cells]


def as_plain(value: np.generic) -> Any:
    """Python's times end at microseconds, and ``item`` turns finer ones into integers."""
    if isinstance(value, np.datetime64 | np.timedelta64) and isinstance(value.item(), int):
        coarser = value.astype(f"{value.dtype.kind}8[us]")
        return coarser.item() if coarser == value else value
    return value.item()


def _is_not_finite(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)
