import contextlib
import functools
import io
import json
from unittest import mock

import hotcoco
import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import metricore as mc
from harness import OURS, Case, Floor, calling, each_contender, scratch_folder, time_and_check
from metricore._metrics.detection import coco_schema

CLASSES = 80
IN_ONE_PIECE = "ours, decoding the JSON in one piece"


def entries(image, label, boxes, **columns):
    columns = {"image_id": image, "category_id": label, "bbox": boxes, **columns}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def coco_files(images, detections, rounded):
    """Seven objects an image, as in COCO. A third of the detections lie near one of them."""
    rng = np.random.default_rng(0)
    popularity = 1 / np.arange(1, CLASSES + 1)

    def scatter(count):
        boxes = np.c_[rng.uniform(0, 400, (count, 2)), np.exp(rng.uniform(2, 5.5, (count, 2)))]
        label = rng.choice(CLASSES, count, p=popularity / popularity.sum())
        return rng.integers(1, images + 1, count), label + 1, boxes

    truths = 7 * images
    image, label, boxes = scatter(truths)
    ground_truth = {
        "images": [{"id": i + 1, "width": 640, "height": 640} for i in range(images)],
        "categories": [{"id": i + 1, "name": f"class {i + 1}"} for i in range(CLASSES)],
        "annotations": entries(
            image,
            label,
            boxes.round(2),
            id=np.arange(truths) + 1,
            area=(0.6 * boxes[:, 2] * boxes[:, 3]).round(2),
            iscrowd=(rng.random(truths) < 0.01).astype(int),
        ),
    }

    near = rng.integers(truths, size=detections // 3)
    moved = boxes[near] + rng.uniform(-0.2, 0.2, (len(near), 4)) * boxes[near][:, [2, 3, 2, 3]]
    parts = zip((image[near], label[near], moved), scatter(detections - len(near)), strict=True)
    image, label, boxes = map(np.concatenate, parts)
    score = np.r_[rng.beta(3, 2, len(near)), rng.beta(1, 4, detections - len(near))]
    if rounded:
        boxes, score = boxes.round(2), score.round(4)
    else:
        boxes, score = boxes.astype(np.float32), score.astype(np.float32)
    order = np.argsort(image, kind="stable")
    found = entries(image[order], label[order], boxes[order], score=score[order])

    folder = scratch_folder()
    (folder / "truth.json").write_text(json.dumps(ground_truth))
    (folder / "detections.json").write_text(json.dumps(found))
    return str(folder / "truth.json"), str(folder / "detections.json")


def with_coco_api(load, evaluation_type, truth_path, detections_path):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = load(truth_path)
        evaluation = evaluation_type(truth, truth.loadRes(detections_path), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats


with_pycocotools = functools.partial(with_coco_api, COCO, COCOeval)
with_hotcoco = functools.partial(with_coco_api, hotcoco.COCO, hotcoco.COCOeval)


def in_one_piece(*paths):
    """What decoding the detections in batches gains."""
    with mock.patch.object(coco_schema, "_BATCH_BYTES", 1 << 40):
        return mc.detection.evaluate_coco(*paths).stats


def case(digits, rounded):
    return Case(
        f"COCO from files, 2,000 images, 168,000 detections, {digits}",
        lambda: coco_files(2000, 168_000, rounded),
        expected=with_pycocotools,
        contenders={
            OURS: calling(lambda *paths: mc.detection.evaluate_coco(*paths).stats),
            IN_ONE_PIECE: calling(in_one_piece),
            "pycocotools": calling(with_pycocotools),
            "hotcoco": calling(with_hotcoco),
        },
        floors=[Floor("pycocotools", 30), Floor("hotcoco", 0.5, aim=1), Floor(IN_ONE_PIECE, 1.1)],
    )


CASES = [case("two decimals", rounded=True), case("all digits", rounded=False)]


@each_contender(CASES)
def test_detection(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
