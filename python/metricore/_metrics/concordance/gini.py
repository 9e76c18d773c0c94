"""How much of a total amount the rows with the highest scores hold."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricore._core.columns import Truth
from metricore._core.errors import ZeroWeightsError
from metricore._core.inputs import as_numbers
from metricore._core.inputs.arrays import Array
from metricore._core.results import Result, undefined, warned
from metricore._metricore import concordance as core
from metricore._metrics.concordance.family import declare_agreement, gathering, within_one
from metricore._statistics.pairs import PairedRows
from metricore._statistics.ranks import RankCovariances


def normalized_gini_score(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> float:
    """The area between the `lorenz_curve` and the diagonal, over that of a perfect order.

    Rows with equal scores count as the mean over all their orders. For two classes it is
    ``2 * AUC - 1``.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Amounts, such as claims. They may be negative.
    y_score : array-like of shape (rows,)
        Only their order matters.
    sample_weight : array-like of shape (rows,), optional
        0 or more. With exposure as the weight, ``y_true`` is the amount for one unit of it.

    Returns
    -------
    float
        From -1 to 1, the best. For a constant ``y_true`` it is nan, with an
        ``UndefinedMetricWarning``.

    Notes
    -----
    Many scripts leave tied scores in the order of the rows, so they give another value where there
    are ties. A call takes O(n log n) time, and up to ``2**30`` rows.

    Examples
    --------
    >>> import metricore as mc
    >>> round(mc.normalized_gini_score([0, 0, 30, 120], [0.1, 0.4, 0.3, 0.9]), 4)
    0.8462
    """
    return float(warned(_finish(RankCovariances().bind(Truth(y_true, sample_weight))(y_score))))


def _finish(covariances: tuple[float, float]) -> Result:
    """The area under a Lorenz curve is linear in the covariance of the amounts with the ranks."""
    found, best = covariances
    if best <= 0:
        return undefined("y_true has only one value, so the normalized Gini is nan.")
    return within_one(found / best)


declare_agreement(
    "normalized_gini",
    normalized_gini_score,
    "cov(y, mid_rank(p)) / cov(y, mid_rank(y))",
    gathering(RankCovariances()),
    _finish,
)


def lorenz_curve(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> tuple[Array, Array]:
    """The share of the total amount that the rows with the lowest scores hold.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Amounts of 0 or more.
    y_score : array-like of shape (rows,)
        Pass ``y_true`` again for the curve of a perfect order.
    sample_weight : array-like of shape (rows,), optional
        As for `normalized_gini_score`.

    Returns
    -------
    rows, amount : ndarray
        The shares of the weight and of the amount up to each distinct score, from 0 to 1. If all
        amounts are 0, the second is nan, with an ``UndefinedMetricWarning``.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.lorenz_curve([0, 0, 30, 120], [0.1, 0.4, 0.3, 0.9])
    (array([0.  , 0.25, 0.5 , 0.75, 1.  ]), array([0. , 0. , 0.2, 0.2, 1. ]))
    """
    amounts = as_numbers(y_true, "y_true")
    columns = PairedRows.of(amounts, y_score, None, sample_weight, "y_true", "y_score", "")
    rows, amount = core.lorenz_curve(columns)
    if len(rows) == 1:
        raise ZeroWeightsError
    if np.isnan(amount[-1]):
        amount[0] = warned(undefined("y_true adds up to zero, so its shares are nan."))
    return rows, amount
