"""Detects a file that changes while it is read, which would mix rows of two versions."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from io import BufferedReader
from typing import NoReturn, Protocol


class StandardInput(os.PathLike[str]):
    """Stands for the standard input in `reading`, since not every system has a path for it."""

    def __fspath__(self) -> str:
        return "stdin"


class Version(Protocol):
    def require_unchanged(self) -> None: ...


class FileVersion:
    """A file as it is now. ``name`` is for messages."""

    def __init__(self, path: str | os.PathLike[str] | int, name: str) -> None:
        self._path, self._name = path, name
        status = os.stat(path)
        self.size, self._signature = status.st_size, _signature(status)

    def require_unchanged(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            if _signature(os.stat(self._path)) == self._signature:
                return
        raise_changed(self._name)


def raise_changed(name: str) -> NoReturn:
    raise ValueError(
        f"{name} was changed or removed while it was read. Wait for its writer to finish, or pass "
        "a copy."
    ) from None


@contextlib.contextmanager
def unchanged(versions: Iterable[Version], *, is_last_read: bool = True) -> Iterator[None]:
    """Raises if a file changed. That replaces any error in the block, which it may have caused.

    Where a later read will check the files anyway, only an error makes this one do so.
    """
    try:
        yield
    except Exception:
        with contextlib.suppress(OSError):  # A store that is down must not hide the first error.
            for version in versions:
                version.require_unchanged()
        raise
    for version in versions if is_last_read else ():
        version.require_unchanged()


@contextlib.contextmanager
def reading(path: str | os.PathLike[str], name: str) -> Iterator[BufferedReader]:
    """The open file, which must stay as it is until the block ends."""
    is_input = isinstance(path, StandardInput)
    if is_input and sys.stdin is None:
        raise ValueError("The standard input is closed. Pass the path of a file.")
    source = sys.stdin.fileno() if is_input else path
    with unchanged([FileVersion(source, name)]), open(source, "rb", closefd=not is_input) as file:
        yield file


def _signature(status: os.stat_result) -> tuple[int, ...]:
    """A writer can restore mtime, but not ctime. On Windows, that is only the time of creation."""
    if not stat.S_ISREG(status.st_mode):
        return ()  # A pipe changes by being read.
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
