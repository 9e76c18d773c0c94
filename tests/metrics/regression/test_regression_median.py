import numpy as np
import pytest

import metricore as mc
from reference.regression import weighted_median

pytestmark = pytest.mark.usefixtures("simd_level")

PATTERNS = {
    "random": lambda rng, rows: rng.exponential(size=rows),
    "ascending": lambda rng, rows: np.arange(rows),
    "descending": lambda rng, rows: np.arange(rows)[::-1],
    "constant": lambda rng, rows: np.full(rows, 2.5),
    "two halves": lambda rng, rows: np.arange(rows) % 2,
    "few values": lambda rng, rows: rng.integers(0, 7, rows),
    "half tied": lambda rng, rows: np.maximum(rng.normal(size=rows), 0),
    "periodic": lambda rng, rows: np.arange(rows) % 64,
}

WEIGHTS = {
    "counts": lambda rng, rows: rng.integers(1, 3, rows),
    "mostly zero": lambda rng, rows: 1.0 * (np.arange(rows) % 401 == 0),
    "heavy tail": lambda rng, rows: rng.pareto(0.7, rows),
    "two giants": lambda rng, rows: np.where(np.arange(rows) % (rows - 1) == 0, 1e7, 1),
}

each_pattern = pytest.mark.parametrize("pattern", PATTERNS.values(), ids=PATTERNS)


def median(values, weights=None):
    return mc.median_absolute_error(values, np.zeros(len(values)), sample_weight=weights)


@each_pattern
def test_unweighted(pattern):
    rng = np.random.default_rng(0)
    for rows in [*range(1, 40), *range(250, 600), 32_768, 100_000, 100_001]:
        values = pattern(rng, rows)
        assert median(values) == np.median(values)


@pytest.mark.sampled
@each_pattern
@pytest.mark.parametrize("weigh", WEIGHTS.values(), ids=WEIGHTS)
def test_weighted(pattern, weigh):
    rng = np.random.default_rng(0)
    for rows in (2, 9, 257, 500, 3000):
        values, weights = pattern(rng, rows), weigh(rng, rows)
        assert median(values, weights) == weighted_median(values, weights)


@each_pattern
@pytest.mark.parametrize("weight", [0.1, 1 / 3, 1e-200, 7e200])
def test_equal_weights_change_nothing(pattern, weight):
    for rows in (20, 1000, 150_000):
        values = pattern(np.random.default_rng(0), rows)
        assert median(values, np.full(rows, weight)) == np.median(values)
