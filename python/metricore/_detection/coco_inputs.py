"""From COCO's JSON, loaded or in files, to the core's tables.

A file that the quick decoder rejects is loaded by ``json``, which also takes NaN, so that one set
of checks names the entry at fault for files and for loaded data alike.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from metricore._metricore import detection as _core

_SHORTEST_DETECTION = '{"image_id":1,"category_id":1,"bbox":[0,0,1,1],"score":1}'


class GroundTruth(NamedTuple):
    truths: _core.Truths
    #: From ids to codes, in the order of the ids.
    images: dict[Any, int]
    classes: dict[Any, int]
    class_names: list[str]


def read_ground_truth(source: Any) -> GroundTruth:
    if isinstance(source, str | os.PathLike):
        from metricore._detection import coco_schema

        text = Path(source).read_bytes()
        try:
            source = coco_schema.decode_ground_truth(text)
        except coco_schema.MISFITS:
            source = _load(text, source)
    images = _codes_of_ids(_list_in(source, "images"), "images")
    categories = _list_in(source, "categories")
    classes = _codes_of_ids(categories, "categories")
    names = {entry["id"]: entry.get("name") for entry in categories}
    truths = _core.Truths.from_coco([_list_in(source, "annotations")], images, classes)
    return GroundTruth(truths, images, classes, [str(names[id_] or id_) for id_ in classes])


def read_detections(source: Any, truth: GroundTruth) -> _core.Detections:
    if isinstance(source, str | os.PathLike):
        from metricore._detection import coco_schema

        text = Path(source).read_bytes()
        with contextlib.suppress(*coco_schema.MISFITS):
            batches = coco_schema.decode_detections(text)
            at_most = len(text) // len(_SHORTEST_DETECTION)
            return _core.Detections.from_coco(batches, at_most, truth.images, truth.classes)
        source = _load(text, source)
    entries = source.get("annotations") if isinstance(source, Mapping) else source
    if not isinstance(entries, list | tuple):
        raise ValueError(
            f"detections is {reprlib.repr(source)}. "
            "Pass a list of entries with an image_id, a category_id, a bbox and a score."
        )
    return _core.Detections.from_coco([entries], len(entries), truth.images, truth.classes)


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


def _codes_of_ids(entries: list[Any] | tuple[Any, ...], name: str) -> dict[Any, int]:
    ids = {_id_of(entry, index, name) for index, entry in enumerate(entries)}
    in_order = sorted(ids, key=lambda id_: (isinstance(id_, str), id_))
    return {id_: code for code, id_ in enumerate(in_order)}


def _id_of(entry: Any, index: int, name: str) -> int | float | str:
    id_ = entry.get("id") if isinstance(entry, dict) else None
    if isinstance(id_, int | str):
        return id_
    if isinstance(id_, np.integer | np.floating | float) and math.isfinite(id_):
        return int(id_) if id_ == int(id_) else float(id_)
    raise ValueError(
        f"Entry {index} of the {name} has no usable 'id': {reprlib.repr(entry)}. "
        "Give it a number or a string."
    )
