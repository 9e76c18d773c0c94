"""Dates and times, cut into days, weeks, months or quarters, whose names sort as they do."""

from __future__ import annotations

import contextlib
import datetime
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from metricore import _metricore
from metricore._core.errors import InvalidParameterError, check_choice
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array, raise_if_missing
from metricore._core.inputs.containers import is_a
from metricore._core.keywords import keyword
from metricore._core.suggestions import require_among
from metricore._engine.tables.nullable import Distinct, Values, read_values
from metricore._sources.source import Kind

UNITS = ("day", "week", "month", "quarter")

_OF_WHOLE_MONTHS = ("month", "quarter")
_TICKS_PER_DAY = {unit: 86_400 * 1000**power for power, unit in enumerate(("s", "ms", "us", "ns"))}


class PeriodUnits:
    """What ``period`` asks of the ``by`` columns: one unit, or a dict by column.

    Attributes
    ----------
    units : dict
        For each column that may be cut.
    seeks_dates : bool
        Whether only those of them that hold dates are, as with one unit for several columns.
    """

    def __init__(self, period: Any, by: Sequence[Any]) -> None:
        self.units: Mapping[Any, str] = {}
        self.seeks_dates = False
        if period is None:
            return
        if not by:
            raise InvalidParameterError(
                f"{keyword('period')} needs a column of dates. Pass it as {keyword('by')}."
            )
        is_named = isinstance(period, Mapping)
        self.units = dict(period) if is_named else dict.fromkeys(by, period)
        self.seeks_dates = not is_named and len(self.units) > 1
        require_among("period", self.units, "by", by)
        for unit in self.units.values():
            check_choice("period", unit, UNITS)

    def among(self, columns: Mapping[Any, Any]) -> Mapping[Any, str]:
        """The unit of each column that is cut, in a table or a part of one."""
        if not self.seeks_dates:
            return self.units
        read = {name: read_values(columns[name], f"The by column {name!r}") for name in self.units}
        found = {name: unit for name, unit in self.units.items() if _has_dates(read[name], unit)}
        # A column that is empty in this part may have dates in others.
        if not found and all(values.distinct().values for values in read.values()):
            name, unit = next(iter(self.units.items()))
            by_column = repr({name: unit}) if keyword("period") == "period" else f"{name}={unit}"
            raise ValueError(
                f"{keyword('period')} is {unit!r}, and none of {[*self.units]} has dates or ISO "
                f"text such as 2025-03-04. For days such as 20250304, name the column: {by_column}."
            )
        return found


def kind_of_dates(unit: str) -> Kind:
    """How a file's text is read, where it is to be cut into such periods."""
    return "month" if unit in _OF_WHOLE_MONTHS else "date"


def periods_of(values: Values, unit: str) -> Distinct:
    """With the name of a period for each distinct day, so a name may come several times."""
    if isinstance(values.data, np.ndarray) and values.are_times:
        resolution = np.datetime_data(values.data.dtype)[0]
        if resolution == "Y" or (resolution == "M" and unit not in _OF_WHOLE_MONTHS):
            raise ValueError(
                f"{values.name} is coarser than a {unit}. Leave out {keyword('period')}."
            )
        values = Values(values.name, _in_days(values.data), values.filled())
    distinct = values.distinct()
    days = [_as_day(value, unit) for value in distinct.values]
    advice = f"Pass dates or ISO text such as 2025-03-04, or leave out {keyword('period')}."
    distinct.raise_if_any([day is None for day in days], "is not a date", advice)
    return distinct._replace(values=[_period_of(day, unit) for day in days if day])


def read_periods(column: Any, name: str, unit: str) -> Coded:
    """The name of each row's period. ``name`` is the subject of error messages."""
    found = periods_of(read_values(column, name), unit)
    if found.present is not None:
        raise_if_missing(name, ~found.present)
    names, codes = np.unique(found.values, return_inverse=True)
    codes = codes.astype(np.min_scalar_type(len(names)))
    return Coded(_metricore.look_up(codes, found.codes), names.tolist())


def periods_between(periods: Collection[str], unit: str) -> list[str]:
    """The weeks, months or quarters that these leave out, from their first to their last."""
    first, last = (_first_day(end(periods), unit) for end in (min, max))
    days = (first + datetime.timedelta(n) for n in range(0, (last - first).days, 7))
    return sorted({_period_of(day, unit) for day in days} - {*periods})


def as_whole(value: Any) -> Any:
    """One missing value is enough for pandas to turn 202503 into 202503.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _has_dates(values: Values, unit: str) -> bool:
    """Digits alone do not count, since they may as well be a product's code."""
    if not isinstance(values.data, Coded):
        return values.are_times
    return any(
        re.match(r"\s*\d{4}-\d\d", value) and _as_day(value, unit)
        if isinstance(value, str)
        else isinstance(value, datetime.date) or is_a(value, "pandas", "Period")
        for value in values.data.values
    )


def _in_days(times: Array) -> Array:
    """Dividing is several times quicker than NumPy's cast. It turns NaT into an arbitrary day."""
    unit, step = np.datetime_data(times.dtype)
    if unit not in _TICKS_PER_DAY or step != 1 or not times.dtype.isnative:
        return times.astype("M8[D]", copy=False)
    days: Array = times.view(np.int64) // _TICKS_PER_DAY[unit]
    return days.view("M8[D]")


def _as_day(value: Any, unit: str) -> datetime.date | None:
    if isinstance(value, datetime.date):
        return value
    if is_a(value, "pandas", "Period"):
        first, last = value.start_time, value.end_time
        return first if _period_of(first, unit) == _period_of(last, unit) else None
    text = str(as_whole(value)).strip()  # Warehouses keep a day as the number 20250304.
    if unit in _OF_WHOLE_MONTHS and re.fullmatch(r"\d{4}-\d\d|(19|20)\d{4}", text):
        text = f"{text[:4]}-{text[-2:]}-01"
    if isinstance(value, str) or re.fullmatch(r"(19|20)\d\d-?\d\d-?\d\d", text):
        with contextlib.suppress(ValueError):
            return datetime.datetime.fromisoformat(text)
    return None


def _period_of(day: datetime.date, unit: str) -> str:
    if unit == "week":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    if unit == "quarter":
        return f"{day.year:04}-Q{(day.month + 2) // 3}"
    month = f"{day.year:04}-{day.month:02}"
    return month if unit == "month" else f"{month}-{day.day:02}"


def _first_day(period: str, unit: str) -> datetime.date:
    year, number = int(period[:4]), int(period[5:].lstrip("WQ"))
    if unit == "week":
        return datetime.date.fromisocalendar(year, number, 1)
    return datetime.date(year, 3 * number - 2 if unit == "quarter" else number, 1)
