"""Which class each column of predictions speaks of."""

from __future__ import annotations

import reprlib
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from metricore._core.errors import warn
from metricore._core.inputs import Coded, Numbers, as_labels
from metricore._core.inputs.arrays import Array, refuse_any
from metricore._core.labels import Labels, as_classes, as_pos_label, describe, numbers_of
from metricore._metricore.labels import first_two_classes

if TYPE_CHECKING:
    from metricore._metricore.labels import LabelCodes

#: For the core: the column, the one or two numbers in it, and the positive one of those, if any.
BinaryTarget: TypeAlias = "tuple[Numbers, list[float], float | None]"


class BinaryTruth:
    """``y_true``, whose first two classes give a `BinaryTarget`. The core refuses a third."""

    __slots__ = ("_column", "_found", "classes")

    def __init__(self, y_true: Any) -> None:
        self._column = column = as_labels(y_true, "y_true")
        low, high = first_two_classes(numbers_of(column))
        self._found = found = [low] if low == high else [low, high]
        self.classes: list[Any] = found
        if isinstance(column, Coded):
            self.classes = [column.values[int(code)] for code in found]
        for value in self.classes:
            if not isinstance(value, int | str) and value not in (0, 1, -1):
                Labels(column, "y_true").require_classes()

    def with_positive(self, positive: Any) -> BinaryTarget:
        """All rows are negative if none is of the class ``positive``."""
        number = self._found[self.classes.index(positive)] if positive in self.classes else None
        return numbers_of(self._column), self._found, number

    def by_pos_label(self, pos_label: Any) -> BinaryTarget:
        """Without ``pos_label``, the greater number is positive, but a lone 0 or -1 is not."""
        if pos_label is not None:
            return self.with_positive(pos_label)
        if isinstance(self.classes[0], str):
            raise ValueError(
                f"y_true holds the strings {reprlib.repr(sorted(self.classes))}, and nothing says "
                "which one y_proba is the probability of. Name it in pos_label."
            )
        return self.with_positive(default_pos_label(self.classes))

    def by_known_pos_label(self, pos_label: Any) -> BinaryTarget:
        """The same, but ``pos_label`` may be absent only where a single class is present."""
        if pos_label is not None and pos_label not in self.classes:
            is_text = isinstance(self.classes[0], str)
            if len(self.classes) == 2 or isinstance(pos_label, str) != is_text:
                classes = reprlib.repr(sorted(self.classes))
                raise ValueError(f"pos_label is {pos_label!r}. Pass a class of y_true: {classes}.")
        return self.by_pos_label(pos_label)

    def by_order(self, listed: Array | None, name: str) -> BinaryTarget:
        """The greater class is positive. ``listed`` is the sorted ``labels``, if given."""
        classes = sorted(self.classes) if listed is None else listed.tolist()
        require_column_per_class(name, 1, len(classes), listed)
        if listed is not None and not all(value in classes for value in self.classes):
            Labels(self._column, "y_true").codes(listed)  # Raises, and names the row.
        return self.with_positive(classes[-1])


def default_pos_label(classes: list[Any]) -> Any:
    return 1 if classes in ([0], [-1]) else max(classes)


def checked_pos_label(pos_label: Any) -> Any:
    return None if pos_label is None else as_pos_label(pos_label)


def distinct_labels(labels: Any) -> Array:
    listed = as_classes(labels)
    if len(set(listed.tolist())) < len(listed):
        raise ValueError("labels names a class more than once. List each class one time.")
    return listed


def require_no_labels(labels: Any) -> None:
    if labels is not None:
        raise ValueError("y_true has a column per class, so labels has no use. Leave it out.")


def sorted_labels(labels: Any) -> tuple[Array, bool]:
    """The distinct ``labels`` in increasing order, and whether they were given just so."""
    given = as_classes(labels)
    if np.all(given[1:] > given[:-1]):
        return given, True
    return Labels(given, "labels").classes, False


def probability_labels(labels: Any) -> Array | None:
    """The classes that the columns of ``y_proba`` stand for, which are always in sorted order."""
    if labels is None:
        return None
    listed, were_sorted = sorted_labels(labels)
    if not were_sorted:
        distinct_labels(labels)  # Increasing labels need no such check.
        warn(
            "labels is not sorted, but the columns of y_proba are read in the sorted order "
            f"{describe(listed)}. Arrange both that way.",
            UserWarning,
        )
    return listed


def require_column_per_class(name: str, columns: int, classes: int, listed: Array | None) -> None:
    """A single column counts for two classes."""
    if classes == max(columns, 2):
        return
    have = f"{name} has predictions for {max(columns, 2)} classes"
    if listed is not None:
        raise ValueError(f"{have}, but labels lists {classes}. Pass one column for each label.")
    if classes < max(columns, 2):
        raise ValueError(f"{have}, but y_true holds only {classes}. List all of them in labels.")
    raise ValueError(f"{have}, but y_true holds {classes}. Pass one column for each class.")


def class_codes(y_true: Any, listed: Array | None, predictions: Numbers, name: str) -> LabelCodes:
    """For each row, the column of ``predictions`` that speaks of its class."""
    if predictions.ndim != 2 or predictions.shape[1] == 0:
        raise ValueError(f"{name} has shape {predictions.shape}. Pass one column for each class.")
    target = Labels(y_true, "y_true").require_classes()
    classes = len(target.classes if listed is None else listed)
    require_column_per_class(name, predictions.shape[1], classes, listed)
    return target.codes(listed)


def indicator(y_true: Numbers | Coded, labels: Any) -> Array:
    """A target that marks the true classes of each row with 1, and the others with 0."""
    require_no_labels(labels)
    if isinstance(y_true, Coded) or y_true.ndim != 2 or 0 in y_true.shape:
        raise ValueError(
            f"y_true has shape {y_true.shape}. Pass one class per row, or a matrix of 0 and 1."
        )
    marks = np.asarray(y_true)
    if marks.dtype.kind != "b":
        advice = "Pass one class per row, or a matrix of 0 and 1."
        refuse_any("y_true", (marks != 0) & (marks != 1), "non-binary", advice)
    return marks


def second_of_two(marks: Array) -> BinaryTarget:
    """An indicator as the target for one column of probabilities."""
    require_column_per_class("y_proba", 1, marks.shape[1], None)
    advice = "With one column of probabilities, mark exactly one of the two classes in each row."
    refuse_any("y_true", marks[:, 0] == marks[:, 1], "ambiguous", advice)
    return BinaryTruth(marks[:, 1]).with_positive(1)
