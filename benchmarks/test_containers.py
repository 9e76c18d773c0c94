"""Input that is no array of numbers: Python's lists, and text as labels."""

from functools import partial

import numpy as np
import sklearn.metrics

import metricore as mc
from harness import OURS, Case, Floor, calling, each_contender, time_and_check

SKLEARN = "scikit-learn"
ROWS = 1_000_000
NAMES = np.array(
    ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
)


def values():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=ROWS)
    return truth, truth + rng.normal(size=ROWS)


def scores():
    truth, score = values()
    return (truth > 0).astype(np.int64), score


def labels():
    rng = np.random.default_rng(0)
    truth, other = rng.integers(0, len(NAMES), (2, ROWS))
    return truth, np.where(rng.random(ROWS) < 0.7, truth, other)


def names():
    return tuple(NAMES[column] for column in labels())


def against_sklearn(name, function, columns, contain, floor, aim, **options):
    peer = calling(getattr(sklearn.metrics, function), **options)
    return Case(
        name,
        lambda: tuple(map(contain, columns())),
        expected=lambda *arguments: peer(*arguments)(),
        contenders={OURS: calling(getattr(mc, function), **options), SKLEARN: peer},
        floors=[Floor(SKLEARN, floor, aim)],
        fewest_rounds=2,
    )


of_lists = partial(against_sklearn, contain=np.ndarray.tolist, floor=3, aim=8)
of_arrays = partial(against_sklearn, contain=np.asarray, floor=None, aim=10)

CASES = [
    of_lists("MSE, two lists of 1e6 floats", "mean_squared_error", values),
    of_lists("MSE, two lists of 1e6 NumPy scalars", "mean_squared_error", values, contain=list),
    of_lists("AUC, two lists of 1e6", "roc_auc_score", scores),
    of_lists("accuracy, two lists of 1e6 integers", "accuracy_score", labels),
    of_lists("accuracy, two lists of 1e6 strings", "accuracy_score", names),
    of_arrays("accuracy, 1e6 NumPy strings", "accuracy_score", names),
    of_arrays("macro F1, 1e6 NumPy strings", "f1_score", names, average="macro"),
]


@each_contender(CASES)
def test_containers(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
