"""The verdicts of a table whose rows no one process holds.

Small slices are gathered whole, and judged where they land. The rows of large ones stay apart, with
those of each cluster or group together. Each part is measured, and the evidence is added up.
"""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.intervals import auc, placements
from metricore._analysis.intervals.choice import adds_up
from metricore._analysis.intervals.inquiry import (
    AllScored,
    Inquiry,
    SliceEvidence,
    SliceTrials,
    scored_in,
)
from metricore._analysis.intervals.trial import total
from metricore._analysis.stats.delong import InfluenceSums
from metricore._analysis.stats.units import Numbering, clusters_of_groups, require_whole_groups
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels
from metricore._core.two_classes import TwoClasses
from metricore._engine.batches.parts import held_slices, inputs_of
from metricore._engine.batches.plan import Plan, ScoredParts, TableValues
from metricore._engine.batches.schema import Schema
from metricore._engine.executors.partitioned import Partitioned, chained
from metricore._engine.executors.steps import shuffle_by_hash, shuffle_by_slice
from metricore._engine.memory import require_room
from metricore._engine.tables.slices import Slices
from metricore._statistics.grouped.ids import GroupIds
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.rows import Rows

# A slice with more than this share of all rows is large, so that no task gets most of them.
_LARGE_SHARE = 1 / 8


class _Task(NamedTuple):
    """What is done with the rows of a partition. It pickles."""

    inquiry: Inquiry
    plan: Plan
    schema: Schema
    #: By the schema's number of the slice, by model and by output.
    values: Array
    is_whole: bool = True
    #: For a large slice's number and the first of its rows in a partition: how many come before.
    offsets: dict[tuple[int, int], int] | None = None

    def slices_in(self, rows: Rows) -> Iterator[tuple[int, SliceTrials, Rows]]:
        """Each one's number, its trials, and the ids of its rows' units."""
        if not _rows.count(rows):
            return
        inputs = inputs_of(self.plan.request, rows, [slices := held_slices(rows)])
        scored = scored_in(inputs, self.plan.members, self.inquiry.outputs)
        role = self.plan.request.unit_role
        ids = GroupIds.in_rows(rows, role or "row").as_rows("unit")
        for position, number in enumerate(slices.keys["slice"]):
            own = {name: slices.part(column, position) for name, column in ids.items()}
            keys = own["unit"] if role else None
            if self.offsets:
                keys = self.offsets[number, own["unit"][0]] + np.arange(_rows.count(own))
            trials = SliceTrials(
                self.inquiry,
                inputs,
                scored,
                slices,
                position,
                self.values[number],
                keys,
                self.is_whole,
            )
            yield number, trials, own

    def judge(self, rows: Rows) -> list[tuple[int, Array]]:
        each = self.slices_in(rows)
        return [
            (n, trials.judge(trials.measure(partial(self.schema.describe, n))))
            for n, trials, _ in each
        ]

    def measure(self, rows: Rows) -> dict[int, SliceEvidence]:
        return {
            n: trials.measure(partial(self.schema.describe, n))
            for n, trials, _ in self.slices_in(rows)
        }

    def ranked_rows(self, positives: dict[placements.Key, Any], rows: Rows) -> placements.Ranked:
        """``positives`` has the positive class of each AUC."""
        found = {}
        for number, trials, units in self.slices_in(rows):
            for place, trial in enumerate(trials.trials):
                for model, (scored, *_) in enumerate(trial.models):
                    if (key := (number, place, model)) in positives:
                        found[key] = placements.ranked_rows(scored, positives[key], units)
        return found


def verdicts_in_parts(
    parts: ScoredParts, table: TableValues, scored: AllScored, inquiry: Inquiry, limit: int
) -> Array:
    """By slice, model and output. ``scored`` has the rows of the schema's sample."""
    schema, rows, numbers = parts.schema, parts.rows, table.numbers
    values = np.full((len(schema.sizes), *table.values.shape[1:]), np.nan)
    values[numbers] = table.values
    task, verdicts = _Task(inquiry, parts.plan, schema, values), np.full(values.shape, None)
    is_listed = np.isin(np.arange(len(values)), numbers)
    all_rows = int(schema.sizes.sum())
    is_large = is_listed & (schema.sizes > min(rows.most_rows / 2, all_rows * _LARGE_SHARE))
    if (name := _gathering_metric(inquiry, scored)) and len(numbers):
        size = int(schema.sizes[numbers].max()) * schema.row_bytes
        require_room(size, limit, f"The interval of {name} needs all rows of a slice")
        is_large[:] = False

    def only(is_chosen: Array) -> Partitioned[Rows]:
        return rows if is_chosen.all() else rows.map(partial(_of_slices, is_chosen))

    found = []
    if (is_small := is_listed & ~is_large).any():
        gathered = shuffle_by_slice(only(is_small), schema.sizes, is_small)
        found += gathered.map(task.judge).reduce(chained)
    if is_large.any():
        whole = Slices({}, _rows.count(schema.sample))
        on_sample = {
            number: SliceTrials(inquiry, table.inputs, scored, whole, 0, values[number])
            for number in np.flatnonzero(is_large).tolist()
        }
        found += _judge_large(only(is_large), task._replace(is_whole=False), on_sample)
    for number, own in found:
        verdicts[number] = own
    listed: Array = verdicts[numbers]
    return listed


def _gathering_metric(inquiry: Inquiry, scored: AllScored) -> str | None:
    """The first whose evidence does not add up."""
    for output, method, models in zip(inquiry.outputs, inquiry.methods, scored, strict=True):
        if not all(adds_up(member, method) for members in models for member in members):
            return output.name
    return None


def _judge_large(
    rows: Partitioned[Rows], task: _Task, on_sample: dict[int, SliceTrials]
) -> list[tuple[int, Array]]:
    """The trials ``on_sample`` have the right metrics and values, and judging needs no more."""
    request, measured, sizes = task.plan.request, rows, task.schema.sizes
    outputs = rows.outputs_for(int(sizes[[*on_sample]].sum()), int(sizes.sum()))
    if request.roles["cluster"] and request.roles["group"] and request.has_groups:
        by_group = shuffle_by_hash(rows.map(_only_ids), "group", outputs)
        for counts in by_group.map(_cut_groups).reduce(total).values():
            require_whole_groups(*counts)
    if request.unit_role:
        measured = shuffle_by_hash(rows, request.unit_role, outputs)
    elif task.inquiry.is_resampled:
        task = task._replace(offsets=_offsets(chained(rows.map(_first_rows).collect())))
    evidence = measured.map(task.measure).reduce(total)
    for (number, place), sums in _influence_sums(rows, task, on_sample, outputs).items():
        of_trials = evidence[number].of_trials
        of_trials[place] = of_trials[place]._replace(sums=sums)
    return [(number, trials.judge(evidence[number])) for number, trials in on_sample.items()]


def _influence_sums(
    rows: Partitioned[Rows], task: _Task, on_sample: dict[int, SliceTrials], outputs: int
) -> dict[tuple[int, int], InfluenceSums]:
    """By the slice's number and the trial's place, for those whose method has placements."""
    aucs, positives = {}, {}
    for number, own in on_sample.items():
        for place, (trial, method) in enumerate(zip(own.trials, own.methods, strict=True)):
            for model, value in enumerate(auc.aucs_of(trial) if method.has_placements else ()):
                aucs[key := (number, place, model)] = value
                positives[key] = TwoClasses(trial.models[model][0].truth.y_true).classes[1]
    if not aucs:
        return {}
    # A row comes once for each AUC, and each copy takes up to as much memory as the row did.
    copies = sum(int(task.schema.sizes[number]) for number, *_ in aucs)
    outputs = max(outputs, math.ceil(copies / rows.most_rows))
    is_by_unit = task.inquiry.is_paired or task.plan.request.unit_role is not None
    ranked = rows.map(partial(task.ranked_rows, positives))
    return placements.sum_influences(ranked, aucs, outputs, is_by_unit)


def _of_slices(is_chosen: Array, rows: Rows) -> Rows:
    return rows and _rows.take(rows, is_chosen[rows["slice"]])


def _only_ids(rows: Rows) -> Rows:
    return {
        name: own for name, own in rows.items() if name.startswith(("slice", "group", "cluster"))
    }


def _cut_groups(rows: Rows) -> dict[int, tuple[int, int]]:
    """For each slice: how many of its groups are in several clusters, and how many there are."""
    if not rows:
        return {}
    slices, found = held_slices(rows), {}
    groups, clusters = (GroupIds.in_rows(rows, role).numbered() for role in ("group", "cluster"))
    for position, number in enumerate(slices.keys["slice"]):
        own = Numbering.of(Labels(slices.part(groups, position), "group"))
        found[number] = clusters_of_groups(own, slices.part(clusters, position))[1], own.size
    return found


def _first_rows(rows: Rows) -> list[tuple[int, int, int]]:
    """For each slice: its number, that of its first row here, and how many rows it has here."""
    if not _rows.count(rows):
        return []
    slices = held_slices(rows)
    firsts = slices.arrange(rows["row"])[slices.borders[slices.order]]
    return [*zip(slices.keys["slice"], firsts.tolist(), slices.sizes.tolist(), strict=True)]


def _offsets(first_rows: list[tuple[int, int, int]]) -> dict[tuple[int, int], int]:
    """With these, each row is drawn as often as it would be in memory."""
    offsets, counted = {}, collections.Counter[int]()
    for number, first, size in first_rows:
        offsets[number, first] = counted[number]
        counted[number] += size
    return offsets
