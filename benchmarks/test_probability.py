"""Losses of predicted probabilities, and calibration."""

from __future__ import annotations

import numpy as np
from sklearn import calibration, metrics

import metricore as mc
from harness import OURS, READ_ONCE, Case, Floor, calling, each_contender, time_and_check
from reading import read_once

SKLEARN = "scikit-learn"
ROWS = 4_000_000


def binary(rows=ROWS):
    rng = np.random.default_rng(0)
    y_proba = rng.beta(2, 5, rows)
    return (rng.random(rows) < y_proba).astype(np.int64), y_proba


def weighted():
    return *binary(), np.random.default_rng(1).random(ROWS)


def multiclass(rows=400_000, classes=10):
    rng = np.random.default_rng(0)
    y_proba = rng.dirichlet(np.ones(classes), rows)
    return (y_proba.cumsum(axis=1)[:, :-1] < rng.random((rows, 1))).sum(axis=1), y_proba


def true_class_probability(y_true, y_proba):
    if y_proba.ndim == 1:
        return np.where(y_true, y_proba, 1 - y_proba)
    return y_proba[np.arange(len(y_true)), y_true]


def log_loss(y_true, y_proba, weights=None):
    return np.average(-np.log(true_class_probability(y_true, y_proba)), weights=weights)


def brier_score(y_true, y_proba):
    truth = y_true if y_proba.ndim == 1 else np.eye(y_proba.shape[1])[y_true]
    return np.sum((truth - y_proba) ** 2) / len(y_true)


def top_two(y_true, y_proba):
    return np.mean((y_proba > true_class_probability(y_true, y_proba)[:, None]).sum(axis=1) < 2)


def decile_rates(y_true, y_proba):
    deciles = np.argsort(y_proba).reshape(10, -1)
    return y_true[deciles].mean(axis=1), y_proba[deciles].mean(axis=1)


def our_decile_rates(y_true, y_proba):
    table = mc.calibration_table(y_true, y_proba)
    return table["observed"], table["predicted"]


def beside_scikit_learn(name):
    def contender(function):
        return lambda y, p, weights=None: calling(function, sample_weight=weights)(y, p)

    return {
        OURS: contender(getattr(mc, name)),
        SKLEARN: contender(getattr(metrics, name)),
        READ_ONCE: read_once,
    }


LOG_LOSS = beside_scikit_learn("log_loss")
BRIER = beside_scikit_learn("brier_score_loss")
CASES = [
    Case("log loss, 4e6 rows", binary, log_loss, LOG_LOSS, [Floor(SKLEARN, 150)]),
    Case("log loss, 4e6 weighted rows", weighted, log_loss, LOG_LOSS),
    Case("log loss, 100 rows", lambda: binary(100), log_loss, LOG_LOSS),
    Case("log loss, 4e5 x 10", multiclass, log_loss, LOG_LOSS),
    Case("Brier score, 4e6 rows", binary, brier_score, BRIER),
    Case("Brier score, 4e5 x 10", multiclass, brier_score, BRIER),
    Case(
        "top-2 accuracy, 4e5 x 10", multiclass, top_two, beside_scikit_learn("top_k_accuracy_score")
    ),
    Case(
        "calibration by decile, 4e6 rows",
        binary,
        decile_rates,
        {
            OURS: calling(our_decile_rates),
            SKLEARN: calling(calibration.calibration_curve, n_bins=10, strategy="quantile"),
            READ_ONCE: read_once,
        },
    ),
]


@each_contender(CASES)
def test_probability(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
