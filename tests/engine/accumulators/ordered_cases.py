"""Rows, and the ways of bringing them to an ordered state."""

import itertools
import pickle

import numpy as np

import metricore as mc
from metricore._core.results import as_plain_result
from metricore._engine.accumulators.answers import value_from
from metricore._engine.accumulators.columns import ColumnInfo
from metricore._engine.accumulators.states import StateSet, read_batch
from metricore._engine.evaluator import finished
from metricore._engine.making import as_metric
from metricore._statistics.ordered import shards
from metricore._statistics.store.spill import Spill

ROWS = 60_000
BINARY = ["roc_auc", "gini", "average_precision", "ks"]


def _with_a_large_tie(rng, smooth):
    return np.where(rng.random(len(smooth)) < 0.9, 0.25, smooth)


SCORES = {
    "smooth": lambda rng, smooth: smooth,
    "float32": lambda rng, smooth: smooth.astype(np.float32),
    "few values": lambda rng, smooth: np.round(smooth * 2).astype(np.int8),
    "90% ties": _with_a_large_tie,
    "one tie": lambda rng, smooth: np.full(len(smooth), 3.0),
    "both zeros": lambda rng, smooth: np.trunc(smooth),
    "drifting": lambda rng, smooth: smooth + np.linspace(0, 50, len(smooth)),
    "beyond 2^53": lambda rng, smooth: (smooth * 500).astype(np.int64) + 2**60,
    "beyond 2^63": lambda rng, smooth: (smooth * 500 + 9000).astype(np.uint64) + np.uint64(2**63),
}


def scored_rows(pattern, rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.3
    return y.astype(np.int8), SCORES[pattern](rng, rng.normal(size=rows) + y)


def some_weights(rows, seed=1):
    rng = np.random.default_rng(seed)
    return rng.exponential(size=rows) * (rng.random(rows) < 0.8)


def batches_of(*columns, count=7, seed=2):
    """Of uneven sizes, with an empty one and one of a single row among them."""
    rows = len(columns[0])
    cuts = sorted([0, 0, 1, *np.random.default_rng(seed).integers(rows, size=count), rows])
    return [
        [None if column is None else column[start:stop] for column in columns]
        for start, stop in itertools.pairwise(cuts)
    ]


def accumulated(metrics, batches, **options):
    accumulator = mc.Accumulator(metrics, **options)
    for batch in batches:
        accumulator.update(*batch)
    return accumulator


def states_of(metrics, batches, limit=None, exact=True, spill=None):
    states = StateSet([as_metric(metric) for metric in metrics], spill or Spill(limit), exact)
    for batch in batches:
        states.prepare(read_batch(*batch)).commit()
    return states


def values_of(states):
    readings = states.readings(range(len(states.metrics)), ())
    return [
        value_from(m.name, m, readings[at], ColumnInfo()) for at, m in enumerate(states.metrics)
    ]


def sent(value):
    return pickle.loads(pickle.dumps(value))


def split_over_ranges(states, ranges):
    header = sent(shards.join_headers(state.header for state in states))
    task_inputs = [shards.input_for(sent(state), header) for state in states]
    samples = [sent(shards.sample(sent(state).thinned(), header)) for state in states]
    borders = sent(shards.choose_borders(samples, ranges))
    return header, [
        sent(shards.split(sent(task_input), borders, ranges)) for task_input in task_inputs
    ]


def sharded(metrics, batches, ranges=5, limit=None):
    """Each batch on a machine of its own."""
    sets, values = [states_of(metrics, [batch]) for batch in batches], {}
    for number, positions in enumerate(sets[0].positions):
        states = [own.states[number] for own in sets]
        header, shares = split_over_ranges(states, ranges)
        partials = [sent(shards.score(own, Spill(limit))) for own in zip(*shares, strict=True)]
        summary = shards.combine(header, partials)
        values |= {
            at: as_plain_result(
                finished(sets[0].metrics[at].spec, states[0].summary(summary, index))
            )
            for index, at in enumerate(positions)
        }
    return [values[position] for position in range(len(metrics))]


def merged(metrics, batches):
    whole = states_of(metrics, [], "100kB")
    for index, batch in enumerate(reversed(batches)):
        part = states_of(metrics, [batch], "10kB" if index % 2 else None)
        whole.prepare_merge(part).commit()
        part.close()
        part.states[0].spill.close()
    return values_of(sent(whole))


WAYS = {
    "in memory": lambda metrics, batches: values_of(states_of(metrics, batches)),
    "spilled": lambda metrics, batches: values_of(states_of(metrics, batches, "100kB")),
    "merged": merged,
    "sharded": sharded,
    "sharded and spilled": lambda metrics, batches: sharded(metrics, batches, 2, "1kB"),
}


def in_one_call(metrics, *columns):
    return [as_metric(metric)(*columns) for metric in metrics]
