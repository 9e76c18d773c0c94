"""Using an Accumulator: its interface, late classes, odd weights, and sums that stay accurate."""

import copy
import datetime
import math
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from sklearn import metrics as sk

import metricore as mc


def of_batches(metrics, *batches, **settings):
    accumulator = mc.Accumulator(metrics, **settings)
    for batch in batches:
        accumulator.update(*batch)
    return accumulator


def value_of(metric, *batches):
    (value,) = of_batches(metric, *batches).result().values()
    return value


def in_batches(size, *columns):
    return [[c[start : start + size] for c in columns] for start in range(0, len(columns[0]), size)]


def close_to(expected):
    return pytest.approx(expected, rel=1e-12, abs=0)


def test_nothing_is_guessed_from_one_batch():
    assert value_of("roc_auc", ([0, 0], [0.9, 0.95]), ([1, 1], [1.5, 2])) == 1


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 3, 0, 1)])
def test_shards_merge_in_any_order(order):
    shards = [([0, 1], [1, 2]), ([0, 1], [3, 4]), ([1, 1], [3, 3]), ([], [])]
    whole = mc.Accumulator("roc_auc")
    for index in order:
        whole.merge(of_batches("roc_auc", shards[index]))
    assert whole.result() == {"roc_auc": 0.75}


def test_results_have_the_names_of_the_metrics_and_are_plain_floats():
    batch = [0, 1, 1, 0], [0.2, 0.4, 0.9, 0.1]
    listed = ["brier", mc.metric("f1", threshold=0.3), mc.metric("f1", threshold=0.5)]
    result = of_batches(listed, batch).result()
    assert result == {"brier": close_to(0.105), "f1(threshold=0.3)": 1, "f1(threshold=0.5)": 2 / 3}
    assert {type(value) for value in result.values()} == {float}
    assert of_batches({"mine": "auc"}, batch).result() == {"mine": 1}


def test_batches_may_follow_a_result_and_arrays_may_be_reused():
    y_true, y_pred = np.array([0, 1]), np.array([1, 1])
    accumulator = of_batches(["accuracy", "kappa", "mae", "roc_auc"], (y_true, y_pred))
    assert accumulator.result() == {"accuracy": 0.5, "kappa": 0, "mae": 0.5, "roc_auc": 0.5}
    y_pred[0] = 0
    accumulator.update(y_true, y_pred)
    y_true[:] = y_pred[:] = 7
    assert accumulator.result() == {"accuracy": 0.75, "kappa": 0.5, "mae": 0.25, "roc_auc": 0.75}


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, None])
def test_a_merged_or_copied_accumulator_lives_on_by_itself(duplicate):
    names = ["mae", "accuracy", "median_absolute_error"]
    first = of_batches(names, ([0, 1], [0, 1]))
    second = duplicate(first) if duplicate else mc.Accumulator(names).merge(first)
    first.update([0, 0], [1, 1])
    assert first.result() == dict.fromkeys(names, 0.5)
    first.close()
    assert second.result() == {"mae": 0, "accuracy": 1, "median_absolute_error": 0}


def test_repr_shows_the_metrics_the_settings_and_the_rows():
    with of_batches(["auc"], ([0, 1], [1, 2]), memory_limit="1MB", exact=False) as accumulator:
        settings = "<Accumulator(['auc'], memory_limit=1000000, exact=False)"
        assert repr(accumulator) == settings + ": 2 rows>"
    assert repr(accumulator) == settings + ": closed>"


def test_bounds_are_for_metrics_of_order_and_hold_the_exact_value():
    rng = np.random.default_rng(0)
    y_true, scores = rng.integers(0, 2, 400_000), rng.uniform(size=400_000)
    metrics = {"auc": "roc_auc", "loss": "log_loss", "both": mc.combine({"auc": 1, "brier": 1})}
    rough = of_batches(metrics, *in_batches(50_000, y_true, scores), exact=False)
    exact = of_batches(metrics, (y_true, scores))
    assert list(rough.bounds()) == ["auc", "both"]
    for name, (low, high) in rough.bounds().items():
        assert exact.bounds()[name] == (exact.result()[name],) * 2
        assert low <= exact.result()[name] <= high < low + 2e-4
        assert low <= rough.result()[name] <= high


def test_threads_may_update_and_merge_at_once():
    first, second = mc.Accumulator("mae"), mc.Accumulator("mae")
    start = threading.Barrier(4)

    def work(accumulator):
        start.wait()
        for _ in range(200):
            accumulator.update(np.zeros(3000), np.ones(3000))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [first, second] * 2))
        assert first.rows == second.rows == 1_200_000
        list(pool.map(lambda pair: pair[0].merge(pair[1]), [(first, second), (second, first)] * 5))
    assert first.result() == second.result() == {"mae": 1}


def test_labels_merge_by_value_whatever_their_types_and_codes():
    numbers = ([True, False], [True, True]), (np.uint8([1, 2]), [1.0, 2.0]), ([2**62 + 1], [2**62])
    truth, predicted = [1, 0, 1, 2, 4], [1, 1, 1, 2, 3]
    assert value_of("f1_macro", *numbers) == close_to(
        sk.f1_score(truth, predicted, average="macro")
    )
    words = [
        (pd.Series(["b", "a"], dtype=pd.CategoricalDtype(["b", "z", "a"])), pa.array(["b", "b"])),
        (pl.Series(["c", "a"]), np.array(["c", "a"])),
    ]
    truth, predicted = list("baca"), list("bbca")
    assert of_batches(["mcc", "kappa", "ari"], *words).result() == {
        "mcc": close_to(sk.matthews_corrcoef(truth, predicted)),
        "kappa": close_to(sk.cohen_kappa_score(truth, predicted)),
        "ari": close_to(sk.adjusted_rand_score(truth, predicted)),
    }


def test_dates_are_labels_and_survive_pickling():
    days = [datetime.date(2024, 1, day) for day in (1, 2, 2, 3)]
    accumulator = pickle.loads(pickle.dumps(of_batches("recall_macro", (days[:2], days[:2]))))
    accumulator.update(days[2:], [days[0], days[3]])
    assert accumulator.result() == {"recall_macro": close_to(5 / 6)}


def test_multilabel_batches_may_be_sparse_or_dense():
    truth, predicted = np.random.default_rng(0).integers(0, 2, (2, 40, 12))
    first, second = in_batches(20, truth, predicted)
    names = ["f1_samples", "f1_micro", "hamming_loss"]
    assert of_batches(names, map(scipy.sparse.csr_array, first), second).result() == {
        "f1_samples": close_to(sk.f1_score(truth, predicted, average="samples")),
        "f1_micro": close_to(sk.f1_score(truth, predicted, average="micro")),
        "hamming_loss": close_to(sk.hamming_loss(truth, predicted)),
    }


@pytest.mark.parametrize("late", [0, 2])
def test_a_late_class_decides_whether_the_first_is_positive(late):
    expected = sk.log_loss([1, 1, late], [0.9, 0.8, 0.3])
    assert value_of("log_loss", ([1, 1], [0.9, 0.8]), ([late], [0.3])) == close_to(expected)


def test_many_columns_are_numbered_or_need_their_labels():
    rng = np.random.default_rng(0)
    y_true, shares = rng.permutation(300) % 100, rng.dirichlet([1] * 100, 300)
    expected = close_to(sk.log_loss(y_true, shares))
    assert value_of("log_loss", *in_batches(16, y_true, shares)) == expected
    shifted = in_batches(16, y_true + 1, shares)
    with pytest.raises(ValueError, match=r"\[100\] in y_true are no column numbers.*labels="):
        value_of("log_loss", *shifted)
    assert value_of(mc.metric("log_loss", labels=range(1, 101)), *shifted) == expected
    assert value_of("log_loss", *in_batches(290, y_true + 1, shares)) == expected


def test_many_classes_and_clusters_add_up_from_small_batches():
    rng = np.random.default_rng(0)
    y_true = rng.integers(0, 900, 6000)
    y_pred = np.where(rng.random(6000) < 0.5, y_true, rng.integers(0, 900, 6000))
    assert of_batches(["mcc", "kappa", "nmi"], *in_batches(70, y_true, y_pred)).result() == {
        "mcc": mc.matthews_corrcoef(y_true, y_pred),
        "kappa": mc.cohen_kappa_score(y_true, y_pred),
        "nmi": close_to(mc.normalized_mutual_info_score(y_true, y_pred)),
    }


def test_one_score_outside_0_and_1_moves_the_cut_of_top_k_for_all_batches():
    batches = ([0, 1], [0.2, 0.7]), ([1], [1.5])
    assert value_of(mc.metric("top_k_accuracy", k=1), *batches) == 2 / 3


WEIGHTED = "accuracy f1 kappa mse mae r2 explained_variance log_loss d2_brier_score logistic_loss"


@pytest.mark.parametrize("name", WEIGHTED.split())
@pytest.mark.parametrize("odd", [[0, 0, 0], [2, -1, -1], [-1, 0, -0.5], None])
def test_a_batch_may_have_weights_that_are_zero_cancel_or_are_absent(name, odd):
    y_true, y_pred = np.array([0, 1, 1, 0, 1, 0]), np.array([0.25, 0.5, 0.75, 0.5, 0.75, 0.125])
    metric = mc.metric(name)
    y_pred = (y_pred > 0.6) * 1 if metric.input == "labels" else y_pred
    first, second = (y_true[:3], y_pred[:3], odd), (y_true[3:], y_pred[3:], [4, 5, 6])
    expected = metric(y_true, y_pred, [*(odd or [1, 1, 1]), 4, 5, 6])
    assert value_of(name, first, second) == close_to(expected)
    assert value_of(name, second, first) == close_to(expected)


@pytest.mark.parametrize("name", WEIGHTED.split())
def test_weights_that_are_all_zero_or_overflow_are_refused(name):
    with pytest.raises(ValueError, match="sample_weight is zero in every row"):
        value_of(name, ([0, 1], [0, 1], [0, 0]))
    with pytest.raises(ValueError, match="adds up to more than float64 holds"):
        of_batches(name, *[([0, 1], [0, 1], [5e307, 5e307])] * 2)


def test_small_batches_are_not_lost_beside_a_large_one():
    batches = [([0.0], [2.0**53]), *[([0.0], [1.0])] * 1000]
    assert value_of("mae", *batches) == (2**53 + 1000) / 1001


@pytest.mark.parametrize("offset", [0, 1e12, 2**60])
def test_r2_keeps_its_digits_far_from_zero(offset):
    rng = np.random.default_rng(0)
    y_true = np.sort(rng.integers(0, 1000, 500)) + offset
    y_pred = y_true + rng.integers(-50, 50, 500)
    truth, predicted = ([Fraction(v) for v in column.tolist()] for column in (y_true, y_pred))
    mean = sum(truth) / 500
    errors = sum((y - p) ** 2 for y, p in zip(truth, predicted, strict=True))
    expected = 1 - errors / sum((y - mean) ** 2 for y in truth)
    assert value_of("r2", *in_batches(3, y_true, y_pred)) == pytest.approx(expected, rel=1e-15)


def test_a_constant_truth_is_still_constant_after_many_batches():
    batches = [([0.1] * rows, [0.2] * rows, [0.3] * rows) for rows in range(1, 30)]
    assert value_of("r2", *batches) == 0


def test_values_too_small_to_square_are_refused_only_if_all_are():
    tiny = [1e-200], [0.0]
    assert value_of("r2", tiny, ([2.0], [1.0])) == 0.5
    with pytest.raises(ValueError, match="too small to square"):
        value_of("r2", tiny, ([3e-200], [0.0]))


def test_an_infinite_loss_stays_infinite():
    assert value_of("cross_entropy", ([1], [0.0]), ([0], [0.5])) == math.inf


def test_a_mean_loss_stays_finite_where_its_sum_would_not():
    batches = ([1, 1, 1], [-709.0] * 3), ([1], [-709.0]), ([1], [0.0])
    assert value_of("exponential_loss", *batches) == close_to(math.exp(709) * 0.8)


def test_counts_beyond_32_bits_stay_exact():
    names = [mc.metric("accuracy", normalize=False), "rand_score"]
    accumulator = of_batches(names, ([0, 0, 1], [0, 1, 1]))
    for _ in range(33):
        accumulator.merge(copy.copy(accumulator))
    accumulator.update([0], [0])
    a, b, c = 2**33 + 1, 2**33, 2**33
    rand = 1 - Fraction(a * b + b * c, math.comb(a + b + c, 2))
    assert accumulator.result() == {"accuracy": a + c, "rand_score": float(rand)}


def test_a_warning_about_rows_comes_once_with_the_result():
    accumulator = of_batches("log_loss", *[([0, 1], [[0.5, 0.5], [0.2, 0.2]])] * 3)
    with pytest.warns(UserWarning, match="first at row 1.*start of their batch") as caught:
        pickle.loads(pickle.dumps(accumulator)).result()
    assert len(caught) == 1
