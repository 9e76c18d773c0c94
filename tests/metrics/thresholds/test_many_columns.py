"""Multiclass and multilabel AUC and average precision, and any metric at every threshold."""

import functools
import tracemalloc

import numpy as np
import pytest
from sklearn import exceptions
from sklearn import metrics as sk

import containers
import metricore as mc
from score_patterns import make_rows


def multiclass(rows, classes, dtype=np.float64):
    rng = np.random.default_rng([rows, classes])
    y = rng.permutation(np.arange(rows) % (classes + 2)).clip(max=classes - 1)
    votes = rng.integers(1, 30, (rows, classes)) + 9 * np.eye(classes)[y]
    return y, (votes / votes.sum(axis=1, keepdims=True)).astype(dtype), rng.random(rows)


def multilabel(rows, labels):
    rng = np.random.default_rng([rows, labels])
    y = rng.permuted(np.resize([0, 1, 0], (rows, labels)), axis=1)
    return y, np.round(y + rng.normal(size=y.shape), 1), rng.integers(3, size=rows) / 2


def assert_like_sklearn(name, *arguments, **options):
    found, expected = (getattr(module, name)(*arguments, **options) for module in (mc, sk))
    assert isinstance(found, np.ndarray if isinstance(expected, np.ndarray) else float)
    np.testing.assert_allclose(found, expected, rtol=1e-12, strict=True)


@pytest.mark.parametrize(("rows", "classes", "dtype"), [(40, 3, "d"), (1500, 19, "f")])
@pytest.mark.parametrize("average", ["macro", "weighted", "micro", None])
def test_multiclass(rows, classes, dtype, average):
    y, score, weights = multiclass(rows, classes, dtype)
    for sample_weight in (None, weights):
        options = {"average": average, "sample_weight": sample_weight}
        assert_like_sklearn("roc_auc_score", y, score, multi_class="ovr", **options)
        assert_like_sklearn("average_precision_score", y, score, **options)
    if average in ("macro", "weighted"):
        assert_like_sklearn("roc_auc_score", y, score, multi_class="ovo", average=average)


@pytest.mark.parametrize("average", ["macro", "weighted", "micro", "samples", None])
def test_multilabel(average):
    y, score, weights = multilabel(60, 7)
    for sample_weight in (None, weights):
        options = {"average": average, "sample_weight": sample_weight}
        assert_like_sklearn("roc_auc_score", y, score, **options)
        assert_like_sklearn("roc_auc_score", y, score, max_fpr=0.4, **options)
        assert_like_sklearn("average_precision_score", y, score, **options)


@pytest.mark.parametrize("metric", [mc.roc_auc_score, mc.average_precision_score])
@pytest.mark.parametrize("orders", ["CF", "FC", "FF"])
def test_the_layout_changes_no_bit_of_a_micro_average(metric, orders):
    y, score, weights = multilabel(600, 7)
    laid_out = [np.asarray(a, order=order) for a, order in zip((y, score), orders, strict=True)]
    for sample_weight in (None, weights):
        options = {"average": "micro", "sample_weight": sample_weight}
        assert metric(*laid_out, **options) == metric(y, score, **options)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("average", ["micro", "macro"])
def test_numpy_copies_no_matrix_of_labels_or_scores(average, order):
    y, score = (np.asarray(a, np.float64, order) for a in multilabel(20_000, 7)[:2])
    tracemalloc.start()
    try:
        mc.roc_auc_score(y, score, average=average)
        assert tracemalloc.get_traced_memory()[1] < score.nbytes / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("rows", [9000, 270_000])
def test_columns_equal_binary_calls_on_any_runtime(rows, every_runtime):
    y, score, _ = multiclass(rows, 3)
    expected = [mc.roc_auc_score(y == column, score[:, column]) for column in range(3)]
    for found in every_runtime(lambda: mc.roc_auc_score(y, score, multi_class="ovr", average=None)):
        assert found.tolist() == expected
    assert len(set(every_runtime(lambda: mc.roc_auc_score(y, score, multi_class="ovo")))) == 1


@containers.each(containers.MATRICES)
def test_every_container_of_scores(convert):
    y, score, _ = multiclass(1100, 4)
    names = np.array(["ant", "bee", "cat", "dog"])[y]
    for mode in ("ovr", "ovo"):
        found = mc.roc_auc_score(names, convert(score), multi_class=mode)
        assert found == mc.roc_auc_score(y, score, multi_class=mode)
    y, score, _ = multilabel(30, 4)
    found = mc.average_precision_score(convert(y), convert(score))
    assert found == mc.average_precision_score(y, score)


def test_a_listed_class_without_rows():
    y, score, _ = multiclass(50, 4)
    y, options = np.where(y == 2, 0, y), {"labels": [0, 1, 2, 3]}
    assert_like_sklearn("roc_auc_score", y, score, multi_class="ovo", **options)
    with pytest.warns(mc.UndefinedMetricWarning):
        values = mc.roc_auc_score(y, score, multi_class="ovr", average=None, **options)
    assert np.isnan(values).tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"multi_class": "raise"}, "Set multi_class"),
        ({"labels": [2, 1, 0]}, "in sorted order"),
        ({"labels": [0, 1, 2, 3]}, "3 columns, and labels has 4 classes"),
        (
            {"y_score": np.full((9, 3), 0.5)},
            "does not add up to 1 in 9 of its rows, first in row 0",
        ),
        ({"y_score": np.full((9, 3), np.nan)}, "NaN values, the first at row 0, column 0"),
        ({"y_true": [0, 1, 2]}, "differ in length"),
        ({"y_true": [0, 1] * 4 + [0], "y_score": np.full((9, 2), 0.5)}, r"y_score\[:, 1\]"),
        ({"multi_class": "ovo", "sample_weight": np.ones(9)}, "takes no sample_weight"),
        ({"max_fpr": 0.5}, "max_fpr is for two classes"),
    ],
)
def test_bad_multiclass_input(change, fault):
    y, score, _ = multiclass(9, 3)
    with pytest.raises(ValueError, match=fault):
        mc.roc_auc_score(**{"y_true": y, "y_score": score, "multi_class": "ovr", **change})


@pytest.mark.parametrize("owner", [mc, sk], ids=["ours", "scikit-learn's"])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("accuracy_score", None),
        ("balanced_accuracy_score", None),
        ("f1_score", None),
        ("f1_score", {"average": "macro"}),
        ("fbeta_score", {"beta": 2}),
        ("precision_score", {"zero_division": 0}),
        ("precision_score", {"pos_label": 0, "zero_division": 1}),
        ("recall_score", None),
        ("matthews_corrcoef", None),
        ("cohen_kappa_score", None),
        ("confusion_matrix", None),
        ("multilabel_confusion_matrix", None),
        ("hamming_loss", None),
        ("jaccard_score", None),
        ("zero_one_loss", {"normalize": False}),
        ("mean_absolute_error", None),
    ],
)
def test_a_metric_at_every_threshold(name, options, is_weighted, owner):
    y, score = make_rows("few values", 80)
    weights = np.random.default_rng(0).integers(4, size=80) / 3 if is_weighted else None
    found, expected = (
        module.metric_at_thresholds(
            y, score, getattr(home, name), sample_weight=weights, metric_params=options
        )
        for module, home in ((mc, owner), (sk, sk))
    )
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-14, strict=True)


@pytest.mark.parametrize("options", [None, {"beta": 3}])
def test_a_partial_metric_at_every_threshold(options):
    rows = *make_rows("few values", 80), functools.partial(sk.fbeta_score, beta=2)
    found, expected = (m.metric_at_thresholds(*rows, metric_params=options)[0] for m in (mc, sk))
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_a_wrapper_with_the_name_of_scikit_learns_metric_is_called():
    wrapper = functools.wraps(sk.f1_score)(lambda y_true, y_pred: -1)
    assert mc.metric_at_thresholds([0, 1], [0.2, 0.7], wrapper)[0].tolist() == [-1, -1]


def test_scikit_learns_metric_warns_with_its_own_class():
    metric = functools.partial(sk.precision_score, pos_label=0)
    with pytest.warns(exceptions.UndefinedMetricWarning):
        mc.metric_at_thresholds([0, 1], [2, 7], metric)


def test_scikit_learns_metric_checks_its_own_options():
    with pytest.raises(ValueError, match="'zero_division' parameter of f1_score"):
        mc.metric_at_thresholds([0, 1], [2, 7], sk.f1_score, metric_params={"zero_division": 7})


@pytest.mark.parametrize("metric", [mc.roc_auc_score, mc.average_precision_score])
@pytest.mark.parametrize(
    ("weights", "error"), [([1, -1], ZeroDivisionError), ([1e308, 1e308], ValueError)]
)
def test_weights_that_give_the_rows_no_mean_are_refused(metric, weights, error):
    with pytest.raises(error, match="sample_weight adds up to"):
        metric(np.eye(2), np.eye(2), sample_weight=weights, average="samples")


def test_an_empty_matrix_is_called_empty():
    with pytest.raises(ValueError, match="y_true is empty"):
        mc.roc_auc_score(np.empty((0, 2)), np.empty((0, 2)))
