"""From paths, globs and folders to the local files that they stand for."""

from __future__ import annotations

import dataclasses
import errno
import glob
import os
import re
import shutil
import sys
import tempfile
import urllib.parse
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from metricore._core.inputs.versions import FileVersion
from metricore._sources.files.lakes import require_no_lake_table
from metricore._sources.files.options import PathName

_DATA_SUFFIX = re.compile(r"\.(parquet|parq|pq|arrows?|feather|ipc|[ctp]sv)(\.\w+)?$", re.I)
_CHECKSUM_OR_FORK = re.compile(r"^\._|\.crc$")
_ADDRESS = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclasses.dataclass(eq=False)
class File:
    path: str
    name: str  # For messages.
    partition: dict[str, str | None] = dataclasses.field(default_factory=dict)
    #: Whether the user named only its folder, which may also hold files that are not data.
    is_from_folder: bool = False

    def __post_init__(self) -> None:
        self.version = FileVersion(self.path, self.name)

    @property
    def size(self) -> int:
        return self.version.size


class FileListing:
    """The ``files`` that some paths stand for, and the ``hidden`` names that may hold more rows."""

    def __init__(self, paths: Iterable[PathName]) -> None:
        self.hidden: list[str] = []
        self.files = [file for path in paths for file in self._expand(os.fspath(path))]
        seen: dict[str, File] = {}
        for file in self.files:
            if (first := seen.setdefault(os.path.realpath(file.path), file)) is not file:
                raise ValueError(f"data has the file {first.name} twice. List each once.")
        if len(self.files) > 1:
            require_no_lake_table(map(os.path.dirname, seen))

    def _expand(self, given: str) -> list[File]:
        if given == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise ValueError("data is '-', and nothing is piped to the standard input.")
            return [_spool(sys.stdin.buffer, "the standard input")]
        if _ADDRESS.match(given):
            raise ValueError(
                f"data is {given!r}, and only local files are read. Download it first."
            )
        path = os.path.expanduser(given)
        if os.path.isfile(path):
            return [File(path, given, _partition(path))]
        if os.path.isdir(path):
            found = dict(self._walk(path))
        elif os.path.exists(path):
            with open(path, "rb") as pipe:
                return [_spool(pipe, given)]
        elif re.search(r"[*?[]", path):
            found = dict(self._match(path))
        else:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), given)
        if not found:
            raise no_data_in(given)
        require_no_lake_table(map(os.path.dirname, found))
        return [File(path, path, _partition(path), found[path]) for path in sorted(found)]

    def _match(self, pattern: str) -> Iterator[tuple[str, bool]]:
        """Yields each matching path, and whether it was found by walking a folder."""
        named = Path(pattern).parts
        for path in glob.glob(pattern, recursive=True):
            *folders, name = Path(path).parts
            bookkeeping = [name] if os.path.isdir(path) or not _DATA_SUFFIX.search(name) else []
            if not any(_is_hidden(part) and part not in named for part in folders + bookkeeping):
                yield from self._walk(path) if os.path.isdir(path) else [(path, False)]
            elif _DATA_SUFFIX.search(name) and _may_hide_rows(path):
                self.hidden.append(path)

    def _walk(self, folder: str) -> Iterator[tuple[str, bool]]:
        with os.scandir(folder) as scan:
            entries = list(scan)
        for entry in entries:
            if not _is_hidden(entry.name):
                yield from self._walk(entry.path) if entry.is_dir() else [(entry.path, True)]
            elif _may_hide_rows(entry.path):
                self.hidden.append(entry.path)


def no_data_in(given: str) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, "No Parquet, Arrow or CSV file is found in", given)


def _is_hidden(name: str) -> bool:
    """Writers keep their markers and unfinished parts under names that start with _ or a dot."""
    return name.startswith((".", "_")) and "=" not in name


def _may_hide_rows(path: str) -> bool:
    name = os.path.basename(path)
    if os.path.isdir(path):
        return name.startswith("_") and bool(os.listdir(path))
    is_table = _DATA_SUFFIX.search(name) or name[1:2].isdigit()
    return bool(is_table) and not _CHECKSUM_OR_FORK.search(name)


def _partition(path: str) -> dict[str, str | None]:
    """The values in hive's folder names, as in ``month=2025-01/part-0.parquet``."""
    folders = Path(path).parts[:-1]
    pairs = [map(urllib.parse.unquote, name.split("=", 1)) for name in folders if "=" in name]
    return {key: None if value == _HIVE_NULL else value for key, value in pairs}


def _spool(stream: BinaryIO, name: str) -> File:
    """Copies a pipe to a temporary file, which has no name and so vanishes even after a kill."""
    with tempfile.TemporaryFile(prefix="metricore-") as copy:
        shutil.copyfileobj(stream, copy)
        descriptor = os.dup(copy.fileno())
    file = File(f"/proc/self/fd/{descriptor}", name)
    weakref.finalize(file, os.close, descriptor)
    return file
