"""Exact intervals and tests for counts of hits and misses. A count need not be whole."""

from __future__ import annotations

import numpy as np

from metricore._analysis.stats.student import Interval

# With under 5 events expected, the chance of more than this many underflows float64.
_MOST_RARE_EVENTS = 400


def interval(hits: float, misses: float, tail: float) -> Interval:
    """The Clopper-Pearson interval of the hit rate. Each end errs with a chance up to ``tail``."""
    from scipy import special

    return Interval(
        float(special.betaincinv(hits, misses + 1, tail)) if hits > 0 else 0.0,
        float(special.betainccinv(hits + 1, misses, tail)) if misses > 0 else 1.0,
    )


def sign_test(wins: float, losses: float) -> float:
    """The two-sided p-value, if both are equally likely."""
    from scipy import special

    if wins == losses:
        return 1.0
    return min(1.0, 2 * float(special.betainc(max(wins, losses), min(wins, losses) + 1, 0.5)))


def fisher_test(table: list[list[int]], alternative: str) -> float:
    """The p-value of a 2 x 2 table in which some cell has an expected count under 5.

    SciPy's gives the same, but takes minutes once the other cells hold billions.
    """
    row, column = (int(np.argmin(np.sum(table, axis, float))) for axis in (1, 0))
    seen, draws, events = table[row][column], sum(table[row]), table[0][column] + table[1][column]
    others = sum(table[1 - row]) - events
    k = np.arange(min(draws, events, _MOST_RARE_EVENTS) + 1, dtype=np.float64)
    chances = np.cumprod([1, *((events - k) * (draws - k) / (k + 1) / (others + k + 1))[:-1]])
    if alternative == "two-sided":
        is_as_far = chances <= chances[k == seen].sum() * (1 + 1e-12)
    else:
        is_as_far = k >= seen if (alternative == "greater") == (row == column) else k <= seen
    return float(chances[is_as_far].sum() / chances.sum())
