"""Two passes over the partitions: a survey, and then the scoring that it settles.

Bounded states reduce in a tree. Grouped ones are shuffled by group, and ordered ones by score
range. Where there are many slices, the small ones are shuffled by slice and scored whole.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from metricore._batched.parts import SlicedPart, read_part
from metricore._batched.places import locating
from metricore._batched.scoring import Found, Scoring, table_of
from metricore._batched.states import STATEFUL_SLICES, Panels, SliceRows, SliceStates, states_of
from metricore._batched.survey import Survey
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._distributed.ranges import score_by_range
from metricore._sources.dask.graph import Graph, Node
from metricore._sources.dask.partitions import PARTITION_SPAN, Partitions, locate, schema_of
from metricore._statistics import rows as _rows
from metricore._statistics.grouped import GroupedState
from metricore._statistics.rows import Rows
from metricore._statistics.spill import Spill
from metricore._study.request import Request
from metricore._study.slices import Slices

# A shuffle has an output for each partition up to this many, and more only to keep each to so many
# rows. Every partition is cut into a piece for every output.
_USUAL_OUTPUTS, _SHUFFLED_ROWS = 32, 1 << 22

_COMPUTED_TWICE = "data is computed twice, so call persist() on it if it changes."


class _Book(NamedTuple):
    number_of_slice: dict[tuple[object, ...], int]
    has_state: Array


class _Read(NamedTuple):
    """A partition's rows of each slice that has states, those of all others, and their counts."""

    large: list[SliceRows]
    small: Rows
    sizes: Counter[int]


def evaluate_on_dask(data: Any, request: Request, notes: Iterable[str] = ()) -> Table:
    partitions = Partitions(data, request.columns_of(schema_of(data)))
    with locating(locate, request, is_in_order=False):
        graph, tables = partitions.start()
        shared = graph.shared(request)
        surveys = [graph.task(_survey, t, shared, partition=n) for n, t in enumerate(tables)]
        survey: Survey = graph.compute(graph.tree(_join_surveys, surveys))
        survey.census.notes()  # It refuses a table without rows.
        scoring = Scoring(survey)
        scoring.check_specimen(survey, only_rows=True)

        graph, tables = partitions.start()
        with scoring.explaining(survey, is_complete=True):
            found = graph.compute(_score(graph, tables, survey, scoring))
        return table_of(survey, found, notes)


def _score(graph: Graph, tables: list[Node], survey: Survey, scoring: Scoring) -> Node:
    """The node gives a list of `Found`."""
    has_state = survey.sizes > _SHUFFLED_ROWS
    has_state[np.argsort(-survey.sizes, kind="stable")[:STATEFUL_SLICES]] = True
    plan, book = graph.shared(scoring), graph.shared(_Book(survey.number_of_slice, has_state))
    parts = [graph.task(_read, t, plan, book, partition=n) for n, t in enumerate(tables)]
    large = [graph.task(_large_slices, part) for part in parts]

    def outputs(rows: int) -> range:
        usual = min(-(-len(tables) * rows // survey.census.kept), _USUAL_OUTPUTS)
        return range(max(usual, -(-rows // _SHUFFLED_ROWS)))

    def finished(panels: list[Node]) -> Node:
        return graph.task(_finish, graph.tree(_merge, panels, plan), plan)

    def piles(nodes: list[Node], key: str, rows: int) -> list[Node]:
        return graph.shuffle(_deal, _rows.concatenate, nodes, outputs(rows), graph.shared(key))

    results, stateful_rows = [], int(survey.sizes[has_state].sum())
    bounded, ordered = scoring.places_of("bounded"), scoring.places_of("ordered")
    grouped = scoring.places_of("grouped")
    if "group" not in survey.specimen and survey.specimen["y_true"].ndim > 1:
        bounded, grouped = bounded + grouped, []  # Each row is a whole query.
    if bounded:
        results.append(finished([graph.task(states_of, n, plan, lanes=bounded) for n in large]))
    if grouped:
        key = "group" if "group" in survey.specimen else "slice"
        shuffled = piles([graph.task(_stacked, node) for node in large], key, stateful_rows)
        results.append(finished([graph.task(_groups, n, plan, lanes=grouped) for n in shuffled]))
    if ordered:
        results.append(score_by_range(graph, large, plan, ordered, outputs(stateful_rows)))
    if not has_state.all():
        small = [graph.task(_small_slices, part) for part in parts]
        shuffled = piles(small, "slice", survey.census.kept - stateful_rows)
        results += [graph.task(_score_pile, node, plan) for node in shuffled]
    sizes = graph.tree(_add_sizes, [graph.task(_sizes, part) for part in parts])
    return graph.task(_gather, results, sizes, surveyed=survey.sizes)


def _survey(table: Any, request: Request, partition: int) -> Survey:
    survey = Survey(request)
    survey.add(read_part(request, table, partition * PARTITION_SPAN))
    return survey


def _join_surveys(surveys: list[Survey]) -> Survey:
    joined = Survey(surveys[0].request)
    for survey in surveys:
        joined.add_survey(survey)
    return joined


def _read(table: Any, plan: Scoring, book: _Book, partition: int) -> _Read:
    part = read_part(plan.request, table, partition * PARTITION_SPAN)
    if not part.slices.keys:
        large = [SliceRows(0, part.rows, part.numbers)] if part.rows else []
        return _Read(large, {}, Counter({0: part.census.kept}))
    try:
        numbers = np.array([book.number_of_slice[key] for key in part.slice_keys()])
    except KeyError as error:
        raise ValueError(
            f"Partition {partition} has the slice {error}, and had not when it was first "
            f"computed. {_COMPUTED_TWICE}"
        ) from None
    sliced, has_state = SlicedPart(part, numbers), book.has_state[numbers]
    large = [SliceRows(number, rows, rows["row"]) for number, rows in sliced.each(has_state)]
    sizes = Counter(dict(zip(numbers.tolist(), part.slices.sizes().tolist(), strict=True)))
    return _Read(large, {} if has_state.all() else sliced.together(~has_state), sizes)


def _large_slices(part: _Read) -> list[SliceRows]:
    return part.large


def _small_slices(part: _Read) -> Rows:
    return part.small


def _sizes(part: _Read) -> Counter[int]:
    return part.sizes


def _add_sizes(sizes: list[Counter[int]]) -> Counter[int]:
    return sum(sizes, Counter())


def _merge(parts: list[Panels], plan: Scoring) -> Panels:
    states = SliceStates(plan, Spill())
    for panels in parts:
        states.merge(panels)
    return states.panels


def _finish(panels: Panels, plan: Scoring) -> list[Found]:
    return [plan.finish(plan.lanes[place], n, p.readings) for (n, place), p in panels.items()]


def _stacked(slices: list[SliceRows]) -> Rows:
    parts = []
    for number, rows, row_numbers in slices:
        count = _rows.count(rows)
        parts.append(rows | {"slice": np.full(count, number), "row": row_numbers[np.arange(count)]})
    return _rows.concatenate(parts)


def _deal(rows: Rows, key: str, borders: list[int], stage: int) -> list[Rows]:
    """Each piece is a copy, so that it does not keep the others in memory."""
    pieces = range(len(borders) - 1)
    if not rows:
        return [{} for _ in pieces]
    dealt = _rows.deal(rows, key, stage, len(pieces))
    return [_rows.mapped(np.copy, dealt.pile(piece)) for piece in pieces]


def _groups(rows: Rows, plan: Scoring, lanes: list[int]) -> Panels:
    """The groups here are whole, so the states keep only their means."""
    if not rows:
        return {}
    slices = Slices({"slice": rows["slice"]}, _rows.count(rows))
    each = (dict(zip(rows, columns, strict=True)) for columns in slices.each(*rows.values()))
    cut = [SliceRows(n, own, own["row"]) for n, own in zip(slices.keys["slice"], each, strict=True)]
    panels = states_of(cut, plan, lanes)
    for state in (state for panel in panels.values() for state in panel.states):
        assert isinstance(state, GroupedState)
        state.settle()
    return panels


def _score_pile(rows: Rows, plan: Scoring) -> list[Found]:
    return plan.score_pile(rows) if rows else []


def _gather(results: list[list[Found]], sizes: Counter[int], surveyed: Array) -> list[Found]:
    for number, first in enumerate(surveyed.tolist()):
        if sizes[number] != first:
            subject = "data" if len(surveyed) == 1 else "A slice"
            raise ValueError(
                f"{subject} had {first:,} rows at first, and then {sizes[number]:,}. "
                f"{_COMPUTED_TWICE}"
            )
    return list(itertools.chain.from_iterable(results))
