import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics

import metricore as mc

TABLES = {
    "dict": dict,
    "lists": lambda columns: {name: np.asarray(c).tolist() for name, c in columns.items()},
    "pandas": lambda columns: pd.DataFrame(columns).rename(index=lambda row: -row),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "arrow": lambda columns: pa.concat_tables([pa.table(columns)[:3], pa.table(columns)[3:]]),
}
each_table = pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)


def ks(y_true, y_score, sample_weight):
    fpr, tpr, _ = metrics.roc_curve(y_true, y_score, sample_weight=sample_weight)
    return np.abs(tpr - fpr).max()


def at_half(function):
    return lambda y_true, y_score, **options: function(y_true, y_score >= 0.5, **options)


PEERS = {
    "f1": at_half(metrics.f1_score),
    "roc_auc": metrics.roc_auc_score,
    "mse": metrics.mean_squared_error,
    "log_loss": metrics.log_loss,
    "ks": ks,
    "mcc": at_half(metrics.matthews_corrcoef),
    "average_precision": metrics.average_precision_score,
    "kappa": at_half(metrics.cohen_kappa_score),
}


def clicks(rows):
    rng = np.random.default_rng(rows)
    a = rng.uniform(0.01, 0.99, rows)
    return {
        "click": (rng.random(rows) < a).astype(np.int8),
        "a": a,
        "b": (a / 2 + rng.uniform(0.01, 0.49, rows)).round(2),
        "weight": rng.random(rows),
        "day": rng.integers(-1, 1, rows),
        "site": rng.choice(["shop", "blog"], rows),
    }


def evaluate(data, names="roc_auc", **options):
    return mc.evaluate(data, names, **{"y_true": "click", "y_pred": "a", **options})


def by_groupby(columns, by, weighted, models):
    return [
        {
            **dict(zip(by, key, strict=True)),
            "model": model,
            "metric": name,
            "value": pytest.approx(
                peer(part.click, part[model], sample_weight=part.weight if weighted else None),
                rel=1e-11,
            ),
            "rows": len(part),
        }
        for key, part in pd.DataFrame(columns).groupby(by)
        for model in models
        for name, peer in PEERS.items()
    ]


@pytest.mark.parametrize(("rows", "weighted"), [(400, False), (400, True), (70_000, True)])
def test_rows_are_those_of_a_groupby(every_runtime, rows, weighted):
    columns, by, models = clicks(rows), ["site", "day"], ["b", "a"] if rows < 1000 else ["b"]
    options = {"by": by, "threshold": 0.5, "sample_weight": "weight" if weighted else None}
    found = every_runtime(lambda: evaluate(columns, [*PEERS], y_pred=models, **options).to_dicts())
    assert found[0] == by_groupby(columns, by, weighted, models)
    assert all(other == found[0] for other in found)


@each_table
@pytest.mark.parametrize("by", [None, "day", ["site", "day"]])
def test_every_kind_of_table_gives_the_same(table, by):
    columns = clicks(200)
    options = {"by": by, "threshold": 0.5, "sample_weight": "weight"}
    expected = evaluate(columns, [*PEERS], **options).to_dicts()
    assert evaluate(table(columns), [*PEERS], **options).to_dicts() == expected


@pytest.mark.parametrize("adjacent", [False, True])
def test_long_and_short_slices_together(adjacent):
    columns = clicks(300_000)
    part = np.where(np.arange(300_000) < 280_000, 5, -(np.arange(300_000) // 4000))
    columns["part"] = part if adjacent else np.random.default_rng(0).permutation(part)
    names = ["roc_auc", "gini", "ks", "average_precision", "log_loss"]
    expected = [
        mc.metric(name)(
            columns["click"][columns["part"] == id], columns["a"][columns["part"] == id]
        )
        for id in np.unique(part)
        for name in names
    ]
    assert evaluate(columns, names, by="part")["value"].tolist() == expected


DAYS = [datetime.date(2024, 1, 2), datetime.date(2024, 3, 1)]
NOONS = [pd.Timestamp(day, tz="Asia/Tokyo") + pd.Timedelta(hours=12) for day in DAYS]
BY_COLUMNS = {
    "bool": (np.array, [False, True]),
    "float": (np.array, [-0.5, 2.0]),
    "huge": (lambda values: np.array(values, np.uint64), [2**63, 2**63 + 1]),
    "beyond 64 bits": (list, [2**70, 2**70 + 1]),
    "bytes": (np.array, [b"a", b"b"]),
    "mixed": (list, [1, "one"]),
    "decimal": (list, [decimal.Decimal("9.5"), decimal.Decimal("10.5")]),
    "date": (list, DAYS),
    "datetime64": (lambda values: np.array(values, "M8[D]"), DAYS),
    "nanoseconds": (
        lambda v: np.array(v, "M8[ns]"),
        [datetime.datetime(2024, 1, d) for d in (1, 2)],
    ),
    "pandas times": (pd.Series, NOONS),
    "pandas periods": (pd.Series, [pd.Period(day, "M") for day in DAYS]),
    "pandas intervals": (
        lambda v: pd.Series(v, dtype="category"),
        [pd.Interval(0, 2), pd.Interval(2, 11)],
    ),
    "pandas categories": (lambda v: pd.Categorical(v, ["low", "mid", "high"]), ["low", "high"]),
    "polars dates": (pl.Series, DAYS),
    "polars times": (pl.Series, [noon.to_pydatetime() for noon in NOONS]),
    "polars enum": (lambda v: pl.Series(v, dtype=pl.Enum(["low", "high"])), ["low", "high"]),
    "arrow dates": (pa.array, DAYS),
    "arrow dictionary": (lambda values: pa.array(values).dictionary_encode(), ["a", "b"]),
}


@pytest.mark.parametrize(("convert", "keys"), BY_COLUMNS.values(), ids=BY_COLUMNS)
@pytest.mark.parametrize("by", [["key"], ["key", "same"]])
def test_by_may_be_of_any_type(convert, keys, by):
    data = {
        "click": [0, 0, 1, 1],
        "a": [2, 1, 1, 2],
        "key": convert(keys[::-1] * 2),
        "same": [0] * 4,
    }
    rows = evaluate(data, by=by, missing="drop").to_dicts()
    assert [(row["key"], row["value"]) for row in rows] == [(keys[0], 1), (keys[1], 0)]
    assert isinstance(rows[0]["key"], bool) == isinstance(keys[0], bool)


def test_undefined_slices_give_nan_and_one_note_per_metric():
    data = {"click": [0, 0, 1, 1, 0, 1], "a": [0.1, 0.2] * 3, "day": [1, 1, 2, 2, 3, 3]}
    data["b"] = data["a"]
    names = ["roc_auc", "average_precision", "recall", "log_loss"]
    table = evaluate(data, names, y_pred=["a", "b"], by="day", threshold=0.15)
    is_nan = np.isnan(table["value"]).reshape(3, 2, 4)[:, 0]
    assert is_nan.tolist() == [[1, 1, 1, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    assert table["value"][3] == pytest.approx(-np.log(0.9 * 0.8) / 2)
    assert len(table.notes) == 3
    assert table.notes[0].startswith("roc_auc is undefined (nan) in 2 of 3 slices. At day=1")


def test_a_slice_without_weight_is_undefined_but_a_table_without_any_is_an_error():
    data = {"click": [0, 1, 0, 1], "a": [0.2, 0.6] * 2, "day": [1, 1, 2, 2], "w": [0, 0, 1, 1]}
    names = ["roc_auc", "log_loss", "mae", "r2", "accuracy"]
    table = evaluate(data, names, by="day", sample_weight="w", threshold=0.5)
    assert np.isnan(table["value"]).tolist() == [True] * 5 + [False] * 5
    with pytest.raises(ValueError, match="zero in every row"):
        evaluate({**data, "w": [0] * 4}, "log_loss", by="day", sample_weight="w")


def test_an_average_over_classes_keeps_its_value_and_gets_a_note():
    table = evaluate({"click": [0, 1, 2], "a": [0, 1, 1]}, "precision_macro")
    assert table["value"].tolist() == [0.5]
    assert "1 of 3 classes" in table.notes[0]


@pytest.mark.parametrize("name", ["roc_auc", "log_loss", "r2"])
def test_bad_input_in_a_slice_is_an_error_with_the_tables_row_number(name):
    columns = clicks(100)
    columns["b"][77] = np.inf
    with pytest.raises(ValueError, match=r"infinite value, at row 77\..*model 'b'"):
        evaluate(columns, name, y_pred=["a", "b"], by="site")


@pytest.mark.parametrize("scores", [[0.2, 0.9] * 3, [310, 850, 400, 720, 555, 600]])
def test_a_label_metric_on_scores_needs_a_threshold(scores):
    with pytest.raises(ValueError, match="Pass threshold to"):
        evaluate({"click": [0, 1] * 3, "a": scores}, "accuracy")


def test_pos_label_holds_for_all_metrics_and_slices():
    columns = clicks(200)
    columns["day"][columns["click"] == 1] = 0
    names = [*(name for name in PEERS if name != "mse"), "positive_likelihood_ratio", "roc_auc_ovr"]
    expected = evaluate(columns, names, by="day", threshold=0.5)["value"]
    columns["click"] = np.where(columns["click"], "bad", "good")
    found = evaluate(columns, names, by="day", threshold=0.5, pos_label="bad")["value"]
    np.testing.assert_array_equal(found, expected)


def test_pos_label_holds_for_predicted_labels():
    data = {"click": ["a", "a", "a", "b", "b"], "a": ["a", "a", "b", "a", "b"]}
    table = evaluate(data, ["recall", "positive_likelihood_ratio", "accuracy"], pos_label="a")
    assert table["value"].tolist() == pytest.approx([2 / 3, 4 / 3, 3 / 5])


def test_an_unclear_positive_class_is_stated_or_refused():
    data = {"click": [1, 2], "a": [0.1, 0.9]}
    assert "positive class is 2" in evaluate(data).notes[0]
    with pytest.raises(ValueError, match="Set pos_label"):
        evaluate(data, ["roc_auc", "average_precision"])


def test_a_multiclass_model_is_several_columns():
    rng = np.random.default_rng(0)
    y_true, y_proba = rng.choice(["x", "y", "z"], 90), rng.dirichlet([1, 1, 1], 90)
    part = (np.arange(90) < 30) & (y_true != "y")
    data = {"click": y_true, "part": part, **dict(zip("xyz", y_proba.T, strict=True))}
    names = ["log_loss", "accuracy", "roc_auc_ovr"]
    table = evaluate(data, names, y_pred={"net": ["x", "y", "z"]}, by="part")
    predicted = np.array([*"xyz"])[y_proba.argmax(axis=1)]
    expected = [
        value
        for rows, auc in ((~part, True), (part, False))
        for value in (
            metrics.log_loss(y_true[rows], y_proba[rows], labels=[*"xyz"]),
            metrics.accuracy_score(y_true[rows], predicted[rows]),
            metrics.roc_auc_score(y_true[rows], y_proba[rows], multi_class="ovr")
            if auc
            else np.nan,
        )
    ]
    np.testing.assert_allclose(table["value"], expected, rtol=1e-12)
    assert set(table["model"]) == {"net"}
    assert evaluate(data, "log_loss", y_pred=[["x", "y", "z"]])["model"].tolist() == ["x,y,z"]


def test_label_metrics_share_a_count_without_changing_a_value():
    rng = np.random.default_rng(0)
    data = {"click": rng.choice([*"abc"], 5000), "a": rng.choice([*"bcd"], 5000)}
    names = ["accuracy", "f1_macro", "jaccard_weighted", "mcc", "kappa", "hamming_loss"]
    expected = [mc.metric(name)(data["click"], data["a"]) for name in names]
    assert evaluate(data, names)["value"].tolist() == expected


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_missing_rows_are_refused_or_dropped_and_counted(table):
    data = table(
        {
            "click": [0, 1, None, 0, 1, 1, 0],
            "a": [0.1, 0.9, 0.5, float("nan"), 0.2, 0.3, 0.4],
            "site": ["x", "x", "x", "x", None, "x", "x"],
            "unused": [None] * 7,
        }
    )
    with pytest.raises(ValueError, match=r'row \d.*missing="drop"'):
        evaluate(data, by="site")
    result = evaluate(data, by="site", missing="drop")
    assert (result["value"].tolist(), result["rows"].tolist()) == ([0.75], [4])
    assert result.notes[0].startswith("Dropped 3 of 7 rows")


def test_masked_entries_are_missing():
    data = {"click": np.array([0, 1, 0]), "a": np.ma.array([1, 2, 3], mask=[0, 0, 1])}
    assert evaluate(data, missing="drop")["value"].tolist() == [1]


def test_metrics_of_one_name_are_told_apart():
    columns = clicks(50)
    low, high = (mc.metric("recall", threshold=threshold) for threshold in (0.2, 0.8))
    names = evaluate(columns, [low, high], threshold=0.5)["metric"].tolist()
    assert names == ["recall(threshold=0.2)", "recall(threshold=0.8)"]
    table = evaluate(columns, {"wide": low, "blend": mc.combine({"gini": 1, high: 1})})
    gini, wide, narrow = (m(columns["click"], columns["a"]) for m in (mc.gini_score, low, high))
    assert table["metric"].tolist() == ["wide", "blend"]
    assert table["value"].tolist() == pytest.approx([wide, (gini + narrow) / 2])


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"y_true": "clik"}, "y_true is 'clik'.*Did you mean 'click'"),
        ({"by": "Day"}, "Did you mean 'day'"),
        ({"sample_weight": "zzz"}, "It has"),
        ({"y_pred": np.ones(9)}, "name of a column"),
        ({"y_pred": []}, "at least one"),
        ({"y_pred": ["a", "a"]}, "List each once"),
        ({"by": "value"}, "Rename"),
        ({"by": "short"}, "differ in length"),
        ({"missing": "skip"}, "'raise', 'drop'"),
        ({"threshold": "high"}, "a real number"),
    ],
)
def test_bad_arguments_get_advice(options, advice):
    with pytest.raises(ValueError, match=advice):
        evaluate({**clicks(9), "value": np.ones(9), "short": [1]}, **options)


def test_what_is_no_table_is_refused():
    with pytest.raises(TypeError, match="dict of arrays"):
        evaluate(np.ones((3, 2)))


@pytest.mark.parametrize(
    ("name", "y_true", "y_pred", "advice"),
    [
        ("f1", [0, 1, 2, 1], [0, 1, 2, 1], "multiclass"),
        ("log_loss", [0, 1, 2, 1], [0.5] * 4, "third-class"),
        ("log_loss", [0.25, 0.75] * 2, [0.5] * 4, "continuous"),
        ("log_loss", ["a"] * 4, [0.5] * 4, "labels"),
        ("brier", ["a", "b"] * 2, [0.5] * 4, "pos_label"),
    ],
)
def test_slicing_does_not_hide_a_target_that_the_function_refuses(name, y_true, y_pred, advice):
    with pytest.raises(ValueError, match=advice):
        evaluate({"click": y_true, "a": y_pred, "day": [1, 1, 2, 2]}, name, by="day")


def test_a_pos_label_of_the_wrong_type_is_refused_even_on_one_class():
    with pytest.raises(ValueError, match="pos_label is 1"):
        evaluate({"click": ["a", "a"], "a": [0.1, 0.2]}, "log_loss", pos_label=1)


def test_a_group_that_is_unused_or_absent_gets_a_note():
    assert "no effect" in evaluate(clicks(50), group="site").notes[0]
    assert "one query" in evaluate(clicks(50), "ndcg@3").notes[0]


def test_a_column_may_hold_an_array_per_row():
    y_proba = np.array([[0.5, 0.25, 0.25]] * 3 + [[0.5, np.nan, 0.5]])
    table = evaluate(
        pl.DataFrame({"click": [0, 1, 2, 0], "a": y_proba}), "log_loss", missing="drop"
    )
    assert table["value"][0] == pytest.approx(np.log(32) / 3)


def test_a_threshold_applies_to_each_of_several_labels():
    rng = np.random.default_rng(0)
    data = {"y": rng.integers(2, size=(40, 3)), "p": rng.random((40, 3))}
    table = mc.evaluate(data, "f1_macro", y_true="y", y_pred="p", threshold=0.3)
    expected = metrics.f1_score(data["y"], data["p"] >= 0.3, average="macro")
    assert table["value"] == pytest.approx([expected])
    with pytest.raises(ValueError, match="pos_label is 0"):
        mc.evaluate(data, "roc_auc", y_true="y", y_pred="p", pos_label=0)


@pytest.mark.parametrize("labels", [[1, 2], [0, 1, 2]])
def test_labels_choose_among_the_classes_of_a_models_columns(labels):
    rng = np.random.default_rng(0)
    data = {"y": rng.integers(3, size=40), "p": rng.random((40, 3))}
    table = mc.evaluate(data, mc.metric("f1_macro", labels=labels), y_true="y", y_pred="p")
    expected = metrics.f1_score(data["y"], data["p"].argmax(1), labels=labels, average="macro")
    assert table["value"] == pytest.approx([expected])


def test_dates_can_be_the_classes():
    early, late = datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)
    data = {"y": [early, late, late], "p": [0.5, 0.5, 1.0]}
    for pos_label, expected in ((None, [0.75, 0.5 / 3]), (early, [0.25, 0.5])):
        table = mc.evaluate(data, ["auc", "brier"], y_true="y", y_pred="p", pos_label=pos_label)
        assert table["value"] == pytest.approx(expected)
    assert mc.brier_score_loss(data["y"], data["p"], pos_label=early) == pytest.approx(0.5)


def test_one_soft_target_among_hard_ones():
    data = {"y": [0, 1] * 500 + [0.5], "p": [0.5] * 1001}
    table = mc.evaluate(data, "cross_entropy", y_true="y", y_pred="p")
    assert table["value"] == pytest.approx([np.log(2)])


def test_a_frames_own_index_of_columns_names_the_models():
    data = pd.DataFrame({"y": [1, 2], "a": [1, 4], "b": [1, 2]})
    assert mc.evaluate(data, "mae", y_true="y", y_pred=data.columns[1:])["value"].tolist() == [1, 0]
