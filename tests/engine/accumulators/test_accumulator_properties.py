"""One call = batched = merged = spilled = saved and loaded = Dask, for each mergeable metric."""

import pickle
import zlib

import dask
import dask.array as da
import numpy as np
import pytest
from named_cases import ENTRIES

import metricore as mc
from engine.accumulators.accumulator_cases import (
    CASES,
    ROWS,
    batches_by_class,
    each_case,
    filled,
    outcome,
    random_batches,
    sampled_cases,
)
from engine.named.named_cases import takes_weights
from metricore._statistics.ordered import ranges
from metricore._statistics.store import hashed
from processes import open_files_in


@pytest.fixture
def rng(case):
    return np.random.default_rng(zlib.crc32(case.id.encode()))


@pytest.fixture
def _small_ranges_and_partitions(monkeypatch):
    """Otherwise so few rows would be read back from disk in one piece."""
    monkeypatch.setattr(ranges, "LEAST_WORK_BYTES", 512)
    monkeypatch.setattr(hashed, "_SMALLEST_PARTITION_BYTES", 2048)


def merged_in_any_order(parts, rng):
    while len(parts) > 1:
        taker, given = (parts.pop(rng.integers(len(parts))) for _ in range(2))
        parts.append(taker.merge(given))
        given.close()
    return parts[0]


def test_every_metric_that_an_accumulator_takes_has_cases_with_its_weights_and_groups():
    covered = {
        (case.metric.members[0].spec.declaration.name, *sorted(case.columns)) for case in CASES
    }
    for entry in ENTRIES:
        if entry.state == "whole-data":
            with pytest.raises(ValueError, match=f"{entry.name} cannot be computed from batches"):
                mc.Accumulator(entry.name)
            continue
        group = ["group"] if entry.state == "grouped" else []
        for weight in ([], ["sample_weight"]) if takes_weights(entry) else ([],):
            assert (entry.name, *group, *weight, "y_pred", "y_true") in covered


@each_case
def test_any_batches_and_merges_give_the_value_of_one_call(case, rng):
    by_class = batches_by_class(case, descending=rng.random() < 0.5)
    for batches in (random_batches(rng), by_class):
        case.assert_agrees(filled(case, batches).result()["value"])
        whole = merged_in_any_order([filled(case, [rows]) for rows in batches], rng)
        case.assert_agrees(whole.result()["value"])
        assert whole.rows == ROWS


@sampled_cases
@each_case
@pytest.mark.usefixtures("_small_ranges_and_partitions")
def test_a_state_carries_on_after_spilling_saving_and_pickling(case, rng, tmp_path):
    first, second, *rest = batches_by_class(case, descending=rng.random() < 0.5)
    with filled(case, [first], memory_limit=1000, spill_dir=tmp_path) as early:
        accumulator = pickle.loads(pickle.dumps(early))
    accumulator.update(**case.batch(second))
    accumulator.merge(filled(case, rest[1:], memory_limit=1000, spill_dir=tmp_path))
    accumulator.save(tmp_path / "state")
    accumulator.close()
    with mc.Accumulator.load(tmp_path / "state", spill_dir=tmp_path) as loaded:
        loaded.update(**case.batch(rest[0]))
        case.assert_agrees(loaded.result()["value"])
        keeps_rows = any(member.state != "bounded" for member in case.metric.members)
        assert bool(open_files_in(tmp_path)) == keeps_rows
        case.assert_agrees(pickle.loads(pickle.dumps(loaded)).result()["value"])


@sampled_cases
@each_case
def test_partitions_on_dask_give_the_value_of_one_call(case, rng):
    """The first is empty, and the second has one class."""
    first, *rest = batches_by_class(case, descending=rng.random() < 0.5)
    rows, sizes = np.concatenate([first, *rest]), (0, len(first), ROWS - len(first))
    data = case.batch(rows)
    data["y_pred"] = da.from_array(data["y_pred"], {0: sizes})
    with dask.config.set(scheduler="sync"):
        table = mc.evaluate(data, case.metric, **{role: role for role in data})
    case.assert_agrees(table["value"][0])


@each_case
def test_one_row_or_one_class_gives_the_warnings_and_errors_of_one_call(case, rng):
    lowest, next_lowest, *_, next_highest, highest = batches_by_class(case)
    for batches in ([lowest[:1]], [lowest, next_lowest], [next_highest, highest]):
        expected, expected_warnings = outcome(
            lambda batches=batches: case.metric(**case.batch(np.concatenate(batches)))
        )
        value, warned = outcome(lambda batches=batches: filled(case, batches).result()["value"])
        if isinstance(expected, str):
            assert isinstance(value, str)
        else:
            assert value == pytest.approx(expected, rel=1e-12, abs=1e-14, nan_ok=True)
            assert warned == expected_warnings
