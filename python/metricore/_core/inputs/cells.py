"""When two cells count as the same value, and how categories are ordered, in any kind of table."""

from __future__ import annotations

import datetime
import decimal
import functools
import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._core.inputs.arrays import Coded, CodedText
from metricore._core.inputs.containers import is_a

_OTHER_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = "\u200b\ufeff"


def plain_text(text: str) -> str:
    """Normalizes what no reader sees: outer spaces, kinds of space, and encodings of accents."""
    if not text.isascii():
        text = _OTHER_SPACES.sub(" ", unicodedata.normalize("NFC", text)).strip(_INVISIBLE)
    stripped = text.strip()
    return text if stripped == text else stripped


def plain_value(value: Any) -> Any:
    """Normalizes a value so that cells that look the same are equal, such as "a " and "a"."""
    if isinstance(value, str):
        return plain_text(value)
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        # Within one zone Python compares clock times, and one hour occurs twice in autumn.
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
    """Converts the values, merging those that become equal. Returns ``column`` if none changes."""
    values = list(map(convert, column.values))
    if all(new is old for new, old in zip(values, column.values, strict=True)):
        return column
    if (strings := _metricore.encode_strings(values)) is not None:
        return CodedText(strings[0][column.codes], strings[1])
    code_of: dict[Any, int] = {}
    codes = np.array([code_of.setdefault(value, len(code_of)) for value in values])
    return Coded(codes.astype(column.codes.dtype)[column.codes], list(code_of))


def with_plain_values(column: Coded) -> Coded:
    """`with_values` for `plain_value`. Of text, it looks only at what that could change."""
    if isinstance(column, CodedText) and all(plain_text(t) is t for t in column.texts.unusual()):
        return column
    return with_values(column, plain_value)


class Order(NamedTuple):
    """The categories of a column. Only ordinal ones, such as low, medium and high, are a scale."""

    values: list[Any]
    is_ordinal: bool

    def joined(self, later: Order) -> Order:
        """Adds ``later``'s new categories at the end or, if ordinal, before the next known one."""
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
