"""Opens the `Source` that fits whatever the user passes as ``data``."""

from __future__ import annotations

from typing import Any

from metricore._sources.dask.partitions import DaskSource, is_on_dask
from metricore._sources.files import open_if_files
from metricore._sources.source import Source


def open_source(data: Any) -> Source:
    if isinstance(data, Source):
        return data
    if (files := open_if_files(data)) is not None:
        return files
    return DaskSource(data) if is_on_dask(data) else Source(data)
