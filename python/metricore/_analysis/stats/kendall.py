"""Kendall's tau-b, and the test of its being zero."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from metricore._analysis.stats import student
from metricore._analysis.stats.correlation import CorrelationResult
from metricore._analysis.stats.results import undefined
from metricore._metricore import concordance as core
from metricore._metrics.concordance.pairs import finish_kendall
from metricore._statistics.pairs import PairedRows, Pairs

# Up to this many rows without ties, the p-value is exact. SciPy draws the same line.
_MOST_EXACT_ROWS = 33
# Beyond this many rows, one over their factorial is less than any float64.
_MOST_ROWS_WITH_A_CHANCE = 200


@dataclass(frozen=True)
class KendallResult(CorrelationResult):
    """Tau-b and the test of its being zero. It unpacks as ``statistic, pvalue``."""

    def _variance(self) -> float:
        return 0.437 / (self.rows - 4) if self.rows > 4 else math.inf


def kendall(x: Any, y: Any, *, alternative: str = "two-sided") -> KendallResult:
    """Kendall's tau-b: concordant less discordant pairs, over ``sqrt(x_pairs * y_pairs)``.

    Those are the pairs that differ in ``x``, and in ``y``. Without ties, the p-value is exact for
    up to 33 rows, and where at most one pair is out of order. Otherwise it is the normal
    approximation, corrected for ties. Both are as in ``scipy.stats.kendalltau``.

    Parameters
    ----------
    x, y : array-like of shape (n,)
    alternative : {"two-sided", "less", "greater"}
        How the true correlation may differ from zero.

    Returns
    -------
    KendallResult
        Its ``statistic`` is tau-b. It is nan, with a warning, if either side is constant.

    Notes
    -----
    It takes up to ``2**30`` rows, in about 32 bytes a row.

    Examples
    --------
    >>> import metricore as mc
    >>> tau, p = mc.stats.kendall([1, 2, 3, 4, 5], [2, 1, 4, 3, 5])
    >>> tau, round(p, 4)
    (0.6, 0.2333)
    """
    student.check_alternative(alternative)
    columns = PairedRows.of(x, y, None, None, "x", "y", "")
    rows, reason = len(columns.truth), "x and y have fewer than two rows"
    if rows or len(columns.predicted):
        *counts, x_triples, y_triples = core.count_pairs(columns, False)
        pairs = Pairs(*counts)
        if pairs.comparable and pairs.predicted_apart:
            pvalue = _p_value(pairs, rows, (x_triples, y_triples), alternative)
            return KendallResult(finish_kendall(pairs), pvalue, rows, alternative, True)
        reason = f"{'y' if pairs.comparable else 'x'} has no variance" if rows > 1 else reason
    return KendallResult(undefined("The correlation", reason), math.nan, rows, alternative, True)


def _p_value(pairs: Pairs, rows: int, tied_triples: tuple[int, int], alternative: str) -> float:
    all_pairs, triples = rows * (rows - 1) // 2, rows * (rows - 1) * (rows - 2)
    fewer = min(pairs.discordant, all_pairs - pairs.discordant)
    has_ties = min(pairs.comparable, pairs.predicted_apart) < all_pairs
    if not has_ties and (rows <= _MOST_EXACT_ROWS or fewer <= 1):
        is_on_its_side = (alternative == "greater") == (pairs.surplus > 0)
        if alternative == "two-sided":
            return min(1.0, 2 * _chance_of_at_most(fewer, rows))
        return (
            _chance_of_at_most(fewer, rows)
            if is_on_its_side
            else 1 - _chance_of_at_most(fewer - 1, rows)
        )
    variance = Fraction(pairs.comparable * pairs.predicted_apart, all_pairs)
    variance += Fraction(math.prod(triples - tied for tied in tied_triples), 9 * triples)
    return student.p_value(pairs.surplus / math.sqrt(variance), math.inf, alternative)


def _chance_of_at_most(inversions: int, rows: int) -> float:
    """In a random permutation, where the k-th row adds from 0 to k - 1 of them."""
    if inversions < 0 or rows > _MOST_ROWS_WITH_A_CHANCE:
        return 0.0
    chances = np.ones(1)
    for count in range(2, rows + 1):
        chances = np.convolve(chances, np.ones(count))[: inversions + 1] / count
    return math.fsum(chances)
