"""The core scores many slices at once. Each has the value and the note of a call on its rows."""

import re
import warnings

import numpy as np
import pytest

import metricore as mc

SLICES = 120
OF_TWO_CLASSES = [
    *("f1", "precision", "recall", "jaccard", "specificity", "false_positive_rate"),
    *("tp", "fp", "fn", "tn"),
    *("negative_predictive_value", "positive_likelihood_ratio", "negative_likelihood_ratio"),
    mc.metric("fbeta", beta=3),
    mc.metric("precision", zero_division=1),
    mc.metric("recall", zero_division=np.nan),
]
OF_ANY_CLASSES = [
    *("accuracy", "zero_one_loss", "hamming_loss", "balanced_accuracy", "mcc", "kappa", "f1_macro"),
    *("f1_micro", "f1_weighted", "precision_macro", "recall_weighted", "jaccard_macro"),
    mc.metric("accuracy", normalize=False),
    mc.metric("balanced_accuracy", adjusted=True),
    mc.metric("precision_macro", zero_division=np.nan),
    mc.metric("specificity", average="macro"),
    mc.metric("tn", average="micro"),
]


def sliced(weighted):
    """Slices of 1 to about 600 rows, in no order. With weights, some have none."""
    rng = np.random.default_rng(0)
    by = rng.permutation(np.repeat(range(SLICES), [*rng.geometric(0.15, SLICES - 1), 600]))
    weights = rng.random(len(by)) * (rng.random(len(by)) < 0.8) if weighted else None
    return rng, by, weights


def evaluated(metric, y, p, by, weights, **options):
    data = {"y": y, "p": p, "by": by} | ({} if weights is None else {"w": weights})
    options |= {} if weights is None else {"sample_weight": "w"}
    return mc.evaluate(data, metric, y_true="y", y_pred="p", by="by", **options)


def assert_same_as_alone(metric, y, p, by, weights, rtol, **options):
    """With a few slices a table, each is scored by the metric's own steps."""
    table, values, noted = evaluated(metric, y, p, by, weights, **options), [], {}
    for first in range(0, SLICES - 1, 30):
        rows = (first <= by) & (by < min(first + 30, SLICES - 1))
        rows |= by == SLICES - 1  # It has all classes, and no note.
        own = weights if weights is None else weights[rows]
        part = evaluated(metric, y[rows], p[rows], by[rows], own, **options)
        values += list(part["value"])[:-1]
        for subject, count, text in counted(part.notes):
            noted.setdefault(subject, [0, text])[0] += count
    np.testing.assert_allclose(table["value"][:-1], values, rtol=rtol, atol=rtol / 100)
    assert {subject: [count, text] for subject, count, text in counted(table.notes)} == noted


def counted(notes):
    for note in notes:
        if found := re.fullmatch(r"(.*) in (\d+) of \d+ slices(.*)", note):
            yield found[1], int(found[2]), found[3]


@pytest.mark.sampled
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [(0, 1), (-1, 1), (1, 2), ("no", "yes")], ids=str)
@pytest.mark.parametrize("metric", OF_TWO_CLASSES + OF_ANY_CLASSES, ids=str)
def test_metrics_of_two_classes(metric, classes, weighted):
    rng, by, weights = sliced(weighted)
    y, p = np.array(classes)[(rng.random((2, len(by))) < 0.3).astype(int)]
    options = {"pos_label": "no"} if "no" in classes else {}
    assert_same_as_alone(metric, y, p, by, weights, 1e-12 * weighted, **options)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("metric", ["f1", "mcc", "kappa", "positive_likelihood_ratio"])
def test_metrics_at_a_threshold(metric, weighted):
    rng, by, weights = sliced(weighted)
    y, p = rng.random(len(by)) < 0.3, rng.random(len(by))
    assert_same_as_alone(metric, y, p, by, weights, 1e-12 * weighted, threshold=0.6)


@pytest.mark.sampled
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [3, 16, 17, 1000])
@pytest.mark.parametrize("metric", OF_ANY_CLASSES, ids=str)
def test_metrics_of_many_classes(metric, classes, weighted):
    rng, by, weights = sliced(weighted)
    y, other = rng.integers(0, classes, (2, len(by)))
    y, p = np.char.add("class ", [y.astype(str), np.where(by * y % 3, y, other).astype(str)])
    is_last = by == SLICES - 1
    p[is_last] = y[is_last]
    if weighted:
        weights[is_last] += 1
    assert_same_as_alone(metric, y, p, by, weights, 1e-12 * weighted)


def test_more_classes_than_fit_two_bytes():
    y = np.arange(140_000) // 2
    p, by = np.where(y % 3, y, 69_999 - y), y % 100
    table = evaluated("f1_macro", y, p, by, None)
    assert table["value"][37] == mc.f1_score(y[by == 37], p[by == 37], average="macro")


@pytest.mark.parametrize("scale", [-1, 1e-300, 1e300])
@pytest.mark.parametrize("metric", ["mcc", "kappa", "f1_macro"])
def test_negative_and_extreme_weights(metric, scale):
    rng, by, weights = sliced(True)
    y, p = rng.integers(0, 3, (2, len(by)))
    assert_same_as_alone(metric, y, p, by, np.where(by % 2, 1, scale) * weights, 1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("metric", ["log_loss", "brier_score", "top_k_accuracy", "softmax_loss"])
def test_means_over_rows_with_a_column_per_class(metric, weighted):
    rng, by, weights = sliced(weighted)
    y, p = rng.integers(0, 4, len(by)), rng.dirichlet(np.ones(4), len(by))
    assert_same_as_alone(metric, y, p, by, weights, 1e-12)


@pytest.mark.parametrize(
    "metric",
    [
        *("hinge_loss", "logistic_loss", "focal_loss", "cross_entropy"),
        *("mean_target", "mean_prediction"),
        mc.metric("log_loss", normalize=False),
        mc.metric("logistic_loss", reduction="sum"),
    ],
    ids=str,
)
def test_means_and_sums_over_rows_whose_weights_add_up_to_one(metric):
    rng, by, weights = sliced(True)
    y, p = rng.integers(0, 2, len(by)), rng.random(len(by))
    assert_same_as_alone(metric, y, p, by, weights / weights.sum(), 1e-12)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("roc_auc", mc.roc_auc_score),
        ("average_precision", mc.average_precision_score),
        ("r2", mc.r2_score),
        ("explained_variance", mc.explained_variance_score),
        ("median_absolute_error", mc.median_absolute_error),
        ("d2_absolute_error_score", mc.d2_absolute_error_score),
        ("d2_tweedie_score", mc.d2_tweedie_score),
    ],
)
def test_slices_of_one_class_or_one_row_are_counted_in_the_note(name, function, weighted):
    rng, by, weights = sliced(weighted)
    y, p, expected = (rng.random(len(by)) < 0.2).astype(int), rng.random(len(by)), []
    for rows in by == np.arange(SLICES)[:, None]:
        try:
            with warnings.catch_warnings(action="error"):
                own = weights if weights is None else weights[rows]
                expected.append(function(y[rows], p[rows], sample_weight=own))
        except (Warning, ValueError, ZeroDivisionError):
            expected.append(np.nan)
    table = evaluated(name, y, p, by, weights)
    np.testing.assert_array_equal(table["value"], expected)
    assert sum(count for _, count, _ in counted(table.notes)) == np.isnan(expected).sum()


@pytest.mark.parametrize("metric", ["roc_auc", "r2", "f1", "logistic_loss"])
@pytest.mark.parametrize("column", ["p", "w"])
def test_bad_input_in_a_slice_without_a_value_is_an_error_with_its_row(metric, column):
    data = {"p": np.zeros(100), "w": np.ones(100)}
    data[column][77] = np.nan
    with pytest.raises(ValueError, match=r"NaN.*row 77"):
        evaluated(metric, np.arange(100) == 3, data["p"], np.arange(100), data["w"])


def test_an_infinite_loss_is_that_of_its_slice_alone():
    p = np.where(np.arange(100) == 77, 0, 0.5)
    table = evaluated("cross_entropy", np.ones(100, int), p, np.arange(100), None)
    assert list(table["value"]) == pytest.approx(np.where(p == 0, np.inf, np.log(2)))
