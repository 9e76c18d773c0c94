"""The zero-one loss, and the losses of the margin that stand in for it."""

from __future__ import annotations

import math
from typing import Any

from metricore._core.errors import check_real
from metricore._core.inputs import as_numbers
from metricore._core.labels import Labels, is_text, union
from metricore._metricore import losses as _core
from metricore._metrics.losses.arguments import (
    EXPONENTIAL,
    HINGE,
    PERCEPTRON,
    Formula,
    Loss,
    Reduction,
    request,
    signs,
)
from metricore._metrics.losses.family import declare_training_loss


def zero_one(
    y_true: Any,
    y_pred: Any,
    *,
    tolerance: float | None = None,
    sample_weight: Any = None,
    reduction: Reduction = "mean",
) -> Loss:
    """1 where the prediction differs from the truth, and 0 elsewhere.

    The named metric "zero_one_loss" is `metricore.zero_one_loss`, which keeps scikit-learn's
    conventions.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        Class labels or, with a tolerance, any numbers.
    tolerance : float, optional
        Numbers differ where ``abs(y_true - y_pred) > tolerance``.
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
    >>> mc.losses.zero_one(["cat", "dog"], ["cat", "cat"])
    0.5
    >>> mc.losses.zero_one([1.0, 2.0, 3.0], [1.25, 2.5, 4.0], tolerance=0.5, reduction="none")
    array([0., 0., 1.])
    """
    wanted = request(sample_weight, reduction)
    if tolerance is not None:
        limit = check_real("tolerance", tolerance, 0, math.inf, "[)")
        values = as_numbers(y_true, "y_true"), as_numbers(y_pred, "y_pred")
        return _core.number_misses(*values, limit, wanted)[0]
    truth, prediction = Labels(y_true, "y_true"), Labels(y_pred, "y_pred")
    for column in (truth, prediction):
        if column.kind == "continuous":
            raise ValueError(
                f"{column.name} holds fractions, which are no class labels. Threshold scores "
                "first, or pass a tolerance, which may be 0."
            )
        column.require_classes()
    if is_text(truth.classes) != is_text(prediction.classes):
        raise ValueError("One of y_true and y_pred holds text, the other numbers. Use one type.")
    classes = union(truth.classes, prediction.classes)
    return _core.label_misses(truth.codes(classes), prediction.codes(classes), wanted)[0]


def perceptron(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, reduction: Reduction = "mean"
) -> Loss:
    """The perceptron loss, ``max(0, -y * score)``.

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
    >>> mc.losses.perceptron([1, -1], [2.0, 0.5])
    0.25
    """
    return PERCEPTRON.loss(signs(y_true), y_score, sample_weight, reduction)


declare_training_loss("perceptron_loss", perceptron, "mean(max(0, -margin))")


def hinge(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, reduction: Reduction = "mean"
) -> Loss:
    """The hinge loss, ``max(0, 1 - y * score)``, where ``y`` is -1 or 1.

    The named metric "hinge_loss" is `metricore.hinge_loss`, which keeps scikit-learn's conventions.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        -1 and 1, or 0 and 1.
    y_score : array-like of shape (rows,)
        Raw scores, positive for the class 1.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    reduction : {"mean", "sum", "none"}
        Give the weighted mean, the weighted sum, or each row's loss times its weight.

    Returns
    -------
    float, or ndarray of shape (rows,) with ``reduction="none"``

    Examples
    --------
    >>> import metricore as mc
    >>> mc.losses.hinge([1, 1, -1], [2.0, 0.25, 0.5], reduction="none")
    array([0.  , 0.75, 1.5 ])
    """
    return HINGE.loss(signs(y_true), y_score, sample_weight, reduction)


def ramp(
    y_true: Any,
    y_score: Any,
    *,
    cut: float = -1.0,
    sample_weight: Any = None,
    reduction: Reduction = "mean",
) -> Loss:
    """The hinge loss with a cap, ``min(1 - cut, max(0, 1 - y * score))``.

    Parameters
    ----------
    y_true, y_score, sample_weight, reduction
        As for `hinge`.
    cut : float below 1, default=-1
        A margin below this costs no more than this one does.

    Returns
    -------
    float, or ndarray of shape (rows,) with ``reduction="none"``

    Examples
    --------
    >>> import metricore as mc
    >>> mc.losses.ramp([1, 1], [0.5, -30.0], reduction="none")
    array([0.5, 2. ])
    """
    return Formula.ramp(cut).loss(signs(y_true), y_score, sample_weight, reduction)


declare_training_loss(
    "ramp_loss",
    ramp,
    "mean(min(1 - cut, max(0, 1 - margin)))",
    1,
    range=(0, 2),
    wider_ranges={"cut": (0, math.inf)},
)


def exponential(
    y_true: Any, y_score: Any, *, sample_weight: Any = None, reduction: Reduction = "mean"
) -> Loss:
    """AdaBoost's loss, ``exp(-y * score)``.

    It is infinite for margins below -709.78, where float64 ends.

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
    >>> round(mc.losses.exponential([1, -1], [0.0, 1.0]), 4)
    1.8591
    """
    return EXPONENTIAL.loss(signs(y_true), y_score, sample_weight, reduction)


declare_training_loss("exponential_loss", exponential, "mean(exp(-margin))", 1)
