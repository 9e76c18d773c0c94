"""The result of ordered states that lie on many machines, as steps that any engine can schedule.

Everything here pickles. Only a `TaskInput` and a `Share` hold rows; all else is small. With ``p``
for each state and ``r`` for each of ``ranges`` ranges::

    header     = join_headers([state[p].header, ...])
    borders    = choose_borders([sample(state[p], header), ...], ranges)
    share[p]   = split(input_for(state[p], header), borders, ranges)   # one Share for each r
    partial[r] = score([share[p][r] for each p], spill)
    reduced    = combine(header, [partial[r], ...])
    summary    = state.summary(reduced, index)                         # any state of these needs

An empty state takes part like any other, as long as some state has a row.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from metricore._core.inputs.arrays import Array
from metricore._statistics.ordered import ranges as _ranges
from metricore._statistics.ordered.base import OrderedStatistic, Reduced, TaskInput, scratch_for
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.ranges import (
    BinaryProblem,
    ClassTotals,
    Place,
    RangeTask,
    ScoreSample,
)
from metricore._statistics.ordered.runs import Partition
from metricore._statistics.store.spill import Spill


class Share(NamedTuple):
    """One state's rows in one range of each problem, and in the tie below that range."""

    task: RangeTask
    problems: Mapping[Hashable, Sequence[BinaryProblem]]
    #: Among the state's own rows. Those of all states add up, so no step has to gather totals.
    places: Mapping[Hashable, Sequence[Place]]
    sums: tuple[float, ...]


class RangeResult(NamedTuple):
    task: RangeTask
    partials: Mapping[Hashable, list[Any]]
    wholes: Mapping[Hashable, ClassTotals]
    sums: tuple[float, ...]


def join_headers(headers: Iterable[Header | None]) -> Header | None:
    """The joined header, or None if no state has a row. Its results can be joined again."""
    known = [header for header in headers if header is not None]
    return functools.reduce(Header.join, known) if known else None


def input_for(state: OrderedStatistic, header: Header) -> TaskInput:
    return state.input_for(header, scratch_for(state.spill), ())


def sample(
    state: OrderedStatistic, header: Header, size: int = 1024
) -> Mapping[Hashable, ScoreSample]:
    """The state may be `thinned`. All together should draw some tens of values for each range."""
    task, problems, _ = input_for(state, header)
    drawn = {
        key: _ranges.draw_sample(own.both(), task.dtype, size) for key, own in problems.items()
    }
    return {key: own._replace(rows=own.rows * state.stride) for key, own in drawn.items()}


def choose_borders(
    samples: Sequence[Mapping[Hashable, ScoreSample]], ranges: int
) -> Mapping[Hashable, Array]:
    return {key: _ranges.choose_borders([s[key] for s in samples], ranges) for key in samples[0]}


def split(
    task_input: TaskInput,
    borders: Mapping[Hashable, Array],
    ranges: int,
    spill: Spill | None = None,
) -> list[Share]:
    """If ``spill`` has a limit, the shares stay in its files until they are pickled."""
    task, room, scattered, places = task_input.task, spill or Spill(), {}, {}
    for key, problem in task_input.problems.items():
        parts = _ranges.scatter(task, problem, borders[key], room)
        parts += [BinaryProblem(Partition(), Partition())] * (2 * ranges - len(parts))
        totals = [_ranges.measure(task, part, room) for part in parts]
        scattered[key], places[key] = parts, _ranges.locate(totals, ClassTotals(), ClassTotals())

    def pair(by_key: Mapping[Hashable, list[Any]], index: int) -> dict[Hashable, list[Any]]:
        return {key: own[2 * index : 2 * index + 2] for key, own in by_key.items()}

    return [
        Share(task, pair(scattered, index), pair(places, index), () if index else task_input.sums)
        for index in range(ranges)
    ]


def score(shares: Sequence[Share], spill: Spill | None = None) -> RangeResult:
    """One range, from every state's share of it. Under a limit it is cut further, on disk."""
    task, room, wholes = shares[0].task, spill or Spill(), {}
    partials: dict[Hashable, list[Any]] = {key: [] for key in shares[0].problems}
    for key, half in itertools.product(partials, (0, 1)):
        own_places = zip(*(share.places[key][half] for share in shares), strict=True)
        place = Place(*map(_ranges.total, own_places))
        problem = BinaryProblem.joining([share.problems[key][half] for share in shares])
        partials[key] += _ranges.score(task, problem, place, room)
        wholes[key] = place.whole
    sums = tuple(map(math.fsum, zip(*(share.sums for share in shares), strict=True)))
    return RangeResult(task, partials, wholes, sums)


def combine(header: Header, partials: Sequence[RangeResult]) -> Reduced:
    """``partials`` are in the order of the ranges."""
    task, _, wholes, sums = partials[0]
    results = {
        key: task.combine([part for each in partials for part in each.partials[key]], whole)
        for key, whole in wholes.items()
    }
    return Reduced(header, results, sums)
