"""Streaming two columns of a file, beside pyarrow reading them whole."""

from __future__ import annotations

import functools

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from harness import OURS, Case, Floor, each_contender, scratch_folder, time_and_check
from metricore._sources.opening import open_source

PYARROW = "pyarrow"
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


CASES = [
    case(
        "reading 5e7 rows of Parquet", pq.write_table, 50_000_000, read_parquet, [Floor(PYARROW, 1)]
    ),
    case("reading 5e6 rows of CSV, every cell checked", pyarrow.csv.write_csv, 5_000_000, read_csv),
]


@each_contender(CASES)
def test_reading(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
