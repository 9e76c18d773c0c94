"""From COCO's JSON, loaded or in files, to the core's tables.

A file that the quick decoder rejects is loaded by ``json``, which also takes NaN, so that one set
of checks names the entry at fault for files and for loaded data alike.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from metricore._core.errors import require_no_url
from metricore._core.inputs.versions import reading
from metricore._metricore import detection as _core
from metricore._metrics.detection.coco_ids import (
    CATEGORIES,
    IMAGES,
    IdTable,
    codes_by_name,
    own_table,
)
from metricore._metrics.detection.formats import BOX_FORMATS

_SHORTEST_DETECTION = '{"image_id":1,"category_id":1,"bbox":[0,0,1,1],"score":1}'

# The quick decoder skips names, so the file's start is searched for them before it is used.
_NAME_KEY = re.compile(f'"({IMAGES.detection_name}|{CATEGORIES.detection_name})"'.encode())
_FIRST_ENTRY_BYTES = 65_536


class GroundTruth(NamedTuple):
    truths: _core.Truths
    images: IdTable
    classes: IdTable


def read_ground_truth(source: Any) -> GroundTruth:
    if isinstance(source, str | os.PathLike):
        from metricore._metrics.detection import coco_schema

        text = _read(source)
        try:
            source = coco_schema.decode_ground_truth(text)
        except coco_schema.MISFITS:
            source = _load(text, source)
    images, classes = (
        IdTable(_list_in(source, kind.table), kind, "ground_truth") for kind in (IMAGES, CATEGORIES)
    )
    truths = _core.Truths.from_coco([_list_in(source, "annotations")], images.codes, classes.codes)
    return GroundTruth(truths, images, classes)


def read_detections(
    source: Any, truth: GroundTruth, box_format: str, by_name: bool
) -> _core.Detections:
    layout = BOX_FORMATS.index(box_format)
    images: Mapping[Any, int | str] = truth.images.codes
    classes: Mapping[Any, int | str] = truth.classes.codes
    if isinstance(source, str | os.PathLike):
        from metricore._metrics.detection import coco_schema

        text = _read(source)
        if not (by_name and _NAME_KEY.search(text, 0, _FIRST_ENTRY_BYTES)):
            with contextlib.suppress(*coco_schema.MISFITS):
                batches = coco_schema.decode_detections(text)
                at_most = len(text) // len(_SHORTEST_DETECTION)
                return _core.Detections.from_coco(batches, at_most, images, classes, layout)
        source = _load(text, source)
    entries = source.get("annotations") if isinstance(source, Mapping) else source
    if not isinstance(entries, list | tuple):
        raise ValueError(
            f"detections is {reprlib.repr(source)}. "
            "Pass a list of entries with an image_id, a category_id, a bbox and a score."
        )
    if by_name:
        images = codes_by_name(own_table(source, entries, IMAGES), truth.images)
        classes = codes_by_name(own_table(source, entries, CATEGORIES), truth.classes)
    return _core.Detections.from_coco([entries], len(entries), images, classes, layout)


def _read(path: str | os.PathLike[str]) -> bytes:
    require_no_url(path, "The path of a COCO file")
    with reading(path, os.fspath(path)) as file:
        return file.read()


def _load(text: bytes, path: str | os.PathLike[str]) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{os.fspath(path)!r} is not readable as JSON ({error}). Pass one JSON value in UTF-8."
        ) from None


def _list_in(ground_truth: Any, key: str) -> list[Any] | tuple[Any, ...]:
    entries = ground_truth.get(key) if isinstance(ground_truth, Mapping) else None
    if not isinstance(entries, list | tuple):
        raise ValueError(
            f"ground_truth has no list of {key}. As the first argument, pass COCO's object "
            "with 'images', 'categories' and 'annotations'."
        )
    return entries
