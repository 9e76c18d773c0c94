"""Curves and areas beside scikit-learn's."""

import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk

import metricore as mc
from score_patterns import PATTERNS, make_rows

CURVES = ["roc_curve", "precision_recall_curve", "det_curve"]
CALLS = [
    *((name, {"drop_intermediate": drop}) for name in CURVES for drop in (False, True)),
    ("confusion_matrix_at_thresholds", {}),
    ("average_precision_score", {}),
    ("average_precision_score", {"pos_label": 0}),
    ("roc_auc_score", {}),
    ("roc_auc_score", {"max_fpr": 0.3}),
]


def assert_same(found, expected):
    if not isinstance(expected, tuple):
        assert type(found) is float
        assert found == pytest.approx(expected, rel=1e-11)
        return
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert np.array_equal(ours, theirs) or np.allclose(ours, theirs, rtol=1e-11, atol=1e-13)


@pytest.mark.sampled
@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(("rows", "dtype"), [(2, "d"), (5, "f"), (1025, "d"), (45_000, "f")])
def test_equal_to_scikit_learn(pattern, is_weighted, rows, dtype):
    y, score = make_rows(pattern, rows, dtype)
    # Quarters add up exactly, so that both sides agree on which steps are equal.
    weights = np.random.default_rng(rows).integers(rows < 9, 5, rows) / 4 if is_weighted else None
    for name, options in CALLS:
        found = getattr(mc, name)(y, score, sample_weight=weights, **options)
        assert_same(found, getattr(sk, name)(y, score, sample_weight=weights, **options))


@pytest.mark.sampled
@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_same_bits_for_any_thread_count_and_cpu_level(pattern, is_weighted, every_runtime):
    y, score = make_rows(pattern, 70_001, "f" if is_weighted else "d")
    weights = np.random.default_rng(0).random(len(y)) if is_weighted else None

    def compute():
        results = [getattr(mc, name)(y, score, sample_weight=weights, **o) for name, o in CALLS]
        return hash(pickle.dumps(results))

    assert len(set(every_runtime(compute))) == 1


def test_a_weighted_curve_never_steps_back():
    y, score = make_rows("mostly zeros", 300_000)
    weights = np.random.default_rng(0).lognormal(0, 6, len(y))
    fpr, tpr, _ = mc.roc_curve(y, score, sample_weight=weights, drop_intermediate=False)
    assert (np.diff(fpr) >= 0).all()
    assert (np.diff(tpr) >= 0).all()
    assert (fpr[-1], tpr[-1]) == (1, 1)
    assert mc.auc(fpr, tpr) == pytest.approx(mc.roc_auc_score(y, score, sample_weight=weights))


@pytest.mark.parametrize("rows", [300, 40_000])
def test_an_integer_weight_equals_repeated_rows(rows):
    y, score = make_rows("saturated", rows, "f")
    weights = np.random.default_rng(1).integers(4, size=rows)
    for name, options in CALLS:
        metric = getattr(mc, name)
        repeated = metric(y.repeat(weights), score.repeat(weights), **options)
        assert_same(metric(y, score, sample_weight=weights, **options), repeated)


@pytest.mark.parametrize("dtype", "?bBhHiIlLefd")
def test_thresholds_keep_the_type_of_the_scores(dtype):
    rng = np.random.default_rng(2)
    y, score = rng.integers(2, size=99), rng.integers(-100, 100, 99).astype(dtype)
    thresholds = mc.precision_recall_curve(y, score)[2]
    assert thresholds.dtype == dtype
    assert np.array_equal(thresholds, np.unique(score))
    assert np.array_equal(mc.roc_curve(y, score, drop_intermediate=False)[2][:0:-1], thresholds)


@pytest.mark.parametrize("pos_label", [0, 1, 2, 3.0])
def test_a_named_class_stands_against_all_others(pos_label):
    rng = np.random.default_rng(3)
    y, score = rng.integers(4, size=3000), rng.random(3000)
    expected = sk.roc_curve(y, score, pos_label=pos_label)
    assert_same(mc.roc_curve(y, score, pos_label=pos_label), expected)
    assert_same(mc.roc_curve(y.astype(str), score, pos_label=str(int(pos_label))), expected)


@pytest.mark.parametrize("pos_label", [257, 1.5, "1"])
def test_a_class_that_the_labels_cannot_hold_is_in_no_row(pos_label):
    with pytest.warns(mc.UndefinedMetricWarning, match="no positive row"):
        _, tpr, _ = mc.roc_curve(np.array([0, 1], np.int8), [1, 2], pos_label=pos_label)
    assert np.isnan(tpr).all()


@pytest.mark.parametrize("label", [0, 1])
def test_one_class(label):
    y, score = [label] * 3, [0.1, 0.5, 0.5]
    for metric in (mc.roc_auc_score, mc.gini_score, mc.ks_score):
        with pytest.warns(mc.UndefinedMetricWarning, match="needs both classes"):
            assert np.isnan(metric(y, score))
    with pytest.warns(mc.UndefinedMetricWarning):
        rates = mc.roc_curve(y, score)
    assert np.isnan(rates[1 - label]).all()
    assert rates[label].tolist() == [0, 2 / 3, 1]
    with pytest.raises(ValueError, match="only one class"):
        mc.det_curve(y, score)


def test_no_positives_give_a_recall_of_one_and_no_precision():
    with pytest.warns(UserWarning, match="no positive row"):
        precision, recall, _ = mc.precision_recall_curve([0, 0], [1, 2])
    assert (precision.tolist(), recall.tolist()) == ([0, 0, 1], [1, 1, 0])
    with pytest.warns(UserWarning, match="no positive row"):
        assert mc.average_precision_score([0, 0], [1, 2]) == 0


@pytest.mark.parametrize("rows", [2, 17, 1024, 1025, 200_000])
def test_the_trapezoid_area_in_either_direction(rows, simd_level):
    rng = np.random.default_rng(rows)
    x, y = np.sort(rng.random(rows)), rng.random(rows)
    assert mc.auc(x, y) == pytest.approx(np.trapezoid(y, x), rel=1e-13)
    assert mc.auc(x[::-1], y[::-1]) == pytest.approx(np.trapezoid(y, x), rel=1e-13)


@pytest.mark.parametrize("start", [np.int64(2**60), np.int64(-(2**63)), np.uint64(2**63 - 9)])
def test_steps_between_large_integers_are_exact(start):
    x = start + np.arange(3001, dtype=start.dtype)
    assert mc.auc(x, np.ones(3001)) == mc.auc(x[::-1], np.ones(3001)) == 3000


def test_the_widest_step_of_integers_does_not_wrap():
    assert mc.auc([-(2**63), 2**63 - 1], [1, 1]) == 2.0**64


def test_thresholds_among_floats_keep_large_integers():
    scores = [0.5, 2**60, 2**60 + 1]
    flagged, thresholds = mc.metric_at_thresholds([0, 0, 1], scores, lambda _, called: called.sum())
    assert (flagged.tolist(), thresholds.tolist()) == ([1, 2, 3], scores[::-1])
    assert mc.precision_recall_curve([0, 0, 1], scores)[2].tolist() == scores


@pytest.mark.parametrize("curve", ["roc_curve", "det_curve"])
def test_thresholds_beside_infinity_are_floats_even_for_decimals(curve):
    rows = [0, 1, 0], [Decimal("0.1"), Decimal("0.2"), Decimal("0.3")]
    thresholds = getattr(mc, curve)(*rows)[2]
    assert thresholds.dtype == np.float64
    assert thresholds.tolist() == getattr(sk, curve)(*rows)[2].tolist()


@pytest.mark.parametrize(
    ("x", "y", "fault"),
    [
        ([2**60, 2**60 + 2, 2**60 + 1], [1, 1, 1], "x changes direction at row 2"),
        ([0, 2, 2, 1], [1, 1, 1, 1], "x changes direction at row 3"),
        ([0], [1], "two points or more"),
        ([0, 1], [1, np.inf], "y has 1 infinite value, at row 1"),
        ([np.nan], [1], "two points or more"),
        ([0, 1], [1, np.nan, 3], "differ in length"),
        ([0, 1], [1, 2, 3], "differ in length"),
    ],
)
def test_points_that_bound_no_area_are_refused(x, y, fault):
    with pytest.raises(ValueError, match=fault):
        mc.auc(x, y)


@pytest.mark.parametrize("only_class", [0, 1])
def test_the_area_of_an_undefined_curve_is_nan(only_class):
    rows = [only_class] * 3, [0.1, 0.4, 0.3]
    with pytest.warns(mc.UndefinedMetricWarning):
        curves = mc.roc_curve(*rows), mc.Sweep(*rows).roc_curve()
    for fpr, tpr, _ in curves:
        assert np.isnan(mc.auc(fpr, tpr))


@pytest.mark.parametrize("container", [list, np.float32, pd.Series, pl.Series, np.vstack])
def test_one_undefined_point_makes_the_area_nan(container):
    whole, holed = [0.0, 0.5, 1.0], [0.0, np.nan, 1.0]
    for x, y in ((whole, holed), (holed, whole)):
        assert np.isnan(sk.auc(x, y))
        assert np.isnan(mc.auc(container(x), container(y)))


def test_keywords_by_position_still_work_with_a_warning():
    with pytest.warns(FutureWarning, match="pos_label and sample_weight by keyword"):
        tp = mc.confusion_matrix_at_thresholds([0, 1], [1, 2], 0, [3, 5])[3]
    assert tp.tolist() == [0, 3]
