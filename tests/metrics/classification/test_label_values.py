"""Published figures, and inputs on which floating-point shortcuts go wrong."""

import json
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from label_cases import OUR_RATIOS, assert_close
from scipy import sparse

import metricore as mc
from label_patterns import noisy_indicators, noisy_labels, uneven_weights
from reference import classification as reference

DEFINITIONS = {
    "specificity_score": lambda tn, fp, fn, tp: tn / (tn + fp),
    "negative_predictive_value": lambda tn, fp, fn, tp: tn / (tn + fn),
    "false_positive_rate": lambda tn, fp, fn, tp: fp / (tn + fp),
}


def test_a_small_confusion_matrix_gives_its_known_report():
    truth, predicted = (np.repeat(y, [14, 1, 2, 13]) for y in ([0, 0, 1, 1], [0, 1, 0, 1]))
    assert mc.confusion_matrix(truth, predicted).tolist() == [[14, 1], [2, 13]]
    lines = [line.split() for line in mc.classification_report(truth, predicted).splitlines()]
    assert lines[2:4] == [["0", "0.88", "0.93", "0.90", "15"], ["1", "0.93", "0.87", "0.90", "15"]]


@pytest.fixture(scope="module")
def ecg(shared_data):
    folder = shared_data / "predictions_ecg"
    expected = json.loads((folder / "expected.json").read_text())
    return expected, {f.stem: pd.read_csv(f)[expected["labels"]] for f in folder.glob("*.csv")}


@pytest.mark.parametrize(
    "rater", ["dnn", "cardiology_residents", "emergency_residents", "medical_students"]
)
def test_the_ecg_study_gives_its_published_scores(ecg, rater):
    expected, tables = ecg
    targets = tables["gold_standard"], tables[rater]
    for heading, metric in {
        "Precision": mc.precision_score,
        "Recall": mc.recall_score,
        "Specificity": mc.specificity_score,
        "F1 score": mc.f1_score,
    }.items():
        scores = metric(*targets, average=None)
        assert scores.round(3).tolist() == expected["published"][rater][heading]
        assert_close(scores, np.array(expected["sklearn"][rater][heading]))
    peer = expected["sklearn"][rater]
    assert mc.multilabel_confusion_matrix(*targets).tolist() == peer["confusion"]
    for average in ("micro", "macro", "weighted", "samples"):
        assert_close(mc.f1_score(*targets, average=average, zero_division=0), peer[f"f1_{average}"])


def test_the_ecg_study_gives_its_published_kappas(ecg):
    expected, tables = ecg
    for pair, published in expected["published_pairs"].items():
        first, second = (tables[rater] for rater in pair.split(" vs "))
        kappas = [mc.cohen_kappa_score(first[label], second[label]) for label in expected["labels"]]
        assert np.round(kappas, 3).tolist() == published["cohen_kappa"]


@pytest.mark.parametrize("name", OUR_RATIOS)
@pytest.mark.parametrize("weights", [None, uneven_weights(200)])
def test_scores_of_negatives_follow_their_definitions(name, weights):
    truth, predicted = noisy_labels(200, 4)
    labels = [3, 0, 9]
    totals = reference.pair_totals(truth, predicted, weights)
    outcomes = np.array([reference.outcomes(totals, label) for label in labels])
    scores = DEFINITIONS[name](*outcomes.T)
    support = outcomes[:, 2] + outcomes[:, 3]
    for average, expected in {
        None: scores,
        "micro": DEFINITIONS[name](*outcomes.sum(axis=0)),
        "macro": scores.sum() / len(labels),
        "weighted": scores @ support / support.sum(),
    }.items():
        keywords = {"labels": labels, "average": average, "sample_weight": weights}
        assert_close(getattr(mc, name)(truth, predicted, **keywords), np.array(expected, float))


@pytest.mark.parametrize("average", [None, "micro", "macro", "samples"])
def test_scores_of_negatives_mirror_those_of_positives(average):
    truth, predicted = noisy_indicators(80, 5)
    keywords = {"average": average, "zero_division": np.nan}
    for ours, mirror in [
        (mc.specificity_score, mc.recall_score),
        (mc.negative_predictive_value, mc.precision_score),
    ]:
        expected = mirror(1 - truth, 1 - predicted, **keywords)
        assert_close(ours(truth, predicted, **keywords), expected)


@pytest.mark.parametrize("name", OUR_RATIOS)
def test_scores_of_negatives_are_undefined_without_any(name):
    weights = uneven_weights(50)
    with pytest.warns(mc.UndefinedMetricWarning, match="negatives"):
        assert getattr(mc, name)([1] * 50, [1] * 50, sample_weight=weights) == 0


def test_light_true_negatives_survive_beside_heavy_rows():
    weights = np.array([1e-9, 0.3, 0.7, 1e9])
    truth, predicted = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    as_sparse = [sparse.csr_array(np.c_[1 - y, y]) for y in (truth, predicted)]
    for targets in [(truth, predicted), as_sparse]:
        matrices = mc.multilabel_confusion_matrix(*targets, sample_weight=weights)
        np.testing.assert_allclose(matrices[1].ravel(), weights, rtol=1e-13)


def test_a_tiny_error_rate_keeps_its_digits():
    loss = mc.zero_one_loss([0, 1], [0, 0], sample_weight=[1, 1e-20])
    assert loss == pytest.approx(1e-20, rel=1e-15, abs=0)


def test_many_equal_weights_add_up_without_drift():
    rows = 1_000_000
    ones = np.ones(rows, np.int8)
    weights = np.full(rows, 0.1, np.float32)
    for weight in (weights, np.full(rows, 0.1)):
        total = mc.accuracy_score(ones, ones, normalize=False, sample_weight=weight)
        assert total == pytest.approx(rows * float(weight[0]), rel=1e-14)


@pytest.mark.parametrize(
    ("weights", "distance"),
    [
        (None, lambda i, j: i != j),
        ("linear", lambda i, j: abs(i - j)),
        ("quadratic", lambda i, j: (i - j) ** 2),
    ],
)
def test_kappa_near_zero_is_correctly_rounded(weights, distance):
    first, second = np.divmod(np.arange(9), 3)
    counts = 10**12 + np.arange(9) ** 2 % 7
    expected = reference.kappa(reference.pair_totals(first, second, counts), distance)
    actual = mc.cohen_kappa_score(first, second, weights=weights, sample_weight=counts)
    assert actual == float(expected)


def test_a_correlation_near_zero_keeps_its_digits():
    n = 10**12
    counts = [n, n - 1, n + 1, n]  # tn * tp - fp * fn = 1, and the margins are 2n - 1 and 2n + 1.
    actual = mc.matthews_corrcoef([0, 0, 1, 1], [0, 1, 0, 1], sample_weight=counts)
    assert actual == float(Fraction(1, 4 * n * n - 1))


@pytest.mark.parametrize("scale", [1e-300, 1e300])
@pytest.mark.parametrize(
    "metric", [mc.matthews_corrcoef, mc.cohen_kappa_score, mc.class_likelihood_ratios, mc.f1_score]
)
def test_the_scale_of_the_weights_does_not_matter(metric, scale):
    targets, weights = noisy_labels(100, 2), uneven_weights(100)
    expected = metric(*targets, sample_weight=weights)
    assert_close(metric(*targets, sample_weight=weights * scale), expected)


def test_an_extreme_beta_gives_precision_or_recall():
    targets = [1, 1, 1, 1, 0], [1, 0, 0, 0, 1]
    assert mc.fbeta_score(*targets, beta=1e-200) == 0.5
    assert mc.fbeta_score(*targets, beta=1e200) == mc.fbeta_score(*targets, beta=math.inf) == 0.25
    assert mc.fbeta_score([1, 0], [0, 0], beta=1e-200, zero_division=1) == 0


def test_huge_integer_weights_are_added_exactly():
    weights = np.array([2**60 + 1, 2**61 + 2, -(2**55) - 1])
    matrix = mc.confusion_matrix([0, 0, 1], [0, 0, 1], sample_weight=weights)
    assert matrix.tolist() == [[3 * 2**60 + 3, 0], [0, -(2**55) - 1]]
    with pytest.warns(RuntimeWarning, match="wrapped"):
        mc.confusion_matrix([0, 0, 1], [0, 0, 1], sample_weight=[2**62] * 3)


def test_many_classes_need_no_matrix():
    truth = np.arange(200_000)
    predicted = np.where(truth % 2, truth, truth + 1)  # Half are right.
    rows = len(truth)
    assert mc.balanced_accuracy_score(truth, predicted) == 0.5
    assert_close(mc.cohen_kappa_score(truth, predicted), (rows / 2 - 1) / (rows - 1))
    expected = (rows / 2 - 1) / math.sqrt((rows - 1) * (rows - 2))
    assert_close(mc.matthews_corrcoef(truth, predicted), expected)
    assert mc.confusion_matrix(truth, predicted, labels=[4, 5]).tolist() == [[0, 1], [0, 1]]
    with pytest.raises(ValueError, match=r"200,000 classes would take 298\.0 GiB"):
        mc.confusion_matrix(truth, predicted)
