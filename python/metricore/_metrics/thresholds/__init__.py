"""Metrics that sweep a threshold over scores."""

from metricore._metrics.thresholds.any_metric import metric_at_thresholds
from metricore._metrics.thresholds.confusion import BestThreshold, Confusion
from metricore._metrics.thresholds.curves import (
    confusion_matrix_at_thresholds,
    det_curve,
    precision_recall_curve,
    roc_curve,
)
from metricore._metrics.thresholds.scores import (
    auc,
    average_precision_score,
    gini_score,
    ks_score,
    roc_auc_score,
)
from metricore._metrics.thresholds.sweep import Sweep

__all__ = [
    "BestThreshold",
    "Confusion",
    "Sweep",
    "auc",
    "average_precision_score",
    "confusion_matrix_at_thresholds",
    "det_curve",
    "gini_score",
    "ks_score",
    "metric_at_thresholds",
    "precision_recall_curve",
    "roc_auc_score",
    "roc_curve",
]
