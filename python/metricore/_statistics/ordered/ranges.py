"""Cutting rows into ranges of values, and scoring each range from the totals of the others.

Ranges go from the highest values down. Rows that equal the border between two ranges form a tie,
which is only counted. So rows that share a value need no memory, however many they are.
"""

from __future__ import annotations

import abc
import functools
import itertools
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._metricore import RETAINED_BYTES, release_scratch
from metricore._metricore import streaming as _core
from metricore._statistics.ordered.runs import (
    LARGE_BYTES,
    DType,
    Partition,
    Run,
    core_partitions,
    one_ahead,
    rows_fitting,
)
from metricore._statistics.store.spill import Spill

#: The least and the most bytes to work on at once, whatever the limit. More would gain nothing.
LEAST_WORK_BYTES = 65_536
_MOST_WORK_BYTES = 64 << 20

# Scattering cuts each chunk of rows into a piece per range, and each piece has an entry in memory.
# So under a small limit, rows are scattered to few ranges, and then scattered again.
_FEW_RANGES, _MOST_RANGES, _PIECE_BYTES = 16, 512, 32_768
_SAMPLED_PER_RANGE = 32


class BinaryProblem(NamedTuple):
    """The rows from which one metric value is computed. Without classes, all are positives."""

    positives: Partition
    negatives: Partition
    #: Whether all rows have the same value. Each stored row then counts as many as its weight.
    is_tie: bool = False

    @property
    def partitions(self) -> tuple[Partition, Partition]:
        return self.positives, self.negatives

    @property
    def rows(self) -> int:
        return self.positives.rows + self.negatives.rows

    def both(self) -> Partition:
        """The positives, and then the negatives."""
        return Partition(self.positives.runs + self.negatives.runs)

    @staticmethod
    def joining(parts: Sequence[BinaryProblem]) -> BinaryProblem:
        positives = Partition(run for part in parts for run in part.positives.runs)
        negatives = Partition(run for part in parts for run in part.negatives.runs)
        return BinaryProblem(positives, negatives, parts[0].is_tie)


class ClassTotals(NamedTuple):
    """The total weight of each class in some rows, and their extremes if the task `needs_ends`."""

    positives: int | Fraction = 0
    negatives: int | Fraction = 0
    #: The lowest and the highest value, or empty.
    ends: tuple[float, ...] = ()

    @property
    def weight(self) -> int | Fraction:
        return self.positives + self.negatives

    def plus(self, other: ClassTotals) -> ClassTotals:
        ends = self.ends + other.ends
        return ClassTotals(
            self.positives + other.positives,
            self.negatives + other.negatives,
            (min(ends), max(ends)) if ends else (),
        )

    def amounts(self) -> tuple[float, float]:
        return as_amount(self.positives), as_amount(self.negatives)


class Place(NamedTuple):
    """The class totals above a range, within it, and below it."""

    above: ClassTotals
    own: ClassTotals
    below: ClassTotals

    @property
    def whole(self) -> ClassTotals:
        return self.above.plus(self.own).plus(self.below)


class ScoreSample(NamedTuple):
    values: Array
    #: How many rows the sample was drawn from.
    rows: int


class RangeTask(abc.ABC):
    """A computation that is done range by range, on values that ``dtype`` holds exactly."""

    needs_ends = False

    def __init__(self, dtype: DType, is_weighted: bool) -> None:
        self.dtype, self.is_weighted = dtype, is_weighted

    @abc.abstractmethod
    def score(self, problem: BinaryProblem, place: Place) -> Any:
        """The small partial result of one range, which has rows and fits in memory."""

    @abc.abstractmethod
    def combine(self, partials: list[Any], whole: ClassTotals) -> Any:
        """The result from what `score` gave for each range, in order."""

    def rows_in(self, size: float) -> int:
        return rows_fitting(max(size, LEAST_WORK_BYTES), self.dtype, self.is_weighted)

    def work_rows(self, spill: Spill) -> int:
        return self.rows_in(work_bytes(spill))


def work_bytes(spill: Spill) -> float:
    """How many bytes of rows to work on at once. Scattering takes three times as much memory."""
    return max(min(spill.row_bytes / 3, _MOST_WORK_BYTES), LEAST_WORK_BYTES)


def trim_scratch(spill: Spill) -> None:
    """The core keeps working memory between calls, which only a large limit has room for."""
    if spill.row_bytes < RETAINED_BYTES:
        release_scratch()


def as_amount(weight: float | Fraction) -> float:
    if not -sys.float_info.max <= weight <= sys.float_info.max:
        raise ValueError(
            "sample_weight adds up to more than float64 holds. Divide the weights by a constant."
        )
    return float(weight)


def measure(task: RangeTask, problem: BinaryProblem, spill: Spill) -> ClassTotals:
    amounts: list[int | Fraction] = []
    ends: list[float] = []
    for partition in problem.partitions:
        weighted = Partition(Run(run.weights) for run in partition.runs if run.weights is not None)
        amount: int | Fraction = partition.rows - weighted.rows
        for weights, _ in weighted.chunks(task.work_rows(spill), np.dtype(np.float64), False):
            amount += Fraction(as_amount(_core.total_of(weights)))
        amounts.append(amount)
        if task.needs_ends:
            for values, _ in partition.chunks(task.work_rows(spill), task.dtype, False):
                ends += values.min().item(), values.max().item()
    return ClassTotals(amounts[0], amounts[1], (min(ends), max(ends)) if ends else ())


def draw_sample(partition: Partition, dtype: DType, size: int) -> ScoreSample:
    """A deterministic sample. A poor one costs time, but never changes a result."""
    rows = partition.rows
    drawn = np.arange(rows) if rows <= size else np.random.default_rng(0).integers(rows, size=size)
    return ScoreSample(partition.values_at(np.sort(drawn), dtype), rows)


def choose_borders(samples: Sequence[ScoreSample], ranges: int) -> Array:
    """Fewer than ``ranges`` distinct values, descending, that cut the rows into similar parts."""
    values = np.concatenate([sample.values for sample in samples])
    if len(values) == 0:
        return values
    weights = np.concatenate([np.full(len(v), rows / max(len(v), 1)) for v, rows in samples])
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    cuts = np.searchsorted(reached, reached[-1] * np.arange(1, ranges) / ranges)
    return np.unique(values[order[cuts]])[::-1].copy()


def scatter(
    task: RangeTask, problem: BinaryProblem, borders: Array, spill: Spill
) -> list[BinaryProblem]:
    """The range above the first border, that border's tie, the next range, and so on.

    Under a memory limit, the ranges are on disk.
    """
    scattered = [
        BinaryProblem(Partition(), Partition(), index % 2 == 1)
        for index in range(2 * len(borders) + 1)
    ]
    typed_borders = borders.astype(task.dtype)
    for side, partition in enumerate(problem.partitions):
        ties, unplaced = [], Partition()
        for run in partition.runs:
            if run.known_range and run.known_range.borders is borders:
                scattered[2 * run.known_range.place].partitions[side].runs.append(
                    run._replace(known_range=None)
                )
            else:
                unplaced.runs.append(run)
        for unread in unplaced.parts(task.work_rows(spill)):
            values, weights, sizes, tied = scatter_partition(
                unread, typed_borders, task.is_weighted
            )
            ties.append(tied)
            rows = _kept(Run(values, weights), sum(sizes), spill)
            del values, weights
            starts = itertools.accumulate(sizes, initial=0)
            for part, (start, stop) in zip(scattered[::2], itertools.pairwise(starts), strict=True):
                if start < stop:
                    part.partitions[side].runs.append(rows.cut(start, stop))
        for index, amounts in enumerate(zip(*ties, strict=True)):
            if amount := as_amount(sum(Fraction(as_amount(part)) for part in amounts if part)):
                tie = Run(typed_borders[index : index + 1], np.array([amount]))
                scattered[2 * index + 1].partitions[side].runs.append(tie)
    trim_scratch(spill)
    return scattered


def scatter_partition(partition: Partition, borders: Array, weighted: bool) -> _core.Scattered:
    return _core.scatter_to_ranges(
        core_partitions(partition.load(borders.dtype, weighted)), borders
    )


def _kept(run: Run, rows: int, spill: Spill) -> Run:
    """The first ``rows`` rows: on disk under a limit, else copied if a view would waste memory."""
    first = run.cut(0, rows)
    if spill.limit is not None and rows > 0:
        return Partition([first]).on_disk(spill).runs[0]
    if rows < run.rows * 0.9:
        return Run(np.array(first.values), None if run.weights is None else np.array(first.weights))
    return first


def locate(totals: Sequence[ClassTotals], above: ClassTotals, below: ClassTotals) -> list[Place]:
    """The `Place` of each of some consecutive ranges, given the totals above and below them all."""
    aboves = itertools.accumulate(totals, ClassTotals.plus, initial=above)
    belows = [*itertools.accumulate(reversed(totals), ClassTotals.plus, initial=below)][-2::-1]
    return [Place(*parts) for parts in zip(aboves, totals, belows, strict=False)]


def total(totals: Iterable[ClassTotals]) -> ClassTotals:
    return functools.reduce(ClassTotals.plus, totals, ClassTotals())


def score(task: RangeTask, problem: BinaryProblem, place: Place, spill: Spill) -> list[Any]:
    """The partial results of a range of any size, which is cut further until its parts fit."""
    if (rows := problem.rows) == 0:
        return []
    is_held = all(run.held_bytes for partition in problem.partitions for run in partition.runs)
    if problem.is_tie or rows <= task.rows_in(spill.row_bytes / (1 if is_held else 2)):
        partial = task.score(problem, place)
        if not problem.is_tie and place.own != place.whole:
            trim_scratch(spill)
        return [partial]
    with Spill(spill.limit, spill.parent) as scratch:
        parts = scatter(task, problem, _borders_for(task, problem.both(), spill), scratch)
        totals = [measure(task, part, spill) for part in parts]
        places = locate(totals, place.above, place.below)
        loaded = _loaded_ahead(task, parts[::2], spill)
        partials = []
        for index, at in enumerate(places):
            partials += score(task, parts[index] if index % 2 else next(loaded), at, spill)
        return partials


def _loaded_ahead(
    task: RangeTask, ranges: list[BinaryProblem], spill: Spill
) -> Iterator[BinaryProblem]:
    """While a range is scored, the next is read."""

    def load(problem: BinaryProblem) -> BinaryProblem:
        if problem.rows > task.rows_in(spill.row_bytes / 3):
            return problem
        loaded = (partition.load(task.dtype, task.is_weighted) for partition in problem.partitions)
        positives, negatives = (Partition(Run(*chunk) for chunk in chunks) for chunks in loaded)
        return BinaryProblem(positives, negatives)

    return one_ahead(load, ranges, work_bytes(spill) >= LARGE_BYTES)


def _borders_for(task: RangeTask, partition: Partition, spill: Spill) -> Array:
    """The borders by which some rows were already scattered to disk, or else new ones."""
    borders = next((run.known_range.borders for run in partition.runs if run.known_range), None)
    if borders is not None:
        return borders
    most = min(max(int(work_bytes(spill) / _PIECE_BYTES), _FEW_RANGES), _MOST_RANGES)
    ranges = min(math.ceil(partition.rows / task.work_rows(spill)), most)
    return choose_borders([draw_sample(partition, task.dtype, ranges * _SAMPLED_PER_RANGE)], ranges)


def solve(task: RangeTask, problem: BinaryProblem, spill: Spill) -> Any:
    whole = measure(task, problem, spill)
    return task.combine(
        score(task, problem, Place(ClassTotals(), whole, ClassTotals()), spill), whole
    )
