"""The ways in which a column of text can be read: as numbers, as yes and no, or as it stands."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metricore._core.inputs.arrays import Array
from metricore._metricore.files import read_decimals, read_integers

# These mean "missing" in any column, as spelled here.
ALWAYS_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")

# And these, in any letter case, among numbers and dates. "None" or "-" may well name a category.
MISSING = frozenset(
    [*map(str.lower, ALWAYS_MISSING), "none", "nil", "nat", "n.a.", "missing", "(null)", "(blank)"]
) | {*"-.?\N{EN DASH}\N{EM DASH}", "--"}

_TRIAL_CELLS = 16
_NO_ROWS = pa.array([], pa.uint64())

Convert = Callable[[pa.Array], pa.Array]


@dataclasses.dataclass(frozen=True, eq=False)
class Reading:
    what: str  # For messages: "a number".
    type: pa.DataType
    convert: Convert  # From trimmed text, with null for whatever does not fit.
    shortcut: Convert | None = None  # A quicker `convert` that raises unless the text is clean.
    setting: str | None = None  # The value of `decimal` or `date_order` that selects it.
    assumption: str | None = None  # What it takes for granted, for a note.

    def read(self, cells: pa.Array, missing: Sequence[str] | None) -> tuple[pa.Array, pa.Array]:
        """The values, and the rows of the cells that do not fit."""
        if self.shortcut is not None and missing is None:
            with contextlib.suppress(pa.ArrowInvalid):
                # Try a few cells first: a failing cast goes through all cells before it raises.
                self.shortcut(cells[:_TRIAL_CELLS])
                return self.shortcut(cells), _NO_ROWS
        encoded = cells.dictionary_encode()
        distinct = tidy(encoded.dictionary, missing, is_text=self is TEXT)
        values = self.convert(distinct)
        misfits = pc.and_(distinct.is_valid(), values.is_null())
        return values.take(encoded.indices), pc.indices_nonzero(misfits.take(encoded.indices))


def tidy(cells: pa.Array, missing: Sequence[str] | None, *, is_text: bool = False) -> pa.Array:
    """Trims the cells, normalizes spaces, and turns spellings of a missing value into null."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.replace_substring_regex(cells, r"\p{Zs}", " ")
    if pc.any(pc.starts_with(cells, " ")).as_py():  # After a space, a parser keeps the quotes.
        cells = pc.replace_substring_regex(cells, r'^ +"([^"]*)" *$', r"\1")
    trimmed = compared = pc.utf8_trim_whitespace(pc.ascii_rtrim(cells, "\0"))
    if missing is not None:
        spellings = ["", *missing]
    elif is_text:
        spellings = list(ALWAYS_MISSING)
    else:
        spellings, compared = sorted(MISSING), pc.ascii_lower(trimmed)
    return pc.if_else(pc.is_in(compared, pa.array(spellings)), None, trimmed)


def keep_matching(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$"), cells, None)


def _integers(pattern: str, cells: pa.Array) -> pa.Array:
    wide = pc.utf8_ltrim(keep_matching(cells, pattern), "+").cast(pa.decimal128(38))
    low, high = (pa.scalar(limit).cast(wide.type) for limit in (-(2**63), 2**63 - 1))
    fits = pc.and_(pc.greater_equal(wide, low), pc.less_equal(wide, high))
    return pc.if_else(fits, wide, None).cast(pa.int64())


def _plain_numbers(
    read: Callable[[Array, Array, Array], bool], dtype: str, cells: pa.Array
) -> pa.Array:
    """``read`` is the core's. It sees a null as an empty cell, which is missing too."""
    _, offsets, text = cells.buffers()
    borders = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    values = pa.allocate_buffer(8 * len(cells))
    if not read(borders, np.frombuffer(text or b"", np.uint8), np.frombuffer(values, dtype)):
        raise pa.ArrowInvalid("A cell is no plain number.")
    is_filled = pa.py_buffer(np.packbits(borders[1:] > borders[:-1], bitorder="little"))
    return pa.Array.from_buffers(pa.type_for_alias(dtype), len(cells), [is_filled, values])


def _decimals(mark: str, cells: pa.Array) -> pa.Array:
    """With thousands separators, a percent or currency sign, and an accountant's brackets."""
    point, thousands = re.escape(mark), f"[{',' if mark == '.' else '.'}'\u2019 ]"
    grouped = rf"[1-9]\d?\d?(?:{thousands}\d\d\d)+|[1-9]\d?(?:{thousands}\d\d)+{thousands}\d\d\d"
    digits = rf"(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+)"
    sign, gap, money = "[-+\N{MINUS SIGN}]?", " ?", "[$€£¥]"
    amount = f"(?:{money}{gap}{digits}|{digits}(?:{gap}(?:%|{money}))?)"
    forms = [rf"{digits}e[-+]?\d+", amount, "inf(?:inity)?"]
    pattern = rf"{sign}(?:{'|'.join(forms)})|\({amount}\)|{money}{gap}-{digits}"
    numbers = pc.replace_substring_regex(
        keep_matching(cells, pattern), rf"{thousands}|{money}|\)", ""
    )
    # A percentage is scaled as text, so that 12.3% is the very same number as 0.123.
    for old, new in ((mark, "."), ("%", "e-2"), ("(", "-"), ("\N{MINUS SIGN}", "-")):
        numbers = pc.replace_substring(numbers, old, new)
    return numbers.cast(pa.float64())


def _shortest_decimals(mark: str, cells: pa.Array) -> pa.Array:
    """Only numbers without padding zeros: as keys, 1.10 and 1.1 are two different versions."""
    plain = rf"(?:0|[1-9]\d{{0,14}})(?:[{mark}](?:0|0{{0,5}}\d{{0,16}}[1-9]))?"
    pattern = rf"-?(?:{plain}|[1-9](?:[{mark}]\d{{0,15}}[1-9])?e[-+]\d\d?\d?)"
    return _decimals(mark, keep_matching(cells, pattern))


def _flags(yes: list[str], no: list[str], cells: pa.Array) -> pa.Array:
    places = pc.index_in(pc.utf8_lower(cells), pa.array(yes + no))
    return pc.less(places, len(yes))


def _reading_of_flags(yes: str, no: str) -> Reading:
    return Reading("yes or no", pa.bool_(), functools.partial(_flags, yes.split(), no.split()))


def _reading_of_integers(pattern: str) -> Reading:
    shortcut = functools.partial(_plain_numbers, read_integers, "int64")
    return Reading("a number", pa.int64(), functools.partial(_integers, pattern), shortcut)


class _Lists(Reading):
    """JSON's lists of numbers, which never were text."""

    def read(self, cells: pa.Array, missing: Sequence[str] | None) -> tuple[pa.Array, pa.Array]:
        return cells, _NO_ROWS


LISTS = _Lists("a list of numbers", pa.list_(pa.float64()), lambda cells: cells)

TEXT = Reading("text", pa.string(), lambda cells: cells)

INTEGERS = _reading_of_integers(r"[-+]?\d{1,30}")

# Only integers that print as the same text. Other strings of digits, such as 007, are codes.
EXACT_INTEGERS = _reading_of_integers(r"0|-?[1-9]\d{0,18}")
# pandas writes the id 7 as 7.0 once another is missing, and a database may write 7.00.
IDS = _reading_of_integers(r"(?:0|-?[1-9]\d{0,18})(?:\.0{1,18})?")
CODES = Reading("a number", pa.string(), lambda cells: keep_matching(cells, r"\d+"))

DECIMALS = {
    mark: Reading(
        "a number",
        pa.float64(),
        functools.partial(_decimals, mark),
        functools.partial(_plain_numbers, functools.partial(read_decimals, mark), "float64"),
        setting=mark,
    )
    for mark in ".,"
}
#: Beside numbers that never were text, whose 1.234 is not a thousand and more.
PLAIN_COMMA_DECIMALS = Reading(
    "a number",
    pa.float64(),
    lambda cells: _decimals(",", keep_matching(cells, "[^.]*|.*,.*")),
    setting=",",
)
SHORTEST_DECIMALS = {
    mark: Reading("a number", pa.float64(), functools.partial(_shortest_decimals, mark))
    for mark in ".,"
}

# Excel writes these in its own language.
_TRUE, _FALSE = "true wahr vrai verdadero vero waar", "false falsch faux falso onwaar"
TRUTHS = _reading_of_flags(_TRUE, _FALSE)
ANSWERS = _reading_of_flags(f"{_TRUE} yes", f"{_FALSE} no")
# Letters are flags only as the pairs Y/N and T/F. N with F, or N with T, are class names.
FLAGS = [_reading_of_flags(f"{_TRUE} yes 1 {y}", f"{_FALSE} no 0 {n}") for y, n in ("yn", "tf")]


def spell_numbers(numbers: pa.Array, mark: str) -> pa.Array:
    """Text that is read as the same floats. Whole ones have all their digits, as ids do."""
    is_whole = pc.and_(pc.equal(pc.trunc(numbers), numbers), pc.less(pc.abs(numbers), 2.0**63))
    whole = pc.if_else(is_whole, numbers, None).cast(pa.int64()).cast(pa.string())
    is_done = pc.or_(is_whole, pc.is_nan(numbers))
    texts = pc.coalesce(whole, pc.if_else(is_done, None, numbers).cast(pa.string()))
    return texts if mark == "." else pc.replace_substring(texts, ".", mark)


def read_label(text: str, arrow_type: pa.DataType) -> object:
    """The text as a value of that type, or unchanged if it cannot be read as one."""
    if pa.types.is_dictionary(arrow_type):
        arrow_type = arrow_type.value_type
    is_number = pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type)
    numbers = [INTEGERS, *DECIMALS.values()] if is_number else []
    for reading in FLAGS if pa.types.is_boolean(arrow_type) else numbers:
        if (value := reading.convert(pa.array([text]))[0]).is_valid:
            return value.as_py()
    return text
