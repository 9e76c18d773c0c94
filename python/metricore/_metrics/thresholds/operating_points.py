"""Single places on the curve of all thresholds, for `Sweep` and by name."""

from __future__ import annotations

import math
from functools import partial

from metricore._core.errors import check_real
from metricore._core.results import Undefined, undefined
from metricore._metrics.declaration import Sampling
from metricore._metrics.thresholds.family import declare_point, lacking_a_class
from metricore._statistics.ordered.columns import SweepFormula


def precision_at_recall(recall: float) -> SweepFormula:
    return SweepFormula("best", "precision", "recall", low=recall)


def recall_at_precision(precision: float) -> SweepFormula:
    return SweepFormula("best", "recall", "precision", low=precision, if_none=0.0)


def tpr_at_fpr(fpr: float) -> SweepFormula:
    return SweepFormula("best", "recall", "false_positive_rate", high=fpr)


def lacking(formula: SweepFormula) -> Undefined:
    goal = f"{formula.goal} at a given {formula.limited}"
    return undefined(f"y_true lacks a class that {goal} needs. It is nan.")


_BY_POSITIVES = Sampling(rests_on="positives")
_OF_THE_TOP = {
    "checks": {"k": lambda k: check_real("The share", k, 0, 1, "(]")},
    "sampling": _BY_POSITIVES,
}

declare_point(
    "precision_at_recall",
    None,
    "max(precision * (tpr >= k))",
    precision_at_recall,
    lacking(precision_at_recall(1)),
    sampling=_BY_POSITIVES,
)
declare_point(
    "recall_at_precision",
    None,
    "max(tpr * (precision >= k))",
    recall_at_precision,
    lacking(recall_at_precision(1)),
    sampling=_BY_POSITIVES,
)
declare_point("tpr_at_fpr", None, "max(tpr * (fpr <= k))", tpr_at_fpr, lacking(tpr_at_fpr(1)))

EQUAL_ERROR_RATE = SweepFormula("crossing", "false_positive_rate", "rate_sum", 1)
NO_EQUAL_ERROR_RATE = lacking_a_class("The equal error rate")
declare_point(
    "equal_error_rate",
    None,
    "at(fpr, tpr + fpr, 1)",
    EQUAL_ERROR_RATE,
    NO_EQUAL_ERROR_RATE,
    higher_is_better=False,
    aliases=("eer",),
)

_NO_POSITIVES = undefined("y_true has no positive row with weight. It is nan.")
declare_point(
    "best_f1",
    None,
    "max(f1)",
    SweepFormula("best", "f_score"),
    _NO_POSITIVES,
    sampling=_BY_POSITIVES,
)
declare_point(
    "gain",
    None,
    "at(tpr, flagged, k)",
    partial(SweepFormula, "crossing", "recall", "share"),
    _NO_POSITIVES,
    **_OF_THE_TOP,
)
declare_point(
    "lift",
    None,
    "at(tpr, flagged, k) / k",
    partial(SweepFormula, "crossing", "lift", "share"),
    _NO_POSITIVES,
    range=(0, math.inf),
    **_OF_THE_TOP,
)
