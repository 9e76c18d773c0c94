"""``pos_label`` and ``threshold``, settled for each batch before another state reads it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from metricore._core.inputs import as_labels
from metricore._core.inputs.arrays import Array
from metricore._core.labels import as_classes
from metricore._named.decisions import BOTH_CLASSES
from metricore._named.entry import Truth
from metricore._named.metric import SingleMetric
from metricore._named.planner import Planner
from metricore._statistics.bounded.recipes import plain_recipe
from metricore._statistics.classes import (
    NO_CLASSES,
    joined_classes,
    refuse_extra_classes,
    restored_classes,
    stored_classes,
)
from metricore._statistics.state import Batch, Change, State, Stored, StoredArray

if TYPE_CHECKING:
    from metricore._statistics.spill import Spill


def needs_deciding(metric: SingleMetric) -> bool:
    return metric.pos_label is not None or metric.threshold not in (None, "argmax")


def once_decided(metric: SingleMetric) -> SingleMetric:
    """The same metric, for a truth and a prediction that say positive or not."""
    options = {k: v for k, v in metric.options.items() if k not in ("pos_label", "threshold")}
    if "labels" in metric.entry.parameters and "average" not in metric.entry.parameters:
        options["labels"] = BOTH_CLASSES
    return SingleMetric(metric.name, options)


class DecidedState(State):
    """It remembers the two classes, since each batch by itself might have another pair."""

    def __init__(self, metrics: Sequence[SingleMetric], spill: Spill) -> None:
        super().__init__(metrics, spill)
        decided = [once_decided(metric) for metric in metrics]
        self._inner, self._classes = plain_recipe(decided[0]).state(decided, spill), NO_CLASSES

    def prepare(self, batch: Batch) -> Change:
        planner = Planner(batch.truth)
        (task,) = planner.plan(self.metrics[:1])
        found = NO_CLASSES
        if task.decisions.is_binary and not {*planner.first_two.classes} <= {
            *self._classes.tolist()
        }:
            found = as_classes([*dict.fromkeys(planner.first_two.classes)])
        decided = batch._replace(y_true=task.truth.y_true, y_pred=task.decisions.of(batch.y_pred))
        return self._with_classes(self._joined(found), self._inner.prepare(decided))

    def prepare_merge(self, other: DecidedState) -> Change:
        classes = self._joined(other._classes)
        return self._with_classes(classes, self._inner.prepare_merge(other._inner))

    def summarize(self) -> Any:
        return self._inner.summarize()

    def finish(self, summary: Any, index: int) -> float:
        return self._inner.finish(summary, index)

    def store(self) -> Stored:
        fields, arrays = self._inner.store()
        return Stored({**fields, "decided_classes": stored_classes(self._classes)}, arrays)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        self._classes = self._joined(restored_classes(fields["decided_classes"]))
        self._inner.restore(fields, arrays)

    def close(self) -> None:
        self._inner.close()

    def _joined(self, found: Array) -> Array:
        classes = joined_classes(self._classes, found)
        if classes is not self._classes:
            refuse_extra_classes(classes, 1)
            # A row of each class is refused just where all rows would be.
            Planner(Truth(as_labels(classes, "y_true"))).plan(self.metrics[:1])
        return classes

    def _with_classes(self, classes: Array, change: Change) -> Change:
        return change.set(self, _classes=classes)
