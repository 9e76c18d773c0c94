"""Average precision from tables of boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from metricore._core.errors import check_choice, check_real, raise_bad_parameter, warn
from metricore._core.table import Table
from metricore._metricore import detection as _core
from metricore._metrics.detection.protocol import (
    INTERPOLATIONS,
    MATCHINGS,
    MOST_TRIALS,
    Protocol,
    defined_mean,
    notes_on_absent_classes,
)
from metricore._metrics.detection.tables import BoxTable, formats_of_sides, shared_codes


def average_precision(
    truth: Any,
    detections: Any,
    *,
    iou: float | Sequence[float] = 0.5,
    interpolation: str = "all",
    matching: str = "voc",
    box_format: str | Sequence[str | None] | None = None,
    inclusive_pixels: bool = False,
    images: Any = None,
    labels: Any = None,
    image: str = "image",
    label: str = "label",
    score: str = "score",
    box: str | Sequence[str] | None = None,
    difficult: str | None = None,
) -> Table:
    """The average precision of each class.

    Detections are taken by falling score, and in input order where scores are equal. One is a true
    positive if it claims a true box of its class and image, which no other can claim after it.

    Parameters
    ----------
    truth, detections : dict of columns, or pandas, polars or Arrow table
        A row for each box, with its image and label. Detections have a score too.
    iou : float in (0, 1], or up to 64 of them
        The least overlap that lets a detection claim a box.
    interpolation : {"all", "11-point", "101-point"}
        Each precision is raised to the highest at that recall or beyond, and then averaged over
        all true boxes (VOC since 2010), 11 steps of recall (VOC 2007) or COCO's 101.
    matching : {"voc", "coco"}
        When the closest true box is taken, the detection misses, or it tries the next closest.
    box_format : {"xywh", "xyxy", "cxcywh"}, or one for each table, optional
        Left, top, width and height; left, top, right and bottom; or the centre's x and y, width and
        height. Needed unless the names of the columns tell, and x, y, width, height do not. One
        value serves each table whose names allow it. A pair, such as ``("xywh", "cxcywh")``, is for
        the truth and then the detections.
    inclusive_pixels : bool
        Adds 1 to each width and height, as PASCAL VOC does.
    images, labels : array-like, optional
        All the images and classes that exist, if ``truth`` does not have a box for each. A
        detection of any other is an error. Detections in a listed image without true boxes are
        false positives.
    image, label, score : str
        The names of those columns.
    box : str or four of them, optional
        One column of four numbers a row, or four columns. Usual names are found unaided:
        left, top, width, height; x, y, w, h; cx, cy, w, h; xmin, ymin, xmax, ymax; box, and so on.
    difficult : str, optional
        A column of ``truth`` that is 1 for boxes that need not be found, and whose detections count
        neither way. By default "difficult", if there is one. A column "iscrowd" counts too. With
        ``matching="coco"`` its boxes are crowds, as in `evaluate_coco`.

    Returns
    -------
    Table
        A row for each class and threshold. A class with nothing to find has NaN.

    Notes
    -----
    A detection claims the true box that it overlaps most, if their IoU is at least ``iou``.

    These columns for boxes are found in any letter case, with any separators (``x_min``, ``XMin``),
    and with the prefix ``box`` or ``bbox``:

    - "xyxy": ``left top right bottom``, ``l t r b``, ``xmin ymin xmax ymax``,
      ``minx miny maxx maxy``, ``x0 y0 x1 y1``, ``x1 y1 x2 y2`` and ``xtl ytl xbr ybr``.
    - "xywh": the first two of any of those, with ``width height`` or ``w h``.
    - "cxcywh": ``cx cy``, ``xc yc``, ``x_center y_center`` or ``center_x center_y`` (also spelled
      ``centre``), with ``width height`` or ``w h``.
    - ``x y width height`` and ``x y w h`` need a ``box_format`` of "xywh" or "cxcywh". One column
      ``box`` or ``bbox`` needs a ``box_format`` too.

    The 101 recall levels are COCO's floats, of which 0.7 and nine others lie just above their
    decimal values. So finding 7 boxes of 10 gives 70/101 here, and 71/101 in
    `Sweep.average_precision`, whose levels are exact. The 11 levels are exact in both.

    Examples
    --------
    >>> import metricore as mc
    >>> truth = {"image": [1, 1], "label": ["cat", "dog"], "box": [[0, 0, 4, 4], [5, 5, 2, 2]]}
    >>> found = {"image": [1], "label": ["cat"], "box": [[0, 1, 4, 4]], "score": [0.9]}
    >>> mc.detection.average_precision(truth, found, box_format="xywh")
    label  iou  average_precision  truths  detections  true_positives
      cat  0.5                  1       1           1               1
      dog  0.5                  0       1           0               0
    """
    thresholds = _checked_thresholds(iou)
    check_choice("interpolation", interpolation, INTERPOLATIONS)
    check_choice("matching", matching, MATCHINGS)
    true, found = BoxTable(truth, "truth"), BoxTable(detections, "detections")
    true_format, found_format = formats_of_sides(true, found, box, box_format)
    all_images, true_images, found_images = shared_codes(
        true.labels(image, "image"), found.labels(image, "image"), images, "images"
    )
    classes, true_classes, found_classes = shared_codes(
        true.labels(label, "label"), found.labels(label, "label"), labels, "labels"
    )
    kinds = true.kinds(len(true_images), difficult, matching)
    true_boxes = true.boxes(box, true_format, inclusive_pixels)
    boxes = found.boxes(box, found_format, inclusive_pixels)

    results = Protocol(thresholds, matching, interpolation).evaluate(
        _core.Truths(true_images, true_classes, true_boxes, kinds),
        _core.Detections(found_images, found_classes, boxes, found.numbers(score, "score")),
        len(all_images),
        len(classes),
    )
    notes = notes_on_absent_classes(results)
    if kinds.any():
        notes.append(f"Difficult boxes, which need not be found: {np.count_nonzero(kinds):,}.")
    columns = {
        "label": classes.repeat(len(thresholds)),
        "iou": np.tile(thresholds, len(classes)),
        "average_precision": results.average_precision,
        "truths": results.truths.repeat(len(thresholds)),
        "detections": results.detections.repeat(len(thresholds)),
        "true_positives": results.hits,
    }
    return Table({name: values.ravel().tolist() for name, values in columns.items()}, notes)


def mean_average_precision(
    truth: Any,
    detections: Any,
    *,
    iou: float | Sequence[float] = 0.5,
    interpolation: str = "all",
    **options: Any,
) -> float:
    """mAP: the mean of `average_precision` over the classes, and over ``iou``.

    A class with nothing to find is left out.

    Parameters
    ----------
    truth, detections, iou, interpolation, **options
        As for `average_precision`.

    Returns
    -------
    float
        From 0 to 1, the best. If no class has anything to find it is NaN, with a warning.

    Examples
    --------
    >>> import metricore as mc
    >>> truth = {"image": [1, 1], "label": ["cat", "dog"], "box": [[0, 0, 4, 4], [5, 5, 2, 2]]}
    >>> found = {"image": [1], "label": ["cat"], "box": [[0, 1, 4, 4]], "score": [0.9]}
    >>> mc.detection.mean_average_precision(truth, found, box_format="xywh")
    0.5
    >>> mc.detection.mean_average_precision(truth, found, box_format="xywh", iou=[0.5, 0.75])
    0.25
    """
    table = average_precision(truth, detections, iou=iou, interpolation=interpolation, **options)
    mean = defined_mean(table["average_precision"])
    if math.isnan(mean):
        warn("truth has no box to find, so mean average precision is undefined. It is NaN.")
    return mean


def _checked_thresholds(iou: Any) -> list[float]:
    values = list(iou) if np.ndim(iou) == 1 else [iou]
    thresholds = sorted({check_real("iou", value, 0, 1, "(]") for value in values})
    if len(thresholds) != len(values) or not 1 <= len(values) <= MOST_TRIALS:
        raise_bad_parameter("iou", iou, f"from 1 to {MOST_TRIALS} different thresholds")
    return thresholds
