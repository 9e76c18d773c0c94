import numpy as np
import pytest

import metricore as mc
from reference import detection as reference

pytestmark = pytest.mark.usefixtures("simd_level")


@pytest.mark.parametrize("inclusive_pixels", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float16, np.float32, np.float64])
def test_overlaps_are_exact_in_each_format(dtype, inclusive_pixels):
    rng = np.random.default_rng(0)
    for others in (0, 1, 7, 8, 9, 17):
        first, second = rng.integers(0, 100, (3, 4)), rng.integers(0, 100, (others, 4))
        expected = [
            [float(reference.iou(a, b, inclusive_pixels)) for b in second.tolist()]
            for a in first.tolist()
        ]
        sizes = [boxes.astype(dtype) for boxes in (first, second)]
        corners = [np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]] for boxes in sizes]
        centres = [np.c_[boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]] for boxes in sizes]
        for box_format, boxes in (("xywh", sizes), ("xyxy", corners), ("cxcywh", centres)):
            options = {"box_format": box_format, "inclusive_pixels": inclusive_pixels}
            assert mc.detection.iou(*boxes, **options).tolist() == expected


def test_a_box_overlaps_itself_by_exactly_one():
    boxes = np.random.default_rng(0).uniform(0.1, 500, (600, 4))
    overlaps = mc.detection.iou(boxes, boxes)
    assert (overlaps.diagonal() == 1).all()
    assert (overlaps == overlaps.T).all()


def test_boxes_without_area_overlap_nothing():
    assert mc.detection.iou([1, 1, 0, 0], [[1, 1, 0, 0], [0, 0, 5, 5]]).tolist() == [0, 0]


def test_no_boxes_give_no_rows():
    assert mc.detection.iou([], [[0, 0, 1, 1]]).shape == (0, 1)


@pytest.mark.parametrize(
    ("box", "box_format", "message"),
    [
        ([0, 0, -1, 1], "xywh", r"Entry 1 of other_boxes .* negative size: \[0, 0, -1, 1\]"),
        ([5, 0, 4, 1], "xyxy", "Entry 1 of other_boxes .* negative size"),
        ([0, np.nan, 1, 1], "xywh", "Entry 1 of other_boxes .* NaN"),
        ([0, 0, 1e200, 1], "xywh", "Entry 1 of other_boxes .* beyond 1e150"),
        ([0, 0, np.inf, 1], "xywh", "Entry 1 of other_boxes .* inf"),
        ([0, 0, 1], "xywh", "unequal length"),
        ([0, 0, 1, -1], "cxcywh", "negative size.* the centre"),
        ([0, 0, 1, 1], "yxyx", "box_format"),
    ],
)
def test_a_bad_box_is_named(box, box_format, message):
    with pytest.raises(ValueError, match=message):
        mc.detection.iou([0, 0, 1, 1], [[0, 0, 1, 1], box], box_format=box_format)
