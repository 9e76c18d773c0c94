"""Delta, Iceberg and Hudi tables, whose folders keep the files of deleted and replaced rows."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable

from metricore._sources.files.ahead import in_parallel
from metricore._sources.files.options import Files
from metricore._sources.files.stores import Store
from metricore._sources.files.urls import Location, for_deltalake, secrets_of
from metricore._sources.lakes import DeltaSource
from metricore._sources.redaction import StoreRefusal

_DELTA_LOG = "_delta_log"
#: For each kind: what marks its top folder, and how to get the live rows.
_LAKES = {
    "a Delta": (_DELTA_LOG, "pass that folder, and nothing else"),
    "an Iceberg": ("metadata/[v0-9]*.metadata.json*", "pass pyiceberg's table, or a scan of it"),
    "a Hudi": (".hoodie", "pass the result of a snapshot query"),
}


def open_if_delta(locations: list[Location], options: Files) -> DeltaSource | None:
    (store, path, _), *others = locations
    if others or not (store.is_folder(path) and store.holds(path, _DELTA_LOG)):
        return None
    given = os.fspath(options.paths[0])
    return DeltaSource.at(*for_deltalake(given, locations[0], options), secrets_of(given, options))


def require_no_lake_table(store: Store, folders: Iterable[str]) -> set[str]:
    """Raises if a folder is such a table, or lies inside one, as a partition does.

    Credentials may reach a folder and not those above it. Returns the names of those.
    """
    unseen: set[str] = set()
    resolved = {store.path_type(store.identity(own)) for own in set(folders) if "://" not in own}
    above = {str(folder) for own in resolved for folder in (own, *own.parents)} - {"."}

    def check(folder: str, kind: str) -> None:
        marker, advice = _LAKES[kind]
        try:
            if store.holds(folder, marker):
                raise ValueError(
                    f"{store.name(folder)} is {kind} table, whose files also hold deleted and "
                    f"replaced rows. To read its live rows, {advice}."
                )
        except StoreRefusal:
            unseen.add(store.name(folder))

    pairs = list(itertools.product(sorted(above), _LAKES))
    in_parallel(lambda pair: check(*pair), pairs, store.is_remote)
    return unseen
