"""Threshold metrics from their definitions, in exact arithmetic."""

from collections import defaultdict
from fractions import Fraction
from itertools import pairwise

import numpy as np


def pair_count_auc(y, score):
    """Compares every positive with every negative."""
    positives, negatives = score[y == 1, None], score[y != 1]
    wins, ties = np.count_nonzero(positives > negatives), np.count_nonzero(positives == negatives)
    return Fraction(2 * int(wins) + int(ties), 2 * positives.size * negatives.size)


def bisection_auc(y, score):
    """The same count, for more rows than there is memory for pairs."""
    positives, negatives = np.sort(score[y == 1]), np.sort(score[y != 1])
    twice_u = sum(int(negatives.searchsorted(positives, side).sum()) for side in ("left", "right"))
    return Fraction(twice_u, 2 * positives.size * negatives.size)


def weighted_auc(y, score, weights):
    rows = list(zip(y.tolist(), score.tolist(), map(Fraction, weights.tolist()), strict=True))
    pairs = [(a > b, a == b, v * w) for p, a, v in rows if p for n, b, w in rows if not n]
    won = sum(weight * (wins + Fraction(ties, 2)) for wins, ties, weight in pairs)
    return won / sum(weight for *_, weight in pairs)


def points(y, score, weights=None):
    """(threshold, tp, fp) for each distinct score, from the highest down."""
    weights = [1] * len(y) if weights is None else weights.tolist()
    ties = defaultdict(lambda: [Fraction(), Fraction()])
    for label, value, weight in zip(y.tolist(), score.tolist(), weights, strict=True):
        if weight:
            ties[value][not label] += Fraction(weight)
    found, tp, fp = [], 0, 0
    for value in sorted(ties, reverse=True):
        tp, fp = tp + ties[value][0], fp + ties[value][1]
        found.append((value, tp, fp))
    return found


def steps(curve):
    """(tp, fp) before and after each point."""
    counts = [(0, 0)] + [(tp, fp) for _, tp, fp in curve]
    return pairwise(counts)


def average_precision(curve):
    area = sum((tp - before) * tp / (tp + fp) for (before, _), (tp, fp) in steps(curve))
    return area / curve[-1][1]


def precision_at_recall(curve, recall):
    return max(tp / (tp + fp) for _, tp, fp in curve if tp >= recall * curve[-1][1])


def interpolated_average_precision(curve, levels):
    positives = curve[-1][1]
    if levels:
        recalls = [Fraction(level, levels - 1) for level in range(levels)]
        return sum(precision_at_recall(curve, recall) for recall in recalls) / levels
    return sum(
        (tp - before) / positives * precision_at_recall(curve, tp / positives)
        for (before, _), (tp, _) in steps(curve)
    )


def ks(curve):
    _, positives, negatives = curve[-1]
    return max(abs(tp / positives - fp / negatives) for _, tp, fp in curve)


def crossing(curve, height, level):
    """(tp, fp) where a linear function of the two first reaches a level."""
    for before, after in steps(curve):
        if height(*after) >= level:
            part = (level - height(*before)) / (height(*after) - height(*before))
            return tuple(a + part * (b - a) for a, b in zip(before, after, strict=True))
    raise AssertionError("the level is never reached")


def equal_error_rate(curve):
    _, positives, negatives = curve[-1]
    return crossing(curve, lambda tp, fp: tp / positives + fp / negatives, 1)[1] / negatives
