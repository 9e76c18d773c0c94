"""The columns of whatever table the user has, each in its own library's type.

None of those libraries is imported here: an object of theirs means that it is loaded already.
"""

from __future__ import annotations

import reprlib
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from metricore._core.errors import InvalidParameterError
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.cells import Order, declared_order
from metricore._core.inputs.containers import is_a, is_missing
from metricore._core.inputs.list_columns import as_vectors
from metricore._core.inputs.vectors import Vectors
from metricore._core.suggestions import nearest


class Frame:
    """A dict of arrays, or a pandas, polars or Arrow table."""

    def __init__(self, data: Any) -> None:
        self._data = data
        if (names := column_names(data)) is None:
            raise InvalidParameterError(
                f"data is of type {type(data).__name__}. Pass a table, such as a dict of arrays or "
                "a data frame, a stream of tables, or the path of a file."
            )
        self.names = names

    def column(self, name: Any, role: str) -> Any:
        """In a type that the rest of the code reads."""
        column, is_key = self.as_given(name, role), role in ("by", "group", "cluster")
        if (vectors := as_vectors(column)) is not None:
            if is_key:
                raise ValueError(
                    f"{role} is {name!r}, which has a list in each row. Pass a column with one "
                    "value per row."
                )
            return _with_plain_entries(vectors)
        if is_a(getattr(column, "array", None), "pandas.arrays", "ArrowExtensionArray"):
            column = column.array.__arrow_array__()
        if is_a(column, "pyarrow", "Array", "ChunkedArray"):
            from metricore._sources.arrow_types import readable

            return readable(column, name, is_key=is_key)
        return column

    def as_given(self, name: Any, role: str) -> Any:
        if not isinstance(name, Hashable) or hasattr(name, "__arrow_c_stream__"):
            raise InvalidParameterError(
                f"{role} is of type {type(name).__name__}. Pass the name of a column of data."
            )
        if name not in self.names:
            advice = nearest(name, self.names, f"It has {reprlib.repr(self.names)}.")
            raise ValueError(
                f"{role} is {reprlib.repr(name)}, and data has no such column. {advice}"
            )
        column = self._data[name] if self.names.count(name) == 1 else self._one_of_twins(name, role)
        if not hasattr(column, "__len__") or isinstance(column, str | bytes):
            raise InvalidParameterError(
                f"The column {name!r} is of type {type(column).__name__}. Pass one value per row."
            )
        return column

    def order_of(self, column: Any) -> Order | None:
        """The order of the categories, if it is deliberate, as in pandas or an ordered dictionary.

        Other libraries mostly list categories in order of first appearance.
        """
        if is_a(getattr(column, "type", None), "pyarrow", "DictionaryType"):
            metadata = getattr(getattr(self._data, "schema", None), "metadata", None)
            if not (column.type.ordered or b"pandas" in (metadata or ())):
                return None
        return declared_order(column)

    def _one_of_twins(self, name: Any, role: str) -> Any:
        """The first of several columns with one name, as a join leaves them. They must be equal."""
        places = [place for place, other in enumerate(self.names) if other == name]
        is_pandas = is_a(self._data, "pandas", "DataFrame")
        first, *others = (self._data.iloc[:, at] if is_pandas else self._data[at] for at in places)
        if not all(first.equals(other) for other in others):
            raise ValueError(
                f"{role} is {name!r}, and data has {len(places)} such columns, which differ. "
                "Rename them."
            )
        return first


def _with_plain_entries(vectors: Vectors) -> Vectors:
    if not is_a(vectors.entries, "pyarrow", "Array", "ChunkedArray"):
        return vectors
    from metricore._sources.arrow_types import plain

    return replace(vectors, entries=plain(vectors.entries))


def column_names(data: Any) -> list[Any] | None:
    """None unless ``data`` is a table in memory."""
    if isinstance(data, Mapping):
        return list(data)
    if is_a(data, "pandas", "DataFrame") or is_a(data, "polars", "DataFrame"):
        return list(data.columns)
    if is_a(data, "pyarrow", "Table", "RecordBatch"):
        return list(data.schema.names)
    return list(data.dtype.names) if isinstance(data, np.ndarray) and data.dtype.names else None


def missing_rows(column: Any) -> Array:
    """A mask of the rows that have a null, a NaN, a NaT or a masked entry."""
    if not len(column):
        return np.zeros(0, bool)
    if (vectors := as_vectors(column)) is not None:
        return vectors.missing_rows(missing_rows(vectors.entries))
    if is_a(column, "pandas", "Series", "Index", "Categorical", "DataFrame"):
        missing = np.asarray(column.isna())
        if getattr(column, "dtype", np.dtype(bool)).kind == "f":  # It may hold NA and NaN.
            missing = np.isnan(column.to_numpy(np.float64, na_value=np.nan))
    elif is_a(column, "polars", "Series") and not column.dtype.is_nested():
        flags = column.is_nan().fill_null(True) if column.dtype.is_float() else column.is_null()
        missing = flags.to_numpy()
    elif is_a(column, "pyarrow", "Array", "ChunkedArray"):
        missing = np.asarray(column.is_null(nan_is_null=True))
    else:
        array = np.asanyarray(column, object if isinstance(column, list | tuple) else None)
        missing = np.ma.getmaskarray(array) | _missing_entries(np.asarray(array))
    return np.asarray(missing.reshape(len(missing), -1).any(axis=1))


def _missing_entries(array: Array) -> Array:
    if array.dtype.kind in "fmM":
        nans: Array = np.isnan(array)
        return nans
    if array.dtype.kind not in "OT":
        return np.zeros(array.shape, bool)
    return np.fromiter(map(is_missing, array.flat), bool, array.size).reshape(array.shape)


def take_rows(column: Any, rows: Array) -> Any:
    """The rows with these numbers, in the column's own type."""
    if isinstance(column, Vectors):
        taken = take_rows(column.column, rows)
        return taken if (vectors := as_vectors(taken)) is None else _with_plain_entries(vectors)
    if is_a(column, "pandas", "Series", "Index", "Categorical", "DataFrame") or is_a(
        column, "pyarrow", "Array", "ChunkedArray"
    ):
        return column.take(rows)
    if isinstance(column, list | tuple):
        return [column[row] for row in rows.tolist()]
    return column[rows]
