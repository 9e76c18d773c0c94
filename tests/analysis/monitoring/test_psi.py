import math
import pickle

import numpy as np
import pandas as pd
import pytest

from metricore.monitoring import psi
from reference import monitoring as reference

pytestmark = pytest.mark.usefixtures("simd_level")


@pytest.mark.parametrize("values", [[0, 1, 2], [0.5, 1.5, 2.5], ["a", "b", "c"]])
def test_three_bins_and_empty_ones_that_add_nothing(values):
    index = psi(np.repeat(values, [5, 3, 2]), np.repeat(values, [2, 3, 5]))
    assert index == pytest.approx(0.6 * math.log(2.5), rel=1e-14)


def test_the_outer_bins_are_open():
    assert psi([1, 2, 3, 4], [1, 1, 2, 9], bins=2) == pytest.approx(math.log(3) / 4, rel=1e-14)


def test_a_single_column_of_a_matrix_will_do():
    assert psi(np.c_[[1, 2, 3, 4]], pd.DataFrame({"x": [4, 3, 2, 1]})) == 0


def test_missing_values_have_a_bin():
    def sample(missing):
        return np.r_[np.full(missing * 100, np.nan), np.tile(np.arange(100.0), 100 - missing)]

    expected = reference.psi([2, 98], [30, 70])
    assert psi(sample(2), sample(30)) == pytest.approx(expected, rel=1e-12)
    assert expected == pytest.approx(0.85, abs=0.005)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, np.float32])
@pytest.mark.parametrize("ones", [1, 5, 50, 95, 99])
def test_a_flag_has_a_bin_for_each_value_however_rare(dtype, ones):
    before, after = (np.arange(100) < count for count in (ones, 30))
    expected = reference.psi([ones, 100 - ones], [30, 70])
    assert psi(before.astype(dtype), after.astype(dtype)) == pytest.approx(expected, rel=1e-14)


def test_a_count_that_is_mostly_zero():
    before, after = [0] * 95 + [1, 1, 2, 3, 9], [0] * 80 + [1] * 20
    assert psi(before, after) == pytest.approx(reference.psi([95, 5], [80, 20]))


@pytest.mark.parametrize("moved_to", [-999, 8])
def test_a_constant_is_seen_to_move_either_way(moved_to):
    assert psi([7] * 10, [7] * 10) == 0
    assert psi([7] * 10, [7, moved_to]) == pytest.approx(reference.psi([1, 0], [1, 1]))


@pytest.mark.parametrize("floor", [1e-4, 0.01])
def test_a_new_category_and_nothing_but_missing_values_meet_the_stated_floor(floor):
    index = psi(["a", "b"], ["a", "b", "c", "d"], floor=floor)
    assert index == pytest.approx(reference.psi([1, 1, 0], [1, 1, 2], floor))
    assert index.floor == floor
    assert f"{floor:g}" in index.bins.notes[0]
    assert psi([None, None], [np.nan], floor=floor) == 0
    for some in ([1.5], ["a"]):
        for pair in (([np.nan], some), (some, [np.nan]), (some, [None])):
            assert psi(*pair, floor=floor) == pytest.approx(reference.psi([1, 0], [0, 1], floor))


@pytest.mark.parametrize("bins", [2, 10, 37, 200])
def test_continuous_values_get_the_bins_of_pandas(bins):
    rng = np.random.default_rng(bins)
    before, after = rng.normal(size=1003), rng.normal(0.3, 1.2, 800)
    edges = np.r_[-np.inf, pd.qcut(before, bins, retbins=True)[1][1:-1], np.inf]
    counts = [pd.cut(values, edges).value_counts().tolist() for values in (before, after)]
    for given in (bins, edges, edges[1:-1].tolist()):
        index = psi(before, after, bins=given)
        assert index == pytest.approx(reference.psi(*counts), rel=1e-12)
        assert index.bins["psi"].sum() == index


def test_bins_have_labels_that_differ():
    assert psi([0, 0, 0, 1.5, 2], [1], bins=4).bins["bin"].tolist() == [
        *("(-inf, 0)", "0", "(0, 1.5]", "(1.5, inf)", "(missing)")
    ]
    for values in (1 + np.arange(50) * 1e-15, ["(missing)", "(unseen)", ""]):
        labels = psi(values, values).bins["bin"]
        assert len(set(labels)) == len(labels)


def test_it_pickles_with_its_bins():
    index = pickle.loads(pickle.dumps(psi([1, 2], [1, 1], bins=2)))
    assert index.bins["rows"].tolist() == [2, 0, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"expected": []}, "expected is empty"),
        ({"actual": [[1, 2], [3, 4]]}, "actual has shape"),
        ({"actual": [1, "abc"]}, "actual has 'abc', which is not a number, at row 1"),
        ({"actual": [1j]}, "actual has dtype complex"),
        ({"bins": 1}, "bins is 1"),
        ({"bins": 10**9}, "from 2 to 1,000"),
        ({"bins": 2.5}, "bins is 2.5"),
        ({"bins": [2, 1]}, "increasing edges"),
        ({"bins": [1, np.nan]}, "increasing edges"),
        ({"floor": 0}, "floor is 0"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        psi(**{"expected": [1, 2], "actual": [1, 2]} | arguments)
