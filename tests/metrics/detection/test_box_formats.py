"""The same boxes give the same value in every layout, or an error where the layout is unclear."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from metricore.detection import evaluate_coco, iou, mean_average_precision
from reference import detection as reference

RNG = np.random.default_rng(0)
TRUE = np.c_[RNG.integers(1, 400, (40, 2)), RNG.integers(10, 90, (40, 2))]
FOUND = TRUE + RNG.integers(0, 9, (40, 4))
OVERLAPS = [
    float(reference.iou(a, b, False)) for a, b in zip(TRUE.tolist(), FOUND.tolist(), strict=True)
]
LAYOUTS = {
    "xywh": lambda boxes: boxes,
    "xyxy": lambda boxes: np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:]],
    "cxcywh": lambda boxes: np.c_[boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:]],
}
SIZES, CORNERS = "left top width height", "xmin ymin xmax ymax"


def table(boxes, layout="xywh", names=SIZES):
    """A box in each image, with scores that put all hits first, so that AP is the share of hits."""
    boxes = LAYOUTS[layout](boxes)
    columns = {names: boxes} if names == "box" else dict(zip(names.split(), boxes.T, strict=True))
    return {"image": range(40), "label": ["cat"] * 40, "score": OVERLAPS, **columns}


def as_coco(true, found):
    def entries(boxes):
        return [
            {"image_id": at, "category_id": 1, "bbox": box, "score": OVERLAPS[at]}
            for at, box in enumerate(boxes.tolist())
        ]

    tables = {"images": [{"id": at} for at in range(40)], "categories": [{"id": 1}]}
    return tables | {"annotations": entries(true)}, entries(found)


@pytest.mark.parametrize(
    ("true", "found", "box_format"),
    [
        (("xywh", "x y w h"), ("xywh", "x y width height"), "xywh"),
        (("cxcywh", "x y w h"), ("cxcywh", "box"), "cxcywh"),
        (("xyxy", CORNERS), ("cxcywh", "x y width height"), "cxcywh"),
        (("xywh", SIZES), ("cxcywh", "x y w h"), "cxcywh"),
        (("xywh", "x y w h"), ("cxcywh", "x y w h"), ("xywh", "cxcywh")),
        (("cxcywh", "cx cy w h"), ("cxcywh", "x_center y_center width height"), None),
    ],
)
def test_tables_in_any_layout_give_the_share_of_hits(true, found, box_format):
    value = mean_average_precision(table(TRUE, *true), table(FOUND, *found), box_format=box_format)
    assert value == pytest.approx(np.mean(np.array(OVERLAPS) >= 0.5))


@pytest.mark.parametrize("names", ["x y w h", "x y width height"])
@pytest.mark.parametrize("is_named", [False, True])
def test_x_and_y_may_be_a_corner_or_the_centre(names, is_named):
    truth, box = table(TRUE, names=names), names.split() if is_named else None
    with pytest.raises(ValueError, match="box_format='xywh' or box_format='cxcywh'"):
        mean_average_precision(truth, truth, box=box)


def test_a_centre_beside_the_boxes_is_not_in_the_way():
    truth = table(TRUE, "cxcywh", "cx cy width height") | table(TRUE)
    assert mean_average_precision(truth, table(TRUE)) == 1


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame])
def test_overlaps_of_tables_follow_their_column_names(container):
    def frame(boxes, layout, names):
        columns = table(boxes, layout, names)
        return container({name: columns[name] for name in sorted(names.split())})

    overlaps = iou(frame(TRUE, "xyxy", CORNERS), frame(FOUND, "cxcywh", "cx cy w h"))
    assert overlaps.diagonal().tolist() == OVERLAPS
    with pytest.raises(ValueError, match="box_format='cxcywh'"):
        iou(frame(TRUE, "xywh", "x y w h"), FOUND)


def box_frame(boxes, layout, names):
    return pd.DataFrame(LAYOUTS[layout](boxes), columns=names.split())


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        ("xyxy", "x_min y_min x_max y_max"),
        ("xyxy", "XMin YMin XMax YMax"),
        ("xyxy", "x0 y0 x1 y1"),
        ("xyxy", "bbox_x1 bbox_y1 bbox_x2 bbox_y2"),
        ("xywh", "xmin ymin Width Height"),
        ("cxcywh", "centerX centerY W H"),
    ],
)
def test_names_count_whatever_their_case_and_separators(layout, names):
    overlaps = iou(box_frame(TRUE, layout, names), box_frame(FOUND, layout, names).iloc[:, ::-1])
    assert overlaps.diagonal().tolist() == OVERLAPS
    assert mean_average_precision(table(TRUE, layout, names), table(TRUE)) == 1


@pytest.mark.parametrize("names", ["X Y Width Height", "startX startY endX endY"])
def test_names_that_do_not_tell_the_layout_need_it(names):
    boxes = box_frame(TRUE, "xywh", names)
    with pytest.raises(ValueError, match="box_format='xywh' or"):
        iou(boxes, boxes)
    assert iou(boxes, FOUND, box_format="xywh").diagonal().tolist() == OVERLAPS


def test_an_array_beside_a_table_of_corners_needs_its_layout():
    corners = box_frame(TRUE, "xyxy", CORNERS)
    for sides in [(corners, corners.values), (pd.DataFrame(corners.values), corners)]:
        with pytest.raises(ValueError, match="Pass box_format='xyxy' if they are alike"):
            iou(*sides)
    for layout, convert in LAYOUTS.items():
        assert iou(corners, convert(FOUND), box_format=layout).diagonal().tolist() == OVERLAPS
    assert iou(box_frame(TRUE, "xywh", SIZES), FOUND).diagonal().tolist() == OVERLAPS


def test_a_size_beside_corners_is_the_images():
    truth = table(TRUE, "xyxy", CORNERS) | {"width": [640] * 40, "height": [480] * 40}
    assert mean_average_precision(truth, table(TRUE, "xywh", "x y w h"), box_format="xywh") == 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_coco_detections_in_any_layout(layout):
    result = evaluate_coco(*as_coco(TRUE, LAYOUTS[layout](FOUND)), box_format=layout)
    assert result.stats.tolist() == evaluate_coco(*as_coco(TRUE, FOUND)).stats.tolist()


def test_coco_detections_that_look_like_corners_need_their_format():
    arguments = as_coco(TRUE, LAYOUTS["xyxy"](FOUND))
    with pytest.raises(ValueError, match="Pass box_format='xyxy', or box_format='xywh'"):
        evaluate_coco(*arguments)
    assert evaluate_coco(*arguments, box_format="xywh")["AP"] < 0.1


@pytest.mark.parametrize(
    ("true", "found", "side"), [(TRUE / 500, FOUND, "true"), (TRUE, FOUND / 500, "detected")]
)
def test_normalized_boxes_are_not_matched_with_pixels(true, found, side):
    with pytest.raises(ValueError, match=f"The {side} boxes are normalized"):
        mean_average_precision(table(true), table(found))
    with pytest.raises(ValueError, match=f"The {side} boxes are normalized"):
        evaluate_coco(*as_coco(true, found))


def test_both_sides_may_be_normalized_but_then_have_no_pixels():
    tables = table(TRUE / 512), table(FOUND / 512)
    assert mean_average_precision(*tables) == mean_average_precision(table(TRUE), table(FOUND))
    with pytest.raises(ValueError, match=r"inclusive_pixels adds 1 .* truth is normalized"):
        mean_average_precision(*tables, inclusive_pixels=True)


@pytest.mark.parametrize(("matching", "expected"), [("coco", 1), ("voc", 1 / 2)])
def test_a_crowd_in_a_table_need_not_be_found(matching, expected):
    """A detection within the crowd counts neither way for COCO, and is a miss for VOC."""
    boxes = {"image": [1, 1], "label": ["cat", "cat"]}
    truth = boxes | {"box": [[0, 0, 9, 9], [20, 20, 50, 50]], "iscrowd": [0, 1]}
    found = boxes | {"box": [[0, 0, 9, 9], [30, 30, 9, 9]], "score": [0.5, 0.9]}
    assert mean_average_precision(truth, found, box_format="xywh", matching=matching) == expected
