"""One call = batched = merged = spilled = saved and loaded = pickled, for each mergeable metric."""

import pickle
import zlib

import numpy as np
import pytest

import metricore as mc
from streaming.accumulator_cases import (
    ROWS,
    batches_by_class,
    each_case,
    filled,
    outcome,
    random_batches,
)


@pytest.fixture
def rng(case):
    return np.random.default_rng(zlib.crc32(case.id.encode()))


def merged_in_any_order(parts, rng):
    while len(parts) > 1:
        taker, given = (parts.pop(rng.integers(len(parts))) for _ in range(2))
        parts.append(taker.merge(given))
        given.close()
    return parts[0]


@each_case
def test_any_batches_and_merges_give_the_value_of_one_call(case, rng):
    by_class = batches_by_class(case, descending=rng.random() < 0.5)
    for batches in (random_batches(rng), by_class):
        case.assert_agrees(filled(case, batches).result()["value"])
        whole = merged_in_any_order([filled(case, [rows]) for rows in batches], rng)
        case.assert_agrees(whole.result()["value"])
        assert whole.rows == ROWS


@each_case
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
        case.assert_agrees(pickle.loads(pickle.dumps(loaded)).result()["value"])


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
