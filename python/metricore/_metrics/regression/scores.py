"""Scores of the form ``1 - loss of the model / loss of the best constant``. 1 is perfect."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from metricore._core.errors import check_flag, check_real, warn
from metricore._core.inputs import as_numbers
from metricore._metricore import regression as core
from metricore._metrics.regression.deviances import check_power
from metricore._metrics.regression.outputs import (
    AVERAGES,
    PerOutput,
    average,
    combine,
    measure,
    only_output,
    warn_of_overflow,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_VARIANCE_AVERAGES = (*AVERAGES, "variance_weighted")


def r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike | None = "uniform_average",
    force_finite: bool = True,
) -> PerOutput:
    """``1 - sum((y_true - y_pred)**2) / sum((y_true - mean(y_true))**2)``.

    For a single row it is NaN, with a warning.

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

    Examples
    --------
    >>> mc.r2_score([1, 3, 5, 7], [2, 4, 6, 8])
    0.8
    """
    force_finite = check_flag("force_finite", force_finite)
    truth = as_numbers(y_true, "y_true")
    model, baseline = measure(core.squared_error_skill, truth, y_pred, sample_weight)
    return finish_r2(model, baseline, len(truth), multioutput, force_finite)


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

    Examples
    --------
    >>> mc.explained_variance_score([1, 3, 5, 7], [2, 4, 6, 8])
    1.0
    """
    force_finite = check_flag("force_finite", force_finite)
    model, baseline = measure(core.variance_skill, y_true, y_pred, sample_weight)
    return finish_explained_variance(model, baseline, multioutput, force_finite)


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

    Examples
    --------
    >>> mc.d2_pinball_score([1, 3, 5, 7], [2, 4, 6, 8], alpha=0.75)
    0.6666666666666667
    """
    alpha = check_real("alpha", alpha, 0, 1)
    truth = as_numbers(y_true, "y_true")
    model, baseline = measure(core.pinball_skill, truth, y_pred, sample_weight, alpha)
    return finish_d2_pinball(model, baseline, multioutput, len(truth))


def finish_d2_pinball(
    model: list[float], baseline: list[float], multioutput: Any, rows: int
) -> PerOutput:
    score = combine(_scores(model, baseline, force_finite=True), multioutput)
    return score if rows > 1 else _undefined_for_one_row("D2")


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

    Examples
    --------
    >>> mc.d2_absolute_error_score([1, 3, 5, 7], [2, 4, 6, 8])
    0.5
    """
    return d2_pinball_score(y_true, y_pred, sample_weight=sample_weight, multioutput=multioutput)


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
        0 is the normal distribution, 1 Poisson, 2 gamma and 3 inverse Gaussian.

    Examples
    --------
    >>> round(mc.d2_tweedie_score([1, 3, 5, 7], [2, 4, 6, 8], power=1), 4)
    0.7854
    """
    truth = as_numbers(y_true, "y_true")
    models, baselines = measure(
        core.tweedie_skill, truth, y_pred, sample_weight, check_power(power)
    )
    return finish_d2_tweedie(only_output(models), only_output(baselines), len(truth), power)


def finish_r2(
    model: list[float], baseline: list[float], rows: int, multioutput: Any, force_finite: bool
) -> PerOutput:
    if multioutput is None:
        multioutput = "uniform_average"
    score = finish_explained_variance(model, baseline, multioutput, force_finite or rows < 2)
    return score if rows > 1 else _undefined_for_one_row("R2")


def finish_explained_variance(
    model: list[float], baseline: list[float], multioutput: Any, force_finite: bool
) -> PerOutput:
    return _combine_by_variance(_scores(model, baseline, force_finite), baseline, multioutput)


def finish_d2_tweedie(model: float, baseline: float, rows: int, power: float) -> float:
    if rows < 2:
        return _undefined_for_one_row("D2")
    if math.isnan(baseline):
        warn(
            f"The mean of y_true is no valid prediction for power={power}, so D2 is NaN.",
            RuntimeWarning,
        )
        return math.nan
    if baseline == 0:
        raise ZeroDivisionError("y_true is constant, so it has no deviance for D2 to explain.")
    warn_of_overflow([model, baseline])
    return 1 - model / baseline


def _undefined_for_one_row(name: str) -> float:
    warn(f"{name} needs at least two rows, so it is NaN.")
    return math.nan


def _scores(model: list[float], baseline: list[float], force_finite: bool) -> list[float]:
    warn_of_overflow(model + baseline)
    if not force_finite and 0 in baseline:
        warn(
            "y_true is constant, so with force_finite=False the score is not finite.",
            RuntimeWarning,
        )
    return [_score(*losses, force_finite) for losses in zip(model, baseline, strict=True)]


def _score(model: float, baseline: float, force_finite: bool) -> float:
    if baseline != 0:
        return 1 - model / baseline
    return float(model == 0) if force_finite else 1 - model * math.inf


def _combine_by_variance(scores: list[float], squares: list[float], multioutput: Any) -> PerOutput:
    if isinstance(multioutput, str) and multioutput == "variance_weighted":
        return average(scores, squares if any(squares) else None)
    return combine(scores, multioutput, _VARIANCE_AVERAGES)
