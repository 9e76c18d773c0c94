"""Where files are kept: what is in a folder, a file's bytes, and whether it has changed."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import glob
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any, Protocol, TypeVar

import pyarrow as pa

from metricore._core.inputs.versions import FileVersion
from metricore._sources.files.ahead import REQUESTS_AT_ONCE, in_parallel, run_ahead

T = TypeVar("T")

WILDCARD = re.compile(r"[*?[]")
#: Arrow fetches this much for the footer of a Parquet file, so a smaller file is fetched whole.
SMALL_BYTES = 1 << 16
#: What one request fetches of a remote file that is read from start to end.
REQUEST_BYTES = 4 << 20


class Store:
    """The base class is this machine, with its links, and its exact record of changes."""

    is_remote = False
    #: Whether its one file is a copy of a pipe, and has no path.
    is_copy = False
    #: Takes its paths apart. A backslash divides only those of Windows.
    path_type: type[PurePath] = PurePath
    #: The URL of the archive that has the files, if any. Its paths are its own.
    archive = ""

    def name(self, path: str) -> str:
        """For messages and notes, which read the same on every system."""
        return path.replace(os.sep, "/")

    def identity(self, path: str) -> str:
        """The same for all paths that lead to one file or folder."""
        return os.path.realpath(path)

    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def children(self, folder: str) -> list[tuple[str, bool]]:
        """Their paths, and whether each is a folder."""
        with os.scandir(folder) as scan:
            return [(entry.path, entry.is_dir()) for entry in scan]

    def glob(self, pattern: str) -> list[str]:
        return glob.glob(pattern, recursive=True)

    def holds(self, folder: str, pattern: str) -> bool:
        return any(Path(folder).glob(pattern))

    def version(self, path: str, name: str) -> Any:
        """It has the ``size``, and what `require_unchanged` needs."""
        return FileVersion(path, name)

    def require_unchanged(self, files: list[File]) -> None:
        for file in files:
            file.version.require_unchanged()

    def open(self, path: str) -> contextlib.AbstractContextManager[pa.NativeFile]:
        return pa.OSFile(path)  # type: ignore[no-any-return]


LOCAL = Store()


@dataclasses.dataclass(eq=False)
class File:
    store: Store = dataclasses.field(repr=False)
    path: str = dataclasses.field(repr=False)  # A web address may be signed.
    name: str  # For messages.
    partition: dict[str, str | None] = dataclasses.field(default_factory=dict)
    #: Whether the user named only its folder, which may also hold files that are not data.
    is_from_folder: bool = False

    def __post_init__(self) -> None:
        self.version = self.store.version(self.path, self.name)
        self.size: int = self.version.size
        self._content: pa.Buffer | None = None

    @property
    def is_remote(self) -> bool:
        """Whether each read is a request, which makes a few large reads better than many small."""
        return self.store.is_remote and self._content is None

    def open(self) -> contextlib.AbstractContextManager[pa.NativeFile]:
        content = self._content
        return self.store.open(self.path) if content is None else pa.BufferReader(content)

    def first_bytes(self) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(8))

    def fetch(self, most_bytes: float) -> File:
        """Keeps a remote file of up to that size in memory until `close`."""
        if self.is_remote and self.size <= most_bytes:
            with self.open() as stream:
                self._content = pa.py_buffer(stream.read(self.size))
        return self

    def close(self) -> None:
        self._content = None


class _Reader(Protocol):
    file: File


R = TypeVar("R", bound=_Reader)


def map_files(function: Callable[[File], T], files: Sequence[File]) -> list[T]:
    return in_parallel(function, files, any(file.is_remote for file in files))


def fetched_ahead(readers: Sequence[R], batch_bytes: int) -> Iterator[R]:
    """The readers in order. While one is in use, the next small remote files are on their way."""
    files = {reader.file: reader for reader in readers}
    if not any(file.is_remote for file in files):
        yield from readers
        return
    most_bytes = max(SMALL_BYTES, 2 * batch_bytes / REQUESTS_AT_ONCE)
    tasks = (functools.partial(file.fetch, most_bytes) for file in files)
    for file in run_ahead(tasks, REQUESTS_AT_ONCE, is_remote=True):
        yield files[file]
        file.close()


class Versions:
    """Of several files, checked together: one listing answers for a thousand remote ones."""

    def __init__(self, files: Iterable[File]) -> None:
        self._files: dict[Store, list[File]] = {}
        for file in files:
            self._files.setdefault(file.store, []).append(file)

    def require_unchanged(self) -> None:
        stores = list(self._files)
        in_parallel(lambda store: store.require_unchanged(self._files[store]), stores)
