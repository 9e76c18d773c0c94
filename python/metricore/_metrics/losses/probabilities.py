"""Losses of probabilities. Nothing is clipped, so a certain mistake costs infinity."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.binary_target import BinaryTarget
from metricore._core.columns import Column
from metricore._core.inputs import Coded, Numbers, as_labels, as_numbers
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.results import Result, warned
from metricore._metricore import losses as _core
from metricore._metricore.labels import first_two_classes
from metricore._metrics.losses.arguments import (
    Loss,
    Reduction,
    as_matrix,
    class_positions,
    request,
    signs,
)
from metricore._metrics.losses.family import (
    COLUMNS_IN_ANY_ORDER,
    TrainingLoss,
    declare_training_loss,
)
from metricore._metrics.losses.logits import softmax
from metricore._metrics.probability.formulas import summing
from metricore._metrics.probability.sums import noting_unnormalized
from metricore._metrics.probability.targets import require_no_labels
from metricore._statistics.domain import Allowed

if TYPE_CHECKING:
    from metricore._statistics.bounded import Metadata


def cross_entropy(
    y_true: Any,
    y_proba: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    reduction: Reduction = "mean",
) -> Loss:
    """The cross-entropy of probabilities: over the classes, the sum of ``-y * log(p)``.

    Unlike `metricore.log_loss`, it takes soft targets and does not clip.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, classes)
        Classes as for `logistic` or `softmax`, or probabilities in the shape of ``y_proba``.
    y_proba : array-like of shape (rows,) or (rows, classes)
        One column is the probability of the positive class.
    labels : array-like, optional
        The class of each column. For one column, the negative class and then the positive one.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    reduction : {"mean", "sum", "none"}
        As for `hinge`.

    Returns
    -------
    float, or ndarray of shape (rows,) with ``reduction="none"``

    Notes
    -----
    ``0 * log(0)`` is 0, and a probability of 0 for something that can happen costs infinity. Rows
    that do not add up to 1 are used as they are, with a warning.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.losses.cross_entropy([1, 0.9, 0, 1], [0.5, 0.9, 0, 0], reduction="none").round(4)
    array([0.6931, 0.3251, 0.    ,    inf])
    """
    return warned(_cross_entropy(y_true, y_proba, labels, sample_weight, reduction))


def _cross_entropy(
    y_true: Any,
    y_proba: Any,
    labels: Any = None,
    sample_weight: Any = None,
    reduction: Reduction = "mean",
) -> Result:
    truth, predicted = as_labels(y_true, "y_true"), as_numbers(y_proba, "y_proba")
    wanted = request(sample_weight, reduction)
    if is_one_column(predicted):
        return _core.binary_cross_entropy(soft_target(truth, labels), predicted, wanted)[0]
    predicted = as_matrix(predicted, "y_proba", 2, "a column for each class, or a single column")
    if is_one_column(truth):
        codes = class_positions(truth, labels, predicted.shape[1], "y_proba", y_proba)
        return _with_diagnostics(*_core.class_cross_entropy(codes, predicted, wanted))
    require_no_labels(labels)
    return _with_diagnostics(
        *_core.soft_cross_entropy(as_numbers(truth, "y_true"), predicted, wanted)
    )


def _cross_entropy_of_logits(
    y_true: Any,
    y_score: Any,
    labels: Any = None,
    sample_weight: Any = None,
    reduction: Reduction = "mean",
) -> Loss:
    if not is_one_column(logits := as_numbers(y_score, "y_score")):
        return softmax(
            y_true, logits, labels=labels, sample_weight=sample_weight, reduction=reduction
        )
    wanted = request(sample_weight, reduction)
    return _core.logit_cross_entropy(soft_target(y_true, labels), logits, wanted)[0]


class _CrossEntropy(TrainingLoss):
    def classes_in(self, y_true: Column, metadata: Metadata) -> Sequence[Any] | Array:
        """Soft targets count as the class 0, which is enough to keep them apart from -1."""
        if metadata.predicted_columns > 1 or isinstance(soft_target(y_true, self.labels), tuple):
            return super().classes_in(y_true, metadata)
        return [1] if first_two_classes(as_numbers(y_true, "y_true")) == (1, 1) else [0]

    def further_truth(self, classes: Array, metadata: Metadata) -> Allowed:
        is_soft = metadata.predicted_columns == 1 and self.labels is None and 0 in classes
        return Allowed(0, 1) if is_soft else super().further_truth(classes, metadata)


declare_training_loss(
    "cross_entropy",
    cross_entropy,
    "-mean(y * log(p) + (1 - y) * log(1 - p))",
    math.log(2),
    partial(_CrossEntropy, _cross_entropy),
    input="probabilities",
    logit_need=lambda **options: summing(_CrossEntropy(_cross_entropy_of_logits, options)),
    takes_soft_targets=True,
    takes_indicators=True,
    **COLUMNS_IN_ANY_ORDER,
)


def kl_divergence(
    y_true: Any, y_proba: Any, *, sample_weight: Any = None, reduction: Reduction = "mean"
) -> Loss:
    """The Kullback-Leibler divergence of each row: the sum of ``p * log(p / q)``.

    A term is 0 where ``p`` is, and infinite where only ``q`` is.

    Parameters
    ----------
    y_true, y_proba : array-like of shape (rows, classes)
        The distributions ``p`` and ``q``. A 1-D array is one distribution, so one row.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    reduction : {"mean", "sum", "none"}
        As for `hinge`.

    Returns
    -------
    float, or ndarray of shape (rows,) with ``reduction="none"``

    Notes
    -----
    Rows that do not add up to 1 are used as they are, with a warning.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.losses.kl_divergence([0.5, 0.5, 0], [0.25, 0.5, 0.25]), 4)
    0.3466
    """
    p, q = _as_rows(y_true, "y_true"), _as_rows(y_proba, "y_proba")
    return warned(_with_diagnostics(*_core.kl_divergence(p, q, request(sample_weight, reduction))))


def soft_target(y_true: Any, labels: Any = None) -> BinaryTarget | Numbers:
    """The probability that each row is positive. 0 and 1 are such already; -1 and 1 are not."""
    truth = as_labels(y_true, "y_true")
    if labels is not None or (isinstance(truth, Coded) and str in map(type, truth.values)):
        return signs(truth, labels)
    shares = as_numbers(truth, "y_true")
    return signs(shares) if first_two_classes(shares)[0] == -1 else shares


def _as_rows(values: Any, name: str) -> Numbers:
    numbers = as_numbers(values, name)
    return np.asarray(numbers)[np.newaxis] if numbers.ndim == 1 else numbers


def _with_diagnostics(loss: Loss, truth_row: int | None, prediction_row: int | None) -> Result:
    return noting_unnormalized(
        noting_unnormalized(loss, "y_proba", prediction_row), "y_true", truth_row
    )
