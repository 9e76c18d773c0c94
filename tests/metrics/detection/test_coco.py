import copy
import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from metricore.detection import evaluate_coco


def random_scene(seed, images=6, classes=3, truths=80, detections=300):
    """Even seeds give a coarse grid, where overlaps, areas and scores tie and meet thresholds."""
    rng = np.random.default_rng(seed)
    image_ids = rng.permutation(10 * images)[:images].tolist()
    category_ids = rng.permutation(10 * classes)[: classes + 1].tolist()

    def entry():
        if seed % 2 == 0:
            box = np.r_[rng.integers(0, 3, 2), rng.integers(0, 8, 2)] * 16
        else:
            box = np.r_[rng.uniform(0, 30, 2), rng.uniform(5, 150, 2)].round(1)
        return {
            "image_id": image_ids[rng.integers(images)],
            "category_id": category_ids[rng.integers(classes)],
            "bbox": box.tolist(),
        }

    annotations = [entry() for _ in range(truths)]
    for number, annotation in enumerate(annotations, start=1):
        area = annotation["bbox"][2] * annotation["bbox"][3] / int(rng.integers(1, 3))
        annotation.update(id=number, area=area, iscrowd=int(rng.random() < 0.1))
    found = [entry() | {"score": round(rng.normal(), 1 + seed % 2)} for _ in range(detections)]
    for detection in found[::3]:
        near = annotations[rng.integers(truths)]
        left, top, width, height = near["bbox"]
        detection.update(image_id=near["image_id"], category_id=near["category_id"])
        detection["bbox"] = [left, top, width * int(rng.integers(9, 21)) / 20, height]
    found[-1]["category_id"] = category_ids[-1]
    truth = {
        "images": [{"id": id_} for id_ in image_ids],
        "categories": [{"id": id_, "name": f"class {id_}"} for id_ in category_ids],
        "annotations": annotations,
    }
    return truth, found


def with_pycocotools(truth, found, **parameters):
    dataset = COCO()
    dataset.dataset = copy.deepcopy(truth)
    dataset.createIndex()
    evaluation = COCOeval(dataset, dataset.loadRes(copy.deepcopy(found)), "bbox")
    vars(evaluation.params).update(parameters)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation


def scene_of(boxes, first_id=1):
    place = {"image_id": 1, "category_id": 1}
    annotations = [
        place | {"id": id_, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
        for id_, box in enumerate(boxes, start=first_id)
    ]
    truth = {"images": [{"id": 1}], "categories": [{"id": 1}], "annotations": annotations}
    return truth, [place | {"bbox": box, "score": 0.5} for box in boxes]


@pytest.mark.parametrize("seed", range(16))
def test_random_detections_equal_pycocotools(seed):
    scene = random_scene(seed, images=1 + seed // 2, classes=1 + seed % 3)
    peer, result = with_pycocotools(*scene), evaluate_coco(*scene)
    np.testing.assert_allclose(result.stats, peer.stats, rtol=1e-12)
    assert result.per_class["category_id"].tolist() == peer.params.catIds
    by_class = peer.eval["precision"][..., 0, -1].mean(axis=(0, 1))
    np.testing.assert_allclose(np.nan_to_num(result.per_class["AP"], nan=-1), by_class, rtol=1e-12)


@pytest.mark.parametrize("limits", [[2, 3, 5], [1, 10, 250]])
def test_other_limits_and_areas_equal_pycocotools(limits):
    scene = random_scene(2, images=2, classes=1)
    ranges = {"small": [0, 256], "medium": [256, 5000], "large": [2000, 1e10]}
    peer = with_pycocotools(*scene, maxDets=limits, areaRng=[[0, 1e10], *ranges.values()])
    result = evaluate_coco(*scene, max_detections=limits, area_ranges=ranges)
    # Its first value is -1 unless 100 is a limit.
    precision = peer.eval["precision"][..., 0, -1]
    expected = [precision[precision >= 0].mean(), *peer.stats[1:]]
    np.testing.assert_allclose(result.stats, expected, rtol=1e-12)


def test_threads_and_cpu_levels_change_nothing(every_runtime):
    scene = random_scene(1, images=40, classes=2, truths=900, detections=17_000)
    first, *others = every_runtime(lambda: evaluate_coco(*scene).stats.tolist())
    assert all(other == first for other in others)


def test_an_annotation_id_of_zero_can_be_matched():
    assert evaluate_coco(*scene_of([[4, 4, 8, 8]], first_id=0)).stats[0] == 1


@pytest.mark.parametrize("max_detections", [250, (1, 10, 250)])
def test_ap_needs_no_limit_of_100(max_detections):
    result = evaluate_coco(*scene_of([[4, 4, 8, 8]], first_id=0), max_detections=max_detections)
    assert result.stats.tolist() == [1, 1, 1, 1, -1, -1, 1, 1, 1, 1, -1, -1]
    assert result["AR250"] == 1


def test_no_detections_score_zero():
    truth, _ = scene_of([[4, 4, 8, 8]])
    result = evaluate_coco(truth, [])
    assert result.stats.tolist() == [0, 0, 0, 0, -1, -1, 0, 0, 0, 0, -1, -1]
    assert np.isnan(result["AP_large"])


def test_an_empty_ground_truth_has_no_values():
    truth = {"images": [], "categories": [], "annotations": []}
    assert evaluate_coco(truth, []).stats.tolist() == [-1] * 12


def test_the_recall_grid_is_in_floats():
    truth, found = scene_of([[10 * i, 0, 8, 8] for i in range(10)])
    assert evaluate_coco(truth, found[:7]).stats[0] == pytest.approx(70 / 101, rel=1e-15)


def test_tied_detections_keep_input_order():
    truth, (hit,) = scene_of([[4, 4, 8, 8]])
    miss = hit | {"bbox": [50, 50, 8, 8]}
    assert evaluate_coco(truth, [hit, miss])["AP"] == 1
    assert evaluate_coco(truth, [miss, hit])["AP"] == 0.5


def test_dropped_detections_are_noted():
    truth, found = scene_of([[4, 4, 8, 8]])
    assert evaluate_coco(truth, found * 103).summary.notes[0].endswith("left out: 3.")


@pytest.mark.parametrize(
    "options",
    [
        {"max_detections": 0},
        {"max_detections": []},
        {"max_detections": [1, 1]},
        {"max_detections": [1.5]},
        {"area_ranges": {"tiny": (5, 1)}},
        {"area_ranges": {"tiny": 5}},
        {"area_ranges": dict.fromkeys("abcdef", (0, 1))},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=r"max_detections|area"):
        evaluate_coco(*scene_of([[4, 4, 8, 8]]), **options)


def test_100_images_of_coco_val2014(shared_data):
    folder = shared_data / "coco_val2014_100"
    expected = json.loads((folder / "expected.json").read_text())
    result = evaluate_coco(folder / "ground_truth.json", folder / "detections.json")
    assert result.summary["metric"].tolist() == list(expected["published"])
    assert result.stats.round(3).tolist() == list(expected["published"].values())
    np.testing.assert_allclose(result.stats, list(expected["pycocotools"].values()), rtol=1e-12)
