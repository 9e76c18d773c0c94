"""Calls leave no memory and no references behind, whether they answer or refuse."""

import contextlib
import ctypes
import gc
import os
import sys
import sysconfig
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from public_calls import CALLS

import metricore as mc
from metricore import _metricore

LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
Y, SCORE = np.arange(40) % 2, np.linspace(0.1, 0.9, 40)


class MallocTotals(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = (
        ("_before", ctypes.c_size_t * 4),
        ("mapped", ctypes.c_size_t),
        ("_between", ctypes.c_size_t * 2),
        ("allocated", ctypes.c_size_t),
        ("_after", ctypes.c_size_t * 2),
    )


pytestmark = pytest.mark.skipif(
    not hasattr(LIBC, "mallinfo2") or "LD_PRELOAD" in os.environ, reason="asks glibc's malloc"
)


@pytest.fixture(scope="module", autouse=True)
def _collect_only_new_objects():
    gc.collect()
    gc.freeze()


def held(watched):
    """Python's blocks, malloc's bytes, Arrow's bytes, and the references to some objects."""
    gc.collect()
    sys._clear_type_cache()  # It holds on to thousands of names.
    LIBC.mallinfo2.restype = MallocTotals
    totals = LIBC.mallinfo2()
    counts = sys.getallocatedblocks(), totals.mapped + totals.allocated, pa.total_allocated_bytes()
    return np.array([*counts, sum(map(sys.getrefcount, watched))])


def assert_no_growth(run, watched, calls, tries=8):
    """Caches fill up and then stay as they are, but a leak shows in every try."""
    # Half a block, a quarter of malloc's smallest chunk, and nothing at all.
    allowed = [min(calls / 2, 100), min(8 * calls, 10_000), 0, 0]
    with warnings.catch_warnings(action="ignore"):
        run()
        for _ in range(tries):
            before = held(watched)
            for _ in range(calls):
                run()
            growth = held(watched) - before
            if (growth <= allowed).all():
                return
    pytest.fail(f"{calls} calls left blocks, bytes, Arrow's bytes and references of {growth}")


def refused(run):
    def attempt():
        with contextlib.suppress(ValueError):
            run()

    return attempt


@pytest.mark.parametrize("leak", [lambda: object(), lambda: LIBC.malloc(1), lambda: SCORE])
def test_a_leak_would_be_seen(leak):
    kept = []
    with pytest.raises(pytest.fail.Exception):
        assert_no_growth(lambda: kept.append(leak()), [SCORE], 1000)


def test_a_million_calls():
    bound, spoiled = mc.metric("roc_auc").bind(Y), np.where(Y, np.nan, SCORE)
    refusal = refused(lambda: mc.roc_auc_score(Y, spoiled))

    def hundred_calls():
        refusal()
        for _ in range(33):
            mc.roc_auc_score(Y, SCORE), mc.mean_squared_error(Y, SCORE), bound(SCORE)

    assert_no_growth(hundred_calls, [Y, SCORE, spoiled, SCORE.dtype], 10_000, tries=2)


@pytest.mark.sampled(traits=lambda name: [name.removesuffix(", weighted")])
@pytest.mark.parametrize("name", CALLS)
def test_each_function_as_it_answers_and_as_it_refuses(name, request):
    if name == "compare" and sysconfig.get_config_var("Py_GIL_DISABLED"):
        reason = "without the GIL, SciPy's brentq by itself can leave a block for each call"
        request.applymarker(pytest.mark.xfail(reason=reason))
    call = CALLS[name](120)
    assert_no_growth(call.run, call.arrays, 30)
    last = call.arrays[-1]
    last.flat[-1] = np.nan if last.dtype.kind == "f" else -1
    assert_no_growth(refused(call.run), call.arrays, 30)


def polars_series(values):
    return pytest.importorskip("polars").Series(values)  # Free-threaded Python has none.


@pytest.mark.parametrize(
    "container", [list, pd.Series, pd.Categorical, polars_series, pa.array, pa.chunked_array]
)
@pytest.mark.parametrize("labels", [[0, 1, 1], ["no", "yes", "no"], ["no", None, "yes"]])
def test_each_container(container, labels):
    def run():
        column = container([labels] if container is pa.chunked_array else labels)
        mc.accuracy_score(column, column)

    assert_no_growth(refused(run), [labels], 200)


def test_a_call_larger_than_the_cap_keeps_no_more_than_the_cap():
    rows = _metricore.RETAINED_BYTES // 20
    score = np.random.default_rng(0).random(rows)
    mc.Sweep(score < 0.5, score, sample_weight=score)  # Two copies of 16 bytes a row.
    assert 0 < mc.release_memory() <= _metricore.RETAINED_BYTES
    assert mc.release_memory() == 0
