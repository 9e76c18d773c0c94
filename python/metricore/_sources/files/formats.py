"""Which files are data and which reader they need, by their contents rather than their names."""

from __future__ import annotations

import contextlib
import os
import re

from metricore._core.inputs.versions import unchanged
from metricore._sources.files.options import Files
from metricore._sources.files.paths import File, FileListing, no_data_in
from metricore._sources.files.readers import ArrowFile, ParquetFile, TypedFile
from metricore._sources.files.sheet import open_sheet
from metricore._sources.files.source import FileSource, matching
from metricore._sources.files.text import TextSource
from metricore._sources.files.typed import TypedSource

_TYPED: dict[bytes, type[ParquetFile | ArrowFile]] = {
    b"PAR1": ParquetFile,
    b"ARROW1\0": ArrowFile,
    b"\xff\xff\xff\xff": ArrowFile,
}
_UNSUPPORTED = {
    b"PK\x03\x04": "a workbook or a zip archive. Save the sheet as CSV, or unpack the archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"FEA1": "in Feather's first format. Save it again as Feather or Parquet",
    b"ORC\n": "in the ORC format. Save it again as Parquet",
    b"Obj\x01": "in the Avro format. Save it again as Parquet",
    b'{"': "JSON. Save it again as Parquet or CSV",
}

# Which names in a folder are data. Hive and Trino give their parts numbers and no suffix.
_PACKED = r"(\.(gz|gzip|bz2|zst|zstd|xz|zip|lz4|snappy|br|deflate|\d+))?"
_TABLE = r"parquet|parq|pq|arrows?|feather|ipc|[ctp]sv|xlsx?|orc|avro|jsonl|ndjson"
_IS_DATA = re.compile(rf"(.*\.({_TABLE})|[\d_]+|[^.]*\d{{4}}[^.]*|part-\d.*\.json){_PACKED}", re.I)
_MAY_BE_CSV = re.compile(rf"(.*\.(txt|text|tab|dat|data|out)|[^.]*){_PACKED}", re.I)
_IS_LEFTOVER = re.compile(
    r"~.*|.*(~|\.(bak|backup|old|orig|tmp|temp|part|partial|inprogress|crdownload|_copying_))", re.I
)

_MOST_NAMED = 5


def open_files(options: Files) -> FileSource:
    listing = FileListing(options.paths)
    with unchanged([file.version for file in listing.files]):
        chosen = set(filter(_is_data, listing.files))
        source = _open(listing, chosen, options) if chosen else None
        others = [file for file in listing.files if file not in chosen]
        if more := _like_tables(others, source.names if source else None, options):
            chosen.update(more)
            source = _open(listing, chosen, options)
    if source is None:
        raise no_data_in(os.fspath(options.paths[0]))
    if left_out := [f.name for f in others if f.size and f not in chosen] + sorted(listing.hidden):
        rest = f" and {len(left_out) - _MOST_NAMED:,} more" if left_out[_MOST_NAMED:] else ""
        source.note(
            f"Left out, as no part of the table: {', '.join(left_out[:_MOST_NAMED])}{rest}."
        )
    return source


def _open(listing: FileListing, chosen: set[File], options: Files) -> FileSource:
    files = [file for file in listing.files if file in chosen]
    parts = {file: _open_typed(file) for file in files}
    typed = [part for part in parts.values() if part is not None]
    if not typed:
        return TextSource(files, options)
    # A writer without rows may leave an empty part. An empty file with a suffix was truncated.
    for file, part in parts.items():
        if part is None and (file.size or os.path.splitext(file.path)[1]):
            raise ValueError(
                f"data mixes {typed[0].file.name} with {file.name}, which is not "
                "Parquet or Arrow. Pick one format with a glob, such as '*.parquet'."
            )
    return TypedSource(typed, options)


def _open_typed(file: File) -> TypedFile | None:
    start = _first_bytes(file)
    for magic, what in _UNSUPPORTED.items():
        if start.startswith(magic):
            advice = " To leave it out, pick the files with a glob." * file.is_from_folder
            raise ValueError(f"{file.name} is {what}.{advice}")
    return next((read(file) for magic, read in _TYPED.items() if start.startswith(magic)), None)


def _first_bytes(file: File) -> bytes:
    with open(file.path, "rb") as stream:
        return stream.read(8)


def _is_data(file: File) -> bool:
    name = os.path.basename(file.path)
    if not file.is_from_folder:
        return True
    if _IS_LEFTOVER.fullmatch(name) or not os.path.isfile(file.path):
        return False
    return bool(_IS_DATA.fullmatch(name)) or _first_bytes(file).startswith(tuple(_TYPED))


def _like_tables(files: list[File], names: list[str] | None, options: Files) -> list[File]:
    """Text files whose header shares columns with ``names`` (by default, the largest file's)."""
    found = []
    for file in sorted(files, key=lambda file: -file.size):
        if file.size and _MAY_BE_CSV.fullmatch(os.path.basename(file.path)):
            with contextlib.suppress(ValueError):  # It is no table, but a README, say.
                sheet = open_sheet(file, options)
                own = [name for name in sheet.layout.names if name] if sheet else []
                names = own if names is None and len(own) > 1 else names
                shared = sum(bool(matching(name, names or [])) for name in own)
                found += [file] if 2 * shared > len(own) or shared > 1 else []
    return found
