"""Two classes as the target of one column of probabilities or margins."""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from typing import Any, TypeAlias

from metricore._core.inputs import Coded, Numbers, as_labels
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, numbers_of
from metricore._metricore.labels import first_two_classes

#: For the core: the column, the one or two numbers in it, and the positive one of those, if any.
BinaryTarget: TypeAlias = "tuple[Numbers, list[float], float | None]"


class BinaryTruth:
    """``y_true``, whose first two classes give a `BinaryTarget`. The core rejects a third."""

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
        return self.with_positive(higher_class(self.classes))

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


def higher_class(classes: Sequence[Any]) -> Any:
    """As in scikit-learn's Brier score, even a lone class is positive, unless it is 0 or -1."""
    return 1 if {*classes} in ({0}, {-1}) else max(classes)
