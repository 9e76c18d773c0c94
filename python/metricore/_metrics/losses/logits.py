"""Losses of logits. None forms a probability first, so logits of any size are safe."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from metricore._core.errors import raise_bad_parameter
from metricore._core.inputs import Numbers, as_numbers
from metricore._core.inputs.arrays import is_one_column
from metricore._metricore import losses as _core
from metricore._metrics.losses.arguments import (
    LOGISTIC,
    Formula,
    Loss,
    Reduction,
    as_matrix,
    check_gamma,
    class_positions,
    request,
    signs,
)
from metricore._metrics.losses.family import COLUMNS_IN_ANY_ORDER, declare_training_loss


def logistic(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, reduction: Reduction = "mean"
) -> Loss:
    """The sigmoid cross-entropy, ``log(1 + exp(-y * score))``, where ``y`` is -1 or 1.

    Parameters
    ----------
    y_true, y_score, sample_weight, reduction
        As for `hinge`.

    Returns
    -------
    float, or ndarray of shape (rows,) with ``reduction="none"``

    Examples
    --------
    >>> import metricore as mc
    >>> mc.losses.logistic([1, 0], [0.0, 5000.0], reduction="none").round(4).tolist()
    [0.6931, 5000.0]
    """
    return LOGISTIC.loss(signs(y_true), y_score, sample_weight, reduction)


declare_training_loss(
    "logistic_loss",
    logistic,
    "mean(log(1 + exp(-margin)))",
    math.log(2),
    aliases=("sigmoid_loss",),
    takes_cells=True,
)


def softmax(
    y_true: Any,
    y_score: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    reduction: Reduction = "mean",
) -> Loss:
    """The multiclass cross-entropy of logits: their log-sum-exp, less the true class's.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Column numbers, or strings, whose columns are in sorted order.
    y_score : array-like of shape (rows, classes)
        Logits. -inf masks a class, and the loss is infinite where that is the true one.
    labels : array-like of shape (classes,), optional
        The class of each column, for any other ``y_true``.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    reduction : {"mean", "sum", "none"}
        As for `hinge`.

    Returns
    -------
    float, or ndarray of shape (rows,) with ``reduction="none"``

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.losses.softmax([2, 0], [[0.0, 1.0, 3.0], [1000.0, 1000.0, 0.0]]), 4)
    0.4315
    """
    logits = as_matrix(y_score, "y_score", 2, "a column for each class, or use logistic")
    codes = class_positions(y_true, labels, logits.shape[1], "y_score", y_score)
    return _core.multiclass_focal(codes, logits, 0.0, [], request(sample_weight, reduction))[0]


declare_training_loss(
    "softmax_loss", softmax, "-mean(log(p_true))", math.log(2), **COLUMNS_IN_ANY_ORDER
)


def focal(
    y_true: Any,
    y_score: Any,
    *,
    gamma: float = 2.0,
    alpha: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    reduction: Reduction = "mean",
) -> Loss:
    """The focal loss, ``-alpha_t * (1 - p_t) ** gamma * log(p_t)``.

    ``p_t`` is the probability of the true class, by the sigmoid of one column of logits or the
    softmax of several.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        As for `logistic` or for `softmax`.
    y_score : array-like of shape (rows,) or (rows, classes)
        Logits, not probabilities.
    gamma : float from 0 to 100
        How far easy rows are turned down. At 0 they are not.
    alpha : float or array-like of shape (classes,), optional
        For one column, the weight of positive rows; negative ones get ``1 - alpha``. For several, a
        weight for each. It is no part of the total weight that a mean divides by. In contrast,
        torch's ``cross_entropy(weight=...)`` divides by its class weights.
    labels : array-like, optional
        The class of each column. For one column, the negative class and then the positive one.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    reduction : {"mean", "sum", "none"}
        As for `hinge`.

    Returns
    -------
    float, or ndarray of shape (rows,) with ``reduction="none"``

    Examples
    --------
    >>> import metricore as mc
    >>> mc.losses.focal([1, 0], [0.0, 0.0], alpha=0.25, reduction="none").round(4)
    array([0.0433, 0.13  ])
    """
    logits = as_numbers(y_score, "y_score")
    if is_one_column(logits):
        formula = Formula.focal(gamma, alpha)
        return formula.loss(signs(y_true, labels), logits, sample_weight, reduction)
    logits = as_matrix(logits, "y_score", 2, "a column for each class, or a single column")
    codes = class_positions(y_true, labels, logits.shape[1], "y_score", y_score)
    wanted = request(sample_weight, reduction)
    return _core.multiclass_focal(
        codes, logits, check_gamma(gamma), class_alphas(alpha, logits), wanted
    )[0]


declare_training_loss(
    "focal_loss", focal, "-mean((1 - p_true)^gamma * log(p_true))", **COLUMNS_IN_ANY_ORDER
)


def class_alphas(alpha: Any, logits: Numbers) -> list[float]:
    if alpha is None:
        return []
    weights = np.asarray(alpha if np.isscalar(alpha) else as_numbers(alpha, "alpha"))
    if weights.shape != logits.shape[1:] or not np.all((weights >= 0) & np.isfinite(weights)):
        expected = f"a weight of at least 0 for each of the {logits.shape[1]} classes"
        raise_bad_parameter("alpha", alpha, expected)
    return [float(weight) for weight in weights]
