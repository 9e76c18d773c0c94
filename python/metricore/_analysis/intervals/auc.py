"""Intervals and tests of AUC and Gini, from DeLong's variance.

That variance vanishes as the AUC of a sample nears 1, although the true AUC may be far lower. A
score interval asks for the variance at each AUC that it considers, not only at the one seen.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from metricore._analysis.intervals.draws import swept_rows
from metricore._analysis.intervals.trial import Trial
from metricore._analysis.intervals.verdicts import NO_VARIANCE, Question, Verdict
from metricore._analysis.stats import student
from metricore._analysis.stats.delong import InfluenceSums, delong_df
from metricore._analysis.stats.units import Size, UnitTally
from metricore._core.labels import Labels
from metricore._metricore import intervals as core
from metricore._metrics.declaration import Scale

# The model's variance counts as much as DeLong's from this many rows of the rarer class.
_PRIOR_ROWS = 30

# An AUC of 0 or 1 solves its own equation, so the search for an end starts this far from it.
_NEAREST = 1e-15


class _Area(NamedTuple):
    """One model's AUC, and DeLong's variance of it."""

    auc: float
    variance: float


class AucEvidence(NamedTuple):
    #: None for a part, whose placements depend on the other parts: see `placements`.
    sums: InfluenceSums | None
    tally: UnitTally
    by_class: dict[Any, Size] | None = None
    #: For each later model: in how many units it differs from the first.
    differing: list[int] | None = None


def measure_influences(trial: Trial) -> AucEvidence:
    if not trial.is_whole:
        return AucEvidence(None, trial.units.tally)
    rows = [swept_rows(members[0]) for members in trial.models]
    return AucEvidence(
        InfluenceSums(*core.delong(rows, trial.units.numbering)[1]), trial.units.tally
    )


def measure_with_classes(trial: Trial) -> AucEvidence:
    return measure_influences(trial)._replace(
        by_class=trial.units.size_by_class(Labels(trial.models[0][0].truth.y_true, "y_true")),
        differing=[*map(trial.differing_units, range(1, len(trial.models)))],
    )


def aucs_of(trial: Trial) -> list[float]:
    return [*map(_scale(trial).back, trial.values)]


def delong(trial: Trial, evidence: AucEvidence) -> Iterator[Verdict]:
    assert evidence.sums is not None
    df = delong_df(int(evidence.sums.units[-1]), trial.units.numbering is not None)
    for model, variance in _judged_variances(trial, evidence.sums):
        yield _question(trial, model, evidence).by_variance(_slope(trial) ** 2 * variance, df)


def score(trial: Trial, evidence: AucEvidence) -> Iterator[Verdict]:
    sums, _, by_class, differing_of = evidence
    assert sums is not None
    assert by_class is not None
    assert differing_of is not None
    areas = [*map(_Area, aucs_of(trial), sums.variances(sums.of_aucs))]
    sizes = (by_class[label].effective for label in sorted(by_class))
    rows, units = map(list, zip(*sizes, strict=True))
    for model, variance in _judged_variances(trial, sums):
        question = _question(trial, model, evidence)
        if obstacle := question.obstacle_to(variance):
            yield Verdict(obstacle=obstacle)
        elif model == 0:
            ends = _value_ends(question, *areas[0], rows, units)
            yield question.verdict(*map(_scale(trial).forward, ends))
        else:
            pair, differing = (areas[model], areas[0]), differing_of[model - 1]
            # A perfect order has no variance, though the two models' scores may be unrelated.
            is_perfect = differing and any(question.is_rounding(a * (1 - a)) for a, _ in pair)
            if question.is_rounding(variance) and not is_perfect:
                yield Verdict(obstacle=NO_VARIANCE)
            else:
                below, above, p_value = _difference(question, pair, variance, rows, units)
                low, high = (question.estimate + _slope(trial) * way for way in (-below, above))
                yield question.held_to_sign_test(question.verdict(low, high, p_value), differing)


def _judged_variances(trial: Trial, sums: InfluenceSums) -> Iterator[tuple[int, float]]:
    """Of each model's value, or of its difference from the first."""
    squares = sums.of_differences if len(trial.models) > 1 else sums.of_aucs
    return zip(trial.judged, sums.variances(squares), strict=True)


def _question(trial: Trial, model: int, evidence: AucEvidence) -> Question:
    return trial.question(model, evidence.tally)._replace(magnitude=1, of_whom=" of one class")


def _scale(trial: Trial) -> Scale:
    return trial.models[0][0].spec.declaration.sampling.scale


def _slope(trial: Trial) -> float:
    """How far the metric moves with the AUC."""
    return _scale(trial).forward(1) - _scale(trial).forward(0)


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
    z = student.critical_value(question.confidence, df)

    # A few hard rows, which skewed scores have, can double the variance near 0 and 1. A sample with
    # next to no misordered rows cannot rule them out, so the end towards 1/2 allows for them.
    misordered = min(units) * 2 * auc * (1 - auc)
    if_skewed = (1 + abs(2 * auc - 1)) * max(ratio, 1)
    inner_scale = max(scale, (ratio * misordered + if_skewed) / (misordered + 1))

    def margin_below(start: float) -> float:
        reach = z * math.sqrt(inner_scale if start > 0.5 else scale)
        return _margin(lambda t: reach * math.sqrt(_newcombe_variance(start - t, sizes)), start)

    return auc - margin_below(auc), auc + margin_below(1 - auc)


def _difference(
    question: Question,
    pair: tuple[_Area, _Area],
    variance: float,
    rows: list[float],
    units: list[float],
) -> tuple[float, float, float]:
    """The margins below and above the first AUC less the second, and the p-value."""
    df = max(min(units) - 1, 1)
    reach = student.critical_value(question.confidence, df)
    areas = [_Area(auc, 0 if question.is_rounding(own) else own) for auc, own in pair]

    def margin_and_p_value(first: _Area, second: _Area) -> tuple[float, float]:
        """The margin below ``first - second``. The p-value is 1 unless ``first`` is ahead."""
        error_at = _error_of_difference(first, second, variance, rows, units)
        lead = max(first.auc - second.auc, 0)
        p_value = student.p_value(lead / error_at(lead), df) if error_at(lead) else 1
        # The end is sought on the side of 0 that agrees with the test.
        if reach * error_at(lead) < lead:
            return _margin(lambda t: reach * error_at(t), lead), p_value
        return lead + _margin(lambda t: reach * error_at(lead + t) - lead, 2), p_value

    below, if_ahead = margin_and_p_value(*areas)
    above, if_behind = margin_and_p_value(*areas[::-1])
    return below, above, min(if_ahead, if_behind)


def _error_of_difference(
    first: _Area, second: _Area, variance: float, rows: list[float], units: list[float]
) -> Callable[[float], float]:
    """The standard error of ``first - second``, if its true value is lower by a given distance.

    The variance is DeLong's, plus what Newcombe's gains as the two AUCs move to that difference.
    """
    if first.auc + second.auc < 1:  # Reversed scores behave near 0 as others do near 1.
        first, second = (area._replace(auc=1 - area.auc) for area in (second, first))
    lead = max(first.auc - second.auc, 0)
    # Without any variance, nothing shows that the rows of a cluster can differ.
    is_flat = not first.variance or not 0 < first.auc < 1
    sizes = units if is_flat else rows
    seen = [_newcombe_variance(area.auc, sizes) for area in (first, second)]
    # Models that err on the same rows gain less, but few misordered rows cannot show that they do.
    if_unrelated = 1 if is_flat else max(first.variance / seen[0], 1)
    ratio = 1 if is_flat else variance / max(seen)
    misordered = min(units) * 2 * first.auc * (1 - first.auc)
    scale = (ratio * misordered + if_unrelated) / (misordered + 1)
    # The two move by their shares of the variance. A small sample may just lack the hard rows of
    # the first, so there it takes most of the move once its lead is gone.
    share = second.variance / (first.variance + second.variance or 1)
    share_past_lead = share * misordered / (misordered + _PRIOR_ROWS)

    def error_at(distance: float) -> float:
        rise = share * min(distance, lead) + share_past_lead * max(distance - lead, 0)
        rise = min(rise, 1 - second.auc)
        moved = max(first.auc - distance + rise, min(first.auc, 0.5)), second.auc + rise
        gain = sum(_newcombe_variance(auc, sizes) for auc in moved) - sum(seen)
        return math.sqrt(variance + scale * max(gain, 0))

    return error_at


def _margin(margin_at: Callable[[float], float], room: float) -> float:
    """The distance, of at most ``room``, that equals the margin of error at that distance."""
    from scipy import optimize

    if room <= _NEAREST or margin_at(_NEAREST) <= _NEAREST:
        return 0
    if margin_at(room) >= room:
        return room
    return float(optimize.brentq(lambda t: margin_at(t) - t, _NEAREST, room, xtol=_NEAREST))
