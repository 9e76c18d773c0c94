"""Unweighted AUC is the correctly rounded pair count, whichever strategy computes it."""

from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics as sk

import metricore as mc
from reference import thresholds as reference
from score_patterns import PATTERNS, labels_for, make_rows, smooth

each_pattern = pytest.mark.parametrize("pattern", PATTERNS)
sampled_patterns = pytest.mark.sampled(
    traits=lambda pattern: (pattern == "smooth", pattern == "few values", pattern == "narrow band")
)
each_float = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def assert_exact(every_runtime, y, score):
    expected = reference.bisection_auc(y, score)
    found = every_runtime(
        lambda: (mc.roc_auc_score(y, score), mc.gini_score(y, score), mc.Sweep(y, score).roc_auc())
    )
    assert set(found) == {(float(expected), float(2 * expected - 1), float(expected))}


@sampled_patterns
@each_pattern
def test_every_small_size_equals_the_pair_count(pattern, every_runtime):
    cases = [make_rows(pattern, rows, "fd"[rows // 2 % 2]) for rows in range(2, 1024)]
    expected = [float(reference.pair_count_auc(*case)) for case in cases]
    for found in every_runtime(lambda: [mc.roc_auc_score(*case) for case in cases]):
        assert found == expected
    for case, value in list(zip(cases, expected, strict=True))[::31]:
        assert sk.roc_auc_score(*case) == pytest.approx(value, rel=1e-12)


@sampled_patterns
@each_pattern
def test_every_small_size_is_swept_in_order(pattern, every_runtime):
    cases = [make_rows(pattern, rows, "df"[rows // 2 % 2]) for rows in range(2, 1024)]
    expected = []
    for y, score in cases:
        thresholds, tie = np.unique(-score, return_inverse=True)
        tp, fp = (np.bincount(tie, side).cumsum() for side in (y, 1 - y))
        expected += [fp[-1] - fp, fp, tp[-1] - tp, tp, -thresholds]
    expected = np.concatenate(expected)

    def is_as_expected():
        found = [column for case in cases for column in mc.confusion_matrix_at_thresholds(*case)]
        return np.array_equal(np.concatenate(found), expected)

    assert all(every_runtime(is_as_expected))


@pytest.mark.sampled(
    traits=lambda pattern, dtype, **strategy: (pattern, (dtype, *strategy.values()))
)
@each_pattern
@each_float
@pytest.mark.parametrize(
    ("rows", "positive_share"),
    [(16_384, 0.5), (16_385, 0.5), (150_001, 0.3), (150_001, 0.004), (70_000, 0.95)],
    ids=["one range", "fewest ranges", "many ranges", "rare positives", "rare negatives"],
)
def test_each_large_input_strategy(pattern, dtype, rows, positive_share, every_runtime):
    assert_exact(every_runtime, *make_rows(pattern, rows, dtype, positive_share))


@pytest.mark.parametrize("positive_share", [0.5, 0.01])
@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
@pytest.mark.parametrize("rows", [300, 90_000])
def test_integers_at_both_ends_of_their_type(dtype, rows, positive_share, every_runtime):
    rng, limits = np.random.default_rng(1), np.iinfo(dtype)
    near = rng.geometric(0.5, rows).astype(dtype) - dtype(1)
    anywhere = rng.integers(limits.min, limits.max, rows, dtype)
    score = np.choose(rng.integers(3, size=rows), [limits.min + near, limits.max - near, anywhere])
    assert_exact(every_runtime, labels_for(rng, score, positive_share), score)


@each_float
def test_floats_of_every_magnitude_and_both_zeros(dtype, every_runtime):
    rng, limits = np.random.default_rng(2), np.finfo(dtype)
    special = np.array([0, limits.smallest_subnormal, limits.tiny, 1, limits.max], dtype)
    score = rng.choice(special, 60_000) * rng.choice(np.array([-1, 1], dtype), 60_000)
    assert_exact(every_runtime, rng.integers(2, size=60_000), score)


@pytest.mark.parametrize("positive_share", [0.5, 0.02])
def test_clusters_within_clusters(positive_share, every_runtime):
    rng = np.random.default_rng(3)
    score = 0.5 + rng.normal(size=400_000) * 10.0 ** -rng.integers(0, 16, 400_000)
    assert_exact(every_runtime, labels_for(rng, score, positive_share), score)


def test_a_large_tie_with_one_row_on_each_side(every_runtime):
    score = np.full(200_000, 0.5)
    score[[777, 150_001]] = np.nextafter(0.5, [0, 1])
    assert_exact(every_runtime, np.random.default_rng(4).integers(2, size=200_000), score)


@pytest.mark.parametrize("seed", range(12))
def test_a_class_that_a_sample_may_take_for_rare(seed):
    rng = np.random.default_rng(seed)
    y, score = np.zeros(80_000, np.int8), smooth(rng, 80_000)
    y[(start := rng.integers(72_000)) : start + 6800] = 1
    assert mc.roc_auc_score(y, score) == float(reference.bisection_auc(y, score))


def test_more_pairs_than_a_double_can_count():
    """Repeating every row leaves AUC as it is, and chunks do so without memory."""
    y, score = make_rows("few values", 1_000_003, np.float32, 0.5)
    y, score = y.astype(np.int8), (score * 10).astype(np.int8)
    repeated = [pa.chunked_array([pa.array(column)] * 141) for column in (y, score)]
    assert 2 * int(y.sum()) * int((1 - y).sum()) * 141**2 > 2**53
    assert mc.roc_auc_score(*repeated) == float(reference.bisection_auc(y, score))


def test_row_order_changes_no_bit():
    y, score = make_rows("saturated", 100_000)
    order = np.random.default_rng(5).permutation(len(y))
    assert mc.roc_auc_score(y[order], score[order]) == mc.roc_auc_score(y, score)


@each_pattern
def test_weighted_auc_is_the_signed_pair_sum(pattern, simd_level):
    for rows in (2, 9, 40, 75):
        y, score = make_rows(pattern, rows)
        weights = np.random.default_rng(rows).uniform(-0.2 if rows > 30 else 0.1, 2, rows)
        expected = reference.weighted_auc(y, score, weights)
        found = mc.roc_auc_score(y, score, sample_weight=weights)
        assert found == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("dtype", [np.int32, np.uint64, np.float32, np.float64])
@pytest.mark.parametrize("positive_share", [0.02, 0.7])
@pytest.mark.parametrize("pattern", ["few values", "saturated", "heavy tails", "mostly zeros"])
def test_whole_weights_give_the_pair_count(pattern, positive_share, dtype, every_runtime):
    y, score = make_rows(pattern, 40_000, positive_share=positive_share)
    is_whole = np.issubdtype(dtype, np.integer)
    score = (np.abs(score).clip(max=1000) * 10_000 if is_whole else score).astype(dtype)
    weights = np.random.default_rng(8).integers(4, size=len(y))
    expected = reference.bisection_auc(y.repeat(weights), score.repeat(weights))
    found = every_runtime(lambda: mc.roc_auc_score(y, score, sample_weight=weights))
    assert set(found) == {float(expected)}


@pytest.mark.parametrize("scale", [5e-324, 2.0**-600, 2.0**900])
def test_the_scale_of_the_weights_does_not_matter(scale):
    y, score = make_rows("smooth", 200)
    weights = np.random.default_rng(6).integers(1, 9, 200)
    for metric in (mc.roc_auc_score, mc.average_precision_score, mc.ks_score):
        found = metric(y, score, sample_weight=weights * scale)
        assert found == metric(y, score, sample_weight=weights)


def test_a_perfect_order_is_exactly_one_with_any_weights():
    score = np.arange(50_000.0)
    y, weights = score > 20_000, np.random.default_rng(7).random(50_000)
    for metric in (mc.roc_auc_score, mc.average_precision_score, mc.ks_score, mc.gini_score):
        assert metric(y, score, sample_weight=weights) == 1
    assert mc.roc_auc_score(y, score, sample_weight=weights, max_fpr=0.3) == 1
    assert mc.roc_auc_score(y, -score, sample_weight=weights) == 0


def test_a_long_sum_of_equal_weights_does_not_drift():
    y, score = make_rows("smooth", 2_000_000, np.float32)
    _, fp, _, tp, _ = mc.confusion_matrix_at_thresholds(
        y, score, sample_weight=np.full(len(y), 0.1)
    )
    assert tp[-1] == pytest.approx(Fraction(0.1) * int(y.sum()), rel=1e-13)
    assert fp[-1] == pytest.approx(Fraction(0.1) * int((1 - y).sum()), rel=1e-13)
