"""Exact intervals of proportions, and McNemar's exact test of two.

Weights and clusters turn the counts into effective ones, as Korn and Graubard do for surveys.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.intervals.means import Mean, MeanSpread, Scored, is_proportion, mean_of
from metricore._analysis.intervals.trial import Trial
from metricore._analysis.intervals.verdicts import Question, Verdict
from metricore._analysis.stats import binomial, student
from metricore._analysis.stats.units import Units, UnitTally
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, as_classes, as_pos_label
from metricore._metrics.declaration import Scale

# Shares among the rows of one true class, which are the same rows for every model.
_BY_TRUTH = ({"tp", "fn"}, {"tn", "fp"})


def is_binomial(scored: Scored, is_paired: bool) -> bool:
    share = scored.spec.declaration.sampling.share
    if share is None or _scored_class(scored) is None:
        return is_proportion(scored)
    return not is_paired or {*share[1]} in _BY_TRUTH


class ProportionEvidence(NamedTuple):
    """Of one proportion, or the difference of two."""

    rows: UnitTally
    #: The weight of the rows whose term is 1, and of those whose term is -1. A term in between,
    #: such as the chance of a hit among tied scores, counts in part.
    gains: float
    losses: float
    of_units: MeanSpread


def measure(trial: Trial) -> list[ProportionEvidence]:
    def hits_of(members: Sequence[Scored]) -> Mean:
        return (mean_of if is_proportion(members[0]) else _outcomes)(members[0], trial.units)

    found = []
    for model, own, baseline in trial.contrasts(hits_of):
        mean = own if baseline is None else replace(own, terms=own.terms - baseline.terms)
        gains = mean.weight_of(mean.terms if baseline is None else np.maximum(mean.terms, 0))
        losses = 0 if baseline is None else abs(mean.weight_of(np.minimum(mean.terms, 0)))
        if mean.numbering is None:
            spread = mean.spread()
        else:
            spread = mean.pooled().spread_with_pulls(trial.center(model, _scale(trial).back))
        found.append(ProportionEvidence(mean.tally, gains, losses, spread))
    return found


def exact(trial: Trial, evidence: list[ProportionEvidence]) -> Iterator[Verdict]:
    tail = trial.settings.tail
    for model, (rows, gains, losses, spread) in zip(trial.judged, evidence, strict=True):
        question = trial.question(model, spread.tally)
        # One trial says little, but its interval is exact too. That of one cluster would not be.
        is_one_trial = question.tally.units == 1 == rows.units
        if not is_one_trial and (obstacle := question.obstacle_to(0)):
            yield Verdict(obstacle=obstacle)
            continue
        gains, losses = gains / rows.weight, losses / rows.weight
        size = 1 if is_one_trial else _effective_trials(rows, spread, gains, losses, question)
        gains, losses = gains * size, losses * size
        if model == 0:
            ends = binomial.interval(gains, size - gains, tail)
            yield question.verdict(*map(_scale(trial).forward, ends))
        else:
            low, high = _lowest(gains, losses, size, tail), -_lowest(losses, gains, size, tail)
            yield question.verdict(low, high, binomial.sign_test(gains, losses))


def _scale(trial: Trial) -> Scale:
    scored = trial.models[0][0]
    return Scale() if is_proportion(scored) else scored.spec.declaration.sampling.scale


def _effective_trials(
    rows: UnitTally, spread: MeanSpread, gains: float, losses: float, question: Question
) -> float:
    """So many plain ones, with these shares of 1 and of -1, would give the same variance."""
    variance, units = spread.variance, spread.tally
    # One more unit on both sides of the ratio keeps it steady where few terms differ from the rest.
    share = 1 / rows.effective_size
    if units.units == rows.units:
        variance = spread.squares
    elif question.is_rounding(variance):  # Nothing shows that the rows of a cluster can differ.
        share = 1 / units.effective_size
    else:
        # The variance of few clusters is uncertain itself. The level is fixed, since a p-value must
        # not depend on the confidence.
        df = max(units.effective_size - 1, 1)
        by_t, by_normal = (student.critical_value(0.95, own) for own in (df, math.inf))
        variance *= (by_t / by_normal) ** 2
        share = max(share, *map(abs, spread.pulls))
    return (gains + losses - (gains - losses) ** 2 + share) / (variance + share**2)


def _lowest(gains: float, losses: float, size: float, tail: float) -> float:
    """The lower end for ``(gains - losses) / size``: above 0 just where McNemar's test rejects.

    The difference is the share of discordant rows times the lead among them. Each has an exact
    interval, and their margins add as independent errors do.
    """
    discordant = gains + losses
    shares = binomial.interval(discordant, size - discordant, tail)
    least_lead = 2 * binomial.interval(gains, losses, tail).low - 1
    difference, share = (gains - losses) / size, discordant / size
    worst_share = shares.low if least_lead > 0 else shares.high
    margin = math.hypot(difference - share * least_lead, least_lead * (share - worst_share))
    return difference - margin


def _scored_class(scored: Scored) -> Any:
    """The one class whose outcomes count, or None for an average over several."""
    options = scored.spec.options
    if not scored.is_one_column:
        return None
    if scored.spec.chosen_class is not None:
        return scored.spec.chosen_class
    if options.get("average", "binary") == "binary":
        return as_pos_label(options.get("pos_label", 1))
    labels = [] if options.get("labels") is None else as_classes(options["labels"]).tolist()
    return labels[0] if len(labels) == 1 else None


def _outcomes(scored: Scored, units: Units) -> Mean:
    """Whether each row has the outcome that is counted. One outside the denominator weighs 0."""
    spec, truth, y_pred = scored
    assert spec.declaration.sampling.share is not None
    counted, among = spec.declaration.sampling.share
    label = _scored_class(scored)
    outcome = 2 * _is_class(truth.y_true, label) + _is_class(y_pred, label)
    names = ("tn", "fp", "fn", "tp")
    is_trial = np.isin(outcome, [*map(names.index, among)], kind="sort")
    given = truth.sample_weight
    weights = is_trial if given is None else is_trial * np.asarray(given)
    return Mean((outcome == names.index(counted)).astype(np.float64), weights, units.numbering)


def _is_class(column: Any, label: Any) -> Array:
    labels = Labels(column, "y_true")
    marks: Array = np.array([found == label for found in labels.classes.tolist()], np.uint8)
    return marks.take(labels.codes().to_array())
