"""Ten times the work takes at most 14 times as long."""

from __future__ import annotations

import time

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

import metricore as mc
from harness import record_figure, scratch_folder

MOST_GROWTH = 14


def labels(rows, classes):
    rng = np.random.default_rng(0)
    y_true, guesses = rng.integers(0, classes, (2, rows))
    return y_true, np.where(rng.random(rows) < 0.8, y_true, guesses)


def accumulated(name, columns, batch_rows, **settings):
    with mc.Accumulator(name, **settings) as accumulator:
        for start in range(0, len(columns[0]), batch_rows):
            rows = slice(start, start + batch_rows)
            accumulator.update(*(None if column is None else column[rows] for column in columns))
        return accumulator.result()[name]


def accuracy_in_batches(rows):
    columns = labels(rows, rows // 10)
    return lambda: accumulated("accuracy", columns, 256), np.mean(np.equal(*columns))


def accuracy_of_text_in_batches(rows):
    columns = [column.astype(str) for column in labels(rows, rows // 10)]
    return lambda: accumulated("accuracy", columns, 256), np.mean(np.equal(*columns))


def f1_from_a_file(rows):
    classes, path = rows // 3, scratch_folder() / "labels.csv"
    y_true, y_pred = labels(rows, classes)
    names = pa.array([f"class {number}" for number in range(classes)])
    pyarrow.csv.write_csv(pa.table({"y": names.take(y_true), "p": names.take(y_pred)}), path)
    hits = np.bincount(y_true[y_true == y_pred], minlength=classes)
    mentions = np.bincount(np.append(y_true, y_pred), minlength=classes)

    def call():
        table = mc.evaluate(path, y_true="y", y_pred="p", metrics="f1_macro", memory_limit="2MB")
        return table["value"][0]

    return call, np.mean(2 * hits[mentions > 0] / mentions[mentions > 0])


def ndcg_under_a_limit(rows):
    """Each query has 20 rows, which lie far apart."""
    rng, queries = np.random.default_rng(0), rows // 20
    grades = rng.integers(0, 4, (20, queries), np.int8)
    grades[0] = 1
    scores = rng.permuted(np.tile(np.arange(20, dtype=np.float32)[:, None], queries), axis=0)
    group = np.tile(rng.permutation(queries), 20)
    discounts = np.append(1 / np.log2(np.arange(2, 12)), np.zeros(10))
    found = (grades * discounts[19 - scores.astype(np.int8)]).sum(axis=0)
    best = discounts[::-1] @ np.sort(grades, axis=0)
    columns = grades.ravel(), scores.ravel(), None, group
    expected = np.mean(found / best)
    return lambda: accumulated("ndcg@10", columns, 100_000, memory_limit="30MB"), expected


#: What is done, the function that gives the call and its answer, and the smaller number of rows.
GROWTHS = [
    ("accuracy in batches of 256, a class for ten rows", accuracy_in_batches, 100_000),
    ("the same with text classes", accuracy_of_text_in_batches, 20_000),
    ('f1_macro of a file, a text class for three rows, memory_limit="2MB"', f1_from_a_file, 30_000),
    ('NDCG of scattered queries, memory_limit="30MB"', ndcg_under_a_limit, 2_000_000),
]


def least_seconds(call, expected):
    times = []
    while len(times) < 2 or (len(times) < 20 and sum(times) < 2):
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
        np.testing.assert_allclose(answer, expected, rtol=1e-12)
    return min(times)


@pytest.mark.parametrize(("name", "make", "rows"), GROWTHS, ids=[g[1].__name__ for g in GROWTHS])
def test_growth(benchmark, name, make, rows):
    small, large = (least_seconds(*make(size)) for size in (rows, 10 * rows))
    record_figure(
        benchmark,
        f"{name}: time for {10 * rows:,} rows, in times that for a tenth",
        benchmark.pedantic(lambda: large / small),
        at_most=MOST_GROWTH,
        detail=f"{small:.3g} s and {large:.3g} s",
    )
