"""Calls from several threads at once. These say most on a Python without the GIL."""

import sysconfig
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from public_calls import CALLS

import metricore as mc
from processes import output_of

pytestmark = pytest.mark.usefixtures("frequent_thread_switches")

THREADS = 4


def at_once(*functions):
    barrier = threading.Barrier(len(functions))

    def start(function):
        barrier.wait()
        return function()

    with ThreadPoolExecutor(len(functions)) as pool:
        return list(pool.map(start, functions))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="Python has a GIL")
def test_the_gil_stays_off():
    code = """if True:
        import sys, metricore as mc
        mc.evaluate({"y": [0, 1], "p": [0.1, 0.9]}, "roc_auc", y_true="y", y_pred="p")
        print(sys._is_gil_enabled())
    """
    assert output_of(code) == "False"


@pytest.mark.parametrize("name", CALLS)
def test_each_caller_gets_the_result_of_a_call_by_itself(name):
    call = CALLS[name](600)
    with warnings.catch_warnings(action="ignore"):
        alone = repr(call.run())
        assert [*map(repr, at_once(*[call.run] * THREADS))] == [alone] * THREADS


def test_first_calls_load_the_package_side_by_side():
    code = """if True:
        from concurrent.futures import ThreadPoolExecutor
        import metricore as mc

        y = [0, 1, 0, 1]
        calls = [
            lambda: mc.roc_auc_score(y, y),
            lambda: mc.f1_score(y, y),
            lambda: mc.metric("r2")(y, y),
            lambda: mc.evaluate({"y": y, "p": y}, "accuracy", y_true="y", y_pred="p")["value"][0],
            lambda: mc.adjusted_rand_score(y, y),
            lambda: mc.ranking.ndcg(y, y, group=[0] * 4),
        ]
        with ThreadPoolExecutor(len(calls)) as pool:
            print(*pool.map(lambda call: float(call()), calls))
    """
    assert output_of(code).split() == ["1.0"] * 6


def test_an_accumulator_counts_each_small_batch_once():
    accumulator = mc.Accumulator(["tp", "fn"])
    y_true, y_pred = np.array([1, 1, 1, 0]), np.array([1, 1, 0, 0])

    def update():
        for batch in range(5_000):
            accumulator.update(y_true, y_pred)
            if batch % 1_000 == 0:
                counts = accumulator.result()
                assert counts["tp"] == 2 * counts["fn"]

    at_once(*[update] * THREADS)
    assert accumulator.result() == {"tp": THREADS * 10_000, "fn": THREADS * 5_000}


@pytest.mark.parametrize(
    "new_items",
    [
        lambda: [row % 2 + 0.0 for row in range(5_000)],
        lambda: [f"class {row % 2}" for row in range(5_000)],
        lambda: [[row % 2 + 0.0, 1.0] for row in range(2_000)],
    ],
    ids=["floats", "text", "rows"],
)
def test_a_list_may_be_refilled_during_a_call(new_items):
    """With equal items, so the result is known. The old ones are freed meanwhile."""
    values, done = new_items(), threading.Event()

    def refill():
        while not done.is_set():
            items = new_items()
            if isinstance(items[0], list):
                for row, fresh in zip(values, items, strict=True):
                    row[:] = fresh
            else:
                values[:] = items

    def score():
        try:
            return {mc.accuracy_score(values, values) for _ in range(100)}
        finally:
            done.set()

    assert at_once(refill, score)[1] == {1.0}
