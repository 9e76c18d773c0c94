"""The value of every metric, model and slice of a study, with notes in place of warnings."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from metricore._errors import collecting_warnings
from metricore._inputs.arrays import Array
from metricore._named.entry import Entry, Evaluator, Truth
from metricore._named.panel import Task
from metricore._named.study import Study
from metricore._table import Tally

#: What was said about each of a task's metrics: its index, whether it is undefined, and the text.
_Remark = tuple[int, bool, str | Tally]


def score_study(study: Study) -> Array:
    """By slice, model and metric, with nan where one is undefined. It adds to the study's notes."""
    remarks = _Remarks(study)
    by_model = []
    for model in study.models:
        with study.naming(model):
            by_model.append(study.merge(_score_model(study, model, remarks)))
    remarks.write_notes()
    return np.stack(by_model, axis=1)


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


def _score_model(study: Study, model: Any, remarks: _Remarks) -> Array:
    members, slices = study.members(model), study.slices
    values = np.empty((len(slices), len(members)))
    labels = [member.label for metric in study.metrics.values() for member in metric.members]
    predictions, counted = {}, set()
    for task in study.planner.plan(members):
        if task.decisions not in predictions:
            y_pred = task.decisions.of(study.models[model])
            predictions[task.decisions] = y_pred, slices.arrange(y_pred)
        score = _score_slices if slices.keys else _score_whole
        values[:, task.positions], said = score(study, task, *predictions[task.decisions])
        for position, (index, is_undefined, text) in said:
            name, label = members[task.positions[index]].name, labels[task.positions[index]]
            if not isinstance(text, Tally):
                remarks.add(name, is_undefined, text, model, position)
            elif (key := (label, position, text.template)) not in counted:
                counted.add(key)  # A combination may hold a metric that is listed too.
                remarks.count(label, text, model)
    return values


def _score_whole(
    study: Study, task: Task, y_pred: Any, arranged: Any = None
) -> tuple[Array, list[tuple[int, _Remark]]]:
    values = np.empty((1, len(task.entries)))
    evaluator = task.evaluator(task.entries, task.truth)
    said = _score(evaluator, y_pred, range(len(task.entries)), values[0], forgiving=False)
    return values, [(0, remark) for remark in said]


def _score_slices(
    study: Study, task: Task, y_pred: Any, arranged: Any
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
            remarks = _score(ready, slices.cut(arranged, run), wanted, row, forgiving=True)
        except (ValueError, ZeroDivisionError) as error:
            remarks = [(index, True, _Refusal(error)) for index in wanted]
        if not is_checked and any(isinstance(text, _Refusal) for _, _, text in remarks):
            # Bad input fails here too, with the table's own row numbers. If this passes, the fault
            # was the slice's: it has no weight, say, or a single cluster.
            _score_whole(study, task, y_pred)
            is_checked = True
        said += [(position, remark) for remark in remarks]
    return values, said


class _Refusal(str):
    """The text of an error."""

    __slots__ = ()


def _score(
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
                remarks.append((index, True, _Refusal(error)))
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
