"""What the declarations of the metrics of labels have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore import _statistics as statistics
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, numbers_of, positions_in
from metricore._core.positive import checked_pos_label
from metricore._core.results import Diagnostic
from metricore._metrics.declaration import CountFormula, Step, Terms, declare

if TYPE_CHECKING:
    from metricore._statistics.base import Need

SINGLE_CLASS = Diagnostic(
    "There is only one class, so the confusion matrix is 1 x 1. "
    "Where the function takes labels, list all classes there."
)


def counting(wanted: str) -> Callable[[], Need]:
    return lambda: statistics.Need(statistics.ClassCounter, wanted)


def of_outcomes(
    formula: CountFormula, labels: Any, pos_label: Any, average: str | None
) -> CountFormula | None:
    """With these options, unless they choose classes or earn a diagnostic."""
    is_plain = pos_label is not None if average == "binary" else pos_label in (None, 1)
    if labels is not None or average is None or average == "samples" or not is_plain:
        return None
    return formula._replace(average=average, pos_label=checked_pos_label(pos_label))


def declare_labels(
    name: str,
    function: Callable[..., Any] | None,
    formula: str,
    need: Step,
    finish: Step,
    **fields: Any,
) -> None:
    """Counts are small, so a batch is validated by running the finishing step on them."""
    usual = {"higher_is_better": True, "range": (0, 1), "input": "labels", "validate": finish}
    declare(
        name, function, formula, need, finish, family="Labels", target="classes", **usual | fields
    )


def hits(y_true: Any, y_pred: Any) -> Array:
    """For each row, 1 if it is right. With several labels, the share of them that are."""
    if y_true.ndim != 1:
        shares: Array = np.equal(numbers_of(y_true), numbers_of(y_pred)).mean(axis=1)
        return shares
    true, predicted = Labels(y_true, "y_true"), Labels(y_pred, "y_pred")
    as_true_code = positions_in(true.classes, predicted.classes)
    is_right: Array = as_true_code[predicted.codes().to_array()] == true.codes().to_array()
    return is_right.astype(np.float64)


RIGHT_ROWS = Terms(lambda y_true, y_pred: np.floor(hits(y_true, y_pred)), is_proportion=True)
