"""How the models are scored on parts of a table, once its schema says what their columns mean.

A large slice goes through states that merge. Small ones are gathered whole, many to a partition,
and scored as a table in memory is. Both give `SliceScores`, which `values_of` puts together.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._core.errors import ZeroWeightsError, names_a_row
from metricore._core.inputs.arrays import Array
from metricore._core.results import Failed
from metricore._engine.batches.parts import held_slices, inputs_of, model_column
from metricore._engine.batches.places import in_part
from metricore._engine.batches.schema import Schema
from metricore._engine.evaluator import failed, finished
from metricore._engine.executors.partitioned import Partitioned
from metricore._engine.planner import Task
from metricore._engine.single import SingleMetric
from metricore._engine.tables.inputs import EvaluationInput, scoring_model
from metricore._engine.tables.notes import merge_scores
from metricore._engine.tables.scores import (
    Scores,
    check_rows,
    score_model,
    score_whole,
    without_users,
)
from metricore._engine.tables.slices import Slices
from metricore._statistics.base import Batch, State, Statistic, state_groups
from metricore._statistics.grouped.ids import GroupIds
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.rows import Rows
from metricore._statistics.store.spill import Spill


class StateGroup(NamedTuple):
    """Members of one model's metrics that share a state. ``task`` has only those."""

    model: int
    task: Task

    @property
    def statistic(self) -> type[Statistic]:
        return self.task.specs[0].need.statistic

    def start(self, spill: Spill) -> Statistic:
        return self.statistic([spec.need for spec in self.task.specs], spill)


class SliceScores(NamedTuple):
    """Of one model on some slices, with their numbers. Only the columns of ``members`` count."""

    model: int
    slices: Array
    members: list[int]
    scores: Scores


class TableValues(NamedTuple):
    """``inputs`` has the table's slices and notes, but only the schema's sample of its rows."""

    inputs: EvaluationInput
    #: By slice, model and output.
    values: Array
    #: The schema's number for each slice.
    numbers: Array


class Plan:
    """It holds no rows but the schema's sample, and pickles."""

    def __init__(self, schema: Schema) -> None:
        self.request, self._schema = schema.request, schema.without_slices()
        #: For each model.
        self.members: list[list[SingleMetric]] = []
        self.groups: list[StateGroup] = []
        with _on_sample(schema) as inputs:
            for number, model in enumerate(inputs.models):
                with scoring_model(model):
                    self.members.append(inputs.members(model))
                    for task in inputs.planner.plan(self.members[-1]):
                        inputs.planner.truth_for(task)  # It raises for a third class.
                        self.groups += [StateGroup(number, own) for own in _sharing_states(task)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, (self._schema,)  # Declarations hold functions that do not pickle.

    @classmethod
    def once_known(cls, schema: Schema) -> Plan | None:
        """None while a later class could change how rows are read. As a rule, one batch will do."""
        if not schema.sample or schema.classes < schema.classes_expected:
            return None
        try:
            return cls(schema)
        except ValueError as error:
            if names_a_row(error) or not schema.has_whole_predictions:
                raise
        return None

    def require_same_reading(self, earlier: Plan) -> None:
        """States were filled by the plan of the rows that had come."""
        ours, theirs = (
            [(g.model, g.task.positions, g.task.reading, g.task.decisions) for g in plan.groups]
            for plan in (self, earlier)
        )
        if ours != theirs:
            raise ValueError(
                "y_pred looks like labels or probabilities in some parts of the table, and like "
                "other scores in the rest. Pass one kind of prediction in all rows."
            )

    def groups_of(self, kind: State) -> list[int]:
        return [number for number, group in enumerate(self.groups) if group.statistic.kind == kind]

    def start(self, group: int) -> Statistic:
        return self.groups[group].start(Spill())

    def naming(self, group: int) -> contextlib.AbstractContextManager[None]:
        return scoring_model(list(self.request.models)[self.groups[group].model])

    def batches(self, rows: Rows) -> Iterator[Batch]:
        """One for each state group in turn. Those of one task share theirs."""
        batch, last = None, None
        for model, task in self.groups:
            if batch is None or last != (model, task.reading, task.decisions):
                group: Any = GroupIds.in_rows(rows) if "group" in rows else None
                y_true, y_pred = (
                    task.reading.of(rows["y_true"]),
                    task.decisions.of(rows[model_column(model)]),
                )
                batch, last = (
                    Batch(y_true, y_pred, rows.get("sample_weight"), group),
                    (model, task.reading, task.decisions),
                )
            yield batch

    def check(self, schema: Schema, *, only_rows: bool) -> None:
        """For what no one slice shows, such as a third class or that no row has weight."""
        check = check_rows if only_rows else score_whole
        with _on_sample(schema) as inputs:
            for (model, y_pred), members in zip(inputs.models.items(), self.members, strict=True):
                with scoring_model(model):
                    for task in inputs.planner.plan(members):
                        check(inputs, without_users(task), task.decisions.of(y_pred))
        if not (only_rows or np.any(schema.sample.get("sample_weight", 1))):
            raise ZeroWeightsError

    @contextlib.contextmanager
    def explaining(self, schema: Schema, *, is_complete: bool) -> Iterator[None]:
        """A state has seen only its own rows. The sample gives the error of one call on all."""
        try:
            yield
        except ValueError as error:
            has_weight = np.any(schema.sample.get("sample_weight", 1))
            if not names_a_row(error) and (is_complete or has_weight):
                try:
                    self.check(schema, only_rows=False)
                except ValueError as better:
                    raise better from None
            raise

    def score_partition(self, rows: Rows, schema: Schema) -> list[SliceScores]:
        """``rows`` are all of some slices, with the columns "slice" and "row"."""
        inputs, found = inputs_of(self.request, rows, [held_slices(rows)]), []
        (slices,) = inputs.slices.slicings
        numbers = np.array(slices.keys["slice"], np.int64)
        check = check_rows if self.request.roles["by"] else score_whole
        for number, (model, members) in enumerate(zip(inputs.models, self.members, strict=True)):
            with in_part(rows["row"]), scoring_model(model):
                scores = score_model(
                    inputs, slices, model, members, check, lambda at: schema.describe(numbers[at])
                )
            found.append(SliceScores(number, numbers, [*range(len(members))], scores))
        return found

    def finish(
        self, number: int, group: int, state: Statistic, reduce: Callable[[], Any]
    ) -> SliceScores:
        """Of the slice ``number``. ``reduce`` does the work that the state's needs share."""
        (model, task), reduce = self.groups[group], functools.cache(reduce)
        results = []
        with self.naming(group):
            for index, spec in enumerate(task.specs):
                try:
                    results.append(finished(spec, state.summary(reduce(), index)))
                except (ValueError, ZeroDivisionError) as error:
                    if not self.request.roles["by"]:
                        raise
                    results.append(failed(error))
        scores = Scores.empty(1, len(self.members[model]))
        scores.record(0, task.positions, results)
        return SliceScores(model, np.array([number]), task.positions, scores)

    def values_of(
        self, schema: Schema, found: Sequence[SliceScores], notes: Iterable[str]
    ) -> TableValues:
        details = (detail for each in found for detail in each.scores.details)
        self.check(
            schema, only_rows=not any(isinstance(detail.result, Failed) for detail in details)
        )
        slicings, numbers = schema.listing()
        notes = [*notes, *schema.counts.notes()]
        inputs = inputs_of(
            self.request, schema.sample, slicings, notes, schema.orders, schema.names
        )
        position_of = np.full(len(schema.sizes), -1)
        position_of[numbers] = np.arange(len(numbers))
        by_model = [Scores.empty(len(numbers), len(inputs.members(m))) for m in inputs.models]
        for model, own_slices, members, (values, own_details) in found:
            # A slice with a state may turn out too small to be listed.
            if ((positions := position_of[own_slices]) >= 0).all():
                by_model[model].values[positions[:, None], members] = values[:, members]
                by_model[model].details.extend(d.moved(positions[d.positions]) for d in own_details)
        return TableValues(inputs, merge_scores(inputs, by_model), numbers)


class ScoredParts(NamedTuple):
    """What an executor gives for a table that it has read in parts."""

    schema: Schema
    plan: Plan
    found: list[SliceScores]
    #: Where the request has intervals: all rows again, with the columns "slice" and "row".
    rows: Partitioned[Rows]


def _sharing_states(task: Task) -> Iterator[Task]:
    for places in state_groups([spec.need for spec in task.specs]):
        positions = [task.positions[place] for place in places]
        yield task._replace(positions=positions, specs=[task.specs[place] for place in places])


@contextlib.contextmanager
def _on_sample(schema: Schema) -> Iterator[EvaluationInput]:
    rows = schema.sample
    with in_part(rows["row"]):
        whole = Slices({}, _rows.count(rows))
        yield inputs_of(schema.request, rows, [whole], (), schema.orders, schema.names).ungrouped()
