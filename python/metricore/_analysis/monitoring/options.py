"""The options of `monitor`, checked."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from typing import Any, Literal

from metricore._core.errors import check_choice, check_real, raise_bad_parameter
from metricore._core.inputs.roles import as_python

MonitorTask = Literal["classification", "regression"]


@dataclass(frozen=True)
class MonitorOptions:
    period: str | None
    task: MonitorTask | None
    threshold: float | None
    pos_label: Any
    higher_is_safer: bool
    probabilities: bool | None
    lift_bins: int
    psi_limits: tuple[float, float]
    floor: float


def check_limits(limits: Any) -> tuple[float, float]:
    try:
        warning, alert = limits
    except (TypeError, ValueError):
        raise_bad_parameter("psi_limits", limits, "two numbers, such as (0.1, 0.25)")
    warning = check_real("The first of psi_limits", warning, 0, math.inf, "(]")
    return warning, check_real("The second of psi_limits", alert, warning, math.inf)


def check_threshold(threshold: Any) -> float | None:
    if threshold is None:
        return None
    number = check_real("threshold", threshold, -math.inf, math.inf, "()")
    return int(as_python(threshold)) if isinstance(threshold, numbers.Integral) else number


def check_task(task: Any) -> None:
    check_choice("task", task, (None, "classification", "regression"))
