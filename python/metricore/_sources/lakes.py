"""The live rows of Delta and Iceberg tables, as their own libraries stream them."""

from __future__ import annotations

import posixpath
import urllib.parse
from collections.abc import Iterator, Mapping
from typing import Any

from metricore._core.extras import import_extra
from metricore._core.inputs.containers import is_a
from metricore._sources.redaction import public_name, without_secrets
from metricore._sources.streams import StreamSource

_ICEBERG_FILES_AT_ONCE = 4


class DeltaSource(StreamSource):
    """One version of a table. Each scan has its own order of rows, so a source makes only one."""

    def __init__(self, table: Any, secrets: object = None) -> None:
        self._arrow = import_extra("pyarrow", "delta", "Reading a Delta table")
        self.table, self._secrets = table, secrets
        self._name = urllib.parse.unquote(public_name(table.table_uri)).rstrip("/")
        self.arrow_schema = self._arrow.schema(table.schema().to_arrow())
        super().__init__(self.arrow_schema.names, self._live_rows)

    @classmethod
    def at(cls, location: str, options: Mapping[str, str], secrets: object) -> DeltaSource:
        name = public_name(location)
        deltalake = import_extra("deltalake", "delta", f"Reading the Delta table {name}")
        with without_secrets(f"The Delta table {name}", secrets):
            table = deltalake.DeltaTable(location, storage_options=dict(options))
        return cls(table, secrets)

    @property
    def origin(self) -> str:
        return f"version {self.table.version()} of the Delta table {posixpath.basename(self._name)}"

    def again(self) -> DeltaSource:
        """An unread source of the same rows."""
        return DeltaSource(self.table, self._secrets)

    def _live_rows(self, names: list[Any], _: int) -> Iterator[Any]:
        with (
            without_secrets(f"The Delta table {self._name}", self._secrets),
            self._arrow.RecordBatchReader.from_stream(self.table.scan(columns=names)) as reader,
        ):
            yield from reader


def open_if_lake(data: Any) -> StreamSource | None:
    if is_a(data, "deltalake", "DeltaTable"):
        return DeltaSource(data)
    if is_a(data, "pyiceberg.table", "Table"):
        return _of_iceberg_scan(data.scan())
    return _of_iceberg_scan(data) if is_a(data, "pyiceberg.table", "DataScan") else None


def _of_iceberg_scan(scan: Any) -> StreamSource:
    secrets = [value for key, value in scan.io.properties.items() if key != "warehouse"]

    def live_rows(names: list[Any], _: int) -> Iterator[Any]:
        from pyiceberg.io.pyarrow import ArrowScan

        with without_secrets("The Iceberg table", secrets):
            own = scan.update(selected_fields=tuple(names))
            table = own.table_metadata, own.io, own.projection()
            reader = ArrowScan(*table, own.row_filter, own.case_sensitive, own.limit)
            tasks = list(own.plan_files())
            # It reads all files that it is given at once, and counts a limit anew each time.
            step = _ICEBERG_FILES_AT_ONCE if own.limit is None else len(tasks) + 1
            for start in range(0, len(tasks), step):
                yield from reader.to_record_batches(tasks[start : start + step])

    return StreamSource([field.name for field in scan.projection().fields], live_rows)
