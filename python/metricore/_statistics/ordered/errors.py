"""The regression metrics that need a quantile.

A range learns of the others through two stand-ins: the nearest value above it, with the weight of
all rows above, and the same below. With those it has the quantile of all rows, if that lies in it.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.errors import check_real, collecting_warnings
from metricore._core.inputs import Numbers, as_numbers
from metricore._core.inputs.roles import to_float
from metricore._metricore import regression as _regression
from metricore._metricore import streaming as _core
from metricore._metrics.regression.outputs import combine_errors
from metricore._metrics.regression.scores import finish_d2_pinball
from metricore._statistics.bounded.base import option
from metricore._statistics.ordered.base import (
    Lineup,
    OrderedState,
    Piles,
    PileShape,
    Summary,
    refuse_negative_weights,
    split_by_class,
)
from metricore._statistics.ordered.header import Header, exact_types
from metricore._statistics.ordered.piles import Chunk, Pile, Run
from metricore._statistics.ordered.ranges import Contest, Mass, Place, Task, as_amount
from metricore._statistics.spill import Spill
from metricore._statistics.state import Batch, require_stored

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric


class QuantileTask(Task):
    needs_ends = True

    def __init__(self, header: Header, share: float) -> None:
        super().__init__(header.dtype, header.is_weighted)
        self.share = share

    def side_of(self, place: Place) -> int:
        """1 for a range above the one that holds the quantile, -1 for one below, and else 0."""
        target = Fraction(self.share) * place.whole.weight
        if target <= place.below.weight:
            return 1
        return -1 if target > place.below.weight + place.own.weight else 0

    def gather(self, contest: Contest, above: Mass, below: Mass) -> Chunk:
        """The rows of a range, and the stand-ins for what is above and below it."""
        stand_ins = [
            Run(np.array([mass.ends[nearest]], self.dtype), np.array([as_amount(mass.weight)]))
            for mass, nearest in ((above, 0), (below, 1))
            if mass.ends
        ]
        return Pile(contest.positives.runs + stand_ins).whole(self.dtype)

    def combine(self, partials: list[float], whole: Mass) -> float:
        return sum(partials) if math.isinf(sum(partials)) else math.fsum(partials)


class MedianTask(QuantileTask):
    def score(self, contest: Contest, place: Place) -> float:
        if self.side_of(place) != 0:
            return 0.0
        errors, weights = self.gather(contest, place.above, place.below)
        zeros = np.broadcast_to(0.0, len(errors))
        return _regression.median_absolute_errors(errors, zeros, weights)[0]


class BaselineLossTask(QuantileTask):
    """The pinball loss of predicting the quantile for every row.

    The loss grows in a straight line on either side. So each range pays for moving its own rows,
    and all that are further out, to its inner end: a sum of positive terms, which cancel nothing.
    """

    def score(self, contest: Contest, place: Place) -> float:
        if self.share in (0, 1):
            return 0.0
        side = self.side_of(place)
        above, below = place.above if side >= 0 else Mass(), place.below if side <= 0 else Mass()
        values, weights = self.gather(contest, above, below)
        if side == 0:
            return _regression.pinball_skill(values, values, weights, self.share)[1][0]
        inner_end = np.array(place.own.ends[0 if side > 0 else 1], self.dtype)
        constant = np.broadcast_to(inner_end, len(values))
        mean = _regression.pinball_losses(values, constant, weights, self.share)[0]
        return mean * as_amount(above.weight + place.own.weight + below.weight)


class QuantileState(OrderedState):
    """A pile for each output."""

    def check(self, header: Header) -> None:
        require_stored(header.layout == "outputs", "its layout is not its metric's")
        self._rehearse(header, 1.0)

    def pile_shapes(self, header: Header) -> Mapping[Hashable, PileShape]:
        return dict.fromkeys(range(header.columns), PileShape(header.dtype, (), header.is_weighted))

    def contests(self, header: Header) -> Mapping[Hashable, Contest]:
        return {output: Contest(self.shelf[output], Pile()) for output in range(header.columns)}

    def per_output(self, summary: Summary) -> list[float]:
        if not summary.header.has_weight:
            self._rehearse(summary.header, 0.0)
        return [summary.results[output] for output in range(summary.header.columns)]

    def multioutput(self, index: int) -> Any:
        return option(self.metrics[index], "multioutput")

    def _rehearse(self, header: Header, weight: float) -> None:
        """The functions themselves judge their options, and weights that are all zero."""
        rows = np.zeros((2, header.columns))
        with collecting_warnings():
            for metric in self.metrics:
                metric(rows, rows, np.full(2, weight))


def _pile_outputs(
    outputs: list[Numbers], types: tuple[str, ...], weights: Numbers | None
) -> tuple[Header, Piles]:
    rows, dtype = len(outputs[0]), np.dtype(types[0])
    labels = np.zeros(rows, bool)
    splits = [split_by_class((labels, None, 0, False, each, weights), dtype) for each in outputs]
    header = splits[0].describe(Header("outputs", len(outputs), types, rows), weights)
    refuse_negative_weights(header, weights, "A median or quantile needs weights of 0 or more.")
    return header, {output: split.negatives for output, split in enumerate(splits)}


def _require_no_overflow(values: list[float]) -> None:
    if not all(map(math.isfinite, values)):
        raise ValueError("The errors overflow float64. Scale y_true and y_pred down.")


def _targets(batch: Batch) -> tuple[Numbers, Numbers]:
    return as_numbers(batch.y_true, "y_true"), as_numbers(batch.y_pred, "y_pred")


class MedianErrorState(QuantileState):
    """The piles hold the absolute errors."""

    def read(self, batch: Batch) -> tuple[Header, Piles]:
        errors, largest = _core.absolute_residuals(*_targets(batch))
        _require_no_overflow([largest])
        return _pile_outputs(list(errors), ("float64",), batch.sample_weight)

    def line_up(self, header: Header, scratch: Spill) -> Lineup:
        return Lineup(MedianTask(header, 0.5), self.contests(header))

    def finish(self, summary: Summary, index: int) -> float:
        return float(combine_errors(self.per_output(summary), self.multioutput(index)))


class PinballSkillState(QuantileState):
    """The piles hold ``y_true``, and the header's sums are the model's losses."""

    @staticmethod
    def alpha_of(metric: SingleMetric) -> float:
        return check_real("alpha", option(metric, "alpha", 0.5), 0, 1)

    def read(self, batch: Batch) -> tuple[Header, Piles]:
        (truth, prediction), weights = _targets(batch), batch.sample_weight
        alpha = self.alpha_of(self.metrics[0])
        amount = len(truth) if weights is None else _core.total_of(np.asarray(weights))
        counted = weights if amount else None  # A batch may have no weight, though a call may not.
        means = _regression.pinball_losses(truth, prediction, counted, alpha)
        outputs: list[Numbers] = [truth] if truth.ndim == 1 else list(np.asarray(truth).T)
        header, piles = _pile_outputs(outputs, exact_types(truth), weights)
        losses = [mean * amount for mean in means]
        _require_no_overflow(losses)
        return header._replace(sums=tuple(map(Fraction, losses))), piles

    def check(self, header: Header) -> None:
        require_stored(len(header.sums) == header.columns, "it lacks a loss")
        super().check(header)

    def line_up(self, header: Header, scratch: Spill) -> Lineup:
        task = BaselineLossTask(header, self.alpha_of(self.metrics[0]))
        return Lineup(task, self.contests(header))

    def finish(self, summary: Summary, index: int) -> float:
        model = [to_float(loss) for loss in summary.header.sums]
        baseline, rows = self.per_output(summary), summary.header.rows
        return float(finish_d2_pinball(model, baseline, self.multioutput(index), rows))
