"""The area under the ROC curve within each group."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from metricore._core.errors import check_choice, warn
from metricore._core.inputs.arrays import Array
from metricore._core.table import Tally
from metricore._metricore import ranking as core
from metricore._metrics.ranking.queries import Grouping, ordered_scores
from metricore._metrics.thresholds.rows import TwoClasses

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# In the order of the core's enumeration.
_WEIGHTINGS = ("rows", "uniform", "pairs", "positives")

NO_AREA = "No group has both classes with weight, so group AUC is nan."


class AucOutcome(NamedTuple):
    """A group that lacks a class has the value nan."""

    mean: float
    values: Array
    weights: Array
    skipped: int

    def checked_mean(self) -> float:
        if self.mean != self.mean:
            warn(NO_AREA)
        return self.mean

    def tallies(self) -> list[Tally]:
        template = "{} of {} groups have only one class, and were left out."
        return [Tally(template, (self.skipped, len(self.values)))]


class GroupedLabels:
    """Two classes by group, prepared once for any number of scores."""

    def __init__(self, y_true: Any, group: Any, sample_weight: Any, sizes: Any = None) -> None:
        if group is None and sizes is None:
            raise ValueError("Group AUC needs group. Pass the id of each row's user or query.")
        classes = TwoClasses(y_true)
        labels, positive, negative, _, _, weights = classes.rows(classes.column, sample_weight)
        self.grouping = Grouping(labels, "y_true", group, sizes)
        self._labels = core.GroupedLabels(self.grouping.groups, labels, positive, negative, weights)

    def score(self, y_score: Any, weighting: Any = "rows") -> AucOutcome:
        check_choice("weighting", weighting, _WEIGHTINGS)
        return AucOutcome(*self._labels.auc(ordered_scores(y_score), _WEIGHTINGS.index(weighting)))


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
    group : array-like of shape (rows,)
        Integers or strings, in any order.
    sample_weight : array-like of shape (rows,), optional
        How many rows each stands for, 0 or more.
    weighting : {"rows", "uniform", "pairs", "positives"}
        What a group counts for: its rows, 1, its positives times its negatives, or its positives.

    Examples
    --------
    >>> clicks, user = [1, 0, 0, 1, 1, 0], ["a", "a", "a", "a", "b", "b"]
    >>> mc.group_auc_score(clicks, [4, 3, 2, 1, 2, 1], group=user, weighting="uniform")
    0.75
    """
    return GroupedLabels(y_true, group, sample_weight).score(y_score, weighting).checked_mean()
