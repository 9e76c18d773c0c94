"""What serial stretches and uneven tasks leave of the speed-up on 16 cores.

A call is planned for 16 threads and run on one, with each task timed. The tasks are then handed out
to 16 workers on paper. Memory bandwidth is not modelled, so this is a ceiling and no measurement.
"""

from __future__ import annotations

import heapq
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import metricore as mc
from harness import record_figure
from metricore import _metricore
from score_patterns import make_rows

CORES, LEAST_SPEED_UP, ROWS = 16, 8, 10_000_000


def on_scores(function, dtype="f", rate=0.5, pattern="smooth", **columns):
    rng = np.random.default_rng(0)
    made = {name: make(rng) for name, make in columns.items()}
    return partial(function, *make_rows(pattern, ROWS, dtype, rate), **made)


def on_labels(function, **options):
    return partial(function, *np.random.default_rng(0).integers(100, size=(2, ROWS)), **options)


def weights(rng):
    return rng.random(ROWS)


def users(rng):
    return rng.integers(200_000, size=ROWS)


def queries(_):
    return np.arange(ROWS) // 100


CALLS = {
    "AUC, float32": partial(on_scores, mc.roc_auc_score),
    "AUC, float64": partial(on_scores, mc.roc_auc_score, "d"),
    "AUC, float64, saturated scores": partial(on_scores, mc.roc_auc_score, "d", 0.5, "saturated"),
    "AUC, 0.5% positive": partial(on_scores, mc.roc_auc_score, "f", 0.005),
    "AUC, 3% positive": partial(on_scores, mc.roc_auc_score, "f", 0.03),
    "weighted AUC": partial(on_scores, mc.roc_auc_score, sample_weight=weights),
    "average precision": partial(on_scores, mc.average_precision_score),
    "roc_curve": partial(on_scores, mc.roc_curve),
    "log loss": partial(on_scores, mc.log_loss),
    "R2": partial(on_scores, mc.r2_score, "d"),
    "median absolute error": partial(on_scores, mc.median_absolute_error, "d"),
    "macro F1": partial(on_labels, mc.f1_score, average="macro"),
    "adjusted Rand": partial(on_labels, mc.adjusted_rand_score),
    "NDCG@10": partial(on_scores, partial(mc.ranking.ndcg, k=10), group=queries),
    "group AUC, shuffled users": partial(on_scores, mc.group_auc_score, group=users),
}


def finish_time(workers, tasks):
    """Each task goes to the worker that is free first, as in the pool."""
    free_at = [0.0] * workers
    for seconds in tasks:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def quietest_trace(call, runs=7):
    """The least time of each stretch and task: one interruption would pass for a long task."""
    traces = [_metricore.trace_loops(call) for _ in range(runs)]
    return [
        (loops[0][0], min(loop[1] for loop in loops), np.min([loop[2] for loop in loops], axis=0))
        for loops in zip(*traces, strict=True)
    ]


@pytest.mark.parametrize("name", CALLS)
def test_speed_up_on_paper(benchmark, name):
    call, answers = CALLS[name](), []
    with threadpool_limits(CORES, "metricore"):
        loops = benchmark.pedantic(quietest_trace, (call,))
        _metricore.trace_loops(lambda: answers.append(call()))
    np.testing.assert_equal(answers[0], call())

    serial = sum(before for _, before, _ in loops)
    total = serial + sum(tasks.sum() for _, _, tasks in loops)
    on_all_cores = serial + sum(finish_time(workers, tasks) for workers, _, tasks in loops)
    shares = [f"{share:.0%}" for _, _, tasks in loops if (share := tasks.sum() / total) >= 0.005]
    record_figure(
        benchmark,
        f"{name}, 1e7 rows: ceiling on {CORES} cores",
        total / on_all_cores,
        at_least=LEAST_SPEED_UP,
        detail=f"serial {serial / total:.1%}; parallel phases {', '.join(shares)}",
    )
