import functools
from decimal import Decimal

import numpy as np
import pytest
import scipy.sparse
from sklearn import metrics as sk

import containers
import metricore as mc
from reference import dense_ranking as reference

LABEL_METRICS = {
    mc.coverage_error: reference.coverage,
    mc.label_ranking_average_precision_score: reference.average_precision,
    mc.label_ranking_loss: reference.ranking_loss,
}
GAIN_METRICS = {mc.dcg_score: reference.dcg, mc.ndcg_score: reference.ndcg}
each_metric = pytest.mark.parametrize("metric", [*LABEL_METRICS, *GAIN_METRICS])


def close_to(expected):
    return pytest.approx(expected, rel=1e-12, abs=0)


def rankings(metric, shape, distinct_scores=2**40, density=0.4):
    rng = np.random.default_rng(shape)
    y_true = (rng.random(shape) < density).astype(int)
    if metric in GAIN_METRICS:
        y_true *= rng.integers(1, 5, shape)
    return y_true, rng.integers(0, distinct_scores, shape) / 8


@each_metric
def test_short_lists_against_the_definition(metric, simd_level):
    definition = {**LABEL_METRICS, **GAIN_METRICS}[metric]
    for items in (2, 3, 5):
        for gains, scores in zip(*rankings(metric, (25, items), 3), strict=True):
            for cutoff in [{}] + [{"k": 1}, {"k": 3}, {"k": 10**30}] * (metric in GAIN_METRICS):
                expected = definition(gains.tolist(), scores.tolist(), **cutoff)
                assert metric([gains], [scores], **cutoff) == close_to(expected)


@each_metric
@pytest.mark.parametrize("distinct_scores", [1, 4, 300, 2**40])
def test_every_length_against_sklearn(metric, distinct_scores, every_runtime):
    peer = getattr(sk, metric.__name__)
    for items in (7, 8, 9, 31, 32, 33, 70, 1000, 5000):
        for density in (0.02, 0.5, 1):
            arguments = rankings(metric, (3, items), distinct_scores, density)
            for cutoff in [{}] + [{"k": 10}] * (metric in GAIN_METRICS):
                keywords = {"sample_weight": [0.5, 3, -0.25], **cutoff}
                (found,) = set(every_runtime(functools.partial(metric, *arguments, **keywords)))
                assert found == pytest.approx(peer(*arguments, **keywords), rel=1e-10)


@pytest.mark.parametrize("log_base", [0.5, np.e, 10])
def test_dcg_of_real_and_negative_gains(log_base):
    gains, scores = np.random.default_rng(0).normal(1, 1, (2, 20, 90))
    expected = sk.dcg_score(gains, scores.round(1), log_base=log_base)
    assert mc.dcg_score(gains, scores.round(1), log_base=log_base) == close_to(expected)


@pytest.mark.parametrize("metric", GAIN_METRICS)
@pytest.mark.parametrize("k", [None, 1, 12])
def test_ignored_ties_put_the_later_item_first(metric, k, simd_level):
    for items in (4, 30, 400):
        gains, scores = rankings(metric, (20, items), 9)
        untied = scores + np.arange(items) * 1e-6
        expected = getattr(sk, metric.__name__)(gains, untied, k=k, ignore_ties=True)
        assert metric(gains, scores, k=k, ignore_ties=True) == close_to(expected)
        assert metric(gains, untied, k=k, ignore_ties=True) == close_to(expected)


@each_metric
def test_threads_change_no_bit(metric, every_runtime):
    y_true, y_score = rankings(metric, (1500, 100), 60)
    y_true, weights = y_true * (0.1 if metric in GAIN_METRICS else 1), y_score[:, 0]
    assert len(set(every_runtime(lambda: metric(y_true, y_score, sample_weight=weights)))) == 1


@each_metric
def test_order_and_weights(metric):
    y_true, y_score = rankings(metric, (2000, 50), 20)
    counts = np.arange(2000) % 3
    repeated = metric(y_true.repeat(counts, axis=0), y_score.repeat(counts, axis=0))
    assert metric(y_true, y_score, sample_weight=counts) == close_to(repeated)
    assert metric(np.flip(y_true), np.flip(y_score)) == close_to(metric(y_true, y_score))


@each_metric
def test_only_the_order_of_scores_matters(metric):
    y_true, y_score = rankings(metric, (30, 40), 100)
    steps = (y_score * 8).astype(int)
    same_order = [steps.astype(dtype) for dtype in "bBhHiIlLefg"] + [
        steps + 2**62,
        steps + -(2**63),
        steps.astype(np.uint64) + np.uint64(2**63 - 50),
        1 + steps * 2.0**-52,
        np.where(steps == 0, np.tile([0.0, -0.0], 20), steps),
        1 + steps.astype(object) * Decimal("1e-25"),
    ]
    assert {metric(y_true, scores) for scores in same_order} == {metric(y_true, y_score)}


@containers.each(containers.MATRICES)
@pytest.mark.parametrize("shape", [(1100, 2), (300, 20), (3, 2500)])
def test_every_matrix_layout(convert, shape):
    y_true, y_score = rankings(mc.ndcg_score, shape)
    assert mc.ndcg_score(convert(y_true), convert(y_score)) == mc.ndcg_score(y_true, y_score)


@pytest.mark.parametrize("metric", list(LABEL_METRICS)[1:])
@pytest.mark.parametrize("layout", ["csr_array", "csr_matrix", "csc_array", "coo_array"])
def test_sparse_labels(metric, layout):
    for shape, density in [((1500, 2), 0.3), ((4, 3000), 0.6), ((5, 5), 0)]:
        y_true, y_score = rankings(metric, shape, 50, density)
        assert metric(getattr(scipy.sparse, layout)(y_true), y_score) == metric(y_true, y_score)


def test_a_stored_zero_is_not_relevant():
    labels = scipy.sparse.csr_array(([0, 1], [0, 1], [0, 2]), shape=(1, 3))
    assert mc.label_ranking_average_precision_score(labels, [[3, 2, 1]]) == 0.5


@pytest.mark.parametrize("metric", LABEL_METRICS)
def test_any_one_whole_number_marks_relevant_labels(metric):
    y_true, y_score = rankings(metric, (30, 6))
    marked = (y_true.astype(bool), y_true * 255.0, -y_true)
    assert {metric(labels, y_score) for labels in marked} == {metric(y_true, y_score)}
