"""What a user can say about files that the files themselves leave open."""

from __future__ import annotations

import codecs
import dataclasses
import os
from collections.abc import Sequence
from typing import Literal

from metricore._core.errors import check_choice, check_integer, raise_bad_parameter

PathName = str | os.PathLike[str]


@dataclasses.dataclass(frozen=True)
class Files:
    """Files to read as ``data``, with the options that resolve an ambiguous CSV file.

    A plain path is enough for most files. Where one can be read in two ways, the error names the
    option to set here.

    Parameters
    ----------
    path : path, glob or folder, or a list of them
        Local Parquet, Arrow or CSV files. "-" is the standard input.
    delimiter : str, optional
        One character. By default a comma, semicolon, tab or bar, whichever makes a table.
    decimal : {".", ","}, optional
        The decimal mark, which resolves a number such as 1,234.
    encoding : str, optional
        By default it is guessed: a form of Unicode, or a common Western, Cyrillic or Asian one.
    date_order : {"dmy", "mdy", "ymd"}, optional
        Resolves a date such as 03/04/2025.
    header_line : int, optional
        The line that holds the names of the columns, counted from 1.
    missing_values : list of str, optional
        The spellings of a missing value, in place of the usual ones. An empty cell always is one.
    text_columns : list of str, optional
        Columns that stay text, whatever they look like.
    totals : {"skip", "keep"}, optional
        Resolves rows that may be a spreadsheet's totals or averages. "keep" reads every row.

    Examples
    --------
    >>> mc.Files("loans/*.csv", decimal=",", date_order="dmy").date_order
    'dmy'
    """

    path: PathName | Sequence[PathName]
    _: dataclasses.KW_ONLY
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    header_line: int | None = None
    missing_values: Sequence[str] | None = None
    text_columns: Sequence[str] = ()
    totals: Literal["skip", "keep"] | None = None

    def __post_init__(self) -> None:
        if not self.paths or not all(isinstance(p, str | os.PathLike) for p in self.paths):
            raise_bad_parameter("path", self.path, "a path, a glob or a folder, or a list of them")
        if self.delimiter is not None and not _is_delimiter(self.delimiter):
            raise_bad_parameter("delimiter", self.delimiter, "one ASCII character, such as ';'")
        check_choice("decimal", self.decimal, (".", ",", None))
        check_choice("date_order", self.date_order, ("dmy", "mdy", "ymd", None))
        check_choice("totals", self.totals, ("skip", "keep", None))
        if self.encoding is not None and not _is_encoding(self.encoding):
            raise_bad_parameter("encoding", self.encoding, "an encoding's name, such as 'cp1250'")
        if self.header_line is not None:
            check_integer("header_line", self.header_line, 1)
        _check_texts("missing_values", () if self.missing_values is None else self.missing_values)
        _check_texts("text_columns", self.text_columns)

    @property
    def paths(self) -> list[PathName]:
        return list(self.path) if isinstance(self.path, list | tuple) else [self.path]  # type: ignore[list-item]


def _is_delimiter(given: object) -> bool:
    return isinstance(given, str) and len(given) == 1 and given.isascii() and given not in '"\r\n\0'


def _is_encoding(given: str) -> bool:
    try:
        "".encode(codecs.lookup(given).name)  # Rejects codecs that are not for text, such as zip.
    except (LookupError, TypeError, ValueError):
        return False
    return True


def _check_texts(name: str, given: object) -> None:
    if not isinstance(given, list | tuple) or not all(isinstance(text, str) for text in given):
        raise_bad_parameter(name, given, "a list of strings")
