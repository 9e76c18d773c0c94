"""Boxes as four columns, and their overlaps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._errors import check_choice, check_flag
from metricore._inputs import Numbers, as_numbers
from metricore._inputs.arrays import Array
from metricore._inputs.containers import unwrap
from metricore._metricore import detection as _core


class Boxes(NamedTuple):
    """As the core takes them."""

    columns: Sequence[Numbers]
    has_corners: bool
    inclusive_pixels: bool


def as_boxes(columns: Sequence[Numbers], box_format: str | None, inclusive_pixels: bool) -> Boxes:
    check_choice("box_format", box_format, ("xywh", "xyxy"))
    return Boxes(columns, box_format == "xyxy", check_flag("inclusive_pixels", inclusive_pixels))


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
    boxes: Any, other_boxes: Any, *, box_format: str = "xywh", inclusive_pixels: bool = False
) -> Any:
    """The intersection over union of each of ``boxes`` with each of ``other_boxes``.

    It is the area that two boxes share, over the area that they cover, and 0 if they share none.

    Parameters
    ----------
    boxes, other_boxes : array-like of shape (n, 4) and (m, 4), or (4,) for one box
    box_format : {"xywh", "xyxy"}
        Left, top, width and height; or left, top, right and bottom.
    inclusive_pixels : bool
        Adds 1 to each width and height, as PASCAL VOC does.

    Returns
    -------
    ndarray of shape (n, m)
        A single box adds no axis, so two single boxes give a float.

    Examples
    --------
    >>> mc.detection.iou([0, 0, 4, 4], [2, 0, 4, 2])
    0.2
    >>> mc.detection.iou([[0, 0, 4, 4]], [[0, 0, 2, 4], [5, 5, 6, 6]], box_format="xyxy")
    array([[0.5, 0. ]])
    """
    first, second = as_box_array(boxes, "boxes"), as_box_array(other_boxes, "other_boxes")
    overlaps = _core.overlaps(
        as_boxes(columns_of(first), box_format, inclusive_pixels),
        as_boxes(columns_of(second), box_format, inclusive_pixels),
    ).reshape(first.shape[:-1] + second.shape[:-1])
    return overlaps if overlaps.ndim else float(overlaps)
