"""One table, from every source and on every executor."""

import functools
import json

import dask
import deltalake
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from large_data_cases import CLICKS, assert_same_table, clicks, in_partitions, partitioned

import metricore as mc
from spark_sessions import ON_SPARK

pytestmark = pytest.mark.usefixtures("small_partitions")

SEEDS = 10


@functools.cache
def drawn(seed):
    """A table, where it is cut into parts, and a call to make on it."""
    rng = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    rows = int(rng.integers(300, 900))
    frame = clicks(rows, seed, slices=one_of(3, 40)).astype({"b": float})
    frame = frame.sort_values(one_of("click", "a", "user"), kind="stable", ignore_index=True)
    missing = one_of("raise", "drop", "keep")
    if missing != "raise":
        frame.loc[rng.random(rows) < 0.1, "site"] = None
    arguments = {
        **CLICKS,
        "by": one_of(None, "day", ["site", "day"], mc.cube("site", "day"), mc.rollup("site")),
        "group": one_of("name", ["user", "day"]),
        "sample_weight": one_of(None, "weight"),
        "min_rows": one_of(None, 9),
        "missing": missing,
    }
    metrics = ["auc", "log_loss", "recall", "ndcg@3"]
    call, more = [
        (mc.compare, {"metrics": metrics, "cluster": one_of(None, "user")}),
        (mc.evaluate, {"metrics": [*metrics, "average_precision", "median_absolute_error", "r2"]}),
        (mc.evaluate, {"metrics": metrics, "confidence": 0.9}),
        (mc.compare, {"metrics": ["mcc", "rmse"], "group": None, "resamples": 60}),
    ][seed % 4]
    if seed >= 8:
        frame["day"] = np.datetime_as_string(
            np.datetime64("2025-03-30") + np.timedelta64(9, "D") * frame["day"].to_numpy()
        )
        more |= {"by": mc.cube("site", "day"), "period": "quarter", "direction": {"b": "lower"}}
        more |= {"metrics": ["auc", "recall", "dcg(k=3)"], "threshold": {"a": 0.5, "b": 0.3}}
    cuts = np.sort(rng.integers(0, rows, 3)).tolist()
    return pa.Table.from_pandas(frame), [cuts[0], *cuts], call, arguments | more


def pieces(table, cuts):
    return [table[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(table)], strict=True)]


def parquet(table, cuts, folder):
    for number, piece in enumerate(pieces(table, cuts)):
        pq.write_table(piece, folder / f"{number}.parquet", row_group_size=64)
    return folder


def csv(table, cuts, folder):
    table.to_pandas().to_csv(folder / "rows.csv", index=False)
    return folder / "rows.csv"


def json_lines(table, cuts, folder):
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, table.to_pylist())))
    return folder / "rows.jsonl"


def delta(table, cuts, folder):
    deltalake.write_deltalake(folder, table[:9])
    deltalake.write_deltalake(folder, table, mode="overwrite")
    return folder


LOCAL = {
    "pandas": lambda table, *_: table.to_pandas(),
    "polars": lambda table, *_: pl.from_arrow(table),
    "Parquet": parquet,
    "CSV": csv,
    "JSON Lines": json_lines,
    "Delta": delta,
    "LazyFrame": lambda *given: pl.scan_parquet(parquet(*given)),
    "DuckDB": lambda *given: duckdb.connect().read_parquet(f"{parquet(*given)}/*"),
    "Dataset": lambda *given: ds.dataset(parquet(*given)),
    "reader": lambda table, *_: table.to_reader(50),
    "frames": lambda table, cuts, _: (piece.to_pandas() for piece in pieces(table, cuts)),
    "dicts": lambda table, cuts, _: [piece.to_pydict() for piece in pieces(table, cuts)],
}


@functools.cache
def in_memory(seed):
    table, _, call, arguments = drawn(seed)
    return call(table, **arguments)


def check(source, seed, folder, **more):
    table, cuts, call, arguments = drawn(seed)
    found, expected = call(source(table, cuts, folder), **arguments, **more), in_memory(seed)
    assert_same_table(found, expected)
    if "value" in expected.columns and arguments["sample_weight"] is None:
        is_auc = expected["metric"] == "auc"
        np.testing.assert_array_equal(found["value"][is_auc], expected["value"][is_auc])


@pytest.mark.sampled
@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("source", LOCAL)
def test_in_this_process(source, seed, tmp_path):
    check(LOCAL[source], seed, tmp_path, memory_limit=None if seed // 4 % 2 else 100)


@pytest.mark.sampled(traits=lambda seed: (seed // 4, seed % 4))
@pytest.mark.parametrize("seed", range(SEEDS))
def test_on_dask(seed, tmp_path, client):
    with dask.config.set(scheduler=client if seed < 4 else "synchronous"):
        check(lambda table, cuts, _: partitioned(table.to_pandas(), cuts), seed, tmp_path)


@pytest.mark.servers
@pytest.mark.parametrize("seed", range(4))
def test_from_an_object_store(seed, s3_server):
    def source(*given):
        return parquet(*given) and s3_server.url("")

    check(source, seed, s3_server.folder, memory_limit=100)


class TestOnSpark:
    pytestmark = ON_SPARK

    @pytest.mark.parametrize(
        ("session", "seed"),
        [("spark", 2), ("spark", 3), ("spark_connect", 0), ("spark_connect", 1), ("spark", 8)],
    )
    def test_on_spark(self, session, seed, tmp_path, request):
        def source(table, cuts, _):
            return in_partitions(request.getfixturevalue(session), table.to_pandas(), cuts)

        check(source, seed, tmp_path)
