import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.multiclass import type_of_target

from label_patterns import RENAMINGS, noisy_labels, uneven_weights
from metricore._core.labels import Labels, as_classes, positions_in, target_type, union
from metricore._metricore import labels as core

pytestmark = pytest.mark.usefixtures("simd_level")
each_renaming = pytest.mark.parametrize("rename", RENAMINGS.values(), ids=RENAMINGS)


def assert_numbered_like_unique(values):
    labels = Labels(values, "y")
    classes, codes = np.unique(values, return_inverse=True)
    np.testing.assert_array_equal(labels.classes, classes)
    np.testing.assert_array_equal(labels.codes().to_array(), codes)
    np.testing.assert_array_equal(labels.codes(classes[::-1]).to_array(), len(classes) - 1 - codes)


@each_renaming
@pytest.mark.parametrize(("rows", "classes"), [(1, 1), (131, 3), (1025, 900), (70_001, 20_000)])
def test_codes_are_ranks_among_the_distinct_labels(rename, rows, classes):
    values = rename(noisy_labels(rows, classes)[0])
    assert_numbered_like_unique(values)
    assert_numbered_like_unique(np.sort(values)[::-1])


@pytest.mark.parametrize("dtype", list("bBhHiIlL"))
def test_the_ends_of_an_integer_type_stay_apart_from_small_labels(dtype):
    limits = np.iinfo(dtype)
    for ends in ([limits.max], [limits.min], [limits.min, limits.max]):
        assert_numbered_like_unique(np.array([0, 1] * 100 + ends + [0, 1] * 100, dtype))


@pytest.mark.parametrize("dtype", list("efd"))
def test_fractions_are_labels_and_the_two_zeros_are_one(dtype):
    assert_numbered_like_unique(np.array([0.0, -0.0, 0.5, -0.25, 1, 1e-4] * 50, dtype))


def test_strings_are_numbered_in_sorted_order():
    assert_numbered_like_unique(np.array(["pear", "", "fig", "pear", "Fig"]))


def test_a_class_that_is_not_listed_is_named_with_its_row():
    with pytest.raises(ValueError, match=r"y has 1 unlisted value, at row 2. Add \['c'\]"):
        Labels(["a", "b", "c"], "y").codes(as_classes(["b", "a"]))


@pytest.mark.parametrize("size", [2, 200])
def test_classes_of_different_dtypes_are_compared_without_rounding(size):
    integers = 2**53 + np.arange(size)
    floats = np.array([2.0**53])
    assert positions_in(floats, integers).tolist() == [0] + [-1] * (size - 1)
    assert union(floats, integers).tolist() == integers.tolist()
    assert union(np.array([-1]), np.array([2**64 - 1], np.uint64)).tolist() == [-1, 2**64 - 1]


@pytest.mark.parametrize(
    "values",
    [
        [1],
        [0.0, 3.0],
        [[1], [2], [3]],
        ["a", "b", "c"],
        [0.5, 1],
        [1e30, 1],
        [[0, 1], [1, 1]],
        [[0, 1], [2, 1]],
        [[0, 0.5], [1, 1]],
        [["a", "b"], ["a", "a"]],
        [[[0, 1]]],
        sparse.csr_array([[0, 1], [1, 1]]),
        sparse.csc_array([[2, 1], [0, 1]]),
    ],
)
def test_target_types_are_scikit_learns(values):
    with np.errstate(invalid="ignore"):
        assert target_type(values, "y") == type_of_target(values)


@each_renaming
@pytest.mark.parametrize("classes", [2, 3, 40, 3000])
def test_the_pair_table_holds_every_pair_that_occurs(rename, classes):
    rows = 70_001
    first, second = noisy_labels(rows, classes)
    first[1234] = classes + 500  # Between the rows that are sampled.
    first = rename(first)
    first_labels, first_codes = np.unique(first, return_inverse=True)
    second_labels, second_codes = np.unique(second, return_inverse=True)
    cells, cell_of_row = np.unique(first_codes * classes + second_codes, return_inverse=True)
    for weights in (None, uneven_weights(rows)):
        table = core.pair_table(first, second, weights, "first", "second")
        np.testing.assert_array_equal(table[0], first_labels, strict=True)
        np.testing.assert_array_equal(table[1], second_labels, strict=True)
        np.testing.assert_array_equal(table[2] * classes + table[3], cells)
        np.testing.assert_allclose(table[4], np.bincount(cell_of_row, weights), rtol=1e-12)
