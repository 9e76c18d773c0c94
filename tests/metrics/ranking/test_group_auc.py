import math

import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics

import metricore as mc
from reference import ranking as reference

WEIGHTINGS = ["rows", "uniform", "pairs", "positives"]
Y_TRUE = [1, 0, 0, 1, 1, 0, 0, 0]
Y_SCORE = [4, 3, 2, 1, 2, 1, 1, 2]
GROUP = list("aaaabbcc")


def shuffled_rows(sizes, distinct_scores):
    rng = np.random.default_rng(0)
    group = rng.permutation(np.repeat(range(len(sizes)), sizes))
    return rng.random(len(group)) < 0.3, rng.integers(0, distinct_scores, len(group)) / 4, group


def test_the_four_weightings():
    found = [mc.group_auc_score(Y_TRUE, Y_SCORE, group=GROUP, weighting=w) for w in WEIGHTINGS]
    assert found == [2 / 3, 3 / 4, 3 / 5, 2 / 3]


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("distinct_scores", [3, 10**6])
@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_against_counting_every_pair(distinct_scores, weighting):
    rows = shuffled_rows([*range(1, 40), 255, 256, 257], distinct_scores)
    size = len(rows[0])
    for weights in (None, np.random.default_rng(1).integers(0, 4, size).tolist()):
        expected = reference.group_auc(
            *(r.tolist() for r in rows), weights or [1] * size, weighting
        )
        found = mc.group_auc_score(
            *rows[:2], group=rows[2], sample_weight=weights, weighting=weighting
        )
        assert found == pytest.approx(expected, rel=1e-14)


def test_one_giant_group_has_the_plain_auc():
    y_true, y_score, group = shuffled_rows([100_000], 5000)
    assert mc.group_auc_score(y_true, y_score, group=group, weighting="uniform") == (
        mc.roc_auc_score(y_true, y_score)
    )
    weights = np.random.default_rng(1).random(len(group))
    expected = sklearn_metrics.roc_auc_score(y_true, y_score, sample_weight=weights)
    found = mc.group_auc_score(y_true, y_score, group=group, sample_weight=weights)
    assert found == pytest.approx(expected, rel=1e-12)


def test_row_order_threads_and_cpu_change_no_bit(every_runtime):
    y_true, y_score, group = shuffled_rows([25] * 12_000, 100)
    order = np.argsort(group)
    expected = mc.group_auc_score(y_true[order], y_score[order], group=group[order])
    assert set(every_runtime(lambda: mc.group_auc_score(y_true, y_score, group=group))) == {
        expected
    }


def test_the_greater_class_is_positive():
    labels = np.where(Y_TRUE, "yes", "no")
    assert mc.group_auc_score(labels, Y_SCORE, group=GROUP) == 2 / 3


def test_each_group_has_its_value_and_weight():
    table = mc.ranking.evaluate_queries(Y_TRUE, Y_SCORE, "group_auc", group=GROUP, per_query=True)
    np.testing.assert_array_equal(table["value"], [0.5, 1, math.nan])
    assert table["weight"].tolist() == [4, 2, 2]
    assert table.notes == ["group_auc: 1 of 3 groups have only one class, and were left out."]


def test_no_group_with_both_classes_gives_nan_and_a_warning():
    with pytest.warns(mc.UndefinedMetricWarning, match="both classes"):
        assert math.isnan(mc.group_auc_score([0, 1], [1, 2], group=[1, 2]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_true": [0, 1, 2]}, "y_true has 1 third-class value, at row 2"),
        ({"y_score": [1, math.nan, 2]}, "y_score has 1 NaN value, at row 1"),
        ({"y_score": [1, 2]}, "differ in length"),
        ({"group": [1, 1]}, "differ in length"),
        ({"group": None}, "needs group"),
        ({"sample_weight": [1, 1, -1]}, "sample_weight has 1 negative value, at row 2"),
        ({"weighting": "users"}, "weighting is 'users'"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(ValueError, match=message):
        mc.group_auc_score(
            **{"y_true": [0, 1, 1], "y_score": [1, 2, 3], "group": [1, 2, 1], **changes}
        )


@pytest.mark.parametrize("weight", [1e-200, 1e200])
def test_weights_whose_products_leave_float64(weight):
    rows = {"y_true": Y_TRUE, "y_score": Y_SCORE, "group": GROUP}
    one_group = [weight] * 4 + [1] * 4
    assert mc.group_auc_score(**rows, sample_weight=one_group, weighting="uniform") == 3 / 4
    assert mc.group_auc_score(**rows, sample_weight=[weight] * 8) == pytest.approx(2 / 3, rel=1e-15)
    with pytest.raises(ValueError, match="Scale the weights"):
        mc.group_auc_score(**rows, sample_weight=[weight] * 8, weighting="pairs")


def test_a_group_whose_weight_overflows_is_not_skipped():
    weights = [1e308] * 4 + [1] * 4
    with pytest.raises(ValueError, match="Scale the weights down"):
        mc.group_auc_score(Y_TRUE, Y_SCORE, group=GROUP, sample_weight=weights, weighting="uniform")
