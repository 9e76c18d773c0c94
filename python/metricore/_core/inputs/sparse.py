"""SciPy's sparse matrices, as compressed rows.

SciPy's routines trust the indices, and go out of bounds if those are damaged or change meanwhile.
So they only ever get a checked copy. The core checks what it reads, and needs none.
"""

from __future__ import annotations

from typing import Any

import numpy as np


def as_rows(matrix: Any, name: str) -> Any:
    """The matrix in CSR form. It may be the unchecked original, so never pass it to SciPy."""
    return matrix if matrix.format == "csr" else copy_rows(matrix, name)


def copy_rows(matrix: Any, name: str, dtype: Any = None) -> Any:
    """A copy that SciPy may work on. Repeated entries will add up in ``dtype``."""
    try:
        copy = matrix.copy()  # This checks lengths and coordinates, but no compressed indices.
        if copy.format in ("csr", "csc", "bsr"):
            _check_compressed(copy)
    except ValueError as error:
        raise ValueError(f"{name} is a damaged sparse matrix: {error}. Rebuild it.") from None
    return (copy if dtype is None else copy.astype(dtype, copy=False)).tocsr()


def _check_compressed(matrix: Any) -> None:
    starts, indices = matrix.indptr, matrix.indices
    line, across, limit = "row", "column", matrix.shape[-1]
    if matrix.format == "csc":
        line, across, limit = "column", "row", matrix.shape[0]
    elif matrix.format == "bsr":
        line, limit = "row of blocks", limit // matrix.blocksize[1]
    if (falls := starts[1:] < starts[:-1]).any():
        raise ValueError(f"{line} {falls.argmax()} ends before it starts")
    if (is_outside := (indices < 0) | (indices >= limit)).any():
        first = np.searchsorted(starts, is_outside.argmax(), side="right") - 1
        raise ValueError(f"{line} {first} has a bad {across} index")
