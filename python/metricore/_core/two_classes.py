"""Two classes and their scores, in the form that the core takes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from metricore import _metricore
from metricore._core.inputs import Coded, Numbers, as_labels, as_scores, as_weights
from metricore._core.labels import as_pos_label
from metricore._core.positive import Positive, is_evident, raise_for_classes
from metricore._metricore import thresholds as _core
from metricore._metricore.labels import first_two_classes

if TYPE_CHECKING:
    from metricore._metricore.thresholds import CoreRows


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
                self._raise(f"pos_label is {pos_label!r}, which is not among them")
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
        if not is_evident(self.classes):
            self._raise("pos_label does not say which is positive")

    def positive(self, rule: Positive) -> Any:
        try:
            return rule.among(self.classes)
        except ValueError:
            _core.require_two_classes(self.column)  # A third class is the graver fault.
            raise

    def marks(self, pos_label: Any = None) -> Numbers:
        """Whether each row is of the class ``pos_label``, by default the higher one, as bits."""
        column, positive, negative, *_ = self.rows(self.column, None, pos_label)
        return _metricore.named.mark_positives(column, positive, negative)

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

    def _raise(self, fault: str) -> NoReturn:
        _core.require_two_classes(self.column)
        raise_for_classes(self.classes, fault)
