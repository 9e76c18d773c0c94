"""With a rare class, metrics are read off the corners of the ROC curve, and lose nothing by it."""

import numpy as np
import pytest

import metricore as mc
from score_patterns import PATTERNS, make_rows

ROWS = 60_000


def crossing(heights, level, values):
    return np.interp(level, np.append(0, heights), np.append(0, values))


def by_every_threshold(y, score):
    _, tie = np.unique(-score, return_inverse=True)
    tp, fp = (np.bincount(tie, side).cumsum() for side in (y, 1 - y))
    recall, fpr, precision = tp / tp[-1], fp / fp[-1], tp / (tp + fp)
    return {
        "average_precision": np.diff(recall, prepend=0) @ precision,
        "ks": np.abs(recall - fpr).max(),
        "best_f1": (2 * tp / (tp + fp + tp[-1])).max(),
        "tpr_at_fpr@0.0137": recall[fpr <= 0.0137].max(initial=0),
        "precision_at_recall@0.37": precision[recall >= 0.37].max(),
        "recall_at_precision@0.0041": recall[precision >= 0.0041].max(initial=0),
        "equal_error_rate": crossing(recall + fpr, 1, fpr),
        "lift@0.013": crossing(tp + fp, 0.013 * len(y), recall) / 0.013,
    }


def assert_as_by_every_threshold(y, score, every_runtime):
    expected = by_every_threshold(y, score)
    metrics = [mc.metric(name) for name in expected]
    (found,) = set(every_runtime(lambda: tuple(metric(y, score) for metric in metrics)))
    assert dict(zip(expected, found, strict=True)) == pytest.approx(expected, rel=1e-12, abs=1e-15)


@pytest.mark.sampled(
    traits=lambda pattern, dtype, positive_share: (pattern, (dtype, positive_share))
)
@pytest.mark.parametrize("positive_share", [0.0002, 0.004, 0.03, 0.996])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_shape_of_scores(pattern, dtype, positive_share, every_runtime):
    assert_as_by_every_threshold(*make_rows(pattern, ROWS, dtype, positive_share), every_runtime)


@pytest.mark.parametrize("rows", [511, 512, 513, 1025, 3000])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_few_rows(pattern, rows, every_runtime):
    assert_as_by_every_threshold(*make_rows(pattern, rows, np.float32, 0.006), every_runtime)


@pytest.mark.parametrize("rare", [0, 1])
@pytest.mark.parametrize("rows", [[0], [-1], [0, 1, -1], range(100), range(-100, 0)], ids=str)
def test_a_rare_class_at_the_ends_of_the_order(rows, rare, every_runtime):
    y = np.full(ROWS, 1 - rare)
    y[rows] = rare
    assert_as_by_every_threshold(y, np.arange(ROWS, dtype=np.int32) // 2, every_runtime)


def test_more_positives_than_one_filter_holds(every_runtime):
    y, score = make_rows("saturated", 4_000_000, np.float32, 0.0095)
    (found,) = set(every_runtime(lambda: mc.average_precision_score(y, score)))
    assert found == pytest.approx(by_every_threshold(y, score)["average_precision"], rel=1e-12)


def test_a_partial_area_is_that_of_the_whole_sweep():
    y, score = make_rows("few values", ROWS, positive_share=0.004)
    found = mc.roc_auc_score(y, score, max_fpr=0.3)
    weighted = mc.roc_auc_score(y, score, max_fpr=0.3, sample_weight=np.ones(ROWS))
    assert found == pytest.approx(weighted, rel=1e-12)


@pytest.mark.parametrize("label", [0, 1])
def test_a_bad_score_of_either_class_is_found(label):
    y, score = make_rows("smooth", ROWS, positive_share=0.004)
    score[row := np.flatnonzero(y == label)[-7]] = np.nan
    with pytest.raises(mc.InputError, match=f"1 NaN value, at row {row}"):
        mc.average_precision_score(y, score)
