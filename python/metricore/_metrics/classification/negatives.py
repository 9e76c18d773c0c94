"""Scores of how well the negatives are left alone. scikit-learn has none of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metricore._metrics.classification.named_ratios import declare_ratio
from metricore._metrics.classification.ratios import (
    FALSE_POSITIVE_RATE,
    NEGATIVE_PREDICTIVE_VALUE,
    SPECIFICITY,
    compute,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from metricore._core.inputs.arrays import Array
    from metricore._metrics.classification.ratios import Average, Label, ZeroDivision


def specificity_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The share of actual negatives that are predicted negative: ``tn / (tn + fp)``.

    It is also called the true negative rate. scikit-learn has no such function.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `precision_score`. The negatives of a class are all other rows, whether or not
        ``labels`` lists their classes. "weighted" still weighs by the support ``tp + fn``.

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0 to 1, the best.

    Notes
    -----
    `multilabel_confusion_matrix` says how accurate a weighted ``tn`` is.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.specificity_score([0, 0, 0, 0, 1], [0, 1, 0, 0, 1])
    0.75
    """
    return compute(
        SPECIFICITY, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
    )


declare_ratio(
    "specificity",
    specificity_score,
    "tn / (tn + fp)",
    SPECIFICITY,
    share=("tn", ("tn", "fp")),
    aliases=("tnr",),
)


def false_positive_rate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The share of actual negatives that are predicted positive: ``fp / (tn + fp)``.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `specificity_score`.

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0, the best, to 1. It is 1 - specificity.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.false_positive_rate([0, 0, 0, 0, 1], [0, 1, 0, 0, 1])
    0.25
    """
    return compute(
        FALSE_POSITIVE_RATE,
        y_true,
        y_pred,
        labels,
        pos_label,
        average,
        sample_weight,
        zero_division,
    )


declare_ratio(
    "false_positive_rate",
    false_positive_rate,
    "fp / (tn + fp)",
    FALSE_POSITIVE_RATE,
    share=("fp", ("tn", "fp")),
    higher_is_better=False,
    aliases=("fpr",),
)


def negative_predictive_value(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The share of predicted negatives that are right: ``tn / (tn + fn)``.

    Parameters
    ----------
    y_true, y_pred, labels, pos_label, average, sample_weight, zero_division
        As for `specificity_score`.

    Returns
    -------
    float, or ndarray with ``average=None``
        From 0 to 1, the best.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.negative_predictive_value([0, 1, 0, 1], [0, 0, 1, 1])
    0.5
    """
    return compute(
        NEGATIVE_PREDICTIVE_VALUE,
        y_true,
        y_pred,
        labels,
        pos_label,
        average,
        sample_weight,
        zero_division,
    )


declare_ratio(
    "negative_predictive_value",
    negative_predictive_value,
    "tn / (tn + fn)",
    NEGATIVE_PREDICTIVE_VALUE,
    share=("tn", ("tn", "fn")),
    aliases=("npv",),
)
