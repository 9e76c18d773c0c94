"""The steps around the core that all regression metrics share."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from metricore import _metricore
from metricore._core.errors import check_choice
from metricore._core.inputs import as_numbers, as_weights
from metricore._core.inputs.arrays import Array
from metricore._core.results import Diagnostic, Result, diagnosed, undefined

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

#: A float, or an array with a value per output for ``multioutput="raw_values"``.
PerOutput: TypeAlias = Any

AVERAGES = ("raw_values", "uniform_average")

_Result = TypeVar("_Result")


def measure(
    core: Callable[..., _Result],
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike | None,
    *parameters: Any,
) -> _Result:
    truth, prediction = as_numbers(y_true, "y_true"), as_numbers(y_pred, "y_pred")
    return core(truth, prediction, as_weights(sample_weight), *parameters)


_OVERFLOW = Diagnostic(
    "The errors overflow float64, so the result is not finite. Scale y_true and y_pred down.",
    RuntimeWarning,
)


def noting_overflow(result: Result, losses: list[float]) -> Result:
    """The core has checked that the input is finite, so only overflow leaves a loss that is not."""
    return result if math.isfinite(sum(losses)) else diagnosed(result, _OVERFLOW)


def require_one_output(outputs: int) -> None:
    if outputs != 1:
        raise ValueError(
            f"y_true has {outputs} columns, and this metric takes a single output. "
            "Call it once per column."
        )


def check_multioutput(
    outputs: int, multioutput: Any = "uniform_average", choices: Collection[str] = AVERAGES
) -> None:
    if isinstance(multioutput, str):
        check_choice("multioutput", multioutput, choices)
    else:
        _output_weights(multioutput, outputs)


def finish_errors(errors: list[float], multioutput: Any = "uniform_average") -> Result:
    is_usual = len(errors) == 1 and type(multioutput) is str and multioutput == "uniform_average"
    if is_usual and math.isfinite(errors[0]):  # Each call of a helper shows in a microsecond.
        return errors[0]
    return noting_overflow(combine(errors, multioutput), errors)


def finish_only_error(errors: list[float]) -> Result:
    require_one_output(len(errors))
    return noting_overflow(errors[0], errors)


def finish_roots(squares: list[float], multioutput: Any = "uniform_average") -> Result:
    result = combine([math.sqrt(s) if s >= 0 else math.nan for s in squares], multioutput)
    if min(squares) < 0:
        reason = "Negative weights made a mean square negative, so its root is NaN."
        result = undefined(reason, result, RuntimeWarning)
    return noting_overflow(result, squares)


def combine(
    values: list[float], multioutput: Any, choices: Collection[str] = AVERAGES
) -> PerOutput:
    """The outputs' values as ``multioutput`` asks. ``choices`` are the names that it may be."""
    weights = None
    if not isinstance(multioutput, str):
        weights = _output_weights(multioutput, len(values))
    elif multioutput == "raw_values":
        return np.array(values)
    elif multioutput != "uniform_average":
        check_choice("multioutput", multioutput, choices)
    return average(values, weights)


def average(values: list[float], weights: ArrayLike | None) -> float:
    if len(values) == 1:
        return values[0]
    with np.errstate(invalid="ignore", over="ignore"):
        return float(np.average(values, weights=weights))  # type: ignore[arg-type]


def _output_weights(multioutput: Any, outputs: int) -> Array:
    weights = np.asarray(as_numbers(multioutput, "multioutput"), dtype=np.float64)
    if outputs == 1:
        raise ValueError("multioutput holds weights, but there is only one output. Leave it out.")
    if weights.shape != (outputs,):
        raise ValueError(
            f"multioutput has shape {weights.shape}. Pass one weight for each of the "
            f"{outputs} outputs."
        )
    _metricore.require_finite(weights, "multioutput")
    if weights.sum() == 0:
        raise ZeroDivisionError("multioutput adds up to zero, so no mean exists. Change it.")
    return weights
