"""Shapes that scores come in. Each function takes a generator and a number of rows."""

import numpy as np


def smooth(rng, rows):
    return 1 / (1 + np.exp(-rng.normal(size=rows)))


def narrow_band(rng, rows):
    """With a few outliers, which stretch any grid that is laid over the whole range."""
    return np.where(rng.random(rows) < 0.02, rng.random(rows), 0.3 + 1e-5 * rng.normal(size=rows))


PATTERNS = {
    "smooth": smooth,
    "logits": lambda rng, rows: 3 * rng.normal(size=rows),
    "few values": lambda rng, rows: np.round(smooth(rng, rows), 1),
    "mostly zeros": lambda rng, rows: smooth(rng, rows) * (rng.random(rows) < 0.1),
    "narrow band": narrow_band,
    "heavy tails": lambda rng, rows: rng.standard_cauchy(rows) ** 3,
    "saturated": lambda rng, rows: 1 / (1 + np.exp(-25 * rng.normal(size=rows))),
    "sorted": lambda rng, rows: np.sort(smooth(rng, rows)),
    "drifting": lambda rng, rows: np.linspace(4, -4, rows) + 0.1 * rng.normal(size=rows),
    "constant": lambda rng, rows: np.full(rows, 0.25),
}


def labels_for(rng, score, positive_share=0.5):
    """0 or 1, with more positives at higher scores, and both classes if there are two rows."""
    chance = np.where(score > np.median(score), 1.4, 0.6) * min(positive_share, 1 - positive_share)
    y = (rng.random(len(score)) < chance) ^ (positive_share > 0.5)
    if y.all() or not y.any():
        y[0] = not y[0]
    return y.astype(np.int64)


def make_rows(pattern, rows, dtype=np.float64, positive_share=0.5, seed=0):
    rng = np.random.default_rng([seed, rows])
    score = PATTERNS[pattern](rng, rows).astype(dtype)
    return labels_for(rng, score, positive_share), score
