"""Log loss and squared error summed over rows, for a model and for the base rates."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from metricore._core.errors import warn
from metricore._core.inputs import Numbers, as_labels, as_numbers, as_weights
from metricore._core.inputs.arrays import is_one_column
from metricore._core.inputs.precision import FULL_EPSILON
from metricore._metricore import probability as _core
from metricore._metrics.probability import targets
from metricore._metrics.probability.targets import BinaryTarget, BinaryTruth

#: For each class, the weight of its rows and that of all the others.
SplitWeight: TypeAlias = list[tuple[float, float]]


class LossSums(NamedTuple):
    """``split_weight`` is a function because it may take another pass over ``y_true``."""

    total: float
    weight: float
    classes: int
    split_weight: Callable[[], SplitWeight]


def per_weight(total: float, weight: float) -> float:
    if weight == 0:
        raise ZeroDivisionError(
            "sample_weight adds up to zero, so no mean exists. Change the weights."
        )
    return total / weight


def log_loss_sums(
    y_true: Any, y_proba: Any, sample_weight: Any, labels: Any, epsilon: float | None = None
) -> LossSums:
    """``epsilon`` is as from `with_epsilon`."""
    probabilities, weights = as_numbers(y_proba, "y_proba"), as_weights(sample_weight)
    truth = as_labels(y_true, "y_true")
    if not is_one_column(probabilities):
        return _multiclass_sums(
            _core.multiclass_log_loss, truth, probabilities, weights, labels, epsilon
        )
    if is_one_column(truth):
        target = BinaryTruth(truth).by_order(targets.probability_labels(labels), "y_proba")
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


def squared_error_sums(
    y_true: Any,
    y_proba: Any,
    sample_weight: Any,
    pos_label: Any,
    labels: Any,
    epsilon: float | None = None,
) -> LossSums:
    """The squares are summed over classes, both of them for a single column."""
    pos_label = targets.checked_pos_label(pos_label)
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
    return LossSums(total, weight, 2, lambda: [(negative, positive), (positive, negative)])


def _multiclass_sums(
    sum_rows: Callable[
        [Any, Numbers, Numbers | None, float | None], tuple[float, float, int | None]
    ],
    y_true: Any,
    probabilities: Numbers,
    weights: Numbers | None,
    labels: Any,
    epsilon: float | None,
) -> LossSums:
    column = as_labels(y_true, "y_true")
    one_class_per_row = is_one_column(column)
    truth = (
        targets.class_codes(column, targets.probability_labels(labels), probabilities, "y_proba")
        if one_class_per_row
        else targets.indicator(column, labels)
    )
    total, weight, unnormalized_row = sum_rows(truth, probabilities, weights, epsilon)
    warn_of_unnormalized("y_proba", unnormalized_row)

    def split_weight() -> SplitWeight:
        return split_by_class(_core.class_weights(truth, weights), weight, one_class_per_row)

    return LossSums(total, weight, probabilities.shape[1], split_weight)


def split_by_class(inside: list[float], weight: float, one_class_per_row: bool) -> SplitWeight:
    outside = [weight - part for part in inside]
    if one_class_per_row:  # That subtraction cancels if one class has nearly all the weight.
        largest = inside.index(max(inside))
        outside[largest] = math.fsum(inside[:largest] + inside[largest + 1 :])
    return list(zip(inside, outside, strict=True))


def warn_of_unnormalized(name: str, first_row: int | None) -> None:
    if first_row is not None:
        warn(
            f"{name} has rows that do not add up to 1, the first at row {first_row}. They are used "
            "as they are. Divide each row by its sum to make it a distribution.",
            UserWarning,
        )
