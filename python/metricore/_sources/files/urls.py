"""From a path or a URL, and the options of `Files`, to a store and a path within it."""

from __future__ import annotations

import os
import urllib.parse
from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow.fs

from metricore._core.extras import import_extra
from metricore._core.inputs.containers import is_a
from metricore._core.keywords import file_option, keyword
from metricore._sources.files.options import Files
from metricore._sources.files.remote import ArrowStore, FsspecStore, RemoteStore
from metricore._sources.files.stores import LOCAL, Store
from metricore._sources.redaction import Url, public_name, without_secrets

_S3, _WEB = ("s3", "s3a"), ("http", "https")
_OF_ARROW = (*_S3, "gs", "gcs", "abfs", "abfss", "hdfs", "viewfs")
#: pyarrow's name for a setting of S3, then deltalake's, then those of s3fs and others.
_S3_SETTINGS = (
    ("access_key", "access_key_id", "key"),
    ("secret_key", "secret_access_key", "secret"),
    ("session_token", "session_token", "token"),
    ("endpoint_override", "endpoint_url", "endpoint"),
    ("region", "region", "region_name"),
    ("anonymous", "skip_signature", "anon"),
)
_IN_ARROW = {name: names[0] for names in _S3_SETTINGS for name in names}
_IN_DELTALAKE = {names[0]: f"aws_{names[1]}" for names in _S3_SETTINGS}


class Location(NamedTuple):
    store: Store
    path: str
    #: What the user gave, without secrets.
    name: str


def locate_all(options: Files) -> list[Location]:
    stores: dict[object, RemoteStore] = {}
    return [_locate(os.fspath(path), options, stores) for path in options.paths]


def _locate(given: str, options: Files, stores: dict[object, RemoteStore]) -> Location:
    """``stores`` has those that `_connect` has given so far."""
    url = Url.parse(given)
    if _is_local(options.filesystem) and (url is None or url.scheme == "file"):
        if url and not url.is_local:
            raise ValueError(
                f"{url.public} names the host {url.host!r}. Pass a plain path, or file:/// and an "
                "absolute one."
            )
        path = url.local_path if url else given
        return Location(LOCAL, os.path.expanduser(path), path)
    key = url and (given if url.is_chain else url._replace(path=""))
    if key not in stores:
        stores[key] = _connect(given, url, options)
        if url and url.is_chain:
            stores[key].archive = url.public.partition("::")[2]
    store = stores[key]
    if url is None:
        path = store.spelled(given) if isinstance(store, FsspecStore) else given
    elif url.scheme in _WEB:  # A web server is asked for the whole URL.
        return Location(store, given, url.public)
    else:
        path = store.root if url.is_chain else store.root + url.path
    return Location(store, path.rstrip("/") or path, public_name(given))


def _is_local(filesystem: Any) -> bool:
    kinds = ("pyarrow.fs", "fsspec.implementations.local")
    return filesystem is None or any(is_a(filesystem, kind, "LocalFileSystem") for kind in kinds)


def _connect(given: str, url: Url | None, options: Files) -> RemoteStore:
    filesystem, settings = options.filesystem, options.storage_options or {}
    secrets, top, root = secrets_of(given, options), "", ""
    if url is not None:
        is_of_arrow = url.scheme in _S3 or (url.scheme in _OF_ARROW and not settings)
        if isinstance(filesystem, pyarrow.fs.FileSystem):
            root = url.host
        elif filesystem is None and is_of_arrow and not url.is_chain:
            with without_secrets(url.public, secrets):
                filesystem, root = _of_arrow(url, settings)
        else:
            filesystem, root = _of_fsspec(given, url, options)
        top = "" if url.is_chain else f"{url.scheme}://{url.host}/"
    store = ArrowStore if isinstance(filesystem, pyarrow.fs.FileSystem) else FsspecStore
    return store(filesystem, secrets, root, top)


def _of_arrow(url: Url, settings: Mapping[str, Any]) -> tuple[Any, str]:
    """The file system, and what its paths have in place of the URL's scheme and host."""
    if settings:
        return pyarrow.fs.S3FileSystem(**_s3_settings(url, settings)), url.host
    # Without the path: Arrow would reject a wildcard or a space in it, and decode Hive's %2F.
    scheme, user = "s3" if url.scheme in _S3 else url.scheme, urllib.parse.quote(url.user, ":%")
    top = f"{scheme}://{user}{'@' * bool(user)}{url.host}{'?' * bool(url.query)}{url.query}"
    filesystem, root = pyarrow.fs.FileSystem.from_uri(top)
    return filesystem, root.rstrip("/")


def _of_fsspec(given: str, url: Url, options: Files) -> tuple[Any, str]:
    fsspec = import_extra("fsspec", "stores", f"Reading {url.public}")
    if url.query and not (url.is_chain or url.scheme in _WEB):
        raise ValueError(
            f"{url.public} has a query, which its file system would take for part of a name. "
            f"Pass those settings as {file_option('storage_options')}."
        )
    with without_secrets(url.public, [url.secrets, options.storage_options]):
        if options.filesystem is None:
            filesystem, path = fsspec.url_to_fs(given, **options.storage_options or {})
        else:
            filesystem, path = options.filesystem, fsspec.core.strip_protocol(given)
    return filesystem, path if url.is_chain else path.rstrip("/").removesuffix(url.path.rstrip("/"))


def secrets_of(given: str, options: Files) -> list[object]:
    url, own = Url.parse(given), getattr(options.filesystem, "storage_options", None)
    return [url and url.secrets, options.storage_options, own]


def _s3_settings(url: Url, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the URL and of ``storage_options``, under pyarrow's names."""
    keys = map(urllib.parse.unquote, filter(None, url.user.split(":", 1)))
    every = dict(zip(("key", "secret"), keys, strict=False))
    every |= dict(urllib.parse.parse_qsl(url.query)) | {**given, **given.get("client_kwargs", {})}
    plain = {name.lower().removeprefix("aws_"): value for name, value in every.items()}
    settings: dict[str, Any] = {
        _IN_ARROW.get(name, name): value
        for name, value in plain.items()
        if name not in ("client_kwargs", "allow_http") and value is not None
    }
    # pyarrow looks there only for a URL, and would send another store's keys to Amazon.
    if endpoint := os.getenv("AWS_ENDPOINT_URL_S3") or os.getenv("AWS_ENDPOINT_URL"):
        settings.setdefault("endpoint_override", endpoint)
    if "anonymous" in settings:
        settings["anonymous"] = str(settings["anonymous"]).lower() in ("true", "1")
    return settings


def for_deltalake(given: str, location: Location, options: Files) -> tuple[str, dict[str, str]]:
    """The table's location and settings. One that got lost would send requests somewhere else."""
    url, settings = Url.parse(given), dict(options.storage_options or {})
    if not location.store.is_remote:
        return location.path, {}
    if url and options.filesystem is None and url.scheme in _S3:
        settings = _s3_settings(url, settings)
        scheme, endpoint = settings.pop("scheme", "https"), settings.get("endpoint_override")
        if settings.keys() <= _IN_DELTALAKE.keys():
            own = {_IN_DELTALAKE[name]: str(value) for name, value in settings.items()}
            if endpoint:
                own["aws_endpoint_url"] = (
                    endpoint if "://" in endpoint else f"{scheme}://{endpoint}"
                )
            if own.get("aws_endpoint_url", "").startswith("http:"):
                own["aws_allow_http"] = "true"
            return f"s3://{urllib.parse.quote(location.path)}", own
    elif url and options.filesystem is None and not (url.query or ":" in url.user):
        return given.removesuffix(url.path) + urllib.parse.quote(url.path), {
            name: str(value) for name, value in settings.items()
        }
    raise ValueError(
        f"{location.name} is a Delta table, and deltalake cannot reach it with this "
        f"{'filesystem' if options.filesystem else 'URL or ' + keyword('storage_options')}. In "
        "Python, pass deltalake.DeltaTable(url, storage_options=...) as data."
    )
