"""With ``from_logits``, each metric has the value that it has on the exact probabilities."""

import itertools
import pickle

import mpmath
import numpy as np
import pandas as pd
import pytest
from logit_cases import LOGIT_CASES, each_logit_case
from scipy.special import log_expit, log_softmax, softmax
from sklearn import metrics as sklearn_metrics

import metricore as mc
from metricore._metricore import losses as core

_rng = np.random.default_rng(0)
CLASSES, LOGITS = _rng.integers(0, 5, 400), _rng.normal(0, 3, (400, 5)).astype(np.float32)
ALLOWED = (_rng.random((400, 5)) < 0.5) | (np.arange(5) == CLASSES[:, None])
MASKED = np.where(ALLOWED, LOGITS, np.float32(-np.inf))


def result_of(metrics, *columns, size=50, **settings):
    accumulator = mc.Accumulator(metrics, **{"from_logits": True, **settings})
    for start in range(0, len(columns[0]), size):
        accumulator.update(*(column[start : start + size] for column in columns))
    return accumulator.result()


def filled(case):
    accumulator = mc.Accumulator({"value": case.metric}, from_logits=True)
    for y_true, logits, roles in case.batches():
        accumulator.update(y_true, logits, **roles)
    return accumulator


@each_logit_case
@pytest.mark.filterwarnings("ignore:Precision is undefined")
def test_logits_give_the_value_of_their_probabilities(case):
    assert filled(case).result()["value"] == pytest.approx(case.expected(), rel=1e-11, abs=1e-14)


@pytest.mark.parametrize("case", LOGIT_CASES[::3], ids=lambda case: case.id)
@pytest.mark.filterwarnings("ignore")
def test_an_odd_logit_or_class_has_the_same_effect_as_without_a_buffer(case, tmp_path):
    """An accumulator that was just loaded gives its next batch to the states."""

    def outcome(accumulator, *batch):
        try:
            accumulator.update(*batch, **roles)
            return accumulator.result()["value"]
        except ValueError as error:
            return f"{error} {accumulator.rows} rows"

    filled(case).save(tmp_path / "state")
    y_true, logits, roles = next(case.batches())
    odd = [(1, value) for value in (np.nan, np.inf, -np.inf, -1e4, 1e4)]
    for side, value in odd + [(0, -1), (0, 7)] * (y_true.dtype.kind == "i"):
        batch = [y_true.copy(), logits.copy()]
        batch[side].flat[3] = value
        loaded = mc.Accumulator.load(tmp_path / "state", metrics={"value": case.metric})
        if not isinstance(expected := outcome(loaded, *batch), str):
            expected = pytest.approx(expected, rel=1e-11, nan_ok=True)
        assert outcome(filled(case), *batch) == expected


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_large_logits_never_tie(dtype):
    y_true, logits = np.array([0, 1, 0, 1, 0, 1]), np.array([-900, -800, 40, 50, 800, 900], dtype)
    expected = {
        "roc_auc": sklearn_metrics.roc_auc_score(y_true, logits),
        "ap": sklearn_metrics.average_precision_score(y_true, logits),
        "log_loss": (800 + 40 + 800) / 6,
    }
    assert result_of([*expected], y_true, logits) == pytest.approx(expected, rel=1e-14)
    pairs = np.column_stack((-logits / 2, logits / 2))
    assert result_of([*expected], y_true, pairs) == pytest.approx(expected, rel=1e-14)


def test_large_logits_of_classes_never_tie():
    logits = 40 * LOGITS[:120].astype(float)
    with mpmath.workdps(500):
        powers = [[mpmath.exp(logit) for logit in row] for row in logits]
        exact = np.array([[power / sum(row) for power in row] for row in powers])
        ranks = exact.argsort(axis=0).argsort(axis=0)
    areas = [sklearn_metrics.roc_auc_score(CLASSES[:120] == c, ranks[:, c]) for c in range(5)]
    loss = -log_softmax(logits, axis=1)[np.arange(120), CLASSES[:120]].mean()
    assert result_of(["roc_auc_ovr", "log_loss"], CLASSES[:120], logits) == pytest.approx(
        {"roc_auc_ovr": np.mean(areas), "log_loss": loss}, rel=1e-13
    )


def test_rows_with_the_same_logits_in_another_order_stay_tied(simd_level):
    row = np.array([0.3, 1.7, -2.2, 1.7, 0.9, -np.inf])
    orders = np.array([*itertools.permutations(range(6))])
    for convert in (core.softmax, core.log_odds):
        assert (convert(row[orders]) == convert(row[None])[0][orders]).all()


@pytest.mark.parametrize("classes", [2, 3, 8, 33, 1500])
def test_conversions_are_accurate_and_the_same_on_every_cpu(classes, every_runtime):
    rng = np.random.default_rng(classes)
    logits = rng.normal(0, 1, (37, classes)) * 10 ** rng.uniform(-3, 2, (37, 1))
    logs = log_softmax(logits.astype(np.longdouble), axis=1)
    others = [np.logaddexp.reduce(np.delete(logs, c, axis=1), axis=1) for c in range(2)]
    first, *rest = every_runtime(
        lambda: [convert(logits) for convert in (core.sigmoid, core.softmax, core.log_odds)]
    )
    assert all(np.array_equal(first, other) for other in rest)
    np.testing.assert_allclose(first[0], np.exp(log_expit(logits)), rtol=1e-13, atol=1e-300)
    np.testing.assert_allclose(first[1], np.exp(logs), rtol=1e-12, atol=1e-300)
    np.testing.assert_allclose(first[2][:, :2], logs[:, :2] - np.transpose(others), 1e-13, 1e-14)


def test_a_batch_of_logits_from_0_to_1_is_not_taken_for_probabilities():
    y_true, logits = np.array([0, 1, 1, 1, 0, 1]), np.array([0.1, 0.2, 0.4, 3, -2, 0.3])
    metrics = ["accuracy", "roc_auc", "log_loss", mc.metric("top_k_accuracy", k=1)]
    loss = -log_expit(np.where(y_true, logits, -logits)).mean()
    assert [*result_of(metrics, y_true, logits, size=3).values()] == pytest.approx(
        [5 / 6, 1, loss, 5 / 6]
    )
    assert [*result_of(metrics[3:], y_true[:3], logits[:3]).values()] == pytest.approx([2 / 3])


def test_a_logit_just_below_0_is_below_the_threshold_of_a_half():
    metrics = ["recall", mc.metric("recall", threshold=0.5, name="at a half")]
    assert [*result_of(metrics, [1, 1, 0], [-1e-30, 0.0, -1]).values()] == [0.5, 0.5]


def test_losses_of_logits_and_of_probabilities_share_an_accumulator():
    found = result_of(["softmax_loss", "log_loss", "cross_entropy", "brier"], CLASSES, LOGITS)
    probabilities = softmax(LOGITS.astype(float), axis=1)
    loss = sklearn_metrics.log_loss(CLASSES, probabilities)
    brier = sklearn_metrics.brier_score_loss(CLASSES, probabilities)
    assert [*found.values()] == pytest.approx([loss, loss, loss, brier], rel=1e-12)


@pytest.mark.parametrize("label", [0, 1])
def test_log_loss_of_one_class(label):
    expected = -log_expit(np.array([2.0, -1.0]) * (2 * label - 1)).mean()
    assert result_of("log_loss", [label] * 2, [2, -1])["log_loss"] == pytest.approx(expected)


def test_logistic_loss_of_labels_is_the_mean_of_their_cells():
    each = -log_expit(np.where(ALLOWED, LOGITS, -LOGITS).astype(float))
    weights = np.linspace(1, 2, 400)
    assert result_of("logistic_loss", ALLOWED, LOGITS, weights) == pytest.approx(
        {"logistic_loss": np.average(each.mean(axis=1), weights=weights)}, rel=1e-12
    )


def test_there_is_a_value_for_each_column_and_the_columns_never_change():
    accumulator = mc.Accumulator(mc.metric("f1", average=None, zero_division=0), from_logits=True)
    accumulator.update([1, 2], np.eye(4)[1:3])
    accumulator = pickle.loads(pickle.dumps(accumulator))
    assert accumulator.result()["f1"].tolist() == [0, 1, 1, 0]
    with pytest.raises(ValueError, match="logits for 3 classes, and earlier rows had 4"):
        accumulator.update([1, 2], np.eye(3)[1:])


def test_other_numbers_than_those_of_the_columns_need_labels():
    metric = mc.metric("log_loss", labels=[1, 2, 3, 4, 5])
    assert result_of(metric, CLASSES + 1, LOGITS) == result_of("log_loss", CLASSES, LOGITS)


def test_named_columns_are_matched_to_their_classes():
    frame = pd.DataFrame(LOGITS[:, ::-1], columns=[f"class_{c}" for c in range(5)][::-1])
    metrics = ["accuracy", "log_loss", "roc_auc_ovr"]
    assert result_of(metrics, CLASSES, frame) == pytest.approx(result_of(metrics, CLASSES, LOGITS))
    assert result_of("accuracy", CLASSES, frame) == result_of("accuracy", CLASSES, LOGITS)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_masked_class_has_no_probability(dtype, simd_level):
    logits = MASKED.astype(dtype)
    p = softmax(logits.astype(float), axis=1)
    expected = {
        "log_loss": -np.log(p[np.arange(400), CLASSES]).mean(),
        "brier": sklearn_metrics.brier_score_loss(CLASSES, p),
        "roc_auc_ovr": sklearn_metrics.roc_auc_score(CLASSES, p, multi_class="ovr"),
        "top_k_accuracy": sklearn_metrics.top_k_accuracy_score(CLASSES, p),
        "f1_macro": sklearn_metrics.f1_score(CLASSES, p.argmax(axis=1), average="macro"),
    }
    assert result_of([*expected], CLASSES, logits) == pytest.approx(expected, rel=1e-12)
    assert mc.losses.softmax(CLASSES, logits) == pytest.approx(expected["log_loss"], rel=1e-12)


def test_metrics_of_any_scores_take_masked_classes_without_from_logits():
    metrics = ["top_k_accuracy", "ap", "softmax_loss", mc.metric("mcc", threshold="argmax")]
    mixed = [MASKED[:200], MASKED[200:].astype(float)]
    accumulator = mc.Accumulator(metrics)
    for y_true, logits in zip(np.split(CLASSES, 2), mixed, strict=True):
        accumulator.update(y_true, logits)
    expected = [mc.metric(metric)(CLASSES, np.maximum(MASKED, -1e4)) for metric in metrics]
    assert [*accumulator.result().values()] == pytest.approx(expected, rel=1e-12)


def test_small_masked_batches_are_buffered_and_still_checked():
    accumulator = mc.Accumulator(["log_loss", "accuracy", "roc_auc_ovr"], from_logits=True)
    for rows in np.split(np.arange(400), 8):
        accumulator.update(CLASSES[rows], MASKED[rows])
    assert accumulator._buffer.rows >= 300
    for value, fault in ((-np.inf, "fully masked"), (np.inf, "infinite"), (np.nan, "NaN")):
        with pytest.raises(mc.InputError, match=fault):
            accumulator.update(CLASSES[:2], np.vstack([MASKED[0], np.full(5, value, np.float32)]))
        accumulator.update(CLASSES[:2], MASKED[:2])
    assert accumulator.rows == 406


def test_a_masked_true_class_is_a_miss_and_costs_infinity():
    logits = [[-np.inf, 1, 2], [0, 5, -np.inf], [-np.inf, -np.inf, 3]]
    found = result_of(["accuracy", "log_loss", "focal_loss"], [0, 1, 2], logits)
    assert [*found.values()] == [2 / 3, np.inf, np.inf]


@pytest.mark.parametrize("metric", ["accuracy", "log_loss", "brier", "ap", "top_k_accuracy"])
@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ([-np.inf] * 3, "1 fully masked value, at row 1"),
        ([-np.inf, np.nan, 0], "1 NaN value, at row 1, column 1"),
        ([-np.inf, np.inf, 0], "1 infinite value, at row 1, column 1"),
    ],
)
def test_a_row_that_is_no_distribution_is_refused(metric, row, fault):
    with pytest.raises(mc.InputError, match=fault):
        result_of(metric, [0, 1, 2], [[0, -np.inf, 2], row, [1, 2, 3]])


@pytest.mark.parametrize(
    ("metric", "columns", "message"),
    [
        ("accuracy", ([1, 2, 3], np.eye(3)), "out-of-range value, at row 2. Number the classes"),
        ("f1", (["no", "yes"], [1, 2]), "Number the classes from 0 to 1"),
        ("log_loss", ([-1, 0, 1], np.eye(3)), "at row 0. .* name padding in ignore_index"),
        ("roc_auc", ([1, -100], [1, 2]), "at row 1. .* name padding in ignore_index"),
        ("log_loss", (np.eye(3), np.eye(3)), "log_loss needs a softmax"),
        ("hinge_loss", (np.eye(3), np.eye(3)), "hinge_loss needs a softmax"),
        (["accuracy", "top_k_accuracy"], (np.eye(3), np.eye(3)), "top_k_accuracy needs a softmax"),
        (mc.metric("roc_auc", multi_class="ovr"), (np.eye(3), np.eye(3)), "needs a softmax"),
        ("roc_auc", ([0, 1], [-np.inf, 0]), "infinite value, at row 0"),
        (mc.metric("f1", threshold=0), ([0, 1], [0, 1]), "a probability between 0 and 1"),
    ],
)
def test_what_would_need_a_guess_is_refused(metric, columns, message):
    with pytest.raises(ValueError, match=message):
        result_of(metric, *columns)


def test_the_settings_are_stored_and_must_agree_in_a_merge():
    accumulator = mc.Accumulator("log_loss", from_logits=True, ignore_index=-100)
    accumulator.update([0, -100], [3.0, np.nan])
    copy = pickle.loads(pickle.dumps(accumulator))
    copy.update([1, -100], [-3.0, 7.0])
    assert repr(copy) == "<Accumulator(['log_loss'], from_logits=True, ignore_index=-100): 2 rows>"
    assert copy.merge(accumulator).result()["log_loss"] == pytest.approx(-log_expit(-3.0))
    with pytest.raises(ValueError, match="same from_logits="):
        copy.merge(mc.Accumulator("log_loss", ignore_index=-100))
    with pytest.raises(ValueError, match="same ignore_index="):
        copy.merge(mc.Accumulator("log_loss", from_logits=True))
