"""Early stopping in the real libraries, through their native and their scikit-learn interfaces."""

import pickle
import tracemalloc

import lightgbm
import numpy as np
import pytest
import xgboost
from scipy.special import expit
from sklearn import metrics

import metricore as mc

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1200, 8))
LATENT = X.sum(axis=1) + RNG.normal(size=1200)
BINARY, GRADES = (LATENT > 0.5).astype(int), np.digitize(LATENT, [-1.5, 1.5])
WEIGHTS = RNG.uniform(0.1, 3, 400).astype(np.float32)
TRAIN, VALID = slice(800), slice(800, None)
ROUNDS, PATIENCE = 40, 8

QUIET = {"verbose": -1, "n_jobs": 1, "metric": "None", "learning_rate": 0.3, "num_leaves": 6}
SMALL = {"n_jobs": 1, "max_depth": 3}


def train_lightgbm(adapter, task, y):
    objective = {"objective": task, **({"num_class": 3} if task == "multiclass" else {})}
    history = {}
    booster = lightgbm.train(
        {**QUIET, **objective},
        lightgbm.Dataset(X[TRAIN], y[TRAIN]),
        ROUNDS,
        valid_sets=[lightgbm.Dataset(X[VALID], y[VALID], weight=WEIGHTS)],
        feval=adapter,
        callbacks=[
            lightgbm.early_stopping(PATIENCE, verbose=False),
            lightgbm.record_evaluation(history),
        ],
    )
    return *history["valid_0"].values(), booster.best_iteration - 1, booster.predict(X[VALID])


def fit_lightgbm(adapter, task, y):
    kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
    model = kind(n_estimators=ROUNDS, **QUIET).fit(
        X[TRAIN],
        y[TRAIN],
        eval_X=X[VALID],
        eval_y=y[VALID],
        eval_sample_weight=[WEIGHTS],
        eval_metric=adapter,
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
    )
    output = model.booster_.predict(X[VALID])
    return *model.evals_result_["valid_0"].values(), model.best_iteration_ - 1, output


def outcome_of_xgboost(booster, history):
    best = booster.best_iteration
    output = booster.predict(xgboost.DMatrix(X[VALID]), iteration_range=(0, best + 1))
    return [*[*history.values()][-1].values()][-1], best, output


def train_xgboost(adapter, task, y):
    objective = {
        "binary": {"objective": "binary:logistic"},
        "multiclass": {"objective": "multi:softprob", "num_class": 3},
        "regression": {},
    }[task]
    history = {}
    booster = xgboost.train(
        {**SMALL, **objective},
        xgboost.DMatrix(X[TRAIN], y[TRAIN]),
        ROUNDS,
        evals=[(xgboost.DMatrix(X[VALID], y[VALID], weight=WEIGHTS), "valid")],
        custom_metric=adapter,
        early_stopping_rounds=PATIENCE,
        evals_result=history,
        verbose_eval=False,
    )
    return outcome_of_xgboost(booster, history)


def fit_xgboost(adapter, task, y):
    kind = xgboost.XGBRegressor if task == "regression" else xgboost.XGBClassifier
    model = kind(n_estimators=ROUNDS, eval_metric=adapter, early_stopping_rounds=PATIENCE, **SMALL)
    eval_set = [(X[VALID], y[VALID])]
    model.fit(
        X[TRAIN], y[TRAIN], eval_set=eval_set, sample_weight_eval_set=[WEIGHTS], verbose=False
    )
    model = pickle.loads(pickle.dumps(model))
    return outcome_of_xgboost(model.get_booster(), model.evals_result())


def on(convert, function, **fixed):
    return lambda y, output, **options: function(y, convert(output), **fixed, **options)


def logit(probabilities):
    return np.log(probabilities / (1 - probabilities))


CASES = {
    "roc_auc": ("binary", BINARY, metrics.roc_auc_score),
    "log_loss": ("binary", BINARY, metrics.log_loss),
    "precision": ("binary", BINARY, on(lambda p: p > 0.5, metrics.precision_score)),
    "hinge_loss": ("binary", BINARY, on(logit, metrics.hinge_loss)),
    "f1_macro": (
        "multiclass",
        GRADES,
        on(lambda p: p.argmax(1), metrics.f1_score, average="macro"),
    ),
    "roc_auc_ovr": ("multiclass", GRADES, on(np.asarray, metrics.roc_auc_score, multi_class="ovr")),
    "mape": ("regression", LATENT + 20, metrics.mean_absolute_percentage_error),
    "r2": ("regression", LATENT, metrics.r2_score),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("run", [train_lightgbm, fit_lightgbm, train_xgboost, fit_xgboost])
def test_early_stopping_keeps_the_best_round(run, name):
    (task, y, peer), metric = CASES[name], mc.metric(name)
    is_xgboost = "xgboost" in run.__name__
    adapter = pickle.loads(pickle.dumps(metric.xgboost() if is_xgboost else metric.lightgbm()))
    history, best, output = run(adapter, task, y)
    values = -np.array(history) if is_xgboost and metric.higher_is_better else np.array(history)
    assert best == (values.argmax() if metric.higher_is_better else values.argmin()) > 0
    assert values[best] == pytest.approx(peer(y[VALID], output, sample_weight=WEIGHTS), abs=2e-6)


@pytest.mark.parametrize("run", [train_lightgbm, fit_xgboost])
def test_a_combination_steers_too(run):
    metric = mc.combine({"roc_auc": 1, "log_loss": 1})
    history, best, output = run(getattr(metric, run.__name__.split("_")[1])(), "binary", BINARY)
    auc, loss = (
        CASES[name][2](BINARY[VALID], output, sample_weight=WEIGHTS) for name in [*CASES][:2]
    )
    assert best > 5
    assert abs(history[best]) == pytest.approx((auc - loss) / 2, abs=2e-6)


@pytest.mark.parametrize("name", ["log_loss", "precision", "hinge_loss"])
def test_the_margins_of_a_custom_objective_need_raw_scores(name):
    def logistic(margins, data):
        probabilities = expit(margins)
        return probabilities - data.get_label(), probabilities * (1 - probabilities)

    history, best, margins = train_lightgbm(
        mc.metric(name).lightgbm(raw_scores=True), logistic, BINARY
    )
    expected = CASES[name][2](BINARY[VALID], expit(margins), sample_weight=WEIGHTS)
    assert history[best] == pytest.approx(expected)
    with pytest.raises(ValueError, match="raw_scores=True"):
        train_lightgbm(mc.metric(name).lightgbm(), logistic, BINARY)


QUERIES = np.arange(1200) // 10


def ndcg_at_5(output, weights=None):
    by_query = GRADES[VALID].reshape(-1, 10), output.reshape(-1, 10)
    return metrics.ndcg_score(*by_query, k=5, sample_weight=weights)


def test_lightgbm_passes_its_query_groups():
    adapter, stop = mc.metric("ndcg@5").lightgbm(), lightgbm.early_stopping(PATIENCE, verbose=False)
    ranker = lightgbm.LGBMRanker(n_estimators=ROUNDS, **QUIET).fit(
        X[TRAIN],
        GRADES[TRAIN],
        group=[10] * 80,
        eval_X=X[VALID],
        eval_y=GRADES[VALID],
        eval_group=[[10] * 40],
        eval_metric=adapter,
        callbacks=[stop],
    )
    booster = lightgbm.train(
        {**QUIET, "objective": "lambdarank"},
        lightgbm.Dataset(X[TRAIN], GRADES[TRAIN], group=[10] * 80),
        ROUNDS,
        valid_sets=[lightgbm.Dataset(X[VALID], GRADES[VALID], group=[10] * 40)],
        feval=adapter,
        callbacks=[stop],
    )
    for model in (ranker.booster_, booster):
        assert model.best_iteration > 1
        expected = ndcg_at_5(model.predict(X[VALID]))
        assert model.best_score["valid_0"]["metricore_ndcg@5"] == pytest.approx(expected)
    with pytest.raises(ValueError, match="needs query groups"):
        train_lightgbm(adapter, "regression", GRADES)


def test_each_round_sees_the_labels_weights_and_groups_as_they_are_then():
    adapter, grades, output = mc.metric("ndcg@5").lightgbm(), GRADES[VALID].copy(), LATENT[:400]

    def check(output, length, weights=None):
        by_row = None if weights is None else np.repeat(weights, length)
        by_query = grades.reshape(-1, length), output.reshape(-1, length)
        found = adapter(grades, output, by_row, np.full(400 // length, length))[1]
        assert found == pytest.approx(metrics.ndcg_score(*by_query, k=5, sample_weight=weights))

    check(output, 10)
    check(-output, 10)
    grades[::3] = 4
    check(output, 10)
    check(output, 20)
    check(output, 20, WEIGHTS[:20])
    check(-output, 20, WEIGHTS[20:40])
    check(output, 20)


def test_an_adapter_keeps_nothing_of_a_data_set_that_is_gone():
    adapter, sizes = mc.metric("ndcg@5").lightgbm(), np.full(10_000, 10)
    output = np.arange(100_000.0)
    adapter(output % 3, output, None, sizes)
    tracemalloc.start()
    for _ in range(3):
        adapter(output % 3, output, None, sizes)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < output.nbytes / 2


def test_xgboost_passes_its_query_groups_and_their_weights():
    adapter, history = mc.metric("ndcg@5").xgboost(), {}
    ranker = xgboost.XGBRanker(
        n_estimators=12, eval_metric=adapter, early_stopping_rounds=PATIENCE, **SMALL
    )
    evals = {"eval_set": [(X[VALID], GRADES[VALID])], "eval_qid": [QUERIES[VALID]]}
    ranker.fit(X[TRAIN], GRADES[TRAIN], qid=QUERIES[TRAIN], verbose=False, **evals)
    valid = xgboost.DMatrix(X[VALID], GRADES[VALID], qid=QUERIES[VALID], weight=WEIGHTS[:40])
    booster = xgboost.train(
        {**SMALL, "objective": "rank:ndcg"},
        xgboost.DMatrix(X[TRAIN], GRADES[TRAIN], qid=QUERIES[TRAIN]),
        ROUNDS,
        evals=[(valid, "valid")],
        custom_metric=adapter,
        early_stopping_rounds=PATIENCE,
        evals_result=history,
        verbose_eval=False,
    )
    runs = (ranker.get_booster(), ranker.evals_result(), None), (booster, history, WEIGHTS[:40])
    for *run, weights in runs:
        values, best, output = outcome_of_xgboost(*run)
        assert best == np.argmin(values) > 0
        assert -values[best] == pytest.approx(ndcg_at_5(output, weights), abs=2e-6)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_what_a_booster_cannot_give_is_refused(library):
    for metric in (mc.metric("roc_auc", pos_label=0), mc.metric("ari")):
        with pytest.raises(ValueError, match="booster"):
            getattr(metric, library)()


@pytest.mark.parametrize("run", [train_lightgbm, fit_lightgbm])
@pytest.mark.parametrize("name", ["accuracy", "f1", "mcc"])
def test_lightgbm_may_train_on_the_classes_minus_one_and_one(run, name):
    adapter = mc.metric(name).lightgbm()
    assert run(adapter, "binary", 2 * BINARY - 1)[0] == run(adapter, "binary", BINARY)[0]


def test_soft_targets_reach_cross_entropy():
    soft, predicted = expit(LATENT), expit(X[:, 0])
    expected = -np.mean(soft * np.log(predicted) + (1 - soft) * np.log1p(-predicted))
    assert mc.metric("cross_entropy").lightgbm()(soft, predicted)[1] == pytest.approx(expected)


@pytest.mark.parametrize("names", [("ndcg", "brier"), ("brier", "ndcg")])
def test_margins_become_probabilities_for_any_member_that_needs_them(names):
    metric, margins = mc.combine(dict.fromkeys(names, 1)), RNG.random(len(BINARY))
    expected = metric(BINARY, expit(margins), group=np.arange(len(BINARY)) // 10)
    _, value, _ = metric.lightgbm(raw_scores=True)(BINARY, margins, None, [10] * 120)
    assert value == pytest.approx(expected)
