"""What an Accumulator refuses, and that it is unchanged afterwards."""

import errno
import os
import pickle

import numpy as np
import pytest

import metricore as mc
from engine.accumulators.accumulator_cases import REGISTRY_CASES, filled
from metricore._core import system
from metricore._statistics.stored import container
from processes import open_files_in

GOOD = {"y_true": [0, 1, 1, 0], "y_pred": [0.1, 0.4, 0.8, 0.5], "group": [1, 1, 2, 2]}
EVERY_KIND = ["roc_auc", "mae", "group_auc", mc.metric("f1", threshold=0.5), "r2", "log_loss"]


def started(metrics, batch=GOOD, **settings):
    accumulator = mc.Accumulator(metrics, **settings)
    accumulator.update(**batch)
    return accumulator


def assert_refuses(accumulator, action, match, error=ValueError):
    before = pickle.dumps(accumulator)
    with pytest.raises(error, match=match):
        action()
    assert pickle.dumps(accumulator) == before


@pytest.mark.parametrize("name", ["silhouette", "calinski_harabasz_score", "davies_bouldin_score"])
def test_a_metric_that_cannot_merge_is_refused_by_name(name):
    with pytest.raises(ValueError, match=f"{name} cannot be computed from batches"):
        mc.Accumulator(["mae", name])


@pytest.mark.parametrize("name", ["ks", "d2_pinball_score"])
def test_a_state_goes_by_the_declaration_and_not_by_the_name(name):
    metric, columns = mc.metric(name), ([0, 1, 0, 1], [0.5, 0.25, 0.125, 1])
    metric.spec = type(metric.spec)(metric.spec.declaration._replace(name="roc_auc"))
    accumulator = mc.Accumulator(metric)
    accumulator.update(*columns)
    assert accumulator.result() == {name: mc.metric(name)(*columns)}


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("fbeta", "beta", -1),
        ("f1", "zero_division", 2),
        ("kappa", "weights", "cubic"),
        ("ece", "bins", 0),
        ("mean_pinball_loss", "alpha", 2),
        ("d2_tweedie_score", "power", 0.5),
        ("r2", "multioutput", "best"),
        ("softmax_loss", "reduction", "max"),
        ("nmi", "average_method", "median"),
    ],
)
def test_a_bad_option_is_refused_before_any_batch(name, option, value):
    with pytest.raises(ValueError, match=f"{option} is {value!r}"):
        mc.Accumulator(mc.metric(name, **{option: value}))


@pytest.mark.parametrize(
    "settings", [{"metrics": []}, {"exact": "no"}, {"memory_limit": "lots"}, {"spill_dir": 3}]
)
def test_a_bad_setting_is_refused_by_name(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} is"):
        mc.Accumulator(**{"metrics": "mae", **settings})


@pytest.mark.parametrize("memory_limit", [None, 64])
@pytest.mark.parametrize(
    ("fault", "match"),
    [
        ({"y_pred": [0.1, 0.4, np.nan, 0.5]}, "NaN value, at row 2"),
        ({"y_pred": [0.1, 0.4, 0.8, 1.5]}, "out-of-range value, at row 3"),
        ({"y_pred": [0.1, 0.4]}, "y_true and y_pred differ in length"),
        ({"y_pred": 0.5}, "y_pred is of type float"),
        ({"y_true": [0, 2, 2, 0]}, "class"),
        ({"y_true": ["a", "b", "b", "a"]}, "y_true"),
        ({"y_true": [0, None, 1, 0]}, "missing"),
        ({"sample_weight": [1, 1, np.inf, 1]}, "sample_weight"),
        ({"group": [1]}, "y_true and group differ in length"),
    ],
)
def test_a_batch_that_one_metric_refuses_reaches_none(fault, match, memory_limit):
    with started(EVERY_KIND, memory_limit=memory_limit) as accumulator:
        assert_refuses(accumulator, lambda: accumulator.update(**{**GOOD, **fault}), match)
        accumulator.update(**GOOD)
        assert accumulator.result() == pytest.approx(started(EVERY_KIND).result())


@pytest.mark.parametrize("case", REGISTRY_CASES, ids=lambda case: case.id)
def test_every_metric_refuses_nan_with_its_row_and_carries_on(case):
    accumulator, rest = filled(case, [slice(100)]), case.batch(slice(100, None))
    for name in rest:
        spoiled = rest[name].astype(float)
        spoiled[7] = np.nan
        with pytest.raises(ValueError, match="row 7"):
            accumulator.update(**{**rest, name: spoiled})
    accumulator.update(**rest)
    case.assert_agrees(accumulator.result()["value"])


THIRDS = [[0.5, 0.25, 0.25]] * 2


@pytest.mark.parametrize(
    ("metric", "first", "second", "match"),
    [
        ("f1", ([0, 1], [0, 1]), ([2], [2]), "average='binary' is for two classes"),
        ("f1", ([0], [0]), ([2], [2]), "pos_label is 1"),
        ("accuracy", ([0], [0]), (["a"], ["a"]), "never match"),
        ("kappa", ([0], [0]), (["a"], ["a"]), "never match"),
        ("ari", ([0], [0]), ([0], ["a"]), "y_pred holds.*never match"),
        ("positive_likelihood_ratio", ([0, 1], [0, 1]), ([2], [2]), "are for two"),
        ("log_loss", ([0, 1], [0.5, 0.5]), ([2], [0.5]), r"the 3 classes \[0, 1, 2\]"),
        ("log_loss", ([0, 1], THIRDS), ([2, 3], THIRDS), "the 4 classes"),
        ("log_loss", ([0, 1], THIRDS), ([0], [0.5]), "number of columns in y_pred is 1"),
        ("logistic_loss", ([0], [1.0]), ([-1], [1.0]), r"includes \[-1, 0\]"),
        ("cross_entropy", ([0.5], [0.5]), ([-1], [0.5]), "includes"),
        ("mse", ([[1, 2]], [[1, 2]]), ([1], [1]), "number of columns in y_true is 1"),
        (mc.metric("f1", threshold=0.5), ([0], [0.5]), ([-1], [0.5]), "pos_label"),
        (mc.metric("brier", pos_label=5), ([0], [0.5]), ([1], [0.5]), "pos_label is 5"),
        (mc.metric("brier", pos_label=1), ([0, 1], [0, 1]), ([2], [0.5]), "the 3 classes"),
        (mc.metric("mcc", threshold="argmax"), ([0, 1], THIRDS), ([2, 3], THIRDS), "4 classes"),
        (["f1", "roc_auc"], ([1], [1]), ([2], [2]), "takes 1 as positive.*Set pos_label"),
    ],
)
def test_rows_that_clash_with_earlier_ones_are_refused_at_once(metric, first, second, match):
    ours, theirs = mc.Accumulator(metric), mc.Accumulator(metric)
    ours.update(*first)
    theirs.update(*second)
    assert_refuses(ours, lambda: ours.update(*second), match)
    assert_refuses(ours, lambda: ours.merge(theirs), match)


@pytest.mark.parametrize(
    ("metric", "batch", "match"),
    [
        ("accuracy", ([0, 1], [0.2, 0.7]), "continuous"),
        ("f1_samples", ([0, 1], [0, 1]), "is for multilabel targets"),
        ("mcc", (np.eye(2), np.eye(2)), "no multilabel form"),
        ("brier", (["a"], [0.5]), "Name it in pos_label"),
        ("max_error", ([1], [1], [1]), "no weighted form"),
        ("mean_gamma_deviance", (np.ones((2, 2)),) * 2, "single output"),
        ("auc", ([0], [[1, 2]]), "does not add up to 1"),
        (mc.metric("mae", multioutput=[1, 2, 3]), (np.eye(2), np.eye(2)), "multioutput has shape"),
        (mc.metric("log_loss", labels=[0, 1]), ([0, 5], [0.5, 0.5]), "unlisted value, at row 1"),
        (mc.metric("f1", threshold="argmax"), ([0, 1, 2], np.eye(3)), "for two classes"),
    ],
)
def test_a_first_batch_that_can_never_give_a_result_is_refused(metric, batch, match):
    accumulator = mc.Accumulator(metric)
    assert_refuses(accumulator, lambda: accumulator.update(*batch), match)


def test_a_result_that_needs_more_rows_says_so_and_can_wait_for_them():
    accumulator = mc.Accumulator(["mae", "log_loss"])
    accumulator.update([], [])
    assert_refuses(accumulator, accumulator.result, "No batch has had a row")
    accumulator.update([1], [0.5])
    assert_refuses(accumulator, accumulator.result, "only 1.*\nThis is the metric 'log_loss'")
    accumulator.update([0], [0.5])
    assert accumulator.result() == {"mae": 0.5, "log_loss": pytest.approx(np.log(2))}


def test_only_another_open_accumulator_of_the_same_metrics_merges():
    accumulator, closed = started(["auc", "ece"]), started(["auc", "ece"])
    closed.close()
    for other, match in [
        (accumulator, "count twice"),
        ({"auc": 1.0}, "Pass an Accumulator"),
        (closed, "The other accumulator is closed"),
        (started(["ece", "auc"]), "same metrics"),
        (started(["auc", mc.metric("ece", bins=5)]), "same options"),
        (started(["auc", "ece"], exact=False), "same exact="),
    ]:
        assert_refuses(accumulator, lambda other=other: accumulator.merge(other), match)
    assert accumulator.merge(started(["roc_auc", mc.metric("ece", bins=10)])).rows == 8


def test_a_closed_accumulator_says_so_and_leaves_no_files(tmp_path):
    def fail_midway():
        with accumulator:
            for _ in range(5):
                accumulator.update(**GOOD)
            assert open_files_in(tmp_path)
            raise KeyError

    accumulator = mc.Accumulator(EVERY_KIND, memory_limit=64, spill_dir=tmp_path)
    with pytest.raises(KeyError):
        fail_midway()
    accumulator.close()
    for action in (accumulator.result, lambda: accumulator.save(tmp_path / "state"), fail_midway):
        with pytest.raises(ValueError, match="is closed"):
            action()
    assert not open_files_in(tmp_path)


def disk_is_full(*arguments):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("writes_that_fit", range(4))
@pytest.mark.parametrize("by_merging", [False, True])
def test_a_full_disk_changes_no_metric(writes_that_fit, by_merging, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    columns = rng.integers(0, 2, 2000), rng.uniform(size=2000), rng.integers(0, 9, 2000)
    batch = dict(zip(GOOD, columns, strict=True))
    accumulator = started(EVERY_KIND, batch, memory_limit=2000, spill_dir=tmp_path)
    other, before = started(EVERY_KIND, batch), accumulator.result()
    writers = iter([system.write_at] * writes_that_fit)
    with monkeypatch.context() as patch:
        patch.setattr(system, "write_at", lambda *given: next(writers, disk_is_full)(*given))
        with pytest.raises(OSError, match="Free some space"):
            accumulator.merge(other) if by_merging else accumulator.update(**batch)
    assert (accumulator.rows, accumulator.result()) == (2000, before)
    assert accumulator.merge(other).result() == pytest.approx(before, rel=1e-12)


def test_a_failed_save_keeps_the_earlier_file(tmp_path, monkeypatch):
    accumulator, path = started(EVERY_KIND), tmp_path / "state"
    accumulator.save(path)
    earlier = path.read_bytes()
    accumulator.update(**GOOD)
    monkeypatch.setattr(container.json, "dumps", lambda *arguments, **_: disk_is_full())
    with pytest.raises(OSError, match="No space left"):
        accumulator.save(path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], earlier)
    assert accumulator.rows == 8
