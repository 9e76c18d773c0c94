import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose

import containers
import metricore as mc
from metricore._metricore import stats as core

ALTERNATIVES = ["two-sided", "less", "greater"]
T_TESTS = {
    "one sample": lambda stats, a, b, **options: stats.ttest_1samp(a, 0.25, **options),
    "paired": lambda stats, a, b, **options: stats.ttest_rel(a, b[: len(a)], **options),
    "Student": lambda stats, a, b, **options: stats.ttest_ind(a, b, **options),
    "Welch": lambda stats, a, b, **options: stats.ttest_ind(a, b, equal_var=False, **options),
}
each_t_test = pytest.mark.parametrize("run", T_TESTS.values(), ids=T_TESTS)


def samples(rows):
    rng = np.random.default_rng(rows)
    return rng.normal(0.26, 1, rows), rng.normal(0.24, 3, rows + 5)


def exact_squares(values):
    values = [Fraction(value) for value in values]
    mean = sum(values) / len(values)
    return float(sum((value - mean) ** 2 for value in values))


@each_t_test
@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_t_tests_equal_scipys(run, alternative):
    for rows in (2, 3, 17, 1025, 70_001):
        a, b = samples(rows)
        ours, theirs = (run(s, a, b, alternative=alternative) for s in (mc.stats, scipy.stats))
        assert_allclose([*ours, ours.df], [*theirs, theirs.df], rtol=1e-11)
        assert_allclose(ours.confidence_interval(0.9), theirs.confidence_interval(0.9), rtol=1e-9)


def test_anova_equals_scipys():
    groups = [*samples(70_001), *samples(9), [0.5]]
    assert_allclose(tuple(mc.stats.f_oneway(*groups)), scipy.stats.f_oneway(*groups), rtol=1e-10)


def test_one_sample_t_of_three_values():
    result = mc.stats.ttest_1samp([1, 3, 8], 0)
    assert_allclose(tuple(result), [1.9215378456610456, 0.19461273374317083], rtol=1e-13)


@pytest.mark.parametrize("offset", [0, 1e12, 2**62])
def test_anova_and_its_table_under_an_offset(offset):
    result = mc.stats.f_oneway(*np.array([[1, 2, 3], [2, 4, 6], [5, 7, 9]]) + offset)
    assert_allclose(tuple(result), [19 / 3, 729 / 21952], rtol=1e-13)
    assert_allclose(result.table["sum_of_squares"], [38, 18, 56], rtol=1e-13)
    assert result.table["df"].tolist() == [2, 6, 8]


@pytest.mark.parametrize("offset", [1e15, -(2**62)])
def test_an_offset_changes_no_t_test(offset):
    a, b = np.random.default_rng(0).integers(0, 50, (2, 3001))
    for test in (mc.stats.ttest_ind, mc.stats.ttest_rel):
        assert_allclose(tuple(test(a + offset, b + offset)), tuple(test(a, b)), rtol=1e-12)
    shifted = mc.stats.ttest_1samp(a + offset, offset + 24)
    assert_allclose(tuple(shifted), scipy.stats.ttest_1samp(a, 24), rtol=1e-12)


def test_an_outlier_at_the_first_center_costs_no_digits():
    values = np.random.default_rng(0).normal(size=20_001)
    values[10_000] = 1e9
    assert core.moments(values, "a", None).squares == pytest.approx(exact_squares(values), 1e-14)


def test_moments_of_parts_merge_into_those_of_the_whole():
    values = 1e12 + np.random.default_rng(0).normal(size=500)
    parts = [core.moments(part, "a", None) for part in np.split(values, [0, 1, 300, 300])]
    merged = pickle.loads(pickle.dumps(sum(parts[1:], parts[0])))
    assert merged.weight == 500
    assert merged.squares == pytest.approx(exact_squares(values), 1e-13)
    assert abs(merged.mean_minus(core.moments(values, "a", None))) < 1e-14


@each_t_test
def test_every_runtime_gives_the_same_bits(run, every_runtime):
    a, b = samples(100_003)
    assert len(set(every_runtime(lambda: run(mc.stats, a, b.astype(np.float32))))) == 1


@containers.each(containers.COLUMNS)
def test_containers(convert):
    a, b = samples(2000)
    assert mc.stats.ttest_rel(convert(a), convert(b[:2000])) == mc.stats.ttest_rel(a, b[:2000])


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.uint64, np.float16])
def test_arithmetic_does_not_run_in_the_type_of_the_input(dtype):
    a, b = (np.random.default_rng(0).integers(0, 2, (2, 999)) * 127).astype(dtype)
    expected = scipy.stats.ttest_rel(a.astype(float), b.astype(float))
    assert_allclose(tuple(mc.stats.ttest_rel(a, b)), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("ttest_ind", ([0.1] * 3, [0.1] * 7)),
        ("ttest_ind", ([0.1] * 3, [0.2] * 7)),
        ("ttest_ind", ([1], [2])),
        ("ttest_ind", ([], [1, 2, 3, 4])),
        ("ttest_1samp", ([], 0)),
        ("ttest_1samp", ([5], 0)),
        ("ttest_1samp", ([0.3, 0.1 + 0.2, 0.3], 0)),
        ("ttest_rel", ([1, 2, 3], [1, 2, 3])),
        ("ttest_rel", (np.arange(100.0) + 0.1, np.arange(100.0))),
        ("f_oneway", ([1, 1], [2, 2])),
        ("f_oneway", ([1], [2], [3])),
        ("f_oneway", ([1, 2], [], [3, 4])),
    ],
)
def test_too_few_rows_or_no_variance_is_nan_with_a_warning(name, arguments):
    with pytest.warns(mc.UndefinedMetricWarning):
        statistic, pvalue = getattr(mc.stats, name)(*arguments)
    assert math.isnan(statistic)
    assert math.isnan(pvalue)


def test_welch_needs_two_rows_a_side_and_student_does_not():
    a, b = [1], [2, 3, 5]
    assert mc.stats.ttest_ind(a, b).statistic == pytest.approx(-math.sqrt(7) / 2)
    with pytest.warns(mc.UndefinedMetricWarning, match="too few rows"):
        result = mc.stats.ttest_ind(a, b, equal_var=False, alternative="less")
    assert np.isnan(result.confidence_interval()).all()


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("ttest_ind", ([1, 2], [1, np.nan, 3]), "b has 1 NaN value, at row 1"),
        ("ttest_rel", ([1, 2], [np.inf, 3]), "b has 1 infinite value, at row 0"),
        ("ttest_rel", ([1, 2], [1, 2, 3]), "differ in length"),
        ("ttest_1samp", ([1, 2], np.nan), "popmean"),
        ("ttest_1samp", ([1e200, 2e200], 0), "too large"),
        ("ttest_1samp", ([-1e-200, 1e-200], 0), "too small"),
        ("ttest_1samp", (np.ones((3, 2)), 0), "shape"),
        ("f_oneway", ([1, 2],), "two samples"),
        ("f_oneway", ([1, 2], [1, None]), r"samples\[1\] has 1 missing"),
    ],
)
def test_bad_input_is_named(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(mc.stats, name)(*arguments)
