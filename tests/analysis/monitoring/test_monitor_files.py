import functools
import json
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from monitor_cases import assert_same, loans

import metricore as mc
from metricore._sources.files import source
from metricore._sources.files.source import FileSource
from metricore._statistics.store.spill import Spill

OPTIONS = {"by": "month", "y_pred": "score", "y_true": "bad", "flags": "approved"}


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(
        FileSource, "batches", functools.partialmethod(FileSource.batches, batch_bytes=4096)
    )


def write(data, path):
    if path.suffix == ".csv":
        pd.DataFrame(data).to_csv(path, index=False)
    else:
        pq.write_table(pa.table(data), path, row_group_size=100)
    return path


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_streamed_files_give_the_result_of_memory(tmp_path, suffix, is_sorted):
    before, data = loans(seed=1), loans(2000)
    data["month"] = sorted(data["month"], reverse=True) if is_sorted else data["month"]
    data["region"][1500] = data["insured"][1900] = "new"
    expected = mc.monitor(data, before, **OPTIONS)
    path, baseline = (
        write(data, tmp_path / f"now.{suffix}"),
        write(before, tmp_path / f"then.{suffix}"),
    )
    assert mc.Baseline.fit(baseline) == mc.Baseline.fit(before)
    mc.Baseline.fit(baseline).save(tmp_path / "then.json")
    for given in (before, baseline, tmp_path / "then.json"):
        result = mc.monitor(path, given, **OPTIONS)
        assert_same(result, expected)
        assert set(result.notes) >= set(expected.notes)


@pytest.mark.usefixtures("small_batches")
def test_labelled_rows_go_to_disk_beyond_the_limit_and_are_cleared_away(tmp_path, monkeypatch):
    data, writes, write_to_disk = loans(2000), [], Spill.write
    data["bad"] = [{0: "good", 1: "bad"}.get(label) for label in data["bad"]]
    (folder := tmp_path / "spill").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(Spill, "write", lambda *given: writes.append(1) or write_to_disk(*given))
    path = write(data, tmp_path / "loans.parquet")
    result = mc.monitor(path, data, memory_limit=10_000, pos_label="bad", **OPTIONS)
    assert len(writes) > 1
    assert not list(folder.iterdir())
    assert_same(result, mc.monitor(data, data, pos_label="bad", **OPTIONS))


@pytest.mark.usefixtures("small_batches")
def test_integers_may_turn_to_decimals_late(tmp_path):
    path = tmp_path / "late.csv"
    path.write_text("month,score\n" + "1,2\n" * 99_999 + "1,2.5\n")
    result = mc.monitor(path, {"score": [1, 2]}, by="month", y_pred="score")
    assert (result.series("", "calls"), result.series("score", "max")) == ([100_000], [2.5])


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(
    ("column", "cell"),
    [("approved", 7), ("approved", "maybe"), ("income", "lots"), ("bad", "open")],
)
def test_a_bad_cell_is_found_by_its_line(tmp_path, column, cell):
    data = loans(2000) | {"approved": [1] * 2000}
    data[column][1800] = cell
    with pytest.raises(ValueError, match=r"(?i)line 1,?802") as caught:
        mc.monitor(write(data, tmp_path / "bad.csv"), loans(), **OPTIONS)
    assert column in str(caught.value)


def test_the_partitions_of_a_dask_frame_give_the_result_of_memory():
    dask_frames = pytest.importorskip("dask.dataframe")
    frame = pd.DataFrame(loans()).convert_dtypes().assign(row=range(600))
    parts = dask_frames.from_pandas(frame, npartitions=5)
    later = [rows[rows["row"] >= 200] for rows in (parts, frame)]  # The first partition is empty.
    assert_same(mc.monitor(later[0], parts, **OPTIONS), mc.monitor(later[1], frame, **OPTIONS))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_large_baseline_is_loaded_a_column_at_a_time(tmp_path, monkeypatch, suffix):
    loaded, load = [], FileSource.load
    monkeypatch.setattr(source, "LOADED_BYTES", 1)
    monkeypatch.setattr(FileSource, "load", lambda s, n, **k: loaded.append(n) or load(s, n, **k))
    assert mc.Baseline.fit(write(loans(), tmp_path / f"x.{suffix}")) == mc.Baseline.fit(loans())
    assert loaded == [[name] for name in loans()]


def psi_of(values, baseline):
    data = {"month": [1] * len(values), "score": [0.5] * len(values), "x": values}
    return mc.monitor(data, baseline, by="month", y_pred="score").series("x", "psi")[0]


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (["New York", "Köln"], ["New\xa0York ", "Ko\u0308ln"]),
        (["New\u202fYork", " Ko\u0308ln"], ["New  York", "Köln"]),
        (["yes", "no"], ["Y", "N"]),
        (["Y", "N"], ["TRUE", "FALSE"]),
        (["Yes", "No"], [1, 0]),
    ],
)
def test_another_spelling_of_a_category_is_no_drift(then, now, tmp_path):
    path, rows = tmp_path / "then.json", [now[0], *now]
    mc.Baseline.fit({"score": [0.5] * 3, "x": [then[0], *then]}).save(path)
    assert psi_of(rows, path) == 0
    content = json.loads(path.read_text("utf-8"))
    content["variables"][1] |= {"categories": then, "counts": [2, 1]}  # As an editor may save it.
    path.write_text(json.dumps(content))
    assert psi_of(rows, path) == 0


@pytest.mark.parametrize(("then", "now"), [("aB", "AB"), ("NY", "NT"), ("NYS", "0YS")])
def test_another_category_is_drift(then, now):
    assert psi_of(list(now), {"score": [0.5] * len(then), "x": list(then)}) > 1


def test_a_watched_column_of_dates_does_not_drift_from_itself(tmp_path):
    path = tmp_path / "x.csv"
    path.write_text("month,score,x\n1,0.5,13/01/2024\n1,0.5,01/02/2024\n")
    result = mc.monitor(path, path, by="month", y_pred="score", variables="x")
    assert result.series("x", "psi") == [0]
    assert result.methods[:2] == ["The data comes from x.csv.", "The baseline comes from x.csv."]


def test_a_variable_whose_drift_cannot_show_is_not_called_steady(tmp_path):
    then = {"score": [0.5] * 400, "x": [f"{n}.5" for n in range(200)] * 2}
    now = then | {"month": [1] * 400, "x": ["999.5"] * 400}
    mc.Baseline.fit(then).save(path := tmp_path / "then.json")
    content = json.loads(path.read_text()) | {"version": 1}
    content["variables"][1]["other"] = 400  # The one bin that version 1 had for rare categories.
    path.write_text(json.dumps(content))
    for baseline, level in ((path, "warning"), (then, "alert")):
        findings = mc.monitor(now, baseline, by="month", y_pred="score").findings
        assert [found.level for found in findings if "'x'" in found.text] == [level]


@pytest.mark.parametrize("pile", [0.1, 0.7])  # In float32, one is rounded up and the other down.
@pytest.mark.parametrize("copies", [1, 3])
def test_a_change_of_float_type_moves_no_row_across_an_edge(pile, copies):
    wide = np.array([0.01, 0.05, *[pile] * copies, 0.8, 0.9])
    forms = wide, wide.astype("f4"), wide.astype("f4").astype("f8")
    assert {mc.monitoring.psi(then, now, bins=4) for then in forms for now in forms} == {0}


def test_headers_may_be_spelled_in_another_way(tmp_path):
    data = loans()
    path = write(
        {f" {name.upper()}": values for name, values in data.items()}, tmp_path / "loud.csv"
    )
    assert_same(mc.monitor(path, data, **OPTIONS), mc.monitor(data, data, **OPTIONS))


def test_the_examples_planted_drift_is_flagged_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["scored_loans.py", str(tmp_path)])
    runpy.run_path(str(Path(__file__).parents[3] / "examples/scored_loans.py"), run_name="__main__")
    options = OPTIONS | {"by": "date", "period": "month"}
    result = mc.monitor(tmp_path / "loans.csv", tmp_path / "baseline.csv", **options)

    planted = {
        "channel": "2025-07",
        "utilisation": "2025-07",
        "score": "2025-07",
        "income": "2025-10",
    }
    flagged = [row for row in result.to_dicts() if row["flag"]]
    assert all(row["date"] >= planted[row["variable"]] for row in flagged)
    assert {row["variable"] for row in flagged if row["date"] == "2025-10"} == set(planted)
    alerts = {found.variable: found.text for found in result.findings if found.level == "alert"}
    assert set(alerts) == set(planted)
    assert "'partner'" in alerts["channel"]
    assert "from 2025-10 on" in alerts["income"]
    assert "Missing values" in alerts["income"]
    assert len(result.periods) == 12
    assert len(result.variables) == 7


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_each_partition_on_dask_is_computed_once(is_shuffled):
    dd, computed = pytest.importorskip("dask.dataframe"), []
    frame = pd.DataFrame({"month": np.arange(900) // 300, "score": np.arange(900) % 97 / 97})
    frame["bad"] = np.arange(900) * 7 % 89 / 89 < frame["score"]

    def noting(part):
        computed.append(part.index[0])
        return part

    lazy = dd.from_pandas(frame, 3).map_partitions(noting, meta=frame.iloc[:0])
    lazy = lazy.shuffle("score", shuffle_method="tasks") if is_shuffled else lazy
    roles = {"by": "month", "y_true": "bad", "y_pred": "score", "metrics": ["best_f1"]}
    found, expected = (mc.monitor(data, frame, **roles) for data in (lazy, frame))
    assert sorted(computed) == [0, 300, 600]
    assert found["value"] == pytest.approx(expected["value"])
