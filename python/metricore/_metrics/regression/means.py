"""The means of the two columns, to stand beside other metrics in a table."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from metricore import _statistics as statistics
from metricore._core.columns import check_columns
from metricore._core.inputs import Numbers, as_labels, as_numbers
from metricore._core.inputs.arrays import is_one_column
from metricore._metrics.declaration import Input, Sampling, Terms, declare


def _truth(y_true: Any, y_pred: Any) -> Numbers:
    column = _one_column(y_true, "y_true")
    check_columns(column, as_labels(y_pred, "y_pred"))
    return column


def _prediction(y_true: Any, y_pred: Any) -> Numbers:
    column = _one_column(y_pred, "y_pred")
    check_columns(as_labels(y_true, "y_true"), column)
    return column


def _one_column(values: Any, name: str) -> Numbers:
    column = as_numbers(values, name)
    if not is_one_column(column):
        raise ValueError(f"{name} has shape {column.shape}, and its mean needs one value per row.")
    return column


def _declare_mean(
    name: str, formula: str, column: Callable[[Any, Any], Numbers], input: Input
) -> None:
    terms = Terms(lambda y_true, y_pred: np.asarray(column(y_true, y_pred), np.float64))
    declare(
        name,
        None,
        formula,
        lambda: statistics.Need(statistics.TermSums, column, column),
        None,
        family="Regression",
        higher_is_better=None,
        range=(-math.inf, math.inf),
        target="numbers",
        input=input,
        takes_any_truth=True,
        sampling=Sampling(lambda axes: terms),
    )


_declare_mean("mean_target", "mean(y)", _truth, "any")
_declare_mean("mean_prediction", "mean(p)", _prediction, "values")
