"""The regression metrics of one output, from their definitions, at 80 digits."""

from fractions import Fraction

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 80


def exact(values):
    return [mp.mpf(value) for value in np.asarray(values).tolist()]


def mean(values, weights=None):
    weights = [1] * len(values) if weights is None else exact(weights)
    return mp.fdot(values, weights) / mp.fsum(weights)


def mean_loss(formula, y_true, y_pred, weights=None):
    return mean(list(map(formula, exact(y_true), exact(y_pred))), weights)


def variance(values, weights=None):
    center = mean(values, weights)
    return mean([(value - center) ** 2 for value in values], weights)


def absolute(y, m):
    return abs(y - m)


def squared(y, m):
    return (y - m) ** 2


def squared_log(y, m):
    return (mp.log1p(y) - mp.log1p(m)) ** 2


def tweedie(power):
    a = 2 - mp.mpf(power)

    def deviance(y, m):
        if power == 1:
            return 2 * ((y * mp.log(y / m) if y else 0) - y + m)
        if power == 2:
            return 2 * (mp.log(m / y) + y / m - 1)
        return 2 * (max(y, 0) ** a / (a * (a - 1)) - y * m ** (a - 1) / (a - 1) + m**a / a)

    return deviance


def r2(y_true, y_pred, weights=None):
    return 1 - mean_loss(squared, y_true, y_pred, weights) / variance(exact(y_true), weights)


def explained_variance(y_true, y_pred, weights=None):
    residuals = [y - m for y, m in zip(exact(y_true), exact(y_pred), strict=True)]
    return 1 - variance(residuals, weights) / variance(exact(y_true), weights)


def weighted_median(values, weights):
    pairs = zip(values.tolist(), map(Fraction, weights.tolist()), strict=True)
    points = sorted(pair for pair in pairs if pair[1] > 0)
    half, reached = sum(weight for _, weight in points) / 2, 0
    for index, (value, weight) in enumerate(points):
        reached += weight
        if reached >= half:
            return value if reached > half else (value + points[index + 1][0]) / 2
    raise ValueError("no row has weight")
