"""A case is one input and several contenders, all timed in one run and all checked."""

from __future__ import annotations

import atexit
import contextlib
import functools
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from metricore import _metricore

OURS = "metricore"
# Our contender again, held back. The peers keep all their threads and instructions.
OURS_ON_AVX2 = "on AVX2"
OURS_ON_ONE_THREAD = "on one thread"
OURS_ON_BOTH_LIMITS = "on AVX2 and one thread"
HELD_BACK = (OURS_ON_AVX2, OURS_ON_ONE_THREAD, OURS_ON_BOTH_LIMITS)
# Of those that have no floor of their own.
FASTEST_PEER = "fastest peer"
# Yardsticks that many cases have, and so may list among their contenders.
SORT = "np.sort"
READ_ONCE = "reading the input"

_SECONDS_PER_CONTENDER = 0.5
_SHORTEST_ROUND = 1e-3
_SLOW_CALL = 2.0


@dataclass(frozen=True)
class Floor:
    """How many times faster than a contender, or than the fastest peer, we must and want to be."""

    against: str
    at_least: float | None
    aim: float | None = None
    ours: str = OURS


@dataclass(frozen=True, eq=False)
class Case:
    """``make_input()`` returns a tuple of arguments.

    A contender takes those arguments, converts them to the form that it likes best, and returns
    the call to time. That call's answer must match ``expected(*arguments)`` within ``rtol`` for us
    and ``peer_rtol`` for peers, some of which compute in float32. ``yardsticks`` are timed like
    contenders, but compute something else, so they are never checked and never count as peers.
    """

    name: str
    make_input: Callable[[], tuple[Any, ...]]
    expected: Callable[..., Any]
    contenders: Mapping[str, Callable[..., Callable[[], Any]]]
    floors: Sequence[Floor] = ()
    rtol: float = 1e-12
    peer_rtol: float = 1e-6
    fewest_rounds: int = 3
    yardsticks: Mapping[str, Callable[..., Callable[[], Any]]] = field(default_factory=dict)


def calling(function: Callable[..., Any], **keywords: Any) -> Callable[..., Callable[[], Any]]:
    """A contender that takes the arguments as they are."""
    return lambda *arguments: functools.partial(function, *arguments, **keywords)


def scratch_folder() -> Path:
    """A new folder that lasts until the process ends."""
    folder = Path(tempfile.mkdtemp(prefix="metricore-benchmark-"))
    atexit.register(shutil.rmtree, folder)
    return folder


def each_contender(cases: Sequence[Case]) -> pytest.MarkDecorator:
    """Parametrizes a test over ``case`` and ``contender``."""
    runs = [
        (case, contender) for case in cases for contender in (*case.contenders, *case.yardsticks)
    ]
    ids = [f"{case.name}: {contender}" for case, contender in runs]
    return pytest.mark.parametrize(("case", "contender"), runs, ids=ids)


@functools.lru_cache(maxsize=1)
def _prepare(case: Case) -> tuple[tuple[Any, ...], Any]:
    arguments = case.make_input()
    return arguments, case.expected(*arguments)


def _check(answer: Any, expected: Any, rtol: float) -> None:
    if isinstance(expected, tuple):
        for part, expected_part in zip(answer, expected, strict=True):
            _check(part, expected_part, rtol)
    else:
        np.testing.assert_allclose(answer, expected, rtol=rtol)


def _timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


@contextlib.contextmanager
def _limits_of(contender: str) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if contender in (OURS_ON_AVX2, OURS_ON_BOTH_LIMITS):
            level = _metricore.SIMD_LEVELS.index("avx2")
            if _metricore.simd_level() < level:
                pytest.skip("this CPU has no AVX2")
            stack.callback(_metricore.limit_simd_level, _metricore.simd_level())
            _metricore.limit_simd_level(level)
        if contender in (OURS_ON_ONE_THREAD, OURS_ON_BOTH_LIMITS):
            stack.enter_context(threadpool_limits(1, "metricore"))
        yield


def record_figure(benchmark: Any, name: str, figure: float, **notes: float | str) -> None:
    """For what is no speed-up. ``notes`` are ``at_most`` or ``at_least``, and a ``detail``."""

    benchmark.extra_info.update(name=name, figure=figure, **notes)


def time_and_check(benchmark: Any, case: Case, contender: str) -> None:
    with _limits_of(contender):
        _time_and_check(benchmark, case, contender)


def _time_and_check(benchmark: Any, case: Case, contender: str) -> None:
    arguments, expected = _prepare(case)
    call = {**case.contenders, **case.yardsticks}[contender](*arguments)
    answer, seconds = _timed(call)
    is_yardstick = contender in (SORT, READ_ONCE, *case.yardsticks)
    if not is_yardstick:
        _check(answer, expected, case.rtol if contender in (OURS, *HELD_BACK) else case.peer_rtol)
    del answer

    if seconds < 2 * _SLOW_CALL:
        _, seconds = _timed(call)  # The first call may have paid for imports and fresh memory.
    iterations = max(1, int(_SHORTEST_ROUND / seconds))
    rounds = max(
        1 if seconds > _SLOW_CALL else case.fewest_rounds,
        int(_SECONDS_PER_CONTENDER / (seconds * iterations)),
    )
    benchmark.group = case.name
    benchmark.extra_info.update(
        contender=contender, is_yardstick=is_yardstick, floors=[asdict(f) for f in case.floors]
    )
    benchmark.pedantic(call, rounds=rounds, iterations=iterations)


def kibibytes(field: str, process: int | str = "self") -> int:
    """A figure of a process's memory, such as VmHWM. Linux only."""
    with open(f"/proc/{process}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(field))
