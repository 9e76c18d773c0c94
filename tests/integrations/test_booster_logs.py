"""What LightGBM and XGBoost record of a metric is its own value, under a name of its own."""

import pickle
import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import metrics

import metricore as mc

RNG = np.random.default_rng(0)
SIZES = RNG.integers(1, 12, 80)
QUERY = np.repeat(range(80), SIZES)
X = RNG.normal(size=(len(QUERY), 3)).round()
LATENT = X[:, 0] + RNG.normal(size=len(X)) / 3
CLICKS, QUERY_WEIGHTS = (LATENT > 1).astype(int), RNG.integers(1, 5, 80)
HALVES = np.array_split(np.arange(len(X)), 2)
QUIET = {"verbose": -1, "n_jobs": 1}
SMALL = {"n_jobs": 1, "max_depth": 2, "learning_rate": 0.2}


def lightgbm_histories(interface, adapters, own, objective="binary"):
    settings, log = {**QUIET, "objective": objective, "metric": own}, {}
    data = lightgbm.Dataset(X, CLICKS, group=SIZES if objective == "lambdarank" else None)
    if interface == "cv":
        found = lightgbm.cv(settings, data, 3, nfold=2, stratified=False, feval=adapters)
        return {name[6:-5]: values for name, values in found.items() if name.endswith("-mean")}
    if interface == "train":
        record = [lightgbm.record_evaluation(log)]
        lightgbm.train(settings, data, 3, valid_sets=[data], feval=adapters, callbacks=record)
        return log["training"]
    model = lightgbm.LGBMClassifier(n_estimators=3, learning_rate=0.1, **settings)
    model.fit(X, CLICKS, eval_X=X.copy(), eval_y=CLICKS, eval_metric=adapters)
    return model.evals_result_["valid_0"]


@pytest.mark.parametrize("interface", ["train", "cv", "fit"])
def test_lightgbm_keeps_a_history_for_each_metric(interface):
    low, high = (mc.metric("f1", threshold=threshold) for threshold in (0.15, 0.2))
    ours = [low, high, *map(mc.metric, ["auc", "rmse", "average_precision", "roc_auc"])]
    ours += [mc.combine({member: 1, "ks": 1}) for member in (low, high)]
    adapters, own = [metric.lightgbm() for metric in ours], ["auc", "rmse", "average_precision"]
    apart = lightgbm_histories(interface, [], own)
    for adapter in adapters:
        apart |= lightgbm_histories(interface, [adapter], "None")
    assert len(apart) == len(ours) + len(own)
    assert {"f1(threshold=0.2)", "metricore_auc", "roc_auc"} < apart.keys()
    assert lightgbm_histories(interface, adapters, own) == apart


def test_no_name_of_ours_is_one_of_lightgbms():
    names = [
        name.removesuffix("[@k]").removesuffix("@k") + ("@1" if "@k" in row["name"] else "")
        for row in mc.list_metrics().to_dicts()
        if row["input"] in ("scores", "probabilities", "values") and row["better"] != "neither"
        for name in [row["name"], *filter(None, row["aliases"].split(", "))]
    ]
    # LightGBM ignores a name that it does not know. Its deviances refuse a label of 0.
    own = [name.partition("@")[0] for name in names if "deviance" not in name]
    theirs = lightgbm_histories("train", [], own, "lambdarank")
    shared = sorted(theirs.keys() & {*names})
    assert {"auc", "ndcg@1", "r2"} < {*shared}
    adapters = [mc.metric(name).lightgbm(raw_scores=True) for name in shared]
    assert not lightgbm_histories("train", adapters, "None", "lambdarank").keys() & theirs.keys()


def stop_xgboost(interface, metric, y):
    """The last metric's history on the second half of the rows, up to the best round."""
    train, valid = HALVES
    if interface == "fit":
        model = xgboost.XGBRegressor(
            n_estimators=40, eval_metric=metric, early_stopping_rounds=3, **SMALL
        )
        both = [(X[rows], y[rows]) for rows in HALVES]
        model.fit(*both[0], eval_set=both, verbose=False)
        return [*model.evals_result()["validation_1"].values()][-1][: model.best_iteration + 1]
    options, log = {"custom_metric": metric, "early_stopping_rounds": 3}, {}
    if interface == "cv":
        found = xgboost.cv(SMALL, xgboost.DMatrix(X, y), 40, folds=[(train, valid)], **options)
        return found.filter(regex="test-.*-mean").iloc[:, -1].tolist()
    data = [xgboost.DMatrix(X[rows], y[rows]) for rows in HALVES]
    options |= {"evals": [(data[1], "valid")], "evals_result": log, "verbose_eval": False}
    booster = xgboost.train(SMALL, data[0], 40, **options)
    history = [*log["valid"].values()][-1]
    assert booster.best_score == min(history)
    return history[: booster.best_iteration + 1]


def peer_history(function, y, rounds):
    train, valid = HALVES
    booster = xgboost.train(SMALL, xgboost.DMatrix(X[train], y[train]), rounds)
    data = xgboost.DMatrix(X[valid])
    outputs = (booster.predict(data, iteration_range=(0, end + 1)) for end in range(rounds))
    return np.array([function(y[valid].astype(float), p.astype(float)) for p in outputs])


@pytest.mark.parametrize("interface", ["train", "cv", "fit"])
def test_xgboost_records_a_small_loss_and_stops_on_it(interface):
    y = np.float32(LATENT / 1000)
    history = stop_xgboost(interface, mc.metric("mse").xgboost(), y)
    expected = peer_history(metrics.mean_squared_error, y, len(history) + 3)
    assert len(history) > 10
    assert len(history) == 40 or expected.argmin() == len(history) - 1
    np.testing.assert_allclose(history, expected[:-3], rtol=1e-10)


@pytest.mark.parametrize("interface", ["train", "cv", "fit"])
def test_xgboost_sees_a_score_improve_near_one(interface):
    y = np.float32(X[:, 0].clip(-1, 1) * 1000)
    history = stop_xgboost(interface, mc.metric("r2").xgboost(), y)
    expected = peer_history(metrics.r2_score, y, 40)
    assert 0 < 1 - expected[-5] < 5e-7
    np.testing.assert_allclose(history, -expected, rtol=1e-12)


def test_xgboost_rounds_the_metrics_of_others_as_before():
    ours, data = mc.metric("mae").xgboost(), xgboost.DMatrix(X, LATENT)
    booster = xgboost.train(SMALL, data, 1)
    line = booster.eval_set([(data, "a")], feval=lambda *given: [ours(*given), ("other", 1 / 3)])
    value = ours(booster.predict(data), data)[1]
    assert line == f"{booster.eval(data, 'a')}\ta-mean_absolute_error:{value}\ta-other:0.333333"


def test_a_worker_that_unpickles_the_adapter_keeps_its_digits():
    program = """if True:
        import pickle, sys
        model = pickle.load(sys.stdin.buffer)
        model.fit([[0], [1]], [0, 2e-4], eval_set=[([[0], [1]], [0, 2e-4])], verbose=False)
        print(model.evals_result()["validation_0"]["mean_squared_error"][0])"""
    model = xgboost.XGBRegressor(n_estimators=1, eval_metric=mc.metric("mse").xgboost(), n_jobs=1)
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(model))
    assert float(printed) == pytest.approx(1e-8, rel=1e-5)


GROUPED = [
    *(mc.metric("group_auc", weighting=kind) for kind in ("rows", "uniform", "pairs", "positives")),
    *map(mc.metric, ["ndcg@3", "dcg", "err", "map", "mrr", "precision@3", "recall@3"]),
    *map(mc.metric, ["hit_rate@1", "r_precision"]),
    mc.metric("ndcg", empty="skip"),
    mc.combine({"group_auc": 1, "map": 2}),
]


@pytest.mark.parametrize("weights", [None, QUERY_WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("metric", [*GROUPED, mc.metric("roc_auc")], ids=repr)
def test_xgboosts_ranker_records_the_metric_of_all_rows(metric, weights):
    model = xgboost.XGBRanker(n_estimators=2, eval_metric=metric.xgboost(), **SMALL)
    valid = {"eval_set": [(X, CLICKS)], "eval_qid": [QUERY], "sample_weight_eval_set": [weights]}
    model.fit(X, CLICKS, qid=QUERY, verbose=False, **valid)
    row_weights = None if weights is None else weights[QUERY]
    expected = metric(CLICKS, model.predict(X), row_weights, QUERY)
    logged = [*model.evals_result()["validation_0"].values()][-1][-1]
    assert -logged == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("name", ["ndcg@3", "group_auc", "hinge_loss"])
def test_a_better_ranker_has_a_higher_score(name):
    frame, metric = pd.DataFrame(X, columns=[*"abc"]).assign(qid=QUERY), mc.metric(name)
    model = xgboost.XGBRanker(n_estimators=2, eval_metric=metric.xgboost(raw_scores=True), **SMALL)
    expected = metric(CLICKS, model.fit(frame, CLICKS).predict(frame), group=QUERY)
    assert model.score(frame, CLICKS) == pytest.approx(metric.sign() * expected)


def test_a_ranker_with_xgboosts_own_metric_scores_as_before():
    mc.metric("ndcg").xgboost()
    frame = pd.DataFrame(X, columns=[*"abc"]).assign(qid=QUERY)
    model = xgboost.XGBRanker(n_estimators=2, eval_metric="ndcg@3", **SMALL).fit(frame, CLICKS)
    metric = mc.metric("ndcg@3", convention="xgboost")
    expected = metric(CLICKS, model.predict(frame), group=QUERY)
    assert model.score(frame, CLICKS) == pytest.approx(expected)


def test_a_grouped_metric_that_xgboost_gives_no_groups_is_refused():
    adapter, valid = mc.metric("group_auc").xgboost(), {"eval_set": [(X, CLICKS)], "verbose": False}
    with pytest.raises(ValueError, match="needs query groups"):
        xgboost.XGBClassifier(eval_metric=adapter, **SMALL).fit(X, CLICKS, **valid)
    model = xgboost.XGBRanker(eval_metric=lambda y, score: adapter(y, score), **SMALL)
    with pytest.raises(ValueError, match="Pass the adapter itself"):
        model.fit(X, CLICKS, qid=QUERY, eval_qid=[QUERY], **valid)
