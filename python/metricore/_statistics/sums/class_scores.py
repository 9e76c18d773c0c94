"""Sums over rows of class scores, where it may be long unknown which class a column stands for.

The columns stand for all classes in sorted order, and one column for the higher of two. So until
the last class has come, each class's rows are summed once for every column that may turn out to be
theirs. After that there is one set of sums, and one pass over each batch.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore._core.class_columns import sorted_column_classes
from metricore._core.columns import Column, Truth, rows_at
from metricore._core.inputs import Numbers, as_weights
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, as_classes, describe, positions_in
from metricore._core.results import Result, diagnosed, separated, then
from metricore._statistics.base import Batch, Need
from metricore._statistics.bounded import BoundedStatistic, Metadata
from metricore._statistics.classes import (
    NO_CLASSES,
    joined_classes,
    require_column_per_class,
    restored_classes,
    stored_classes,
)
from metricore._statistics.domain import Domain
from metricore._statistics.stored.form import Stored, StoredArray, require_stored
from metricore._statistics.sums.compensated import (
    Sums,
    require_finite_weight,
    restored_sums,
    weighed_sums,
)
from metricore._statistics.sums.formula import ClassFormula

if TYPE_CHECKING:
    from metricore._statistics.store.spill import Spill

# Beyond this, trying each column costs too much, and classes are taken for column numbers.
_MOST_TRIED_COLUMNS = 64


class ClassSums(NamedTuple):
    classes: Array
    #: The formula's terms, or those for each class and each column that it may have.
    sums: Sums


class ClassScoreSums(BoundedStatistic[ClassSums]):
    """For one need, whose parameter is a `ClassFormula`."""

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> Result:
        return need.parameters.compute(truth.y_true, y_pred, as_weights(truth.sample_weight))

    def __init__(self, needs: Sequence[Need], spill: Spill) -> None:
        super().__init__(needs, spill)
        self._formula: ClassFormula = needs[0].parameters

    def read(self, batch: Batch, metadata: Metadata, earlier: ClassSums | None) -> Result:
        classes = NO_CLASSES if earlier is None else earlier.classes
        if metadata.true_columns == 1:
            found = self._formula.classes_in(batch.y_true, metadata)
            if not (isinstance(found, list) and {*found} <= {*classes.tolist()}):
                classes = self._joined_classes(classes, as_classes(found), metadata)
        columns = max(metadata.predicted_columns, 2)
        if self._knows_columns(classes, metadata):
            labels = self._formula.labels
        elif len(classes) == columns:
            labels = classes
        elif columns > _MOST_TRIED_COLUMNS:
            labels = _column_numbers(classes, columns)
        else:
            return then(
                self._for_each_column(batch, classes, metadata), partial(ClassSums, classes)
            )
        return then(self._sums(*batch[:3], labels), partial(ClassSums, classes))

    def domain(self) -> Domain | None:
        metadata, (classes, _) = self.held
        if metadata.true_columns != 1:
            return None
        return Domain(self._formula.further_truth(classes, metadata))

    def joined(self, earlier: ClassSums, later: ClassSums, metadata: Metadata) -> ClassSums:
        classes = earlier.classes
        if later.classes is not classes:
            classes = self._joined_classes(classes, later.classes, metadata)
        ours, theirs = (self._among(part, classes, metadata) for part in (earlier, later))
        return ClassSums(classes, ours.plus(theirs))

    def check(self, earlier: ClassSums | None, now: ClassSums, metadata: Metadata) -> None:
        require_finite_weight(now.sums.rounded[..., 1].sum())

    def summary(self, reduced: Sequence[str], index: int) -> Result:
        return (self.held[0].rows < 2 and self._formula.of_one_row) or super().summary(
            reduced, index
        )

    def summarize(self, held: ClassSums, metadata: Metadata, need: Need, names: Any) -> Result:
        classes, sums = held
        count = metadata.predicted_columns
        if count > 1 and metadata.true_columns == 1 and self._formula.labels is None:
            of_columns = sorted_column_classes(classes.tolist(), count, names)
            places = positions_in(of_columns, classes)
            if self._lacks_classes(classes, metadata) and count <= _MOST_TRIED_COLUMNS:
                sums = _in_columns(sums, places)
            elif len(classes) < count:
                _column_numbers(of_columns, count)  # The sums have taken them for that.
        elif self._lacks_classes(classes, metadata):
            sums = sums.at((0, self._formula.column_of_lone(classes, metadata)))
        return self._formula.summary(sums.value().tolist(), metadata)

    def stored(self, held: ClassSums) -> Stored:
        return Stored({"classes": stored_classes(held.classes)}, {"sums": held.sums.stored()})

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], metadata: Metadata
    ) -> ClassSums:
        classes = self._joined_classes(NO_CLASSES, restored_classes(fields["classes"]), metadata)
        require_stored((len(classes) > 0) == (metadata.true_columns == 1), "classes are missing")
        columns = max(metadata.predicted_columns, 2)
        is_tried = self._lacks_classes(classes, metadata) and columns <= _MOST_TRIED_COLUMNS
        shape = (len(classes), columns) if is_tried else ()
        return ClassSums(
            classes, restored_sums(arrays, "sums", *shape, self._formula.terms(metadata))
        )

    def _sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Result:
        return weighed_sums(lambda w: self._formula.sums(y_true, y_pred, w, labels), weights)

    def _knows_columns(self, classes: Array, metadata: Metadata) -> bool:
        return metadata.true_columns != 1 or self._formula.knows_columns(classes, metadata)

    def _lacks_classes(self, classes: Array, metadata: Metadata) -> bool:
        is_short = len(classes) < max(metadata.predicted_columns, 2)
        return is_short and not self._knows_columns(classes, metadata)

    def _joined_classes(self, earlier: Array, later: Array, metadata: Metadata) -> Array:
        classes = joined_classes(earlier, later)
        if classes is not earlier:
            # Where classes are listed or numbered, the function names the first row of a stray.
            if metadata.predicted_columns == 1 or not self._knows_columns(classes, metadata):
                require_column_per_class(classes, metadata.predicted_columns)
            self._formula.check_classes(classes, metadata)
        return classes

    def _for_each_column(self, batch: Batch, classes: Array, metadata: Metadata) -> Result:
        columns = max(metadata.predicted_columns, 2)
        numbers = np.arange(columns)
        codes = Labels(batch.y_true, "y_true").codes(classes).to_array()
        # On the whole batch first, so that errors and diagnostics have its row numbers.
        whole, diagnostics = separated(self._sums(codes, *batch[1:3], numbers))
        sums = np.zeros((len(classes), columns, *whole.shape))
        for rank in np.flatnonzero(np.bincount(codes)).tolist():
            rows = slice(None) if len(classes) == 1 else codes == rank
            y_pred, weights = rows_at(batch.y_pred, rows), rows_at(batch.sample_weight, rows)
            for column in range(rank, rank + columns - len(classes) + 1):
                is_known = len(classes) == 1 and column == 0
                y_true = np.full(len(y_pred), column, np.uint8)
                own = whole if is_known else self._sums(y_true, y_pred, weights, numbers)
                sums[rank, column] = separated(own)[0].rounded
        return diagnosed(Sums.of(sums), *diagnostics)

    def _among(self, part: ClassSums, classes: Array, metadata: Metadata) -> Sums:
        """The sums of some rows, in the form that all of ``classes`` call for."""
        if part.classes is classes or not self._lacks_classes(part.classes, metadata):
            return part.sums
        columns = max(metadata.predicted_columns, 2)
        if columns > _MOST_TRIED_COLUMNS:
            _column_numbers(classes, columns)
            return part.sums
        places = positions_in(classes, part.classes)
        if len(classes) < columns:
            return part.sums.placed(places, len(classes))
        return _in_columns(part.sums, places)


def _in_columns(tried: Sums, places: Array) -> Sums:
    """The total, once the column of each class is known."""
    return functools.reduce(Sums.plus, map(tried.at, enumerate(places.tolist())))


def _column_numbers(classes: Array, columns: int) -> Array:
    numbers = np.arange(columns)
    if (is_other := positions_in(numbers, classes) < 0).any():
        raise ValueError(
            f"y_pred has {columns} columns, the first rows lack some classes, and "
            f"{describe(classes[is_other])} in y_true are no column numbers. List the classes of "
            "the columns, as in mc.metric(name, labels=...)."
        )
    return numbers
