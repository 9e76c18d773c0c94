"""Derivatives against finite differences, and objectives inside real boosters."""

import pickle

import numpy as np
import pytest

import metricore as mc
from reference import losses as reference

SCORES = np.repeat([-200, -30, -2.5, -0.4, 1e-3, 0.7, 3, 30, 200], 2)
SIGNS = np.resize([1, -1], len(SCORES))


def differences(loss, at):
    step = reference.mp.mpf(10) ** -40
    below, here, above = (loss(at + offset * step) for offset in (-1, 0, 1))
    return float((above - below) / (2 * step)), float((above - 2 * here + below) / step**2)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("perceptron", "hinge", "exponential", "logistic", "focal")),
        ("ramp", {"cut": -0.5}),
        ("focal", {"gamma": 0.5, "alpha": 0.25}),
    ],
)
def test_derivatives_match_finite_differences(name, options, simd_level):
    weights = np.linspace(0, 3, len(SCORES))
    expected = [
        differences(lambda s, y=y: reference.margin_loss(name, y, s, **options), score)
        for y, score in zip(SIGNS, SCORES.tolist(), strict=True)
    ]
    found = mc.losses.derivatives(name, SIGNS, SCORES, sample_weight=weights, **options)
    np.testing.assert_allclose(found, np.transpose(expected) * weights, rtol=1e-12, atol=1e-300)


def test_derivatives_of_the_cross_entropy(simd_level):
    y_true, y_proba = [0, 1, 0.3, 0.3, 1], [0.2, 1e-9, 0.3 + 1e-9, 0.9, 1 - 1e-9]
    expected = [
        differences(lambda q, y=y: reference.binary_cross_entropy(y, q), at)
        for y, at in zip(y_true, y_proba, strict=True)
    ]
    found = mc.losses.derivatives("cross_entropy", y_true, y_proba)
    np.testing.assert_allclose(found, np.transpose(expected), rtol=1e-12)
    first, second = mc.losses.derivatives("cross_entropy", [0, 1, 0, 1], [0, 1, 1, 0])
    assert (first.tolist(), second.tolist()) == ([1, -1, np.inf, -np.inf], [1, 1, np.inf, np.inf])


def test_subgradients_at_the_kinks():
    assert mc.losses.derivatives("hinge", [1, -1], [1, -1]).first.tolist() == [0, 0]
    assert mc.losses.derivatives("ramp", [1, 1], [1, -1]).first.tolist() == [0, 0]
    assert mc.losses.derivatives("perceptron", [1, -1], [0, 0]).first.tolist() == [-1, 1]


def test_derivatives_at_the_ends_of_float64():
    first, second = mc.losses.derivatives("focal", [1, 1], [-1e308, 1e308], gamma=3)
    assert (first.tolist(), second.tolist()) == ([-1, 0], [0, 0])


def test_derivatives_have_the_same_bits_in_every_runtime(every_runtime):
    scores = np.linspace(-9, 9, 70_001)
    compute = mc.losses.objective("focal", gamma=1.5)
    assert len(set(every_runtime(lambda: np.array(compute(scores > 5, scores)).tobytes()))) == 1


def test_an_objective_raises_the_hessian_only_for_rows_that_are_wrong():
    scores = np.linspace(-12, 12, 97)
    exact = mc.losses.derivatives("focal", np.ones(97), scores)
    gradient, hessian = pickle.loads(pickle.dumps(mc.losses.objective("focal")))(
        np.ones(97), scores
    )
    assert exact.second.min() < 0 < hessian.min()
    np.testing.assert_array_equal(gradient, exact.first)
    np.testing.assert_array_equal(hessian[scores >= 0], exact.second[scores >= 0])


def test_unknown_losses_and_options_are_refused():
    with pytest.raises(ValueError, match="'exponential', 'logistic', 'focal'"):
        mc.losses.objective("hinge")
    with pytest.raises(ValueError, match="no option 'gamma'"):
        mc.losses.derivatives("logistic", [1], [0], gamma=2)


def train_lightgbm(objective, x, y, weights, as_estimator):
    lightgbm = pytest.importorskip("lightgbm")
    settings = {"objective": objective or "binary", "boost_from_average": False, "verbose": -1}
    settings |= {"n_jobs": 1, "num_leaves": 8, "learning_rate": 0.3}
    if as_estimator:
        model = lightgbm.LGBMClassifier(n_estimators=15, **settings).fit(x, y, weights).booster_
    else:
        model = lightgbm.train(settings, lightgbm.Dataset(x, y, weight=weights), 15)
    return model.predict(x, raw_score=True)


def train_xgboost(objective, x, y, weights, as_estimator):
    xgboost = pytest.importorskip("xgboost")
    settings = {"objective": "binary:logistic", "base_score": 0.5, "n_jobs": 1, "max_depth": 3}
    if as_estimator:
        settings["objective"] = objective or settings["objective"]
        model = xgboost.XGBClassifier(n_estimators=15, **settings).fit(x, y, sample_weight=weights)
        return model.predict(x, output_margin=True)
    data = xgboost.DMatrix(x, y, weight=weights)
    return xgboost.train(settings, data, 15, obj=objective).predict(data, output_margin=True)


@pytest.mark.parametrize("train", [train_lightgbm, train_xgboost])
@pytest.mark.parametrize("as_estimator", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_boosters_train_with_an_objective(train, as_estimator, is_weighted):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 3))
    y = (2 * x[:, 0] - x[:, 1] + rng.logistic(size=600) > 2).astype(int)
    weights = rng.integers(1, 4, 600).astype(float) if is_weighted else None
    built_in, logistic, focal = (
        train(name and mc.losses.objective(name), x, y, weights, as_estimator)
        for name in (None, "logistic", "focal")
    )
    np.testing.assert_allclose(logistic, built_in, atol=1e-4)
    assert mc.roc_auc_score(y, focal) > 0.9
    assert mc.losses.focal(y, focal) < 0.5 * mc.losses.focal(y, np.zeros(600))
