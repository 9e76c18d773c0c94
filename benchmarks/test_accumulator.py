"""Accumulators, batch by batch, beside scikit-learn and our own calls on rows in memory."""

import functools

import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics

import metricore as mc
from harness import OURS, READ_ONCE, Case, Floor, calling, each_contender, time_and_check
from reading import read_once

SKLEARN = "scikit-learn"
ROWS = 1_000_000
LOG_LOSSES = "a call of our log_loss on each batch"
ONE_CALL = "one call of ours"


def probabilities():
    rng = np.random.default_rng(0)
    scores = rng.beta(2, 5, ROWS)
    return (rng.random(ROWS) < scores).astype(np.int64), scores


def labels():
    rng = np.random.default_rng(0)
    y_true, guesses = rng.integers(0, 10, (2, ROWS))
    return y_true, np.where(rng.random(ROWS) < 0.8, y_true, guesses)


def values():
    rng = np.random.default_rng(0)
    y_true = rng.gamma(2, 50, ROWS)
    return y_true, y_true * rng.uniform(0.7, 1.4, ROWS)


def class_scores(rows, classes):
    rng = np.random.default_rng(0)
    y_true, scores = rng.integers(0, classes, rows), rng.random((rows, classes), np.float32)
    scores[np.arange(rows), y_true] += 0.3
    return y_true, scores / scores.sum(axis=1, keepdims=True)


def label_scores(rows, labels):
    rng = np.random.default_rng(0)
    marks = rng.random((rows, labels)) < 0.05
    return marks, rng.random((rows, labels), np.float32) + marks * np.float32(0.3)


def batches_of(columns, rows):
    starts = range(0, len(columns[0]), rows)
    return [[column[start : start + rows] for column in columns] for start in starts]


def in_batches(metrics, rows, convert=np.asarray):
    """The time includes the result, and not the cutting of the batches."""

    def accumulate(batches):
        accumulator = mc.Accumulator(metrics)
        for y_true, y_pred in batches:
            accumulator.update(y_true, y_pred)
        return list(accumulator.result().values())

    return lambda *columns: functools.partial(
        accumulate, batches_of([*map(convert, columns)], rows)
    )


def log_losses(*columns):
    batches = batches_of(columns, 256)
    return lambda: [mc.log_loss(y_true, y_pred) for y_true, y_pred in batches]


def as_tensor(column):
    return pytest.importorskip("torch").from_numpy(column)


def small_binary_case(container, convert):
    peers = (
        sklearn_metrics.roc_auc_score,
        sklearn_metrics.average_precision_score,
        sklearn_metrics.log_loss,
    )
    return Case(
        f"AUC, AP and log loss, 1e6 rows in {container} of 256",
        probabilities,
        expected=lambda *columns: [peer(*columns) for peer in peers],
        contenders={OURS: in_batches(["roc_auc", "average_precision", "log_loss"], 256, convert)},
        yardsticks={LOG_LOSSES: log_losses},
        floors=[Floor(LOG_LOSSES, 1 / 4, 1 / 2)],
    )


def top_k_and_f1(y_true, scores):
    return [
        sklearn_metrics.top_k_accuracy_score(y_true, scores),
        sklearn_metrics.f1_score(y_true, scores.argmax(axis=1), average="macro"),
    ]


def one_against_one(y_true, scores):
    """scikit-learn would take minutes for so many pairs."""
    areas = []
    for own, column in enumerate(scores.T):
        positives = np.sort(column[y_true == own])
        beaten = sum(positives.searchsorted(column, side) for side in ("left", "right"))
        won = 1 - np.bincount(y_true, beaten) / (2 * len(positives) * np.bincount(y_true))
        areas.append(np.delete(won, own))
    return np.mean(areas)


def matrix_case(name, metric, make_input, expected, **keywords):
    return Case(
        f"{name}, 2e4 x 300 in batches of 1,000",
        functools.partial(make_input, 20_000, 300),
        expected=lambda *columns: [expected(*columns, **keywords)],
        contenders={OURS: in_batches(metric, 1000)},
        yardsticks={ONE_CALL: calling(metric)},
        floors=[Floor(ONE_CALL, 1 / 10, 1 / 2)],
    )


def case(name, make_input, peer, batch_rows, **keywords):
    def accumulate(y_true, y_pred):
        accumulator = mc.Accumulator(name)
        for start in range(0, ROWS, batch_rows):
            rows = slice(start, start + batch_rows)
            accumulator.update(y_true[rows], y_pred[rows])
        return accumulator.result()[name]

    return Case(
        f"{name}, 1e6 rows in batches of {batch_rows:,}",
        make_input,
        expected=lambda *columns: peer(*columns, **keywords),
        contenders={
            OURS: calling(accumulate),
            SKLEARN: calling(peer, **keywords),
            READ_ONCE: read_once,
        },
    )


CASES = [
    case("log_loss", probabilities, sklearn_metrics.log_loss, 100_000),
    case("log_loss", probabilities, sklearn_metrics.log_loss, 1000),
    case("f1_macro", labels, sklearn_metrics.f1_score, 100_000, average="macro"),
    case("f1_macro", labels, sklearn_metrics.f1_score, 1000, average="macro"),
    case("r2", values, sklearn_metrics.r2_score, 100_000),
    case("r2", values, sklearn_metrics.r2_score, 1000),
    small_binary_case("arrays", np.asarray),
    small_binary_case("tensors", as_tensor),
    Case(
        "top-k accuracy and macro F1, 2e5 x 10 in batches of 256",
        functools.partial(class_scores, 200_000, 10),
        expected=top_k_and_f1,
        contenders={
            OURS: in_batches(["top_k_accuracy", mc.metric("f1_macro", threshold="argmax")], 256),
            SKLEARN: calling(top_k_and_f1),
        },
    ),
    matrix_case("one-against-one AUC", mc.metric("roc_auc_ovo"), class_scores, one_against_one),
    matrix_case(
        "one-against-the-rest AUC",
        mc.metric("roc_auc_ovr"),
        class_scores,
        sklearn_metrics.roc_auc_score,
        multi_class="ovr",
    ),
    matrix_case(
        "macro AP of labels", mc.metric("ap"), label_scores, sklearn_metrics.average_precision_score
    ),
    matrix_case(
        "micro AP of labels",
        mc.metric("ap", average="micro"),
        label_scores,
        sklearn_metrics.average_precision_score,
        average="micro",
    ),
]


@each_contender(CASES)
def test_accumulator(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
