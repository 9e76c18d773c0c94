from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from metricore._core.inputs.arrays import Array, Numbers

# Four columns, their layout, and whether pixels are inclusive.
_Boxes: TypeAlias = tuple[Sequence[Numbers], int, bool]
_Batches: TypeAlias = Iterable[Sequence[Any]]
_Codes: TypeAlias = Mapping[Any, int | str]

class Truths:
    def __init__(self, images: Array, classes: Array, boxes: _Boxes, kinds: Array, /) -> None: ...
    @staticmethod
    def from_coco(batches: _Batches, images: _Codes, classes: _Codes, /) -> Truths: ...

class Detections:
    def __init__(
        self, images: Array, classes: Array, boxes: _Boxes, scores: Numbers, /
    ) -> None: ...
    @staticmethod
    def from_coco(
        batches: _Batches, at_most: int, images: _Codes, classes: _Codes, layout: int, /
    ) -> Detections: ...
    def __len__(self) -> int: ...

def overlaps(first: _Boxes, second: _Boxes, /) -> Array: ...
def look_like_corners(truths: Truths, detections: Detections, /) -> bool: ...
def evaluate(
    truths: Truths,
    detections: Detections,
    images: int,
    classes: int,
    thresholds: Sequence[float],
    area_ranges: Sequence[tuple[float, float]],
    limits: Sequence[int],
    matching: int,
    interpolation: int,
    ties_by_image: bool,
    /,
) -> tuple[Array, Array, Array, Array]: ...
