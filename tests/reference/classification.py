"""Metrics on labels from their definitions, in exact arithmetic."""

from collections import Counter
from fractions import Fraction


def pair_totals(truth, predicted, weights=None):
    totals = Counter()
    weights = [1] * len(truth) if weights is None else weights.tolist()
    for true, guess, weight in zip(truth.tolist(), predicted.tolist(), weights, strict=True):
        totals[true, guess] += Fraction(weight)
    return totals


def outcomes(totals, label):
    """tn, fp, fn, tp"""
    cells = [Fraction(0)] * 4
    for (true, guess), total in totals.items():
        cells[2 * (true == label) + (guess == label)] += total
    return cells


def kappa(totals, distance):
    classes = sorted({label for pair in totals for label in pair})
    first, second = Counter(), Counter()
    for (one, other), total in totals.items():
        first[one] += total
        second[other] += total
    observed = expected = 0
    for i, one in enumerate(classes):
        for j, other in enumerate(classes):
            observed += distance(i, j) * totals.get((one, other), 0)
            expected += distance(i, j) * first[one] * second[other] / first.total()
    return 1 - observed / expected
