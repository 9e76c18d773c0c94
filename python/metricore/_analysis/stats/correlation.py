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
from metricore._metrics.concordance.correlations import correlation_of
from metricore._statistics.ranks import mid_ranks
from metricore._statistics.sums.joint_moments import JointMoments

# Up to this many rows, Spearman's p-value comes from all permutations.
_MOST_ROWS_PERMUTED = 8
# Beyond this many rows, even heavily tied ranks have enough permutations for the t-test.
_MOST_ROWS_WITH_FEW_ORDERS = 1000


@dataclass(frozen=True)
class CorrelationResult(Significance):
    """A correlation and the test of its being zero. It unpacks as ``statistic, pvalue``.

    Attributes
    ----------
    rows : int
    alternative : str
    """

    rows: int
    alternative: str
    _of_ranks: bool = field(repr=False)

    def confidence_interval(self, confidence_level: float = 0.95) -> student.Interval:
        """The interval from ``atanh(r)``, which is close to normal.

        Its variance is ``1 / (n - 3)``, times ``1 + r**2 / 2`` for Spearman's correlation. For
        Kendall's it is Fieller's ``0.437 / (n - 4)``.
        """
        confidence = student.check_confidence("confidence_level", confidence_level)
        r = self.statistic
        if math.isnan(r):
            return student.Interval(r, r)
        if (variance := self._variance()) == math.inf:
            return student.Interval(-1.0, 1.0)
        center = math.atanh(r) if abs(r) < 1 else r * math.inf
        ends = student.interval(center, math.sqrt(variance), math.inf, confidence, self.alternative)
        return student.Interval(*map(math.tanh, ends))

    def _variance(self) -> float:
        r = self.statistic
        return (1 + self._of_ranks * r * r / 2) / (self.rows - 3) if self.rows > 3 else math.inf


def covariance(x: Any, y: Any, *, ddof: int = 1, sample_weight: Any = None) -> float:
    """``sum((x - mean(x)) * (y - mean(y))) / (n - ddof)``.

    Parameters
    ----------
    x, y : array-like of shape (n,)
    ddof : int
        1 for the unbiased estimate, 0 for the covariance of the rows themselves.
    sample_weight : array-like of shape (n,), optional
        How many times each row counts, so that ``n`` is the sum of the weights.

    Returns
    -------
    float

    Examples
    --------
    >>> import metricore as mc
    >>> mc.stats.covariance([1, 2, 3], [2, 4, 9])
    3.5
    """
    lost = check_integer("ddof", ddof, 0)
    first, _, products = _moments(as_numbers(x, "x"), as_numbers(y, "y"), sample_weight)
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

    Returns
    -------
    CorrelationResult
        Its ``statistic`` is the correlation. It is nan, with a warning, if either side is constant.

    Notes
    -----
    For two rows the p-value is nan. SciPy's ``pearsonr`` gives 1.

    Examples
    --------
    >>> import metricore as mc
    >>> r, p = mc.stats.pearson([1, 2, 3, 4, 5], [2, 1, 4, 3, 5])
    >>> round(r, 4), round(p, 4)
    (0.8, 0.1041)
    """
    student.check_alternative(alternative)
    columns = as_numbers(x, "x"), as_numbers(y, "y")
    moments = _moments(*columns)
    spread = varies(columns[0], moments.first), varies(columns[1], moments.second)
    r, rows = _correlation(moments, spread), len(columns[0])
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

    Returns
    -------
    CorrelationResult
        Its ``statistic`` is the correlation. It is nan, with a warning, if either side is constant.

    Notes
    -----
    It takes up to ``2**30`` rows, in about 32 bytes a row.

    SciPy always takes the p-value from the t-distribution, and gives one near 0 for a perfect
    correlation. Here a perfect correlation of ``n`` rows has ``2 / n!``, or ``1 / n!`` for one
    tail, and more with ties.

    Examples
    --------
    >>> import metricore as mc
    >>> rho, p = mc.stats.spearman([1, 10, 100], [2, 3, 5])
    >>> rho, round(p, 4)
    (1.0, 0.3333)
    """
    student.check_alternative(alternative)
    columns = numbers_of(as_scores(x, "x")), numbers_of(as_scores(y, "y"))
    moments = _moments(mid_ranks(columns[0], "x"), mid_ranks(columns[1], "y"))
    r = _correlation(moments, (moments.first.squares > 0, moments.second.squares > 0))
    rows = len(columns[0])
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


def _moments(x: Numbers, y: Numbers, sample_weight: Any = None) -> JointMoments:
    return JointMoments(*core.joint_moments(x, "x", y, "y", as_weights(sample_weight)))


def _correlation(moments: JointMoments, spread: tuple[bool, bool]) -> float:
    if moments.first.weight < 2:
        return undefined("The correlation", "x and y have fewer than two rows")
    if not all(spread):
        return undefined("The correlation", f"{'y' if spread[0] else 'x'} has no variance")
    return correlation_of(moments)


def _p_value(r: float, rows: int, alternative: str) -> float:
    if math.isnan(r):
        return r
    if rows < 3:
        return undefined("The test of the correlation", "two rows always lie on a line")
    unexplained = (1 - r) * (1 + r)
    statistic = r * (math.sqrt((rows - 2) / unexplained) if unexplained else math.inf)
    return student.p_value(statistic, rows - 2, alternative)
