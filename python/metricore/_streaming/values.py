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

from metricore._inputs.roles import as_python
from metricore._streaming.state import DamagedStateError

# Beyond this, many readers of JSON round.
_LARGEST_PLAIN_INTEGER = 2**53
# A few characters of an exponent must not become an integer that fills the memory.
_MOST_DECIMAL_DIGITS = 10_000


def to_json(value: Any) -> Any:
    value = as_python(value)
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
    "mapping": lambda items: dict(from_json(items)),
}
