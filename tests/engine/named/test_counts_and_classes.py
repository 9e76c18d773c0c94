"""Counts, means, operating points and a value per class, on the routes that tables take."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sklearn_metrics

import metricore as mc
from metricore._cli import main

ROWS = 900
_rng = np.random.default_rng(1)
_p = np.round(_rng.random(ROWS), 2)
ANIMALS = np.array(["ant", "bee", "cat"])
FRAME = pd.DataFrame(
    {
        "y": (_rng.random(ROWS) < _p).astype(int),
        "p": _p,
        "q": np.round(_p / 2 + _rng.random(ROWS) / 2, 2),
        "w": _rng.uniform(0.5, 2, ROWS),
        "month": np.arange(ROWS) // 300,
        "animal": ANIMALS[np.arange(ROWS) % 3],
        "guess": ANIMALS[(np.arange(ROWS) + (_rng.random(ROWS) < 0.3)) % 3],
    }
)
NAMES = ["positives", "tp", "fp", "fn", "tn", "mean_target", "mean_prediction"]
NAMES += ["tpr_at_fpr@0.1", "precision_at_recall@0.9", "recall_at_precision@0.8", "best_f1"]


def expected_of(rows):
    y, p, w = rows["y"], rows["p"], rows["w"]
    tn, fp, fn, tp = sklearn_metrics.confusion_matrix(y, p >= 0.5, sample_weight=w).ravel()
    fpr, tpr, _ = sklearn_metrics.roc_curve(y, p, sample_weight=w, drop_intermediate=False)
    precision, recall, _ = sklearn_metrics.precision_recall_curve(y, p, sample_weight=w)
    precision, recall = precision[:-1], recall[:-1]
    return [
        *(tp + fn, tp, fp, fn, tn, np.average(y, weights=w), np.average(p, weights=w)),
        *(tpr[fpr <= 0.1].max(), precision[recall >= 0.9].max(), recall[precision >= 0.8].max()),
        np.nanmax(2 * precision * recall / (precision + recall + 1e-300)),
    ]


BY_MONTH = np.array([expected_of(rows) for _, rows in FRAME.groupby("month")])
ROLES = {"y_true": "y", "y_pred": "p", "sample_weight": "w", "by": "month", "threshold": 0.5}
PER_CLASS = mc.metric("f1", average=None)


@pytest.fixture(params=["memory", "file", "streamed", "dask"])
def evaluate(request, tmp_path):
    FRAME.to_csv(path := tmp_path / "rows.csv", index=False)
    data = {"memory": FRAME, "dask": dd.from_pandas(FRAME, 4)}.get(request.param, path)
    limit = "1kB" if request.param == "streamed" else None
    return lambda metrics, **roles: mc.evaluate(data, metrics, **roles, memory_limit=limit)


def test_they_stand_in_one_table(evaluate):
    assert evaluate(NAMES, **ROLES)["value"] == pytest.approx(BY_MONTH.ravel())


def test_monitor_gives_them_by_period():
    table = mc.monitor(FRAME, FRAME, **ROLES, variables=[], metrics=NAMES)
    assert np.transpose([table.series("p", name) for name in NAMES]) == pytest.approx(BY_MONTH)


def test_the_commands_take_their_names(tmp_path, capsys):
    FRAME.to_csv(path := str(tmp_path / "rows.csv"), index=False)
    roles = "--y-true y --y-pred p --sample-weight w --by month --threshold 0.5 --format json"
    for command in (["evaluate", path], ["monitor", path, "--baseline", path, "--variables", "q"]):
        assert main([*command, *roles.split(), "--metrics", *NAMES]) == 0
        rows = json.loads(capsys.readouterr().out)["rows"]
        found = {(row["month"], row["metric"]): row["value"] for row in rows}
        assert [[found[m, name] for name in NAMES] for m in range(3)] == pytest.approx(BY_MONTH)


@pytest.mark.parametrize("name", ["tp", "best_f1", "tpr_at_fpr@0.1", "lift@0.1", "eer"])
def test_they_are_compared(name):
    roles = {"y_true": "y", "y_pred": ["p", "q"], "threshold": 0.5 if name == "tp" else None}
    (row,) = mc.compare(FRAME, name, **roles).to_dicts()
    first, second = mc.evaluate(FRAME, name, **roles)["value"]
    assert row["low"] < row["difference"] == pytest.approx(second - first)
    assert row["difference"] < row["high"]


def test_a_table_has_a_row_for_each_class(evaluate):
    table = evaluate([PER_CLASS, "accuracy"], y_true="animal", y_pred="guess", by="month")
    assert table["class"].tolist() == [*ANIMALS, None] * 3
    expected = [
        [
            *sklearn_metrics.f1_score(rows["animal"], rows["guess"], average=None),
            np.mean(rows["animal"] == rows["guess"]),
        ]
        for _, rows in FRAME.groupby("month")
    ]
    assert table["value"] == pytest.approx(np.ravel(expected))


def test_each_class_has_its_own_interval_and_its_own_line_in_a_report():
    recall = mc.metric("recall", average=None)
    table = mc.evaluate(FRAME, recall, y_true="animal", y_pred="guess", confidence=0.9)
    for row in table.to_dicts():
        marks = {name: FRAME[name] == row["class"] for name in ("animal", "guess")}
        alone = mc.evaluate(marks, "recall", y_true="animal", y_pred="guess", confidence=0.9)
        assert [row[name] for name in ("value", "low", "high")] == pytest.approx(
            [alone[name][0] for name in ("value", "low", "high")]
        )
        assert row["class"] in table.to_html()


def test_calls_and_accumulators_give_an_array():
    y, guess = FRAME["animal"], FRAME["guess"]
    expected = sklearn_metrics.f1_score(y, guess, average=None)
    accumulator = mc.Accumulator(PER_CLASS)
    for animal in ANIMALS[::-1]:
        accumulator.update(y[y == animal], guess[y == animal])
    assert PER_CLASS(y, guess) == pytest.approx(expected)
    assert accumulator.result()["f1"] == pytest.approx(expected)
    assert PER_CLASS.bind(y).many(np.c_[guess, y]) == pytest.approx(np.array([expected, [1] * 3]))
    with pytest.raises(ValueError, match="a value for each class"):
        PER_CLASS.scorer()


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "mcc"])
@pytest.mark.parametrize("normalize", [None, "true"])
def test_an_accumulator_gives_its_confusion_matrix(metric, normalize, tmp_path):
    accumulator = mc.Accumulator(metric)
    for _, rows in FRAME.groupby("animal"):
        accumulator.update(rows["animal"], rows["guess"], rows["w"])
    accumulator.save(tmp_path / "state")
    expected = sklearn_metrics.confusion_matrix(
        FRAME["animal"], FRAME["guess"], sample_weight=FRAME["w"], normalize=normalize
    )
    for own in (accumulator, mc.Accumulator.load(tmp_path / "state")):
        assert own.confusion_matrix(normalize=normalize) == pytest.approx(expected)


@pytest.mark.parametrize("limit", [None, "2kB"])
def test_an_accumulator_gives_its_sweep_and_starts_again(limit):
    accumulator = mc.Accumulator(["roc_auc", mc.metric("f1", threshold=0.5)], memory_limit=limit)
    for _, epoch in FRAME.groupby("month"):
        accumulator.reset()
        for _, rows in epoch.groupby("y"):
            accumulator.update(rows["y"], rows["p"])
        y, p = epoch["y"], epoch["p"]
        assert accumulator.rows == len(epoch)
        assert accumulator.result()["roc_auc"] == mc.roc_auc_score(y, p)
        assert accumulator.sweep().best_threshold("f1") == mc.Sweep(y, p).best_threshold("f1")
        assert (accumulator.confusion_matrix() == mc.confusion_matrix(y, p >= 0.5)).all()


def test_an_accumulator_says_what_it_has_not_kept():
    accumulator = mc.Accumulator("log_loss")
    accumulator.update(FRAME["y"], FRAME["p"])
    for ask in (accumulator.sweep, accumulator.confusion_matrix):
        with pytest.raises(ValueError, match="metric"):
            ask()


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        *[("AUROC", "roc_auc"), ("pr_auc", "average_precision"), ("auprc", "average_precision")],
        *[("sensitivity", "recall"), ("TPR", "recall"), ("ppv", "precision"), ("bce", "log_loss")],
        *[("nDCG@10", "ndcg@10"), ("P@10", "precision@10"), ("P_10", "precision@10")],
        *[("ndcg_cut_10", "ndcg@10"), ("recip_rank", "mrr")],
    ],
)
def test_other_peoples_spellings(spelling, name):
    ours = mc.metric(name)
    y_pred = FRAME["p"] >= 0.5 if ours.input == "labels" else FRAME["p"]
    group = FRAME["month"] if ours.state == "grouped" else None
    assert mc.metric(spelling)(FRAME["y"], y_pred, group=group) == ours(
        FRAME["y"], y_pred, group=group
    )


def test_a_condition_can_name_an_operating_point(tmp_path):
    FRAME.to_csv(path := str(tmp_path / "rows.csv"), index=False)
    value = mc.Sweep(FRAME["y"], FRAME["p"]).tpr_at_fpr(0.01)
    command = ["evaluate", path, "--y-true", "y", "--y-pred", "p", "-m", "tpr_at_fpr@0.01"]
    for limit, status in ((value - 0.01, 0), (value + 0.01, 1)):
        assert main([*command, "--fail-if", f"TPR_at_FPR@.01<{limit}"]) == status


def test_monitor_gives_and_reports_a_value_per_class():
    table = mc.monitor(FRAME, FRAME, **ROLES, variables=[], metrics=[PER_CLASS, "best_f1"])
    months = [rows for _, rows in FRAME.groupby("month")]
    for label in (0, 1):
        expected = [
            sklearn_metrics.f1_score(m["y"], m["p"] >= 0.5, pos_label=label, sample_weight=m["w"])
            for m in months
        ]
        assert table.series("p", "f1", label) == pytest.approx(expected)
    with pytest.raises(KeyError, match="needs its label"):
        table.series("p", "f1")
    assert all(title in table.to_html() for title in ("f1 of 0", "f1 of 1", "best_f1"))


@pytest.mark.parametrize(("positive", "other"), [("bad", "ok"), ("ok", "bad"), (0, 1), (1, 0)])
def test_thresholded_classes_come_in_sorted_order(positive, other):
    y, p = np.where(FRAME["y"], positive, other), FRAME["p"].to_numpy()
    predicted = np.where(p >= 0.3, positive, other)
    metric = mc.metric("recall", average=None, threshold=0.3, pos_label=positive)
    accumulator = mc.Accumulator(metric)
    accumulator.update(y, p)
    bound, expected = metric.bind(y), sklearn_metrics.recall_score(y, predicted, average=None)
    for found in (
        metric(y, p),
        bound(p),
        bound.many(p[:, None])[0],
        *accumulator.result().values(),
    ):
        assert found == pytest.approx(expected)
    assert (accumulator.confusion_matrix() == sklearn_metrics.confusion_matrix(y, predicted)).all()


def test_the_interval_of_a_count_is_that_of_its_share_of_the_rows():
    data = {"y": np.arange(1000) >= 50, "p": np.ones(1000, bool)}
    table = mc.evaluate(data, ["positives", "tp"], y_true="y", y_pred="p", confidence=0.95)
    low, high = stats.binomtest(950, 1000).proportion_ci()
    assert table["low"] == pytest.approx([1000 * low] * 2, abs=3)
    assert table["high"] == pytest.approx([1000 * high] * 2, abs=3)


@pytest.mark.parametrize("name", ["average_precision", "roc_auc_ovr"])
def test_a_slice_that_lacks_a_class_has_the_values_of_the_others(name, tmp_path):
    scores = np.random.default_rng(2).dirichlet([1, 1, 1], ROWS)
    frame = FRAME.assign(**dict(zip(ANIMALS, scores.T, strict=True)))
    frame = frame[(frame["month"] > 0) | (frame["animal"] != "ant")]
    frame.to_parquet(path := tmp_path / "rows.parquet")
    first, score = frame[frame["month"] == 0], mc.metric(name.removesuffix("_ovr"))
    expected = [np.nan, *(score(first["animal"] == own, first[own]) for own in ANIMALS[1:])]
    roles = {"y_true": "animal", "y_pred": [[*ANIMALS]], "by": "month", "memory_limit": "1kB"}
    for data in (frame, path, dd.from_pandas(frame, 4)):
        table = mc.evaluate(data, mc.metric(name, average=None), **roles)
        assert table["value"][:3] == pytest.approx(expected, nan_ok=True)


def test_mean_average_precision_never_counts_an_absent_class_as_zero():
    y, scores = [1, 2], np.array([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]])
    accumulator = mc.Accumulator("average_precision")
    accumulator.update(y, scores)
    for ask in (accumulator.result, lambda: mc.metric("average_precision")(y, scores)):
        with pytest.raises(ValueError, match="3 columns, and y_true has 2 classes"):
            ask()


def test_auc_of_three_classes_says_how_to_ask_for_it():
    with pytest.raises(ValueError, match="Set multi_class"):
        mc.metric("roc_auc")([0, 1, 2], np.eye(3))


def test_periods_in_a_column_named_class_are_not_taken_for_classes():
    frame, roles = FRAME.rename(columns={"month": "class"}), ROLES | {"variables": []}
    found = mc.monitor(frame, frame, **roles | {"by": "class"}, metrics=["best_f1"])
    assert (
        found["class"].tolist()
        == mc.monitor(FRAME, FRAME, **roles, metrics=["best_f1"])["month"].tolist()
    )
    assert found.series("p", "best_f1") == pytest.approx(BY_MONTH[:, NAMES.index("best_f1")])
