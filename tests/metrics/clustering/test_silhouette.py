import functools
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import metrics as theirs

import containers
import metricore as mc
from reference import clustering as reference

NATIVE = ["euclidean", "cityblock", "cosine", "sqeuclidean", "chebyshev"]
SPARSE = NATIVE[:4]


def blobs(rows, features, clusters, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(rows) % clusters)
    labels[rng.random(rows) < 0.2] = 0
    labels[:2] = 0, 1
    return rng.normal(size=(clusters, features))[labels] + rng.normal(size=(rows, features)), labels


def mostly_zeros(rows, features, clusters):
    points, labels = blobs(rows, features, clusters)
    points[np.abs(points) < 1.5] = 0
    points[:3] = 0
    points[3:6] = points[6]
    return points, labels


def assert_same(found, expected):
    assert_allclose(found, expected, rtol=0, atol=2e-14)


@functools.cache
def by_definition(metric, *shape):
    points, labels = blobs(*shape)
    return reference.silhouettes(cdist(points, points, metric), labels)


@pytest.mark.parametrize("metric", NATIVE)
@pytest.mark.parametrize(
    "shape", [(3, 2, 2), (17, 3, 4), (128, 8, 2), (129, 21, 60), (401, 5, 3), (40, 300, 5)]
)
def test_matches_the_definition(simd_level, metric, shape):
    points, labels = blobs(*shape)
    expected = by_definition(metric, *shape)
    assert_same(mc.silhouette_samples(points, labels, metric=metric), expected)
    distances = cdist(points, points, metric)
    assert_same(mc.silhouette_samples(distances, labels, metric="precomputed"), expected)


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        *((name, {}) for name in [*NATIVE, "l1", "l2", "manhattan", "nan_euclidean", "minkowski"]),
        *((name, {}) for name in ["braycurtis", "canberra", "correlation", "hamming"]),
        *((name, {}) for name in ["mahalanobis", "seuclidean"]),
        *(("minkowski", {"p": p}) for p in (1, 3, np.inf)),
        ("minkowski", {"p": 2, "w": [1, 2, 3, 4]}),
        ("euclidean", {"squared": True}),
        ("euclidean", {"n_jobs": 1, "working_memory": 64}),
        ("nan_euclidean", {"missing_values": 1.0}),
        (lambda x, y, power: abs(x[0] - y[0]) ** power, {"power": 0.5}),
    ],
)
def test_agrees_with_sklearn(metric, options):
    points, labels = blobs(150, 4, 3)
    points[::7, 1] = 1
    expected = theirs.silhouette_samples(points, labels, metric=metric, **options)
    found = mc.silhouette_samples(points, labels, metric=metric, **options)
    assert_allclose(found, expected, atol=1e-9, strict=True)


def test_haversine_agrees_with_sklearn():
    points, labels = blobs(150, 2, 3)
    expected = theirs.silhouette_samples(points / 4, labels, metric="haversine")
    assert_same(mc.silhouette_samples(points / 4, labels, metric="haversine"), expected)


@pytest.mark.parametrize("metric", ["dice", "jaccard", "russellrao", "yule"])
def test_boolean_distances_agree_with_sklearn(metric):
    points, labels = blobs(150, 30, 3)
    expected = theirs.silhouette_samples(points > 0, labels, metric=metric)
    assert_same(mc.silhouette_samples(points > 0, labels, metric=metric), expected)
    with pytest.warns(UserWarning, match="compares booleans"):
        assert_same(mc.silhouette_samples(points.clip(0), labels, metric=metric), expected)


@pytest.mark.parametrize("metric", SPARSE)
def test_sparse_points_match_dense_ones(simd_level, metric):
    points, labels = mostly_zeros(300, 20, 4)
    expected = mc.silhouette_samples(points, labels, metric=metric)
    assert_same(
        mc.silhouette_samples(scipy.sparse.csr_array(points), labels, metric=metric), expected
    )


def test_sparse_input_is_tidied_in_a_copy():
    points = scipy.sparse.csr_matrix(([1, 2, 3, 4, 9], [1, 0, 1, 0, 1], [0, 3, 4, 5]), dtype="i1")
    found = mc.silhouette_samples(points, [0, 0, 1])
    assert points.indices.tolist() == [1, 0, 1, 0, 1]
    assert_same(found, mc.silhouette_samples([[2, 4], [4, 0], [0, 9]], [0, 0, 1]))


def test_sparse_points_may_have_a_vast_number_of_features():
    points = scipy.sparse.csr_array(([1.0, 2, 7], [5, 5, 2**40], [0, 1, 2, 3]), shape=(3, 2**41))
    expected = mc.silhouette_samples([[1, 0], [2, 0], [0, 7]], [0, 0, 1])
    assert_same(mc.silhouette_samples(points, [0, 0, 1]), expected)


def test_zero_vectors_are_perpendicular_to_all_others(simd_level):
    points, labels = mostly_zeros(60, 20, 4)
    expected = theirs.silhouette_samples(points, labels, metric="cosine")
    assert_same(mc.silhouette_samples(points, labels, metric="cosine"), expected)


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, scipy.sparse.csc_array])
def test_precomputed_distances_are_read_by_row(simd_level, form):
    rng = np.random.default_rng(0)
    distances, labels = rng.integers(4, size=(75, 75)), rng.integers(3, size=75)
    np.fill_diagonal(distances, 0)
    found = mc.silhouette_samples(form(distances), labels, metric="precomputed")
    assert_same(found, reference.silhouettes(distances, labels))


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "sqeuclidean"])
def test_a_large_offset_costs_no_digits(form, metric):
    points, labels = mostly_zeros(90, 6, 3)
    points = np.round(points * 8)
    shifted = form(points + np.array([2.0**50, 0, 0, 0, 0, 0]))
    expected = mc.silhouette_samples(points, labels, metric=metric)
    assert_same(mc.silhouette_samples(shifted, labels, metric=metric), expected)


def test_tight_clusters_in_many_dimensions_keep_their_digits(every_runtime):
    points, labels = blobs(600, 40, 7)
    # Clusters come in overlapping pairs, and the pairs lie very far apart.
    points += 1e9 * (labels[:, None] // 2)
    first, *others = every_runtime(lambda: mc.silhouette_samples(points, labels))
    assert all(np.array_equal(other, first) for other in others)
    assert_same(first, reference.silhouettes(cdist(points, points), labels))


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("metric", SPARSE)
@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**1020])
def test_scale_does_not_matter(form, metric, scale):
    points, labels = blobs(50, 3, 3)
    expected = mc.silhouette_samples(points, labels, metric=metric)
    assert_same(mc.silhouette_samples(form(points * scale), labels, metric=metric), expected)


@pytest.mark.parametrize("metric", NATIVE)
def test_identical_points_score_zero(metric):
    points = np.tile([0.1, 0.7, 0.3], (10, 1))
    assert_array_equal(mc.silhouette_samples(points, [0] * 3 + [1] * 7, metric=metric), 0)


def test_row_order_and_label_names_do_not_matter():
    points, labels = blobs(300, 4, 5)
    order = np.random.default_rng(1).permutation(300)
    found = mc.silhouette_samples(points[order], np.array(list("qwert"))[labels[order]])
    assert_same(found, mc.silhouette_samples(points, labels)[order])


@pytest.mark.parametrize(
    ("metric", "rows", "form"),
    [
        ("euclidean", 2600, np.array),
        ("cityblock", 1100, scipy.sparse.csr_array),
        ("cosine", 20_000, np.array),
        ("precomputed", 700, lambda points: cdist(points, points)),
    ],
)
def test_threads_and_cpu_level_change_no_bit(every_runtime, metric, rows, form):
    points, labels = mostly_zeros(rows, 11, 9)
    points = form(points)
    first, *others = every_runtime(lambda: mc.silhouette_samples(points, labels, metric=metric))
    assert all(np.array_equal(other, first) for other in others)
    if rows < 3000:
        assert_allclose(first, theirs.silhouette_samples(points, labels, metric=metric), atol=1e-8)


def test_distances_from_scipy_are_never_held_all_at_once():
    points, labels = blobs(2000, 2, 3)
    tracemalloc.start()
    mc.silhouette_score(points, labels, metric="canberra")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 2000 * 8 / 20


@containers.each(containers.MATRICES)
@pytest.mark.parametrize("features", [1, 5])
def test_every_container(convert, features):
    points, labels = blobs(70, features, 3)
    assert mc.silhouette_score(convert(points), labels) == mc.silhouette_score(points, labels)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "u8", "f2", "f4"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "canberra"])
def test_arithmetic_is_in_doubles_for_every_dtype(dtype, metric):
    points, labels = blobs(70, 5, 3)
    points = (points * 40).clip(0, 255).astype(dtype)
    expected = mc.silhouette_samples(points.astype(float), labels, metric=metric)
    assert_array_equal(mc.silhouette_samples(points, labels, metric=metric), expected, strict=True)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_matrix])
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize("state", [lambda: 7, lambda: np.random.RandomState(3)])
def test_a_seed_draws_sklearns_sample(form, metric, state):
    points, labels = blobs(90, 4, 3)
    data = form(cdist(points, points) if metric == "precomputed" else points)
    found, expected = (
        library.silhouette_score(data, labels, metric=metric, sample_size=40, random_state=state())
        for library in (mc, theirs)
    )
    assert_same(found, expected)


def with_value(value, row, column):
    matrix = 1 - np.eye(20)
    matrix[row, column] = value
    return matrix


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("data", "options", "fault"),
    [
        *((with_value(np.nan, 17, 2), {"metric": name}, "NaN.* row 17") for name in SPARSE),
        (with_value(np.inf, 17, 2), {"metric": "canberra"}, "infinite.* row 17"),
        (with_value(np.nan, 17, 2), {"sample_size": 5, "random_state": 0}, "NaN.* row 17"),
        (with_value(np.nan, 3, 2), {"metric": "precomputed"}, "NaN.* row 3"),
        (with_value(np.inf, 17, 19), {"metric": "precomputed"}, "infinite.* row 17"),
        (with_value(-1e-300, 17, 2), {"metric": "precomputed"}, "negative.* row 17"),
        (with_value(1e308, 17, 2), {"metric": "precomputed"}, "huge.* row 17"),
        (with_value(1e-3, 4, 4), {"metric": "precomputed"}, "diagonal value, at row 4"),
        (np.ones((20, 21)), {"metric": "precomputed", "sample_size": 9}, "square"),
        (np.ones((21, 2)), {"sample_size": 9}, "differ in length"),
        (np.ones((20, 2)), {"sample_size": 1}, "at least two clusters"),
        (np.ones((20, 0)), {}, "shape"),
        (np.ones((20, 2), complex), {}, "dtype"),
        (np.ones((20, 2)), {"metric": "euclid"}, "metric is 'euclid'"),
        (np.ones((20, 2)), {"metric": lambda x, y: np.nan}, "nan between rows 0 and 2"),
        (np.ones((20, 2)), {"sample_size": 0}, "sample_size is 0"),
        (np.ones((20, 2)), {"random_state": "seed"}, "random_state is 'seed'"),
    ],
)
def test_bad_input_is_refused(simd_level, form, data, options, fault):
    with pytest.raises(ValueError, match=fault):
        mc.silhouette_score(form(data), np.arange(20) % 2, **options)


@pytest.mark.parametrize("metric", ["chebyshev", "canberra"])
def test_some_distances_need_dense_points(metric):
    with pytest.raises(TypeError, match="toarray"):
        mc.silhouette_score(scipy.sparse.eye(4), [0, 0, 1, 1], metric=metric)


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="no option 'samplesize'"):
        mc.silhouette_score(np.eye(4), [0, 0, 1, 1], samplesize=3)


def test_a_damaged_sparse_matrix_is_refused():
    points = scipy.sparse.eye(4, format="csr")
    points.indices[2] = 99
    with pytest.raises(ValueError, match="row 2 has a bad column index"):
        mc.silhouette_score(points, [0, 0, 1, 1])
