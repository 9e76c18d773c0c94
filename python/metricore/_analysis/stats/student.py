"""P-values and intervals from Student's t. With ``df=math.inf`` it is the normal distribution."""

from __future__ import annotations

import math
from typing import NamedTuple

from metricore._core.errors import check_choice, check_real


class Interval(NamedTuple):
    """A confidence interval. That of a one-tailed test is open at one end.

    Attributes
    ----------
    low, high : float
    """

    low: float
    high: float


def check_alternative(alternative: str) -> None:
    check_choice("alternative", alternative, ("two-sided", "less", "greater"))


def check_confidence(name: str, confidence: float) -> float:
    return check_real(name, confidence, 0, 1, "()")


def p_value(statistic: float, df: float, alternative: str = "two-sided") -> float:
    """The chance of a statistic at least this far out. It is nan if either number is."""
    from scipy import special

    point = {"less": statistic, "greater": -statistic, "two-sided": -abs(statistic)}[alternative]
    tail = float(special.ndtr(point) if df == math.inf else special.stdtr(df, point))
    return 2 * tail if alternative == "two-sided" else tail


def critical_value(confidence: float, df: float, alternative: str = "two-sided") -> float:
    """How many standard errors an interval reaches from the estimate."""
    from scipy import special

    tail = (1 - confidence) / (2 if alternative == "two-sided" else 1)
    return -float(special.ndtri(tail) if df == math.inf else special.stdtrit(df, tail))


def interval(
    estimate: float,
    standard_error: float,
    df: float,
    confidence: float,
    alternative: str = "two-sided",
) -> Interval:
    margin = critical_value(confidence, df, alternative) * standard_error
    return opened(Interval(estimate - margin, estimate + margin), alternative)


def opened(ends: Interval, alternative: str, limit: float = math.inf) -> Interval:
    """Moves the end that a one-tailed test says nothing about to ``limit`` or ``-limit``."""
    if math.isnan(ends.low):
        return ends
    return Interval(
        -limit if alternative == "less" else ends.low,
        limit if alternative == "greater" else ends.high,
    )


def welch_df(variances: tuple[float, float], sizes: tuple[float, float]) -> float:
    """The degrees of freedom of the sum of two estimated variances, not both zero."""
    total = sum(variances)
    return 1 / sum((v / total) ** 2 / (n - 1) for v, n in zip(variances, sizes, strict=True))
