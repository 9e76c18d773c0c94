"""A text file as chunks of UTF-8, whatever its compression and encoding."""

from __future__ import annotations

import codecs
import json
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from metricore._extras import import_extra
from metricore._files.paths import File

CHUNK_BYTES = 1 << 20

_CODECS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}

# The strictest first: almost any bytes are valid Windows-1252.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]


class Chunk(NamedTuple):
    text: bytes
    stored_bytes: int  # What it took of the file on disk.


class Text:
    """The encoding is found at the first bytes that are not ASCII, however late they come."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file = file
        self.encoding = encoding

    def chunks(self) -> Iterator[Chunk]:
        decoder, offset = None, 0
        for raw, stored_bytes in self._raw_chunks():
            if self.encoding is None and offset == 0:
                self.encoding = _unmarked_wide_encoding(raw)
            text, is_open = raw, self.encoding is None or _extends_ascii(self.encoding)
            if not (is_open and raw.isascii()):
                self.encoding = self.encoding or _detect(raw)
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                is_open = _extends_ascii(self.encoding)
                try:
                    text = decoder.decode(raw, final=is_open or not raw).encode()
                except UnicodeError as error:
                    before = raw[: getattr(error, "start", 0)].decode(self.encoding, "ignore")
                    raise ValueError(
                        f"{self.place(offset, before.encode())} is not valid {self.encoding}. "
                        "Set encoding in mc.Files, or save the file as UTF-8."
                    ) from None
            text = text if offset else text.removeprefix(codecs.BOM_UTF8)
            offset += len(text)
            yield Chunk(text, stored_bytes)

    def place(self, offset: int, then: bytes = b"") -> str:
        """As in "Line 12 of loans.csv": where ``offset`` bytes of UTF-8 and ``then`` end."""
        line, last, chunks = 1, b"", self.chunks()
        while offset > 0 and (chunk := next(chunks, None)):
            text = chunk.text[:offset]
            line += count_lines(last + text) - count_lines(last)
            offset, last = offset - len(text), text[-1:]
        line += count_lines(last + then) - count_lines(last)
        return f"Line {line:,} of {self.file.name}"

    def _raw_chunks(self) -> Iterator[tuple[bytes, int]]:
        """None ends within a character. The last is empty."""
        with pa.OSFile(self.file.path) as stored:
            start, position = stored.read(8), stored.seek(0)
            codec = next((c for magic, c in _CODECS.items() if start.startswith(magic)), None)
            stream = pa.CompressedInputStream(stored, codec) if codec else stored
            while True:
                try:
                    parts = [stream.read(CHUNK_BYTES)]
                    while not parts[-1][-4:].isascii() and len(parts) < 1 << 18:
                        parts.append(stream.read(4))
                except OSError as error:
                    raise ValueError(f"{self.file.name} is cut or damaged: {error}") from None
                yield b"".join(parts), stored.tell() - position
                position = stored.tell()
                if not parts[0]:
                    return


def count_lines(text: bytes) -> int:
    """NumPy counts many times faster than bytes do, and without the GIL."""
    codes = np.frombuffer(text, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in text:
        ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
        ends[-1] |= codes[-1] == ord("\r")
    return int(np.count_nonzero(ends))


def _detect(raw: bytes) -> str:
    """UTF-8 where nothing fits, so that decoding names the line at fault."""
    matches = import_extra("charset_normalizer", "files", "Reading text").from_bytes(
        raw, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    return str(min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8"))


def _unmarked_wide_encoding(start: bytes) -> str | None:
    """Without a byte order mark, UTF-16 and UTF-32 show in the NULs of the first character."""
    found = json.detect_encoding(start)
    return found if found.endswith(("-le", "-be")) else None


def _extends_ascii(encoding: str) -> bool:
    """Whether ASCII needs no decoding. Other encodings may have a state or wider characters."""
    return codecs.lookup(encoding).name in ("utf-8", "cp1252")
