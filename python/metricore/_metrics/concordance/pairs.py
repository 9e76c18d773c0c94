"""Ratios of the pairs of rows that a prediction puts in the right and in the wrong order."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from metricore import _statistics as statistics
from metricore._core.errors import check_choice
from metricore._core.results import Result, undefined, warned
from metricore._metrics.concordance.family import declare_agreement, gathering, within_one
from metricore._metrics.ranking.family import finish_mean
from metricore._statistics.grouped.pairs import PAIR_WEIGHTINGS, PairRatio
from metricore._statistics.pairs import PairCounting, PairedRows, Pairs


def somers_d_score(y_true: Any, y_score: Any, *, sample_weight: Any = None) -> float:
    """Somers' D: concordant less discordant pairs, over the pairs that differ in ``y_true``.

    For two classes it is ``2 * AUC - 1``. It equals ``scipy.stats.somersd(y_true, y_score)``.

    Parameters
    ----------
    y_true, y_score : array-like of shape (rows,)
        Only their order matters.
    sample_weight : array-like of shape (rows,), optional
        How many rows each stands for, 0 or more.

    Returns
    -------
    float
        From -1 to 1, the best. For a constant ``y_true`` it is nan, with an
        ``UndefinedMetricWarning``.

    Notes
    -----
    Pairs that tie in ``y_true`` are left out, and a tie in the score counts as half right. A pair
    weighs the product of its two weights. Without weights, pairs are counted exactly, and the
    result is correctly rounded. A call takes O(n log n) time, and up to ``2**30`` rows.

    The named metrics "group_somers_d" and "group_kendall" compare only rows of one ``group``, and
    average over the groups. Their option ``weighting`` counts a group by its "rows" (the default),
    by its "pairs", or the same for all ("uniform"). A group with no pair to compare is left out,
    and a note counts it. A group with a constant score counts as chance.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.somers_d_score([0, 0, 30, 120], [0.1, 0.4, 0.3, 0.9])
    0.6
    """
    rows = PairedRows.of(y_true, y_score, None, sample_weight, "y_true", "y_score", "")
    return float(warned(_finish_somers_d(rows.pairs())))


def concordance_index(
    time: Any, risk: Any, *, event: Any = None, sample_weight: Any = None
) -> float:
    """Harrell's C: the share of comparable pairs in which the earlier event has the higher risk.

    Two rows are comparable if one has an event, and the other lasts longer or is censored at that
    very time. Equal risks count as half.

    It is also called the C-index.

    Parameters
    ----------
    time : array-like of shape (rows,)
        Until the event, or until the row was censored.
    risk : array-like of shape (rows,)
        Higher for an earlier event. Negate a predicted time or a chance of survival.
    event : array-like of shape (rows,), optional
        1 or True where the event happened, and 0 where the row is censored. By default all did.
    sample_weight : array-like of shape (rows,), optional
        How many rows each stands for, 0 or more.

    Returns
    -------
    float
        From 0 to 1, the best, and 0.5 by chance. Without a comparable pair it is nan, with an
        ``UndefinedMetricWarning``.

    Notes
    -----
    Risks tie only if they are equal. scikit-survival also ties those within 1e-8 of each other.
    Weights, exactness and size are as for `somers_d_score`.

    The named metric "group_concordance_index" compares only rows of one ``group``. By default it
    counts each group by its pairs, which makes it the stratified C.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.concordance_index([2, 5, 5, 9], [0.9, 0.3, 0.6, 0.1], event=[1, 1, 0, 0])
    0.8
    """
    rows = PairedRows.of(time, risk, event, sample_weight, "time", "risk", "event")
    return float(warned(_finish_concordance(rows.pairs(is_risk=True))))


def _somers_d(pairs: Pairs) -> Any:
    return pairs.surplus / pairs.comparable


def _tau_b(pairs: Pairs) -> Any:
    """The product of the two counts might leave the range of float64."""
    return _somers_d(pairs) * np.sqrt(pairs.comparable / pairs.predicted_apart)


def _tau_b_of_groups(pairs: Pairs) -> Any:
    """0 for a constant score. If that left the group out, models would differ in their groups."""
    return np.where(pairs.predicted_apart > 0, _tau_b(pairs), _somers_d(pairs))


def _concordance(pairs: Pairs) -> Any:
    return (pairs.comparable + pairs.surplus) / (2 * pairs.comparable)


def finish_kendall(pairs: Pairs) -> Result:
    if not (pairs.comparable and pairs.predicted_apart):
        constant = "y_score" if pairs.comparable else "y_true"
        return undefined(f"{constant} has only one value, so Kendall's tau is nan.")
    return within_one(_tau_b(pairs))


def _finish_somers_d(pairs: Pairs) -> Result:
    if not pairs.comparable:
        return undefined("y_true has only one value, so Somers' D is nan.")
    return within_one(_somers_d(pairs))


def _finish_concordance(pairs: Pairs) -> Result:
    if not pairs.comparable:
        return undefined("No row outlasts another's event, so the concordance index is nan.")
    return max(within_one(_concordance(pairs)), 0.0)


def _declare(
    name: str,
    function: Callable[..., float] | None,
    formula: str,
    ratio: PairRatio,
    finish: Callable[[Pairs], Result],
    aliases: tuple[str, ...] = (),
    **fields: Any,
) -> None:
    """The metric of all pairs, and its mean over groups."""
    need = gathering(ratio.reading)
    declare_agreement(name, function, formula, need, finish, aliases=aliases, **fields)

    def grouped_need(*, weighting: str = ratio.weighting) -> Any:
        return statistics.Need(statistics.GroupPairs, ratio._replace(weighting=weighting))

    declare_agreement(
        f"group_{name}",
        None,
        f"by_group({name}, {ratio.weighting})",
        grouped_need,
        partial(finish_mean, if_undefined=_NO_GROUP),
        checks={"weighting": partial(check_choice, "weighting", choices=PAIR_WEIGHTINGS)},
        **fields,
    )


_NO_GROUP = undefined("No group has a pair of rows to compare, so the mean is nan.")

_declare(
    "kendall",
    None,
    "sum(true_order * score_order) / sqrt(sum(true_order^2) * sum(score_order^2))",
    PairRatio(PairCounting(), _tau_b_of_groups, "rows"),
    finish_kendall,
    aliases=("kendall_tau",),
)
_declare(
    "somers_d",
    somers_d_score,
    "sum(true_order * score_order) / sum(true_order^2)",
    PairRatio(PairCounting(), _somers_d, "rows"),
    _finish_somers_d,
)
_declare(
    "concordance_index",
    concordance_index,
    "(1 - somers_d) / 2",
    PairRatio(PairCounting(is_risk=True), _concordance, "pairs"),
    _finish_concordance,
    aliases=("c_index",),
    range=(0, 1),
    takes_risks=True,
)
