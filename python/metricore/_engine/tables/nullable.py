"""Columns in which values may be missing, from any container.

No container's library is imported here: whoever passes such a column has imported it already.
"""

from __future__ import annotations

import contextlib
import datetime
import math
import reprlib
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore import _metricore
from metricore._core.errors import InputError
from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array, ArrowText
from metricore._core.inputs.containers import is_a, is_missing, unwrap
from metricore._core.inputs.list_columns import as_vectors
from metricore._core.inputs.roles import as_python, kind_of_value, to_float
from metricore._core.table import as_plain
from metricore._engine.tables.keys import encode
from metricore._metricore.labels import find_labels

TRUTH_WORDS = {"true": 1, "false": 0, "t": 1, "f": 0, "yes": 1, "no": 0, "y": 1, "n": 0}


class Values(NamedTuple):
    """A row is missing where it is not ``present``, or holds NaN, NaT or the code of None.

    Times are a NumPy array of local times. A row that is not present may hold anything.
    """

    name: str
    data: Numbers | Coded
    present: Array | None = None

    @property
    def are_times(self) -> bool:
        if isinstance(self.data, Coded):
            known = (value for value in self.data.values if not is_missing(value))
            return isinstance(next(known, None), datetime.date)
        return bool(self.data.dtype.kind == "M")

    @property
    def are_numbers(self) -> bool:
        """The words true and false count, since that is how a file holds booleans."""
        if not isinstance(self.data, Coded):
            return self.data.dtype.kind in "biuf"
        known = (value for value in self.data.values if not is_missing(value))
        return all(_is_number(value) or str(value).lower() in ("true", "false") for value in known)

    def filled(self) -> Array | None:
        """A flag for each row that is not missing, or None if none is."""
        flags = self.present
        if isinstance(self.data, Coded):
            gaps = np.array([*map(is_missing, self.data.values)], bool)
            holes = gaps.take(self.data.codes, mode="clip") if gaps.any() else None
        else:
            holes = np.isnan(self.data) if self.data.dtype.kind in "fmM" else None
        if holes is not None:
            flags = ~holes if flags is None else flags & ~holes
        return None if flags is None or flags.all() else flags

    def only(self, rows: Array | None) -> Values:
        """With the other rows as missing, so that nothing reads or checks their values."""
        if rows is None:
            return self
        return self._replace(present=rows if self.present is None else rows & self.present)

    def head(self, rows: int) -> Values:
        data = self.data
        present = None if self.present is None else self.present[:rows]
        if isinstance(data, Coded):
            return Values(self.name, Coded(data.codes[:rows], data.values), present)
        return Values(self.name, np.asarray(data)[:rows], present)

    def distinct(self) -> Distinct:
        """The values that occur in at least one row, and each row's code among them."""
        data, filled = self.data, self.filled()
        numbers = data.codes if isinstance(data, Coded) else data
        if len(numbers) == 0 or (filled is not None and not filled.any()):
            return Distinct(self.name, np.zeros(len(numbers), np.int8), [], filled)
        if filled is not None:
            numbers = np.asarray(numbers)
            numbers = np.where(filled, numbers, numbers[filled.argmax()])
        dtype = numbers.dtype
        if dtype.kind in "mM":
            numbers = np.asarray(numbers, dtype.newbyteorder("=")).view(np.int64)
        if dtype.kind == "f" and np.isinf(numbers).any():  # find_labels rejects infinity.
            found, codes = np.unique(numbers, return_inverse=True)
        else:
            found, label_codes = find_labels(numbers, self.name)
            codes = label_codes.to_array()
        if isinstance(data, Coded):
            values = [as_python(data.values[code]) for code in found.tolist()]
        elif dtype.kind in "mM":
            values = [*map(as_plain, found.astype(dtype))]
        else:
            values = found.astype(dtype).tolist()
        return Distinct(self.name, codes, values, filled)

    def as_numbers(self, advice: str) -> NumberValues:
        """Yes and true are 1, and no and false are 0."""
        if not isinstance(self.data, Coded) and self.data.dtype.kind in "biuf":
            return NumberValues(self.name, self.data, self.present)
        distinct = self.distinct()
        numbers = [as_number(value) for value in distinct.values]
        distinct.raise_if_any([number is None for number in numbers], "is not a number", advice)
        table = np.array(numbers or [math.nan])
        if table.dtype.kind not in "biuf" or table.itemsize > 8:
            table = np.array([*map(to_float, numbers)])
        return NumberValues(self.name, table[distinct.codes], distinct.present)


class NumberValues(NamedTuple):
    name: str
    data: Numbers
    present: Array | None

    def filled(self) -> Array | None:
        return Values(*self).filled()


class Distinct(NamedTuple):
    """A row that is ``present`` holds ``values[codes[row]]``."""

    name: str
    codes: Array
    values: list[Any]
    present: Array | None

    def raise_if_any(self, is_bad: Sequence[bool], fault: str, advice: str) -> None:
        """Raise for the first row whose value is bad, if there is one."""
        if not any(is_bad):
            return
        bad_rows = np.array(is_bad)[self.codes]
        row = int((bad_rows if self.present is None else bad_rows & self.present).argmax())
        value = reprlib.repr(self.values[self.codes[row]])
        raise InputError(self.name, f"has {value}, which {fault}, at", advice, rows=[row])


def as_number(value: Any) -> Any:
    """None for anything but a number, its text, or one of the `TRUTH_WORDS`."""
    if isinstance(value, str):
        for read in (int, float):
            with contextlib.suppress(ValueError):
                return read(value)
        return TRUTH_WORDS.get(value.strip().lower())
    return value if _is_number(value) else None


def _is_number(value: Any) -> bool:
    return kind_of_value(as_python(value)) in ("numeric", "infinite")


def read_values(column: Any, name: str) -> Values:
    """``name`` is the subject of error messages, as in "The column 'age'"."""
    if as_vectors(column) is not None:
        raise ValueError(
            f"{name} has a list in each row. Pass one value per row, such as the entry of the "
            "positive class, or leave it out."
        )
    column = _in_local_time(column)
    if is_a(column, "pandas", "Series", "Index"):
        column = column.array
    if is_a(column, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(column, name)
    is_arrow = hasattr(column, "__arrow_c_stream__") or hasattr(column, "__arrow_c_array__")
    if is_arrow and not hasattr(column, "columns"):
        field, is_valid = _metricore.import_arrow_with_nulls(column)
        if field is not None:
            cells = ArrowText(field) if isinstance(field, _metricore.ArrowStrings) else field
            return Values(name, cells, is_valid)
        if is_a(getattr(column, "type", None), "pyarrow", "DictionaryType"):
            return read_values(column.cast(column.type.value_type), name)
        column = np.asarray(column)  # Times, decimals and the like: their library converts them.

    present = None
    if is_a(column, "numpy.ma", "MaskedArray"):
        column, present = column.data, ~np.ma.getmaskarray(column)
    data = unwrap(column, name)
    if isinstance(data, np.ndarray) and data.shape[1:] == (1,):
        data, present = data[:, 0], None if present is None else present[:, 0]
    if data.ndim != 1:
        raise ValueError(f"{name} has shape {data.shape}. Pass one value per row.")
    if isinstance(data, np.ndarray) and data.dtype.kind in "cV":
        raise ValueError(f"{name} has dtype {data.dtype}. Pass real numbers or categories.")
    if isinstance(data, np.ndarray) and data.dtype.kind == "f" and data.itemsize > 8:
        data = data.astype(np.float64)
    if isinstance(data, np.ndarray) and data.dtype.kind not in "biufmM":
        data = encode(data, name)
    return Values(name, data, present)


def _in_local_time(column: Any) -> Any:
    if is_a(column, "polars", "Series") and getattr(column.dtype, "time_zone", None):
        return column.dt.replace_time_zone(None)
    if is_a(column, "pyarrow", "Array", "ChunkedArray") and getattr(column.type, "tz", None):
        import pyarrow.compute

        return pyarrow.compute.local_timestamp(column)
    return column


def _from_pandas(array: Any, name: str) -> Values:
    pandas = sys.modules["pandas"]
    if isinstance(array, pandas.arrays.ArrowExtensionArray):
        return read_values(array.__arrow_array__(), name)
    if isinstance(array, pandas.Categorical):
        return Values(name, Coded(array.codes, array.categories.tolist()), array.codes >= 0)
    if isinstance(array, pandas.arrays.DatetimeArray):
        return read_values(np.asarray(array.tz_localize(None) if array.tz else array), name)
    if isinstance(array, pandas.arrays.NumpyExtensionArray):
        return read_values(np.asarray(array), name)
    if array.dtype.kind in "biuf" and array.dtype.na_value is pandas.NA:
        return Values(name, array.to_numpy(array.dtype.numpy_dtype, na_value=0), ~array.isna())
    codes, values = pandas.factorize(array)
    return Values(name, Coded(codes, list(values)), codes >= 0)
