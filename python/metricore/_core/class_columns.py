"""Which class each column of a model stands for: the one rule for named metrics and tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from metricore._core.columns import Column, Truth, columns_at
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.column_names import classes_in_names
from metricore._core.keywords import keyword
from metricore._core.labels import as_classes, describe

# The usual marks of a row to ignore. 255 is one where it cannot be a column, or a mask's "on".
_PADDING = (-9999, -999, -100, -99)
_BYTE_PADDING = 255


class ClassColumns(NamedTuple):
    """``classes`` has the class of each column, and ``basis`` says how that is known."""

    classes: tuple[Any, ...]
    basis: Literal["labels", "names", "numbers", "order"]

    @classmethod
    def of(
        cls, present: Sequence[Any], count: int, names: Sequence[Any] = (), labels: Any = None
    ) -> ClassColumns:
        """``present`` are the sorted classes of all rows, and ``count`` is that of the columns."""
        if labels is not None:
            return cls(_listed(count, labels), "labels")
        if named := classes_in_names(names, present):
            return cls(named, "names")
        are_numbers = all(isinstance(c, int | float) for c in present)
        others = [c for c in present if not (are_numbers and 0 <= c < count)]
        if are_numbers:
            _require_no_padding(present, others, count)
        if len(present) == count:
            return cls(tuple(present), "order")
        if not others:
            return cls(tuple(range(count)), "numbers")
        advice = "Pass one column for each class."
        if len(present) < count:
            advice = f"List the class of each column in {keyword('labels')}."
        raise ValueError(
            f"y_pred has {count} columns, and y_true has the {len(present)} classes "
            f"{describe(as_classes(present))}. {advice}"
        )

    @property
    def sorted_classes(self) -> Array:
        return as_classes(sorted(self.classes))

    def in_sorted_order(self, scores: Column) -> Column:
        if scores.shape[1:] != (len(self.classes),):
            raise ValueError(
                f"y_pred has shape {scores.shape}, and y_true has {len(self.classes)} classes. "
                "Pass one column for each class."
            )
        return columns_at(scores, sorted(range(len(self.classes)), key=self.classes.__getitem__))


def _listed(count: int, labels: Any) -> tuple[Any, ...]:
    listed = tuple(as_classes(labels).tolist())
    if len(listed) != count:
        raise ValueError(
            f"y_pred has {count} columns, but labels lists {len(listed)}. Pass one for each label."
        )
    return listed


def require_listed(present: Sequence[Any], listed: Sequence[Any], name: str) -> None:
    if unlisted := sorted({*present} - {*listed}):
        raise ValueError(
            f"{name} has the classes {describe(as_classes(unlisted))}, and labels lists only "
            f"{describe(as_classes(listed))}. Add them, or remove those rows."
        )


def _require_no_padding(present: Sequence[Any], others: list[Any], count: int) -> None:
    """In sorted order, it would take a column from the classes and shift them all."""
    if len(others) != 1:
        return
    (other,) = others
    is_run = present[-1] - present[0] == len(present) - 1 == count - 1
    is_odd = other == -1 and not is_run and [*present] != [-1, 1]
    if is_odd or other in padding_labels(count):
        raise ValueError(
            f"y_true has {other:g} among the numbers of y_pred's {count} columns. If it marks "
            "padding, remove those rows or give them a weight of 0. If it is a class, list the "
            f"class of each column in {keyword('labels')}."
        )


def padding_labels(count: int) -> tuple[int, ...]:
    return (*_PADDING, _BYTE_PADDING) if 2 < count <= _BYTE_PADDING else _PADDING


def rows_without_padding(truth: Truth, count: int, labels: Iterable[Any]) -> Array | None:
    """None if no row has both a weight of 0 and a label such as -100 that ``labels`` lack."""
    y_true, weights, _ = truth
    if (
        weights is None
        or isinstance(y_true, Coded)
        or not y_true.shape == weights.shape == (len(weights),)
    ):
        return None
    listed = {label for own in labels if own is not None for label in as_classes(own).tolist()}
    marks = [mark for mark in (-1, *padding_labels(count)) if mark not in listed]
    weightless = np.flatnonzero(np.asarray(weights) == 0)
    padding = weightless[np.isin(np.asarray(y_true)[weightless], marks)]
    return np.delete(np.arange(len(weights)), padding) if len(padding) else None


def sorted_column_classes(present: Sequence[Any], count: int, names: Sequence[str]) -> Array:
    """For a state, which has the columns in the sorted order of their classes."""
    columns, seen = ClassColumns.of(present, count, names), {*present}
    if (known := [label for label in columns.classes if label in seen]) != sorted(known):
        raise ValueError(
            f"The first batch did not show how the columns {list(names[:7])} are sorted. "
            "Pass them in the sorted order of their classes, as an array."
        )
    return as_classes(columns.classes)
