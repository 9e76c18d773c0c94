"""Every question that a Sweep answers, beside its definition."""

import functools
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from sklearn import metrics as sk

import metricore as mc
from reference import thresholds as reference
from score_patterns import PATTERNS, make_rows

GOALS = {
    "f1": lambda tp, fp, fn, tn: 2 * tp / (2 * tp + fp + fn),
    "fbeta": lambda tp, fp, fn, tn: 5 * tp / (5 * tp + fp + 4 * fn),
    "accuracy": lambda tp, fp, fn, tn: (tp + tn) / (tp + fp + fn + tn),
    "balanced_accuracy": lambda tp, fp, fn, tn: (tp / (tp + fn) + tn / (tn + fp)) / 2,
    "youden": lambda tp, fp, fn, tn: tp / (tp + fn) - fp / (tn + fp),
    "cost": lambda tp, fp, fn, tn: -(fp + 3 * fn),
}
OPTIONS = {"fbeta": {"beta": 2}, "cost": {"fn_cost": 3}}


def close(expected):
    return pytest.approx(float(expected), rel=1e-12, abs=1e-15)


@functools.cache
def rows_and_curve(pattern, count, is_weighted):
    y, score = make_rows(pattern, count)
    weights = np.random.default_rng(0).integers(9, size=len(y)) / 8 if is_weighted else None
    return y, score, weights, reference.points(y, score, weights)


@pytest.fixture(params=[False, True], ids=["counted", "weighted"])
def is_weighted(request):
    return request.param


@pytest.fixture(
    params=[*((pattern, 131) for pattern in PATTERNS), ("mostly zeros", 40_000)], ids=str
)
def rows(request, is_weighted):
    return rows_and_curve(*request.param, is_weighted)


@pytest.fixture
def sweep(rows, simd_level):
    y, score, weights, _ = rows
    return mc.Sweep(y, score, sample_weight=weights)


@pytest.fixture
def answer(rows, every_runtime):
    """What every runtime answers to a question, so that a slow reference is needed only once."""
    y, score, weights, _ = rows

    def common(ask):
        (found,) = {*every_runtime(lambda: ask(mc.Sweep(y, score, sample_weight=weights)))}
        return found

    return common


@pytest.fixture
def curve(rows):
    return rows[3]


def test_it_agrees_with_the_functions(rows, sweep):
    y, score, weights, _ = rows
    for found, function, options in [
        (sweep.roc_auc(), mc.roc_auc_score, {}),
        (sweep.roc_auc(0.2), mc.roc_auc_score, {"max_fpr": 0.2}),
        (sweep.gini(), mc.gini_score, {}),
        (sweep.ks(), mc.ks_score, {}),
        (sweep.average_precision(), mc.average_precision_score, {}),
        (sweep.roc_curve(), mc.roc_curve, {}),
        (sweep.precision_recall_curve(), mc.precision_recall_curve, {}),
    ]:
        np.testing.assert_equal(found, function(y, score, sample_weight=weights, **options))


def test_ks_and_the_equal_error_rate(answer, curve):
    assert answer(mc.Sweep.ks) == float(reference.ks(curve))
    assert answer(mc.Sweep.equal_error_rate) == close(reference.equal_error_rate(curve))


def test_average_precision_with_each_interpolation(answer, curve):
    def interpolated(name):
        return answer(lambda sweep: sweep.average_precision(name))

    assert interpolated("11-point") == close(reference.interpolated_average_precision(curve, 11))
    if len(curve) > 200:  # The reference is quadratic.
        return
    assert answer(mc.Sweep.average_precision) == close(reference.average_precision(curve))
    for name, levels in [("all", 0), ("101-point", 101)]:
        assert interpolated(name) == close(reference.interpolated_average_precision(curve, levels))


def test_at_flags_scores_from_the_threshold_up(sweep, curve):
    _, positives, negatives = curve[-1]
    for index in range(0, len(curve), 1 + len(curve) // 150):
        threshold, tp, fp = curve[index]
        assert sweep.at(threshold) == (tp, fp, positives - tp, negatives - fp)
        above = curve[index - 1][1:] if index else (0, 0)
        assert sweep.at(math.nextafter(threshold, math.inf))[:2] == above
    assert sweep.at(-math.inf)[:2] == (positives, negatives)
    assert sweep.at(math.inf)[:2] == (0, 0)


@pytest.mark.parametrize("metric", GOALS)
def test_the_best_threshold_is_the_highest_of_the_best(answer, curve, metric):
    _, positives, negatives = curve[-1]
    candidates = [*curve, (math.inf, 0, 0)]
    values = [GOALS[metric](tp, fp, positives - tp, negatives - fp) for _, tp, fp in candidates]
    threshold = candidates[values.index(max(values))][0]
    best = answer(lambda sweep: sweep.best_threshold(metric, **OPTIONS.get(metric, {})))
    assert best == (threshold, float(abs(max(values))), answer(lambda sweep: sweep.at(threshold)))


@pytest.mark.parametrize("level", [0, 0.25, 0.625, 1])
def test_constrained_optima(answer, curve, level):
    _, positives, negatives = curve[-1]
    expected = reference.precision_at_recall(curve, level)
    assert answer(lambda sweep: sweep.precision_at_recall(level)) == close(expected)
    precise = max((tp for _, tp, fp in curve if tp >= level * (tp + fp)), default=0)
    assert answer(lambda sweep: sweep.recall_at_precision(level)) == close(precise / positives)
    quiet = max((tp for _, tp, fp in curve if fp <= level * negatives), default=0)
    assert answer(lambda sweep: sweep.tpr_at_fpr(level)) == close(quiet / positives)


def test_the_lift_table_splits_ties_pro_rata(sweep, curve):
    _, positives, negatives = curve[-1]
    size, before = (positives + negatives) / 7, 0
    table = sweep.lift_table(7)
    assert len(table) == 7
    for number, row in enumerate(table.to_dicts(), 1):
        tp, fp = reference.crossing(curve, lambda tp, fp: tp + fp, number * size)
        expected = {
            "rows": size,
            "positives": tp - before,
            "rate": (tp - before) / size,
            "lift": (tp - before) / positives * 7,
            "gain": tp / positives,
            "ks": abs(tp / positives - fp / negatives),
        }
        assert row == {name: close(value) for name, value in expected.items()}
        before = tp


@pytest.mark.parametrize("limit", [2, 3, 4, 5, 6, 25, 100])
def test_max_points_keeps_true_points_close_to_the_curve(rows, sweep, limit):
    y, score, weights, _ = rows
    full = np.stack(mc.roc_curve(y, score, sample_weight=weights, drop_intermediate=False))
    kept = np.stack(sweep.roc_curve(limit))
    assert kept.shape[1] <= limit
    assert np.array_equal(kept, full[:, np.isin(full[2], kept[2])])
    assert np.array_equal(kept[:, [0, -1]], full[:, [0, -1]])
    assert abs(mc.auc(*kept[:2]) - sweep.roc_auc()) <= 1 / limit
    assert len(sweep.precision_recall_curve(limit)[0]) <= limit


def test_a_confusion_has_scikit_learns_rates():
    y, score = make_rows("smooth", 500)
    sweep = mc.Sweep(y, score)
    confusion, called = sweep.at(0.6), score >= 0.6
    assert confusion.precision == close(sk.precision_score(y, called))
    assert confusion.recall == close(sk.recall_score(y, called))
    assert confusion.specificity == close(sk.recall_score(y, called, pos_label=0))
    assert confusion.negative_predictive_value == close(sk.precision_score(y, called, pos_label=0))
    assert confusion.false_positive_rate == close(1 - confusion.specificity)
    assert confusion.false_negative_rate == close(1 - confusion.recall)
    assert confusion.youden == close(confusion.recall + confusion.specificity - 1)
    assert confusion.accuracy == close(sk.accuracy_score(y, called))
    assert confusion.balanced_accuracy == close(sk.balanced_accuracy_score(y, called))
    assert confusion.f1 == close(sk.f1_score(y, called))
    assert confusion.fbeta(0.5) == close(sk.fbeta_score(y, called, beta=0.5))
    assert confusion.mcc == close(sk.matthews_corrcoef(y, called))
    assert math.isnan(sweep.at(2).precision)
    best = max(np.corrcoef(y, score >= threshold)[0, 1] for threshold in np.sort(score)[1:])
    assert sweep.best_threshold("mcc").value == close(best)


def test_the_best_threshold_is_never_where_the_metric_is_undefined():
    assert mc.Sweep([0, 1], [2, 1]).best_threshold("mcc")[:2] == (2, -1)
    with pytest.raises(ValueError, match="undefined at every threshold"):
        mc.Sweep([0, 1], [1, 1]).best_threshold("mcc")


def test_thresholds_are_compared_without_rounding():
    sweep = mc.Sweep([0, 1, 1], np.array([2**60, 2**60 + 1, 2**60 + 2]))
    assert [sweep.at(2**60 + step).tp for step in range(4)] == [2, 2, 1, 0]
    assert sweep.best_threshold().threshold == 2**60 + 1
    assert mc.Sweep([0, 1], np.float32([0.1, 0.7])).at(0.7).tp == 0
    assert mc.Sweep([0, 1], [0.0, 0.1]).at(Fraction(0.1) + Fraction(1, 10**30)).tp == 0


def test_scores_wider_than_64_bits_stay_distinct():
    score = [Decimal(1) + Decimal(step).scaleb(-25) for step in (3, 1, 2)]
    sweep = mc.Sweep([1, 0, 1], score)
    assert sweep.roc_auc() == 1
    assert sweep.best_threshold().threshold == score[2]
    assert sweep.at(score[0]).tp == 1
    assert sweep.roc_curve()[2].tolist() == [math.inf, score[0], score[2], score[1]]


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("roc_auc", [0.5]),
        ("equal_error_rate", []),
        ("average_precision", ["all"]),
        ("roc_curve", [2]),
        ("lift_table", []),
    ],
)
def test_what_needs_a_monotone_curve_refuses_negative_weights(method, arguments):
    sweep = mc.Sweep([0, 1, 0, 1], [1, 2, 3, 4], sample_weight=[2, 2, -1, 2])
    with pytest.raises(ValueError, match="sample_weight has negative values"):
        getattr(sweep, method)(*arguments)


@pytest.mark.parametrize(
    ("ask", "fault"),
    [
        (lambda sweep: sweep.at(math.nan), "threshold is nan"),
        (lambda sweep: sweep.at("0.5"), "threshold is '0.5'"),
        (lambda sweep: sweep.roc_auc(0), "max_fpr is 0"),
        (lambda sweep: sweep.roc_auc(10**400), "max_fpr is 1000"),
        (lambda sweep: sweep.roc_curve(1), "max_points is 1"),
        (lambda sweep: sweep.lift_table(10**9), "bins is 1000000000"),
        (lambda sweep: sweep.tpr_at_fpr(5), "fpr is 5"),
        (lambda sweep: sweep.best_threshold("auc"), "metric is 'auc'"),
        (lambda sweep: sweep.best_threshold("fbeta"), "beta is None"),
        (lambda sweep: sweep.best_threshold("f1", beta=2), "no effect"),
        (lambda sweep: sweep.best_threshold("cost", fp_cost=-1), "fp_cost is -1"),
    ],
)
def test_bad_parameters_are_named(ask, fault):
    with pytest.raises(ValueError, match=fault):
        ask(mc.Sweep([0, 1], [1, 2]))


@pytest.mark.parametrize(
    ("rate", "function"),
    [
        ("accuracy", mc.accuracy_score),
        ("balanced_accuracy", mc.balanced_accuracy_score),
        ("f1", mc.f1_score),
        ("false_positive_rate", mc.false_positive_rate),
        ("mcc", mc.matthews_corrcoef),
        ("negative_predictive_value", mc.negative_predictive_value),
        ("precision", mc.precision_score),
        ("recall", mc.recall_score),
        ("specificity", mc.specificity_score),
    ],
)
def test_a_rate_of_four_counts_is_that_of_the_function_on_labels(rate, function):
    for counts in (10 ** np.random.default_rng(0).uniform(0, 7, (50, 4))).astype(int):
        expected = function([1, 0, 1, 0], [1, 1, 0, 0], sample_weight=counts)
        assert getattr(mc.Confusion(*counts), rate) == pytest.approx(expected, rel=1e-14, abs=0)
