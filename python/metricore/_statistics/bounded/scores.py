"""Sums over rows of class scores, where it may be long unknown which class a column stands for.

The columns stand for all classes in sorted order, and one column for the higher of two. So until
the last class has come, each class's rows are summed once for every column that may turn out to be
theirs. After that there is one set of sums, and one pass over each batch.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, as_classes, describe, positions_in
from metricore._metrics.probability.skill import warn_of_too_few_rows
from metricore._named.entry import Column
from metricore._statistics.bounded.base import BoundedState, Outline
from metricore._statistics.bounded.formulas import FORMULAS
from metricore._statistics.bounded.sums import (
    Sums,
    require_finite_weight,
    restored_sums,
    weighed_sums,
)
from metricore._statistics.classes import (
    NO_CLASSES,
    joined_classes,
    refuse_extra_classes,
    restored_classes,
    stored_classes,
)
from metricore._statistics.state import Batch, Stored, StoredArray, require_stored

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric
    from metricore._statistics.spill import Spill

# Beyond this, trying each column costs too much, and classes are taken for column numbers.
_MOST_TRIED_COLUMNS = 64


class ClassSums(NamedTuple):
    classes: Array
    #: The formula's terms, or those for each class and each column that it may have.
    sums: Sums


class ScoreState(BoundedState[ClassSums]):
    """For one metric."""

    def __init__(self, metrics: Sequence[SingleMetric], spill: Spill) -> None:
        super().__init__(metrics, spill)
        self._formula = FORMULAS[metrics[0].entry.name](metrics[0])

    def read(self, batch: Batch, outline: Outline, earlier: ClassSums | None) -> ClassSums:
        classes = NO_CLASSES if earlier is None else earlier.classes
        if outline.true_columns == 1:
            found = self._formula.classes_in(batch.y_true, outline)
            if not (isinstance(found, list) and {*found} <= {*classes.tolist()}):
                classes = self._joined_classes(classes, as_classes(found), outline)
        columns = max(outline.predicted_columns, 2)
        if self._is_settled(classes, outline):
            labels = self._formula.labels
        elif len(classes) == columns:
            labels = classes
        elif columns > _MOST_TRIED_COLUMNS:
            labels = _column_numbers(classes, columns)
        else:
            return ClassSums(classes, self._for_each_column(batch, classes, outline))
        return ClassSums(classes, Sums.of(self._sums(*batch[:3], labels)))

    def joined(self, earlier: ClassSums, later: ClassSums, outline: Outline) -> ClassSums:
        classes = earlier.classes
        if later.classes is not classes:
            classes = self._joined_classes(classes, later.classes, outline)
        ours, theirs = (self._among(part, classes, outline) for part in (earlier, later))
        return ClassSums(classes, ours.plus(theirs))

    def check(self, earlier: ClassSums | None, now: ClassSums, outline: Outline) -> None:
        require_finite_weight(now.sums.rounded[..., 1].sum())

    def finish(self, summary: None, index: int) -> float:
        if self._formula.needs_two_rows and self.held[0].rows < 2:
            warn_of_too_few_rows()
            return math.nan
        return super().finish(summary, index)

    def value(self, summary: ClassSums, outline: Outline, metric: SingleMetric) -> float:
        classes, sums = summary
        count = outline.predicted_columns
        if count > 1 and outline.true_columns == 1 and self._formula.labels is None:
            of_columns = self.declarations.column_classes(classes.tolist(), count)
            places = positions_in(of_columns, classes)
            if self._lacks_classes(classes, outline) and count <= _MOST_TRIED_COLUMNS:
                sums = _in_columns(sums, places)
            elif len(classes) < count:
                _column_numbers(of_columns, count)  # The sums have taken them for that.
        elif self._lacks_classes(classes, outline):
            sums = sums.at((0, self._formula.column_of_lone(classes, outline)))
        return self._formula.finish(sums.value().tolist(), outline)

    def stored(self, summary: ClassSums) -> Stored:
        return Stored({"classes": stored_classes(summary.classes)}, {"sums": summary.sums.stored()})

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> ClassSums:
        classes = self._joined_classes(NO_CLASSES, restored_classes(fields["classes"]), outline)
        require_stored((len(classes) > 0) == (outline.true_columns == 1), "classes are missing")
        columns = max(outline.predicted_columns, 2)
        is_tried = self._lacks_classes(classes, outline) and columns <= _MOST_TRIED_COLUMNS
        shape = (len(classes), columns) if is_tried else ()
        return ClassSums(
            classes, restored_sums(arrays, "sums", *shape, self._formula.terms(outline))
        )

    def _sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Array:
        return weighed_sums(lambda w: self._formula.sums(y_true, y_pred, w, labels), weights)

    def _is_settled(self, classes: Array, outline: Outline) -> bool:
        return outline.true_columns != 1 or self._formula.is_settled(classes, outline)

    def _lacks_classes(self, classes: Array, outline: Outline) -> bool:
        is_short = len(classes) < max(outline.predicted_columns, 2)
        return is_short and not self._is_settled(classes, outline)

    def _joined_classes(self, earlier: Array, later: Array, outline: Outline) -> Array:
        classes = joined_classes(earlier, later)
        if classes is not earlier:
            # Where classes are listed or numbered, the function names the first row of a stray.
            if outline.predicted_columns == 1 or not self._is_settled(classes, outline):
                refuse_extra_classes(classes, outline.predicted_columns)
            self._formula.check_classes(classes, outline)
        return classes

    def _for_each_column(self, batch: Batch, classes: Array, outline: Outline) -> Sums:
        columns = max(outline.predicted_columns, 2)
        numbers = np.arange(columns)
        codes = Labels(batch.y_true, "y_true").codes(classes).to_array()
        # On the whole batch first, so that errors and warnings have its row numbers.
        whole = self._sums(codes, batch.y_pred, batch.sample_weight, numbers)
        sums = np.zeros((len(classes), columns, len(whole)))
        for rank in np.flatnonzero(np.bincount(codes)).tolist():
            rows = slice(None) if len(classes) == 1 else codes == rank
            y_pred, weights = _take(batch.y_pred, rows), _take(batch.sample_weight, rows)
            for column in range(rank, rank + columns - len(classes) + 1):
                is_known = len(classes) == 1 and column == 0
                y_true = np.full(len(y_pred), column, np.uint8)
                sums[rank, column] = (
                    whole if is_known else self._sums(y_true, y_pred, weights, numbers)
                )
        return Sums.of(sums)

    def _among(self, part: ClassSums, classes: Array, outline: Outline) -> Sums:
        """The sums of some rows, in the form that all of ``classes`` call for."""
        if part.classes is classes or not self._lacks_classes(part.classes, outline):
            return part.sums
        columns = max(outline.predicted_columns, 2)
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


def _take(column: Any, rows: Any) -> Any:
    if isinstance(column, Coded):
        return Coded(column.codes[rows], column.values)
    return None if column is None else np.asarray(column)[rows]


def _column_numbers(classes: Array, columns: int) -> Array:
    numbers = np.arange(columns)
    if (is_other := positions_in(numbers, classes) < 0).any():
        raise ValueError(
            f"y_pred has {columns} columns, the first rows lack some classes, and "
            f"{describe(classes[is_other])} in y_true are no column numbers. List the classes of "
            "the columns, as in mc.metric(name, labels=...)."
        )
    return numbers
