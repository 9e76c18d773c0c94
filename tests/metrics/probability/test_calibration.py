import functools

import numpy as np
import pytest
from sklearn.calibration import calibration_curve

import containers
import metricore as mc
from reference import probability as reference

pytestmark = pytest.mark.usefixtures("simd_level")

SHAPES = {
    "uniform": lambda u: u,
    "rare": lambda u: u**40,
    "confident": lambda u: 1 - u**20,
    "narrow": lambda u: 0.3 + 1e-13 * u,
    "ties": lambda u: u.round(1),
    "close ties": lambda u: 0.3 + 1e-9 * u.round(1),
    "constant": lambda u: np.full_like(u, 0.3),
    "mostly zeros": lambda u: np.where(u < 0.4, -0.0, np.where(u < 0.8, 0.0, u)),
    "sorted": np.sort,
}
each_strategy = pytest.mark.parametrize("strategy", ["quantile", "uniform"])
each_function = pytest.mark.parametrize(
    "function",
    [
        mc.calibration_ratio,
        mc.expected_positives,
        mc.calibration_error,
        mc.calibration_table,
        mc.calibration_slope,
        mc.calibration_intercept,
        mc.normalized_entropy,
    ],
)


def sample(rows, shape="uniform"):
    rng = np.random.default_rng(rows)
    return rng.integers(0, 2, rows), SHAPES[shape](rng.random(rows)), rng.integers(0, 4, rows)


@functools.cache
def by_definition(rows, shape, is_weighted, bins, strategy):
    y_true, y_proba, counts = sample(rows, shape)
    weights = counts if is_weighted else None
    return reference.calibration_table(y_true, y_proba, weights, bins, strategy)


def assert_same(table, expected, names=("rows", "weight", "predicted", "observed")):
    for name in ("lower", "upper"):
        np.testing.assert_array_equal(table[name], expected[name])
    for name in names:
        np.testing.assert_allclose(table[name], expected[name], rtol=1e-12)


@each_strategy
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("rows", "bins"), [(5, 1), (13, 64), (300, 33), (3001, 300), (70_001, 10)])
def test_table_agrees_with_the_definition(strategy, shape, rows, bins):
    y_true, y_proba, counts = sample(rows, shape)
    for weights in (None, counts):
        table = mc.calibration_table(
            y_true, y_proba, sample_weight=weights, bins=bins, strategy=strategy
        )
        assert_same(table, by_definition(rows, shape, weights is not None, bins, strategy))


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_fractional_weights_of_any_size(scale):
    y_true, y_proba, _ = sample(500)
    weights = np.random.default_rng(0).lognormal(0, 2, 500) * scale
    table = mc.calibration_table(y_true, y_proba, sample_weight=weights)
    assert_same(table, reference.calibration_table(y_true, y_proba, weights))


def test_equal_weights_give_equal_bins_although_their_sums_round():
    y_true, y_proba, _ = sample(1000)
    table = mc.calibration_table(y_true, y_proba, sample_weight=np.full(1000, 0.1))
    assert table["rows"].tolist() == [100] * 10


@each_strategy
def test_table_agrees_with_scikit_learn(strategy):
    y_true, y_proba, _ = sample(1000)
    observed, predicted = calibration_curve(y_true, y_proba, n_bins=10, strategy=strategy)
    table = mc.calibration_table(y_true, y_proba, strategy=strategy)
    np.testing.assert_allclose(table["observed"], observed, rtol=1e-12)
    np.testing.assert_allclose(table["predicted"], predicted, rtol=1e-12)


def test_a_tie_stays_whole_and_the_lost_bins_are_noted():
    table = mc.calibration_table([0, 1] * 4, [0.2] * 6 + [0.5, 0.9], bins=4)
    assert table["rows"].tolist() == [6, 2]
    assert table.notes == ["Left out as empty: 2 of 4 bins; equal probabilities share a bin."]


@each_strategy
def test_invariances(strategy):
    y_true, y_proba, counts = sample(2000)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(2000), counts))
    weighted = mc.calibration_table(y_true, y_proba, sample_weight=counts, strategy=strategy)
    renamed = np.array(["stayed", "left"])[y_true]
    repeated = mc.calibration_table(
        renamed[rows], y_proba[rows], pos_label="left", strategy=strategy
    )
    assert_same(weighted, repeated, ("weight", "predicted", "observed"))


@containers.each(containers.COLUMNS)
def test_any_column(convert):
    y_true, y_proba, counts = sample(1100)
    table = mc.calibration_table(convert(y_true), convert(y_proba), sample_weight=convert(counts))
    assert_same(table, reference.calibration_table(y_true, y_proba, counts))


@each_strategy
def test_error_is_a_norm_of_the_gaps(strategy):
    y_true, y_proba, counts = sample(999, "rare")
    table = reference.calibration_table(y_true, y_proba, counts, 7, strategy)
    gaps = np.abs(table["predicted"] - table["observed"])
    norms = {
        "l1": np.average(gaps, weights=table["weight"]),
        "l2": np.average(gaps**2, weights=table["weight"]) ** 0.5,
        "max": gaps.max(),
    }
    for norm, expected in norms.items():
        found = mc.calibration_error(
            y_true, y_proba, sample_weight=counts, bins=7, strategy=strategy, norm=norm
        )
        assert found == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize("pos_label", [0, 1])
def test_ratio_is_predicted_over_observed(pos_label):
    y_true, y_proba, counts = sample(70_001)
    expected = np.sum(counts * y_proba) / np.sum(counts[y_true == pos_label])
    found = mc.calibration_ratio(y_true, y_proba, sample_weight=counts, pos_label=pos_label)
    assert found == pytest.approx(expected, rel=1e-12, abs=0)


def test_ratio_without_positives_is_undefined():
    with pytest.warns(mc.UndefinedMetricWarning, match="no positives"):
        assert np.isnan(mc.calibration_ratio(["no", "no"], [0.25, 0.5], pos_label="yes"))


@each_function
@pytest.mark.parametrize(
    ("y_true", "y_proba", "options", "message"),
    [
        ([], [], {}, "is empty"),
        ([0, 1], [0.5], {}, "differ in length"),
        ([0, 1], [0.5, 0.5], {"sample_weight": [1]}, "differ in length"),
        ([0, 1], [0.5, np.nan], {}, "y_proba has 1 NaN value, at row 1"),
        ([0, 1], [0.5, 1.5], {}, "y_proba has 1 out-of-range value, at row 1"),
        ([0, 1], [-np.inf, 1], {}, "y_proba has 1 infinite value, at row 0"),
        ([0, 1, 2], [0.5] * 3, {}, "third class at row 2"),
        ([0, 0.5], [0.5, 0.5], {}, "continuous"),
        (["a", "b"], [0.5, 0.5], {}, "Name it in pos_label"),
        ([0, 1], [0.5, 0.5], {"pos_label": 2}, "pos_label is 2"),
        ([1, 1], [0.5, 0.5], {"pos_label": "1"}, "pos_label is '1'"),
        ([0, 1], [0.5, 0.5], {"sample_weight": [0, 0]}, "zero in every row"),
        ([0, 1], [0.5, 0.5], {"sample_weight": [1, np.nan]}, "sample_weight has 1 NaN"),
    ],
)
def test_bad_input_is_refused(function, y_true, y_proba, options, message):
    with pytest.raises(ValueError, match=message):
        function(y_true, y_proba, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 0}, "bins is 0"),
        ({"bins": 2.5}, "bins is 2.5"),
        ({"bins": 10**12}, "from 1 to 100,000"),
        ({"strategy": "kmeans"}, "strategy is 'kmeans'"),
        ({"norm": "l3"}, "norm is 'l3'"),
        ({"sample_weight": [2, -1]}, "1 negative value, at row 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mc.calibration_error([0, 1], [0.5, 0.5], **options)


def test_borders_do_not_depend_on_the_sample_that_fits_the_grid():
    y_true, y_proba, _ = sample(256 * 300)
    y_proba[::300] = 0.5
    table = mc.calibration_table(y_true, y_proba)
    assert_same(table, reference.calibration_table(y_true, y_proba))
