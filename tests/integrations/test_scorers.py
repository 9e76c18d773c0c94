"""With scikit-learn's own searches, against its own scorers."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import metricore as mc

RNG = np.random.default_rng(0)
X = RNG.normal(size=(240, 4))
LATENT = X[:, 0] + X[:, 1] / 2 + RNG.normal(size=240)
BINARY, MULTICLASS = (LATENT > 0.3).astype(int), np.digitize(LATENT, [-0.7, 0.7])
WEIGHTS = RNG.uniform(0.1, 3, 240)


def model_and_target(name):
    metric = mc.metric(name)
    if metric.input == "values":
        return KNeighborsClassifier(), MULTICLASS + 1  # Its predictions are positive.
    if name.endswith("_samples"):
        return KNeighborsClassifier(), np.stack([BINARY, X[:, 2] > 0, np.ones(240)], 1).astype(int)
    is_multiclass = name.endswith(("macro", "micro", "weighted", "ovr", "ovo", "top_k_accuracy"))
    return LogisticRegression(), MULTICLASS if is_multiclass else BINARY


@pytest.mark.parametrize("theirs", metrics.get_scorer_names())
def test_each_scorer_is_scikit_learns(theirs):
    name = theirs.removeprefix("neg_")
    model, y = model_and_target(name)
    model.fit(X, y)
    ours = pickle.loads(pickle.dumps(mc.metric(name).scorer()))
    assert ours(model, X, y) == pytest.approx(metrics.get_scorer(theirs)(model, X, y), rel=1e-10)


def test_a_parallel_search_chooses_as_with_scikit_learns_scorers():
    def search(auc, loss):
        grid, scoring = {"C": [1e-4, 1e-2, 1]}, {"auc": auc, "loss": loss}
        found = GridSearchCV(
            LogisticRegression(), grid, scoring=scoring, refit="loss", n_jobs=2, cv=3
        )
        return found.fit(X, BINARY, sample_weight=WEIGHTS)

    ours = search(mc.metric("roc_auc").scorer(), mc.metric("log_loss").scorer())
    theirs = search("roc_auc", "neg_log_loss")
    assert ours.best_params_ == theirs.best_params_ == {"C": 1}
    for result in ("mean_test_auc", "mean_test_loss"):
        np.testing.assert_allclose(ours.cv_results_[result], theirs.cv_results_[result], rtol=1e-10)


def test_routed_weights_reach_the_metric():
    with sklearn.config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=False)
        theirs = metrics.get_scorer("neg_mean_absolute_error").set_score_request(sample_weight=True)
        scoring = {"ours": mc.metric("mae").scorer(), "theirs": theirs}
        found = cross_validate(model, X, LATENT, scoring=scoring, params={"sample_weight": WEIGHTS})
    np.testing.assert_allclose(found["test_ours"], found["test_theirs"], rtol=1e-12)


def test_routed_groups_reach_a_grouped_metric():
    scorer, group = mc.metric("ndcg@3").scorer(), np.arange(240) // 8
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(Ridge(), {"alpha": [1]}, scoring=scorer, cv=2, n_jobs=2)
        search.fit(X, MULTICLASS, group=group)
    model = Ridge().fit(X[120:], MULTICLASS[120:])
    by_query = MULTICLASS[:120].reshape(-1, 8), model.predict(X[:120]).reshape(-1, 8)
    assert search.cv_results_["split0_test_score"] == pytest.approx(
        metrics.ndcg_score(*by_query, k=3)
    )
    with pytest.raises(ValueError, match="needs the group"):
        scorer(model, X, MULTICLASS)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC(), GaussianNB()], ids=repr)
@pytest.mark.parametrize("pos_label", ["bad", "good"])
def test_scores_are_those_of_the_positive_class(model, pos_label):
    y = np.where(BINARY, "bad", "good")
    theirs = metrics.make_scorer(
        metrics.average_precision_score,
        response_method=("decision_function", "predict_proba"),
        pos_label=pos_label,
    )
    ours = mc.metric("average_precision", pos_label=pos_label).scorer()
    assert ours(model.fit(X, y), X, y) == pytest.approx(theirs(model, X, y))


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()], ids=repr)
@pytest.mark.parametrize("pos_label", ["bad", "good"])
def test_the_truth_may_be_a_table_of_one_column(model, pos_label):
    y = np.where(BINARY, "bad", "good")
    expected = metrics.get_scorer("roc_auc")(model.fit(X, y), X, y)
    scorer = mc.metric("roc_auc", pos_label=pos_label).scorer()
    for column in (y[:, None], pd.DataFrame({"y": y})):
        assert scorer(model, X, column) == pytest.approx(expected)


@pytest.mark.parametrize("pos_label", [-1, 1])
def test_a_model_without_classes_scores_the_positive_class_high(pos_label):
    y = np.where(np.abs(X).max(axis=1) > 2, -1, 1)
    forest, ridge = IsolationForest(n_estimators=10, random_state=0).fit(X), Ridge().fit(X**2, y)
    scorer = mc.metric("average_precision", pos_label=pos_label).scorer()
    for model, x, scores in (
        (forest, X, forest.decision_function(X)),
        (ridge, X**2, ridge.predict(X**2)),
    ):
        expected = metrics.average_precision_score(y == pos_label, pos_label * scores)
        assert scorer(model, x, y) == pytest.approx(expected)


def test_a_threshold_applies_to_probabilities():
    model = LogisticRegression().fit(X, BINARY)
    y_proba = model.predict_proba(X)[:, 1]
    f1, auc = metrics.f1_score(BINARY, y_proba >= 0.3), metrics.roc_auc_score(BINARY, y_proba)
    combined = mc.combine({mc.metric("f1", threshold=0.3): 1, "roc_auc": 1})
    assert combined.scorer()(model, X, BINARY) == pytest.approx((f1 + auc) / 2)


@pytest.mark.parametrize("y", [BINARY, MULTICLASS], ids=["binary", "multiclass"])
def test_a_fold_may_lack_a_class(y):
    model, fold = LogisticRegression().fit(X, y), y != 1
    expected = metrics.log_loss(y[fold], model.predict_proba(X[fold]), labels=model.classes_)
    assert mc.metric("log_loss").scorer()(model, X[fold], y[fold]) == pytest.approx(-expected)


def test_a_clustering_is_scored_on_its_points():
    model = KMeans(3, random_state=0).fit(X)
    expected = metrics.davies_bouldin_score(X, model.labels_)
    assert mc.metric("davies_bouldin_score").scorer()(model, X) == pytest.approx(-expected)


def test_labels_never_stand_in_for_probabilities():
    with pytest.raises(AttributeError, match="LinearSVC has no predict_proba"):
        mc.metric("log_loss").scorer()(LinearSVC().fit(X, BINARY), X, BINARY)


def test_argmax_takes_the_classes_of_the_columns_from_the_model():
    model = LogisticRegression().fit(X, MULTICLASS)
    scorer = mc.metric("f1_macro", threshold="argmax").scorer()
    for y in (np.maximum(MULTICLASS, 1), np.where(MULTICLASS == 0, 3, MULTICLASS)):
        expected = metrics.f1_score(y, model.predict(X), average="macro")
        assert scorer(model, X, y) == pytest.approx(expected)


def test_a_combination_never_gives_a_member_the_wrong_output():
    model = LogisticRegression().fit(X, BINARY)
    with pytest.raises(ValueError, match="roc_auc needs scores"):
        mc.combine({"mse": 1, "roc_auc": 1}).scorer()(model, X, BINARY)
    on_two_scales = mc.combine({mc.metric("f1", threshold=0.5): 1, "logistic_loss": 1})
    for adapt in (on_two_scales.scorer, on_two_scales.lightgbm, on_two_scales.xgboost):
        with pytest.raises(ValueError, match="a threshold applies to probabilities"):
            adapt()


@pytest.mark.parametrize("name", ["focal_loss", "cross_entropy", "softmax_loss"])
def test_labels_cannot_reverse_a_models_classes(name):
    with pytest.raises(ValueError, match="sorted order"):
        mc.metric(name, labels=[1, 0]).scorer()
