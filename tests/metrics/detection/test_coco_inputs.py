import json
import subprocess
import sys

import numpy as np
import pytest

from metricore.detection import evaluate_coco

ENTRY = {"image_id": 1, "category_id": 2, "bbox": [4, 4, 8, 8]}
HIT = ENTRY | {"score": 0.5}
TRUTH = {"images": [{"id": 1}], "categories": [{"id": 2, "name": "café"}], "annotations": [ENTRY]}


@pytest.fixture
def saved(tmp_path):
    def save(value, encoding="utf-8", **layout):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        path.write_text(json.dumps(value, ensure_ascii=False, **layout), encoding)
        return path

    return save


@pytest.fixture(params=["loaded", "file"])
def given(request, saved):
    return saved if request.param == "file" else lambda value: value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_are_read_in_each_encoding_of_json(saved, encoding):
    result = evaluate_coco(saved(TRUTH, encoding), str(saved([HIT], encoding)))
    assert (result["AP"], result.per_class["name"].tolist()) == (1, ["café"])


@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"separators": (",", ":")}])
@pytest.mark.parametrize("extra", [None, "}, {" * 30, [{"a": 1}] * 30], ids=type)
def test_a_long_file_loses_no_entry_wherever_it_is_cut(saved, layout, extra):
    found = [HIT | {"bbox": [50, 50, 8, 8], "extra": extra}] * 1499 + [HIT]
    result = evaluate_coco(TRUTH, saved(found, **layout), max_detections=2000)
    assert result["AP"] == pytest.approx(1 / 1500, rel=1e-14)


def test_ids_may_be_strings_and_detections_may_be_wrapped(given):
    ids = {"image_id": "a.jpg", "category_id": 2.0}
    truth = TRUTH | {"images": [{"id": "a.jpg"}, {"id": 1}], "annotations": [ENTRY | ids]}
    assert evaluate_coco(given(truth), given({"annotations": [HIT | ids]}))["AP"] == 1


def test_a_category_without_a_name_goes_by_its_whole_id(given):
    result = evaluate_coco(given(TRUTH | {"categories": [{"id": 2.0, "name": None}]}), [HIT])
    assert result.per_class["name"].tolist() == ["2"]


def test_entries_may_hold_numpy_values():
    found = {"image_id": np.int64(1), "bbox": np.float32([4, 4, 8, 8]), "score": np.float32(1)}
    assert evaluate_coco(TRUTH, [HIT | found])["AP"] == 1


BAD_IN_EITHER = [
    ({"image_id": 9}, "image_id 9. The ground truth has no such image"),
    ({"image_id": "1"}, r"image_id '1'. The ground truth has no such image among \[1\]"),
    ({"image_id": [1]}, r"image_id \[1\]"),
    ({"image_id": "\x1b[2J"}, r"image_id '\\x1b\[2J'"),
    ({"category_id": 1}, "category_id 1. The ground truth has no such category"),
    ({"bbox": [4, 4, -8, 8]}, r"negative size: \[4, 4, -8, 8\]"),
    ({"bbox": [4, float("nan"), 8, 8]}, "NaN"),
    ({"bbox": [4, 4, 8, 8, 1]}, "four numbers"),
    ({"bbox": ["4", 4, 8, 8]}, "four numbers"),
    ({"bbox": [10**400, 4, 8, 8]}, "four numbers"),
    ({"bbox": None}, "no 'bbox'"),
]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *BAD_IN_EITHER,
        ({"score": float("nan")}, "score that is NaN"),
        ({"score": float("inf")}, "score that is infinite"),
        ({"score": "high"}, "score 'high'"),
    ],
)
def test_a_bad_detection_is_named(given, change, message):
    with pytest.raises(ValueError, match=f"Entry 700 of detections .*{message}"):
        evaluate_coco(TRUTH, given([HIT] * 700 + [HIT | change]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *BAD_IN_EITHER,
        ({"area": -1}, "area -1"),
        ({"area": float("nan")}, "area nan"),
        ({"iscrowd": "0"}, "iscrowd '0'"),
        ({"iscrowd": 2}, "iscrowd 2"),
    ],
)
def test_a_bad_annotation_is_named(given, change, message):
    with pytest.raises(ValueError, match=f"Entry 1 of the annotations .*{message}"):
        evaluate_coco(given(TRUTH | {"annotations": [ENTRY, ENTRY | change]}), [])


@pytest.mark.parametrize(
    ("truth", "found", "message"),
    [
        ([HIT], TRUTH, "ground_truth has no list of images"),
        (TRUTH | {"images": [{"file_name": "a"}]}, [], "Entry 0 of the images has no usable 'id'"),
        (TRUTH, HIT, "Pass a list of entries"),
        (TRUTH, [[1, 2]], "Entry 0 of detections has no 'image_id'"),
        (TRUTH, TRUTH, "Entry 0 of detections has no 'score'"),
    ],
)
def test_a_wrong_structure_is_refused(given, truth, found, message):
    with pytest.raises(ValueError, match=message):
        evaluate_coco(given(truth), given(found))


@pytest.mark.parametrize("text", ["", json.dumps([HIT] * 900)[:-1], "[" * 100_000], ids=len)
def test_a_broken_file_is_named(tmp_path, text):
    (tmp_path / "broken.json").write_text(text)
    with pytest.raises(ValueError, match=r"broken\.json' is not readable as JSON"):
        evaluate_coco(TRUTH, tmp_path / "broken.json")


def test_only_files_need_the_extra(saved):
    script = f"""
import sys
sys.modules["msgspec"] = None
import metricore as mc
print(mc.detection.evaluate_coco({TRUTH!a}, [])["AP"])
mc.detection.evaluate_coco({str(saved(TRUTH))!a}, [])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "0.0\n"
    assert "pip install '.[detection]'" in run.stderr
