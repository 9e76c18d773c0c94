import datetime
import os
import tempfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import metricore as mc
from engine.large_data.large_data_cases import (
    CLICKS,
    MIXED_METRICS,
    assert_same_table,
    clicks,
    each_mergeable_entry,
    sampled_entries,
    table_for,
)
from engine.named.named_cases import takes_weights
from metricore._engine import memory
from metricore._engine.batches import partial, schema
from metricore._engine.tables import slices
from metricore._statistics.store import hashed
from metricore._statistics.store.spill import Spill

# No table here fits in it.
TINY = 100


@pytest.fixture(autouse=True)
def _small_batches_and_partitions(monkeypatch):
    monkeypatch.setattr(memory, "_SMALLEST_BATCH_BYTES", 2048)
    monkeypatch.setattr(partial, "STATEFUL_SLICES", 3)
    monkeypatch.setattr(hashed, "_SMALLEST_PARTITION_BYTES", 8192)


@pytest.fixture
def saved(tmp_path):
    def save(frame, rows_per_group=100):
        table = pa.Table.from_pandas(pd.DataFrame(frame), preserve_index=False)
        pq.write_table(table, tmp_path / "rows.parquet", row_group_size=rows_per_group)
        return tmp_path / "rows.parquet"

    return save


@pytest.fixture
def check(saved):
    def compare(frame, metrics, **arguments):
        path = saved(frame)
        streamed = mc.evaluate(path, metrics, **arguments, memory_limit=TINY)
        assert_same_table(streamed, mc.evaluate(pq.read_table(path), metrics, **arguments))
        return streamed

    return compare


@sampled_entries
@each_mergeable_entry
def test_every_mergeable_metric_streams_to_the_value_of_one_call(entry, check):
    frame, arguments = table_for(entry, 300, weighted=False)
    check(frame, **arguments)
    frame, arguments = table_for(entry, 300, weighted=takes_weights(entry))
    check(frame.assign(part=np.arange(300) % 2), **arguments, by="part")


@pytest.mark.parametrize("by", [None, ["site", "day"]])
@pytest.mark.parametrize(("group", "weight"), [("user", None), ("name", "weight"), (None, None)])
def test_models_slices_and_groups_give_the_table_and_notes_of_one_call(by, group, weight, check):
    metrics = [metric for metric in MIXED_METRICS if group or metric != "group_auc"]
    check(clicks(600), metrics, **CLICKS, by=by, group=group, sample_weight=weight)


def test_many_small_slices_and_a_late_large_one(check):
    frame = clicks(2500, slices=60)
    frame.loc[1500:, "day"] = 1000
    frame.loc[frame["day"].isin([5, 50]), ["name", "weight"]] = "nobody", 0.0
    metrics = ["roc_auc", "log_loss", "precision", "group_auc", "map"]
    table = check(frame, metrics, **CLICKS, by="day", group="name", sample_weight="weight")
    assert table["rows"][-1] == 1000


def test_slices_are_sorted_by_value_whichever_comes_first(check):
    days = [datetime.date(2024, 1, 9 - row // 100) for row in range(600)]
    frame = clicks(600).assign(day=days, at=pd.to_datetime(days, utc=True))
    assert check(frame, "auc", **CLICKS, by=["day", "at"])["day"][0] == datetime.date(2024, 1, 4)


@pytest.mark.parametrize("classes", [("no", "yes"), (3, 7), (-1, 1)])
@pytest.mark.parametrize("ascending", [True, False])
def test_a_class_that_comes_late_still_decides_which_is_positive(classes, ascending, check):
    frame = clicks(900).sort_values("click", ascending=ascending)
    frame["click"] = np.array(classes)[frame["click"]]
    check(frame, ["roc_auc", "log_loss", "group_auc"], **CLICKS, by="day", group="user")
    check(frame, ["ks", "recall"], **CLICKS, pos_label=classes[0])


@pytest.mark.parametrize("count", [3, 60])
def test_a_column_per_class_stands_for_the_classes_of_the_whole_table(count, check):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.dirichlet([1, 1, 1], 900), columns=["p", "q", "r"])
    frame["y"] = np.repeat(["cat", "ant", "bee"], 300)
    frame["part"] = np.arange(900) * count // 1000
    metrics = ["accuracy", "f1_macro", "log_loss", "roc_auc_ovr"]
    check(frame, metrics, y_true="y", y_pred=[["p", "q", "r"]], by="part")


def test_predicted_labels_may_come_before_their_classes(check):
    y_true = np.repeat(np.arange(6), 300)
    frame = {"y": y_true, "p": np.where(np.arange(1800) % 2, y_true, np.arange(1800) // 2 % 6)}
    check(frame, ["accuracy", "f1_macro"], y_true="y", y_pred="p")


def test_dropped_rows_are_counted_over_all_batches(check):
    frame = clicks(1200)
    frame.loc[:400, "b"] = np.nan
    frame.loc[[3, 900], "name"] = None
    table = check(frame, ["auc", "mrr"], **CLICKS, group="name", by="day", missing="drop")
    assert table.notes[0].startswith("Dropped 402 of 1,200 rows")


@pytest.mark.parametrize("by", [None, "day"])
@pytest.mark.parametrize(
    ("change", "metric"),
    [
        (lambda frame: frame.iloc[:0], "auc"),
        (lambda frame: frame.assign(a=np.nan), "auc"),
        (lambda frame: frame.assign(weight=0.0), "log_loss"),
        (lambda frame: frame.assign(weight=0.0), "ndcg"),
        (lambda frame: frame.assign(weight=0.0), "auc"),
        (lambda frame: frame.assign(click=frame["click"] + 1), ["auc", "ap"]),
        (lambda frame: frame, mc.metric("auc", pos_label=5)),
    ],
)
def test_an_error_about_the_whole_table_is_that_of_one_call(change, metric, by, saved):
    path = saved(change(clicks(600)))
    arguments = {**CLICKS, "sample_weight": "weight", "group": "user", "missing": "drop", "by": by}
    with pytest.raises(ValueError, match=r"\w") as expected:
        mc.evaluate(pq.read_table(path), metric, **arguments)
    with pytest.raises(expected.type) as found:
        mc.evaluate(path, metric, **arguments, memory_limit=TINY)
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize("limit", [None, TINY])
@pytest.mark.parametrize("by", [None, "day"])
@pytest.mark.parametrize(
    ("column", "value", "metric", "fault"),
    [
        ("b", 1.5, "log_loss", "out-of-range"),
        ("b", np.inf, "auc", "infinite"),
        ("click", 2, "auc", "third-class"),
        ("click", -1, "ndcg", "negative"),
        ("weight", -1, "group_auc", "negative"),
    ],
)
def test_a_bad_cell_is_found_by_file_line_and_column(
    column, value, metric, fault, by, limit, tmp_path
):
    frame = clicks(900, slices=50).assign(weight=1.0)
    frame.loc[[5, 700], "a"] = np.nan
    frame.loc[777, [column, "day"]] = value, 99
    frame.to_csv(tmp_path / "x.csv", index=False)
    arguments = {**CLICKS, "group": "user", "sample_weight": "weight", "missing": "drop"}
    with pytest.raises(
        ValueError, match=rf"{fault} value, at line 779 of \S*x.csv, column '{column}'"
    ):
        mc.evaluate(tmp_path / "x.csv", metric, **arguments, by=by, memory_limit=limit)


@pytest.mark.parametrize("by", [None, "day"])
def test_a_stray_predicted_class_is_an_error_though_only_one_slice_has_it(by, saved):
    frame = clicks(6000).assign(p=lambda frame: frame["click"])
    frame.loc[4321, "p"] = 2
    with pytest.raises(ValueError, match="average"):
        mc.evaluate(saved(frame), "f1", y_true="click", y_pred="p", by=by, memory_limit=TINY)


@pytest.fixture
def many_classes(monkeypatch):
    """So many that the sample rows of a batch wait, and a new class is not checked at once."""
    monkeypatch.setattr(schema, "_SAMPLED_ROWS", 8)
    monkeypatch.setattr(partial, "_WATCHED_CLASSES", 8)
    rng = np.random.default_rng(0)
    y, guesses = np.char.add("class ", rng.integers(0, 900, (2, 2000)).astype(str))
    return pd.DataFrame({"y": y, "p": np.where(rng.random(2000) < 0.7, y, guesses), "day": 1})


@pytest.mark.parametrize("by", [None, "day"])
def test_very_many_classes_give_the_table_of_one_call(by, many_classes, check):
    check(many_classes, ["f1_macro", "accuracy", "ami"], y_true="y", y_pred="p", by=by)


@pytest.mark.parametrize("column", ["y", "p"])
@pytest.mark.parametrize("is_listed", [False, True])
def test_the_last_of_very_many_classes_is_checked_too(column, is_listed, many_classes, saved):
    labels = sorted({*many_classes["y"], *many_classes["p"]}) if is_listed else None
    many_classes.loc[1999, column] = "stray" if is_listed else many_classes["y"][0].upper()
    arguments = {"y_true": "y", "y_pred": "p", "labels": labels, "memory_limit": TINY}
    with pytest.raises(ValueError, match="stray" if is_listed else "may be one class or two"):
        mc.evaluate(saved(many_classes), "f1_macro", **arguments)


def test_a_late_cell_that_widens_a_columns_type_loses_nothing(tmp_path):
    lines = [f"{row % 2},{row % 7},{row % 5}" for row in range(60_000)] + ["1,2.5,x"]
    (path := tmp_path / "x.csv").write_text("\n".join(["y,s,user", *lines]))
    arguments = {"metrics": ["auc", "mrr"], "y_true": "y", "y_pred": "s", "group": "user"}
    streamed = mc.evaluate(path, **arguments, memory_limit="1MB")
    assert_same_table(streamed, mc.evaluate(pd.read_csv(path, dtype={"user": str}), **arguments))


def test_a_folder_of_partitions_streams(tmp_path):
    frame = clicks(900)
    pq.write_to_dataset(pa.Table.from_pandas(frame), tmp_path, ["day"], row_group_size=100)
    streamed = mc.evaluate(tmp_path, ["auc", "brier"], **CLICKS, by="day", memory_limit=TINY)
    assert_same_table(streamed, mc.evaluate(frame, ["auc", "brier"], **CLICKS, by="day"))


def test_what_needs_all_rows_loads_them_if_they_fit_and_otherwise_says_so(saved):
    frame = clicks(300)
    calls = {
        "bootstrap of ap": lambda data, **k: mc.compare(
            data, {"ap": "average_precision"}, **CLICKS, **k
        ),
        "silhouette": lambda data, **k: mc.evaluate(
            data, "silhouette", y_true=["a", "b"], y_pred="day", **k
        ),
    }
    for subject, call in calls.items():
        assert call(saved(frame)).to_dicts() == call(frame).to_dicts()
        with pytest.raises(MemoryError, match=f"{subject} needs all rows in memory.*memory_limit"):
            call(saved(frame), memory_limit="1kB")


def test_too_many_slices_are_refused_before_the_rest_is_read(saved, monkeypatch):
    monkeypatch.setattr(slices, "MOST_SLICES", 200)
    frame = clicks(2000).assign(day=np.arange(2000))
    with pytest.raises(ValueError, match=r"by=\['day'\] makes more than 200 slices"):
        mc.evaluate(frame, "auc", **CLICKS, by="day")
    frame.loc[1999, "a"] = np.nan
    with pytest.raises(ValueError, match="more than 200 slices"):
        mc.evaluate(saved(frame), "auc", **CLICKS, by="day", memory_limit=TINY)


def test_spill_files_are_gone_after_a_result_and_after_an_error(saved, tmp_path, monkeypatch):
    (folder := tmp_path / "spill").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    written, write = [], Spill.write
    monkeypatch.setattr(Spill, "write", lambda *given: written.append(1) or write(*given))
    frame = clicks(900)
    mc.evaluate(saved(frame), ["auc", "map"], **CLICKS, group="user", memory_limit=TINY)
    frame.loc[899, "a"] = np.nan
    with pytest.raises(ValueError, match="missing"):
        mc.evaluate(saved(frame), ["auc", "map"], **CLICKS, group="user", memory_limit=TINY)
    assert written
    assert os.listdir(folder) == []


def test_a_bad_memory_limit_is_refused_for_any_data():
    with pytest.raises(ValueError, match="memory_limit is 'lots'"):
        mc.evaluate(clicks(10), "auc", **CLICKS, memory_limit="lots")
