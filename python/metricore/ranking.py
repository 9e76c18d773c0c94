"""Measures of ranked lists: search results by query, or recommendations by user.

Each measure gives the mean over queries, and takes its input as `ndcg` describes. A document is
relevant if its grade is above 0. The ``evaluate`` functions give several measures from one
ordering, the value of each query on request, and notes on the queries that were empty, skipped or
tied.
"""

from metricore._analysis.retrieval.embeddings import evaluate_embeddings
from metricore._analysis.retrieval.queries import evaluate_queries
from metricore._analysis.retrieval.scores import evaluate_scores
from metricore._analysis.retrieval.top_k import evaluate_top_k
from metricore._analysis.retrieval.trec import evaluate_trec
from metricore._core.public import publish as _publish
from metricore._metrics.ranking.binary import (
    hit_rate,
    mean_average_precision,
    mean_reciprocal_rank,
    precision,
    r_precision,
    recall,
)
from metricore._metrics.ranking.graded import dcg, expected_reciprocal_rank, ndcg
from metricore._metrics.ranking.group_auc import group_auc_score
from metricore._metrics.ranking.incomplete import bpref

__all__ = [
    "bpref",
    "dcg",
    "evaluate_embeddings",
    "evaluate_queries",
    "evaluate_scores",
    "evaluate_top_k",
    "evaluate_trec",
    "expected_reciprocal_rank",
    "group_auc_score",
    "hit_rate",
    "mean_average_precision",
    "mean_reciprocal_rank",
    "ndcg",
    "precision",
    "r_precision",
    "recall",
]
_publish(globals(), __all__)
