"""Tests of significance, correlations, and the split of error into bias and variance.

A test's result has ``statistic`` and ``pvalue``, and unpacks as that pair. An ``alternative`` of
"less" or "greater" tests one tail, and leaves one end of the interval open.

Too few rows, no variance or a single cluster gives nan and an ``UndefinedMetricWarning``, never a
small p-value. Floats that differ only by rounding to float64 count as having no variance. That
covers ``[0.3, 0.1 + 0.2]``, and the paired test of ``x + 0.1`` against ``x``. Of two or more
samples, it is enough that one varies.

Moments are summed about a value from the data, so adding 1e12 to every row changes no test of
means, and 64-bit integers keep all their digits. Results have the same bits for any number of
threads and any CPU level. Values whose squares float64 cannot hold are an error: spreads above
about 1e150, and data below about 1e-145.

Differences from SciPy:

- Constant samples with different means give nan and a warning. SciPy gives an infinite or huge
  statistic, and a p-value near 0.
- NaN or infinity raises a ``ValueError`` that names the first such row. SciPy gives nan, or follows
  ``nan_policy``.
- Input of two dimensions raises ``ValueError``, so pass one column at a time. SciPy tests along
  ``axis``.
"""

from metricore._analysis.stats.ab_test import ABTestResult, ab_test
from metricore._analysis.stats.anova import AnovaResult, f_oneway
from metricore._analysis.stats.bias_variance import BiasVariance, bias_variance
from metricore._analysis.stats.correlation import CorrelationResult, covariance, pearson, spearman
from metricore._analysis.stats.delong import DelongResult, delong
from metricore._analysis.stats.kendall import KendallResult, kendall
from metricore._analysis.stats.mcnemar import McNemarResult, mcnemar
from metricore._analysis.stats.student import Interval
from metricore._analysis.stats.ttest import TTestResult, ttest_1samp, ttest_ind, ttest_rel
from metricore._core.public import publish as _publish

__all__ = [
    "ABTestResult",
    "AnovaResult",
    "BiasVariance",
    "CorrelationResult",
    "DelongResult",
    "Interval",
    "KendallResult",
    "McNemarResult",
    "TTestResult",
    "ab_test",
    "bias_variance",
    "covariance",
    "delong",
    "f_oneway",
    "kendall",
    "mcnemar",
    "pearson",
    "spearman",
    "ttest_1samp",
    "ttest_ind",
    "ttest_rel",
]
_publish(globals(), __all__)
