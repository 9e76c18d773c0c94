"""Bounded states, batch by batch, beside one call of scikit-learn on the rows all in memory."""

import numpy as np
from sklearn import metrics as sklearn_metrics

import metricore as mc
from harness import OURS, READ_ONCE, Case, calling, each_contender, time_and_check
from reading import read_once

SKLEARN = "scikit-learn"
ROWS = 1_000_000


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
]


@each_contender(CASES)
def test_accumulator(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
