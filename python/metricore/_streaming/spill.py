"""A memory budget that many states share, and the files that take what does not fit.

A state that keeps rows is a :class:`Holder`. While it reads a batch it calls
:meth:`Spill.make_room`, which may fail on a full disk but changes no state's meaning. When it
commits the batch it calls :meth:`Spill.charge`, which cannot fail.
"""

from __future__ import annotations

import math
import numbers
import os
import re
import tempfile
import threading
import weakref
from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from metricore._errors import refuse_parameter
from metricore._inputs.roles import to_float
from metricore._streaming.spill_file import Extent, SpillFile

__all__ = ["Extent", "Holder", "Spill", "parse_memory_limit"]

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
        refuse_parameter("memory_limit", limit, 'a number of bytes, or text such as "500MB"')
    return round(size)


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
