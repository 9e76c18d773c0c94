"""With exact=False the state is small, and its bounds hold the exact value."""

import pickle

import numpy as np
import pytest
from ordered_cases import (
    BINARY,
    SCORES,
    accumulated,
    batches_of,
    in_one_call,
    scored_rows,
    some_weights,
)
from scipy.special import expit

import metricore as mc
from metricore._core.errors import UndefinedMetricWarning
from metricore._statistics.ordered import sketch

METRICS = [*BINARY, mc.metric("roc_auc", max_fpr=0.2), mc.metric("ap", pos_label=0)]


def widths_of_true_bounds(accumulator, metrics, *columns):
    values, bounds = accumulator.result().values(), list(accumulator.bounds().values())
    for value, (low, high), exact in zip(
        values, bounds, in_one_call(metrics, *columns), strict=True
    ):
        assert low <= exact <= high
        assert low <= value <= high
    return [high - low for low, high in bounds]


@pytest.mark.parametrize("most_bins", [2, 7, 500])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("pattern", SCORES)
def test_bounds_hold_however_coarse_the_bins(monkeypatch, most_bins, weighted, pattern):
    monkeypatch.setattr(sketch, "MOST_BINS", most_bins)
    monkeypatch.setattr(sketch, "_MOST_WAITING_BYTES", 4000)
    columns = *scored_rows(pattern, 5000), some_weights(5000) if weighted else None
    widths_of_true_bounds(
        accumulated(METRICS, batches_of(*columns), exact=False), METRICS, *columns
    )


def test_bounds_hold_for_every_small_input_of_a_sample(monkeypatch):
    monkeypatch.setattr(sketch, "MOST_BINS", 3)
    rng = np.random.default_rng(0)
    for _ in range(100):
        y = np.append([0, 1], rng.integers(2, size=8))
        columns = y, rng.integers(-4, 8, size=10) / 4, 10 ** rng.uniform(-6, 6, size=10)
        widths_of_true_bounds(accumulated(METRICS, [columns], exact=False), METRICS, *columns)


PROBABILITIES = {
    "spread": lambda logit: expit(logit),
    "near 0": lambda logit: expit(logit - 14),
    "near 1": lambda logit: expit(logit + 14),
    "near both": lambda logit: expit(logit * 6),
    "a narrow band": lambda logit: 0.3 + logit * 1e-7,
    "with outliers": lambda logit: np.where(logit < -3, 0, np.where(logit > 4, 1, expit(logit))),
    "float32": lambda logit: expit(logit - 5).astype(np.float32),
    "a long tail": lambda logit: np.exp(-np.exp(-logit / 2)),
}


@pytest.mark.parametrize("shape", PROBABILITIES)
def test_smooth_probabilities_get_narrow_bounds_from_a_small_state(shape):
    y, logit = scored_rows("smooth", 1_200_000)
    score = PROBABILITIES[shape](logit)
    accumulator = accumulated(["roc_auc"], batches_of(y, score, count=2), exact=False)
    assert widths_of_true_bounds(accumulator, ["roc_auc"], y, score)[0] < 2e-4
    assert len(pickle.dumps(accumulator)) < 5e6


@pytest.mark.parametrize("pattern", ["few values", "90% ties", "one tie"])
def test_true_ties_do_not_widen_the_bounds(pattern):
    rows = scored_rows(pattern)
    accumulator = accumulated(METRICS, batches_of(*rows), exact=False)
    assert max(widths_of_true_bounds(accumulator, METRICS, *rows)) < 1e-9


def test_neither_order_nor_merging_nor_storing_changes_the_bins(tmp_path, every_runtime):
    y, score = scored_rows("smooth", 200_000)
    expected = accumulated(BINARY, [(y, score)], exact=False).bounds()

    def by_class():
        ones, zeros = ([(y[y == c], score[y == c])] for c in (1, 0))
        whole = accumulated(BINARY, ones, exact=False)
        whole.save(tmp_path / "ones")
        whole = mc.Accumulator.load(tmp_path / "ones")
        whole.merge(accumulated(BINARY, zeros, exact=False))
        return whole.bounds()

    assert all(bounds == expected for bounds in every_runtime(by_class))


def test_one_class_has_no_bounds_but_its_stand_in_value():
    accumulator = accumulated(["roc_auc"], [([0, 0], [0.1, 0.2])], exact=False)
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(accumulator.bounds()["roc_auc"]).all()


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (([0, 1], [0.1, 0.2], [1, -1]), "1 negative value, at row 1. Guaranteed bounds"),
        (([0, 1, 2], np.eye(3)), "exact=False a sweep metric takes one column"),
        (([2], [0.1]), "earlier rows had"),
        (([0, 1], [0.1, np.nan]), "NaN"),
    ],
)
def test_a_refused_batch_changes_no_bound(batch, message):
    accumulator = accumulated(["roc_auc"], [([0, 1, 0], [0.1, 0.2, 0.3])], exact=False)
    before = accumulator.bounds()
    with pytest.raises(ValueError, match=message):
        accumulator.update(*batch)
    assert accumulator.bounds() == before


def test_metrics_without_bins_stay_exact():
    accumulator = accumulated(["median_absolute_error"], [([1, 2, 9], [0, 0, 0])], exact=False)
    assert accumulator.bounds() == {"median_absolute_error": (2, 2)}
