"""Deviances of the Tweedie family of distributions."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from metricore._core.errors import check_real, refuse_parameter
from metricore._metricore import regression as core
from metricore._metrics.regression.outputs import measure, only_output, warn_of_overflow

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# The rounding error of x**power grows with the power.
_LARGEST_POWER = 1000


def check_power(power: Any) -> float:
    number = check_real("power", power, -math.inf, math.inf, "()")
    if 0 < number < 1 or abs(number) > _LARGEST_POWER:
        refuse_parameter(
            "power", power, f"a number in [-{_LARGEST_POWER}, 0] or [1, {_LARGEST_POWER}]"
        )
    return number


def mean_tweedie_deviance(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    power: float = 0,
) -> float:
    """The mean deviance of a distribution whose variance is its mean to the given ``power``.

    With ``y = y_true``, ``m = y_pred`` and ``a = 2 - power``, a row's deviance is
    ``2 * (max(y, 0)**a / (a * (a - 1)) - y * m**(a - 1) / (a - 1) + m**a / a)``, or its limit.
    Unless ``power`` is 0, ``y_pred`` must be positive. ``y_true`` must be 0 or more from
    ``power=1`` on, and positive from ``power=2`` on.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    power : float, at most 0 or at least 1
        0 is the normal distribution, 1 Poisson, 2 gamma and 3 inverse Gaussian.

    Examples
    --------
    >>> round(mc.mean_tweedie_deviance([0, 4], [1, 1], power=1.5), 4)
    4.0
    """
    deviances = measure(core.tweedie_deviances, y_true, y_pred, sample_weight, check_power(power))
    warn_of_overflow(deviances)
    return only_output(deviances)


def mean_poisson_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The mean of ``2 * (y * log(y / m) - y + m)``, for ``y = y_true >= 0`` and ``m = y_pred > 0``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.

    Examples
    --------
    >>> mc.mean_poisson_deviance([0, 4], [1, 4])
    1.0
    """
    return mean_tweedie_deviance(y_true, y_pred, sample_weight=sample_weight, power=1)


def mean_gamma_deviance(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The mean of ``2 * (log(m / y) + y / m - 1)``, for positive ``y = y_true`` and ``m = y_pred``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.

    Examples
    --------
    >>> round(mc.mean_gamma_deviance([1, 4], [2, 2]), 4)
    0.5
    """
    return mean_tweedie_deviance(y_true, y_pred, sample_weight=sample_weight, power=2)
