"""The result of ordered states that lie on many machines, as steps that any engine can schedule.

Everything here pickles. A lineup and a share hold rows; all else is small. With ``p`` for each
state and ``r`` for each of ``ranges`` ranges::

    header     = join_headers([state[p].header, ...])
    lineup[p]  = line_up(state[p], header)
    borders    = choose_borders([sample(lineup[p]), ...], ranges)
    share[p]   = split(lineup[p], borders, ranges)              # one Share for each r
    places     = locate([[weigh(share[p][r]) for each r] for each p])
    partial[r] = score([share[p][r] for each p], places[r], spill)
    summary    = combine(header, [partial[r], ...])
    value      = state.finish(summary, index)                   # any state of these metrics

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
from metricore._statistics.ordered.base import Lineup, OrderedState, Summary, scratch_for
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.piles import Pile
from metricore._statistics.ordered.ranges import Contest, Mass, Place, Sample, Task
from metricore._statistics.spill import Spill

#: For each contest, something of a range and something of the tie below it.
Masses: TypeAlias = Mapping[Hashable, Sequence[Mass]]
Places: TypeAlias = Mapping[Hashable, Sequence[Place]]


class Share(NamedTuple):
    """One state's rows in one range of each contest, and in the tie below that range."""

    task: Task
    contests: Mapping[Hashable, Sequence[Contest]]
    sums: tuple[float, ...]


class Partial(NamedTuple):
    task: Task
    partials: Mapping[Hashable, list[Any]]
    wholes: Mapping[Hashable, Mass]
    sums: tuple[float, ...]


def join_headers(headers: Iterable[Header | None]) -> Header | None:
    """None where no state has a row. It can be applied to its own results."""
    known = [header for header in headers if header is not None]
    return functools.reduce(Header.join, known) if known else None


def line_up(state: OrderedState, header: Header) -> Lineup:
    return state.line_up(header, scratch_for(state.spill))


def sample(lineup: Lineup, size: int = 1024) -> Mapping[Hashable, Sample]:
    """All states together should draw some tens of values for each range."""
    contests, dtype = lineup.contests, lineup.task.dtype
    return {key: _ranges.draw_sample(contests[key].both(), dtype, size) for key in contests}


def choose_borders(
    samples: Sequence[Mapping[Hashable, Sample]], ranges: int
) -> Mapping[Hashable, Array]:
    return {key: _ranges.choose_borders([s[key] for s in samples], ranges) for key in samples[0]}


def split(
    lineup: Lineup, borders: Mapping[Hashable, Array], ranges: int, spill: Spill | None = None
) -> list[Share]:
    """With a ``spill`` that has a limit, the shares lie in its files until they are pickled."""
    dealt = {}
    for key, contest in lineup.contests.items():
        parts = _ranges.deal(lineup.task, contest, borders[key], spill or Spill())
        dealt[key] = parts + [Contest(Pile(), Pile())] * (2 * ranges - len(parts))
    return [
        Share(
            lineup.task,
            {key: parts[2 * index : 2 * index + 2] for key, parts in dealt.items()},
            lineup.sums if index == 0 else (),
        )
        for index in range(ranges)
    ]


def weigh(share: Share, spill: Spill | None = None) -> Masses:
    room = spill or Spill()
    return {
        key: [_ranges.measure(share.task, part, room) for part in parts]
        for key, parts in share.contests.items()
    }


def locate(masses: Sequence[Sequence[Masses]]) -> list[Places]:
    """From the masses of each state in each range, the places of each range."""
    by_range = list(zip(*masses, strict=True))
    places = {
        key: _ranges.locate(
            [_ranges.total(m[key][half] for m in each) for each in by_range for half in (0, 1)],
            Mass(),
            Mass(),
        )
        for key in masses[0][0]
    }
    return [
        {key: places[key][2 * index : 2 * index + 2] for key in places}
        for index in range(len(by_range))
    ]


def score(shares: Sequence[Share], places: Places, spill: Spill | None = None) -> Partial:
    """One range, from every state's share of it. Under a limit it is cut further, on disk."""
    task, room = shares[0].task, spill or Spill()
    partials: dict[Hashable, list[Any]] = {key: [] for key in places}
    for key in places:
        for half, place in enumerate(places[key]):
            contest = Contest.joining([share.contests[key][half] for share in shares])
            partials[key] += _ranges.score(task, contest, place, room)
    sums = tuple(map(math.fsum, zip(*(share.sums for share in shares), strict=True)))
    return Partial(task, partials, {key: places[key][0].whole for key in places}, sums)


def combine(header: Header, partials: Sequence[Partial]) -> Summary:
    """``partials`` are in the order of the ranges."""
    task, _, wholes, sums = partials[0]
    results = {
        key: task.combine([part for each in partials for part in each.partials[key]], whole)
        for key, whole in wholes.items()
    }
    return Summary(header, results, sums)
