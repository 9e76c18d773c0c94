"""The named metrics of probabilities and margins."""

from __future__ import annotations

from functools import partial, wraps
from math import inf, log
from typing import Any

from metricore._core.inputs import as_labels, as_numbers
from metricore._core.inputs.arrays import is_one_column
from metricore._metrics import probability as functions
from metricore._metrics.probability.targets import BinaryTruth
from metricore._named.entry import Entry
from metricore._named.native import BinaryEvaluator
from metricore._named.sampling import Sampling

_entry = partial(Entry, target="classes", input="probabilities", state="bounded")
_loss = partial(_entry, higher_is_better=False, range=(0, inf))
_score = partial(_entry, higher_is_better=True, range=(-inf, 1))
_ANY_COLUMNS: dict[str, Any] = {"takes_indicators": True, "takes_two_columns": True}
_OF_SKLEARN = _ANY_COLUMNS | {"has_sklearns_precision": True}
_BY_CLASS = Sampling(rests_on="classes")


@wraps(functions.hinge_loss)
def _hinge_loss(y_true: Any, y_pred: Any, **options: Any) -> float:
    """Where all rows are of the class 1, scikit-learn takes them for negative."""
    y_true, y_pred = as_labels(y_true, "y_true"), as_numbers(y_pred, "pred_decision")
    is_binary = is_one_column(y_true) and is_one_column(y_pred) and options.get("labels") is None
    if is_binary and BinaryTruth(y_true).classes == [1]:
        options["labels"] = [-1, 1]
    return functions.hinge_loss(y_true, y_pred, **options)


ENTRIES = (
    _loss(
        "log_loss",
        functions.log_loss,
        "-mean(log(p_true))",
        aliases=("logloss",),
        evaluator=BinaryEvaluator,
        sampling=Sampling("log_loss", border_loss=log(2)),
        **_OF_SKLEARN,
    ),
    _loss(
        "brier_score",
        functions.brier_score_loss,
        "mean((y - p)^2)",
        range=(0, 2),
        aliases=("brier",),
        evaluator=BinaryEvaluator,
        sampling=Sampling("brier_score", border_loss=0.25),
        **_OF_SKLEARN,
    ),
    _loss(
        "normalized_entropy",
        functions.normalized_entropy,
        "log_loss / baseline(log_loss)",
        sampling=_BY_CLASS,
        **_ANY_COLUMNS,
    ),
    _loss(
        "calibration_error",
        functions.calibration_error,
        "sum(bin_share * abs(bin_p - bin_y))",
        range=(0, 1),
        aliases=("ece",),
        ordered_with=("strategy", "quantile"),
        sampling=Sampling(runs_high=True),
    ),
    # It is best at 1, so it has no direction.
    _entry(
        "calibration_ratio",
        functions.calibration_ratio,
        "sum(p) / sum(y)",
        None,
        (0, inf),
        sampling=_BY_CLASS,
    ),
    _score(
        "d2_log_loss_score",
        functions.d2_log_loss_score,
        "1 - log_loss / baseline(log_loss)",
        **_OF_SKLEARN,
    ),
    _score(
        "d2_brier_score",
        functions.d2_brier_score,
        "1 - brier_score / baseline(brier_score)",
        **_OF_SKLEARN,
    ),
    _loss(
        "hinge_loss",
        _hinge_loss,
        "mean(max(0, 1 - margin))",
        input="raw_scores",
        sampling=Sampling("hinge_loss", border_loss=1),
    ),
    _score(
        "top_k_accuracy",
        functions.top_k_accuracy_score,
        "mean(true_rank <= k)",
        range=(0, 1),
        input="scores",
        cutoff="k",
        undefined_warning=None,
        sampling=Sampling("top_k", is_proportion=True),
    ),
)
