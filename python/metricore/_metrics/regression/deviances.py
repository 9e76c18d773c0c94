"""Deviances of the Tweedie family of distributions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore._core.results import warned
from metricore._metricore import regression as core
from metricore._metrics.regression.family import check_power, declare_row_loss
from metricore._metrics.regression.outputs import finish_only_error, measure

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["mean_gamma_deviance", "mean_poisson_deviance", "mean_tweedie_deviance"]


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
        0 is the normal distribution, 1 Poisson, 2 gamma and 3 inverse Gaussian. It may be from
        -1000 to 1000.

    Returns
    -------
    float
        Lower is better, and 0 is the best.

    Notes
    -----
    The deviance keeps its digits where ``y_pred`` is very near ``y_true``, or ``power`` is very
    near 1 or 2. In scikit-learn its terms cancel. The same goes for the Poisson and the gamma
    deviance.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.mean_tweedie_deviance([0, 4], [1, 1], power=1.5), 4)
    4.0
    """
    means = measure(core.mean_losses, y_true, y_pred, sample_weight, "tweedie", check_power(power))
    deviance: float = warned(finish_only_error(means))
    return deviance


declare_row_loss(
    "mean_tweedie_deviance",
    mean_tweedie_deviance,
    "2 * mean(y^a / (a * (a - 1)) - y * p^(a - 1) / (a - 1) + p^a / a)",
    "tweedie",
    "power",
    finish_only_error,
)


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

    Returns
    -------
    float
        Lower is better, and 0 is the best.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.mean_poisson_deviance([0, 4], [1, 4])
    1.0
    """
    return mean_tweedie_deviance(y_true, y_pred, sample_weight=sample_weight, power=1)


declare_row_loss(
    "mean_poisson_deviance",
    mean_poisson_deviance,
    "2 * mean(y * log(y / p) - y + p)",
    "tweedie",
    1,
    finish_only_error,
)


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

    Returns
    -------
    float
        Lower is better, and 0 is the best.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.mean_gamma_deviance([1, 4], [2, 2]), 4)
    0.5
    """
    return mean_tweedie_deviance(y_true, y_pred, sample_weight=sample_weight, power=2)


declare_row_loss(
    "mean_gamma_deviance",
    mean_gamma_deviance,
    "2 * mean(log(p / y) + y / p - 1)",
    "tweedie",
    2,
    finish_only_error,
)
