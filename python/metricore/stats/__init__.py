"""Tests of significance, correlations, and the split of error into bias and variance.

Too few rows or no variance gives nan and an ``UndefinedMetricWarning``, never a small p-value.
"""

from metricore.stats._ab_test import ABTestResult, ab_test
from metricore.stats._anova import AnovaResult, f_oneway
from metricore.stats._bias_variance import BiasVariance, bias_variance
from metricore.stats._correlation import CorrelationResult, covariance, pearson, spearman
from metricore.stats._delong import DelongResult, delong
from metricore.stats._mcnemar import McNemarResult, mcnemar
from metricore.stats._student import Interval
from metricore.stats._ttest import TTestResult, ttest_1samp, ttest_ind, ttest_rel

__all__ = [
    "ABTestResult",
    "AnovaResult",
    "BiasVariance",
    "CorrelationResult",
    "DelongResult",
    "Interval",
    "McNemarResult",
    "TTestResult",
    "ab_test",
    "bias_variance",
    "covariance",
    "delong",
    "f_oneway",
    "mcnemar",
    "pearson",
    "spearman",
    "ttest_1samp",
    "ttest_ind",
    "ttest_rel",
]
