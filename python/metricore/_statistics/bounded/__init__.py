"""States whose size does not grow with the rows: counts, sums and moments."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from metricore._core.errors import InvalidParameterError, collecting_warnings
from metricore._statistics.bounded.decided import DecidedState, needs_deciding, once_decided
from metricore._statistics.bounded.recipes import plain_recipe
from metricore._statistics.state import Recipe

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric

_OF_CLASSES, _MAYBE_OF_COLUMNS = ("labels", "pos_label"), ("multioutput", "alpha")


def recipe_for(metric: SingleMetric, exact: bool) -> Recipe:
    check_options(metric)
    if needs_deciding(metric):
        inner = plain_recipe(once_decided(metric))
        return Recipe(DecidedState, (metric.threshold, metric.pos_label, inner))
    return plain_recipe(metric)


def check_options(metric: SingleMetric) -> None:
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
