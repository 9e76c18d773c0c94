"""The methods for means, and the bootstrap."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from metricore._analysis.intervals.bootstrap import has_cells, redraw, redraw_mean
from metricore._analysis.intervals.means import Mean, Scored, is_root, mean_of
from metricore._analysis.intervals.trial import Trial
from metricore._analysis.intervals.unseen import Pulls, open_pulls, pulls_of, size_of, unseen_terms
from metricore._analysis.intervals.verdicts import NO_VARIANCE, Allowance, Verdict
from metricore._analysis.stats.units import UnitTally
from metricore._core.inputs.arrays import Array
from metricore._metricore import intervals as core

# Terms that span a smaller share of their mean differ by rounding alone.
_LEAST_SPAN = 1e-13


def beta(trial: Trial) -> Iterator[Verdict]:
    """Each end is a percentile of the mean, with one unseen term added on that side."""
    scored = trial.models[0][0]
    mean = mean_of(scored, trial.units)
    pooled = mean.pooled()
    variance, _ = core.spread_of_mean(pooled.terms, None, pooled.weights)
    center = pooled.value
    question = trial.question(0, pooled.tally)._replace(magnitude=abs(center))
    if obstacle := question.obstacle_to(variance):
        yield Verdict(obstacle=obstacle)
        return
    least, most = unseen_terms(mean, pooled, scored.spec, question.is_rounding(variance))
    span, size = most - least, pooled.effective_size
    if math.isinf(span) or span <= _LEAST_SPAN * abs(center):
        yield Verdict(obstacle=NO_VARIANCE)
        return
    spread, tail = variance / span / span, trial.settings.tail
    low = least + span * _lowest_share((center - least) / span, spread, size, tail)
    high = most - span * _lowest_share((most - center) / span, spread, size, tail)
    yield question.verdict(*(np.sqrt((low, high)) if is_root(scored) else (low, high)))


def _lowest_share(mean: float, variance: float, size: float, tail: float) -> float:
    """For terms from 0 to 1, and a further one of 0.

    Under Dirichlet weights their mean is close to the beta distribution with the same two moments.
    """
    from scipy import special

    if mean <= 0:
        return 0
    center = mean * size / (size + 1)
    squares = size * size * variance + size * (mean - center) ** 2 + center**2
    trials = center * (1 - center) * (size + 1) * (size + 2) / squares - 1
    if trials <= 0:
        return 0
    return min(mean, float(special.betaincinv(trials * center, trials * (1 - center), tail)))


def _means(trial: Trial) -> Iterator[tuple[int, Mean, Mean | None]]:
    return trial.contrasts(lambda members: mean_of(members[0], trial.units).pooled())


def _t_verdict(trial: Trial, model: int, own: Mean, baseline: Mean | None) -> Verdict:
    less = None if baseline is None else baseline.terms
    variance, units = core.spread_of_mean(own.terms, less, own.weights)
    question = trial.question(model, own.tally)
    verdict = question.by_variance(variance, units - 1)
    if less is None:
        return verdict
    differs = own.terms != less
    if own.weights is not None:
        differs &= np.asarray(own.weights) != 0
    return question.held_to_sign_test(verdict, int(np.count_nonzero(differs)))


def t_test(trial: Trial) -> Iterator[Verdict]:
    for contrast in _means(trial):
        yield _t_verdict(trial, *contrast)


def permutation(trial: Trial) -> Iterator[Verdict]:
    _, _, resamples, seed = trial.settings
    for model, own, baseline in _means(trial):
        assert baseline is not None
        if (by_t := _t_verdict(trial, model, own, baseline)).obstacle:
            yield by_t
            continue
        differences = Mean(own.terms - baseline.terms, own.weights)
        means, tally = redraw_mean(differences, resamples, seed, by_coin=True)
        yield trial.question(model, tally).by_permutation(means)


class _Resampled(NamedTuple):
    values: Array
    pulls: Pulls
    tally: UnitTally


def bootstrap(trial: Trial) -> Iterator[Verdict]:
    _, _, resamples, seed = trial.settings
    is_paired, merge = len(trial.models) > 1, trial.metric.merge
    sizes = [size_of(member, trial.units, is_paired) for member in trial.models[0]]
    # The unseen unit is drawn like any other, from a seed of its own.
    counts = core.Resampler(1, None, seed ^ 1).sum(None, None, False, 0, resamples)[:, 0]

    def draw(scored: Scored, rows: float, units: float) -> _Resampled:
        values, tally = redraw(scored, trial.units, resamples, seed)
        defined = values[~np.isnan(values)]
        if not len(defined):
            return _Resampled(values, Pulls(), tally)
        value, error = float(np.median(defined)), float(defined.std())
        pulls = pulls_of(scored, value, error, rows, is_paired)
        if np.ptp(defined) == 0:  # Nothing shows that the rows of a cluster can differ.
            pulls = Pulls(*(pull * (rows + 1) / (units + 1) for pull in pulls))
        return _Resampled(values, pulls, tally)

    def draw_all(members: Sequence[Scored]) -> _Resampled:
        values, pulls, tallies = zip(
            *(draw(m, *size) for m, size in zip(members, sizes, strict=True)), strict=True
        )
        tally = max(tallies, key=lambda tally: tally.top_share)
        return _Resampled(np.asarray(merge(values)), Pulls(*merge(np.array(pulls))), tally)

    runs_high = not is_paired and all(
        m.spec.declaration.sampling.runs_high for m in trial.models[0]
    )
    for model, (values, pulls, tally), baseline in trial.contrasts(draw_all):
        question, differing = trial.question(model, tally), 0
        if baseline is not None:
            values, differing = values - baseline.values, trial.differing_units(model)
            pulls = Pulls(pulls.worst - baseline.pulls.best, pulls.best - baseline.pulls.worst)
            if not any(map(has_cells, trial.models[0])):
                pulls = open_pulls(pulls, values) if differing else Pulls()
        size = min(tally.units, *(units for _, units in sizes))
        allowance = Allowance(-min(pulls), max(pulls), counts, size, runs_high)
        yield question.held_to_sign_test(question.by_bootstrap(values, allowance), differing)
