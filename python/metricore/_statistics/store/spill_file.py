"""Arrays in a temporary file that not even a killed process leaves behind."""

from __future__ import annotations

import contextlib
import errno
import math
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metricore._core import system
from metricore._metricore.streaming import passing_array

# Past the start of a file, large transfers bypass the page cache. In the cache they would count
# against a container's memory and evict other data, and filling it can be slower than the disk.
_CACHED_BYTES = 256 << 20
_LEAST_DIRECT_BYTES = 128 << 10
_MOST_DIRECT_BYTES = 8 << 20
# A direct transfer needs whole, aligned pages, both in the file and in memory.
_PAGE = 4096


class SpillFile:
    """A file that only grows. It is closed at the latest when its last :class:`Extent` is gone."""

    def __init__(self, parent: str | None) -> None:
        self.size, self.is_shared = 0, False
        self._descriptor = system.open_temporary(parent)
        self._direct: int | None = None
        self._closers = [self._closer(self._descriptor)]

    def close(self) -> None:
        self._descriptor, self._direct = -1, None  # The system will reuse the descriptors' numbers.
        for closer in self._closers:
            closer()

    def append(self, arrays: Sequence[NDArray[Any]]) -> list[Extent]:
        """Write all of the arrays end to end, or none."""
        extents, end = [], self.size
        if arrays and _pays_to_bypass(arrays[0].nbytes, end):
            end += -end % _PAGE
        try:
            for array in arrays:
                extents.append(Extent(self, end, array.dtype, array.shape))
                rest = _bytes_of(np.ascontiguousarray(array))
                while len(rest):
                    written = self._write_some(rest, end)
                    rest, end = rest[written:], end + written
        except BaseException:
            os.ftruncate(self._descriptor, self.size)
            raise
        self.size = end
        if self._direct is None and end >= _CACHED_BYTES:
            self._open_direct()
        return extents

    def read_into(self, out: NDArray[Any], offset: int) -> None:
        rest = _bytes_of(out)
        while len(rest):
            count = self._read_some(rest, offset)
            if count == 0:
                raise OSError("A spill file was cut short by another program.")
            rest, offset = rest[count:], offset + count

    def read_pieces(self, out: NDArray[Any], offsets: list[int], sizes: list[int]) -> None:
        """End to end. They may be many and short, so each takes as little as it can."""
        target, start = _bytes_of(out), 0
        view = target.data
        for offset, size in zip(offsets, sizes, strict=True):
            stop = start + size
            is_long = size >= _LEAST_DIRECT_BYTES
            if is_long or system.read_at(self._descriptor, view[start:stop], offset) < size:
                self.read_into(target[start:stop], offset)
            start = stop

    def _open_direct(self) -> None:
        self._direct = system.reopen_uncached(self._descriptor)
        if self._direct is not None:
            self._closers.append(self._closer(self._direct))

    def _closer(self, descriptor: int) -> Callable[[], None]:
        closer = weakref.finalize(self, os.close, descriptor)
        closer.atexit = False  # Other exit handlers and threads may still read the file.
        return closer

    def _write_some(self, data: NDArray[np.uint8], offset: int) -> int:
        if self._direct is not None and _pays_to_bypass(len(data), offset):
            if offset % _PAGE:
                return system.write_at(self._descriptor, data[: -offset % _PAGE].data, offset)
            pages = data[: len(data) // _PAGE * _PAGE]
            if pages.ctypes.data % _PAGE:
                pages = _pages(min(len(pages), _MOST_DIRECT_BYTES))
                pages[:] = data[: len(pages)]
            with _falling_back():
                return system.write_at(self._direct, pages.data, offset)
        return system.write_at(self._descriptor, data.data, offset)

    def _read_some(self, out: NDArray[np.uint8], offset: int) -> int:
        if self._direct is not None and _pays_to_bypass(len(out), offset):
            skipped = offset % _PAGE
            pages = _pages(min(math.ceil((skipped + len(out)) / _PAGE) * _PAGE, _MOST_DIRECT_BYTES))
            with _falling_back():
                count = system.read_at(self._direct, pages.data, offset - skipped)
                wanted = pages[skipped:count][: len(out)]
                out[: len(wanted)] = wanted
                return len(wanted)
        return system.read_at(self._descriptor, out.data, offset)


@contextlib.contextmanager
def _falling_back() -> Iterator[None]:
    """Ignores EINVAL: some file systems open a file for direct transfers, and then reject them."""
    try:
        yield
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise


def _pays_to_bypass(size: int, offset: int) -> bool:
    return size >= _LEAST_DIRECT_BYTES and offset >= _CACHED_BYTES


def _pages(size: int) -> NDArray[np.uint8]:
    """A page-aligned buffer: large blocks of the core's working memory start on a page."""
    return passing_array(_MOST_DIRECT_BYTES, np.dtype(np.uint8))[:size]


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    if not array.flags.c_contiguous or array.dtype.hasobject:
        raise TypeError("Only contiguous arrays of plain values can be spilled.")
    return array.reshape(-1).view(np.uint8)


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

    def read(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        out = np.empty(self.shape, self.dtype) if out is None else out
        self.file.read_into(out, self.offset)
        return out


@dataclass(frozen=True, slots=True)
class Extents:
    """An array that lies in pieces in one file."""

    file: SpillFile
    #: Those of the pieces, in bytes.
    offsets: NDArray[np.int64]
    sizes: NDArray[np.int64]
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return self.shape[0]

    def read(self) -> NDArray[Any]:
        out = np.empty(self.shape, self.dtype)
        self.file.read_pieces(out, self.offsets.tolist(), self.sizes.tolist())
        return out
