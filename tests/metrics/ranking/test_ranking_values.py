import json
import math

import numpy as np
import pytest
from scipy import special
from sklearn import metrics as sklearn_metrics

import metricore as mc
from metricore import ranking
from reference import ranking as reference

FUNCTIONS = {
    "dcg": "dcg",
    "ndcg": "ndcg",
    "err": "expected_reciprocal_rank",
    "map": "mean_average_precision",
    "mrr": "mean_reciprocal_rank",
    "precision": "precision",
    "recall": "recall",
    "hit_rate": "hit_rate",
    "r_precision": "r_precision",
}


def exactly(expected):
    return pytest.approx(expected, rel=1e-13, abs=0)


def random_queries(seed, sizes, distinct_scores, relevant_share=0.5):
    rng = np.random.default_rng(seed)
    rows = sum(sizes)
    grades = rng.integers(1, 5, rows) * (rng.random(rows) < relevant_share)
    return grades, rng.integers(0, distinct_scores, rows) / 2, np.repeat(range(len(sizes)), sizes)


def assert_each_query_matches(grades, scores, group, k, ties, **options):
    names = [f"{name}@{k}" for name in FUNCTIONS]
    table = ranking.evaluate_queries(
        grades, scores, names, group=group, ties=ties, per_query=True, **options
    )
    each_orders = [
        reference.orders(grades[group == query].tolist(), scores[group == query].tolist(), ties)
        for query in np.unique(group)
    ]
    expected = [
        np.mean([reference.in_order(function, order, k, **options) for order in orders])
        for function in FUNCTIONS.values()
        for orders in each_orders
    ]
    np.testing.assert_allclose(table["value"], expected, rtol=1e-13)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("k", [1, 2, 4, 100])
def test_ties_give_the_mean_over_all_their_orders(k):
    grades, scores, group = random_queries(k, list(range(1, 8)) * 6, 3)
    assert_each_query_matches(grades, scores, group, k, "average")
    assert_each_query_matches(grades, scores, group, k, "average", gain="exponential")
    assert_each_query_matches(grades, 0 * scores, group, k, "average", divide_by="min", max_grade=6)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("ties", ["input", "best", "worst"])
@pytest.mark.parametrize(("k", "distinct_scores"), [(1, 4), (10, 30), (10, 10**6), (500, 50)])
def test_each_rule_for_ties_in_lists_of_any_length(ties, k, distinct_scores):
    sizes = [*range(1, 70, 3), 100, 257, 700]
    for share in (0.05, 0.9):
        assert_each_query_matches(*random_queries(k, sizes, distinct_scores, share), k, ties)


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("k", [1, 7, 25, 1000])
def test_ties_in_long_lists_give_the_mean_over_all_their_orders(k):
    grades, _, group = random_queries(k, [70] * 4, 1)
    ranks = np.r_[0, 0, 1:4, 4, 4, 4, 5:21, 21, 21, 22:66]
    scores = -np.random.default_rng(k).permuted([ranks] * 4, axis=1).ravel()
    assert_each_query_matches(grades, scores, group, k, "average")


@pytest.mark.parametrize("name", FUNCTIONS.values())
def test_functions_without_a_cutoff(name):
    grades, scores, group = random_queries(0, [1, 5, 6, 2], 3)
    expected = [
        reference.of_query(name, grades[group == q].tolist(), scores[group == q].tolist())
        for q in range(4)
    ]
    assert getattr(ranking, name)(grades, scores, group=group) == exactly(np.mean(expected))


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("k", [3, 20, None])
def test_fractional_grades(k):
    rng = np.random.default_rng(0)
    grades, scores = (
        rng.random((20, 60)) * (rng.random((20, 60)) < 0.7),
        rng.integers(0, 40, (20, 60)),
    )
    for gain, gains in {"linear": grades, "exponential": 2**grades - 1}.items():
        expected = sklearn_metrics.ndcg_score(gains, scores, k=k)
        assert ranking.ndcg(grades, scores, k=k, gain=gain) == exactly(expected)


def test_a_tiny_grade_keeps_its_exponential_gain():
    assert ranking.dcg([1e-20], [0], gain="exponential") == exactly(1e-20 * math.log(2))


def test_a_perfect_order_gets_exactly_one():
    grades, _, group = random_queries(0, range(20, 120), 1)
    table = ranking.evaluate_queries(
        grades, grades, ["ndcg", "ndcg@7"], group=group, per_query=True
    )
    assert set(table["value"]) == {1}


def test_one_giant_tie():
    rows = 300_000
    grades, scores = np.zeros(rows), np.zeros(rows)
    grades[5] = 1
    mean_inverse_rank = (special.digamma(rows + 1) + np.euler_gamma) / rows
    close = pytest.approx(mean_inverse_rank, rel=1e-12, abs=0)
    assert ranking.mean_reciprocal_rank(grades, scores) == close
    assert ranking.mean_average_precision(grades, scores) == close
    assert 16 * ranking.expected_reciprocal_rank(grades, scores) == close
    assert ranking.hit_rate(grades, scores, k=3) == exactly(3 / rows)
    expected = reference.in_order("expected_reciprocal_rank", [2] * 1000)
    assert ranking.expected_reciprocal_rank(scores + 2, scores) == pytest.approx(
        expected, rel=1e-12
    )


def test_one_giant_query():
    grades, scores, _ = random_queries(0, [200_000], 2**40)
    expected = sklearn_metrics.average_precision_score(grades > 0, scores)
    assert ranking.mean_average_precision(grades, scores) == exactly(expected)
    assert ranking.ndcg(grades, scores) == exactly(sklearn_metrics.ndcg_score([grades], [scores]))


def test_row_order_threads_and_cpu_change_no_bit(every_runtime):
    sizes = np.random.default_rng(0).integers(1, 90, 3500)
    grades, scores, group = random_queries(0, sizes, 50)
    names = ["ndcg@10", "map", "mrr", "recall@5", "r_precision"]

    def values(rows):
        table = ranking.evaluate_queries(grades[rows], scores[rows], names, group=group[rows])
        return table["value"].tolist()

    shuffled = np.random.default_rng(1).permutation(len(group))
    assert every_runtime(lambda: values(shuffled))[0] == values(slice(None))
    assert len({tuple(found) for found in every_runtime(lambda: values(shuffled))}) == 1


def test_a_query_weight_is_as_many_copies_of_the_query():
    grades, scores, group = random_queries(0, [4] * 5, 3, relevant_share=0.8)
    weights = np.array([2, 0, 1, 3, 1])
    copies = [np.repeat(values.reshape(5, 4), weights, axis=0) for values in (grades, scores)]
    expected = exactly(ranking.ndcg(*copies))
    assert ranking.ndcg(grades, scores, group=group, sample_weight=weights[group]) == expected
    assert ranking.ndcg(grades, scores, group_sizes=[4] * 5, sample_weight=weights) == expected
    dense = grades.reshape(5, 4), scores.reshape(5, 4)
    assert ranking.ndcg(*dense, sample_weight=weights) == expected
    by_column = [values.T.ravel() for values in (*dense, group.reshape(5, 4))]
    found = ranking.ndcg(*by_column[:2], group=by_column[2], sample_weight=weights[by_column[2]])
    assert found == expected


GRADES = [0, 2, 1, 1, 0, 0, 0, 3]
SCORES = [0.9, 0.5, 0.1, 0.4, 0.8, 0.3, 0.2, 0.7]


@pytest.mark.parametrize(
    ("function", "options", "expected"),
    [
        (ranking.ndcg, {}, [0.5751503925164219, 0.8251503925164219, 0.7668671900218959]),
        (
            ranking.ndcg,
            {"gain": "exponential"},
            [0.5724828895934677, 0.8224828895934677, 0.7633105194579569],
        ),
        (ranking.mean_average_precision, {}, [25 / 48, 37 / 48, 25 / 36]),
        (ranking.mean_reciprocal_rank, {}, [1 / 2, 3 / 4, 2 / 3]),
    ],
)
def test_each_rule_for_empty_queries(function, options, expected):
    found = [
        function(GRADES, SCORES, group_sizes=[3, 2, 2, 1], empty=empty, **options)
        for empty in ("zero", "one", "skip")
    ]
    assert found == exactly(expected)


@pytest.mark.parametrize(
    ("name", "grades", "scores", "options", "expected"),
    [
        ("mrr", [1, 0, 0], [1, 1, 1], {}, 11 / 18),
        ("map", [1, 0, 0], [1, 1, 1], {}, 11 / 18),
        ("ndcg", [1, 0, 0], [1, 1, 1], {}, 0.7103099178571525),
        ("ndcg", [1, 0, 0], [0.5 + 2e-10, 0.5 + 1e-10, 0.5], {}, 1),
        ("mrr", [0, 1], [2**62, 2**62 + 1], {}, 1),
        ("mrr", [0, 1], [0.0, -0.0], {}, 3 / 4),
        ("mrr", [0, 1, 0], [math.inf, -1.0, -math.inf], {}, 1 / 2),
        ("map", [1, 0, 1], [-1, -2, -3], {}, 5 / 6),
        ("mrr", [1, 0, 1], [-1, -2, -3], {}, 1),
        ("map@2", [1, 0, 1, 1], [4, 3, 2, 1], {}, 1 / 3),
        ("map@2", [1, 0, 1, 1], [4, 3, 2, 1], {"convention": "xgboost"}, 1 / 2),
        (
            "map@2",
            [1, 0, 1, 1],
            [4, 3, 2, 1],
            {"convention": "xgboost", "divide_by": "relevant"},
            1 / 3,
        ),
        ("err", [0, 2, 1], [3, 2, 1], {"max_grade": 2}, 19 / 48),
        ("err", [0, 2, 1], [3, 2, 1], {}, 85 / 768),
        ("dcg", [0, 0], [2, 1], {"convention": "lightgbm"}, 0),
    ],
)
def test_small_cases(name, grades, scores, options, expected):
    assert mc.metric(name, **options)(grades, scores) == exactly(expected)


def test_notes_count_empty_and_tied_queries():
    grades = [[0, 0, 0], [1, 0, 0], [1, 0, 0], [1, 1, 0]]
    scores = [[1, 1, 1], [2, 2, 1], [1, 1, 1], [2, 2, 1]]
    table = ranking.evaluate_queries(grades, scores, ["ndcg@2", "map"], empty="skip")
    assert table.notes == [
        "ndcg@2, map: 1 of 4 queries have nothing relevant, and were left out.",
        "ndcg@2: 2 of 4 queries have equal scores for different grades, 1 at the cut-off. "
        "The value is the mean over all their orders.",
        "map: 2 of 4 queries have equal scores for different grades. "
        "The value is the mean over all their orders.",
    ]


def test_skipping_every_query_gives_nan_and_a_warning():
    with pytest.warns(mc.UndefinedMetricWarning, match="No query"):
        assert math.isnan(ranking.ndcg([0, 0], [1, 2], empty="skip"))


@pytest.mark.parametrize("file", ["train.csv", "test.csv"])
@pytest.mark.parametrize("booster", ["lightgbm", "xgboost"])
def test_the_boosters_own_values(shared_data, file, booster):
    folder = shared_data / "lambdarank"
    query, grades, scores = np.loadtxt(folder / file, delimiter=",", skiprows=1, unpack=True)
    for name, expected in json.loads((folder / "expected.json").read_text())[file][booster].items():
        empty = "zero" if name.endswith("-") else None
        metric = mc.metric(name.rstrip("-"), convention=booster, empty=empty)
        assert metric(grades, scores, group=query) == exactly(expected), name
