"""Losses relative to those of a model that knows only how common each class is."""

from __future__ import annotations

import math
from typing import Any

from metricore._core.errors import warn
from metricore._core.inputs import Numbers, as_labels, as_numbers, as_weights
from metricore._core.inputs.arrays import is_one_column
from metricore._core.inputs.precision import with_epsilon
from metricore._metrics.probability.losses import either_name
from metricore._metrics.probability.sums import (
    LossSums,
    base_rate_log_loss,
    base_rate_squared_error,
    binary_log_loss_sums,
    log_loss_sums,
    squared_error_sums,
)
from metricore._metrics.probability.targets import BinaryTruth, checked_pos_label


def d2_log_loss_score(
    y_true: Any,
    y_proba: Any = None,
    *,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """The share of log loss explained: ``1 - loss / loss of predicting the base rates``.

    Parameters
    ----------
    y_true, y_proba, sample_weight, labels, y_pred
        As for :func:`log_loss`.

    Returns
    -------
    float
        1 at best, 0 for the base rates, and negative for anything worse. With fewer than two rows
        it is nan, with an ``UndefinedMetricWarning``.

    Examples
    --------
    >>> round(mc.d2_log_loss_score([0, 1], [0.25, 0.75]), 6)  # 1 - log(3/4) / log(1/2)
    0.584963
    """
    y_proba, epsilon = with_epsilon(either_name(y_proba, y_pred))
    probabilities = as_numbers(y_proba, "y_proba")
    if _has_too_few_rows(y_true, probabilities, sample_weight):
        return math.nan
    return finish_d2_log_loss(log_loss_sums(y_true, probabilities, sample_weight, labels, epsilon))


def d2_brier_score(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
) -> float:
    """Brier skill score: ``1 - Brier score / Brier score of predicting the base rates``.

    Parameters
    ----------
    y_true, y_proba, sample_weight, pos_label, labels
        As for :func:`brier_score_loss`.

    Returns
    -------
    float
        1 at best, 0 for the base rates, and negative for anything worse. With fewer than two rows
        it is nan, with an ``UndefinedMetricWarning``. With one class it is -inf, or nan for perfect
        predictions, with a ``RuntimeWarning``.

    Examples
    --------
    >>> mc.d2_brier_score([0, 1], [0.25, 0.75])
    0.75
    """
    pos_label = checked_pos_label(pos_label)
    y_proba, epsilon = with_epsilon(y_proba)
    probabilities = as_numbers(y_proba, "y_proba")
    if _has_too_few_rows(y_true, probabilities, sample_weight):
        return math.nan
    sums = squared_error_sums(y_true, probabilities, sample_weight, pos_label, labels, epsilon)
    return finish_d2_brier(sums)


def normalized_entropy(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
) -> float:
    """Log loss divided by the entropy of the base rates, which is ``1 - d2_log_loss_score``.

    Unlike log loss, it does not fall merely because positives are rarer.

    Parameters
    ----------
    y_true, y_proba, sample_weight, pos_label, labels
        As for :func:`brier_score_loss`.

    Returns
    -------
    float
        0 at best, and 1 for the base rates. If one class has all the weight it is nan, with an
        ``UndefinedMetricWarning``.

    Examples
    --------
    >>> mc.normalized_entropy([0, 0, 0, 1], [0.25, 0.25, 0.25, 0.25])
    1.0
    >>> round(mc.normalized_entropy(["no", "yes"], [0.25, 0.75], pos_label="yes"), 6)
    0.415037
    """
    pos_label = checked_pos_label(pos_label)
    probabilities = as_numbers(y_proba, "y_proba")
    if is_one_column(probabilities):
        target = BinaryTruth(y_true).by_known_pos_label(pos_label)
        sums = binary_log_loss_sums(target, probabilities, as_weights(sample_weight))
    else:
        sums = log_loss_sums(y_true, probabilities, sample_weight, labels)
    return finish_normalized_entropy(sums)


def finish_d2_log_loss(sums: LossSums) -> float:
    return 1 - sums.total / base_rate_log_loss(sums.split_weight(), sums.weight)


def finish_d2_brier(sums: LossSums) -> float:
    base = base_rate_squared_error(sums.split_weight(), sums.weight)
    if base == 0:
        warn("y_true has one class, so D2 divides by a Brier score of zero.", RuntimeWarning)
        return 1 - sums.total * math.inf
    return 1 - sums.total / base


def finish_normalized_entropy(sums: LossSums) -> float:
    split = sums.split_weight()
    if any(inside and outside for inside, outside in split):
        return sums.total / base_rate_log_loss(split, sums.weight)
    warn("y_true has one class, whose entropy is zero, so normalized_entropy is nan.")
    return math.nan


def _has_too_few_rows(y_true: Any, probabilities: Numbers, sample_weight: Any) -> bool:
    """Arguments of unequal length are left for the core to refuse."""
    if probabilities.shape[:1] not in ((0,), (1,)):
        return False
    for other in (as_labels(y_true, "y_true"), as_weights(sample_weight)):
        if other is not None and other.shape[:1] != probabilities.shape[:1]:
            return False
    warn_of_too_few_rows()
    return True


def warn_of_too_few_rows() -> None:
    warn("D2 needs two rows or more, so it is nan.")
