"""From paths, globs and folders to the files that they stand for."""

from __future__ import annotations

import errno
import os
import re
import sys
import urllib.parse
from collections.abc import Iterator

from metricore._core import system
from metricore._sources.files.ahead import in_parallel
from metricore._sources.files.lakes import require_no_lake_table
from metricore._sources.files.pipes import PipeCopy
from metricore._sources.files.stores import LOCAL, WILDCARD, File, Store
from metricore._sources.files.urls import Location
from metricore._sources.redaction import redacted

_DATA_SUFFIX = re.compile(
    r"\.(parquet|parq|pq|arrows?|feather|ipc|[ctp]sv|jsonl|ndjson|xlsx)(\.\w+)?$", re.I
)
_CHECKSUM_OR_FORK = re.compile(r"^\._|\.crc$")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class FileListing:
    """The ``files`` that some paths stand for, and the ``hidden`` names that may hold more rows."""

    def __init__(self, locations: list[Location]) -> None:
        self.hidden: list[str] = []
        #: The folders that the store would not show, and that may be lake tables.
        self.unseen: set[str] = set()
        is_remote = any(location.store.is_remote for location in locations)
        listed = in_parallel(self._expand, locations, is_remote)
        self.files = [file for files in listed for file in files]
        seen: dict[tuple[str, str, str], File] = {}
        folders: dict[Store, set[str]] = {}
        for file in self.files:
            store, path = file.store, file.store.identity(file.path)
            if (
                first := seen.setdefault((store.archive, store.name(path), path), file)
            ) is not file:
                raise ValueError(f"data has the file {first.name} twice. List each once.")
            folders.setdefault(store, set()).add(os.path.dirname(path))
        for store in folders if len(self.files) > 1 else ():
            self.unseen.update(require_no_lake_table(store, folders[store]))

    def _expand(self, location: Location) -> list[File]:
        store, path, name = location
        if store is LOCAL and path == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise ValueError("data is '-', and nothing is piped to the standard input.")
            return [File(PipeCopy(sys.stdin.buffer), path, "the standard input")]
        if store is LOCAL and system.is_read_once(path):
            with open(path, "rb") as pipe:
                return [File(PipeCopy(pipe), path, name)]
        if store.is_file(path):
            return [File(store, path, name, _partition(store, path))]
        if store.is_folder(path):
            found = dict(self._walk(store, path))
        elif WILDCARD.search(path):
            found = dict(self._match(store, path))
        else:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), redacted(name))
        if not found:
            raise no_data_in(name)
        self.unseen.update(require_no_lake_table(store, map(os.path.dirname, found)))
        paths = sorted(found, key=store.name)
        return [File(store, p, store.name(p), _partition(store, p), found[p]) for p in paths]

    def _match(self, store: Store, pattern: str) -> Iterator[tuple[str, bool]]:
        """Yields each matching path, and whether it was found by walking a folder."""
        named = store.path_type(pattern).parts
        for path in store.glob(pattern):
            *folders, name = store.path_type(path).parts
            is_folder = store.is_folder(path)
            bookkeeping = [name] if is_folder or not _DATA_SUFFIX.search(name) else []
            if not any(_is_hidden(part) and part not in named for part in folders + bookkeeping):
                yield from self._walk(store, path) if is_folder else [(path, False)]
            elif _DATA_SUFFIX.search(name) and _may_hide_rows(store, path):
                self.hidden.append(store.name(path))

    def _walk(self, store: Store, folder: str) -> Iterator[tuple[str, bool]]:
        for path, is_folder in store.children(folder):
            if not _is_hidden(os.path.basename(path)):
                yield from self._walk(store, path) if is_folder else [(path, True)]
            elif _may_hide_rows(store, path):
                self.hidden.append(store.name(path))


def no_data_in(name: str) -> FileNotFoundError:
    message = "No Parquet, Arrow, CSV, JSON Lines or xlsx file is found in"
    return FileNotFoundError(errno.ENOENT, message, redacted(name))


def _is_hidden(name: str) -> bool:
    """Writers keep their markers and unfinished parts under names that start with _ or a dot."""
    return name.startswith((".", "_")) and "=" not in name


def _may_hide_rows(store: Store, path: str) -> bool:
    name = os.path.basename(path)
    if store.is_folder(path):
        return name.startswith("_") and bool(store.children(path))
    is_table = _DATA_SUFFIX.search(name) or name[1:2].isdigit()
    return bool(is_table) and not _CHECKSUM_OR_FORK.search(name)


def _partition(store: Store, path: str) -> dict[str, str | None]:
    """The values in hive's folder names, as in ``month=2025-01/part-0.parquet``."""
    folders = store.path_type(store.name(path)).parts[:-1]
    pairs = [map(urllib.parse.unquote, name.split("=", 1)) for name in folders if "=" in name]
    return {key: None if value == _HIVE_NULL else value for key, value in pairs}
