"""A memory budget that many states share, and the files that take what does not fit.

A state that keeps rows is a :class:`Holder`. While it reads a batch it calls
:meth:`Spill.make_room`, which may fail on a full disk but never changes a result. The `Change` that
adds the batch includes the one that :meth:`Spill.charge` returns.
"""

from __future__ import annotations

import errno
import math
import numbers
import os
import re
import tempfile
import weakref
from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

from numpy.typing import NDArray

from metricore._core.errors import raise_bad_parameter
from metricore._core.inputs.roles import to_float
from metricore._core.keywords import keyword
from metricore._statistics.change import Change
from metricore._statistics.store.spill_file import Extent, SpillFile

__all__ = ["Extent", "Holder", "Spill", "parse_memory_limit"]

T = TypeVar("T")

# A file without a name must stay open, and a process may often have only 256 or 1,024 open files.
_MOST_BORROWED_FILES = 32

_SIZE = re.compile(r"\s*((?:\d+\.?\d*|\.\d+)(?:e\d+)?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)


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
        raise_bad_parameter("memory_limit", limit, 'a number of bytes, or text such as "500MB"')
    return round(size)


class Holder(Protocol):
    """A state that keeps rows. It must be hashable, and is referred to weakly."""

    #: The bytes that it has in memory and could spill.
    held_bytes: int

    def spill(self) -> None:
        """Moves the held rows to disk with :meth:`Spill.write`, and frees them only afterwards."""


class Spill:
    """One memory limit and one file, for any number of states. One thread uses them at a time.

    Rows may fill half of the limit; the rest is room to work on them. Without a limit nothing is
    ever written. A pickled copy has the same settings, and no files.
    """

    def __init__(self, memory_limit: object = None, spill_dir: object = None) -> None:
        self.limit = parse_memory_limit(memory_limit)
        self.parent = _check_folder(spill_dir)
        self._holders: weakref.WeakKeyDictionary[Holder, None] = weakref.WeakKeyDictionary()
        self._charged = 0  # An upper bound on the bytes held: holders may have been freed.
        #: By process and level. A forked child reads its parent's files, and writes to its own.
        self._files: weakref.WeakValueDictionary[tuple[int, int], SpillFile]
        self._files = weakref.WeakValueDictionary()
        self._borrowed: weakref.WeakSet[SpillFile] = weakref.WeakSet()

    def __reduce__(self) -> tuple[Any, ...]:
        is_there = self.parent is not None and os.path.isdir(self.parent)
        return Spill, (self.limit, self.parent if is_there else None)

    def __enter__(self) -> Spill:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def row_bytes(self) -> float:
        """The bytes that all holders together may keep in memory, or that one may load at once."""
        return math.inf if self.limit is None else self.limit / 2

    @property
    def free_bytes(self) -> float:
        """That many more can be held before any are spilled."""
        return self.row_bytes - self._charged

    def charge(self, holder: Holder, added_bytes: int) -> Change:
        """The change that counts more bytes as held."""
        change = Change().add(holder, held_bytes=added_bytes)
        if self.limit is None:
            return change
        self._holders[holder] = None
        return change.add(self, _charged=added_bytes)

    def make_room(self, wanted_bytes: float = 0) -> None:
        """Spill the largest holders if that many more bytes would not fit."""
        room = self.row_bytes - wanted_bytes
        if self._charged <= room:
            return
        holders = sorted(self._holders, key=lambda holder: holder.held_bytes)
        self._charged = sum(holder.held_bytes for holder in holders)
        # Free more than is needed, so that this pass over thousands of holders stays rare.
        while holders and self._charged > max(min(room, self.row_bytes * 0.75), 0):
            held = holders[-1].held_bytes
            holders.pop().spill()
            self._charged -= held

    def write(self, arrays: Sequence[NDArray[Any]], level: int = 0) -> list[Extent]:
        """Put all of the arrays on disk, or raise OSError and keep none.

        Each level has a file of its own, whose space is freed when its rows are dropped.
        """
        key = os.getpid(), level
        try:
            file = self._files.get(key) or self._files.setdefault(key, SpillFile(self.parent))
            return file.append(arrays)
        except OSError as error:
            file = None  # The traceback must not keep an empty file alive.
            where = self.parent or tempfile.gettempdir()
            advice = "Free some space, or pass another spill_dir."
            if error.errno == errno.EMFILE:
                advice = "Close the accumulators that are done, or raise ulimit -n."
            raise OSError(
                error.errno,
                f"Rows beyond {keyword('memory_limit')} could not be written to {where}: "
                f"{error.strerror or error}. {advice}",
            ) from error.with_traceback(None)

    def borrow(self, rows: T) -> T | Extent:
        """Shares another state's rows for a merge. Copies them if too many files are open."""
        if not isinstance(rows, Extent):
            return rows
        if rows.file not in self._borrowed and len(self._borrowed) >= _MOST_BORROWED_FILES:
            return self.write([rows.read()])[0]
        rows.file.is_shared = True
        self._borrowed.add(rows.file)
        return rows

    def close(self) -> None:
        """Frees the disk space, except for files that a merge has shared with another state."""
        files = [*self._files.values()]
        self._files.clear()
        self._holders.clear()
        self._charged = 0
        for file in files:
            if not file.is_shared:
                file.close()


def _check_folder(spill_dir: object) -> str | None:
    if spill_dir is None:
        return None
    if not isinstance(spill_dir, str | os.PathLike) or not os.path.isdir(spill_dir):
        raise_bad_parameter("spill_dir", spill_dir, "the path of a folder that exists")
    return os.path.abspath(os.fsdecode(spill_dir))
