"""Which files are data and which reader they need, by their contents rather than their names."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
from typing import Any

from metricore._core.inputs.versions import unchanged
from metricore._sources.files.decoding import Text
from metricore._sources.files.json_lines import JsonLines
from metricore._sources.files.json_source import JsonSource
from metricore._sources.files.options import Files
from metricore._sources.files.paths import FileListing, no_data_in
from metricore._sources.files.readers import ArrowFile, ParquetFile
from metricore._sources.files.sheet import open_sheet
from metricore._sources.files.source import FileSource, matching
from metricore._sources.files.stores import SMALL_BYTES, File, Versions, map_files
from metricore._sources.files.text import SheetSource
from metricore._sources.files.typed import TypedSource
from metricore._sources.files.urls import Location
from metricore._sources.files.workbook import WorkbookSource, open_workbook

_TYPED: dict[bytes, type[ParquetFile | ArrowFile]] = {
    b"PAR1": ParquetFile,
    b"ARROW1\0": ArrowFile,
    b"\xff\xff\xff\xff": ArrowFile,
}
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as xlsx, without a password",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"FEA1": "in Feather's first format. Save it again as Feather or Parquet",
    b"ORC\n": "in the ORC format. Save it again as Parquet",
    b"Obj\x01": "in the Avro format. Save it again as Parquet",
}
_ZIP = b"PK\x03\x04"
# A comment above the objects is not JSON, but the error should say so, and not speak of CSV.
_JSON_OBJECT = re.compile(rb'\s*(?:[#/`][^\n]*\n\s*)*+\{\s*["}]')
_JSON_ARRAY = re.compile(rb'\s*\[\s*\{\s*"')
_TYPED_FORMAT, _JSON_FORMAT = "Parquet or Arrow", "JSON Lines"
_TEXT_SOURCES: dict[str, type[SheetSource | JsonSource]] = {
    "CSV": SheetSource,
    "xlsx": WorkbookSource,
    _JSON_FORMAT: JsonSource,
}

# Which names in a folder are data. Hive and Trino give their parts numbers and no suffix.
_PACKED = r"(\.(gz|gzip|bz2|zst|zstd|xz|zip|lz4|snappy|br|deflate|\d+))?"
_TABLE = r"parquet|parq|pq|arrows?|feather|ipc|[ctp]sv|xlsx?|orc|avro|jsonl|ndjson"
_IS_DATA = re.compile(rf"(.*\.({_TABLE})|[\d_]+|[^.]*\d{{4}}[^.]*|part-\d.*\.json){_PACKED}", re.I)
_MAY_BE_TEXT = re.compile(rf"(.*\.(txt|text|tab|dat|data|out)|[^.]*){_PACKED}", re.I)
_IS_LEFTOVER = re.compile(
    r"~.*|.*(~|\.(bak|backup|old|orig|tmp|temp|part|partial|inprogress|crdownload|_copying_))", re.I
)

_MOST_NAMED = 5


def open_files(locations: list[Location], options: Files) -> FileSource:
    listing = FileListing(locations)
    with unchanged([Versions(listing.files)], is_last_read=False):
        chosen = set(itertools.compress(listing.files, map_files(_is_data, listing.files)))
        source = _open(listing, chosen, options) if chosen else None
        others = [file for file in listing.files if file not in chosen]
        if more := _like_tables(others, source, options):
            chosen.update(more)
            source = _open(listing, chosen, options)
    if source is None:
        raise no_data_in(locations[0].name)
    if left_out := [f.name for f in others if f.size and f not in chosen] + sorted(listing.hidden):
        rest = f" and {len(left_out) - _MOST_NAMED:,} more" if left_out[_MOST_NAMED:] else ""
        source.note(
            f"Left out, as no part of the table: {', '.join(left_out[:_MOST_NAMED])}{rest}."
        )
    if listing.unseen:
        source.note(
            f"The store refuses a look into {max(listing.unseen)}. If the files are part of a "
            "Delta, Iceberg or Hudi table, they also hold its deleted and replaced rows."
        )
    return source


def _open(listing: FileListing, chosen: set[File], options: Files) -> FileSource:
    files = [file for file in listing.files if file in chosen]
    opened = dict(zip(files, map_files(lambda f: _open_part(f, options), files), strict=True))
    parts = [part for _, part in opened.values() if part is not None]
    if not parts:
        raise ValueError(f"{files[0].name} is empty.")
    formats = {opened[part.file][0]: part.file for part in reversed(parts)}
    own = _TYPED_FORMAT if _TYPED_FORMAT in formats else opened[parts[0].file][0]
    # A writer without rows may leave an empty part. An empty Parquet file was truncated.
    for file, (other, part) in opened.items():
        is_cut = own == _TYPED_FORMAT and (file.size or os.path.splitext(file.name)[1])
        if other != own and (part is not None or is_cut):
            raise ValueError(
                f"data mixes {formats[own].name} ({own}) with {file.name} "
                f"({other if part else 'empty'}). Pick one format with a glob, such as '*.parquet'."
            )
    if own == _TYPED_FORMAT:
        return TypedSource(parts, options)
    empty = [file for file, (_, part) in opened.items() if part is None]
    return _TEXT_SOURCES[own](parts, empty, options)


def _open_part(file: File, options: Files) -> tuple[str, Any]:
    """The file's format, and its reader unless it is empty."""
    with contextlib.closing(file.fetch(SMALL_BYTES)):
        start = file.first_bytes()
        for magic, what in _UNSUPPORTED.items():
            if start.startswith(magic):
                advice = " To leave it out, pick the files with a glob." * file.is_from_folder
                raise ValueError(f"{file.name} is {what}.{advice}")
        for magic, read in _TYPED.items():
            if start.startswith(magic):
                return _TYPED_FORMAT, read(file)
        if start.startswith(_ZIP):
            return "xlsx", open_workbook(file, options)
        text = Text(file, options.encoding)
        head = text.head()
        if _JSON_ARRAY.match(head.text):
            raise ValueError(
                f"{file.name} is one JSON array. Save it as JSON Lines, with an object on each "
                "line, as pandas does with to_json(orient='records', lines=True)."
            )
        if _JSON_OBJECT.match(head.text):
            return _JSON_FORMAT, JsonLines(text, options.decimal)
        return "CSV", open_sheet(text, options, head)


def _is_data(file: File) -> bool:
    name = os.path.basename(file.name)
    if not file.is_from_folder:
        return True
    if _IS_LEFTOVER.fullmatch(name) or not file.store.is_file(file.path):
        return False
    return bool(_IS_DATA.fullmatch(name)) or file.first_bytes().startswith(tuple(_TYPED))


def _like_tables(files: list[File], source: FileSource | None, options: Files) -> list[File]:
    """Text files whose header shares columns with the source, or else with the largest file."""
    names = source.names if source else None

    def header(file: File) -> list[str]:
        with contextlib.suppress(ValueError):  # It is no table, but a README, say.
            part = _open_part(file, options)[1]
            # Beside another format, JSON is a summary or a manifest.
            is_aside = isinstance(part, JsonLines) and source and not isinstance(source, JsonSource)
            if part and not is_aside:
                return [name for name in part.names if name]
        return []

    files = [f for f in files if f.size and _MAY_BE_TEXT.fullmatch(os.path.basename(f.name))]
    files.sort(key=lambda file: -file.size)
    found = []
    for file, own in zip(files, map_files(header, files), strict=True):
        names = own if names is None and len(own) > 1 else names
        shared = sum(bool(matching(name, names or [])) for name in own)
        found += [file] if 2 * shared > len(own) or shared > 1 else []
    return found
