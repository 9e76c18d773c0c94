"""The result of ordered states that lie on many machines, as steps that any engine can schedule.

Everything here pickles. Only a `TaskInput` and a `Share` hold rows; all else is small. With ``p``
for each state and ``r`` for each of ``ranges`` ranges::

    header     = join_headers([state[p].header, ...])
    inputs[p]  = input_for(state[p], header)
    borders    = choose_borders([sample(inputs[p]), ...], ranges)
    share[p]   = split(inputs[p], borders, ranges)              # one Share for each r
    places     = locate([[weigh(share[p][r]) for each r] for each p])
    partial[r] = score([share[p][r] for each p], places[r], spill)
    reduced    = combine(header, [partial[r], ...])
    summary    = state.summary(reduced, index)                  # any state of these needs

`weigh` needs no other share, so it runs where `split` did. An empty state takes part like any
other, as long as some state has a row.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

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

#: For each problem, a pair: one entry for a range, and one for the tie below that range.
RangeTotals: TypeAlias = Mapping[Hashable, Sequence[ClassTotals]]
Places: TypeAlias = Mapping[Hashable, Sequence[Place]]


class Share(NamedTuple):
    """One state's rows in one range of each problem, and in the tie below that range."""

    task: RangeTask
    problems: Mapping[Hashable, Sequence[BinaryProblem]]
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


def sample(task_input: TaskInput, size: int = 1024) -> Mapping[Hashable, ScoreSample]:
    """All states together should draw some tens of values for each range."""
    problems, dtype = task_input.problems, task_input.task.dtype
    return {key: _ranges.draw_sample(problems[key].both(), dtype, size) for key in problems}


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
    scattered = {}
    for key, problem in task_input.problems.items():
        parts = _ranges.scatter(task_input.task, problem, borders[key], spill or Spill())
        scattered[key] = parts + [BinaryProblem(Partition(), Partition())] * (
            2 * ranges - len(parts)
        )
    return [
        Share(
            task_input.task,
            {key: parts[2 * index : 2 * index + 2] for key, parts in scattered.items()},
            task_input.sums if index == 0 else (),
        )
        for index in range(ranges)
    ]


def weigh(share: Share, spill: Spill | None = None) -> RangeTotals:
    room = spill or Spill()
    return {
        key: [_ranges.measure(share.task, part, room) for part in parts]
        for key, parts in share.problems.items()
    }


def locate(totals: Sequence[Sequence[RangeTotals]]) -> list[Places]:
    """From the totals of each state in each range, the places of each range."""
    by_range = list(zip(*totals, strict=True))
    places = {
        key: _ranges.locate(
            [_ranges.total(m[key][half] for m in each) for each in by_range for half in (0, 1)],
            ClassTotals(),
            ClassTotals(),
        )
        for key in totals[0][0]
    }
    return [
        {key: places[key][2 * index : 2 * index + 2] for key in places}
        for index in range(len(by_range))
    ]


def score(shares: Sequence[Share], places: Places, spill: Spill | None = None) -> RangeResult:
    """One range, from every state's share of it. Under a limit it is cut further, on disk."""
    task, room = shares[0].task, spill or Spill()
    partials: dict[Hashable, list[Any]] = {key: [] for key in places}
    for key in places:
        for half, place in enumerate(places[key]):
            problem = BinaryProblem.joining([share.problems[key][half] for share in shares])
            partials[key] += _ranges.score(task, problem, place, room)
    sums = tuple(map(math.fsum, zip(*(share.sums for share in shares), strict=True)))
    return RangeResult(task, partials, {key: places[key][0].whole for key in places}, sums)


def combine(header: Header, partials: Sequence[RangeResult]) -> Reduced:
    """``partials`` are in the order of the ranges."""
    task, _, wholes, sums = partials[0]
    results = {
        key: task.combine([part for each in partials for part in each.partials[key]], whole)
        for key, whole in wholes.items()
    }
    return Reduced(header, results, sums)
