"""What a metric declares about its intervals and tests."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

Outcome: TypeAlias = Literal["tp", "fp", "fn", "tn"]

#: "wrong_labels" is the share of a row's labels that are wrong, where it has several.
Terms: TypeAlias = Literal[
    "right", "wrong", "wrong_labels", "top_k", "log_loss", "brier_score", "hinge_loss"
]


class Sampling(NamedTuple):
    """A metric that declares nothing gets the general bootstrap."""

    #: The term that each row adds to a mean. Regression errors, training losses and grouped
    #: metrics have theirs from their family.
    terms: Terms | None = None
    #: Whether each term is 0 or 1.
    is_proportion: bool = False
    #: For one class, the metric is the share of rows with this outcome among those with these.
    share: tuple[Outcome, tuple[Outcome, ...]] | None = None
    #: The values of ``average`` with which it equals accuracy, given one label a row.
    accuracy_averages: tuple[str, ...] = ()
    #: The core's statistic of ordered scores that it is computed from.
    swept: Literal["roc_auc", "average_precision", "ks"] | None = None
    #: The mean that it is the square root of.
    root_of: str | None = None
    #: A rising function from that share or statistic to the metric.
    rescale: Callable[[Any], Any] | None = None
    #: The loss of a row on the border between the classes. A mistake costs at least this much.
    border_loss: float | None = None
    #: Which rows there must be many of: any, those of each class, or those of the positive one.
    rests_on: Literal["rows", "classes", "positives"] = "rows"
    #: Whether noise only adds to it where the true value is 0, as it does to a distance.
    runs_high: bool = False
    #: Why there is no interval at all.
    obstacle: str = ""

    def rescaled(self, statistic: Any) -> Any:
        return statistic if self.rescale is None else self.rescale(statistic)
