"""One-way analysis of variance."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from metricore._analysis.stats.results import Significance, undefined
from metricore._analysis.stats.sample import Sample, sample_of
from metricore._core.errors import InvalidParameterError
from metricore._core.table import Table
from metricore._metricore import stats as core


@dataclass(frozen=True)
class AnovaResult(Significance):
    """The outcome of an analysis of variance. It unpacks as ``statistic, pvalue``.

    Attributes
    ----------
    table : Table
        The rows "between", "within" and "total".
    """

    table: Table = field(repr=False, compare=False)


def f_oneway(*samples: Any) -> AnovaResult:
    """One-way ANOVA: test whether independent samples of equal variance have the same mean.

    ``F = (between / (k - 1)) / (within / (n - k))`` for ``k`` samples of ``n`` rows in all, where
    ``between`` and ``within`` split the sum of squares about the grand mean.

    Parameters
    ----------
    *samples : array-like of shape (rows,)
        Two or more, of any lengths.

    Returns
    -------
    AnovaResult

    Examples
    --------
    >>> import metricore as mc
    >>> mc.stats.f_oneway([1, 2, 3], [2, 4, 6], [5, 7, 9]).table
     source  sum_of_squares  df  mean_square        f    p_value
    between              38   2           19  6.33333  0.0332088
     within              18   6            3      nan        nan
      total              56   8            7      nan        nan
    """
    from scipy import special

    if len(samples) < 2:
        raise InvalidParameterError(
            f"f_oneway compares two samples or more, and got {len(samples)}. "
            "Pass each as an argument of its own: f_oneway(*samples)."
        )
    groups = [sample_of(values, f"samples[{index}]") for index, values in enumerate(samples)]
    states = [group.moments for group in groups if group.size]
    total = sum(states, core.Moments(0, 0, 0, 0))
    if not math.isfinite(total.squares):
        raise ValueError("The samples are too far apart to square in float64. Scale them down.")
    between = math.fsum(state.weight * state.mean_minus(total) ** 2 for state in states)
    within = math.fsum(state.squares for state in states)

    rows = int(total.weight)
    squares = [between, within, between + within]
    df = [max(len(states) - 1, 0), rows - len(states), max(rows - 1, 0)]
    mean_squares = [s / d if d else math.nan for s, d in zip(squares, df, strict=True)]
    fault = _fault_of(groups)
    statistic = undefined("The F-test", fault) if fault else mean_squares[0] / mean_squares[1]
    pvalue = float(special.fdtrc(df[0], df[1], statistic))
    columns: dict[str, list[Any]] = {
        "source": ["between", "within", "total"],
        "sum_of_squares": squares,
        "df": df,
        "mean_square": mean_squares,
        "f": [statistic, math.nan, math.nan],
        "p_value": [pvalue, math.nan, math.nan],
    }
    return AnovaResult(statistic, pvalue, Table(columns, [f"No test: {fault}."] if fault else []))


def _fault_of(groups: list[Sample]) -> str | None:
    sizes = [group.size for group in groups]
    if 0 in sizes:
        return f"samples[{sizes.index(0)}] is empty"
    if max(sizes) == 1:
        return "every sample has just one row"
    return None if any(group.varies for group in groups) else "no sample has any variance"
