"""Which rows of a CSV file are a spreadsheet's totals, subtotals or averages, and not data.

A summary needs both a label and numbers that add up: a customer may be called Total, and a rating
Average. All columns are checked, even unused ones, so every read of a file has the same rows.
"""

from __future__ import annotations

import collections
import reprlib
from collections.abc import Iterable, Iterator
from typing import Literal, NoReturn, Protocol

import numpy as np
import pyarrow as pa

from metricore._core.keywords import file_option
from metricore._sources.files.labelled import (
    CERTAIN,
    STATISTICS,
    Form,
    Labelled,
    LabelledRows,
    RowPosition,
    Words,
    numbers_in,
)
from metricore._sources.files.layout import Layout
from metricore._sources.files.records import Block, end_of_whole_records
from metricore._sources.files.sums import Fit, fits, is_grand_total, moments

RowKind = Literal["data", "summary", "doubt"]

# A word that labels this many rows of a block, all of them data, is not looked for any more.
_MANY_ROWS = 100
# A longer label is a sentence, such as "not good at all", unless it names the rows beside it.
_MOST_WORDS = 3
_NEARBY_BYTES = 1 << 14


class CellReader(Protocol):
    layout: Layout

    def all_blocks(self) -> Iterator[Block]: ...
    def all_cells(self, block: Block) -> pa.Table: ...
    def place(self, block: Block, row: int) -> str: ...


class Summaries:
    """Finds a file's summary rows. ``totals`` is the option of `Files`.

    Blocks get only a quick scan. The whole file is analysed once a block shows a sign of a summary.
    """

    def __init__(self, totals: str | None) -> None:
        self._totals, self._words = totals, Words()
        #: The rows to skip, by the offset of their block, once the whole file has been seen.
        self._skipped: dict[int, list[int]] | None = {} if totals == "keep" else None
        self._is_last_skipped = False

    @property
    def words(self) -> set[str]:
        """Those that blocks are still scanned for."""
        return {*self._words.first, *self._words.last} if self._skipped is None else set()

    def describe(self) -> str:
        """The end of a note, such as "has a row of totals, which is skipped". Empty if none is."""
        if (count := sum(map(len, (self._skipped or {}).values()))) > 1:
            return f"has {count:,} rows of totals or averages, which are skipped"
        verb = "ends with" if self._is_last_skipped else "has"
        return f"{verb} a row of totals, which is skipped" if count else ""

    def rows_in(self, sheet: CellReader, block: Block, is_last: bool) -> list[int]:
        if self._skipped is None:
            if self._has_labels(sheet, block) or (is_last and _ends_high(sheet, block)):
                self._skipped = self._find(sheet)
            elif is_last:
                self._skipped = {}
        return (self._skipped or {}).get(block.offset, [])

    def _has_labels(self, sheet: CellReader, block: Block) -> bool:
        while self._words.are_in(block.worded, sheet.layout.delimiter):
            found = self._labelled(sheet, [block], _MANY_ROWS)
            fewer = self._words.without({row.form for row in found.rows})
            if len(found.rows) < _MANY_ROWS or fewer == self._words or _not_data(found):
                return bool(found.rows)
            self._words = fewer
        return False

    def _labelled(
        self, sheet: CellReader, blocks: Iterable[Block], most: int | None = None
    ) -> LabelledRows:
        tables = ((block.offset, sheet.all_cells(block)) for block in blocks)
        return LabelledRows(tables, self._words, sheet.layout.decimal, most)

    def _find(self, sheet: CellReader) -> dict[int, list[int]]:
        found = self._labelled(sheet, sheet.all_blocks())
        verdicts, last = _not_data(found), found.last_place
        if last not in verdicts:
            data = [row.numbers for row in found.rows if row.place not in verdicts]
            sums = moments(np.array([found.last_numbers, *data]))
            if is_grand_total(found.last_numbers, found.total + sums[1:].sum(axis=0) - sums[0]):
                verdicts[last] = "doubt"
        skipped, self._is_last_skipped = collections.defaultdict(list), last in verdicts
        for place, verdict in sorted(verdicts.items()):
            if verdict == "doubt" and self._totals is None:
                _raise(sheet, found, place)
            skipped[place.offset].append(place.in_block)
        return dict(skipped)


def _ends_high(sheet: CellReader, block: Block) -> bool:
    """Whether a number in the last row is over twice as large as those in the rows just above.

    This quick test rules out an unlabelled total in nearly every file.
    """
    start = end_of_whole_records(block.text[:-_NEARBY_BYTES], sheet.layout.delimiter)
    cells = sheet.all_cells(Block(block.text[start:], block.offset + start, 0))
    sizes = np.nan_to_num(np.abs(numbers_in(cells, sheet.layout.decimal)))
    return len(sizes) > 0 and bool((sizes[-1] / 2 > sizes[:-1].max(axis=0, initial=0)).any())


def _not_data(found: LabelledRows) -> dict[RowPosition, RowKind]:
    """The summary and doubtful rows. A second pass adds labelled rows that are data to the sums."""
    if not (rows := found.rows):
        return {}
    is_data = np.zeros(len(rows), bool)
    for _ in range(2):
        numbers = np.array([row.numbers for row in rows])
        added = moments(np.where(is_data[:, None], numbers, np.nan)).cumsum(axis=0)
        above = (np.array([row.above for row in rows]) + added)[~is_data]
        judged = [row for row, skip in zip(rows, is_data, strict=True) if not skip]
        fitting = fits(numbers[~is_data], above, found.total + added[-1], [r.form for r in judged])
        verdicts = _verdicts(judged, fitting, found)
        is_data = np.array([row.place not in verdicts for row in rows])
    return verdicts


def _verdicts(
    rows: list[Labelled], fitting: list[Fit], found: LabelledRows
) -> dict[RowPosition, RowKind]:
    """A row that is clearly a summary is judged alone, and the others together by their `Form`."""
    uses = collections.Counter(row.label for row in found.rows)
    unmarked = {row.label for row in rows if not _is_marked(row, found)}
    verdicts: dict[RowPosition, RowKind] = {}
    others: dict[Form, dict[RowPosition, Fit]] = collections.defaultdict(dict)
    for rows_after, (row, fit) in enumerate(zip(rows[::-1], fitting[::-1], strict=True)):
        is_at_end = row.place.in_file + rows_after == found.last_place.in_file
        is_closing = row.form.is_bare and is_at_end and uses[row.label] == 1
        if np.isnan(row.numbers).all():
            continue
        if row.form.word in STATISTICS:
            if is_closing and Fit.WELL in fitting:
                verdicts[row.place] = "doubt"
        elif row.label not in unmarked:
            verdicts[row.place] = "doubt" if fit == Fit.NONE else "summary"
        elif is_closing:
            least = Fit.WELL if row.form.word == "all" else Fit.PARTLY  # ALL is a currency too.
            verdicts[row.place] = "doubt" if fit < least else "summary"
        elif len(row.label.split()) <= _MOST_WORDS:
            others[row.form][row.place] = fit
    for form, own in others.items():
        # One row such as "Total Wine" may add up by chance.
        is_backed = fitting.count(Fit.WELL) >= (
            1 if form.is_bare or "summary" in verdicts.values() else 2
        )
        if is_backed and {*own.values()} <= {Fit.TRIVIAL, Fit.WELL}:
            verdicts |= dict.fromkeys(own, "summary")
        elif 2 * sum(fit >= Fit.PARTLY for fit in own.values()) >= len(own):
            verdicts |= dict.fromkeys(own, "doubt")
    return verdicts


def _is_marked(row: Labelled, found: LabelledRows) -> bool:
    """Whether more than its word marks a summary, as with "North Total" below North's rows.

    A plain "Total" is marked if it leaves a column empty that all unlabelled rows fill.
    """
    if row.names_neighbour or row.label.casefold() == f"grand {row.form.word}":
        return True
    has_gap = found.total[0].any() and bool((row.is_blank & ~found.has_blanks).any())
    return row.form.is_bare and (row.form.word in CERTAIN or has_gap)


def _raise(sheet: CellReader, found: LabelledRows, place: RowPosition) -> NoReturn:
    block = next(block for block in sheet.all_blocks() if block.offset == place.offset)
    where = sheet.place(block, place.in_block) + ", the last," * (place == found.last_place)
    sign = "holds the sum of a column above it"
    for row in found.rows:
        if row.place == place:
            sign = f"is labelled {reprlib.repr(row.label)}, but does not clearly sum up other rows"
    raise ValueError(
        f"{where} {sign}. Remove it, or set {file_option('totals')} to 'skip' or 'keep'."
    )
