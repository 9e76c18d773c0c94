"""The named metrics of predicted numbers."""

from __future__ import annotations

from functools import partial
from math import inf

from metricore._metrics import regression as functions
from metricore._named.entry import Entry
from metricore._named.native import ErrorEvaluator
from metricore._named.sampling import Sampling

_entry = partial(Entry, target="numbers", input="values", state="bounded")
_error = partial(_entry, higher_is_better=False, range=(0, inf))
_mean = partial(_error, evaluator=ErrorEvaluator)
_score = partial(_entry, higher_is_better=True, range=(-inf, 1))

ENTRIES = (
    _mean("mean_squared_error", functions.mean_squared_error, "mean((y - p)^2)", aliases=("mse",)),
    _mean(
        "root_mean_squared_error",
        functions.root_mean_squared_error,
        "sqrt(mse)",
        aliases=("rmse",),
        sampling=Sampling(root_of="mse"),
    ),
    _mean(
        "mean_absolute_error", functions.mean_absolute_error, "mean(abs(y - p))", aliases=("mae",)
    ),
    _mean(
        "mean_absolute_percentage_error",
        functions.mean_absolute_percentage_error,
        "mean(abs(y - p) / max(abs(y), eps))",
        aliases=("mape",),
    ),
    _mean(
        "mean_squared_log_error",
        functions.mean_squared_log_error,
        "mean((log(1 + y) - log(1 + p))^2)",
        aliases=("msle",),
    ),
    _mean(
        "root_mean_squared_log_error",
        functions.root_mean_squared_log_error,
        "sqrt(msle)",
        aliases=("rmsle",),
        sampling=Sampling(root_of="msle"),
    ),
    _error(
        "median_absolute_error",
        functions.median_absolute_error,
        "median(abs(y - p))",
        state="ordered",
    ),
    _error(
        "max_error",
        functions.max_error,
        "max(abs(y - p))",
        sampling=Sampling(obstacle="no resample can exceed the largest error that was seen"),
    ),
    _mean(
        "mean_pinball_loss",
        functions.mean_pinball_loss,
        "mean(max(alpha * (y - p), (1 - alpha) * (p - y)))",
    ),
    _mean(
        "mean_poisson_deviance", functions.mean_poisson_deviance, "2 * mean(y * log(y / p) - y + p)"
    ),
    _mean("mean_gamma_deviance", functions.mean_gamma_deviance, "2 * mean(log(p / y) + y / p - 1)"),
    _mean(
        "mean_tweedie_deviance",
        functions.mean_tweedie_deviance,
        "2 * mean(y^a / (a * (a - 1)) - y * p^(a - 1) / (a - 1) + p^a / a)",
    ),
    _score("r2", functions.r2_score, "1 - mse / var(y)"),
    _score("explained_variance", functions.explained_variance_score, "1 - var(y - p) / var(y)"),
    _score(
        "d2_absolute_error_score",
        functions.d2_absolute_error_score,
        "1 - mae / baseline(mae)",
        state="ordered",
    ),
    _score(
        "d2_pinball_score",
        functions.d2_pinball_score,
        "1 - mean_pinball_loss / baseline(mean_pinball_loss)",
        state="ordered",
    ),
    _score(
        "d2_tweedie_score",
        functions.d2_tweedie_score,
        "1 - mean_tweedie_deviance / baseline(mean_tweedie_deviance)",
    ),
)
