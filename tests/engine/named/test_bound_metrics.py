import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics

import containers
import metricore as mc

FUNCTIONS = {
    "roc_auc": mc.roc_auc_score,
    "average_precision": mc.average_precision_score,
    "ks": mc.ks_score,
    "gini": mc.gini_score,
    "log_loss": mc.log_loss,
    "brier_score": mc.brier_score_loss,
    "rmse": mc.root_mean_squared_error,
    "r2": mc.r2_score,
}


def search(rows, columns, rate=0.3):
    rng = np.random.default_rng(rows)
    y_true = (rng.random(rows) < rate).astype(int)
    y_true[:2] = 0, 1
    return y_true, (rng.random((rows, columns)) + y_true[:, None] / 4).round(3) / 1.25


@pytest.mark.parametrize("rows", [2, 7, 63, 64, 65, 1023, 1025, 20_001, 70_000])
@pytest.mark.parametrize("rate", [0.1, 0.9])
def test_auc_is_exact_at_any_size(simd_level, rows, rate):
    y_true, matrix = search(rows, 3, rate)
    expected = [mc.roc_auc_score(y_true, column) for column in matrix.T]
    auc = mc.metric("roc_auc").bind(y_true)
    assert auc.many(matrix).tolist() == [auc(column) for column in matrix.T] == expected


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("shape", [(17_000, 37), (270_000, 2)])
def test_many_has_the_same_bits_in_any_order_and_on_any_threads(name, shape):
    y_true, matrix = search(*shape)
    bound = mc.metric(name).bind(y_true)
    found = []
    for threads, order in ((1, "C"), (3, "C"), (3, "F")):
        mc.set_num_threads(threads)
        found.append(bound.many(np.asarray(matrix, order=order)).tolist())
    assert found == [[FUNCTIONS[name](y_true, column) for column in matrix.T]] * 3


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "?", "i1", "u2", "i4", "u8"])
@pytest.mark.parametrize("name", ["roc_auc", "log_loss"])
def test_many_reads_any_dtype_and_stride(name, dtype):
    y_true, matrix = search(1500, 70)
    matrix = (matrix if "f" in dtype else matrix > 0.5).astype(dtype)
    matrix[5] = 0
    bound = mc.metric(name).bind(y_true)
    for view in (matrix, matrix[:, ::-3], containers.reversed_in_memory(matrix)):
        wide = view.T.astype(np.float64)  # The function log_loss clips at its input's epsilon.
        assert bound.many(view).tolist() == [FUNCTIONS[name](y_true, column) for column in wide]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("rows", [1024, 1031, 4097, 4099, 4103, 4111])
def test_many_reads_rows_and_columns_that_do_not_fill_a_vector(simd_level, dtype, rows):
    y_true, matrix = search(rows, 37)
    expected = [mc.roc_auc_score(y_true, column.astype(dtype)) for column in matrix.T]
    bound = mc.metric("roc_auc").bind(y_true)
    mc.set_num_threads(1)  # So that no thread takes part of a panel's width.
    for columns in range(2, 38):
        assert bound.many(matrix[:, :columns].astype(dtype)).tolist() == expected[:columns]


@containers.each(containers.COLUMNS)
def test_any_container_serves_on_both_sides(convert):
    y_true, matrix = search(200, 1)
    bound = mc.metric("roc_auc").bind(convert(y_true))
    assert bound(convert(matrix[:, 0])) == pytest.approx(metrics.roc_auc_score(y_true, matrix))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("columns", [1, 3])
def test_many_takes_a_data_frame(frame, columns):
    y_true, matrix = search(200, columns)
    bound = mc.metric("ks").bind(y_true)
    assert bound.many(frame(matrix)).tolist() == bound.many(matrix).tolist()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_later_changes_to_the_truth_have_no_effect(name):
    y_true, matrix = search(100, 1)
    weights = np.linspace(1, 2, 100)
    expected = FUNCTIONS[name](y_true, matrix[:, 0], sample_weight=weights)
    bound = mc.metric(name).bind(y_true, weights)
    y_true[:], weights[:] = 1, 0
    assert bound(matrix[:, 0]) == pytest.approx(expected, rel=1e-14)
    assert pickle.loads(pickle.dumps(bound))(matrix[:, 0]) == bound(matrix[:, 0])


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "log_loss"])
def test_several_threads_may_share_one(name):
    y_true, matrix = search(5000, 200)
    bound = mc.metric(name).bind(y_true)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(bound, matrix.T)) == bound.many(matrix).tolist()


@pytest.mark.parametrize("name", ["roc_auc", "r2"])
def test_an_error_names_the_first_bad_candidate(name):
    y_true, matrix = search(17_000, 40)
    matrix[9, 35] = matrix[3, 21] = np.nan
    with pytest.raises(ValueError, match=r"row 3\. .*\s.* candidate 21\."):
        mc.metric(name).bind(y_true).many(matrix)


def test_many_needs_a_column_per_candidate():
    y_true, matrix = search(10, 4)
    bound = mc.metric("roc_auc").bind(y_true)
    assert bound.many(matrix[:, :0]).shape == (0,)
    for wrong in (matrix.T, matrix[:, 0]):
        with pytest.raises(ValueError, match="a column for each candidate"):
            bound.many(wrong)


def test_a_multilabel_truth_may_be_sparse():
    y_true, y_pred = sparse.csr_array(np.eye(3)), np.tri(3)
    bound = mc.metric("f1_macro").bind(y_true)
    assert bound(y_pred) == pytest.approx(metrics.f1_score(y_true, y_pred, average="macro"))


def test_a_masked_prediction_is_refused():
    with pytest.raises(ValueError, match="masked"):
        mc.metric("roc_auc").bind([0, 1])(np.ma.array([1.0, 2.0], mask=[0, 1]))


def test_binding_checks_the_truth_and_the_options():
    with pytest.raises(ValueError, match="third-class"):
        mc.metric("roc_auc").bind([0, 1, 2])
    with pytest.raises(ValueError, match="single value"):
        mc.metric("roc_auc").bind(np.array(1))
    with pytest.raises(ValueError, match="alpha is 7"):
        mc.metric("mean_pinball_loss", alpha=7).bind([0, 1, 2])


def test_an_undefined_value_warns_as_the_function_does():
    with pytest.warns(mc.UndefinedMetricWarning, match="both classes"):
        assert np.isnan(mc.metric("roc_auc").bind([1, 1])([0.2, 0.3]))


def test_options_beyond_the_core_reach_the_function():
    y_true, matrix = search(300, 2)
    expected = [metrics.roc_auc_score(y_true, column, max_fpr=0.2) for column in matrix.T]
    found = mc.metric("roc_auc", max_fpr=0.2).bind(y_true).many(matrix)
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("name", [*list(FUNCTIONS)[:6], "hinge_loss", "normalized_entropy"])
def test_pos_label_serves_every_metric_of_scores(name):
    y_true, matrix = search(100, 1)
    metric, labels = mc.metric(name, pos_label="bad"), np.where(y_true, "bad", "good")
    expected = mc.metric(name)(y_true, matrix[:, 0])
    assert metric(labels, matrix[:, 0]) == metric.bind(labels).many(matrix)[0] == expected
    with pytest.raises(ValueError, match="pos_label is 'bda'"):
        mc.metric(name, pos_label="bda")(labels, matrix[:, 0])
    lower = 0 * matrix if metric.input == "raw_scores" else 1 - matrix
    assert metric(labels, np.hstack([matrix, lower])) == expected
    with pytest.raises(ValueError, match="3 columns"):
        metric(labels, np.hstack([matrix] * 3))


@pytest.mark.parametrize(
    ("scores", "threshold", "recall"),
    [
        (np.array([0.5, 0.4]), 0.5, 0.5),
        (np.array([0.7, 0.9], np.float32), 0.7, 0.5),  # The float32 is just below 0.7.
        (np.array([2**53, 2**53 + 1]), 2**53 + 1, 0.5),
        (np.array([2, 3], np.uint8), 2.5, 0.5),
        (np.array([2, 3], np.uint8), -300, 1),
        (np.array([2, 3], np.float16), 1e9, 0),
        ([2**70, 2**70 + 1], 2**70 + 1, 0.5),
    ],
)
def test_a_threshold_is_compared_without_rounding(scores, threshold, recall):
    assert mc.metric("recall", threshold=threshold)([1, 1], scores) == recall


def test_a_threshold_does_not_guess_the_positive_class():
    with pytest.raises(ValueError, match="pos_label"):
        mc.metric("accuracy", threshold=0.5)([1, 2], [0.1, 0.9])


def test_argmax_predicts_the_class_of_the_highest_column():
    metric = mc.metric("accuracy", threshold="argmax")
    assert metric(["c", "a", "b", "a"], np.eye(3)[[2, 0, 1, 1]]) == 0.75


def test_a_combination_is_a_signed_weighted_mean():
    y_true, matrix = search(500, 3)
    f1 = mc.metric("f1", threshold=0.6)
    combined = mc.combine({"roc_auc": 2, "log_loss": 1, mc.combine({f1: 3, "ap": 1}): 4})
    expected = [
        (
            2 * metrics.roc_auc_score(y_true, column)
            - metrics.log_loss(y_true, column)
            + 3 * metrics.f1_score(y_true, column >= 0.6)
            + metrics.average_precision_score(y_true, column)
        )
        / 7
        for column in matrix.T
    ]
    bound = pickle.loads(pickle.dumps(combined.bind(y_true)))
    for found in (
        [combined(y_true, c) for c in matrix.T],
        [*map(bound, matrix.T)],
        bound.many(matrix),
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-12)
    assert (combined.higher_is_better, combined.input) == (True, "probabilities")
    assert combined.range == (-np.inf, pytest.approx(6 / 7))


@pytest.mark.parametrize(
    ("weights", "advice"),
    [
        ({}, "a dict"),
        ({"roc_auc": -1}, "weight of roc_auc"),
        ({"roc_auc": 1, "f1": 1}, "threshold"),
        ({"log_loss": 1, "hinge_loss": 1}, "No prediction suits all"),
        ({"calibration_ratio": 1}, "direction"),
    ],
)
def test_a_combination_without_meaning_is_refused(weights, advice):
    with pytest.raises(ValueError, match=advice):
        mc.combine(weights)


def test_members_may_not_differ_in_their_positive_class():
    with pytest.raises(ValueError, match="Set pos_label"):
        mc.combine({"roc_auc": 1, "average_precision": 1})([1, 2], [0.1, 0.9])
