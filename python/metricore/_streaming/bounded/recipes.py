"""Which state each bounded metric gets, and which metrics share one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metricore._errors import InvalidParameterError, collecting_warnings
from metricore._streaming.bounded import errors, outcomes, pairs, scores, spread
from metricore._streaming.bounded.base import option
from metricore._streaming.bounded.decided import DecidedState, needs_deciding, once_decided
from metricore._streaming.bounded.formulas import FORMULAS
from metricore._streaming.state import Recipe

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric

_OF_PAIRS = ("cohen_kappa", "positive_likelihood_ratio", "negative_likelihood_ratio")
_OF_CLASSES, _MAYBE_OF_COLUMNS = ("labels", "pos_label"), ("multioutput", "alpha")
_OF_SPREAD = ("r2", "explained_variance", "d2_tweedie_score")


def recipe_for(metric: SingleMetric, exact: bool) -> Recipe:
    _check_options(metric)
    if needs_deciding(metric):
        inner = plain_recipe(once_decided(metric))
        return Recipe(DecidedState, (metric.threshold, metric.pos_label, inner))
    return plain_recipe(metric)


def plain_recipe(metric: SingleMetric) -> Recipe:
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


def _check_options(metric: SingleMetric) -> None:
    """By a call on two rows, so that a bad option does not wait for the last batch.

    Options that speak of the classes or the outputs are checked against the first batch.
    """
    options = {
        name: value
        for name, value in metric.entry.options.items()
        if name not in _OF_CLASSES and (name not in _MAYBE_OF_COLUMNS or np.isscalar(value))
    }
    y_true = np.array([1, 2] if metric.target == "numbers" else [0, 1])
    y_pred = np.eye(2) if metric.entry.name == "softmax_loss" else y_true
    with collecting_warnings():
        try:
            metric.entry.function(y_true, y_pred, **options)
        except InvalidParameterError:
            raise
        except ValueError:
            pass  # These rows do not suit it.
