"""The named metrics that sweep a threshold over scores."""

from __future__ import annotations

from functools import partial

from metricore import _thresholds as functions
from metricore._named.entry import Entry
from metricore._named.native import BinaryEvaluator

_entry = partial(Entry, higher_is_better=True, range=(0, 1), target="classes", state="ordered")
_binary = partial(_entry, input="scores", evaluator=BinaryEvaluator)
_multiclass = partial(_entry, function=functions.roc_auc_score, input="probabilities")

ENTRIES = (
    _binary("roc_auc", functions.roc_auc_score, aliases=("auc",)),
    _binary(
        "average_precision",
        functions.average_precision_score,
        aliases=("ap",),
        undefined_warning=UserWarning,
    ),
    _binary("gini", functions.gini_score, range=(-1, 1)),
    _binary("ks", functions.ks_score),
    _multiclass("roc_auc_ovr", options={"multi_class": "ovr"}),
    _multiclass("roc_auc_ovo", options={"multi_class": "ovo"}),
    _multiclass("roc_auc_ovr_weighted", options={"multi_class": "ovr", "average": "weighted"}),
    _multiclass("roc_auc_ovo_weighted", options={"multi_class": "ovo", "average": "weighted"}),
)
