"""The classes that batches have had so far. They merge by value, whatever type each batch used."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.labels import as_classes, describe, union, value_kind
from metricore._statistics.stored.form import require_stored
from metricore._statistics.stored.values import from_json, to_json

NO_CLASSES: Array = np.empty(0, np.int64)


def require_one_kind(earlier: Array, later: Array, name: str = "y_true") -> None:
    if value_kind(earlier) != value_kind(later):
        raise ValueError(
            f"{name} holds {describe(later)}, and earlier rows hold {describe(earlier)}, which "
            "never match. Use one type in all batches."
        )


def joined_classes(earlier: Array, later: Array, name: str = "y_true") -> Array:
    """In increasing order, as both are. It is ``earlier`` itself unless there is a new class."""
    if len(earlier) == 0:
        return later if len(later) else earlier
    if len(later) == 0 or (
        len(later) <= len(earlier) <= 16 and {*earlier.tolist()} >= {*later.tolist()}
    ):
        return earlier
    require_one_kind(earlier, later, name)
    both = union(earlier, later)
    return earlier if len(both) == len(earlier) else both


def require_column_per_class(classes: Array, columns: int) -> None:
    """A single column of predictions speaks of two classes."""
    if len(classes) > (most := max(columns, 2)):
        raise ValueError(
            f"With earlier rows, y_true has the {len(classes)} classes {describe(classes)}, and "
            f"y_pred has predictions for {most}. Pass one column for each class, or a target "
            "with fewer classes."
        )


def stored_classes(classes: Array) -> Any:
    values = classes.tolist()
    return values if classes.dtype.kind in "bf" else to_json(values)


def restored_classes(stored: Any) -> Array:
    require_stored(isinstance(stored, list), "its classes are no list")
    classes = as_classes(from_json(stored))
    require_stored(np.all(classes[1:] > classes[:-1]), "its classes are out of order")
    return classes
