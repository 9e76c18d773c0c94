"""Errors of a prediction: lower is better, and zero is perfect."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from metricore._core.errors import check_real, warn
from metricore._metricore import regression as core
from metricore._metrics.regression.outputs import (
    PerOutput,
    combine,
    combine_errors,
    measure,
    only_output,
    warn_of_overflow,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def mean_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The mean of ``|y_true - y_pred|``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Examples
    --------
    >>> mc.mean_absolute_error([1, 4, 9, 2], [2, 4, 6, 4])
    1.5
    """
    errors = measure(core.absolute_errors, y_true, y_pred, sample_weight)
    return combine_errors(errors, multioutput)


def mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The mean of ``(y_true - y_pred)**2``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Examples
    --------
    >>> mc.mean_squared_error([1, 4, 9, 2], [2, 4, 6, 4])
    3.5
    >>> mc.mean_squared_error([[1, 4], [9, 2]], [[2, 4], [6, 4]], multioutput="raw_values")
    array([5., 2.])
    """
    errors = measure(core.squared_errors, y_true, y_pred, sample_weight)
    return combine_errors(errors, multioutput)


def root_mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The square root of each output's mean squared error.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Examples
    --------
    >>> mc.root_mean_squared_error([1, 4], [2, 11])
    5.0
    """
    errors = measure(core.squared_errors, y_true, y_pred, sample_weight)
    return combine_roots(errors, multioutput)


def mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The mean of ``(log(1 + y_true) - log(1 + y_pred))**2``, for values above -1.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Examples
    --------
    >>> round(mc.mean_squared_log_error([1, 3], [3, 3]), 4)
    0.2402
    """
    errors = measure(core.squared_log_errors, y_true, y_pred, sample_weight)
    return combine_errors(errors, multioutput)


def root_mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The square root of each output's mean squared logarithmic error.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Examples
    --------
    >>> round(mc.root_mean_squared_log_error([1, 3], [3, 1]), 4)
    0.6931
    """
    errors = measure(core.squared_log_errors, y_true, y_pred, sample_weight)
    return combine_roots(errors, multioutput)


def mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The mean of ``|y_true - y_pred| / max(|y_true|, eps)``: a fraction, so 0.25 is 25%.

    ``eps`` is that of float64, so an error where ``y_true`` is zero makes the result huge.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Examples
    --------
    >>> mc.mean_absolute_percentage_error([2, 4], [3, 4])
    0.25
    """
    errors = measure(core.absolute_percentage_errors, y_true, y_pred, sample_weight)
    return combine_errors(errors, multioutput)


def mean_pinball_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    alpha: float = 0.5,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The mean of ``max(alpha * r, (alpha - 1) * r)``, where ``r = y_true - y_pred``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    alpha : float in [0, 1]
        The quantile that ``y_pred`` is meant to be.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Examples
    --------
    >>> mc.mean_pinball_loss([1, 4, 9, 2], [2, 4, 6, 4], alpha=0.25)
    0.75
    """
    alpha = check_real("alpha", alpha, 0, 1)
    errors = measure(core.pinball_losses, y_true, y_pred, sample_weight, alpha)
    return combine_errors(errors, multioutput)


def median_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    multioutput: str | ArrayLike = "uniform_average",
    sample_weight: ArrayLike | None = None,
) -> PerOutput:
    """The median of ``|y_true - y_pred|``.

    Where the weight divides exactly in half, it is the midpoint of the errors on either side.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row, 0 or more.

    Examples
    --------
    >>> mc.median_absolute_error([1, 4, 9, 2], [2, 4, 6, 4])
    1.5
    """
    errors = measure(core.median_absolute_errors, y_true, y_pred, sample_weight)
    return combine_errors(errors, multioutput)


def max_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The largest ``|y_true - y_pred|``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        The true and the predicted values.

    Examples
    --------
    >>> mc.max_error([1, 4, 9, 2], [2, 4, 6, 4])
    3.0
    """
    errors = measure(core.max_errors, y_true, y_pred, None)
    warn_of_overflow(errors)
    return only_output(errors)


def combine_roots(squares: list[float], multioutput: Any) -> PerOutput:
    warn_of_overflow(squares)
    if min(squares) < 0:
        warn("Negative weights made a mean square negative, so its root is NaN.", RuntimeWarning)
    roots = [math.sqrt(square) if square >= 0 else math.nan for square in squares]
    return combine(roots, multioutput)
