"""What `ClassScoreSums` asks of a metric: how to sum its rows, and which classes it takes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from metricore._core.binary_target import BinaryTruth, require_column_per_class
from metricore._core.columns import Column
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels
from metricore._core.results import Result, Undefined
from metricore._statistics.domain import Allowed, classes_of_columns

if TYPE_CHECKING:
    from metricore._statistics.bounded import Metadata


class ClassFormula:
    """By default, the columns stand for ``labels``, or else for all classes in sorted order."""

    #: What the metric's function calls its prediction.
    argument = "y_proba"
    #: The result on a single row, if the metric has none there.
    of_one_row: Undefined | None = None

    def __init__(self, labels: Any = None) -> None:
        self.labels = labels

    def compute(self, y_true: Any, y_pred: Any, weights: Any) -> Result:
        """The summary of whole columns."""
        return self.sums(y_true, y_pred, weights, self.labels)

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Result:
        """Those of a batch. ``labels`` are the classes of the columns."""
        raise NotImplementedError

    def summary(self, sums: list[float], metadata: Metadata) -> Result:
        """What `compute` gives, from the sums of all batches."""
        return sums

    def terms(self, metadata: Metadata) -> int:
        """How many sums there are. The second is a weight."""
        return 2

    def classes_in(self, y_true: Column, metadata: Metadata) -> Sequence[Any] | Array:
        """Those of a batch that has one class per row, in increasing order."""
        if metadata.predicted_columns == 1:
            return sorted(BinaryTruth(y_true).classes)
        return Labels(y_true, "y_true").require_classes().classes

    def check_classes(self, classes: Array, metadata: Metadata) -> None:
        """Raise for what further classes cannot fix."""

    def further_truth(self, classes: Array, metadata: Metadata) -> Allowed:
        """What it is sure to take in ``y_true`` after these classes."""
        return classes_of_columns(classes.tolist(), metadata.predicted_columns, self.labels)

    def knows_columns(self, classes: Array, metadata: Metadata) -> bool:
        """Whether a class's column is known without knowing the other classes."""
        return self.labels is not None

    def column_of_lone(self, classes: Array, metadata: Metadata) -> int:
        """In the end, one column has only one class. For most metrics that is an error."""
        require_column_per_class(self.argument, metadata.predicted_columns, len(classes), None)
        raise AssertionError
