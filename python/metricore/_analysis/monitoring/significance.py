"""Finding the periods in which a figure is further off than chance explains.

A change counts if it is large enough to matter and also significant. All tests of a call share one
budget of false alarms (Bonferroni), so more periods, variables or models raise no more of them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array

#: The chance of any flag in a call where nothing has changed, for PSI and for performance each.
FALSE_ALARMS = 0.02

Level = Literal["", "warning", "alert"]
LEVELS: tuple[Level, ...] = ("", "warning", "alert")

#: Takes a row of sums per window of periods, and returns each one's effect size and p-value.
WindowTest = Callable[[Array], tuple[Array, Array]]


class ScanResult(NamedTuple):
    #: For each period, its place in `LEVELS`.
    levels: Array
    #: The periods of the significant windows, with any whose own change is small.
    covered: Array


def scan(
    sums: Array,
    test: WindowTest,
    limits: tuple[float, float],
    budget: float,
    longest: int | None = None,
) -> ScanResult:
    """Tests each period, and then windows of periods, in which a lasting change adds up.

    ``sums`` has a row per period. A size is a warning from the first limit, and an alert from the
    second. Single periods get half of the budget, and the longer lengths share the rest equally.
    """
    count = len(sums)
    totals = np.cumsum(np.insert(sums, 0, 0, axis=0), axis=0)
    lengths = _lengths(count if longest is None else longest)
    own_sizes, found = np.zeros(count), []
    for length in lengths:
        ends = np.arange(count, length - 1, -math.ceil(length / 8))[::-1]
        with np.errstate(all="ignore"):  # An undefined test is nan, which flags nothing.
            sizes, p_values = test(sums if length == 1 else totals[ends] - totals[ends - length])
        own_sizes = sizes if length == 1 else own_sizes
        share = budget / 2 / len(ends) / (1 if length == 1 else len(lengths) - 1)
        for at in np.flatnonzero((sizes >= limits[0]) & (p_values <= share)):
            found.append((length > 1, p_values[at], length, ends[at], sizes[at]))

    levels, covered = np.zeros(count, int), np.zeros(count, bool)
    # A window that overlaps a more significant one is skipped: the overlap may explain it.
    for *_, length, end, size in sorted(found):
        if not covered[window := slice(end - length, end)].any():
            covered[window] = True
            least = np.minimum(own_sizes[window], size)
            levels[window] = sum(least >= limit for limit in limits)
    return ScanResult(levels, covered)


def _lengths(longest: int) -> list[int]:
    """1 to 10, and from there each about a fifth more than the last."""
    lengths = [1]
    while lengths[-1] < longest:
        lengths.append(min(longest, max(lengths[-1] + 1, int(1.2 * lengths[-1]))))
    return lengths if longest else []


def deviance(successes: Array, trials: Array, share: Array) -> Array:
    """Twice the binomial log-likelihood ratio against ``share``: about a chi-square with 1 df.

    Unlike Pearson's statistic, it keeps that distribution in the tail when few are expected.
    """
    from scipy import special

    successes = np.clip(successes, 0, trials)  # Sums of fractions carry rounding.
    sides = (successes, share), (trials - successes, 1 - share)
    total = sum(special.rel_entr(count, trials * expected) for count, expected in sides)
    return np.asarray(np.maximum(2 * total, 0))


def two_sample_deviance(share: Array, trials: Array, other: Array, other_trials: Array) -> Array:
    pooled = (share * trials + other * other_trials) / (trials + other_trials)
    sides = (share, trials), (other, other_trials)
    return np.asarray(sum(deviance(rate * count, count, pooled) for rate, count in sides))


def chi_square_tail(statistic: Array, df: Array | int = 1) -> Array:
    from scipy import special

    return np.asarray(special.chdtrc(df, statistic))


def student_tail(statistic: Array, df: Array) -> Array:
    from scipy import special

    return np.asarray(special.stdtr(df, -statistic))
