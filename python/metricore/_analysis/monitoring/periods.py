"""Which period each row belongs to."""

from __future__ import annotations

import contextlib
import datetime
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from metricore._analysis.monitoring.columns import Distinct, Values, read_values
from metricore._analysis.monitoring.period_order import order_keys
from metricore._analysis.monitoring.weights import RowWeights
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.cells import Order, declared_order, plain_value
from metricore._core.inputs.containers import is_a
from metricore._core.keywords import keyword
from metricore._metricore.monitoring import PeriodRows

MOST_PERIODS = 5_000
UNITS = ("day", "week", "month")

# A column of ids or timestamps has too many periods within this many rows, so it fails early.
_SAMPLE_ROWS = 100_000
_TICKS_PER_DAY = {unit: 86_400 * 1000**power for power, unit in enumerate(("s", "ms", "us", "ns"))}


class Periods:
    """Numbers the periods as they are met, over any number of batches."""

    def __init__(self, name: str, unit: str | None) -> None:
        self.name = f"The by column {name!r}"
        self.values: list[Any] = []
        self.sizes = np.zeros(0, np.int64)
        self.rows_without = self.rows_of_zero_weight = 0
        self._unit = unit
        self._numbers: dict[Any, int] = {}
        self._declared: Order | None = None

    def __len__(self) -> int:
        return len(self.values)

    def read(self, column: Any, weights: RowWeights | None = None) -> PeriodRows:
        """Rows of weight 0 are in no period."""
        if self._unit is None:
            self._declare(declared_order(column))
            column = _as_instants(column)
        values, zeros = read_values(column, self.name), 0
        if weights:
            values, zeros = values.only(weights.nonzero), weights.zeros
        if len(values.data) > 10 * _SAMPLE_ROWS:
            self._number(self._distinct(values.head(_SAMPLE_ROWS)).values)
        distinct = self._distinct(values)
        numbers = self._number(distinct.values)
        rows = PeriodRows(distinct.codes, distinct.present, numbers, len(self))
        sizes = np.array(rows.sizes(), np.int64)
        self.rows_without += len(values.data) - zeros - int(sizes.sum())
        self.rows_of_zero_weight += zeros
        self.sizes = add_by_period(self.sizes, sizes)
        return rows

    def merge(self, later: Periods) -> list[int]:
        """Takes in the periods of later rows, and returns the number that each now has."""
        numbers = self._number(later.values)
        self._declare(later._declared)
        self.sizes = add_by_period(self.sizes, later.sizes, numbers)
        self.rows_without += later.rows_without
        self.rows_of_zero_weight += later.rows_of_zero_weight
        return numbers

    def order(self) -> list[int]:
        """The periods' numbers, from the earliest period to the latest."""
        keys = self.values
        if self._declared:
            ranks = {value: rank for rank, value in enumerate(self._declared.values)}
            keys = [ranks[value] for value in keys]
        else:
            keys = order_keys(keys, self.name)
        try:
            return sorted(range(len(self)), key=keys.__getitem__)
        except TypeError:  # Values of several types have no order of their own.
            return sorted(range(len(self)), key=lambda number: str(keys[number]))

    def gaps(self) -> list[str]:
        """The weeks or months without rows. Days are not checked: weekends are often empty."""
        if self._unit not in ("week", "month"):
            return []
        form, day = ("%G-W%V-%u", "-1") if self._unit == "week" else ("%Y-%m-%d", "-01")
        first, last = (datetime.datetime.strptime(f(self.values) + day, form) for f in (min, max))
        days = (first + datetime.timedelta(n) for n in range(0, (last - first).days, 7))
        return sorted({_period_of(day, self._unit) for day in days} - self._numbers.keys())

    def _declare(self, order: Order | None) -> None:
        if order and order.is_ordinal:
            self._declared = (self._declared or order).joined(order)

    def _distinct(self, values: Values) -> Distinct:
        if self._unit is None:
            distinct = values.distinct()
            return distinct._replace(values=[_as_whole(plain_value(v)) for v in distinct.values])
        if isinstance(values.data, np.ndarray) and values.are_times:
            self._require_whole_periods(np.datetime_data(values.data.dtype)[0])
            values = Values(values.name, _in_days(values.data), values.filled())
        distinct = values.distinct()
        days = [_as_day(value, self._unit) for value in distinct.values]
        advice = f"Pass dates or ISO text such as 2025-03-04, or leave out {keyword('period')}."
        distinct.raise_if_any([day is None for day in days], "is not a date", advice)
        return distinct._replace(values=[_period_of(day, self._unit) for day in days if day])

    def _require_whole_periods(self, resolution: str) -> None:
        if resolution == "Y" or (resolution == "M" and self._unit != "month"):
            raise ValueError(
                f"{self.name} is coarser than a {self._unit}. Leave out {keyword('period')}."
            )

    def _number(self, values: list[Any]) -> list[int]:
        for value in values:
            if value not in self._numbers:
                if len(self) == MOST_PERIODS:
                    raise ValueError(
                        f"{self.name} gives more than {MOST_PERIODS:,} periods. Pass a coarser "
                        'column, or for dates a longer period: "day", "week" or "month".'
                    )
                self._numbers[value] = len(self)
                self.values.append(value)
        return [self._numbers[value] for value in values]


def add_by_period(total: Array, later: Array, numbers: Sequence[int] | None = None) -> Array:
    """The sum of two arrays with a row per period. ``numbers`` places the rows of ``later``.

    Without it both have one numbering, and ``later`` may have more periods.
    """
    periods = len(later) if numbers is None else max(numbers, default=-1) + 1
    added = np.zeros((max(len(total), periods), *total.shape[1:]), total.dtype)
    added[: len(total)] = total
    added[slice(len(later)) if numbers is None else list(numbers)] += later
    return added


def _as_instants(column: Any) -> Any:
    """Keeps the time zone. In local time, the hour that repeats in autumn would be one period."""
    if is_a(column, "polars", "Series") and getattr(column.dtype, "time_zone", None):
        codes = column.rank("dense").fill_null(0).to_numpy()
        return Coded(codes, [None, *column.drop_nulls().unique().sort()])
    if is_a(column, "pyarrow", "Array", "ChunkedArray") and getattr(column.type, "tz", None):
        import pyarrow.compute

        times = column.unique()
        codes = pyarrow.compute.index_in(column, times)
        return Coded(np.asarray(codes), times.to_pylist())
    if is_a(getattr(column, "dtype", None), "pandas", "DatetimeTZDtype"):
        codes, times = column.factorize(use_na_sentinel=False)
        return Coded(codes, list(times))
    return column


def _as_whole(value: Any) -> Any:
    """One missing value is enough for pandas to turn 202503 into 202503.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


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
    text = str(_as_whole(value)).strip()  # Warehouses keep a day as the number 20250304.
    if unit == "month" and re.fullmatch(r"\d{4}-\d\d|(19|20)\d{4}", text):
        text = f"{text[:4]}-{text[-2:]}-01"
    if isinstance(value, str) or re.fullmatch(r"(19|20)\d\d-?\d\d-?\d\d", text):
        with contextlib.suppress(ValueError):
            return datetime.datetime.fromisoformat(text)
    return None


def _period_of(day: datetime.date, unit: str) -> str:
    if unit == "week":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    month = f"{day.year:04}-{day.month:02}"
    return month if unit == "month" else f"{month}-{day.day:02}"
