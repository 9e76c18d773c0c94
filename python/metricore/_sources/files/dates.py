"""The spellings of dates and times."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metricore._core.inputs.arrays import Array
from metricore._sources.arrow_types import OFFSET_TIMES
from metricore._sources.files.readings import Reading, keep_matching

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3], name[:4], str(number), f"{number:02}")
}

_DAY, _MONTH, _NAME = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<month>[a-z]{3,9})\.?"
_YEAR, _ANY_YEAR = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)"
_WEEKDAY, _ORDINAL = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?", r"(?:st|nd|rd|th|\.)?"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?"
    r"(?P<zone>z|utc|gmt|(?:utc|gmt)?(?P<sign>[-+])(?P<hours>\d\d)(?::?(?P<minutes>\d\d))?)?)?"
)

_CLEAR = (
    f"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    f"{_WEEKDAY}{_DAY}{_ORDINAL}[- /]?{_NAME}[- /,]*{_ANY_YEAR}",
    f"{_WEEKDAY}{_NAME}[- ]{_DAY}{_ORDINAL}(?:-|,? ){_ANY_YEAR}",
)
# These apply only in a column known to hold dates or months. 250101 is not read as January 2501.
_DIGITS = r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)"
_TERSE: dict[str, tuple[str, ...]] = {"date": (rf"{_DIGITS}(?P<day>\d\d)",)}
_TERSE["month"] = (
    *_TERSE["date"],
    _DIGITS,
    f"{_YEAR}[-/]{_MONTH}",
    f"{_MONTH}[-/.]{_YEAR}",
    f"{_NAME}[- ]{_YEAR}",
)
_ORDERED = {
    "dmy": f"{_DAY}[-/]{_MONTH}[-/]{_ANY_YEAR}",
    "mdy": f"{_MONTH}[-/]{_DAY}[-/]{_ANY_YEAR}",
    "ymd": f"{_ANY_YEAR}[-/]{_MONTH}[-/]{_DAY}",
}

_FIRST_SHORT_YEAR = 1969  # As in POSIX.
_MICROSECONDS_A_DAY = 86_400_000_000

# A spreadsheet's numbers for 1970-01-01, and for the years 2000 to 2049. SAS, Stata and Unix count
# days too, but reach this range only in 2060.
_SERIAL_OF_EPOCH = 25_569
_SERIALS = (36_526, 54_788)


@functools.cache
def date_readings(order: str | None, kind: str) -> list[Reading]:
    """By preference: dates before timestamps, and unambiguous spellings before 03/04/2025."""
    clear = (*_CLEAR, *_TERSE.get(kind, ()))
    if order is not None:
        forms = {None: (*clear, _ORDERED[order].replace("[-/]", "[-/.]"))}
    else:
        # With dots, the day comes first by custom. But 1.2.10 may be a version.
        dotted = [
            rf"{_DAY}\. ?{_MONTH}\. ?{_YEAR}",
            r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
        ]
        forms = {None: (*clear, *dotted)}
        forms |= {rival: (*clear, _ORDERED[rival]) for rival in ("dmy", "mdy")}  # type: ignore[misc]
    # Periods use each row's local time, so they ignore its zone. Keys are compared as instants.
    takes_zones = kind != "key"
    readers: list[tuple[pa.DataType, Callable[..., pa.Array]]] = [
        (pa.date32(), functools.partial(_days, takes_zones)),
        (pa.timestamp("us"), functools.partial(_clock_times, takes_zones)),
        *([] if takes_zones else [(OFFSET_TIMES, _instants)]),
    ]
    spelled = [
        Reading(
            "a date",
            arrow_type,
            functools.partial(convert, patterns),
            None if convert is _instants else operator.methodcaller("cast", arrow_type),
            setting,
        )
        for arrow_type, convert in readers
        for setting, patterns in forms.items()
    ]
    assumption = "a spreadsheet's numbers for days, in which 45658 is 2025-01-01"
    serial = Reading("a date", pa.date32(), _serial_days, assumption=assumption)
    return [*spelled, serial] if kind in _TERSE else spelled


def _serial_days(cells: pa.Array) -> pa.Array:
    """Dates from a spreadsheet's day numbers. A fraction is the time of day, and is dropped."""
    whole = pc.utf8_slice_codeunits(keep_matching(cells, r"\d{5}(?:[.,]\d+)?"), 0, 5)
    serials = whole.cast(pa.int32())
    fits = pc.and_(pc.greater_equal(serials, _SERIALS[0]), pc.less_equal(serials, _SERIALS[1]))
    days = pc.subtract(pc.if_else(fits, serials, None), _SERIAL_OF_EPOCH)
    return days.cast(pa.int32()).cast(pa.date32())


def _days(takes_zones: bool, patterns: tuple[str, ...], cells: pa.Array) -> pa.Array:
    times = _clock_times(takes_zones, patterns, cells)
    return pc.if_else(pc.equal(pc.floor_temporal(times, unit="day"), times), times, None).cast(
        pa.date32()
    )


def _clock_times(takes_zones: bool, patterns: tuple[str, ...], cells: pa.Array) -> pa.Array:
    """The times as written. A zone is ignored if ``takes_zones``, and otherwise gives null."""
    times, offsets = _times(patterns, cells)
    return times if takes_zones else pc.if_else(offsets.is_null(), times, None)


def _instants(patterns: tuple[str, ...], cells: pa.Array) -> pa.Array:
    times, offsets = _times(patterns, cells)
    ticks = pc.subtract(times.cast(pa.int64()), pc.multiply(offsets, 60_000_000))
    fields = [
        part.cast(field.type) for part, field in zip((ticks, offsets), OFFSET_TIMES, strict=True)
    ]
    return pa.StructArray.from_arrays(fields, fields=list(OFFSET_TIMES), mask=ticks.is_null())


def _times(patterns: tuple[str, ...], cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The clock times, and the minutes by which their zones are ahead of UTC."""
    lowered = pc.ascii_lower(cells)
    times, offsets = pa.nulls(len(cells), pa.timestamp("us")), pa.nulls(len(cells), pa.int64())
    # Arrow compiles a pattern on each call. These are long, and most text has nothing like a year.
    if not pc.any(pc.match_substring_regex(cells, r"\d\d")).as_py():
        return times, offsets
    for pattern in patterns:
        if times.null_count == cells.null_count:
            break
        parts = pc.extract_regex(lowered, f"^{pattern}{_TIME}$")
        if parts.null_count < len(parts):
            times, offsets = map(pc.coalesce, (times, offsets), _assemble(parts))
    return times, offsets


def _assemble(parts: pa.StructArray) -> tuple[pa.Array, pa.Array]:
    names = [field.name for field in parts.type]
    texts = {n: text.fill_null("") for n, text in zip(names, parts.flatten(), strict=True)}

    def number(name: str, default: str = "0") -> Array:
        text = texts.get(name, pa.repeat("", len(parts)))
        return np.asarray(pc.if_else(pc.equal(text, ""), default, text).cast(pa.int64()))

    year, day = number("year"), number("day", "1")
    is_short = np.asarray(pc.binary_length(texts["year"])) == 2
    year = np.where(is_short, (year - _FIRST_SHORT_YEAR) % 100 + _FIRST_SHORT_YEAR, year)
    spelling = pc.index_in(texts["month"], pa.array(_MONTH_NUMBERS.keys(), pa.string()))
    month = np.asarray(pa.array(list(_MONTH_NUMBERS.values())).take(spelling).fill_null(0))
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")

    hour, minute, second = number("hour"), number("minute"), number("second")
    is_am, is_pm = (np.asarray(pc.equal(texts["half"], half)) for half in ("am", "pm"))
    is_valid = (year > 0) & (month > 0) & (days.astype("datetime64[M]") == months)
    is_valid &= (hour <= np.where(is_am | is_pm, 12, 23)) & (minute < 60) & (second < 60)
    hour = np.where(is_am | is_pm, hour % 12 + 12 * is_pm, hour)
    texts["part"] = pc.utf8_slice_codeunits(pc.utf8_rpad(texts["part"], 6, "0"), 0, 6)
    clock = ((hour * 60 + minute) * 60 + second) * 1_000_000 + number("part")
    times = days.astype(np.int64) * _MICROSECONDS_A_DAY + clock
    offsets = number("hours") * 60 + number("minutes")
    is_valid &= offsets < 24 * 60
    offsets *= np.where(pc.equal(texts["sign"], "-"), -1, 1)
    has_zone = is_valid & np.asarray(pc.not_equal(texts["zone"], ""))
    return pa.array(times, pa.timestamp("us"), mask=~is_valid), pa.array(offsets, mask=~has_zone)
