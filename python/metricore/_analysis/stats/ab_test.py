"""The test of two rates, such as click-through or conversion."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from metricore._analysis.stats import binomial, student
from metricore._analysis.stats.arms import Arm, arms_from_counts, arms_from_rows
from metricore._analysis.stats.results import Significance, undefined
from metricore._analysis.stats.student import Interval
from metricore._core.errors import InvalidParameterError, check_real, warn

# Every experiment gets this check, so the level is strict, to keep false alarms rare.
_SAMPLE_RATIO_LEVEL = 0.001
# Below this many expected successes or failures in a variant, the z-test raises false alarms.
_FEWEST_EXPECTED = 5
# With fewer successes, or amounts that are as noisy, a variant's own variance is unreliable.
_FEWEST_FOR_WELCH = 200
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
    pvalue: float = math.nan
    lift_interval: Interval = _NO_INTERVAL
    relative_interval: Interval = _NO_INTERVAL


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
    proportions, or Fisher's exact test if a variant expects under 5 successes or failures.
    Otherwise it is Welch's test with the delta method's variance of each rate,
    ``n / (n - 1) * sum((successes - rate * trials)**2) / sum(trials)**2`` over ``n`` units.

    Parameters
    ----------
    successes, trials : array-like of shape (2,) or (rows,)
        Without ``variant``, counts of independent trials: (control, treatment). With it, one value
        per row; ``trials`` is then 1 by default. In rows, successes may be any amount that is not
        negative, such as revenue.
    variant : array-like of shape (rows,), optional
        Which of the two variants each row belongs to.
    control : label, optional
        Needed unless the variants are 0 and 1, or "A" and "B", or one is called "control".
    cluster : array-like of shape (rows,), optional
        The unit that was randomised, such as the user. By default each row is a unit. A cluster
        with rows in both variants is an error.
    alternative : {"two-sided", "less", "greater"}
        How the treatment's rate may differ from the control's.
    confidence : float
        Of the intervals.
    expected_share : float
        The share of units that was meant to get the treatment. A split that is far from it, at p <
        0.001, gives a warning. The default is 0.5.

    Returns
    -------
    ABTestResult

    Notes
    -----
    Where each unit is one trial that succeeds or fails, the z-test has no continuity correction,
    and ``lift_interval`` is Newcombe's, from two Wilson intervals. With Fisher's test, both
    intervals come from the exact interval of each rate.

    For other units, ``lift_interval`` comes from the t-distribution of Welch's test. If a variant's
    rate would have a standard error of over 7% of itself, the variance is pooled over both
    variants, where that makes it larger.

    Except with Fisher's test, ``relative_lift_interval`` comes from the delta method on the log of
    the ratio, and is nan if a rate is zero. Near the significance level, a p-value and an interval
    from different methods can disagree.

    Examples
    --------
    >>> import metricore as mc
    >>> result = mc.stats.ab_test([200, 260], [4000, 4000])
    >>> round(result.lift, 4), round(result.relative_lift, 4), round(result.pvalue, 4)
    (0.015, 0.3, 0.004)

    With one row per user, and several views each:

    >>> clicks, views = [1, 0, 4, 3, 2, 9], [10, 5, 20, 10, 10, 30]
    >>> mc.stats.ab_test(clicks, views, variant=list("AAABBB")).method
    'delta method'
    """
    student.check_alternative(alternative)
    confidence = student.check_confidence("confidence", confidence)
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
    method = "z-test of proportions" if is_binary else "delta method"
    if fault := _fault_of(a, b):
        undefined("The A/B test", fault)
        notes.append(f"No test: {fault}.")
        found = _Inference()
    elif is_binary and _are_rare(a, b):
        found, method = _compare_rare_events(a, b, confidence, alternative), "Fisher's exact test"
    elif is_binary:
        found = _compare_proportions(a, b, confidence, alternative)
    else:
        found = _compare_ratios(a, b, confidence, alternative)
    if not (fault or (a.rate and b.rate)):
        notes.append("The relative lift has no interval, because a rate is zero.")
    rates = [arm.rate if arm.trials else math.nan for arm in (a, b)]
    return ABTestResult(
        statistic=found.statistic,
        pvalue=found.pvalue,
        control_rate=rates[0],
        treatment_rate=rates[1],
        lift=rates[1] - rates[0],
        lift_interval=found.lift_interval,
        relative_lift=(rates[1] - rates[0]) / rates[0] if rates[0] else math.nan,
        relative_lift_interval=found.relative_interval,
        units=(int(a.units), int(b.units)),
        sample_ratio_pvalue=_check_sample_ratio(a, b, expected_share, notes),
        method=method,
        notes=tuple(notes),
    )


def _fault_of(a: Arm, b: Arm) -> str | None:
    for arm in (a, b):
        if arm.active_units < 2:
            return f"the variant {arm.name!r} has fewer than two units with trials"
    return None if a.varies or b.varies else "neither variant has any variance among its units"


def _compare_ratios(a: Arm, b: Arm, confidence: float, alternative: str) -> _Inference:
    variances = a.variance, b.variance
    # A small variant that happens to miss the few large amounts has a low rate and a tiny variance.
    # Pooling both variants estimates the variance that it would have if there were no effect.
    per_unit = (a.squares + b.squares) / (a.active_units + b.active_units - 2)
    pooled = [per_unit * arm.active_units / arm.trials / arm.trials for arm in (a, b)]
    df = student.welch_df(variances, (a.active_units, b.active_units))
    if sum(pooled) > sum(variances) and max(pooled) * _FEWEST_FOR_WELCH > _pooled_rate(a, b) ** 2:
        variances, df = (pooled[0], pooled[1]), a.active_units + b.active_units - 2
    lift, error = b.rate - a.rate, math.sqrt(sum(variances))
    return _Inference(
        lift / error,
        student.p_value(lift / error, df, alternative),
        student.interval(lift, error, df, confidence, alternative),
        _relative_interval(a, b, variances, df, confidence, alternative),
    )


def _pooled_rate(a: Arm, b: Arm) -> float:
    return (a.rate * a.trials + b.rate * b.trials) / (a.trials + b.trials)


def _are_rare(a: Arm, b: Arm) -> bool:
    pooled = _pooled_rate(a, b)
    return min(pooled, 1 - pooled) * min(a.trials, b.trials) < _FEWEST_EXPECTED


def _pooled_z(a: Arm, b: Arm) -> float:
    # The pooled variance, split so that nothing cancels when nearly all trials succeed.
    lift, scale = b.rate - a.rate, 1 / a.trials + 1 / b.trials
    variance = (a.squares + b.squares + lift**2 / scale) / (a.trials + b.trials)
    return lift / math.sqrt(variance * scale)


def _compare_proportions(a: Arm, b: Arm, confidence: float, alternative: str) -> _Inference:
    # Newcombe's interval combines the rates' Wilson intervals, so it has width even at a rate of 0.
    z, lift = student.critical_value(confidence, math.inf, alternative), b.rate - a.rate
    (a_down, a_up), (b_down, b_up) = _wilson_margins(a, z), _wilson_margins(b, z)
    down, up = (math.copysign(math.hypot(*pair), z) for pair in ((b_down, a_up), (b_up, a_down)))
    statistic = _pooled_z(a, b)
    return _Inference(
        statistic,
        student.p_value(statistic, math.inf, alternative),
        student.opened(Interval(lift - down, lift + up), alternative, 1.0),
        _relative_interval(a, b, (a.variance, b.variance), math.inf, confidence, alternative),
    )


def _compare_rare_events(a: Arm, b: Arm, confidence: float, alternative: str) -> _Inference:
    """Fisher's test. The intervals combine each rate's exact interval by Newcombe's method."""
    table = [[hits := round(arm.rate * arm.trials), int(arm.trials) - hits] for arm in (b, a)]
    tail = (1 - confidence) / (2 if alternative == "two-sided" else 1)
    treated, control = (binomial.interval(hits, misses, tail) for hits, misses in table)

    def joined(scale: Callable[[float], float]) -> Interval:
        b_low, b_high, b_rate, a_low, a_high, a_rate = map(
            scale, (*treated, b.rate, *control, a.rate)
        )
        down, up = (
            math.hypot(b_rate - b_low, a_high - a_rate),
            math.hypot(b_high - b_rate, a_rate - a_low),
        )
        return Interval(b_rate - a_rate - down, b_rate - a_rate + up)

    return _Inference(
        _pooled_z(a, b),
        binomial.fisher_test(table, alternative),
        student.opened(joined(float), alternative, 1.0),
        _from_log_ratio(student.opened(joined(math.log), alternative))
        if a.rate and b.rate
        else _NO_INTERVAL,
    )


def _wilson_margins(arm: Arm, z: float) -> tuple[float, float]:
    """How far Wilson's interval reaches below the rate, and above it."""
    pull = z * z / arm.trials
    shift = pull * (0.5 - arm.rate) / (1 + pull)
    margin = z * math.sqrt(arm.variance + pull / (4 * arm.trials)) / (1 + pull)
    return margin - shift, margin + shift


def _relative_interval(
    a: Arm, b: Arm, variances: tuple[float, float], df: float, confidence: float, alternative: str
) -> Interval:
    """From the delta method on the logarithm of the ratio, which keeps the lift above -100%."""
    if not (a.rate and b.rate):
        return _NO_INTERVAL
    error = math.hypot(math.sqrt(variances[0]) / a.rate, math.sqrt(variances[1]) / b.rate)
    return _from_log_ratio(
        student.interval(math.log(b.rate / a.rate), error, df, confidence, alternative)
    )


def _from_log_ratio(ends: Interval) -> Interval:
    return Interval(*(math.expm1(end) if end < 700 else math.inf for end in ends))


def _check_sample_ratio(a: Arm, b: Arm, share: float, notes: list[str]) -> float:
    units = a.units + b.units
    if units == 0:
        return math.nan
    z = (b.units - share * units) / math.sqrt(units * share * (1 - share))
    pvalue = student.p_value(z, math.inf)
    if pvalue < _SAMPLE_RATIO_LEVEL:
        notes.append(
            f"Sample ratio mismatch: the treatment has {b.units / units:.2%} of the units, where "
            f"{share:.2%} was expected (p = {pvalue:.2g}). Check the assignment and the logging "
            "before you trust the result, or pass the planned share as expected_share."
        )
        warn(notes[-1], UserWarning)
    return pvalue
