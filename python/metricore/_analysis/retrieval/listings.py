"""Qrels and runs as the core reads them, from text, JSON or dicts."""

from __future__ import annotations

import gzip
import os
import zlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from metricore._analysis.retrieval.json_listings import is_json, read_json
from metricore._core.errors import raise_bad_parameter, require_no_url
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.versions import reading
from metricore._core.output.text import printable
from metricore._metricore import ranking as core

PathOrMapping: TypeAlias = "str | os.PathLike[str] | Mapping[Any, Mapping[Any, float]]"

_GZIP_MARK = b"\x1f\x8b"
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def read_listing(source: PathOrMapping, role: str) -> core.Listing:
    listing: core.Listing
    if isinstance(source, Mapping):
        name, listing = role, core.DictListing(dict(source), role)
    elif isinstance(source, str | os.PathLike):
        require_no_url(source, role)
        name = printable(os.fspath(source))
        if is_json(text := _read(source, name)):
            listing = core.DictListing(read_json(text, name), name)
        else:
            listing = core.TrecFile(text, name, role == "run")
    else:
        raise_bad_parameter(role, type(source), "a path, or a dict of dicts")
    if len(listing) == 0:
        raise ValueError(f"{name} is empty. It needs at least one document of one query.")
    return listing


def _read(path: str | os.PathLike[str], name: str) -> Array:
    with reading(path, name) as file:
        mark = file.peek(2)[:2]
        if mark in _UTF16_MARKS:
            raise ValueError(f"{name} is in UTF-16. Save it as UTF-8.")
        if mark == _GZIP_MARK:
            try:
                return np.frombuffer(gzip.GzipFile(fileobj=file).read(), np.uint8)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise ValueError(
                    f"{name} is a damaged gzip file. Fetch or write it again."
                ) from error
        # NumPy asks for huge pages, which are far quicker to fill than those of a bytes object.
        text = np.empty(os.fstat(file.fileno()).st_size, np.uint8)
        text = text[: file.readinto(text.data)]
        rest = file.read()  # A pipe has no size.
        return np.append(text, np.frombuffer(rest, np.uint8)) if rest else text
