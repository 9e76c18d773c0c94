"""Reading ahead on threads, in order and in bounded memory, with a progress bar on a terminal."""

from __future__ import annotations

import collections
import contextlib
import functools
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import TypeVar

from metricore._core.settings import get_num_threads
from metricore._core.threads import Executor

S = TypeVar("S")
T = TypeVar("T")

PIECES_AHEAD = 4
#: A thread that waits for a server takes no CPU, so this does not follow the number of threads.
REQUESTS_AT_ONCE = 16


def most_pieces_ahead(affordable: int) -> int:
    """How many pieces to read ahead. Small pieces are cheap, so more threads read them."""
    return max(PIECES_AHEAD, min(affordable, 2 * get_num_threads()))


def in_parallel(function: Callable[[S], T], items: Sequence[S], is_remote: bool = True) -> list[T]:
    """For work that waits for a server. The first error ends it."""
    if not is_remote or len(items) < 2:
        return [*map(function, items)]
    tasks = (functools.partial(function, item) for item in items)
    return [*run_ahead(tasks, REQUESTS_AT_ONCE, is_remote=True)]


def run_ahead(
    tasks: Iterator[Callable[[], T]], ahead: int, *, is_remote: bool = False
) -> Iterator[T]:
    """Yields the results in order. Creating a task may be slow too, so another thread does that."""
    workers = Executor(ahead if is_remote else min(ahead, get_num_threads()), "metricore-reader")
    feeder = Executor(1, "metricore-feeder")

    def start_next() -> Future[T] | None:
        task = next(tasks, None)
        return None if task is None else workers.submit(task)

    try:
        started = collections.deque(feeder.submit(start_next) for _ in range(ahead))
        while (running := started.popleft().result()) is not None:
            result = running.result()
            started.append(feeder.submit(start_next))
            yield result
    finally:
        feeder.shutdown(cancel_futures=True)
        workers.shutdown(cancel_futures=True)


@contextlib.contextmanager
def progress_bar(title: str, total: float, is_wanted: bool) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar. The bar leaves nothing on the screen."""
    if not (is_wanted and sys.stderr is not None and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda amount: bar.advance(task, amount)
