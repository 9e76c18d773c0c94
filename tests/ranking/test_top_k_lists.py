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
        (np.eye(3, dtype=int), [[1, 2]] * 3, "A matrix of grades must be sparse"),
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
