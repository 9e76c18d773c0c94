"""Tables that are read once. `test_every_source` has the usual cases."""

import gc
import io
import tempfile
import weakref

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from large_data_cases import CLICKS, assert_same_table, clicks, in_pieces
from sklearn.metrics import log_loss

import metricore as mc
from processes import open_files_in

pytestmark = pytest.mark.usefixtures("small_partitions")

METRICS = ["auc", "log_loss"]
each_need = pytest.mark.parametrize("more", [{}, {"memory_limit": 100}, {"confidence": 0.9}])


def check(stream, table, metrics=METRICS, **arguments):
    arguments = CLICKS | arguments
    assert_same_table(*(mc.evaluate(data, metrics, **arguments) for data in (stream, table)))


@each_need
@pytest.mark.parametrize(
    "container", [dict, pa.table, pl.DataFrame, lambda d: pd.DataFrame(d, copy=False)]
)
def test_a_generator_may_fill_the_same_arrays_again(container, more):
    frame = clicks(600)[["click", "a", "b"]]
    reused = {name: np.empty(50, column.dtype) for name, column in frame.items()}

    def tables():
        for piece in in_pieces(frame, 50):
            for name, array in reused.items():
                array[:] = piece[name]
            yield container(reused)

    check(tables(), frame, **more)


@each_need
def test_tables_may_differ_in_library_size_type_and_order_of_columns(more):
    frame = clicks(900)
    frame.loc[:99, "a"] = frame["a"][:100].round()
    tables = [
        frame[:100].astype({"a": int}),
        frame[:0],
        pa.Table.from_pandas(frame[100:101]),
        pl.DataFrame(frame[101:300].iloc[:, ::-1]),
        frame[300:400].astype({"site": "category"}).to_dict("series"),
        frame[400:].to_dict("list"),
    ]
    check(tables, frame, ["auc", "brier"], by="site", **more)


def test_the_order_of_categories_is_kept():
    frame = clicks(300).astype({"site": pd.CategoricalDtype(["web", "app"])})
    for stream in (in_pieces(frame, 70), pa.Table.from_pandas(frame).to_reader(70)):
        assert mc.evaluate(stream, "auc", **CLICKS, by="site")["site"][0] == "web"


def test_no_table_is_kept_once_the_next_but_one_is_asked_for():
    seen = []

    def tables():
        for seed in range(20):
            if any(table() is not None for table in seen[:-1]):
                gc.collect()
            assert all(table() is None for table in seen[:-1])
            seen.append(weakref.ref(table := clicks(500, seed)))
            yield table

    assert mc.evaluate(tables(), "log_loss", **CLICKS)["rows"][0] == 10_000


def test_only_the_columns_in_use_are_computed(tmp_path):
    frame = clicks(200)
    check(pl.DataFrame(frame).lazy().with_columns(bad=pl.col("name").cast(int)), frame)
    check(duckdb.from_df(frame).select("*, CAST(name AS INTEGER) AS bad"), frame)
    pq.write_table(table := pa.Table.from_pandas(frame), tmp_path / "rows.parquet")
    misread = table.schema.set(table.schema.get_field_index("name"), pa.field("name", pa.int8()))
    check(ds.dataset(tmp_path, schema=misread), frame)


def test_the_filters_of_the_source_apply():
    frame = clicks(400)
    dataset, is_app = ds.dataset(pa.Table.from_pandas(frame)), ds.field("site") == "app"
    for stream in (dataset.filter(is_app), dataset.scanner(filter=is_app)):
        check(stream, frame[frame["site"] == "app"])


def test_any_object_that_exports_a_stream_will_do():
    class Exporter:
        def __arrow_c_stream__(self, requested_schema=None):
            return pa.Table.from_pandas(clicks(300)).to_reader(40).__arrow_c_stream__()

    check(Exporter(), clicks(300))


def test_odd_names_and_those_that_a_join_leaves_twice_are_columns_like_any():
    lazy = pl.LazyFrame({"*": [0, 1, 1], "^p.*$": [1.0, 2.0, 0.0], "p": [0.0] * 3})
    assert mc.evaluate(lazy, "auc", y_true="*", y_pred="^p.*$")["value"][0] == 0.5
    joined = duckdb.sql('SELECT i % 2 AS "a.b", i AS s, i AS s, -i AS t, i AS t FROM range(4) r(i)')
    assert mc.evaluate(joined, "auc", y_true="a.b", y_pred="s")["value"][0] == 0.75
    with pytest.raises(ValueError, match="2 such columns, which differ"):
        mc.evaluate(joined, "auc", y_true="a.b", y_pred="t")


def test_monitor_takes_streams_as_data_and_as_its_baseline():
    frame, roles = clicks(900), {"by": "day", "y_true": "click", "y_pred": "a"}
    expected = mc.monitor(frame, baseline=frame, **roles)
    for baseline in (in_pieces(frame, 99), mc.Baseline.fit(in_pieces(frame, 99))):
        found = mc.monitor(
            in_pieces(frame, 70), baseline=baseline, **roles, variables=expected.variables
        )
        np.testing.assert_allclose(found["value"], expected["value"], rtol=1e-12)
        assert found.reference.to_dicts() == expected.reference.to_dicts()


def test_a_metric_that_needs_all_rows_loads_a_stream_that_fits():
    frame, roles = clicks(300), {"y_true": ["a", "b"], "y_pred": "day"}
    check(in_pieces(frame, 70), frame, "silhouette", **roles)
    with pytest.raises(MemoryError, match="silhouette needs all rows"):
        mc.evaluate(in_pieces(frame, 70), "silhouette", **roles, memory_limit=999)


def failing_generator():
    yield from in_pieces(clicks(3000), 100)
    raise ConnectionResetError("It broke midway.")


def failing_reader():
    schema = pa.Schema.from_pandas(clicks(9), preserve_index=False)
    batches = (pa.RecordBatch.from_pandas(piece, schema) for piece in failing_generator())
    return pa.RecordBatchReader.from_batches(schema, batches)


def failing_query():
    score = "if(i < 300000, i / 1e6, error('It broke midway.'))"
    return duckdb.connect().sql(f"SELECT i % 2 click, {score} a, 0.5 b FROM range(400000) r(i)")


def failing_lazy_frame():
    rows = pl.LazyFrame({"click": [0, 1] * 5000, "a": ["0.5"] * 9999 + ["It broke midway."]})
    return rows.with_columns(pl.col("a").cast(float), b=0.5)


@pytest.mark.parametrize(
    ("stream", "error"),
    [
        (failing_generator, ConnectionResetError),
        (failing_reader, ConnectionResetError),
        (failing_query, (duckdb.Error, OSError)),
        (failing_lazy_frame, pl.exceptions.InvalidOperationError),
    ],
)
def test_a_source_that_fails_midway_gives_its_error_and_leaves_no_file(
    stream, error, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    limit = 1e6 if stream is failing_query else 2e4
    with pytest.raises(error, match="It broke midway") as raised:
        mc.evaluate(stream(), METRICS, **CLICKS, memory_limit=limit)
    assert raised.traceback  # It still holds every frame.
    assert not open_files_in(tmp_path)


def test_bad_streams_are_refused_with_the_cause():
    frame = clicks(300)
    used = pa.Table.from_pandas(frame).to_reader()
    used.read_all()
    with_nan = frame.assign(a=np.where(np.arange(300) == 234, np.nan, 0.5))
    for data, message in [
        (iter([]), "data is empty.*only once"),
        (used, "data is empty.*only once"),
        ([[0, 1], [1, 0]], "gives items of type list"),
        (frame.to_dict("records"), "Pass one value per row"),
        (frame["a"], "of type Series"),
        ([frame, frame.drop(columns="b")], r"(?s)no such column.*table 1 of the stream"),
        ([frame, {"click": [0], "a": [1], "b": [1, 2]}], "differ in length"),
        (in_pieces(with_nan, 50), "at row 234"),
    ]:
        with pytest.raises(ValueError, match=message):
            mc.evaluate(data, METRICS, **CLICKS)


def test_a_bad_argument_or_name_leaves_a_stream_unread():
    reader = pa.Table.from_pandas(clicks(300)).to_reader(50)
    for bad in ({"by": "dya"}, {"confidence": 95}, {"memory_limit": "lots"}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            mc.evaluate(reader, METRICS, **CLICKS, **bad)
    check(reader, clicks(300))


@each_need
@pytest.mark.parametrize("role", ["group", "cluster", "by"])
def test_a_column_of_numbers_and_then_of_text_is_refused(role, more):
    text = "y,a,g\n1,.9,1\n1,.2,2\n0,.5,\n0,.5,1\n0,.5,\n0,.5,x\n"
    refused = pytest.raises(ValueError, match="'g' has text values, and in earlier tables numeric")
    with pd.read_csv(io.StringIO(text), chunksize=2) as chunks, refused:
        mc.evaluate(chunks, "mae", y_true="y", y_pred="a", **{role: "g"}, **more, missing="drop")


@pytest.mark.parametrize("kind", "Mm")
def test_times_are_the_same_ids_in_any_unit(kind):
    frame = clicks(400)
    days = frame["user"].to_numpy().astype(f"{kind}8[D]")
    tables = [
        {**frame[at : at + 100], "user": days[at : at + 100].astype(f"{kind}8[{unit}]")}
        for at, unit in zip(range(0, 400, 100), ["ns", "us", "s", "D"], strict=True)
    ]
    check(tables, frame, "ndcg@3", group="user")


@each_need
@pytest.mark.parametrize("library", [pd, pl])
def test_a_model_that_is_a_data_frame_is_matched_to_the_classes_by_its_names(library, more):
    frame = clicks(400)
    y, p = frame["click"].map({0: "cat", 1: "dog"}).to_numpy(str), frame["a"].to_numpy()
    both = library.DataFrame({"p_dog": p, "p_cat": 1 - p})
    tables = [{"y": y[at : at + 100], "p": both[at : at + 100]} for at in range(0, 400, 100)]
    found = mc.evaluate(tables, "log_loss", y_true="y", y_pred="p", **more)
    assert found["value"][0] == pytest.approx(log_loss(frame["click"], p), rel=1e-12)


def test_such_names_must_not_change():
    both = pd.DataFrame({"p_dog": [0.75] * 300, "p_cat": 0.25})
    tables = [{"y": ["dog", "cat"] * 150, "p": own} for own in (both, both.iloc[:, ::-1])]
    with pytest.raises(ValueError, match="Pass the same names, in the same order"):
        mc.evaluate(tables, "log_loss", y_true="y", y_pred="p", memory_limit=100)


@pytest.mark.parametrize("role", ["group", "cluster"])
def test_a_bad_id_is_named_by_its_role(role):
    frame = clicks(400).assign(user=np.r_[np.arange(399) // 4, np.inf])
    metric = "group_auc" if role == "group" else "log_loss"
    options = {role: "user", "confidence": 0.9, "memory_limit": 100}
    with pytest.raises(mc.InputError, match=rf"^{role} has .*1 infinite value, at row 399\."):
        mc.evaluate(in_pieces(frame, 100), metric, **CLICKS, **options)
