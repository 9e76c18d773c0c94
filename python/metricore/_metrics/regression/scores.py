"""Scores of the form ``1 - loss of the model / loss of the best constant``. 1 is perfect."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from metricore import _statistics as statistics
from metricore._core.errors import check_flag
from metricore._core.inputs import as_numbers
from metricore._core.results import warned
from metricore._metricore import regression as core
from metricore._metrics.declaration import flag
from metricore._metrics.regression.family import (
    check_alpha,
    check_by_name,
    check_power,
    declare_score,
    kernel_for,
)
from metricore._metrics.regression.outputs import (
    PerOutput,
    check_multioutput,
    measure,
    require_one_output,
)
from metricore._metrics.regression.skill import (
    VARIANCE_AVERAGES,
    Losses,
    finish_d2_pinball,
    finish_d2_tweedie,
    finish_explained_variance,
    finish_r2,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = [
    "d2_absolute_error_score",
    "d2_pinball_score",
    "d2_tweedie_score",
    "explained_variance_score",
    "r2_score",
]


def _losses(
    kernel: Any, y_true: Any, y_pred: Any, sample_weight: Any, *parameters: float
) -> Losses:
    truth = as_numbers(y_true, "y_true")
    model, baseline = measure(kernel, truth, y_pred, sample_weight, *parameters)
    return model, baseline, len(truth)


def _moments(power: float = 0, centers_residuals: bool = False) -> Any:
    parameters = float(power), centers_residuals
    return statistics.Need(statistics.MomentSums, parameters, parameters)


def _pinball(alpha: float = 0.5) -> Any:
    return statistics.Need(statistics.PinballSkill, float(alpha), float(alpha))


def _check_outputs(outputs: int, multioutput: Any) -> None:
    if multioutput is not None:
        check_multioutput(outputs, multioutput, VARIANCE_AVERAGES)


_declare_variance_score = partial(
    declare_score,
    checks={
        "multioutput": partial(check_by_name, choices=VARIANCE_AVERAGES),
        "force_finite": flag("force_finite"),
    },
    validate=_check_outputs,
)


def r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike | None = "uniform_average",
    force_finite: bool = True,
) -> PerOutput:
    """The coefficient of determination, R2 or R squared.

    It is ``1 - sum((y_true - y_pred)**2) / sum((y_true - mean(y_true))**2)``. For a single row it
    is NaN, with an ``UndefinedMetricWarning``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values", "variance_weighted"} or array-like
        Average the outputs equally, return one value for each, or average them weighted by the
        variance of ``y_true`` or by these weights.
    force_finite : bool
        For constant ``y_true``, give 1 to a perfect prediction and 0 to any other, rather than
        NaN and minus infinity.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        1 at best, 0 for the best constant prediction, and negative for anything worse.

    Notes
    -----
    Each of the two sums is within a relative 1e-12. A score near 0 is the difference of two numbers
    near 1, so its error is small only in absolute terms. A ``y_true`` that is too small to square
    is an error.

    A constant ``y_true`` counts as constant even if its mean is inexact, as that of 0.1 three times
    is. scikit-learn 1.9 then gives a score near -1e31. `mean_absolute_error` lists the other
    differences.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.r2_score([1, 3, 5, 7], [2, 4, 6, 8])
    0.8
    """
    force_finite = check_flag("force_finite", force_finite)
    losses = _losses(core.squared_error_skill, y_true, y_pred, sample_weight)
    return warned(finish_r2(losses, multioutput, force_finite))


_declare_variance_score(
    "r2", r2_score, "1 - mse / var(y)", _moments, finish_r2, kernel=kernel_for("r2")
)


def explained_variance_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
    force_finite: bool = True,
) -> PerOutput:
    """``1 - var(y_true - y_pred) / var(y_true)``: R2, except that a constant bias costs nothing.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    multioutput : {"uniform_average", "raw_values", "variance_weighted"} or array-like
        Average the outputs equally, return one value for each, or average them weighted by the
        variance of ``y_true`` or by these weights.
    force_finite : bool
        For constant ``y_true``, give 1 to a perfect prediction and 0 to any other, rather than
        NaN and minus infinity.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        1 at best, and 0 for any constant prediction. It can be negative.

    Notes
    -----
    The notes of `r2_score` hold here too.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.explained_variance_score([1, 3, 5, 7], [2, 4, 6, 8])
    1.0
    """
    force_finite = check_flag("force_finite", force_finite)
    losses = _losses(core.variance_skill, y_true, y_pred, sample_weight)
    return warned(finish_explained_variance(losses, multioutput, force_finite))


_declare_variance_score(
    "explained_variance",
    explained_variance_score,
    "1 - var(y - p) / var(y)",
    partial(_moments, centers_residuals=True),
    finish_explained_variance,
    kernel=kernel_for("explained_variance"),
)


def d2_pinball_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    alpha: float = 0.5,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """``1 - pinball loss / that of predicting the alpha-quantile of y_true for every row``.

    Where that baseline has no loss, a perfect prediction scores 1 and any other 0. For a single
    row it is NaN, with a warning.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row, 0 or more.
    alpha : float in [0, 1]
        The quantile that ``y_pred`` is meant to be.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        1 at best, 0 for the best constant prediction, and negative for anything worse.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.d2_pinball_score([1, 3, 5, 7], [2, 4, 6, 8], alpha=0.75)
    0.6666666666666667
    """
    losses = _losses(core.pinball_skill, y_true, y_pred, sample_weight, check_alpha(alpha))
    return warned(finish_d2_pinball(losses, multioutput))


declare_score(
    "d2_pinball_score",
    d2_pinball_score,
    "1 - mean_pinball_loss / baseline(mean_pinball_loss)",
    _pinball,
    finish_d2_pinball,
    kernel=kernel_for("pinball_skill", "alpha"),
)


def d2_absolute_error_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """``1 - mean absolute error / that of predicting the median of y_true for every row``.

    It is ``d2_pinball_score`` with ``alpha=0.5``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (rows,) or (rows, outputs)
        The true and the predicted values.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row, 0 or more.
    multioutput : {"uniform_average", "raw_values"} or array-like of shape (outputs,)
        Average the outputs equally, return one value for each, or average with these weights.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        1 at best, 0 for the best constant prediction, and negative for anything worse.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.d2_absolute_error_score([1, 3, 5, 7], [2, 4, 6, 8])
    0.5
    """
    return d2_pinball_score(y_true, y_pred, sample_weight=sample_weight, multioutput=multioutput)


declare_score(
    "d2_absolute_error_score",
    d2_absolute_error_score,
    "1 - mae / baseline(mae)",
    _pinball,
    finish_d2_pinball,
    kernel=kernel_for("pinball_skill", "alpha"),
)


def d2_tweedie_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    power: float = 0,
) -> float:
    """``1 - Tweedie deviance / that of predicting the mean of y_true for every row``.

    It is NaN, with a warning, for a single row and where that mean is not a valid prediction.
    Other constant ``y_true`` raises ``ZeroDivisionError``.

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
        1 at best, 0 for the best constant prediction, and negative for anything worse.

    Notes
    -----
    `mean_tweedie_deviance` gives the domain, and `r2_score` the accuracy. A ``y_true`` that is too
    small to square is an error. Where the mean of ``y_true`` is not a valid prediction,
    scikit-learn 1.9 also gives nan, except for negative whole powers.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.d2_tweedie_score([1, 3, 5, 7], [2, 4, 6, 8], power=1), 4)
    0.7854
    """
    losses = _losses(core.tweedie_skill, y_true, y_pred, sample_weight, check_power(power))
    score: float = warned(finish_d2_tweedie(losses, power))
    return score


declare_score(
    "d2_tweedie_score",
    d2_tweedie_score,
    "1 - mean_tweedie_deviance / baseline(mean_tweedie_deviance)",
    _moments,
    finish_d2_tweedie,
    kernel=kernel_for("tweedie_skill", "power"),
    validate=require_one_output,
)
