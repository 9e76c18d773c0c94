"""Which class is the positive one, and the rows in the form that the core takes."""

from __future__ import annotations

from typing import Any, NoReturn, TypeAlias

import numpy as np

from metricore._core.errors import warn
from metricore._core.inputs import Coded, Numbers, as_labels, as_scores, as_weights
from metricore._core.labels import as_pos_label
from metricore._metricore import thresholds as _core
from metricore._metricore.labels import first_two_classes

#: Labels, the positive one (None if no row has it), the negative one, whether any further class is
#: negative too, scores, and weights.
CoreRows: TypeAlias = "tuple[Numbers, float | None, float, bool, Numbers, Numbers | None]"


class TwoClasses:
    """A column of labels, and up to two of its classes. The core notices any third as it reads."""

    __slots__ = ("_codes", "_values", "classes", "column")

    def __init__(self, y_true: Any) -> None:
        labels = as_labels(y_true, "y_true")
        if isinstance(labels, Coded):
            if labels.values and isinstance(labels.values[0], bytes):
                raise TypeError("y_true holds bytes. Decode them to strings, or pass integers.")
            self.column: Numbers = labels.codes
            self._values: list[Any] | None = labels.values
            found = sorted(map(int, first_two_classes(labels.codes)), key=labels.values.__getitem__)
            self._codes: tuple[float, float] = (found[0], found[1])
            #: The lower and the higher one, or the same twice.
            self.classes: tuple[Any, Any] = (labels.values[found[0]], labels.values[found[1]])
        else:
            self.column = labels
            self._values = None
            self.classes = self._codes = first_two_classes(labels)

    def rows(self, y_score: Any, sample_weight: Any, pos_label: Any = None) -> CoreRows:
        """``pos_label`` is one of the two classes; by default the higher, or a lone class 1."""
        low, high = self._codes
        positive: float | None = high
        if pos_label is None:
            if low == high and self.classes[0] != 1:
                positive = None
        elif (pos_label := as_pos_label(pos_label)) == self.classes[0]:
            positive, low = low, high
        elif pos_label != self.classes[1]:
            if low != high:
                self._refuse(f"pos_label is {pos_label!r}, which is not among them")
            positive = None
        return self._rows(positive, low, False, y_score, sample_weight)

    def rows_against_the_rest(self, y_score: Any, sample_weight: Any, pos_label: Any) -> CoreRows:
        """``pos_label`` against all other classes, however many."""
        low, high = self._codes
        if (pos_label := as_pos_label(pos_label)) == self.classes[0]:
            return self._rows(low, high, True, y_score, sample_weight)
        positive = high if pos_label == self.classes[1] else self._code_of(pos_label)
        return self._rows(positive, low, True, y_score, sample_weight)

    def require_evident_positive(self) -> None:
        if {*self.classes} not in ({0, 1}, {-1, 1}, {0}, {-1}, {1}):
            self._refuse("pos_label does not say which is positive")

    def _rows(
        self, positive: float | None, negative: float, has_rest: bool, y_score: Any, weights: Any
    ) -> CoreRows:
        scores = as_scores(y_score, "y_score")
        ordered = scores.codes if isinstance(scores, Coded) else scores
        return self.column, positive, negative, has_rest, ordered, as_weights(weights)

    def _code_of(self, label: Any) -> float | None:
        """What a row of this class would hold, or None if the column cannot hold it."""
        if self._values is not None:
            return self._values.index(label) if label in self._values else None
        try:
            with np.errstate(all="ignore"):
                held: float = self.column.dtype.type(label).item()
        except (OverflowError, TypeError, ValueError):
            return None
        return held if held == label else None

    def _refuse(self, fault: str) -> NoReturn:
        _core.require_two_classes(self.column)
        classes = list(dict.fromkeys(self.classes))
        raise ValueError(f"y_true has the classes {classes}, and {fault}. Set it to one of them.")


def needing_both_classes(value: float, metric: str) -> float:
    """Passes on a value of the core's, which is nan where a class is missing."""
    if value != value:
        warn(f"{metric} needs both classes, and y_true has only one with weight. It is nan.")
    return value


def needing_positives(average_precision: float) -> float:
    if average_precision != average_precision:
        warn("y_true has no positive row with weight, so average precision is 0.", UserWarning)
        return 0.0
    return average_precision
