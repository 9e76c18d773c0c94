"""How each model is scored on parts of a table, once the table's classes are known.

A large slice goes through mergeable states. Small ones are gathered whole, many to a pile, and
scored as a table in memory is. Both give `Found`, from which `table_of` makes the result.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._batched.parts import model_column, study_of
from metricore._batched.places import in_part, names_a_row
from metricore._batched.survey import Survey
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table, Tally
from metricore._named.decisions import Decisions
from metricore._named.entry import Evaluator, State, Truth
from metricore._named.metric import SingleMetric
from metricore._named.planner import Task
from metricore._statistics import rows as _rows
from metricore._statistics.group_ids import GroupIds
from metricore._statistics.panel import Plan, Reading, recipe_for
from metricore._statistics.rows import Rows
from metricore._statistics.state import Batch, Recipe
from metricore._study.slices import Slices
from metricore._study.study import Study, naming
from metricore._study.values import (
    Refusal,
    Remark,
    Scores,
    merge_scores,
    score_model,
    score_once,
    score_whole,
    value_table,
)


class Lane(NamedTuple):
    """Members of one model's metrics that share a state."""

    model: int
    members: list[int]
    state: State
    plan: Plan
    decisions: Decisions

    def batch(self, rows: Rows) -> Batch:
        group: Any = GroupIds.in_rows(rows) if self.state == "grouped" and "group" in rows else None
        y_pred = self.decisions.of(rows[model_column(self.model)])
        reading = self.decisions.reading
        y_true = rows["y_true"] if reading is None else reading.truth(rows["y_true"])
        return Batch(y_true, y_pred, rows.get("sample_weight"), group)


class Found(NamedTuple):
    """The values of some members of a model, on some slices. Remarks have a slice's number."""

    model: int
    slices: Array
    members: list[int]
    values: Array
    remarks: list[Remark]


class Scoring:
    """It holds no rows, and pickles."""

    def __init__(self, survey: Survey) -> None:
        self.request = survey.request
        self.members: list[list[SingleMetric]] = []
        self.lanes: list[Lane] = []
        with self._on_specimen(survey) as study:
            for number, model in enumerate(study.models):
                with naming(model):
                    self.members.append(members := study.members(model))
                    self.lanes += _lanes(number, members, study.planner.plan(members))

    def places_of(self, state: State) -> list[int]:
        return [place for place, lane in enumerate(self.lanes) if lane.state == state]

    def naming(self, lane: Lane) -> contextlib.AbstractContextManager[None]:
        return naming(list(self.request.models)[lane.model])

    def check_specimen(self, survey: Survey, *, only_rows: bool) -> None:
        """For what no one slice shows, such as a third class or that no row has weight."""
        check = _check_rows if only_rows else score_whole
        with self._on_specimen(survey) as study:
            for (model, y_pred), members in zip(study.models.items(), self.members, strict=True):
                with naming(model):
                    for task in study.planner.plan(members):
                        check(study, task, task.decisions.of(y_pred))

    @contextlib.contextmanager
    def explaining(self, survey: Survey, *, is_complete: bool) -> Iterator[None]:
        """A state has seen only its own rows. The specimen has the words of one call on all."""
        try:
            yield
        except ValueError as error:
            has_weight = np.any(survey.specimen.get("sample_weight", 1))
            if survey.specimen and not names_a_row(error) and (is_complete or has_weight):
                try:
                    self.check_specimen(survey, only_rows=False)
                except ValueError as better:
                    raise better from None
            raise

    def score_pile(self, rows: Rows) -> list[Found]:
        """``rows`` are all of some slices, with the columns "slice" and "row"."""
        study = study_of(self.request, rows, Slices({"slice": rows["slice"]}, _rows.count(rows)))
        slices, found = study.slices.keys["slice"], []
        for number, (model, members) in enumerate(zip(study.models, self.members, strict=True)):
            with in_part(rows["row"]), naming(model):
                values, said = score_model(study, model, members, _check_rows)
            said = [remark._replace(position=slices[remark.position]) for remark in said]
            found.append(Found(number, np.array(slices), [*range(len(members))], values, said))
        return found

    def finish(self, lane: Lane, number: int, read: Callable[[], Sequence[Reading]]) -> Found:
        """``read`` gives the readings of the lane's states, on all rows of that slice."""
        values, wanted = np.full((1, len(lane.members)), np.nan), range(len(lane.members))
        is_slice = bool(self.request.roles["by"])
        with self.naming(lane):
            try:
                evaluator = _Readings([metric.entry for metric in lane.plan.metrics], Truth(values))
                said = score_once(evaluator, read, wanted, values[0], forgiving=is_slice)
            except (ValueError, ZeroDivisionError) as error:
                if not is_slice:
                    raise
                said = [(index, True, Refusal(error)) for index in wanted]
        remarks = [Remark(number, lane.members[at], is_nan, text) for at, is_nan, text in said]
        return Found(lane.model, np.array([number]), lane.members, values, remarks)

    @contextlib.contextmanager
    def _on_specimen(self, survey: Survey) -> Iterator[Study]:
        """Each row is a group of its own, since an id may be in several slices."""
        rows = survey.specimen
        if "group" in rows:
            rows = rows | {"group": rows["row"]}
        with in_part(rows["row"]):
            yield study_of(self.request, rows, Slices({}, _rows.count(rows)), orders=survey.orders)


class _Readings(Evaluator):
    def read(self, y_pred: Callable[[], Sequence[Reading]]) -> Sequence[Reading]:
        return y_pred()

    def finish(self, state: Sequence[Reading], index: int) -> float:
        return state[index].value()

    def tallies(self, state: Sequence[Reading], index: int) -> list[Tally]:
        return state[index].tallies()


def _lanes(model: int, members: list[SingleMetric], tasks: list[Task]) -> Iterator[Lane]:
    """A slice may lack a class, so a matrix is read by the whole table's before a state sees it."""
    lanes: dict[tuple[Recipe, Decisions], dict[int, SingleMetric]] = {}
    for task in tasks:
        decisions = task.decisions if task.decisions.reading else Decisions()
        if decisions.threshold != "argmax":
            decisions = decisions._replace(threshold=None, is_binary=False)
        for position in task.positions:
            options = dict(members[position].options)
            if decisions.threshold == "argmax":
                options = {
                    name: options[name]
                    for name in members[position].entry.options
                    if name in options
                }
            metric = SingleMetric(members[position].name, options)
            lanes.setdefault((recipe_for(metric), decisions), {})[position] = metric
    for (_, decisions), by_position in lanes.items():
        metrics = [*by_position.values()]
        yield Lane(model, [*by_position], metrics[0].state, Plan(metrics), decisions)


def _check_rows(study: Study, task: Task, y_pred: Any) -> None:
    """These are only some rows, so it is no fault if they have no weight, say."""
    try:
        score_whole(study, task, y_pred)
    except (ValueError, ZeroDivisionError) as error:
        if names_a_row(error):
            raise


def table_of(survey: Survey, found: Sequence[Found], notes: Iterable[str] = ()) -> Table:
    """The classes are settled again, now that all are known."""
    Scoring(survey).check_specimen(
        survey, only_rows=not any(isinstance(r.text, Refusal) for f in found for r in f.remarks)
    )
    slices, numbers = survey.listing()
    notes = [*notes, *survey.census.notes()]
    study = study_of(survey.request, survey.specimen, slices, notes, survey.orders)
    position_of = np.argsort(numbers)

    def scores(number: int, model: Any) -> Scores:
        members = study.members(model)
        values, remarks = np.full((len(slices), len(members)), np.nan), []
        for own in (each for each in found if each.model == number):
            values[position_of[own.slices, None], own.members] = own.values
            remarks += [r._replace(position=int(position_of[r.position])) for r in own.remarks]
        # In the order in which one call makes them, which is that of the notes.
        tasks = study.planner.plan(members)
        task_of = {member: place for place, task in enumerate(tasks) for member in task.positions}
        remarks.sort(key=lambda remark: (task_of[remark.member], remark.position, remark.member))
        return Scores(values, remarks)

    values = merge_scores(study, [scores(*each) for each in enumerate(study.models)])
    return value_table(study, values, survey.sizes[numbers])
