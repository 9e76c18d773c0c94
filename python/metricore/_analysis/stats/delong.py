"""DeLong's variance of the AUC, and the paired test of two."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import Any, NamedTuple

from metricore._analysis.stats import student
from metricore._analysis.stats.results import Significance, undefined
from metricore._analysis.stats.units import Units
from metricore._core.two_classes import TwoClasses
from metricore._metricore import intervals as core

# A spread of placements below this is only rounding error.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class DelongResult(Significance):
    """The outcome of `delong`. It unpacks as ``statistic, pvalue``.

    Attributes
    ----------
    aucs, variances : tuple of float
        One for each score.
    covariance : float
        That of the two AUCs, or nan for one.
    estimate, standard_error : float
        The AUC of one score, or that of the first less that of the second, and its standard error.
    df : float
        Infinite, for the normal distribution, or else the number of clusters less one.
    alternative : str
    """

    aucs: tuple[float, ...]
    variances: tuple[float, ...]
    covariance: float
    estimate: float
    standard_error: float
    df: float
    alternative: str

    def confidence_interval(self, confidence_level: float = 0.95) -> student.Interval:
        """The interval for ``estimate``, cut off at the values that it can take."""
        confidence = student.check_confidence("confidence_level", confidence_level)
        low, high = student.interval(
            self.estimate, self.standard_error, self.df, confidence, self.alternative
        )
        return student.Interval(max(low, 0.0 if len(self.aucs) == 1 else -1.0), min(high, 1.0))


class InfluenceSums(NamedTuple):
    """Those of sets of whole units add up. A triple is of negative rows, positive ones and all."""

    #: How many have weight.
    units: list[float]
    #: The squared influences on each model's AUC, and on each later one's less the first's.
    of_aucs: list[list[float]]
    of_differences: list[list[float]]

    def variances(self, squares: list[list[float]]) -> list[float]:
        """NaN unless each class has two units or more.

        It is Obuchowski's sum of two squares and a product, arranged so that no part is negative.
        Where each row is a unit, that is DeLong's.
        """
        if min(self.units) < 2:
            return [math.nan] * len(squares)
        *by_class, overall = (units / (units - 1) for units in self.units)
        factors = (*(bessel - overall for bessel in by_class), overall)
        return [sum(map(operator.mul, factors, own)) for own in squares]


def delong_df(units: int, is_clustered: bool) -> float:
    """DeLong's test is normal. Clusters are often few, so they get the more cautious t."""
    return units - 1 if is_clustered else math.inf


def delong(
    y_true: Any,
    y_score: Any,
    other_score: Any = None,
    *,
    sample_weight: Any = None,
    cluster: Any = None,
    pos_label: Any = None,
    alternative: str = "two-sided",
) -> DelongResult:
    """Test whether two scores of the same rows have the same AUC, or whether one has AUC 1/2.

    A row's placement is the share of the other class that it is rightly ordered against. The AUC's
    variance is ``var(placements of positives) / P + var(placements of negatives) / N``.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Two classes.
    y_score, other_score : array-like of shape (rows,)
        The second is optional.
    sample_weight : array-like of shape (rows,), optional
        How much a row matters, 0 or more. It is still one observation, whatever its weight.
    cluster : array-like of shape (rows,), optional
        Rows that share a value, such as a user's, are not taken as independent.
    pos_label : number, str or bool, optional
        By default the higher class.
    alternative : {"two-sided", "less", "greater"}
        How the AUC of ``y_score`` may differ from the other, or from 1/2.

    Returns
    -------
    DelongResult

    Notes
    -----
    This is DeLong's test as published, which rejects too often with under about 30 rows of a class.
    `compare` and `evaluate` correct for that.

    Examples
    --------
    >>> import numpy as np
    >>> import metricore as mc
    >>> y = [1, 1, 1, 1, 0, 0, 0]
    >>> result = mc.stats.delong(y, [9, 7, 5, 3, 5, 4, 1], [6, 8, 2, 4, 7, 3, 4])
    >>> np.round(result.aucs, 4), round(result.pvalue, 4)
    (array([0.7917, 0.5417]), 0.3239)
    """
    student.check_alternative(alternative)
    classes = TwoClasses(y_true)
    scores = [y_score] if other_score is None else [y_score, other_score]
    rows = [classes.rows(score, sample_weight, pos_label) for score in scores]
    unit_name = "rows" if cluster is None else "clusters"
    independent = Units(len(classes.column), rows[0][-1], cluster, unit_name)
    aucs, from_core = core.delong(rows, independent.numbering)
    sums = InfluenceSums(*from_core)
    variances, of_differences = map(sums.variances, (sums.of_aucs, sums.of_differences))
    units = int(sums.units[-1])

    if other_score is None:
        estimate, expected, variance, covariance = aucs[0], 0.5, variances[0], math.nan
    else:
        estimate, expected, variance = aucs[0] - aucs[1], 0, of_differences[0]
        covariance = (sum(variances) - variance) / 2
    error = math.sqrt(variance)
    if math.isnan(variance):
        error = undefined("DeLong's test", f"a class has fewer than two {unit_name} with weight")
    elif independent.tally.is_dominated:
        error = undefined("DeLong's test", f"one of the {unit_name} holds most of the weight")
    elif error * math.sqrt(units) <= _ROUNDING:
        error = undefined("DeLong's test", "the placements have no variance")
    statistic, df = (estimate - expected) / error, delong_df(units, cluster is not None)
    pvalue = student.p_value(statistic, df, alternative)
    return DelongResult(
        statistic, pvalue, (*aucs,), (*variances,), covariance, estimate, error, df, alternative
    )
