"""The Brier score as the named metric has it: of classes, or of soft targets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.binary_target import higher_class
from metricore._core.columns import Column, is_matrix
from metricore._core.inputs import as_labels, as_numbers, as_weights
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.results import Result
from metricore._core.soft_targets import as_soft_targets
from metricore._core.two_classes import TwoClasses
from metricore._metricore import probability as _core
from metricore._metricore.regression import row_losses
from metricore._metrics.probability.formulas import SquaredError
from metricore._metrics.probability.sums import LossSums, noting_unnormalized
from metricore._metrics.probability.targets import require_no_labels
from metricore._statistics.domain import Allowed

if TYPE_CHECKING:
    from metricore._statistics.bounded import Metadata


class SoftSquaredError(SquaredError):
    """Soft targets count as both the classes 0 and 1, so no other class can join them."""

    def loss(self, y_true: Any, y_pred: Any, weights: Any, labels: Any, positive: Any) -> Result:
        truth, predicted = as_labels(y_true, "y_true"), as_numbers(y_pred, "y_proba")
        if is_one_column(predicted) and (shares := as_soft_targets(truth)) is not None:
            total, weight = _core.soft_squared_error(shares, predicted, as_weights(weights))
            return LossSums(2 * total, weight, 2, list)
        if isinstance(truth, np.ndarray) and is_matrix(truth) and truth.shape == predicted.shape:
            require_no_labels(labels)
            *sums, row = _core.multiclass_squared_error(truth, predicted, as_weights(weights), None)
            return noting_unnormalized(
                LossSums(sums[0], sums[1], truth.shape[1], list), "y_proba", row
            )
        return super().loss(truth, predicted, weights, labels, positive)

    def classes_in(self, y_true: Column, metadata: Metadata) -> Sequence[Any] | Array:
        if metadata.predicted_columns == 1 and as_soft_targets(y_true) is not None:
            return [0, 1]
        return super().classes_in(y_true, metadata)

    def further_truth(self, classes: Array, metadata: Metadata) -> Allowed:
        is_soft = metadata.predicted_columns == 1 and classes.tolist() == [0, 1]
        return Allowed(0, 1) if is_soft else super().further_truth(classes, metadata)


def squared_errors(y_true: Any, y_pred: Any) -> Array:
    """Of each row, where the prediction is one column."""
    if (targets := as_soft_targets(y_true)) is None:
        found = TwoClasses(y_true)
        targets = found.marks(higher_class(found.classes))
    return row_losses(targets, as_numbers(y_pred, "y_pred"), "squared", 0)
