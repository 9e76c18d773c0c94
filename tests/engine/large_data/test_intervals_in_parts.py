"""Intervals and tests of rows that no one process holds, against those in memory."""

import os
import tempfile

import dask
import numpy as np
import pandas as pd
import pytest
from large_data_cases import (
    CLICKS,
    assert_same_table,
    clicks,
    each_mergeable_entry,
    in_pieces,
    partitioned,
    sampled_entries,
    table_for,
)
from named_cases import takes_weights

import metricore as mc
from metricore._analysis.intervals import placements
from metricore._engine import memory
from metricore._engine.executors import partitioned as executors
from processes import open_files_in

pytestmark = pytest.mark.usefixtures("small_partitions")

TINY = 100


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def on_disk(call, frame, *metrics, **arguments):
    return call(in_pieces(frame, 64), *metrics, **arguments, memory_limit=TINY)


def on_dask(call, frame, *metrics, **arguments):
    cuts = [1, 1, len(frame) // 3, len(frame) - 9]
    return call(partitioned(frame, cuts), *metrics, **arguments)


def with_intervals(data, metrics, **arguments):
    return mc.evaluate(data, metrics, confidence=0.9, **arguments)


each_route = pytest.mark.parametrize("route", [on_disk, on_dask])
each_call = pytest.mark.parametrize("call", [with_intervals, mc.compare])


def check(route, call, frame, metrics, **arguments):
    found = route(call, frame, metrics, **arguments)
    assert_same_table(found, call(frame, metrics, **arguments))
    return found


@sampled_entries
@each_call
@each_mergeable_entry
def test_every_mergeable_metric_has_the_interval_of_one_call(entry, call):
    frame, arguments = table_for(entry, 240, weighted=takes_weights(entry))
    arguments |= {"resamples": 24, "confidence": 0.7} if call is mc.compare else {"resamples": 24}
    frame, metrics = frame.assign(part=np.arange(240) // 230), arguments.pop("metrics")
    try:
        expected = call(frame, metrics, **arguments, by="part")
    except ValueError as error:
        with pytest.raises(type(error), match="has no interval or test"):
            on_dask(call, frame, metrics, **arguments, by="part")
    else:
        assert_same_table(on_dask(call, frame, metrics, **arguments, by="part"), expected)


@pytest.mark.sampled(
    traits=lambda route, call, weight, units: ((route, call), (route, weight), (route, *units))
)
@each_route
@each_call
@pytest.mark.parametrize("weight", [None, "weight"])
@pytest.mark.parametrize("units", [{}, {"cluster": "name"}, {"group": ["user", "site"]}])
def test_delong_and_means_equal_those_in_memory(route, call, weight, units):
    frame = clicks(900, slices=5)
    frame["day"] = np.where(np.arange(900) % 3, 0, frame["day"])  # One large slice, and small ones.
    grouped = ["ndcg@3"] if "group" in units else []
    for method, metrics in [
        (
            "auto",
            ["auc", "gini", "log_loss", "accuracy", "recall", *grouped],
        ),
        ("delong", "auc"),
        ("t-test", ["brier", "mae"]),
    ]:
        arguments = {**CLICKS, **units, "sample_weight": weight, "method": method}
        table = check(route, call, frame, metrics, **arguments, by="day")
        assert np.isfinite(table["low"][0])


@each_route
def test_paired_delong_is_that_of_all_pairs(route):
    frame = clicks(300)
    is_positive = frame["click"].to_numpy() == 1
    a, b = (
        (np.sign(scores[is_positive, None] - scores[~is_positive]) + 1) / 2
        for scores in (frame["a"].to_numpy(), frame["b"].to_numpy(float))
    )
    variance = sum((b - a).mean(axis).var(ddof=1) / a.shape[1 - axis] for axis in (0, 1))
    table = route(mc.compare, frame, "auc", **CLICKS, method="delong")
    margin = table["high"][0] - table["difference"][0]
    assert margin == pytest.approx(1.959963984540054 * variance**0.5, rel=1e-12)


@pytest.mark.sampled(traits=lambda route, call, weight: ((route, call), weight))
@each_route
@each_call
@pytest.mark.parametrize("weight", [None, "weight"])
def test_resamples_of_rows_are_those_in_memory(route, call, weight):
    metrics = ["f1_macro", "mcc", "tp", "r2", "rmse", mc.combine({"r2": 1, "mae": 2})]
    arguments = {**CLICKS, "sample_weight": weight, "resamples": 30, "seed": 5}
    check(route, call, clicks(500), metrics, **arguments, method="bootstrap", by=mc.rollup("site"))


@each_route
def test_permutations_of_rows_are_those_in_memory(route):
    check(route, mc.compare, clicks(500), "brier", **CLICKS, method="permutation", resamples=99)


def test_clusters_are_drawn_by_their_ids_however_the_rows_are_cut():
    frame = clicks(600)
    frame["user"] = frame["user"].rank(method="dense").astype(int) - 1  # So ids are also ranks.
    arguments = {**CLICKS, "method": "bootstrap", "resamples": 30}
    check(on_disk, mc.compare, frame, ["mcc", "brier"], **arguments, cluster="user")
    tables = [
        on_disk(mc.compare, rows, ["mcc", "brier"], **arguments, cluster="name")
        for rows in (frame, frame.sort_values("a"))
    ]
    assert_same_table(*tables)


def test_dask_loads_a_table_that_fits_rather_than_draw_its_clusters_otherwise():
    check(on_dask, mc.compare, clicks(400), "mcc", **CLICKS, cluster="name", resamples=50)


@pytest.mark.sampled
@each_route
@each_call
@pytest.mark.parametrize("pattern", ["ties", "flat", "perfect", "sorted", "types"])
def test_scores_of_any_pattern_have_their_placements(route, call, pattern):
    frame = clicks(700)
    if pattern == "ties":
        frame.loc[np.random.default_rng(4).random(700) < 0.9, "a"] = 0.0
        frame.loc[::2, "a"] *= -1
    elif pattern == "types":
        frame = frame.assign(a=(frame["a"] * 99).astype(np.int64) + 2**60, b=frame["b"] > 0.5)
    elif pattern == "sorted":
        frame = frame.sort_values(["click", "a"])
    else:
        frame["a"] = frame["click"] * (pattern == "perfect")
    frame["click"] = frame["click"].map({0: "no", 1: "yes"})
    for pos_label in ("no", "yes"):
        check(route, call, frame, "auc", y_true="click", y_pred=["b", "a"], pos_label=pos_label)


def test_a_large_tie_is_spread_over_the_tasks(monkeypatch):
    frame, sizes, influences = clicks(4000).assign(a=0.5), [], placements._influences

    def recording(totals, aucs, ranked):
        sizes.extend(len(rows["score"]) for rows in ranked.values())
        return influences(totals, aucs, ranked)

    monkeypatch.setattr(placements, "_influences", recording)
    mc.compare(partitioned(frame, range(500, 4000, 500)), "auc", **CLICKS)
    assert sum(sizes) == 8000
    assert max(sizes) < 1000


@each_route
@each_call
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_weights_of_any_size_and_parts_without_any_add_up(route, call, scale):
    frame = clicks(600).sort_values("weight")
    frame["weight"] *= scale
    metrics = ["auc", "brier", "recall", "mrr"]
    check(route, call, frame, metrics, **CLICKS, sample_weight="weight", group="user")


@each_route
def test_clusters_must_hold_whole_groups(route):
    frame = clicks(600).assign(region=lambda rows: rows["user"] % 20)
    check(route, mc.compare, frame, "ndcg@3", **CLICKS, group="user", cluster="region")
    with pytest.raises(ValueError, match="cluster cuts through 49 of 50 groups"):
        route(mc.compare, frame, "ndcg@3", **CLICKS, group="user", cluster="site")


@each_route
def test_a_negative_weight_is_refused_with_its_place(route):
    frame = clicks(300)
    frame.loc[299, "weight"] = -1
    with pytest.raises(mc.InputError, match=r"negative value, at row (299|8 of partition 4)"):
        route(with_intervals, frame, "brier", **CLICKS, sample_weight="weight")


def test_an_ordered_bootstrap_takes_one_slice_at_a_time():
    frame, arguments = clicks(3000, slices=40), {**CLICKS, "by": "day", "resamples": 50}
    found = mc.compare(in_pieces(frame, 500), "ks", **arguments, memory_limit=20_000)
    assert_same_table(found, mc.compare(frame, "ks", **arguments))
    with pytest.raises(MemoryError, match="The interval of ks needs all rows of a slice"):
        on_disk(mc.compare, frame, "ks", **arguments)


def test_a_stream_is_refused_early_if_a_bootstrap_needs_all_of_it():
    pieces = in_pieces(clicks(3000), 100)
    with pytest.raises(MemoryError, match=r"bootstrap of ks needs all rows.*take at least"):
        mc.compare(pieces, "ks", **CLICKS, memory_limit=10_000)
    assert len(list(pieces)) > 20


def test_a_cluster_that_does_not_fit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "_ALWAYS_FITS_BYTES", 20_000)
    with pytest.raises(MemoryError, match="needs all rows of a cluster or group"):
        on_disk(mc.compare, clicks(3000), "brier", **CLICKS, cluster="site")


def test_a_stream_that_fails_midway_gives_its_error_and_leaves_no_file(tmp_path, monkeypatch):
    def failing():
        yield from in_pieces(clicks(3000), 100)
        assert open_files_in(tmp_path)
        raise ConnectionResetError("The server went away.")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(ConnectionResetError, match="went away") as raised:
        mc.compare(failing(), ["auc", "brier"], **CLICKS, memory_limit=TINY)
    assert raised.traceback
    assert not open_files_in(tmp_path)
    assert not os.listdir(tmp_path)


def test_scores_of_types_that_cannot_be_compared_exactly_are_refused():
    y = [0, 1] * 200
    parts = [pd.DataFrame({"y": y, "s": s + np.arange(400)}) for s in (2**60, 0.0)]
    with pytest.raises(ValueError, match="Convert all batches to one type"):
        with_intervals(parts, "auc", y_true="y", y_pred="s", memory_limit=TINY)


@pytest.mark.parametrize("case", ["sorted", "models", "slices"])
def test_no_output_of_a_shuffle_outgrows_the_limit(monkeypatch, case):
    monkeypatch.setattr(memory, "_ALWAYS_FITS_BYTES", 0)
    frame, arguments = clicks(12_000), {**CLICKS, "metrics": ["auc"]}
    if case == "sorted":
        monkeypatch.setattr(executors, "SHUFFLE_WIDTH", 8)
        frame = frame.assign(a=np.arange(12_000), b=np.arange(12_000) // 2)
    elif case == "models":
        frame = frame[:4000]
        arguments |= {"y_pred": {n: "ab"[n % 2] for n in range(5)}, "metrics": ["auc", "gini"]}
    else:
        frame["day"] = np.arange(12_000) % 9
        arguments |= {"by": "day", "metrics": "ks", "resamples": 50}
    found = mc.compare(in_pieces(frame, 500), **arguments, memory_limit=240_000)
    assert_same_table(found, mc.compare(frame, **arguments))
