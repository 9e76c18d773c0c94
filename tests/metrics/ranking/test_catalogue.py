"""evaluate_scores and evaluate_embeddings, against rankings that are made in full."""

import itertools
import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import metricore as mc
from metricore._analysis.retrieval import products
from metricore.ranking import evaluate_embeddings, evaluate_scores, evaluate_top_k
from reference import ranking as reference

FUNCTIONS = {
    "dcg": "dcg",
    "ndcg": "ndcg",
    "map": "mean_average_precision",
    "mrr": "mean_reciprocal_rank",
    "err": "expected_reciprocal_rank",
    "precision": "precision",
    "recall": "recall",
    "hit_rate": "hit_rate",
    "r_precision": "r_precision",
}
UNCUT = [name for name in FUNCTIONS if name not in ("precision", "recall")]


def at(k):
    return UNCUT if k is None else [f"{name}@{k}" for name in FUNCTIONS]


def interactions(rng, users, items, most=0.3):
    """Grades, and a mask of seen items. Users have from none to many of each, and some of both."""
    grades, seen = (
        rng.random((users, items)) < most * rng.random((users, 1)) ** 3 for _ in range(2)
    )
    return grades * rng.integers(1, 4, grades.shape), seen


def values_of(function, grades, *arguments, seen=None, **options):
    exclude = None if seen is None else sparse.csr_array(seen)
    table = function(sparse.csr_array(grades), *arguments, exclude=exclude, **options)
    return table["value"]


def full_sort(scores, seen):
    """Each user's unseen items, best first and then by number, and -1 for the others."""
    order = np.lexsort((-scores, seen))
    return np.where(np.take_along_axis(seen, order, 1), -1, order)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("ties", ["average", "input", "best", "worst"])
@pytest.mark.parametrize("k", [1, 3, None])
def test_every_order_of_the_ties(ties, k):
    rng = np.random.default_rng(0)
    grades, seen = interactions(rng, 25, 9, most=1.5)
    scores = rng.choice([-np.inf, -0.0, 0.0, 1, 2, 3, np.inf], grades.shape)
    expected = []
    for name, user in itertools.product(at(k), range(25)):
        kept, function = ~seen[user], FUNCTIONS[name.partition("@")[0]]
        ranked = grades[user, kept].tolist(), scores[user, kept].tolist()
        expected.append(
            reference.of_query(function, *ranked, ties, k=k, judged=grades[user].tolist())
        )
    found = values_of(evaluate_scores, grades, scores, at(k), seen=seen, ties=ties, per_query=True)
    np.testing.assert_allclose(found, expected, rtol=1e-13)


PATTERNS = {
    "distinct": lambda rng, shape: rng.normal(size=shape),
    "rounded": lambda rng, shape: rng.normal(size=shape).round(1),
    "rising": lambda rng, shape: np.sort(rng.normal(size=shape)),
    "mostly zero": lambda rng, shape: (rng.random(shape) < 0.01) * rng.random(shape),
    "mostly masked": lambda rng, shape: np.where(rng.random(shape) < 0.99, -np.inf, 1),
    "best in a stride": lambda rng, shape: rng.random(shape) + (np.arange(shape[1]) % 64 == 5),
}


@pytest.mark.sampled
@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("k", [10, None])
def test_lists_from_a_full_sort(pattern, dtype, k, every_runtime):
    rng = np.random.default_rng(1)
    grades, seen = interactions(rng, 140, 1021)
    scores = PATTERNS[pattern](rng, grades.shape).astype(dtype)
    seen[::7] |= scores[::7] > np.sort(scores[::7])[:, [-60]]  # As a trained model has it.
    expected = values_of(evaluate_top_k, grades, full_sort(scores, seen), at(k), per_query=True)
    options = {"seen": seen, "ties": "input", "per_query": True}
    for found in every_runtime(
        lambda: values_of(evaluate_scores, grades, scores, at(k), **options)
    ):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("ties", ["average", "best", "worst"])
def test_a_row_for_each_user_and_unseen_item(pattern, ties):
    rng = np.random.default_rng(2)
    grades, seen = interactions(rng, 60, 700)
    seen &= grades == 0
    scores, metrics = PATTERNS[pattern](rng, grades.shape), at(20)
    options = {"ties": ties, "per_query": True}
    found = evaluate_scores(
        sparse.csr_array(grades), scores, metrics, exclude=sparse.csr_array(seen), **options
    )
    expected = mc.ranking.evaluate_queries(
        grades[~seen], scores[~seen], metrics, group=np.nonzero(~seen)[0], **options
    )
    assert (found.to_dicts(), found.notes) == (expected.to_dicts(), expected.notes)


@pytest.mark.usefixtures("simd_level")
def test_catalogues_of_every_size():
    rng = np.random.default_rng(3)
    for items in range(1, 200):
        grades, seen = interactions(rng, 6, items, most=1)
        scores = rng.permuted(np.tile(np.arange(items, dtype="f4"), (6, 1)), axis=1)
        metrics = [f"ndcg@{min(items, 3)}", f"coverage@{min(items, 2)}"]
        np.testing.assert_array_equal(
            values_of(evaluate_scores, grades, scores, metrics, seen=seen),
            values_of(evaluate_top_k, grades, full_sort(scores, seen), metrics),
        )


@pytest.mark.parametrize(
    "convert",
    [
        *(lambda ranks, dtype=dtype: ranks.astype(dtype) for dtype in ("f2", "u1", "i2", ">f8")),
        lambda ranks: (ranks + 2**30).astype("i4"),
        lambda ranks: ranks + 2**62,
        lambda ranks: ranks.astype(object) + 2**70,
        lambda ranks: np.asfortranarray(ranks, "f4"),
        lambda ranks: np.repeat(ranks * 1.0, 2, axis=1)[:, ::2],
        lambda ranks: ranks.tolist(),
        pd.DataFrame,
    ],
)
def test_scores_of_any_type_and_layout(convert):
    rng = np.random.default_rng(4)
    grades, seen = interactions(rng, 20, 150)
    ranks = rng.integers(0, 100, grades.shape)
    expected = values_of(evaluate_scores, grades, ranks * 1.0, at(5), seen=seen)
    found = values_of(evaluate_scores, grades, convert(ranks), at(5), seen=seen)
    np.testing.assert_array_equal(found, expected)


def whole_embeddings(rng, *counts):
    """Their products are exact in any order of adding, and often tie."""
    return [rng.integers(-3, 4, (count, 6)) for count in counts]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i8"])
def test_embeddings_in_several_blocks(dtype, every_runtime, monkeypatch):
    monkeypatch.setattr(products, "_BLOCK_BYTES", 70 * 1000 * 4)
    monkeypatch.setattr(products, "_ALL_BLOCKS_BYTES", 3 * 70 * 1000 * 4)  # Not for 5 threads.
    rng = np.random.default_rng(5)
    grades, seen = interactions(rng, 400, 1000, most=0.05)
    users, items = whole_embeddings(rng, 400, 1000)
    metrics, options = [*at(10), "coverage@3"], {"seen": seen, "sample_weight": rng.random(400)}
    expected = values_of(evaluate_scores, grades, users @ items.T, metrics, **options)
    factors = users.astype(dtype), items.astype(dtype)
    for found in every_runtime(
        lambda: values_of(evaluate_embeddings, grades, *factors, metrics, **options)
    ):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.loops
@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32"])
def test_tensors_that_are_being_trained(dtype):
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(6)
    users, items = whole_embeddings(rng, 30, 90)
    held_out = rng.integers(0, 90, (30, 1))
    expected = evaluate_scores(held_out, users @ items.T, at(10)).to_dicts()
    users, items = (
        torch.tensor(own, dtype=getattr(torch, dtype), requires_grad=True) for own in (users, items)
    )
    for relevant in (torch.tensor(held_out), [*torch.tensor(held_out)]):
        assert evaluate_embeddings(relevant, users, items, at(10)).to_dicts() == expected
        assert evaluate_scores(relevant, users @ items.T, at(10)).to_dicts() == expected


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("users", "copies"), [(1, 37), (7, 5), (33, 1001)])
def test_equal_embeddings_tie_wherever_they_stand(dtype, users, copies):
    rng = np.random.default_rng(7)
    tastes, trait = rng.random((users, 64)).astype(dtype), rng.random(64).astype(dtype)
    trait[0] = 0
    items = np.tile([-trait, trait], (copies, 1))
    items[-1, 0] = -0.0
    for item in (1, 2 * copies - 1):
        table = evaluate_embeddings([[item]] * users, tastes, items, "recall@1", per_query=True)
        assert table["value"].tolist() == [1 / copies] * users


def test_blas_gets_its_threads_back_after_errors_and_calls_side_by_side(monkeypatch):
    monkeypatch.setattr(products, "_BLOCK_BYTES", 1 << 16)
    mc.set_num_threads(3)
    users, items = whole_embeddings(np.random.default_rng(8), 400, 1000)
    relevant = [[1000 * (user >= 205)] for user in range(400)]

    def fail(_):
        with pytest.raises(ValueError, match="the id 1000 in row 205"):
            evaluate_embeddings(relevant, users, items, "mrr")

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as callers:
        before = threadpool_info()
        list(callers.map(fail, range(9)))
        assert threadpool_info() == before


def test_memory_does_not_grow_with_users_times_items():
    mc.set_num_threads(2)
    rng = np.random.default_rng(8)
    users, items = (rng.standard_normal((count, 2), "f4") for count in (200, 1_000_000))
    relevant = rng.integers(0, len(items), (200, 1))
    tracemalloc.start()
    evaluate_embeddings(relevant, users, items, ["ndcg@10", "coverage@10"])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 60e6  # The scores would take 800 MB.


@pytest.mark.parametrize("k", [1, 2, 3, 9])
def test_coverage_is_the_mean_over_all_orders_of_all_users(k):
    scores = np.array([[2, 1, 1, 1, 0, 0], [1, 1, 0, 2, 2, 0], [0, 3, 3, 0, 1, 0]])
    seen = [[3], [], [0, 4]]
    tops = []
    for row, own in zip(scores, seen, strict=True):
        items = [item for item in range(6) if item not in own]
        tops.append([{*order[:k]} for order in reference.orders(items, row[items].tolist())])
    shares = [len(set.union(*lists)) / 6 for lists in itertools.product(*tops)]
    table = evaluate_scores([[]] * 3, scores, f"coverage@{k}", exclude=seen)
    assert table["value"][0] == pytest.approx(math.fsum(shares) / len(shares), rel=1e-14)
    assert bool(table.notes) == any(top != own[0] for own in tops for top in own)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_coverage_of_a_full_sort(pattern, every_runtime):
    rng = np.random.default_rng(9)
    grades, seen = interactions(rng, 70, 2000)
    scores, metrics = PATTERNS[pattern](rng, grades.shape), ["coverage@20", "mrr@3", "coverage@2"]
    expected = [len(np.unique(full_sort(scores, seen)[:, :k])) / 2000 for k in (20, 2)]
    for found in every_runtime(
        lambda: values_of(evaluate_scores, grades, scores, metrics, seen=seen, ties="input")
    ):
        assert found[::2].tolist() == expected


def test_seen_items_that_are_relevant_count_as_missed():
    arguments = [[0, 1], [2]], [[3, 2, 1], [3, 2, 1]], "recall@2"
    table = evaluate_scores(*arguments, exclude=[[0, 0], [1]])
    assert table.to_dicts() == [{"metric": "recall@2", "value": 0.75, "rows": 4}]
    assert table.notes == [
        "1 of 2 users have relevant items that are also excluded, 1 in all. They count as missed."
    ]


def test_a_stored_zero_lists_no_item():
    zero = sparse.csr_array(([0, 1], [0, 1], [0, 2]), (1, 3))
    assert evaluate_scores(zero, [[3, 2, 1]], "mrr")["value"][0] == 1 / 2
    assert evaluate_scores([[2]], [[3, 2, 1]], "mrr", exclude=zero)["value"][0] == 1 / 2
    assert evaluate_top_k([[2]], [[0, 1, 2]], "mrr", exclude=zero)["value"][0] == 1 / 2


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("item", [0, 63, 64, 69])
def test_a_nan_is_an_error_even_where_nothing_is_relevant(dtype, item):
    scores = np.zeros((2, 70), dtype)
    scores[1, item] = np.nan
    with pytest.raises(ValueError, match=f"scores has a NaN at row 1, column {item}\\."):
        evaluate_scores([[0], []], scores, "mrr@1")
    frame = pd.DataFrame(scores, ["al", "bo"]).add_prefix("item ")
    with pytest.raises(ValueError, match=f"NaN at the row of user 'bo', column 'item {item}'"):
        evaluate_scores({"bo": []}, frame, "mrr@1", absent="skip")


SCORES = np.array([[3.0, 2, 1], [1, 1, 2]])


@pytest.mark.parametrize(
    ("relevant", "scores", "options", "message"),
    [
        ([[0], [3]], SCORES, {}, "relevant has the id 3 in row 1.* items 0 to 2"),
        ([[0], [1]], SCORES, {"exclude": [[-1], []]}, "exclude has a negative id in row 0"),
        ([[0], [1, 1]], SCORES, {}, "twice in row 1"),
        ([[0], {1: np.nan}], SCORES, {}, "grade nan in row 1"),
        ([[0]], SCORES, {}, "relevant and scores differ in length: 1 and 2"),
        ([[0], [1]], SCORES, {"exclude": [[2]]}, "relevant and exclude differ in length"),
        ([[0], [1]], SCORES, {"sample_weight": [1]}, "and sample_weight differ in length"),
        ([[0], [1]], SCORES, {"exclude": np.eye(2, 3, dtype=int)}, "dense matrix of users by"),
        ([[0], [1]], SCORES, {"exclude": np.eye(2, 3, dtype=bool)}, "dense matrix of users by"),
        ([[0], [1]], SCORES, {"convention": "trec_eval"}, "1 of 2 users .* by document id"),
        (sparse.eye_array(2), SCORES, {}, "2 columns, and scores has 3 items"),
        ([["a"], ["b"]], SCORES, {}, "scores names no items"),
        ([[0], [1]], SCORES[0], {}, r"shape \(3,\)"),
        ([[0], [1]], sparse.csr_array(SCORES), {}, "scores is sparse"),
        ({"al": [7]}, {"al": pd.Series([2, 1], [7, 0])}, {}, "a Series for a user"),
        ([[7], [1]], pd.DataFrame(SCORES, None, [7, 8, 9]), {}, "the item 1 in row 1"),
        ([[7], [8]], pd.DataFrame(SCORES, None, [7, 8, 7]), {}, "the item 7 2 times"),
        (sparse.eye_array(2, 3), pd.DataFrame(SCORES, None, [2, 0, 1]), {}, "sort scores by item"),
        ([[0], [1]], pd.DataFrame(SCORES, None, ["user", "a", "b"]), {}, "column 'user'"),
    ],
)
def test_bad_scores(relevant, scores, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate_scores(relevant, scores, "ndcg@2", **options)


@pytest.mark.parametrize(
    ("users", "items", "message"),
    [
        (np.ones((2, 4)), np.ones((4, 3)), r"users has shape \(2, 4\), and items has shape"),
        (np.ones((2, 2)), [[1, 1], [1, np.nan]], "items has 1 NaN.* row 1"),
        ([[1, 1], [np.inf, 1]], np.ones((2, 2)), "users has 1 .*row 1"),
        (np.full((2, 2), 1e20, "f4"), np.full((2, 2), -1e20, "f4"), "may overflow float32"),
        (np.ones((2, 2)), pd.DataFrame({"item_id": [0, 1], "x": [1, 2]}), "column 'item_id'"),
        (pd.DataFrame(np.eye(2)), pd.DataFrame(np.eye(2))[[1, 0]], "in different orders"),
    ],
)
def test_bad_embeddings(users, items, message):
    with pytest.raises(ValueError, match=message):
        evaluate_embeddings([[0], [1]], users, items, "ndcg@2")
