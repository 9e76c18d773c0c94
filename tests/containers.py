"""The same values in each container and memory layout that users pass.

``COLUMNS`` converts a 1-D array of numbers, ``TEXT_COLUMNS`` one of strings, and ``MATRICES`` a 2-D
array of numbers. Each maps a name to a function, and ``each`` parametrizes a test over one.
"""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest


class OnlyDLPack:
    """A tensor of some library that offers nothing but the DLPack protocol."""

    def __init__(self, values):
        self._values = np.array(values)

    def __dlpack__(self, **options):
        return self._values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._values.__dlpack_device__()


def strided(values):
    return np.repeat(values, 3, axis=-1)[..., 1::3]


def reversed_in_memory(values):
    return np.flip(np.flip(values).copy())


def byte_swapped(values):
    return values.astype(values.dtype.newbyteorder())


def read_only(values):
    copy = values.copy()
    copy.flags.writeable = False
    return copy


def unaligned(values):
    shifted = np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1)
    return shifted.reshape(values.shape)


def with_padded_rows(values):
    return np.hstack([values, values[:, :1]])[:, :-1]


def arrow_chunked(values):
    """Unequal chunks, one of them empty, that start inside their buffers."""
    whole = pa.array(values)
    borders = [0, len(values) // 7, len(values) // 7, 2 * len(values) // 3, len(values)]
    return pa.chunked_array([whole[borders[i] : borders[i + 1]] for i in range(4)], whole.type)


def _named_columns(values):
    return {f"column {index}": column for index, column in enumerate(values.T)}


_ANY_ARRAY = {
    "numpy": np.array,
    "list": np.ndarray.tolist,
    "strided": strided,
    "reversed": reversed_in_memory,
    "byte-swapped": byte_swapped,
    "read-only": read_only,
    "unaligned": unaligned,
}

_ANY_COLUMN = {
    **_ANY_ARRAY,
    "column vector": lambda values: values.reshape(-1, 1),
    "pandas": pd.Series,
    "pandas nullable": lambda values: pd.Series(pd.array(values)),
    "pandas categorical": lambda values: pd.Series(values, dtype="category"),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunked": arrow_chunked,
}

COLUMNS = {**_ANY_COLUMN, "dlpack": OnlyDLPack}

TEXT_COLUMNS = {
    **_ANY_COLUMN,
    "objects": lambda values: values.astype(object),
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
}

MATRICES = {
    **_ANY_ARRAY,
    "fortran": np.asfortranarray,
    "padded rows": with_padded_rows,
    "pandas": pd.DataFrame,
    "polars": lambda values: pl.DataFrame(_named_columns(values)),
    "arrow": lambda values: pa.table(_named_columns(values)),
    "dlpack": OnlyDLPack,
}


def each(converters):
    """Parametrizes a test over ``convert``."""
    return pytest.mark.parametrize("convert", converters.values(), ids=converters)
