"""The area under the ROC curve within each group."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Literal

from metricore import _statistics as statistics
from metricore._core.errors import check_choice
from metricore._core.results import undefined, warned
from metricore._metrics.ranking.family import declare_grouped, finish_mean
from metricore._statistics.grouped.auc import WEIGHTINGS, GroupedClasses

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def group_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    group: ArrayLike,
    sample_weight: ArrayLike | None = None,
    weighting: Literal["rows", "uniform", "pairs", "positives"] = "rows",
) -> float:
    """The weighted mean of the AUC within each group, such as each user's impressions.

    A tie counts as half a pair. A group with only one class has no AUC and is left out;
    `ranking.evaluate_queries` says how many there were, and gives each group's value.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Two classes, of which the greater is positive.
    y_score : array-like of shape (rows,)
        Anything that rises with the positive class.
    group : array-like of shape (rows,)
        Integers or strings, in any order.
    sample_weight : array-like of shape (rows,), optional
        How many rows each stands for, 0 or more. It counts both in the AUC and in ``weighting``.
    weighting : {"rows", "uniform", "pairs", "positives"}
        What a group counts for: its rows, 1, its positives times its negatives, or its positives.
        The default is "rows".

    Returns
    -------
    float
        From 0 to 1, the best, and 0.5 by chance.

    Examples
    --------
    >>> import metricore as mc
    >>> clicks, user = [1, 0, 0, 1, 1, 0], ["a", "a", "a", "a", "b", "b"]
    >>> mc.group_auc_score(clicks, [4, 3, 2, 1, 2, 1], group=user, weighting="uniform")
    0.75
    """
    outcome = GroupedClasses(y_true, group, sample_weight).score(y_score, weighting)
    return float(warned(_finish(outcome)))


_finish = partial(
    finish_mean,
    if_undefined=undefined("No group has both classes with weight, so group AUC is nan."),
)

declare_grouped(
    "group_auc",
    group_auc_score,
    "sum(rows * auc) / sum(rows)",
    lambda weighting: statistics.Need(statistics.GroupAuc, weighting),
    _finish,
    target="classes",
    checks={"weighting": partial(check_choice, "weighting", choices=WEIGHTINGS)},
    aliases=("gauc",),
)
