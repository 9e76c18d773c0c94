"""What the rows leave behind. The metrics are finishing steps on these, and never see a row."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from metricore._core.columns import Truth
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import as_classes, describe, positions_in, union, value_kind

#: The columns of an array of outcomes, which has a row per class.
TN, FP, FN, TP = range(4)


class ClassCounts(NamedTuple):
    """Each class against the rest. The classes of a multilabel target are its column numbers."""

    classes: Array
    outcomes: Array
    is_multilabel: bool = False

    def outcomes_of(self, labels: Array | None) -> Array:
        """Those of the listed classes. To a class that never occurs, all rows are negatives."""
        if labels is None:
            return self.outcomes
        if self.is_multilabel:
            return self.outcomes.take(column_numbers(labels, len(self.classes)), axis=0)
        _require_same_kind(labels, self.classes)
        positions = positions_in(self.classes, labels)
        outcomes: Array = self.outcomes[positions]
        outcomes[positions < 0] = self.outcomes_of_absent()
        return outcomes

    def outcomes_of_absent(self) -> Array:
        return np.array([self.outcomes[0].sum(), 0, 0, 0])


class PairCounts(NamedTuple):
    """The cells of a confusion matrix that have rows: where they are, and their totals."""

    true_classes: Array
    predicted_classes: Array
    rows: Array
    columns: Array
    totals: Array

    def classes(self) -> Array:
        return union(self.true_classes, self.predicted_classes)

    def pooled(self) -> tuple[Truth, Array]:
        """One weighted row for each cell: the truth, and the prediction."""
        return Truth(self.true_classes[self.rows], self.totals), self.predicted_classes[
            self.columns
        ]

    def among(self, labels: Array | None, true_name: str = "y_true") -> PairCounts:
        """With the listed classes on both sides, by default all. Other cells are dropped."""
        classes = self.classes() if labels is None else labels
        _require_same_kind(classes, self.true_classes)
        row_of = positions_in(classes, self.true_classes)
        if (row_of < 0).all():
            raise ValueError(
                f"labels is {describe(classes)}, and {true_name} has none of them. "
                f"List at least one of {describe(self.true_classes)}."
            )
        rows = row_of.take(self.rows)
        columns = positions_in(classes, self.predicted_classes).take(self.columns)
        kept = slice(None) if labels is None else (rows >= 0) & (columns >= 0)
        return PairCounts(classes, classes, rows[kept], columns[kept], self.totals[kept])


def listed(labels: Any) -> Array | None:
    return None if labels is None else as_classes(labels)


def support_of(outcomes: Array) -> Array:
    support: Array = outcomes[:, TP] + outcomes[:, FN]
    return support


def as_counted(totals: Array, sample_weight: object) -> Array:
    """Numbers of rows are reported as integers, and sums of weights as floats."""
    return totals.astype(np.int64) if sample_weight is None else totals


def column_numbers(labels: Array, columns: int) -> Array:
    numbers = positions_in(np.arange(columns), labels)
    if (numbers < 0).any():
        raise ValueError(
            f"labels has {describe(labels[numbers < 0])}, but the labels of a multilabel target "
            f"are its column numbers. Pass integers from 0 to {columns - 1}."
        )
    return numbers


class RowOutcomes(NamedTuple):
    """Each multilabel row's outcomes over its labels, not yet weighted."""

    outcomes: Array
    weights: Numbers | None
    #: Whether one entry stands for all rows that have its outcomes.
    is_pooled: bool = False


def _require_same_kind(labels: Array, classes: Array) -> None:
    if len(labels) and value_kind(labels) != value_kind(classes):
        raise ValueError(
            f"labels is {describe(labels)}, but the classes are {describe(classes)}. "
            "Use one type for both, such as strings."
        )
