"""What each kind of argument may hold: numbers, labels, or scores that are only ordered."""

from __future__ import annotations

import datetime
import math
import numbers
import sys
from typing import Any

import numpy as np

from metricore._core.inputs.arrays import (
    Array,
    Coded,
    CodedText,
    Numbers,
    raise_if_any,
    raise_if_missing,
)
from metricore._core.inputs.containers import encode_array, unwrap
from metricore._core.inputs.list_columns import as_vectors

# The type codes of the dtypes that the core reads.
_NATIVE = frozenset("?bBhHiIlLqQefd")
_ndarray = np.ndarray


def as_labels(values: Any, name: str) -> Numbers | Coded:
    """Numbers, or codes for strings, times, intervals and numbers that fit no 64-bit type."""
    if type(values) is _ndarray and values.dtype.char in _NATIVE:
        return values
    if (vectors := as_vectors(values)) is not None:
        return vectors.to_matrix(name, as_numbers)
    data = unwrap(values, name)
    if isinstance(data, Coded):
        return _resolve(data, name)
    if not isinstance(data, _ndarray) or data.dtype.char in _NATIVE:
        return data
    if data.dtype.kind in "US":
        return encode_array(data)
    if data.dtype.kind in "Mm":
        return _from_times(data, name)
    if data.dtype.kind == "f":
        with np.errstate(over="ignore"):
            doubles = data.astype(np.float64)
        if np.array_equal(doubles, data, equal_nan=True):
            return doubles
    if data.dtype.kind not in "OTf":
        raise ValueError(f"{name} has dtype {data.dtype}. Pass real numbers or strings.")
    try:
        coded = encode_array(data)
    except TypeError as error:
        raise ValueError(f"{name} holds containers ({error}). Pass one value per entry.") from error
    return _resolve(coded, name)


def as_numbers(values: Any, name: str) -> Numbers:
    """Numbers to compute with. Wider ones, such as decimals, are rounded to float64."""
    if type(values) is _ndarray and values.dtype.char in _NATIVE:
        return values
    data = _only_numbers(as_labels(values, name), name)
    if isinstance(data, Coded):
        rounded: Array = np.array([to_float(value) for value in data.values])[data.codes]
        return rounded
    return data


def as_weights(sample_weight: Any) -> Numbers | None:
    return None if sample_weight is None else as_numbers(sample_weight, "sample_weight")


def as_scores(values: Any, name: str) -> Numbers | Coded:
    """Numbers to be sorted. Those beyond 64 bits are not rounded, but coded by their ranks."""
    if type(values) is _ndarray and values.dtype.char in _NATIVE:
        return values
    data = _only_numbers(as_labels(values, name), name)
    if not isinstance(data, Coded):
        return data
    order = sorted(range(len(data.values)), key=data.values.__getitem__)
    return Coded(np.argsort(order)[data.codes], [data.values[code] for code in order])


def _only_numbers(data: Numbers | Coded, name: str) -> Numbers | Coded:
    if not (isinstance(data, Coded) and data.values):
        return data
    if (kind := kind_of_value(data.values[0])) != "numeric":
        raise_if_any(name, np.ones(data.shape, bool), kind, "Convert it to numbers.")
        return data.codes  # It has no rows.
    return data


def _from_times(times: Array, name: str) -> Coded:
    """As Python's own dates and durations, which are equal whatever unit they came in."""
    raise_if_missing(name, np.isnat(times))
    distinct, codes = np.unique(times, return_inverse=True)
    is_fine = np.datetime_data(times.dtype)[0] in ("ns", "ps", "fs", "as")
    coarse = distinct.astype(f"{times.dtype.kind}8[us]") if is_fine else distinct
    values, codes = coarse.tolist(), codes.reshape(times.shape)
    # For a time that Python's types cannot hold, NumPy's tolist() gives a plain integer.
    is_lost = (coarse != distinct) | np.array([type(value) is int for value in values], bool)
    raise_if_any(name, is_lost[codes], "unreadable time", "Convert it to numbers.")
    return Coded(codes, values)


def _resolve(coded: Coded, name: str) -> Numbers | Coded:
    """Validates Python objects, and converts them to a plain dtype if one holds them all."""
    if isinstance(coded, CodedText) and all(coded.shape):
        return coded
    if coded.values and all(type(value) is str for value in coded.values):
        return coded
    values = [as_python(value) for value in coded.values]
    kinds = np.array([kind_of_value(value) for value in values], dtype=str)
    if len(set(kinds)) > 1:
        used, codes = np.unique(coded.codes, return_inverse=True)
        if len(used) < len(values):  # Categories that no row has do not count.
            return _resolve(Coded(codes.reshape(coded.shape), [values[i] for i in used]), name)

    def rows_of(kind: str) -> Array:
        rows: Array = (kinds == kind)[coded.codes]
        return rows

    for kind in ("missing (null)", "NaN", "infinite"):
        if kind in kinds:
            raise_if_missing(name, rows_of(kind), kind)
    if "unreadable" in kinds:
        raise_if_any(name, rows_of("unreadable"), "unreadable", "Pass real numbers or strings.")
    if len(set(kinds)) > 1:
        first = kinds[coded.codes.flat[0]] if coded.codes.size else ""
        raise_if_any(name, ~rows_of(first), f"non-{first}", "Use one type for all rows.")
    if set(kinds) <= {"numeric"}:
        plain = np.array(values)
        if plain.dtype.char not in _NATIVE:
            plain = np.array([to_float(value) for value in values])
        if plain.tolist() == values:
            decoded: Array = plain[coded.codes]
            return decoded
    return Coded(coded.codes, values)


def as_python(value: Any) -> Any:
    # For a NumPy time, item() may give a plain integer.
    return value.item() if isinstance(value, np.generic) and value.dtype.kind not in "Mm" else value


def kind_of_value(value: Any) -> str:
    """An adjective for messages. Only values of one kind can be compared."""
    if isinstance(value, str):
        return "text"
    if isinstance(value, bytes):
        return "bytes"
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return "missing (null)"
    if isinstance(value, datetime.datetime):
        return "datetime" if value.tzinfo is None else "zoned datetime"
    spans = (pandas.Period, pandas.Interval) if pandas else ()
    for ordered in (datetime.date, datetime.time, datetime.timedelta, *spans):
        if isinstance(value, ordered):
            return ordered.__name__.lower()
    # Decimals are numbers that belong to no narrower abstract class.
    is_number = issubclass(type(value), numbers.Number) and not isinstance(value, np.timedelta64)
    if not is_number or np.iscomplexobj(value):
        return "unreadable"
    if value != value:
        return "NaN"
    return "infinite" if value in (math.inf, -math.inf) else "numeric"


def to_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
