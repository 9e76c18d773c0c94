"""The statistic of metrics that need all rows at once. It does not merge."""

from __future__ import annotations

from typing import Any

from metricore._core.columns import Truth
from metricore._core.errors import ZeroWeightsError
from metricore._core.results import Result
from metricore._statistics.base import Need, Statistic


class WholeColumns(Statistic):
    """Its parameter is a function of ``y_true``, ``y_pred`` and perhaps ``sample_weight``."""

    kind = "whole-data"

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> Result:
        y_true, weights, _ = truth
        if weights is None:
            return need.parameters(y_true, y_pred)
        return need.parameters(y_true, y_pred, sample_weight=weights)


class UsersColumns(WholeColumns):
    """For the user's own function, whose exceptions are never taken to mean "undefined"."""

    errors = (ZeroWeightsError,)
