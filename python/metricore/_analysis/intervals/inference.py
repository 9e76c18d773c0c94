"""Runs the methods over the slices, models and metrics of a table, and writes the notes."""

from __future__ import annotations

import collections
from functools import partial
from typing import Any

import numpy as np

from metricore._analysis.intervals.choice import never_adds_up, require_a_method
from metricore._analysis.intervals.in_parts import verdicts_in_parts
from metricore._analysis.intervals.inquiry import (
    FEW_CLUSTERS,
    AllScored,
    Inquiry,
    SliceTrials,
    scored_in,
)
from metricore._analysis.intervals.trial import Settings
from metricore._analysis.intervals.verdicts import Verdict
from metricore._core.inputs.arrays import Array
from metricore._engine.memory import limit_in_bytes
from metricore._engine.run import fits_in_memory, in_memory, in_parts, is_read_in_parts
from metricore._engine.tables.inputs import EvaluationInput
from metricore._engine.tables.notes import score_table
from metricore._engine.tables.request import Request
from metricore._sources.dask.partitions import DaskSource
from metricore._sources.source import Source


def infer(
    source: Source, request: Request, memory_limit: Any, settings: Settings, *, is_paired: bool
) -> Inference:
    for name, metric in request.metrics.items():
        require_a_method(name, metric)
    gathering = _metric_that_needs_all_rows(request, settings)
    if gathering is None and is_read_in_parts(source, request, memory_limit):
        with in_parts(source, request, memory_limit) as (parts, table):
            scored, inquiry = _inquire(table.inputs, settings, is_paired)
            # In parts, clusters are drawn by their ids and not by their order.
            is_drawn_otherwise = inquiry.is_resampled and request.unit_role is not None
            may_load = is_drawn_otherwise and isinstance(source, DaskSource)
            if not (may_load and fits_in_memory(source, request, memory_limit)):
                limit = limit_in_bytes(memory_limit)
                verdicts = verdicts_in_parts(parts, table, scored, inquiry, limit)
                return Inference(table.inputs, inquiry, table.values, verdicts)
    with in_memory(source, request, memory_limit, gathering or "An interval") as inputs:
        values = score_table(inputs)
        scored, inquiry = _inquire(inputs, settings, is_paired)
        verdicts = np.full(values.shape, None)
        for start, slices in inputs.slices:
            for at in range(len(slices)):
                trials = SliceTrials(inquiry, inputs, scored, slices, at, values[start + at])
                verdicts[start + at] = trials.judge(trials.measure(partial(slices.describe, at)))
        return Inference(inputs, inquiry, values, verdicts)


def _metric_that_needs_all_rows(request: Request, settings: Settings) -> str | None:
    """As the subject of an error. With ``by``, the rows of one slice at a time may do."""
    for name, metric in request.metrics.items():
        if metric.state == "whole-data":
            return name
        if () in request.grouping_sets and never_adds_up(metric, settings.method):
            return f"The bootstrap of {name}"
    return None


def _inquire(
    inputs: EvaluationInput, settings: Settings, is_paired: bool
) -> tuple[AllScored, Inquiry]:
    scored = scored_in(inputs, [*map(inputs.members, inputs.models)], inputs.outputs)
    return scored, Inquiry.of(inputs, scored, settings, is_paired)


class Inference:
    """The verdicts as columns of a table.

    Attributes
    ----------
    inputs : EvaluationInput
    values : array
        By slice, model and metric. The next three are alike, but lack the first model if paired.
    low, high, p_values : array
    methods : array
        The name of each metric's.
    """

    def __init__(
        self, inputs: EvaluationInput, inquiry: Inquiry, values: Array, verdicts: Array
    ) -> None:
        self.inputs, self.values, self._inquiry = inputs, values, inquiry
        self.methods: Array = np.array(inquiry.methods)
        self._found = verdicts[:, int(inquiry.is_paired) :]
        ends = np.array([(verdict or Verdict())[:3] for verdict in self._found.flat])
        low, high, self.p_values = ends.T.reshape(3, *self._found.shape)
        least, most = np.transpose([output.metric.range for output in inputs.outputs])
        limits = (least - most, most - least) if inquiry.is_paired else (least, most)
        self.low, self.high = np.clip(low, *limits), np.clip(high, *limits)
        self._write_notes()

    def _write_notes(self) -> None:
        inputs, (confidence, _, resamples, seed) = self.inputs, self._inquiry.settings
        inputs.confidence = confidence
        if any(verdict and verdict.has_few_clusters for verdict in self._found.flat):
            where = "Some slices have" if inputs.request.roles["by"] else "There are"
            inputs.note(f"{where} fewer than {FEW_CLUSTERS} clusters, so intervals may run narrow.")
        summary = f"Intervals are at {100 * confidence:.10g}% confidence"
        if self._inquiry.is_resampled:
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
