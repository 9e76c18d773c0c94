"""Four counts for each class, which serve most metrics of labels without a table of pairs."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from metricore._core.columns import Truth, check_columns
from metricore._core.inputs import Numbers, as_labels
from metricore._core.results import Result
from metricore._statistics.base import Batch, Need
from metricore._statistics.bounded import BoundedStatistic, Metadata
from metricore._statistics.classes import restored_classes, stored_classes
from metricore._statistics.domain import MARKS, WHOLE, Allowed, Domain
from metricore._statistics.labels.cells import Cells, flattened, stacked
from metricore._statistics.labels.counts import FN, TP, ClassCounts, PairCounts
from metricore._statistics.labels.multilabel import Multilabel
from metricore._statistics.labels.outcomes import MOST_PAIRED_CLASSES, Outcomes
from metricore._statistics.labels.single_label import SingleLabel, read_single_label, read_targets
from metricore._statistics.stored.form import Stored, StoredArray, require_stored
from metricore._statistics.sums.compensated import (
    Sums,
    require_finite_weight,
    restored_sums,
    weighed,
)

#: The summary to give. "agreement" is the totals of the rows that are right in every label and of
#: the others. "errors" is that too, but `ClassCounts` where a row has several labels. The rest are
#: `ClassCounts`: of any target, of one with one class per row, and of ``y_true`` against itself.
Wanted: TypeAlias = Literal["agreement", "errors", "classes", "single_label", "truth"]


class ClassCounter(BoundedStatistic[Outcomes]):
    """Its parameter is `Wanted`. It validates the summary so far."""

    takes_pooled_rows = True
    #: Only an accumulator is asked for its confusion matrix, and sets this.
    keeps_cells = False

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> Result:
        wanted = need.parameters
        targets = _targets([wanted], truth.y_true, y_pred, truth.sample_weight)
        is_by_row = _is_by_row(wanted, isinstance(targets, Multilabel))
        return targets.agreement() if is_by_row else targets.class_counts()

    def read(self, batch: Batch, metadata: Metadata, earlier: Outcomes | None) -> Outcomes:
        wanted = [need.parameters for need in self.needs]
        wants_cells = self.keeps_cells and (earlier is None or earlier.has_cells)

        def count(weights: Numbers | None) -> tuple[ClassCounts, Any, Any]:
            targets = _targets(wanted, batch.y_true, batch.y_pred, weights)
            if isinstance(targets, SingleLabel) and wants_cells and earlier and earlier.cells:
                # There are three classes or more, so one pass counts the cells, and they the rest.
                pairs = targets.pair_counts()
                (y_true, totals, _), y_pred = pairs.pooled()
                return read_single_label(y_true, y_pred, totals).class_counts(), None, pairs
            counts = targets.class_counts()
            if isinstance(targets, Multilabel):
                return counts, "agreement" in wanted and targets.agreement(), None
            has_cells = wants_cells and 2 < len(counts.classes) <= MOST_PAIRED_CLASSES
            return counts, None, has_cells and targets.pair_counts()

        (counts, agreement, pairs), share = weighed(count, batch.sample_weight)
        return Outcomes(
            counts.classes,
            Sums.of(counts.outcomes * share),
            Sums.of(np.multiply(agreement, share)) if agreement else None,
            (Cells.of(pairs, share),) if pairs else (),
        )

    def domain(self) -> Domain:
        metadata, held = self.held
        if metadata.true_columns > 1:
            return Domain(MARKS, MARKS)
        # Up to the third, a new class may be one that a metric objects to.
        labels = WHOLE if len(held.classes) > 2 else Allowed.among(held.classes.tolist())
        return Domain(labels, Allowed() if self.needs[0].parameters == "truth" else labels)

    @property
    def entries(self) -> int:
        return self.held[1].counts.rounded.size

    def joined(self, earlier: Outcomes, later: Outcomes, metadata: Metadata) -> Outcomes:
        both = earlier.plus(later)
        is_paired = self.keeps_cells and 2 < len(both.classes) <= MOST_PAIRED_CLASSES
        if is_paired and metadata.true_columns == 1 and earlier.has_cells and later.has_cells:
            return both._replace(cells=stacked(earlier.layers(), later.layers()))
        return both

    def check(self, earlier: Outcomes | None, now: Outcomes, metadata: Metadata) -> None:
        require_finite_weight(now.weight)
        # Metrics object to the kind of target, which a fourth class no longer changes.
        if earlier is None or min(len(now.classes), 3) > len(earlier.classes):
            for need in self.needs:
                if need.validate:
                    with contextlib.suppress(ZeroDivisionError):
                        need.validate(self.summarize(now, metadata, need, ()))

    def reduce(self, names: Sequence[str]) -> Sequence[str]:
        metadata, held = self.held
        with np.errstate(all="ignore"):
            self._held = metadata, held.complete()
        return names

    def summarize(self, held: Outcomes, metadata: Metadata, need: Need, names: Any) -> Result:
        outcomes, is_multilabel = held.counts.value(), metadata.true_columns > 1
        if not _is_by_row(need.parameters, is_multilabel):
            return ClassCounts(held.classes, outcomes, is_multilabel)
        if held.agreement is not None:
            return tuple(held.agreement.value().tolist())
        return math.fsum(outcomes[:, TP]), math.fsum(outcomes[:, FN])

    def pairs(self, names: Sequence[str]) -> PairCounts | None:
        metadata, held = self.held
        layers = held.layers() if metadata.true_columns == 1 else ()
        return flattened(layers).pairs() if layers else None

    def stored(self, held: Outcomes) -> Stored:
        held = held.complete()
        fields, arrays = flattened(held.cells).stored() if held.cells else Stored({})
        arrays = {"outcomes": held.counts.stored(), **arrays}
        if held.agreement is not None:
            arrays["agreement"] = held.agreement.stored()
        return Stored({"classes": stored_classes(held.classes), **fields}, arrays)

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], metadata: Metadata
    ) -> Outcomes:
        classes = restored_classes(fields["classes"])
        counts = restored_sums(arrays, "outcomes", len(classes), 4)
        require_stored(len(classes) and np.isfinite(counts.value()).all(), "outcomes are no counts")
        agreement = None
        if metadata.true_columns > 1:
            is_numbered = len(classes) == metadata.true_columns and classes[0] == 0
            require_stored(is_numbered and classes[-1] == len(classes) - 1, "labels are no columns")
            if any(need.parameters == "agreement" for need in self.needs):
                agreement = restored_sums(arrays, "agreement", 2)
        cells = (Cells.restored(fields, arrays),) if "places" in arrays else ()
        return Outcomes(classes, counts, agreement, cells)


def _targets(
    wanted: list[Wanted], y_true: Any, y_pred: Any, weights: Any
) -> SingleLabel | Multilabel:
    if wanted[0] == "truth":
        check_columns(as_labels(y_true, "y_true"), as_labels(y_pred, "y_pred"))
        return read_single_label(y_true, y_true, weights)
    return (read_single_label if "single_label" in wanted else read_targets)(
        y_true, y_pred, weights
    )


def _is_by_row(wanted: Wanted, is_multilabel: bool) -> bool:
    return wanted == "agreement" or (wanted == "errors" and not is_multilabel)
