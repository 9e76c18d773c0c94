"""Opens the `Source` that fits whatever the user passes as ``data``."""

from __future__ import annotations

from typing import Any

from metricore._sources.dask.partitions import DaskSource, is_on_dask
from metricore._sources.files import open_if_files
from metricore._sources.frames import column_names
from metricore._sources.lakes import open_if_lake
from metricore._sources.source import Source
from metricore._sources.spark import SparkSource, is_on_spark
from metricore._sources.streams import open_if_stream


def open_source(data: Any) -> Source:
    if isinstance(data, Source):
        return data
    if is_on_dask(data):
        return DaskSource(data)
    if column_names(data) is not None:
        return Source(data)
    if is_on_spark(data):
        return SparkSource(data)
    found = open_if_files(data) or open_if_lake(data) or open_if_stream(data)
    return found or Source(data)  # That raises.
