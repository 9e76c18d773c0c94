"""Metrics that are defined here, through public names alone, on every route."""

import copy
import functools

import dask.dataframe as dd
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import stats
from sklearn import metrics as sklearn_metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

import metricore as mc

ROWS = 600
_rng = np.random.default_rng(0)
X = _rng.normal(size=(ROWS, 3))
FRAME = pd.DataFrame(
    {
        "y": (_y := X[:, 0] + _rng.normal(size=ROWS)),
        "bad": (_y > 0).astype(int),
        "a": X[:, 0],
        "b": X[:, 0] / 2 + X[:, 1],
        "w": _rng.uniform(0.5, 2, ROWS),
        "month": np.arange(ROWS) // 200,
    }
)
Y, A, B, W = (FRAME[name].to_numpy() for name in "yabw")


def cost(y_true, y_pred, shortage=3):
    return np.where(y_pred < y_true, shortage * (y_true - y_pred), y_pred - y_true)


def profit(y_true, y_pred, sample_weight=None):
    return np.average(y_true * (y_pred > np.median(y_pred)), weights=sample_weight)


def mean_cost(y_true, y_pred, sample_weight=None):
    return np.average(cost(y_true, y_pred), weights=sample_weight)


COST, PROFIT = mc.mean_metric(cost), mc.metric(profit)
each_metric = pytest.mark.parametrize(
    ("metric", "reference"), [(COST, mean_cost), (PROFIT, profit)], ids=["mean", "whole"]
)
ROLES = {"y_true": "y", "y_pred": ["a", "b"], "sample_weight": "w", "by": "month"}


def by_month(reference, models="ab"):
    months = (rows for _, rows in FRAME.groupby("month"))
    return pytest.approx([reference(m["y"], m[p], m["w"]) for m in months for p in models])


def sources(tmp_path):
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    FRAME.to_parquet(tmp_path / "rows.parquet")
    return FRAME, tmp_path / "rows.csv", tmp_path / "rows.parquet", dd.from_pandas(FRAME, 5)


@each_metric
@pytest.mark.parametrize("weights", [None, W], ids=["plain", "weighted"])
def test_calls_bind_and_many(metric, reference, weights):
    expected = [reference(Y, A, weights), reference(Y, B, weights)]
    bound = metric.bind(Y.tolist(), weights)
    assert [metric(Y, A, weights), bound(B)] == pytest.approx(expected)
    assert bound.many(np.c_[A, B]) == pytest.approx(expected)


@each_metric
def test_evaluate_from_memory_files_and_dask(metric, reference, tmp_path):
    for data in sources(tmp_path):
        assert mc.evaluate(data, metric, **ROLES)["value"] == by_month(reference)


def test_only_a_mean_streams(tmp_path):
    _, path, *_ = sources(tmp_path)
    assert mc.evaluate(path, COST, **ROLES, memory_limit="1kB")["value"] == by_month(mean_cost)
    with pytest.raises(MemoryError, match="profit needs all rows in memory"):
        mc.evaluate(path, PROFIT, **ROLES, memory_limit="1kB")
    with pytest.raises(ValueError, match="profit"):
        mc.Accumulator(PROFIT)


def test_a_mean_has_the_paired_t_test():
    (row,) = mc.compare(FRAME, COST, y_true="y", y_pred=["a", "b"], method="t-test").to_dicts()
    expected = stats.ttest_rel(cost(Y, B), cost(Y, A))
    assert row["p_value"] == pytest.approx(expected.pvalue)
    assert (row["low"], row["high"]) == pytest.approx(expected.confidence_interval())


def test_any_other_function_has_the_bootstrap():
    (row,) = mc.evaluate(FRAME, PROFIT, y_true="y", y_pred="a", confidence=0.95).to_dicts()
    peer = stats.bootstrap((Y, A), profit, paired=True, vectorized=False, n_resamples=999, rng=0)
    assert row["method"] == "bootstrap"
    assert (row["low"], row["high"]) == pytest.approx(peer.confidence_interval, abs=0.03)
    (row,) = mc.compare(FRAME, PROFIT, y_true="y", y_pred=["a", "b"]).to_dicts()
    assert row["difference"] == pytest.approx(profit(Y, B) - profit(Y, A))
    assert row["low"] < row["difference"] < row["high"] < 0


@each_metric
def test_the_adapters(metric, reference):
    sign, model = metric.sign(), LinearRegression().fit(X, Y)
    assert metric.scorer()(model, X, Y) == pytest.approx(sign * reference(Y, model.predict(X)))

    y = Y.astype(np.float32)
    model = lightgbm.LGBMRegressor(n_estimators=2, verbose=-1, n_jobs=1)
    model.fit(X, y, eval_X=(X,), eval_y=(y,), eval_metric=metric.lightgbm())
    (recorded,) = model.evals_result_.values()
    assert recorded[metric.name][-1] == pytest.approx(reference(y, model.predict(X)), rel=1e-5)

    model = xgboost.XGBRegressor(n_estimators=2, n_jobs=1, eval_metric=metric.xgboost())
    model.fit(X, y, eval_set=[(X, y)], verbose=False)
    *_, recorded = model.evals_result()["validation_0"].values()
    assert recorded[-1] == pytest.approx(-sign * reference(y, model.predict(X)), rel=1e-5)


def test_input_says_what_a_model_is_asked_for():
    brier = mc.mean_metric(lambda y, p: (y - p) ** 2, name="brier", input="probabilities")
    model = LogisticRegression().fit(X, FRAME["bad"])
    expected = sklearn_metrics.brier_score_loss(FRAME["bad"], model.predict_proba(X)[:, 1])
    assert brier.scorer()(model, X, FRAME["bad"]) == pytest.approx(-expected)


@each_metric
def test_monitor(metric, reference, tmp_path):
    roles = ROLES | {"y_pred": "a", "variables": [], "task": "regression"}
    for data in sources(tmp_path):
        table = mc.monitor(data, FRAME, **roles, metrics=[metric])
        assert table.series("a", metric.name) == by_month(reference, "a")


def test_a_mean_merges_and_is_stored_without_its_code(tmp_path):
    first, second = mc.Accumulator([COST, "mae"]), mc.Accumulator([COST, "mae"])
    first.update(Y[:200], A[:200], W[:200])
    second.update(Y[200:400], A[200:400], W[200:400])
    first.merge(second).save(tmp_path / "state")

    bare = mc.Accumulator.load(tmp_path / "state")
    assert bare.result()["cost"] == pytest.approx(mean_cost(Y[:400], A[:400], W[:400]))
    with pytest.raises(ValueError, match="a file holds no code"):
        bare.update(Y[400:], A[400:], W[400:])
    loaded = mc.Accumulator.load(tmp_path / "state", metrics=[COST])
    loaded.update(Y[400:], A[400:], W[400:])
    assert loaded.result()["cost"] == pytest.approx(mean_cost(Y, A, W))


def test_accumulators_with_other_options_do_not_merge():
    with pytest.raises(ValueError, match="same metrics"):
        mc.Accumulator(COST).merge(mc.Accumulator(mc.mean_metric(cost, shortage=2)))


def test_they_combine_with_ours():
    both = mc.combine({PROFIT: 1, COST: 1, "mae": 2})
    expected = (profit(Y, A) - mean_cost(Y, A) - 2 * np.mean(abs(Y - A))) / 4
    assert both(Y, A) == pytest.approx(expected)


@pytest.mark.parametrize("make", [mc.metric, mc.mean_metric])
@pytest.mark.parametrize("kind", [KeyError, ValueError, ZeroDivisionError])
def test_an_exception_reaches_the_user_with_the_slice_and_the_model(make, kind, tmp_path):
    def fussy(y_true, y_pred, sample_weight=None):
        if B[300] in y_pred or np.isclose(B[300], y_pred, rtol=1e-14, atol=0).any():
            raise kind("mine")
        return y_pred if make is mc.mean_metric else 1.0

    limits = [None, "1kB"] if make is mc.mean_metric else [None]
    for data in sources(tmp_path):
        for limit in limits:
            with pytest.raises(kind, match="mine") as raised:
                mc.evaluate(data, make(fussy), **ROLES, memory_limit=limit)
            notes = " ".join(raised.value.__notes__)
            assert all(part in notes for part in ("'fussy'", "month=1", "model 'b'")), notes


def test_a_function_cannot_spoil_the_rows_for_others():
    def in_place(y_true, y_pred):
        y_pred -= y_true
        return y_pred

    with pytest.raises(ValueError, match="read-only"):
        mc.mean_metric(in_place)(Y, A.copy())


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (mc.metric(cost), "Return one real number"),
        (mc.mean_metric(profit), "a term for each of the 600 rows|single value"),
        (mc.mean_metric(lambda y, p: np.where(y == y[7], np.inf, y)), "non-finite value, at row 7"),
    ],
)
def test_a_bad_result_is_an_error(metric, message):
    with pytest.raises((TypeError, ValueError), match=message):
        metric(Y, A)


def test_weights_are_never_dropped():
    with pytest.raises(ValueError, match="no weighted form"):
        mc.metric(lambda y, p: 1.0)(Y, A, W)


@pytest.mark.parametrize("function", [mc.f1_score, sklearn_metrics.f1_score])
def test_a_known_function_becomes_the_built_in_metric(function):
    metric, predicted = mc.metric(function, average="macro"), (A > 0.3).astype(int)
    accumulator = mc.Accumulator(metric)
    accumulator.update(FRAME["bad"], predicted)
    expected = sklearn_metrics.f1_score(FRAME["bad"], predicted, average="macro")
    assert accumulator.result() == {"f1": pytest.approx(expected)}


def scaled_by(factor):
    return lambda y, p: factor * abs(y - p)


class Scaled:
    def __init__(self, factor):
        self.factor = factor

    def __call__(self, y_true, y_pred):
        return self.factor * abs(y_true - y_pred)


@pytest.mark.parametrize(
    "make",
    [
        lambda factor: mc.mean_metric(scaled_by(factor)),
        lambda factor: mc.mean_metric(Scaled(factor)),
        lambda factor: mc.mean_metric(Scaled(factor).__call__),
        lambda factor: mc.mean_metric(functools.partial(cost, shortage=factor)),
        lambda factor: mc.mean_metric(cost, shortage=np.array([factor])),
    ],
)
def test_functions_of_one_name_with_other_settings_are_never_mixed(make, tmp_path):
    accumulator = mc.Accumulator({"low": make(1), "high": make(100)})
    accumulator.update(Y[:300], A[:300])
    accumulator.save(tmp_path / "state")
    loaded = mc.Accumulator.load(tmp_path / "state", metrics={"high": make(100), "low": make(1)})
    for own in (loaded, copy.deepcopy(accumulator)):
        own.update(Y[300:], A[300:])
        assert own.result() == pytest.approx({"low": make(1)(Y, A), "high": make(100)(Y, A)})
    assert mc.Accumulator({"low": make(1), "high": make(100)}).merge(loaded).rows == ROWS
    with pytest.raises(ValueError, match="no such metric with these settings"):
        mc.Accumulator.load(tmp_path / "state", metrics={"low": make(100)})
    with pytest.raises(ValueError, match="same metrics"):
        mc.Accumulator(make(1)).merge(mc.Accumulator(make(100)))


def test_two_lambdas_do_not_merge():
    pair = (lambda y, p: np.abs(y - p)), (lambda y, p: np.square(y - p))
    first, second = (mc.Accumulator(mc.mean_metric(each)) for each in pair)
    with pytest.raises(ValueError, match="same metrics"):
        first.merge(second)


def test_a_wrapper_with_a_borrowed_name_stays_the_users():
    @functools.wraps(sklearn_metrics.mean_absolute_error)
    def in_cents(y_true, y_pred):
        return 100 * np.mean(abs(y_true - y_pred))

    assert mc.metric(in_cents)(Y, A) == in_cents(Y, A)


def test_a_loss_keeps_its_direction_when_it_is_wrapped_or_renamed():
    renamed = mc.metric(mc.metric("log_loss"), name="ll")
    assert (renamed.name, renamed.higher_is_better, renamed.input) == ("ll", False, "probabilities")
    assert not mc.metric(functools.partial(sklearn_metrics.label_ranking_loss)).higher_is_better


def test_a_function_gets_text_and_wide_numbers():
    assert mc.mean_metric(np.not_equal, input="labels")(["x", "y"], ["x", "x"]) == 0.5
    assert mc.mean_metric(scaled_by(1))(np.uint8([0, 1]), np.uint8([1, 1])) == 0.5


@pytest.mark.parametrize("given", [{"pos_label": "bad"}, {"labels": ["bad"]}, {"y_pred": "p_bad"}])
def test_a_function_has_the_tables_positive_class(given):
    data = {"y": ["bad", "ok", "ok", "bad", "ok"], "s": [0.9, 0.8, 0.1, 0.2, 0.3]}
    mine = mc.metric(lambda y, s: sklearn_metrics.roc_auc_score(y, s), input="scores")
    roles = {"y_true": "y", "y_pred": "s"} | given
    table = mc.evaluate(data | {"p_bad": data["s"]}, [mine, "roc_auc", "mean_target"], **roles)
    assert table["value"] == pytest.approx([2 / 3, 2 / 3, 0.4])


@pytest.mark.parametrize("make", [mc.metric, mc.mean_metric])
def test_predicted_labels_follow_the_positive_class_too(make):
    data = {"y": ["bad", "ok", "ok", "bad"], "p": ["bad", "ok", "ok", "ok"]}
    both = make(lambda y, p: y * p if make is mc.mean_metric else (y * p).mean(), input="labels")
    table = mc.evaluate(data, [both, "tp"], y_true="y", y_pred="p", pos_label="bad")
    assert table["value"].tolist() == [0.25, 1]
