"""The methods for means: the beta interval, the t-test and the permutation test."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from metricore._analysis.intervals.draws import MeanDraws, redraw_mean
from metricore._analysis.intervals.means import Mean, MeanSpread, is_root, mean_of
from metricore._analysis.intervals.trial import Trial
from metricore._analysis.intervals.unseen import unseen_terms
from metricore._analysis.intervals.verdicts import NO_VARIANCE, Verdict
from metricore._analysis.stats.units import UnitTally

# Terms that span a smaller share of their mean differ by rounding alone.
_LEAST_SPAN = 1e-13


def measure_terms(trial: Trial) -> tuple[UnitTally, MeanSpread]:
    """The rows or groups of one model's mean, and how its units spread."""
    mean = mean_of(scored := trial.models[0][0], trial.units)
    center = trial.center(0, (lambda value: value**2) if is_root(scored) else float)
    return mean.tally, mean.pooled().spread_with_pulls(center)


def beta(trial: Trial, evidence: tuple[UnitTally, MeanSpread]) -> Iterator[Verdict]:
    """Each end is a percentile of the mean, with one unseen term added on that side."""
    scored, (terms, pooled) = trial.models[0][0], evidence
    center, variance = pooled.mean, pooled.variance
    question = trial.question(0, pooled.tally)._replace(magnitude=abs(center))
    if obstacle := question.obstacle_to(variance):
        yield Verdict(obstacle=obstacle)
        return
    least, most = unseen_terms(terms, pooled, scored.spec, question.is_rounding(variance))
    span, size = most - least, pooled.tally.effective_size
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


class Difference(NamedTuple):
    """Of one model's mean, less the baseline's if there is one."""

    spread: MeanSpread
    #: In how many units the two differ.
    differing: int = 0
    #: The mean over the units that each permutation swaps.
    swapped: MeanDraws | None = None


def measure_differences(trial: Trial, *, permutes: bool = False) -> list[Difference]:
    found = []
    for _, own, baseline in trial.contrasts(lambda m: mean_of(m[0], trial.units).pooled()):
        if baseline is None:
            found.append(Difference(own.spread()))
            continue
        differs, swapped = own.terms != baseline.terms, None
        if own.weights is not None:
            differs &= np.asarray(own.weights) != 0
        if permutes:
            differences = Mean(own.terms - baseline.terms, own.weights)
            swapped = redraw_mean(differences, trial.units, trial.settings, by_coin=True)
        found.append(Difference(own.spread(baseline), int(np.count_nonzero(differs)), swapped))
    return found


def t_test(trial: Trial, evidence: list[Difference]) -> Iterator[Verdict]:
    for model, (spread, differing, _) in zip(trial.judged, evidence, strict=True):
        question = trial.question(model, spread.tally)
        verdict = question.by_variance(spread.variance, spread.tally.units - 1)
        yield question.held_to_sign_test(verdict, differing)


def permutation(trial: Trial, evidence: list[Difference]) -> Iterator[Verdict]:
    for model, own, by_t in zip(trial.judged, evidence, t_test(trial, evidence), strict=True):
        assert own.swapped is not None
        question = trial.question(model, own.spread.tally)
        yield by_t if by_t.obstacle else question.by_permutation(own.swapped.values())
