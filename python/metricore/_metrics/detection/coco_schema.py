"""Quick decoding of well-formed COCO files. Fields that boxes do not need are skipped unread."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from metricore._core.extras import import_extra

if TYPE_CHECKING:
    import msgspec
else:
    msgspec = import_extra("msgspec", "detection", "Reading COCO files")

#: What decoding raises for a file that is not as described here.
MISFITS = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

# Decoding a batch at a time is faster, since its objects stay in cache, in reused memory.
_BATCH_BYTES = 32_768
_BETWEEN_OBJECTS = re.compile(rb"\}\s*,\s*(?=\{)")


class _Entry(msgspec.Struct, gc=False):
    image_id: int | float | str
    category_id: int | float | str
    bbox: tuple[float, float, float, float]


class _Annotation(_Entry, gc=False):
    area: float | None = None
    iscrowd: int | bool | None = None


class _Detection(_Entry, gc=False):
    score: float


class _GroundTruth(msgspec.Struct):
    images: list[Any]
    categories: list[Any]
    annotations: list[_Annotation]


_decode_detections = msgspec.json.Decoder(list[_Detection]).decode


def decode_ground_truth(text: bytes) -> dict[str, Any]:
    return msgspec.structs.asdict(msgspec.json.decode(text, type=_GroundTruth))


def decode_detections(text: bytes) -> Iterator[list[Any]]:
    """The list's entries, in batches.

    A cut inside a string or a nested value leaves a batch that is not JSON. The rest of the list
    is then decoded in one piece.
    """
    start, opening = 0, b""
    while cut := _BETWEEN_OBJECTS.search(text, start + _BATCH_BYTES):
        try:
            batch = _decode_detections(b"".join((opening, text[start : cut.start()], b"}]")))
        except MISFITS:
            break
        yield batch
        start, opening = cut.end(), b"["
    yield _decode_detections(opening + text[start:])
