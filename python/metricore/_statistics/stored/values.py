"""Labels, ids and options as plain JSON, and back again with their types and without running code.

None, booleans, text, finite floats and integers of up to 53 bits stand for themselves, and a list
for a list. Anything else is an object with one member, whose name is the type.
"""

from __future__ import annotations

import datetime
import decimal
import fractions
import math
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from metricore._core.inputs.containers import is_a
from metricore._core.inputs.roles import as_python
from metricore._statistics.stored.form import DamagedStateError

# Many JSON readers round larger integers.
_LARGEST_PLAIN_INTEGER = 2**53
# A short text such as "1e999999999" must not become an integer that fills the memory.
_MOST_DECIMAL_DIGITS = 10_000


def to_json(value: Any) -> Any:
    value = as_python(value)
    if is_a(value, "pandas", "Period"):
        return {"period": to_json([value.ordinal, value.freqstr])}
    if is_a(value, "pandas", "Interval"):
        return {"interval": to_json([value.left, value.right, value.closed])}
    match value:
        case None | bool() | str():
            return value
        case int():
            return value if abs(value) <= _LARGEST_PLAIN_INTEGER else {"integer": hex(value)}
        case float():
            return value if math.isfinite(value) else {"float": repr(value)}
        case bytes():
            return {"bytes": value.hex()}
        case decimal.Decimal():
            return {"decimal": str(value)}
        case fractions.Fraction():
            return {"fraction": to_json([value.numerator, value.denominator])}
        case datetime.datetime() if not getattr(value, "nanosecond", 0):
            return {"datetime": value.isoformat()}
        case datetime.date() if not isinstance(value, datetime.datetime):
            return {"date": value.isoformat()}
        case datetime.time():
            return {"time": value.isoformat()}
        case datetime.timedelta() if not getattr(value, "nanoseconds", 0):
            return {"duration": [value.days, value.seconds, value.microseconds]}
        case Mapping():
            return {"mapping": to_json(list(value.items()))}
        case list() | tuple() | range():
            return [to_json(item) for item in value]
        case _ if hasattr(value, "__array__") and not isinstance(value, np.generic):
            return to_json(np.asarray(value).tolist())
    raise TypeError(
        f"{reprlib.repr(value)} is of the type {type(value).__name__}, which cannot be stored. "
        "Use numbers, text, dates or times as labels, ids and options."
    )


def from_json(stored: Any) -> Any:
    if isinstance(stored, list):
        return [from_json(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    try:
        ((kind, content),) = stored.items()
        return _READERS[kind](content)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise DamagedStateError(f"{reprlib.repr(stored)} is no value") from error


def as_key(value: Any) -> Any:
    """Turns lists back into tuples: JSON stores a tuple as a list, which cannot be a dict key."""
    return tuple(map(as_key, value)) if isinstance(value, list) else value


def _period(ordinal: int, frequency: str) -> Any:
    import pandas

    return pandas.Period(ordinal=ordinal, freq=frequency)


def _interval(left: Any, right: Any, closed: Any) -> Any:
    import pandas

    kinds = {datetime.datetime: pandas.Timestamp, datetime.timedelta: pandas.Timedelta}
    left, right = (kinds[type(end)](end) if type(end) in kinds else end for end in (left, right))
    if getattr(left, "tzinfo", None):  # Only offsets are stored, and summer time changes those.
        right = right.tz_convert(left.tzinfo)
    return pandas.Interval(left, right, closed)


def _decimal(text: str) -> decimal.Decimal:
    number = decimal.Decimal(str(text))
    if abs(number.adjusted()) > _MOST_DECIMAL_DIGITS:
        raise ValueError(text)
    return number


_READERS: dict[str, Callable[[Any], Any]] = {
    "integer": lambda text: int(text, 16),
    "float": {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}.__getitem__,
    "bytes": bytes.fromhex,
    "decimal": _decimal,
    "fraction": lambda parts: fractions.Fraction(from_json(parts[0]), from_json(parts[1])),
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "duration": lambda parts: datetime.timedelta(*parts),
    "period": lambda parts: _period(*from_json(parts)),
    "interval": lambda parts: _interval(*from_json(parts)),
    "mapping": lambda items: dict(from_json(items)),
}
