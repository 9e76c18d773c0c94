"""The bootstrap, which serves any metric and any combination of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from metricore._analysis.intervals.draws import Draws, has_cells, redraw, values_of
from metricore._analysis.intervals.means import Scored
from metricore._analysis.intervals.trial import Trial
from metricore._analysis.intervals.unseen import FilledCells, Pulls, Sizes, open_pulls, pulls_of
from metricore._analysis.intervals.verdicts import Allowance, Verdict
from metricore._analysis.stats.units import UnitTally
from metricore._core.inputs.arrays import Array
from metricore._metricore import intervals as core


class _Member(NamedTuple):
    draws: Draws
    tally: UnitTally
    cells: FilledCells | None


class BootstrapEvidence(NamedTuple):
    #: For each model, and each of the metric's members.
    members: list[list[_Member]]
    #: For each member.
    sizes: list[Sizes]
    #: For each later model: in how many units it differs from the first.
    differing: list[int]


class _Resampled(NamedTuple):
    values: Array
    pulls: Pulls
    tally: UnitTally


def measure(trial: Trial) -> BootstrapEvidence:
    def of_member(scored: Scored) -> _Member:
        return _Member(
            *redraw(scored, trial), FilledCells.of(scored) if has_cells(scored) else None
        )

    return BootstrapEvidence(
        [[*map(of_member, members)] for members in trial.models],
        [Sizes.of(member, trial.units) for member in trial.models[0]],
        [*map(trial.differing_units, range(1, len(trial.models)))],
    )


def judge(trial: Trial, evidence: BootstrapEvidence) -> Iterator[Verdict]:
    _, _, resamples, seed = trial.settings
    is_paired, merge, members = len(trial.models) > 1, trial.metric.merge, trial.models[0]
    sizes = [
        own.resting(member.spec, is_paired)
        for member, own in zip(members, evidence.sizes, strict=True)
    ]
    # The unseen unit is drawn like any other, from a seed of its own.
    counts = core.Resampler(1, None, seed ^ 1).sum(None, None, False, 0, resamples)[:, 0]

    def of_member(scored: Scored, member: _Member, size: tuple[float, float]) -> _Resampled:
        values, (rows, units) = values_of(scored, member.draws, member.tally.weight), size
        defined = values[~np.isnan(values)]
        if not len(defined):
            return _Resampled(values, Pulls(), member.tally)
        if member.cells is not None:
            pulls = member.cells.pulls(scored.spec)
        else:
            pulls = pulls_of(
                scored, float(np.median(defined)), float(defined.std()), rows, is_paired
            )
        if np.ptp(defined) == 0:  # Nothing shows that the rows of a cluster can differ.
            pulls = Pulls(*(pull * (rows + 1) / (units + 1) for pull in pulls))
        return _Resampled(values, pulls, member.tally)

    def of_model(model: int) -> _Resampled:
        each = map(of_member, trial.models[model], evidence.members[model], sizes)
        values, pulls, tallies = zip(*each, strict=True)
        tally = max(tallies, key=lambda tally: tally.top_share)
        return _Resampled(np.asarray(merge(values)), Pulls(*merge(np.array(pulls))), tally)

    runs_high = not is_paired and all(m.spec.declaration.sampling.runs_high for m in members)
    first = of_model(0)
    for model in trial.judged:
        values, pulls, tally = of_model(model) if model else first
        question, differing = trial.question(model, tally), 0
        if model:
            values, differing = values - first.values, evidence.differing[model - 1]
            pulls = Pulls(pulls.worst - first.pulls.best, pulls.best - first.pulls.worst)
            if not any(map(has_cells, members)):
                pulls = open_pulls(pulls, values) if differing else Pulls()
        size = min(tally.units, *(units for _, units in sizes))
        allowance = Allowance(-min(pulls), max(pulls), counts, size, runs_high)
        yield question.held_to_sign_test(question.by_bootstrap(values, allowance), differing)
