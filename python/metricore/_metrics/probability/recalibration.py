"""The calibration slope and intercept: a logistic regression of the outcome on the prediction."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore import _statistics as statistics
from metricore._core.errors import ZeroWeightsError
from metricore._core.results import Result, undefined, warned
from metricore._metricore import probability as _core
from metricore._metrics.declaration import Sampling
from metricore._metrics.probability.formulas import declare_probability
from metricore._metrics.probability.targets import binary_columns
from metricore._statistics.domain import Domain

if TYPE_CHECKING:
    from metricore._core.columns import Truth
    from metricore._statistics.base import Batch

#: By the core's word for why there is no estimate.
_REASONS = {
    "one_class": "y_true has one class, or only one has weight, so {} is nan.",
    "constant": "y_proba is constant, so {} is nan.",
    "separated": "A threshold on y_proba separates the classes, so no finite slope fits best, and "
    "{} is nan.",
    "certain": "y_proba has values of exactly 0 or 1, whose logits are infinite, and no fit suits "
    "both those rows and the others, so {} is nan. Clip y_proba, or leave those rows out.",
    "flat": "The likelihood is too flat for float64 to find its maximum, so {} is nan.",
}


def calibration_slope(
    y_true: Any, y_proba: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """The slope ``b`` of the logistic regression ``logit(P(y = 1)) = a + b * logit(p)``.

    It is fitted by maximum likelihood, together with ``a``. A probability of exactly 0 or 1 that
    came true has no effect on it, and one that did not leaves it undefined.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Two classes.
    y_proba : array-like of shape (rows,)
        The probability of the class ``pos_label``.
    sample_weight : array-like of shape (rows,), optional
        None may be negative.
    pos_label : int, float, bool or str, optional
        By default the greater number; strings have no default. A lone class is positive unless it
        is 0 or -1. A value that is neither of two classes is an error.

    Returns
    -------
    float
        1 at best. Below 1 the probabilities are too extreme, as those of an overfitted model are.
        With one class, a constant ``y_proba`` or one that separates the classes, it is nan, with an
        ``UndefinedMetricWarning``.

    Notes
    -----
    A probability of exactly 0 or 1 has an infinite logit, and nothing is clipped. If such a
    prediction was wrong, the slope is nan, with the same warning. Clip the probabilities yourself
    and report the bounds, since the slope depends on them.

    Examples
    --------
    Odds of 1 to 9 and 9 to 1 were predicted, where they are 1 to 3 and 3 to 1:

    >>> import metricore as mc
    >>> round(mc.calibration_slope([0, 0, 0, 1, 0, 1, 1, 1], [0.1] * 4 + [0.9] * 4), 6)
    0.5
    """
    return float(warned(_SLOPE.of(y_true, y_proba, sample_weight, pos_label)))


def calibration_intercept(
    y_true: Any, y_proba: Any, *, sample_weight: Any = None, pos_label: Any = None
) -> float:
    """Calibration in the large: ``a`` in ``logit(P(y = 1)) = a + logit(p)``, whose slope is 1.

    Added to every logit, it makes the expected positives equal the observed ones. A probability of
    exactly 0 or 1 stays as it is. This is not the ``a`` that :func:`calibration_slope` fits.

    Parameters
    ----------
    y_true, y_proba, sample_weight, pos_label
        As for :func:`calibration_slope`.

    Returns
    -------
    float
        0 at best. Below 0 the probabilities are too high. With one class it is nan, with an
        ``UndefinedMetricWarning``.

    Notes
    -----
    A probability of 0 or 1 that came true has no effect on the result. Where such probabilities
    allow no fit, the result is nan, with the same warning.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.calibration_intercept([0, 0, 0, 1], [0.5, 0.5, 0.5, 0.5]), 6)  # log(1/3)
    -1.098612
    """
    return float(warned(_INTERCEPT.of(y_true, y_proba, sample_weight, pos_label)))


class _Fit(NamedTuple):
    """A `Measurement`, which the core knows by the metric's name."""

    name: str
    are_logits: bool = False

    def of(self, y_true: Any, y_pred: Any, sample_weight: Any, pos_label: Any = None) -> Result:
        columns = binary_columns(y_true, y_pred, sample_weight, pos_label)
        value, obstacle = getattr(_core, self.name)(*columns, self.are_logits)
        return undefined(_REASONS[obstacle].format(self.name)) if obstacle else value

    def bind(self, truth: Truth) -> Callable[[Any], Result]:
        return lambda y_pred: self.of(truth.y_true, y_pred, truth.sample_weight)

    def check(self, batch: Batch) -> None:
        """With one class, the core checks the other columns and fits nothing."""
        with contextlib.suppress(ZeroWeightsError):
            self.of(np.zeros(len(batch.y_true), bool), batch.y_pred, batch.sample_weight)

    @property
    def domain(self) -> Domain:
        """The caller sees to it that probabilities are such."""
        return Domain()


_SLOPE, _INTERCEPT = _Fit("calibration_slope"), _Fit("calibration_intercept")


def _declare(fit: _Fit, function: Callable[..., float], formula: str) -> None:
    """Each is best in the middle of its range, so neither has a direction."""
    declare_probability(
        fit.name,
        function,
        formula,
        lambda: statistics.Need(statistics.GatheredClasses, fit),
        None,
        None,
        (-math.inf, math.inf),
        sampling=Sampling(rests_on="classes"),
        logit_need=lambda: statistics.Need(statistics.GatheredClasses, _Fit(fit.name, True)),
    )


_declare(_SLOPE, calibration_slope, "slope(y, logit(p))")
_declare(_INTERCEPT, calibration_intercept, "intercept(y, logit(p))")
