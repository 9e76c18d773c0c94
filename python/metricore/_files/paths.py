"""From paths, globs and folders to the local files that they stand for."""

from __future__ import annotations

import contextlib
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

from metricore._files.options import PathName

_DATA_SUFFIX = re.compile(
    r"\.(parquet|parq|pq|arrow|arrows|feather|ipc|(csv|tsv|psv)(\.(gz|bz2|zst))?)$", re.IGNORECASE
)
_ADDRESS = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclasses.dataclass(eq=False)
class File:
    path: str
    name: str  # For messages.
    partition: dict[str, str | None] = dataclasses.field(default_factory=dict)

    @property
    def size(self) -> int:
        return os.path.getsize(self.path)


def find_files(given: Iterable[PathName]) -> list[File]:
    files = [file for path in given for file in _expand(os.fspath(path))]
    seen: dict[str, File] = {}
    for file in files:
        if (first := seen.setdefault(os.path.realpath(file.path), file)) is not file:
            raise ValueError(f"data has the file {first.name} twice. List each once.")
    return files


def _expand(given: str) -> list[File]:
    if given == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise ValueError("data is '-', and nothing is piped to the standard input.")
        return [_spool(sys.stdin.buffer, "the standard input")]
    if _ADDRESS.match(given):
        raise ValueError(f"data is {given!r}, and only local files are read. Download it first.")
    path = os.path.expanduser(given)
    if os.path.isfile(path):
        return [File(path, given, _partition(path))]
    if os.path.isdir(path):
        found = list(_walk(path))
    elif os.path.exists(path):
        with open(path, "rb") as pipe:
            return [_spool(pipe, given)]
    elif re.search(r"[*?[]", path):
        found = list(_match(path))
    else:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), given)
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No Parquet, Arrow or CSV file is found in", given)
    return [File(path, path, _partition(path)) for path in sorted(set(found))]


def _match(pattern: str) -> Iterator[str]:
    named = Path(pattern).parts
    for path in glob.glob(pattern, recursive=True):
        *folders, name = Path(path).parts
        bookkeeping = [name] if os.path.isdir(path) or not _DATA_SUFFIX.search(name) else []
        if not any(_is_hidden(part) and part not in named for part in folders + bookkeeping):
            yield from _walk(path) if os.path.isdir(path) else [path]


def _walk(folder: str) -> Iterator[str]:
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not _is_hidden(entry.name)]
    for entry in visible:
        if entry.is_dir():
            yield from _walk(entry.path)
        elif _DATA_SUFFIX.search(entry.name):
            yield entry.path


def _is_hidden(name: str) -> bool:
    """Writers keep their markers and unfinished parts under names that start with _ or a dot."""
    return name.startswith((".", "_")) and "=" not in name


def _partition(path: str) -> dict[str, str | None]:
    """The values in hive's folder names, as in ``month=2025-01/part-0.parquet``."""
    folders = Path(path).parts[:-1]
    pairs = [map(urllib.parse.unquote, name.split("=", 1)) for name in folders if "=" in name]
    return {key: None if value == _HIVE_NULL else value for key, value in pairs}


def _spool(stream: BinaryIO, name: str) -> File:
    """A private copy of what can be read only once. It lasts as long as the result."""
    descriptor, path = tempfile.mkstemp(prefix="metricore-")
    file = File(path, name)
    weakref.finalize(file, _remove, path)
    with open(descriptor, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    return file


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)
