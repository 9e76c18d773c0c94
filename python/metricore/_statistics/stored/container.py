"""The file that holds a state: arrays, a manifest in JSON, and a checksum of both.

docs/reference/stored-form.md has the layout. Nothing in a file is trusted: not its sizes, nor its
types.
"""

from __future__ import annotations

import hashlib
import json
import math
import os
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO, NoReturn

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._statistics.stored.form import DamagedStateError, Pieces, Stored, require_stored

VERSION = 4

# As in PNG, the first byte and the line end show whether the file was ever handled as text.
_MAGIC = b"\x89MCACC\r\n"
_HEAD = struct.Struct("<8sQ")  # The magic and the version.
_LENGTH = struct.Struct("<Q")  # The manifest's length in bytes.
_SEAL = struct.Struct("<32s8s")  # The SHA-256 of all that comes before, and the magic.

_BLOCK_BYTES = 1 << 20
_MOST_AXES = 8
_CODES = ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
_DTYPES = {np.dtype(code).name: np.dtype(code) for code in _CODES}


def write(file: BinaryIO, stored: Stored) -> None:
    """Writes in one pass, without seeking."""
    digest = hashlib.sha256()

    def put(data: Any) -> None:
        digest.update(data)
        file.write(data)

    put(_HEAD.pack(_MAGIC, VERSION))
    listed = []
    for name, array in stored.arrays.items():
        dtype, entries = _DTYPES[np.dtype(array.dtype).name], 0
        for part in array.parts if isinstance(array, Pieces) else (array,):
            flat = np.ascontiguousarray(part, dtype.newbyteorder("<")).reshape(-1)
            put(flat.view(np.uint8).data)
            entries += len(flat)
        shape = (entries,) if isinstance(array, Pieces) else array.shape
        listed.append({"name": name, "type": dtype.name, "shape": shape})
    manifest = json.dumps({"arrays": listed, **stored.fields}, allow_nan=False).encode()
    put(manifest)
    put(_LENGTH.pack(len(manifest)))
    file.write(_SEAL.pack(digest.digest(), _MAGIC))


class ArrayInFile:
    def __init__(self, file: BinaryIO, offset: int, dtype: np.dtype[Any], shape: list[int]) -> None:
        self._file, self._offset, self.dtype, self.shape = file, offset, dtype, tuple(shape)
        self.size = math.prod(shape)

    def read(self) -> Array:
        return self._entries(0, self.size).reshape(self.shape)

    def pieces(self, length: int) -> Iterator[Array]:
        for start in range(0, self.size, length):
            yield self._entries(start, min(length, self.size - start))

    def _entries(self, start: int, count: int) -> Array:
        raw = np.empty(count * self.dtype.itemsize, np.uint8)
        self._file.seek(self._offset + start * self.dtype.itemsize)
        require_stored(self._file.readinto(raw.data) == len(raw), "it shrank while it was read")  # type: ignore[attr-defined]
        if self.dtype.kind == "b":
            require_stored(raw.max(initial=0) <= 1, "a flag is neither 0 nor 1")
        return raw.view(self.dtype.newbyteorder("<")).astype(self.dtype, copy=False)


def read(file: BinaryIO, name: str) -> tuple[dict[str, Any], dict[str, ArrayInFile]]:
    """The manifest and the arrays of a whole and unchanged file. ``name`` is for messages."""
    size = file.seek(0, os.SEEK_END)
    _check_ends(file, size, name)
    _check_digest(file, size)
    end = size - _SEAL.size - _LENGTH.size
    (length,) = _LENGTH.unpack(_bytes_at(file, end, _LENGTH.size))
    require_stored(length <= end - _HEAD.size, "its manifest is longer than the file")
    try:
        text = _bytes_at(file, end - length, length).decode()
        manifest = json.loads(text, parse_constant=_raise_for_constant)
    except (ValueError, RecursionError) as error:
        raise DamagedStateError("its manifest is no JSON") from error
    require_stored(isinstance(manifest, dict), "its manifest is no object")
    return manifest, _arrays(file, manifest.get("arrays"), end - length)


def _check_ends(file: BinaryIO, size: int, name: str) -> None:
    head = _bytes_at(file, 0, _HEAD.size)
    if not _MAGIC.startswith(head[: len(_MAGIC)]):
        raise ValueError(
            f"{name} is not a saved Accumulator, or its start is damaged. Pass a file that "
            "Accumulator.save wrote."
        )
    if len(head) == _HEAD.size:
        version = _HEAD.unpack(head)[1]
        require_stored(version > 0, "its version is 0")
        if version > VERSION:
            raise ValueError(
                f"{name} has version {version} of the format, which is newer than the version "
                f"{VERSION} that this release reads. Upgrade metricore."
            )
    is_long_enough = size >= _HEAD.size + _LENGTH.size + _SEAL.size
    if not is_long_enough or _bytes_at(file, size - len(_MAGIC), len(_MAGIC)) != _MAGIC:
        raise ValueError(
            f"{name} is cut short, or its end is damaged: it has {size:,} bytes and no end mark. "
            "Copy it again, or load an earlier file."
        )


def _check_digest(file: BinaryIO, size: int) -> None:
    digest, end = hashlib.sha256(), size - _SEAL.size
    for start in range(0, end, _BLOCK_BYTES):
        digest.update(_bytes_at(file, start, min(_BLOCK_BYTES, end - start)))
    is_same = _bytes_at(file, end, digest.digest_size) == digest.digest()
    require_stored(is_same, "its checksum does not match")


def _arrays(file: BinaryIO, listed: Any, end: int) -> dict[str, ArrayInFile]:
    """The listed arrays. They must follow each other without gaps, so none exceeds the file."""
    arrays, offset = {}, _HEAD.size
    try:
        for item in listed:
            name, dtype, shape = item["name"], _DTYPES[item["type"]], item["shape"]
            require_stored(type(name) is str and name not in arrays, "an array has a bad name")
            are_lengths = all(type(length) is int and 0 <= length <= end for length in shape)
            require_stored(are_lengths and len(shape) <= _MOST_AXES, "an array has a bad shape")
            arrays[name] = ArrayInFile(file, offset, dtype, shape)
            offset += arrays[name].size * dtype.itemsize
    except (LookupError, TypeError) as error:
        raise DamagedStateError("its list of arrays is unreadable") from error
    require_stored(offset == end, "its arrays do not fill their space")
    return arrays


def _bytes_at(file: BinaryIO, offset: int, count: int) -> bytes:
    file.seek(offset)
    return file.read(count)


def _raise_for_constant(name: str) -> NoReturn:
    raise ValueError(name)
