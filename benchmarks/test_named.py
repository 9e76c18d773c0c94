"""Named metrics: the inner loop of a search, and many metrics and slices in one call."""

from __future__ import annotations

import functools

import numpy as np
import pandas as pd
import scors
from sklearn import metrics

import metricore as mc
from harness import OURS, Case, Floor, calling, each_contender, time_and_check

SKLEARN = "scikit-learn"
SCORS = "a loop over scors"
NUMPY = "a loop of NumPy sorts"
GROUPBY = "pandas groupby with scikit-learn"
AP_ALONE = "our average precision alone"
ROWS = 10_000_000
TOGETHER = ["roc_auc", "average_precision", "ks", "gini", "log_loss"]


def clicks(rows):
    rng = np.random.default_rng(0)
    y_proba = rng.beta(2, 11, rows)
    return (rng.random(rows) < y_proba).astype(np.int64), y_proba


def candidates(order, rows=20_000, columns=500):
    rng = np.random.default_rng(0)
    y_true = (rng.random(rows) < 0.15).astype(np.int64)
    logits = rng.normal(size=(rows, columns)) + y_true[:, None] - 2
    return y_true, np.asarray(1 / (1 + np.exp(-logits)), order=order)


def sliced_clicks():
    y_true, y_proba = clicks(ROWS)
    segment = np.random.default_rng(1).integers(0, 1000, ROWS)
    return (pd.DataFrame({"click": y_true, "model": y_proba, "segment": segment}),)


def sorted_classes(is_positive, y_score):
    return np.sort(y_score[is_positive]), np.sort(y_score[~is_positive])


def numpy_auc(is_positive, y_score):
    positives, negatives = sorted_classes(is_positive, y_score)
    twice_u = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
    return twice_u / (2 * len(positives) * len(negatives))


def numpy_log_loss(is_positive, y_proba):
    return -np.mean(np.where(is_positive, np.log(y_proba), np.log1p(-y_proba)))


def numpy_together(y_true, y_proba):
    positives, negatives = sorted_classes(y_true == 1, y_proba)
    tp, fp = (len(side) - np.searchsorted(side, positives) for side in (positives, negatives))
    auc = numpy_auc(y_true == 1, y_proba)
    ks = np.max(tp / len(positives) - fp / len(negatives))
    return [auc, np.mean(tp / (tp + fp)), ks, 2 * auc - 1, numpy_log_loss(y_true == 1, y_proba)]


def over_columns(auc, label_type):
    """A peer gets each column contiguous, and its labels converted, before the clock starts."""

    def prepare(y_true, matrix):
        labels, columns = y_true.astype(label_type), np.ascontiguousarray(matrix.T)
        return lambda: [auc(labels, column) for column in columns]

    return prepare


def bound(name):
    return lambda y_true, y_pred: functools.partial(mc.metric(name).bind(y_true), y_pred)


def together(y_true, y_proba):
    data = {"click": y_true, "model": y_proba}
    return mc.evaluate(data, TOGETHER, y_true="click", y_pred="model")["value"]


def by_segment(frame):
    names = ["roc_auc", "log_loss"]
    return mc.evaluate(frame, names, y_true="click", y_pred="model", by="segment")["value"]


def with_groupby(auc, log_loss):
    def compute(frame):
        parts = (
            (p["click"].to_numpy(), p["model"].to_numpy()) for _, p in frame.groupby("segment")
        )
        return [metric(y == 1, y_proba) for y, y_proba in parts for metric in (auc, log_loss)]

    return compute


def search_case(order, layout):
    return Case(
        f"AUC of 500 candidates x 20,000 rows, {layout}",
        functools.partial(candidates, order),
        lambda *arguments: over_columns(numpy_auc, bool)(*arguments)(),
        {
            OURS: lambda y_true, matrix: lambda: mc.metric("roc_auc").bind(y_true).many(matrix),
            SCORS: over_columns(scors.roc_auc, np.uint8),
            NUMPY: over_columns(numpy_auc, bool),
        },
        [Floor(SCORS, 12, aim=40), Floor(NUMPY, 8)],
    )


CASES = [
    search_case("C", "row-major"),
    search_case("F", "column-major"),
    Case(
        "bound AUC, 100 rows",
        functools.partial(clicks, 100),
        lambda y_true, y_score: numpy_auc(y_true == 1, y_score),
        {OURS: bound("roc_auc"), SKLEARN: calling(metrics.roc_auc_score)},
        [Floor(SKLEARN, 500)],
    ),
    Case(
        "bound log loss, 100 rows",
        functools.partial(clicks, 100),
        lambda y_true, y_proba: numpy_log_loss(y_true == 1, y_proba),
        {OURS: bound("log_loss"), SKLEARN: calling(metrics.log_loss)},
        [Floor(SKLEARN, 500)],
    ),
    Case(
        "AUC, AP, KS, Gini and log loss together, 1e7 rows",
        functools.partial(clicks, ROWS),
        numpy_together,
        {OURS: calling(together)},
        [Floor(AP_ALONE, 1 / 1.6)],
        yardsticks={AP_ALONE: calling(mc.average_precision_score)},
    ),
    Case(
        "AUC and log loss by 1,000 slices, 1e7 rows",
        sliced_clicks,
        with_groupby(numpy_auc, numpy_log_loss),
        {
            OURS: calling(by_segment),
            GROUPBY: calling(with_groupby(metrics.roc_auc_score, metrics.log_loss)),
        },
        [Floor(GROUPBY, 40)],
    ),
]


@each_contender(CASES)
def test_named(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
