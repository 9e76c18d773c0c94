"""Parquet and Arrow files, and the paths, globs and folders that lead to files."""

import datetime as dt
import decimal
import io
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import metricore as mc
from metricore._sources.files import open_if_files
from metricore._sources.opening import open_source

ROWS = np.arange(5000)
TABLE = pa.table({"y": ROWS % 2, "score": ROWS / 7, "city": np.array(["a", "b"])[ROWS % 2]})


def write_ipc(new, compression=None):
    def write(table, path):
        options = pa.ipc.IpcWriteOptions(compression=compression)
        with new(path, table.schema, options=options) as writer:
            writer.write_table(table, max_chunksize=1500)

    return write


WRITERS = {
    "one row group": pq.write_table,
    "many row groups": lambda table, path: pq.write_table(table, path, row_group_size=100),
    "Arrow file": write_ipc(pa.ipc.new_file),
    "Feather": write_ipc(pa.ipc.new_file, "lz4"),
    "Arrow stream": write_ipc(pa.ipc.new_stream),
    "CSV": pyarrow.csv.write_csv,
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def load(data, name, kind="any"):
    return open_source(data).load([name], kinds={name: kind})[name].to_pylist()


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("batch_bytes", [4096, 1 << 24])
def test_batches_hold_every_row_in_order_within_their_size(writer, batch_bytes):
    WRITERS[writer](TABLE, "data")
    source = open_source(Path("data"))
    batches = list(source.batches(["score", "y"], batch_bytes=batch_bytes))
    assert source.names == ["y", "score", "city"]
    assert pa.concat_tables(batches).equals(TABLE.select(["score", "y"]))
    assert all(0 < 16 * len(batch) <= 1.5 * batch_bytes for batch in batches)
    assert source.estimated_bytes(["score", "y"]) == pytest.approx(16 * len(TABLE), rel=0.01)


@pytest.mark.parametrize("writer", [name for name in WRITERS if name != "CSV"])
def test_a_cut_file_is_refused_by_name(writer):
    WRITERS[writer](TABLE, "data")
    Path("data").write_bytes(Path("data").read_bytes()[:-999])
    with pytest.raises(ValueError, match="data cannot be read, and may be cut or damaged"):
        load("data", "score")


def test_reading_ahead_is_bounded_and_ends_with_the_reader():
    pq.write_table(pa.table({"x": np.arange(2e6)}), "x.parquet", use_dictionary=False)
    before, peak = pa.total_allocated_bytes(), 0
    batches = open_source("x.parquet").batches(["x"], batch_bytes=1 << 16)
    for _ in zip(range(200), batches, strict=False):
        peak = max(peak, pa.total_allocated_bytes() - before)
    batches.close()
    assert peak < 6e6  # Of 16e6. Pages and the file's buffer are about 1e6 each.
    assert not [thread for thread in threading.enumerate() if "metricore-" in thread.name]


@pytest.mark.parametrize("data", ["d", "d/**/*.parquet", "d/*", ["d/a.parquet", Path("d/b")]])
def test_folders_globs_and_lists(data):
    save("d/a.parquet", x=[1, 2])
    save("d/b/c.parquet", x=[3])
    save("d/b/_temporary/c.parquet", x=[9])
    Path("d/_SUCCESS").touch()
    Path("d/b/README.md").touch()
    assert load(data, "x") == [1, 2, 3]
    assert open_source(data).locate(2) == "row 0 of d/b/c.parquet"


def test_a_name_with_brackets_is_no_glob():
    save("x[1].parquet", x=[1])
    assert load("x[1].parquet", "x") == [1]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_hive_partitions_are_columns(suffix):
    for folder in (
        "n=10/day=2025-01-02/id=007/k=a%2Fb",
        "n=9/day=2025-01-03/id=7/k=__HIVE_DEFAULT_PARTITION__",
    ):
        Path("d", folder).mkdir(parents=True)
        write = pq.write_table if suffix == "parquet" else pyarrow.csv.write_csv
        write(pa.table({"x": [1, 2]}), f"d/{folder}/part.{suffix}")
    for data in ("d", f"d/*/*/*/*/*.{suffix}"):
        assert load(data, "n", "key") == [10, 10, 9, 9]
        assert load(data, "day", "key")[0] == dt.date(2025, 1, 2)
        assert load(data, "id", "key") == ["007", "007", "7", "7"]
        assert load(data, "k", "key") == ["a/b", "a/b", None, None]


def test_partitions_that_are_listed_one_by_one_keep_their_values():
    save("d/n=1/x.parquet", x=[1])
    save("d/n=2/x.parquet", x=[2])
    assert load(["d/n=1", "d/n=2/x.parquet"], "n") == [1, 2]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([1], pa.int8()), pa.array([2**40])),
        (pa.array([2**40 + 1]), pa.array([0.5], pa.float32())),
        (pa.array([None]), pa.array([0.5])),
        (pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string())),
    ],
)
def test_files_of_different_types_get_one_that_holds_both(first, second):
    save("a.parquet", x=first, other=[1])
    save("b.parquet", X=second)
    assert load(".", "x") == first.to_pylist() + second.to_pylist()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"x": ["a"]}, "'x' is int64 in ./a.parquet and string in ./b.parquet"),
        ({"x": [0.5]}, "'x' of ./a.parquet cannot be read as double without loss"),
        ({"y": [1]}, "b.parquet has no column 'x'"),
    ],
)
def test_files_that_do_not_go_together_are_named(second, message):
    save("a.parquet", x=[2**53 + 1])
    save("b.parquet", **second)
    with pytest.raises(ValueError, match=message):
        load(".", "x")


def test_decimals_become_the_nearest_floats():
    texts = [f"0.{n:04}" for n in range(1, 2000)]
    save("x.parquet", x=list(map(decimal.Decimal, texts)))
    assert load("x.parquet", "x") == list(map(float, texts))


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        ("no.parquet", FileNotFoundError, "no.parquet"),
        ("*.arrow", FileNotFoundError, "No Parquet, Arrow, CSV.* file"),
        ("file:///a.parquet", FileNotFoundError, "/a.parquet"),
        (["a.parquet", "*.parquet"], ValueError, "a.parquet twice"),
        (".", ValueError, "mixes"),
    ],
)
def test_a_bad_path_is_refused(data, error, message):
    save("a.parquet", x=[1])
    Path("b.csv").write_text("x\n1\n")
    with pytest.raises(error, match=message):
        open_source(data)


@pytest.mark.parametrize("data", [TABLE, {"x": [1]}, [], [1, 2], None])
def test_a_table_is_no_source(data):
    assert open_if_files(data) is None


@pytest.mark.parametrize("is_terminal", [False, True])
def test_only_a_terminal_gets_a_progress_bar(is_terminal, monkeypatch):
    class Screen(io.StringIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", screen := Screen())
    pq.write_table(TABLE, "x.parquet")
    mc.evaluate("x.parquet", "auc", y_true="y", y_pred="score")
    assert ("100%" in screen.getvalue()) if is_terminal else screen.getvalue() == ""
