"""What must not change a result: the container, the names, the order, the CPU and the threads."""

import pickle

import numpy as np
import pytest
from label_cases import MULTILABEL, SINGLE_LABEL, assert_close, each_metric
from scipy import sparse

import containers
import metricore as mc
from label_patterns import NAMES, RENAMINGS, noisy_indicators, noisy_labels, uneven_weights

ROWS = 1100  # More than a block.


@each_metric(SINGLE_LABEL)
@pytest.mark.parametrize("classes", [2, 7])
def test_names_and_dtypes_of_classes_do_not_matter(metric, classes, simd_level):
    truth, predicted = noisy_labels(ROWS, classes)
    expected = metric(truth, predicted)
    for rename in [*RENAMINGS.values(), np.sort(NAMES).take, lambda y: y.astype(object) + 10**30]:
        assert_close(metric(rename(truth), rename(predicted)), expected)
    dtypes = "bBhHiIlLefd" + "?" * (classes == 2)
    for first, second in zip(dtypes * 2, dtypes + dtypes[::-1], strict=True):
        assert_close(metric(truth.astype(first), predicted.astype(second)), expected)


@containers.each(containers.COLUMNS)
@pytest.mark.parametrize(("classes", "dtype"), [(2, bool), (5, np.int32)])
def test_the_container_of_numbers_does_not_matter(convert, classes, dtype):
    truth, predicted = (y.astype(dtype) for y in noisy_labels(ROWS, classes))
    for metric in (mc.accuracy_score, mc.confusion_matrix, mc.precision_recall_fscore_support):
        assert_close(metric(convert(truth), convert(predicted)), metric(truth, predicted))
        weights = uneven_weights(ROWS)
        actual = metric(convert(truth), predicted, sample_weight=convert(weights))
        assert_close(actual, metric(truth, predicted, sample_weight=weights))


@containers.each(containers.TEXT_COLUMNS)
def test_the_container_of_strings_does_not_matter(convert):
    truth, predicted = noisy_labels(ROWS, 5)
    names = np.sort(NAMES)
    for metric in (mc.accuracy_score, mc.confusion_matrix, mc.precision_recall_fscore_support):
        assert_close(metric(convert(names[truth]), names[predicted]), metric(truth, predicted))


def with_stored_zeros(matrix):
    stored = sparse.csr_array(np.ones_like(matrix))
    stored.data[:] = matrix.ravel()
    return stored


def with_unsorted_indices(matrix):
    flipped = sparse.csr_array(matrix[:, ::-1])
    indices = matrix.shape[1] - 1 - flipped.indices.astype(np.int64)
    return sparse.csr_array((flipped.data, indices, flipped.indptr.astype(np.int64)), matrix.shape)


@containers.each(
    {
        **containers.MATRICES,
        **{dtype: lambda y, dtype=dtype: y.astype(dtype) for dtype in "?bHIef"},
        **{form: getattr(sparse, form) for form in ("csr_matrix", "csc_array", "lil_array")},
        "stored zeros": with_stored_zeros,
        "unsorted indices": with_unsorted_indices,
    }
)
def test_the_container_of_indicators_does_not_matter(convert, simd_level):
    truth, predicted = noisy_indicators(300, 9)
    for name, keywords in MULTILABEL:
        metric = getattr(mc, name)
        expected = metric(truth, predicted, **keywords)
        assert_close(metric(convert(truth), convert(predicted), **keywords), expected)
        assert_close(metric(convert(truth), sparse.csr_array(predicted), **keywords), expected)


def test_a_sparse_target_is_left_as_it_was():
    truth, predicted = map(with_unsorted_indices, noisy_indicators(20, 9))
    before = truth.indices.copy()
    mc.hamming_loss(truth, predicted)
    np.testing.assert_array_equal(truth.indices, before)


@each_metric(MULTILABEL)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("marks", [(0, 255), (-1, 1)])
def test_other_marks_than_zero_and_one_mean_the_same(metric, form, marks):
    targets = noisy_indicators(50, 4)
    assert_close(metric(*(form(np.take(marks, y)) for y in targets)), metric(*targets))


def assert_rows_are_a_weighted_set(metric, truth, predicted):
    rng = np.random.default_rng(1)
    order, repeats = rng.permutation(ROWS), rng.integers(0, 4, ROWS)
    assert_close(metric(truth[order], predicted[order]), metric(truth, predicted))
    repeated = np.repeat(np.arange(ROWS), repeats)  # Rows of weight zero drop out.
    weighted = metric(truth, predicted, sample_weight=repeats)
    assert_close(weighted, metric(truth[repeated], predicted[repeated]))


@each_metric(SINGLE_LABEL)
@pytest.mark.parametrize("classes", [2, 5, 40])
def test_order_does_not_matter_and_weights_repeat_rows(metric, classes):
    assert_rows_are_a_weighted_set(metric, *noisy_labels(ROWS, classes))


@each_metric(MULTILABEL)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_order_does_not_matter_and_weights_repeat_multilabel_rows(metric, form):
    assert_rows_are_a_weighted_set(metric, *map(form, noisy_indicators(ROWS, 6)))


def counted_by_numpy(truth, predicted, weights):
    """[[tn, fp], [fn, tp]] for each column of two boolean matrices."""
    weights = np.ones(len(truth)) if weights is None else weights
    cells = [weights @ ((truth == t) & (predicted == p)) for t in (0, 1) for p in (0, 1)]
    return np.transpose(cells).reshape(-1, 2, 2)


@pytest.mark.sampled
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("outlier", [None, -9, 10**12])
@pytest.mark.parametrize("classes", [2, 3, 30, 400])
def test_long_columns_give_the_same_bits_everywhere(classes, outlier, is_weighted, every_runtime):
    rows = 200_003
    truth, predicted = noisy_labels(rows, classes)
    if outlier:
        predicted[1234] = outlier  # Between the rows that are sampled.
    weights = uneven_weights(rows) if is_weighted else None
    labels = np.array([0, classes - 1, outlier or 1])

    def compute():
        return (
            mc.multilabel_confusion_matrix(truth, predicted, labels=labels, sample_weight=weights),
            mc.accuracy_score(truth, predicted, sample_weight=weights),
            mc.cohen_kappa_score(truth, predicted, sample_weight=weights),
        )

    results = every_runtime(compute)
    assert len(set(map(pickle.dumps, results))) == 1
    expected = counted_by_numpy(truth[:, None] == labels, predicted[:, None] == labels, weights)
    assert_close(results[0][:2], (expected, np.average(truth == predicted, weights=weights)))


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(70_001, 3), (1500, 130), (41, 5000)])
def test_large_matrices_give_the_same_bits_everywhere(shape, form, is_weighted, every_runtime):
    truth, predicted = noisy_indicators(*shape)
    predicted[::3] = truth[::3]
    targets = form(truth), form(predicted)
    weights = uneven_weights(len(truth)) if is_weighted else None

    def compute():
        return (
            mc.multilabel_confusion_matrix(*targets, sample_weight=weights),
            mc.multilabel_confusion_matrix(*targets, samplewise=True),
            mc.accuracy_score(*targets, sample_weight=weights),
        )

    results = every_runtime(compute)
    assert len(set(map(pickle.dumps, results))) == 1
    expected = (
        counted_by_numpy(truth, predicted, weights),
        counted_by_numpy(truth.T, predicted.T, None),
        np.average((truth == predicted).all(axis=1), weights=weights),
    )
    assert_close(results[0], expected)


@pytest.mark.parametrize("labels", [2, 64, 65, 2**28])
def test_sparse_rows_of_very_uneven_lengths(labels, simd_level):
    rng = np.random.default_rng(0)
    pool = np.r_[0, labels - 1, rng.integers(0, labels, 9000)]
    lengths = rng.choice([0, 1, 9, 40, 9000], (2, 150), p=[0.4, 0.2, 0.2, 0.17, 0.03])
    truth, predicted = ([np.unique(pool[rng.choice(n + 1, n)]) for n in side] for side in lengths)

    def compressed(rows):
        starts = np.cumsum([0, *map(len, rows)])
        ones = np.ones(starts[-1], bool)
        return sparse.csr_array((ones, np.concatenate(rows), starts), (len(rows), labels))

    found = mc.multilabel_confusion_matrix(*map(compressed, (truth, predicted)), samplewise=True)
    for counts, t, p in zip(found, map(set, truth), map(set, predicted), strict=True):
        assert counts.tolist() == [[labels - len(t | p), len(p - t)], [len(t - p), len(t & p)]]


@pytest.mark.parametrize("dtype", ["?", "i4", "i8", "f8"])
def test_every_short_length_is_counted_in_full(dtype, simd_level):
    truth, predicted = (y.astype(dtype) for y in noisy_labels(300, 2))
    truth[0] = predicted[0] = 1
    for rows in range(1, 300):
        t, p = truth[:rows], predicted[:rows]
        assert mc.f1_score(t, p) == 2 * np.sum(t * p) / (t.sum() + p.sum())
        assert mc.accuracy_score(t, p) == np.mean(t == p)
