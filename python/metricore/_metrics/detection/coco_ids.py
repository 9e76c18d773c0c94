"""Maps the ids that detections use to the ground truth's images and categories.

Two exports of one data set may number them differently, so they are matched by name where both
sides have names.
"""

from __future__ import annotations

import collections
import math
import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._core.keywords import setting


class IdKind(NamedTuple):
    """Where COCO's JSON keeps the ids and names of images, or those of categories."""

    #: The key of their list, and that of the name in each of its entries.
    table: str
    name: str
    #: The keys of the id and of the name in a detection.
    detection_id: str
    detection_name: str
    #: Splits a name into parts. Two names match if one ends with the other: "val/1.jpg", "1.jpg".
    split: Callable[[str], list[str]]


IMAGES = IdKind("images", "file_name", "image_id", "file_name", re.compile(r"[^/\\]+").findall)
CATEGORIES = IdKind(
    "categories",
    "name",
    "category_id",
    "category_name",
    lambda name: [re.sub(r"[\s_-]", "", name.casefold())],
)


class IdTable:
    """Images or categories. ``entries`` and ``codes`` are keyed by id, in sorted order."""

    def __init__(self, entries: Iterable[Any], kind: IdKind, owner: str) -> None:
        self.kind = kind
        by_id: dict[Any, dict[str, Any]] = {}
        for index, entry in enumerate(entries):
            id_ = _id_of(entry, index, kind.table)
            first, name = by_id.setdefault(id_, entry).get(kind.name), entry.get(kind.name)
            if first != name:
                raise ValueError(
                    f"The {kind.table} of {owner} give the id {id_!r} to both {first!r} and "
                    f"{name!r}. Give each an id of its own."
                )
        in_order = sorted(by_id, key=lambda id_: (isinstance(id_, str), id_))
        self.entries = {id_: by_id[id_] for id_ in in_order}
        self.codes = {id_: code for code, id_ in enumerate(in_order)}

    def __len__(self) -> int:
        return len(self.codes)

    def names(self) -> dict[Any, str]:
        """The name of each id that has one, in NFC: macOS decomposes accents in file names."""
        named = {id_: entry.get(self.kind.name) for id_, entry in self.entries.items()}
        return {
            id_: unicodedata.normalize("NFC", str(name))
            for id_, name in named.items()
            if name not in (None, "")
        }


def own_table(source: Any, detections: Sequence[Any], kind: IdKind) -> IdTable:
    """The table that comes with the detections, or else the names that each of them carries."""
    entries = source.get(kind.table) if source is not detections else None
    if not isinstance(entries, list | tuple) or not entries:
        is_named = bool(detections) and _has_name(detections[0], kind)
        entries = [
            {"id": each.get(kind.detection_id), kind.name: each[kind.detection_name]}
            for each in (detections if is_named else ())
            if _has_name(each, kind)
        ]
    return IdTable(entries, kind, "detections")


def codes_by_name(own: IdTable, truth: IdTable) -> dict[Any, int | str]:
    """For each id the ground truth's code, or the error message for a detection with that id."""
    own_names, names, split = own.names(), truth.names(), truth.kind.split
    if not own_names or not names:
        return dict(truth.codes)
    by_last_part: dict[tuple[str, ...], dict[Any, str]] = collections.defaultdict(dict)
    for id_, name in names.items():
        by_last_part[tuple(split(name)[-1:])][id_] = name

    codes: dict[Any, int | str] = {}
    for id_, name in own_names.items():
        candidates = by_last_part[tuple(split(name)[-1:])]
        found = [other for other in candidates if candidates[other] == name] or [
            other for other in candidates if _end_alike(split(name), split(candidates[other]))
        ]
        if id_ in found and names[id_] == name:
            found = [id_]
        if len(found) == 1:
            mismatch = _size_mismatch(own.entries[id_], truth.entries[found[0]])
            codes[id_] = mismatch or truth.codes[found[0]]
        else:
            codes[id_] = (
                f"The detections call it {name!r}, and the ground truth has {len(found) or 'no'} "
                f"{truth.kind.table} of that name. Name them alike in both. {_by_id_advice()}"
            )
    # An id without a name is trusted only if all named ids are the same on both sides.
    if all(isinstance(code, str) or code == truth.codes.get(id_) for id_, code in codes.items()):
        return {**truth.codes, **codes}
    unnamed = f"The detections number their {truth.kind.table} anew, and give this one no name."
    return {**dict.fromkeys([*truth.codes, *own.codes], f"{unnamed} {_by_id_advice()}"), **codes}


def _has_name(detection: Any, kind: IdKind) -> bool:
    return isinstance(detection, dict) and kind.detection_name in detection


def _end_alike(first: list[str], second: list[str]) -> bool:
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))


def _size_mismatch(own: dict[str, Any], true: dict[str, Any]) -> str | None:
    sizes = [(entry.get("width"), entry.get("height")) for entry in (own, true)]
    is_known = all(isinstance(side, int | float) and side > 0 for size in sizes for side in size)
    if not is_known or sizes[0] == sizes[1]:
        return None
    return (
        f"The detections give that image the size {sizes[0]}, and the ground truth {sizes[1]}. "
        f"Scale the boxes and correct the size, or pass {setting('match_by', 'id')} if only the "
        "size is wrong."
    )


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


def _by_id_advice() -> str:
    return f"If the ids are the ground truth's, pass {setting('match_by', 'id')}."
