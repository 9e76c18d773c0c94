"""What came through a pipe, in a temporary file, since readers open their files many times."""

from __future__ import annotations

import contextlib
import io
import os
import shutil
import weakref
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from metricore._core import system
from metricore._sources.files.stores import File, Store


class _Size(NamedTuple):
    size: int


class PipeCopy(Store):
    """A store of one file, which nothing else can reach or change."""

    is_copy = True

    def __init__(self, pipe: BinaryIO) -> None:
        self.descriptor = system.open_temporary()
        weakref.finalize(self, os.close, self.descriptor).atexit = False
        with open(self.descriptor, "wb", closefd=False) as copy:
            shutil.copyfileobj(pipe, copy)
            self.size = copy.tell()

    def holds(self, folder: str, pattern: str) -> bool:
        return False

    def version(self, path: str, name: str) -> _Size:
        return _Size(self.size)

    def require_unchanged(self, files: list[File]) -> None:
        pass

    def open(self, path: str) -> contextlib.AbstractContextManager[pa.NativeFile]:
        return pa.PythonFile(io.BufferedReader(_Cursor(self)), "r")  # type: ignore[no-any-return]


class _Cursor(io.RawIOBase):
    """A reader with a position of its own."""

    def __init__(self, copy: PipeCopy) -> None:
        self._copy, self._position = copy, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._copy.size)[whence]
        return self._position

    def readinto(self, out: Any) -> int:
        count = system.read_at(self._copy.descriptor, memoryview(out), self._position)
        self._position += count
        return count
