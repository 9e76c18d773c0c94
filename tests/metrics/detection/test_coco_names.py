"""Detections that come with their own ids for images and categories."""

import json

import pytest

from metricore._cli import main
from metricore.detection import evaluate_coco

OBJECTS = [("café.jpg", "cat", [0, 0, 10, 10]), ("b.jpg", "hot dog", [5, 5, 20, 20])]


def coco(image_ids=(1, 2), category_ids=(1, 2), file=str, name=str, **image):
    rows = list(zip(image_ids, category_ids, OBJECTS, strict=True))
    return {
        "images": [{"id": i, "file_name": file(own[0]), **image} for i, _, own in rows],
        "categories": [{"id": c, "name": name(own[1])} for _, c, own in rows],
        "annotations": [
            {"image_id": i, "category_id": c, "bbox": own[2], "score": 0.9} for i, c, own in rows
        ],
    }


@pytest.fixture(params=["loaded", "file"])
def evaluate(request, tmp_path):
    def saved(value, name):
        (tmp_path / name).write_text(json.dumps(value))
        return value if request.param == "loaded" else tmp_path / name

    return lambda truth, found, **options: evaluate_coco(
        saved(truth, "truth.json"), saved(found, "found.json"), **options
    )["AP"]


@pytest.mark.parametrize(
    "found",
    [
        coco(category_ids=(2, 1)),
        coco(image_ids=(2, 1)),
        coco((2, 1), file=lambda name: name.replace("é", "e\u0301")),
        coco(("x", "y"), (0, 1)),
        coco((2, 1), file=lambda name: f"C:\\val\\{name}"),
        coco(category_ids=(2, 1), name=lambda name: name.title().replace(" ", "_")),
        coco(category_ids=(2, 1)) | {"images": []},
        coco() | {"images": [{"id": 1}, {"id": 2}], "categories": [{"id": 1, "name": "cat"}]},
    ],
)
def test_ids_are_matched_by_their_names(evaluate, found):
    assert evaluate(coco(), found) == 1


def test_names_may_be_in_each_detection(evaluate):
    found = [
        entry | {"file_name": file, "category_name": name}
        for entry, (file, name, _) in zip(coco((2, 1), (2, 1))["annotations"], OBJECTS, strict=True)
    ]
    assert evaluate(coco(), found) == 1


def test_a_name_that_the_truth_lacks_matters_only_if_it_is_detected(evaluate):
    found = coco(category_ids=(2, 3))
    found["categories"].append({"id": 1, "name": "background"})
    assert evaluate(coco(), found) == 1
    found["annotations"][1]["category_id"] = 1
    with pytest.raises(ValueError, match=r"Entry 1 .* 'background', .* no categories of that name"):
        evaluate(coco(), found)


def test_categories_of_one_name_need_the_same_ids(evaluate):
    cranes = {"name": lambda name: "crane"}
    assert evaluate(coco(**cranes), coco(**cranes)) == 1
    with pytest.raises(ValueError, match="has 2 categories of that name"):
        evaluate(coco(**cranes), coco(category_ids=(3, 4), **cranes))


@pytest.mark.parametrize(
    ("found", "message"),
    [
        (coco(name=lambda name: name[:2]), "no categories of that name"),
        (coco(file=lambda name: f"night/{name}"), "no images of that name"),
        (coco(width=320, height=240), r"the size \(320, 240\), and the ground truth \(640, 480\)"),
        (coco() | {"categories": [{"id": 2, "name": "cat"}]}, "give this one no name"),
    ],
)
def test_tables_that_disagree_are_refused_unless_ids_are_asked_for(evaluate, found, message):
    truth = coco(file=lambda name: f"day/{name}", width=640, height=480)
    with pytest.raises(ValueError, match=f"{message}.* match_by=.id"):
        evaluate(truth, found)
    assert evaluate(truth, found, match_by="id") == 1


@pytest.mark.parametrize("ids", [{"image_ids": (1, 1)}, {"category_ids": (1, 1)}])
def test_one_id_for_two_names_is_refused(evaluate, ids):
    with pytest.raises(ValueError, match="of ground_truth give the id 1 to both"):
        evaluate(coco(**ids), [])
    with pytest.raises(ValueError, match="of detections give the id 1 to both"):
        evaluate(coco(), coco(**ids))


def test_the_command_matches_names_too(tmp_path, capsys):
    def run(found, *options):
        for name, value in {"truth.json": coco(), "found.json": found}.items():
            (tmp_path / name).write_text(json.dumps(value))
        paths = str(tmp_path / "truth.json"), str(tmp_path / "found.json")
        return main(["coco", *paths, "--fail-if", "AP<1", *options])

    assert run(coco((2, 1), (0, 1))) == 0
    assert run(coco(name=lambda name: name[:2])) == 2
    assert "pass --match-by id" in capsys.readouterr().err
    assert run(coco(name=lambda name: name[:2]), "--match-by", "id") == 0
    assert run(coco(), "--box-format", "cxcywh") == 1
