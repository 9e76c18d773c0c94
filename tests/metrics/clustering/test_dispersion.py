import functools

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from sklearn import metrics as theirs

import containers
import metricore as mc
from reference import clustering as reference

EXACT = {
    "calinski_harabasz_score": reference.calinski_harabasz,
    "davies_bouldin_score": reference.davies_bouldin,
}

pytestmark = pytest.mark.parametrize("name", EXACT)


def scattered(rows, features, clusters, offset=0):
    """Labels that have nothing to do with the points, so that the centroids nearly coincide."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, features)) + offset, rng.permutation(rows) % clusters


@functools.cache
def exact(name, *shape):
    return EXACT[name](*scattered(*shape))


@pytest.mark.parametrize(
    "shape",
    [(3, 1, 2), (40, 2, 19), (60, 7, 3), (30, 8, 4), (25, 31, 5), (1500, 1, 2), (200, 3, 4, 1e13)],
)
def test_matches_exact_arithmetic(simd_level, name, shape):
    assert_allclose(getattr(mc, name)(*scattered(*shape)), exact(name, *shape), rtol=1e-14)


@pytest.mark.parametrize("shape", [(70_000, 3, 5), (3000, 45, 150)])
def test_threads_and_cpu_level_change_no_bit(every_runtime, name, shape):
    points, labels = scattered(*shape)
    first, *others = every_runtime(lambda: getattr(mc, name)(points, labels))
    assert set(others) == {first}
    assert_allclose(first, getattr(theirs, name)(points, labels), rtol=1e-10)


@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**-520, 2.0**-30, 2.0**520, 2.0**1021])
def test_scale_does_not_matter(name, scale):
    points, labels = scattered(60, 7, 3)
    assert_allclose(getattr(mc, name)(points * scale, labels), exact(name, 60, 7, 3), rtol=1e-14)


def test_row_order_and_label_names_do_not_matter(name):
    points, labels = scattered(60, 7, 3)
    found = getattr(mc, name)(points[::-1], np.array(["z", "a", "m"])[labels[::-1]])
    assert_allclose(found, exact(name, 60, 7, 3), rtol=1e-14)


def test_clusters_without_spread_get_the_conventional_score(name):
    labels = np.repeat([0, 1, 2], [3, 7, 11])
    points = np.array([[0.1, 0.7], [0.3, 0.9], [0.1, 0.7]])[labels]
    assert getattr(mc, name)(points, labels) == (name == "calinski_harabasz_score")


def test_clusters_with_one_centroid_score_zero(name):
    assert getattr(mc, name)(np.tile([[0.1], [0.2], [0.7]], (8, 1)), [0] * 9 + [1] * 15) == 0


@containers.each(containers.MATRICES)
def test_every_container(name, convert):
    points, labels = scattered(60, 7, 3)
    assert getattr(mc, name)(convert(points), labels) == getattr(mc, name)(points, labels)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "u8", "f2", "f4"])
def test_arithmetic_is_in_doubles_for_every_dtype(name, dtype):
    points, labels = scattered(60, 7, 3)
    points = (points * 90).clip(0, 255).astype(dtype)
    assert getattr(mc, name)(points, labels) == getattr(mc, name)(points.astype(float), labels)


def test_a_column_vector_of_labels_draws_a_warning(name):
    points, labels = scattered(60, 7, 3)
    with pytest.warns(UserWarning, match="column vector"):
        assert_allclose(getattr(mc, name)(points, labels[:, None]), exact(name, 60, 7, 3))


@pytest.mark.parametrize(
    ("points", "labels", "fault"),
    [
        ([[0, 1], [2, np.nan], [3, 4]], [0, 0, 1], "X has 1 NaN value, at row 1"),
        ([[0], [2], [-np.inf]], [0, 0, 1], "X has 1 infinite value, at row 2"),
        ([[0], [2], [3]], [0, np.nan, 1], "labels has 1 NaN value, at row 1"),
        ([[0], [2], [3]], [0, 0, 0], "3 rows in 1 cluster"),
        ([[0], [2], [3]], [0, 1, 2], "3 rows in 3 clusters"),
        ([[0], [2], [3]], [0, 1], "differ in length"),
        ([0, 2, 3], [0, 0, 1], "reshape"),
        (scipy.sparse.eye(3), [0, 0, 1], "toarray"),
    ],
)
def test_bad_input_is_refused(simd_level, name, points, labels, fault):
    with pytest.raises(ValueError, match=fault):
        getattr(mc, name)(points, labels)
