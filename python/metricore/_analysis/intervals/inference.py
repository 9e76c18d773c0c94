"""Runs the methods over the slices, models and metrics of a table."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from metricore._analysis.intervals.choice import never_adds_up, require_a_method
from metricore._analysis.intervals.findings import IntervalFindings
from metricore._analysis.intervals.in_parts import verdicts_in_parts
from metricore._analysis.intervals.inquiry import AllScored, Inquiry, SliceTrials, scored_in
from metricore._analysis.intervals.trial import IntervalSettings
from metricore._core.inputs.arrays import Array
from metricore._engine.memory import limit_in_bytes
from metricore._engine.run import fits_in_memory, in_memory, in_parts, is_read_in_parts
from metricore._engine.tables.inputs import EvaluationInput
from metricore._engine.tables.notes import score_table
from metricore._engine.tables.request import Request
from metricore._sources.dask.partitions import DaskSource
from metricore._sources.source import Source


def infer(
    source: Source,
    request: Request,
    memory_limit: Any,
    settings: IntervalSettings,
    *,
    is_paired: bool,
) -> Inference:
    for name, metric in request.metrics.items():
        require_a_method(name, metric, is_paired, bool(request.roles["cluster"]))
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


def _metric_that_needs_all_rows(request: Request, settings: IntervalSettings) -> str | None:
    """As the subject of an error. With ``by``, the rows of one slice at a time may do."""
    for name, metric in request.metrics.items():
        if metric.state == "whole-data":
            return name
        if () in request.grouping_sets and never_adds_up(metric, settings.method):
            return f"The bootstrap of {name}"
    return None


def _inquire(
    inputs: EvaluationInput, settings: IntervalSettings, is_paired: bool
) -> tuple[AllScored, Inquiry]:
    scored = scored_in(inputs, [*map(inputs.members, inputs.models)], inputs.outputs)
    return scored, Inquiry.of(inputs, scored, settings, is_paired)


class Inference(IntervalFindings):
    """Those of a table, whose ``inputs`` get the notes, and what a comparison's columns lack."""

    def __init__(
        self, inputs: EvaluationInput, inquiry: Inquiry, values: Array, verdicts: Array
    ) -> None:
        self.inputs, inputs.confidence = inputs, inquiry.settings.confidence
        if inquiry.is_paired:
            inputs.background |= {"model_values": values, "sizes": inputs.slices.sizes.tolist()}
        super().__init__(inquiry, values, verdicts, inputs.note, bool(inputs.request.roles["by"]))
