"""The order of the classes, for a metric that counts how far apart two of them are."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from metricore._core.class_columns import require_listed
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.cells import Order
from metricore._core.labels import describe, is_text, union, value_kind


def declared_scale(*orders: Order | None) -> list[Any] | None:
    """That of the ordered categories among some columns."""
    scales = [order for order in orders if order is not None and order.is_ordinal]
    if not scales:
        return None
    scale = scales[0]
    for other in scales[1:]:
        scale = scale.joined(other)
        if [value for value in scale.values if value in other.values] != other.values:
            raise ValueError(
                f"The columns order their categories differently: {scales[0].values[:7]} and "
                f"{other.values[:7]}. Give them one order, or list it in labels."
            )
    return scale.values


def natural_scale(true: Array, predicted: Array) -> Array | None:
    """The classes of both. None leaves columns of different kinds for the metric to reject."""
    if value_kind(true) != value_kind(predicted):
        return None
    classes = union(true, predicted)
    if is_text(classes) and all(re.fullmatch(r"-?\d{1,30}", str(label)) for label in classes):
        return np.array(sorted(classes, key=int), object)
    if is_text(classes) and len(classes) > 2:
        raise ValueError(
            f"The metric counts how far apart two classes are, and {describe(classes)} have no "
            "order but the alphabet's. List them from the lowest to the highest in labels."
        )
    return classes


def resolve_scale(true: Array, predicted: Array, declared: Sequence[Any] | None) -> Any:
    """A declared scale must have all classes, or the metric would leave out the others' rows."""
    if declared is None:
        return natural_scale(true, predicted)
    require_listed(true.tolist(), declared, "y_true")
    require_listed(predicted.tolist(), declared, "y_pred")
    return declared
