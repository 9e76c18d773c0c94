"""The two arms of an experiment, from counts or from rows."""

from __future__ import annotations

import math
import sys
from typing import Any, NamedTuple

from metricore._analysis.stats.counts import as_counts
from metricore._core.errors import InvalidParameterError, raise_bad_parameter
from metricore._core.inputs import as_labels, as_numbers
from metricore._core.labels import Labels, describe, numbers_of
from metricore._metricore import stats as core


class Arm(NamedTuple):
    name: Any
    units: float
    active_units: float  # The units that have a trial.
    trials: float
    rate: float
    squares: float  # The sum over units of (successes - rate * trials)**2.
    is_binary: bool  # Whether each unit is one trial, that succeeds or fails.

    @property
    def variance(self) -> float:
        """The rate's variance: binomial, or that of a ratio of two means by the delta method."""
        correction = 1 if self.is_binary else self.active_units / (self.active_units - 1)
        return correction * self.squares / self.trials / self.trials

    @property
    def varies(self) -> bool:
        """Whether the units' rates differ by more than rounding."""
        return math.sqrt(self.variance) > 8 * sys.float_info.epsilon * self.rate


def arms_from_counts(successes: Any, trials: Any) -> list[Arm]:
    advice = "Pass successes and trials as (control, treatment) counts, or rows with variant=."
    if trials is None:
        raise InvalidParameterError(f"Neither trials nor variant is given. {advice}")
    hits, sizes = (
        as_counts(successes, "successes", (2,), advice),
        as_counts(trials, "trials", (2,), advice),
    )
    arms = []
    for name, k, n in zip(("control", "treatment"), hits, sizes, strict=True):
        if k > n:
            raise ValueError(
                f"successes is {k} and trials just {n} for the {name}. Pass the successes first; "
                "if a trial can succeed more than once, pass rows with variant=."
            )
        arms.append(Arm(name, n, n, n, k / max(n, 1), k * (n - k) / max(n, 1), True))
    return arms


def arms_from_rows(
    successes: Any, trials: Any, variant: Any, control: Any, cluster: Any
) -> list[Arm]:
    labels = Labels(variant, "variant")
    names = labels.classes.tolist()
    if len(names) != 2:
        raise ValueError(
            f"variant holds {describe(labels.classes)}, and an A/B test needs exactly two "
            "variants. Pass the rows of the control and of one treatment."
        )
    if control is None:
        control = _usual_control(names)
    if control not in names:
        raise_bad_parameter("control", control, f"one of the variants {describe(labels.classes)}")
    sums = core.sum_arms(
        as_numbers(successes, "successes"),
        None if trials is None else as_numbers(trials, "trials"),
        labels.codes(),
        None if cluster is None else numbers_of(as_labels(cluster, "cluster")),
    )
    arms = [Arm(name, *fields) for name, fields in zip(names, sums, strict=True)]
    return arms if names[0] == control else arms[::-1]


def _usual_control(names: list[Any]) -> Any:
    """A wrong guess would flip the sign of the lift, so only customary names are recognised."""
    if names in ([0, 1], ["A", "B"], ["a", "b"]):
        return names[0]
    called_control = [name for name in names if str(name).lower() == "control"]
    return called_control[0] if len(called_control) == 1 else None
