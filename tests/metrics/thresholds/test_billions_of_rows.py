"""More rows than 32 bits count. It takes about 14 GB, so it runs only with METRICORE_HUGE=1."""

import os
from fractions import Fraction

import numpy as np
import pytest

import metricore as mc

pytestmark = pytest.mark.skipif("METRICORE_HUGE" not in os.environ, reason="set METRICORE_HUGE=1")

PERIOD, REPEATS = 1_000_003, 2200
ROWS = PERIOD * REPEATS


def counted_auc(y_true, y_score):
    positives, negatives = (
        np.bincount(y_score[y_true == side].astype(int) + 128, minlength=256).tolist()
        for side in (1, 0)
    )
    twice_u = sum(p * (2 * sum(negatives[:at]) + negatives[at]) for at, p in enumerate(positives))
    return Fraction(twice_u, 2 * sum(positives) * sum(negatives))


@pytest.mark.parametrize(("positive_share", "tied_share"), [(0.5, 0), (0.001, 0), (0.015, 0.999)])
def test_one_auc_over_more_than_2_to_the_31_rows(positive_share, tied_share):
    """Repeating the rows leaves AUC as it is. With ties, one class of one score passes 2^31."""
    rng = np.random.default_rng(0)
    y_true = (rng.random(PERIOD) < positive_share).astype(np.int8)
    y_score = (rng.integers(-128, 98, PERIOD) + 30 * y_true).astype(np.int8)
    y_score[rng.random(PERIOD) < tied_share] = 7
    assert ROWS > 2**31
    found = mc.roc_auc_score(np.tile(y_true, REPEATS), np.tile(y_score, REPEATS))
    assert found == float(counted_auc(y_true, y_score))
