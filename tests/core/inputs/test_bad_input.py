"""An error names the argument, the fault and the first bad row, from every threshold metric."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import metricore as mc
from score_patterns import make_rows

METRICS = [
    mc.roc_auc_score,
    mc.average_precision_score,
    mc.gini_score,
    mc.ks_score,
    mc.roc_curve,
    mc.precision_recall_curve,
    mc.det_curve,
    mc.confusion_matrix_at_thresholds,
    mc.Sweep,
]
GOOD = {"y_true": [0, 1, 0, 1], "y_score": [0.1, 0.2, 0.3, 0.4]}
NULL = r"has 1 missing \(null\) value, at row 2"


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("name", "values", "fault"),
    [
        ("y_score", [1, np.nan, 3, np.nan], "has 2 NaN values, the first at row 1"),
        ("y_score", np.float16([1, 2, -np.inf, 4]), "has 1 infinite value, at row 2"),
        ("y_score", [1, 2, None, 4], NULL),
        ("y_score", pd.array([1.5, 2, None, 4]), NULL),
        ("y_score", pl.Series([1, 2, None, 4]), NULL),
        ("y_score", pa.chunked_array([[1], [2, None, 4]]), NULL),
        ("y_score", np.ma.array([1, 2, 3, 4], mask=[0, 0, 0, 1]), "has 1 masked value, at row 3"),
        ("y_score", ["1", "2", "3", "4"], "has 4 text values, the first at row 0"),
        ("y_score", np.ones(4, "m8[s]"), "has 4 timedelta values, the first at row 0"),
        ("y_score", [np.ma.array([1], mask=row == 2) for row in range(4)], "has 1 masked value"),
        ("y_score", np.ones(4, complex), "has dtype complex128"),
        ("y_score", [1, 2, 3], "differ in length: 4 and 3 rows"),
        ("y_score", np.ones((4, 1, 1)), r"has shape \(4, 1, 1\)"),
        ("y_score", 0.5, "is of type float"),
        ("y_true", [], "is empty"),
        ("y_true", [np.nan, 1, 0, 1], "has 1 NaN value, at row 0"),
        ("y_true", [0, 1, np.nan, 1], "has 1 NaN value, at row 2"),
        ("y_true", ["a", "b", None, "a"], NULL),
        ("y_true", pd.Categorical(["a", "b", None, "a"]), NULL),
        ("y_true", pl.Series(["a", "b", None, "a"]), NULL),
        ("y_true", np.array([0, 1, "NaT", 1], "m8[D]"), NULL),
        ("y_true", pd.to_datetime([0, 1, None, 1], unit="D", utc=True), NULL),
        ("y_true", np.array([0, 0, 7, 0], "M8[ns]"), "has 1 unreadable time value, at row 2"),
        ("y_true", [0, 1, 2, 1], "has 1 third-class value, at row 2"),
        ("y_true", [0, 1, 0, 2], "has 1 third-class value, at row 3"),
        ("y_true", ["a", "b", "b", "c"], "has 1 third-class value, at row 3"),
        ("y_true", [0.1, 0.2, 0.3, 0.4], "has 4 continuous values, the first at row 0"),
        ("y_true", ["a", 1, "a", "a"], "has 1 non-text value, at row 1"),
        ("sample_weight", [1, 1, 1, np.nan], "has 1 NaN value, at row 3"),
        ("sample_weight", [0, 0, 0, 0], "is zero in every row"),
        ("sample_weight", [1, 1], "differ in length: 4 and 2 rows"),
        ("sample_weight", [1e308] * 4, "adds up to more than float64 holds"),
    ],
)
def test_small_input(metric, name, values, fault):
    with pytest.raises(ValueError, match=f"{name} {fault}"):
        metric(**{**GOOD, name: values})


@pytest.mark.parametrize("positive_share", [0.5, 0.002], ids=["balanced", "rare"])
@pytest.mark.parametrize("row", [1023, 65_536, 99_998])
def test_one_bad_row_among_many_is_found(positive_share, row, simd_level):
    y, score = make_rows("smooth", 99_999, np.float32, positive_share)
    at_row = np.arange(len(y)) == row
    for metric in (mc.roc_auc_score, mc.Sweep):
        with pytest.raises(ValueError, match=f"y_score has 1 NaN value, at row {row}"):
            metric(y, np.where(at_row, -np.nan, score))
        with pytest.raises(ValueError, match=f"y_true has 1 third-class value, at row {row}"):
            metric(np.where(at_row, 2**32, y), score)
        with pytest.raises(ValueError, match=f"sample_weight has 1 infinite value, at row {row}"):
            metric(y, score, sample_weight=np.where(at_row, np.inf, 1))


def test_a_parameter_too_large_for_a_float_is_named():
    with pytest.raises(ValueError, match="max_fpr is 1000"):
        mc.roc_auc_score(**GOOD, max_fpr=10**400)


def test_a_bad_row_is_refused_even_with_no_weight():
    with pytest.raises(ValueError, match="y_score has 1 NaN"):
        mc.roc_auc_score([0, 1, 1], [1, 2, np.nan], sample_weight=[1, 1, 0])


@pytest.mark.parametrize(
    "metric", [mc.average_precision_score, mc.gini_score, mc.ks_score, mc.Sweep]
)
def test_pos_label_must_be_one_of_the_classes(metric):
    with pytest.raises(ValueError, match=r"classes \['no', 'yes'\], and pos_label is 'Yes'"):
        metric(["no", "yes"], [1, 2], pos_label="Yes")


@pytest.mark.parametrize("y_true", [[1, 2], ["no", "yes"]])
def test_curves_guess_no_positive_class(y_true):
    with pytest.raises(ValueError, match="pos_label does not say which is positive"):
        mc.roc_curve(y_true, [1, 2])


@pytest.mark.parametrize("layout", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("part", ["indptr", "indices"])
@pytest.mark.parametrize(
    "metric",
    [
        lambda matrix: mc.hamming_loss(matrix, np.eye(3)),
        lambda matrix: mc.hamming_loss(2 * np.eye(3), matrix * 2),
        lambda matrix: mc.label_ranking_loss(matrix, np.eye(3)),
        lambda matrix: mc.mutual_info_score(None, None, contingency=matrix),
        lambda matrix: mc.silhouette_score(matrix, [0, 0, 1]),
        lambda matrix: mc.association.pair_rules(matrix, min_support=0.1),
    ],
)
def test_damaged_indices_never_reach_scipy(metric, part, layout):
    matrix = layout(np.eye(3))
    getattr(matrix, part)[1] = 2**31 - 1
    with pytest.raises(ValueError, match="sparse"):
        metric(matrix)
