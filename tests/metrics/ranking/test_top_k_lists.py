import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from metricore.ranking import evaluate_top_k
from reference import ranking as reference

FUNCTIONS = {"ndcg": "ndcg", "map": "mean_average_precision", "recall": "recall"}
NAMES = [f"{name}@8" for name in FUNCTIONS]
RNG = np.random.default_rng(0)
GRADES = RNG.integers(1, 4, (2000, 40)) * (RNG.random((2000, 40)) < RNG.random((2000, 1)))
LISTS = RNG.permuted(np.tile(np.arange(40), (2000, 1)), axis=1)[:, :10]
RELEVANT = [np.flatnonzero(row).tolist() for row in GRADES]


def test_grades_from_a_sparse_matrix_or_dicts():
    expected = [
        reference.in_order(function, row[items].tolist(), 8, judged=row.tolist())
        for function in FUNCTIONS.values()
        for row, items in zip(GRADES, LISTS, strict=True)
    ]
    dicts = [{item: row[item] for item in np.flatnonzero(row)} for row in GRADES]
    for relevant in (sparse.csr_array(GRADES), sparse.coo_matrix(GRADES), dicts):
        table = evaluate_top_k(relevant, LISTS, NAMES, per_query=True)
        np.testing.assert_allclose(table["value"], expected, rtol=1e-14)


def test_lists_sets_and_strings_agree():
    expected = evaluate_top_k(sparse.csr_array(GRADES > 0), LISTS, NAMES).to_dicts()
    for relevant in (RELEVANT, list(map(set, RELEVANT)), pl.Series(RELEVANT)):
        assert evaluate_top_k(relevant, LISTS, NAMES).to_dicts() == expected
    named = [list(map(str, items)) for items in RELEVANT]
    assert evaluate_top_k(named, LISTS.astype(str), NAMES).to_dicts() == expected


@pytest.mark.parametrize("container", [list, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize("kind", [int, str])
@pytest.mark.parametrize("shortest", [0, 10])
def test_columns_of_lists_of_any_length(container, kind, shortest):
    is_filled = np.arange(10) < np.random.default_rng(1).integers(shortest, 11, (200, 1))
    filled = np.where(is_filled, LISTS[:200], -1)
    expected = evaluate_top_k(RELEVANT[:200], filled, NAMES).to_dicts()
    relevant = [list(map(kind, items)) for items in RELEVANT[:200]]
    lists = container([list(map(kind, row[row >= 0])) for row in filled])
    assert evaluate_top_k(relevant, lists, NAMES).to_dicts() == expected


@pytest.mark.parametrize("weight", [5e-324, 1e300])
def test_only_the_ratios_of_weights_count(weight):
    arguments = [{1: 1e100}, {1: 1}], [[0, 1], [1, 0]], ["dcg", "mrr"]
    table = evaluate_top_k(*arguments, sample_weight=[weight, 3 * weight])
    np.testing.assert_allclose(table["value"], [1e100 / np.log2(3) / 4, 7 / 8], rtol=1e-15)


def test_empty_places_empty_users_and_weights():
    table = evaluate_top_k(
        [[4], [], [1]],
        [[4, -1, -1], [1, 2, 3], [0, 1, -1]],
        "mrr",
        sample_weight=[1, 5, 3],
        empty="skip",
    )
    assert table["value"].tolist() == [2.5 / 4]
    assert table.notes == ["mrr: 1 of 3 queries have nothing relevant, and were left out."]


@pytest.mark.parametrize(
    ("relevant", "recommended", "message"),
    [
        ([[1], [2]], [[1, 2], [3, 3]], "repeats an item at row 1, column 1"),
        ([[1], [2, 2]], [[1, 2], [3, 4]], "twice in row 1"),
        (np.eye(3, dtype=int), [[1, 2]] * 3, "A dense row lists ids, not grades"),
        ([[1], [2]], [{1, 2}, {3}], "recommended holds containers"),
        ([[1], [2]], [[(1, 0.9), (2, 0.5)], [(3, 0.1)]], "lists within its lists"),
        ([[1], {2: -1}], [[1, 2], [3, 4]], "grade -1 in row 1"),
        ([[1], 2], [[1, 2], [3, 4]], "no list at row 1"),
        ({0: [1]}, [[1, 2]], "in the order of the users"),
        ([[1]], [[1, 2], [3, 4]], "differ in length"),
        ([[1]], [[1]], "looks past the 1 columns"),
        ([[1]], [[0.9, 0.2]], "recommended holds float64"),
        ([["1"]], [[1, 2]], "relevant holds text"),
        ([[1]], [["1", "2"]], "different types"),
        (sparse.csr_array([[0, 1]]), [[1, 2]], "has the id 2"),
    ],
)
def test_bad_input(relevant, recommended, message):
    with pytest.raises(ValueError, match=message):
        evaluate_top_k(relevant, recommended, "ndcg@2")


USERS = [f"user {number}" for number in range(50)]
ORDERS = [np.random.default_rng(seed).permutation(50) for seed in range(3)]
WEIGHTS = np.arange(1.0, 51)


def by_user(container, values, order):
    return container({USERS[at]: values[at] for at in order})


def as_frame(lists):
    return pd.DataFrame.from_dict(lists, orient="index")


@pytest.mark.parametrize("keyed", [dict, pd.Series])
@pytest.mark.parametrize("container", [dict, pd.Series, as_frame])
@pytest.mark.parametrize("kind", [int, str])
def test_inputs_that_name_their_users_are_paired_by_them(keyed, container, kind):
    relevant = [list(map(kind, items)) for items in RELEVANT[:50]]
    lists = [list(map(kind, items)) for items in LISTS[:50]]
    arguments = by_user(keyed, relevant, ORDERS[0]), by_user(container, lists, ORDERS[1]), "ndcg@8"
    each = [
        reference.in_order("ndcg", [int(i in own) for i in shown], 8, judged=[1] * len(own))
        for own, shown in zip(relevant, lists, strict=True)
    ]
    table = evaluate_top_k(*arguments, sample_weight=by_user(keyed, WEIGHTS, ORDERS[2]))
    assert table["value"][0] == pytest.approx(np.average(each, weights=WEIGHTS))
    rows = evaluate_top_k(*arguments, per_query=True).to_dicts()
    assert {row["query"]: row["value"] for row in rows} == pytest.approx(
        dict(zip(USERS, each, strict=True))
    )


@pytest.mark.parametrize("kind", [int, np.uint8, str])
def test_users_on_one_side_only_need_a_choice(kind):
    one, two = kind(1), kind(2)
    arguments = {"a": [one], "b": [two]}, {"c": [one], "a": [one], "d": [two]}, "recall@1"
    with pytest.raises(ValueError, match=r"3 of 4 users .* 'c' in recommended. Pass absent='skip'"):
        evaluate_top_k(*arguments)
    table = evaluate_top_k(*arguments, absent="skip")
    assert table["value"][0] == 1
    assert table.notes == ["3 users are on one side only, and were left out."]
    assert evaluate_top_k(*arguments, absent="zero")["value"][0] == 1 / 4
    assert evaluate_top_k(*arguments, absent="zero", empty="skip")["value"][0] == 1 / 2


def series(index, name=None):
    return pd.Series([[1], [2]], pd.Index(index, name=name))


@pytest.mark.parametrize(
    ("relevant", "recommended"),
    [
        (series(["b", "a"]), np.array([[1], [2]])),
        (series(["b", "a"]), pd.Series([[1], [2]])),
        (series([1, 0]), [[1], [2]]),
        (series([7, 7]), series([7, 7])),
        (series([1, 0], "user"), pd.Series([[2], [1]]).rename_axis("user")),
        (series([1, 2], "user"), pd.DataFrame([[1], [2]])),
        (series([0, 2]), pd.Series([[1], [2]])),
        (series([1, 2]), series([1, 2])[::-1]),
        (series([507, 101]), series([507, 101])[::-1]),
        ({0: [1], 1: [2]}, pd.Series([[1], [2]])),
        (sparse.csr_array([[0, 1, 0], [0, 0, 1]]), series([0, 1], "user")),
        (series([("a", 1), ("a", 2)]), {("a", 2): [2], ("a", 1): [1]}),
    ],
)
def test_rows_with_one_possible_pairing_get_it(relevant, recommended):
    assert evaluate_top_k(relevant, recommended, "mrr", per_query=True)["value"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("relevant", "recommended", "weights", "message"),
    [
        (series([1, 2]), series(["1", "2"]), None, "share no user"),
        (series([1, 2], "user"), series([0, 1], "user"), None, "on one side only"),
        (series([101, 205]), series([205, 307]), None, "on one side only"),
        (series(["a", "a"]), series(["a", "b"]), None, "relevant has the user 'a' 2 times"),
        (series(["a", "b"]), series(["b", "a"]), [1, 2], "sample_weight names none"),
        (series(["a", "b"]), series(["a", "b"]), {"a": 1}, "lacks the user 'b'"),
        (series([1, 0], "user"), [[1], [2]], None, "users 0 to 1 in another order"),
        (sparse.eye_array(2, 3), series([1, 0]), None, "sort recommended by user"),
        ([[1], [2]], pl.DataFrame({"user_id": [2, 1], "a": [1, 2]}), None, "column 'user_id'"),
        (pd.DataFrame({"a": [1, 2]}, ["a", "b"]), series(["b", "a"]), None, "relevant is a table"),
        ({"a": [1, 1], "b": []}, series(["b", "a"]), None, "twice in the row of user 'a'"),
    ],
)
def test_users_that_cannot_be_paired(relevant, recommended, weights, message):
    with pytest.raises(ValueError, match=message):
        evaluate_top_k(relevant, recommended, "mrr", sample_weight=weights)


@pytest.mark.parametrize("absent", [None, "zero"])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1, 2, 0, 3], range(4)),
        ([1, 2, 0, 3], [3, 0, 2, 1]),
        ([5, 2, 7, 3], [2, 6, 3, 1]),
        ([0, 2, 5, 3], [5, 3, 0, 2]),
    ],
    ids=["sorted and fresh", "each sorted", "each filtered", "filtered alike"],
)
def test_leftover_row_numbers_are_not_taken_for_users(first, second, absent):
    items = [[1], [2], [3], [4]]
    relevant, recommended = pd.Series(items, first), pd.DataFrame(items, second)
    with pytest.raises(ValueError, match=r"row numbers.* name each index.* pass lists"):
        evaluate_top_k(relevant, recommended, "recall@1", absent=absent)
    assert evaluate_top_k(relevant.tolist(), recommended.values, "recall@1")["value"][0] == 1


def test_dask_series_are_paired_by_user():
    dask = pytest.importorskip("dask")
    frames = pytest.importorskip("dask.dataframe")
    with dask.config.set({"dataframe.convert-string": False}):
        relevant = frames.from_pandas(series([5, 3]), 2, sort=False)
        recommended = frames.from_pandas(series([5, 3]), 2)
        assert evaluate_top_k(relevant, recommended, "mrr")["value"][0] == 1
