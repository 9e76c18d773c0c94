"""Which checks of performance apply to each score."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from metricore._analysis.monitoring.amount_verdict import AmountVerdict
from metricore._analysis.monitoring.bins import NumericBins
from metricore._analysis.monitoring.chance import FALSE_ALARMS
from metricore._analysis.monitoring.class_verdict import ClassVerdict
from metricore._analysis.monitoring.figures import Figures
from metricore._analysis.monitoring.options import Options
from metricore._analysis.monitoring.performance import Performance
from metricore._analysis.monitoring.profile import Profile
from metricore._analysis.monitoring.records import Errors, Record, Separation
from metricore._analysis.monitoring.verdicts import Verdict


def judge(
    figures: Figures,
    profiles: Mapping[str, Profile],
    references: Mapping[str, Record],
    options: Options,
) -> Iterator[Verdict]:
    early = set(figures.early_periods())
    for name, measured in figures.performance.items():
        if not measured:
            continue
        baseline = references.get(name)
        arguments = name, figures.periods, early, FALSE_ALARMS / len(figures.performance)
        if isinstance(next(iter(measured.values())).record, Errors):
            assert not isinstance(baseline, Separation)
            amounts = AmountVerdict(*arguments)
            amounts.check_errors(measured, baseline)
            yield amounts
            continue
        assert not isinstance(baseline, Errors)
        classes = ClassVerdict(*arguments)
        # Labels that are still to come bias the observed rate.
        settled = {at: found for at, found in measured.items() if at not in early}
        predicting = _predicting_rates(classes, settled, profiles[name], baseline, options)
        if predicting:
            classes.check_predicted_rates(predicting)
        flags = dict(zip(figures.periods, figures.psi_flags[name], strict=True))
        others = {at: found for at, found in settled.items() if not (at in predicting or flags[at])}
        if others and baseline is not None:
            classes.check_response_rate(others, baseline)
        classes.check_separation(measured, baseline, options.higher_is_safer)
        yield classes


def _predicting_rates(
    verdict: ClassVerdict,
    measured: Mapping[Any, Performance],
    profile: Profile,
    baseline: Separation | None,
    options: Options,
) -> dict[Any, Performance]:
    """The periods whose scores count as probabilities. A finding names those that only might."""
    within = {at: found for at, found in measured.items() if found.bands is not None}
    outside = [at for at in measured if at not in within]
    if options.probabilities and outside:
        where = f"the period {outside[0]}" if profile.is_within_unit else "the baseline"
        raise ValueError(
            f"probabilities is True, and {verdict.name!r} has values outside 0 to 1 in {where}. "
            "Pass probabilities, or leave that option out."
        )
    if options.probabilities is not None:
        return within if options.probabilities else {}
    if outside and profile.is_within_unit:
        verdict.skip_predicted_rates(outside, "it has values outside 0 to 1.")
    if not within:
        return {}
    rows, _, predicted = np.array([found.bands for found in within.values()]).sum(axis=0).T
    if np.allclose(predicted, [0, rows[1]], rtol=1e-12, atol=1e-6):
        reason = "it is always 0 or 1, as predicted labels are."
    elif _are_percentiles(profile, baseline):
        reason = "it is spread evenly from 0 to 1, as percentiles are."
    else:
        return within
    advice = "If it is a probability, set probabilities=True."
    verdict.skip_predicted_rates([*within], f"{reason} {advice}")
    return {}


def _are_percentiles(profile: Profile, baseline: Separation | None) -> bool:
    """Uniform scores, unless about half of the baseline responded, as they would predict."""
    assert isinstance(profile.bins, NumericBins)
    assert profile.summary is not None
    if baseline is not None and abs(baseline.positives / baseline.rows - 0.5) < 0.05:
        return False
    limits, rows = profile.bins.limits(np.dtype(float)), profile.summarised_rows
    shares = np.cumsum(profile.counts[: len(limits)]) / rows
    gaps = [profile.summary.min, *abs(shares - limits), 1 - profile.summary.max]
    # Kolmogorov's bound at 1%, and a little for rounding. A few rows must not make all uniform.
    return bool(max(gaps) <= min(0.02 + 1.63 / rows**0.5, 0.1))
