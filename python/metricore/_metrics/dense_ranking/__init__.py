"""Metrics for rankings of equal length, one in each row of a matrix."""

from metricore._metrics.dense_ranking.gains import dcg_score, ndcg_score
from metricore._metrics.dense_ranking.labels import (
    coverage_error,
    label_ranking_average_precision_score,
    label_ranking_loss,
)

__all__ = [
    "coverage_error",
    "dcg_score",
    "label_ranking_average_precision_score",
    "label_ranking_loss",
    "ndcg_score",
]
