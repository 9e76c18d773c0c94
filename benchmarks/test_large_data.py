"""Files, streams and Dask, at 1e8 rows. It needs 3 GB of disk; LARGE_DATA_ROWS scales it down."""

from __future__ import annotations

import collections
import functools
import multiprocessing
import os
import shutil
import time
from pathlib import Path

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from distributed import Client, LocalCluster

import metricore as mc
from harness import (
    OURS,
    Case,
    Floor,
    each_contender,
    kibibytes,
    record_figure,
    scratch_folder,
    time_and_check,
)

ROWS = int(float(os.environ.get("LARGE_DATA_ROWS", "1e8")))
ROWS_PER_FILE = ROWS // 40
METRICS = ["roc_auc", "average_precision", "log_loss"]
COLUMNS = {"y_true": "click", "y_pred": "score"}
IN_MEMORY = "reading the columns, then ours in memory"
DRAINED = "draining the stream, and ours in memory"
# On a virtual machine, a call that gets pages which the host has taken back takes twice as long.
ROUNDS = 15

# Equal scores are collapsed first, which is quicker than ranking every row.
RANK_SUM = """
WITH ties AS (
  SELECT score, sum(click) AS positives, count(*) AS size FROM read_parquet(?) GROUP BY score
), ranked AS (
  SELECT positives, size,
         sum(size) OVER (ORDER BY score ROWS UNBOUNDED PRECEDING) - (size - 1) / 2 AS mid_rank
  FROM ties
)
SELECT (sum(positives * mid_rank) - sum(positives) * (sum(positives) + 1) / 2)
       / (sum(positives) * (sum(size) - sum(positives)))
FROM ranked
"""


def label(rows):
    return f"{rows:.0e}".replace("+0", "")


@functools.cache
def click_files():
    """With a third column, which nobody should read."""
    folder = scratch_folder()
    if shutil.disk_usage(folder).free < 20 * ROWS:
        pytest.skip("the disk is short: set LARGE_DATA_ROWS lower")
    rng, paths = np.random.default_rng(0), []
    for number in range(ROWS // ROWS_PER_FILE):
        score = 1 / (1 + np.exp(2 - 1.2 * rng.standard_normal(ROWS_PER_FILE, np.float32)))
        click = (rng.random(ROWS_PER_FILE, np.float32) < score).astype(np.int8)
        day = np.full(ROWS_PER_FILE, number)
        paths.append(str(folder / f"{number:03}.parquet"))
        pq.write_table(pa.table({"day": day, "click": click, "score": score}), paths[-1])
    return paths


def in_memory(paths):
    table = pq.read_table(paths, columns=[*COLUMNS.values()])
    return mc.evaluate(table, METRICS, **COLUMNS)["value"]


def streamed(paths):
    """The limit is 1 GB at full size."""
    return mc.evaluate(paths, METRICS, **COLUMNS, memory_limit=10 * ROWS)["value"]


def rank_sum(paths):
    with duckdb.connect(config={"temp_directory": str(Path(paths[0]).parent / "duckdb")}) as db:
        return db.execute(RANK_SUM, [paths]).fetchone()[0]


def from_duckdb(paths):
    return duckdb.connect().read_parquet(paths)


def drain_duckdb(paths):
    collections.deque(from_duckdb(paths).select(*COLUMNS.values()).to_arrow_reader(), 0)


def drain_polars(paths):
    collections.deque(pl.scan_parquet(paths).select(*COLUMNS.values()).collect_batches(), 0)


#: For each: how it is opened, and how its two columns are read to the end and dropped.
STREAMS = {
    "a DuckDB relation": (from_duckdb, drain_duckdb),
    "a LazyFrame": (pl.scan_parquet, drain_polars),
}


def stream_case(name, opened, drain):
    def drained_and_in_memory(paths):
        table = pq.read_table(paths, columns=[*COLUMNS.values()]).combine_chunks()
        return lambda: drain(paths) or mc.evaluate(table, METRICS, **COLUMNS)["value"]

    return Case(
        f"AUC, AP and log loss, {label(ROWS)} rows from {name}",
        lambda: (click_files(),),
        in_memory,
        {
            OURS: lambda paths: lambda: mc.evaluate(opened(paths), METRICS, **COLUMNS)["value"],
            DRAINED: drained_and_in_memory,
        },
        [Floor(DRAINED, 1 / 1.5, 1 / 1.1)],
        fewest_rounds=ROUNDS,
    )


def compared(metric, paths, **limit):
    models = {"y_true": "click", "y_pred": ["score", "rival"]}
    table = mc.compare(paths, metric, **models, **limit)
    return tuple(table[name][0] for name in ("difference", "low", "high"))


@functools.cache
def rival_files():
    """A fifth of the rows, with a second model."""
    folder, rng, paths = scratch_folder(), np.random.default_rng(1), []
    for path in click_files()[::5]:
        table = pq.read_table(path)
        rival = table["score"].to_numpy() ** rng.uniform(0.9, 1.1, len(table)).astype(np.float32)
        paths.append(str(folder / Path(path).name))
        pq.write_table(table.append_column("rival", pa.array(rival)), paths[-1])
    return paths


def comparison_case(metric):
    return Case(
        f'compare by {metric}, {label(ROWS // 5)} rows of Parquet, memory_limit="200MB"',
        lambda: (rival_files(),),
        functools.partial(compared, metric),
        {
            OURS: lambda paths: lambda: compared(metric, paths, memory_limit=2 * ROWS),
            IN_MEMORY: lambda paths: lambda: compared(metric, paths),
        },
        rtol=1e-9,
    )


CASES = [
    Case(
        f"AUC, AP and log loss, {label(ROWS)} rows of Parquet, streamed",
        lambda: (click_files(),),
        in_memory,
        {
            OURS: lambda paths: lambda: streamed(paths),
            IN_MEMORY: lambda paths: lambda: in_memory(paths),
        },
        [Floor(IN_MEMORY, 1 / 1.5)],
        fewest_rounds=ROUNDS,
    ),
    Case(
        "the same, beside AUC alone in SQL",
        lambda: (click_files(),),
        lambda paths: in_memory(paths)[0],
        {
            OURS: lambda paths: lambda: streamed(paths)[0],
            "DuckDB": lambda paths: lambda: rank_sum(paths),
        },
        [Floor("DuckDB", 10)],
        fewest_rounds=ROUNDS,
    ),
    *(stream_case(name, *ways) for name, ways in STREAMS.items()),
    *map(comparison_case, ["roc_auc", "log_loss"]),
]


@each_contender(CASES)
def test_files(benchmark, case, contender):
    time_and_check(benchmark, case, contender)


def reset_peak():
    Path("/proc/self/clear_refs").write_text("5")
    return kibibytes("VmRSS")


def megabytes_to_stream(paths, limit):
    """Beyond the libraries, which a first small call loads. Linux only."""
    mc.evaluate(next(pq.ParquetFile(paths[0]).iter_batches(99)), METRICS, **COLUMNS)
    idle = reset_peak()
    mc.evaluate(paths, METRICS, **COLUMNS, memory_limit=limit)
    return (kibibytes("VmHWM") - idle) * 1024 / 1e6


def test_streaming_keeps_near_a_small_limit(benchmark):
    grown = in_fresh_process(megabytes_to_stream, click_files(), "100MB")
    name = f'{label(ROWS)} rows of Parquet, memory_limit="100MB": extra MB of the process'
    record_figure(benchmark, name, benchmark.pedantic(lambda: grown), at_most=240)


def megabytes_for_stream(name, paths, is_scored):
    opened, drain = STREAMS[name]
    mc.evaluate(opened(paths[:1]).limit(99), METRICS, **COLUMNS)
    idle = reset_peak()
    mc.evaluate(opened(paths), METRICS, **COLUMNS, memory_limit="200MB") if is_scored else drain(
        paths
    )
    return (kibibytes("VmHWM") - idle) * 1024 / 1e6


def in_fresh_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        return fresh.apply(function, arguments)


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_keeps_to_the_allowance(benchmark, name):
    """The manual allows for 1.4 times the limit and 100 MB, beyond what the source holds."""
    ours, own = (
        in_fresh_process(megabytes_for_stream, name, click_files(), s) for s in (True, False)
    )
    record_figure(
        benchmark,
        f'{label(ROWS)} rows from {name}, memory_limit="200MB": extra MB beyond draining it',
        benchmark.pedantic(lambda: ours - own),
        at_most=380,
        detail=f"draining takes {own:.0f}",
    )


def megabytes_to_compare(paths):
    compared("roc_auc", next(pq.ParquetFile(paths[0]).iter_batches(999)))
    idle = reset_peak()
    compared("roc_auc", paths, memory_limit="200MB")
    return (kibibytes("VmHWM") - idle) * 1024 / 1e6


def test_a_comparison_keeps_to_the_allowance(benchmark):
    grown = in_fresh_process(megabytes_to_compare, rival_files())
    name = f'compare by roc_auc, {label(ROWS // 5)} rows, memory_limit="200MB": extra MB'
    record_figure(benchmark, name, benchmark.pedantic(lambda: grown), at_most=380)


def wide_file(write, rows=100_000, models=400):
    """Its path, its columns of scores, and the log loss of each."""
    rng = np.random.default_rng(0)
    click, scores = rng.integers(2, size=rows), rng.uniform(0.01, 0.99, (models, rows))
    table = pa.table({"click": click, **{f"m{at}": column for at, column in enumerate(scores)}})
    write(table, path := str(scratch_folder() / "wide"))
    return path, table.column_names[1:], -np.log(np.abs(1 - click - scores)).mean(axis=1)


def megabytes_for_models(path, models, limit):
    mc.evaluate(path, "log_loss", y_true="click", y_pred=models[0])
    idle = reset_peak()
    table = mc.evaluate(path, "log_loss", y_true="click", y_pred=models, memory_limit=limit)
    return table["value"], (kibibytes("VmHWM") - idle) * 1024 / 1e6


@pytest.mark.parametrize(
    ("form", "write"), [("Parquet", pq.write_table), ("Feather", pyarrow.feather.write_feather)]
)
def test_a_wide_file_keeps_to_the_allowance(benchmark, form, write):
    """The manual allows for 1.4 times the limit and 100 MB."""
    path, models, expected = wide_file(write)
    values, grown = in_fresh_process(megabytes_for_models, path, models, "50MB")
    os.remove(path)
    np.testing.assert_allclose(values, expected, rtol=1e-12)
    name = f'400 score columns of {form}, memory_limit="50MB": extra MB of the process'
    record_figure(benchmark, name, benchmark.pedantic(lambda: grown), at_most=170)


@functools.cache
def on_two_workers(rows):
    """Seconds, and the megabytes that the larger worker took beyond its idle size. Linux only."""
    paths = click_files()[: rows // ROWS_PER_FILE]

    local = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(2, threads_per_worker=1, host="127.0.0.1", scheduler_kwargs=local) as cluster,
        Client(cluster) as client,
        dask.config.set({"dataframe.parquet.minimum-partition-size": 0}),
    ):
        imports = dd.read_parquet(paths[:2]).map_partitions(lambda part: part.head(99))
        mc.evaluate(imports, METRICS, **COLUMNS)
        idle = client.run(reset_peak)
        start = time.perf_counter()
        values = mc.evaluate(dd.read_parquet(paths), METRICS, **COLUMNS)["value"]
        seconds = time.perf_counter() - start
        peaks = client.run(lambda: kibibytes("VmHWM"))
    expected = in_memory(paths)
    assert values[0] == expected[0]
    np.testing.assert_allclose(values, expected, rtol=1e-12)
    return seconds, max(peaks[worker] - idle[worker] for worker in idle) * 1024 / 1e6


@pytest.mark.parametrize(("figure", "unit"), [(0, "seconds"), (1, "extra MB of a worker")])
def test_dask_grows_no_faster_than_the_rows(benchmark, figure, unit):
    small, large = (on_two_workers(rows)[figure] for rows in (ROWS // 10, ROWS))
    record_figure(
        benchmark,
        f"Dask with two workers: growth of {unit}, {label(ROWS // 10)} to {label(ROWS)} rows",
        benchmark.pedantic(lambda: large / small),
        at_most=10,
        detail=f"from {small:.3g} to {large:.3g}",
    )
