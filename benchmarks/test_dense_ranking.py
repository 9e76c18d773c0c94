import numpy as np
from sklearn import metrics as sklearn_metrics

import metricore as mc
from harness import OURS, READ_ONCE, Case, calling, each_contender, time_and_check
from reading import read_once


def rankings(shape, relevant_share, grades):
    rng = np.random.default_rng(0)
    y_true = (rng.random(shape) < relevant_share) * rng.integers(1, grades + 1, shape)
    return y_true, y_true + rng.normal(0, 2, shape)


def case(name, function, shape, *, relevant_share=0.1, grades=1, **keywords):
    peer = calling(getattr(sklearn_metrics, function), **keywords)
    ours = calling(getattr(mc, function), **keywords)
    return Case(
        f"{name}, {shape[0]:,} lists of {shape[1]:,}",
        lambda: rankings(shape, relevant_share, grades),
        expected=lambda *arguments: peer(*arguments)(),
        contenders={OURS: ours, "scikit-learn": peer, READ_ONCE: read_once},
    )


GRADED = {"relevant_share": 0.5, "grades": 4}

CASES = [
    case("NDCG", "ndcg_score", (10_000, 20), **GRADED),
    case("NDCG ignoring ties", "ndcg_score", (10_000, 20), ignore_ties=True, **GRADED),
    case("NDCG@10", "ndcg_score", (1000, 1000), k=10, **GRADED),
    case("coverage", "coverage_error", (10_000, 100)),
    case("label ranking AP", "label_ranking_average_precision_score", (2000, 100)),
    case("label ranking loss", "label_ranking_loss", (10_000, 100)),
]


@each_contender(CASES)
def test_dense_ranking(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
