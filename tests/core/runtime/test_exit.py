"""A process ends quietly, with its own status, whatever a daemon thread is computing."""

import re
from pathlib import Path

import pytest

from processes import output_of

ROWS = """
import sys, threading, time
p = np.random.default_rng(0).random(300_000)
y = p[::-1] < p
"""

EXIT_DURING_CALLS = """
def repeat(started):
    while True:
        started.set()
        call()

class SlowToGo:
    '''It lets go of the GIL during the shutdown, so that every other thread asks for it.'''
    def __del__(self, lock=threading.Lock()):
        lock.acquire()
        lock.acquire(timeout=0.25)  # On Windows, time.sleep fails this late.

sys.modules["slow_to_go"] = SlowToGo()
for _ in range(2):
    threading.Thread(target=repeat, args=[started := threading.Event()], daemon=True).start()
    started.wait()
time.sleep(0.1)
sys.exit(3)
"""

CALLS = {
    "function": "call = lambda: mc.roc_auc_score(y, p)",
    "sweep": "call = mc.Sweep(y, p).average_precision",
    "poll for Ctrl-C": """
        endless = np.broadcast_to(np.float32(1), 10**14)
        call = lambda: mc.roc_auc_score(endless, endless)""",
    "callback": """
        def distance(a, b):
            time.sleep(0.001)
            return 1.0
        call = lambda: mc.silhouette_score(p[:200, None], y[:200], metric=distance)""",
    "Python code within a binding": """
        class Label:
            def __hash__(self):
                time.sleep(0.001)
                return 0
        labels = np.array([Label()] * 1000)
        call = lambda: mc.adjusted_rand_score(labels, labels)""",
    "accumulator": """
        accumulator = mc.Accumulator(["roc_auc", "log_loss"], memory_limit="1MB")
        call = lambda: (accumulator.update(y, p), accumulator.result())""",
    "accumulator that deals on another thread": """
        accumulator = mc.Accumulator("roc_auc", memory_limit="26MB")
        call = lambda: accumulator.update(y, p)""",
    "many": """
        candidates = np.tile(p[:20_000, None], 64)
        call = lambda: mc.metric("ece").bind(y[:20_000]).many(candidates)""",
    "evaluate": """
        call = lambda: mc.evaluate({"y": y, "p": p}, "auc", y_true="y", y_pred="p", confidence=0.9)
        call()""",
    "files": """
        import os, pyarrow as pa, pyarrow.parquet as pq
        path = os.environ["FOLDER"] + "/rows.parquet"
        pq.write_table(pa.table({"y": y, "p": p}), path, row_group_size=20_000)
        call = lambda: mc.evaluate(path, "auc", y_true="y", y_pred="p", memory_limit="1MB")
        call()""",
}


@pytest.mark.parametrize("call", CALLS)
def test_exit_while_daemon_threads_are_in_a_call(call, tmp_path):
    settings = {"FOLDER": str(tmp_path), "METRICORE_NUM_THREADS": "3"}
    assert output_of(ROWS, CALLS[call], EXIT_DURING_CALLS, status=3, **settings) == ""


@pytest.mark.parametrize("call", ["many", "files"])
def test_an_exit_handler_gets_its_result(call, tmp_path):
    program = """
    import atexit
    atexit.register(lambda before: print(str(call()) == before), str(call()))
    """
    settings = {"FOLDER": str(tmp_path), "METRICORE_NUM_THREADS": "3"}
    assert output_of(ROWS, CALLS[call], program, **settings) == "True"


def test_a_finalizer_may_close_the_accumulator_of_a_daemon_thread():
    program = """
    class Owner:
        def __del__(self, close=accumulator.close):
            close()
    sys.modules["owner"] = Owner()
    """
    assert output_of(ROWS, CALLS["accumulator"], program, EXIT_DURING_CALLS, status=3) == ""


def test_no_binding_takes_the_gil_in_a_way_of_its_own():
    sources = (Path(__file__).parents[3] / "cpp" / "bindings").glob("*.cpp")
    assert [p.name for p in sources if re.search("gil_scoped|PyEval_", p.read_text("utf-8"))] == []
