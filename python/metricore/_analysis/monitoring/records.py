"""Summary statistics of a model's labelled rows: enough to test one sample against another."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from metricore._analysis.monitoring.histogram import histogram_by_group, mean_of
from metricore._analysis.monitoring.labelled import LabelledScores
from metricore._analysis.monitoring.weights import kish_size
from metricore._core.inputs.arrays import Array
from metricore._metricore.thresholds import Measure
from metricore._metrics.regression.errors import mean_absolute_error, mean_squared_error
from metricore._metrics.thresholds.ordered import OrderedCurve
from metricore._metrics.thresholds.scores import area_up_to

_VARIANCE_BINS = 200
_DESIGN_EFFECT_BINS = 50


class ClassWeights(NamedTuple):
    """Of the rows of one class."""

    total: float
    squares: float
    #: As many rows of equal weight would give the AUC the same variance.
    effective_rows: float


class ClassificationRecord(NamedTuple):
    rows: int
    positives: int
    roc_auc: float
    #: The variance of the AUC.
    variance: float
    mean_prediction: float
    #: The negatives' and the positives', or none without weights.
    weights: tuple[ClassWeights, ...] = ()

    @classmethod
    def of(
        cls, curve: OrderedCurve, rows: LabelledScores, mean_prediction: float
    ) -> ClassificationRecord:
        """``rows`` are those of the curve, with True as the positive label.

        DeLong's variance is taken from narrow bins of the curve, which saves a second sort.
        """
        _, _, positives, negatives = curve.confusion(0, 0)
        count = int(positives if rows.weights is None else np.count_nonzero(rows.labels))
        weights = () if rows.weights is None else _class_weights(curve, rows, rows.weights)
        record = cls(
            len(rows.labels),
            count,
            curve.core.value(area_up_to(None)),
            math.nan,
            mean_prediction,
            weights,
        )
        if not (positives and negatives):
            return record
        hits = curve.lift_table(_VARIANCE_BINS)["positives"]
        tpr, fpr = hits / positives, ((positives + negatives) / _VARIANCE_BINS - hits) / negatives
        if weights:  # If the negatives weigh almost nothing, the subtraction leaves only rounding.
            fpr = fpr.clip(0, 1)
        negative_rows, positive_rows = (own.effective_rows for own in record.classes)
        variance = _spread(tpr, fpr) / positive_rows + _spread(fpr, tpr) / negative_rows
        return record._replace(variance=variance)

    @property
    def classes(self) -> tuple[ClassWeights, ...]:
        """`weights`, where a row without one weighs 1."""
        counts = self.rows - self.positives, self.positives
        return self.weights or tuple(ClassWeights(count, count, count) for count in counts)

    @property
    def response_rate(self) -> float:
        negatives, positives = self.classes
        return positives.total / (positives.total + negatives.total)

    def with_classes_swapped(self) -> ClassificationRecord:
        return self._replace(positives=self.rows - self.positives, weights=self.weights[::-1])

    def figures(self) -> dict[str, float]:
        return {"roc_auc": self.roc_auc, "gini": 2 * self.roc_auc - 1}


def _squared_deviations(own: Array, other: Array) -> Array:
    """Of one class's placement in each bin from its mean, given both classes' shares by bin."""
    placements = np.cumsum(other) - other / 2
    return np.asarray((placements - (own * placements).sum()) ** 2)


def _spread(own: Array, other: Array) -> float:
    """The variance of one class's placements."""
    return max(0.0, float((own * _squared_deviations(own, other)).sum()))


@np.errstate(all="ignore")  # A class without rows has no shares, and gets a size that is not used.
def _class_weights(
    curve: OrderedCurve, rows: LabelledScores, weights: Array
) -> tuple[ClassWeights, ...]:
    """Kish's size of each class, reduced if its heavy rows have unusual scores."""
    rates = [Measure("false_positive_rate"), Measure("recall")]
    _, thresholds = curve.trace(rates, "drop_even_steps", _DESIGN_EFFECT_BINS, infinite_origin=True)
    edges = np.unique(thresholds[1:]).tolist()
    sums = histogram_by_group(rows.labels, 2, rows.scores, weights, edges).sums
    totals = sums.sum(axis=2)
    shares = sums / totals[..., None]
    classes = []
    for (total, squares), own, other in zip(totals.tolist(), shares, shares[::-1], strict=True):
        # The constant keeps rounding out of the ratio where all placements are equal.
        spreads = (own * (_squared_deviations(own[0], other[0]) + 1e-9)).sum(axis=1)
        size = kish_size(total, squares) / np.fmax(1, spreads[1] / spreads[0])
        classes.append(ClassWeights(total, squares, float(np.fmax(1, size))))
    return tuple(classes)


class ErrorWeights(NamedTuple):
    """A regression's sums of weights, and its means if the weights are squared.

    The variance of a weighted mean rests on the latter.
    """

    total: float
    squares: float
    mse: float
    mae: float
    mean_target: float
    mean_prediction: float


class RegressionRecord(NamedTuple):
    rows: int
    mse: float
    mae: float
    mean_target: float
    mean_prediction: float
    weights: ErrorWeights | None = None

    @classmethod
    def of(cls, rows: LabelledScores) -> RegressionRecord:
        labels, scores, weights = rows
        record = cls(len(labels), *_error_means(labels, scores, weights))
        if weights is None:
            return record
        sums = float(weights.sum()), float(np.square(weights).sum())
        squared = _error_means(labels, scores, _squared(weights))
        return record._replace(weights=ErrorWeights(*sums, *squared))

    def figures(self) -> dict[str, float]:
        return {"mse": self.mse}


def _error_means(
    labels: Array, scores: Array, weights: Array | None
) -> tuple[float, float, float, float]:
    errors = mean_squared_error, mean_absolute_error
    mse, mae = (float(error(labels, scores, sample_weight=weights)) for error in errors)
    return mse, mae, mean_of(labels, weights), mean_of(scores, weights)


def _squared(weights: Array) -> Array:
    """Scaled to at most 1, which changes no mean and keeps their products finite."""
    return np.asarray(np.square(weights / weights.max()))


class LabelSpread(NamedTuple):
    """How a period's labels vary, to test a regression against predicting their mean."""

    lowest_label: float
    label_variance: float
    #: The variance of the rows' gains in squared error over guessing the labels' mean.
    gain_variance: float

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, rows: LabelledScores, record: RegressionRecord) -> LabelSpread:
        labels, scores, weights = rows
        spreads = np.subtract(labels, record.mean_target, dtype=float) ** 2
        gains = spreads - np.subtract(labels, scores, dtype=float) ** 2
        if weights is None:
            return cls(labels.min(), spreads.mean(), gains.var())
        deviations = (gains - mean_of(gains, weights)) ** 2
        return cls(labels.min(), mean_of(spreads, weights), mean_of(deviations, _squared(weights)))


PerformanceRecord = ClassificationRecord | RegressionRecord


def is_finite(record: PerformanceRecord) -> bool:
    return all(map(math.isfinite, [*record[:-1], *np.ravel(record.weights or ())]))


class BaselineRecord(NamedTuple):
    """A baseline's own performance, for one label and one score."""

    record: PerformanceRecord
    #: The two classes as text, or none for amounts. The second is the positive one of the record.
    classes: tuple[str, ...] = ()


#: By the names of the label and the score.
BaselineRecords = dict[tuple[str, str], BaselineRecord]
