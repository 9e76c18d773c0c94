"""Lists and tuples of numbers mean what they would as NumPy's arrays, and lose no digit."""

import enum
import itertools
import math

import numpy as np
import pytest

import metricore as mc
from metricore._core.inputs import as_labels


class Level(enum.IntEnum):
    HIGH = 7


ITEMS = [
    *(True, False, -3, 2**53 - 1, -0.0, 2.5, math.inf, math.nan, Level.HIGH),
    *(np.dtype(code).type(1) for code in "?bBhHiIlLqQefd"),
    *(np.int8(-2), np.uint16(65_535), np.float16(-0.5), np.float32(0.1), np.float64(0.1)),
]


@pytest.mark.parametrize(
    "contain", [list, tuple, lambda items: [items, tuple(items)], lambda items: [*zip(items)]]
)
def test_any_mix_of_numbers_has_numpys_dtype_and_bits(contain):
    for first, second in itertools.product(ITEMS, repeat=2):
        given = contain([first, first, second, first])
        found, expected = as_labels(given, "x"), np.array(given)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize("huge", [2**53, 2**63 - 2, 2**63, -(2**63) - 2, 2**200])
@pytest.mark.parametrize("first", [True, 1, 1.0, np.float64(1), np.int64(1)])
def test_huge_integers_stay_apart(first, huge):
    assert mc.roc_auc_score([0, 0, 1], [first, abs(huge), abs(huge) + 1]) == 1


@pytest.mark.parametrize("first", [True, 1, 1.0, np.float32(1)])
@pytest.mark.parametrize(
    ("odd", "fault"), [(None, "missing"), (math.nan, "NaN"), ("1", "non-numeric"), (1j, "complex")]
)
def test_an_entry_that_is_no_number_is_rejected(first, odd, fault):
    with pytest.raises(ValueError, match=fault):
        mc.mean_squared_error([first] * 999 + [odd], [0] * 1000)


def test_one_long_row_asks_for_no_matrix_of_its_width():
    with pytest.raises(ValueError, match="unequal length"):
        mc.mean_squared_error([[0.0] * 300_000] + [[0.0]] * 300_000, [0.0])


@pytest.mark.parametrize("rows", [[[1, 2], [3]], [[1], [2, 3]], [[1, 2], 3], [1, [2]], [[], [1]]])
def test_rows_of_unequal_length_are_rejected(rows):
    with pytest.raises(ValueError, match="unequal length"):
        mc.mean_squared_error(rows, rows)
