"""An accumulator stays whole through Ctrl-C, signal handlers and forks."""

import contextlib
import itertools
import os
import pickle
import signal
import sys
import threading
from typing import Any, NamedTuple

import numpy as np
import pytest

import metricore as mc
from processes import needs_fork, needs_signals, output_of

# An exception that comes up in a finalizer is reported, and goes no further.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")

#: With 0, a call is interrupted at every line.
MOMENTS = int(os.environ.get("METRICORE_INTERRUPTIONS", "25"))
ROWS = 120

_rng = np.random.default_rng(0)
P, SHARES = _rng.random(3 * ROWS), _rng.dirichlet([1] * 3, 3 * ROWS)
Y, CLASSES, USERS = _rng.random(3 * ROWS) < P, *_rng.integers([[3], [9]], size=(2, 3 * ROWS))
F1 = mc.metric("f1", threshold=0.5)


class Case(NamedTuple):
    metrics: list[Any]
    columns: tuple[Any, ...]
    settings: dict[str, Any]

    def batch(self, number):
        rows = slice(number * ROWS, (number + 1) * ROWS)
        return [None if column is None else column[rows] for column in self.columns]

    def filled(self, *numbers):
        accumulator = mc.Accumulator(self.metrics, **self.settings)
        for number in numbers:
            accumulator.update(*self.batch(number))
        return accumulator


CASES = {
    "bounded": Case(["log_loss", "r2", F1, mc.metric("kappa", threshold=0.5)], (Y, P), {}),
    "ordered": Case(["roc_auc", "median_absolute_error", F1], (Y, P, P), {}),
    "binned": Case(["roc_auc", "mae"], (Y, P), {"exact": False}),
    "spilled": Case(["roc_auc", "group_auc", "dcg"], (Y, P, None, USERS), {"memory_limit": 9000}),
    "on disk": Case(["roc_auc", "group_auc", "mae"], (Y, P, None, USERS), {"memory_limit": 64}),
    "matrix": Case(["roc_auc_ovr", "log_loss"], (CLASSES, SHARES), {"memory_limit": 7000}),
}
each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)

# The second batch of these waits in a buffer.
each_buffered_case = pytest.mark.parametrize("case", [CASES["bounded"], CASES["ordered"]])

ACTIONS = {
    "update": lambda case, ours, other, path: ours.update(*case.batch(1)),
    "merge": lambda case, ours, other, path: ours.merge(other),
    "result": lambda case, ours, other, path: ours.result(),
    "save": lambda case, ours, other, path: ours.save(path),
    "pickle": lambda case, ours, other, path: pickle.dumps(ours),
}


def run_until(moment, event, action, *arguments):
    """Calls ``event`` at that line, call or return, and gives the number of those that passed."""
    counter = itertools.count()

    def trace(frame, kind, argument):
        if next(counter) == moment:
            event()
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        # A tracer that raises in an except clause spoils sys.exc_info. A generator has its own.
        _ = [*(action(*arguments) for _ in range(1))]
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(earlier)
    return next(counter)


def moments_of(case, action, path):
    """Spread over the call, and each of the last, where it commits and unlocks."""
    for _ in range(2):  # The first call imports and fills caches.
        total = run_until(-1, None, action, case, case.filled(0), case.filled(1), path)
    step = max(total // MOMENTS, 1) if MOMENTS else 1
    return sorted({*range(0, total, step), *range(total)[-MOMENTS:]})


def ctrl_c():
    raise KeyboardInterrupt


def on_another_thread(function):
    found = []
    thread = threading.Thread(target=lambda: found.append(function()), daemon=True)
    thread.start()
    thread.join(120)
    return found[0]


def expected_by_rows(case):
    return {n * ROWS: pytest.approx(case.filled(*range(n)).result()) for n in (1, 2, 3)}


@pytest.mark.sampled
@each_case
@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_ctrl_c_at_any_line_leaves_all_metrics_on_the_same_rows(case, action, tmp_path):
    expected, path = expected_by_rows(case), tmp_path / "state"
    other, errors = case.filled(1), np.geterr()
    for moment in moments_of(case, action, path):
        ours = case.filled(0)
        run_until(moment, ctrl_c, action, case, ours, other, path)
        assert on_another_thread(ours.result) == expected[ours.rows]
        for number in range(ours.rows // ROWS, 3):
            ours.update(*case.batch(number))
        assert pickle.loads(pickle.dumps(ours)).result() == expected[3 * ROWS]
    assert on_another_thread(other.result) == case.filled(1).result()
    assert os.listdir(tmp_path) in ([], ["state"])
    assert not path.exists() or mc.Accumulator.load(path).result() == expected[ROWS]
    assert np.geterr() == errors
    with pytest.warns(mc.UndefinedMetricWarning):
        mc.roc_auc_score([1, 1], [0, 1])


@pytest.mark.sampled
@each_case
@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_a_signal_handler_may_save_and_score_at_any_line(case, action, tmp_path):
    def handler():
        copy = pickle.loads(pickle.dumps(ours))
        seen.append(ours.result() == expected[ours.rows] and copy.result() == expected[ours.rows])

    expected, other, seen = expected_by_rows(case), case.filled(1), []
    for moment in moments_of(case, action, tmp_path / "state")[:: 3 if MOMENTS else 1]:
        ours = case.filled(0)
        run_until(moment, handler, action, case, ours, other, tmp_path / "state")
        assert ours.result() == expected[ours.rows]
    assert {*seen} == {True}


@each_buffered_case
@pytest.mark.parametrize("action", ACTIONS.values(), ids=ACTIONS)
def test_buffered_rows_count_once_whatever_interrupts_a_call(case, action, tmp_path):
    def handler():
        seen.append((ours.rows, ours.result(), pickle.loads(pickle.dumps(ours)).result()))
        raise KeyboardInterrupt

    expected = {n * ROWS: pytest.approx(case.filled(*[0, 2, 1][:n]).result()) for n in (2, 3)}
    path, seen = tmp_path / "state", []
    total = run_until(-1, None, action, case, case.filled(0, 2), case.filled(1), path)
    for moment in range(0, total, max(total // MOMENTS, 1) if MOMENTS else 1):
        ours = case.filled(0, 2)
        run_until(moment, handler, action, case, ours, case.filled(1), path)
        seen.append((ours.rows, ours.result(), ours.result()))
    assert all(own == expected[rows] and copy == expected[rows] for rows, own, copy in seen)


@needs_fork
def test_a_child_has_the_buffered_rows_and_adds_only_to_its_own():
    program = """
    import os
    ours = mc.Accumulator("mae")
    for error in (1.0, 2.0, 3.0):
        ours.update(np.zeros(2), np.full(2, error))
    if (child := os.fork()) == 0:
        ours.update(np.zeros(2), np.full(2, 10.0))
        os._exit(ours.result() != {"mae": 4})
    status = os.waitpid(child, 0)[1]
    ours.update(np.zeros(2), np.full(2, 6.0))
    print(status, ours.result())
    """
    assert output_of(program) == "0 {'mae': 3.0}"


def test_a_signal_handler_cannot_add_rows_in_the_middle_of_an_update():
    def handler():
        try:
            ours.update(*case.batch(1))
        except RuntimeError as error:
            refusals.append(str(error))

    case, refusals = CASES["ordered"], []
    for moment in moments_of(case, ACTIONS["update"], None):
        ours = case.filled(0)
        run_until(moment, handler, ours.update, *case.batch(1))
        assert ours.result() == case.filled(0, *[1] * (ours.rows // ROWS - 1)).result()
    assert "signal handler" in refusals[0]


@each_case
@needs_signals
def test_real_signals_in_quick_succession(case, monkeypatch):
    """They go on while the first exception unwinds, as a second Ctrl-C does."""

    def interrupt(number, frame):
        if frame.f_code is interrupt.__code__:  # The walk below may outlast the timer's interval.
            return
        while frame and frame.f_code is not mc.Accumulator.update.__code__:
            frame = frame.f_back
        if frame:
            raise KeyboardInterrupt

    monkeypatch.setattr(sys, "unraisablehook", id)  # pytest's own would be interrupted too.
    ours, rng = case.filled(0), np.random.default_rng(1)
    earlier = signal.signal(signal.SIGALRM, interrupt)
    try:
        for delay in 10 ** rng.uniform(-5, -2.5, 200):
            signal.setitimer(signal.ITIMER_REAL, delay, 5e-5)
            with contextlib.suppress(KeyboardInterrupt):
                ours.update(*case.batch(1))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
    expected = case.filled(0, *[1] * (ours.rows // ROWS - 1)).result()
    assert on_another_thread(ours.result) == pytest.approx(expected)


FORKING = """
import itertools, os, signal, sys, threading, warnings
warnings.simplefilter("ignore", DeprecationWarning)

def fork_while_paused(work, is_moment, check):
    '''The child's status, where it is forked while another thread is stopped within `work`.'''
    paused, resumed = threading.Event(), threading.Event()
    def trace(frame, kind, argument):
        if not paused.is_set() and is_moment(frame):
            paused.set()
            resumed.wait(pause)
        return trace
    def run():
        sys.settrace(trace)
        work()
        paused.set()
    thread = threading.Thread(target=run)
    thread.start()
    paused.wait()
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(not check())
    status = os.waitpid(child, 0)[1]
    resumed.set()
    thread.join()
    return status

pause = None
"""


@needs_fork
def test_a_child_forked_during_an_update_has_a_whole_accumulator_of_its_own():
    program = """
    p = np.random.default_rng(0).random(300)
    y, user = p[::-1] < p, np.arange(300) % 7
    metrics = ["roc_auc", "group_auc", "log_loss", mc.metric("f1", threshold=0.5)]
    def batch(n):
        return y[100 * n :][:100], p[100 * n :][:100], None, user[100 * n :][:100]
    def filled(*numbers):
        accumulator = mc.Accumulator(metrics, memory_limit=3000)
        for n in numbers:
            accumulator.update(*batch(n))
        return accumulator
    def is_right(*numbers):
        found, expected = ours.result(), filled(*numbers).result()
        return np.allclose([*found.values()], [*expected.values()], rtol=1e-12, atol=0)
    def in_child():
        numbers = [0, 1][: ours.rows // 100]
        ours.update(*batch(2))
        with ours:
            return is_right(*numbers, 2)

    moments = [lambda frame: frame.f_code.co_name == "first_two"]
    moments += [lambda _, at=itertools.count(-n): next(at) == 0 for n in range(0, 3000, 75)]
    filled(0, 1).result()
    statuses = set()
    for is_moment in moments:
        ours = filled(0)
        statuses.add(fork_while_paused(lambda: ours.update(*batch(1)), is_moment, in_child))
        assert is_right(0, 1)
    print(statuses)
    """
    assert output_of(FORKING, program) == "{0}"


@needs_fork
def test_a_child_forked_during_a_chart_can_draw():
    program = """
    table = mc.monitor({"m": [1, 2], "p": [0.1, 0.9]}, {"p": [0.1, 0.9]}, by="m", y_pred="p")
    pause = 0.2  # The fork waits for the chart.
    is_drawing = lambda frame: frame.f_code.co_name == "savefig"
    print(fork_while_paused(table.to_html, is_drawing, lambda: "<svg" in table.to_html()))
    """
    assert output_of(FORKING, program).split()[-1] == "0"


@needs_signals
def test_ctrl_c_ends_the_wait_for_another_thread():
    program = """
    import os, signal, tempfile, threading
    accumulator = mc.Accumulator("roc_auc")
    accumulator.update(np.arange(10**6) % 2, np.arange(10**6))
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(path := folder + "/pipe")
        threading.Thread(target=accumulator.save, args=[path]).start()
        with open(path, "rb") as pipe:  # The other thread is now saving, until this is read.
            try:
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
                accumulator.update([0], [0])
            except KeyboardInterrupt:
                pipe.read()
    print(accumulator.rows)
    """
    assert output_of(program) == "1000000"
