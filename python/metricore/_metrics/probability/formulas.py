"""How log loss and the Brier score are summed over batches, and what their declarations share."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore import _statistics as statistics
from metricore._core.binary_target import BinaryTruth
from metricore._core.columns import Column
from metricore._core.inputs import Numbers, as_labels, as_numbers, as_weights
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, as_classes
from metricore._core.positive import is_evident
from metricore._core.results import Result, then
from metricore._core.thresholding import BOTH_CLASSES
from metricore._metricore.intervals import binary_losses
from metricore._metrics.declaration import Terms, declare
from metricore._metrics.probability.sums import (
    LossSums,
    log_loss_sums,
    logit_loss_sums,
    squared_error_sums,
    weights_by_class,
)
from metricore._metrics.probability.targets import with_sorted_labels
from metricore._statistics.sums.formula import ClassFormula

if TYPE_CHECKING:
    from metricore._statistics.base import Need
    from metricore._statistics.bounded import Metadata

declare_probability = partial(
    declare, family="Probabilities", target="classes", input="probabilities"
)
declare_loss = partial(declare_probability, higher_is_better=False, range=(0, math.inf))
ANY_COLUMNS: dict[str, Any] = {"takes_indicators": True, "takes_two_columns": True}


def summing(formula: ClassFormula) -> Need:
    return statistics.Need(statistics.ClassScoreSums, formula, is_shared=False)


class OfPositiveClass(ClassFormula):
    """With one column, ``labels`` has no say, and a lone class is positive unless 0 or -1."""

    def check_classes(self, classes: Array, metadata: Metadata) -> None:
        if metadata.predicted_columns == 1:
            BinaryTruth(classes).by_pos_label(None)

    def knows_columns(self, classes: Array, metadata: Metadata) -> bool:
        return metadata.predicted_columns > 1 and self.labels is not None

    def column_of_lone(self, classes: Array, metadata: Metadata) -> int:
        return int(BinaryTruth(classes).by_pos_label(None)[2] is not None)


def last_of(labels: Any) -> Any:
    """The positive class, where a state has passed the classes of all batches as ``labels``."""
    return labels.tolist()[-1] if isinstance(labels, np.ndarray) and len(labels) else None


class LogLoss(ClassFormula):
    """It sums the loss and the weight and, for a baseline, the weight of each class."""

    def __init__(self, labels: Any, has_baseline: bool = False) -> None:
        super().__init__(labels)
        self._has_baseline = has_baseline

    def loss(self, y_true: Any, y_pred: Any, weights: Any, labels: Any, positive: Any) -> Result:
        return log_loss_sums(y_true, y_pred, weights, labels)

    def compute(self, y_true: Any, y_pred: Any, weights: Any) -> Result:
        if self.of_one_row and has_too_few_rows(y_true, as_numbers(y_pred, "y_proba"), weights):
            return self.of_one_row
        return self.loss(y_true, y_pred, weights, self.labels, None)

    def terms(self, metadata: Metadata) -> int:
        return 2 + max(metadata.predicted_columns, 2) * self._has_baseline

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Result:
        def flat(sums: LossSums) -> tuple[float, ...]:
            split = sums.split_weight() if self._has_baseline else []
            return sums.total, sums.weight, *(inside for inside, _ in split)

        return then(self.loss(y_true, y_pred, weights, labels, last_of(labels)), flat)

    def summary(self, sums: list[float], metadata: Metadata) -> LossSums:
        total, weight, *inside = sums
        one_class_per_row = 1 in (metadata.true_columns, metadata.predicted_columns)
        split = partial(weights_by_class, inside, weight, one_class_per_row)
        return LossSums(total, weight, max(metadata.predicted_columns, 2), split)


class LogitLoss(LogLoss):
    """The same of logits, by their log-sum-exp. So nothing is clipped."""

    argument = "y_pred"

    def loss(self, y_true: Any, y_pred: Any, weights: Any, labels: Any, positive: Any) -> Result:
        logits = as_numbers(y_pred, self.argument)
        return with_sorted_labels(labels, partial(logit_loss_sums, y_true, logits, weights))

    def column_of_lone(self, classes: Array, metadata: Metadata) -> int:
        """One batch of a training loop may well have a single class."""
        if not is_evident(classes.tolist()):
            return super().column_of_lone(classes, metadata)
        return int(classes[0] == 1)


class SquaredError(OfPositiveClass, LogLoss):
    def loss(self, y_true: Any, y_pred: Any, weights: Any, labels: Any, positive: Any) -> Result:
        return squared_error_sums(y_true, y_pred, weights, positive, labels)


def has_too_few_rows(y_true: Any, probabilities: Numbers, sample_weight: Any) -> bool:
    """Arguments of unequal length are left for the core to reject."""
    if probabilities.shape[:1] not in ((0,), (1,)):
        return False
    for other in (as_labels(y_true, "y_true"), as_weights(sample_weight)):
        if other is not None and other.shape[:1] != probabilities.shape[:1]:
            return False
    return True


def loss_terms(formula: str, axes: tuple[int, int], labels: Any) -> Terms | None:
    """Only where the engine has resolved which class each column stands for."""
    if axes == (1, 1) and labels is BOTH_CLASSES:
        return Terms(
            lambda marks, y_pred: binary_losses(marks, as_numbers(y_pred, "y_pred"), formula)
        )
    if axes == (1, 2) and labels is not None and formula != "hinge":
        return Terms(partial(_multiclass_losses, formula, labels))
    return None


def _multiclass_losses(formula: str, labels: Any, y_true: Any, matrix: Array) -> Array:
    codes = Labels(y_true, "y_true").codes(np.sort(as_classes(labels))).to_array()
    if formula == "log_loss":
        of_true_class = matrix[np.arange(len(codes)), codes]
        return binary_losses(np.broadcast_to(True, len(codes)), of_true_class, formula)
    total = np.zeros(len(codes))
    for code, column in enumerate(matrix.T):
        total += binary_losses(codes == code, column, formula)
    return total / 2 if matrix.shape[1] == 2 else total
