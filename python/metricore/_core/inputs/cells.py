"""What makes two cells the same value, and in which order values stand, in any kind of table."""

from __future__ import annotations

import datetime
import decimal
import functools
import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Coded
from metricore._core.inputs.containers import is_a

_OTHER_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = "\u200b\ufeff"


def plain_text(text: str) -> str:
    """Without what no reader sees: outer spaces, the kind of a space, how an accent is stored."""
    if not text.isascii():
        text = _OTHER_SPACES.sub(" ", unicodedata.normalize("NFC", text)).strip(_INVISIBLE)
    stripped = text.strip()
    return text if stripped == text else stripped


def plain_value(value: Any) -> Any:
    """One that equals another just where a reader would say so."""
    if isinstance(value, str):
        return plain_text(value)
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        # Within a zone Python compares the clocks, which show one hour twice in autumn.
        clock = datetime.datetime.combine(value.date(), value.timetz())
        if clock.replace(fold=0).utcoffset() != clock.replace(fold=1).utcoffset():
            return value.astimezone(datetime.timezone(value.utcoffset() or datetime.timedelta()))
    # A decimal becomes the number that a CSV file would give, unless that loses a digit.
    if isinstance(value, decimal.Decimal) and value.is_finite():
        if value == value.to_integral_value() and abs(value) < 2**63:
            return int(value)
        return float(value) if decimal.Decimal(repr(float(value))) == value else value
    return value


def with_values(column: Coded, convert: Callable[[Any], Any]) -> Coded:
    """The column itself where nothing changes. Values that become equal get one code."""
    values = list(map(convert, column.values))
    if all(new is old for new, old in zip(values, column.values, strict=True)):
        return column
    code_of: dict[Any, int] = {}
    codes = np.array([code_of.setdefault(value, len(code_of)) for value in values])
    return Coded(codes.astype(column.codes.dtype)[column.codes], list(code_of))


class Order(NamedTuple):
    """The categories of a column. Only ordinal ones, such as low, medium and high, are a scale."""

    values: list[Any]
    is_ordinal: bool

    def joined(self, later: Order) -> Order:
        """On a scale, a new value goes before the next one that is known."""
        if later == self:
            return self
        known, is_ordinal = set(self.values), self.is_ordinal and later.is_ordinal
        before: dict[Any, list[Any]] = {}
        new: list[Any] = []
        for value in later.values:
            if value not in known:
                new.append(value)
            elif is_ordinal:
                before[value], new = new, []
        values = [each for value in self.values for each in (*before.get(value, ()), value)]
        return Order(values + new, is_ordinal)


def declared_order(column: Any) -> Order | None:
    dtype = getattr(column, "dtype", None)
    if is_a(dtype, "pandas", "CategoricalDtype"):
        orders = [Order(column.dtype.categories.tolist(), bool(column.dtype.ordered))]
    elif is_a(dtype, "polars", "Enum"):
        orders = [Order(list(column.dtype.categories), True)]
    elif is_a(getattr(column, "type", None), "pyarrow", "DictionaryType"):
        chunks = getattr(column, "chunks", [column])
        orders = [Order(chunk.dictionary.to_pylist(), column.type.ordered) for chunk in chunks]
    else:
        return None
    values, is_ordinal = functools.reduce(Order.joined, orders or [Order([], False)])
    return Order([*dict.fromkeys(map(plain_value, values))], is_ordinal)
