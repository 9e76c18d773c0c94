import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from regression_cases import each_metric, positive_targets, takes
from sklearn import metrics as sk

import containers
import metricore as mc


def peer(metric, *arguments, **keywords):
    return getattr(sk, metric.func.__name__)(*arguments, **metric.keywords, **keywords)


def assert_agrees(metric, *arguments, **keywords):
    ours, theirs = metric(*arguments, **keywords), peer(metric, *arguments, **keywords)
    assert type(ours) is type(theirs)
    assert_allclose(ours, theirs, rtol=1e-11, atol=1e-13)


@pytest.mark.sampled
@each_metric(among=sk)
def test_every_size(metric, simd_level):
    for rows in (2, 3, 8, 17, 100, 257, 1024, 1025, 70_001):
        targets = positive_targets(rows, seed=rows)
        assert_agrees(metric, *targets)
        if takes(metric, "sample_weight"):
            weights = np.random.default_rng(rows).uniform(0, 3, rows)
            assert_agrees(metric, *targets, sample_weight=weights)


@each_metric(taking="multioutput", among=sk)
@pytest.mark.parametrize("shape", [(5, 2), (1500, 3), (300, 70)])
def test_several_outputs(metric, shape):
    targets = positive_targets(shape)
    choices = ["raw_values", "uniform_average", np.arange(shape[1]) + 1]
    choices += ["variance_weighted"] * takes(metric, "force_finite")
    for multioutput in choices:
        for weights in (None, np.arange(shape[0]) % 4):
            assert_agrees(metric, *targets, multioutput=multioutput, sample_weight=weights)


@each_metric(taking="sample_weight", among=sk)
def test_negative_weights(metric):
    targets, weights = positive_targets(50), np.tile([3, -0.5], 25)
    by_rank = metric.func in (mc.median_absolute_error, mc.d2_absolute_error_score)
    if by_rank or (metric.func is mc.d2_pinball_score and 0 < metric.keywords["alpha"] < 1):
        with pytest.raises(ValueError, match="25 negative values, the first at row 1"):
            metric(*targets, sample_weight=weights)
    elif metric.func is not mc.d2_pinball_score:
        assert_agrees(metric, *targets, sample_weight=weights)


@each_metric()
def test_every_dtype_gives_the_answer_of_float64(metric, simd_level):
    y_true, y_pred = (np.minimum(values, 127).round() for values in positive_targets(1100))
    expected = metric(y_true, y_pred)
    for dtype in "bBhHiIlLefdg":
        assert metric(y_true.astype(dtype), y_pred.astype(dtype)) == expected
        assert metric(y_true.astype(dtype), y_pred) == expected


@containers.each(containers.COLUMNS)
@pytest.mark.parametrize("metric", [mc.mean_squared_error, mc.r2_score, mc.median_absolute_error])
def test_every_container(metric, convert):
    y_true, y_pred = positive_targets(2500)
    y_true, weights = y_true.astype(int), np.arange(2500, dtype=np.float32) % 5
    expected = metric(y_true, y_pred, sample_weight=weights)
    assert metric(convert(y_true), convert(y_pred), sample_weight=convert(weights)) == expected


@containers.each(containers.MATRICES)
@pytest.mark.parametrize("metric", [mc.mean_squared_error, mc.r2_score, mc.d2_pinball_score])
def test_every_matrix_layout(metric, convert):
    y_true, y_pred = positive_targets((1300, 5))
    found = metric(convert(y_true), convert(y_pred), multioutput="raw_values")
    assert found.tolist() == metric(y_true, y_pred, multioutput="raw_values").tolist()


def outcome(function, *arguments, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = function(*arguments, **keywords)
        except (ValueError, ZeroDivisionError) as error:
            return isinstance(error, ValueError), None
    return value, {warning.category.__name__ for warning in caught}


@each_metric(among=sk)
@pytest.mark.parametrize(
    ("y_true", "y_pred"),
    [
        ([3], [2]),
        ([2, 2], [2, 2]),
        ([2, 2], [1, 4]),
        ([0, 1], [1, 2]),
        ([-0.5, 3], [1, 2]),
        ([-1, 3], [1, 2]),
        ([1, 3], [0, 2]),
        ([True, False], [1, 2]),
        ([[1, 2], [3, 5]], [[1, 3], [2, 5]]),
    ],
)
def test_conventions_at_the_edges(metric, y_true, y_pred):
    if metric.func is mc.d2_tweedie_score and y_true == [2, 2]:
        # For some powers, rounding hides the constant from scikit-learn.
        with pytest.raises(ZeroDivisionError, match="y_true is constant"):
            metric(y_true, y_pred)
        return
    for keywords in [{}] + [{"force_finite": False}] * takes(metric, "force_finite"):
        ours = outcome(metric, y_true, y_pred, **keywords)
        theirs = outcome(peer, metric, y_true, y_pred, **keywords)
        assert ours[1] == theirs[1]
        assert_allclose(ours[0], theirs[0], rtol=1e-12, atol=1e-14)
