import functools

import numpy as np
from scipy import sparse

import metricore as mc
from harness import (
    OURS,
    OURS_ON_AVX2,
    READ_ONCE,
    Case,
    Floor,
    calling,
    each_contender,
    time_and_check,
)
from reading import read_once

PRODUCT = "the matrix product alone"
BY_HAND = "NumPy's argpartition"
AT_20 = ["ndcg@20", "recall@20", "map@20"]
BLOCK_BYTES = 12 << 20


def blocks_of(users, items):
    """Blocks that stay in cache, in one piece of memory: quicker than the whole product at once."""
    step = max(BLOCK_BYTES // (4 * len(items)), 64)
    block = np.empty((step, len(items)), np.float32)
    for first in range(0, len(users), step):
        own = users[first : first + step]
        yield slice(first, first + step), np.matmul(own, items.T, out=block[: len(own)])


def trained_model(users=10_000, items=20_000, relevant=10, seen=100):
    """Users meet items that the model scores high, with noise. Most are held out as seen."""
    rng = np.random.default_rng(0)
    tastes, traits = (rng.standard_normal((n, 64), np.float32) for n in (users, items))
    count, met = relevant + seen, []
    for _, scores in blocks_of(tastes, traits):
        scores += 24 * rng.random(scores.shape, np.float32)
        met.append(rng.permuted(np.argpartition(scores, -count)[:, -count:], axis=1))

    def as_matrix(ids):
        starts = np.arange(users + 1) * ids.shape[1]
        return sparse.csr_array((np.ones(ids.size), ids.ravel(), starts), (users, items))

    truth, history = map(as_matrix, np.split(np.concatenate(met), [relevant], axis=1))
    return truth, tastes, traits, history


def by_hand(relevant, blocks, exclude):
    discounts, values = 1 / np.log2(np.arange(20) + 2), []
    for rows, scores in blocks:
        scores[exclude[rows].nonzero()] = -np.inf
        top = np.argpartition(scores, -20)[:, -20:]
        top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1)), 1)
        truth = relevant[rows]
        hits, counts = truth[np.arange(len(top))[:, None], top].toarray(), np.diff(truth.indptr)
        ndcg = hits @ discounts / np.cumsum(discounts)[np.minimum(counts, 20) - 1]
        precisions = hits * hits.cumsum(1) / np.arange(1, 21)
        values.append([ndcg, hits.sum(1) / counts, precisions.sum(1) / counts])
    return np.concatenate(values, axis=1).mean(1)


def from_embeddings_by_hand(relevant, users, items, exclude):
    return by_hand(relevant, blocks_of(users, items), exclude)


def from_scores_by_hand(relevant, scores, exclude):
    spans = (slice(first, first + 128) for first in range(0, len(scores), 128))
    return by_hand(relevant, ((rows, scores[rows].copy()) for rows in spans), exclude)


def from_embeddings(relevant, users, items, exclude):
    return mc.ranking.evaluate_embeddings(relevant, users, items, AT_20, exclude=exclude)["value"]


def from_scores(relevant, scores, exclude):
    return mc.ranking.evaluate_scores(relevant, scores, AT_20, exclude=exclude)["value"]


def product_alone(relevant, users, items, exclude):
    for _ in blocks_of(users, items):
        pass


def scored_model():
    relevant, users, items, exclude = trained_model(users=5000)
    return relevant, users @ items.T, exclude


def embeddings_case(name, floors=(), **shape):
    ours = calling(from_embeddings)
    return Case(
        f"NDCG, recall and MAP at 20 from embeddings, {name}",
        functools.partial(trained_model, **shape),
        from_embeddings_by_hand,
        {OURS: ours, OURS_ON_AVX2: ours, BY_HAND: calling(from_embeddings_by_hand)},
        floors,
        rtol=1e-5,  # A few of the float32 scores tie, which argpartition settles by chance.
        fewest_rounds=7,
        yardsticks={PRODUCT: calling(product_alone)},
    )


CASES = [
    embeddings_case("10,000 users x 20,000 items", [Floor(PRODUCT, 1 / 1.6, 1 / 1.15)]),
    embeddings_case("5,000 users with 500 relevant items each", users=5000, relevant=500),
    embeddings_case("256 users x 1,000,000 items", users=256, items=1_000_000),
    Case(
        "NDCG, recall and MAP at 20 from scores, 5,000 users x 20,000 items",
        scored_model,
        from_scores_by_hand,
        {OURS: calling(from_scores), BY_HAND: calling(from_scores_by_hand)},
        rtol=1e-5,
        yardsticks={READ_ONCE: read_once},
    ),
]


@each_contender(CASES)
def test_recommenders(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
