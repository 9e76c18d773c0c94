"""Ids of any kind as one or two 64-bit integers that depend on the value alone.

An id that equals a 64-bit integer is that integer, with a second word of 0. Any other is its
128-bit BLAKE2 digest. So no table of ids is needed, and all processes agree without talking.
"""

from __future__ import annotations

import datetime
import decimal
import enum
import fractions
import hashlib
import numbers
import reprlib
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._core.columns import Column
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array, ArrowText, CodedText
from metricore._core.inputs.containers import is_a
from metricore._core.inputs.roles import as_python
from metricore._statistics.store.rows import Rows, used_values

_UNSIGNED, _FLOAT = 1, 2
_TEXT, _BYTES = "text ", "bytes "


class GroupIds(NamedTuple):
    """``high`` is None where it would be 0 throughout."""

    low: Array
    high: Array | None = None

    @classmethod
    def in_rows(cls, rows: Rows, name: str = "group") -> GroupIds:
        return cls(rows[name], rows.get(f"{name}_high"))

    @classmethod
    def of_several(cls, columns: Sequence[GroupIds]) -> GroupIds:
        """Equal where the ids in all columns are."""
        if len(columns) == 1:
            return columns[0]
        words = [w for low, high in columns for w in (low, 0 * low if high is None else high)]
        return cls(*_metricore.digests_of_words(np.stack(words, axis=1)))

    def as_rows(self, name: str = "group") -> Rows:
        return {name: self.low} | ({} if self.high is None else {f"{name}_high": self.high})

    def numbered(self) -> Array:
        """One number per row, which is the same for equal ids among these rows only."""
        return self.low if self.high is None else self.codes()

    def codes(self) -> Array:
        """The same, as int32 from 0 on without a gap."""
        return _metricore.encode_pairs(self.low, self.low if self.high is None else self.high)


class TextCodes:
    """Codes for the text ids of many batches, which are quicker and smaller than their digests.

    It only grows, so a batch that is rejected does no harm.
    """

    def __init__(self) -> None:
        self._table = _metricore.TextTable()

    def of(self, column: CodedText) -> Array:
        if isinstance(column, ArrowText) and (source := column.source) is not None:
            return self._table.encode_rows(source)
        return _metricore.look_up(self._table.encode_texts(column.texts), column.codes)

    def as_words(self, parts: list[Rows]) -> list[Rows]:
        """The same rows, with digests in place of the codes."""
        digests = self._table.digests(_TEXT)
        return [rows | _looked_up(digests, rows["group"]).as_rows() for rows in parts]


def _looked_up(digests: Any, codes: Any) -> GroupIds:
    return GroupIds(*(_metricore.look_up(half, codes) for half in digests))


def group_ids(column: Column, name: str = "group") -> GroupIds:
    """They share no memory with the column."""
    if column.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} has shape {column.shape}. Pass one value per row.")
    if ids_of_rows := digested_by_row(column):
        return ids_of_rows
    if isinstance(column, CodedText):
        return _looked_up(column.texts.digests(_BYTES if column.are_bytes else _TEXT), column.codes)
    if isinstance(column, Coded):
        codes, values = used_values(column)
        words = np.frombuffer(b"".join(_words(value, name) for value in values), "<i8")
        low, high = (words[word::2][codes.reshape(-1)] for word in (0, 1))
    else:
        ids = np.asarray(column).reshape(-1)
        if ids.dtype.kind != "f":
            low = ids.astype(np.int64)
            if ids.dtype.kind != "u" or low.min() >= 0:
                return GroupIds(low)
            high = (low < 0) * np.int64(_UNSIGNED)
        else:
            _metricore.require_finite(ids, name)
            low, high = _words_of_floats(ids.astype(np.float64))
    return GroupIds(low, high if high.any() else None)


def digested_by_row(column: Column) -> GroupIds | None:
    """The short way for text that seldom repeats. None unless `plain_text` would change no id."""
    source = column.source if isinstance(column, ArrowText) else None
    digests = None if source is None else source.digests(_TEXT)
    return None if digests is None else GroupIds(*digests)


def _words_of_floats(ids: Array) -> tuple[Array, Array]:
    is_whole = (ids == np.trunc(ids)) & (ids >= -(2.0**63)) & (ids < 2.0**64)
    is_unsigned = is_whole & (ids >= 2.0**63)
    signed = np.where(is_whole, ids - is_unsigned * 2.0**64, 0).astype(np.int64)
    high = np.where(is_whole, is_unsigned * _UNSIGNED, _FLOAT).astype(np.int64)
    return np.where(is_whole, signed, ids.view(np.int64)), high


def _words(value: Any, name: str) -> bytes:
    if type(value) is not str and isinstance(value := as_python(value), numbers.Number):
        number: Any = value
        if -(2**63) <= number < 2**64 and number == int(number):
            high = _UNSIGNED if number >= 2**63 else 0
            return (high << 64 | int(number) % 2**64).to_bytes(16, "little")
        if abs(number) < 2**1023 and number == float(number):
            return np.array([number], "<f8").tobytes() + _FLOAT.to_bytes(8, "little")
    text = _spelled(value, name).encode("utf-8", "surrogatepass")
    return hashlib.blake2b(text, digest_size=16).digest()


def _spelled(value: Any, name: str) -> str:
    """The same text for equal values, and another for any other. Stored states rely on it."""
    match as_python(value):
        case str() as text:
            return _TEXT + text
        case bytes() as data:
            return _BYTES + data.hex()
        case int() | float() | decimal.Decimal() | fractions.Fraction() | np.floating() as number:
            return "number {:x}/{:x}".format(*number.as_integer_ratio())
        case datetime.datetime() as moment if moment.tzinfo is not None:
            return f"time {moment.astimezone(datetime.UTC).isoformat()}"
        case datetime.date() | datetime.time() as moment:
            return f"time {moment.isoformat()}"
        case datetime.timedelta() as span:
            nanoseconds = getattr(span, "nanoseconds", 0)
            return f"duration {span.days} {span.seconds} {span.microseconds} {nanoseconds}"
        case tuple() as parts:
            return f"tuple {[_spelled(part, name) for part in parts]!a}"
        case uuid.UUID() | enum.Enum() | np.datetime64() | np.timedelta64():
            return f"{type(value).__name__} {value}"
    if is_a(value, "pandas", "Period", "Interval"):
        return repr(value)
    raise ValueError(
        f"{name} has {reprlib.repr(value)}, of the type {type(value).__name__}, which cannot be "
        "matched between batches. Convert the ids to numbers or text."
    )
