"""Which checks of performance apply to each score."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from metricore._analysis.monitoring.bins import NumericBins
from metricore._analysis.monitoring.checks import PerformanceCheck
from metricore._analysis.monitoring.classification_check import ClassificationCheck
from metricore._analysis.monitoring.figures import Figures
from metricore._analysis.monitoring.options import MonitorOptions
from metricore._analysis.monitoring.performance import Performance
from metricore._analysis.monitoring.profile import Profile
from metricore._analysis.monitoring.records import (
    ClassificationRecord,
    PerformanceRecord,
    RegressionRecord,
)
from metricore._analysis.monitoring.regression_check import RegressionCheck
from metricore._analysis.monitoring.significance import FALSE_ALARMS
from metricore._analysis.monitoring.weights import kish_size


def run_checks(
    figures: Figures,
    profiles: Mapping[str, Profile],
    references: Mapping[str, PerformanceRecord],
    options: MonitorOptions,
) -> Iterator[PerformanceCheck]:
    early = set(figures.early_periods())
    for name, measured in figures.performance.items():
        if not measured:
            continue
        baseline = references.get(name)
        arguments = name, figures.periods, early, FALSE_ALARMS / len(figures.performance)
        if isinstance(next(iter(measured.values())).record, RegressionRecord):
            assert not isinstance(baseline, ClassificationRecord)
            regression = RegressionCheck(*arguments)
            regression.check_errors(measured, baseline)
            yield regression
            continue
        assert not isinstance(baseline, RegressionRecord)
        classes = ClassificationCheck(*arguments)
        # Labels that are still to come bias the observed rate.
        mature = {at: found for at, found in measured.items() if at not in early}
        predicting = _predicting_rates(classes, mature, profiles[name], baseline, options)
        if predicting:
            classes.check_predicted_rates(predicting)
        flags = dict(zip(figures.periods, figures.psi_flags[name], strict=True))
        others = {at: found for at, found in mature.items() if not (at in predicting or flags[at])}
        if others and baseline is not None:
            classes.check_response_rate(others, baseline)
        classes.check_auc(measured, baseline, options.higher_is_safer)
        yield classes


def _predicting_rates(
    check: ClassificationCheck,
    measured: Mapping[Any, Performance],
    profile: Profile,
    baseline: ClassificationRecord | None,
    options: MonitorOptions,
) -> dict[Any, Performance]:
    """The periods whose scores count as probabilities. A finding says why others are skipped."""
    within = {at: found for at, found in measured.items() if found.bands is not None}
    outside = [at for at in measured if at not in within]
    if options.probabilities and outside:
        where = f"the period {outside[0]}" if profile.is_within_unit else "the baseline"
        raise ValueError(
            f"probabilities is True, and {check.name!r} has values outside 0 to 1 in {where}. "
            "Pass probabilities, or leave that option out."
        )
    if options.probabilities is not None:
        return within if options.probabilities else {}
    if outside and profile.is_within_unit:
        check.skip_predicted_rates(outside, "it has values outside 0 to 1.")
    if not within:
        return {}
    bands = np.array([found.bands for found in within.values()]).sum(axis=0)
    (totals, _, predicted), row_weight = bands[:, 0].T, bands[:, 1, 0].sum() / bands[:, 0, 0].sum()
    if np.allclose(predicted, [0, totals[1]], rtol=1e-12, atol=1e-6 * row_weight):
        reason = "it is always 0 or 1, as predicted labels are."
    elif _are_percentiles(profile, baseline):
        reason = "it is spread evenly from 0 to 1, as percentiles are."
    else:
        return within
    advice = "If it is a probability, set probabilities=True."
    check.skip_predicted_rates([*within], f"{reason} {advice}")
    return {}


def _are_percentiles(profile: Profile, baseline: ClassificationRecord | None) -> bool:
    """Whether the scores are uniform. With a response rate near 50%, they may be probabilities."""
    assert isinstance(profile.bins, NumericBins)
    assert profile.summary is not None
    if baseline is not None and abs(baseline.response_rate - 0.5) < 0.05:
        return False
    limits, numbers = profile.bins.limits(np.dtype(float)), profile.summarised_bins
    counts, ends = np.array(profile.counts[numbers]), (profile.summary.min, 1 - profile.summary.max)
    # Percentiles may have been taken with the weights or without them.
    for weights, squares in (profile.sums[:, numbers], (counts, counts)):
        gaps = abs(np.cumsum(weights[:-1]) / weights.sum() - limits)
        rows = kish_size(weights.sum(), squares.sum())
        # Kolmogorov's bound at 1%, and a little for rounding. The cap is for tiny baselines.
        if np.max([*ends, *gaps]) <= min(0.02 + 1.63 / rows**0.5, 0.1):
            return True
    return False
