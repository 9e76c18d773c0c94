from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from metricore._inputs.arrays import Array, Numbers

# Four columns, whether they are corners, and whether pixels are inclusive.
_Boxes: TypeAlias = tuple[Sequence[Numbers], bool, bool]
_Batches: TypeAlias = Iterable[Sequence[Any]]
_Codes: TypeAlias = dict[Any, int]

class Truths:
    def __init__(
        self, images: Array, classes: Array, boxes: _Boxes, difficult: Array, /
    ) -> None: ...
    @staticmethod
    def from_coco(batches: _Batches, images: _Codes, classes: _Codes, /) -> Truths: ...

class Detections:
    def __init__(
        self, images: Array, classes: Array, boxes: _Boxes, scores: Numbers, /
    ) -> None: ...
    @staticmethod
    def from_coco(
        batches: _Batches, at_most: int, images: _Codes, classes: _Codes, /
    ) -> Detections: ...
    def __len__(self) -> int: ...

def overlaps(first: _Boxes, second: _Boxes, /) -> Array: ...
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
