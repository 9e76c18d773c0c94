"""Metrics of predicted probabilities and decision scores that need no ordering of the rows."""

from metricore._probability.calibration import (
    calibration_error,
    calibration_ratio,
    calibration_table,
)
from metricore._probability.losses import brier_score_loss, log_loss
from metricore._probability.margins import hinge_loss, top_k_accuracy_score
from metricore._probability.skill import d2_brier_score, d2_log_loss_score, normalized_entropy

__all__ = [
    "brier_score_loss",
    "calibration_error",
    "calibration_ratio",
    "calibration_table",
    "d2_brier_score",
    "d2_log_loss_score",
    "hinge_loss",
    "log_loss",
    "normalized_entropy",
    "top_k_accuracy_score",
]
