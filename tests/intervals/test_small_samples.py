"""The default methods on few rows. benchmarks/interval_coverage.py has many more settings."""

import numpy as np
import pytest
from scipy import special

import metricore as mc

ONE = {"y_true": "y", "y_pred": "a", "confidence": 0.95}
TWO = {"y_true": "y", "y_pred": ["a", "b"]}


def binormal(runs, positives, negatives, auc):
    """Two models that are equally good, with a slice for each experiment."""
    y = np.tile(np.arange(positives + negatives) < positives, runs)
    noise = np.random.default_rng(0).normal(size=(2, len(y)))
    a, b = noise + np.sqrt(2) * special.ndtri(auc) * (y - 0.5)
    return {"y": y, "a": a, "b": b, "run": np.arange(runs).repeat(positives + negatives)}


def coverage(data, metric, truth, **keywords):
    table = mc.evaluate(data, metric, by="run", **ONE, **keywords)
    return np.mean((table["low"] <= truth) & (truth <= table["high"]))


def width(table):
    return table["high"][0] - table["low"][0]


@pytest.mark.parametrize(("negatives", "auc"), [(10, 0.7), (10, 0.99), (300, 0.5), (300, 0.95)])
def test_auc_covers_with_ten_positives(negatives, auc):
    assert coverage(binormal(500, 10, negatives, auc), "auc", auc) >= 0.92


@pytest.mark.parametrize(("positives", "auc"), [(10, 0.9), (30, 0.97)])
def test_auc_covers_on_exponential_scores(positives, auc):
    data = binormal(500, positives, 200, 0.5)
    data["a"] = -special.log_ndtr(data["a"]) * np.where(data["y"], auc / (1 - auc), 1)
    assert coverage(data, "auc", auc) >= 0.9


def test_auc_covers_where_weights_or_clusters_leave_ten_positives():
    data = binormal(400, 10, 40, 0.95)
    copies = {name: column.repeat(4) for name, column in data.items()}
    copies["user"] = np.arange(len(copies["y"])) // 4
    copies["w"] = np.tile([1, 0.001, 0.001, 0], len(data["y"]))
    copies["query"] = copies["user"]
    for keywords in ({"cluster": "user"}, {"group": "query"}, {"sample_weight": "w"}):
        assert coverage(copies, "gini", 0.9, **keywords) >= 0.92


@pytest.mark.parametrize(
    ("metric", "runs", "auc"),
    [("ap", 300, 0.7), ("ap", 300, 0.995), ("f1", 300, 0.99), ("ks", 300, 0.8), ("mcc", 60, 0.999)],
)
def test_other_metrics_of_two_classes_cover_with_ten_positives(metric, runs, auc):
    keywords = {"threshold": 0, "resamples": 199}
    (truth,) = mc.evaluate(
        binormal(4000, 10, 50, auc), metric, y_true="y", y_pred="a", threshold=0
    )["value"]
    assert coverage(binormal(runs, 10, 50, auc), metric, truth, **keywords) >= 0.92


@pytest.mark.parametrize(("metric", "truth"), [("mae", 1), ("mse", 2), ("rmse", 2**0.5)])
def test_skewed_errors_are_covered_with_twenty_rows(metric, truth):
    errors = np.random.default_rng(0).exponential(size=20_000)
    data = {"y": np.zeros(20_000), "a": errors, "run": np.arange(20_000) // 20}
    assert coverage(data, metric, truth) >= 0.92


@pytest.mark.parametrize(("metric", "truth"), [("brier", 0.0475), ("log_loss", 0.198515)])
def test_losses_allow_for_a_class_that_twenty_rows_may_lack(metric, truth):
    y = np.random.default_rng(0).random(10_000) < 0.05
    data = {"y": y, "a": np.full(10_000, 0.05), "run": np.arange(10_000) // 20}
    assert coverage(data, metric, truth) >= 0.92


@pytest.mark.parametrize(
    "metric",
    ["auc", "gini", "ap", "ks", "f1", "f1_macro", "mcc", "kappa", "balanced_accuracy", "mrr"],
)
@pytest.mark.parametrize("sign", [1, -1], ids=["perfect", "backwards"])
def test_a_result_without_spread_has_an_interval_that_shrinks_with_the_rows(metric, sign):
    def table(pairs):
        y = np.arange(2 * pairs) % 2
        data = {"y": y, "a": sign * (y - 0.5), "query": np.arange(2 * pairs) // 2}
        return mc.evaluate(
            data,
            metric,
            threshold=0,
            group="query" if metric == "mrr" else None,
            resamples=199,
            **ONE,
        )

    few, many = table(10), table(1000)
    assert few["low"][0] <= few["value"][0] <= few["high"][0]
    assert width(few) > 0.1
    assert 0 < width(many) < width(few) / 10


@pytest.mark.parametrize(
    ("metric", "plain"),
    [("auc", "delong"), ("accuracy", "t-test"), ("mse", "t-test"), ("mae", "t-test")],
)
@pytest.mark.parametrize("keywords", [{}, {"sample_weight": "w"}, {"cluster": "user"}])
def test_large_samples_get_the_plain_width(metric, plain, keywords):
    data = binormal(1, 2000, 8000, 0.9)
    data |= {"w": np.random.default_rng(1).random(10_000), "user": np.arange(10_000) % 2000}
    for call, roles in ((mc.evaluate, ONE), (mc.compare, TWO)):
        ours, usual = (
            call(data, metric, threshold=0, method=m, **roles, **keywords) for m in ("auto", plain)
        )
        assert 0.98 < width(ours) / width(usual) < 1.08


@pytest.mark.parametrize(("metric", "runs"), [("auc", 2000), ("ap", 400), ("f1", 50)])
def test_equal_models_raise_few_alarms_with_ten_positives(metric, runs):
    table = mc.compare(
        binormal(runs, 10, 100, 0.6), metric, by="run", threshold=0, resamples=199, **TWO
    )
    is_alarm = table["p_value"] <= 0.05
    assert is_alarm.mean() <= 0.06
    assert (is_alarm == ((table["low"] > 0) | (table["high"] < 0))).all()


@pytest.mark.parametrize(
    "metric",
    [
        "accuracy",
        "recall",
        "precision",
        "f1",
        "mcc",
        "balanced_accuracy",
        "auc",
        "ap",
        "mae",
        "rmse",
    ],
)
@pytest.mark.parametrize("keywords", [{}, {"sample_weight": "w"}, {"cluster": "user"}])
def test_four_rows_that_differ_settle_nothing(metric, keywords):
    row = np.arange(100)
    y = row % 2
    data = {"y": y, "a": np.where(row < 4, 1 - y, y), "b": y, "w": 1 + row % 3, "user": row % 50}
    (found,) = mc.compare(data, metric, **TWO, **keywords).to_dicts()
    assert found["p_value"] > 0.05
    assert found["low"] <= 0 <= found["high"]
