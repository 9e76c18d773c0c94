"""Derivatives of the losses of one prediction per row, and objectives for gradient boosting."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from metricore._core.errors import InvalidParameterError, check_choice
from metricore._core.inputs import as_numbers, as_weights
from metricore._core.inputs.arrays import Array
from metricore._metricore import losses as _core
from metricore._metrics.losses.arguments import (
    EXPONENTIAL,
    HINGE,
    LOGISTIC,
    PERCEPTRON,
    Formula,
    signs,
)
from metricore._metrics.losses.probabilities import soft_target

_FIXED = {
    "perceptron": PERCEPTRON,
    "hinge": HINGE,
    "exponential": EXPONENTIAL,
    "logistic": LOGISTIC,
}
_OPTIONS = {"ramp": ("cut",), "focal": ("gamma", "alpha")}
_SMOOTH = ("exponential", "logistic", "focal")


class Derivatives(NamedTuple):
    """What `derivatives` returns.

    Attributes
    ----------
    first, second : ndarray of shape (rows,)
        The derivatives of each row's weighted loss, with respect to that row's prediction.
    """

    first: Array
    second: Array


def derivatives(
    loss: str, y_true: Any, y_score: Any, *, sample_weight: Any = None, **options: Any
) -> Derivatives:
    """The first and second derivative of each row's loss.

    At a kink the first is a subgradient: 0 for the hinge and the ramp, ``-y`` for the perceptron.
    The latter lets training start from scores of zero.

    Parameters
    ----------
    loss : {"perceptron", "hinge", "ramp", "exponential", "logistic", "focal", "cross_entropy"}
        The last two are their forms for two classes.
    y_true, y_score : array-like of shape (rows,)
        As for that loss, so "cross_entropy" takes probabilities.
    sample_weight : array-like of shape (rows,), optional
    **options
        ``cut`` for the ramp; ``gamma`` and ``alpha`` for the focal loss.

    Returns
    -------
    Derivatives
        For the focal loss, ``second`` is the true value, which can be negative. See `objective`.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.losses.derivatives("logistic", [1, -1], [0.0, 0.0])
    Derivatives(first=array([-0.5,  0.5]), second=array([0.25, 0.25]))
    """
    check_choice("loss", loss, (*_FIXED, *_OPTIONS, "cross_entropy"))
    scores, weights = as_numbers(y_score, "y_score"), as_weights(sample_weight)
    if loss == "cross_entropy":
        _check_options(loss, options)
        return Derivatives(*_core.cross_entropy_derivatives(soft_target(y_true), scores, weights))
    formula = _formula(loss, options)
    return Derivatives(*_core.margin_derivatives(formula, signs(y_true), scores, weights, False))


class Objective:
    """What `objective` returns. It pickles, so a model that holds it does too."""

    def __init__(self, loss: str, options: Mapping[str, Any]) -> None:
        check_choice("loss", loss, _SMOOTH)
        self._loss, self._options = loss, dict(options)
        self._formula = _formula(loss, options)

    def __call__(self, y_true: Any, y_score: Any, sample_weight: Any = None) -> tuple[Array, Array]:
        """The gradient and the Hessian. The ``train`` functions pass the scores and a data set."""
        if hasattr(y_score, "get_label"):
            y_score, data = y_true, y_score
            y_true, sample_weight = data.get_label(), data.get_weight()
            if sample_weight is not None and len(sample_weight) == 0:  # XGBoost's way to say none.
                sample_weight = None
        scores, weights = as_numbers(y_score, "y_score"), as_weights(sample_weight)
        return _core.margin_derivatives(self._formula, signs(y_true), scores, weights, True)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options.items())
        return f"objective({self._loss!r}{options})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Objective, (self._loss, self._options)


def objective(loss: str, **options: Any) -> Objective:
    """A smooth loss of two classes, as a custom objective for LightGBM and XGBoost.

    It serves as ``objective=`` in their estimators and in LightGBM's parameters, and as ``obj=`` in
    ``xgboost.train``. The model then learns raw scores.

    Newton's method needs a positive Hessian, and the focal loss is concave for rows that are badly
    wrong. So its Hessian is kept from falling below ``p_t * abs(gradient)``, where the logistic
    loss has it.

    Parameters
    ----------
    loss : {"logistic", "focal", "exponential"}
    **options
        ``gamma`` and ``alpha`` for the focal loss.

    Returns
    -------
    Objective
        It applies the weights of the data set. To get the model's raw scores, predict with
        ``raw_score=True`` in LightGBM, or ``output_margin=True`` in XGBoost.

    Examples
    --------
    >>> import metricore as mc
    >>> gradient, hessian = mc.losses.objective("focal", gamma=2)([1, 0], [0.0, 0.0])
    >>> gradient.round(4)
    array([-0.2983,  0.2983])
    """
    return Objective(loss, options)


def _formula(loss: str, options: Mapping[str, Any]) -> Formula:
    _check_options(loss, options)
    if loss in _FIXED:
        return _FIXED[loss]
    return Formula.ramp(**options) if loss == "ramp" else Formula.focal(**options)


def _check_options(loss: str, options: Mapping[str, Any]) -> None:
    known = _OPTIONS.get(loss, ())
    for option in options:
        if option not in known:
            takes = " and ".join(known) or "none"
            raise InvalidParameterError(f"{loss} has no option {option!r}. It takes {takes}.")
