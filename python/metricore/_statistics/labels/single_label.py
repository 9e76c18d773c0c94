"""Reading the truth and the prediction, and counting them where a row has one class."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from metricore._core.errors import InvalidParameterError
from metricore._core.inputs import Coded, Numbers, as_labels, as_weights
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.labels import (
    Labels,
    are_discrete,
    describe,
    is_sparse,
    numbers_of,
    sorted_classes,
    union,
    value_kind,
)
from metricore._metricore import classification as core
from metricore._metricore import labels as label_core
from metricore._statistics.labels.counts import ClassCounts, PairCounts, RowOutcomes
from metricore._statistics.labels.multilabel import Multilabel

if TYPE_CHECKING:
    from metricore._metricore.labels import LabelCodes

_Counted = TypeVar("_Counted")
_NAMES = ("y_true", "y_pred")


class SingleLabel:
    """One true and one predicted class per row."""

    __slots__ = ("names", "predicted", "truth", "weights")

    def __init__(
        self,
        truth: Numbers | Coded,
        predicted: Numbers | Coded,
        weights: Numbers | None,
        names: tuple[str, str],
    ) -> None:
        self.truth, self.predicted, self.weights, self.names = truth, predicted, weights, names

    def agreement(self) -> tuple[float, float]:
        """The totals of the rows that are right, and of those that are wrong."""
        return self._in_one_pass(core.try_count_agreement) or core.count_agreement(
            *self._numbered_alike()[1:], self.weights
        )

    def class_counts(self) -> ClassCounts:
        if counted := self._in_one_pass(core.try_count_classes):
            labels, outcomes = counted
            dtype = np.result_type(*(numbers_of(y).dtype for y in (self.truth, self.predicted)))
            return ClassCounts(labels.astype(dtype), outcomes)
        classes, truth, predicted = self._numbered_alike()
        return ClassCounts(classes, core.count_classes(truth, predicted, self.weights)[1])

    def as_written(self, classes: Array) -> Array:
        """All the classes, in the truth's type unless the prediction brings one of its own."""
        if isinstance(self.truth, Coded) or self.truth.dtype == classes.dtype:
            return classes
        own = Labels(self.truth, self.names[0]).classes
        return own if len(own) == len(classes) else classes

    def pair_counts(self) -> PairCounts:
        pairs = count_pairs(self.truth, self.predicted, self.weights, self.names)
        if not (len(pairs.totals) and _are_plain_classes(*pairs[:2])):
            self._numbered_alike()  # It says what is wrong, and where.
        return pairs

    def _in_one_pass(self, try_count: Callable[..., _Counted | None]) -> _Counted | None:
        if isinstance(self.truth, Coded) or isinstance(self.predicted, Coded):
            return None
        return try_count(self.truth, self.predicted, self.weights)

    def _numbered_alike(self) -> tuple[Array, LabelCodes, LabelCodes]:
        truth = Labels(self.truth, self.names[0]).require_classes()
        predicted = Labels(self.predicted, self.names[1]).require_classes()
        if value_kind(truth.classes) != value_kind(predicted.classes):
            raise ValueError(
                f"{truth.name} holds {describe(truth.classes)} and {predicted.name} holds "
                f"{describe(predicted.classes)}, which never match. "
                "Use one type for both, such as strings."
            )
        classes = union(truth.classes, predicted.classes)
        return classes, truth.codes(classes), predicted.codes(classes)


def count_pairs(
    first: Numbers | Coded, second: Numbers | Coded, weights: Numbers | None, names: tuple[str, str]
) -> PairCounts:
    """Any value is a label here, and the two columns need not hold one kind of them."""
    found_first, found_second, rows, columns, totals = label_core.pair_table(
        numbers_of(first), numbers_of(second), weights, *names
    )
    truth, row_ranks = sorted_classes(first, found_first)
    predicted, column_ranks = sorted_classes(second, found_second)
    rows = rows if row_ranks is None else row_ranks[rows]
    columns = columns if column_ranks is None else column_ranks[columns]
    return PairCounts(truth, predicted, rows, columns, totals)


def read_targets(y_true: Any, y_pred: Any, sample_weight: Any) -> SingleLabel | Multilabel:
    truth, predicted = _read(y_true, "y_true"), _read(y_pred, "y_pred")
    if is_one_column(truth) and is_one_column(predicted):
        return SingleLabel(truth, predicted, as_weights(sample_weight), _NAMES)
    return Multilabel(truth, predicted, as_weights(sample_weight))


def read_single_label(
    y_true: Any, y_pred: Any, sample_weight: Any, names: tuple[str, str] = _NAMES
) -> SingleLabel:
    """For metrics that have no multilabel form."""
    truth, predicted = _read(y_true, names[0]), _read(y_pred, names[1])
    for values, name in zip((truth, predicted), names, strict=True):
        if not is_one_column(values):
            raise InvalidParameterError(
                f"{name} has shape {values.shape}, and this metric has no multilabel form. Pass "
                "one class per row: the argmax of one-hot rows, or one column at a time."
            )
    return SingleLabel(truth, predicted, as_weights(sample_weight), names)


def count_row_outcomes(y_true: Any, y_pred: Any, weights: Any, labels: Array | None) -> RowOutcomes:
    targets = read_targets(y_true, y_pred, weights)
    if not isinstance(targets, Multilabel):
        raise ValueError(
            "average='samples' is for multilabel targets, and these have one class per row. "
            "Pass 'micro', 'macro', 'weighted' or None."
        )
    return RowOutcomes(targets.row_outcomes(labels), targets.weights)


def _read(values: Any, name: str) -> Any:
    if type(values) is np.ndarray or not is_sparse(values):
        return as_labels(values, name)
    if is_one_column(values):
        raise InvalidParameterError(
            f"{name} is a sparse column, and only multilabel targets may be sparse. Call toarray()."
        )
    return values


def _are_plain_classes(truth: Array, predicted: Array) -> bool:
    return value_kind(truth) == value_kind(predicted) and all(
        are_discrete(classes) and not isinstance(classes[0], bytes)
        for classes in (truth, predicted)
    )
