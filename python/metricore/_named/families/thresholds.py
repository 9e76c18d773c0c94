"""The named metrics that sweep a threshold over scores."""

from __future__ import annotations

from functools import partial
from typing import Any

from metricore._metrics import thresholds as functions
from metricore._named.entry import Entry
from metricore._named.native import BinaryEvaluator
from metricore._named.sampling import Sampling

_entry = partial(Entry, higher_is_better=True, range=(0, 1), target="classes", state="ordered")
_binary = partial(_entry, input="scores", evaluator=BinaryEvaluator)

_OF_ROC_AUC: dict[str, Any] = {"takes_indicators": True, "has_sklearns_precision": True}
_AUC = Sampling(swept="roc_auc", rests_on="classes")


def _multiclass(name: str, formula: str, **options: str) -> Entry:
    sampling = Sampling(rests_on="classes")
    return _entry(
        name,
        functions.roc_auc_score,
        formula,
        input="probabilities",
        options=options,
        sampling=sampling,
        **_OF_ROC_AUC,
    )


def _gini_from_auc(auc: float) -> float:
    return 2 * auc - 1


ENTRIES = (
    _binary(
        "roc_auc",
        functions.roc_auc_score,
        "mean(s_pos > s_neg) + mean(s_pos == s_neg) / 2",
        aliases=("auc",),
        sampling=_AUC,
        **_OF_ROC_AUC,
    ),
    _binary(
        "average_precision",
        functions.average_precision_score,
        "sum(rise(tpr) * precision)",
        aliases=("ap",),
        takes_indicators=True,
        undefined_warning=UserWarning,
        sampling=Sampling(swept="average_precision", rests_on="positives"),
    ),
    _binary(
        "gini",
        functions.gini_score,
        "2 * roc_auc - 1",
        range=(-1, 1),
        sampling=_AUC._replace(rescale=_gini_from_auc),
    ),
    _binary(
        "ks",
        functions.ks_score,
        "max(abs(tpr - fpr))",
        sampling=Sampling(swept="ks", rests_on="classes", runs_high=True),
    ),
    _multiclass("roc_auc_ovr", "mean(class_auc)", multi_class="ovr"),
    _multiclass("roc_auc_ovo", "mean(pair_auc)", multi_class="ovo"),
    _multiclass(
        "roc_auc_ovr_weighted",
        "sum(rows * class_auc) / sum(rows)",
        multi_class="ovr",
        average="weighted",
    ),
    _multiclass(
        "roc_auc_ovo_weighted",
        "sum(pair_rows * pair_auc) / sum(pair_rows)",
        multi_class="ovo",
        average="weighted",
    ),
)
