"""The result type of everything tabular."""

from __future__ import annotations

import contextlib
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

    Every tabular result is a Table, lift and calibration tables included. ``table["name"]`` is one
    column as an array, and ``len(table)`` the number of rows. It prints as text in a terminal and
    as HTML in a notebook. Of more than 60 rows, it prints the first and the last 30.

    Parameters
    ----------
    columns : dict
        The values of each column, by its name.
    notes : list of str, optional
        Sentences to print below the rows.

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
        """The names of the columns, in order."""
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
        """Return a list with one dict per row."""
        return [dict(zip(self._columns, row, strict=True)) for row in self._rows()]

    def to_pandas(self) -> pandas.DataFrame:
        """Return the rows as a pandas DataFrame. Needs the ``pandas`` extra."""
        library = import_extra("pandas", "pandas", "Table.to_pandas")
        return library.DataFrame(
            {  # Beside a None, pandas would round integers to floats.
                name: library.array(values) if {*map(type, values)} == {int, type(None)} else values
                for name, values in self._columns.items()
            }
        )

    def to_polars(self) -> polars.DataFrame:
        """Return the rows as a polars DataFrame. Needs the ``polars`` extra."""
        library = import_extra("polars", "polars", "Table.to_polars")
        return library.DataFrame(self._columns, strict=False)

    def to_json(self) -> str:
        """Return the JSON text ``{"rows": [...], "notes": [...]}``.

        JSON has no NaN or infinity, so those become null. Text stays exactly as it is.
        """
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
        """Write the rows as CSV in UTF-8, or return that text if there is no ``path``.

        Numbers keep every digit, and nan is an empty cell. The notes are left out.

        Parameters
        ----------
        path : path, optional
            An existing file is replaced only once the new one is complete.

        Notes
        -----
        Text that starts with ``=``, ``+``, ``-`` or ``@`` gets an apostrophe in front, so that no
        spreadsheet runs it as a formula. So does such text after a semicolon, a tab or a line end
        within a cell. Numbers are never changed. Control characters are spelled out, as in the
        printed table and the report, but CSV keeps tabs and line ends.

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
        """Write a printable HTML report, or return its text if there is no ``path``.

        The page is one file with a title and the date. It has no script, fetches nothing, and
        prints on A4 or Letter. Its charts need the ``plot`` extra. Without that it has the same
        tables, and says how to get the charts.

        Parameters
        ----------
        path : path, optional
            An existing file is replaced only once the new one is complete.
        title : str, optional
            The heading of the page.

        Notes
        -----
        **Contents.** These depend on where the table came from. Notes and methods always come last:
        dropped rows, conventions, floors and bin edges. Every flag has a shape as well as a colour.

        - `evaluate`: a table of the rows, the positives and each value with its interval; the
          curves; and each metric by slice or model.
        - `compare`: findings; a table of the sample size, each model's own value, the difference
          and a verdict; and the curves. A difference is significant where its ``p_value`` is below
          ``1 - confidence``.
        - `monitor`: findings; PSI by variable and period; volumes and rates; performance beside the
          baseline's; the mean score beside the outcome; lift, gain and confusion; and for each
          score and variable, its trend and its distribution against the baseline in the period of
          its worst PSI. Marks follow the result's flags, so a PSI that chance explains has none.
          The worst PSI is the highest of those with the most severe flag. Lift and the headline AUC
          are those of the last period whose labels have arrived.
        - Any other table is shown as it is.

        **The table.** Metrics go down and models across. With ``by``, each slice and model has a
        row, and the metrics go across. Metrics with ``average=None`` get a second table, with a row
        for each class.

        A metric's title follows your spelling: "ppv" becomes "Positive predictive value", and
        "ndcg@10" becomes "nDCG@10". A name that you chose, in a dict or with ``name=``, stays as it
        is. All figures of a metric have the same decimals: three digits for the largest, and more
        where small values or narrow intervals need them. Counts are whole numbers. Rows and
        positives count rows, whatever their weights.

        **Curves.** Pass ``curves=True`` to `evaluate` or `compare` for the first two kinds.

        - ROC and precision-recall curves are drawn for one score a row, if a built-in metric reads
          scores or has a ``threshold``. A marker shows the threshold.
        - A calibration curve, in ten bins of equal weight, is drawn if a metric takes
          probabilities, as "brier_score" does. With ``confidence``, up to two lines of independent,
          unweighted rows get exact binomial intervals.
        - Observed against predicted, with a point for each slice, is drawn for a table with ``by``,
          "mean_prediction", and "positive_rate" or "mean_target".

        Up to six slices get a line each, unless all metrics are of probabilities. A cube or a
        rollup has the curves of all rows, however many slices there are. A curve keeps some of its
        true points, and a ROC curve lies within 0.005 of the full one. Soft targets and negative
        weights have no curves.

        **Limits.** A page stays under 2 MB. It says what it leaves out, and where to find that.

        - The PSI overview has 100 variables and 12 columns, or 9 for weeks and days. With more
          periods, a column has the worst PSI of several.
        - The 24 variables that drifted most are shown in detail, each with the 16 bins that add
          most to its PSI.
        - Tables by period have the last 36. Charts cover all periods, and keep their peaks.
        - Tables by slice have the 30 lowest and the 30 highest values of the first metric that has
          a direction, or the 60 smallest p-values. Positives are counted for up to 20,000 slices.
        - A table has 8 metrics across, or 6 with intervals. More go into further tables.
        - A chart, or a slice of the table, has 6 models. Up to 12 metrics get charts and findings.
        - Any other table has 5,000 rows, 100 columns or 1 MB, and 200 characters in a cell.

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
        return value if (coarser := in_unit(value, "us")) is None else coarser.item()
    return value.item()


def in_unit(time: np.datetime64 | np.timedelta64, unit: str) -> Any:
    """None if that unit cannot hold the time exactly."""
    with contextlib.suppress(OverflowError):  # Older NumPy wraps around instead.
        converted = time.astype(f"{time.dtype.kind}8[{unit}]")
        if converted.astype(time.dtype) == time:
            return converted
    return None


def _is_not_finite(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)
