"""Accumulators on more rows than memory holds, each run in a new process. Linux only.

The batches are variants of one pool of float32 probabilities: variant k has k in the last seven
bits of each. So the scores are as diverse as float32 allows, and the exact answers follow from the
pool's own counts. Making a batch is not timed. Where the disk is short, the rows are scaled down.
"""

from __future__ import annotations

import functools
import json
import shutil
import subprocess
import sys
import tempfile
import time
from fractions import Fraction

import numpy as np
import pytest

import metricore as mc
from harness import record_figure
from metricore._statistics.store import spill_file

VARIANTS = 128
METRICS = ["roc_auc", "average_precision", "log_loss"]
DISK_BYTES_PER_ROW = 5


class Pool:
    def __init__(self, rows):
        rng = np.random.default_rng(0)
        self.y = (rng.random(rows, np.float32) < 0.3).astype(np.int8)
        logits = rng.standard_normal(rows, np.float32) + self.y - 1
        self.bits = (1 / (1 + np.exp(-logits))).view(np.int32) & -VARIANTS

    def batches(self, count):
        for variant in range(count):
            yield self.y, (self.bits | variant % VARIANTS).view(np.float32)

    @functools.cached_property
    def ties(self):
        """Each distinct score's bits, its positives and its negatives, from the highest down."""
        negated, tie = np.unique(-self.bits, return_inverse=True)
        positives = np.bincount(tie, self.y).astype(np.int64)
        return -negated, positives, np.bincount(tie) - positives

    def auc(self):
        """The same for any batches: within a tie of the pool, both classes are spread alike."""
        _, positives, negatives = self.ties
        twice_won = int(negatives @ (2 * positives.cumsum() - positives))
        return float(Fraction(twice_won, 2 * int(positives.sum()) * int(negatives.sum())))

    def precision_and_loss(self, count):
        """Of up to VARIANTS batches."""
        bits, positives, negatives = self.ties
        rows, precision, loss = positives + negatives, 0.0, 0.0
        tp, flagged = (count * (side.cumsum() - side) for side in (positives, rows))
        for variant in reversed(range(count)):
            tp, flagged = tp + positives, flagged + rows
            precision += np.sum(positives * (tp / flagged))
            p = (bits | variant).view(np.float32).astype(np.float64)
            loss -= np.sum(positives * np.log(p) + negatives * np.log1p(-p))
        return [precision / positives.sum() / count, loss / rows.sum() / count]


def peak_gigabytes():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024 / 1e9


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def accumulate(metrics, batches, finish=mc.Accumulator.result, **options):
    with mc.Accumulator(metrics, **options) as accumulator:
        seconds = sum(timed(accumulator.update, *batch)[1] for batch in batches)
        values, more_seconds = timed(finish, accumulator)
        return list(values.values()), seconds + more_seconds


def nanoseconds_in_memory(pool):
    y, score = map(np.concatenate, zip(*pool.batches(10**8 // len(pool.y)), strict=True))
    all_three = mc.combine(dict.fromkeys(METRICS, 1))
    return min(timed(all_three, y, score)[1] for _ in range(3)) / len(y) * 1e9


def affordable(batches, rows):
    room = shutil.disk_usage(tempfile.gettempdir()).free * 0.8
    return min(batches, int(room / DISK_BYTES_PER_ROW / rows))


def spilled():
    pool = Pool(10**7)
    count = affordable(100, 10**7)
    values, seconds = accumulate(METRICS, pool.batches(count), memory_limit="1GB")
    peak, rows = peak_gigabytes(), count * 10**7
    assert values[0] == pool.auc()
    np.testing.assert_allclose(values[1:], pool.precision_and_loss(count), rtol=1e-12)
    each = seconds / rows * 1e9
    return {"rows": rows, "ns": each, "peak": peak, "ratio": each / nanoseconds_in_memory(pool)}


def past_the_cache():
    """What direct transfers gain over the system's cache, by alternating runs."""
    pool, seconds = Pool(10**7), {}
    count = affordable(50, 10**7)
    for cached_bytes in [spill_file._CACHED_BYTES, sys.maxsize] * 2:
        spill_file._CACHED_BYTES = cached_bytes
        values, own = accumulate("roc_auc", pool.batches(count), memory_limit="256MB")
        assert values == [pool.auc()]
        seconds[cached_bytes] = seconds.get(cached_bytes, 0) + own
    direct, cached = seconds.values()
    return {"rows": count * 10**7, "ratio": direct / cached}


def binned():
    pool = Pool(10**7)
    bounds, seconds = accumulate(METRICS, pool.batches(10), mc.Accumulator.bounds, exact=False)
    for (low, high), exact in zip(
        bounds, (pool.auc(), pool.precision_and_loss(10)[0]), strict=False
    ):
        assert low <= exact <= high
    each, width = seconds / 10**8 * 1e9, bounds[0][1] - bounds[0][0]
    return {"rows": 10**8, "ratio": each / nanoseconds_in_memory(pool), "width": width * 1e6}


def beyond_32_bits():
    pool = Pool(10**7)
    count = affordable(2**32 // 10**7 + 1, 10**7)
    counts = [
        mc.metric(name, threshold=0.5, normalize=False) for name in ("accuracy", "zero_one_loss")
    ]
    values, seconds = accumulate(["roc_auc", *counts], pool.batches(count), memory_limit="1GB")
    peak, rows = peak_gigabytes(), count * 10**7
    right = count * np.count_nonzero((pool.bits.view(np.float32) >= 0.5) == pool.y)
    assert values == [pool.auc(), right, rows - right]
    return {"rows": rows, "ns": seconds / rows * 1e9, "peak": peak}


@functools.cache
def figures_of(run):
    return json.loads(subprocess.check_output([sys.executable, __file__, run.__name__]))


FIGURES = [
    (
        'exact AUC, AP and log loss of {rows} rows, memory_limit="1GB": peak GB',
        spilled,
        "peak",
        1.5,
    ),
    ("the same: time per row, in times that of one call in memory", spilled, "ratio", 4),
    ("spilling {rows} rows with O_DIRECT: time, in times that without", past_the_cache, "ratio", 1),
    ("exact=False on {rows} rows: time per row, in times that of one call", binned, "ratio", 4),
    ("the same: width of the bounds of AUC, in millionths", binned, "width", 200),
    (
        'exact AUC and counts of {rows} rows, memory_limit="1GB": peak GB',
        beyond_32_bits,
        "peak",
        1.5,
    ),
]


@pytest.mark.parametrize(
    ("name", "run", "figure", "at_most"), FIGURES, ids=[f"{f[1].__name__}: {f[2]}" for f in FIGURES]
)
def test_streaming(benchmark, name, run, figure, at_most):
    figures = figures_of(run)
    name = name.format(rows=f"{figures['rows']:.2g}".replace("e+0", "e"))
    record_figure(benchmark, name, benchmark.pedantic(figures.get, (figure,)), at_most=at_most)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()))
