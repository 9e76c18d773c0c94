"""Fitting a metric to a prediction that has a column for each class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.class_columns import ClassColumns, require_listed
from metricore._core.columns import Column
from metricore._core.errors import raise_bad_parameter
from metricore._core.inputs import as_numbers
from metricore._core.inputs.column_names import classes_in_names
from metricore._core.labels import as_classes, describe
from metricore._engine.decisions import MatrixReading

if TYPE_CHECKING:
    from metricore._engine.single import SingleMetric


def reads_class_columns(metric: SingleMetric, has_indicators: bool) -> bool:
    """Beside a matrix of indicators, only a metric that needs one class in each row does."""
    if metric.target != "classes" or metric.input in ("labels", "clusters"):
        return False
    if not has_indicators or metric.threshold == "argmax":
        return True
    is_pairwise = metric.spec.options.get("multi_class") == "ovo"
    return metric.threshold is None and (
        is_pairwise or not metric.spec.declaration.takes_indicators
    )


def are_logits(matrix: Column) -> bool:
    """Of two columns. Those from 0 to 1 must add up to 1, or may well be two models'."""
    if matrix.shape[1] != 2:
        return False
    values = np.asarray(as_numbers(matrix, "y_pred"))
    return bool(values.min() < 0 or values.max() > 1)


def columns_for(
    metric: SingleMetric, present: Sequence[Any], count: int, names: Sequence[Any], labels: Any
) -> ClassColumns:
    """``labels`` are those of a table or a model. The metric's own come first."""
    own = metric.options.get("labels")
    if own is None or (labels is not None and metric.threshold == "argmax"):
        return ClassColumns.of(present, count, names, labels)
    listed = as_classes(own).tolist()
    if listed and isinstance(listed[0], str) != isinstance(present[0], str):
        raise_bad_parameter("labels", own, f"classes like {present[0]!r}")
    is_only_order = len(listed) == count and not metric.is_ordinal
    if metric.spec.declaration.takes_unsorted_columns:
        return ClassColumns.of(present, count, labels=own)
    if metric.threshold == "argmax":  # They may also choose the classes to average over.
        columns = ClassColumns.of(sorted({*present, *listed}), count, names)
    else:
        columns = ClassColumns.of(present, count, labels=sorted(listed))
        if count == 2:  # They may become one, and the function then never sees labels.
            require_listed(present, listed, "y_true")
        if labels is not None:
            return ClassColumns.of(sorted(listed), count, labels=labels)
        if named := classes_in_names(names, sorted(listed)):
            return ClassColumns(named, "names")
    if is_only_order and columns.basis != "names" and listed != sorted(listed):
        raise ValueError(
            f"labels is {describe(as_classes(own))}, which is not sorted, so the columns of y_pred "
            "may be in either order. Sort both, or name the columns after their classes."
        )
    return columns


def takes_one_score(metric: SingleMetric) -> bool:
    """Whether two columns are reduced to the positive class's."""
    if metric.threshold == "argmax":
        return False
    return metric.pos_label is not None or not metric.spec.declaration.takes_two_columns


def with_columns(
    metric: SingleMetric, columns: ClassColumns, is_one_hot: bool, has_logits: bool
) -> SingleMetric:
    """``has_logits`` matters only for two columns."""
    reading, classes = MatrixReading(columns, is_one_hot), columns.classes
    if len(classes) == 2 and takes_one_score(metric):
        place = metric.positive.column_among(classes)
        takes_any_score = metric.input == "scores" and metric.threshold is None
        is_margin = metric.input == "raw_scores" or (takes_any_score and has_logits)
        reading = reading._replace(positive=place, is_margin=is_margin)
        options = {name: value for name, value in metric.options.items() if name != "labels"}
        if not metric.spec.declaration.takes_any_truth:
            options["pos_label"] = classes[place]
        return metric.with_reading(reading, options)
    if metric.threshold is not None or "labels" not in metric.spec.parameters:
        return metric.with_reading(reading, metric.options)
    listed = (
        as_classes(classes)
        if metric.spec.declaration.takes_unsorted_columns
        else columns.sorted_classes
    )
    return metric.with_reading(reading, metric.options | {"labels": listed})
