"""Variances from their definitions, over all pairs of rows or with midranks."""

import numpy as np


def placements(y, score, weight):
    """For each row, the weighted share of the other class that it is rightly ordered against."""
    found = np.empty(len(y))
    for is_positive in (False, True):
        own, other = y == is_positive, y != is_positive
        order = np.argsort(score[other], kind="stable")
        ordered, below = score[other][order], np.append(0, np.cumsum(weight[other][order]))
        sides = [below[np.searchsorted(ordered, score[own], side)] for side in ("left", "right")]
        share_below = (sides[0] + sides[1]) / 2 / below[-1]
        found[own] = share_below if is_positive else 1 - share_below
    return found


def delong_covariance(y, scores, weight=None, cluster=None):
    """Obuchowski's (1997) matrix, which is DeLong's where each row is a cluster."""
    weight = np.ones(len(y)) if weight is None else weight
    cluster = np.arange(len(y)) if cluster is None else cluster
    kept = weight > 0
    y, weight, scores = y[kept] == 1, weight[kept], [score[kept] for score in scores]
    codes = np.unique(cluster[kept], return_inverse=True)[1]
    placed = [placements(y, score, weight) for score in scores]
    pulls, factors = [], []
    for own in (y, ~y):
        share = weight * own / weight[own].sum()
        pulls.append(np.array([np.bincount(codes, share * (p - share @ p)) for p in placed]))
        factors.append(len(set(codes[own])) / (len(set(codes[own])) - 1))
    cross = pulls[0] @ pulls[1].T * (codes.max() + 1) / codes.max()
    return sum(f * p @ p.T for f, p in zip(factors, pulls, strict=True)) + cross + cross.T


def robust_standard_error(terms, weight, cluster):
    """That of the intercept in a weighted regression on a constant, with the CR1 correction."""
    residuals = weight * (terms - np.average(terms, weights=weight))
    sums = [residuals[cluster == one].sum() for one in np.unique(cluster[weight > 0])]
    return np.sqrt(len(sums) / (len(sums) - 1) * np.sum(np.square(sums))) / weight.sum()
