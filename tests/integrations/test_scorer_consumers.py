"""Everything in scikit-learn that takes `scoring=` gives what it gives with its own scorers."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn import linear_model, metrics
from sklearn import model_selection as selection
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV, SequentialFeatureSelector
from sklearn.inspection import permutation_importance

import metricore as mc

RNG = np.random.default_rng(0)
X = RNG.normal(size=(160, 3))
LATENT = X[:, 0] + X[:, 1] / 2 + RNG.normal(size=160)
BINARY, WEIGHTS = (LATENT > 0.3).astype(int), RNG.uniform(0.1, 3, 160)
TEXT = np.where(BINARY, "bad", "good")
MODEL, GRID = linear_model.RidgeClassifier(), {"alpha": [1, 100]}
PROBABLE = linear_model.LogisticRegression()


def with_positive(function, positive):
    return metrics.make_scorer(function, pos_label=positive)


def f1(y_true, y_pred, pos_label, sample_weight=None):
    """LogisticRegressionCV sets a second pos_label on a function that takes labels, and fails."""
    return metrics.f1_score(y_true, y_pred, pos_label=pos_label, sample_weight=sample_weight)


def tuned(scoring, y, model=PROBABLE, **params):
    search = selection.TunedThresholdClassifierCV(
        model, scoring=scoring, cv=2, thresholds=15, store_cv_results=True
    )
    search = pickle.loads(pickle.dumps(search.fit(X, y, **params)))
    return [*search.cv_results_["scores"], search.best_threshold_, *(search.predict(X) == y)]


def validation_curve(scoring, y):
    return selection.ValidationCurveDisplay.from_estimator(
        MODEL, X, y, param_name="alpha", param_range=[1, 10, 100], scoring=scoring, cv=2
    )


def learning_curve(scoring, y):
    return selection.LearningCurveDisplay.from_estimator(
        MODEL, X, y, train_sizes=[0.5, 0.7, 1], scoring=scoring, cv=2
    )


def search_with(kind, **options):
    return lambda scoring, y: (
        kind(MODEL, GRID, scoring=scoring, cv=2, random_state=0, **options)
        .fit(X, y)
        .cv_results_["mean_test_score"]
    )


def logistic_path(scoring, y):
    pytest.importorskip("sklearn", minversion="1.8")
    model = linear_model.LogisticRegressionCV(
        Cs=2, cv=2, scoring=scoring, l1_ratios=[0], use_legacy_attributes=False
    )
    return [*model.fit(X, y).scores_.ravel(), model.score(X, y)]


def boosting(scoring, y):
    model = HistGradientBoostingClassifier(
        max_iter=3, early_stopping=True, validation_fraction=0.4, scoring=scoring, random_state=0
    )
    return model.fit(X, y).validation_score_


CONSUMERS = {
    "tuned threshold": tuned,
    "validation curve": lambda s, y: validation_curve(s, y).test_scores,
    "learning curve": lambda s, y: learning_curve(s, y).test_scores,
    "random search": search_with(selection.RandomizedSearchCV, n_iter=2),
    "halving grid": search_with(selection.HalvingGridSearchCV, min_resources=100),
    "halving random": search_with(
        selection.HalvingRandomSearchCV, min_resources=100, n_candidates=2
    ),
    "several metrics": lambda s, y: selection.cross_validate(
        MODEL, X, y, scoring={"a": "accuracy", "b": s}, cv=2
    )["test_b"],
    "permutation test": lambda s, y: selection.permutation_test_score(
        MODEL, X, y, scoring=s, cv=2, n_permutations=2
    )[1],
    "importance": lambda s, y: permutation_importance(
        sklearn.clone(MODEL).fit(X, y), X, y, scoring=s, random_state=0, sample_weight=WEIGHTS
    )["importances"],
    "elimination": lambda s, y: (
        RFECV(MODEL, scoring=s, cv=2).fit(X, y).cv_results_["mean_test_score"]
    ),
    "selection": lambda s, y: SequentialFeatureSelector(MODEL, scoring=s, cv=2).fit(X, y).support_,
    "logistic path": logistic_path,
    "ridge path": lambda s, y: (
        linear_model.RidgeClassifierCV(scoring=s, cv=2).fit(X, y).best_score_
    ),
    "boosting": boosting,
}

SCORERS = {
    "balanced accuracy": (mc.metric("balanced_accuracy"), "balanced_accuracy", TEXT),
    "auc": (mc.metric("roc_auc"), "roc_auc", BINARY),
    "f1 of the lower class": (
        mc.metric("f1", pos_label=0),
        with_positive(f1, 0),
        BINARY,
    ),
    "f1 of text": (mc.metric("f1", pos_label="bad"), with_positive(f1, "bad"), TEXT),
}


@pytest.mark.sampled
@pytest.mark.parametrize("case", SCORERS)
@pytest.mark.parametrize("consumer", CONSUMERS)
def test_a_consumer_gives_the_same_as_with_its_own_scorer(consumer, case):
    (metric, theirs, y), run = SCORERS[case], CONSUMERS[consumer]
    if not isinstance(theirs, str):
        theirs.__name__ = "f1"  # The displays need one.
    np.testing.assert_allclose(run(metric.scorer(), y), run(theirs, y), rtol=1e-10)


@pytest.mark.parametrize("name", ["r2", "neg_mean_absolute_error"])
@pytest.mark.parametrize("per_target", [False, True])
def test_ridge_leaves_one_out(name, per_target):
    ours, theirs = (
        linear_model.RidgeCV(scoring=scoring, alpha_per_target=per_target)
        .fit(X, np.c_[LATENT, X[:, 2] ** 3])
        .best_score_
        for scoring in (mc.metric(name.removeprefix("neg_")).scorer(), name)
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-10)


@pytest.mark.parametrize("name", ["accuracy", "f1_macro"])
def test_a_ridge_classifier_leaves_one_out(name):
    y = np.array(["low", "medium", "high"])[np.digitize(LATENT, [-0.5, 0.5])]
    ours, theirs = (
        linear_model.RidgeClassifierCV(scoring=scoring).fit(X, y).best_score_
        for scoring in (mc.metric(name).scorer(), name)
    )
    assert ours == pytest.approx(theirs)


def test_a_ridge_classifier_that_loses_the_positive_class_is_refused():
    for scoring in (mc.metric("f1").scorer(), "f1"):
        with pytest.raises(ValueError, match=r"cv=5|not a valid label"):
            linear_model.RidgeClassifierCV(scoring=scoring).fit(X, BINARY)


def test_a_monitor_logs_a_dict_of_scorers():
    scoring = {"ours": mc.metric("roc_auc").scorer(), "theirs": "roc_auc"}
    monitor = pytest.importorskip("sklearn.callback").ScoringMonitor(scoring=scoring)
    linear_model.LogisticRegression().set_callbacks(monitor).fit(X, BINARY)
    logged = monitor.get_logs().data_as_pandas
    np.testing.assert_allclose(logged["ours"], logged["theirs"], rtol=1e-10)


@pytest.mark.parametrize("display", [validation_curve, learning_curve])
@pytest.mark.parametrize("name", ["roc_auc", "neg_mean_squared_error"])
def test_a_display_names_its_axis(display, name):
    ours = mc.metric(name.removeprefix("neg_")).scorer()
    assert display(ours, BINARY).score_name == display(name, BINARY).score_name


@pytest.mark.parametrize(
    ("metric", "theirs", "y"),
    [
        (mc.metric("f1"), "f1", BINARY + 1),
        (mc.metric("f1_macro"), "f1_macro", TEXT),
        (mc.metric("mcc"), "matthews_corrcoef", 2 * BINARY - 1),
        (mc.metric("brier"), "neg_brier_score", BINARY),
        (mc.metric("fbeta", beta=2), metrics.make_scorer(metrics.fbeta_score, beta=2), BINARY),
        (
            mc.metric("zero_one_loss"),
            metrics.make_scorer(metrics.zero_one_loss, greater_is_better=False),
            TEXT,
        ),
        (
            mc.metric("roc_auc", pos_label="bad"),
            with_positive(lambda y, p, pos_label: metrics.balanced_accuracy_score(y, p), "bad"),
            TEXT,
        ),
        (
            mc.combine({"f1": 1, "accuracy": 1}),
            metrics.make_scorer(lambda y, p: (metrics.f1_score(y, p) + np.mean(y == p)) / 2),
            BINARY,
        ),
    ],
    ids=lambda given: getattr(given, "name", ""),
)
def test_a_threshold_is_tuned_for_any_metric(metric, theirs, y):
    def curve(scoring):
        options = {"cv": 2, "thresholds": 15, "store_cv_results": True}
        search = selection.TunedThresholdClassifierCV(PROBABLE, scoring=scoring, **options)
        return [*search.fit(X, y).cv_results_["scores"], search.best_threshold_]

    np.testing.assert_allclose(curve(metric.scorer()), curve(theirs), rtol=1e-10)


def test_a_fixed_threshold_cannot_be_tuned():
    with pytest.raises(ValueError, match="leave its threshold out"):
        tuned(mc.metric("f1", threshold=0.5).scorer(), BINARY)


@pytest.mark.parametrize("alias", [True, False, "cost"])
def test_requested_weights_reach_the_tuning_of_a_threshold(alias):
    with sklearn.config_context(enable_metadata_routing=True):
        model = sklearn.clone(PROBABLE).set_fit_request(sample_weight=True)
        params = {"sample_weight": WEIGHTS, **({"cost": 1 / WEIGHTS} if alias == "cost" else {})}
        ours, theirs = (
            tuned(scorer.set_score_request(sample_weight=alias), BINARY, model, **params)
            for scorer in (mc.metric("f1").scorer(), metrics.get_scorer("f1"))
        )
    np.testing.assert_allclose(ours, theirs, rtol=1e-10)
