import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import metricore as mc
from metricore.detection import average_precision, mean_average_precision
from reference import detection as reference

SIZES = ["left", "top", "width", "height"]


def random_boxes(rng, count, images=3):
    """On a coarse grid, so that overlaps tie with each other and with thresholds."""
    return {
        "image": rng.integers(images, size=count),
        "label": rng.choice(["cat", "dog"], count),
        "box": np.c_[rng.integers(0, 4, (count, 2)), rng.integers(2, 6, (count, 2))],
        "score": rng.integers(-4, 5, count) / 4,
        "difficult": rng.random(count) < 0.15,
    }


def rows_of(table, label):
    columns = (values.tolist() for values in table.values())
    rows = [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
    return [row for row in rows if row["label"] == label]


def with_columns(table, names, boxes):
    others = {name: values for name, values in table.items() if name != "box"}
    return others | dict(zip(names, boxes.T, strict=True))


def one_box(**changes):
    table = {"image": ["a"], "label": ["cat"], "score": [0.5]} | {name: [4] for name in SIZES}
    return table | changes


@pytest.mark.parametrize("inclusive_pixels", [False, True])
@pytest.mark.parametrize("interpolation", ["all", "11-point", "101-point"])
@pytest.mark.parametrize("matching", ["voc", "coco"])
def test_each_class_equals_the_definition(matching, interpolation, inclusive_pixels):
    rng = np.random.default_rng(len(interpolation))
    truth, found = random_boxes(rng, 60), random_boxes(rng, 90)
    options = {"interpolation": interpolation, "inclusive_pixels": inclusive_pixels}
    table = average_precision(
        truth, found, iou=[0.5, 0.25, 1], matching=matching, box_format="xywh", **options
    )
    assert len(table) == 6
    for row in table.to_dicts():
        truths, detections = rows_of(truth, row["label"]), rows_of(found, row["label"])
        hits = reference.outcomes(truths, detections, row["iou"], matching, inclusive_pixels)
        sought = sum(not box["difficult"] for box in truths)
        assert (row["truths"], row["detections"]) == (sought, len(detections))
        assert row["true_positives"] == sum(hits)
        expected = reference.average_precision(hits, sought, interpolation)
        assert row["average_precision"] == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("matching", ["voc", "coco"])
def test_every_runtime_gives_the_same_bits(every_runtime, matching):
    rng = np.random.default_rng(0)
    truth, found = random_boxes(rng, 9000, images=300), random_boxes(rng, 70_000, images=300)
    options = {"matching": matching, "box_format": "xywh"}
    assert len(set(every_runtime(lambda: mean_average_precision(truth, found, **options)))) == 1


def test_64_thresholds_at_once_equal_each_alone():
    rng = np.random.default_rng(0)
    truth, found = random_boxes(rng, 40), random_boxes(rng, 80)
    thresholds = np.arange(1, 65) / 64
    alone = [mean_average_precision(truth, found, iou=t, box_format="xywh") for t in thresholds]
    together = mean_average_precision(truth, found, iou=thresholds, box_format="xywh")
    assert together == pytest.approx(np.mean(alone), rel=1e-14)


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_containers_and_layouts_agree(container):
    rng = np.random.default_rng(0)
    tables = random_boxes(rng, 40), random_boxes(rng, 80)
    expected = mean_average_precision(*tables, box_format="xywh")

    def value(arrange, **options):
        return mean_average_precision(*(container(arrange(t)) for t in tables), **options)

    def corners(table):
        return np.c_[table["box"][:, :2], table["box"][:, :2] + table["box"][:, 2:]]

    assert value(lambda t: with_columns(t, SIZES, t["box"])) == expected
    assert value(lambda t: with_columns(t, ["x1", "y1", "x2", "y2"], corners(t))) == expected
    assert value(lambda t: t | {"box": corners(t).tolist()}, box_format="xyxy") == expected
    named = {"box": list("abcd"), "box_format": "xywh"}
    assert value(lambda t: with_columns(t, "abcd", t["box"]), **named) == expected


def test_no_detections_score_zero():
    assert mean_average_precision(one_box(), {name: [] for name in one_box()}) == 0


def test_nothing_to_find_is_undefined():
    with pytest.warns(mc.UndefinedMetricWarning):
        assert np.isnan(mean_average_precision(one_box(difficult=[1]), one_box()))
    empty = {name: [] for name in one_box()}
    with pytest.warns(mc.UndefinedMetricWarning):
        assert np.isnan(mean_average_precision(empty, empty))


def test_listed_images_and_classes_need_no_true_box():
    found = {name: values * 3 for name, values in one_box().items()}
    found |= {"image": ["b", "a", "a"], "label": ["cat", "cat", "dog"]}
    known = {"images": {"a", "b"}, "labels": ["dog", "cat", "dog"]}
    table = average_precision(one_box(), found, **known)
    np.testing.assert_equal(table["average_precision"], [0.5, np.nan])
    assert "1 of 2" in table.notes[0]
    assert mean_average_precision(one_box(), found, **known) == 0.5


def test_101_points_lie_on_cocos_grid():
    truth = {"image": [0] * 10, "label": [0] * 10, "box": [[9 * i, 0, 8, 8] for i in range(10)]}
    found = {name: values[:7] for name, values in truth.items()} | {"score": [1] * 7}
    for interpolation, expected in [("101-point", 70 / 101), ("11-point", 8 / 11), ("all", 0.7)]:
        options = {"interpolation": interpolation, "box_format": "xywh"}
        assert mean_average_precision(truth, found, **options) == expected


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"image": ["b"]}, {}, r"detections\['image'\] .* row 0. Add \['b'\] .* images="),
        ({"image": [1]}, {}, r"detections\['image'\] .* row 0"),
        ({"label": ["dog"]}, {}, r"detections\['label'\] .* row 0. Add \['dog'\]"),
        ({"width": [-1]}, {}, "Entry 0 of detections .* negative size"),
        ({"top": [np.nan]}, {}, "Entry 0 of detections .* NaN"),
        ({"score": [np.nan]}, {}, "Entry 0 of detections has a score that is NaN"),
        ({"score": [0.5, 0.5]}, {}, "columns of detections must be of one length"),
        ({"top": [4, 4]}, {}, "columns of detections must be of one length"),
        ({"box": [[4, 4, 4, 4]]}, {}, "not clear which columns of detections"),
        ({}, {"box_format": "xyxy"}, "not clear which columns of truth"),
        ({}, {"box": SIZES[::-1]}, "could be read in two ways"),
        ({}, {"score": "confidence"}, "no column 'confidence'"),
        ({}, {"difficult": "top"}, "Pass 0 or 1"),
        ({}, {"images": 5}, "images is of type int"),
        ({}, {"iou": 0}, "iou is 0"),
        ({}, {"iou": []}, "from 1 to 64"),
        ({}, {"interpolation": None}, "interpolation is None"),
    ],
)
def test_bad_input_is_named(changes, options, message):
    with pytest.raises(ValueError, match=message):
        mean_average_precision(one_box(), one_box(**changes), **options)


@pytest.mark.parametrize(
    ("key", "inclusive_pixels", "step"),
    [
        ("recomputed_inclusive_pixels", True, 1),
        ("recomputed_continuous_boxes", False, 1),
        ("recomputed_inclusive_pixels_ties_reversed", True, -1),
    ],
)
def test_the_worked_voc_example(shared_data, key, inclusive_pixels, step):
    folder = shared_data / "voc_worked_example"
    expected = json.loads((folder / "expected.json").read_text())[key]
    truth = pd.read_csv(folder / "ground_truth.csv")
    found = pd.read_csv(folder / "detections.csv")[::step]
    for interpolation, name in [("all", "every_point"), ("11-point", "eleven_point")]:
        options = {"interpolation": interpolation, "inclusive_pixels": inclusive_pixels}
        (row,) = average_precision(truth, found, iou=0.3, **options).to_dicts()
        assert row["true_positives"] == expected["true_positives"]
        assert row["average_precision"] == pytest.approx(expected[name], rel=1e-12)
