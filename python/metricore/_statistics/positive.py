"""Refuses classes on which the metrics of one accumulator would take different ones as positive."""

from __future__ import annotations

from collections.abc import Sequence

from metricore._core.inputs import as_labels
from metricore._core.inputs.arrays import Array
from metricore._core.labels import as_classes
from metricore._metrics.thresholds.rows import TwoClasses
from metricore._named.entry import Truth
from metricore._named.metric import SingleMetric
from metricore._named.planner import Planner
from metricore._statistics.classes import NO_CLASSES, joined_classes
from metricore._statistics.state import Batch, Change


class OnePositiveClass:
    """With the classes 1 and 2, F1 takes 1 as positive and AUC takes 2."""

    def __init__(self, metrics: Sequence[SingleMetric]) -> None:
        self._metrics, self.classes = metrics, NO_CLASSES
        self._can_differ = len({metric.default_positive for metric in metrics} - {None}) > 1

    def prepare(self, batch: Batch) -> Change:
        is_binary = batch.y_true.ndim == 1 and batch.y_pred.shape[1:] in ((), (1,))
        if not (self._can_differ and len(self.classes) < 2 and is_binary and len(batch.y_true)):
            return Change()
        return self.prepare_classes(as_classes([*dict.fromkeys(TwoClasses(batch.y_true).classes)]))

    def prepare_classes(self, found: Array) -> Change:
        classes = joined_classes(self.classes, found)
        if len(classes) == 2:
            Planner(Truth(as_labels(classes, "y_true"))).require_one_positive_class(self._metrics)
        return Change().set(self, classes=classes)
