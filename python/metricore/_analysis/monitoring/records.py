"""Summary statistics of a model's labelled rows: enough to test one sample against another."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from metricore._analysis.monitoring.histogram import summary_of
from metricore._core.inputs.arrays import Array
from metricore._metrics.regression import mean_absolute_error, mean_squared_error
from metricore._metrics.thresholds import Sweep

_VARIANCE_BINS = 200


class ClassificationRecord(NamedTuple):
    rows: int
    positives: int
    roc_auc: float
    #: The variance of the AUC.
    variance: float
    mean_prediction: float

    @classmethod
    def of(cls, sweep: Sweep, scores: Array) -> ClassificationRecord:
        """DeLong's variance is taken from narrow bins of the sweep, which saves a second sort."""
        _, _, positives, negatives = sweep.at(math.inf)
        variance = math.nan
        if positives and negatives:
            hits = sweep.lift_table(_VARIANCE_BINS)["positives"]
            tpr, fpr = hits / positives, (len(scores) / _VARIANCE_BINS - hits) / negatives
            variance = _spread(tpr, fpr) / positives + _spread(fpr, tpr) / negatives
        mean = summary_of(scores).mean
        return cls(len(scores), int(positives), sweep.roc_auc(), variance, mean)

    def figures(self) -> dict[str, float]:
        return {"roc_auc": self.roc_auc, "gini": 2 * self.roc_auc - 1}


def _spread(own: Array, other: Array) -> float:
    """The variance of one class's placements, from both classes' shares in each bin."""
    placements = np.cumsum(other) - other / 2
    return max(0.0, float((own * (placements - (own * placements).sum()) ** 2).sum()))


class RegressionRecord(NamedTuple):
    rows: int
    mse: float
    mae: float
    mean_target: float
    mean_prediction: float

    @classmethod
    def of(cls, labels: Array, scores: Array) -> RegressionRecord:
        mse, mae = (float(f(labels, scores)) for f in (mean_squared_error, mean_absolute_error))
        return cls(len(labels), mse, mae, summary_of(labels).mean, summary_of(scores).mean)

    def figures(self) -> dict[str, float]:
        return {"mse": self.mse}


class LabelSpread(NamedTuple):
    """How a period's labels vary, to test a regression against predicting their mean."""

    lowest_label: float
    label_variance: float
    #: The variance of the rows' gains in squared error over guessing the labels' mean.
    gain_variance: float

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, labels: Array, scores: Array, errors: RegressionRecord) -> LabelSpread:
        spreads = np.subtract(labels, errors.mean_target, dtype=float) ** 2
        gains = spreads - np.subtract(labels, scores, dtype=float) ** 2
        return cls(labels.min(), spreads.mean(), gains.var())


PerformanceRecord = ClassificationRecord | RegressionRecord


class BaselineRecord(NamedTuple):
    """A baseline's own performance, for one label and one score."""

    record: PerformanceRecord
    #: The two classes as text, or none for amounts. The second is the positive one of the record.
    classes: tuple[str, ...] = ()


#: By the names of the label and the score.
BaselineRecords = dict[tuple[str, str], BaselineRecord]
