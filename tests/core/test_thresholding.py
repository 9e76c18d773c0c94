from fractions import Fraction

import numpy as np
import pytest

import containers
from metricore import _metricore
from metricore._core.thresholding import decide, flagged

pytestmark = pytest.mark.usefixtures("simd_level")


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f4"])
@pytest.mark.parametrize("threshold", [0.1, 0.5, Fraction(1, 3), 0, 1e300, np.inf, -np.inf])
def test_neither_score_nor_threshold_is_rounded(dtype, threshold):
    near = np.array([0.1, 0.5, 1 / 3, 0], dtype)
    values = np.r_[near, np.nextafter(near, -1), np.nextafter(near, 1)].astype(dtype)
    for rows in (0, 1, 12, 37, 2100):
        scores = np.resize(values, rows)
        assert flagged(scores, threshold).tolist() == [s >= threshold for s in scores.tolist()]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f4", "i8", "?"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(0, 3), (1, 7), (5, 2), (5_000, 7), (3, 1_100)])
def test_a_threshold_for_each_column_is_not_rounded_either(dtype, order, shape):
    thresholds = ((0.1, 0.5, Fraction(1, 3), 0, 1e300, -1e300, np.inf) * 200)[: shape[1]]
    near = np.array([0.1, 0.5, 1 / 3, 0, 1], dtype)
    values = np.r_[near, np.nextafter(near, -1), np.nextafter(near, 1)].astype(dtype)
    scores = np.random.default_rng(0).choice(values, shape).astype(dtype, order=order)
    expected = scores.astype(object) >= np.array(thresholds, object)
    np.testing.assert_array_equal(flagged(scores, thresholds), expected, strict=True)


def test_a_whole_threshold_beyond_float64_is_not_rounded():
    assert flagged(np.array([2.0**53, 2.0**53 + 2]), 2**53 + 1).tolist() == [False, True]


@containers.each(containers.MATRICES)
def test_flags_keep_their_places_in_every_layout(convert):
    scores = np.random.default_rng(0).random((700, 5))
    np.testing.assert_array_equal(decide(convert(scores), 0.4, False), scores >= 0.4)
    each = (0.1, 0.9, 0.5, 0.3, 0.7)
    np.testing.assert_array_equal(decide(convert(scores), each, False), scores >= each)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(3, 2), (70_001, 3), (2, 40_000)])
@pytest.mark.parametrize(("bad", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_a_score_that_is_not_finite_is_found_in_any_corner(order, shape, bad, word):
    for row in (0, shape[0] - 1):
        for column in (0, shape[1] - 1):
            scores = np.empty(shape, order=order)
            for size in (1, 1e308):  # Finite values may have a sum that is not.
                scores[:] = size
                _metricore.require_finite(scores, "y_pred")
                scores[row, column] = bad
                words = f"y_pred has 1 {word} value, at row {row}, column {column}"
                for threshold in (0.5, (0.5,) * shape[1]):
                    with pytest.raises(ValueError, match=words):
                        flagged(scores, threshold)
