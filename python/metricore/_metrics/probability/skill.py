"""Losses relative to those of a model that knows only how common each class is."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from metricore._core.binary_target import BinaryTruth
from metricore._core.inputs import as_numbers, as_weights
from metricore._core.inputs.arrays import is_one_column
from metricore._core.inputs.precision import sklearn_epsilon
from metricore._core.positive import checked_pos_label
from metricore._core.results import Diagnostic, Result, diagnosed, then, undefined, warned
from metricore._metrics.declaration import Sampling
from metricore._metrics.probability.formulas import (
    ANY_COLUMNS,
    LogitLoss,
    LogLoss,
    OfPositiveClass,
    SquaredError,
    declare_loss,
    declare_probability,
    has_too_few_rows,
    summing,
)
from metricore._metrics.probability.losses import either_name
from metricore._metrics.probability.sums import (
    LossSums,
    base_rate_log_loss,
    base_rate_squared_error,
    binary_log_loss_sums,
    log_loss_sums,
    squared_error_sums,
)

_TOO_FEW_ROWS = undefined("D2 needs two rows or more, so it is nan.")
_declare_d2 = partial(
    declare_probability, higher_is_better=True, range=(-math.inf, 1), **ANY_COLUMNS
)


def _d2_need(kind: type[LogLoss], labels: Any) -> Any:
    formula = kind(labels, has_baseline=True)
    formula.of_one_row = _TOO_FEW_ROWS
    return summing(formula)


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
    >>> import metricore as mc
    >>> round(mc.d2_log_loss_score([0, 1], [0.25, 0.75]), 6)  # 1 - log(3/4) / log(1/2)
    0.584963
    """
    y_proba = either_name(y_proba, y_pred)
    probabilities = as_numbers(y_proba, "y_proba")
    if has_too_few_rows(y_true, probabilities, sample_weight):
        return float(warned(_TOO_FEW_ROWS))
    sums = log_loss_sums(y_true, probabilities, sample_weight, labels, sklearn_epsilon(y_proba))
    return _finish_d2_log_loss(warned(sums))


def _finish_d2_log_loss(sums: LossSums) -> float:
    return 1 - sums.total / base_rate_log_loss(sums.split_weight(), sums.weight)


_declare_d2(
    "d2_log_loss_score",
    d2_log_loss_score,
    "1 - log_loss / baseline(log_loss)",
    partial(_d2_need, LogLoss),
    _finish_d2_log_loss,
    logit_need=partial(_d2_need, LogitLoss),
)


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
    >>> import metricore as mc
    >>> mc.d2_brier_score([0, 1], [0.25, 0.75])
    0.75
    """
    pos_label, epsilon = checked_pos_label(pos_label), sklearn_epsilon(y_proba)
    probabilities = as_numbers(y_proba, "y_proba")
    if has_too_few_rows(y_true, probabilities, sample_weight):
        return float(warned(_TOO_FEW_ROWS))
    sums = squared_error_sums(y_true, probabilities, sample_weight, pos_label, labels, epsilon)
    return float(warned(then(sums, _finish_d2_brier)))


def _finish_d2_brier(sums: LossSums) -> Result:
    base = base_rate_squared_error(sums.split_weight(), sums.weight)
    if base != 0:
        return 1 - sums.total / base
    text = "y_true has one class, so D2 divides by a Brier score of zero."
    return diagnosed(1 - sums.total * math.inf, Diagnostic(text, RuntimeWarning))


_declare_d2(
    "d2_brier_score",
    d2_brier_score,
    "1 - brier_score / baseline(brier_score)",
    partial(_d2_need, SquaredError),
    _finish_d2_brier,
)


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
        As for :func:`brier_score_loss`. But a ``pos_label`` that is neither of two classes is an
        error.

    Returns
    -------
    float
        0 at best, and 1 for the base rates. If one class has all the weight it is nan, with an
        ``UndefinedMetricWarning``.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.normalized_entropy([0, 0, 0, 1], [0.25, 0.25, 0.25, 0.25])
    1.0
    >>> round(mc.normalized_entropy(["no", "yes"], [0.25, 0.75], pos_label="yes"), 6)
    0.415037
    """
    sums = _entropy_sums(y_true, y_proba, sample_weight, checked_pos_label(pos_label), labels)
    return float(warned(then(sums, _finish_normalized_entropy)))


def _entropy_sums(y_true: Any, y_proba: Any, weights: Any, pos_label: Any, labels: Any) -> Result:
    probabilities = as_numbers(y_proba, "y_proba")
    if not is_one_column(probabilities):
        return log_loss_sums(y_true, probabilities, weights, labels)
    target = BinaryTruth(y_true).by_known_pos_label(pos_label)
    return binary_log_loss_sums(target, probabilities, as_weights(weights))


class _Entropy(OfPositiveClass, LogLoss):
    def loss(self, y_true: Any, y_pred: Any, weights: Any, labels: Any, positive: Any) -> Result:
        return _entropy_sums(y_true, y_pred, weights, positive, labels)


def _finish_normalized_entropy(sums: LossSums) -> Result:
    split = sums.split_weight()
    if any(inside and outside for inside, outside in split):
        return sums.total / base_rate_log_loss(split, sums.weight)
    return undefined("y_true has one class, whose entropy is zero, so normalized_entropy is nan.")


declare_loss(
    "normalized_entropy",
    normalized_entropy,
    "log_loss / baseline(log_loss)",
    lambda labels: summing(_Entropy(labels, has_baseline=True)),
    _finish_normalized_entropy,
    sampling=Sampling(rests_on="classes"),
    logit_need=lambda labels: summing(LogitLoss(labels, has_baseline=True)),
    **ANY_COLUMNS,
)
