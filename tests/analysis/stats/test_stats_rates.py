import math

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose

import metricore as mc


def users(rng, count, lift=1.0):
    """Clicks, views and variant of users who differ in how active they are and in their CTR."""
    variant = rng.integers(0, 2, count)
    views = 1 + rng.lognormal(2, 1, count).astype(int)
    return rng.binomial(views, rng.beta(1, 9, count) * lift**variant), views, variant


def impressions(clicks, views, variant):
    user = np.repeat(np.arange(len(views)), views)
    position = np.arange(len(user)) - (np.cumsum(views) - views)[user]
    return position < clicks[user], variant[user], user


def test_counts_give_the_chi_squared_test_and_newcombes_interval():
    result = mc.stats.ab_test([48, 56], [80, 70])
    expected = scipy.stats.chi2_contingency([[48, 32], [56, 14]], correction=False)
    assert_allclose([result.statistic**2, result.pvalue], expected[:2], rtol=1e-12)
    assert_allclose([result.lift, result.relative_lift], [0.2, 1 / 3], rtol=1e-12)
    a, b = (
        scipy.stats.binomtest(k, n).proportion_ci(method="wilson") for k, n in ((48, 80), (56, 70))
    )
    down, up = math.hypot(0.8 - b.low, a.high - 0.6), math.hypot(b.high - 0.8, 0.6 - a.low)
    assert_allclose(result.lift_interval, [0.2 - down, 0.2 + up], rtol=1e-12)
    risk = scipy.stats.contingency.relative_risk(56, 70, 48, 80).confidence_interval()
    assert_allclose(np.add(result.relative_lift_interval, 1), risk, rtol=1e-12)
    assert result.sample_ratio_pvalue == pytest.approx(scipy.stats.chisquare([80, 70]).pvalue)


def test_one_tail_halves_the_p_value_and_opens_the_intervals():
    both = mc.stats.ab_test([48, 56], [80, 70], confidence=0.9)
    upper = mc.stats.ab_test([48, 56], [80, 70], alternative="greater")
    assert upper.pvalue == pytest.approx(both.pvalue / 2)
    assert_allclose(upper.lift_interval, [both.lift_interval.low, 1])
    assert_allclose(upper.relative_lift_interval, [both.relative_lift_interval.low, np.inf])


def test_binary_rows_equal_their_counts():
    converted = np.repeat([1, 0, 1, 0], [48, 32, 56, 14])
    rows = mc.stats.ab_test(converted, variant=["old"] * 80 + ["new"] * 70, control="old")
    counts = mc.stats.ab_test([48, 56], [80, 70])
    assert_allclose([*rows, *rows.lift_interval], [*counts, *counts.lift_interval], rtol=1e-12)


def test_one_trial_per_unit_is_welchs_test():
    revenue, variant = np.random.default_rng(0).gamma(2, 5, 301), np.arange(301) % 2
    result = mc.stats.ab_test(revenue, variant=variant)
    welch = scipy.stats.ttest_ind(revenue[1::2], revenue[::2], equal_var=False)
    assert_allclose([*result, *result.lift_interval], [*welch, *welch.confidence_interval()], 1e-10)


def test_the_delta_method_equals_its_textbook_form():
    clicks, views, variant = users(np.random.default_rng(0), 3000)
    rates, variance = [], 0
    for x, n in ((clicks[variant == arm], views[variant == arm]) for arm in (0, 1)):
        gradient = np.array([1 / n.mean(), -x.mean() / n.mean() ** 2])
        variance += gradient @ np.cov(x, n) @ gradient / len(x)
        rates.append(x.sum() / n.sum())
    result = mc.stats.ab_test(clicks, views, variant=variant)
    assert result.statistic == pytest.approx((rates[1] - rates[0]) / math.sqrt(variance), 1e-11)


def test_clustered_rows_in_any_order_equal_a_row_per_user(every_runtime):
    rng = np.random.default_rng(0)
    clicks, views, variant = users(rng, 8000)
    expected = mc.stats.ab_test(clicks, views, variant=variant)
    clicked, arm, user = rng.permutation(impressions(clicks, views, variant), axis=1)
    (result,) = set(every_runtime(lambda: mc.stats.ab_test(clicked, variant=arm, cluster=user)))
    named = mc.stats.ab_test(clicked, variant=arm, cluster=user.astype(str))
    assert_allclose([tuple(result), tuple(named)], [tuple(expected)] * 2, rtol=1e-11)
    assert result.units == expected.units


@pytest.mark.filterwarnings("ignore:Sample ratio")
def test_a_a_tests_raise_5_percent_false_alarms_with_users_as_the_unit():
    rng = np.random.default_rng(1)
    alarms = []
    for _ in range(1000):
        clicked, arm, user = impressions(*users(rng, 500))
        tests = (mc.stats.ab_test(clicked, variant=arm, cluster=unit) for unit in (user, None))
        alarms.append([test.pvalue < 0.05 for test in tests])
    by_user, by_row = np.mean(alarms, axis=0)
    assert 0.03 < by_user < 0.072
    assert by_row > 0.2


@pytest.mark.filterwarnings("ignore:Sample ratio")
@pytest.mark.parametrize("from_counts", [False, True])
def test_95_percent_intervals_cover_the_true_lift(from_counts):
    rng = np.random.default_rng(2)
    covered = []
    for _ in range(1000):
        if from_counts:
            result = mc.stats.ab_test(rng.binomial(1000, [0.1, 0.08]), [1000, 1000])
        else:
            clicks, views, variant = users(rng, 1000, lift=0.8)
            result = mc.stats.ab_test(clicks, views, variant=variant)
        pairs = (result.lift_interval, -0.02), (result.relative_lift_interval, -0.2)
        covered.append([low < truth < high for (low, high), truth in pairs])
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.022)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize(
    "table",
    [
        [[1, 19], [2, 1998]],
        [[0, 20], [4, 16]],
        [[900, 9], [30, 3]],
        [[3, 3], [5, 1]],
        [[25, 5], [0, 400]],
    ],
)
def test_rare_events_get_fishers_exact_test(table, alternative):
    trials = np.sum(table, axis=1)
    keywords = {"alternative": alternative, "expected_share": trials[1] / trials.sum()}
    result = mc.stats.ab_test(np.array(table)[:, 0], trials, **keywords)
    assert result.method == "Fisher's exact test"
    expected = scipy.stats.fisher_exact(table[::-1], alternative).pvalue
    assert result.pvalue == pytest.approx(expected, rel=1e-9, abs=0)
    assert result.lift_interval.low < result.lift < result.lift_interval.high


def test_rare_events_in_a_trillion_trials_split_like_coins():
    result = mc.stats.ab_test([1, 7], [10**12, 10**12])
    assert result.pvalue == pytest.approx(scipy.stats.binomtest(1, 8).pvalue)


@pytest.mark.parametrize(
    ("units", "buyers", "spread"), [(20, 0.005, 0), (50, 0.02, 1), (200, 1, 1)]
)
def test_a_small_variant_raises_no_more_false_alarms(units, buyers, spread):
    rng, variant = np.random.default_rng(3), np.arange(2000) < units
    amounts = (rng.random((500, 2000)) < buyers) * rng.lognormal(0, spread, (500, 2000))
    tests = [mc.stats.ab_test(row, variant=variant, expected_share=units / 2000) for row in amounts]
    assert np.mean([test.pvalue < 0.05 for test in tests]) <= 0.06


def test_an_unplanned_split_warns():
    with pytest.warns(UserWarning, match="Sample ratio mismatch"):
        assert mc.stats.ab_test([900, 100], [9000, 1000]).sample_ratio_pvalue < 1e-9
    assert mc.stats.ab_test([900, 100], [9000, 1000], expected_share=0.1).notes == ()


def test_a_control_without_successes_has_only_an_absolute_lift():
    result = mc.stats.ab_test([0, 20], [500, 500])
    assert 0 < result.lift_interval.low < 0.04 < result.lift_interval.high
    assert np.isnan([result.relative_lift, *result.relative_lift_interval]).all()


@pytest.mark.parametrize(
    "arguments",
    [
        {"successes": [0, 0], "trials": [50, 50]},
        {"successes": [0, 50], "trials": [50, 50]},
        {"successes": [0, 0], "trials": [0, 0]},
        {"successes": [1, 0, 1, 1], "variant": [0, 0, 1, 1], "cluster": [7, 7, 8, 9]},
        {"successes": [1, 3, 2, 14], "trials": [10, 30, 10, 70], "variant": [0, 0, 1, 1]},
    ],
)
def test_a_single_cluster_or_no_variance_is_nan_with_a_warning(arguments):
    with pytest.warns(mc.UndefinedMetricWarning):
        result = mc.stats.ab_test(**arguments)
    assert np.isnan([*result, *result.lift_interval, *result.relative_lift_interval]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"successes": [1, -1, 0, 1]}, "successes has 1 negative value, at row 1"),
        ({"successes": [1, np.nan, 0, 1]}, "successes has 1 NaN value, at row 1"),
        ({"trials": [1, 0, 1, 0]}, "trials has 1 zero value, at row 3"),
        ({"trials": [1, 1]}, "differ in length"),
        ({"cluster": [5, 6, 6, 7]}, "1 id in both variants, such as that of row 1"),
        ({"variant": [0, 1, 2, 2]}, "exactly two"),
        ({"variant": ["old", "old", "new", "new"]}, "control is None"),
        ({"variant": None}, "Neither trials nor variant"),
        ({"variant": None, "successes": [50, 50], "trials": [5, 6]}, "successes first"),
        ({"variant": None, "successes": [0.1, 0.2], "trials": [5, 6]}, "whole numbers"),
    ],
)
def test_bad_experiments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        mc.stats.ab_test(**{"successes": [1, 0, 0, 1], "variant": [0, 0, 1, 1]} | change)


@pytest.mark.parametrize(("a", "b"), [(6, 16), (0, 3), (5, 5), (3_000_000_000, 3_000_100_000)])
def test_mcnemar_equals_scipys_binomial_and_chi_squared_tests(a, b):
    table = [[9, a], [b, 4]]
    assert mc.stats.mcnemar(table).pvalue == pytest.approx(
        min(1, 2 * scipy.stats.binom.cdf(a, a + b, 0.5))
    )
    plain = mc.stats.mcnemar(table, exact=False, correction=False)
    assert_allclose(tuple(plain), scipy.stats.chisquare([float(a), b]), rtol=1e-10)
    corrected = mc.stats.mcnemar(table, exact=False).statistic
    assert corrected == pytest.approx((b - a - 1) ** 2 / (a + b) if a < b else 0)


def test_mcnemar_counts_rows(every_runtime):
    truth, a, b = np.random.default_rng(0).integers([[1], [0], [1]], 4, (3, 70_001))
    table = np.bincount(2 * (a != truth) + (b != truth)).reshape(2, 2)
    assert set(every_runtime(lambda: mc.stats.mcnemar(truth, a, b))) == {mc.stats.mcnemar(table)}
    assert mc.stats.mcnemar(*(y.astype(str) for y in (truth, a, b))) == mc.stats.mcnemar(table)


def test_mcnemar_needs_labels_that_sometimes_disagree():
    with pytest.warns(mc.UndefinedMetricWarning):
        assert math.isnan(mc.stats.mcnemar([0, 1], [1, 1], [1, 1]).pvalue)
    with pytest.raises(ValueError, match="y_pred_b has 2 continuous values"):
        mc.stats.mcnemar([0, 1], [1, 1], [0.2, 0.7])
    with pytest.raises(ValueError, match="2 x 2"):
        mc.stats.mcnemar([0, 1, 1])
