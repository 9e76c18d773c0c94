"""What all scores of two labelings have in common, and the counts behind them."""

import functools
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import cluster as theirs

import containers
import metricore as mc
from metricore._metrics.clustering import pairs
from metricore._metrics.clustering.contingency import table_of_matrix
from reference import clustering as reference

AVERAGED = ["normalized_mutual_info_score", "adjusted_mutual_info_score"]
SYMMETRIC = [
    *AVERAGED,
    "adjusted_rand_score",
    "fowlkes_mallows_score",
    "mutual_info_score",
    "rand_score",
    "v_measure_score",
]
SCORES = [*SYMMETRIC, "homogeneity_score", "completeness_score"]
NAMES = [*SCORES, "homogeneity_completeness_v_measure", "pair_confusion_matrix"]
CALLS = [
    *((name, {}) for name in [*NAMES, "contingency_matrix"]),
    *((name, {"average_method": way}) for name in AVERAGED for way in ("min", "geometric", "max")),
    ("v_measure_score", {"beta": 0.3}),
    ("contingency_matrix", {"eps": 0.5}),
    ("contingency_matrix", {"dtype": np.float32}),
]


def labelings(rows, classes, clusters, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=rows)
    return truth, np.where(rng.random(rows) < 0.6, truth, rng.integers(1000, size=rows)) % clusters


def all_scores(truth, prediction):
    return [getattr(mc, name)(truth, prediction) for name in SCORES]


@functools.cache
def answers_of_sklearn(*shape):
    return [getattr(theirs, name)(*labelings(*shape), **options) for name, options in CALLS]


@pytest.mark.parametrize("shape", [(9, 2, 3), (100, 7, 4), (1500, 40, 60), (600, 200, 250)])
def test_agrees_with_sklearn(simd_level, shape):
    for (name, options), expected in zip(CALLS, answers_of_sklearn(*shape), strict=True):
        found = getattr(mc.cluster, name)(*labelings(*shape), **options)
        assert type(found) is type(expected)
        assert_allclose(found, expected, rtol=1e-10, strict=True, err_msg=name)


@pytest.mark.parametrize(
    ("truth", "prediction"),
    [
        ([], []),
        ([3], [4]),
        ([1, 1, 1], [2, 2, 2]),
        ([1, 1, 1], [0, 1, 2]),
        ([0, 1, 1], [5, 5, 5]),
        ([0, 1, 2, 3], [9, 3, 6, 0]),
        ([0, 0, 1, 1], [0, 1, 0, 1]),
    ],
)
def test_degenerate_labelings_follow_sklearn(truth, prediction):
    for name, options in CALLS:
        if truth or name != "mutual_info_score":
            expected = getattr(theirs, name)(truth, prediction, **options)
            found = getattr(mc.cluster, name)(truth, prediction, **options)
            assert_allclose(found, expected, atol=1e-14, err_msg=name)


@pytest.mark.parametrize(("classes", "clusters"), [(60, 90), (40_000, 700)])
def test_threads_and_cpu_level_change_no_bit(every_runtime, classes, clusters):
    truth, prediction = labelings(70_000, classes, clusters)
    names = ["adjusted_mutual_info_score", "v_measure_score", "adjusted_rand_score"]
    first, *others = every_runtime(lambda: [getattr(mc, n)(truth, prediction) for n in names])
    assert all(other == first for other in others)
    assert_allclose(first[1:], [getattr(theirs, n)(truth, prediction) for n in names[1:]], 1e-11)


def test_row_order_and_label_names_do_not_matter():
    truth, prediction = labelings(500, 9, 13)
    expected = all_scores(truth, prediction)
    rng = np.random.default_rng(1)
    order = rng.permutation(500)
    assert all_scores(truth[order], prediction[order]) == expected
    renamed = rng.integers(-(2**62), 2**62, 9)[truth], rng.permutation(13).astype(str)[prediction]
    assert_allclose(all_scores(*renamed), expected, rtol=1e-13)


@pytest.mark.parametrize("name", SYMMETRIC)
def test_sides_can_be_swapped(name):
    truth, prediction = labelings(500, 9, 13)
    score = getattr(mc, name)
    assert_allclose(score(truth, prediction), score(prediction, truth), rtol=1e-13)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u4", "u8", "f2", "f4", "f8"])
def test_every_dtype(dtype):
    truth, prediction = labelings(300, 2, 2)
    assert all_scores(truth.astype(dtype), prediction.astype(dtype)) == all_scores(
        truth, prediction
    )


def flat(converters):
    return {name: convert for name, convert in converters.items() if name != "column vector"}


@containers.each(flat(containers.COLUMNS))
def test_every_container(convert):
    truth, prediction = labelings(300, 5, 8)
    assert all_scores(convert(truth), convert(prediction)) == all_scores(truth, prediction)


@containers.each(flat(containers.TEXT_COLUMNS))
def test_text_labels_are_tabulated_in_sorted_order(convert):
    truth, prediction = (labels.astype(str) for labels in labelings(300, 12, 15))
    found = mc.cluster.contingency_matrix(convert(truth), convert(prediction))
    assert_array_equal(found, theirs.contingency_matrix(truth, prediction))


def test_pairs_match_a_count_of_all_pairs():
    truth, prediction = labelings(60, 4, 6)
    expected = reference.pair_confusion(truth, prediction)
    assert_array_equal(mc.pair_confusion_matrix(truth, prediction), expected)


def test_pair_counts_are_exact_beyond_64_bits():
    table = np.array([[17, 3], [2, 18]], dtype=object) * 10**13 + 1

    def within(sizes):
        return sum(size * (size - 1) for size in np.ravel(sizes).tolist())

    both, in_class, in_cluster = within(table), within(table.sum(1)), within(table.sum(0))
    chance = Fraction(in_class * in_cluster, within([table.sum()]))
    counts = table_of_matrix(table, only_proportions_matter=False).pair_counts()
    assert counts[1:] == (in_cluster - both, in_class - both, both)
    expected = (both - chance) / (Fraction(in_class + in_cluster, 2) - chance)
    assert pairs.adjusted_rand(*counts) == float(expected)


@pytest.mark.parametrize("interface", ["spmatrix", "sparray"])
def test_sparse_contingency_matrix_has_sklearns_type(interface):
    truth, prediction = labelings(300, 40, 50)
    with sklearn.config_context(sparse_interface=interface):
        found = mc.cluster.contingency_matrix(truth.astype(str), prediction, sparse=True)
        expected = theirs.contingency_matrix(truth.astype(str), prediction, sparse=True)
    assert type(found) is type(expected)
    assert_array_equal(found.toarray(), expected.toarray(), strict=True)


def test_a_million_groups_need_no_dense_table():
    labels = np.arange(2_000_000) // 2
    assert mc.adjusted_mutual_info_score(labels, labels[::-1]) == 1
    with pytest.raises(ValueError, match="sparse=True"):
        mc.cluster.contingency_matrix(labels, labels)


@pytest.mark.parametrize("name", [*NAMES, "contingency_matrix"])
@pytest.mark.parametrize(
    ("truth", "prediction", "fault"),
    [
        ([0, 1, 1], [0, 1], "differ in length"),
        ([0, 1, 1], [0, np.nan, 1], "labels_pred has 1 NaN value, at row 1"),
        ([0, 1, np.inf], [0, 1, 1], "labels_true has 1 infinite value, at row 2"),
        (["a", None], [0, 1], "labels_true has 1 missing"),
        ([[0], [1]], [0, 1], r"labels_true has shape \(2, 1\)"),
    ],
)
def test_bad_labels_are_refused(name, truth, prediction, fault):
    with pytest.raises(ValueError, match=fault):
        getattr(mc.cluster, name)(truth, prediction)


@pytest.mark.parametrize(
    ("name", "options", "fault"),
    [
        ("adjusted_mutual_info_score", {"average_method": "mean"}, "average_method is 'mean'"),
        ("normalized_mutual_info_score", {"average_method": None}, "average_method is None"),
        ("v_measure_score", {"beta": -1}, "beta is -1"),
        ("contingency_matrix", {"eps": 1, "sparse": True}, "only one"),
        ("contingency_matrix", {"dtype": np.int8}, "cannot hold 200"),
    ],
)
def test_bad_parameters_are_refused(name, options, fault):
    with pytest.raises(ValueError, match=fault):
        getattr(mc.cluster, name)([0] * 200, [1] * 200, **options)


def test_fractions_are_labels_but_draw_a_warning():
    with pytest.warns(UserWarning, match="labels_pred holds fractions"):
        assert mc.rand_score([0, 0, 1], [0.5, 0.5, 0.25]) == 1


def test_cluster_module_has_all_of_sklearns_names():
    assert {*mc.cluster.__all__, "consensus_score"} == set(theirs.__all__)
    assert mc.cluster.consensus_score is theirs.consensus_score
    assert not hasattr(mc.cluster, "roc_auc_score")


def test_native_scores_load_neither_sklearn_nor_scipy():
    program = (
        "import sys; from metricore.cluster import *;"
        "adjusted_mutual_info_score([0, 0, 1], [0, 1, 1]);"
        "silhouette_score([[0], [1], [5]], [0, 0, 1]);"
        "sys.exit('sklearn' in sys.modules or 'scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
