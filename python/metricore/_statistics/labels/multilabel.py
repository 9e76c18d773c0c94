"""Counting where each row has a set of labels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.sparse import as_rows, copy_rows
from metricore._core.labels import are_discrete, describe, distinct_entries, is_sparse, union
from metricore._metricore import classification as core
from metricore._statistics.labels.counts import ClassCounts, column_numbers

_Counted = TypeVar("_Counted")
_ADVICE = (
    "Pass one class per row in both, or two matrices of zeros and ones with a column per label."
)


class Multilabel:
    """Two matrices of indicators, dense or sparse."""

    __slots__ = ("predicted", "truth", "weights")

    def __init__(self, truth: Any, predicted: Any, weights: Numbers | None) -> None:
        if truth.shape != predicted.shape or truth.ndim != 2:
            raise ValueError(
                f"y_true has shape {truth.shape} and y_pred has shape {predicted.shape}. {_ADVICE}"
            )
        if isinstance(truth, Coded) or isinstance(predicted, Coded):
            name = "y_true" if isinstance(truth, Coded) else "y_pred"
            raise ValueError(f"{name} has several columns of strings or objects. {_ADVICE}")
        if is_sparse(truth) or is_sparse(predicted):
            truth, predicted = _compressed(truth, "y_true"), _compressed(predicted, "y_pred")
        self.truth, self.predicted, self.weights = truth, predicted, weights

    def agreement(self) -> tuple[float, float]:
        """The totals of the rows that are right in every label, and of the others."""
        return self._count(core.indicators_agreement)

    def class_counts(self) -> ClassCounts:
        outcomes = self._count(core.indicators_by_label)
        return ClassCounts(np.arange(len(outcomes)), outcomes, is_multilabel=True)

    def row_outcomes(self, labels: Array | None) -> Array:
        """Each row's outcomes over the listed labels, not yet weighted."""
        if labels is None:
            return self._count(core.indicators_by_row)
        columns = column_numbers(labels, self.truth.shape[1])
        if len(columns) == 0:
            raise ValueError("labels is empty. List at least one column.")
        truth, predicted = self._tidied() if is_sparse(self.truth) else (self.truth, self.predicted)
        return Multilabel(truth[:, columns], predicted[:, columns], self.weights).row_outcomes(None)

    def _count(self, count: Callable[..., _Counted | None]) -> _Counted:
        # The core checks as it counts. Untidy rows and other marks than 1 take a copy.
        matrices = self.truth, self.predicted
        if not is_sparse(self.truth):
            while (counted := count(*matrices, self.weights)) is None:
                matrices = _marked(*matrices)
            return counted
        if not all((matrix.data == matrix.dtype.type(1)).all() for matrix in matrices):
            matrices = _marked(*self._tidied())
        while (counted := count(*_positions(*matrices), self.weights)) is None:
            matrices = _marked(*self._tidied())
        return counted

    def _tidied(self) -> tuple[Any, Any]:
        """Copies of sparse matrices, with each row's indices sorted and distinct."""
        copies = copy_rows(self.truth, "y_true"), copy_rows(self.predicted, "y_pred")
        for copy in copies:
            copy.sum_duplicates()
        return copies


def _marked(truth: Any, predicted: Any) -> tuple[Any, Any]:
    """Where a row has a label. The mark is 1 beside -1, or any whole number beside 0."""
    found = [distinct_entries(truth, "y_true"), distinct_entries(predicted, "y_pred")]
    values = union(*found)
    marks = [1] if values.tolist() == [-1, 1] else values[values != 0].tolist()
    if len(marks) > 1 or not are_discrete(values):
        raise ValueError(
            f"y_true holds {describe(found[0])} and y_pred holds {describe(found[1])}, "
            f"in several columns. {_ADVICE}"
        )
    mark = marks[0] if marks else 1
    return truth == mark, predicted == mark


def _compressed(matrix: Any, name: str) -> Any:
    from scipy.sparse import csr_array

    if not is_sparse(matrix):
        # SciPy holds neither float16 nor a foreign byte order.
        return csr_array(matrix.astype(np.result_type(matrix, np.int16)))
    return as_rows(matrix, name)


def _positions(*matrices: Any) -> list[tuple[Array, Array, int]]:
    """The row starts, column numbers and width of each matrix."""
    dtype = np.result_type(*(part for m in matrices for part in (m.indptr, m.indices)))
    return [
        (np.ascontiguousarray(m.indptr, dtype), np.ascontiguousarray(m.indices, dtype), m.shape[1])
        for m in matrices
    ]
