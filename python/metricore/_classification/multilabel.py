"""Counting where each row has a set of labels."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from metricore._classification.counts import ClassCounts, column_numbers
from metricore._inputs import Coded, Numbers
from metricore._inputs.arrays import Array
from metricore._metricore import classification as core
from metricore._targets import are_discrete, describe, distinct_entries, is_sparse, union

_Counted = TypeVar("_Counted")
_ADVICE = (
    "Pass one class per row in both, or two matrices of zeros and ones with a column per label."
)


class Multilabel:
    """Two matrices of indicators, dense or sparse."""

    __slots__ = ("predicted", "truth", "weights")
    #: Whether an entry of `row_outcomes` stands for all rows that have those outcomes.
    is_pooled = False

    def __init__(self, truth: Any, predicted: Any, weights: Numbers | None) -> None:
        if truth.shape != predicted.shape or truth.ndim != 2:
            raise ValueError(
                f"y_true has shape {truth.shape} and y_pred has shape {predicted.shape}. {_ADVICE}"
            )
        if isinstance(truth, Coded) or isinstance(predicted, Coded):
            name = "y_true" if isinstance(truth, Coded) else "y_pred"
            raise ValueError(f"{name} has several columns of strings or objects. {_ADVICE}")
        if is_sparse(truth) or is_sparse(predicted):
            truth, predicted = _compressed(truth), _compressed(predicted)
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
        chosen = Multilabel(self.truth[:, columns], self.predicted[:, columns], self.weights)
        return chosen.row_outcomes(None)

    def _count(self, count: Callable[..., _Counted | None]) -> _Counted:
        if is_sparse(self.truth):
            mark = self._mark()
            matrices: Any = _where_marked(self.truth, self.predicted, mark)
        else:
            matrices = self.truth, self.predicted
        # The core checks dense matrices as it counts. Other marks than 1 are rare, and take a copy.
        while (counted := count(*matrices, self.weights)) is None:
            mark = self._mark()
            matrices = self.truth == mark, self.predicted == mark
        return counted

    def _mark(self) -> Any:
        """The value that says that a row has a label: 1 beside -1, or any whole number beside 0."""
        found = [distinct_entries(self.truth, "y_true"), distinct_entries(self.predicted, "y_pred")]
        values = union(*found)
        marks = values[values != 0].tolist()
        if len(marks) <= 1 and are_discrete(values):
            return marks[0] if marks else 1
        if values.tolist() == [-1, 1]:
            return 1
        raise ValueError(
            f"y_true holds {describe(found[0])} and y_pred holds {describe(found[1])}, "
            f"in several columns. {_ADVICE}"
        )


def _compressed(matrix: Any) -> Any:
    """As compressed rows with sorted and distinct indices, copied only if it is not so yet."""
    from scipy.sparse import csr_array

    if not is_sparse(matrix):
        # SciPy holds neither float16 nor a foreign byte order.
        return csr_array(matrix.astype(np.result_type(matrix, np.int16), copy=False))
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _where_marked(truth: Any, predicted: Any, mark: Any) -> list[tuple[Array, Array, int]]:
    """The row starts, column numbers and width of each matrix, without its other stored values."""
    matrices = [m if (m.data == mark).all() else m == mark for m in (truth, predicted)]
    dtype = np.result_type(*(part for m in matrices for part in (m.indptr, m.indices)))
    return [
        (np.ascontiguousarray(m.indptr, dtype), np.ascontiguousarray(m.indices, dtype), m.shape[1])
        for m in matrices
    ]
