"""What CatBoost records is the metric of what its model predicts."""

import copy
import pickle

import numpy as np
import pytest
import sklearn
from sklearn import metrics

import metricore as mc

catboost = pytest.importorskip("catboost")
pytestmark = pytest.mark.loops

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1200, 4))
LATENT = (X.sum(axis=1) + RNG.normal(size=1200)).astype(np.float32)  # As CatBoost keeps them.
WEIGHTS = RNG.uniform(0.1, 3, 400).astype(np.float32)
BINARY, GRADES = (LATENT > 0.5).astype(int), np.digitize(LATENT, [-1.5, 1.5])
COUNTS, TEXT = RNG.poisson(np.exp(LATENT / 3)), np.array(["low", "medium", "high"])[GRADES]
AMOUNTS = np.c_[LATENT, X[:, 0]].astype(np.float32)
TRAIN, VALID = slice(800), slice(800, None)
QUIET = {"verbose": 0, "allow_writing_files": False, "thread_count": 1, "depth": 3}
CLASSIFIER, REGRESSOR = catboost.CatBoostClassifier, catboost.CatBoostRegressor


def fitted(kind, adapter, y, iterations=8, **options):
    model = kind(iterations=iterations, eval_metric=adapter, **QUIET, **options)
    return model.fit(X[TRAIN], y[TRAIN], eval_set=catboost.Pool(X[VALID], y[VALID], weight=WEIGHTS))


def recorded(model, name):
    return model.evals_result_["validation"][name][model.best_iteration_]


def with_options(function, **options):
    return lambda y, p, **weights: function(y, p, **options, **weights)


def of_class_one(function):
    return lambda y, p, **weights: function(y, p[:, 1], **weights)


def f1_at(thresholds, **options):
    return lambda y, p, **weights: metrics.f1_score(y, p >= thresholds, **options, **weights)


MACRO_F1 = with_options(metrics.f1_score, average="macro")
OF_PROBABILITIES = [
    (mc.metric("roc_auc"), None, BINARY, of_class_one(metrics.roc_auc_score)),
    (mc.metric("log_loss"), None, np.where(BINARY, "bad", "good"), metrics.log_loss),
    (mc.metric("logistic_loss"), None, BINARY, metrics.log_loss),
    (mc.metric("f1", threshold=0.3), None, BINARY, of_class_one(f1_at(0.3))),
    (mc.metric("mse"), "Logloss", BINARY, of_class_one(metrics.mean_squared_error)),
    (mc.metric("log_loss"), None, TEXT, metrics.log_loss),
    (mc.metric("roc_auc_ovr"), None, TEXT, with_options(metrics.roc_auc_score, multi_class="ovr")),
    (mc.metric("average_precision"), None, GRADES, metrics.average_precision_score),
    (mc.metric("roc_auc"), "MultiClass", BINARY, of_class_one(metrics.roc_auc_score)),
    (mc.metric("average_precision"), "MultiClassOneVsAll", GRADES, metrics.average_precision_score),
    (mc.metric("roc_auc"), "MultiLogloss", (AMOUNTS > 0) * 1, metrics.roc_auc_score),
    (
        mc.metric("f1_macro", threshold=[0.45, 0.52]),
        "MultiLogloss",
        (AMOUNTS > 0) * 1,
        f1_at([0.45, 0.52], average="macro"),
    ),
]
OF_PREDICTIONS = [
    (REGRESSOR, mc.metric("f1", threshold=0.4), "RMSE", BINARY, f1_at(0.4)),
    (CLASSIFIER, "f1", None, BINARY, metrics.f1_score),
    (CLASSIFIER, "f1_macro", None, TEXT, MACRO_F1),
    (CLASSIFIER, "f1_macro", "MultiLogloss", (AMOUNTS > 0) * 1, MACRO_F1),
    (REGRESSOR, "r2", None, LATENT, metrics.r2_score),
    (REGRESSOR, "rmse", None, COUNTS, metrics.root_mean_squared_error),
    (REGRESSOR, "mae", "Poisson", COUNTS, metrics.mean_absolute_error),
    (REGRESSOR, "mae", "Tweedie:variance_power=1.5", COUNTS, metrics.mean_absolute_error),
    (REGRESSOR, "mae", "MultiRMSE", AMOUNTS, metrics.mean_absolute_error),
]


@pytest.mark.parametrize(("metric", "loss", "y", "reference"), OF_PROBABILITIES)
def test_a_metric_of_scores_gets_the_models_probabilities(metric, loss, y, reference):
    model = fitted(CLASSIFIER, metric.catboost(loss_function=loss), y, loss_function=loss)
    expected = reference(y[VALID], model.predict_proba(X[VALID]), sample_weight=WEIGHTS)
    assert recorded(model, metric.name) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("kind", "name", "loss", "y", "reference"), OF_PREDICTIONS)
def test_any_other_metric_gets_the_models_predictions(kind, name, loss, y, reference):
    options = {"loss_function": loss} if loss else {}
    model = fitted(kind, mc.metric(name).catboost(**options), y, **options)
    expected = reference(y[VALID], model.predict(X[VALID]), sample_weight=WEIGHTS)
    assert recorded(model, mc.metric(name).name) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("name", "best_of"), [("roc_auc", np.argmax), ("log_loss", np.argmin)])
def test_training_stops_after_the_best_round(name, best_of):
    options = {"learning_rate": 0.9, "early_stopping_rounds": 5}
    model = fitted(CLASSIFIER, mc.metric(name).catboost(), BINARY, 200, **options)
    history = model.evals_result_["validation"][name]
    assert 0 < model.best_iteration_ == best_of(history) == len(history) - 6


def test_many_rows_on_several_threads_are_scored_as_one():
    x = RNG.normal(size=(60_000, 2))
    y = x[:, 0] + RNG.normal(size=len(x)) > np.linspace(-2, 2, len(x))
    adapter = mc.metric("roc_auc").catboost()
    model = CLASSIFIER(iterations=2, eval_metric=adapter, **QUIET | {"thread_count": 4})
    model.fit(x, y, eval_set=(x, y))
    expected = metrics.roc_auc_score(y, model.predict_proba(x)[:, 1])
    assert recorded(model, "roc_auc") == pytest.approx(expected, rel=1e-12)


def test_parts_that_were_added_up_are_refused():
    adapter = mc.metric("roc_auc").catboost()
    parts = [adapter.evaluate((LATENT[rows],), BINARY[rows], None) for rows in (TRAIN, VALID)]
    with pytest.raises(ValueError, match="added up roc_auc of 2 parts"):
        adapter.get_final_error(*np.sum(parts, axis=0))


@pytest.mark.parametrize(
    ("kind", "name", "loss", "y"),
    [
        (REGRESSOR, "rmse", "Poisson", COUNTS),
        (REGRESSOR, "rmse", "Poisson", 100 * COUNTS),
        (REGRESSOR, "rmse", "Poisson", COUNTS // 3),
        (REGRESSOR, "rmse", "Tweedie:variance_power=1.5", COUNTS),
        (CLASSIFIER, "rmse", "Logloss", BINARY),
        (CLASSIFIER, "log_loss", "MultiClassOneVsAll", GRADES),
    ],
)
def test_a_raw_output_does_not_pass_for_predictions(kind, name, loss, y):
    with pytest.raises(catboost.CatBoostError, match="Pass the model's loss to catboost"):
        fitted(kind, mc.metric(name).catboost(), y, 50, loss_function=loss)


@pytest.mark.parametrize(
    ("metric", "name"),
    [
        (mc.metric("tpr_at_fpr@0.1"), "tpr_at_fpr@0.1"),
        (mc.combine({"roc_auc": 3, "log_loss": 1}), "0.75*roc_auc-0.25*log_loss"),
        (mc.metric("brier_score", name="Logloss"), "metricore_Logloss"),
    ],
)
def test_a_metric_is_recorded_under_a_name_of_its_own(metric, name):
    model = fitted(CLASSIFIER, metric.catboost(), BINARY)
    assert {*model.evals_result_["validation"]} == {"Logloss", name}
    expected = metric(BINARY[VALID], model.predict_proba(X[VALID])[:, 1], WEIGHTS)
    assert recorded(model, name) == pytest.approx(expected)


def test_a_model_with_the_adapter_is_cloned_copied_and_pickled():
    adapter = mc.metric("mae").catboost(loss_function="MultiRMSE")
    model = fitted(REGRESSOR, adapter, AMOUNTS, loss_function="MultiRMSE")
    assert b"metricore._" not in pickle.dumps(model)
    for other in (sklearn.clone(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        again = fitted(
            REGRESSOR, other.get_params()["eval_metric"], AMOUNTS, loss_function="MultiRMSE"
        )
        assert recorded(again, "mae") == recorded(model, "mae")


@pytest.mark.parametrize(
    ("metric", "loss", "words"),
    [
        (mc.metric("ndcg@5"), None, "CatBoost gives none to a custom metric"),
        (mc.metric("roc_auc", pos_label="bad"), None, "the class that it numbers 1"),
        (mc.metric("f1"), "RMSE", "f1 needs a classifier"),
        (mc.metric("rmse"), "poisson", "loss_function is 'poisson'"),
    ],
)
def test_what_catboost_cannot_give_is_refused_before_training(metric, loss, words):
    with pytest.raises(ValueError, match=words):
        metric.catboost(loss_function=loss)
