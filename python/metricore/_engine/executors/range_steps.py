"""Ordered states on a cluster: the steps of `_statistics.ordered.shards`, for any `Partitioned`.

Each task takes its step for all slices and models at once, so their number adds no tasks.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from metricore._engine.executors.partitioned import Partitioned, by_key
from metricore._engine.executors.state_steps import Sized, StateGroups, StateKey
from metricore._statistics.ordered import shards
from metricore._statistics.ordered.base import OrderedStatistic, Reduced
from metricore._statistics.ordered.header import Header

#: For each range, the shares that have arrived of each key.
Shares: TypeAlias = dict[int, dict[StateKey, list[shards.Share]]]

# For each range, from all partitions together.
_SAMPLED_PER_RANGE = 256


Ordered: TypeAlias = Sized[dict[StateKey, OrderedStatistic]]


def reduce_by_range(
    states: Partitioned[Ordered], thinned: Partitioned[Ordered], groups: StateGroups, ranges: int
) -> dict[StateKey, Callable[[], Reduced]]:
    """``thinned`` are the same states with few of their rows, which is enough to choose borders.

    The last step is left to call, since it raises for a slice that lacks weight or a class.
    """
    headers: dict[StateKey, Any] = thinned.map(_headers).reduce(partial(_join_headers, groups))
    scorable = _scorable(headers, groups)
    samples = thinned.map(partial(_sample, scorable, sample_size(states, ranges))).collect()
    borders = {key: shards.choose_borders(own, ranges) for key, own in by_key(samples).items()}
    shares = states.map(partial(_split, scorable, borders, ranges))
    partials = by_key(shares.shuffle(_route, _join_shares, ranges).map(_score_range).collect())

    def reduce(key: StateKey) -> Reduced:
        if key not in partials:
            shards.input_for(_empty_state(groups, key), headers[key])  # It raises.
        return shards.combine(headers[key], partials[key])

    return {key: partial(reduce, key) for key in headers}


def sample_size(partitions: Partitioned[Any], ranges: int) -> int:
    """How many scores each partition draws, to choose the borders of so many ranges."""
    return -(-_SAMPLED_PER_RANGE * ranges // len(partitions))


def _empty_state(groups: StateGroups, key: StateKey) -> OrderedStatistic:
    state = groups.start(key[1])
    assert isinstance(state, OrderedStatistic)
    return state


def _headers(states: Ordered) -> dict[StateKey, Header | None]:
    return {key: state.header for key, state in states.value.items()}


def _join_headers(
    groups: StateGroups, parts: list[dict[StateKey, Header | None]]
) -> dict[StateKey, Header | None]:
    joined = {}
    for key, headers in by_key(parts).items():
        with groups.naming(key[1]):
            joined[key] = shards.join_headers(headers)
    return joined


def _scorable(headers: dict[StateKey, Header], groups: StateGroups) -> dict[StateKey, Header]:
    """A slice may lack weight or a class. That error comes again in the end."""
    scorable = {}
    for key, header in headers.items():
        with contextlib.suppress(ValueError, ZeroDivisionError):
            shards.input_for(_empty_state(groups, key), header)
            scorable[key] = header
    return scorable


def _sample(headers: dict[StateKey, Header], size: int, states: Ordered) -> dict[StateKey, Any]:
    return {
        key: shards.sample(state, headers[key], size)
        for key, state in states.value.items()
        if key in headers
    }


def _held(shares: Shares) -> Sized[Shares]:
    each = (share for keyed in shares.values() for own in keyed.values() for share in own)
    problems = (problem for share in each for pair in share.problems.values() for problem in pair)
    return Sized(shares, (partition for problem in problems for partition in problem.partitions))


def _split(
    headers: dict[StateKey, Header], borders: dict[StateKey, Any], ranges: int, states: Ordered
) -> Sized[Shares]:
    split = {
        key: shards.split(shards.input_for(state, headers[key]), borders[key], ranges)
        for key, state in states.value.items()
        if key in headers
    }
    return _held({at: {key: [own[at]] for key, own in split.items()} for at in range(ranges)})


def _route(shares: Sized[Shares], borders: list[int], stage: int) -> list[Sized[Shares]]:
    spans = map(range, borders, borders[1:])
    return [_held({at: shares.value[at] for at in span}) for span in spans]


def _join_shares(pieces: list[Sized[Shares]]) -> Sized[Shares]:
    joined: Shares = {}
    for at in pieces[0].value:
        gathered = by_key(piece.value[at] for piece in pieces)
        joined[at] = {key: [s for own in lists for s in own] for key, lists in gathered.items()}
    return _held(joined)


def _score_range(shares: Sized[Shares]) -> dict[StateKey, shards.RangeResult]:
    (keyed,) = shares.value.values()
    return {key: shards.score(own) for key, own in keyed.items()}
