"""The finishing steps of the scores that hold a model's loss against that of the best constant."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

from metricore._core.results import Diagnostic, Result, Undefined, diagnosed, undefined
from metricore._metrics.regression.outputs import (
    AVERAGES,
    average,
    combine,
    noting_overflow,
    require_one_output,
)

#: The model's loss and the baseline's, for each output, and the number of rows.
Losses: TypeAlias = tuple[list[float], list[float], int]

VARIANCE_AVERAGES = (*AVERAGES, "variance_weighted")


def finish_r2(losses: Losses, multioutput: Any, force_finite: bool) -> Result:
    multioutput = "uniform_average" if multioutput is None else multioutput
    score = finish_explained_variance(losses, multioutput, force_finite or losses[2] < 2)
    return score if losses[2] > 1 else _of_one_row("R2")


def finish_explained_variance(losses: Losses, multioutput: Any, force_finite: bool) -> Result:
    model, baseline, _ = losses
    scores = [_score(*own, force_finite) for own in zip(model, baseline, strict=True)]
    if isinstance(multioutput, str) and multioutput == "variance_weighted":
        result = average(scores, baseline if any(baseline) else None)
    else:
        result = combine(scores, multioutput, VARIANCE_AVERAGES)
    if not force_finite and 0 in baseline:
        text = "y_true is constant, so with force_finite=False the score is not finite."
        result = diagnosed(result, Diagnostic(text, RuntimeWarning))
    return noting_overflow(result, model + baseline)


def finish_d2_pinball(losses: Losses, multioutput: Any) -> Result:
    model, baseline, rows = losses
    score = combine([_score(*own, True) for own in zip(model, baseline, strict=True)], multioutput)
    return noting_overflow(score if rows > 1 else _of_one_row("D2"), model + baseline)


def finish_d2_tweedie(losses: Losses, power: float) -> Result:
    require_one_output(len(losses[0]))
    (model,), (baseline,), rows = losses
    if rows < 2:
        return _of_one_row("D2")
    if math.isnan(baseline):
        reason = f"The mean of y_true is no valid prediction for power={power}, so D2 is NaN."
        return undefined(reason, category=RuntimeWarning)
    if baseline == 0:
        raise ZeroDivisionError("y_true is constant, so it has no deviance for D2 to explain.")
    return noting_overflow(1 - model / baseline, [model, baseline])


def _of_one_row(name: str) -> Undefined:
    return undefined(f"{name} needs at least two rows, so it is NaN.")


def _score(model: float, baseline: float, force_finite: bool) -> float:
    if baseline != 0:
        return 1 - model / baseline
    return float(model == 0) if force_finite else 1 - model * math.inf
