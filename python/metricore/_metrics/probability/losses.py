"""Proper scoring rules: log loss and the Brier score."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, Literal

import numpy as np

from metricore._core.errors import check_flag, raise_bad_parameter, warn
from metricore._core.inputs.precision import sklearn_epsilon
from metricore._core.results import per_weight, warned
from metricore._core.thresholding import BOTH_CLASSES
from metricore._metrics.declaration import Sampling, Terms, flag
from metricore._metrics.probability.formulas import (
    ANY_COLUMNS,
    LogitLoss,
    LogLoss,
    declare_loss,
    loss_terms,
    summing,
)
from metricore._metrics.probability.soft_brier import SoftSquaredError, squared_errors
from metricore._metrics.probability.sums import LossSums, log_loss_sums, squared_error_sums


def log_loss(
    y_true: Any,
    y_proba: Any = None,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """Cross-entropy: the mean of ``-log(p)``, where ``p`` is the true class's probability.

    ``p`` is first clipped to ``[eps, 1 - eps]``. As in scikit-learn, ``eps`` is the machine epsilon
    of ``y_proba``'s NumPy dtype, and float64's for any other container. The named metric
    "log_loss" always takes float64's.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, classes)
        A class per row, or a matrix in which 1 marks the true classes and 0 the others.
    y_proba : array-like of shape (rows,) or (rows, classes)
        A column for each class in sorted order, or one column for the greater of two classes.
    normalize : bool, default=True
        False gives the sum in place of the mean.
    sample_weight : array-like of shape (rows,), optional
    labels : array-like, optional
        All classes, sorted. Needed where ``y_true`` lacks some.
    y_pred : array-like
        The former name of ``y_proba``. Using it gives a ``FutureWarning``.

    Returns
    -------
    float
        In nats. Lower is better.

    Notes
    -----
    A certain mistake costs 36.04 with float64's epsilon. For a NumPy array or a plain pandas column
    of float32 it costs 15.94, and of float16 6.93. For soft targets, or for no clipping, use
    `losses.cross_entropy`.

    A probability outside [0, 1], a NaN or an infinity is an error. Rows that do not add up to 1 are
    used as they are, with a warning. The functions that scikit-learn also has take its tolerance,
    the square root of the dtype's machine epsilon. The other functions and the named metrics allow
    for rounding: a row may be 0.015 from 1, and 0.0005 more for each column.

    Differences from scikit-learn 1.9, which also hold for the Brier score and the D2 scores:

    - Predictions of float32 or float16 are computed in float64. scikit-learn computes in their own
      type.
    - A tiny probability in a negative row keeps its digits in the log loss. scikit-learn rounds
      ``1 - p`` first.
    - A matrix ``y_true`` with values other than 0 and 1 raises ``ValueError``. scikit-learn accepts
      any two values.
    - A ``y_true`` of two columns that is not one-hot, beside one column of probabilities, raises
      ``ValueError``. scikit-learn gives a number.
    - Predictions given as text, such as "0.5", raise ``ValueError``. scikit-learn parses them.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.log_loss([0, 1, 1], [0.5, 0.5, 0.25]), 6)  # 4/3 * log(2)
    0.924196
    >>> round(mc.log_loss(["b", "a"], [[0.2, 0.5, 0.3], [0.5, 0.1, 0.4]], labels=list("abc")), 6)
    0.693147
    """
    normalize = check_flag("normalize", normalize)
    y_proba = either_name(y_proba, y_pred)
    sums = log_loss_sums(y_true, y_proba, sample_weight, labels, sklearn_epsilon(y_proba))
    return _finish_log_loss(sums if type(sums) is LossSums else warned(sums), normalize)


def _finish_log_loss(sums: LossSums, normalize: bool) -> float:
    return per_weight(sums.total, sums.weight) if normalize else sums.total


def _kernel(formula: str, labels: Any, normalize: bool = True, scale_by_half: Any = "auto") -> Any:
    is_plain = normalize and scale_by_half == "auto" and (labels is None or labels is BOTH_CLASSES)
    return ("binary", formula) if is_plain else None


declare_loss(
    "log_loss",
    log_loss,
    "-mean(log(p_true))",
    lambda labels: summing(LogLoss(labels)),
    _finish_log_loss,
    checks={"normalize": flag("normalize")},
    aliases=("logloss", "bce"),
    kernel=partial(_kernel, "log_loss"),
    logit_need=lambda labels: summing(LogitLoss(labels)),
    sampling=Sampling(partial(loss_terms, "log_loss"), border_loss=math.log(2)),
    **ANY_COLUMNS,
)


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | Literal["auto"] = "auto",
) -> float:
    """Brier score: the mean over rows of ``sum((y - p) ** 2)`` over classes, ``y`` being 0 or 1.

    Like scikit-learn's, this function takes only classes. ``metric("brier")`` also takes soft
    targets, such as 0.5 for a draw.

    Parameters
    ----------
    y_true : array-like of shape (rows,) or (rows, classes)
        A class per row or, beside a matrix of probabilities, a matrix of 0 and 1.
    y_proba : array-like of shape (rows,) or (rows, classes)
        One column for the class ``pos_label``, or a column for each class in sorted order.
    sample_weight : array-like of shape (rows,), optional
    pos_label : int, float, bool or str, optional
        For one column. By default the greater number; strings have no default. A lone class is
        positive unless it is 0 or -1. As in scikit-learn, a value that is neither of two classes
        makes every row negative.
    labels : array-like, optional
        For several columns: all classes, sorted. Needed where ``y_true`` lacks some.
    scale_by_half : bool or "auto", default="auto"
        Halving brings the range from [0, 2] to [0, 1]. "auto" does so for two classes, which
        gives the familiar mean of ``(y - p) ** 2`` for the positive class.

    Returns
    -------
    float
        Lower is better.

    Notes
    -----
    For ``metric("brier")``, a fraction in ``y_true`` is always the probability of the class 1, and
    never a class. It is an error beside ``pos_label``, or beside a class other than 0 and 1. With a
    column of probabilities for each class, ``y_true`` may be a matrix of such shares.

    `log_loss` describes the checks of probabilities, and the differences from scikit-learn.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.brier_score_loss([0, 1], [0.5, 0.75])
    0.15625
    >>> mc.brier_score_loss([2], [[0.25, 0.25, 0.5]], labels=[0, 1, 2])
    0.375
    """
    _check_scale(scale_by_half)
    epsilon = sklearn_epsilon(y_proba)
    sums = squared_error_sums(y_true, y_proba, sample_weight, pos_label, labels, epsilon)
    return _finish_brier(sums if type(sums) is LossSums else warned(sums), scale_by_half)


def _finish_brier(sums: LossSums, scale_by_half: bool | Literal["auto"]) -> float:
    score = per_weight(sums.total, sums.weight)
    is_halved = sums.classes == 2 if isinstance(scale_by_half, str) else scale_by_half
    return score / 2 if is_halved else score


def _check_scale(scale_by_half: Any) -> None:
    is_auto = isinstance(scale_by_half, str) and scale_by_half == "auto"
    if not (is_auto or isinstance(scale_by_half, bool | np.bool_)):
        raise_bad_parameter("scale_by_half", scale_by_half, "True, False or 'auto'")


def _brier_terms(axes: tuple[int, int], labels: Any, scale_by_half: Any) -> Terms | None:
    if scale_by_half != "auto":
        return None
    if axes == (1, 1) and labels is None:
        return Terms(squared_errors)
    return loss_terms("squared_error", axes, labels)


declare_loss(
    "brier_score",
    brier_score_loss,
    "mean((y - p)^2)",
    lambda labels: summing(SoftSquaredError(labels)),
    _finish_brier,
    range=(0, 2),
    checks={"scale_by_half": _check_scale},
    aliases=("brier",),
    kernel=partial(_kernel, "squared_error"),
    sampling=Sampling(_brier_terms, border_loss=0.25),
    takes_soft_targets=True,
    **ANY_COLUMNS,
)


def either_name(y_proba: Any, y_pred: Any) -> Any:
    """The probabilities, under whichever of their two names they were passed."""
    if isinstance(y_pred, str) and y_pred == "deprecated":
        return y_proba
    if y_proba is not None:
        raise ValueError("y_pred is the former name of y_proba, and both are given. Drop y_pred.")
    warn("y_pred is now called y_proba, and scikit-learn 1.11 drops the old name.", FutureWarning)
    return y_pred
