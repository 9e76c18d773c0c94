"""The value of every metric, model and slice of a study, with notes in place of warnings."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from metricore._core.errors import collecting_warnings
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table, Tally
from metricore._named.entry import Entry, Evaluator, Truth
from metricore._named.metric import SingleMetric
from metricore._named.planner import Task
from metricore._study.study import Study, naming

#: What was said about each of a task's metrics: its index, whether it is undefined, and the text.
_Remark = tuple[int, bool, str | Tally]


class Remark(NamedTuple):
    """What was said about one member of a model's metrics, on the slice at ``position``."""

    position: int
    member: int
    is_undefined: bool
    text: str | Tally


class Scores(NamedTuple):
    """Of one model: a row per slice, a column per member, and nan where one is undefined."""

    values: Array
    remarks: list[Remark]


#: Scores a task on all rows of a study, which raises if they hold bad input.
Check: TypeAlias = Callable[[Study, Task, Any], object]


def score_study(study: Study) -> Array:
    """By slice, model and metric, with nan where one is undefined. It adds to the study's notes."""

    def scores(model: Any) -> Scores:
        with naming(model):
            return score_model(study, model, study.members(model))

    return merge_scores(study, map(scores, study.models))


def merge_scores(study: Study, by_model: Iterable[Scores]) -> Array:
    """From members to metrics, and from remarks to the study's notes."""
    remarks, members, values = _Remarks(study), study.request.members, []
    for model, scores in zip(study.models, by_model, strict=True):
        values.append(study.merge(scores.values))
        counted = set()
        for position, member, is_undefined, text in scores.remarks:
            if not isinstance(text, Tally):
                remarks.add(members[member].name, is_undefined, text, model, position)
            elif (key := (members[member].label, position, text.template)) not in counted:
                counted.add(key)  # A combination may hold a metric that is listed too.
                remarks.count(members[member].label, text, model)
    remarks.write_notes()
    return np.stack(values, axis=1)


def value_table(study: Study, values: Array, sizes: Array, **intervals: Array) -> Table:
    columns = {"metric": study.metric_column(), "value": values, "rows": sizes[:, None, None]}
    return study.table(list(study.models), columns | intervals)


class _Remarks:
    """The slices and models that each metric had something to say about, and the first saying."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._said: dict[tuple[str, bool], tuple[set[int], dict[Any, None], str]] = {}
        self._tallies: dict[tuple[str, Any, str], Tally] = {}

    def count(self, metric: str, tally: Tally, model: Any) -> None:
        key = metric, model, tally.template
        self._tallies[key] = self._tallies[key].plus(tally) if key in self._tallies else tally

    def add(self, metric: str, is_undefined: bool, text: str, model: Any, position: int) -> None:
        key = metric, is_undefined
        if key not in self._said:
            where = self._study.slices.describe(position)
            self._said[key] = set(), {}, f"At {where}: {text}" if where else text
        positions, models, _ = self._said[key]
        positions.add(position)
        models[model] = None

    def write_notes(self) -> None:
        study = self._study
        for (metric, is_undefined), (positions, models, text) in self._said.items():
            what = "is undefined (nan)" if is_undefined else "has a caveat"
            if study.slices.keys:
                what += f" in {len(positions):,} of {len(study.slices):,} slices"
            study.note(f"{self._of_models(metric, models)} {what}. {text}".rstrip())
        subjects: dict[Tally, dict[str, list[Any]]] = {}
        for (metric, model, _), tally in self._tallies.items():
            if tally.counts[0]:
                subjects.setdefault(tally, {}).setdefault(metric, []).append(model)
        for tally, metrics in subjects.items():
            named = (self._of_models(metric, models) for metric, models in metrics.items())
            study.note(f"{', '.join(named)}: {tally}")

    def _of_models(self, metric: str, models: Collection[Any]) -> str:
        is_all = len(models) == len(self._study.models)
        return metric if is_all else f"{metric} of {', '.join(map(repr, models))}"


def score_whole(study: Study, task: Task, y_pred: Any) -> tuple[Array, list[tuple[int, _Remark]]]:
    values = np.empty((1, len(task.entries)))
    evaluator = task.evaluator(task.entries, task.truth)
    said = score_once(evaluator, y_pred, range(len(task.entries)), values[0], forgiving=False)
    return values, [(0, remark) for remark in said]


def score_model(
    study: Study, model: Any, members: list[SingleMetric], check: Check = score_whole
) -> Scores:
    slices = study.slices
    scores = Scores(np.empty((len(slices), len(members))), [])
    predictions = {}
    for task in study.planner.plan(members):
        if task.decisions not in predictions:
            y_pred = task.decisions.of(study.models[model])
            predictions[task.decisions] = y_pred, slices.arrange(y_pred)
        y_pred, arranged = predictions[task.decisions]
        scores.values[:, task.positions], said = (
            _score_slices(study, task, y_pred, arranged, check)
            if slices.keys
            else score_whole(study, task, y_pred)
        )
        for position, (index, is_undefined, text) in said:
            scores.remarks.append(Remark(position, task.positions[index], is_undefined, text))
    return scores


def _score_slices(
    study: Study, task: Task, y_pred: Any, arranged: Any, check: Check
) -> tuple[Array, list[tuple[int, _Remark]]]:
    slices, evaluator = study.slices, task.evaluator
    truth: Truth = slices.arrange(task.truth)
    try:
        at_once = evaluator.score_slices(task.entries, truth, arranged, slices.borders)
    except (ValueError, ZeroDivisionError):
        at_once = None
    if at_once is None:
        values = np.full((len(slices), len(task.entries)), np.nan)
    else:
        values, evaluator = at_once[slices.order], Evaluator

    said: list[tuple[int, _Remark]] = []
    is_checked = False
    for position in np.flatnonzero(np.isnan(values).any(axis=1)).tolist():
        run, row = slices.order[position], values[position]
        wanted = [index for index, value in enumerate(row.tolist()) if value != value]
        try:
            ready = evaluator(task.entries, slices.cut(truth, run))
            remarks = score_once(ready, slices.cut(arranged, run), wanted, row, forgiving=True)
        except (ValueError, ZeroDivisionError) as error:
            remarks = [(index, True, Refusal(error)) for index in wanted]
        if not is_checked and any(isinstance(text, Refusal) for _, _, text in remarks):
            # Bad input fails here too, with the table's own row numbers. If this passes, the fault
            # was the slice's: it has no weight, say, or a single cluster.
            check(study, task, y_pred)
            is_checked = True
        said += [(position, remark) for remark in remarks]
    return values, said


class Refusal(str):
    """The text of an error."""

    __slots__ = ()


def score_once(
    evaluator: Evaluator, y_pred: Any, wanted: Iterable[int], values: Array, *, forgiving: bool
) -> list[_Remark]:
    remarks: list[_Remark] = []
    with collecting_warnings() as warnings:
        state = evaluator.read(y_pred)
        shared = len(warnings)
        for index in wanted:
            del warnings[shared:]
            try:
                value = evaluator.finish(state, index)
            except (ValueError, ZeroDivisionError) as error:
                if not forgiving:
                    raise
                remarks.append((index, True, Refusal(error)))
                continue
            is_undefined = value != value or is_stand_in(evaluator.entries[index], warnings)
            values[index] = math.nan if is_undefined else value
            remarks += [(index, False, tally) for tally in evaluator.tallies(state, index)]
            if is_undefined or warnings:
                remarks.append((index, is_undefined, _reason(warnings, value, is_undefined)))
    return remarks


def is_stand_in(entry: Entry, warnings: list[Warning]) -> bool:
    """An average over classes stays defined when one of them is not."""
    if entry.undefined_warning is None:
        return False
    is_average = entry.options.get("average") in ("macro", "weighted", "samples")
    return not is_average and any(isinstance(w, entry.undefined_warning) for w in warnings)


def _reason(warnings: list[Warning], value: float, is_undefined: bool) -> str:
    text = str(warnings[0]) if warnings else ""
    return f'A plain call warns: "{text}"' if is_undefined and value == value else text
