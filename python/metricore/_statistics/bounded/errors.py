"""The regression metrics that are a mean of row losses, its root, or their maximum."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.inputs import Numbers, as_numbers
from metricore._metricore import regression as _core
from metricore._metrics.probability.sums import per_weight
from metricore._metrics.regression.errors import combine_roots
from metricore._metrics.regression.outputs import combine_errors, only_output, warn_of_overflow
from metricore._statistics.bounded.base import BoundedState, Outline, option
from metricore._statistics.bounded.sums import (
    Sums,
    require_finite_weight,
    restored_array,
    restored_sums,
    weighed_sums,
)
from metricore._statistics.state import Batch, Stored, StoredArray

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric

#: For each name: the core's sum, the option that is its parameter, and that parameter without one.
MEAN_ERRORS: dict[str, tuple[Callable[..., list[float]], str, float]] = {
    "mean_squared_error": (_core.squared_totals, "", 0),
    "root_mean_squared_error": (_core.squared_totals, "", 0),
    "mean_absolute_error": (_core.absolute_totals, "", 0),
    "mean_absolute_percentage_error": (_core.absolute_percentage_totals, "", 0),
    "mean_squared_log_error": (_core.squared_log_totals, "", 0),
    "root_mean_squared_log_error": (_core.squared_log_totals, "", 0),
    "mean_pinball_loss": (_core.pinball_totals, "alpha", 0),
    "mean_poisson_deviance": (_core.tweedie_totals, "", 1),
    "mean_gamma_deviance": (_core.tweedie_totals, "", 2),
    "mean_tweedie_deviance": (_core.tweedie_totals, "power", 0),
}


def row_loss(metric: SingleMetric) -> tuple[Callable[..., list[float]], float]:
    add_up, name, otherwise = MEAN_ERRORS[metric.entry.name]
    return add_up, float(option(metric, name, otherwise))


def numbers_in(batch: Batch) -> tuple[Numbers, Numbers]:
    return as_numbers(batch.y_true, "y_true"), as_numbers(batch.y_pred, "y_pred")


def check_outputs(metric: SingleMetric, outline: Outline) -> None:
    """Whether ``multioutput`` suits this many outputs."""
    rows = np.broadcast_to([[1.0], [2.0]], (2, outline.true_columns))
    metric.entry.function(rows, rows, **metric.entry.options)


class MeanErrorState(BoundedState[Sums]):
    """The sum for each output, and then the weight."""

    def read(self, batch: Batch, outline: Outline, earlier: Sums | None) -> Sums:
        add_up, parameter = row_loss(self.metrics[0])
        y_true, y_pred = numbers_in(batch)
        sums = weighed_sums(lambda w: add_up(y_true, y_pred, w, parameter), batch.sample_weight)
        return Sums.of(sums)

    def joined(self, earlier: Sums, later: Sums, outline: Outline) -> Sums:
        return earlier.plus(later)

    def check(self, earlier: Sums | None, now: Sums, outline: Outline) -> None:
        require_finite_weight(now.rounded[-1])
        for metric in self.metrics if earlier is None else ():
            check_outputs(metric, outline)

    def value(self, summary: Sums, outline: Outline, metric: SingleMetric) -> Any:
        *totals, weight = summary.value().tolist()
        combine = combine_roots if metric.entry.name.startswith("root_") else combine_errors
        means = [per_weight(total, weight) for total in totals]
        return combine(means, option(metric, "multioutput", "uniform_average"))

    def stored(self, summary: Sums) -> Stored:
        return Stored({}, {"sums": summary.stored()})

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> Sums:
        return restored_sums(arrays, "sums", outline.true_columns + 1)


class MaxErrorState(BoundedState[float]):
    def read(self, batch: Batch, outline: Outline, earlier: float | None) -> float:
        return only_output(_core.max_errors(*numbers_in(batch), None))

    def joined(self, earlier: float, later: float, outline: Outline) -> float:
        return max(earlier, later)

    def value(self, summary: float, outline: Outline, metric: SingleMetric) -> float:
        warn_of_overflow([summary])
        return summary

    def stored(self, summary: float) -> Stored:
        return Stored({}, {"largest": np.array([summary])})

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> float:
        return float(restored_array(arrays, "largest", np.float64, 1)[0])
