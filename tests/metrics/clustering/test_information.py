import itertools

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

import metricore as mc
from reference import clustering as reference

pytestmark = pytest.mark.usefixtures("simd_level")


def of_table(table):
    return mc.mutual_info_score(None, None, contingency=table)


@pytest.mark.parametrize(
    "table",
    [
        [[10**6, 10**6], [10**6, 10**6 + 1]],
        [[10**14, 3 * 10**14], [2 * 10**14, 6 * 10**14 + 7]],
        [[10**15, 0], [0, 1]],
        [[10**12, 1], [1, 0]],
        [[5, 0, 1], [0, 0, 0], [2, 0, 9]],
        np.random.default_rng(0).poisson(3, (37, 41)),
    ],
)
def test_mutual_information_keeps_its_digits_near_independence(table):
    expected = reference.mutual_information(np.array(table))
    assert_allclose(of_table(table), float(expected), rtol=1e-14)


def test_independent_labelings_share_exactly_nothing():
    assert of_table(np.outer([3, 7, 10**7 + 1], [11, 10**7 + 3])) == 0
    truth, prediction = np.divmod(np.arange(7 * 13), 13)
    assert mc.homogeneity_completeness_v_measure(truth, prediction) == (0, 0, 0)


def test_refinements_score_exactly_one():
    fine = np.random.default_rng(0).integers(60, size=999)
    assert mc.homogeneity_score(fine // 7, fine) == mc.completeness_score(fine, fine // 7) == 1
    assert mc.normalized_mutual_info_score(fine, fine // 7, average_method="min") == 1
    assert mc.adjusted_mutual_info_score(fine, -fine) == 1


def test_expected_information_is_the_mean_over_all_orders():
    truth, prediction = [0, 0, 0, 1, 1, 2], [0, 0, 0, 0, 1, 1]
    scores = [mc.mutual_info_score(truth, order) for order in itertools.permutations(prediction)]
    table = mc.cluster.contingency_matrix(truth, prediction)
    assert_allclose(mc.cluster.expected_mutual_information(table, 6), np.mean(scores), rtol=1e-14)


@pytest.mark.parametrize(
    "table",
    [
        [[400, 300], [200, 100]],
        [[10**5, 1], [2, 0]],
        [[0, 3], [0, 0], [4, 1]],
        np.diag(np.arange(1, 20)),
    ],
)
def test_expected_information_matches_exact_probabilities(table):
    table = np.array(table)
    expected = reference.expected_mutual_information(table.sum(1), table.sum(0))
    found = mc.cluster.expected_mutual_information(table, table.sum())
    assert_allclose(found, float(expected), rtol=1e-14)


def test_expected_information_of_a_huge_table_meets_its_chi_squared_limit():
    table = np.array([[4, 3, 1], [2, 1, 9]]) * 10**9
    found = mc.cluster.expected_mutual_information(table, table.sum())
    degrees_of_freedom = 2
    assert_allclose(2 * table.sum() * found, degrees_of_freedom, rtol=1e-8)


@pytest.mark.parametrize("average_method", reference.AVERAGES)
def test_adjustment_keeps_its_digits_among_singletons(average_method):
    truth, prediction = np.arange(20_000), np.arange(20_000)
    truth[[1, 3, 5]] = prediction[[1, 7, 9]] = 0
    prediction[11] = 10
    expected = reference.adjusted_mutual_information(truth, prediction, average_method)
    found = mc.adjusted_mutual_info_score(truth, prediction, average_method=average_method)
    assert_allclose(found, float(expected), rtol=1e-13)


def test_singletons_on_one_side_gain_nothing_over_chance():
    truth, prediction = np.arange(50), np.arange(50) % 7
    assert mc.adjusted_mutual_info_score(truth, prediction) == 0
    assert mc.adjusted_mutual_info_score(truth, prediction, average_method="min") == 1


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
def test_sparse_tables_add_their_repeated_entries(form):
    table = scipy.sparse.coo_array(([1, 2, 4, 0, 5], ([0, 0, 1, 1, 0], [0, 0, 1, 0, 1])))
    assert of_table(table.asformat(form)) == of_table([[3, 5], [0, 4]])


@pytest.mark.parametrize("scale", [1e-300, 1 / 21, 0.3, 1e300])
def test_a_table_may_hold_shares(scale):
    table = np.array([[5, 0, 1], [2, 4, 9]])
    assert_allclose(of_table(table * scale), of_table(table), rtol=1e-13)


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ([[1, 2], [-1, 3]], "-1.0 at row 1, column 0"),
        ([[1, np.nan]], "nan at row 0, column 1"),
        ([[0, 0]], "zero in every cell"),
        ([1, 2], "shape"),
    ],
)
def test_bad_tables_are_refused(table, fault):
    with pytest.raises(ValueError, match=fault):
        of_table(table)


def test_expected_information_needs_counts_and_their_total():
    with pytest.raises(ValueError, match="total, 10"):
        mc.cluster.expected_mutual_information([[1, 2], [3, 4]], 11)
    with pytest.raises(ValueError, match="whole numbers"):
        mc.cluster.expected_mutual_information([[0.5, 0.5]], 1)


def test_entropy_works_but_is_deprecated():
    with pytest.warns(FutureWarning):
        found = mc.cluster.entropy(["a", "b", "a"])
    assert_allclose(found, float(reference.entropy([2, 1])), rtol=1e-15)
