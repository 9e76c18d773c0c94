"""One table in every container and file, and the rows of a result in a form that compares."""

import math
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import metricore as mc

ROLES = {"y_true": "y", "y_pred": "p"}

in_scratch_folder = pytest.mark.usefixtures("scratch_folder")


def csv(text, encoding="utf-8", name="a.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def parquet(name, columns, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), name, **options)
    return name


def arrow_file(name, table):
    with pa.ipc.new_file(name, table.schema) as writer:
        writer.write_table(table, max_chunksize=7)
    return name


def evaluate(data, metrics, **options):
    return mc.evaluate(data, metrics, **(ROLES | options))


def value(data, metric, **options):
    return evaluate(data, metric, **options)["value"][0]


def routes(frame):
    """For a pandas frame: the data and the options of each way to `evaluate`."""
    import dask.dataframe as dd

    frame.to_csv("route.csv", index=False)
    frame.to_parquet("route.parquet", row_group_size=7)
    table = pa.Table.from_pandas(frame)
    yield from ((data, {}) for data in (frame, table, pl.from_pandas(frame)))
    yield dd.from_pandas(frame, 3), {}
    for path in ("route.csv", "route.parquet", arrow_file("route.arrow", table)):
        yield path, {}
        yield path, {"memory_limit": 100}


def assert_everywhere(frame, metrics, expected, **options):
    for data, more in routes(frame):
        found = evaluate(data, metrics, **options, **more)["value"]
        assert found == pytest.approx(expected, rel=1e-11, nan_ok=True), (data, more)


def assert_refused_everywhere(frame, metrics, message, **options):
    for data, more in routes(frame):
        with pytest.raises(ValueError, match=message):
            evaluate(data, metrics, **options, **more)


def rows_of(table):
    def comparable(cell):
        is_float = isinstance(cell, float)
        return (None if math.isnan(cell) else float(f"{cell:.10g}")) if is_float else cell

    return [tuple(map(comparable, row.values())) for row in table.to_dicts()]
