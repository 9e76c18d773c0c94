"""Time per row has no jump over the rows or the positive rate, nor where strategies switch."""

from __future__ import annotations

import itertools
import time
from functools import partial

import numpy as np
import pytest

import metricore as mc
from harness import record_figure
from reference.thresholds import bisection_auc
from score_patterns import labels_for, make_rows

HIGHEST_JUMP = 1.5
# The last number of rows before ranges, threads, the rare class's index or 64-bit scatters set in.
SWITCHES = (511, 8191, 16_384, 32_767, 65_536, 135_167, 400_000, 540_671)
SIZES = sorted(
    {
        *np.geomspace(10, 10**8, 29).round().astype(int).tolist(),
        *SWITCHES,
        *(rows + 1 for rows in SWITCHES),
    }
)
RATES = np.geomspace(1e-4, 0.5, 22).tolist()
METRICS = {"AUC": mc.roc_auc_score, "average precision": mc.average_precision_score}
DTYPES = ("float32", "float64")


def least_seconds(calls, passes=4):
    """In turns, so that a slow spell of the machine does not look like a cliff."""
    least = [np.inf] * len(calls)
    for _, (index, call) in itertools.product(range(passes), enumerate(calls)):
        deadline = time.perf_counter() + 0.01
        while (start := time.perf_counter()) < deadline:
            call()
            least[index] = min(least[index], time.perf_counter() - start)
    return np.array(least)


def check_against_a_sweep(calls):
    """A sweep orders the rows, which neither metric does by the same route."""
    for call in calls:
        if len(call.args[0]) <= 10**6 and call.func is mc.roc_auc_score:
            assert call() == float(bisection_auc(*call.args))
        elif len(call.args[0]) <= 10**7:
            sweep = mc.Sweep(*call.args)
            swept = sweep.roc_auc() if call.func is mc.roc_auc_score else sweep.average_precision()
            assert call() == pytest.approx(swept, rel=1e-12)


def largest_jump(benchmark, name, calls, places, may_fall=1):
    check_against_a_sweep(calls)
    per_row = benchmark.pedantic(least_seconds, (calls,)) / [len(c.args[0]) for c in calls]
    steps = per_row[1:] / per_row[:-1]
    jumps = np.maximum(steps, 1 / (steps * may_fall))
    worst = int(np.argmax(jumps))
    where = f"{'up' if steps[worst] > 1 else 'down'} from {places[worst]} to {places[worst + 1]}"
    record_figure(benchmark, name, float(jumps[worst]), at_most=HIGHEST_JUMP, detail=where)
    benchmark.extra_info["nanoseconds_per_row"] = dict(zip(places, 1e9 * per_row, strict=True))


@pytest.fixture(scope="module", params=itertools.product(DTYPES, (0.5, 0.005)), ids=str)
def many_rows(request):
    dtype, rate = request.param
    y, score = make_rows("smooth", SIZES[-1], dtype, rate)
    y[:2] = 0, 1
    return f"{dtype}, {rate:.1%} positive", y, score


@pytest.mark.parametrize("metric", METRICS)
def test_rows(benchmark, metric, many_rows):
    label, y, score = many_rows
    calls = [partial(METRICS[metric], y[:rows], score[:rows]) for rows in SIZES]
    name = f"{metric}, {label}: largest step in time per row, 10 to 1e8 rows"
    # Time per row also falls as a call's fixed cost spreads, which is no cliff.
    may_fall = np.divide(SIZES[1:], SIZES[:-1])
    largest_jump(benchmark, name, calls, [f"{rows:,}" for rows in SIZES], may_fall)


@pytest.mark.parametrize("rows", ["1e5", "1e7"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_positive_rates(benchmark, dtype, rows):
    _, score = make_rows("smooth", int(float(rows)), dtype)
    rng = np.random.default_rng(0)
    calls = [partial(mc.roc_auc_score, labels_for(rng, score, rate), score) for rate in RATES]
    name = f"AUC, {rows} {dtype}: largest step in time, 0.01% to 50% positive"
    places = [f"{rate:.2%}" for rate in RATES]
    largest_jump(benchmark, name, calls, places)
