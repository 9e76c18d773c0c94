import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import containers
import metricore as mc


def simulated(rows):
    """A target, observations of it with noise 4, and 8 models with bias 1 and variance 1/4."""
    rng = np.random.default_rng(0)
    target = rng.normal(size=(rows, 1))
    return target[:, 0], rng.normal(target, 2, (rows, 3)), rng.normal(target + 1, 0.5, (rows, 8))


def parts_of(result):
    return [result.bias_squared, result.variance, result.noise]


def test_repeats_recover_the_parts_and_they_add_up(every_runtime):
    _, observed, predicted = simulated(40_001)
    (result,) = set(every_runtime(lambda: mc.stats.bias_variance(observed, predicted)))
    assert_allclose(parts_of(result), [1 + 0.25 / 8, 0.25 * 7 / 8, 4], rtol=0.04)
    error = np.mean((observed[:, :, None] - predicted[:, None, :]) ** 2)
    assert_allclose([result.error, sum(parts_of(result))], error, rtol=1e-12)


@containers.each(containers.MATRICES)
def test_the_noise_free_target_gives_the_definitions(convert):
    target, observed, predicted = simulated(601)
    result = mc.stats.bias_variance(observed, convert(predicted), y_noise_free=target)
    bias, noise = predicted.mean(axis=1) - target, observed.T - target
    expected = [np.mean(bias**2), predicted.var(axis=1).mean(), np.mean(noise**2)]
    assert_allclose(parts_of(result), expected, rtol=1e-12)


def test_without_either_it_says_that_bias_includes_the_noise():
    _, observed, predicted = simulated(601)
    result = mc.stats.bias_variance(observed[:, 0], predicted)
    assert result.bias_includes_noise
    assert math.isnan(result.noise)
    assert result.bias_squared + result.variance == pytest.approx(result.error, 1e-12)


@pytest.mark.parametrize("offset", [1e15, 2**62])
def test_an_offset_changes_nothing(offset):
    y, p = (np.round(10 * values).astype(np.int64) for values in simulated(601)[1:])
    assert mc.stats.bias_variance(y + offset, p + offset) == mc.stats.bias_variance(y, p)


def test_one_model_has_no_variance_to_show():
    with pytest.warns(mc.UndefinedMetricWarning):
        result = mc.stats.bias_variance([1, 2], [2, 4])
    assert result.error == 2.5
    assert math.isnan(result.variance)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="a column for each model"):
        mc.stats.bias_variance([1, 2, 3], [[1, 2, 3], [2, 3, 4]])
    with pytest.raises(ValueError, match="y_pred has 1 NaN value, at row 1, column 1"):
        mc.stats.bias_variance([1, 2], [[1, 2], [2, np.nan]])
