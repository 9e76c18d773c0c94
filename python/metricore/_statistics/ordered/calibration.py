"""Calibration error in bins of equal weight, whose borders only all rows can tell."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metricore._core.inputs import as_numbers
from metricore._core.inputs.arrays import Array
from metricore._metricore import probability as _core
from metricore._metrics.probability.calibration import finish_calibration_error
from metricore._metrics.probability.targets import default_pos_label
from metricore._statistics.bounded.base import option
from metricore._statistics.ordered.base import Lineup, Piles, Summary, refuse_negative_weights
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.piles import Run
from metricore._statistics.ordered.ranges import Contest, Mass, Place, Task, as_amount
from metricore._statistics.ordered.thresholds import ThresholdState
from metricore._statistics.spill import Spill
from metricore._statistics.state import Batch

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric


def _target(positives: int, rows: int) -> tuple[Array, list[float], float]:
    labels = np.zeros(rows, bool)
    labels[:positives] = True
    return labels, [0, 1], 1


class BinTask(Task):
    def __init__(self, header: Header, bins: int) -> None:
        super().__init__(header.dtype, header.is_weighted)
        self.bins = bins

    def score(self, contest: Contest, place: Place) -> tuple[Array, Array]:
        """The bins that have rows of this range, and the core's four sums for each."""
        rows, pile = contest.rows, contest.both()
        pile.runs += self._stand_ins(place)
        values, weights = pile.whole(self.dtype)
        borders, sums = _core.calibration_sums(
            _target(contest.positives.rows, len(values)), values, weights, self.bins, True
        )
        if weights is not None and len(values) > rows:
            target = _target(contest.positives.rows, rows)
            sums = _core.sums_between(target, values[:rows], weights[:rows], borders.tolist())
        filled = np.flatnonzero(sums[:, 0])
        return filled, sums[filled]

    def combine(self, partials: list[tuple[Array, Array]], whole: Mass) -> Array:
        totals = np.zeros((self.bins, 4))
        for filled, sums in partials:
            totals[filled] += sums
        return totals

    def _stand_ins(self, place: Place) -> list[Run]:
        """The weight of the other ranges, at 0 and at 1. With it, the borders are those of all."""
        below, above = as_amount(place.below.weight), as_amount(place.above.weight)
        if not (below or above):
            return []
        return [Run(np.array([0, 1], self.dtype), np.array([below, above]))]


class QuantileCalibrationState(ThresholdState):
    """Its metrics have the same number of bins."""

    def read(self, batch: Batch) -> tuple[Header, Piles]:
        probabilities = as_numbers(batch.y_pred, "y_proba")
        _core.sums_between(_target(0, len(probabilities)), probabilities, None, [])  # It checks.
        header, piles = super().read(batch._replace(y_pred=probabilities))
        refuse_negative_weights(header, batch.sample_weight, "Bins need weights of zero or more.")
        return header, piles

    def line_up(self, header: Header, scratch: Spill) -> Lineup:
        self.check_complete(header)
        positives = {_positive_of(metric, header) for metric in self.metrics}
        task = BinTask(header, int(option(self.metrics[0], "bins")))
        return Lineup(task, {positive: self.contest(header, positive) for positive in positives})

    def finish(self, summary: Summary, index: int) -> float:
        metric = self.metrics[index]
        sums = summary.results[_positive_of(metric, summary.header)]
        return finish_calibration_error(sums, option(metric, "norm"))


def _positive_of(metric: SingleMetric, header: Header) -> int | None:
    pos_label = metric.pos_label
    if pos_label is None:
        pos_label = default_pos_label(list(header.classes))
    return header.classes.index(pos_label) if pos_label in header.classes else None
