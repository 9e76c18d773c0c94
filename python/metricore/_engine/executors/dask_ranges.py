"""Ordered states on Dask: the steps of `_statistics.ordered.shards`, as tasks.

Each task takes its step for all slices and models at once, so their number adds no tasks.
"""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

from metricore._engine.batches.plan import Plan, SliceScores
from metricore._sources.dask.graph import Graph, Node
from metricore._statistics.ordered import shards
from metricore._statistics.ordered.base import OrderedStatistic, Reduced, TaskInput
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.ranges import total
from metricore._statistics.store.spill import Spill

T = TypeVar("T")

#: The slice's number and the state group's.
StateKey: TypeAlias = tuple[int, int]

#: For each range, the shares that have arrived of each key.
Shares: TypeAlias = dict[int, dict[StateKey, list[shards.Share]]]

# For each range, from all partitions together.
_SAMPLED_PER_RANGE = 256


class Sized(Generic[T]):
    """Rows in objects that Dask cannot look into. It needs their size to spill them in time."""

    def __init__(self, value: T, holders: Iterable[Any]) -> None:
        self.value, self._size = value, sum(holder.held_bytes for holder in holders)

    def __sizeof__(self) -> int:
        return self._size


def score_by_range(graph: Graph, states: list[Node], plan: Node, ranges: range) -> Node:
    """The node gives a list of `SliceScores`."""
    headers = graph.tree(_join_headers, [graph.task(_headers, own) for own in states], plan)
    scorable = graph.task(_scorable, headers, plan)
    task_inputs = [graph.task(_task_inputs, own, scorable) for own in states]
    size = -(-_SAMPLED_PER_RANGE * len(ranges) // len(states))
    samples = [graph.task(_sample, own, size=size) for own in task_inputs]
    borders = graph.task(_borders, samples, ranges=len(ranges))
    shares = [graph.task(_split, own, borders, ranges=len(ranges)) for own in task_inputs]
    shuffled = graph.shuffle(_route, _join_shares, shares, ranges)
    places = graph.task(_locate, [graph.task(_weigh, own) for own in shuffled])
    partials = [graph.task(_score_range, own, places) for own in shuffled]
    return graph.task(_finish_ranges, partials, headers, plan)


def _by_key(mappings: Iterable[Mapping[StateKey, T]]) -> dict[StateKey, list[T]]:
    gathered = collections.defaultdict(list)
    for mapping in mappings:
        for key, value in mapping.items():
            gathered[key].append(value)
    return dict(gathered)


def _empty_state(plan: Plan, key: StateKey) -> OrderedStatistic:
    state = plan.groups[key[1]].start(Spill())
    assert isinstance(state, OrderedStatistic)
    return state


def _headers(states: Sized[dict[StateKey, OrderedStatistic]]) -> dict[StateKey, Header | None]:
    return {key: state.header for key, state in states.value.items()}


def _join_headers(
    parts: list[dict[StateKey, Header | None]], plan: Plan
) -> dict[StateKey, Header | None]:
    joined = {}
    for key, headers in _by_key(parts).items():
        with plan.naming(key[1]):
            joined[key] = shards.join_headers(headers)
    return joined


def _scorable(headers: dict[StateKey, Header], plan: Plan) -> dict[StateKey, Header]:
    """A slice may lack weight or a class. `_finish_ranges` meets that error again."""
    scorable = {}
    for key, header in headers.items():
        with contextlib.suppress(ValueError, ZeroDivisionError):
            shards.input_for(_empty_state(plan, key), header)
            scorable[key] = header
    return scorable


def _task_inputs(
    states: Sized[dict[StateKey, OrderedStatistic]], headers: dict[StateKey, Header]
) -> Sized[dict[StateKey, TaskInput]]:
    own = {
        key: shards.input_for(s, headers[key]) for key, s in states.value.items() if key in headers
    }
    problems = (problem for task_input in own.values() for problem in task_input.problems.values())
    return Sized(own, (partition for problem in problems for partition in problem.partitions))


def _sample(task_inputs: Sized[dict[StateKey, TaskInput]], size: int) -> dict[StateKey, Any]:
    return {key: shards.sample(task_input, size) for key, task_input in task_inputs.value.items()}


def _borders(samples: list[dict[StateKey, Any]], ranges: int) -> dict[StateKey, Any]:
    return {key: shards.choose_borders(own, ranges) for key, own in _by_key(samples).items()}


def _held(shares: Shares) -> Sized[Shares]:
    each = (share for by_key in shares.values() for own in by_key.values() for share in own)
    problems = (problem for share in each for pair in share.problems.values() for problem in pair)
    return Sized(shares, (partition for problem in problems for partition in problem.partitions))


def _split(
    task_inputs: Sized[dict[StateKey, TaskInput]], borders: dict[StateKey, Any], ranges: int
) -> Sized[Shares]:
    split = {key: shards.split(own, borders[key], ranges) for key, own in task_inputs.value.items()}
    return _held({at: {key: [own[at]] for key, own in split.items()} for at in range(ranges)})


def _route(shares: Sized[Shares], borders: list[int], stage: int) -> list[Sized[Shares]]:
    spans = map(range, borders, borders[1:])
    return [_held({at: shares.value[at] for at in span}) for span in spans]


def _join_shares(pieces: list[Sized[Shares]]) -> Sized[Shares]:
    joined: Shares = {}
    for at in pieces[0].value:
        gathered = _by_key(piece.value[at] for piece in pieces)
        joined[at] = {key: [s for own in lists for s in own] for key, lists in gathered.items()}
    return _held(joined)


def _weigh(shares: Sized[Shares]) -> dict[StateKey, shards.RangeTotals]:
    def summed(totals: list[shards.RangeTotals]) -> shards.RangeTotals:
        return {c: [*map(total, zip(*(m[c] for m in totals), strict=True))] for c in totals[0]}

    (by_key,) = shares.value.values()
    return {key: summed([*map(shards.weigh, own)]) for key, own in by_key.items()}


def _locate(
    totals: list[dict[StateKey, shards.RangeTotals]],
) -> dict[StateKey, list[shards.Places]]:
    return {key: shards.locate([by_range]) for key, by_range in _by_key(totals).items()}


def _score_range(
    shares: Sized[Shares], places: dict[StateKey, list[shards.Places]]
) -> dict[StateKey, shards.RangeResult]:
    ((at, by_key),) = shares.value.items()
    return {key: shards.score(own, places[key][at]) for key, own in by_key.items()}


def _finish_ranges(
    partials: list[dict[StateKey, shards.RangeResult]], headers: dict[StateKey, Header], plan: Plan
) -> list[SliceScores]:
    by_key = _by_key(partials)

    def reduce(key: StateKey) -> Reduced:
        if key not in by_key:
            shards.input_for(_empty_state(plan, key), headers[key])  # It raises.
        return shards.combine(headers[key], by_key[key])

    return [plan.finish(*key, _empty_state(plan, key), partial(reduce, key)) for key in headers]
