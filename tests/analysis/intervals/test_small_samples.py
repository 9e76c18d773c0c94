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


def two_models(runs, positives, negatives, aucs, correlation=0.5, is_skewed=False):
    """With these true AUCs, on normal scores or else on exponential ones."""
    data = binormal(runs, positives, negatives, 0.5)
    noises = data["a"], correlation * data["a"] + np.sqrt(1 - correlation**2) * data["b"]
    for model, auc, noise in zip("ab", aucs, noises, strict=True):
        if is_skewed:
            data[model] = -special.log_ndtr(noise) * np.where(data["y"], auc / (1 - auc), 1)
        else:
            data[model] = noise + np.sqrt(2) * special.ndtri(auc) * data["y"]
    return data


def coverage_of_difference(data, metric, truth, **keywords):
    table = mc.compare(data, metric, by="run", **TWO, **keywords)
    assert ((table["p_value"] <= 0.05) == ((table["low"] > 0) | (table["high"] < 0))).all()
    return np.mean((table["low"] <= truth) & (truth <= table["high"]))


@pytest.mark.parametrize("is_skewed", [False, True])
@pytest.mark.parametrize(
    ("positives", "aucs", "correlation"),
    [
        (10, (0.97, 0.985), 0.5),
        (10, (0.999, 0.99), 0),
        (10, (0.03, 0.015), 0.5),
        (10, (0.6, 0.9), 0.5),
        (30, (0.97, 0.98), 0.98),
    ],
)
def test_a_difference_of_aucs_covers_with_few_positives(positives, aucs, correlation, is_skewed):
    data = two_models(300, positives, 200, aucs, correlation, is_skewed)
    assert coverage_of_difference(data, "auc", aucs[1] - aucs[0]) >= 0.92


def test_a_lead_in_auc_over_a_constant_score_is_covered():
    data = two_models(300, 10, 200, (0.5, 0.95))
    data["a"][:] = 0
    assert coverage_of_difference(data, "auc", 0.45) >= 0.92


@pytest.mark.parametrize("keywords", [{"cluster": "user"}, {"sample_weight": "w"}])
def test_a_difference_of_ginis_covers_where_ten_positives_count(keywords):
    data = two_models(300, 10, 40, (0.97, 0.985), is_skewed=True)
    copies = {name: column.repeat(4) for name, column in data.items()}
    copies["user"] = np.arange(len(copies["y"])) // 4
    copies["w"] = np.tile([1, 0.001, 0.001, 0], len(data["y"]))
    assert coverage_of_difference(copies, "gini", 0.03, **keywords) >= 0.92


def test_a_difference_of_ks_covers_near_one():
    aucs = np.array([0.995, 0.9975])
    (truth,) = np.diff(2 * special.ndtr(special.ndtri(aucs) / np.sqrt(2)) - 1)
    data = two_models(200, 10, 200, aucs)
    assert coverage_of_difference(data, "ks", truth, resamples=199) >= 0.92


@pytest.mark.parametrize(("aucs", "correlation"), [((0.8, 0.9), 0.5), ((0.97, 0.98), 0.98)])
def test_a_better_auc_is_found_almost_as_often_as_by_delong(aucs, correlation):
    data = two_models(200, 50, 200, aucs, correlation)
    ours, usual = (
        np.mean(mc.compare(data, "auc", by="run", method=method, **TWO)["p_value"] <= 0.05)
        for method in ("auto", "delong")
    )
    assert ours >= 0.9 * usual > 0.5


@pytest.mark.parametrize("correlation", [0, 0.9, 0.995])
@pytest.mark.parametrize("keywords", [{}, {"cluster": "user"}])
def test_a_difference_of_aucs_has_delongs_width_with_500_positives(correlation, keywords):
    data = two_models(1, 500, 2000, (0.9, 0.91), correlation) | {"user": np.arange(2500) % 100}
    ours, usual = (mc.compare(data, "auc", method=m, **TWO, **keywords) for m in ("auto", "delong"))
    assert 1 <= width(ours) / width(usual) < 1.08


@pytest.mark.parametrize("confidence", [0.5, 0.9, 0.999])
def test_swapped_models_or_reversed_scores_mirror_a_difference_of_aucs(confidence):
    data = two_models(50, 10, 20, (0.8, 0.97))
    keywords = {"y_true": "y", "by": "run", "confidence": confidence}
    table = mc.compare(data, "auc", y_pred=["a", "b"], **keywords)
    is_alarm = table["p_value"] <= 1 - confidence
    assert (is_alarm == ((table["low"] > 0) | (table["high"] < 0))).all()
    reversed_scores = data | {model: -data[model] for model in "ab"}
    for given, models in ((data, ["b", "a"]), (reversed_scores, ["a", "b"])):
        mirrored = mc.compare(given, "auc", y_pred=models, **keywords)
        assert -mirrored["high"] == pytest.approx(table["low"])
        assert -mirrored["low"] == pytest.approx(table["high"])
        assert mirrored["p_value"] == pytest.approx(table["p_value"])


@pytest.mark.parametrize("metric", ["auc", "ap", "ks"])
def test_two_perfect_models_may_differ_unless_their_scores_are_the_same(metric):
    def table(rows, other):
        y = np.arange(rows) % 2
        a, b = y + np.random.default_rng(0).random((2, rows)) / 2
        return mc.compare({"y": y, "a": a, "b": b if other else a}, metric, **TWO)

    few, many = table(20, other=True), table(2000, other=True)
    assert few["p_value"][0] == 1
    assert few["low"][0] < -0.1 < 0.1 < few["high"][0]
    assert 0 < width(many) < width(few) / 10
    assert np.isnan(width(table(20, other=False)))


def test_rounding_of_weights_does_not_settle_a_perfect_lead_over_a_constant():
    y = np.tile([0, 1], 4 * 30)
    weights = np.random.default_rng(0).random(len(y))
    data = {"y": y, "a": np.zeros(len(y)), "b": y, "w": weights, "run": np.arange(len(y)) // 8}
    table = mc.compare(data, "auc", by="run", sample_weight="w", **TWO)
    assert (table["low"] < 0.3).all()
    assert (table["p_value"] > 0.01).all()
