"""Tests of significance, correlations, and the split of error into bias and variance.

Too few rows or no variance gives nan and an ``UndefinedMetricWarning``, never a small p-value.
"""

from metricore.stats._anova import AnovaResult, f_oneway
from metricore.stats._student import Interval
from metricore.stats._ttest import TTestResult, ttest_1samp, ttest_ind, ttest_rel

__all__ = [
    "AnovaResult",
    "Interval",
    "TTestResult",
    "f_oneway",
    "ttest_1samp",
    "ttest_ind",
    "ttest_rel",
]
