"""Input on which the obvious floating-point formula loses digits."""

import numpy as np
import pytest
from regression_cases import each_metric, positive_targets

import metricore as mc
from reference import regression as reference

pytestmark = pytest.mark.usefixtures("simd_level")


def close_to(expected):
    return pytest.approx(float(expected), rel=1e-12, abs=0)


@pytest.mark.parametrize("power", [-7, -1, 1, 1 + 1e-9, 1.4, 1.6, 2 - 1e-9, 2, 2 + 1e-9, 3, 9.5])
def test_deviance_of_each_row(power):
    ratios = 1 + np.outer([-0.4, 1], np.geomspace(1e-15, 2, 40)).ravel()
    for y_true in [*(37.3 * ratios), 1e-12, 1e12, *[0] * (power < 2), *[-3] * (power < 0)]:
        expected = reference.mean_loss(reference.tweedie(power), [y_true], [37.3])
        assert mc.mean_tweedie_deviance([y_true], [37.3], power=power) == close_to(expected)


@pytest.mark.parametrize(
    ("power", "y_true", "y_pred"),
    [
        (1, 5, 5e-324),
        (1.5, 5, 1e-308),
        (-1, 5, 1e-300),
        (2, 1e-310, 7),
        (3, 1e-200, 1e100),
        (40, 1e5, 2e10),
        (-30, 1e-5, 1e-11),
    ],
)
def test_deviance_of_values_far_apart(power, y_true, y_pred):
    expected = reference.mean_loss(reference.tweedie(power), [y_true], [y_pred])
    assert mc.mean_tweedie_deviance([y_true], [y_pred], power=power) == close_to(expected)


@pytest.mark.parametrize("y_true", [-1 + 1e-12, -0.5, 1e-20, 3.0, 1e200])
def test_logarithmic_error_of_each_row(y_true):
    for y_pred in (y_true + abs(y_true) * 1e-13, 0.0, 1e300):
        expected = reference.mean_loss(reference.squared_log, [y_true], [y_pred])
        assert mc.mean_squared_log_error([y_true], [y_pred]) == close_to(expected)


def hard_variances():
    rng = np.random.default_rng(0)
    noise, errors = rng.normal(size=(2, 3000))
    yield pytest.param(1e13 + noise, 1e13 + noise + errors / 2, None, id="large mean")
    yield pytest.param(noise, 1e9 + noise + errors / 2, None, id="large bias")
    outlier = np.where(np.arange(3000) == 1500, 1e30, noise)
    for weight in (1, 1e-70, 0):
        weights = np.where(np.arange(3000) == 1500, weight, 1)
        yield pytest.param(outlier, noise + errors / 2, weights, id=f"outlier of weight {weight}")


@pytest.mark.sampled
@pytest.mark.parametrize(("y_true", "y_pred", "weights"), list(hard_variances()))
def test_variances_do_not_cancel(y_true, y_pred, weights):
    for metric, definition in [
        (mc.r2_score, reference.r2),
        (mc.explained_variance_score, reference.explained_variance),
    ]:
        unexplained = 1 - metric(y_true, y_pred, sample_weight=weights)
        assert unexplained == close_to(1 - definition(y_true, y_pred, weights))


@pytest.mark.parametrize("metric", [mc.r2_score, mc.explained_variance_score, mc.d2_pinball_score])
def test_a_constant_is_recognised_among_rows_without_weight(metric):
    y_true, weights = np.tile([7, 0.1, 0.1], 1000), np.tile([0, 0.3, 0.7], 1000)
    assert metric(y_true, y_true + np.arange(3000), sample_weight=weights) == 0
    assert metric(y_true, y_true, sample_weight=weights) == 1


@pytest.mark.parametrize("origin", [np.int64(2**62), np.int64(-(2**63)), np.uint64(2**64 - 2000)])
def test_integers_beyond_float64_keep_their_differences(origin):
    small = [values.astype(origin.dtype) for values in positive_targets(1500)]
    for metric in (
        mc.mean_absolute_error,
        mc.mean_squared_error,
        mc.median_absolute_error,
        mc.max_error,
        mc.r2_score,
        mc.explained_variance_score,
        mc.d2_absolute_error_score,
    ):
        assert metric(origin + small[0], origin + small[1]) == close_to(metric(*small))


def test_differences_of_integers_do_not_wrap():
    assert mc.max_error(np.array([-(2**63)]), np.array([2**64 - 1], np.uint64)) == 1.5 * 2.0**64
    assert mc.max_error(np.array([3], np.uint8), np.array([40], np.uint8)) == 37
    assert mc.max_error(np.array([2**60 + 1, -1]), np.array([2.0**60, -1.25])) == 1


def test_long_sums_do_not_drift():
    errors = np.full(3_000_000, 0.1)
    assert mc.mean_absolute_error(errors, 0 * errors) == pytest.approx(0.1, rel=1e-14, abs=0)


@each_metric(taking="sample_weight")
def test_weights_are_repetitions(metric):
    y_true, y_pred = positive_targets(1400)
    counts = np.random.default_rng(1).integers(0, 4, 1400)
    expected = close_to(metric(y_true.repeat(counts), y_pred.repeat(counts)))
    assert metric(y_true, y_pred, sample_weight=counts) == expected
    assert metric(y_true[::-1], y_pred[::-1], sample_weight=0.1 * counts[::-1]) == expected


@pytest.mark.parametrize("power", [-7, -1, 1, 1 + 1e-9, 1.4, 1.6, 2 - 1e-9, 2, 3, 9.5])
def test_deviance_at_every_scale(power):
    """On both sides of the size at which the kernel turns to its careful form."""
    rng = np.random.default_rng(0)
    octaves = 400 / (1 + abs(power))
    y_pred = 2 ** rng.uniform(-octaves, octaves, 60)
    y_true = y_pred * np.exp(rng.normal(size=60) * 10 ** rng.uniform(-8, 0.5, 60))
    for row in zip(y_true[:, None], y_pred[:, None], strict=True):
        expected = reference.mean_loss(reference.tweedie(power), *row)
        assert mc.mean_tweedie_deviance(*row, power=power) == close_to(expected)


@pytest.mark.parametrize("power", [-1, 1, 1.4, 1.6, 2, 3])
def test_an_extreme_row_leaves_the_deviances_of_its_neighbours(power):
    y_true, y_pred = positive_targets(300)
    y_true[::7] *= -1 if power < 0 else 0 if power < 2 else 1
    y_true[100] = y_pred[100] = 1e-100
    for predictions in (y_pred, np.where(y_pred < 1e-99, y_pred, 7.0), np.full(300, 7.0)):
        expected = reference.mean_loss(reference.tweedie(power), y_true, predictions)
        assert mc.mean_tweedie_deviance(y_true, predictions, power=power) == close_to(expected)


@pytest.mark.sampled
@each_metric(taking="multioutput")
@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", ">f8", "i2"])
def test_each_of_several_outputs_is_scored_as_if_alone(metric, dtype):
    for shape in [(15, 3), (19, 2), (1043, 3), (1100, 7), (2051, 17), (300, 131)]:
        y_true, y_pred = (values.astype(dtype) for values in positive_targets(shape))
        columns = zip(y_true.T.copy(), y_pred.T.copy(), strict=True)
        expected = pytest.approx([metric(*pair) for pair in columns], rel=1e-12, abs=1e-14)
        assert metric(y_true, y_pred, multioutput="raw_values") == expected


@pytest.mark.sampled
@each_metric(taking="multioutput")
@pytest.mark.parametrize("shape", [(16, 2), (1043, 3), (2051, 17), (47, 1024), (20, 1025)])
def test_the_layout_of_several_outputs_changes_no_bit(metric, shape):
    y_true, y_pred = positive_targets(shape)
    y_pred[:, 0] = y_true[:, 0]  # One output has no bias, and the others have.
    layouts = (y_pred, np.asfortranarray(y_pred), np.c_[y_pred, y_true][:, : shape[1]])
    for weights in (None, y_true[:, 0] % 1):
        keywords = {"sample_weight": weights, "multioutput": "raw_values"}
        assert len({metric(y_true, layout, **keywords).tobytes() for layout in layouts}) == 1
