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
from metricore._core.inputs import as_numbers, as_scores
from metricore._core.inputs.arrays import Array, is_one_column, raise_if_any
from metricore._core.labels import Labels, positions_in
from metricore._core.thresholding import flagged, highest_columns
from metricore._engine.matrices import takes_one_score
from metricore._metricore import losses as _core
from metricore._statistics.base import Batch
from metricore._statistics.domain import Domain, Values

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


def of_classes(metric: SingleMetric, batch: Batch) -> Batch:
    """For the state of ``metric``, where the logits of a row compete in a softmax."""
    logits = as_numbers(batch.y_pred, "y_pred")
    if metric.input in _DECIDED:
        _require_column_numbers(metric, batch.y_true, logits.shape[1])
        return batch._replace(y_pred=highest_columns(unmasked(logits)))
    if metric.input in _NORMALIZED:
        return batch._replace(y_pred=_core.softmax(logits))
    if metric.input == "raw_scores":
        return batch
    compares_rows = metric.state == "ordered" or (logits.shape[1] == 2 and takes_one_score(metric))
    return batch._replace(y_pred=_core.log_odds(logits) if compares_rows else unmasked(logits))


def of_cells(metrics: Sequence[SingleMetric], batch: Batch) -> Batch:
    """For one state, where each logit has a sigmoid of its own: one a row, or one a label."""
    metric, has_labels = metrics[0], not is_one_column(batch.y_true)
    if has_labels:
        _require_no_distributions(metrics)
    if metric.input in _DECIDED:
        _require_column_numbers(metric, batch.y_true, 2)
        return batch._replace(y_pred=flagged(as_scores(batch.y_pred, "y_pred"), 0).view(np.uint8))
    if metric.input in _NORMALIZED:
        logits = as_numbers(batch.y_pred, "y_pred")
        return batch._replace(y_pred=_core.sigmoid(logits).reshape(logits.shape))
    return batch


def is_mean_of_cells(metric: SingleMetric) -> bool:
    """Whether it is a loss of one logit. Of several labels, it is then the mean over all cells."""
    declared = metric.spec.declaration
    is_built_in = isinstance(metric.source, str)
    return is_built_in and declared.input == "raw_scores" and not declared.takes_two_columns


def _require_no_distributions(metrics: Sequence[SingleMetric]) -> None:
    for metric in metrics:
        if metric.spec.declaration.input == "probabilities" and isinstance(metric.source, str):
            raise ValueError(
                f"y_true is a matrix, so {metric.name} cannot tell whether the logits need a "
                "softmax or a sigmoid each. For one class in a row, pass the numbers of the "
                "classes. For several labels, use 'logistic_loss' and 'roc_auc', or flatten both."
            )


def _require_column_numbers(metric: SingleMetric, y_true: Any, count: int) -> None:
    """The prediction is the number of a column, so the classes must be such numbers too."""
    if metric.input != "labels" or not is_one_column(y_true):
        return
    target = Labels(y_true, "y_true").require_classes()
    if (is_other := positions_in(np.arange(count), target.classes) < 0).any():
        threshold = "'argmax'" if count > 2 else "0.5"
        advice = (
            f"Number the classes from 0 to {count - 1}, and name any padding in ignore_index. For "
            f"other classes, pass mc.metric({metric.name!r}, threshold={threshold})."
        )
        raise_if_any("y_true", is_other[target.codes().to_array()], "out-of-range", advice)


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
        has_classes = is_matrix(batch.y_pred) and is_one_column(batch.y_true)
        converted = range(batch.y_pred.shape[1] if has_classes else 2)
        if metric.input == "labels":
            domain &= Domain(Values(0, converted[-1], is_whole=True))
    else:
        return domain
    return domain._replace(y_pred=Values()) if all(map(domain.y_pred.has, converted)) else None
