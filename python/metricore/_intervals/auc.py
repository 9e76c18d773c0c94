"""Intervals and tests of AUC and Gini, from DeLong's variance.

That variance vanishes as the AUC of a sample nears 1, although the true AUC may be far lower. A
score interval asks for the variance at each AUC that it considers, not only at the one seen.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from metricore._intervals.bootstrap import swept_rows
from metricore._intervals.trial import Trial
from metricore._intervals.verdicts import Question, Verdict
from metricore._metricore import intervals as core
from metricore._targets import Labels
from metricore.stats import _student
from metricore.stats._delong import delong_df

# The model's variance counts as much as DeLong's from this many rows of the rarer class.
_PRIOR_ROWS = 30

# An AUC of 0 or 1 solves its own equation, so the search for an end starts this far from it.
_NEAREST = 1e-15


def delong(trial: Trial) -> Iterator[Verdict]:
    _, variances, units = _variances(trial)
    df = delong_df(units, trial.units.numbering is not None)
    for model, variance in variances.items():
        yield _question(trial, model).by_variance(_slope(trial) ** 2 * variance, df)


def score(trial: Trial) -> Iterator[Verdict]:
    aucs, variances, _ = _variances(trial)
    codes = Labels(trial.models[0][0].truth.y_true, "y_true").codes().to_array()
    by_class = [trial.units.effective_sizes(codes == code) for code in (0, 1)]
    rows, units = map(list, zip(*by_class, strict=True))
    for model, variance in variances.items():
        question = _question(trial, model)
        if obstacle := question.obstacle_to(variance):
            yield Verdict(obstacle=obstacle)
        elif model == 0:
            ends = _value_ends(question, aucs[0], variance, rows, units)
            yield question.verdict(*map(trial.models[0][0].entry.sampling.rescaled, ends))
        else:
            df = max(min(units) - 1, 1)
            verdict = question.by_variance(_slope(trial) ** 2 * variance, df)
            if not verdict.obstacle:
                weaker = 0.5 + min(abs(aucs[own] - 0.5) for own in (0, model))
                verdict = _with_far_end(verdict, question, weaker, _slope(trial), rows)
            yield question.held_to_sign_test(verdict, trial.differing_units(model))


def _variances(trial: Trial) -> tuple[list[float], dict[int, float], int]:
    """The AUCs, the variance of each model's value or difference, and the number of units."""
    rows = [swept_rows(members[0]) for members in trial.models]
    aucs, variances, of_differences, units = core.delong(rows, trial.units.numbering)
    return aucs, dict(enumerate(of_differences or variances, 1 if of_differences else 0)), units


def _question(trial: Trial, model: int) -> Question:
    return trial.question(model, trial.units.tally)._replace(magnitude=1, of_whom=" of one class")


def _slope(trial: Trial) -> float:
    """How far the metric moves with the AUC."""
    rescaled = trial.models[0][0].entry.sampling.rescaled
    return float(rescaled(1) - rescaled(0))


def _newcombe_variance(auc: float, sizes: list[float]) -> float:
    m, n = sizes
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return auc * (1 - auc) * (1 + ((m + n) / 2 - 1) * shape) / (m * n)


def _value_ends(
    question: Question, auc: float, variance: float, rows: list[float], units: list[float]
) -> tuple[float, float]:
    """Of all ``t`` with ``(auc - t)^2 <= z^2 * scale * V(t)``, where V is Newcombe's variance.

    ``scale`` takes V to DeLong's variance, and is slow to believe that it lies below 1.
    """
    # Without any variance, nothing shows that the rows of a cluster can differ.
    is_flat = question.is_rounding(variance) or not 0 < auc < 1
    sizes = units if is_flat else rows
    ratio = 1 if is_flat else variance / _newcombe_variance(auc, sizes)
    scale = (ratio * min(sizes) + _PRIOR_ROWS * max(ratio, 1)) / (min(sizes) + _PRIOR_ROWS)
    is_clustered = not math.isclose(min(sizes), min(units))
    df = max(min(units) - 1, 1) if is_clustered else math.inf
    z = _student.critical_value(question.confidence, df)

    # A few hard rows, which skewed scores have, can double the variance near 0 and 1. A sample with
    # next to no misordered rows cannot rule them out, so the end towards 1/2 allows for them.
    misordered = min(units) * 2 * auc * (1 - auc)
    if_skewed = (1 + abs(2 * auc - 1)) * max(ratio, 1)
    inner_scale = max(scale, (ratio * misordered + if_skewed) / (misordered + 1))

    def margin_below(start: float) -> float:
        reach = z * math.sqrt(inner_scale if start > 0.5 else scale)
        return _margin(lambda t: reach * math.sqrt(_newcombe_variance(start - t, sizes)), start)

    return auc - margin_below(auc), auc + margin_below(1 - auc)


def _with_far_end(
    verdict: Verdict, question: Question, weaker: float, slope: float, rows: list[float]
) -> Verdict:
    """A larger difference would take the weaker AUC towards 1/2, where it varies more."""
    plain = (verdict.high - verdict.low) / 2 / slope
    seen = _newcombe_variance(weaker, rows)
    if not seen:
        return verdict

    def margin_at(distance: float) -> float:
        there = _newcombe_variance(max(weaker - distance, 0.5), rows)
        return plain * math.sqrt(max(there / seen, 1))

    far = slope * max(plain, _margin(margin_at, 2))
    return verdict._replace(
        low=question.estimate - far if question.estimate <= 0 else verdict.low,
        high=question.estimate + far if question.estimate >= 0 else verdict.high,
    )


def _margin(margin_at: Callable[[float], float], room: float) -> float:
    """The distance, of at most ``room``, that equals the margin of error at that distance."""
    from scipy import optimize

    if room <= _NEAREST or margin_at(_NEAREST) <= _NEAREST:
        return 0
    if margin_at(room) >= room:
        return room
    return float(optimize.brentq(lambda t: margin_at(t) - t, _NEAREST, room, xtol=_NEAREST))
