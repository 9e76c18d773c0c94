"""The regression metrics that need a quantile.

Each range gets two stand-in rows: the nearest value above it, weighing as much as all rows above,
and likewise below. The range that holds the overall quantile can then compute it alone.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from metricore._core.columns import Truth
from metricore._core.errors import ZeroWeightsError
from metricore._core.inputs import Numbers, as_weights
from metricore._core.inputs.roles import to_float
from metricore._core.results import Result
from metricore._metricore import regression as _regression
from metricore._metricore import streaming as _core
from metricore._statistics.base import Batch, Need
from metricore._statistics.domain import Domain
from metricore._statistics.ordered.base import (
    OrderedStatistic,
    PartitionsByKey,
    PartitionShape,
    Reduced,
    TaskInput,
    exactly_held,
    require_no_negative_weights,
    split_by_class,
)
from metricore._statistics.ordered.header import Header, exact_types
from metricore._statistics.ordered.ranges import (
    BinaryProblem,
    ClassTotals,
    Place,
    RangeTask,
    as_amount,
)
from metricore._statistics.ordered.runs import Chunk, Partition, Run
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored.form import require_stored
from metricore._statistics.sums.outputs import numbers_in


class QuantileTask(RangeTask):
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

    def gather(self, problem: BinaryProblem, above: ClassTotals, below: ClassTotals) -> Chunk:
        """The rows of a range, and the stand-ins for what is above and below it."""
        stand_ins = [
            Run(np.array([totals.ends[nearest]], self.dtype), np.array([as_amount(totals.weight)]))
            for totals, nearest in ((above, 0), (below, 1))
            if totals.ends
        ]
        return Partition(problem.positives.runs + stand_ins).whole(self.dtype)

    def combine(self, partials: list[float], whole: ClassTotals) -> float:
        return sum(partials) if math.isinf(sum(partials)) else math.fsum(partials)


class MedianTask(QuantileTask):
    def score(self, problem: BinaryProblem, place: Place) -> float:
        if self.side_of(place) != 0:
            return 0.0
        errors, weights = self.gather(problem, place.above, place.below)
        zeros = np.broadcast_to(0.0, len(errors))
        return _regression.median_absolute_errors(errors, zeros, weights)[0]


class BaselineLossTask(QuantileTask):
    """The pinball loss of predicting the quantile for every row.

    The loss is linear on either side of the quantile. So each range adds the loss of moving its own
    rows, and all rows further out, to its inner end. All terms are positive, so nothing cancels.
    """

    def score(self, problem: BinaryProblem, place: Place) -> float:
        if self.share in (0, 1):
            return 0.0
        side = self.side_of(place)
        above, below = (
            place.above if side >= 0 else ClassTotals(),
            place.below if side <= 0 else ClassTotals(),
        )
        values, weights = self.gather(problem, above, below)
        if side == 0:
            return _regression.pinball_skill(values, values, weights, self.share)[1][0]
        inner_end = np.array(place.own.ends[0 if side > 0 else 1], self.dtype)
        constant = np.broadcast_to(inner_end, len(values))
        mean = _regression.mean_losses(values, constant, weights, "pinball", self.share)[0]
        return mean * as_amount(above.weight + place.own.weight + below.weight)


class _Quantiles(OrderedStatistic):
    """Keeps one partition per output, and validates the number of outputs."""

    def check(self, header: Header) -> None:
        require_stored(header.layout == "outputs", "its layout is not its metric's")
        self.validate(header.columns)

    def domain(self) -> Domain | None:
        truth = self.header and exactly_held(self.header)
        return Domain(truth) if truth else None

    def partition_shapes(self, header: Header) -> Mapping[Hashable, PartitionShape]:
        return dict.fromkeys(
            range(header.columns), PartitionShape(header.dtype, (), header.is_weighted)
        )

    def problems(self, header: Header) -> Mapping[Hashable, BinaryProblem]:
        return {
            output: BinaryProblem(self.buffer[output], Partition())
            for output in range(header.columns)
        }

    def per_output(self, reduced: Reduced) -> list[float]:
        if not reduced.header.has_weight:
            raise ZeroWeightsError
        return [reduced.results[output] for output in range(reduced.header.columns)]


def _partition_outputs(
    outputs: list[Numbers], types: tuple[str, ...], weights: Numbers | None
) -> tuple[Header, PartitionsByKey]:
    rows, dtype = len(outputs[0]), np.dtype(types[0])
    labels = np.zeros(rows, bool)
    splits = [split_by_class((labels, None, 0, False, each, weights), dtype) for each in outputs]
    header = splits[0].describe(Header("outputs", len(outputs), types, rows), weights)
    require_no_negative_weights(header, weights, "A median or quantile needs weights of 0 or more.")
    return header, {output: split.negatives for output, split in enumerate(splits)}


def _require_no_overflow(values: list[float]) -> None:
    if not all(map(math.isfinite, values)):
        raise ValueError("The errors overflow float64. Scale y_true and y_pred down.")


class MedianError(_Quantiles):
    """The partitions hold the absolute errors, and the summary is their median by output."""

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> list[float]:
        numbers = numbers_in(truth.y_true, y_pred)
        return _regression.median_absolute_errors(*numbers, as_weights(truth.sample_weight))

    def read(self, batch: Batch) -> tuple[Header, PartitionsByKey]:
        errors, largest = _core.absolute_residuals(*numbers_in(*batch[:2]))
        _require_no_overflow([largest])
        return _partition_outputs(list(errors), ("float64",), batch.sample_weight)

    def input_for(self, header: Header, scratch: Spill, names: Sequence[str]) -> TaskInput:
        return TaskInput(MedianTask(header, 0.5), self.problems(header))

    def summary(self, reduced: Reduced, index: int) -> list[float]:
        return self.per_output(reduced)


class PinballSkill(_Quantiles):
    """The partitions hold ``y_true``, and the header's sums are the model's losses.

    Its parameter is the quantile. Its summary is the model's loss and the baseline's, by output,
    and the number of rows.
    """

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> Result:
        (y_true, y_pred), weights = (
            numbers_in(truth.y_true, y_pred),
            as_weights(truth.sample_weight),
        )
        return *_regression.pinball_skill(y_true, y_pred, weights, need.parameters), len(y_true)

    def read(self, batch: Batch) -> tuple[Header, PartitionsByKey]:
        (truth, prediction), weights = numbers_in(*batch[:2]), batch.sample_weight
        alpha = self.needs[0].parameters
        amount = len(truth) if weights is None else _core.total_of(np.asarray(weights))
        counted = weights if amount else None  # A batch's weights may sum to 0, unlike a call's.
        means = _regression.mean_losses(truth, prediction, counted, "pinball", alpha)
        outputs: list[Numbers] = [truth] if truth.ndim == 1 else list(np.asarray(truth).T)
        header, partitions = _partition_outputs(outputs, exact_types(truth), weights)
        losses = [mean * amount for mean in means]
        _require_no_overflow(losses)
        return header._replace(sums=tuple(map(Fraction, losses))), partitions

    def check(self, header: Header) -> None:
        require_stored(len(header.sums) == header.columns, "it lacks a loss")
        super().check(header)

    def input_for(self, header: Header, scratch: Spill, names: Sequence[str]) -> TaskInput:
        task = BaselineLossTask(header, self.needs[0].parameters)
        return TaskInput(task, self.problems(header))

    def summary(self, reduced: Reduced, index: int) -> Result:
        model = [to_float(loss) for loss in reduced.header.sums]
        return model, self.per_output(reduced), reduced.header.rows
