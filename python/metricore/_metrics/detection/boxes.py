"""Boxes as four columns, and their overlaps."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._core.errors import check_choice, check_flag
from metricore._core.inputs import Numbers, as_numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.containers import column_names, unwrap
from metricore._metricore import detection as _core
from metricore._metrics.detection.formats import (
    BOX_FORMATS,
    find_boxes,
    possible_formats,
    usual_box_columns,
)

_COORDINATE = re.compile(r"[xy]|left|top|right|bottom", re.IGNORECASE)


class Boxes(NamedTuple):
    """Boxes in the form that the core takes."""

    columns: Sequence[Numbers]
    layout: int
    inclusive_pixels: bool


def as_boxes(columns: Sequence[Numbers], box_format: str, inclusive_pixels: bool) -> Boxes:
    is_inclusive = check_flag("inclusive_pixels", inclusive_pixels)
    return Boxes(columns, BOX_FORMATS.index(box_format), is_inclusive)


def as_box_array(values: Any, name: str) -> Array:
    """One box, or a row for each of several."""
    values = unwrap(values, name)
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype == object:
        values = values.tolist()  # A table's column of lists.
    boxes = np.asarray(as_numbers(values, name))
    if boxes.shape == (0,):
        return boxes.reshape(0, 4)
    if boxes.ndim > 2 or boxes.shape[-1:] != (4,):
        raise ValueError(f"{name} has shape {boxes.shape}. Pass four numbers for each box.")
    return boxes


def columns_of(boxes: Array) -> list[Numbers]:
    return list(boxes.reshape(-1, 4).T)


def iou(
    boxes: Any, other_boxes: Any, *, box_format: str | None = None, inclusive_pixels: bool = False
) -> Any:
    """The intersection over union of each of ``boxes`` with each of ``other_boxes``.

    It is the area that two boxes share, over the area that they cover, and 0 if they share none.

    Parameters
    ----------
    boxes, other_boxes : array-like of shape (n, 4) and (m, 4), or (4,) for one box
        Either may be a table of four columns.
    box_format : {"xywh", "xyxy", "cxcywh"}, optional
        Left, top, width and height; left, top, right and bottom; or the centre's x and y, width and
        height. By default "xywh", but a table's column names count as in `average_precision`. An
        array beside a table of another format needs it. So do coordinates under column names that
        are not known.
    inclusive_pixels : bool
        Adds 1 to each width and height, as PASCAL VOC does.

    Returns
    -------
    ndarray of shape (n, m)
        A single box adds no axis, so two single boxes give a float.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.detection.iou([0, 0, 4, 4], [2, 0, 4, 2])
    0.2
    >>> mc.detection.iou([[0, 0, 4, 4]], [[0, 0, 2, 4], [5, 5, 6, 6]], box_format="xyxy")
    array([[0.5, 0. ]])
    """
    check_choice("box_format", box_format, (None, *BOX_FORMATS))
    sides = {"boxes": boxes, "other_boxes": other_boxes}
    told = {name: own for name, values in sides.items() if (own := _format_by_names(values))}
    if box_format is None and len(told) == 1 and "xywh" not in told.values():
        ((name, own),) = told.items()
        raise ValueError(
            f"The column names of {name} say {own!r}, and nothing says how the other boxes are "
            f"laid out. Pass box_format={own!r} if they are alike, or else their own format."
        )
    # If only one side's column names give its format, box_format applies to the other side.
    (first, first_format), (second, second_format) = (
        _read(values, name, told.get(name, box_format) if len(told) == 1 else box_format)
        for name, values in sides.items()
    )
    overlaps = _core.overlaps(
        as_boxes(columns_of(first), first_format, inclusive_pixels),
        as_boxes(columns_of(second), second_format, inclusive_pixels),
    ).reshape(first.shape[:-1] + second.shape[:-1])
    return overlaps if overlaps.ndim else float(overlaps)


def _format_by_names(values: Any) -> str | None:
    if (columns := column_names(values)) is None:
        return None
    formats = possible_formats(columns)
    return formats.pop() if len(formats) == 1 else None


def _read(values: Any, name: str, box_format: str | None) -> tuple[Array, str]:
    boxes, columns = as_box_array(values, name), column_names(values) or []
    if len(columns) == 4 and usual_box_columns(columns):
        names, box_format = find_boxes(columns, name, None, box_format)
        return boxes[:, [columns.index(each) for each in names]], box_format
    if len(columns) == 4 and any(_COORDINATE.search(str(each)) for each in columns):
        _, box_format = find_boxes(columns, name, [*map(str, columns)], box_format)
    return boxes, box_format or "xywh"
