import math

import numpy as np
import pytest

import containers
import metricore as mc
from metricore import ranking

RNG = np.random.default_rng(0)
GRADES = RNG.integers(0, 4, (30, 50))
SCORES = RNG.integers(0, 40, (30, 50))
ORDER = RNG.permutation(GRADES.size)
GROUP = ORDER // 50
FLAT = GRADES.ravel()[ORDER], SCORES.ravel()[ORDER]


@pytest.fixture(scope="module")
def expected():
    return pytest.approx(ranking.ndcg(GRADES, SCORES, k=5), rel=1e-15)


@containers.each(containers.COLUMNS)
def test_columns(convert, expected):
    assert ranking.ndcg(*map(convert, FLAT), group=convert(GROUP), k=5) == expected
    adjacent = map(convert, (GRADES.ravel(), SCORES.ravel()))
    assert ranking.ndcg(*adjacent, group=convert(np.sort(GROUP)), k=5) == expected


@containers.each(containers.TEXT_COLUMNS)
def test_text_ids(convert, expected):
    assert ranking.ndcg(*FLAT, group=convert(GROUP.astype(str)), k=5) == expected


@pytest.mark.parametrize("container", ["numpy", "reversed", "polars", "arrow chunked"])
@pytest.mark.parametrize("threads", [1, 3])
def test_many_text_ids_keep_their_names(container, threads):
    mc.set_num_threads(threads)
    group = np.random.default_rng(0).integers(0, np.arange(540_000) // 200 + 1)
    ids = containers.TEXT_COLUMNS[container](np.arange(2700).astype("U4")[group])
    table = ranking.evaluate_queries(group, group, "dcg@1", group=ids, per_query=True)
    np.testing.assert_array_equal(table["query"].astype(int), table["value"])
    np.testing.assert_array_equal(table["rows"], np.bincount(group)[table["query"].astype(int)])


@containers.each(containers.MATRICES)
def test_matrices(convert, expected):
    assert ranking.ndcg(convert(GRADES), convert(SCORES), k=5) == expected


@pytest.mark.parametrize("dtype", [*"bBhHiIqQefd"])
def test_dtypes(dtype, expected):
    shift = 0 if dtype.isupper() else 20
    grades, scores, group = (v.astype(dtype) for v in (FLAT[0], FLAT[1] - shift, GROUP - shift))
    assert ranking.ndcg(grades, scores, group=group, k=5) == expected


@pytest.mark.sampled
@pytest.mark.parametrize("groups", [1, 3, 700, 60_000])
@pytest.mark.parametrize("spread", [1, -7, 2**40])
@pytest.mark.parametrize("layout", ["shuffled", "sorted", "adjacent", "one stray row"])
def test_rows_reach_their_groups_in_their_order(groups, spread, layout):
    rng = np.random.default_rng(groups)
    group = rng.integers(0, groups, 140_000)
    if layout != "shuffled":
        group.sort()
    if layout == "adjacent":
        group = rng.permutation(groups)[group]
    if layout == "one stray row":
        group[-1] = group[0]
    grades = rng.integers(0, 1000, len(group))
    table = ranking.evaluate_queries(
        grades, 0 * grades, "dcg@1", group=group * spread, ties="input", per_query=True
    )
    ids, first_rows, sizes = np.unique(group * spread, return_index=True, return_counts=True)
    np.testing.assert_array_equal(table["query"], ids)
    np.testing.assert_array_equal(table["value"], grades[first_rows])
    np.testing.assert_array_equal(table["rows"], sizes)


@pytest.mark.parametrize("dtype", [int, str])
def test_documents_break_ties_as_text(dtype):
    documents = np.array([10, 9, 100, 0, -3, -20, 1, 2**63 - 1]).astype(dtype)
    by_text = sorted(documents.astype(str), reverse=True)
    for row, document in enumerate(documents.astype(str)):
        grades = np.arange(8) == row
        found = ranking.mean_reciprocal_rank(
            grades, np.zeros(8), document=documents, convention="trec_eval"
        )
        assert found == 1 / (1 + by_text.index(document))


def test_documents_leave_the_other_rules_for_ties_alone():
    assert ranking.mean_reciprocal_rank([1, 0], [1, 1], document=["a", "b"], ties="input") == 1


def test_trec_eval_needs_documents_only_for_ties_that_matter():
    assert ranking.ndcg([1, 1, 0], [2, 2, 1], convention="trec_eval") == 1
    with pytest.raises(ValueError, match="Pass document"):
        ranking.ndcg([1, 0], [2, 2], convention="trec_eval")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"relevance": [1, 0, -1, 0]}, "relevance has 1 negative value, at row 2"),
        ({"relevance": [1, math.nan, 1, 0]}, "relevance has 1 NaN value, at row 1"),
        ({"relevance": [1, math.inf, 1, 0]}, "relevance has 1 infinite value, at row 1"),
        ({"relevance": [1, 2000, 1, 0], "gain": "exponential"}, "too high value, at row 1"),
        ({"relevance": [], "y_score": [], "group": []}, "relevance is empty"),
        ({"relevance": np.ones((4, 2))}, r"shape \(4, 2\)"),
        ({"relevance": np.ones((4, 1)), "group": None}, "one query or many"),
        ({"y_score": [1, 2, 3, math.nan]}, "y_score has 1 NaN value, at row 3"),
        ({"y_score": [1, 2, 3]}, "differ in length"),
        ({"y_score": np.ones((4, 2))}, "differ in width"),
        ({"group": [1, 2, math.nan, 1]}, "group has 1 NaN value, at row 2"),
        ({"group": ["a", None, "a", "b"]}, "group has 1 missing .* at row 1"),
        ({"group": [2, 2]}, "group_sizes"),
        ({"group_sizes": [2, 2]}, "both given"),
        ({"group": None, "group_sizes": [2, 1]}, "adds up to 3, but there are 4"),
        ({"group": None, "group_sizes": [2.5, 1.5]}, "group_sizes has 2 impossible"),
        ({"document": ["x", "y", "z", "y"]}, "document is the same in rows 1 and 3"),
        ({"document": [0.5, 1, 2, 3]}, "integers or strings"),
        ({"sample_weight": [1, 2, 1, 3]}, "differs between rows 1 and 3"),
        ({"sample_weight": [1, 2]}, "each of the 4 rows"),
        ({"sample_weight": [1, -2, 1, -2]}, "negative values, the first at row 1"),
        ({"sample_weight": [0, 0, 0, 0]}, "zero in every row"),
        ({"k": 0}, "k is 0"),
        ({"k": 2.5}, "k is 2.5"),
        ({"ties": "first"}, "ties is 'first'"),
        ({"convention": "catboost"}, "convention is 'catboost'"),
    ],
)
def test_bad_input(changes, message):
    good = {"relevance": [1, 0, 1, 0], "y_score": [1, 2, 3, 4], "group": [7, 5, 7, 5]}
    with pytest.raises(ValueError, match=message):
        ranking.ndcg(**{**good, **changes})


def test_a_grade_above_max_grade_is_an_error():
    with pytest.raises(ValueError, match=r"at row 1, column 0.*is 4.*max_grade"):
        ranking.expected_reciprocal_rank([[1, 0], [5, 0]], [[1, 2], [1, 2]])


@pytest.mark.parametrize(
    ("metrics", "options", "message"),
    [([], {}, "metrics"), ("roc_auc", {}, "not one of"), ("map", {"tie": "best"}, "mean 'ties'")],
)
def test_bad_metrics(metrics, options, message):
    with pytest.raises(ValueError, match=message):
        ranking.evaluate_queries([1, 0], [1, 2], metrics, **options)
