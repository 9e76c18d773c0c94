"""A memory budget that many states share, and the files that take what does not fit.

A state that keeps rows is a :class:`Holder`. While it reads a batch it calls
:meth:`Spill.make_room`, which may fail on a full disk but changes no state's meaning. When it
commits the batch it calls :meth:`Spill.charge`, which cannot fail.
"""

from __future__ import annotations

import contextlib
import math
import numbers
import os
import re
import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from metricore._errors import refuse_parameter
from metricore._inputs.roles import to_float

_SIZE = re.compile(r"\s*((?:\d+\.?\d*|\.\d+)(?:e\d+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)

# Only the start of a file stays in the system's cache. More would count against a container's
# memory and push other data out, and filling fresh pages can be slower than the disk.
_CACHED_BYTES = 256 << 20
_WRITTEN_AT_ONCE = 16 << 20


def parse_memory_limit(limit: object) -> int | None:
    """Bytes, from a number or from text. "1GB" is 10^9 bytes, and "1GiB" is 2^30."""
    if limit is None:
        return None
    size = math.nan
    if isinstance(limit, str) and (match := _SIZE.fullmatch(limit)):
        number, prefix, binary = match.groups()
        power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
        size = float(number) * (1024 if binary else 1000) ** power
    elif isinstance(limit, numbers.Real) and not isinstance(limit, bool):
        size = to_float(limit)
    if not 1 <= size < 2**63:
        refuse_parameter("memory_limit", limit, 'a number of bytes, or text such as "500MB"')
    return round(size)


def _remove_folder(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves its parent's files alone.
        shutil.rmtree(folder, ignore_errors=True)


class SpillFile:
    """A file that only grows, in a folder of its own that only this user can enter.

    It is removed when its last :class:`Extent` is gone, and at exit.
    """

    def __init__(self, parent: str | None) -> None:
        self.owner = os.getpid()
        self.size = 0
        self.folder = tempfile.mkdtemp(prefix="metricore-", dir=parent)
        self.remove = weakref.finalize(self, _remove_folder, self.folder, self.owner)
        self._descriptor, _ = tempfile.mkstemp(suffix=".spill", dir=self.folder)
        weakref.finalize(self, os.close, self._descriptor).atexit = False

    def append(self, arrays: Sequence[NDArray[Any]]) -> list[Extent]:
        """Write all of the arrays, or none."""
        extents, end = [], self.size
        try:
            for array in arrays:
                extents.append(Extent(self, end, array.dtype, array.shape))
                rest = _bytes_of(np.ascontiguousarray(array))
                while rest:
                    written = os.pwrite(self._descriptor, rest[:_WRITTEN_AT_ONCE], end)
                    rest, end = rest[written:], end + written
                    if end % _WRITTEN_AT_ONCE < written:
                        self.advise("DONTNEED", 0, end)
        except BaseException:
            os.ftruncate(self._descriptor, self.size)
            raise
        self.size = end
        return extents

    def read_into(self, out: NDArray[Any], offset: int) -> None:
        rest, start = _bytes_of(out), offset
        while rest:
            count = os.preadv(self._descriptor, [rest], offset)
            if count == 0:
                raise OSError(f"The spill file in {self.folder} was cut short by another program.")
            rest, offset = rest[count:], offset + count
        self.advise("DONTNEED", start, offset)

    def advise(self, need: Literal["WILLNEED", "DONTNEED"], start: int, end: int) -> None:
        """Start reading these bytes into the cache, or writing them out of it, and do not wait."""
        start = max(start, _CACHED_BYTES)
        if start < end and hasattr(os, "posix_fadvise"):
            with contextlib.suppress(OSError):
                advice = getattr(os, f"POSIX_FADV_{need}")
                os.posix_fadvise(self._descriptor, start, end - start, advice)


def _bytes_of(array: NDArray[Any]) -> memoryview:
    if not array.flags.c_contiguous or array.dtype.hasobject:
        raise TypeError("Only contiguous arrays of plain values can be spilled.")
    return array.reshape(-1).view(np.uint8).data


@dataclass(frozen=True, slots=True)
class Extent:
    """An array on disk. It never changes, so states can share it. It pickles as the array."""

    file: SpillFile
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Extent:
        """Consecutive rows, which are not read yet."""
        start, stop, _ = rows.indices(len(self))
        offset = self.offset + start * self.dtype.itemsize * math.prod(self.shape[1:])
        return Extent(self.file, offset, self.dtype, (max(stop - start, 0), *self.shape[1:]))

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self.read(),)

    @property
    def nbytes(self) -> int:
        return self.dtype.itemsize * math.prod(self.shape)

    def prefetch(self) -> None:
        self.file.advise("WILLNEED", self.offset, self.offset + self.nbytes)

    def read(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        out = np.empty(self.shape, self.dtype) if out is None else out
        self.file.read_into(out, self.offset)
        return out


class Holder(Protocol):
    """A state that keeps rows. It must be hashable, and is referred to weakly."""

    @property
    def held_bytes(self) -> int:
        """What it has in memory and could spill."""

    def spill(self) -> None:
        """Move that to disk with :meth:`Spill.write`, and let go of it only afterwards."""


class Spill:
    """One memory limit and one open file, for any number of states.

    Rows may fill half of the limit; the rest is room to work on them. Without a limit nothing is
    ever written. A pickled copy has the same settings, and no files.
    """

    def __init__(self, memory_limit: object = None, spill_dir: object = None) -> None:
        self.limit = parse_memory_limit(memory_limit)
        self.parent = _check_folder(spill_dir)
        #: Any thread may spill a holder, so a holder changes its rows only under this.
        self.lock = threading.RLock()
        self._holders: weakref.WeakKeyDictionary[Holder, None] = weakref.WeakKeyDictionary()
        self._charged = 0  # At least what is held: holders may have gone since.
        self._files: weakref.WeakSet[SpillFile] = weakref.WeakSet()
        self._current: weakref.ref[SpillFile] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        is_there = self.parent is not None and os.path.isdir(self.parent)
        return Spill, (self.limit, self.parent if is_there else None)

    def __enter__(self) -> Spill:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def row_bytes(self) -> float:
        """What the holders may keep in memory between them, and what one may load to work on."""
        return math.inf if self.limit is None else self.limit / 2

    def charge(self, holder: Holder, added_bytes: int) -> None:
        """Note that a holder has grown."""
        if self.limit is not None:
            with self.lock:
                self._holders[holder] = None
                self._charged += added_bytes

    def make_room(self, wanted_bytes: float = 0) -> None:
        """Spill the largest holders if that many more bytes would not fit."""
        room = self.row_bytes - wanted_bytes
        with self.lock:
            if self._charged <= room:
                return
            holders = sorted(self._holders, key=lambda holder: holder.held_bytes)
            self._charged = sum(holder.held_bytes for holder in holders)
            # Freeing more than is needed keeps the visits to thousands of holders rare.
            while holders and self._charged > max(min(room, self.row_bytes * 0.75), 0):
                held = holders[-1].held_bytes
                holders.pop().spill()
                self._charged -= held

    def write(self, arrays: Sequence[NDArray[Any]]) -> list[Extent]:
        """Put all of the arrays on disk, or raise OSError and keep none."""
        with self.lock:
            try:
                file = self._current() if self._current else None
                if file is None or file.owner != os.getpid():
                    file = SpillFile(self.parent)
                    self._files.add(file)
                    self._current = weakref.ref(file)
                return file.append(arrays)
            except OSError as error:
                file = None  # The traceback must not keep an empty file alive.
                where = self.parent or tempfile.gettempdir()
                raise OSError(
                    error.errno,
                    f"Rows beyond memory_limit could not be written to {where}: "
                    f"{error.strerror or error}. Free some space, or pass another spill_dir.",
                ) from error.with_traceback(None)

    def start_new_file(self) -> None:
        """Keep what is written next apart, so that its space is freed when it is dropped."""
        with self.lock:
            self._current = None

    def close(self) -> None:
        """Remove the files. A state that took extents over in a merge can still read them."""
        with self.lock:
            for file in list(self._files):
                file.remove()
            self._holders.clear()
            self._charged, self._current = 0, None


def _check_folder(spill_dir: object) -> str | None:
    if spill_dir is None:
        return None
    if not isinstance(spill_dir, str | os.PathLike) or not os.path.isdir(spill_dir):
        refuse_parameter("spill_dir", spill_dir, "the path of a folder that exists")
    return os.path.abspath(os.fsdecode(spill_dir))
