"""``pos_label`` and ``threshold``, applied to each batch before a bounded statistic reads it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.labels import as_classes
from metricore._core.positive import Positive, sorts_first
from metricore._core.results import Result
from metricore._core.soft_targets import require_no_soft_targets
from metricore._core.thresholding import (
    BOTH_CLASSES,
    NumericThreshold,
    decide,
    require_one_threshold,
)
from metricore._core.two_classes import TwoClasses
from metricore._statistics.base import Batch, Need, Statistic
from metricore._statistics.change import Change
from metricore._statistics.classes import (
    NO_CLASSES,
    joined_classes,
    require_column_per_class,
    restored_classes,
    stored_classes,
)
from metricore._statistics.domain import Allowed, Domain
from metricore._statistics.labels.counts import PairCounts
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored.form import Stored, StoredArray


class Decision(NamedTuple):
    #: For a truth and a prediction that say positive or not.
    need: Need
    pos_label: Any
    threshold: NumericThreshold | None
    #: Whether a fraction in the truth would be a soft target, and so must not pass for a class.
    takes_soft_targets: bool = False


class Decided(Statistic):
    """Its parameter is a `Decision`.

    It remembers the two classes, since each batch by itself might have another pair.
    """

    def __init__(self, needs: Sequence[Need], spill: Spill) -> None:
        super().__init__(needs, spill)
        first, pos_label, self._threshold, self._takes_soft_targets = needs[0].parameters
        self._inner: Statistic = first.statistic([need.parameters.need for need in needs], spill)
        self._positive, self._classes = Positive(pos_label, "evident"), NO_CLASSES

    def prepare(self, batch: Batch) -> Change:
        y_true, y_pred, classes = batch.y_true, batch.y_pred, self._classes
        if is_binary := is_one_column(y_true) or self._positive.pos_label is not None:
            require_one_threshold(self._threshold)
            found = TwoClasses(y_true)
            if self._takes_soft_targets:
                require_no_soft_targets(y_true)
            y_true = found.marks(found.positive(self._positive))
            if not {*found.classes} <= {*classes.tolist()}:
                classes = self._joined(as_classes([*dict.fromkeys(found.classes)]))
        decided = batch._replace(y_true=y_true, y_pred=decide(y_pred, self._threshold, is_binary))
        return self._inner.prepare(decided).set(self, _classes=classes)

    def domain(self) -> Domain | None:
        if (domain := self._inner.domain()) is None:
            return None
        if len(self._classes):
            domain = domain._replace(y_true=Allowed.among(self._classes.tolist()))
        if self._threshold is None:
            return domain
        return domain._replace(y_pred=Allowed()) if all(map(domain.y_pred.has, (0, 1))) else None

    def prepare_merge(self, other: Decided) -> Change:
        classes = self._joined(other._classes)
        return self._inner.prepare_merge(other._inner).set(self, _classes=classes)

    def reduce(self, names: Sequence[str]) -> Any:
        return self._inner.reduce(())

    def summary(self, reduced: Any, index: int) -> Result:
        return self._inner.summary(reduced, index)

    def pairs(self, names: Sequence[str]) -> PairCounts | None:
        pairs = self._inner.pairs(())
        return pairs and pairs.among(BOTH_CLASSES)

    @property
    def is_turned(self) -> bool:
        """Whether the positive class sorts before the other."""
        classes = self._classes.tolist()
        return bool(classes) and sorts_first(self._positive.among(classes), classes)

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
            require_column_per_class(classes, 1)
            self._positive.among(classes.tolist())
        return classes
