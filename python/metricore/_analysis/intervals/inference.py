"""Runs the methods over the slices, models and metrics of a study, and writes the notes."""

from __future__ import annotations

import collections
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from metricore._analysis.intervals.choice import METHODS, checked_settings, choose_method
from metricore._analysis.intervals.means import Scored
from metricore._analysis.intervals.trial import Settings, Trial
from metricore._analysis.intervals.verdicts import Verdict
from metricore._analysis.stats.units import Units, refuse_negative
from metricore._core.errors import collecting_warnings
from metricore._core.inputs.arrays import Array
from metricore._study.study import Study, naming
from metricore._study.values import score_study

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

    def __init__(self, study: Study, settings: Settings, *, is_paired: bool) -> None:
        refuse_negative(study.truth.sample_weight)
        self._study, self._settings, self._is_paired = study, settings, is_paired
        self._clusters = study.slices.arrange(study.cluster)
        # For each metric, the members of each model.
        self._members = list(zip(*map(self._members_of, study.models), strict=True))
        methods = [
            choose_method(name, metric, list(itertools.chain(*models)), settings.method, is_paired)
            for (name, metric), models in zip(study.metrics.items(), self._members, strict=True)
        ]
        self.methods: Array = np.array(methods)
        self.values = score_study(study)

        slices, models, metrics = self.values.shape
        self._found = np.full((slices, models, metrics), None)
        for position in range(slices):
            self._judge_slice(position)
        self._found = self._found[:, int(is_paired) :]
        ends = np.array([(verdict or Verdict())[:3] for verdict in self._found.flat])
        low, high, self.p_values = ends.T.reshape(3, *self._found.shape)
        least, most = np.transpose([metric.range for metric in study.metrics.values()])
        limits = (least - most, most - least) if is_paired else (least, most)
        self.low, self.high = np.clip(low, *limits), np.clip(high, *limits)
        self._write_notes()

    def _members_of(self, model: Any) -> list[list[Scored]]:
        """For each metric, with the rows of each slice together."""
        study, found, predictions = self._study, {}, {}
        with naming(model):
            for positions, entries, truth, decisions in study.planner.plan(study.members(model)):
                if decisions not in predictions:
                    predictions[decisions] = study.slices.arrange(decisions.of(study.models[model]))
                arranged = study.slices.arrange(truth)
                for position, entry in zip(positions, entries, strict=True):
                    found[position] = Scored(entry, arranged, predictions[decisions])
        in_order = (found[position] for position in range(len(found)))
        return [[next(in_order) for _ in metric.members] for metric in study.metrics.values()]

    def _judge_slice(self, position: int) -> None:
        study = self._study
        run, cut = study.slices.order[position], study.slices.cut
        units = None
        for index, metric in enumerate(study.metrics.values()):
            values = self.values[position, :, index].tolist()
            for models in self._rounds(values):
                units = units or self._units(run)
                members = [
                    [Scored(m.entry, cut(m.truth, run), cut(m.y_pred, run)) for m in own]
                    for own in (self._members[index][model] for model in models)
                ]
                chosen = [values[model] for model in models]
                trial = Trial(metric, members, chosen, units, self._settings)
                with collecting_warnings():  # The values' own notes have them already.
                    verdicts = list(METHODS[self.methods[index]].judge(trial))
                for model, verdict in zip(models[self._is_paired :], verdicts, strict=True):
                    self._found[position, model, index] = verdict

    def _rounds(self, values: list[float]) -> Iterator[list[int]]:
        """The models that are judged together. The notes name those that are left out."""
        defined = [model for model, value in enumerate(values) if math.isfinite(value)]
        if not self._is_paired:
            yield from ([model] for model in defined)
        elif len(defined) > 1 and defined[0] == 0:
            yield defined

    def _units(self, run: int) -> Units:
        study, slices = self._study, self._study.slices
        truth = slices.cut(slices.arrange(study.truth), run)
        rows = len(truth.y_true)
        if study.cluster is None:
            name = "rows" if truth.group is None else "groups"
            return Units(rows, truth.sample_weight, truth.group, name)
        units = Units(rows, truth.sample_weight, slices.cut(self._clusters, run), "clusters")
        if units.numbering and 1 < units.numbering.size < _FEW_CLUSTERS:
            where = "Some slices have" if slices.keys else "There are"
            study.note(f"{where} fewer than {_FEW_CLUSTERS} clusters, so intervals may run narrow.")
        return units

    def _write_notes(self) -> None:
        study, (confidence, _, resamples, seed) = self._study, self._settings
        study.confidence = confidence
        summary = f"Intervals are at {100 * confidence:.10g}% confidence"
        if {"bootstrap", "permutation"} & {*self.methods}:
            summary += f", from {resamples:,} resamples with seed {seed} where any are drawn"
        study.note(f"{summary}.")

        for index, name in enumerate(study.metrics):
            results = self._found[:, :, index].size
            verdicts = [verdict for verdict in self._found[:, :, index].flat if verdict]
            for obstacle, count in collections.Counter(v.obstacle for v in verdicts).items():
                if obstacle:
                    where = f" in {count:,} of {results:,} results" if results > 1 else ""
                    study.note(f"{name} has no interval (nan){where}, because {obstacle}.")
            if infinite := np.count_nonzero(np.isinf(self.values[:, :, index])):
                study.note(
                    f"{name} is infinite in {infinite:,} of {self.values[:, :, index].size:,} "
                    "values, which have no interval or test (nan)."
                )
            if any(verdict.is_lopsided for verdict in verdicts):
                study.note(
                    f"{name} has over a tenth of its weight in one row, group or cluster, so its "
                    "intervals may run narrow."
                )
            if undefined := sum(verdict.undefined_resamples for verdict in verdicts):
                study.note(
                    f"{name} is undefined in {undefined:,} of {resamples * len(verdicts):,} "
                    "resamples, which were left out."
                )


def values_with_intervals(study: Study, *settings: Any) -> tuple[Array, dict[str, Array]]:
    """For `evaluate`: the values, and the further columns. See `Settings` for the arguments."""
    found = Inference(study, checked_settings(*settings), is_paired=False)
    return found.values, {"low": found.low, "high": found.high, "method": found.methods}
