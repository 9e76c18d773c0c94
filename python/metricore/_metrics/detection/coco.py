"""COCO's evaluation of boxes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from metricore._core.errors import check_choice, check_integer, check_real, raise_bad_parameter
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._metricore import detection as _core
from metricore._metrics.detection.coco_inputs import read_detections, read_ground_truth
from metricore._metrics.detection.formats import BOX_FORMATS
from metricore._metrics.detection.protocol import (
    MOST_TRIALS,
    ClassResults,
    Protocol,
    defined_mean,
    notes_on_absent_classes,
)

# Computed as COCO computes them, since an overlap can equal a threshold to the last bit.
_THRESHOLDS = np.linspace(0.5, 0.95, 10).tolist()
_ANY_AREA = (0, 1e10)
_AREA_RANGES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}
_MOST_AREA_RANGES = MOST_TRIALS // len(_THRESHOLDS) - 1


@dataclass(frozen=True, eq=False, repr=False)
class CocoResult:
    """What `evaluate_coco` found. ``result["AP50"]`` is one value of the summary.

    Attributes
    ----------
    stats : ndarray
        The summary's values as pycocotools gives them, with -1 where there is nothing to find.
    summary : Table
        ``metric`` and ``value``, with NaN where there is nothing to find.
    per_class : Table
        ``category_id``, ``name``, ``truths``, ``detections``, and a column for each metric.
    """

    stats: Array
    summary: Table
    per_class: Table

    def __getitem__(self, metric: str) -> float:
        values = {row["metric"]: row["value"] for row in self.summary.to_dicts()}
        if metric not in values:
            raise KeyError(f"There is no metric {metric!r}. There are {list(values)}.")
        return float(values[metric])

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        return self.summary._repr_html_()


def evaluate_coco(
    ground_truth: Any,
    detections: Any,
    *,
    max_detections: int | Sequence[int] = (1, 10, 100),
    area_ranges: Mapping[str, tuple[float, float]] | None = None,
    box_format: str | None = None,
    match_by: Literal["name", "id"] = "name",
) -> CocoResult:
    """COCO's average precision (AP) and average recall (AR) for boxes, overall and by class.

    Both are means over the classes and over the IoU thresholds 0.5, 0.55, ... 0.95. By default
    there are twelve values: AP, AP50, AP75, AP_small, AP_medium, AP_large, AR1, AR10, AR100,
    AR_small, AR_medium and AR_large.

    Parameters
    ----------
    ground_truth : path or dict
        COCO's "images", "categories" and "annotations". Paths need the ``detection`` extra. Ids are
        numbers or strings, and loaded entries may hold NumPy values.
    detections : path, list of dict, or dict
        Each has an "image_id", a "category_id", a "bbox" (left, top, width, height) and a "score".
        A dict has them as "annotations", and may have "images" and "categories" of its own.
    max_detections : sequence of int, or int
        Limits on the detections of one class in one image. Each has an AR, and every other value
        uses the largest. A single number takes the place of 100.
    area_ranges : dict, optional
        Up to five names, each with the least and the greatest area of its objects. They replace
        small, medium and large, as in ``{"tiny": (0, 64)}``. Both ends belong to a range.
    box_format : {"xywh", "xyxy", "cxcywh"}, optional
        That of the detections, as for `iou`. By default COCO's "xywh", and boxes that look like
        corners are an error. They look so if there are 20 or more and all could be corners, while
        most true boxes could not.
    match_by : {"name", "id"}
        Where the detections name their categories or the files of their images, those names are
        matched with the ground truth's. "id" ignores them.

    Returns
    -------
    CocoResult
        The notes of its tables count what was left out.

    Notes
    -----
    As in pycocotools, a crowd (``iscrowd`` 1) need not be found, and detections within it count
    neither way. An annotation falls in an area range by its ``area``, and an unmatched detection by
    its box. "large" and the overall values end at an area of 1e10. Detections of equal score go by
    image id, and within an image they keep their input order.

    Detections name their categories and images by "categories" and "images" of their own, or by a
    "category_name" or "file_name" in each entry. Their ids are then matched with the ground truth's
    by those names:

    - Category names may differ in letter case, spaces, hyphens and underscores. A file may have
      more folders before its name on one side. An exact match goes first.
    - A name that the ground truth lacks, or has twice under other ids, is an error. So is an image
      that has another ``width`` or ``height`` there.
    - Ids are used where either side has no names. ``match_by="id"`` ignores names and sizes.

    A file is held in memory and decoded on one thread, which takes most of the time. Threads share
    out the images for matching, and the classes for sorting and counting.

    Differences from pycocotools 2.0.11:

    - Annotation ids are not used. In pycocotools, id 0 never counts as found, and the last
      annotation of a repeated id replaces the others.
    - If ``max_detections`` lacks 100, AP uses the largest limit. pycocotools gives -1.
    - No detections give 0. pycocotools raises ``IndexError``.
    - A detection of an unknown category, or an annotation of an unknown image or category, raises
      ``ValueError``. pycocotools drops them silently.
    - One id for two images or categories of different names raises ``ValueError``. In pycocotools
      the last replaces the others.
    - A negative size or a NaN raises ``ValueError``. pycocotools accepts them.
    - A missing ``area`` is the box's area, and a missing ``iscrowd`` is 0. pycocotools raises
      ``KeyError``.
    - pycocotools does not take detections with their own categories or images.

    Examples
    --------
    >>> import metricore as mc
    >>> truth = {
    ...     "images": [{"id": 1}],
    ...     "categories": [{"id": 7, "name": "cat"}],
    ...     "annotations": [{"image_id": 1, "category_id": 7, "bbox": [0, 0, 10, 10]}],
    ... }
    >>> found = [{"image_id": 1, "category_id": 7, "bbox": [0, 0, 10, 7.2], "score": 0.9}]
    >>> result = mc.detection.evaluate_coco(truth, found)
    >>> result.stats[:6]
    array([ 0.5,  1. ,  0. ,  0.5, -1. , -1. ])
    >>> result["AP50"], result.per_class["AP"]
    (1.0, array([0.5]))
    """
    check_choice("box_format", box_format, (None, *BOX_FORMATS))
    check_choice("match_by", match_by, ("name", "id"))
    limits = _checked_limits(max_detections)
    ranges = _checked_ranges(_AREA_RANGES if area_ranges is None else area_ranges)
    truth = read_ground_truth(ground_truth)
    found = read_detections(detections, truth, box_format or "xywh", match_by == "name")
    if box_format is None and _core.look_like_corners(truth.truths, found):
        raise ValueError(
            "The detections look like left, top, right, bottom: unlike the true boxes, none has a "
            "width below its left or a height below its top. Pass box_format='xyxy', or "
            "box_format='xywh' if they are as COCO has them."
        )
    protocol = Protocol(
        _THRESHOLDS, "coco", "101-point", [_ANY_AREA, *ranges.values()], limits, ties_by_image=True
    )
    results = protocol.evaluate(truth.truths, found, len(truth.images), len(truth.classes))

    notes = notes_on_absent_classes(results)
    if dropped := len(found) - results.detections.sum():
        notes.append(
            f"Detections past {limits[-1]:,} of a class in an image, left out: {dropped:,}."
        )
    metrics = _metrics_by_class(results, list(ranges), limits)
    means = [defined_mean(values) for values in metrics.values()]
    names = truth.classes.names()
    per_class = {
        "category_id": list(truth.classes.codes),
        "name": [names.get(id_, str(id_)) for id_ in truth.classes.codes],
        "truths": results.truths[:, 0].tolist(),
        "detections": results.detections.tolist(),
        **{name: values.tolist() for name, values in metrics.items()},
    }
    return CocoResult(
        stats=np.nan_to_num(means, nan=-1),
        summary=Table({"metric": metrics, "value": means}, notes),
        per_class=Table(per_class, notes),
    )


def _metrics_by_class(
    results: ClassResults, range_names: list[str], limits: list[int]
) -> dict[str, Array]:
    precision = results.average_precision
    truths = np.where(results.truths > 0, results.truths, np.nan)
    recall = results.hits.mean(axis=2) / truths[:, :, np.newaxis]
    ranges = list(enumerate(range_names, start=1))
    return {
        "AP": precision[:, 0].mean(axis=1),
        "AP50": precision[:, 0, _THRESHOLDS.index(0.5)],
        "AP75": precision[:, 0, _THRESHOLDS.index(0.75)],
        **{f"AP_{name}": precision[:, index].mean(axis=1) for index, name in ranges},
        **{f"AR{limit}": recall[:, 0, index] for index, limit in enumerate(limits)},
        **{f"AR_{name}": recall[:, index, -1] for index, name in ranges},
    }


def _checked_limits(max_detections: Any) -> list[int]:
    if np.ndim(max_detections) == 0:
        largest = check_integer("max_detections", max_detections, 1)
        return [*(limit for limit in (1, 10) if limit < largest), largest]
    limits = sorted({check_integer("max_detections", limit, 1) for limit in max_detections})
    if not 0 < len(limits) == len(max_detections):
        raise_bad_parameter("max_detections", max_detections, "one limit or more, all different")
    return limits


def _checked_ranges(area_ranges: Any) -> dict[str, tuple[float, float]]:
    if (
        not isinstance(area_ranges, Mapping)
        or len(area_ranges) > _MOST_AREA_RANGES
        or any(np.shape(ends) != (2,) for ends in area_ranges.values())
    ):
        expected = f"a dict of up to {_MOST_AREA_RANGES} names, each with (least, greatest)"
        raise_bad_parameter("area_ranges", area_ranges, expected)
    checked = {}
    for name, (least, greatest) in area_ranges.items():
        low = check_real(f"The least area of {name!r}", least, 0, math.inf)
        checked[name] = low, check_real(f"The greatest area of {name!r}", greatest, low, math.inf)
    return checked
