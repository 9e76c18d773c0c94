"""Covariance, and Pearson's and Spearman's correlations."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metricore._analysis.stats import student
from metricore._analysis.stats.results import Significance, undefined
from metricore._analysis.stats.sample import varies
from metricore._core.errors import check_integer
from metricore._core.inputs import Numbers, as_numbers, as_scores, as_weights
from metricore._core.labels import numbers_of
from metricore._metricore import stats as core

# Up to this many rows, Spearman's p-value comes from all permutations.
_MOST_ROWS_PERMUTED = 8
# Beyond this many rows, even heavily tied ranks have enough permutations for the t-test.
_MOST_ROWS_WITH_FEW_ORDERS = 1000


@dataclass(frozen=True)
class CorrelationResult(Significance):
    """A correlation and the test of its being zero. It unpacks as ``statistic, pvalue``."""

    rows: int
    alternative: str
    _of_ranks: bool = field(repr=False)

    def confidence_interval(self, confidence_level: float = 0.95) -> student.Interval:
        """The interval from ``atanh(r)``, which is close to normal.

        Its variance is ``1 / (n - 3)``, times ``1 + r**2 / 2`` for Spearman's correlation.
        """
        confidence = student.check_confidence("confidence_level", confidence_level)
        r = self.statistic
        if math.isnan(r):
            return student.Interval(r, r)
        if self.rows <= 3:
            return student.Interval(-1.0, 1.0)
        center = math.atanh(r) if abs(r) < 1 else r * math.inf
        error = math.sqrt((1 + self._of_ranks * r * r / 2) / (self.rows - 3))
        ends = student.interval(center, error, math.inf, confidence, self.alternative)
        return student.Interval(*map(math.tanh, ends))


def covariance(x: Any, y: Any, *, ddof: int = 1, sample_weight: Any = None) -> float:
    """``sum((x - mean(x)) * (y - mean(y))) / (n - ddof)``.

    Parameters
    ----------
    x, y : array-like of shape (n,)
    ddof : int
        1 for the unbiased estimate, 0 for the covariance of the rows themselves.
    sample_weight : array-like of shape (n,), optional
        How many times each row counts, so that ``n`` is the sum of the weights.

    Examples
    --------
    >>> mc.stats.covariance([1, 2, 3], [2, 4, 9])
    3.5
    """
    lost = check_integer("ddof", ddof, 0)
    columns = as_numbers(x, "x"), as_numbers(y, "y")
    first, _, products = core.joint_moments(*columns, as_weights(sample_weight))
    if first.weight <= lost:
        reason = f"the rows count for {first.weight:g}, which is no more than ddof"
        return undefined("The covariance", reason)
    return products / (first.weight - lost)


def pearson(x: Any, y: Any, *, alternative: str = "two-sided") -> CorrelationResult:
    """The linear correlation ``r = cov(x, y) / (sd(x) * sd(y))``, and its t-test.

    Parameters
    ----------
    x, y : array-like of shape (n,)
    alternative : {"two-sided", "less", "greater"}
        How the true correlation may differ from zero.

    Examples
    --------
    >>> r, p = mc.stats.pearson([1, 2, 3, 4, 5], [2, 1, 4, 3, 5])
    >>> round(r, 4), round(p, 4)
    (0.8, 0.1041)
    """
    student.check_alternative(alternative)
    columns = as_numbers(x, "x"), as_numbers(y, "y")
    first, second, products = core.joint_moments(*columns, None)
    spread = varies(columns[0], first), varies(columns[1], second)
    r, rows = _correlation(first, second, products, spread), int(first.weight)
    return CorrelationResult(r, _p_value(r, rows, alternative), rows, alternative, False)


def spearman(x: Any, y: Any, *, alternative: str = "two-sided") -> CorrelationResult:
    """Pearson's correlation of the ranks, where tied values share their mean rank.

    The p-value is exact for up to 8 rows. Beyond that it is the t-test's, but never less than the
    chance of one order of the ranks.

    Parameters
    ----------
    x, y : array-like of shape (n,)
    alternative : {"two-sided", "less", "greater"}
        How the true correlation may differ from zero.

    Examples
    --------
    >>> rho, p = mc.stats.spearman([1, 10, 100], [2, 3, 5])
    >>> rho, round(p, 4)
    (1.0, 0.3333)
    """
    student.check_alternative(alternative)
    columns = numbers_of(as_scores(x, "x")), numbers_of(as_scores(y, "y"))
    first, second, products = core.joint_rank_moments(*columns)
    r = _correlation(first, second, products, (first.squares > 0, second.squares > 0))
    rows = int(first.weight)
    pvalue = _p_value(r, rows, alternative)
    if rows <= _MOST_ROWS_WITH_FEW_ORDERS and not math.isnan(pvalue):
        pvalue = _p_value_of_few_ranks(columns, pvalue, alternative)
    return CorrelationResult(r, pvalue, rows, alternative, True)


def _p_value_of_few_ranks(columns: tuple[Numbers, Numbers], by_t: float, alternative: str) -> float:
    """Corrects the t-test's p-value where few rows or many ties leave few distinct permutations."""
    ranks, orders = [], []
    for column in columns:
        _, codes, ties = np.unique(np.ravel(column), return_inverse=True, return_counts=True)
        ranks.append((2 * ties.cumsum() - ties - len(codes))[codes])  # Doubled, and centred.
        orders.append(math.lgamma(len(codes) + 1) - sum(math.lgamma(t + 1) for t in ties[ties > 1]))
    x, y = ranks
    tails = 2 if alternative == "two-sided" else 1
    if len(x) > _MOST_ROWS_PERMUTED:
        return max(by_t, tails * math.exp(-min(orders)))
    gaps = np.array(list(itertools.permutations(y.tolist()))) @ x - y @ x
    shares = {"less": float(np.mean(gaps <= 0)), "greater": float(np.mean(gaps >= 0))}
    return min(1.0, tails * shares.get(alternative, min(shares.values())))


def _correlation(
    first: core.Moments, second: core.Moments, products: float, spread: tuple[bool, bool]
) -> float:
    if first.weight < 2:
        return undefined("The correlation", "x and y have fewer than two rows")
    if not all(spread):
        return undefined("The correlation", f"{'y' if spread[0] else 'x'} has no variance")
    # A single square root keeps a perfect correlation at 1, but the product may over- or underflow.
    both = first.squares * second.squares
    is_safe = 1e-300 < both < math.inf
    scale = math.sqrt(both) if is_safe else math.sqrt(first.squares) * math.sqrt(second.squares)
    return max(-1.0, min(1.0, products / scale))


def _p_value(r: float, rows: int, alternative: str) -> float:
    if math.isnan(r):
        return r
    if rows < 3:
        return undefined("The test of the correlation", "two rows always lie on a line")
    unexplained = (1 - r) * (1 + r)
    statistic = r * (math.sqrt((rows - 2) / unexplained) if unexplained else math.inf)
    return student.p_value(statistic, rows - 2, alternative)
