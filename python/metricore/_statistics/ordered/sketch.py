"""``exact=False``: the threshold metrics from a histogram of bounded size, with guaranteed bounds.

All that a histogram forgets is the order of the rows within a bin. The exact value lies between
those of the best order, with every bin's positives first, and of the worst.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._core.errors import ZeroWeightsError
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._metricore import streaming as _core
from metricore._statistics.base import Batch, Need, Statistic
from metricore._statistics.change import Change
from metricore._statistics.domain import Domain
from metricore._statistics.ordered import ranges
from metricore._statistics.ordered.base import (
    PartitionsByKey,
    require_no_negative_weights,
    split_by_class,
)
from metricore._statistics.ordered.buffer import RangeStore
from metricore._statistics.ordered.columns import SweepFormula
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.runs import Partition, core_partitions
from metricore._statistics.ordered.sweeps import SweepTask, Swept
from metricore._statistics.ordered.thresholds import OrderedScores
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored.form import Stored, StoredArray, require_stored

MOST_BINS = 131_072

# Joining two histograms takes as long as binning some tens of thousands of rows, so small batches
# are buffered. Large ones are binned in slabs, since each row may start as a bin of its own.
_MOST_WAITING_BYTES = 512 << 10
_SLAB_ROWS = 1 << 21

# The bounds are widened by this, which far exceeds the rounding error in sums of weights.
_ROUNDING = 1e-10

_HIGHEST, _LOWEST, _FIRST_CLASS, _SECOND_CLASS = range(4)


class ScoreBins(NamedTuple):
    """An immutable histogram with a row per bin, from the highest scores down."""

    bins: Array = np.empty((0, 4))
    dropped_bits: int = 0

    def plus(self, other: ScoreBins) -> ScoreBins:
        dropped_bits = max(self.dropped_bits, other.dropped_bits)
        return ScoreBins(*_core.join_bins(self.bins, other.bins, dropped_bits, MOST_BINS))

    def plus_rows(self, partitions: Sequence[Partition], header: Header) -> ScoreBins:
        """``partitions`` has one entry for each of the header's classes, in order."""
        dtype = header.dtype if header.dtype.kind == "f" else np.dtype(np.float64)
        slabs = math.ceil(sum(partition.rows for partition in partitions) / _SLAB_ROWS)
        sides = [
            partition.chunks(math.ceil(partition.rows / max(slabs, 1)), dtype, header.is_weighted)
            for partition in (*partitions, Partition())[:2]
        ]
        histogram = self
        for _ in range(slabs):
            first, second = ([chunk] if (chunk := next(side, None)) else [] for side in sides)
            bins = _core.bin_scores(core_partitions(first, second), histogram.dropped_bits)
            histogram = histogram.plus(ScoreBins(bins))
        return histogram

    def with_classes_swapped(self) -> ScoreBins:
        return self._replace(bins=self.bins[:, [_HIGHEST, _LOWEST, _SECOND_CLASS, _FIRST_CLASS]])


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class _WaitingRows(OrderedScores):
    """Checks batches as the exact state does, and holds the rows that are not binned yet."""

    def read_matrix(self, batch: Batch, scores: Numbers) -> tuple[Header, PartitionsByKey]:
        raise ValueError(
            f"y_pred has shape {scores.shape}, and with exact=False a sweep metric takes "
            "one column of scores. Pass that of the positive class, or set exact=True."
        )


class BinnedScores(Statistic):
    """The histogram that replaces `OrderedScores` for one column of scores."""

    kind = "ordered"

    def __init__(self, needs: Sequence[Need], spill: Spill) -> None:
        super().__init__(needs, spill)
        self._waiting = _WaitingRows(needs, Spill())
        self._histogram = ScoreBins()

    def prepare(self, batch: Batch) -> Change:
        header, partitions = self._waiting.read(batch)
        advice = "Guaranteed bounds need weights of zero or more. Set exact=True."
        require_no_negative_weights(header, batch.sample_weight, advice)
        return self._adding(self._waiting.joined(header), partitions, self._histogram)

    def domain(self) -> Domain | None:
        return self._waiting.domain()

    def prepare_merge(self, other: BinnedScores) -> Change:
        if (theirs := other._waiting.header) is None:
            return Change()
        header, histogram = self._waiting.joined(theirs), other._histogram
        if theirs.classes[0] != header.classes[0]:
            histogram = histogram.with_classes_swapped()
        return self._adding(
            header, other._waiting.buffer.partitions, self._histogram.plus(histogram)
        )

    def reduce(self, names: Sequence[str]) -> list[Estimate]:
        header, histogram = self._complete()
        if not header.has_weight:
            raise ZeroWeightsError
        bins = histogram.bins
        # Integers beyond 2^53 were rounded on their way in, so they may only seem to tie.
        is_tie = bins[:, _HIGHEST] == bins[:, _LOWEST]
        if header.dtype.kind != "f":
            is_tie &= np.abs(bins[:, _HIGHEST]) < 2**53
        estimates = []
        for need in self.needs:
            sides, positive = np.zeros((2, len(bins))), self._waiting.positive_of(need, header)
            for index in range(len(header.classes)):
                sides[int(index != positive)] += bins[:, _FIRST_CLASS + index]
            estimates.append(_estimate(need.parameters.formula, sides[0], sides[1], is_tie))
        return estimates

    def summary(self, reduced: list[Estimate], index: int) -> float:
        return reduced[index].value

    def bounds(self, reduced: list[Estimate], index: int) -> tuple[float, float] | None:
        value, low, high = reduced[index]
        return None if math.isnan(value) else (low, high)

    def store(self) -> Stored:
        header, (bins, dropped_bits) = self._complete()
        return Stored({**header.to_json(), "dropped_bits": dropped_bits}, {"bins": bins})

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        header, bits, stored = Header.from_json(fields), fields["dropped_bits"], arrays["bins"]
        require_stored(header.layout == "column", "its layout is not its metrics'")
        require_stored(type(bits) is int and 0 <= bits <= _core.MOST_DROPPED_BITS, "bins are odd")
        require_stored(
            stored.dtype == np.float64
            and stored.shape[1:] == (4,)
            and stored.shape[0] <= MOST_BINS,
            "its bins have the wrong shape or type",
        )
        bins = stored.read()
        steps = np.diff(bins[:, :_FIRST_CLASS].ravel()) if np.isfinite(bins).all() else np.ones(1)
        require_stored((steps <= 0).all() and steps[1::2].all(), "its bins are out of order")
        require_stored((bins[:, _FIRST_CLASS:] >= 0).all(), "a weight is negative")
        require_stored(not bins[:, _FIRST_CLASS + len(header.classes) :].any(), "it lacks a class")
        self._waiting.header = self._waiting.joined(header)
        self._histogram = ScoreBins(bins, bits)

    def close(self) -> None:
        self._waiting.close()
        self._histogram = ScoreBins()

    def _adding(self, header: Header, partitions: PartitionsByKey, histogram: ScoreBins) -> Change:
        buffer = self._waiting.buffer
        if buffer.held_bytes + sum(p.held_bytes for p in partitions.values()) > _MOST_WAITING_BYTES:
            both = [
                Partition(buffer[c].runs + partitions.get(c, Partition()).runs)
                for c in header.classes
            ]
            histogram, buffer, partitions = (
                histogram.plus_rows(both, header),
                RangeStore(buffer.budget),
                {},
            )
        change = buffer.prepare(partitions).set(self._waiting, header=header, buffer=buffer)
        return change.set(self, _histogram=histogram)

    def _complete(self) -> tuple[Header, ScoreBins]:
        header, buffer = self._waiting.header, self._waiting.buffer
        assert header is not None
        return header, self._histogram.plus_rows([buffer[c] for c in header.classes], header)


def _estimate(formula: SweepFormula, positives: Array, negatives: Array, is_tie: Array) -> Estimate:
    weights = np.concatenate((positives, negatives))
    for side in (positives, negatives):
        ranges.as_amount(_core.total_of(side))
    ranks = -np.arange(len(positives), dtype=np.float64)
    task = SweepTask(Header("column", 1, ("float64",), len(weights), is_weighted=True), [formula])

    def value_with(lead: float) -> float:
        """The value if each bin's positives rank ``lead`` above its negatives. True ties stay."""
        scores = np.concatenate((ranks + lead * ~is_tie, ranks))
        labels = np.arange(len(scores)) < len(ranks)
        split = split_by_class((labels, 1, 0, False, scores, weights), task.dtype)
        swept: Swept = ranges.solve(
            task, ranges.BinaryProblem(split.positives, split.negatives), Spill()
        )
        return swept.values[0]

    value = value_with(0)
    if math.isnan(value):
        return Estimate(value, value, value)
    low, high = sorted((value_with(-0.5), value_with(0.5)))
    if formula.kind == "best":  # Bin ends are known points. A better one may lie inside a bin.
        low = value
    elif formula.kind == "average_precision":
        low = _least_average_precision(positives, negatives, is_tie)
    return Estimate(min(max(value, low), high), low - _ROUNDING, high + _ROUNDING * max(high, 1))


def _least_average_precision(positives: Array, negatives: Array, is_tie: Array) -> float:
    """A lower bound. Ties raise precision, so ranking the positives last is not the worst case.

    No positive does worse than one that comes first among its bin's positives, but after all of the
    bin's negatives.
    """
    tp, fp = np.cumsum(positives), np.cumsum(negatives)
    tp_known = np.where(is_tie, tp, np.append(0, tp[:-1]))
    flagged = tp_known + fp
    precision = np.divide(tp_known, flagged, out=np.ones(len(tp)), where=flagged > 0)
    return _core.total_of(positives / tp[-1] * precision)
