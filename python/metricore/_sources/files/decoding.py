"""A text file as chunks of UTF-8, whatever its compression and encoding."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from metricore._core.extras import import_extra
from metricore._core.keywords import file_option
from metricore._sources.files.stores import REQUEST_BYTES, File
from metricore._sources.redaction import StoreError

CHUNK_BYTES = 1 << 20
LONGEST_LINE = 1 << 20

_CODECS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}

# With more to choose from, such as cp1250 and cp1254, Western files are often misread.
_UNICODE = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_ENCODINGS = (*_UNICODE, "cp1252", "cp1251", "gb18030", "cp932", "cp949", "big5hkscs")

_SPACE_UNLESS_IN_WORD = b" " * 0x40 + bytes(range(0x40, 0x100))
_WIDE_START = re.compile(rb"\xff\xfe|\xfe\xff|[^\r\n]{0,64}\0")
_ASCII_WORDS_SAMPLED = 6


class TextChunk(NamedTuple):
    text: bytes
    stored_bytes: int  # The bytes that it took on disk, before decompression.


class Head(NamedTuple):
    text: bytes
    stored_bytes: int
    is_whole: bool


class Text:
    """A text file. Its encoding is detected at the first non-ASCII bytes, however late."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file = file
        self.encoding = encoding

    def chunks(self) -> Iterator[TextChunk]:
        decoder, offset = None, 0
        for raw, stored_bytes in self._raw_chunks():
            is_wide = offset == 0 and _WIDE_START.match(raw)
            if self.encoding is None and (is_wide or not raw.isascii()):
                self.encoding = _detect(raw if is_wide else _words(raw))
            text, is_ready = raw, self.encoding == "utf-8" and decoder is None and _is_utf8(raw)
            if self.encoding is not None and not is_ready:
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                try:
                    text = decoder.decode(raw, final=not raw).encode()
                except UnicodeError as error:
                    before = raw[: getattr(error, "start", 0)].decode(self.encoding, "ignore")
                    raise ValueError(
                        f"{self.place(offset, before.encode())} is not valid {self.encoding}. "
                        f"Set {file_option('encoding')}, or save the file as UTF-8."
                    ) from None
            text = text if offset else text.removeprefix(codecs.BOM_UTF8)
            offset += len(text)
            yield TextChunk(text, stored_bytes)

    def head(self) -> Head:
        """More text than a line may have, or all of it."""
        text, stored_bytes = b"", 0
        for chunk in self.chunks():
            text, stored_bytes = text + chunk.text, stored_bytes + chunk.stored_bytes
            if len(text) > LONGEST_LINE:
                return Head(text, stored_bytes, is_whole=False)
        return Head(text, stored_bytes, is_whole=True)

    @property
    def is_unicode(self) -> bool:
        return self.encoding is None or self.encoding in _UNICODE

    def place(self, offset: int, then: bytes = b"") -> str:
        """The line, as in "Line 12 of loans.csv", after ``offset`` bytes of UTF-8 plus ``then``."""
        line, last, chunks = 1, b"", self.chunks()
        while offset > 0 and (chunk := next(chunks, None)):
            text = chunk.text[:offset]
            line += count_lines(last + text) - count_lines(last)
            offset, last = offset - len(text), text[-1:]
        line += count_lines(last + then) - count_lines(last)
        return f"Line {line:,} of {self.file.name}"

    def _raw_chunks(self) -> Iterator[tuple[bytes, int]]:
        """Chunks with their sizes on disk. No chunk splits a character; the last is empty."""
        try:
            with self.file.open() as stored:
                if self.file.is_remote:
                    stored = pa.PythonFile(io.BufferedReader(stored, REQUEST_BYTES), "r")
                start, position = stored.read(8), stored.seek(0)
                codec = next((c for magic, c in _CODECS.items() if start.startswith(magic)), None)
                stream = pa.CompressedInputStream(stored, codec) if codec else stored
                while True:
                    parts = [stream.read(CHUNK_BYTES)]
                    while not parts[-1][-4:].isascii() and len(parts) < 1 << 18:
                        parts.append(stream.read(4))
                    yield b"".join(parts), stored.tell() - position
                    position = stored.tell()
                    if not parts[0]:
                        return
        except OSError as error:
            if isinstance(error, StoreError) or error.errno:
                raise
            raise ValueError(f"{self.file.name} is cut or damaged: {error}") from None


def count_lines(text: bytes) -> int:
    """NumPy counts many times faster than bytes do, and without the GIL."""
    codes = np.frombuffer(text, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in text:
        ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
        ends[-1] |= codes[-1] == ord("\r")
    return int(np.count_nonzero(ends))


def _is_utf8(text: bytes) -> bool:
    """Arrow checks it without a copy, and without the GIL."""
    offsets = pa.py_buffer(np.array([0, len(text)], np.int64))
    try:
        pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(text)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _detect(sample: bytes) -> str:
    chardet = import_extra("chardet", "files", "Reading text")
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    return str(found["encoding"] or "utf-8")  # None is for binary data, which is rejected later.


def _words(raw: bytes) -> bytes:
    """The distinct words. The detector expects prose: numbers and repeats would drown names."""
    words = dict.fromkeys(raw.translate(_SPACE_UNLESS_IN_WORD).split())
    plain = [word for word in words if word.isascii()][:_ASCII_WORDS_SAMPLED]
    return b" ".join(plain + [word for word in words if not word.isascii()])
