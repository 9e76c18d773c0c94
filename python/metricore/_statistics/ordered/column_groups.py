"""The metrics of a matrix where a whole column fits in memory, which is nearly always.

Then the kernels of one call score as many columns at a time as there is room for. That spares a
binary problem for each column, or for each pair of classes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.labels import as_classes
from metricore._metricore import thread_count
from metricore._metricore import thresholds as _core
from metricore._statistics.ordered.base import PartitionsByKey
from metricore._statistics.ordered.buffer import RangeStore
from metricore._statistics.ordered.columns import ColumnValues, Sweeping, mean_of_pairs
from metricore._statistics.ordered.matrices import Regrouping, columns_of_truth
from metricore._statistics.ordered.matrix_rows import (
    SCORES,
    TRUTH,
    MatrixBlock,
    MatrixRows,
    truth_dtype,
)
from metricore._statistics.ordered.ranges import trim_scratch, work_bytes
from metricore._statistics.ordered.runs import Partition, Run
from metricore._statistics.store.spill import Spill

# What a row takes beside its scores: its class and its weight, and for each thread that orders a
# column, this many copies of a score and a weight.
_SHARED_BYTES = 24
_COPIES_PER_THREAD = 3
# The core's limit for one class against another.
_MOST_ROWS = 1 << 30


def summaries(hows: Sequence[Sweeping], rows: MatrixRows, scratch: Spill) -> dict[int, Any]:
    """By their index, those of the metrics that take each column by itself. Or none at all."""
    header, width = rows.header, _columns_fitting(rows, scratch)
    regroupings = {index: Regrouping.of(how, header) for index, how in enumerate(hows)}
    parts: dict[int, list[Any]] = {
        index: [] for index, own in regroupings.items() if own.over in ("columns", "pairs")
    }
    if not (parts and width):
        return {}
    for first, group in _groups(rows, width, scratch):
        for index, own in parts.items():
            own.append(_score(hows[index], regroupings[index], rows, first, group))
        del group
        trim_scratch(scratch)
    return {index: _summary(hows[index], regroupings[index], own) for index, own in parts.items()}


def _columns_fitting(rows: MatrixRows, scratch: Spill) -> int:
    header = rows.header
    size, threads = header.dtype.itemsize, min(thread_count(), header.columns)
    working = _SHARED_BYTES + threads * _COPIES_PER_THREAD * (size + 8 * header.is_weighted)
    room = (scratch.row_bytes / header.rows - working) / (size + (header.layout == "labels"))
    return int(min(max(room, 0), header.columns)) if header.rows <= _MOST_ROWS else 0


def _groups(rows: MatrixRows, width: int, scratch: Spill) -> Iterator[tuple[int, MatrixBlock]]:
    """All rows of ``width`` columns at a time, and the number of the first of those."""
    header, buffer = rows.header, rows.buffer
    if width == header.columns:
        yield from ((0, block) for block in rows.blocks(np.inf))
        return
    # One pass cuts the rows into all groups, since one for each would grow as their square.
    regrouped, firsts = RangeStore(scratch), range(0, header.columns, width)
    has_labels = header.layout == "labels"
    for block in rows.blocks(work_bytes(scratch) / 2):
        sides = {SCORES: block.scores} | ({TRUTH: block.truth} if has_labels else {})
        pieces: PartitionsByKey = {
            (key, first): Partition([Run(side[:, first : first + width].copy())])
            for key, side in sides.items()
            for first in firsts
        }
        regrouped.prepare(pieces).commit()
    regrouped.spill()
    weights = buffer[SCORES].weights() if header.is_weighted else None
    for first in firsts:
        truth = regrouped[TRUTH, first] if has_labels else buffer[TRUTH]
        scores = regrouped[SCORES, first].whole(header.dtype).values
        yield first, MatrixBlock(truth.whole(truth_dtype(header)).values, scores, weights)
        del scores


def _score(
    how: Sweeping, regrouping: Regrouping, rows: MatrixRows, first: int, group: MatrixBlock
) -> Array | tuple[float, float]:
    (truth, scores, weights), max_fpr = group, how.formula.max_fpr
    if rows.header.layout == "labels":
        return _core.score_each_label(truth, 1, 0, scores, weights, max_fpr)
    codes = columns_of_truth(regrouping, rows).astype(truth.dtype)[truth[:, 0]]
    if regrouping.over == "pairs":
        by_prevalence = how.average == "weighted"
        return _core.one_vs_one_sums(codes, scores, first, rows.header.columns, by_prevalence)
    classes = range(first, first + scores.shape[1])
    return _core.score_each_class(codes, classes, scores, weights, max_fpr)


def _summary(how: Sweeping, regrouping: Regrouping, parts: list[Any]) -> float | ColumnValues:
    if regrouping.over == "pairs":
        return mean_of_pairs(parts)
    classes = as_classes(how.labels).tolist() if regrouping.columns else ()
    return ColumnValues(np.concatenate(parts), how.average, classes)
