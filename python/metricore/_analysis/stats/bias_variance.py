"""The squared error of several models, split into bias, variance and noise."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from metricore._analysis.stats.results import undefined
from metricore._core.inputs import Numbers, as_numbers
from metricore._metricore import stats as core


@dataclass(frozen=True)
class BiasVariance:
    """Parts of the mean squared error, each a mean over the rows.

    Attributes
    ----------
    error : float
        The mean squared error of all models against all observations.
    bias_squared, variance, noise : float
        ``noise`` is nan if the input cannot tell it from the bias.
    bias_includes_noise : bool
    notes : tuple of str
    """

    error: float
    bias_squared: float
    variance: float
    noise: float
    bias_includes_noise: bool
    notes: tuple[str, ...]


def bias_variance(y_true: Any, y_pred: Any, *, y_noise_free: Any = None) -> BiasVariance:
    """Split the squared error of models trained on different samples into its causes.

    In each row, ``variance`` is that of the predictions about their mean, ``bias_squared`` the
    squared distance from that mean to the noise-free target, and ``noise`` the variance of the
    observations about that target.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, repeats)
        The observed targets. Repeated observations of each row let the noise be estimated.
    y_pred : array-like of shape (n, models)
        One column per model.
    y_noise_free : array-like of shape (n,), optional
        The expected target, where it is known. Without it and without repeats, ``bias_squared``
        includes the noise.

    Returns
    -------
    BiasVariance

    Notes
    -----
    The variance of a row's predictions is divided by the number of models. How the parts add up
    depends on the input:

    - With repeated observations, ``noise`` is their unbiased variance, and ``error`` is
      ``bias_squared + variance + noise``. The bias is then an estimate, and can fall below zero.
    - With ``y_noise_free``, ``noise`` is the mean squared distance of ``y_true`` from it. The same
      sum holds in expectation, and the notes give the remainder.
    - With neither, ``noise`` is nan, ``bias_includes_noise`` is true, and ``error`` is
      ``bias_squared + variance``.

    Examples
    --------
    >>> import metricore as mc
    >>> parts = mc.stats.bias_variance([[0, 2], [3, 5]], [[2, 4], [5, 7]])
    >>> parts.error, parts.bias_squared, parts.variance, parts.noise
    (6.0, 3.0, 1.0, 2.0)
    >>> mc.stats.bias_variance([1, 4], [[2, 4], [5, 7]]).bias_includes_noise
    True
    """
    observed, predicted = as_numbers(y_true, "y_true"), as_numbers(y_pred, "y_pred")
    if observed.ndim and predicted.ndim == 2 and len(predicted) != len(observed):
        raise ValueError(
            f"y_pred has shape {predicted.shape}, and y_true has {len(observed)} rows. Pass a row "
            "for each of those and a column for each model: np.column_stack(predictions)."
        )
    scatter, variance, bias = core.compare_rows(observed, "y_true", predicted, "y_pred")
    error, repeats = scatter + variance + bias, _columns(observed)
    notes = []
    if y_noise_free is not None:
        target = as_numbers(y_noise_free, "y_noise_free")
        if _columns(target) != 1:
            raise ValueError(f"y_noise_free has shape {target.shape}. Pass one value per row.")
        noise = scatter + core.compare_rows(observed, "y_true", target, "y_noise_free")[2]
        bias = core.compare_rows(predicted, "y_pred", target, "y_noise_free")[2]
        notes.append(
            "The parts add up to the error in expectation. On these rows, noise that happens to "
            f"follow the bias adds {error - (bias + variance + noise):.3g}."
        )
    elif repeats > 1:
        noise = scatter * repeats / (repeats - 1)
        bias -= noise / repeats  # The mean of the observations has noise of its own.
        if bias < 0:
            notes.append("bias_squared is an unbiased estimate, so it can fall below zero.")
    else:
        noise = math.nan
        notes.append(
            "bias_squared includes the noise. To tell them apart, pass repeated observations as "
            "columns of y_true, or y_noise_free."
        )
    if _columns(predicted) < 2:
        bias = variance = undefined("The split into bias and variance", "y_pred has one model")
    return BiasVariance(error, bias, variance, noise, math.isnan(noise), tuple(notes))


def _columns(values: Numbers) -> int:
    return math.prod(values.shape[1:])
