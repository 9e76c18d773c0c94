"""AUC and average precision for a matrix of scores: several classes, or several labels."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricore._core.errors import check_choice
from metricore._core.inputs import Coded, Numbers, as_numbers, as_weights
from metricore._core.inputs.arrays import Array, refuse_any
from metricore._core.labels import Labels, as_classes, describe, numbers_of, target_type
from metricore._metricore import thresholds as _core
from metricore._metricore.labels import first_two_classes
from metricore._metricore.probability import rounding_tolerance
from metricore._metrics.thresholds.rows import needing_both_classes, needing_positives

# How far a row of probabilities may be from adding up to 1, unless its type is coarser.
_SUM_TOLERANCE = 1.001e-5


def roc_auc(
    y_true: Numbers | Coded,
    y_score: Numbers | Coded,
    average: str | None,
    sample_weight: Any,
    max_fpr: float,
    multi_class: str,
    labels: Any,
    may_be_rounded: bool,
) -> Any:
    if has_several_columns(y_true):
        return _over_labels(
            label_indicators(y_true, y_score), y_score, sample_weight, average, max_fpr
        )
    target = _classes(y_true, y_score)
    if max_fpr != 1:
        raise ValueError("max_fpr is for two classes or for labels. Leave it out here.")
    if multi_class == "raise":
        raise ValueError("y_true has several classes. Set multi_class to 'ovr' or 'ovo'.")
    require_probabilities(y_score, may_be_rounded)
    micro = ("micro",) if multi_class == "ovr" else ()
    check_choice("average", average, ("macro", "weighted", *micro, None))
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("multi_class='ovo' has no value per class. Choose an average.")
    codes = column_codes(target, labels, y_score.shape[1])
    if multi_class == "ovr":
        return _over_classes(codes, y_score, sample_weight, average, max_fpr)
    if sample_weight is not None:
        raise ValueError("multi_class='ovo' takes no sample_weight. Use 'ovr', or leave it out.")
    area = _core.one_vs_one_auc(codes, numbers_of(y_score), average == "weighted")
    return needing_both_classes(area, "AUC")


def average_precision(
    y_true: Numbers | Coded,
    y_score: Numbers | Coded,
    average: str | None,
    sample_weight: Any,
    pos_label: Any,
) -> Any:
    if pos_label != 1:
        raise ValueError("pos_label is for a single column of scores. Leave it out here.")
    if has_several_columns(y_true):
        return _over_labels(
            label_indicators(y_true, y_score), y_score, sample_weight, average, None
        )
    codes = column_codes(_classes(y_true, y_score), None, y_score.shape[1])
    return _over_classes(codes, y_score, sample_weight, average, None)


def require_probabilities(y_score: Numbers | Coded, may_be_rounded: bool = True) -> None:
    probabilities = as_numbers(y_score, "y_score")
    dtype = probabilities.dtype
    rounding = float(np.finfo(dtype).eps) if dtype.kind == "f" else 0
    if may_be_rounded:
        rounding = rounding_tolerance(probabilities.shape[1])
    _core.require_unit_row_sums(probabilities, max(_SUM_TOLERANCE, rounding))


def has_several_columns(y_true: Numbers | Coded) -> bool:
    return y_true.ndim == 2 and y_true.shape[1] != 1


def label_indicators(y_true: Numbers | Coded, y_score: Numbers | Coded) -> Array:
    if 0 in y_true.shape:
        raise ValueError(f"y_true is empty: its shape is {y_true.shape}. Pass rows and labels.")
    if (kind := target_type(y_true, "y_true")) != "multilabel-indicator":
        raise ValueError(f"y_true is a matrix of the kind {kind!r}. Pass label indicators, 0 or 1.")
    if y_true.shape != y_score.shape:
        raise ValueError(
            f"y_true has shape {y_true.shape} and y_score {y_score.shape}. Pass a score per cell."
        )
    return np.asarray(y_true)


def _classes(y_true: Numbers | Coded, y_score: Numbers | Coded) -> Labels:
    target = Labels(y_true, "y_true").require_classes()
    if len(target.classes) <= 2 and y_score.shape[1] <= 2:
        raise ValueError(
            f"y_score has shape {y_score.shape}. For two classes, pass the positive class's "
            "scores alone, such as y_score[:, 1]."
        )
    return target


def column_codes(target: Labels, labels: Any, columns: int) -> Array:
    """Each row's class as a column number."""
    classes = target.classes if labels is None else as_classes(labels)
    if labels is not None and not (classes[1:] > classes[:-1]).all():
        raise ValueError(f"labels is {describe(classes)}. List each class once, in sorted order.")
    if len(classes) != columns:
        source = "y_true" if labels is None else "labels"
        raise ValueError(
            f"y_score has {columns} columns, and {source} has {len(classes)} classes. "
            "Pass one column per class."
        )
    return target.codes(None if labels is None else classes).to_array()


# In what follows, a max_fpr of None stands for average precision.


def _over_classes(
    codes: Array,
    y_score: Numbers | Coded,
    sample_weight: Any,
    average: str | None,
    max_fpr: float | None,
) -> Any:
    columns = range(y_score.shape[1])
    if average in ("micro", "samples"):
        if len(codes) != len(y_score):
            raise ValueError(f"y_true has {len(codes)} rows and y_score {len(y_score)}.")
        return _over_labels(codes[:, None] == columns, y_score, sample_weight, average, max_fpr)
    weights = as_weights(sample_weight)
    scored = _core.score_each_class(codes, columns, numbers_of(y_score), weights, max_fpr)
    return mean_of_columns(scored, average, max_fpr)


def _over_labels(
    indicators: Array,
    y_score: Numbers | Coded,
    sample_weight: Any,
    average: str | None,
    max_fpr: float | None,
) -> Any:
    scores, weights = np.asarray(numbers_of(y_score)), as_weights(sample_weight)
    low, high = first_two_classes(indicators.ravel("K"))
    if max_fpr is None and low != high != 1:
        raise ValueError(f"y_true holds {low} and {high}. Mark the labels that apply with 1.")
    positive = high if low != high or high == 1 else None

    def score(labels: Array, values: Array, row_weights: Numbers | None) -> Array:
        try:
            return _core.score_each_label(labels, positive, low, values, row_weights, max_fpr)
        except ValueError:  # The core saw the cells rearranged, and the user looks for rows.
            advice = "Remove those rows or fill them in."
            refuse_any("y_score", ~np.isfinite(scores), "NaN or infinite", advice)
            raise

    if average not in ("micro", "samples"):
        return mean_of_columns(score(indicators, scores, weights), average, max_fpr)
    row_weights = None if weights is None else _row_weights(weights, len(scores))
    if average == "micro":
        return mean_of_columns(score(*_cells(indicators, scores, row_weights)), "macro", max_fpr)
    scored = score(indicators.T, scores.T, None)
    scored[:, 1] = 1 if row_weights is None else row_weights
    with np.errstate(over="ignore", invalid="ignore"):
        check_total_weight(scored[:, 1].sum())
    return mean_of_columns(scored, "weighted", max_fpr)


def _cells(
    indicators: Array, scores: Array, row_weights: Array | None
) -> tuple[Array, Array, Array | None]:
    """All cells as one column each, which is a view where the layout allows it."""
    if row_weights is not None:  # Always row by row, or the layout would change a sum's last bits.
        return indicators.ravel(), scores.ravel(), np.repeat(row_weights, scores.shape[1])
    if scores.flags.f_contiguous:
        indicators, scores = indicators.T, scores.T
    return indicators.ravel(), scores.ravel(), None


def check_total_weight(total: float) -> None:
    if total == 0:
        raise ZeroDivisionError("sample_weight adds up to zero, so the rows have no mean.")
    if not np.isfinite(total):
        raise ValueError("sample_weight adds up to more than float64 holds. Scale it down.")


def _row_weights(weights: Numbers, rows: int) -> Array:
    column = finite_row_weights(weights, rows)
    if not column.any():
        raise ValueError("sample_weight is zero in every row. Give at least one row a weight.")
    return column


def finite_row_weights(weights: Numbers, rows: int) -> Array:
    column = np.asarray(weights)
    if column.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"sample_weight has shape {column.shape}. Pass one for each of {rows} rows."
        )
    refuse_any("sample_weight", ~np.isfinite(column), "NaN or infinite", "Remove those rows.")
    return column.reshape(-1)


def mean_of_columns(scored: Array, average: str | None, max_fpr: float | None) -> Any:
    values, weights = scored.T
    if average == "weighted" and weights.sum() == 0:
        return 0.0
    if np.isnan(values).any():
        filler = (
            needing_positives(np.nan) if max_fpr is None else needing_both_classes(np.nan, "AUC")
        )
        values = np.where(np.isnan(values), filler, values)
    if average is None:
        return values.copy()
    if average == "weighted":
        return float(np.average(values[weights != 0], weights=weights[weights != 0]))
    return float(values.mean())
