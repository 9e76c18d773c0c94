"""The results of every metric and slice of one model, on a table that is in memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from metricore._core.errors import InputError
from metricore._core.inputs.arrays import Array
from metricore._core.results import Failed, PerClass, Result, value_or_nan
from metricore._engine.evaluator import Evaluator, score_slices
from metricore._engine.planner import Task
from metricore._engine.single import SingleMetric
from metricore._engine.tables.inputs import EvaluationInput


class Detail(NamedTuple):
    """A result that is more than a number, of one member on the slice at ``position``."""

    position: int
    member: int
    result: Result


class Scores(NamedTuple):
    """Of one model: a row per slice and a column per member, with NaN where there is no number."""

    values: Array
    details: list[Detail]

    @classmethod
    def empty(cls, slices: int, members: int) -> Scores:
        return cls(np.full((slices, members), np.nan), [])

    def record(self, position: int, members: Iterable[int], results: Iterable[Result]) -> None:
        for member, result in zip(members, results, strict=True):
            if type(result) is not float or result != result:
                self.details.append(Detail(position, member, result))
                result = value_or_nan(result)
            self.values[position, member] = math.nan if isinstance(result, PerClass) else result


#: Scores a task on all rows, which raises if they hold bad input.
Check: TypeAlias = Callable[[EvaluationInput, Task, Any], object]


def score_whole(inputs: EvaluationInput, task: Task, y_pred: Any) -> list[Result]:
    evaluator = Evaluator(task.specs, inputs.planner.truth_for(task))
    return evaluator.results(y_pred, range(len(task.specs)), is_table=True)


def score_model(
    inputs: EvaluationInput,
    model: Any,
    members: list[SingleMetric],
    check: Check = score_whole,
    describe: Callable[[int], str] | None = None,
) -> Scores:
    """``describe`` names the slice at a position."""
    slices, predictions = inputs.slices, {}
    scores = Scores.empty(len(slices), len(members))
    for task in inputs.planner.plan(members):
        truth = slices.arrange(inputs.planner.truth_for(task))
        if task.decisions not in predictions:
            y_pred = task.decisions.of(inputs.models[model])
            predictions[task.decisions] = y_pred, slices.arrange(y_pred)
        y_pred, arranged = predictions[task.decisions]
        if not slices.keys:
            scores.record(0, task.positions, score_whole(inputs, task, y_pred))
            continue
        values = score_slices(task.specs, truth, arranged, slices.borders)[slices.order]
        scores.values[:, task.positions] = values
        is_checked = False
        for position in np.flatnonzero(np.isnan(values).any(axis=1)).tolist():
            run = slices.order[position]
            wanted = [
                index for index, value in enumerate(values[position].tolist()) if value != value
            ]
            evaluator = Evaluator(task.specs, slices.cut(truth, run), is_slice=True)
            try:
                results = evaluator.results(slices.cut(arranged, run), wanted, is_table=True)
            except Exception as error:
                if isinstance(error, InputError):
                    check(inputs, task, y_pred)  # Its row is that of the whole table.
                error.add_note(f"This is the slice {(describe or slices.describe)(position)}.")
                raise
            if not is_checked and any(isinstance(result, Failed) for result in results):
                # Bad input fails here too, with the table's own row numbers. If this passes, the
                # fault was the slice's: it has no weight, say, or a single cluster.
                check(inputs, without_users(task), y_pred)
                is_checked = True
            scores.record(position, (task.positions[index] for index in wanted), results)
    return scores


def without_users(task: Task) -> Task:
    """The user's functions only ever get whole slices, and no error of theirs is forgiven."""
    return task._replace(
        specs=[spec for spec in task.specs if ValueError in spec.need.statistic.errors]
    )
