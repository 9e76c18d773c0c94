"""`mc.scorers`, against scikit-learn's names and against each metric's own scorer."""

import collections
import pickle

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn import model_selection as selection
from sklearn.cluster import KMeans
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import metricore as mc

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 4))
LATENT = X[:, 0] + X[:, 1] / 2 + RNG.normal(size=240)
BINARY, MULTICLASS = (LATENT > 0.3).astype(int), np.digitize(LATENT, [-0.7, 0.7])
WEIGHTS = RNG.uniform(0.1, 3, 240)
FIVE = ["roc_auc", "average_precision", "neg_log_loss", "f1", "accuracy"]
METHODS = ("decision_function", "predict_proba", "predict")


def assert_same_results(ours, theirs):
    keys = [key for key in theirs if "test_" in key or "train_" in key]
    assert keys == [key for key in ours if "test_" in key or "train_" in key]
    for key in keys:
        np.testing.assert_allclose(ours[key], theirs[key], rtol=1e-9, err_msg=key)


def assert_as_alone(given, model, y, x=X):
    named = dict(enumerate(mc.metric(own) for own in given))
    alone = {key: metric.scorer()(model, x, y) for key, metric in named.items()}
    assert mc.scorers(named, error_score="raise")(model, x, y) == alone


def counted_calls(monkeypatch, kind):
    """Those from outside the model."""
    calls, depth = collections.Counter(), []

    def counting(name, method):
        def call(self, *args, **kwargs):
            calls.update([] if depth else [name])
            depth.append(name)
            output = method(self, *args, **kwargs)
            depth.pop()
            return output

        return call

    for name in METHODS:
        if hasattr(kind, name):
            monkeypatch.setattr(kind, name, counting(name, getattr(kind, name)))
    return calls


def test_cross_validation_gives_what_scikit_learns_names_give():
    ours, theirs = (
        selection.cross_validate(
            LogisticRegression(), X, BINARY, scoring=scoring, cv=3, return_train_score=True
        )
        for scoring in (mc.scorers(FIVE), FIVE)
    )
    assert_same_results(ours, theirs)


@pytest.mark.parametrize(
    ("kind", "options"),
    [(selection.GridSearchCV, {"n_jobs": 2}), (selection.RandomizedSearchCV, {"n_iter": 3})],
)
def test_a_search_refits_by_name(kind, options):
    ours, theirs = (
        kind(
            LogisticRegression(),
            {"C": [1e-4, 1, 1e-2]},
            scoring=scoring,
            refit="neg_log_loss",
            cv=2,
            **options,
        ).fit(X, BINARY, sample_weight=WEIGHTS)
        for scoring in (mc.scorers(["roc_auc", "log_loss"]), ["roc_auc", "neg_log_loss"])
    )
    assert_same_results(ours.cv_results_, theirs.cv_results_)
    assert ours.best_params_ == {"C": 1}
    assert pickle.loads(pickle.dumps(ours)).score(X, BINARY) == pytest.approx(
        theirs.score(X, BINARY)
    )


def test_permutation_importance_shuffles_in_place_and_gets_fresh_predictions():
    model = LogisticRegression().fit(X, BINARY)
    ours, theirs = (
        permutation_importance(
            model, X, BINARY, scoring=scoring, n_repeats=2, random_state=0, sample_weight=WEIGHTS
        )
        for scoring in (mc.scorers(FIVE), FIVE)
    )
    for name in FIVE:
        np.testing.assert_allclose(ours[name].importances, theirs[name].importances, atol=1e-12)


def test_nothing_is_kept_from_one_call_to_the_next():
    scorer, x = mc.scorers(FIVE), X.copy()
    model = GradientBoostingClassifier(n_estimators=2, warm_start=True).fit(x, BINARY)
    for change in (lambda: model.set_params(n_estimators=9).fit(x, BINARY), lambda: x.sort(0)):
        before = scorer(model, x, BINARY)
        change()
        expected = {name: metrics.get_scorer(name)(model, x, BINARY) for name in FIVE}
        assert before != scorer(model, x, BINARY) == pytest.approx(expected)


def test_the_key_of_a_loss_says_that_it_is_negated():
    model, at_30 = LogisticRegression().fit(X, BINARY), mc.metric("f1", threshold=0.3)
    loss = metrics.log_loss(BINARY, model.predict_proba(X))
    found = mc.scorers(["log_loss", "f1", at_30, "neg_brier_score"])(model, X, BINARY)
    assert [*found] == ["neg_log_loss", "f1", "f1(threshold=0.3)", "neg_brier_score"]
    assert found["neg_log_loss"] == pytest.approx(-loss)
    assert mc.scorers({"own": "log_loss"})(model, X, BINARY) == {"own": pytest.approx(-loss)}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([], "metrics"),
        (["log_loss", "neg_log_loss"], "List each once"),
        (["mae", mc.metric("r2", name="neg_mae")], "have the same key"),
        (["neg_roc_auc"], "neg_roc_auc"),
        ([mc.metric("f1", average=None)], "cannot steer a search"),
        ({"f1": mc.metric("f1").scorer()}, "a name such as"),
    ],
)
def test_bad_metrics_are_refused_before_any_fit(given, words):
    with pytest.raises(ValueError, match=words):
        mc.scorers(given)


MIXED = [
    *("roc_auc", "average_precision", "ks", "log_loss", "brier_score", "f1", "mcc", "mse"),
    mc.metric("f1", threshold=0.3),
    mc.metric("accuracy", threshold="argmax"),
    mc.metric("average_precision", pos_label=0),
    mc.combine({"roc_auc": 2, "log_loss": 1}),
]


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()], ids=repr)
def test_each_value_is_that_of_the_metrics_own_scorer(model):
    assert_as_alone(MIXED, model.fit(X, BINARY), BINARY)
    # Average precision takes 1 as positive, and AUC takes 2.
    assert_as_alone(MIXED[:7], model.fit(X, BINARY + 1), BINARY + 1)
    text = np.array(["low", "medium", "high"])[MULTICLASS]
    assert_as_alone(["roc_auc_ovr", "log_loss", "f1_macro"], model.fit(X, text), text)


def test_models_without_classes_are_scored_as_alone():
    assert_as_alone(["roc_auc", "average_precision", "r2"], Ridge().fit(X, BINARY + 1), BINARY + 1)
    clusters = KMeans(3, n_init=1, random_state=0).fit(X)
    assert_as_alone(["davies_bouldin_score", "adjusted_rand_score"], clusters, MULTICLASS)


def test_a_model_is_asked_once_for_each_output(monkeypatch):
    model = LogisticRegression().fit(X, BINARY)
    calls = counted_calls(monkeypatch, LogisticRegression)
    mc.scorers(dict(enumerate(MIXED)))(model, X, BINARY)
    assert calls == dict.fromkeys(METHODS, 1)


def boosted(name):
    if name == "lightgbm":
        return pytest.importorskip(name).LGBMClassifier(n_estimators=5, n_jobs=1, verbose=-1)
    if name == "xgboost":
        return pytest.importorskip(name).XGBClassifier(n_estimators=5, n_jobs=1)
    if name == "exact":
        return GradientBoostingClassifier(n_estimators=5)
    return HistGradientBoostingClassifier(max_iter=5)


@pytest.mark.parametrize("name", ["histograms", "exact", "lightgbm", "xgboost"])
@pytest.mark.parametrize("is_binary", [True, False])
def test_a_boosted_model_needs_fewer_passes_for_the_same_values(name, is_binary, monkeypatch):
    y = BINARY if is_binary else MULTICLASS if name == "xgboost" else 5 - 2 * MULTICLASS
    given = MIXED if is_binary else ["roc_auc_ovr", "log_loss", "f1_macro", "accuracy"]
    model = make_pipeline(StandardScaler(), boosted(name)).fit(X, y)
    assert_as_alone(given, model, y)
    calls = counted_calls(monkeypatch, type(model[-1]))
    mc.scorers(dict(enumerate(given)))(model, X, y)
    assert "predict" not in calls
    assert calls.total() == 1 or (name == "lightgbm" and calls.total() == 2)


class Contrary(HistGradientBoostingClassifier):
    def predict(self, X):
        return 1 - super().predict(X)


@pytest.mark.parametrize(
    "model",
    [
        selection.FixedThresholdClassifier(boosted("histograms"), threshold=0.3),
        GradientBoostingClassifier(n_estimators=5, loss="exponential"),
        Contrary(max_iter=5),
        GradientBoostingClassifier(n_estimators=2, learning_rate=0, init="zero"),
        GradientBoostingClassifier(n_estimators=2, learning_rate=500),
    ],
    ids=["another threshold", "another link", "a subclass", "tied classes", "saturated"],
)
def test_no_output_stands_in_for_one_that_differs(model):
    assert_as_alone(MIXED[:7], model.fit(X, BINARY), BINARY)


def test_a_method_that_was_replaced_on_the_model_is_called():
    model = boosted("histograms").fit(X, BINARY)
    model.predict = lambda x: BINARY
    assert mc.scorers(FIVE)(model, X, BINARY)["accuracy"] == 1


def test_two_labels_are_not_taken_for_two_classes():
    y = np.c_[BINARY, X[:, 2] > 0]
    assert_as_alone(["f1_macro", "roc_auc"], boosted("xgboost").fit(X, y), y)


def test_routed_weights_and_groups_reach_the_metrics():
    named = {"mae": mc.metric("mae"), "ndcg": mc.metric("ndcg@3")}
    group = np.arange(240) // 8
    params = {"exposure": WEIGHTS[group], "group": group}
    alone = {k: m.scorer().set_score_request(sample_weight="exposure") for k, m in named.items()}
    together = mc.scorers(named).set_score_request(sample_weight="exposure")
    with sklearn.config_context(enable_metadata_routing=True):
        ours, theirs = (
            selection.cross_validate(Ridge(), X, MULTICLASS, scoring=scoring, params=params, cv=2)
            for scoring in (pickle.loads(pickle.dumps(together)), alone)
        )
    assert_same_results(ours, theirs)
    errors = MULTICLASS[:120] - Ridge().fit(X[120:], MULTICLASS[120:]).predict(X[:120])
    expected = np.average(abs(errors), weights=params["exposure"][:120])
    assert ours["test_mae"][0] == pytest.approx(-expected)
    with pytest.raises(ValueError, match="ndcg@3 needs the group"):
        together(Ridge().fit(X, LATENT), X, MULTICLASS)


def test_a_metric_without_a_weighted_form_says_so():
    model = Ridge().fit(X, LATENT)
    with pytest.warns(UserWarning, match="neg_max_error has no weighted form"):
        found = mc.scorers(["max_error", "mae"])(model, X, LATENT, sample_weight=WEIGHTS)
    errors = abs(LATENT - model.predict(X))
    assert [*found.values()] == pytest.approx([-errors.max(), -np.average(errors, weights=WEIGHTS)])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (LogisticRegression(), {"C": [-1, 1]}),
        (KNeighborsClassifier(), {"n_neighbors": [999, 5]}),
    ],
    ids=["no fit", "no prediction"],
)
def test_a_search_outlives_a_candidate_that_fails(model, grid):
    names = ["roc_auc", "neg_brier_score", "f1"]
    ours, theirs = (
        selection.GridSearchCV(model, grid, scoring=scoring, refit="f1", cv=2, error_score=-9)
        .fit(X, BINARY)
        .cv_results_
        for scoring in (mc.scorers(names, error_score=-9), names)
    )
    assert ours["mean_test_neg_brier_score"][0] == -9
    assert_same_results(ours, theirs)


def test_labels_never_stand_in_for_probabilities():
    model = RidgeClassifier().fit(X, BINARY)
    with pytest.warns(UserWarning, match="RidgeClassifier has no predict_proba"):
        found = mc.scorers(["log_loss", "accuracy"])(model, X, BINARY)
    np.testing.assert_allclose([*found.values()], [np.nan, model.score(X, BINARY)])


def test_a_metric_that_fails_warns_and_leaves_the_others_their_values():
    model, names = Ridge().fit(X, LATENT), ["mean_poisson_deviance", "r2"]
    with pytest.warns(UserWarning, match="neg_mean_poisson_deviance is set to nan.*negative"):
        found = mc.scorers(names)(model, X, LATENT)
    np.testing.assert_allclose([*found.values()], [np.nan, model.score(X, LATENT)])
    with pytest.raises(ValueError, match="negative"):
        mc.scorers(names, error_score="raise")(model, X, LATENT)
    with pytest.raises(ValueError, match="error_score is 'ignore'"):
        mc.scorers(names, error_score="ignore")
