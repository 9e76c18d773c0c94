"""Grades that are scored many times, and keep what they alone decide."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import metrics as sk

import metricore as mc
from metricore._statistics.grouped.queries import Queries

RNG = np.random.default_rng(0)
GRADES, SCORES = RNG.integers(4, size=(50, 8)), RNG.normal(size=(12, 50, 8))
GRADES[:, 0] |= 1
QUERIES = np.repeat(np.arange(50), 8)


@pytest.mark.parametrize("threads", [1, 4])
def test_every_call_gives_the_values_of_a_first_one(threads):
    bound = mc.metric("ndcg@3").bind(GRADES.ravel(), group=QUERIES)
    with ThreadPoolExecutor(threads) as pool:
        found = list(pool.map(bound, SCORES.reshape(12, -1)))
    assert found == pytest.approx([sk.ndcg_score(GRADES, scores, k=3) for scores in SCORES])


def test_other_measures_do_not_take_over_the_ideals_of_the_first():
    queries = Queries(GRADES)
    for scores, k in zip(SCORES, [3, 5, 3, 1], strict=False):
        (outcome,) = queries.score(scores, [mc.metric(f"ndcg@{k}").spec.need.parameters])
        assert outcome.mean == pytest.approx(sk.ndcg_score(GRADES, scores, k=k))
