"""Seeded targets for the metrics on labels."""

import numpy as np

NAMES = np.array(["pear", "apple", "fig", "date", "lime", "kiwi", "plum"])


def noisy_labels(rows, classes, seed=0):
    """The truth, and a prediction that is right more often than not."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, classes, rows)
    return truth, np.where(rng.random(rows) < 0.6, truth, rng.integers(0, classes, rows))


def noisy_indicators(rows, labels, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random((rows, labels)) < 0.3
    return truth.astype(int), (truth ^ (rng.random((rows, labels)) < 0.15)).astype(int)


def uneven_weights(rows, seed=0):
    """Positive, but for every seventh."""
    weights = np.random.default_rng(seed).exponential(size=rows)
    weights[3::7] = 0
    return weights


#: Ways to rename the classes 0, 1, 2, ... that keep their order, one for each way to number them.
RENAMINGS = {
    "plain": lambda labels: labels,
    "from one": lambda labels: labels + 1,
    "negative": lambda labels: 2 * labels - 1,
    "with gaps": lambda labels: 37 * labels + 1000,
    "far apart": lambda labels: (labels - 1) * 10**13,
    "past int64": lambda labels: labels.astype(np.uint64) + np.uint64(2**63 - 1),
    "floats": lambda labels: labels - 3.0,
    "wide floats": lambda labels: labels * 2.0**40,
}
