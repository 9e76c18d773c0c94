"""What each metric gets of a model's logits, and of classes that -inf has masked.

A metric gives the value that it would on the exact probabilities. But rounding those would make
ties of large logits, so they are formed only for a metric that cannot do without them.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from metricore._core.columns import Column, is_matrix
from metricore._core.errors import raise_bad_parameter
from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array, is_one_column, raise_if_any
from metricore._core.labels import Labels
from metricore._core.soft_targets import as_soft_targets
from metricore._core.thresholding import flagged, highest_columns
from metricore._engine.matrices import reads_class_columns, takes_one_score
from metricore._metricore import losses as _core
from metricore._statistics.base import Batch
from metricore._statistics.domain import Allowed, Domain

if TYPE_CHECKING:
    from metricore._engine.single import SingleMetric

_DECIDED = ("labels", "clusters")
_NORMALIZED = ("probabilities", "values")


def for_logits(metric: SingleMetric) -> SingleMetric:
    """The same metric, with its threshold and its statistic on the scale of logits."""
    if metric.has_numeric_threshold:
        given = metric.options["threshold"]
        return metric.with_reading(None, metric.options | {"threshold": _logit_of(given)})
    if metric.spec.declaration.logit_need is None:
        return metric
    changed = copy.copy(metric)
    changed.spec = metric.spec.for_logits()
    if metric.input == "probabilities":
        changed.input = "scores" if metric.state == "ordered" else "raw_scores"
    return changed


def _logit_of(threshold: Any) -> Any:
    p = np.asarray(threshold, np.float64)
    if not np.all((p > 0) & (p < 1)):
        raise_bad_parameter(
            "threshold", threshold, "a probability between 0 and 1, even for logits"
        )
    return np.log(p / (1 - p)).tolist()


def require_plain_truth(metrics: Sequence[SingleMetric], batch: Batch, has_names: bool) -> None:
    """A matrix marks labels, and numbers are those of columns. Padding could pass for a class."""
    if not is_one_column(batch.y_true):
        if by_class := next(filter(_needs_one_class, metrics), None):
            raise ValueError(
                f"y_true is a matrix, so each logit has a sigmoid of its own, and {by_class.name} "
                "needs a softmax. For one class in a row, pass the numbers of the classes. For "
                "several labels, use such as 'logistic_loss' and 'roc_auc', or flatten both."
            )
        return
    are_numbers = not (has_names or isinstance(batch.y_true, Coded))
    if (allowed := class_numbers(metrics, batch, are_numbers)) is None:
        return
    advice = f"Number the classes from 0 to {allowed[-1]}, and name padding in ignore_index."
    target = Labels(batch.y_true, "y_true").require_classes()
    target.require_within(np.arange(allowed.start, allowed.stop), advice)


def _needs_one_class(metric: SingleMetric) -> bool:
    declared = metric.spec.declaration
    if declared.takes_any_truth or declared.takes_cells:
        return False
    is_multiclass = metric.spec.options.get("multi_class", "raise") != "raise"
    return is_multiclass or declared.input == "probabilities" or reads_class_columns(metric, True)


def class_count(batch: Batch) -> int:
    """How many classes a softmax is over, or the two of a sigmoid."""
    has_softmax = is_matrix(batch.y_pred) and is_one_column(batch.y_true)
    return int(batch.y_pred.shape[1]) if has_softmax else 2


def class_numbers(metrics: Sequence[SingleMetric], batch: Batch, are_numbers: bool) -> range | None:
    """Those that one column of ``y_true`` may hold, or None if it may hold any classes."""
    count = batch.y_pred.shape[1] if is_matrix(batch.y_pred) else 1
    if any(metric.input == "labels" for metric in metrics):  # They predict a column's number.
        return range(max(count, 2))
    is_soft = count == 1 and len(batch.y_true) > 0 and as_soft_targets(batch.y_true) is not None
    if not are_numbers or not any(_takes_numbered_classes(metric, is_soft) for metric in metrics):
        return None
    return range(-1, 2) if count == 1 else range(count)


def _takes_numbered_classes(metric: SingleMetric, is_soft: bool) -> bool:
    declared = metric.spec.declaration
    is_free = declared.takes_any_truth or (declared.takes_soft_targets and is_soft)
    is_told = metric.pos_label is not None or metric.options.get("labels") is not None
    return metric.target == "classes" and metric.input != "clusters" and not (is_free or is_told)


def of_classes(metric: SingleMetric, logits: Numbers) -> Column:
    """Where the logits of a row compete in a softmax."""
    if metric.input in _DECIDED:
        return highest_columns(unmasked(logits))
    if metric.input in _NORMALIZED:
        return _core.softmax(logits)
    if metric.input == "raw_scores":
        return logits
    compares_rows = metric.state == "ordered" or (logits.shape[1] == 2 and takes_one_score(metric))
    return _core.log_odds(logits) if compares_rows else unmasked(logits)


def of_cells(metric: SingleMetric, logits: Numbers) -> Column:
    """Where each logit has a sigmoid of its own: there is one for a row, or one for each label."""
    if metric.input in _DECIDED:
        return flagged(logits, 0).view(np.uint8)
    return _core.sigmoid(logits).reshape(logits.shape) if metric.input in _NORMALIZED else logits


def has_mask(scores: Column) -> TypeGuard[Array]:
    """False where there is a NaN too, which is an error whatever is masked."""
    return isinstance(scores, np.ndarray) and scores.size > 0 and scores.min() == -math.inf


def unmasked(scores: Column, dtype: Any = np.float32) -> Column:
    """With the lowest finite number for -inf, for a metric to which only the order matters."""
    if not has_mask(scores):
        return scores
    advice = "Leave each row a class that is not -inf."
    raise_if_any("y_pred", scores.max(axis=1) == -math.inf, "fully masked", advice)
    dtype = np.promote_types(scores.dtype, dtype)
    finite: Array = np.maximum(scores, np.finfo(dtype).min, dtype=dtype)
    return finite


def domain_of_logits(metric: SingleMetric, domain: Domain, batch: Batch) -> Domain | None:
    """The logits whose conversion is sure to be in a state's ``domain``."""
    if metric.input in _NORMALIZED:
        converted = range(2)
    elif metric.input in _DECIDED:
        converted = range(class_count(batch))
    else:
        return domain
    return domain._replace(y_pred=Allowed()) if all(map(domain.y_pred.has, converted)) else None
