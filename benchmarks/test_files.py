"""Streaming two columns of a file, and their AUC, beside pyarrow and polars reading them whole."""

from __future__ import annotations

import functools

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import metricore as mc
from harness import OURS, Case, Floor, each_contender, scratch_folder, time_and_check
from metricore._sources.opening import open_source
from reference.thresholds import bisection_auc

PYARROW = "pyarrow"
READ_CSV = "pyarrow.csv.read_csv of the two columns"
POLARS = "polars reading them, then ours in memory"
KINDS = {"click": "label", "score": "number"}


def saved(write, rows):
    rng = np.random.default_rng(0)
    clicks, users = (rng.random(rows) < 0.1).astype(np.int8), rng.integers(10**6, size=rows)
    table = pa.table({"user": users, "click": clicks, "score": rng.random(rows, np.float32)})
    write(table, path := str(scratch_folder() / "clicks"))
    return path, int(clicks.sum())


def count_clicks(tables):
    return sum(np.count_nonzero(chunk) for table in tables for chunk in table["click"].chunks)


def stream(path):
    return open_source(path).batches(KINDS, kinds=KINDS, progress=False)


def read_parquet(path):
    return [pq.read_table(path, columns=list(KINDS))]


def read_csv(path):
    options = pyarrow.csv.ConvertOptions(include_columns=list(KINDS))
    return [pyarrow.csv.read_csv(path, convert_options=options)]


def reading(read):
    return lambda path, *_: lambda: count_clicks(read(path))


def case(name, write, rows, read, floors=()):
    return Case(
        name,
        functools.partial(saved, write, rows),
        lambda path, clicks: clicks,
        {OURS: reading(stream), PYARROW: reading(read)},
        floors,
    )


def write_with_text(table, path):
    """With a column of names that are not all ASCII."""
    cities = np.array(["Köln", "São Paulo", "Paris", "Portland, Maine", "Oslo"])
    city = pa.array(cities).take(table["user"].to_numpy() % len(cities))
    pl.from_arrow(table.append_column("city", city)).write_csv(path)


def auc_of_file(path, *_):
    return lambda: mc.evaluate(path, "roc_auc", y_true="click", y_pred="score")["value"][0]


def auc_after_polars(path, *_):
    return lambda: mc.roc_auc_score(*pl.read_parquet(path, columns=list(KINDS)))


def auc_case(name, write, rows, read, floor, peers, yardsticks):
    return Case(
        name,
        functools.partial(saved, write, rows),
        lambda path, _: float(bisection_auc(*(column.to_numpy() for column in read(path)[0]))),
        {OURS: auc_of_file, **peers},
        [floor],
        fewest_rounds=5,
        yardsticks=yardsticks,
    )


def csv_case(name, write):
    floor, yardsticks = Floor(READ_CSV, 1 / 1.5, 1 / 1.1), {READ_CSV: reading(read_csv)}
    return auc_case(name, write, 5_000_000, read_csv, floor, {}, yardsticks)


CASES = [
    csv_case("AUC of 5e6 rows of CSV", pyarrow.csv.write_csv),
    csv_case("AUC of 5e6 rows of CSV with a column of text", write_with_text),
    auc_case(
        "AUC of 1e7 rows of Parquet",
        pq.write_table,
        10_000_000,
        read_parquet,
        Floor(POLARS, None, 1 / 1.2),
        {POLARS: auc_after_polars},
        {},
    ),
    case(
        "reading 5e7 rows of Parquet", pq.write_table, 50_000_000, read_parquet, [Floor(PYARROW, 1)]
    ),
    case("reading 5e6 rows of CSV, every cell checked", pyarrow.csv.write_csv, 5_000_000, read_csv),
]


@each_contender(CASES)
def test_reading(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
