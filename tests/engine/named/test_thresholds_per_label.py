"""A threshold for each label, through every entry point, against scikit-learn on the flags."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier

import metricore as mc

RNG = np.random.default_rng(0)
SCORES, OTHER = RNG.integers(0, 11, (2, 300, 3)) / 10  # Many are equal to their threshold.
Y = (RNG.random((300, 3)) < SCORES).astype(int)
WEIGHTS, THRESHOLDS = RNG.uniform(0.1, 3, 300), [0.3, 0.5, 0.2]
F1 = mc.metric("f1", average="macro", threshold=THRESHOLDS)
LABELS = ["cat", "dog", "eel"]
TRUE, FIRST, SECOND = ([f"{role}_{label}" for label in LABELS] for role in "ypq")
TABLE = pd.DataFrame(np.c_[Y, SCORES, OTHER], columns=TRUE + FIRST + SECOND)
TABLE["part"] = np.arange(300) % 4


def expected(scores=SCORES, rows=slice(None), **options):
    return metrics.f1_score(Y[rows], scores[rows] >= THRESHOLDS, **{"average": "macro"} | options)


def accumulated(metric, y, scores, rows=300):
    accumulator = mc.Accumulator(metric)
    for start in range(0, len(y), rows):
        accumulator.update(y[start : start + rows], scores[start : start + rows])
    return accumulator


def evaluated(metric, y, scores):
    return mc.evaluate({"y": y, "p": scores}, metric, y_true="y", y_pred="p")["value"][0]


ENTRIES = {
    "call": lambda m, y, p: m(y, p),
    "bind": lambda m, y, p: m.bind(y)(p),
    "many": lambda m, y, p: m.bind(y).many(np.stack([p, p], axis=-1))[1],
    "pickle": lambda m, y, p: pickle.loads(pickle.dumps(m.bind(y)))(p),
    "combine": lambda m, y, p: mc.combine({m: 1})(y, p),
    "evaluate": evaluated,
    "one batch": lambda m, y, p: accumulated(m, y, p).result()["f1"],
    "small batches": lambda m, y, p: accumulated(m, y, p, 7).result()["f1"],
}
each_entry = pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)


@each_entry
def test_each_label_is_predicted_from_its_own_threshold_on(entry):
    assert entry(F1, Y, SCORES) == pytest.approx(expected(), rel=1e-12)


@each_entry
@pytest.mark.parametrize("thresholds", [[0.3], [0.3, 0.5], [0.3] * 4])
def test_a_wrong_length_is_an_error(entry, thresholds):
    words = rf"threshold has length {len(thresholds)}, and y_pred has shape \(\d+, 3\)"
    with pytest.raises(ValueError, match=words):
        entry(mc.metric(F1, threshold=thresholds), Y, SCORES)


@each_entry
@pytest.mark.parametrize(
    ("y", "scores"),
    [(Y[:, 0], SCORES[:, 0]), (SCORES.argmax(axis=1), np.full((300, 3), 1 / 3))],
    ids=["binary", "multiclass"],
)
def test_one_class_in_each_row_takes_no_list(entry, y, scores):
    with pytest.raises(ValueError, match="needs a column of y_true for each label"):
        entry(F1, y, scores)


@pytest.mark.parametrize("bad", [[], [0.5, np.nan], [0.5, "argmax"], [[0.5]], {"cat": 0.5}, {0.5}])
def test_thresholds_are_real_numbers_in_order(bad):
    with pytest.raises(ValueError, match="a list with one for each label"):
        mc.metric("f1", threshold=bad)


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_the_metric_keeps_its_own_copy(container):
    given = container(THRESHOLDS)
    metric = mc.metric("f1", average=None, threshold=given)
    given[0] = 0.9
    found = pickle.loads(pickle.dumps(metric))(Y, SCORES, WEIGHTS)
    np.testing.assert_allclose(found, expected(average=None, sample_weight=WEIGHTS), rtol=1e-12)


def test_thresholds_are_in_the_order_of_the_truth_where_columns_have_names():
    true, scores = TABLE[TRUE], TABLE[FIRST[::-1]]
    assert F1(true, scores) == pytest.approx(expected())
    assert accumulated(F1, true, scores, 100).result()["f1"] == pytest.approx(expected())


@pytest.mark.parametrize("is_stream", [False, True])
def test_a_tables_thresholds_apply_in_each_slice(is_stream):
    data = (TABLE[start : start + 100] for start in (0, 100, 200)) if is_stream else TABLE
    table = mc.evaluate(
        data, "f1_macro", y_true=TRUE, y_pred={"p": FIRST[::-1]}, by="part", threshold=THRESHOLDS
    )
    by_part = [expected(rows=slice(part, None, 4)) for part in range(4)]
    np.testing.assert_allclose(table["value"], by_part, rtol=1e-12)


def test_two_models_are_compared():
    models = {"p": FIRST, "q": SECOND}
    (row,) = mc.compare(TABLE, F1, y_true=TRUE, y_pred=models, resamples=200).to_dicts()
    assert row["difference"] == pytest.approx(expected(OTHER) - expected())


def test_stored_accumulators_merge_only_with_the_same_thresholds(tmp_path):
    accumulated(F1, Y[:100], SCORES[:100], 9).save(tmp_path / "state")
    total = mc.Accumulator.load(tmp_path / "state")
    total.merge(accumulated(mc.metric(F1, threshold=np.array(THRESHOLDS)), Y[100:], SCORES[100:]))
    assert pickle.loads(pickle.dumps(total)).result()["f1"] == pytest.approx(expected())
    with pytest.raises(ValueError, match="metrics"):
        total.merge(accumulated(mc.metric(F1, threshold=THRESHOLDS[::-1]), Y, SCORES))


def test_a_small_batch_with_a_bad_score_is_refused_at_once():
    accumulator = accumulated(F1, Y, SCORES, 10)
    with pytest.raises(ValueError, match="10 NaN values"):
        accumulator.update(Y[:10], SCORES[:10] * [1, np.nan, 1])
    assert accumulator.result()["f1"] == pytest.approx(expected())


@pytest.mark.parametrize("kind", [OneVsRestClassifier, MultiOutputClassifier])
def test_a_scorer_applies_them_to_probabilities(kind):
    model = kind(LogisticRegression()).fit(SCORES, Y)
    scores = np.stack([own.predict_proba(SCORES)[:, 1] for own in model.estimators_], axis=1)
    together = mc.scorers([F1, "accuracy"])(model, SCORES, Y)
    assert F1.scorer()(model, SCORES, Y) == together["f1"] == pytest.approx(expected(scores))


def test_thresholds_with_an_index_are_not_read_by_position():
    with pytest.raises(ValueError, match="has an index, but goes by position"):
        mc.metric("f1_macro", threshold=pd.Series({"b": 0.8, "a": 0.2}))
