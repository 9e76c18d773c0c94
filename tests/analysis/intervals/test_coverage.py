"""Seeded experiments, one per slice. Each bound is over three standard errors from its 5%."""

import numpy as np
import pytest
from scipy import special

import metricore as mc

EXPERIMENTS, ROWS, ROWS_PER_USER = 500, 400, 5


def experiments(is_clustered):
    """Two models that are equally good. Given its class, a score is normal with variance 1."""
    rng = np.random.default_rng(7)
    rows = EXPERIMENTS * ROWS

    def noise():
        if not is_clustered:
            return rng.normal(size=rows)
        shared = np.repeat(rng.normal(size=rows // ROWS_PER_USER), ROWS_PER_USER)
        return 0.8 * shared + 0.6 * rng.normal(size=rows)

    y = noise() > 0
    return {
        "y": y,
        "a": y + noise(),
        "b": y + noise(),
        "w": np.repeat(rng.uniform(0.2, 1, rows // ROWS_PER_USER), ROWS_PER_USER),
        "user": np.arange(rows) // ROWS_PER_USER,
        "experiment": np.arange(rows) // ROWS,
    }


@pytest.fixture(scope="module", params=[False, True], ids=["rows", "weighted clusters"])
def setting(request):
    keywords = {"cluster": "user", "sample_weight": "w"} if request.param else {}
    return experiments(request.param), {"y_true": "y", "by": "experiment", **keywords}


@pytest.mark.parametrize(
    ("metric", "method", "truth"),
    [
        ("auc", "delong", special.ndtr(0.5**0.5)),
        ("auc", "bootstrap", special.ndtr(0.5**0.5)),
        ("mae", "t-test", (2 / np.pi) ** 0.5),
        ("rmse", "bootstrap", 1),
        (mc.metric("accuracy", threshold=0.5), "t-test", special.ndtr(0.5)),
    ],
)
def test_intervals_cover_about_95_in_100(setting, metric, method, truth):
    data, keywords = setting
    table = mc.evaluate(data, metric, y_pred="a", confidence=0.95, method=method, **keywords)
    assert 0.92 <= np.mean((table["low"] <= truth) & (truth <= table["high"])) <= 0.98


@pytest.mark.parametrize(
    ("metric", "method"),
    [("auc", "delong"), ("ap", "bootstrap"), ("mse", "t-test"), ("mse", "permutation")],
)
def test_equal_models_raise_about_5_alarms_in_100(setting, metric, method):
    data, keywords = setting
    table = mc.compare(data, metric, y_pred=["a", "b"], method=method, **keywords)
    is_alarm = table["p_value"] <= 0.05
    assert 0.02 <= is_alarm.mean() <= 0.08
    assert (is_alarm == ((table["low"] > 0) | (table["high"] < 0))).all()


def test_queries_raise_about_5_alarms_in_100(setting):
    data, keywords = setting
    table = mc.compare(data, "ndcg@3", y_pred=["a", "b"], group="user", **keywords)
    assert 0.02 <= np.mean(table["p_value"] <= 0.05) <= 0.08


def test_ignoring_the_clusters_raises_many_more():
    table = mc.compare(experiments(True), "auc", y_true="y", y_pred=["a", "b"], by="experiment")
    assert np.mean(table["p_value"] <= 0.05) > 0.15
