"""A column with a list of numbers in each row, such as a probability for each class.

Finding one raises nothing. Its faults wait until it is read as a matrix: by then missing rows have
been dropped, and a source can say where a row came from.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from metricore._core.errors import InputError
from metricore._core.inputs.arrays import Array, Numbers, raise_if_missing

# Sparse rows are filled in up to this many cells, or this many for each row and stored entry.
_FEW_CELLS, _CELLS_PER_STORED = 1 << 25, 256

_ONE_LENGTH = "Pass lists of one length, such as an entry per class."
_REBUILD = "Rebuild the column."


@dataclass(frozen=True, eq=False)
class SparseLayout:
    """What Spark ML's vectors have besides their values. A dense row has no indices."""

    is_sparse: Array
    sizes: Array
    index_counts: Array
    #: Those of all rows, end to end.
    indices: Array


@dataclass(frozen=True, eq=False)
class Vectors:
    """The lists of ``column``, end to end in ``entries``, which is a column of any type."""

    column: Any
    entries: Any
    #: How many entries each row has. A null row has none.
    counts: Array
    is_null: Array
    sparse: SparseLayout | None = None
    #: The shape of a tensor as it is stored, and the stored axis that each of its own axes is.
    tensor: tuple[list[int], list[int]] | None = None

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def shape(self) -> tuple[int, int]:
        """The first row that is not null sets the width."""
        if self.is_null.all():
            return len(self), 0
        return len(self), int(self._lengths()[self.is_null.argmin()])

    def missing_rows(self, missing_entries: Array) -> Array:
        missing = self.is_null.copy()
        if missing_entries.any():
            missing[self._rows_of(np.flatnonzero(missing_entries))] = True
        return missing

    def to_matrix(self, name: str, as_numbers: Callable[[Any, str], Numbers]) -> Array:
        """A view of the entries, if they lie in one piece."""
        raise_if_missing(name, self.is_null)
        self._require_one_length(name)
        try:
            entries = np.asarray(as_numbers(self.entries, name))
        except InputError as error:  # It took each entry for a row.
            is_plain = self.sparse is None and self.tensor is None and len(error.rows) == 1
            error.column = error.rows[0] % self.shape[1] if is_plain else None
            error.rows = tuple(self._rows_of(error.rows).tolist())
            raise
        if self.sparse:
            return self._filled_in(self.sparse, entries, name)
        if self.tensor:
            stored, axes = self.tensor
            return entries.reshape(len(self), *stored).transpose(0, *(axis + 1 for axis in axes))
        return entries.reshape(*self.shape, *entries.shape[1:])

    def _lengths(self) -> Array:
        if self.sparse is None:
            return self.counts
        return np.where(self.sparse.is_sparse, self.sparse.sizes, self.counts)

    def _rows_of(self, entries: Any) -> Any:
        return np.searchsorted(np.cumsum(self.counts), entries, side="right")

    def _require_one_length(self, name: str) -> None:
        lengths = self._lengths()
        if len(lengths) == 0 or 0 < lengths.min() == lengths.max():
            return
        _raise_at_first(name, lengths < 0, "a sparse vector without a valid size", _REBUILD)
        if not lengths.any():
            raise InputError(name, "has an empty list at", _ONE_LENGTH, rows=[0])
        row = int(np.argmax(lengths != lengths[0]))
        raise unequal_lengths(name, lengths[0], lengths[row], [0, row])

    def _filled_in(self, sparse: SparseLayout, entries: Array, name: str) -> Array:
        (rows, width), is_sparse = self.shape, sparse.is_sparse
        is_uneven = sparse.index_counts != np.where(is_sparse, self.counts, 0)
        _raise_at_first(name, is_uneven, "a vector without an index for each value", _REBUILD)
        if rows * width > max(_FEW_CELLS, _CELLS_PER_STORED * (rows + len(entries))):
            fault = f"has vectors of the size {width:,}, too large and sparse to fill in, from"
            raise InputError(name, fault, "Pass a column with an entry per class.", rows=[0])

        owners, indices = np.repeat(np.arange(rows), sparse.index_counts), sparse.indices
        places = owners * width + indices
        is_bad = (indices < 0) | (indices >= width) | (np.diff(places, prepend=-1) <= 0)
        if is_bad.any():
            fault = f"has a sparse vector whose indices do not rise within 0 to {width - 1}, at"
            raise InputError(name, fault, _REBUILD, rows=[int(owners[is_bad.argmax()])])

        matrix, has_index = (
            np.zeros((rows, width), entries.dtype),
            np.repeat(is_sparse, self.counts),
        )
        matrix[~is_sparse] = entries[~has_index].reshape(-1, width)
        matrix.reshape(-1)[places] = entries[has_index]
        return matrix


def unequal_lengths(name: str, first: int, other: int, rows: list[int]) -> InputError:
    fault = f"has rows of unequal length, {first} and {other} entries, at"
    return InputError(name, fault, _ONE_LENGTH, rows=rows)


def _raise_at_first(name: str, is_bad: Array, what: str, advice: str) -> None:
    if is_bad.any():
        raise InputError(name, f"has {what} at", advice, rows=[int(is_bad.argmax())])
