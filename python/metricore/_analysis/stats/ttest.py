"""Student's and Welch's tests of means."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from typing import Any

from metricore._analysis.stats import student
from metricore._analysis.stats.results import Significance, undefined
from metricore._analysis.stats.sample import Sample, sample_of, sample_of_differences
from metricore._core.errors import check_flag, check_real
from metricore._metricore import stats as core


@dataclass(frozen=True)
class TTestResult(Significance):
    """The outcome of a t-test. It unpacks as ``statistic, pvalue``.

    Attributes
    ----------
    df : float
        The degrees of freedom.
    estimate, standard_error : float
        The mean of one sample, or the mean of ``a`` less that of ``b``, and its standard error.
    alternative : str
    """

    df: float
    estimate: float
    standard_error: float
    alternative: str

    def confidence_interval(self, confidence_level: float = 0.95) -> student.Interval:
        """The interval for ``estimate``."""
        confidence = student.check_confidence("confidence_level", confidence_level)
        return student.interval(
            self.estimate, self.standard_error, self.df, confidence, self.alternative
        )


def ttest_1samp(a: Any, popmean: float, *, alternative: str = "two-sided") -> TTestResult:
    """Test whether a sample's mean is ``popmean``: ``t = (mean - popmean) / (s / sqrt(n))``.

    Parameters
    ----------
    a : array-like of shape (n,)
        The sample.
    popmean : float
        The mean under the null hypothesis.
    alternative : {"two-sided", "less", "greater"}
        How the true mean may differ from ``popmean``.

    Returns
    -------
    TTestResult

    Examples
    --------
    >>> import metricore as mc
    >>> result = mc.stats.ttest_1samp([1, 3, 8], 0)
    >>> round(result.statistic, 4), round(result.pvalue, 4), result.df
    (1.9215, 0.1946, 2)
    """
    student.check_alternative(alternative)
    rounded = check_real("popmean", popmean, -math.inf, math.inf, "()")
    remainder = int(popmean) - int(rounded) if isinstance(popmean, numbers.Integral) else 0
    sample = sample_of(a, "a")
    effect = sample.moments.mean_minus(core.Moments(1, rounded, remainder, 0))
    return _test_one(sample, effect, "a", alternative)


def ttest_rel(a: Any, b: Any, *, alternative: str = "two-sided") -> TTestResult:
    """Test whether paired values have the same mean: the one-sample test of ``a - b`` against 0.

    Parameters
    ----------
    a, b : array-like of shape (n,)
        Two measurements of the same things, such as two models' scores on the same queries.
    alternative : {"two-sided", "less", "greater"}
        How the mean of ``a`` may differ from that of ``b``.

    Returns
    -------
    TTestResult

    Examples
    --------
    >>> import metricore as mc
    >>> result = mc.stats.ttest_rel([5, 7, 9, 6], [4, 5, 6, 4])
    >>> result.estimate, round(result.pvalue, 4)
    (2.0, 0.0163)
    """
    student.check_alternative(alternative)
    differences = sample_of_differences(a, b)
    return _test_one(differences, differences.mean, "a - b", alternative)


def ttest_ind(
    a: Any, b: Any, *, equal_var: bool = True, alternative: str = "two-sided"
) -> TTestResult:
    """Test whether two independent samples have the same mean: ``t = (mean_a - mean_b) / se``.

    Parameters
    ----------
    a, b : array-like of shapes (n,) and (m,)
        The two samples.
    equal_var : bool
        True for Student's test, where ``se**2 = pooled variance * (1/n + 1/m)``. False for Welch's,
        where ``se**2 = var_a/n + var_b/m``. As in SciPy, the default is True. Pass False if both
        the variances and the sizes differ.
    alternative : {"two-sided", "less", "greater"}
        How the mean of ``a`` may differ from that of ``b``.

    Returns
    -------
    TTestResult

    Examples
    --------
    >>> import numpy as np
    >>> import metricore as mc
    >>> result = mc.stats.ttest_ind([5, 7, 9], [1, 2, 3], equal_var=False)
    >>> round(result.statistic, 4), round(result.pvalue, 4)
    (3.873, 0.0316)
    >>> np.round(result.confidence_interval(0.95), 2)
    array([0.84, 9.16])
    """
    student.check_alternative(alternative)
    is_pooled = check_flag("equal_var", equal_var)
    first, second = sample_of(a, "a"), sample_of(b, "b")
    n, m = first.size, second.size
    effect = first.moments.mean_minus(second.moments) if n and m else math.nan
    if min(n, m) < (1 if is_pooled else 2) or n + m < 3:
        return _no_result(effect, f"a and b have too few rows, {n} and {m}", alternative)
    if not (first.varies or second.varies):
        return _no_result(effect, "neither a nor b has any variance", alternative)
    if is_pooled:
        df: float = n + m - 2
        variance = (first.moments.squares / df + second.moments.squares / df) * (1 / n + 1 / m)
    else:
        variances = first.variance_of_mean, second.variance_of_mean
        df, variance = student.welch_df(variances, (n, m)), sum(variances)
    return _result(effect, effect, variance, df, alternative)


def _test_one(sample: Sample, effect: float, name: str, alternative: str) -> TTestResult:
    if sample.size < 2:
        return _no_result(sample.mean, f"{name} has fewer than two rows", alternative)
    if not sample.varies:
        return _no_result(sample.mean, f"{name} has no variance", alternative)
    return _result(sample.mean, effect, sample.variance_of_mean, sample.size - 1, alternative)


def _result(
    estimate: float, effect: float, variance: float, df: float, alternative: str
) -> TTestResult:
    standard_error = math.sqrt(variance)
    statistic = effect / standard_error
    pvalue = student.p_value(statistic, df, alternative)
    return TTestResult(statistic, pvalue, df, estimate, standard_error, alternative)


def _no_result(estimate: float, reason: str, alternative: str) -> TTestResult:
    nan = undefined("The t-test", reason)
    return TTestResult(nan, nan, nan, estimate, nan, alternative)
