"""Which reader the files need, by their first bytes rather than by their names."""

from __future__ import annotations

from metricore._files.options import Files
from metricore._files.paths import File, find_files
from metricore._files.source import Source
from metricore._files.text import TextSource
from metricore._files.typed import ArrowFile, ParquetFile, TypedFile, TypedSource

_TYPED: dict[bytes, type[ParquetFile | ArrowFile]] = {
    b"PAR1": ParquetFile,
    b"ARROW1\0": ArrowFile,
    b"\xff\xff\xff\xff": ArrowFile,
}
_REFUSED = {
    b"PK\x03\x04": "a workbook or a zip archive. Save the sheet as CSV, or unpack the archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"FEA1": "in Feather's first format. Save it again as Feather or Parquet",
}


def open_files(options: Files) -> Source:
    files = find_files(options.paths)
    parts = [_open_typed(file) for file in files]
    typed = [part for part in parts if part is not None]
    if not typed:
        return TextSource(files, options)
    if len(typed) < len(files):
        raise ValueError(
            f"data mixes {typed[0].file.name} with {files[parts.index(None)].name}, which is not "
            "Parquet or Arrow. Pick one format with a glob, such as '*.parquet'."
        )
    return TypedSource(typed, options)


def _open_typed(file: File) -> TypedFile | None:
    with open(file.path, "rb") as stream:
        start = stream.read(8)
    for magic, what in _REFUSED.items():
        if start.startswith(magic):
            raise ValueError(f"{file.name} is {what}.")
    return next((read(file) for magic, read in _TYPED.items() if start.startswith(magic)), None)
