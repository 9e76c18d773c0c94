"""A sheet of an Excel workbook as CSV text, so that the rules for CSV files hold for it too."""

from __future__ import annotations

import dataclasses
import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from metricore._core.extras import import_extra
from metricore._core.keywords import file_option, keyword
from metricore._sources.files import decoding
from metricore._sources.files.decoding import Text, TextChunk
from metricore._sources.files.options import Files
from metricore._sources.files.readings import keep_matching, spell_numbers
from metricore._sources.files.sheet import Sheet, open_sheet
from metricore._sources.files.stores import File
from metricore._sources.files.text import SheetSource

# fastexcel tells an error by calamine's name for it.
_ERRORS = {
    "Div0": "#DIV/0!",
    "NA": "#N/A",
    "Name": "#NAME?",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
    "Value": "#VALUE!",
}
_TO_BE_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')
_FORMULA = re.compile(rb"<f[ >]")


class WorkbookSource(SheetSource):
    _has_numbers = True

    def _remarks(self, sheet: Sheet) -> Iterator[str]:
        if isinstance(sheet.text, _SheetText) and sheet.text.awaits_calculation:
            yield (
                "has formulas that no spreadsheet program has calculated, so their cells may be "
                "empty or 0. Open it in one, and save it"
            )
        yield from super()._remarks(sheet)


class _SheetText(Text):
    """It has a record for each row of the sheet, from the first on."""

    def __init__(self, file: File, content: bytes, title: str, cells: list[pa.Array]) -> None:
        super().__init__(file, "utf-8")
        sink, table = pa.BufferOutputStream(), pa.table(cells, [""] * len(cells))
        pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(include_header=False))
        self._title, self._text = title, sink.getvalue()
        self.awaits_calculation = _awaits_calculation(content)

    def chunks(self) -> Iterator[TextChunk]:
        for start in range(0, len(self._text), decoding.CHUNK_BYTES):
            text = self._text[start : start + decoding.CHUNK_BYTES].to_pybytes()
            yield TextChunk(text, -(-self.file.size * len(text) // len(self._text)))

    def place(self, offset: int, then: bytes = b"") -> str:
        codes = np.frombuffer(self._text, np.uint8)[:offset]
        is_quoted = np.logical_xor.accumulate(codes == ord('"'))
        row = 1 + np.count_nonzero((codes == ord("\n")) & ~is_quoted)
        return f"Row {row:,} of the sheet {self._title!r} of {self.file.name}"


def open_workbook(file: File, options: Files) -> Sheet | None:
    """None where the sheet is empty."""
    excel = import_extra("fastexcel", "excel", f"Reading the workbook {file.name}")
    with file.open() as stream:
        content = stream.read()
    try:
        book = excel.read_excel(content)
        sheet = _choose_sheet(book, file, options.sheet)
        if sheet is None or not sheet.width:
            return None
        texts, errors = sheet.to_arrow_with_errors()
        numbers = _load(book, sheet.name, "float").to_arrow()
    except excel.FastExcelError:
        raise ValueError(
            f"{file.name} is a zip archive, or a workbook that is cut or damaged. Unpack it, or "
            "save it again as xlsx."
        ) from None
    columns = [*map(_exact, texts.columns, numbers.columns)]
    if options.decimal == ",":
        columns = [*map(_with_commas, columns, _load(book, sheet.name, "boolean").to_arrow())]
    columns = _with_errors(columns, errors.errors if errors else [])
    text = _SheetText(file, content, sheet.name, columns)
    return open_sheet(text, dataclasses.replace(options, delimiter=","))


def _awaits_calculation(content: bytes) -> bool:
    """Libraries save a formula without a result or with 0, and ask for it to be calculated."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:

        def has(name: str, pattern: re.Pattern[bytes]) -> bool:
            parts = (part for part in archive.namelist() if part.startswith(name))
            return any(pattern.search(archive.read(part)) for part in parts)

        return has("xl/workbook.xml", _TO_BE_CALCULATED) and has("xl/worksheets/", _FORMULA)


def _load(book: Any, title: str, dtype: str) -> Any:
    return book.load_sheet(title, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(book: Any, file: File, wanted: str | None) -> Any:
    """The one that is named, or else the only one that is neither empty nor hidden."""
    titles = book.sheet_names
    if wanted is not None:
        for title in titles:
            if title.strip().casefold() == wanted.strip().casefold():
                return _load(book, title, "string")
        raise ValueError(
            f"{keyword('sheet')} is {wanted!r}, and {file.name} has no such sheet. It has {titles}."
        )
    sheets = (_load(book, title, "string") for title in titles)
    filled = [sheet for sheet in sheets if sheet.width]
    filled = [sheet for sheet in filled if sheet.visible == "visible"] or filled
    if len(filled) > 1:
        raise ValueError(
            f"{file.name} has the sheets {[sheet.name for sheet in filled]}. "
            f"Set {file_option('sheet')} to one of them."
        )
    return filled[0] if filled else None


def _exact(texts: pa.Array, numbers: pa.Array) -> pa.Array:
    """As text, fastexcel rounds a number to nine decimals. As a number, it reads 007 as 7."""
    shown = keep_matching(texts, r"-?\d+(?:\.\d+)?").cast(pa.float64())
    is_rounded = pc.not_equal(shown, numbers).fill_null(False)
    return pc.if_else(is_rounded, spell_numbers(numbers, "."), texts)


def _with_commas(texts: pa.Array, truths: pa.Array) -> pa.Array:
    """Numbers get the decimal comma that text cells have. Unlike those, they read as booleans."""
    return pc.if_else(truths.is_valid(), pc.replace_substring(texts, ".", ","), texts)


def _with_errors(columns: list[pa.Array], errors: list[Any]) -> list[pa.Array]:
    """A formula's error must not pass for an empty cell."""
    found: dict[int, dict[int, str]] = {}
    for error in errors:
        row, column = error.offset_position
        spellings = (text for name, text in _ERRORS.items() if f"({name})" in error.detail)
        found.setdefault(column, {})[row] = next(spellings, "#ERROR!")
    for column, cells in found.items():
        rows = pc.index_in(np.arange(len(columns[column])), pa.array(list(cells)))
        columns[column] = pc.coalesce(pa.array(list(cells.values())).take(rows), columns[column])
    return columns
