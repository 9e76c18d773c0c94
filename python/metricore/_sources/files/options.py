"""What a user can say about files that the files themselves leave open."""

from __future__ import annotations

import codecs
import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from metricore._core.errors import (
    InvalidParameterError,
    check_choice,
    check_integer,
    raise_bad_parameter,
)
from metricore._core.inputs.containers import is_a
from metricore._sources.redaction import public_name

PathName = str | os.PathLike[str]


@dataclasses.dataclass(frozen=True, repr=False)
class Files:
    r"""A path to pass as ``data``, with credentials or options for reading it.

    A plain path or URL is enough for most files. Where a file can be read in two ways, the error
    names the option to set here. The manual's page "File formats" has the rules for each format.

    Parameters
    ----------
    path : path, URL, glob or folder, or a list of them
        Parquet, Arrow, CSV, JSON Lines or xlsx files, or one Delta table. "-" is the standard
        input.
    filesystem : pyarrow.fs.FileSystem or fsspec.AbstractFileSystem, optional
        The file system that has the paths. By default a URL's scheme chooses it.
    storage_options : dict, optional
        Credentials and other settings for a URL. Those of S3 may be spelled as for pyarrow, s3fs
        or deltalake. With any other scheme they go to fsspec. Errors, notes and ``repr`` never show
        their values, but a pickle contains them. Do not combine it with ``filesystem``.
    sheet : str, optional
        The name of the sheet to read, where a workbook has several.
    delimiter : str, optional
        One ASCII character. By default a comma, semicolon, tab or bar, whichever makes a table.
        The command's ``--delimiter`` also takes the word "tab".
    decimal : {".", ","}, optional
        The decimal mark, which resolves a number such as 1,234.
    encoding : str, optional
        Any that Python knows, such as "cp1250". By default it is guessed, among the forms of
        Unicode and the common Western, Cyrillic and Asian encodings.
    date_order : {"dmy", "mdy", "ymd"}, optional
        The order of day, month and year, which resolves a date such as 03/04/2025.
    header_line : int, optional
        The line that holds the names of the columns, counted from 1.
    column_names : list of str, optional
        A name for each column of a file without a header. With ``header_line``, they replace
        the names in that line.
    missing_values : list of str, optional
        The spellings of a missing value, in place of the usual ones. An empty cell always is one.
    text_columns : list of str, optional
        Columns that stay text, whatever they look like, such as classes 1, 2 and "other".
    totals : {"skip", "keep"}, optional
        What to do with a spreadsheet's rows of totals or averages. By default clear ones are
        skipped, and doubtful ones are an error. "skip" skips both, and "keep" reads every row.

    Examples
    --------
    >>> from pathlib import Path
    >>> import metricore as mc
    >>> _ = Path("bare.csv").write_text("ann,0,0.2\nbob,1,0.9\n")
    >>> files = mc.Files("bare.csv", column_names=["who", "y", "p"])
    >>> mc.evaluate(files, "roc_auc", y_true="y", y_pred="p")
    model   metric  value  rows
        p  roc_auc      1     2
    >>> mc.Files("s3://bucket/scores/", storage_options={"key": "AKIA...", "secret": "..."})
    Files('s3://bucket/scores/', storage_options=...)
    """

    path: PathName | Sequence[PathName]
    filesystem: Any = None
    storage_options: Mapping[str, Any] | None = None
    sheet: str | None = None
    _: dataclasses.KW_ONLY
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    header_line: int | None = None
    column_names: Sequence[str] | None = None
    missing_values: Sequence[str] | None = None
    text_columns: Sequence[str] = ()
    totals: Literal["skip", "keep"] | None = None

    def __post_init__(self) -> None:
        if not self.paths or not all(isinstance(p, str | os.PathLike) for p in self.paths):
            wanted = "a path, a glob or a folder, or a list of them"
            raise_bad_parameter("path", self._public_path(), wanted)
        self._check_store()
        if self.sheet is not None and not isinstance(self.sheet, str):
            raise_bad_parameter("sheet", self.sheet, "the name of a sheet")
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
        if self.column_names is not None:
            _check_texts("column_names", self.column_names or None)

    def __repr__(self) -> str:
        """The options that are set, without any secret."""
        shown = [repr(self._public_path())]
        for field in dataclasses.fields(self)[1:]:
            if (value := getattr(self, field.name)) is not field.default:
                is_secret = field.name in ("filesystem", "storage_options")
                shown.append(f"{field.name}={'...' if is_secret else repr(value)}")
        return f"Files({', '.join(shown)})"

    @property
    def paths(self) -> list[PathName]:
        """The paths as a list, even if there is only one."""
        return list(self.path) if isinstance(self.path, list | tuple) else [self.path]  # type: ignore[list-item]

    def _public_path(self) -> object:
        are_paths = (isinstance(path, str | bytes | os.PathLike) for path in self.paths)
        paths = [
            public_name(os.fsdecode(path)) if is_path else type(path)
            for path, is_path in zip(self.paths, are_paths, strict=True)
        ]
        return paths if isinstance(self.path, list | tuple) else paths[0]

    def _check_store(self) -> None:
        """The errors show types only, since the values may be secret."""
        filesystem, settings = self.filesystem, self.storage_options
        kinds = ("pyarrow.fs", "FileSystem"), ("fsspec", "AbstractFileSystem")
        if filesystem is not None and not any(is_a(filesystem, *kind) for kind in kinds):
            raise_bad_parameter("filesystem", type(filesystem), "one of pyarrow's or fsspec's")
        if settings is not None and not isinstance(settings, Mapping):
            raise_bad_parameter("storage_options", type(settings), "a dict")
        if filesystem is not None and settings:
            raise InvalidParameterError(
                "filesystem and storage_options are both set. A file system has its own settings, "
                "so pass only that."
            )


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
