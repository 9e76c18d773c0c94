"""Errors that forecasters use, and that scikit-learn lacks: sMAPE, WAPE and the Huber loss."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from metricore import _statistics as statistics
from metricore._core.results import Result, per_weight, undefined, warned
from metricore._metricore import regression as core
from metricore._metrics.regression.family import (
    check_delta,
    declare_error,
    declare_row_loss,
    kernel_for,
)
from metricore._metrics.regression.outputs import (
    PerOutput,
    combine,
    finish_errors,
    measure,
    noting_overflow,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = [
    "mean_huber_loss",
    "symmetric_mean_absolute_percentage_error",
    "weighted_absolute_percentage_error",
]


def symmetric_mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """sMAPE: the mean of ``2 * |y_true - y_pred| / (|y_true| + |y_pred|)``.

    It is a fraction from 0 to 2, so 0.25 is 25%. A row in which both are zero has no error, and
    one in which only one is has the largest.

    Parameters
    ----------
    y_true, y_pred, sample_weight, multioutput
        As for :func:`mean_absolute_error`.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Notes
    -----
    Some authors leave out the factor of 2, and get half of this. The value is that of torchmetrics,
    except that torchmetrics raises a tiny divisor to 1.17e-6.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.symmetric_mean_absolute_percentage_error([3, 0], [5, 0])
    0.25
    """
    errors = measure(core.mean_losses, y_true, y_pred, sample_weight, "symmetric_percentage", 0)
    return warned(finish_errors(errors, multioutput))


declare_row_loss(
    "symmetric_mean_absolute_percentage_error",
    symmetric_mean_absolute_percentage_error,
    "mean(2 * abs(y - p) / (abs(y) + abs(p)))",
    "symmetric_percentage",
    range=(0, 2),
    aliases=("smape",),
)


def weighted_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """WAPE: ``sum(|y_true - y_pred|) / sum(|y_true|)``, a fraction, so 0.25 is 25%.

    Each output has its own. Where ``y_true`` is zero in all rows it is nan, with an
    ``UndefinedMetricWarning``.

    Parameters
    ----------
    y_true, y_pred, sample_weight, multioutput
        As for :func:`mean_absolute_error`.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Notes
    -----
    torchmetrics raises a tiny divisor to 1.17e-6, and pools all outputs into one WAPE. To pool them
    here, flatten both matrices.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.weighted_absolute_percentage_error([0, 2, 6], [1, 2, 5])
    0.25
    """
    *totals, weight = measure(core.errors_and_sizes, y_true, y_pred, sample_weight)
    return warned(_finish_wape([per_weight(total, weight) for total in totals], multioutput))


def _finish_wape(means: list[float], multioutput: Any) -> Result:
    errors, sizes = means[::2], means[1::2]
    ratios = [
        error / size if 0 < abs(size) < math.inf else math.nan
        for error, size in zip(errors, sizes, strict=True)
    ]
    result = combine(ratios, multioutput)
    if 0 in sizes:
        return undefined("y_true is zero in all rows that have weight, so WAPE is NaN.", result)
    return noting_overflow(result, ratios)


declare_error(
    "weighted_absolute_percentage_error",
    weighted_absolute_percentage_error,
    "sum(abs(y - p)) / sum(abs(y))",
    lambda: statistics.Need(statistics.ErrorAndSizeSums),
    _finish_wape,
    kernel=kernel_for("relative_error"),
    aliases=("wape", "wmape"),
)


def mean_huber_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    delta: float = 1.0,
    multioutput: str | ArrayLike = "uniform_average",
) -> PerOutput:
    """The mean of ``r**2 / 2`` for errors ``r`` up to ``delta``, or ``delta * (r - delta / 2)``.

    Here ``r = |y_true - y_pred|``. The value is that of ``torch.nn.HuberLoss``.

    Parameters
    ----------
    y_true, y_pred, sample_weight, multioutput
        As for :func:`mean_absolute_error`.
    delta : float, default=1.0
        The absolute error beyond which the loss is linear. It is positive.

    Returns
    -------
    float, or ndarray with ``multioutput="raw_values"``
        Lower is better, and 0 is the best.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.mean_huber_loss([1, 4], [2, 9], delta=2)
    4.25
    """
    errors = measure(core.mean_losses, y_true, y_pred, sample_weight, "huber", check_delta(delta))
    return warned(finish_errors(errors, multioutput))


declare_row_loss(
    "mean_huber_loss",
    mean_huber_loss,
    "mean(min(abs(y - p), delta) * (abs(y - p) - min(abs(y - p), delta) / 2))",
    "huber",
    "delta",
    aliases=("huber",),
)
