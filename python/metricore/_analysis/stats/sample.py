"""The summary of a sample that tests of means need."""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

from metricore._core.inputs import Numbers, as_numbers
from metricore._core.inputs.dask_columns import in_any_order
from metricore._metricore import stats as core


class Sample(NamedTuple):
    moments: core.Moments
    varies: bool

    @property
    def size(self) -> int:
        return int(self.moments.weight)

    @property
    def mean(self) -> float:
        return self.moments.mean if self.size else math.nan

    @property
    def variance_of_mean(self) -> float:
        return self.moments.squares / (self.size - 1) / self.size


def sample_of(values: Any, name: str) -> Sample:
    column = as_numbers(in_any_order(values), name)
    moments = core.moments(column, name, None)
    return Sample(moments, varies(column, moments))


def sample_of_differences(a: Any, b: Any) -> Sample:
    columns = as_numbers(a, "a"), as_numbers(b, "b")
    moments = core.difference_moments(*columns, None)
    noise = 0.0
    # Measuring the rounding in a and b takes more passes, so do it only if a - b is near constant.
    if 0 < 16 * _deviation(moments) < abs(moments.mean):
        noise = max(
            _rounding(column, core.moments(column, name, None))
            for column, name in zip(columns, "ab", strict=True)
        )
    return Sample(moments, _deviation(moments) > noise)


def varies(column: Numbers, moments: core.Moments) -> bool:
    """False for a constant, and for floats that differ only as 0.3 and 0.1 + 0.2 do.

    Such noise would make any difference look certain.
    """
    return _deviation(moments) > _rounding(column, moments)


def _deviation(moments: core.Moments) -> float:
    return math.sqrt(moments.squares / moments.weight) if moments.weight else 0.0


def _rounding(column: Numbers, moments: core.Moments) -> float:
    """The most that rounding to float64 moves a value of the column's usual size."""
    if column.dtype.kind != "f":
        return 0.0
    return sys.float_info.epsilon / 2 * math.hypot(moments.mean, _deviation(moments))
