"""Measures that are computed within each query or user, and then averaged."""

from metricore._ranking.group_auc import group_auc_score

__all__ = ["group_auc_score"]
