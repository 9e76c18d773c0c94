"""Choosing how to read a column of text, by ruling out the readings that a cell does not fit.

Every cell is checked against the chosen reading as it is converted. So a guess from the first rows
is either right for all of them, or is corrected and the rows are read again.
"""

from __future__ import annotations

import reprlib
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from metricore._core.keywords import file_option, keyword
from metricore._sources.arrow_types import OFFSET_TIMES
from metricore._sources.files import readings
from metricore._sources.files.dates import date_readings
from metricore._sources.files.options import Files
from metricore._sources.files.readings import TEXT, Reading
from metricore._sources.files.source import matching
from metricore._sources.source import Kind

DescribeRow = Callable[[int], str]  # From a row of the cells at hand to "Line 12 of loans.csv".

# In a column of integers, a larger share of text means categories, such as 0, 1, 2 and 3+.
_STRAY_SHARE = 0.02
_FIRST_CELLS = 32


class Guess:
    """How to read one column. ``usual_mark``, the file's decimal mark, decides ambiguous cells.

    ``has_numbers`` is for a format with numbers of its own, which come spelled with a point unless
    ``decimal`` is set.
    """

    def __init__(
        self,
        name: str,
        kind: Kind,
        options: Files,
        delimiter: str,
        usual_mark: str | None,
        *,
        has_numbers: bool = False,
    ) -> None:
        self._name = name
        self._kind = "text" if matching(name, list(options.text_columns)) else kind
        self.missing = options.missing_values
        self._has_usual_mark = usual_mark is not None
        # In files with semicolons, 1.234 may be a whole number. In others, only 1,234 is ambiguous.
        self._doubtful_marks = "[.,]" if delimiter == ";" else ","
        marks = options.decimal or (",." if usual_mark == "," else ".,")
        self._has_points = has_numbers and options.decimal is None
        self._possible = _readings(self._kind, marks, options.date_order, self._has_points)
        self._doubt: Callable[[], str] | None = None
        self._cells_seen = 0
        self._is_concluded = False
        self.note: str | None = None

    @property
    def reading(self) -> Reading:
        return self._possible[0]

    @property
    def is_resolved(self) -> bool:
        return self._is_concluded or (self.has_evidence and self._rival() is None)

    @property
    def has_evidence(self) -> bool:
        return self.reading is TEXT or self._cells_seen > 0

    def observe(self, cells: pa.Array, place: DescribeRow) -> None:
        if self.reading is TEXT:
            return
        counts = {reading: self._count_values(reading, cells) for reading in self._possible}
        filled = next((count for count in counts.values() if count is not None), None)
        if filled is None:
            filled = len(cells) - readings.tidy(cells, self.missing).null_count
        if not filled:
            return
        self._cells_seen += filled
        self._possible = [r for r, count in counts.items() if count is not None or r is TEXT]
        if self._possible in ([], [TEXT]):
            misfits = {r: r.read(cells, self.missing)[1] for r in counts if r is not TEXT}
            closest = min(misfits, key=lambda reading: len(misfits[reading]))
            self._fall_back_on_text(closest, cells, misfits[closest], place)
        elif self._doubt is None and (rival := self._rival()):
            self._look_for_doubt(rival, cells, place)
        if self.reading.assumption:
            self.note = f"The column {self._name!r} is read as {self.reading.assumption}."

    def fix(self, reading: Reading) -> None:
        """For a column whose format has told what it holds."""
        self._possible, self._cells_seen = [reading], 1

    def conclude(self) -> None:
        """Call it when there are no more cells that could resolve the guess."""
        if self._rival() and self._doubt:
            raise ValueError(self._doubt())
        self._is_concluded = True

    def _count_values(self, reading: Reading, cells: pa.Array) -> int | None:
        """None for text, and for a reading that does not fit. The first cells rule out most."""
        if reading is TEXT or len(reading.read(cells[:_FIRST_CELLS], self.missing)[1]):
            return None
        values, misfits = reading.read(cells, self.missing)
        return None if len(misfits) else len(values) - values.null_count

    def _rival(self) -> Reading | None:
        """Another reading that fits as well as the best one, such as month first for day first."""
        first = self.reading
        if first.setting is None or (first.type == pa.float64() and self._has_usual_mark):
            return None
        return next((r for r in self._possible[1:] if r.setting and r.type == first.type), None)

    def _look_for_doubt(self, rival: Reading, cells: pa.Array, place: DescribeRow) -> None:
        pair = (self.reading, rival)
        values = [reading.read(cells, self.missing)[0] for reading in pair]
        if rival.type == OFFSET_TIMES:
            values = [pc.struct_field(times, 0) for times in values]
        differ, option = pc.not_equal(*values), "date_order"
        if rival.type == pa.float64():
            has_mark = pc.match_substring_regex(cells, self._doubtful_marks)
            differ, option = pc.and_(differ, has_mark), "decimal"
        if (row := pc.index(differ, True).as_py()) < 0:
            return
        self._doubt = lambda: (
            f"{self._describe(cells, row, place)}, which may be {values[0][row].as_py()} or "
            f"{values[1][row].as_py()}, and no other cell resolves it. "
            f"Set {file_option(option)} to {pair[0].setting!r} or {pair[1].setting!r}."
        )

    def _fall_back_on_text(
        self, closest: Reading, cells: pa.Array, misfits: pa.Array, place: DescribeRow
    ) -> None:
        """Accepts the column as text, or raises if the column is plainly not meant to be text."""
        is_minority = 2 * len(misfits) < self._cells_seen
        if self._possible and not (is_minority and self._is_stray(closest, len(misfits))):
            if is_minority and self._kind == "any":
                described = self._describe(cells, misfits[0].as_py(), place)
                self.note = f"{described}, so that column is read as text."
            return
        options = file_option("missing_values")
        if self._possible:
            options = f"{keyword('missing_values')} or {file_option('text_columns')}"
        if self._has_points and pc.any(pc.match_substring_regex(cells, r"\d,\d")).as_py():
            options = f"{keyword('decimal')} or {options}"
        advice = f"Fix the cell, or set {options}."
        if self._kind in ("date", "month") and not is_minority:
            advice = (
                f"Save the column as dates such as 2025-03-04, or leave out {keyword('period')}."
            )
        self._possible = [closest, *self._possible]
        raise ValueError(
            f"{self._describe(cells, misfits[0].as_py(), place)}, which is not {closest.what}"
            f"{' like the others' if is_minority else ''}. {advice}"
        )

    def _is_stray(self, closest: Reading, misfits: int) -> bool:
        if closest.what == "a date":
            return True
        if closest.type == pa.bool_() or self._kind in ("id", "key"):
            return False
        is_rare = misfits <= max(1, _STRAY_SHARE * self._cells_seen)
        return self._kind == "label" or closest.type == pa.float64() or is_rare

    def _describe(self, cells: pa.Array, row: int, place: DescribeRow) -> str:
        return f"{place(row)} has {reprlib.repr(cells[row].as_py())} in the column {self._name!r}"


def _readings(kind: str, marks: str, date_order: str | None, has_points: bool) -> list[Reading]:
    """The readings that a column of this kind may have, in order of preference."""
    by_mark = readings.DECIMALS | ({",": readings.PLAIN_COMMA_DECIMALS} if has_points else {})
    decimals = [by_mark[mark] for mark in marks]
    shortest = [readings.SHORTEST_DECIMALS[mark] for mark in marks[:1]]
    dates = date_readings(date_order, kind)
    whole = [readings.EXACT_INTEGERS, readings.CODES]
    ids = [] if marks[0] == "," else [readings.IDS]  # There, 7.000 is seven thousand.
    return {
        "number": [readings.INTEGERS, *decimals, *readings.FLAGS],
        "label": [*whole, *ids, *decimals, *readings.FLAGS, TEXT],
        "id": [readings.EXACT_INTEGERS, *ids, TEXT],
        "key": [readings.EXACT_INTEGERS, *shortest, *ids, readings.TRUTHS, *dates, TEXT],
        "date": list(dates),
        "month": list(dates),
        "text": [TEXT],
        "any": [*whole, *decimals, readings.ANSWERS, *dates, TEXT],
    }[kind]
