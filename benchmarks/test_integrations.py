"""Our metrics where other libraries call them, and theirs where we do."""

from __future__ import annotations

import dataclasses

import lightgbm
import numpy as np
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_validate

import metricore as mc
from harness import OURS, Case, Floor, calling, each_contender, time_and_check

LIGHTGBM, SKLEARN = "LightGBM's own", "scikit-learn"
IDLE = "a custom metric that does nothing"
FIVE = ["roc_auc", "average_precision", "neg_log_loss", "f1", "accuracy"]


def lists(queries, length):
    rng = np.random.default_rng(0)
    grades = rng.choice(5, (queries, length), p=[0.52, 0.32, 0.13, 0.02, 0.01])
    # Conventions differ for a query without a relevant document.
    grades[:, 0] = np.maximum(grades[:, 0], 1)
    return grades, grades + rng.normal(0, 2, grades.shape)


def booster_for(grades, scores, metric):
    options = {"objective": "lambdarank", "metric": metric, "eval_at": 10, "verbose": -1}
    options["label_gain"] = [*range(5)]
    data = lightgbm.Dataset(
        np.arange(grades.size).reshape(-1, 1) % 2.0,
        grades.ravel(),
        group=np.full(len(grades), grades.shape[1]),
        init_score=scores.ravel(),
        params=options,
    )
    return lightgbm.Booster(options, data)


def our_metric(grades, scores):
    """LightGBM has its scores ready from the call before."""
    booster, adapter = booster_for(grades, scores, "None"), mc.metric("ndcg@10").lightgbm()
    return lambda: booster.eval_train(adapter)[0][2]


def with_hand_over(metric):
    """In each round, LightGBM converts its scores for a custom metric, row by row."""

    def contender(grades, scores):
        booster = booster_for(grades, scores, "None")
        # With no tree to undo, the rollback only makes it forget the converted scores.
        return lambda: booster.rollback_one_iter().eval_train(metric)[0][2]

    return contender


def its_metric(grades, scores):
    booster = booster_for(grades, scores, "ndcg")
    return lambda: booster.eval_train()[0][2]


def round_cases(name, queries, length):
    whole = Case(
        f"NDCG@10 in a LightGBM round, {name}",
        lambda: lists(queries, length),
        lambda grades, scores: sk.ndcg_score(grades, scores, k=10, ignore_ties=True),
        {OURS: with_hand_over(mc.metric("ndcg@10").lightgbm()), LIGHTGBM: its_metric},
        [Floor(LIGHTGBM, 1 / 0.8, 1 / 0.4), Floor(IDLE, None)],
        yardsticks={IDLE: with_hand_over(lambda *_: ("none", 0, True))},
    )
    alone = dataclasses.replace(
        whole,
        name=f"{whole.name}, once it has converted its scores",
        contenders={OURS: our_metric, LIGHTGBM: its_metric},
        floors=whole.floors[:1],
        yardsticks={},
    )
    return whole, alone


def scored_rows(rows=1000):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    return y, y + rng.normal(size=rows), sk.f1_score


def f1_from_the_top(y, scores, _):
    order = np.argsort(-scores)
    return 2 * np.cumsum(y[order]) / (np.arange(1, len(y) + 1) + y.sum()), scores[order]


class UnknownModel(HistGradientBoostingClassifier):
    """A subclass may predict in any way, so it is asked for each of its three outputs."""


def fitted_folds(model):
    X, y = make_classification(100_000, n_informative=10, flip_y=0.1, random_state=0)
    found = cross_validate(model, X, y, return_estimator=True, return_indices=True)
    folds = zip(found["estimator"], found["indices"]["test"], strict=True)
    return tuple((fitted, X[rows], y[rows]) for fitted, rows in folds)


def scoring_folds(scoring):
    """What cross_validate reports as its score_time. The fits would drown that out."""

    def contender(*folds):
        scorer = sk.check_scoring(scoring=scoring)
        return lambda: [[*scorer(*fold).values()] for fold in folds]

    return contender


def scoring_case(name, model, aim=1.5):
    return Case(
        f"scoring five metrics in cross_validate, 5 folds of 2e4 rows, {name}",
        lambda: fitted_folds(model),
        lambda *folds: scoring_folds(FIVE)(*folds)(),
        {OURS: scoring_folds(mc.scorers(FIVE)), SKLEARN: scoring_folds(FIVE)},
        [Floor(SKLEARN, 1, aim)],
        rtol=1e-10,
    )


CASES = [
    scoring_case("HistGradientBoosting", HistGradientBoostingClassifier(random_state=0)),
    scoring_case("a subclass of it", UnknownModel(random_state=0), aim=None),
    scoring_case("LightGBM", lightgbm.LGBMClassifier(verbose=-1)),
    *round_cases("1e4 queries of 100", 10_000, 100),
    *round_cases("5e4 queries of 20", 50_000, 20),
    Case(
        "metric_at_thresholds given scikit-learn's f1_score, 1e3 rows",
        scored_rows,
        f1_from_the_top,
        {OURS: calling(mc.metric_at_thresholds), SKLEARN: calling(sk.metric_at_thresholds)},
        [Floor(SKLEARN, 100)],
    ),
]


@each_contender(CASES)
def test_integrations(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
