"""Which columns of a table hold its boxes, and what their names say about the four numbers."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from metricore._core.errors import raise_bad_parameter

#: In the order of the core's enumeration.
BOX_FORMATS = ("xywh", "xyxy", "cxcywh")

# Names are in lower case and without separators, and all four may have one of these prefixes.
_PREFIXES = ("", "box", "bbox")
_SIZES = (("width", "height"), ("w", "h"))
_CENTRES = (
    ("cx", "cy"),
    ("xc", "yc"),
    ("xcenter", "ycenter"),
    ("xcentre", "ycentre"),
    ("centerx", "centery"),
    ("centrex", "centrey"),
)
_CORNERS = (
    ("left", "top", "right", "bottom"),
    ("l", "t", "r", "b"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("x0", "y0", "x1", "y1"),
    ("x1", "y1", "x2", "y2"),
    ("xtl", "ytl", "xbr", "ybr"),
)

# What each set of names may stand for. COCO's x and y are a corner, and YOLO's a centre.
_FORMATS_OF_COLUMNS: dict[tuple[str, ...], tuple[str, ...]] = {
    **dict.fromkeys(_CORNERS, ("xyxy",)),
    **{(*corners[:2], *size): ("xywh",) for corners in _CORNERS for size in _SIZES},
    **{("x", "y", *size): ("xywh", "cxcywh") for size in _SIZES},
    **{(*centre, *size): ("cxcywh",) for centre in _CENTRES for size in _SIZES},
    ("box",): BOX_FORMATS,
    ("bbox",): BOX_FORMATS,
}


def usual_box_columns(columns: Collection[Any]) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Each set of usual names that is among ``columns``, with its possible formats."""
    texts = [name for name in columns if isinstance(name, str)]
    spelled = {re.sub(r"[\W_]", "", name.lower()): name for name in texts}
    spelled |= {name: name for name in texts}  # An exact "width" wins over "Width".
    found = {
        tuple(spelled[prefix + name] for name in names): own
        for prefix in _PREFIXES
        for names, own in _FORMATS_OF_COLUMNS.items()
        if all(prefix + name in spelled for name in names)
    }
    # Beside xmin, ymin, xmax and ymax, a width and a height are the image's, as in VOC.
    taken = {names[:2] for names in found if found[names] == ("xyxy",)} - {("left", "top")}
    return {n: own for n, own in found.items() if own != ("xywh",) or n[:2] not in taken}


def possible_formats(columns: Collection[Any]) -> set[str]:
    """The formats that the usual names among ``columns`` allow."""
    return {each for own in usual_box_columns(columns).values() for each in own}


def find_boxes(
    columns: list[Any], table: str, box: str | Sequence[str] | None, box_format: str | None
) -> tuple[tuple[str, ...], str]:
    """The columns that hold the boxes, and their format."""
    names = _usual_names(columns, table, box_format) if box is None else _given_names(box)
    formats = usual_box_columns(names).get(names, BOX_FORMATS)
    if box_format is None and len(formats) > 1:
        choices = " or ".join(f"box_format={each!r}" for each in formats)
        raise ValueError(
            f"The boxes in {list(names)} of {table} could be read in two ways or more. "
            f"Pass {choices}."
        )
    return names, box_format or formats[0]


def _given_names(box: Any) -> tuple[str, ...]:
    if isinstance(box, str):
        return (box,)
    if not isinstance(box, list | tuple) or [type(name) for name in box] != [str] * 4:
        raise_bad_parameter("box", box, "the name of one column, or a list of four")
    return tuple(box)


def _usual_names(columns: list[Any], table: str, box_format: str | None) -> tuple[str, ...]:
    usual = usual_box_columns(columns)
    if box_format is None:  # A centre beside other boxes was most likely derived from them.
        found = [names for names in usual if usual[names] != ("cxcywh",)] or list(usual)
    else:
        found = [names for names in usual if box_format in usual[names]]
    if len(found) != 1:
        kind = "boxes" if box_format is None else f"{box_format} boxes"
        raise ValueError(
            f"It is not clear which columns of {table} hold its {kind}: it has {columns}. "
            "Name them with box=."
        )
    return found[0]
