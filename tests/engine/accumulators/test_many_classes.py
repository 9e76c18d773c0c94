"""With thousands of classes, the counts of small batches wait before they are added."""

import pickle

import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics

import metricore as mc

ROWS, CLASSES = 12_000, 4000
METRICS = {
    "accuracy": "accuracy",
    "recall": mc.metric("recall", average=None, zero_division=0),
    "precision": mc.metric("precision", average=None, zero_division=0),
    "specificity": mc.metric("specificity", average=None),
}


def labelled_rows(spell):
    rng = np.random.default_rng(0)
    y_true, guesses = rng.integers(0, CLASSES, (2, ROWS))
    y_pred = np.where(rng.random(ROWS) < 0.7, y_true, guesses)
    classes = np.array([spell(number) for number in range(CLASSES)])
    return classes[y_true], classes[y_pred]


def fed(columns, start, stop):
    accumulator = mc.Accumulator(METRICS)
    for first in range(start, stop, 100):
        accumulator.update(*(column[first : first + 100] for column in columns))
    return accumulator


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("spell", ["class {}".format, lambda number: 2**60 + number, int])
def test_each_class_gets_the_counts_of_one_call(spell, weighted):
    y_true, y_pred = labelled_rows(spell)
    weights = np.random.default_rng(1).uniform(0, 2, ROWS) if weighted else None
    columns = (y_true, y_pred, weights)[: 2 + weighted]
    counts = sklearn_metrics.multilabel_confusion_matrix(y_true, y_pred, sample_weight=weights)
    tn, fp, fn, tp = counts.reshape(-1, 4).T
    expected = {
        "accuracy": tp.sum() / (tp + fn).sum(),
        "recall": tp / np.where(tp, tp + fn, 1),
        "precision": tp / np.where(tp, tp + fp, 1),
        "specificity": tn / (tn + fp),
    }
    merged = (
        fed(columns, 0, 7000).merge(fed(columns, 7000, 11_700)).merge(fed(columns, 11_700, ROWS))
    )
    for accumulator in (pickle.loads(pickle.dumps(merged)), merged, fed(columns, 0, ROWS)):
        for name, found in accumulator.result().items():
            np.testing.assert_allclose(found, expected[name], rtol=1e-12 * weighted)


def test_a_batch_that_clashes_is_refused_at_once():
    accumulator = fed(labelled_rows(str), 0, 3000)
    with pytest.raises(ValueError, match="never match"):
        accumulator.update([1], [1])
    accumulator.update(["1"], ["1"], [1e308])
    with pytest.raises(ValueError, match="more than float64 holds"):
        accumulator.update(["1"], ["1"], [1e308])
    assert accumulator.rows == 3001
