"""Log loss and squared error summed over rows, for a model and for the base rates."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from metricore._core.binary_target import BinaryTarget, BinaryTruth
from metricore._core.inputs import Numbers, as_labels, as_numbers, as_weights
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.inputs.precision import FULL_EPSILON
from metricore._core.labels import Labels
from metricore._core.positive import checked_pos_label
from metricore._core.results import Diagnostic, Result, diagnosed, per_weight
from metricore._metricore import losses as _losses
from metricore._metricore import probability as _core
from metricore._metrics.losses.arguments import LOGISTIC, Reducing
from metricore._metrics.probability import targets

#: For each class, the weight of its rows and that of all the others.
SplitWeight: TypeAlias = list[tuple[float, float]]


class LossSums(NamedTuple):
    """``split_weight`` is a function because it may take another pass over ``y_true``."""

    total: float
    weight: float
    classes: int
    split_weight: Callable[[], SplitWeight]


def log_loss_sums(
    y_true: Any, y_proba: Any, sample_weight: Any, labels: Any, epsilon: float | None = None
) -> Result:
    """`LossSums`. ``epsilon`` is scikit-learn's for the input's type, or None for our own rule."""
    probabilities, weights = as_numbers(y_proba, "y_proba"), as_weights(sample_weight)
    truth = as_labels(y_true, "y_true")
    if not is_one_column(probabilities):
        return _multiclass_sums(
            _core.multiclass_log_loss, truth, probabilities, weights, labels, epsilon
        )
    if is_one_column(truth) and labels is None:
        target = BinaryTruth(truth).by_order(None, "y_proba")
    elif is_one_column(truth):
        found = BinaryTruth(truth)
        return targets.with_sorted_labels(
            labels,
            lambda own: binary_log_loss_sums(
                found.by_order(own, "y_proba"), probabilities, weights, epsilon
            ),
        )
    else:
        target = targets.second_of_two(targets.indicator(truth, labels))
    return binary_log_loss_sums(target, probabilities, weights, epsilon)


def binary_log_loss_sums(
    target: BinaryTarget,
    probabilities: Numbers,
    weights: Numbers | None,
    epsilon: float | None = None,
) -> LossSums:
    sums = _core.binary_log_loss(target, probabilities, weights, epsilon or FULL_EPSILON)
    return _binary_sums(*sums)


def logit_loss_sums(
    y_true: Any, logits: Numbers, weights: Numbers | None, listed: Array | None
) -> LossSums:
    """``listed`` are the sorted classes of the columns, or the two of a single one."""
    request: Reducing = weights, "sum"
    if is_one_column(logits):
        target = BinaryTruth(y_true).by_order(listed, "y_pred")
        total, classes = _losses.margin_loss(LOGISTIC, target, logits, request)[0], 2
    else:
        codes = targets.class_codes(y_true, listed, logits, "y_pred")
        total, classes = _losses.multiclass_focal(codes, logits, 0, [], request)[0], logits.shape[1]
    weight = len(logits) if weights is None else float(np.sum(weights, dtype=np.float64))

    def split_weight() -> SplitWeight:
        inside = _core.class_weights(Labels(y_true, "y_true").codes(listed), weights)
        return weights_by_class(inside, weight, True)

    return LossSums(total, weight, classes, split_weight)


def squared_error_sums(
    y_true: Any,
    y_proba: Any,
    sample_weight: Any,
    pos_label: Any,
    labels: Any,
    epsilon: float | None = None,
) -> Result:
    """The squares are summed over classes, both of them for a single column."""
    pos_label = checked_pos_label(pos_label)
    probabilities, weights = as_numbers(y_proba, "y_proba"), as_weights(sample_weight)
    if not is_one_column(probabilities):
        sum_rows = _core.multiclass_squared_error
        return _multiclass_sums(sum_rows, y_true, probabilities, weights, labels, epsilon)
    target = BinaryTruth(y_true).by_pos_label(pos_label)
    total, *rest = _core.binary_squared_error(target, probabilities, weights, "y_proba")
    return _binary_sums(2 * total, *rest)


def base_rate_log_loss(split: SplitWeight, weight: float) -> float:
    """The total for a model that predicts each class's share of the weight, clipped like any."""

    def loss(inside: float, outside: float) -> float:
        share = per_weight(inside, weight)
        if share > 0.5:
            return -math.log1p(-max(outside / weight, FULL_EPSILON))
        return -math.log(max(share, FULL_EPSILON))

    return math.fsum(inside * loss(inside, outside) for inside, outside in split)


def base_rate_squared_error(split: SplitWeight, weight: float) -> float:
    return math.fsum(inside * per_weight(outside, weight) for inside, outside in split)


def _binary_sums(total: float, weight: float, negative: float, positive: float) -> LossSums:
    fields = total, weight, 2, lambda: [(negative, positive), (positive, negative)]
    return tuple.__new__(LossSums, fields)  # Twice as quick as the constructor.


def _multiclass_sums(
    sum_rows: Callable[
        [Any, Numbers, Numbers | None, float | None], tuple[float, float, int | None]
    ],
    y_true: Any,
    probabilities: Numbers,
    weights: Numbers | None,
    labels: Any,
    epsilon: float | None,
) -> Result:
    column = as_labels(y_true, "y_true")
    one_class_per_row = is_one_column(column)

    def add_up(truth: Any) -> Result:
        total, weight, unnormalized_row = sum_rows(truth, probabilities, weights, epsilon)

        def split_weight() -> SplitWeight:
            return weights_by_class(_core.class_weights(truth, weights), weight, one_class_per_row)

        sums = LossSums(total, weight, probabilities.shape[1], split_weight)
        return noting_unnormalized(sums, "y_proba", unnormalized_row)

    if not one_class_per_row:
        return add_up(targets.indicator(column, labels))
    return targets.with_sorted_labels(
        labels, lambda own: add_up(targets.class_codes(column, own, probabilities, "y_proba"))
    )


def weights_by_class(inside: list[float], weight: float, one_class_per_row: bool) -> SplitWeight:
    outside = [weight - part for part in inside]
    if one_class_per_row:  # That subtraction cancels if one class has nearly all the weight.
        largest = inside.index(max(inside))
        outside[largest] = math.fsum(inside[:largest] + inside[largest + 1 :])
    return list(zip(inside, outside, strict=True))


def noting_unnormalized(result: Result, name: str, first_row: int | None) -> Result:
    if first_row is None:
        return result
    text = (
        f"{name} has rows that do not add up to 1, the first at row {{row}}. They are used "
        "as they are. Divide each row by its sum to make it a distribution."
    )
    return diagnosed(result, Diagnostic(text, row=first_row))
