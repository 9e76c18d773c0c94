"""Files in a file system of pyarrow's or fsspec's, which see to credentials, retries and ranges."""

from __future__ import annotations

import abc
import contextlib
import fnmatch
import functools
import posixpath
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.fs

from metricore._core import system
from metricore._core.inputs.versions import raise_changed
from metricore._sources.files.ahead import in_parallel
from metricore._sources.files.stores import WILDCARD, File, Store
from metricore._sources.redaction import Url, without_secrets

# Each of fsspec's file systems has its own words for a file's version.
_STAMPS = ("ETag", "etag", "generation", "mtime", "LastModified", "Last-Modified", "created")


class Entry(NamedTuple):
    path: str
    is_folder: bool
    size: int
    stamp: object


class _Version(NamedTuple):
    size: int
    stamp: object
    #: The request that gave these. Another kind of request may round the time in another way.
    request: Callable[[], list[Entry]]


class RemoteStore(Store, abc.ABC):
    """Remembers what each request found, so that one listing serves a whole tree of folders."""

    is_remote = True
    path_type = PurePosixPath

    def __init__(self, filesystem: Any, secrets: object, root: str, top: str) -> None:
        """Messages have ``top``, such as "s3://bucket/", where a path has ``root``."""
        self._filesystem, self._secrets, self.root, self._top = filesystem, secrets, root, top
        self._is_folder: dict[str, bool | None] = {}  # None where there is nothing.
        self._children: dict[str, dict[str, bool]] = {}
        self._versions: dict[str, _Version] = {}

    def name(self, path: str) -> str:
        if url := Url.parse(path):
            return url.public
        below = path.removeprefix(self.root).lstrip("/")
        return (self._top + below).rstrip("/") if self._top else path

    def identity(self, path: str) -> str:
        return path

    def is_file(self, path: str) -> bool:
        return self._look_up(path) is False

    def is_folder(self, path: str) -> bool:
        return self._look_up(path) is True

    def children(self, folder: str) -> list[tuple[str, bool]]:
        self._list(folder, is_deep=True)
        return list(self._children[folder].items())

    def glob(self, pattern: str) -> list[str]:
        if Url.parse(pattern):  # A web server has no listing to match.
            return []
        folder = posixpath.dirname(WILDCARD.split(pattern)[0])
        found = self._matches(folder, pattern[len(folder) :].strip("/"))
        in_parallel(self.children, [p for p in found if self.is_folder(p) and "**" not in pattern])
        return found

    def holds(self, folder: str, pattern: str) -> bool:
        return bool(folder.strip("/") and self._matches(folder, pattern))

    def version(self, path: str, name: str) -> _Version:
        return self._versions[path]

    def require_unchanged(self, files: list[File]) -> None:
        requests = list({file.version.request for file in files})
        answers = in_parallel(lambda request: {e.path: e for e in request()}, requests)
        entries = dict(zip(requests, answers, strict=True))
        for file in files:
            now = entries[file.version.request].get(file.path)
            if now is None or (now.size, now.stamp) != (file.size, file.version.stamp):
                raise_changed(file.name)

    @contextlib.contextmanager
    def open(self, path: str) -> Iterator[pa.NativeFile]:
        with without_secrets(self.name(path), self._secrets, pa.ArrowInvalid):
            with without_secrets(self.name(path), self._secrets):
                stream = self._open(path)
            with stream:
                yield stream

    def _matches(self, folder: str, pattern: str) -> list[str]:
        """As Python's glob, a level at a time. Only ``**`` lists all that lies below a folder."""
        found = [folder] if folder in self._children or self.is_folder(folder) else []
        for part in pattern.split("/"):
            folders = [path for path in found if self._is_folder[path]]
            if not WILDCARD.search(part):
                paths = [posixpath.join(each, part) for each in folders]
                in_parallel(self._look_up, [p for p in paths if not self._is_known(p)])
                found = [path for path in paths if self._look_up(path) is not None]
                continue
            lister = functools.partial(self._list, is_deep=part == "**")
            in_parallel(lister, [each for each in folders if each not in self._children])
            found = [path for each in folders for path in self._below(each, part)]
        return found

    def _below(self, folder: str, part: str) -> Iterator[str]:
        if part == "**":
            yield folder
        for path, is_folder in self.children(folder):
            name = posixpath.basename(path)
            if fnmatch.fnmatchcase(name, part) and (name[0] != "." or part[0] == "."):
                yield from self._below(path, part) if is_folder and part == "**" else [path]

    def _is_known(self, path: str) -> bool:
        return path in self._is_folder or posixpath.dirname(path) in self._children

    def _look_up(self, path: str) -> bool | None:
        if not self._is_known(path):
            self._is_folder[path] = next((e.is_folder for e in self._ask(path, self._find)), None)
        return self._is_folder.get(path)

    def _find(self, path: str) -> list[Entry]:
        """As `_stat`. But some writers mark a folder with an empty object of the same name."""
        found = self._stat(path)
        if found and not (found[0].is_folder or found[0].size or Url.parse(path)):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                if any(e.path.startswith(f"{path}/") for e in self._entries(path, is_deep=False)):
                    return [found[0]._replace(is_folder=True)]
        return found

    def _list(self, folder: str, *, is_deep: bool) -> None:
        if folder in self._children:
            return
        children: dict[str, dict[str, bool]] = {folder: {}}
        entries = self._ask(folder, functools.partial(self._entries, is_deep=is_deep))
        for entry in entries:
            path, is_folder = entry.path, entry.is_folder
            if is_folder and is_deep:
                children.setdefault(path, {})
            # A listing may leave out the folders in between.
            while len(path) > len(folder) and path != "/":
                siblings = children.setdefault(posixpath.dirname(path), {})
                siblings[path] = is_folder or siblings.get(path, False)
                path, is_folder = posixpath.dirname(path), True
        are_folders = {path: flag for own in children.values() for path, flag in own.items()}
        for entry in entries:
            if entry.size and not entry.is_folder and are_folders.get(entry.path):
                name = self.name(entry.path)
                raise ValueError(f"{name} is both an object and a folder. Rename or remove one.")
        self._is_folder |= are_folders
        self._children |= children

    def _ask(self, path: str, question: Callable[[str], list[Entry]]) -> list[Entry]:
        def request() -> list[Entry]:
            with without_secrets(self.name(path), self._secrets):
                return question(path)

        entries = request()
        self._versions |= {e.path: _Version(e.size, e.stamp, request) for e in entries}
        return entries

    @abc.abstractmethod
    def _stat(self, path: str) -> list[Entry]:
        """One entry, or none."""

    @abc.abstractmethod
    def _entries(self, folder: str, *, is_deep: bool) -> list[Entry]: ...

    @abc.abstractmethod
    def _open(self, path: str) -> pa.NativeFile: ...


class ArrowStore(RemoteStore):
    def _stat(self, path: str) -> list[Entry]:
        try:
            info = self._filesystem.get_file_info(path)
        except OSError as error:
            if system.is_impossible_name(error):
                return []
            raise
        return [] if info.type == pyarrow.fs.FileType.NotFound else [_of_arrow(info, path)]

    def _entries(self, folder: str, *, is_deep: bool) -> list[Entry]:
        selector = pyarrow.fs.FileSelector(folder, recursive=is_deep)
        return [_of_arrow(info, info.path) for info in self._filesystem.get_file_info(selector)]

    def _open(self, path: str) -> pa.NativeFile:
        return self._filesystem.open_input_file(path)


class FsspecStore(RemoteStore):
    """pyarrow's adapter would lose most versions, and read megabytes beyond each range."""

    def spelled(self, path: str) -> str:
        """The path as listings have it, which may be with a leading slash or as an absolute one."""
        folder = posixpath.dirname(WILDCARD.split(path)[0]) if WILDCARD.search(path) else path
        with (
            without_secrets(self.name(path), self._secrets),
            contextlib.suppress(FileNotFoundError),
        ):
            own = self._filesystem.info(folder)["name"] or self._filesystem.root_marker
            return posixpath.join(own, path[len(folder) :].lstrip("/"))
        return path

    def _stat(self, path: str) -> list[Entry]:
        self._filesystem.invalidate_cache()
        try:
            return [_of_fsspec(self._filesystem.info(path), path)]
        except FileNotFoundError as error:
            if error.__cause__ and Url.parse(path):  # It stands for any failure of a web server.
                raise error.__cause__ from None
            return []

    def _entries(self, folder: str, *, is_deep: bool) -> list[Entry]:
        self._filesystem.invalidate_cache()
        entries, folders = [], [folder]
        while folders:  # Its own find and walk take a folder that cannot be listed to be empty.
            listings = in_parallel(functools.partial(self._filesystem.ls, detail=True), folders)
            found = [_of_fsspec(info, info["name"]) for infos in listings for info in infos]
            entries += found
            folders = [*{e.path for e in found if e.is_folder and is_deep} - {*folders}]
        return entries

    def _open(self, path: str) -> pa.NativeFile:
        size = self._versions[path].size if path in self._versions else 0
        stream = self._filesystem.open(path, "rb", cache_type="none")
        return pa.PythonFile(_Whole(stream, size), "r")


class _Whole:
    """A file of fsspec's, to which an answer that breaks off may look like the end."""

    def __init__(self, stream: Any, size: int) -> None:
        self._stream, self._size = stream, size

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def read(self, count: int) -> bytes:
        start = self._stream.tell()
        content: bytes = self._stream.read(count)
        if len(content) < min(count, self._size - start):
            raise OSError(f"It breaks off after {start + len(content):,} of {self._size:,} bytes.")
        return content


def _of_arrow(info: Any, path: str) -> Entry:
    return Entry(path, not info.is_file, info.size or 0, info.mtime_ns)


def _of_fsspec(info: dict[str, Any], path: str) -> Entry:
    is_folder = info["type"] == "directory" or path.endswith("/")
    if info["size"] is None and not is_folder:
        raise OSError("The server does not tell its size. Download it first.")
    return Entry(path.rstrip("/"), is_folder, info["size"] or 0, [*map(info.get, _STAMPS)])
