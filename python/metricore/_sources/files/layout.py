"""The delimiter and the header of a CSV file, from its first records."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import re

from metricore._core.keywords import file_option, keyword
from metricore._sources.files.options import Files
from metricore._sources.files.readings import MISSING
from metricore._sources.files.records import Record, split_records

SAMPLED_RECORDS = 100

# In order of preference: commas stand within cells far more often than the others.
_DELIMITERS = "\t;|,"

_NO_TABLE = (0, 0)

_VALUE = re.compile(r"\W{0,3}\d[\d\W]*(e[-+]?\d+)?|true|false|yes|no", re.IGNORECASE)
_CLEAR_DECIMAL = re.compile(
    r"(?!(?:0?[1-9]|1[0-2])\.(?:19|20)\d\d$|(?:19|20)\d\d\.\d\d?$)"  # 03.2025 is a month.
    r"[-+]?(?:0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,})) ?%?"
)


@dataclasses.dataclass(frozen=True)
class Layout:
    delimiter: str
    names: list[str]  # One for each cell of a row. Those without a name are empty.
    spare: int  # How many cells, at the end of each row, come from a trailing delimiter.
    widths: list[float]  # Bytes that a cell of each column takes in memory.
    has_title: bool
    start: int  # The byte offset of the first row.
    decimal: str | None  # The mark that is set, or that the first rows clearly use in any column.
    may_lack_header: bool = False  # Whether the names would pass for a row.


def find_layout(head: bytes, is_whole: bool, options: Files, name: str) -> Layout | None:
    """None where the file has only blank lines."""
    if is_binary(head):
        raise ValueError(
            f"{name} is not Parquet, Arrow or text. If it is text in an unusual encoding, such as "
            f"UTF-16 without a byte order mark, set {file_option('encoding')}."
        )
    above = head.splitlines(keepends=True)[: options.header_line - 1] if options.header_line else []
    skipped = sum(map(len, above))
    samples = {
        delimiter: _sample(head[skipped:], delimiter, is_whole)
        for delimiter in options.delimiter or _DELIMITERS
    }
    if not all(samples.values()):
        if skipped:
            raise ValueError(f"header_line is {options.header_line}, past the header of {name}.")
        return None
    if options.column_names is not None:
        return _with_given_names(samples, skipped, options, name)
    agreements = {delimiter: _agreement(records) for delimiter, records in samples.items()}
    delimiter = max(agreements, key=agreements.__getitem__)
    if agreements[delimiter] == _NO_TABLE:
        delimiter = options.delimiter or ","
    records = samples[delimiter]
    header, *rows = records[0 if options.header_line else _find_header(records) :]
    if options.header_line is None and _is_row(header.cells):
        raise ValueError(
            f"{name} has no header: it starts with the values {header.cells[:5]}. Name its "
            f"columns with {file_option('column_names')}, or if these are the names, set "
            f"{file_option('header_line')}."
        )
    names, spare = _fit_names([cell.strip('"').strip() for cell in header.cells], rows)
    widths = [_bytes_per_cell(rows, at) for at in range(len(names))]
    return Layout(
        delimiter,
        names,
        spare,
        widths,
        has_title=header is not records[0],
        start=skipped + header.end,
        decimal=options.decimal or _decimal_mark(rows),
        may_lack_header=options.header_line is None and _passes_for_row(names, rows),
    )


def _with_given_names(
    samples: dict[str, list[Record]], skipped: int, options: Files, name: str
) -> Layout:
    """Every record is a row, unless ``header_line`` points at names that these replace."""
    names = list(options.column_names or ())

    def fitting(delimiter: str) -> int:
        cells = (record.cells for record in samples[delimiter])
        return sum(len(own) >= len(names) and not any(own[len(names) :]) for own in cells)

    delimiter = options.delimiter or (max(samples, key=fitting) if names[1:] else ",")
    if not fitting(delimiter):
        found = max(map(_width, samples.values()))
        raise ValueError(
            f"{name} has {found} columns, and {keyword('column_names')} has {len(names)}. "
            "Give a name for each."
        )
    first = samples[delimiter][0]
    is_row = not options.header_line and first.cells[0][:4].lower() != "sep="  # Excel's hint.
    rows, start = samples[delimiter][not is_row :], skipped + (0 if is_row else first.end)
    spare = max(0, _width(rows) - len(names))
    names += [""] * spare
    widths = [_bytes_per_cell(rows, at) for at in range(len(names))]
    decimal = options.decimal or _decimal_mark(rows)
    return Layout(delimiter, names, spare, widths, has_title=False, start=start, decimal=decimal)


def _passes_for_row(names: list[str], rows: list[Record]) -> bool:
    """Whether no name stands above a column of values, and some are values or recur below."""
    columns = zip(*(row.cells for row in rows if len(row.cells) == len(names)), strict=True)
    pairs = list(zip(names, columns, strict=False))
    if any(_holds_values(cells) and not (is_value(n) or _is_missing(n)) for n, cells in pairs):
        return False
    return any(map(is_value, names)) or any(name and name in cells for name, cells in pairs)


def is_binary(head: bytes) -> bool:
    """Looks for NUL only up to the end of the first line: later, it may pad fixed-width cells."""
    return re.match(rb"[^\r\n\0]*+[\r\n]?\0", head[:4096]) is not None


def _sample(head: bytes, delimiter: str, is_whole: bool) -> list[Record]:
    records = list(itertools.islice(split_records(head, delimiter), SAMPLED_RECORDS))
    is_cut = not is_whole and len(records) > 1 and records[-1].end == len(head)
    return records[:-1] if is_cut else records


def _width(records: list[Record]) -> int:
    """The usual number of cells. One-cell lines do not count: a title may have many of them."""
    counts = collections.Counter(len(r.cells) for r in reversed(records) if len(r.cells) > 1)
    return counts.most_common(1)[0][0] if counts else 1


def _agreement(records: list[Record]) -> tuple[int, int]:
    """Scores a delimiter by the rows of equal width under the header, then by their value cells."""
    width = _width(records)
    if width == 1 or all(len(r.cells) == 1 for r in records[len(records) // 2 :]):
        return _NO_TABLE
    header, *rows = (record.cells for record in records[_find_header(records) :])
    if len(header) == 1 or _is_row(header):
        return 0, 1
    even = list(itertools.takewhile(lambda cells: len(cells) == width, rows))
    return 1 + len(even), sum(map(is_value, even[0] if even else []))


def _find_header(records: list[Record]) -> int:
    """The record with the most names above columns of values, then with the fewest gaps."""
    width = _width(records)
    rows = [record.cells for record in records if len(record.cells) == width]
    rows = rows[len(rows) // 2 :]
    columns = list(zip(*rows, strict=True))
    of_values = [at for at, cells in enumerate(columns) if _holds_values(cells)]
    used = [at for at, cells in enumerate(columns) if any(cells)]

    def merit(cells: list[str]) -> tuple[int, bool]:
        if not (
            width - 1 <= len(cells) <= width or (len(cells) > width and not any(cells[width:]))
        ):
            return -1, False
        padded = [*cells, ""]
        names = sum(not _is_missing(padded[at]) and not is_value(padded[at]) for at in of_values)
        return names, len(cells) >= width and all(padded[at] for at in used[1:])

    merits = [merit(record.cells) for record in records]
    best = merits.index(max(merits))
    # A title with a comma may look like a header, but the header is the one next to the rows.
    for at in range(best + 1, len(merits) - 1):
        if merits[at] == merits[best] and merits[best][0] > 0:
            best = at
        elif len(records[at].cells) == width:
            break
    return best


def _holds_values(cells: tuple[str, ...]) -> bool:
    filled = [cell for cell in cells if not _is_missing(cell)]
    return 2 * sum(map(is_value, filled)) >= max(1, len(filled))


def _is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_value(cell: str) -> bool:
    return len(cell) < 100 and _VALUE.fullmatch(cell) is not None


def _is_row(cells: list[str]) -> bool:
    """Whether the cells are all values, except 0, 1, 2, ..., which are pandas' default names."""
    filled = [cell for cell in cells if cell]
    return all(map(is_value, filled)) and filled != [str(n) for n in range(len(filled))]


def _fit_names(names: list[str], rows: list[Record]) -> tuple[list[str], int]:
    """The header may be out of step with the rows, by a trailing delimiter or by R's row names."""
    if not rows:
        return names, 0
    width = collections.Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    if width < len(names) and not any(names[width:]):
        return names[:width], 0
    if width > len(names) and not any(any(row.cells[len(names) :]) for row in rows):
        return names + [""] * (width - len(names)), width - len(names)
    is_numbered = all(row.cells[0] == str(number) for number, row in enumerate(rows, 1))
    if width == len(names) + 1 and is_numbered and len(rows) > 1:
        return ["", *names], 0
    return names, 0


def _bytes_per_cell(rows: list[Record], at: int) -> float:
    cells = [row.cells[at] for row in rows if at < len(row.cells)]
    return sum(8 if is_value(cell) else 4 + len(cell) for cell in cells) / max(1, len(cells))


def _decimal_mark(rows: list[Record]) -> str | None:
    matches = (_CLEAR_DECIMAL.fullmatch(cell) for row in rows for cell in row.cells)
    marks = {match[1] or match[2] for match in matches if match}
    return marks.pop() if len(marks) == 1 else None
