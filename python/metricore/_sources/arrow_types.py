"""Converts Arrow's many types for one kind of value to the one type that other code reads.

Load it only where pyarrow is known to be there.
"""

from __future__ import annotations

import datetime
import uuid
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from metricore._core.inputs.arrays import Array

#: Instants that each keep their own offset, laid out as Arrow's "timestamp with offset".
OFFSET_TIMES = pa.struct({"timestamp": pa.timestamp("us", "UTC"), "offset_minutes": pa.int16()})

# Decimals with up to this many digits survive a round trip through a float64, or an int64.
_FLOAT_DIGITS, _INTEGER_DIGITS = 15, 18

_OF_EXTENSION = {"arrow.bool8": pa.bool_(), "arrow.uuid": pa.string()}
_OF_VIEW = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def plain_type(given: pa.DataType) -> pa.DataType:
    """A simpler type with the same values. Periods and intervals stay, for pandas to convert."""
    if isinstance(given, pa.BaseExtensionType) and not is_of_pandas(given):
        return _OF_EXTENSION.get(given.extension_name) or plain_type(given.storage_type)
    if types.is_run_end_encoded(given):
        return plain_type(given.value_type)
    if types.is_dictionary(given):
        values = plain_type(given.value_type)
        is_kept = given.ordered or types.is_string(values) or types.is_large_string(values)
        return pa.dictionary(given.index_type, values, given.ordered) if is_kept else values
    if types.is_time64(given):
        return pa.time64("us")
    if types.is_decimal(given) and given.scale == 0 and given.precision <= _INTEGER_DIGITS:
        return pa.int64()
    if types.is_decimal(given) and given.precision <= _FLOAT_DIGITS:
        return pa.float64()
    return given if isinstance(given, pa.BaseExtensionType) else _OF_VIEW.get(given, given)


def is_of_pandas(given: pa.DataType) -> bool:
    return getattr(given, "extension_name", "").startswith("pandas.")


def cast(column: Any, wanted: pa.DataType) -> Any:
    """Arrow's cast, plus the cases that it lacks or does inexactly. It raises Arrow's errors."""
    given = column.type
    if given == wanted:
        return column
    if isinstance(column, pa.ChunkedArray):
        return pa.chunked_array([cast(chunk, wanted) for chunk in column.chunks], wanted)
    if column.null_count == len(column):
        return pa.nulls(len(column), wanted)
    if isinstance(given, pa.BaseExtensionType):
        if given.extension_name == "arrow.uuid":
            ids = column.storage.dictionary_encode()
            texts = pa.array([str(uuid.UUID(bytes=each)) for each in ids.dictionary.to_pylist()])
            return cast(texts.take(ids.indices), wanted)
        return cast(cast(column.storage, plain_type(given)), wanted)
    if types.is_run_end_encoded(given):
        return cast(pc.run_end_decode(column), wanted)
    if types.is_dictionary(given):
        if not types.is_dictionary(wanted):
            return cast(column.dictionary, wanted).take(column.indices)
        indices, values = column.indices.cast(wanted.index_type), column.dictionary
        values = cast(values, wanted.value_type)
        return pa.DictionaryArray.from_arrays(indices, values, ordered=wanted.ordered)
    if types.is_decimal(given) and types.is_floating(wanted):
        column = column.cast(pa.string())  # Arrow's direct cast is not correctly rounded.
    if getattr(given, "tz", None) and not getattr(wanted, "tz", None):
        column = pc.local_timestamp(column)
    return column.cast(wanted)


def plain(column: Any, *, is_key: bool = False) -> Any:
    """Casts to `plain_type`. Long decimals become floats, unless they are keys or would collide."""
    column = cast(column, plain_type(column.type))
    if not types.is_decimal(column.type):
        return column
    try:
        return column.cast(pa.int64())
    except pa.ArrowInvalid:
        if is_key:
            return column
    floats = cast(column, pa.float64())
    return floats if pc.count_distinct(floats) == pc.count_distinct(column) else column


def readable(column: Any, name: Any, *, is_key: bool) -> Any:
    """A `plain` column. Periods and intervals go to pandas, and times with offsets to NumPy."""
    if is_of_pandas(column.type):
        with np.errstate(invalid="ignore"):  # pandas casts the NaN of a missing interval.
            return column.to_pandas()
    try:
        if types.is_union(column.type):
            raise pa.ArrowNotImplementedError("its values are of several types")
        column = plain(column, is_key=is_key)
        if types.is_timestamp(column.type) or types.is_date(column.type):
            pc.min_max(column).as_py()  # Python lacks some zones, and years beyond 9999.
    except (pa.ArrowException, OverflowError, ValueError) as error:
        raise ValueError(
            f"The column {name!r} is of the type {column.type}, and cannot be read: {error}. "
            "Convert it to numbers or text."
        ) from None
    return _aware_times(column) if column.type == OFFSET_TIMES else column


def _aware_times(column: Any) -> Array:
    instants, offsets = (pc.struct_field(column, at).cast(pa.int64()) for at in (0, 1))
    _, rows, codes = np.unique(instants.fill_null(-(2**63)), return_index=True, return_inverse=True)
    epoch = datetime.datetime.fromtimestamp(0, datetime.UTC)
    pairs = zip(instants.take(rows).to_pylist(), offsets.take(rows).to_pylist(), strict=True)
    times = [
        None
        if instant is None
        else (epoch + datetime.timedelta(microseconds=instant)).astimezone(
            datetime.timezone(datetime.timedelta(minutes=offset))
        )
        for instant, offset in pairs
    ]
    aware: Array = np.array(times, object)[codes]
    return aware
