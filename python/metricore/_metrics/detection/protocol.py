"""The settings of a detection evaluation, and the core's results for each class."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

from metricore._core.inputs.arrays import Array
from metricore._metricore import detection as _core

# In the order of the core's enumerations.
MATCHINGS = ("voc", "coco")
INTERPOLATIONS = ("all", "11-point", "101-point")

#: How many pairs of an area range and a threshold one evaluation can hold.
MOST_TRIALS = 64


class ClassResults(NamedTuple):
    truths: Array  # Class, area range.
    detections: Array  # Class.
    hits: Array  # Class, area range, threshold, limit.
    average_precision: Array  # Class, area range, threshold. NaN without truths.


class Protocol(NamedTuple):
    thresholds: Sequence[float]
    matching: str
    interpolation: str
    area_ranges: Sequence[tuple[float, float]] = ((0, math.inf),)
    limits: Sequence[int] = (sys.maxsize,)
    ties_by_image: bool = False

    def evaluate(
        self, truths: _core.Truths, detections: _core.Detections, images: int, classes: int
    ) -> ClassResults:
        return ClassResults(
            *_core.evaluate(
                truths,
                detections,
                images,
                classes,
                self.thresholds,
                self.area_ranges,
                self.limits,
                MATCHINGS.index(self.matching),
                INTERPOLATIONS.index(self.interpolation),
                self.ties_by_image,
            )
        )


def defined_mean(values: Array) -> float:
    """The mean of the values that are not NaN, or NaN."""
    defined = values[values == values].tolist()
    return math.fsum(defined) / len(defined) if defined else math.nan


def notes_on_absent_classes(results: ClassResults) -> list[str]:
    absent = int((results.truths[:, 0] == 0).sum())
    if absent == 0:
        return []
    return [f"Classes with nothing to find, left out of means: {absent} of {len(results.truths)}."]
