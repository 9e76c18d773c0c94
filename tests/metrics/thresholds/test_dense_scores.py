"""Scores that use up most of the keys in their span are tallied, and a rare class is sieved."""

import numpy as np
import pytest
from sklearn import metrics as sk

import metricore as mc
from reference.thresholds import bisection_auc
from score_patterns import labels_for

ROWS = 420_000
INT32 = np.iinfo(np.int32)


def neighbouring_floats(first, steps):
    return (np.float32(first).view(np.int32) + steps.astype(np.int32)).view(np.float32)


def with_ties(rng, sizes):
    ties = np.repeat(rng.choice(500_000, len(sizes), replace=False), sizes)
    return rng.permutation(np.append(rng.integers(500_000, size=ROWS - len(ties)), ties))


DENSE = {
    "several tables": lambda rng: neighbouring_floats(0.7, rng.integers(2_000_000, size=ROWS)),
    "many rows per key": lambda rng: neighbouring_floats(-3, rng.integers(5000, size=ROWS)),
    "dense and sparse": lambda rng: (rng.standard_cauchy(ROWS) * 1e4).clip(-2e9, 2e9).astype("i"),
    "ties that overflow a byte": lambda rng: with_ties(rng, np.arange(380, 800, 7)).astype("i"),
    "the highest integers": lambda rng: (INT32.max - rng.integers(70_000, size=ROWS)).astype("i"),
    "the lowest integers": lambda rng: (INT32.min + rng.integers(70_000, size=ROWS)).astype("i"),
    "short integers": lambda rng: rng.integers(2**16, size=ROWS).astype(np.uint16),
}


@pytest.mark.parametrize("pattern", DENSE)
def test_dense_scores_give_the_counts_at_every_threshold(pattern, every_runtime):
    rng = np.random.default_rng(0)
    y = labels_for(rng, score := DENSE[pattern](rng))
    thresholds, tie = np.unique(-score.astype(float), return_inverse=True)
    tp, fp = (np.bincount(tie, side).cumsum() for side in (y, 1 - y))
    for _, found_fp, _, found_tp, found_thresholds in every_runtime(
        lambda: mc.confusion_matrix_at_thresholds(y, score)
    ):
        assert np.array_equal([found_tp, found_fp, found_thresholds], [tp, fp, -thresholds])

    (precision,) = set(every_runtime(lambda: mc.average_precision_score(y, score)))
    assert precision == pytest.approx(sk.average_precision_score(y, score), rel=1e-12)


@pytest.mark.parametrize("pattern", DENSE)
@pytest.mark.parametrize("positive_share", [0.5, 0.04, 0.998])
def test_dense_scores_give_the_pair_count(pattern, positive_share, every_runtime):
    rng = np.random.default_rng(1)
    y = labels_for(rng, score := DENSE[pattern](rng), positive_share)
    expected = float(bisection_auc(y, score))
    assert set(every_runtime(lambda: mc.roc_auc_score(y, score))) == {expected}


@pytest.mark.parametrize("copies", [255, 256])
def test_a_tally_at_its_limit(copies, every_runtime):
    """Every third key is full, which also tries the width of the sums."""
    score = np.repeat(np.arange(0, 2700, 3, dtype=np.int32), 2 * copies)
    y = np.arange(len(score)) % 2
    y[-1] = 0 if copies == 256 else 1
    expected = float(bisection_auc(y, score))
    assert set(every_runtime(lambda: mc.roc_auc_score(y, score))) == {expected}


def test_a_rare_class_of_more_keys_than_one_sieve_holds(every_runtime):
    rng = np.random.default_rng(2)
    score = rng.uniform(1, 2, 2_000_000)
    y = labels_for(rng, score, 0.04)
    score[np.flatnonzero(y)[:40]] = score[:4000:2] = 1.5  # A run longer than one comparison covers.
    expected = float(bisection_auc(y, score))
    assert set(every_runtime(lambda: mc.roc_auc_score(y, score))) == {expected}
