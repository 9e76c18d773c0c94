import numpy as np
import pytest
from label_cases import MULTILABEL, SINGLE_LABEL, each_metric
from scipy import sparse

import metricore as mc
from label_patterns import noisy_indicators, noisy_labels

BAD_VALUES = [(np.nan, "NaN"), (-np.inf, "infinite"), (0.5, "continuous"), (1e-30, "continuous")]
BAD_WEIGHTS = [
    ([1, np.nan, 1], "sample_weight has 1 NaN value, at row 1"),
    ([0, 0, 0], "sample_weight is zero in every row"),
    ([1e308] * 3, "sample_weight adds up to more"),
    ([1, 1], "sample_weight"),
    ([[1, 1]] * 3, "sample_weight has shape"),
]


@each_metric(SINGLE_LABEL)
@pytest.mark.parametrize(("rows", "row"), [(5, 4), (300, 77), (70_000, 1234)])
@pytest.mark.parametrize("classes", [2, 9])
def test_a_bad_label_is_refused_with_its_row(metric, rows, row, classes, simd_level):
    truth, predicted = (y.astype(np.float32) for y in noisy_labels(rows, classes))
    for value, adjective in BAD_VALUES:
        predicted[row] = value
        with pytest.raises(ValueError, match=f"y(_pred|2) has 1 {adjective} value, at row {row}"):
            metric(truth, predicted)


@each_metric(SINGLE_LABEL)
@pytest.mark.parametrize(
    ("truth", "predicted", "error", "words"),
    [
        ([], [], ValueError, "is empty"),
        ([0, 1], [0, 1, 1], ValueError, "differ in length"),
        (["a", "b"], ["a"], ValueError, "differ in length"),
        (["0", "1"], [0, 1], ValueError, "never match"),
        ([0, None], [0, 1], ValueError, "missing"),
        ([b"a", b"b"], [b"a", b"b"], TypeError, "bytes"),
        ([0, 1], [[0, 1], [1, 0]], ValueError, r"shape \(2, 2\)"),
        (np.zeros((2, 2, 2)), np.zeros((2, 2, 2)), ValueError, "shape"),
        (sparse.csr_array([[0], [1]]), [0, 1], TypeError, "sparse"),
        (1, 1, TypeError, "of type int"),
    ],
)
def test_targets_that_do_not_fit_are_refused(metric, truth, predicted, error, words):
    with pytest.raises(error, match=words):
        metric(truth, predicted)


@each_metric(SINGLE_LABEL)
def test_bad_weights_are_refused(metric):
    for weights, words in BAD_WEIGHTS:
        with pytest.raises(ValueError, match=words):
            metric([0, 1, 1], [0, 1, 0], sample_weight=weights)


@each_metric(MULTILABEL)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_bad_multilabel_input_is_refused(metric, form):
    truth, predicted = noisy_indicators(3, 40)
    for weights, words in BAD_WEIGHTS:
        with pytest.raises(ValueError, match=words):
            metric(form(truth), form(predicted), sample_weight=weights)
    for value in (2, 0.5, -1, np.nan):
        spoiled = predicted.astype(float)
        spoiled[2, 17] = value
        with pytest.raises(ValueError, match="y_pred"):
            metric(form(truth), form(spoiled))
    with pytest.raises(ValueError, match="y_true"):
        metric(form(truth[:0]), form(predicted[:0]))
    with pytest.raises(ValueError, match="shape"):
        metric(form(truth), form(predicted[:, 1:]))


@pytest.mark.parametrize("index", [3, 4, 7, -1, 2**32 + 1])
def test_sparse_indices_outside_the_shape_are_refused(index, simd_level):
    truth = sparse.csr_array(([1], [index], [0, 1, 1]), shape=(2, 3))
    with pytest.raises(ValueError, match="outside its shape"):
        mc.hamming_loss(truth, truth)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"average": "mean"}, "average is 'mean'"),
        ({"average": "samples"}, "is for multilabel targets"),
        ({"zero_division": 2}, "zero_division is 2"),
        ({"pos_label": 5}, r"pos_label is 5. Pass one of \[0, 1\]"),
        ({"pos_label": 2**70}, "pos_label is"),
        ({"pos_label": [1]}, "pos_label is"),
        ({"average": None, "labels": ["0", "1"]}, "Use one type for both"),
        ({"average": None, "labels": [[0, 1]]}, "flat list"),
        ({"average": None, "labels": [0, np.nan]}, "labels has 1 NaN"),
    ],
)
def test_bad_parameters_are_refused(keywords, words):
    with pytest.raises(ValueError, match=words):
        mc.f1_score(np.array([0, 1]), np.array([0, 1]), **keywords)


def test_weights_that_cancel_leave_no_accuracy():
    with pytest.raises(ZeroDivisionError, match="adds up to zero"):
        mc.accuracy_score([0, 1], [0, 0], sample_weight=[1, -1])


def test_short_arrays_warn_as_lists_do():
    zeros = np.zeros(5, int)
    with pytest.warns(mc.UndefinedMetricWarning, match="no predicted positives") as caught:
        assert mc.precision_score(zeros + 1, zeros) == 0
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="no effect"):
        mc.f1_score(zeros, zeros, average="macro", pos_label=0)


def test_a_masked_label_is_refused():
    with pytest.raises(ValueError, match="masked"):
        mc.f1_score(np.ma.array([0, 1], mask=[0, 1]), np.array([0, 1]))


def test_a_class_name_cannot_drive_the_terminal():
    report = mc.classification_report(["\x1b[2J", "a\nb"], ["\x1b[2J", "a\nb"])
    assert r"\x1b[2J" in report
    assert r"a\nb" in report


def test_a_class_named_like_a_summary_line_is_not_lost_in_silence():
    with pytest.warns(UserWarning, match="share a name"):
        mc.classification_report(["accuracy", "b"], ["accuracy", "b"], output_dict=True)
