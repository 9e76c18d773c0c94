"""Which method judges each metric, and the trials that this makes of a slice's rows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from metricore._analysis.intervals.choice import METHODS, choose_methods
from metricore._analysis.intervals.means import Scored
from metricore._analysis.intervals.trial import IntervalSettings, Trial
from metricore._analysis.stats.units import Units
from metricore._core.inputs.arrays import Array
from metricore._engine.single import SingleMetric
from metricore._engine.tables.inputs import EvaluationInput, MetricRow
from metricore._engine.tables.slices import Slices

# With fewer, cluster-robust intervals are known to run narrow.
FEW_CLUSTERS = 30

#: For each output, model and member of the metric.
AllScored: TypeAlias = list[list[list[Scored]]]


class Inquiry(NamedTuple):
    """Intervals of each model's values or, if ``is_paired``, of their differences from the first's.

    It holds no rows, and pickles.
    """

    outputs: list[MetricRow]
    #: The name of each output's.
    methods: list[str]
    settings: IntervalSettings
    is_paired: bool

    @classmethod
    def of(
        cls, inputs: EvaluationInput, scored: AllScored, settings: IntervalSettings, is_paired: bool
    ) -> Inquiry:
        each = [
            (name, metric, [*itertools.chain(*models)])
            for (name, metric, *_), models in zip(inputs.outputs, scored, strict=True)
        ]
        methods = choose_methods(each, settings.method, is_paired)
        return cls(inputs.outputs, methods, settings, is_paired)

    @property
    def is_resampled(self) -> bool:
        return bool({"bootstrap", "permutation"} & {*self.methods})

    def rounds(self, values: Array) -> Iterator[tuple[int, list[int]]]:
        """Each output, with models that are judged together. The notes name those left out."""
        for output, own in enumerate(values.T.tolist()):
            defined = [model for model, value in enumerate(own) if math.isfinite(value)]
            if not self.methods[output]:
                continue
            if not self.is_paired:
                yield from ((output, [model]) for model in defined)
            elif len(defined) > 1 and defined[0] == 0:
                yield output, defined


def scored_in(
    inputs: EvaluationInput, members: Sequence[list[SingleMetric]], outputs: list[MetricRow]
) -> AllScored:
    """``members`` are those of each model."""
    by_model = []
    for y_pred, own in zip(inputs.models.values(), members, strict=True):
        found, predictions = {}, {}
        for task in inputs.planner.plan(own):
            if task.decisions not in predictions:
                predictions[task.decisions] = task.decisions.of(y_pred)
            truth = inputs.planner.truth_for(task)
            for position, spec in zip(task.positions, task.specs, strict=True):
                found[position] = Scored(spec, truth, predictions[task.decisions])
        in_order = (found[position] for position in range(len(found)))
        by_model.append(
            {name: [next(in_order) for _ in m.members] for name, m in inputs.metrics.items()}
        )
    return [
        [
            [m if label is None else m._replace(spec=m.spec.for_class(label)) for m in own[name]]
            for own in by_model
        ]
        for name, _, label, _ in outputs
    ]


class SliceEvidence(NamedTuple):
    #: How many there are, with weight or without. 0 unless the request has ``cluster``.
    clusters: int
    #: For each trial.
    of_trials: list[Any]


class SliceTrials:
    """Those of one slice, on all its rows or on a part of them."""

    def __init__(
        self,
        inquiry: Inquiry,
        inputs: EvaluationInput,
        scored: AllScored,
        slices: Slices,
        position: int,
        values: Array,
        keys: Array | None = None,
        is_whole: bool = True,
    ) -> None:
        """``values`` are by model and output. ``keys`` are as for `Units`."""
        self._inquiry, self._names, self._shape = inquiry, [*inputs.models], values.shape
        self._rounds = [*inquiry.rounds(values)]
        self.methods = [METHODS[inquiry.methods[output]] for output, _ in self._rounds]
        self.trials: list[Trial] = []
        if not self._rounds:
            return
        truth, ids = (slices.part(column, position) for column in (inputs.truth, inputs.cluster))
        name = f"{inputs.request.unit_role or 'row'}s"
        ids = truth.group if ids is None else ids
        units = Units(len(truth.y_true), truth.sample_weight, ids, name, keys)
        for output, models in self._rounds:
            members = [
                [
                    Scored(m.spec, *(slices.part(c, position) for c in m[1:]))
                    for m in scored[output][model]
                ]
                for model in models
            ]
            metric, own = inquiry.outputs[output].metric, values[models, output].tolist()
            self.trials.append(Trial(metric, members, own, units, inquiry.settings, is_whole))

    def measure(self, describe: Callable[[], str]) -> SliceEvidence:
        """``describe`` names the slice, for an error."""
        found = []
        for (_, models), method, trial in zip(self._rounds, self.methods, self.trials, strict=True):
            try:
                found.append(method.measure(trial))
            except Exception as error:  # A function of the user's may fail on a resample alone.
                names, where = " or ".join(repr(self._names[at]) for at in models), describe()
                where = where and f", in the slice {where}"
                error.add_note(f"This is a resample of the model {names}{where}.")
                raise
        clusters = (t.units.numbering for t in self.trials if t.units.name == "clusters")
        return SliceEvidence(next((own.size for own in clusters if own), 0), found)

    def judge(self, evidence: SliceEvidence) -> Array:
        """A `Verdict` or None, by model and output. It does not read the rows."""
        found, is_few = np.full(self._shape, None), 1 < evidence.clusters < FEW_CLUSTERS
        for at, (output, models) in enumerate(self._rounds):
            verdicts = self.methods[at].judge(self.trials[at], evidence.of_trials[at])
            for model, verdict in zip(models[self._inquiry.is_paired :], verdicts, strict=True):
                found[model, output] = verdict._replace(has_few_clusters=is_few)
        return found
