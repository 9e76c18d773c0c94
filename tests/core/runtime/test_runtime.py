"""Threads, CPU levels, interrupts and memory, as a user's process meets them."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import threadpoolctl

import metricore as mc
from metricore import _metricore
from processes import on_linux, output_of
from reference.thresholds import bisection_auc
from score_patterns import make_rows

Y, SCORE = make_rows("smooth", 300_000)
EXPECTED = float(bisection_auc(Y, SCORE))

LARGE_INPUT = """
rng = np.random.default_rng(0)
y, score = rng.integers(2, size=2_000_000, dtype=np.int8), rng.random(2_000_000)
mc.set_num_threads(3)
first = mc.roc_auc_score(y, score)
"""


def test_importing_loads_no_heavy_library():
    program = """
    import sys
    mc.roc_auc_score([0, 1], [1, 2]), mc.f1_score([0, 1], [0, 1]), mc.r2_score([0, 1], [0, 2])
    print({"scipy", "sklearn", "pandas", "polars", "pyarrow"} & {*sys.modules})
    """
    assert output_of(program) == "set()"


def test_the_environment_lowers_the_cpu_level():
    assert "simd: baseline\n" in output_of("mc.show_config()", METRICORE_SIMD="baseline")
    assert "METRICORE_SIMD='sse9' is ignored" in output_of("", METRICORE_SIMD="sse9")


def test_where_the_thread_count_comes_from():
    program = "print(mc.get_num_threads())"
    assert output_of(program, METRICORE_NUM_THREADS="7", OMP_NUM_THREADS="3") == "7"
    assert output_of(program, OMP_NUM_THREADS="3,1") == "3"


@pytest.mark.parametrize("count", [0, -1, 1.5, "2", 10**6])
def test_a_bad_thread_count_is_refused(count):
    with pytest.raises(ValueError, match="Pass an integer from 1 to"):
        mc.set_num_threads(count)


def test_threadpoolctl_limits_the_threads():
    mc.set_num_threads(4)
    with threadpoolctl.threadpool_limits(1):
        assert mc.get_num_threads() == 1
    assert mc.get_num_threads() == 4


def test_concurrent_callers():
    mc.set_num_threads(3)
    sweep = mc.Sweep(Y, SCORE)
    calls = [lambda: mc.roc_auc_score(Y, SCORE), sweep.roc_auc] * 20
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda call: call(), calls)) == {EXPECTED}


def test_joblib_workers():
    calls = [joblib.delayed(mc.roc_auc_score)(Y, SCORE)] * 3
    assert joblib.Parallel(n_jobs=2)(calls) == [EXPECTED] * 3


@on_linux
def test_a_child_forked_during_a_call_has_a_working_pool():
    program = """
    import os, threading, warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    def keep_busy():
        while True:
            mc.roc_auc_score(y, score)
    threading.Thread(target=keep_busy, daemon=True).start()
    for _ in range(5):
        if (child := os.fork()) == 0:
            is_right = mc.roc_auc_score(y, score) == first
            os._exit(0 if is_right and len(os.listdir("/proc/self/task")) >= 3 else 1)
        print(os.waitpid(child, 0)[1], end="", flush=True)
    os._exit(0)
    """
    assert output_of(LARGE_INPUT, program) == "00000"


def test_ctrl_c_ends_a_call_that_would_outlast_the_timeout():
    """The timer is a Python thread, so it only fires if the call lets go of the GIL."""
    program = """
    import signal, threading
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    for call, rows in ((mc.roc_auc_score, 10**14), (mc.auc, 10**12)):
        endless = np.broadcast_to(np.float32(1), rows)
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        try:
            call(endless, endless)
        except KeyboardInterrupt:
            print(mc.roc_auc_score(y, score) == first)
    """
    assert output_of(LARGE_INPUT, program).split() == ["True", "True"]


@on_linux
def test_running_out_of_memory_leaves_the_library_usable():
    program = """
    import resource
    mc.release_memory()
    with open("/proc/self/statm") as status:
        in_use = int(status.read().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    for spare in (4, 18, 26):
        resource.setrlimit(resource.RLIMIT_AS, (in_use + (spare << 20), limits[1]))
        try:
            mc.roc_curve(y, score)
        except MemoryError:
            print("refused")
    resource.setrlimit(resource.RLIMIT_AS, limits)
    print(mc.roc_auc_score(y, score) == first)
    """
    assert output_of(LARGE_INPUT, program).split() == ["refused"] * 3 + ["True"]


def test_kept_memory_is_capped_and_can_be_released():
    mc.roc_auc_score(Y, SCORE)
    assert SCORE.nbytes <= mc.release_memory() <= _metricore.RETAINED_BYTES
    assert mc.release_memory() == 0


def test_input_that_changes_during_a_call_does_no_harm():
    score, stop = SCORE.copy(), threading.Event()

    def overwrite():
        while not stop.is_set():
            score[:] = 0.5
            score[:] = SCORE * -1e30

    writer = threading.Thread(target=overwrite)
    writer.start()
    try:
        areas = [metric(Y, score) for metric in (mc.roc_auc_score, mc.ks_score) * 10]
    finally:
        stop.set()
        writer.join()
    assert (np.abs(np.array(areas) - 0.5) <= 0.5).all()


def test_the_cpu_level_is_the_one_that_numpy_finds():
    # show_config lists only what NumPy has kernels for, and on Windows that is not AVX-512.
    found = {name for name, has in np._core._multiarray_umath.__cpu_features__.items() if has}
    level = _metricore.SIMD_LEVELS[_metricore.supported_simd_level()]
    assert (level != "baseline") == bool(found & {"AVX2", "X86_V3"})
    if sys.platform != "darwin":  # It turns AVX-512 on only at first use, so we do without.
        assert (level == "avx512") == bool(found & {"AVX512_SKX", "X86_V4"})
