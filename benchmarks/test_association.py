"""Scoring association rules, beside NumPy on a boolean matrix."""

from __future__ import annotations

import functools

import numpy as np
from scipy import sparse

import metricore as mc
from harness import OURS, Case, Floor, calling, each_contender, time_and_check

NUMPY = "NumPy"
BASKETS, ITEMS, RULES = 1_000_000, 200, 10_000


@functools.lru_cache(maxsize=1)
def baskets_and_rules():
    """About seven items a basket. A rule has one to three items, and then one."""
    rng = np.random.default_rng(0)
    shares = 0.4 / np.arange(1, ITEMS + 1) ** 0.6
    columns = np.stack([rng.random(BASKETS, np.float32) < share for share in shares])
    chosen = [rng.choice(ITEMS, rng.integers(2, 5), replace=False).tolist() for _ in range(RULES)]
    return columns.T, [(items[1:], items[:1]) for items in chosen]


def numpy_measures(matrix, rules):
    """At its best: the columns are contiguous, and each item is counted once."""
    columns = matrix.T
    item_counts = [np.count_nonzero(column) for column in columns]
    counts = []
    for antecedent, (consequent,) in rules:
        holds = functools.reduce(np.logical_and, (columns[item] for item in antecedent))
        before = np.count_nonzero(holds) if len(antecedent) > 1 else item_counts[antecedent[0]]
        both = np.count_nonzero(holds & columns[consequent])
        counts.append((before, item_counts[consequent], both))
    before, after, both = np.transpose(counts) / len(matrix)
    with np.errstate(invalid="ignore"):  # Some rare items are never together.
        return both, both / before, both / (before * after)


def our_measures(baskets, rules):
    table = mc.association.rule_metrics(baskets, rules)
    return table["support"], table["confidence"], table["lift"]


def case(name, convert):
    return Case(
        f"10,000 rules on 1e6 baskets, {name}",
        baskets_and_rules,
        numpy_measures,
        {
            OURS: lambda matrix, rules: functools.partial(our_measures, convert(matrix), rules),
            NUMPY: calling(numpy_measures),
        },
        [Floor(NUMPY, 10)],
    )


CASES = [
    case("column-major", np.asfortranarray),
    case("row-major", np.ascontiguousarray),
    case("sparse", sparse.csr_array),
]


@each_contender(CASES)
def test_association(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
