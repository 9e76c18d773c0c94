"""Errors of a prediction: lower is better, and zero is perfect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore import _statistics as statistics
from metricore._core.results import warned
from metricore._metricore import regression as core
from metricore._metrics.declaration import Sampling
from metricore._metrics.regression.family import (
    check_alpha,
    declare_error,
    declare_row_loss,
    kernel_for,
)
from metricore._metrics.regression.outputs import (
    PerOutput,
    finish_errors,
    finish_only_error,
    finish_roots,
    measure,
    require_one_output,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = [
    "max_error",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_pinball_loss",
    "mean_squared_error",
    "mean_squared_log_error",
    "median_absolute_error",
    "root_mean_squared_error",
    "root_mean_squared_log_error",
]


def mean_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The mean absolute error (MAE): the mean of ``|y_true - y_pred|``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Raises
    ------
    ValueError
        For NaN, infinity or a value outside the metric's domain, even in a row of weight 0. The
        message names the row and the column. Also if all weights are zero.
    ZeroDivisionError
        If other weights add up to zero.

    Notes
    -----
    These notes, and the errors above, hold for all regression metrics.

    Each mean loss is within a relative 1e-12. A loss that overflows float64, such as the square of
    an error above 1e154, gives infinity or nan, with a ``RuntimeWarning``. Squares of errors below
    1e-154 underflow.

    Differences from scikit-learn 1.9:

    - Input of float16 or float32 is computed in float64, and "raw_values" are float64 too.
      scikit-learn computes in the input's type, so squares overflow and long sums drift.
    - Differences of integers beyond ``2**53``, such as timestamps, are exact. Most of
      scikit-learn's metrics round them to float64 first.
    - ``sample_weight`` may be a matrix of one column. scikit-learn raises ``ValueError``.
    - Numbers written as text, and ``timedelta64``, raise ``ValueError``, so convert them first.
      Most of scikit-learn's metrics convert them.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.mean_absolute_error([1, 4, 9, 2], [2, 4, 6, 4])
    1.5
    """
    errors = measure(core.mean_losses, y_true, y_pred, sample_weight, "absolute", 0)
    return warned(finish_errors(errors, multioutput))


declare_row_loss(
    "mean_absolute_error", mean_absolute_error, "mean(abs(y - p))", "absolute", aliases=("mae",)
)


def mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The mean squared error (MSE): the mean of ``(y_true - y_pred)**2``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Notes
    -----
    `mean_absolute_error` describes errors, accuracy and the differences from scikit-learn.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.mean_squared_error([1, 4, 9, 2], [2, 4, 6, 4])
    3.5
    >>> mc.mean_squared_error([[1, 4], [9, 2]], [[2, 4], [6, 4]], multioutput="raw_values")
    array([5., 2.])
    """
    errors = measure(core.mean_losses, y_true, y_pred, sample_weight, "squared", 0)
    return warned(finish_errors(errors, multioutput))


declare_row_loss(
    "mean_squared_error", mean_squared_error, "mean((y - p)^2)", "squared", aliases=("mse",)
)


def root_mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """RMSE: the square root of each output's mean squared error.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Notes
    -----
    `mean_absolute_error` describes errors, accuracy and the differences from scikit-learn.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.root_mean_squared_error([1, 4], [2, 11])
    5.0
    """
    errors = measure(core.mean_losses, y_true, y_pred, sample_weight, "squared", 0)
    return warned(finish_roots(errors, multioutput))


declare_row_loss(
    "root_mean_squared_error",
    root_mean_squared_error,
    "sqrt(mse)",
    "squared",
    finish=finish_roots,
    aliases=("rmse",),
)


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

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Notes
    -----
    It keeps its digits where ``y_pred`` is very near ``y_true``. In scikit-learn the two logarithms
    cancel.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.mean_squared_log_error([1, 3], [3, 3]), 4)
    0.2402
    """
    errors = measure(core.mean_losses, y_true, y_pred, sample_weight, "squared_log", 0)
    return warned(finish_errors(errors, multioutput))


declare_row_loss(
    "mean_squared_log_error",
    mean_squared_log_error,
    "mean((log(1 + y) - log(1 + p))^2)",
    "squared_log",
    aliases=("msle",),
)


def root_mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """RMSLE: the square root of each output's `mean_squared_log_error`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.root_mean_squared_log_error([1, 3], [3, 1]), 4)
    0.6931
    """
    errors = measure(core.mean_losses, y_true, y_pred, sample_weight, "squared_log", 0)
    return warned(finish_roots(errors, multioutput))


declare_row_loss(
    "root_mean_squared_log_error",
    root_mean_squared_log_error,
    "sqrt(msle)",
    "squared_log",
    finish=finish_roots,
    aliases=("rmsle",),
)


def mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """MAPE: the mean of ``|y_true - y_pred| / max(|y_true|, eps)``, a fraction, so 0.25 is 25%.

    ``eps`` is float64's, 2.2e-16, so an error where ``y_true`` is zero makes the result huge.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.mean_absolute_percentage_error([2, 4], [3, 4])
    0.25
    """
    errors = measure(core.mean_losses, y_true, y_pred, sample_weight, "absolute_percentage", 0)
    return warned(finish_errors(errors, multioutput))


declare_row_loss(
    "mean_absolute_percentage_error",
    mean_absolute_percentage_error,
    "mean(abs(y - p) / max(abs(y), eps))",
    "absolute_percentage",
    aliases=("mape",),
)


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

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.mean_pinball_loss([1, 4, 9, 2], [2, 4, 6, 4], alpha=0.25)
    0.75
    """
    errors = measure(core.mean_losses, y_true, y_pred, sample_weight, "pinball", check_alpha(alpha))
    return warned(finish_errors(errors, multioutput))


declare_row_loss(
    "mean_pinball_loss",
    mean_pinball_loss,
    "mean(max(alpha * (y - p), (1 - alpha) * (p - y)))",
    "pinball",
    "alpha",
)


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

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Notes
    -----
    The median comes from selection, which usually reads the input once and copies a few percent of
    it. Weights divide exactly if they do so within 4 ulp, so scaling them changes nothing. The
    quantile in `d2_pinball_score` is found in the same way.

    Differences from scikit-learn 1.9, besides those of `mean_absolute_error`:

    - Unsigned integers give their true difference. In scikit-learn it wraps around.
    - Equal weights, such as 0.1, give the unweighted median. scikit-learn may miss the midpoint.
    - Negative weights raise ``ValueError``. scikit-learn searches running totals that are then out
      of order.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.median_absolute_error([1, 4, 9, 2], [2, 4, 6, 4])
    1.5
    """
    errors = measure(core.median_absolute_errors, y_true, y_pred, sample_weight)
    return warned(finish_errors(errors, multioutput))


declare_error(
    "median_absolute_error",
    median_absolute_error,
    "median(abs(y - p))",
    lambda: statistics.Need(statistics.MedianError),
    finish_errors,
    kernel=kernel_for("median_error"),
)


def max_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The largest ``|y_true - y_pred|``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,)
        The true and the predicted values.

    Returns
    -------
    float
        Lower is better, and 0 is the best.

    Notes
    -----
    Unsigned integers give their true difference. In scikit-learn 1.9 it wraps around.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.max_error([1, 4, 9, 2], [2, 4, 6, 4])
    3.0
    """
    error: float = warned(finish_only_error(measure(core.max_errors, y_true, y_pred, None)))
    return error


declare_error(
    "max_error",
    max_error,
    "max(abs(y - p))",
    lambda: statistics.Need(statistics.LargestError),
    finish_only_error,
    kernel=kernel_for("max_error"),
    validate=require_one_output,
    sampling=Sampling(obstacle="no resample can exceed the largest error that was seen"),
)
