"""Which checks of performance apply to each score."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from metricore._monitoring.amount_verdict import AmountVerdict
from metricore._monitoring.chance import FALSE_ALARMS
from metricore._monitoring.class_verdict import ClassVerdict
from metricore._monitoring.figures import Figures
from metricore._monitoring.options import Options
from metricore._monitoring.performance import Performance
from metricore._monitoring.records import Errors, Record, Separation
from metricore._monitoring.verdicts import Verdict

#: Scores that average this many times the baseline's own rate, as percentiles and those of a model
#: with class weights do, were never meant as probabilities.
INFLATED = 3


def judge(
    figures: Figures, references: Mapping[str, Record], options: Options
) -> Iterator[Verdict]:
    early = set(figures.early_periods())
    for name, every in figures.performance.items():
        measured = {period: found for period, found in every.items() if period not in early}
        if not measured:
            continue
        baseline = references.get(name)
        arguments = name, figures.periods, FALSE_ALARMS / len(figures.performance)
        if isinstance(next(iter(measured.values())).record, Errors):
            assert not isinstance(baseline, Separation)
            amounts = AmountVerdict(*arguments)
            amounts.check_errors(measured, baseline)
            yield amounts
            continue
        assert not isinstance(baseline, Errors)
        classes = ClassVerdict(*arguments)
        if options.probabilities and _are_probabilities(measured, baseline, options):
            classes.check_predicted_rates(measured)
        elif baseline is not None:
            flags = dict(zip(figures.periods, figures.psi_flags[name], strict=True))
            if unshifted := {at: found for at, found in measured.items() if not flags[at]}:
                classes.check_response_rate(unshifted, baseline)
        classes.check_separation(measured, baseline, options.higher_is_safer)
        yield classes


def _are_probabilities(
    measured: Mapping[Any, Performance], baseline: Separation | None, options: Options
) -> bool:
    bands = [found.bands for found in measured.values() if found.bands is not None]
    if len(bands) < len(measured):
        return False
    rows, _, predicted = np.sum(bands, axis=0).T
    if np.allclose(predicted, [0, rows[1]], rtol=1e-12, atol=1e-6):  # Predicted labels, 0 and 1.
        return False
    if baseline is None:
        return True
    mean = 1 - baseline.mean_prediction if options.higher_is_safer else baseline.mean_prediction
    # Three more responses, so that a small baseline does not pass for inflated by chance.
    return mean * baseline.rows < INFLATED * (baseline.positives + 3)
