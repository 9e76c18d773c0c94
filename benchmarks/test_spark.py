"""Spark on ``local[2]``, reading Parquet. It needs pyspark and Java."""

from __future__ import annotations

import functools
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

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
from spark_sessions import ON_SPARK, local_spark

pytestmark = ON_SPARK

FEW, MANY, FILES = 2_000_000, 20_000_000, 4
BARE = "a bare mapInArrow pass"
SPARKS_OWN = "BinaryClassificationEvaluator"


@pytest.fixture(scope="module", autouse=True)
def spark():
    with local_spark(scratch_folder()) as (session, _):
        yield session


@functools.cache
def scores(rows):
    """A DataFrame of doubles, as Spark ML's are, and its AUC."""
    from pyspark.sql import SparkSession

    rng, folder = np.random.default_rng(0), scratch_folder()
    score = 1 / (1 + np.exp(2 - 1.2 * rng.standard_normal(rows)))
    table = pa.table({"label": (rng.random(rows) < score).astype(float), "score": score})
    for number in range(FILES):
        pq.write_table(
            table.slice(number * rows // FILES, rows // FILES), folder / f"{number}.parquet"
        )
    return SparkSession.active().read.parquet(str(folder)), mc.roc_auc_score(table["label"], score)


def ours(frame, _=None):
    return lambda: mc.evaluate(frame, "roc_auc", y_true="label", y_pred="score")["value"][0]


def bare_pass(frame, _):
    def count(batches):
        yield pa.record_batch({"rows": [sum(len(batch) for batch in batches)]})

    return lambda: frame.mapInArrow(count, "rows long").collect()


def sparks_own(frame, _):
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    return functools.partial(
        BinaryClassificationEvaluator(rawPredictionCol="score").evaluate, frame
    )


CASES = [
    Case(
        "Spark: AUC of 2e7 rows",
        lambda: scores(MANY),
        lambda _, auc: auc,
        {OURS: ours},
        [Floor(BARE, 1 / 3, 1 / 1.5)],
        rtol=0,
        yardsticks={BARE: bare_pass},
    ),
    Case(
        "Spark: AUC of 2e6 rows",
        lambda: scores(FEW),
        lambda _, auc: auc,
        {OURS: ours, SPARKS_OWN: sparks_own},
        [Floor(SPARKS_OWN, 3, 10)],
        rtol=0,
        peer_rtol=1e-4,  # By default it keeps 1,000 points of the curve.
    ),
]


@each_contender(CASES)
def test_auc(benchmark, case, contender):
    time_and_check(benchmark, case, contender)


@functools.cache
def costs(spark, rows):
    """Seconds, the peak megabytes of a Python worker, and those of all results. Linux only."""
    frame, auc = scores(rows)
    ours(frame)()
    workers = [p for p in psutil.Process().children(recursive=True) if "python" in p.name()]
    for worker in workers:
        Path(f"/proc/{worker.pid}/clear_refs").write_text("5")
    context = spark.sparkContext
    context.setJobGroup(group := f"{rows} rows", group)
    start = time.perf_counter()
    assert ours(frame)() == auc
    seconds = time.perf_counter() - start
    context.setJobGroup("others", "others")

    # Only the JVM's store of statuses has the size of results, while the UI is off.
    context._jsc.sc().listenerBus().waitUntilEmpty()
    tracker, store = context.statusTracker(), context._jsc.sc().statusStore()
    jobs = map(tracker.getJobInfo, tracker.getJobIdsForGroup(group))
    stages = {stage for job in jobs for stage in job.stageIds}
    sent = sum(store.lastStageAttempt(stage).resultSize() for stage in stages)
    peak = max(kibibytes("VmHWM", worker.pid) for worker in workers if worker.is_running())
    return seconds, peak * 1024 / 1e6, sent / 1e6


@pytest.mark.parametrize(("figure", "unit"), [(0, "seconds"), (1, "peak MB of a Python worker")])
def test_it_grows_no_faster_than_the_rows(benchmark, spark, figure, unit):
    small, large = (costs(spark, rows)[figure] for rows in (FEW, MANY))
    record_figure(
        benchmark,
        f"Spark: growth of {unit}, 2e6 to 2e7 rows",
        benchmark.pedantic(lambda: large / small),
        at_most=10,
        detail=f"from {small:.3g} to {large:.3g}",
    )


def test_the_driver_gets_little(benchmark, spark):
    sent = costs(spark, MANY)[2]
    name = "Spark: MB sent to the driver for AUC of 2e7 rows"
    record_figure(benchmark, name, benchmark.pedantic(lambda: sent), at_most=10)
