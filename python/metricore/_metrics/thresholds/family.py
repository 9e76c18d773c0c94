"""What the declarations of sweep metrics have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore import _statistics as statistics
from metricore._core.results import Diagnosed, PerClass, Result, Undefined, undefined
from metricore._metrics.declaration import Sampling, Step, declare
from metricore._statistics.ordered.columns import ColumnValues, SweepFormula, Sweeping

if TYPE_CHECKING:
    from metricore._statistics.base import Need

BY_CLASS = Sampling(rests_on="classes")
NO_POSITIVES = undefined(
    "y_true has no positive row with weight, so average precision is 0.", 0.0, UserWarning
)


def lacking_a_class(subject: str) -> Undefined:
    return undefined(
        f"{subject} needs both classes, and y_true has only one with weight. It is nan."
    )


def finish_sweep(summary: float | ColumnValues, if_undefined: Undefined) -> Result:
    """The core gives NaN where a class is missing. A matrix has a value for each column."""
    if not isinstance(summary, ColumnValues):
        return summary if summary == summary else if_undefined
    (values, weights), average = summary.scored.T, summary.average
    if average == "weighted" and weights.sum() == 0:
        return 0.0
    is_undefined = np.isnan(values)
    values = np.where(is_undefined, if_undefined.value, values)
    result: Result
    if average is None:
        result = PerClass(list(summary.classes or range(len(values))), values, is_undefined)
    elif average == "weighted":
        result = float(np.average(values[weights != 0], weights=weights[weights != 0]))
    else:
        result = float(values.mean())
    if not is_undefined.any():
        return result
    # In a weighted mean, a class without rows has no weight either.
    return (Undefined if average == "macro" else Diagnosed)(result, if_undefined.diagnostics)


def sweep_need(how: Sweeping) -> Need:
    is_for_classes = (
        how.takes_matrix and how.formula.kind == "roc_auc" and how.multi_class != "raise"
    )
    return statistics.Need(statistics.OrderedScores, how, is_for_classes)


declare_sweep = partial(
    declare,
    family="Thresholds",
    higher_is_better=True,
    range=(0, 1),
    target="classes",
    input="scores",
    sampling=BY_CLASS,
)


def declare_point(
    name: str,
    function: Callable[..., Any] | None,
    formula: str,
    sweep: SweepFormula | Step,
    if_undefined: Undefined,
    **fields: Any,
) -> None:
    """Of one column. ``sweep`` is its formula, or makes that from the number in its name."""

    def formula_of(options: Mapping[str, Any]) -> SweepFormula:
        return sweep if isinstance(sweep, SweepFormula) else sweep(options.get("k", 1))

    if not isinstance(sweep, SweepFormula):
        fields = {"cutoff": "k", "needs_cutoff": True, "cutoff_is_share": True, **fields}
    declare_sweep(
        name,
        function,
        formula,
        lambda **options: sweep_need(Sweeping(formula_of(options))),
        partial(_finish_point, if_undefined),
        kernel=lambda **options: ("sweep", formula_of(options)),
        **fields,
    )


def _finish_point(if_undefined: Undefined, value: float) -> Result:
    return finish_sweep(value, if_undefined)
