"""The six functions that scikit-learn also has, and normalized entropy."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import containers
import metricore as mc
from reference import probability as reference

pytestmark = pytest.mark.usefixtures("simd_level")

OF_PROBABILITIES = ["log_loss", "brier_score_loss", "d2_log_loss_score", "d2_brier_score"]
OF_SCORES = ["hinge_loss", "top_k_accuracy_score"]
each_metric = pytest.mark.parametrize("name", OF_PROBABILITIES + OF_SCORES)
each_of_probabilities = pytest.mark.parametrize("name", OF_PROBABILITIES)
# One column stands for two classes.
each_width = pytest.mark.parametrize("columns", [1, 5])


def sample(rows, columns, seed=0):
    """Every class is present, and the model is better than the base rates."""
    rng = np.random.default_rng(seed)
    classes = max(columns, 2)
    y_true = rng.permutation(rows) % classes
    scores = rng.random((rows, classes)) + np.eye(classes)[y_true] * rng.random((rows, 1))
    y_proba = scores / scores.sum(axis=1, keepdims=True)
    return y_true, y_proba[:, 1].copy() if columns == 1 else y_proba, rng.random(rows)


def call(library, name, *arguments, **options):
    if name == "top_k_accuracy_score":
        options.setdefault("k", 1)
    return getattr(library, name)(*arguments, **options)


def close_to(expected, rel=1e-12):
    return pytest.approx(expected, rel=rel, abs=0, nan_ok=True)


def outcome(library, name, *arguments, **options):
    """The value and the names of the warnings, or the kind of error."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = call(library, name, *arguments, **options)
        except ValueError:
            return ValueError
        except ZeroDivisionError:
            return ZeroDivisionError
    assert type(value) is float
    return value, {warning.category.__name__ for warning in caught}


def assert_as_sklearn(name, *arguments, **options):
    expected = outcome(sk, name, *arguments, **options)
    if isinstance(expected, tuple):
        expected = pytest.approx(expected[0], rel=1e-12, abs=1e-14, nan_ok=True), expected[1]
    assert outcome(mc, name, *arguments, **options) == expected


@each_metric
@pytest.mark.parametrize(
    ("rows", "columns"),
    [(2, 1), (255, 1), (1283, 1), (70_001, 1), (9, 2), (7, 3), (1030, 4), (9001, 11), (620, 601)],
)
def test_agrees_with_scikit_learn(name, rows, columns):
    y_true, y_proba, weights = sample(rows, columns)
    assert_as_sklearn(name, y_true, y_proba)
    assert_as_sklearn(name, y_true, y_proba, sample_weight=weights - 0.1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("log_loss", {"normalize": False}),
        ("log_loss", {"normalize": "yes"}),
        ("brier_score_loss", {"scale_by_half": True}),
        ("brier_score_loss", {"scale_by_half": False}),
        ("brier_score_loss", {"scale_by_half": 1}),
        ("brier_score_loss", {"pos_label": 0}),
        ("brier_score_loss", {"pos_label": 7}),
        ("brier_score_loss", {"pos_label": [1]}),
        ("d2_brier_score", {"pos_label": 0}),
        ("top_k_accuracy_score", {"k": 0}),
        ("top_k_accuracy_score", {"k": 2, "normalize": False}),
        ("top_k_accuracy_score", {"k": 5}),
    ],
)
@each_width
def test_options_agree_with_scikit_learn(name, options, columns):
    y_true, y_proba, weights = sample(50, columns)
    assert_as_sklearn(name, y_true, y_proba, **options)
    assert_as_sklearn(name, y_true, y_proba, sample_weight=weights, **options)


THREE = [[0.5, 0.25, 0.25], [0.125, 0.125, 0.75]]
ODD_INPUTS = {
    "one row": ([0], [0.75], {"labels": [0, 1]}),
    "one class": ([1, 1], [0.75, 0.5], {}),
    "one class, zero": ([0, 0], [0.0, 0.0], {}),
    "one class, two": ([2, 2], [0.75, 0.5], {}),
    "one class, listed": ([0, 0], [0.75, 0.5], {"labels": [0, 1]}),
    "minus one and one": ([-1, 1], [0.75, 0.5], {}),
    "strings": (["b", "a"], [0.75, 0.125], {}),
    "fractions": ([0.5, 1.5], [0.75, 0.5], {}),
    "certainty": ([0, 1, 0, 1], [0.0, 0.0, 1.0, 1.0], {}),
    "negative zero": ([-0.0, 0.0, 1.0], [-0.0, 0.25, 0.5], {}),
    "scores": ([0, 1, 1], [-2.0, 0.25, 3.0], {}),
    "third class": ([0, 1, 2], [0.5, 0.5, 0.5], {}),
    "no rows": ([], [], {}),
    "unequal lengths": ([0, 1], [0.5], {}),
    "zero weights": ([0, 1], [0.75, 0.5], {"sample_weight": [0, 0]}),
    "cancelling weights": ([0, 1], [0.75, 0.5], {"sample_weight": [1, -1]}),
    "absent class": ([0, 2], THREE, {}),
    "absent class, listed": (["a", "c"], THREE, {"labels": ["a", "b", "c"]}),
    "unsorted labels": ([0, 2], THREE, {"labels": [2, 0, 1]}),
    "repeated labels": ([0, 2], THREE, {"labels": [0, 1, 1, 2]}),
    "unlisted class": ([0, 3], THREE, {"labels": [0, 1, 2]}),
    "too many labels": ([0, 2], THREE, {"labels": [0, 1, 2, 3]}),
    "rows that add up to less": ([0, 2], np.array(THREE) / 2, {"labels": [0, 1, 2]}),
    "one-hot": ([[1, 0, 0], [0, 0, 1]], THREE, {}),
    "multi-hot": ([[1, 1, 0], [0, 0, 0]], THREE, {"sample_weight": [1, 3]}),
    "one-hot with labels": ([[1, 0, 0], [0, 0, 1]], THREE, {"labels": [0, 1, 2]}),
    "one-hot for one column": ([[1, 0], [0, 1]], [0.25, 0.5], {}),
    "three dimensions": ([0, 1], np.full((2, 2, 2), 0.5), {}),
}


@each_metric
@pytest.mark.parametrize("case", ODD_INPUTS)
def test_conventions_follow_scikit_learn(name, case):
    y_true, y_proba, options = ODD_INPUTS[case]
    assert_as_sklearn(name, y_true, y_proba, **options)


@pytest.mark.parametrize("name", ["log_loss", "d2_log_loss_score"])
def test_y_pred_is_a_deprecated_name(name):
    assert_as_sklearn(name, [0, 1], y_pred=[0.25, 0.5])
    assert_as_sklearn(name, [0, 1], [0.25, 0.5], y_pred=[0.25, 0.5])
    with pytest.raises(TypeError, match="y_proba"):
        call(mc, name, [0, 1])


@each_of_probabilities
@pytest.mark.parametrize(("rows", "columns"), [(2100, 3), (45, 20)])
def test_indicator_target(name, rows, columns):
    y_true, y_proba, weights = sample(rows, columns)
    one_hot = np.eye(columns, dtype=bool)[y_true]
    assert_as_sklearn(name, one_hot, y_proba, sample_weight=weights)
    assert_as_sklearn(name, (one_hot | np.roll(one_hot, 1, axis=0)).astype(int), y_proba)


@pytest.mark.parametrize("k", [1, 2, 3, 6])
def test_top_k_breaks_ties_as_scikit_learn_does(k):
    scores = np.random.default_rng(k).integers(0, 3, (300, 7))
    assert_as_sklearn("top_k_accuracy_score", np.arange(300) % 7, scores, k=k)


def test_one_raw_score_moves_the_binary_threshold_to_zero():
    y_true, scores, _ = sample(70_001, 1)
    scores[-1] = 1.5
    assert_as_sklearn("top_k_accuracy_score", y_true, scores)


@pytest.mark.parametrize("base", [2**60, 2**63 + 8, 2**70])
def test_top_k_tells_huge_integers_apart(base):
    scores = [[base + 1, base, base], [base, base + 1, base]]
    assert mc.top_k_accuracy_score([0, 1], scores, k=1, labels=[0, 1, 2]) == 1


def test_hinge_loss_takes_the_positive_class_from_labels():
    assert mc.hinge_loss([1, 1], [2.0, 0.5], labels=[-1, 1]) == (0 + 0.5) / 2


@pytest.mark.parametrize("doubt", [1e-18, 1e-14, 1e-9, 1e-4, 0.04, 1])
@pytest.mark.parametrize("is_right", [True, False])
def test_log_loss_keeps_its_digits_at_any_confidence(doubt, is_right):
    y_true, noise, weights = sample(530, 1)
    y_proba = np.where(y_true == is_right, 1 - doubt * noise, doubt * noise)
    for w in (None, weights):
        expected = reference.binary_log_loss(y_true, y_proba, w)
        assert mc.log_loss(y_true, y_proba, sample_weight=w) == close_to(expected, 1e-14)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_narrow_floats_set_the_clipping_but_not_the_arithmetic(dtype):
    y_true, y_proba, _ = sample(600, 1)
    y_proba = y_proba.astype(dtype)
    y_proba[:8] = [0, 1] * 4
    assert mc.log_loss(y_true, y_proba) == close_to(reference.binary_log_loss(y_true, y_proba))
    expected = np.mean((y_true - y_proba.astype(float)) ** 2)
    assert mc.brier_score_loss(y_true, y_proba) == close_to(expected)


def test_hinge_loss_does_not_wrap_on_small_integers():
    scores = np.array([[200, 0, 0], [0, 255, 0]], np.uint8)
    assert mc.hinge_loss([0, 0], scores, labels=[0, 1, 2]) == (0 + 256) / 2


@each_width
def test_normalized_entropy_is_log_loss_over_entropy(columns):
    y_true, y_proba, weights = sample(100, columns)
    weights = np.where(y_true == 1, 1e9, 1) * weights
    entropy = reference.entropy(np.bincount(y_true, weights).tolist())
    expected = sk.log_loss(y_true, y_proba, sample_weight=weights) / entropy
    assert mc.normalized_entropy(y_true, y_proba, sample_weight=weights) == close_to(expected)


def test_normalized_entropy_of_one_class_is_undefined():
    with pytest.warns(mc.UndefinedMetricWarning, match="one class"):
        assert np.isnan(mc.normalized_entropy([0, 1], [0.5, 0.5], sample_weight=[1, 0]))


@each_metric
@each_width
def test_invariances(name, columns):
    y_true, y_proba, _ = sample(700, columns)
    repeats = np.random.default_rng(1).integers(0, 4, 700)
    expected = close_to(call(mc, name, y_true, y_proba, sample_weight=repeats))
    rows = np.random.default_rng(2).permutation(np.repeat(np.arange(700), repeats))
    assert call(mc, name, y_true[rows], y_proba[rows]) == expected
    for renamed in (
        y_true * 1e6 + 3,
        y_true.astype(np.int8) - 100,
        y_true + 2**60,
        y_true.astype(np.uint64) + np.uint64(2**63 - 1),
        y_true.astype(object) + 2**70,
    ):
        assert call(mc, name, renamed, y_proba, sample_weight=repeats) == expected


@containers.each(containers.COLUMNS)
def test_any_column(convert):
    y_true, y_proba, weights = sample(1100, 1)
    found = mc.log_loss(convert(y_true == 1), convert(y_proba), sample_weight=convert(weights))
    assert found == mc.log_loss(y_true, y_proba, sample_weight=weights)


@containers.each(containers.TEXT_COLUMNS)
@each_width
def test_any_column_of_strings(convert, columns):
    y_true, y_proba, _ = sample(60, columns)
    assert mc.log_loss(convert(y_true.astype(str)), y_proba) == mc.log_loss(y_true, y_proba)


@containers.each(containers.MATRICES)
def test_any_matrix(convert):
    y_true, y_proba, _ = sample(700, 5)
    for name in ("brier_score_loss", *OF_SCORES):
        assert call(mc, name, y_true, convert(y_proba)) == call(mc, name, y_true, y_proba)


@each_metric
@each_width
@pytest.mark.parametrize("row", [0, 300, 1029])
@pytest.mark.parametrize("argument", range(3), ids=["y_true", "predictions", "weights"])
def test_errors_name_the_row_that_is_not_finite(name, columns, row, argument):
    for bad in (np.nan, np.inf):
        arguments = [part.astype(float) for part in sample(1030, columns)]
        arguments[argument].reshape(1030, -1)[row, -1] = bad
        weights = arguments[2] if argument == 2 else None
        with pytest.raises(ValueError, match=rf"(NaN|infinite) value, at row {row}\b"):
            call(mc, name, *arguments[:2], sample_weight=weights)


@each_of_probabilities
@each_width
@pytest.mark.parametrize("bad", [-5e-324, 1 + 2**-52])
def test_errors_name_the_row_that_is_no_probability(name, columns, bad):
    y_true, y_proba, _ = sample(1030, columns)
    y_proba[300] = bad
    with pytest.raises(ValueError, match=r"y_proba has \d out-of-range .* at row 300\b"):
        call(mc, name, y_true, y_proba)


@each_metric
@pytest.mark.parametrize("row", [300, 1029])
def test_errors_name_the_row_of_a_third_class(name, row):
    y_true, y_proba, _ = sample(1030, 1)
    y_true[row] = 2
    with pytest.raises(ValueError, match=f"third class at row {row}\\."):
        call(mc, name, y_true, y_proba)


def test_warning_names_the_first_row_that_does_not_add_up():
    y_true, y_proba, _ = sample(40_000, 5)
    y_proba[[20_001, 39_999]] *= 0.999
    with pytest.warns(UserWarning, match="first at row 20001"):
        mc.log_loss(y_true, y_proba)


def test_football_forecasts(shared_data):
    folder = shared_data / "predictions_nfl"
    expected = json.loads((folder / "expected.json").read_text())["without_ties"]
    games = pd.read_csv(folder / "nfl_games.csv").query("result1 != 0.5")
    assert mc.log_loss(games.result1, games.elo_prob1) == close_to(expected["log_loss"])
    assert mc.brier_score_loss(games.result1, games.elo_prob1) == close_to(expected["brier"])
