"""The declarations of the training losses that hold a prediction against one true class per row."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.columns import Column
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import is_text
from metricore._core.results import Result, diagnosed, per_weight, separated, then
from metricore._metrics.declaration import Checks, Sampling, Terms
from metricore._metrics.losses.arguments import Formula, check_gamma, request, signs
from metricore._metrics.probability.formulas import declare_loss, summing
from metricore._statistics.sums.formula import ClassFormula

if TYPE_CHECKING:
    from metricore._statistics.bounded import Metadata

_HUGE, _HUGE_UNIT = 2.0**900, 2.0**128


class TrainingLoss(ClassFormula):
    """``loss`` is the metric's function, or one that gives a `Result` where that would warn.

    Numbers say by themselves which class they are, and only text needs the other classes. Huge
    totals have a third sum in a larger unit, since their mean may still be finite.
    """

    argument = "y_score"

    def __init__(self, loss: Callable[..., Result], options: Mapping[str, Any]) -> None:
        super().__init__(options.get("labels"))
        self._loss, self._options = partial(loss, **options), options

    def compute(self, y_true: Any, y_pred: Any, weights: Any) -> Result:
        return self._loss(y_true, y_pred, sample_weight=weights)

    def row_losses(self, y_true: Any, y_pred: Any) -> Array:
        losses: Array = separated(self._loss(y_true, y_pred, reduction="none"))[0]
        losses[np.isinf(losses)] = 0  # The mean is finite, so such a row has no weight.
        return losses

    def terms(self, metadata: Metadata) -> int:
        return 3

    def check_classes(self, classes: Array, metadata: Metadata) -> None:
        if metadata.predicted_columns == 1:
            signs(classes, self.labels)

    def knows_columns(self, classes: Array, metadata: Metadata) -> bool:
        takes_text = "labels" in self._options and metadata.predicted_columns > 1
        return self.labels is not None or not (takes_text and is_text(classes))

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Result:
        listed = {} if labels is None else {"labels": labels}
        add_up = partial(self._loss, y_true, y_pred, reduction="sum", **listed)
        weight = len(y_true) if weights is None else np.sum(weights, dtype=np.float64)
        total, diagnostics = separated(add_up(sample_weight=weights))
        if abs(total) < _HUGE:
            return diagnosed((total, weight, 0), *diagnostics)
        each = np.ones(len(y_true)) if weights is None else np.asarray(weights, np.float64)
        return then(add_up(sample_weight=each / _HUGE_UNIT), lambda huge: (0, weight, huge))

    def summary(self, sums: list[float], metadata: Metadata) -> float:
        total, weight, huge = sums
        if self._options["reduction"] == "sum":
            return total + huge * _HUGE_UNIT
        return per_weight(total, weight) + huge / weight * _HUGE_UNIT


def declare_training_loss(
    name: str,
    function: Callable[..., Any],
    formula: str,
    border_loss: float | None = None,
    kind: Callable[[Mapping[str, Any]], TrainingLoss] | None = None,
    **fields: Any,
) -> None:
    make = kind or partial(TrainingLoss, function)
    checks: Checks = {
        "reduction": partial(request, None),
        "cut": Formula.ramp,
        "gamma": check_gamma,
        "alpha": lambda alpha: np.ndim(alpha) == 0 and Formula.focal(alpha=alpha),
    }
    sampling = Sampling(
        lambda axes, **options: Terms(make(options).row_losses), border_loss=border_loss
    )
    usual = {
        "family": "Training losses",
        "input": "raw_scores",
        "checks": checks,
        "sampling": sampling,
    }
    declare_loss(
        name, function, formula, lambda **options: summing(make(options)), None, **usual | fields
    )


COLUMNS_IN_ANY_ORDER: dict[str, Any] = {"takes_two_columns": True, "takes_unsorted_columns": True}
