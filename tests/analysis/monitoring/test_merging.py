"""Counts of partitions, pickled and merged, against one pass over all batches."""

import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from monitor_cases import loans

from metricore._analysis.monitoring.counting import CountingPlan, PeriodCounts
from metricore._analysis.monitoring.roles import ColumnRoles
from metricore._sources.source import Source
from metricore._statistics.store.spill import Spill


def counted(batches, before, flags=(), weight=None):
    variables = [name for name in before if name not in ("month", "score", "w", *flags)]
    roles = ColumnRoles(
        Source(before), before, "month", "score", None, variables, flags, None, weight
    )
    counts = PeriodCounts(CountingPlan.of(roles, None), Spill())
    for batch in batches:
        counts.update(batch, 0)
    return counts


def shipped(counts):
    return pickle.loads(pickle.dumps(counts))


def merged(first, later):
    numbers = first.merge(later)
    assert [first.periods.values[number] for number in numbers] == later.periods.values
    return first


def reductions(batches, *arguments):
    """From the left, and from the right."""
    for step, combine in ((1, merged), (-1, lambda later, first: merged(first, later))):
        parts = [shipped(counted([batch], *arguments)) for batch in batches]
        yield shipped(functools.reduce(combine, parts[::step]))


def assert_equal(counts, expected, flags=()):
    periods, wanted = counts.periods, expected.periods
    assert (periods.values, periods.order()) == (wanted.values, wanted.order())
    assert periods.sizes.tolist() == wanted.sizes.tolist()
    assert periods.rows_without == wanted.rows_without
    assert periods.rows_of_zero_weight == wanted.rows_of_zero_weight
    for name, histogram in counts.drift.items():
        other = expected.drift[name]
        assert (histogram.counts.tolist(), histogram.unseen) == (
            other.counts.tolist(),
            other.unseen,
        )
        np.testing.assert_allclose(histogram.sums, other.sums, rtol=1e-12)
        for period in range(len(periods)):
            summary, own = (
                histogram.summary(period) or (0, 0, 0),
                other.summary(period) or (0, 0, 0),
            )
            assert summary[0] == pytest.approx(own[0], rel=1e-12, abs=0, nan_ok=True)
            assert repr(summary[1:]) == repr(own[1:])
            for flag in flags:
                rate = pytest.approx(expected.flag_rate(flag, period), rel=1e-12, nan_ok=True)
                assert counts.flag_rate(flag, period) == rate


@pytest.mark.parametrize("weight", [None, "w"])
def test_merged_partitions_equal_one_pass(weight):
    rng = np.random.default_rng(0)

    def table(rows, seed, months):
        return loans(rows, seed) | {
            "month": rng.choice(np.array(months, object), rows),
            "w": rng.lognormal(0, 2, rows) * (rng.random(rows) < 0.9),
            "shop": rng.zipf(1.2, rows).astype(str),
            "town": rng.choice(["a", "b", f"new {9 - seed}"], rows),
            "serial": 2**62 + rng.integers(0, 30, rows),
            "ratio": rng.choice([1.7e308, 1.0, np.inf if seed == 3 else 2.0], rows),
        }

    before = table(2000, 0, [1])
    shapes = [(300, [5, 3]), (0, [1]), (400, [3, 9, 1, None]), (20, [None]), (3, [7]), (99, [9, 5])]
    batches = [table(rows, seed, months) for seed, (rows, months) in enumerate(shapes, 1)]
    arguments = before, ["approved"], weight
    for counts in reductions(batches, *arguments):
        assert_equal(counts, counted(batches, *arguments), ["approved"])


def test_sums_that_cancel_between_partitions_keep_their_precision():
    batches = [{"month": [1, 1], "score": [sign * 1e15, 0.01]} for sign in (1, -1)]
    for counts in reductions(batches, batches[0]):
        assert counts.drift["score"].summary(0).mean == pytest.approx(0.005, rel=1e-12)


@pytest.mark.parametrize(
    "months",
    [
        [[2, 1], ["b", "a"], [1.0, 2.5]],
        [
            pd.Categorical(["autumn"], ["spring", "autumn"], ordered=True),
            pd.Categorical(["summer", "spring"], ["spring", "summer", "autumn"], ordered=True),
        ],
    ],
    ids=["mixed types", "declared order"],
)
def test_periods_keep_their_order_through_a_merge(months):
    batches = [
        {"month": own, "score": np.arange(len(own)) + at / 2} for at, own in enumerate(months)
    ]
    for counts in reductions(batches, batches[0]):
        assert_equal(counts, counted(batches, batches[0]))


def test_partitions_that_together_have_too_many_periods_are_an_error():
    batches = [{"month": np.arange(3000) + start, "score": np.zeros(3000)} for start in (0, 2001)]
    with pytest.raises(ValueError, match="more than 5,000 periods") as in_one_pass:
        counted(batches, batches[0])
    with pytest.raises(ValueError, match="more than 5,000 periods") as in_merge:
        next(reductions(batches, batches[0]))
    assert str(in_merge.value) == str(in_one_pass.value)
