import numpy as np
import pytest
import scipy.sparse

import metricore as mc
from metricore._metrics import dense_ranking

METRICS = [getattr(mc, name) for name in dense_ranking.__all__]
each_metric = pytest.mark.parametrize("metric", METRICS)


@each_metric
@pytest.mark.parametrize("name", ["y_true", "y_score"])
@pytest.mark.parametrize(("bad", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_values_that_are_not_finite(metric, name, bad, word, simd_level):
    for row, column in [(0, 0), (8000, 10)]:
        arguments = {"y_true": np.ones((8001, 11)), "y_score": np.ones((8001, 11))}
        arguments[name][row, column] = bad
        where = f"at row {row}, column {column}"
        with pytest.raises(ValueError, match=f"{name} has 1 {word} value, {where}"):
            metric(**arguments)


@each_metric
@pytest.mark.parametrize(
    ("y_true", "y_score", "weights", "message"),
    [
        ([0, 1], [0, 1], None, "y_true has shape"),
        (np.ones((0, 2)), np.ones((0, 2)), None, "is empty"),
        ([[0, 1]], [[0, 1, 2]], None, "differ in width"),
        ([[0, 1]], [[0, 1], [1, 2]], None, "differ in length"),
        ([[0, 1]], [["a", "b"]], None, "y_score has 2 text values"),
        ([[0, 1]], [[0, 1]], [1, 1], "differ in length"),
        ([[0, 1]], [[0, 1]], [np.nan], "sample_weight has 1 NaN"),
    ],
)
def test_shapes_and_weights(metric, y_true, y_score, weights, message):
    with pytest.raises(ValueError, match=message):
        metric(y_true, y_score, sample_weight=weights)


@each_metric
@pytest.mark.parametrize("weights", [[0, 0], [1, -1]])
def test_weights_that_add_up_to_zero(metric, weights):
    with pytest.raises(ZeroDivisionError, match="sample_weight adds up to zero"):
        metric(np.eye(2), np.eye(2), sample_weight=weights)


@each_metric
def test_only_average_precision_takes_lists_of_one(metric):
    if metric is mc.label_ranking_average_precision_score:
        assert metric([[1], [0]], [[0.5], [0.5]]) == 1
    else:
        with pytest.raises(ValueError, match="2 or more"):
            metric([[1], [0]], [[0.5], [0.5]])


@pytest.mark.parametrize("labels", [[0, 1, 2], [-1, -1, 1], [0, 0, 0.5]])
def test_labels_must_be_indicators(labels):
    with pytest.raises(ValueError, match="1 non-indicator value, at row 0, column 2"):
        mc.coverage_error([labels], [[1, 2, 3]])
    with pytest.raises(ValueError, match="y_true holds other values than 0 and"):
        mc.label_ranking_loss(scipy.sparse.csr_array([labels]), [[1, 2, 3]])


@pytest.mark.parametrize(("part", "value"), [("indices", 3), ("indices", -1), ("indptr", 9)])
def test_a_malformed_sparse_matrix_is_refused(part, value):
    labels = scipy.sparse.csr_array([[0, 1, 1]])
    getattr(labels, part)[-1] = value
    with pytest.raises(ValueError, match="malformed"):
        mc.label_ranking_loss(labels, [[1, 2, 3]])


def test_ndcg_refuses_negative_relevance():
    with pytest.raises(ValueError, match="y_true has 1 negative value, at row 1, column 0"):
        mc.ndcg_score([[1, 0], [-1, 2]], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("name", "value"), [("k", 0), ("k", 1.5), ("log_base", 0), ("ignore_ties", "yes")]
)
def test_bad_parameters(name, value):
    with pytest.raises(ValueError, match=f"^{name} is"):
        mc.dcg_score([[1, 0]], [[1, 2]], **{name: value})
