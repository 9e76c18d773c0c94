"""Which state each bounded metric gets, and which metrics share one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore._statistics.bounded import errors, outcomes, pairs, scores, spread
from metricore._statistics.bounded.base import option
from metricore._statistics.bounded.formulas import FORMULAS
from metricore._statistics.state import Recipe

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric

_OF_PAIRS = ("cohen_kappa", "positive_likelihood_ratio", "negative_likelihood_ratio")
_OF_SPREAD = ("r2", "explained_variance", "d2_tweedie_score")


def plain_recipe(metric: SingleMetric) -> Recipe:
    """For a metric that needs no deciding. Stored files rely on which metrics share a state."""
    name, alone = metric.entry.name, object()
    if metric.threshold == "argmax":
        return Recipe(pairs.HighestColumnState)
    if metric.input == "clusters":
        return Recipe(pairs.ContingencyState)
    if name in _OF_PAIRS:
        return Recipe(pairs.ConfusionState)
    if option(metric, "average") == "samples":
        return Recipe(pairs.RowOutcomeState, None if option(metric, "labels") is None else alone)
    if metric.input == "labels":
        return Recipe(outcomes.OutcomeState)
    if name in FORMULAS:
        return Recipe(scores.ScoreState, alone)
    if name in _OF_SPREAD:
        return Recipe(spread.SpreadState, spread.kind_of_spread(metric))
    if name == "max_error":
        return Recipe(errors.MaxErrorState)
    return Recipe(errors.MeanErrorState, errors.row_loss(metric))
