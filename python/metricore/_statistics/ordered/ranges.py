"""Cutting rows into ranges of values, and scoring each range from the totals of the others.

Ranges go from the highest values down. Between two of them lies the tie of the rows that equal
their border, which is only counted. So however many rows share a value, they need no memory.
"""

from __future__ import annotations

import abc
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
from metricore._statistics.ordered.piles import (
    LARGE_BYTES,
    DType,
    Pile,
    Run,
    core_piles,
    one_ahead,
    rows_fitting,
)
from metricore._statistics.spill import Spill

#: What is worked on at once, however small the limit, and where nothing is gained by more.
LEAST_WORK_BYTES = 65_536
_MOST_WORK_BYTES = 64 << 20

# Each part of the rows is cut into a piece for every range, and each piece is noted in memory. So
# under a small limit, rows are dealt to few ranges, and then dealt again.
_FEW_RANGES, _MOST_RANGES, _PIECE_BYTES = 16, 512, 32_768
_SAMPLED_PER_RANGE = 32


class Contest(NamedTuple):
    """The rows behind one number. Where there are no classes, all count as positives."""

    positives: Pile
    negatives: Pile
    #: Whether all rows have one value. Each then stands for as many as its weight says.
    is_tie: bool = False

    @property
    def piles(self) -> tuple[Pile, Pile]:
        return self.positives, self.negatives

    @property
    def rows(self) -> int:
        return self.positives.rows + self.negatives.rows

    def both(self) -> Pile:
        """The positives, and then the negatives."""
        return Pile(self.positives.runs + self.negatives.runs)

    @staticmethod
    def joining(parts: Sequence[Contest]) -> Contest:
        positives = Pile(run for part in parts for run in part.positives.runs)
        negatives = Pile(run for part in parts for run in part.negatives.runs)
        return Contest(positives, negatives, parts[0].is_tie)


class Mass(NamedTuple):
    """How much of each class some rows hold, and for tasks that ask, their extreme values."""

    positives: int | Fraction = 0
    negatives: int | Fraction = 0
    #: The lowest and the highest, or nothing.
    ends: tuple[float, ...] = ()

    @property
    def weight(self) -> int | Fraction:
        return self.positives + self.negatives

    def plus(self, other: Mass) -> Mass:
        ends = self.ends + other.ends
        return Mass(
            self.positives + other.positives,
            self.negatives + other.negatives,
            (min(ends), max(ends)) if ends else (),
        )

    def amounts(self) -> tuple[float, float]:
        return as_amount(self.positives), as_amount(self.negatives)


class Place(NamedTuple):
    """A range among the others."""

    above: Mass
    own: Mass
    below: Mass

    @property
    def whole(self) -> Mass:
        return self.above.plus(self.own).plus(self.below)


class Sample(NamedTuple):
    values: Array
    #: How many it stands for.
    rows: int


class Task(abc.ABC):
    """What is to be computed of contests whose values ``dtype`` holds."""

    needs_ends = False

    def __init__(self, dtype: DType, is_weighted: bool) -> None:
        self.dtype, self.is_weighted = dtype, is_weighted

    @abc.abstractmethod
    def score(self, contest: Contest, place: Place) -> Any:
        """What a range, which has rows and fits in memory, adds to the result. It is small."""

    @abc.abstractmethod
    def combine(self, partials: list[Any], whole: Mass) -> Any:
        """The result from what `score` gave for each range, in order."""

    def rows_in(self, size: float) -> int:
        return rows_fitting(max(size, LEAST_WORK_BYTES), self.dtype, self.is_weighted)

    def work_rows(self, spill: Spill) -> int:
        return self.rows_in(work_bytes(spill))


def work_bytes(spill: Spill) -> float:
    """Of the rows to take at once. Dealing them takes three times as much memory."""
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


def measure(task: Task, contest: Contest, spill: Spill) -> Mass:
    amounts: list[int | Fraction] = []
    ends: list[float] = []
    for pile in contest.piles:
        weighted = Pile(Run(run.weights) for run in pile.runs if run.weights is not None)
        amount: int | Fraction = pile.rows - weighted.rows
        for weights, _ in weighted.chunks(task.work_rows(spill), np.dtype(np.float64), False):
            amount += Fraction(as_amount(_core.total_of(weights)))
        amounts.append(amount)
        if task.needs_ends:
            for values, _ in pile.chunks(task.work_rows(spill), task.dtype, False):
                ends += values.min().item(), values.max().item()
    return Mass(amounts[0], amounts[1], (min(ends), max(ends)) if ends else ())


def draw_sample(pile: Pile, dtype: DType, size: int) -> Sample:
    """The same for the same rows. A poor one costs time, and never changes a result."""
    rows = pile.rows
    drawn = np.arange(rows) if rows <= size else np.random.default_rng(0).integers(rows, size=size)
    return Sample(pile.values_at(np.sort(drawn), dtype), rows)


def choose_borders(samples: Sequence[Sample], ranges: int) -> Array:
    """Fewer than ``ranges`` distinct values, falling, that cut the rows into about equal parts."""
    values = np.concatenate([sample.values for sample in samples])
    if len(values) == 0:
        return values
    weights = np.concatenate([np.full(len(v), rows / max(len(v), 1)) for v, rows in samples])
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    cuts = np.searchsorted(reached, reached[-1] * np.arange(1, ranges) / ranges)
    return np.unique(values[order[cuts]])[::-1].copy()


def deal(task: Task, contest: Contest, borders: Array, spill: Spill) -> list[Contest]:
    """The range above the first border, that border's tie, the next range, and so on.

    Under a memory limit, the ranges are on disk.
    """
    dealt = [Contest(Pile(), Pile(), index % 2 == 1) for index in range(2 * len(borders) + 1)]
    typed_borders = borders.astype(task.dtype)
    for side, pile in enumerate(contest.piles):
        ties, unfiled = [], Pile()
        for run in pile.runs:
            if run.filing and run.filing.borders is borders:
                dealt[2 * run.filing.place].piles[side].runs.append(run._replace(filing=None))
            else:
                unfiled.runs.append(run)
        for unread in unfiled.parts(task.work_rows(spill)):
            values, weights, sizes, tied = deal_pile(unread, typed_borders, task.is_weighted)
            ties.append(tied)
            rows = _kept(Run(values, weights), sum(sizes), spill)
            del values, weights
            starts = itertools.accumulate(sizes, initial=0)
            for part, (start, stop) in zip(dealt[::2], itertools.pairwise(starts), strict=True):
                if start < stop:
                    part.piles[side].runs.append(rows.cut(start, stop))
        for index, amounts in enumerate(zip(*ties, strict=True)):
            if amount := as_amount(sum(Fraction(as_amount(part)) for part in amounts if part)):
                tie = Run(typed_borders[index : index + 1], np.array([amount]))
                dealt[2 * index + 1].piles[side].runs.append(tie)
    trim_scratch(spill)
    return dealt


def deal_pile(pile: Pile, borders: Array, weighted: bool) -> _core.Dealt:
    return _core.deal_to_ranges(core_piles(pile.load(borders.dtype, weighted)), borders)


def _kept(run: Run, rows: int, spill: Spill) -> Run:
    """The first ``rows``, without holding on to much more."""
    first = run.cut(0, rows)
    if spill.limit is not None and rows > 0:
        return Pile([first]).on_disk(spill).runs[0]
    if rows < run.rows * 0.9:
        return Run(np.array(first.values), None if run.weights is None else np.array(first.weights))
    return first


def locate(masses: Sequence[Mass], above: Mass, below: Mass) -> list[Place]:
    """The places of consecutive ranges, between what lies above and below them all."""
    aboves = itertools.accumulate(masses, Mass.plus, initial=above)
    belows = [*itertools.accumulate(reversed(masses), Mass.plus, initial=below)][-2::-1]
    return [Place(*parts) for parts in zip(aboves, masses, belows, strict=False)]


def total(masses: Iterable[Mass]) -> Mass:
    whole = Mass()
    for mass in masses:
        whole = whole.plus(mass)
    return whole


def score(task: Task, contest: Contest, place: Place, spill: Spill) -> list[Any]:
    """The partial results of a range of any size, which is cut further until its parts fit."""
    if (rows := contest.rows) == 0:
        return []
    is_held = all(run.held_bytes for pile in contest.piles for run in pile.runs)
    if contest.is_tie or rows <= task.rows_in(spill.row_bytes / (1 if is_held else 2)):
        partial = task.score(contest, place)
        if not contest.is_tie and place.own != place.whole:
            trim_scratch(spill)
        return [partial]
    with Spill(spill.limit, spill.parent) as scratch:
        parts = deal(task, contest, _borders_for(task, contest.both(), spill), scratch)
        masses = [measure(task, part, spill) for part in parts]
        places = locate(masses, place.above, place.below)
        loaded = _loaded_ahead(task, parts[::2], spill)
        partials = []
        for index, at in enumerate(places):
            partials += score(task, parts[index] if index % 2 else next(loaded), at, spill)
        return partials


def _loaded_ahead(task: Task, ranges: list[Contest], spill: Spill) -> Iterator[Contest]:
    """While a range is scored, the next is read."""

    def load(contest: Contest) -> Contest:
        if contest.rows > task.rows_in(spill.row_bytes / 3):
            return contest
        loaded = (pile.load(task.dtype, task.is_weighted) for pile in contest.piles)
        positives, negatives = (Pile(Run(*chunk) for chunk in chunks) for chunks in loaded)
        return Contest(positives, negatives)

    return one_ahead(load, ranges, work_bytes(spill) >= LARGE_BYTES)


def _borders_for(task: Task, pile: Pile, spill: Spill) -> Array:
    """Those by which some of the rows lie on disk already, or else new ones."""
    borders = next((run.filing.borders for run in pile.runs if run.filing), None)
    if borders is not None:
        return borders
    most = min(max(int(work_bytes(spill) / _PIECE_BYTES), _FEW_RANGES), _MOST_RANGES)
    ranges = min(math.ceil(pile.rows / task.work_rows(spill)), most)
    return choose_borders([draw_sample(pile, task.dtype, ranges * _SAMPLED_PER_RANGE)], ranges)


def solve(task: Task, contest: Contest, spill: Spill) -> Any:
    whole = measure(task, contest, spill)
    return task.combine(score(task, contest, Place(Mass(), whole, Mass()), spill), whole)
