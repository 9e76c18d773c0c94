"""The test of two rates, such as click-through or conversion."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from metricore._errors import InvalidParameterError, check_real, warn
from metricore.stats import _student
from metricore.stats._arms import Arm, arms_from_counts, arms_from_rows
from metricore.stats._results import Significance, undefined
from metricore.stats._student import Interval

# Every experiment is checked, so the level is strict enough for an alarm to be believed.
_SAMPLE_RATIO_LEVEL = 0.001
_FEWEST_EXPECTED = 5
_NO_INTERVAL = Interval(math.nan, math.nan)


@dataclass(frozen=True)
class ABTestResult(Significance):
    """The outcome of an A/B test. It unpacks as ``statistic, pvalue``.

    Attributes
    ----------
    control_rate, treatment_rate : float
    lift, lift_interval : float, Interval
        ``treatment_rate - control_rate``.
    relative_lift, relative_lift_interval : float, Interval
        ``treatment_rate / control_rate - 1``.
    units : tuple of int
        In the control and in the treatment.
    sample_ratio_pvalue : float
        The chi-squared test of ``units`` against ``expected_share``.
    method : str
    notes : tuple of str
    """

    control_rate: float
    treatment_rate: float
    lift: float
    lift_interval: Interval
    relative_lift: float
    relative_lift_interval: Interval
    units: tuple[int, int]
    sample_ratio_pvalue: float
    method: str
    notes: tuple[str, ...]


class _Inference(NamedTuple):
    statistic: float = math.nan
    df: float = math.nan
    lift_interval: Interval = _NO_INTERVAL


def ab_test(
    successes: Any,
    trials: Any = None,
    *,
    variant: Any = None,
    control: Any = None,
    cluster: Any = None,
    alternative: str = "two-sided",
    confidence: float = 0.95,
    expected_share: float = 0.5,
) -> ABTestResult:
    """Test whether a treatment changes a rate, ``sum(successes) / sum(trials)``.

    Where each unit is one trial that succeeds or fails, this is the pooled z-test of two
    proportions. Otherwise it is Welch's test with the delta method's variance of each rate,
    ``n / (n - 1) * sum((successes - rate * trials)**2) / sum(trials)**2`` over ``n`` units.

    Parameters
    ----------
    successes, trials : array-like of shape (2,) or (rows,)
        Without ``variant``, counts of independent trials: (control, treatment). With it, one value
        per row; ``trials`` is then 1 by default.
    variant : array-like of shape (rows,), optional
        Which of the two variants each row belongs to.
    control : label, optional
        Needed unless the variants are 0 and 1, or "A" and "B", or one is called "control".
    cluster : array-like of shape (rows,), optional
        The unit that was randomised, such as the user. By default each row is a unit.
    alternative : {"two-sided", "less", "greater"}
        How the treatment's rate may differ from the control's.
    confidence : float
        Of the intervals.
    expected_share : float
        The share of units that was meant to get the treatment. A split that is far from it, at
        p < 0.001, gives a warning.

    Examples
    --------
    >>> result = mc.stats.ab_test([200, 260], [4000, 4000])
    >>> round(result.lift, 4), round(result.relative_lift, 4), round(result.pvalue, 4)
    (0.015, 0.3, 0.004)

    With one row per user, and several views each:

    >>> clicks, views = [1, 0, 4, 3, 2, 9], [10, 5, 20, 10, 10, 30]
    >>> mc.stats.ab_test(clicks, views, variant=list("AAABBB")).method
    'delta method'
    """
    _student.check_alternative(alternative)
    confidence = _student.check_confidence("confidence", confidence)
    expected_share = check_real("expected_share", expected_share, 0, 1, "()")
    if variant is not None:
        a, b = arms_from_rows(successes, trials, variant, control, cluster)
    elif cluster is None and control is None:
        a, b = arms_from_counts(successes, trials)
    else:
        raise InvalidParameterError("cluster and control describe rows. Pass variant= as well.")

    notes: list[str] = []
    is_binary = a.is_binary and b.is_binary
    a, b = a._replace(is_binary=is_binary), b._replace(is_binary=is_binary)
    if fault := _fault_of(a, b):
        undefined("The A/B test", fault)
        notes.append(f"No test: {fault}.")
        found = _Inference()
    elif is_binary:
        found = _compare_proportions(a, b, confidence, alternative, notes)
    else:
        found = _compare_ratios(a, b, confidence, alternative)
    if not (fault or (a.rate and b.rate)):
        notes.append("The relative lift has no interval, because a rate is zero.")
    rates = [arm.rate if arm.trials else math.nan for arm in (a, b)]
    return ABTestResult(
        statistic=found.statistic,
        pvalue=_student.p_value(found.statistic, found.df, alternative),
        control_rate=rates[0],
        treatment_rate=rates[1],
        lift=rates[1] - rates[0],
        lift_interval=found.lift_interval,
        relative_lift=(rates[1] - rates[0]) / rates[0] if rates[0] else math.nan,
        relative_lift_interval=_relative_interval(a, b, found.df, confidence, alternative),
        units=(int(a.units), int(b.units)),
        sample_ratio_pvalue=_check_sample_ratio(a, b, expected_share, notes),
        method="z-test of proportions" if is_binary else "delta method",
        notes=tuple(notes),
    )


def _fault_of(a: Arm, b: Arm) -> str | None:
    for arm in (a, b):
        if arm.active_units < 2:
            return f"the variant {arm.name!r} has fewer than two units with trials"
    return None if a.varies or b.varies else "neither variant has any variance among its units"


def _compare_ratios(a: Arm, b: Arm, confidence: float, alternative: str) -> _Inference:
    lift, error = b.rate - a.rate, math.sqrt(a.variance + b.variance)
    df = _student.welch_df((a.variance, b.variance), (a.active_units, b.active_units))
    return _Inference(lift / error, df, _student.interval(lift, error, df, confidence, alternative))


def _compare_proportions(
    a: Arm, b: Arm, confidence: float, alternative: str, notes: list[str]
) -> _Inference:
    pooled = (a.rate * a.trials + b.rate * b.trials) / (a.trials + b.trials)
    if min(pooled, 1 - pooled) * min(a.trials, b.trials) < _FEWEST_EXPECTED:
        notes.append("A variant expects under 5 successes or failures, so the p-value is rough.")
    # The pooled variance, split so that nothing cancels when nearly all trials succeed.
    lift, scale = b.rate - a.rate, 1 / a.trials + 1 / b.trials
    variance = (a.squares + b.squares + lift**2 / scale) / (a.trials + b.trials)
    # Newcombe's interval, from each rate's own by Wilson, keeps its width where a rate is zero.
    z = _student.critical_value(confidence, math.inf, alternative)
    (a_down, a_up), (b_down, b_up) = _wilson_margins(a, z), _wilson_margins(b, z)
    down, up = (math.copysign(math.hypot(*pair), z) for pair in ((b_down, a_up), (b_up, a_down)))
    ends = _student.opened(Interval(lift - down, lift + up), alternative, 1.0)
    return _Inference(lift / math.sqrt(variance * scale), math.inf, ends)


def _wilson_margins(arm: Arm, z: float) -> tuple[float, float]:
    """How far Wilson's interval reaches below the rate, and above it."""
    pull = z * z / arm.trials
    shift = pull * (0.5 - arm.rate) / (1 + pull)
    margin = z * math.sqrt(arm.variance + pull / (4 * arm.trials)) / (1 + pull)
    return margin - shift, margin + shift


def _relative_interval(a: Arm, b: Arm, df: float, confidence: float, alternative: str) -> Interval:
    """From the delta method on the logarithm of the ratio, which keeps the lift above -100%."""
    if math.isnan(df) or not (a.rate and b.rate):
        return _NO_INTERVAL
    error = math.hypot(*(math.sqrt(arm.variance) / arm.rate for arm in (a, b)))
    ends = _student.interval(math.log(b.rate / a.rate), error, df, confidence, alternative)
    return Interval(*(math.expm1(end) if end < 700 else math.inf for end in ends))


def _check_sample_ratio(a: Arm, b: Arm, share: float, notes: list[str]) -> float:
    units = a.units + b.units
    if units == 0:
        return math.nan
    z = (b.units - share * units) / math.sqrt(units * share * (1 - share))
    pvalue = _student.p_value(z, math.inf)
    if pvalue < _SAMPLE_RATIO_LEVEL:
        notes.append(
            f"Sample ratio mismatch: the treatment has {b.units / units:.2%} of the units, where "
            f"{share:.2%} was expected (p = {pvalue:.2g}). Check the assignment and the logging "
            "before you trust the result, or pass the planned share as expected_share."
        )
        warn(notes[-1], UserWarning)
    return pvalue
