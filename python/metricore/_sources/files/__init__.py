"""Parquet, Arrow, CSV, JSON Lines and Excel files, here or in a store, as Arrow tables.

Only this module and `Files` load without pyarrow. The other modules are loaded through them.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from metricore._core.extras import import_extra
from metricore._sources.files.options import Files

if TYPE_CHECKING:
    from metricore._sources.files.source import FileSource
    from metricore._sources.lakes import DeltaSource

__all__ = ["Files", "open_if_files", "read_whole"]


def open_if_files(data: Any) -> FileSource | DeltaSource | None:
    """None where ``data`` is not a path, URL, glob or folder, a list of them, or `Files`."""
    if not isinstance(data, Files):
        paths = data if isinstance(data, list | tuple) and data else [data]
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            return None
        data = Files(data)
    import_extra("pyarrow", "files", "Reading files")
    from metricore._sources.files.formats import open_files
    from metricore._sources.files.lakes import open_if_delta
    from metricore._sources.files.urls import locate_all

    locations = locate_all(data)
    return open_if_delta(locations, data) or open_files(locations, data)


def read_whole(file: Files) -> bytes:
    """The bytes of one small file at a URL, such as a saved baseline."""
    import_extra("pyarrow", "files", "Reading a URL")
    from metricore._sources.files.urls import locate_all

    ((store, path, _),) = locate_all(file)
    with store.open(path) as stream:
        return bytes(stream.read())
