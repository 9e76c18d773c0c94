import functools
import os
import time

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from dask.local import get_async, get_sync, synchronous_executor
from dask.sizeof import sizeof
from sklearn.metrics import roc_auc_score

import metricore as mc
from engine.large_data.large_data_cases import (
    CLICKS,
    MIXED_METRICS,
    assert_same_table,
    clicks,
    each_mergeable_entry,
    partitioned,
    sampled_entries,
    table_for,
)
from engine.named.named_cases import takes_weights
from metricore._engine.executors import partitioned as executors
from metricore._engine.executors import steps
from processes import KILL


@pytest.fixture(autouse=True)
def _in_this_thread_by_default():
    """With every argument and result pickled, as between workers."""
    scheduler = functools.partial(get_sync, dumps=cloudpickle.dumps, loads=cloudpickle.loads)
    with dask.config.set(scheduler=scheduler):
        yield


@pytest.fixture(autouse=True)
def _few_slices_have_states(monkeypatch):
    monkeypatch.setattr(steps, "STATEFUL_SLICES", 3)


def check(frame, cuts, metrics, **arguments):
    found = mc.evaluate(partitioned(frame, cuts), metrics, **arguments)
    assert_same_table(found, mc.evaluate(frame, metrics, **arguments))
    return found


@sampled_entries
@each_mergeable_entry
def test_every_mergeable_metric_has_the_value_of_one_call_on_each_slice(entry):
    frame, arguments = table_for(entry, 300, weighted=takes_weights(entry))
    check(frame.assign(part=np.arange(300) // 200), [90], **arguments, by="part")


@pytest.mark.parametrize(("by", "slices"), [(None, 3), (["site", "day"], 4)])
@pytest.mark.parametrize(("group", "weight"), [("name", "weight"), (None, None)])
def test_models_slices_and_groups_give_the_table_and_notes_of_one_call(by, slices, group, weight):
    frame = clicks(1200, slices=slices)
    frame.loc[frame["day"] == 2, ["name", "weight"]] = "nobody", 0.0
    metrics = [metric for metric in MIXED_METRICS if group or metric != "group_auc"]
    check(frame, [3, 3, 900], metrics, **CLICKS, by=by, group=group, sample_weight=weight)


def test_a_shuffle_in_several_stages_keeps_the_order_of_a_groups_rows(monkeypatch):
    monkeypatch.setattr(executors, "SHUFFLE_WIDTH", 3)
    check(clicks(1100), range(100, 1100, 100), MIXED_METRICS[::3], **CLICKS, group="user")


def test_a_task_may_run_again_on_the_same_arguments():
    def twice(function, *arguments):
        function(*arguments)
        return synchronous_executor.submit(function, *arguments)

    with dask.config.set(scheduler=functools.partial(get_async, twice, 1)):
        check(clicks(600), [100, 400], MIXED_METRICS, **CLICKS, group="user", by="site")


def test_dasks_default_threads_share_the_work():
    with dask.config.set(scheduler=None):
        check(clicks(6000), range(1000, 6000, 1000), MIXED_METRICS, **CLICKS, group="user")


def test_auc_is_not_an_average_over_partitions():
    frame = pd.DataFrame({"y": [0, 1, 0, 1, 1, 1], "s": [1, 2, 3, 4, 3, 3]})
    table = mc.evaluate(partitioned(frame, [2, 4, 4]), "auc", y_true="y", y_pred="s")
    assert table["value"][0] == 3 / 4


def test_categories_keep_their_order_and_missing_rows_are_counted():
    frame = clicks(600)
    frame["site"] = pd.Categorical(frame["site"], ["web", "tv", "app"])
    frame.loc[:150, "a"] = np.nan
    table = check(frame, [100, 400], "auc", **CLICKS, by="site", missing="drop")
    assert table["site"].tolist() == ["web", "web", "app", "app"]


def test_a_dict_of_arrays_may_be_chunked_in_any_way():
    rng = np.random.default_rng(2)
    data = {"y": rng.integers(0, 3, 500), "p": rng.dirichlet([1] * 3, 500), "w": rng.random(500)}
    lazy = {"y": da.from_array(data["y"], 70), "p": da.from_array(data["p"], (200, 2))}
    arguments = {"y_true": "y", "y_pred": "p", "sample_weight": "w"}
    metrics = ["accuracy", "log_loss", "roc_auc_ovr"]
    found = mc.evaluate(data | lazy, metrics, **arguments)
    assert_same_table(found, mc.evaluate(data, metrics, **arguments))
    with pytest.raises(ValueError, match="differ in length"):
        mc.evaluate(lazy | {"w": data["w"][1:]}, metrics, **arguments)


def test_columns_in_memory_keep_their_types_beside_dask_arrays():
    data = {
        "y": da.from_array(np.array([0, 1, 0, 0, 1, 1]), 2),
        "s": [2**53, 2**53 + 1, 1, 2, 3, 0],
        "site": pd.Categorical(list("aaabbb"), ["b", "a"]),
        "day": ["mon"] * 5 + [np.nan],
    }
    arguments = {"y_true": "y", "y_pred": "s", "by": ["site", "day"]}
    for more in ({}, {"confidence": 0.9}):
        table = mc.evaluate(data, "auc", **arguments, **more, missing="drop")
        assert [(r["site"], r["value"], r["rows"]) for r in table.to_dicts()] == [
            ("b", 1, 2),
            ("a", 1, 3),
        ]
    with pytest.raises(ValueError, match="'day' has at least 1 missing"):
        mc.evaluate(data, "auc", **arguments)


def clicks_and_users():
    frame = clicks(8000)[["click", "a", "user", "b"]]
    return frame, dd.from_pandas(frame, 8), dd.from_pandas(frame[["user"]].drop_duplicates(), 2)


def in_a_new_order(part):
    order = np.random.default_rng().permutation(len(part))
    return part[order] if isinstance(part, np.ndarray) else part.iloc[order]


@pytest.mark.parametrize("confidence", [None, 0.9])
def test_the_columns_stay_in_step_where_the_order_of_rows_varies(confidence):
    frame, lazy, users = clicks_and_users()
    frames = [
        lazy.shuffle("user"),
        lazy.merge(users, on="user", broadcast=False),
        lazy.map_partitions(in_a_new_order),
    ]
    matrix = da.from_array(frame.to_numpy(), (2000, -1)).map_blocks(in_a_new_order, dtype="f8")
    columns = [(each["click"], each["a"]) for each in frames] + [(matrix[:, 0], matrix[:, 1])]
    columns += [(each["click"], each.map_partitions(lambda part: part["a"])) for each in frames]
    tables = [{"click": y, "s": s} for y, s in columns]
    tables += [each.assign(s=each.map_partitions(lambda part: part["a"])) for each in frames]
    for data in tables:
        with dask.config.set(scheduler="threads", num_workers=4):  # They race to fill a shuffle.
            table = mc.evaluate(data, "auc", y_true="click", y_pred="s", confidence=confidence)
        assert table["value"][0] == pytest.approx(roc_auc_score(frame["click"], frame["a"]))


@pytest.mark.parametrize("method", ["disk", "p2p"])
def test_arrays_that_are_shuffled_apart_are_refused_until_persisted(method, client):
    frame, lazy, users = clicks_and_users()

    def auc(each):
        arrays = {name: each[name].to_dask_array() for name in ("click", "a")}
        return mc.evaluate(arrays, "auc", y_true="click", y_pred="a")["value"][0]

    with dask.config.set({"dataframe.shuffle.method": method, "scheduler": client}):
        for each in (lazy.shuffle("user"), lazy.merge(users, on="user", broadcast=False)):
            with pytest.raises(ValueError, match="'click' and 'a' do not come out of the same"):
                auc(each)
        assert auc(client.persist(each)) == mc.roc_auc_score(frame["click"], frame["a"])


@pytest.mark.parametrize("by", [None, "site"])
def test_each_partition_is_computed_once(by, tmp_path):
    def shrinking(part):
        mark = tmp_path / str(part.index[0])
        is_again = mark.exists()
        mark.touch()
        return part.iloc[1:] if is_again else part

    frame = clicks(300).sort_values("click")
    lazy = partitioned(frame, [100]).map_partitions(shrinking, meta=frame.iloc[:0])
    tables = [mc.evaluate(data, ["auc", "log_loss"], **CLICKS, by=by) for data in (lazy, frame)]
    assert_same_table(*tables)


def test_a_note_says_that_workers_have_no_memory_limit_of_ours():
    table = mc.evaluate(partitioned(clicks(90), [9]), "auc", **CLICKS, memory_limit="1GB")
    assert any(note.startswith("memory_limit was not applied") for note in table.notes)


def test_a_matrix_has_a_query_in_each_row():
    rng = np.random.default_rng(3)
    data = {"y": rng.integers(0, 3, (90, 5)), "s": rng.random((90, 5))}
    lazy = {name: da.from_array(values, 20) for name, values in data.items()}
    tables = [mc.evaluate(each, "ndcg@2", y_true="y", y_pred="s") for each in (lazy, data)]
    assert_same_table(*tables)


@pytest.mark.parametrize(
    ("column", "value", "metric", "fault"),
    [("b", 1.5, "log_loss", "range"), ("click", 2, "auc", "third"), ("a", np.inf, "map", "inf")],
)
def test_a_bad_cell_is_found_by_partition_row_and_column(column, value, metric, fault):
    frame = clicks(400)
    frame.loc[333, column] = value
    with pytest.raises(ValueError, match=f"{fault}.* at row 33 of partition 2, column '{column}'"):
        mc.evaluate(partitioned(frame, [100, 300]), metric, **CLICKS, group="user")


def test_a_missing_column_and_an_empty_table_are_refused():
    with pytest.raises(ValueError, match="y_true is 'clik', and data has no such column"):
        mc.evaluate(partitioned(clicks(9), []), "auc", y_true="clik", y_pred="a")
    with pytest.raises(ValueError, match="data is empty"):
        mc.evaluate(partitioned(clicks(9).iloc[:0], [0]), "auc", **CLICKS)


def tied_clicks(rows):
    frame = clicks(rows)
    frame.loc[np.random.default_rng(4).random(rows) < 0.9, "a"] = 0.5
    return frame


def test_no_task_holds_more_than_a_small_part_of_the_rows():
    frame = tied_clicks(80_000)[["click", "a", "b", "user"]]
    sizes = []
    with Callback(posttask=lambda key, result, *_: sizes.append(sizeof(result))):
        check(frame, range(10_000, 80_000, 10_000), ["auc", "map"], **CLICKS, group="user")
    assert max(sizes) < sizeof(frame) / 2


def test_worker_processes_are_exact_on_skewed_partitions_and_ties(client):
    frame = tied_clicks(20_000).sort_values("click")
    with dask.config.set(scheduler=client):
        table = check(frame, [0, 5, 15_000, 15_000], MIXED_METRICS, **CLICKS, group="name")
        check(clicks(900, slices=40), [300], ["auc", "f1"], **CLICKS, by="day")
    assert table["value"][0] == mc.roc_auc_score(frame["click"], frame["a"])
    assert table["value"][0] == pytest.approx(roc_auc_score(frame["click"], frame["a"]), rel=1e-12)


def test_an_error_on_a_worker_reaches_the_caller(client):
    frame = clicks(400)
    frame.loc[333, "a"] = np.nan
    with dask.config.set(scheduler=client), pytest.raises(ValueError, match="33 of partition 1"):
        mc.evaluate(partitioned(frame, [300]), "auc", **CLICKS)


def test_a_worker_that_dies_midway_changes_nothing(client, tmp_path):
    frame, workers = tied_clicks(8000), {*client.run(os.getpid).values()}
    last_row, mark = frame.index[-1], tmp_path / "killed"

    def die_once(part):
        """The last partition waits until the others' states are on the workers."""
        if last_row in part.index and os.getpid() in workers and not mark.exists():
            mark.write_text(str(os.getpid()))
            time.sleep(0.5)
            os.kill(os.getpid(), KILL)
        return part

    lazy = partitioned(frame, range(1000, 8000, 1000))
    lazy = lazy.map_partitions(die_once, meta=frame.iloc[:0])
    # By name: the next worker gets a pickle of the settings, which a client cannot be part of.
    with client.as_current(), dask.config.set(scheduler="distributed"):
        found = mc.evaluate(lazy, MIXED_METRICS, **CLICKS, group="user")
        client.wait_for_workers(2, timeout=120)
    assert int(mark.read_text()) in workers - {*client.run(os.getpid).values()}
    assert_same_table(found, mc.evaluate(frame, MIXED_METRICS, **CLICKS, group="user"))
