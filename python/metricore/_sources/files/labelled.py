"""The rows of a CSV file that have a label such as "North Total", and the sums of all others."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metricore._core.inputs.arrays import Array
from metricore._sources.files.readings import DECIMALS
from metricore._sources.files.records import has_match
from metricore._sources.files.sums import moments

#: These words never name anything but a summary, whereas a customer may be called "Total".
CERTAIN = (
    *(
        "subtotal",
        "subtotals",
        "sub-total",
        "sub total",
        "subtotale",
        "subtotaal",
        "grand total",
        "sous-total",
    ),
    *("zwischensumme", "gesamtsumme", "gesamtergebnis", "общий итог", "小计", "小計", "소계"),
)
_WORDS = (
    *CERTAIN,
    *("total", "totals", "totale", "totaal", "sum", "summe", "somme", "suma", "gesamt", "ergebnis"),
    *("average", "averages", "avg", "mean", "median", "mittelwert", "durchschnitt", "moyenne"),
    *("promedio", "count", "all", "overall", "итог", "итого", "всего", "среднее"),
    *("合计", "总计", "汇总", "合計", "総計", "集計", "平均", "합계", "평균"),
)
#: These are looked for only in a file that also has one of `_WORDS`.
STATISTICS = ("min", "max", "minimum", "maximum", "std", "stdev", "std dev", "sd")

_APART, _PADDING = "[^a-z0-9]", r"[ *:.()\x{a0}]*"
_ANY_WORD = "|".join(sorted(_WORDS + STATISTICS, key=len, reverse=True))
_FIRST_WORD = re.compile(rf"()({_ANY_WORD})(?![a-z0-9])(.*)", re.DOTALL)
_LAST_WORD = re.compile(rf"(.*?)(?<![a-z0-9])({_ANY_WORD})()", re.DOTALL)


class Form(NamedTuple):
    """A label's pattern: "North Total" and "South Total" share one, unlike "Total Wine"."""

    column: int
    word: str
    starts_with_word: bool
    ends_with_word: bool

    @property
    def is_bare(self) -> bool:
        return self.starts_with_word and self.ends_with_word


@dataclasses.dataclass(frozen=True)
class Words:
    """The words with which a summary's label may start, and those with which it may end."""

    first: tuple[str, ...] = _WORDS
    last: tuple[str, ...] = _WORDS

    def without(self, forms: set[Form]) -> Words:
        first = {form.word for form in forms if form.starts_with_word}
        last = {form.word for form in forms if form.ends_with_word}
        return Words(
            tuple(word for word in self.first if word not in first),
            tuple(word for word in self.last if word not in last),
        )

    def are_in(self, text: bytes, delimiter: str) -> bool:
        """Searches the raw text for a label, so a quote or a line end may cause a false match."""
        edge, words = rf'(?:^|[\x{ord(delimiter):02x}\r\n"])', {*self.first, *self.last}
        return bool(words) and has_match(text, _labels(self.first, self.last, edge, edge), words)

    def label_pattern(self) -> str:
        statistics = f"|^{_PADDING}(?:{'|'.join(STATISTICS)}){_PADDING}$"
        return _labels(self.first, self.last, "^", "$") + statistics


def _labels(first: Sequence[str], last: Sequence[str], start: str, end: str) -> str:
    starting = [f"{start}{_PADDING}(?:{'|'.join(first)})(?:{_APART}|$)"] if first else []
    ending = [f"(?:^|{_APART})(?:{'|'.join(last)}){_PADDING}{end}"] if last else []
    return "(?i)" + "|".join(starting + ending)


class RowPosition(NamedTuple):
    """Rows are counted from 0, ``in_block`` within the block that starts at ``offset``."""

    in_file: int
    offset: int
    in_block: int


class Labelled(NamedTuple):
    place: RowPosition
    label: str
    form: Form
    #: Whether the rest of the label is a cell of the row above or below, as "North" is.
    names_neighbour: bool
    numbers: Array
    is_blank: Array
    #: The summed `moments` of the rows above it that have no label.
    above: Array


class LabelledRows:
    """Scans ``(offset, cells)`` blocks, and keeps the first ``most`` labelled rows of each.

    Attributes
    ----------
    rows : list of Labelled
    total : array
        The summed `moments` of the rows without a label.
    has_blanks : array
        For each column, whether a row without a label leaves it empty.
    last_place, last_numbers
        The position and the numbers of the very last row.
    """

    def __init__(
        self,
        blocks: Iterable[tuple[int, pa.Table]],
        words: Words,
        mark: str | None,
        most: int | None = None,
    ) -> None:
        self.rows: list[Labelled] = []
        self.total: Array = np.zeros((3, 1))
        self.has_blanks: Array = np.zeros(1, bool)
        self.last_place, self.last_numbers = RowPosition(-1, 0, 0), np.zeros(0)
        self._last_cells: list[str] = []
        for offset, cells in blocks:
            if cells.num_rows:
                self._add(offset, cells, words.label_pattern(), numbers_in(cells, mark), most)

    def _add(
        self, offset: int, cells: pa.Table, pattern: str, numbers: Array, most: int | None
    ) -> None:
        found = [pc.match_substring_regex(column, pattern) for column in cells.columns]
        is_label = np.stack([flags.fill_null(False) for flags in found], axis=1)
        is_blank = np.stack([column.is_null() for column in cells.columns], axis=1)
        is_plain = np.asarray(~is_label.any(axis=1))
        sums = self.total + moments(np.where(is_plain[:, None], numbers, np.nan)).cumsum(axis=0)
        first = self.last_place.in_file + 1
        for row in np.flatnonzero(~is_plain)[:most].tolist():
            column = int(is_label[row].argmax())
            label = cells[column][row].as_py().strip()
            form, rest = _form_of(label, column)
            neighbours = (_texts(cells, row - 1) if row else self._last_cells) + _texts(
                cells, row + 1
            )
            arrays = (array[row].copy() for array in (numbers, is_blank, sums))
            self.rows.append(
                Labelled(
                    RowPosition(first + row, offset, row), label, form, rest in neighbours, *arrays
                )
            )
        last = cells.num_rows - 1
        self.total, self.has_blanks = sums[last], self.has_blanks | is_blank[is_plain].any(axis=0)
        self.last_place, self.last_numbers = RowPosition(first + last, offset, last), numbers[last]
        self._last_cells = _texts(cells, last)


def numbers_in(cells: pa.Table, mark: str | None) -> Array:
    """The cells as a matrix of numbers, with NaN for text."""
    columns = (DECIMALS[mark or "."].read(c.combine_chunks(), None)[0] for c in cells.columns)
    return np.stack([column.to_numpy(zero_copy_only=False) for column in columns], axis=1)


def _form_of(label: str, column: int) -> tuple[Form, str]:
    """The label's form, and the label without its summary word: "north" for "North Total"."""
    text = label.casefold().strip(" *:.()\xa0")
    match = _LAST_WORD.fullmatch(text) or _FIRST_WORD.fullmatch(text)
    before, word, after = match.groups() if match else (text, "", "")
    rest = (before + after).strip(" *:-_()\xa0").removeprefix("for ")
    return Form(column, word, not before, not after), rest


def _texts(cells: pa.Table, row: int) -> list[str]:
    texts = (column[row].as_py() for column in cells.columns if row < cells.num_rows)
    return [plain for text in texts if text and (plain := text.strip().casefold())]
