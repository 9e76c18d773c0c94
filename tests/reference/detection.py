"""Overlaps and average precision in exact arithmetic, straight from their definitions."""

from fractions import Fraction

import numpy as np


def iou(first, second, inclusive_pixels=False):
    """Of two boxes given as left, top, width and height."""
    (x, y, w, h), (u, v, p, q) = (map(Fraction, box) for box in (first, second))
    w, h, p, q = (size + inclusive_pixels for size in (w, h, p, q))
    both = max(0, min(x + w, u + p) - max(x, u)) * max(0, min(y + h, v + q) - max(y, v))
    return both / (w * h + p * q - both) if both else 0


def outcomes(truths, detections, threshold, matching, inclusive_pixels):
    """Whether each detection of one class hits, by falling score. Rows are dicts."""
    taken, hits = set(), []
    for found in sorted(detections, key=lambda row: -row["score"]):
        close = [
            (overlap, index, truth["difficult"])
            for index, truth in enumerate(truths)
            if truth["image"] == found["image"]
            and (overlap := float(iou(found["box"], truth["box"], inclusive_pixels))) >= threshold
            and not (matching == "coco" and index in taken)
        ]
        if not close:
            hits.append(False)
            continue
        if matching == "voc":
            _, index, difficult = max(close, key=lambda c: c[0])
        else:
            _, index, difficult = max(close, key=lambda c: (not c[2], c[0], c[1]))
        if not difficult:
            hits.append(index not in taken)
        taken.add(index)
    return hits


def average_precision(hits, truths, interpolation):
    if truths == 0:
        return float("nan")
    points = [
        (Fraction(found, truths), Fraction(found, seen))
        for seen, found in enumerate(np.cumsum(hits, dtype=int).tolist(), start=1)
    ]
    levels = {
        "all": [Fraction(found + 1, truths) for found in range(truths)],
        "11-point": [Fraction(step, 10) for step in range(11)],
        "101-point": np.linspace(0, 1, 101).tolist(),
    }[interpolation]
    best = [max((p for r, p in points if float(r) >= float(level)), default=0) for level in levels]
    return float(Fraction(sum(best), len(best)))
