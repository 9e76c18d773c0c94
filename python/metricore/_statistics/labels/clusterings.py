"""Counting the rows that two clusterings share."""

from __future__ import annotations

from typing import Any

from metricore._core.inputs import Coded, Numbers, as_labels
from metricore._core.labels import numbers_of
from metricore._core.results import Diagnostic, Result, diagnosed
from metricore._metricore import clustering as _core


def as_labeling(values: Any, name: str) -> Numbers | Coded:
    labels = as_labels(values, name)
    if labels.ndim != 1:
        raise ValueError(f"{name} has shape {labels.shape}. Pass a flat array, one label per row.")
    return labels


def count_clusters(labels_true: Any, labels_pred: Any) -> Result:
    """The core's contingency table."""
    true, predicted = (
        as_labeling(labels_true, "labels_true"),
        as_labeling(labels_pred, "labels_pred"),
    )
    return with_fractions(*_core.contingency_of_labels(numbers_of(true), numbers_of(predicted)))


def with_fractions(table: _core.Contingency, in_true: bool, in_pred: bool) -> Result:
    if not (in_true or in_pred):
        return table
    text = (
        f"{'labels_true' if in_true else 'labels_pred'} holds fractions, and each distinct value "
        "counts as a cluster of its own. Pass cluster labels rather than scores."
    )
    return diagnosed(table, Diagnostic(text))
