"""One type for a column whose type differs from file to file."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa
from pyarrow import types

from metricore._sources.arrow_types import cast
from metricore._sources.files.stores import File


def common_type(name: str, typed: Sequence[tuple[pa.DataType, File]]) -> pa.DataType:
    try:
        return _holding([own for own, _ in typed])
    except pa.ArrowException:
        firsts = {str(own): file for own, file in reversed(typed)}
        named = dict.fromkeys(str(own) for own, _ in typed)
        where = " and ".join(f"{own} in {firsts[own].name}" for own in named)
        raise ValueError(f"The column {name!r} is {where}. Give it one type.") from None


def _holding(given: list[pa.DataType]) -> pa.DataType:
    given = [each for each in given if not types.is_null(each)] or given
    if all(each == given[0] for each in given):
        return given[0]
    values = [each.value_type if types.is_dictionary(each) else each for each in given]
    if all(map(types.is_dictionary, given)):
        return pa.dictionary(pa.int32(), _holding(values), all(each.ordered for each in given))
    schemas = [pa.schema({"": _raised(each, values)}) for each in values]
    return pa.unify_schemas(schemas, promote_options="permissive").types[0]


def _raised(own: pa.DataType, every: Collection[pa.DataType]) -> pa.DataType:
    """Promotes a type where Arrow does not unify a harmless difference, such as bool and int."""
    if isinstance(own, pa.FixedShapeTensorType) and len(own.shape) == 1:
        return own.storage_type
    times = next(filter(types.is_timestamp, every), None)
    if types.is_boolean(own) and not all(map(types.is_boolean, every)):
        return pa.int8()
    if types.is_decimal(own) and any(map(types.is_floating, every)):
        return pa.float64()
    if types.is_date(own) and times is not None:
        return pa.timestamp("s")
    if types.is_timestamp(own) and own.tz and times is not None and times.tz:
        return pa.timestamp(own.unit, times.tz)
    if own in (pa.binary(), pa.large_binary()) and (
        pa.string() in every or pa.large_string() in every
    ):
        return pa.large_string()  # Older writers do not mark their text.
    return own


def cast_column(column: Any, field: pa.Field, file: File) -> Any:
    try:
        return cast(column, field.type)
    except pa.ArrowException as error:
        raise ValueError(
            f"The column {field.name!r} of {file.name} cannot be read as {field.type} "
            f"without loss: {error}"
        ) from None


def width(arrow_type: pa.DataType) -> float:
    """Bytes per value. Text is taken to be short, as ids and labels are."""
    try:
        return float(arrow_type.bit_width / 8)
    except ValueError:
        return 24
