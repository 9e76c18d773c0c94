"""Ordered states on Dask: the steps of `_streaming.ordered.shards`, as tasks.

Each task takes its step for all slices and models at once, so their number adds no tasks.
"""

from __future__ import annotations

import collections
import contextlib
import functools
from collections.abc import Iterable, Mapping
from typing import Any, Generic, TypeAlias, TypeVar

from metricore._batched.scoring import Found, Scoring
from metricore._batched.states import SliceRows, states_of
from metricore._sources.dask.graph import Graph, Node
from metricore._statistics.ordered import shards
from metricore._statistics.ordered.base import Lineup, OrderedState
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.ranges import total
from metricore._statistics.panel import Reading, StatePanel
from metricore._statistics.spill import Spill

T = TypeVar("T")

#: The slice's number and the lane's place.
Key: TypeAlias = tuple[int, int]

#: For each range, the shares that have arrived of each key.
Shares: TypeAlias = dict[int, dict[Key, list[shards.Share]]]

# For each range, from all partitions together.
_SAMPLED_PER_RANGE = 256


class Held(Generic[T]):
    """Rows in objects that Dask cannot look into. It needs their size to spill them in time."""

    def __init__(self, value: T, piles: Iterable[Any]) -> None:
        self.value, self._size = value, sum(pile.held_bytes for pile in piles)

    def __sizeof__(self) -> int:
        return self._size


def score_by_range(
    graph: Graph, parts: list[Node], plan: Node, lanes: list[int], ranges: range
) -> Node:
    """``parts`` give lists of `SliceRows`, and the result a list of `Found`."""
    states = [graph.task(_order, part, plan, lanes=lanes) for part in parts]
    headers = graph.tree(_join_headers, [graph.task(_headers, own) for own in states], plan)
    scorable = graph.task(_scorable, headers, plan)
    lineups = [graph.task(_line_up, own, scorable) for own in states]
    size = -(-_SAMPLED_PER_RANGE * len(ranges) // len(parts))
    samples = [graph.task(_sample, own, size=size) for own in lineups]
    borders = graph.task(_borders, samples, ranges=len(ranges))
    shares = [graph.task(_split, own, borders, ranges=len(ranges)) for own in lineups]
    shuffled = graph.shuffle(_route, _join_shares, shares, ranges)
    places = graph.task(_locate, [graph.task(_weigh, own) for own in shuffled])
    partials = [graph.task(_score_range, own, places) for own in shuffled]
    return graph.task(_finish_ranges, partials, headers, plan)


def _by_key(mappings: Iterable[Mapping[Key, T]]) -> dict[Key, list[T]]:
    gathered = collections.defaultdict(list)
    for mapping in mappings:
        for key, value in mapping.items():
            gathered[key].append(value)
    return dict(gathered)


def _empty_state(plan: Scoring, key: Key) -> OrderedState:
    (state,) = StatePanel(plan.lanes[key[1]].plan, Spill()).states
    assert isinstance(state, OrderedState)
    return state


def _order(parts: list[SliceRows], plan: Scoring, lanes: list[int]) -> Held[dict[Key, Any]]:
    panels = states_of(parts, plan, lanes)
    states: dict[Key, Any] = {key: panel.states[0] for key, panel in panels.items()}
    return Held(states, (pile for state in states.values() for pile in state.shelf.piles.values()))


def _headers(states: Held[dict[Key, OrderedState]]) -> dict[Key, Header | None]:
    return {key: state.header for key, state in states.value.items()}


def _join_headers(parts: list[dict[Key, Header | None]], plan: Scoring) -> dict[Key, Header | None]:
    joined = {}
    for key, headers in _by_key(parts).items():
        with plan.naming(plan.lanes[key[1]]):
            joined[key] = shards.join_headers(headers)
    return joined


def _scorable(headers: dict[Key, Header], plan: Scoring) -> dict[Key, Header]:
    """A slice may lack weight or a class. `_finish_ranges` meets that error again."""
    scorable = {}
    for key, header in headers.items():
        with contextlib.suppress(ValueError, ZeroDivisionError):
            shards.line_up(_empty_state(plan, key), header)
            scorable[key] = header
    return scorable


def _line_up(
    states: Held[dict[Key, OrderedState]], headers: dict[Key, Header]
) -> Held[dict[Key, Lineup]]:
    own = {
        key: shards.line_up(s, headers[key]) for key, s in states.value.items() if key in headers
    }
    contests = (contest for lineup in own.values() for contest in lineup.contests.values())
    return Held(own, (pile for contest in contests for pile in contest.piles))


def _sample(lineups: Held[dict[Key, Lineup]], size: int) -> dict[Key, Any]:
    return {key: shards.sample(lineup, size) for key, lineup in lineups.value.items()}


def _borders(samples: list[dict[Key, Any]], ranges: int) -> dict[Key, Any]:
    return {key: shards.choose_borders(own, ranges) for key, own in _by_key(samples).items()}


def _held(shares: Shares) -> Held[Shares]:
    each = (share for by_key in shares.values() for own in by_key.values() for share in own)
    contests = (contest for share in each for pair in share.contests.values() for contest in pair)
    return Held(shares, (pile for contest in contests for pile in contest.piles))


def _split(lineups: Held[dict[Key, Lineup]], borders: dict[Key, Any], ranges: int) -> Held[Shares]:
    split = {key: shards.split(own, borders[key], ranges) for key, own in lineups.value.items()}
    return _held({at: {key: [own[at]] for key, own in split.items()} for at in range(ranges)})


def _route(shares: Held[Shares], borders: list[int], stage: int) -> list[Held[Shares]]:
    spans = map(range, borders, borders[1:])
    return [_held({at: shares.value[at] for at in span}) for span in spans]


def _join_shares(pieces: list[Held[Shares]]) -> Held[Shares]:
    joined: Shares = {}
    for at in pieces[0].value:
        gathered = _by_key(piece.value[at] for piece in pieces)
        joined[at] = {key: [s for own in lists for s in own] for key, lists in gathered.items()}
    return _held(joined)


def _weigh(shares: Held[Shares]) -> dict[Key, shards.Masses]:
    def summed(masses: list[shards.Masses]) -> shards.Masses:
        return {c: [*map(total, zip(*(m[c] for m in masses), strict=True))] for c in masses[0]}

    (by_key,) = shares.value.values()
    return {key: summed([*map(shards.weigh, own)]) for key, own in by_key.items()}


def _locate(masses: list[dict[Key, shards.Masses]]) -> dict[Key, list[shards.Places]]:
    return {key: shards.locate([by_range]) for key, by_range in _by_key(masses).items()}


def _score_range(
    shares: Held[Shares], places: dict[Key, list[shards.Places]]
) -> dict[Key, shards.Partial]:
    ((at, by_key),) = shares.value.items()
    return {key: shards.score(own, places[key][at]) for key, own in by_key.items()}


def _finish_ranges(
    partials: list[dict[Key, shards.Partial]], headers: dict[Key, Header], plan: Scoring
) -> list[Found]:
    by_key = _by_key(partials)

    def read(key: Key) -> list[Reading]:
        state = _empty_state(plan, key)
        if key not in by_key:
            shards.line_up(state, headers[key])
        summary = shards.combine(headers[key], by_key[key])
        return [Reading(state, summary, place) for place in range(len(state.metrics))]

    return [
        plan.finish(plan.lanes[key[1]], key[0], functools.partial(read, key)) for key in headers
    ]
