"""What each kind of argument may hold: numbers, labels, or scores that are only ordered."""

from __future__ import annotations

import math
import numbers
import sys
from typing import Any

import numpy as np

from metricore import _metricore
from metricore._inputs.arrays import Array, Coded, Numbers, refuse_any, refuse_missing
from metricore._inputs.containers import unwrap

# The type codes of the dtypes that the core reads.
_NATIVE = frozenset("?bBhHiIlLqQefd")
_ndarray = np.ndarray


def as_labels(values: Any, name: str) -> Numbers | Coded:
    """Numbers, or codes for strings and for numbers that fit no 64-bit type."""
    if type(values) is _ndarray and values.dtype.char in _NATIVE:
        return values
    data = unwrap(values, name)
    if isinstance(data, Coded):
        return _settle(data, name)
    if not isinstance(data, _ndarray) or data.dtype.char in _NATIVE:
        return data
    if data.dtype.kind in "US":
        strings = data.reshape(-1)
        codes, first_rows = _metricore.encode_strings(strings)
        return Coded(codes.reshape(data.shape), strings[first_rows].tolist())
    if data.dtype.kind == "f":
        with np.errstate(over="ignore"):
            doubles = data.astype(np.float64)
        if np.array_equal(doubles, data, equal_nan=True):
            return doubles
    if data.dtype.kind not in "OTf":
        raise ValueError(f"{name} has dtype {data.dtype}. Pass real numbers or strings.")
    try:
        codes, distinct = _metricore.encode_objects(data.astype(object, copy=False).reshape(-1))
    except TypeError as error:
        raise ValueError(f"{name} holds containers ({error}). Pass one value per entry.") from error
    return _settle(Coded(codes.reshape(data.shape), distinct), name)


def as_numbers(values: Any, name: str) -> Numbers:
    """Numbers to compute with. Wider ones, such as decimals, are rounded to float64."""
    if type(values) is _ndarray and values.dtype.char in _NATIVE:
        return values
    data = _without_text(as_labels(values, name), name)
    if isinstance(data, Coded):
        rounded: Array = np.array([_to_float(value) for value in data.values])[data.codes]
        return rounded
    return data


def as_weights(sample_weight: Any) -> Numbers | None:
    return None if sample_weight is None else as_numbers(sample_weight, "sample_weight")


def as_scores(values: Any, name: str) -> Numbers | Coded:
    """Numbers to be ordered. Wider ones are never rounded: their codes are their ranks."""
    if type(values) is _ndarray and values.dtype.char in _NATIVE:
        return values
    data = _without_text(as_labels(values, name), name)
    if not isinstance(data, Coded):
        return data
    order = sorted(range(len(data.values)), key=data.values.__getitem__)
    return Coded(np.argsort(order)[data.codes], [data.values[code] for code in order])


def _without_text(data: Numbers | Coded, name: str) -> Numbers | Coded:
    if isinstance(data, Coded) and any(isinstance(value, str | bytes) for value in data.values):
        is_text = np.array([isinstance(value, str | bytes) for value in data.values])
        refuse_any(name, is_text[data.codes], "text", "Convert it to numbers.")
    return data


def _settle(coded: Coded, name: str) -> Numbers | Coded:
    """Check objects that nobody has vouched for, and use a plain dtype if one holds them all."""
    if coded.values and all(type(value) is str for value in coded.values):
        return coded
    values = [value.item() if isinstance(value, np.generic) else value for value in coded.values]
    kinds = np.array([_kind_of(value) for value in values], dtype=str)

    def rows_of(kind: str) -> Array:
        rows: Array = (kinds == kind)[coded.codes]
        return rows

    for kind in ("missing (null)", "NaN", "infinite"):
        if kind in kinds:
            refuse_missing(name, rows_of(kind), kind)
    if "unreadable" in kinds:
        refuse_any(name, rows_of("unreadable"), "unreadable", "Pass real numbers or strings.")
    if len(set(kinds)) > 1:
        first = kinds[coded.codes.flat[0]] if coded.codes.size else ""
        refuse_any(name, ~rows_of(first), f"non-{first}", "Use one type for all rows.")
    if set(kinds) <= {"numeric"}:
        plain = np.array(values)
        if plain.dtype.char not in _NATIVE:
            plain = np.array([_to_float(value) for value in values])
        if plain.tolist() == values:
            decoded: Array = plain[coded.codes]
            return decoded
    return Coded(coded.codes, values)


def _kind_of(value: Any) -> str:
    if isinstance(value, str):
        return "text"
    if isinstance(value, bytes):
        return "bytes"
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return "missing (null)"
    # Decimals are numbers that belong to no narrower abstract class.
    if not issubclass(type(value), numbers.Number) or np.iscomplexobj(value):
        return "unreadable"
    if value != value:
        return "NaN"
    return "infinite" if value in (math.inf, -math.inf) else "numeric"


def _to_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
