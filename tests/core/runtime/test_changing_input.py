"""An array that another thread changes during a call gives a number or an error, never a crash.

A stray write seldom crashes at once, so this says most under `.ci/trust python`.
"""

import contextlib
import os
import threading
import warnings

import numpy as np
import pytest
from public_calls import CALLS

import metricore as mc

pytestmark = pytest.mark.usefixtures("frequent_thread_switches")

ROWS = 70_000  # Enough for two threads, and for every strategy of large input.
ROUNDS = int(os.environ.get("METRICORE_STRESS_ROUNDS", "1"))


def valid_rewrites(array):
    """They pass most checks, and then upset what was counted before."""
    return [array[::-1].copy(), np.full_like(array, array.max()), np.zeros_like(array)]


def wild_rewrites(array):
    """Few cells change, so that a check is likely to have passed the others."""
    if array.dtype.kind == "f":
        values = [np.nan, -np.inf, np.finfo(array.dtype).max, -1]
    else:
        values = [np.iinfo(array.dtype).max, np.iinfo(array.dtype).min, 100, -1]
    rewrites = [array.copy() for _ in values]
    for start, (rewrite, value) in enumerate(zip(rewrites, values, strict=True)):
        rewrite.flat[array.size // 2 + start :: 9973] = value
    return rewrites


@contextlib.contextmanager
def rewritten_meanwhile(array, rewrites):
    original, stop = array.copy(), threading.Event()

    def rewrite():
        while not stop.is_set():
            for values in rewrites:
                np.copyto(array, values)
                np.copyto(array, original)

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()


@pytest.mark.sampled(traits=lambda name: [name.removesuffix(", weighted")])
@pytest.mark.parametrize("name", CALLS)
def test_a_call_survives_and_the_next_one_is_right(name):
    mc.set_num_threads(2)
    call = CALLS[name](ROWS)
    with warnings.catch_warnings(action="ignore"):
        before = repr(call.run())
        for array in call.arrays:
            for rewrites in (valid_rewrites(array), wild_rewrites(array)):
                with rewritten_meanwhile(array, rewrites):
                    for _ in range(ROUNDS):
                        with contextlib.suppress(ValueError, LookupError, ArithmeticError):
                            call.run()
        assert repr(call.run()) == before
