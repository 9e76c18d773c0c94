"""The measures of one ranking, from their definitions."""

import itertools
import math
from statistics import fmean


def dcg(gains, scores, k=None):
    """The mean over every order that respects the scores."""
    return fmean(
        math.fsum(gains[item] / math.log2(rank + 2) for rank, item in enumerate(order[:k]))
        for order in itertools.permutations(range(len(gains)))
        if all(scores[a] >= scores[b] for a, b in itertools.pairwise(order))
    )


def ndcg(gains, scores, k=None):
    return dcg(gains, scores, k) / dcg(gains, gains, k) if any(gains) else 0


def _split(labels, scores):
    return [[s for label, s in zip(labels, scores, strict=True) if label == c] for c in (1, 0)]


def _at_least(scores, score):
    return sum(other >= score for other in scores)


def coverage(labels, scores):
    return max((_at_least(scores, score) for score in _split(labels, scores)[0]), default=0)


def average_precision(labels, scores):
    relevant, _ = _split(labels, scores)
    return fmean([_at_least(relevant, s) / _at_least(scores, s) for s in relevant] or [1])


def ranking_loss(labels, scores):
    return fmean([good <= bad for good, bad in itertools.product(*_split(labels, scores))] or [0])
