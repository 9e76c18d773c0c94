"""Threads for work in Python."""

from __future__ import annotations

import functools
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


class Executor(ThreadPoolExecutor):
    """Python's takes no tasks once the main thread has ended. This one then runs them at once.

    Other threads and exit handlers may still be in a call by then.
    """

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        # Where only the start of a thread fails, the task is queued, and must not run twice.
        task = functools.cache(functools.partial(function, *args, **kwargs))
        try:
            return super().submit(task)
        except RuntimeError:
            self.shutdown()  # Earlier tasks come first.
        future: Future[T] = Future()
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)
        return future
