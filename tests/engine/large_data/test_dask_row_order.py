"""A label keeps its own score, whatever Dask does to the order of the rows."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback

import metricore as mc

# The label follows from the score, so any subset of the rows has an AUC of 1, and no wrong pairing.
RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"user": RNG.integers(0, 300, 1500), "z": RNG.random(1500), "month": 1})
ROWS = ROWS.assign(y=ROWS["z"] > 0.6, row=range(1500), other=0.5)
USERS = pd.DataFrame({"user": range(300)})
ROLES = {"y_true": "y", "y_pred": "p"}


@pytest.fixture(autouse=True)
def _threads_that_race():
    with dask.config.set(scheduler="threads", num_workers=4):
        yield


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """Five files, which Dask reads in uneven groups if few columns are needed."""
    folder = tmp_path_factory.mktemp("rows")
    for number in range(5):
        ROWS[number * 300 :][:300].to_parquet(folder / f"{number}.parquet", index=False)
    return dd.read_parquet(folder)


def merged(frame, **options):
    return frame.merge(dd.from_pandas(USERS, 2), on="user", broadcast=False, **options)


def scored(frame):
    """As a model does it, from whole partitions. The optimizer copies what comes before."""
    return frame.assign(p=frame.map_partitions(lambda part: part["z"], meta=("p", "f8")))


def in_a_new_order(part):
    return part.iloc[np.random.default_rng().permutation(len(part))]


def auc(data, **options):
    return mc.evaluate(data, "auc", **ROLES, **options)["value"][0]


def monitored_auc(data):
    return mc.monitor(data, {"p": ROWS["z"]}, by="month", **ROLES).series("p", "roc_auc")[0]


SHUFFLES = {
    "merge": merged,
    "set_index": lambda frame: frame.set_index("user"),
    "sort_values": lambda frame: frame.sort_values("user"),
    "groupby": lambda frame: frame.groupby("row").max(split_out=2),
    "drop_duplicates": lambda frame: frame.drop_duplicates("user"),
    "one partition of a shuffle": lambda frame: frame.shuffle("user").partitions[1],
}
STEADY = {
    "read_parquet": lambda frame: frame,
    "from_pandas": lambda frame: dd.from_pandas(ROWS, 3),
    "persisted merge": lambda frame: merged(frame).persist(),
    "filter": lambda frame: frame[frame["user"].isin(range(200))],
    "sample": lambda frame: frame.sample(frac=0.5, random_state=0),
    "repartition": lambda frame: frame.repartition(npartitions=2),
    "centred": lambda frame: frame.assign(z=frame["z"] - frame["z"].mean()),
    "groupby into one partition": lambda frame: frame.groupby("row").max(),
    "small table first": lambda frame: dd.from_pandas(USERS, 1).merge(frame, on="user"),
}


def check_shuffled(frame):
    assert auc(frame) == monitored_auc(frame) == auc({"y": frame["y"], "p": frame["p"]}) == 1
    with pytest.raises(ValueError, match=r"y_true comes out of a Dask shuffle.* mc\.evaluate"):
        mc.roc_auc_score(frame["y"], frame["p"])
    with pytest.raises(ValueError, match="do not come out of the same Dask shuffle"):
        auc({"y": frame["y"].values, "p": frame["p"].values})


@pytest.mark.parametrize("step", SHUFFLES.values(), ids=SHUFFLES)
def test_a_shuffled_frame_is_scored_whole_and_its_separate_columns_are_refused(stored, step):
    check_shuffled(scored(step(stored)))


@pytest.mark.parametrize("method", ["disk", "tasks", "p2p"])
def test_each_kind_of_shuffle_on_a_cluster(stored, method, client):
    with dask.config.set({"dataframe.shuffle.method": method, "scheduler": client}):
        check_shuffled(scored(merged(stored)))


def test_a_shuffle_between_workers_into_one_partition_is_seen(stored):
    with dask.config.set({"dataframe.shuffle.method": "p2p"}):
        frame = merged(stored, npartitions=1)
        with pytest.raises(ValueError, match="comes out of a Dask shuffle"):
            mc.roc_auc_score(frame["y"].values, frame["z"].values)


def test_an_unused_shuffle_does_not_hide_a_copied_one():
    frame = merged(dd.from_pandas(ROWS, 4))
    wider = scored(frame).assign(unused=frame["z"] - frame.groupby("user")["z"].median().mean())
    assert auc(wider) == auc(wider, confidence=0.9) == monitored_auc(wider) == 1
    compared = mc.compare(wider, "auc", y_true="y", y_pred=["p", "z"])
    assert compared["difference"].tolist() == [0]


@pytest.mark.parametrize("step", STEADY.values(), ids=STEADY)
def test_frames_with_one_order_of_rows_work_everywhere(stored, step):
    frame = scored(step(stored))
    assert auc(frame) == auc({"y": frame["y"], "p": frame["p"]}) == 1
    assert mc.roc_auc_score(frame["y"], frame["p"]) == 1


RECUTS = {
    **{f"into {n}": lambda frame, n=n: frame.repartition(npartitions=n) for n in (5, 7, 8, 10)},
    "divisions": lambda frame: frame.repartition(divisions=[0, 500, 1000, 1499]),
    "sorted index": lambda frame: frame.assign(day=frame["row"] // 7).set_index("day", sorted=True),
    "by position": lambda frame: frame.clear_divisions().repartition(npartitions=7),
}


@pytest.mark.parametrize("step", RECUTS.values(), ids=RECUTS)
def test_moving_the_borders_of_partitions_is_no_shuffle(step):
    frame = step(dd.from_pandas(ROWS, 4))
    assert mc.roc_auc_score(frame["y"], frame["z"]) == mc.roc_auc_score(ROWS["y"], frame["z"]) == 1
    assert mc.roc_auc_score(frame["y"].values, frame["z"].values) == 1


@pytest.mark.parametrize("partitions", [7, 10, 15])
def test_cuts_through_an_unsorted_index_keep_labels_with_their_scores(partitions, tmp_path):
    """The optimizer joins more files for a narrow column, and then cuts at other places."""
    for number in range(5):
        part = ROWS[number * 300 :][:300].sample(frac=1, random_state=0)
        part.rename_axis("key").to_parquet(tmp_path / f"{number}.parquet")
    frame = dd.read_parquet(tmp_path, calculate_divisions=True).repartition(npartitions=partitions)
    y, p = frame["y"], frame["z"] + frame["other"] + frame["month"] + 0 * frame["row"]
    assert mc.roc_auc_score(y, p) == 1
    with pytest.raises(ValueError, match="unsorted index"):
        mc.roc_auc_score(y.values, p.values)
    with pytest.raises(ValueError, match=r"unsorted index|same Dask shuffle"):
        auc({"y": y.values, "p": p.values})


def test_samples_that_pair_no_rows_may_come_out_of_a_shuffle():
    lazy = dd.from_pandas(ROWS, 3)
    for shuffled in (merged(lazy)["z"], merged(lazy)["z"].values):
        assert mc.monitoring.psi(lazy["z"], shuffled) == 0
        assert mc.stats.ttest_ind(lazy["z"], shuffled).pvalue == pytest.approx(1)


def accumulated(y, p):
    accumulator = mc.Accumulator("auc")
    accumulator.update(y, p)
    return accumulator.result()["auc"]


CALLS = {
    "function": mc.roc_auc_score,
    "named": lambda y, p: mc.metric("auc")(y, p),
    "bind": lambda y, p: mc.metric("auc").bind(y)(p),
    "sweep": lambda y, p: mc.Sweep(y, p).roc_auc(),
    "accumulator": accumulated,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_two_columns_are_right_or_refused_in_every_kind_of_call(call):
    lazy = dd.from_pandas(ROWS, 3)
    scores = da.from_array(ROWS[["z", "other"]].to_numpy(), (400, 1)).sum(axis=1).rechunk(700)
    assert call(da.from_array(ROWS["y"].to_numpy(), 500), scores) == 1
    assert call(lazy["y"], lazy["z"]) == call(lazy["y"].values, lazy["z"].values) == 1
    frame = merged(lazy)
    for y, p in [(ROWS["y"], frame["z"]), (frame["y"].values, frame["z"].values)]:
        with pytest.raises(ValueError, match="comes out of a Dask shuffle"):
            call(y, p)


@pytest.mark.parametrize("is_on_cluster", [False, True])
def test_a_users_own_random_order_is_refused(is_on_cluster, client):
    frame = dd.from_pandas(ROWS, 3).map_partitions(in_a_new_order)
    with dask.config.set(scheduler=client if is_on_cluster else "threads"):
        with pytest.raises(ValueError, match="y_true has other rows each time"):
            mc.roc_auc_score(frame["y"], frame["z"])
        with pytest.raises(ValueError, match="'y' has other rows each time"):
            auc({"y": frame["y"].values, "p": frame["z"].values})


def test_columns_within_a_list_are_checked_too():
    lazy = dd.from_pandas(ROWS, 3)
    assert mc.mean_absolute_error([lazy["z"], lazy["other"]], [ROWS["z"], ROWS["other"]]) == 0
    with pytest.raises(ValueError, match="y_true comes out of a Dask shuffle"):
        mc.mean_absolute_error([merged(lazy)["z"]], [ROWS["z"]])


def test_scores_may_vary_in_their_last_digits():
    def noisy(block):
        return block * (1 + 1e-12 * np.random.default_rng().random(len(block)))

    scores = da.from_array(ROWS["z"].to_numpy(), 500).map_blocks(noisy, dtype="f8")
    assert mc.roc_auc_score(ROWS["y"], scores) == auc({"y": ROWS["y"], "p": scores}) == 1


def test_arrays_of_a_merge_with_a_small_table_are_not_cut_anew(stored):
    frame = dd.from_pandas(USERS, 1).merge(stored, on="user")
    y, p = frame["y"], frame["z"] + frame["other"] + frame["month"]
    y, p = (column.values.compute_chunk_sizes() for column in (y, p))
    with pytest.raises(ValueError, match="taken from a Dask DataFrame with several inputs"):
        mc.roc_auc_score(y, p)
    with pytest.raises(ValueError, match="differ in their number of partitions"):
        auc({"y": y, "p": p})


def test_columns_of_different_shuffles_are_refused():
    lazy = dd.from_pandas(ROWS, 3)
    first, second = lazy.shuffle("user"), lazy.assign(other=1).shuffle("user")
    both = da.stack([first["y"].values, first["z"].values], 1, allow_unknown_chunksizes=True)
    for y, p in [(first["y"], second["z"]), (lazy["y"], first["z"]), (both[:, 0], both[:, 1])]:
        with pytest.raises(ValueError, match="do not come out of the same Dask shuffle"):
            auc({"y": y, "p": p})


def test_monitor_and_baselines_run_a_shuffle_once():
    """Halves of a partition from two runs would repeat some rows, and lose others."""
    seen = []

    def counted(part):
        seen.append(len(part))
        return part

    frame = merged(dd.from_pandas(ROWS, 3).map_partitions(counted, meta=ROWS[:0]))
    frame, rows = scored(frame.repartition(npartitions=6)), ROWS.assign(p=ROWS["z"])
    baseline = mc.Baseline.fit(frame, ["p", "user"])
    assert baseline == mc.Baseline.fit(rows, ["p", "user"])
    result = mc.monitor(frame, baseline, by="month", **ROLES)
    assert result.series("p", "psi") == result.series("user", "psi") == [0]
    assert sum(seen) == 2 * len(ROWS)


def test_monitor_takes_a_dict_of_dask_columns():
    frame = merged(dd.from_pandas(ROWS, 3))
    assert monitored_auc({"y": frame["y"], "p": frame["z"], "month": frame["month"]}) == 1


def test_the_needed_columns_of_a_dict_may_all_be_in_memory():
    assert auc({"y": ROWS["y"], "p": ROWS["z"], "unused": da.zeros(len(ROWS))}) == 1


@pytest.mark.parametrize(
    "step",
    [merged, *(STEADY[name] for name in ("read_parquet", "filter", "centred"))],
    ids=["merge", "plain", "filter", "centred"],
)
def test_only_the_needed_columns_are_read(stored, step):
    read = set()
    with Callback(posttask=lambda key, result, *_: read.update(getattr(result, "columns", ()))):
        assert mc.evaluate(step(stored), "auc", y_true="y", y_pred="z")["value"][0] == 1
    assert "z" in read
    assert "other" not in read
