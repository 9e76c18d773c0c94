"""The named metrics of predicted numbers."""

from __future__ import annotations

from functools import partial
from math import inf

from metricore import _regression as functions
from metricore._named.entry import Entry
from metricore._named.native import ErrorEvaluator

_entry = partial(Entry, target="numbers", input="values", state="bounded")
_error = partial(_entry, higher_is_better=False, range=(0, inf))
_mean = partial(_error, evaluator=ErrorEvaluator)
_score = partial(_entry, higher_is_better=True, range=(-inf, 1))

ENTRIES = (
    _mean("mean_squared_error", functions.mean_squared_error, aliases=("mse",)),
    _mean("root_mean_squared_error", functions.root_mean_squared_error, aliases=("rmse",)),
    _mean("mean_absolute_error", functions.mean_absolute_error, aliases=("mae",)),
    _mean(
        "mean_absolute_percentage_error",
        functions.mean_absolute_percentage_error,
        aliases=("mape",),
    ),
    _mean("mean_squared_log_error", functions.mean_squared_log_error, aliases=("msle",)),
    _mean("root_mean_squared_log_error", functions.root_mean_squared_log_error, aliases=("rmsle",)),
    _error("median_absolute_error", functions.median_absolute_error, state="ordered"),
    _error("max_error", functions.max_error),
    _mean("mean_pinball_loss", functions.mean_pinball_loss),
    _mean("mean_poisson_deviance", functions.mean_poisson_deviance),
    _mean("mean_gamma_deviance", functions.mean_gamma_deviance),
    _mean("mean_tweedie_deviance", functions.mean_tweedie_deviance),
    _score("r2", functions.r2_score),
    _score("explained_variance", functions.explained_variance_score),
    _score("d2_absolute_error_score", functions.d2_absolute_error_score, state="ordered"),
    _score("d2_pinball_score", functions.d2_pinball_score, state="ordered"),
    _score("d2_tweedie_score", functions.d2_tweedie_score),
)
