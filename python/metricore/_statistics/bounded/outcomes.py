"""The metrics of labels that need four counts for each class, and no table of pairs."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import positions_in
from metricore._metrics.classification.counts import FN, TP, ClassCounts
from metricore._metrics.classification.inputs import SingleLabel, read_single_label, read_targets
from metricore._metrics.classification.multilabel import Multilabel
from metricore._named.entry import Truth
from metricore._statistics.bounded.base import BoundedState, Outline
from metricore._statistics.bounded.sums import Sums, require_finite_weight, restored_sums, weighed
from metricore._statistics.classes import joined_classes, restored_classes, stored_classes
from metricore._statistics.state import Batch, Stored, StoredArray, require_stored

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric

_OF_WHOLE_ROWS = ("accuracy", "zero_one_loss")
_NO_MULTILABEL_FORM = ("balanced_accuracy", "matthews_corrcoef")


class Outcomes(NamedTuple):
    classes: Array
    #: A row for each class, with the columns of `ClassCounts`.
    counts: Sums
    #: The multilabel rows that are right in every label and the others, if a metric asks for them.
    agreement: Sums | None = None

    def among(self, classes: Array) -> Sums:
        if len(classes) == len(self.classes):
            return self.counts
        absent = ClassCounts(self.classes, self.counts.value()).outcomes_of_absent()
        return self.counts.placed(positions_in(classes, self.classes), len(classes), absent)


class _CountedClasses(SingleLabel):
    """What a metric's function takes in place of rows."""

    def __init__(self, outcomes: Outcomes) -> None:
        self._counts = ClassCounts(outcomes.classes, outcomes.counts.value())

    def agreement(self) -> tuple[float, float]:
        outcomes = self._counts.outcomes
        return math.fsum(outcomes[:, TP]), math.fsum(outcomes[:, FN])

    def class_counts(self) -> ClassCounts:
        return self._counts


class _CountedLabels(Multilabel):
    def __init__(self, outcomes: Outcomes) -> None:
        self._outcomes = outcomes

    def agreement(self) -> tuple[float, float]:
        assert self._outcomes.agreement is not None
        right, wrong = self._outcomes.agreement.value().tolist()
        return right, wrong

    def class_counts(self) -> ClassCounts:
        return ClassCounts(self._outcomes.classes, self._outcomes.counts.value(), True)


class OutcomeState(BoundedState[Outcomes]):
    def read(self, batch: Batch, outline: Outline, earlier: Outcomes | None) -> Outcomes:
        is_single = outline.true_columns > 1 and self._has_any(_NO_MULTILABEL_FORM)
        read = read_single_label if is_single else read_targets

        def count(weights: Numbers | None) -> tuple[ClassCounts, Any]:
            targets = read(batch.y_true, batch.y_pred, weights)
            return targets.class_counts(), self._needs_agreement(outline) and targets.agreement()

        (counts, agreement), share = weighed(count, batch.sample_weight)
        return Outcomes(
            counts.classes,
            Sums.of(counts.outcomes * share),
            Sums.of(np.multiply(agreement, share)) if agreement else None,
        )

    def joined(self, earlier: Outcomes, later: Outcomes, outline: Outline) -> Outcomes:
        classes = joined_classes(earlier.classes, later.classes)
        agreement = (
            earlier.agreement and later.agreement and earlier.agreement.plus(later.agreement)
        )
        return Outcomes(classes, earlier.among(classes).plus(later.among(classes)), agreement)

    def check(self, earlier: Outcomes | None, now: Outcomes, outline: Outline) -> None:
        require_finite_weight(sum(now.counts.rounded[0].tolist()))
        # The functions object to the kind of target, which a fourth class no longer changes.
        if earlier is None or min(len(now.classes), 3) > len(earlier.classes):
            for metric in self.metrics:
                with contextlib.suppress(ZeroDivisionError):
                    self.value(now, outline, metric)

    def value(self, summary: Outcomes, outline: Outline, metric: SingleMetric) -> float:
        counted: Any = (_CountedLabels if outline.true_columns > 1 else _CountedClasses)(summary)
        return metric.entry.compute(Truth(counted), None)

    def stored(self, summary: Outcomes) -> Stored:
        arrays = {"outcomes": summary.counts.stored()}
        if summary.agreement is not None:
            arrays["agreement"] = summary.agreement.stored()
        return Stored({"classes": stored_classes(summary.classes)}, arrays)

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> Outcomes:
        classes = restored_classes(fields["classes"])
        counts = restored_sums(arrays, "outcomes", len(classes), 4)
        require_stored(len(classes) and np.isfinite(counts.value()).all(), "outcomes are no counts")
        if outline.true_columns > 1:
            is_numbered = len(classes) == outline.true_columns and classes[0] == 0
            require_stored(is_numbered and classes[-1] == len(classes) - 1, "labels are no columns")
        has_agreement = self._needs_agreement(outline)
        agreement = restored_sums(arrays, "agreement", 2) if has_agreement else None
        return Outcomes(classes, counts, agreement)

    def _needs_agreement(self, outline: Outline) -> bool:
        return outline.true_columns > 1 and self._has_any(_OF_WHOLE_ROWS)

    def _has_any(self, names: tuple[str, ...]) -> bool:
        return any(metric.entry.name in names for metric in self.metrics)
