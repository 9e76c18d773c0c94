"""Delta, Iceberg and Hudi tables, whose folders keep the files of deleted and replaced rows."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

#: For each kind: what marks its top folder, and how its own library gives the live rows.
_LAKES = {
    "a Delta": ("_delta_log", "deltalake.DeltaTable(path).to_pyarrow_table()"),
    "an Iceberg": ("metadata/[v0-9]*.metadata.json*", "pyiceberg's table.scan().to_arrow()"),
    "a Hudi": (".hoodie", "a snapshot query"),
}


def require_no_lake_table(folders: Iterable[str]) -> None:
    """Raises if a folder is such a table, or lies inside one, as a partition does."""
    resolved = {Path(folder).resolve() for folder in set(folders)}
    for folder in sorted({above for own in resolved for above in (own, *own.parents)}):
        for kind, (marker, reader) in _LAKES.items():
            if any(folder.glob(marker)):
                raise ValueError(
                    f"{folder} is {kind} table, whose files also hold deleted and replaced rows. "
                    f"Read its live rows, as with {reader}, and pass those."
                )
