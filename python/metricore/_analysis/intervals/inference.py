"""Runs the methods over the slices, models and metrics of a table, and writes the notes."""

from __future__ import annotations

import collections
import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from metricore._analysis.intervals.choice import (
    METHODS,
    checked_settings,
    choose_method,
    require_a_method,
)
from metricore._analysis.intervals.means import Scored
from metricore._analysis.intervals.trial import Settings, Trial
from metricore._analysis.intervals.verdicts import Verdict
from metricore._analysis.stats.units import Units, require_non_negative
from metricore._core.errors import naming
from metricore._core.inputs.arrays import Array
from metricore._engine.tables.inputs import EvaluationInput
from metricore._engine.tables.notes import score_table

# With fewer, cluster-robust intervals are known to run narrow.
_FEW_CLUSTERS = 30


class Inference:
    """Intervals of each model's values or, if ``is_paired``, of their differences from the first's.

    Attributes
    ----------
    values : array
        By slice, model and metric. The next three are alike, but lack the first model if paired.
    low, high, p_values : array
    methods : array
        The name of each metric's.
    """

    def __init__(self, inputs: EvaluationInput, settings: Settings, *, is_paired: bool) -> None:
        for name, metric in inputs.metrics.items():
            require_a_method(name, metric)
        require_non_negative(inputs.truth.sample_weight)
        self._inputs, self._settings, self._is_paired = inputs, settings, is_paired
        self._clusters = inputs.slices.arrange(inputs.cluster)
        self.values = score_table(inputs)
        # For each output, the members of each model.
        self._members = list(zip(*map(self._members_of, inputs.models), strict=True))
        methods = [
            choose_method(name, metric, list(itertools.chain(*models)), settings.method, is_paired)
            for (name, metric, *_), models in zip(inputs.outputs, self._members, strict=True)
        ]
        self.methods: Array = np.array(methods)

        slices, models, metrics = self.values.shape
        self._found = np.full((slices, models, metrics), None)
        for position in range(slices):
            self._judge_slice(position)
        self._found = self._found[:, int(is_paired) :]
        ends = np.array([(verdict or Verdict())[:3] for verdict in self._found.flat])
        low, high, self.p_values = ends.T.reshape(3, *self._found.shape)
        least, most = np.transpose([output.metric.range for output in inputs.outputs])
        limits = (least - most, most - least) if is_paired else (least, most)
        self.low, self.high = np.clip(low, *limits), np.clip(high, *limits)
        self._write_notes()

    def _members_of(self, model: Any) -> list[list[Scored]]:
        """For each output, with the rows of each slice together."""
        inputs, found, predictions = self._inputs, {}, {}
        for task in inputs.planner.plan(inputs.members(model)):
            if task.decisions not in predictions:
                predictions[task.decisions] = inputs.slices.arrange(
                    task.decisions.of(inputs.models[model])
                )
            truth = inputs.slices.arrange(inputs.planner.truth_for(task))
            for position, spec in zip(task.positions, task.specs, strict=True):
                found[position] = Scored(spec, truth, predictions[task.decisions])
        in_order = (found[position] for position in range(len(found)))
        members = {
            name: [next(in_order) for _ in metric.members]
            for name, metric in inputs.metrics.items()
        }
        return [
            [
                m if label is None else m._replace(spec=m.spec.for_class(label))
                for m in members[name]
            ]
            for name, _, label, _ in inputs.outputs
        ]

    def _judge_slice(self, position: int) -> None:
        inputs = self._inputs
        run, cut = inputs.slices.order[position], inputs.slices.cut
        units = None
        for index, (_, metric, *_) in enumerate(inputs.outputs):
            values = self.values[position, :, index].tolist()
            for models in self._rounds(values):
                units = units or self._units(run)
                members = [
                    [Scored(m.spec, cut(m.truth, run), cut(m.y_pred, run)) for m in own]
                    for own in (self._members[index][model] for model in models)
                ]
                chosen = [values[model] for model in models]
                trial = Trial(metric, members, chosen, units, self._settings)
                with self._naming(position, models):
                    verdicts = list(METHODS[self.methods[index]].judge(trial))
                for model, verdict in zip(models[self._is_paired :], verdicts, strict=True):
                    self._found[position, model, index] = verdict

    @contextlib.contextmanager
    def _naming(self, position: int, models: list[int]) -> Iterator[None]:
        """A function of the user's may fail on a resample alone."""
        names, where = list(self._inputs.models), self._inputs.slices.describe(position)
        of_models = " or ".join(repr(names[model]) for model in models)
        with naming(
            f"a resample of the model {of_models}" + (f", in the slice {where}" if where else "")
        ):
            yield

    def _rounds(self, values: list[float]) -> Iterator[list[int]]:
        """The models that are judged together. The notes name those that are left out."""
        defined = [model for model, value in enumerate(values) if math.isfinite(value)]
        if not self._is_paired:
            yield from ([model] for model in defined)
        elif len(defined) > 1 and defined[0] == 0:
            yield defined

    def _units(self, run: int) -> Units:
        inputs, slices = self._inputs, self._inputs.slices
        truth = slices.cut(slices.arrange(inputs.truth), run)
        rows = len(truth.y_true)
        if inputs.cluster is None:
            name = "rows" if truth.group is None else "groups"
            return Units(rows, truth.sample_weight, truth.group, name)
        units = Units(rows, truth.sample_weight, slices.cut(self._clusters, run), "clusters")
        if units.numbering and 1 < units.numbering.size < _FEW_CLUSTERS:
            where = "Some slices have" if slices.keys else "There are"
            inputs.note(
                f"{where} fewer than {_FEW_CLUSTERS} clusters, so intervals may run narrow."
            )
        return units

    def _write_notes(self) -> None:
        inputs, (confidence, _, resamples, seed) = self._inputs, self._settings
        inputs.confidence = confidence
        summary = f"Intervals are at {100 * confidence:.10g}% confidence"
        if {"bootstrap", "permutation"} & {*self.methods}:
            summary += f", from {resamples:,} resamples with seed {seed} where any are drawn"
        inputs.note(f"{summary}.")

        for index, (name, _, label, shown) in enumerate(inputs.outputs):
            name = name if label is None else f"{name} of {shown!r}"
            results = self._found[:, :, index].size
            verdicts = [verdict for verdict in self._found[:, :, index].flat if verdict]
            for obstacle, count in collections.Counter(v.obstacle for v in verdicts).items():
                if obstacle:
                    where = f" in {count:,} of {results:,} results" if results > 1 else ""
                    inputs.note(f"{name} has no interval (nan){where}, because {obstacle}.")
            if infinite := np.count_nonzero(np.isinf(self.values[:, :, index])):
                inputs.note(
                    f"{name} is infinite in {infinite:,} of {self.values[:, :, index].size:,} "
                    "values, which have no interval or test (nan)."
                )
            if any(verdict.is_lopsided for verdict in verdicts):
                inputs.note(
                    f"{name} has over a tenth of its weight in one row, group or cluster, so its "
                    "intervals may run narrow."
                )
            if undefined := sum(verdict.undefined_resamples for verdict in verdicts):
                inputs.note(
                    f"{name} is undefined in {undefined:,} of {resamples * len(verdicts):,} "
                    "resamples, which were left out."
                )


def values_with_intervals(
    inputs: EvaluationInput, *settings: Any
) -> tuple[Array, dict[str, Array]]:
    """For `evaluate`: the values, and the further columns. See `Settings` for the arguments."""
    found = Inference(inputs, checked_settings(*settings), is_paired=False)
    return found.values, {"low": found.low, "high": found.high, "method": found.methods}
