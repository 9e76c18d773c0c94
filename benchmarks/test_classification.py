import functools

import numpy as np
import scipy.sparse
from sklearn import metrics as sklearn_metrics

import metricore as mc
from harness import OURS, READ_ONCE, Case, Floor, calling, each_contender, time_and_check
from reading import read_once

SKLEARN = "scikit-learn"
ROWS = 4_000_000


def predictions(rows, classes):
    """Right in about four rows of five."""
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=rows)
    return truth, np.where(rng.random(rows) < 0.8, truth, rng.integers(classes, size=rows))


def named_predictions(rows, classes):
    names = np.array([f"class {number}" for number in range(classes)])
    return tuple(names[labels] for labels in predictions(rows, classes))


def label_sets(rows, labels, labels_per_row=3):
    cells = np.repeat(np.arange(rows), labels_per_row)
    return tuple(
        scipy.sparse.csr_array((np.ones(len(cells), bool), (cells, columns)), (rows, labels))
        for columns in predictions(len(cells), labels)
    )


def dense_label_sets(rows, labels):
    return tuple(matrix.toarray().astype(np.int64) for matrix in label_sets(rows, labels))


def case(name, function, make_input, *, floor=None, is_reduction=True, **keywords):
    ours, peer = (
        calling(getattr(library, function), **keywords) for library in (mc, sklearn_metrics)
    )
    contenders = {OURS: ours, SKLEARN: peer} | ({READ_ONCE: read_once} if is_reduction else {})
    floors = [Floor(SKLEARN, floor)] if floor else []
    return Case(name, make_input, lambda *targets: peer(*targets)(), contenders, floors)


binary = functools.partial(predictions, ROWS, 2)
multiclass = functools.partial(predictions, ROWS, 100)
macro_f1 = functools.partial(case, function="f1_score", average="macro")

CASES = [
    case("accuracy, 4e6 rows", "accuracy_score", binary, floor=30),
    case("binary F1, 4e6 rows", "f1_score", binary, floor=100),
    macro_f1("macro F1, 4e6 rows, 100 classes", make_input=multiclass, floor=80),
    case("confusion matrix, 4e6 rows, 100 classes", "confusion_matrix", multiclass, floor=50),
    case("F1, 100 rows", "f1_score", lambda: predictions(100, 2), floor=400, is_reduction=False),
    case("Matthews correlation, 4e6 rows, 100 classes", "matthews_corrcoef", multiclass),
    macro_f1("macro F1, 4e6 rows, 1e4 classes", make_input=lambda: predictions(ROWS, 10_000)),
    macro_f1("macro F1, 4e5 strings", make_input=lambda: named_predictions(400_000, 100)),
    macro_f1("macro F1, 2e5 x 20 indicators", make_input=lambda: dense_label_sets(200_000, 20)),
    macro_f1(
        "macro F1, 1e6 x 1e4 sparse indicators",
        make_input=lambda: label_sets(1_000_000, 10_000),
        is_reduction=False,
    ),
]


@each_contender(CASES)
def test_classification(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
