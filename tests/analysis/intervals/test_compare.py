import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import metricore as mc
from reference.intervals import robust_standard_error

ROLES = {"y_true": "y", "y_pred": ["a", "b"]}
ENDS = ("low", "high", "p_value")


def clicks(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    a, b, c = 1 / (1 + np.exp(0.5 - y - rng.normal(size=(3, rows))))
    user = rng.permutation(rows) // 4
    weight = rng.random(rows) * (user != 3)
    return {"y": y, "a": a, "b": b, "c": c, "user": user, "w": weight, "day": user % 2}


def ends(table):
    return np.array([table[name] for name in ENDS]).T


def paired_t(model, baseline):
    result = stats.ttest_rel(model, baseline)
    return pytest.approx([*result.confidence_interval(), result.pvalue], rel=1e-9)


@pytest.mark.parametrize(
    "metric",
    [
        *("mse", "mae", "mape", "msle", "mean_poisson_deviance", "mean_gamma_deviance"),
        mc.metric("mean_pinball_loss", alpha=0.8),
        mc.metric("mean_tweedie_deviance", power=1.5),
    ],
)
@pytest.mark.parametrize("outputs", [1, 2])
def test_regression_means_get_the_paired_t_test(metric, outputs, simd_level):
    metric = mc.metric(metric) if isinstance(metric, str) else metric
    outputs = 1 if metric.name.endswith("deviance") else outputs
    y, a, b = columns = np.random.default_rng(0).uniform(1, 2, (3, 37, outputs))
    names = [[f"{role}{i}" for i in range(outputs)] for role in "yab"]
    data = dict(zip(itertools.chain(*names), np.hstack(columns).T, strict=True))
    table = mc.compare(data, metric, y_true=names[0], y_pred=names[1:])
    terms = [[metric(y[[row]], model[[row]]) for row in range(37)] for model in (b, a)]
    assert table["method"][0] == "t-test"
    assert ends(table)[0] == paired_t(*terms)


@pytest.mark.parametrize(
    ("name", "term"),
    [
        ("log_loss", lambda y, p: -np.log(np.where(y, p, 1 - p))),
        ("brier", lambda y, p: (y - p) ** 2),
        ("hinge_loss", lambda y, p: 1 - np.where(y, p, -p)),
        ("logistic_loss", lambda y, p: np.logaddexp(0, np.where(y, -p, p))),
        ("accuracy", lambda y, p: 1.0 * (y == (p >= 0.5))),
        ("zero_one_loss", lambda y, p: 1.0 * (y != (p >= 0.5))),
    ],
)
def test_binary_means_get_the_robust_t_test(name, term, simd_level):
    data = clicks(2500)
    a, b = (term(data["y"], data[model]) for model in "ab")
    keywords = {**ROLES, "threshold": 0.5, "method": "t-test"}
    assert ends(mc.compare(data, name, **keywords))[0] == paired_t(b, a)

    for cluster, ids in ((None, np.arange(2500)), ("user", data["user"])):
        table = mc.compare(data, name, **keywords, sample_weight="w", cluster=cluster)
        error = robust_standard_error(b - a, data["w"], ids)
        t = stats.t(len(set(ids[data["w"] > 0])) - 1, np.average(b - a, weights=data["w"]), error)
        expected = [*t.interval(0.95), 2 * min(t.cdf(0), t.sf(0))]
        assert ends(table)[0] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("classes", ["ny", "xyz"])
def test_a_column_per_class_gets_the_paired_t_test(classes):
    rng = np.random.default_rng(0)
    codes, models = rng.integers(len(classes), size=50), rng.dirichlet([1] * len(classes), (2, 50))
    names = [[model + label for label in classes] for model in "ab"]
    data = dict(zip(itertools.chain(*names), np.hstack(models).T, strict=True))
    data["y"] = np.array(list(classes))[codes]
    table = mc.compare(
        data, ["log_loss", "brier", "accuracy"], y_true="y", y_pred=names, method="t-test"
    )
    squares = ((models - np.eye(len(classes))[codes]) ** 2).sum(axis=2) / (4 - len(classes))
    terms = -np.log(models[:, range(50), codes]), squares, 1.0 * (models.argmax(axis=2) == codes)
    for found, (a, b) in zip(ends(table), terms, strict=True):
        assert found == paired_t(b, a)


def test_queries_are_the_units_of_a_grouped_metric():
    data = clicks()
    ndcg = mc.metric("ndcg@3")
    queries = [data["user"] == user for user in range(30)]
    a, b = ([ndcg(data["y"][q], data[m][q], group=[0] * 4) for q in queries] for m in "ab")
    assert ends(mc.compare(data, ndcg, **ROLES, group="user"))[0] == paired_t(b, a)

    mixed = [q for q in queries if 0 < data["y"][q].sum() < 4]
    a, b = ([mc.roc_auc_score(data["y"][q], data[m][q]) for q in mixed] for m in "ab")
    assert ends(mc.compare(data, "group_auc", **ROLES, group="user"))[0] == paired_t(b, a)


def test_the_permutation_test_is_near_the_exact_one():
    rng = np.random.default_rng(1)
    a, b = rng.integers(5, size=12) / 10, rng.integers(1, 7, size=12) / 10
    exact = stats.permutation_test((b - a,), np.mean, permutation_type="samples").pvalue

    def result(shift):
        data = {"y": np.full(12, -5), "a": a, "b": b - shift}
        return ends(mc.compare(data, "mae", **ROLES, method="permutation", resamples=100_000))[0]

    low, high, p_value = result(0)
    assert p_value == pytest.approx(exact, abs=0.005)
    for end, outwards in ((low, -1e-6), (high, 1e-6)):
        assert result(end + outwards)[2] <= 0.05 < result(end - outwards)[2]


def test_slices_and_models_are_judged_as_if_alone():
    data = pd.DataFrame(clicks())
    metrics = ["auc", "log_loss", "ap", "f1", "mrr", "r2"]
    keywords = {
        "y_true": "y",
        "group": "user",
        "cluster": "user",
        "threshold": 0.5,
        "resamples": 99,
    }
    table = mc.compare(data, metrics, y_pred=["a", "b", "c"], by="day", **keywords)
    assert table.columns == ["day", "model", "baseline", "metric", "difference", *ENDS, "method"]
    alone = [
        {"day": day, **row}
        for day, model in itertools.product((0, 1), "bc")
        for row in mc.compare(
            data[data["day"] == day], metrics, y_pred=["a", model], **keywords
        ).to_dicts()
    ]
    for row, expected in zip(table.to_dicts(), alone, strict=True):
        assert row == pytest.approx(expected, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table])
def test_containers_and_text_change_nothing(container):
    data = clicks()
    text = {
        "y": [("no", "yes")[y] for y in data["y"]],
        "user": [f"u{user:03}" for user in data["user"]],
    }
    metrics = ["auc", "log_loss", "ap", "f1", "accuracy", "ece"]
    keywords = {"cluster": "user", "sample_weight": "w", "threshold": 0.5, "resamples": 99}
    table = mc.compare(container(data | text), metrics, **ROLES, pos_label="yes", **keywords)
    assert table.to_dicts() == mc.compare(data, metrics, **ROLES, **keywords).to_dicts()


def test_holm_steps_down_over_the_tests_that_exist():
    data = clicks() | {"same": clicks()["a"]}
    data["b"] = (data["a"] + data["y"] * data["c"] / 4) / 1.25
    keywords = {"y_true": "y", "y_pred": ["a", "b", "c", "same"]}
    table = mc.compare(data, ["auc", "brier"], correction="holm", **keywords)
    raw = table["raw_p_value"][:4]
    assert raw.tolist() == mc.compare(data, ["auc", "brier"], **keywords)["p_value"][:4].tolist()
    expected = [min(1, max(q * (raw >= q).sum() for q in raw[raw <= p])) for p in raw]
    assert table["p_value"] == pytest.approx([*expected, np.nan, np.nan], nan_ok=True)


def test_evaluate_adds_intervals_within_the_range():
    data = {"y": [0, 1] * 5, "p": [0.6, 0.9, 0.1, 0.8, 0.2, 0.7, 0.1, 0.55, 0.3, 0.9]}
    keywords = {"y_true": "y", "y_pred": "p", "confidence": 0.9}
    table = mc.evaluate(data, ["auc", "gini"], method="delong", **keywords)
    assert table.columns == ["model", "metric", "value", "rows", "low", "high", "method"]
    assert table["high"][:2].tolist() == [1, 1]
    assert table["low"][1] == pytest.approx(2 * table["low"][0] - 1)
    squares = np.subtract(data["y"], data["p"]) ** 2
    expected = stats.ttest_1samp(squares, 0).confidence_interval(0.9)
    table = mc.evaluate(data, "brier", method="t-test", **keywords)
    assert (table["low"][0], table["high"][0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "method"),
    [
        ("auc", "delong"),
        ("auc", "score"),
        ("mae", "t-test"),
        ("mae", "permutation"),
        ("ks", "bootstrap"),
    ],
)
def test_nothing_to_go_on_gives_nan_and_a_note(metric, method):
    data = clicks() | {"one": [7] * 120}
    for keywords, reason in (({"cluster": "one"}, "too few clusters"), ({}, "no variance")):
        given = data if keywords else data | {"b": data["a"]}
        table = mc.compare(given, metric, **ROLES, method=method, **keywords)
        assert np.isnan(ends(table)).all()
        assert any(reason in note for note in table.notes)


@pytest.mark.parametrize("method", ["t-test", "permutation", "bootstrap"])
@pytest.mark.parametrize("keywords", [{}, {"cluster": "user", "sample_weight": "w"}])
def test_rounding_is_not_variance(method, keywords):
    data = clicks(5000)
    data |= {"y": np.zeros(5000), "b": data["a"] + 0.1}
    assert np.isnan(ends(mc.compare(data, "mae", **ROLES, method=method, **keywords))).all()


@pytest.mark.parametrize("metric", ["auc", "log_loss", "r2"])
def test_one_heavy_unit_does_not_pass_for_many(metric):
    data = clicks()
    data["w"][0], data["user"][:70] = 1e6, 0
    for keywords in ({"sample_weight": "w"}, {"cluster": "user"}):
        table = mc.compare(data, metric, **ROLES, **keywords)
        assert np.isnan(ends(table)).all()
        assert "most of the weight" in table.notes[-1]
    data["w"][0] = 20
    assert "may run narrow" in mc.compare(data, metric, **ROLES, sample_weight="w").notes[-1]


def test_few_units_give_no_small_p_value():
    data = clicks() | {"y": np.arange(120) == 0}
    data["a"][0], data["b"][0] = 0.3, 1
    assert np.isnan(ends(mc.compare(data, ["auc", "ap"], **ROLES))).all()
    data = clicks() | {"b": clicks()["y"]}
    assert mc.compare(data, "r2", **ROLES, cluster="day")["p_value"][0] > 0.2


@pytest.mark.parametrize(
    ("metric", "keywords", "message"),
    [
        ("auc", {"y_pred": "a"}, "two models"),
        ("auc", {"confidence": 95}, "confidence"),
        ("auc", {"method": "jackknife"}, "method"),
        ("auc", {"resamples": 0}, "resamples"),
        ("auc", {"seed": -1}, "seed"),
        ("auc", {"correction": "sidak"}, "correction"),
        ("auc", {"method": "t-test"}, "cannot serve auc"),
        ("ks", {"method": "permutation"}, "cannot serve ks"),
        ("mae", {"method": "beta"}, "in evaluate, and cannot serve mae"),
        ("precision", {"method": "binomial", "threshold": 0.5}, "of the same rows"),
        (mc.metric("auc", max_fpr=0.5), {"method": "delong"}, "cannot serve auc"),
        (mc.metric("log_loss", normalize=False), {}, "a total"),
        ("mse", {"sample_weight": "signed"}, "negative"),
        ("mrr", {"group": "day", "cluster": "user"}, "cuts through 2 of 2 groups"),
    ],
)
def test_what_makes_no_sense_is_refused(metric, keywords, message):
    data = clicks() | {"signed": clicks()["w"] - 0.1}
    with pytest.raises(ValueError, match=message):
        mc.compare(data, metric, **ROLES | keywords)


def test_weights_of_one_against_one_auc_are_not_taken_for_repeats():
    given = {"sample_weight": "w", "resamples": 200, **ROLES}
    one_against = [mc.compare(clicks(), name, **given) for name in ("roc_auc_ovo", "roc_auc_ovr")]
    assert ends(one_against[0]) == pytest.approx(ends(one_against[1]))


@pytest.mark.parametrize("cluster", [None, "user"])
def test_each_row_of_a_matrix_is_a_query(cluster):
    rng = np.random.default_rng(0)
    grades, a, b = rng.integers(3, size=(40, 3)), *rng.random((2, 40, 3))
    user = np.arange(40) // 2
    wide = {"y": grades, "a": a, "b": b, "user": user}
    long = {"y": grades.ravel(), "a": a.ravel(), "b": b.ravel(), "user": user.repeat(3)}
    long["query"] = np.arange(120) // 3
    found = mc.compare(wide, "ndcg@2", cluster=cluster, **ROLES)
    expected = mc.compare(long, "ndcg@2", group="query", cluster=cluster, **ROLES)
    assert ends(found) == pytest.approx(ends(expected))
    assert found.notes == expected.notes


@pytest.mark.parametrize("cluster", [None, "user"])
@pytest.mark.parametrize("metric", ["ndcg", mc.combine({"ndcg": 1, "auc": 1})])
def test_one_ranked_list_has_no_interval(metric, cluster):
    table = mc.compare(clicks(), metric, cluster=cluster, resamples=50, **ROLES)
    assert np.isnan(ends(table)).all()
    assert any("too few" in note for note in table.notes)


def test_an_interval_is_cut_off_at_the_range_that_the_options_give():
    data = {"y": [1, 1, 0, 0, 1], "score": [-4, -5, 6, 4, -5]}
    metric = mc.metric("ramp_loss", cut=-9)
    (row,) = mc.evaluate(
        data, metric, y_true="y", y_pred="score", confidence=0.95, method="t-test"
    ).to_dicts()
    expected = stats.ttest_1samp([5, 6, 7, 5, 6], 0).confidence_interval()
    assert (row["low"], row["high"]) == pytest.approx(expected)


def test_an_infinite_loss_has_a_note_in_place_of_a_test():
    data = {"y": [0, 1, 1], "a": [0.25, 0.5, 0.75], "b": [0.25, 0, 0.75]}
    table = mc.compare(data, "cross_entropy", **ROLES)
    assert np.isnan(ends(table)).all()
    assert any("infinite in 1 of 2 values" in note for note in table.notes)
