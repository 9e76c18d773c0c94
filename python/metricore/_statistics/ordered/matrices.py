"""AUC and average precision for a column of scores per class, or per label, at any size.

The rows are regrouped into binary problems, which are scored range by range.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Container, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.labels import as_classes
from metricore._metricore import streaming as _streaming
from metricore._metricore import thresholds as _core
from metricore._statistics.ordered.base import PartitionsByKey, Reduced, split_by_class
from metricore._statistics.ordered.buffer import RangeStore
from metricore._statistics.ordered.columns import (
    ColumnValues,
    Sweeping,
    check_total_weight,
    mean_of_pairs,
    one_hot,
)
from metricore._statistics.ordered.header import Header
from metricore._statistics.ordered.matrix_rows import MatrixBlock, MatrixRows
from metricore._statistics.ordered.ranges import BinaryProblem, work_bytes
from metricore._statistics.ordered.runs import Partition, Run, rows_fitting
from metricore._statistics.store.spill import Spill


class Regrouping(NamedTuple):
    """How a matrix becomes binary problems. Metrics with equal regroupings share the problems."""

    #: "columns", "micro", "samples", or "pairs" for one class against another.
    over: str
    #: The column of each of the header's classes.
    columns: tuple[int, ...]

    @staticmethod
    def of(how: Sweeping, header: Header) -> Regrouping:
        """If there is a column per class, ``how.labels`` must be set."""
        over = how.average if how.average in ("micro", "samples") else "columns"
        if header.layout == "labels":
            return Regrouping(over, ())
        column_of = {label: at for at, label in enumerate(as_classes(how.labels).tolist())}
        over = "pairs" if how.multi_class == "ovo" else over
        return Regrouping(over, tuple(column_of[label] for label in header.classes))


def columns_of_truth(how: Regrouping, rows: MatrixRows) -> Array:
    """The column of each class that the truth of ``rows`` refers to."""
    column_of = dict(zip(rows.header.classes, how.columns, strict=True))
    return np.array([column_of[label] for label in rows.classes], np.intp)


def _marked_blocks(how: Regrouping, rows: MatrixRows, scratch: Spill) -> Iterator[MatrixBlock]:
    """With indicators for the truth."""
    for block in rows.blocks(work_bytes(scratch) / 2):
        if rows.header.layout == "labels":
            yield block
            continue
        codes = columns_of_truth(how, rows)[block.truth[:, 0]]
        yield block._replace(truth=one_hot(codes, rows.header.columns))


def _against_the_rest(
    how: Regrouping, rows: MatrixRows, scratch: Spill
) -> dict[Hashable, BinaryProblem]:
    header, regrouped = rows.header, RangeStore(scratch)
    for marks, scores, weights in _marked_blocks(how, rows, scratch):
        columns: Any = zip(marks.T, scores.T, strict=True)
        if how.over == "micro":
            columns = [(marks.ravel(), scores.ravel())]
            weights = None if weights is None else np.repeat(weights, header.columns)
        partitions: dict[Hashable, Partition] = {}
        for column, (labels, values) in enumerate(columns):
            split = split_by_class((labels, 1, 0, False, values, weights), header.dtype)
            partitions |= {(column, True): split.positives, (column, False): split.negatives}
        regrouped.prepare(partitions).commit()
    return {
        (how, column): BinaryProblem(regrouped[column, True], regrouped[column, False])
        for column in range(1 if how.over == "micro" else header.columns)
    }


def _one_against_one(
    how: Regrouping, rows: MatrixRows, scratch: Spill
) -> dict[Hashable, BinaryProblem]:
    header, by_class, regrouped = rows.header, rows.by_class(scratch), RangeStore(scratch)
    size = rows_fitting(work_bytes(scratch), header.dtype, False, header.columns)
    for own, label in zip(how.columns, header.classes, strict=True):
        for scores, _ in by_class[label].chunks(size, header.dtype, False):
            by_column = np.ascontiguousarray(scores.T)
            partitions: PartitionsByKey = {
                (own, at): Partition([Run(by_column[at])]) for at in how.columns
            }
            regrouped.prepare(partitions).commit()
    return {
        (how, own, other): BinaryProblem(regrouped[own, own], regrouped[other, own])
        for own, other in itertools.permutations(how.columns, 2)
    }


def _sum_rows(how: Sweeping, rows: MatrixRows, scratch: Spill) -> list[float]:
    """Four totals for ``average="samples"``, where each row has its own value or NaN.

    They are the weighted sum of the values, the weight of the rows that have a value, and the
    weight and the number of the NaN rows.
    """
    terms = []
    for marks, scores, weights in _marked_blocks(Regrouping.of(how, rows.header), rows, scratch):
        values = _core.score_each_label(marks.T, 1, 0, scores.T, None, how.formula.max_fpr)[:, 0]
        weights, is_nan = np.ones(len(values)) if weights is None else weights, np.isnan(values)
        parts = (values * weights)[~is_nan], weights[~is_nan], weights[is_nan], is_nan
        terms.append([_streaming.total_of(part) for part in parts])
    return [math.fsum(term[index] for term in terms) for index in range(4)]


def problems_of(
    hows: Sequence[Sweeping], rows: MatrixRows, scratch: Spill, done: Container[int] = ()
) -> tuple[dict[Hashable, BinaryProblem], tuple[float, ...]]:
    """The binary problems, and the four totals of `_sum_rows` for each of ``hows``.

    Those whose index is ``done`` need no problems.
    """
    problems: dict[Hashable, BinaryProblem] = {}
    left = (how for index, how in enumerate(hows) if index not in done)
    for regrouping in dict.fromkeys(Regrouping.of(how, rows.header) for how in left):
        if regrouping.over != "samples":
            regroup = _one_against_one if regrouping.over == "pairs" else _against_the_rest
            problems |= regroup(regrouping, rows, scratch)
    sums: list[float] = []
    for how in hows:
        sums += _sum_rows(how, rows, scratch) if how.average == "samples" else [0.0] * 4
    return problems, tuple(sums)


def summary(how: Sweeping, index: int, reduced: Reduced) -> float | ColumnValues:
    regrouping = Regrouping.of(how, reduced.header)
    if regrouping.over == "pairs":
        return _mean_of_pairs(regrouping, index, reduced, how.average == "weighted")
    if regrouping.over == "samples":
        total, weight, valueless_weight, valueless = reduced.sums[4 * index : 4 * index + 4]
        check_total_weight(weight + valueless_weight)
        pooled = [(total / (weight or 1), weight)] + [(math.nan, valueless_weight)] * bool(
            valueless
        )
        return ColumnValues(np.array(pooled), "weighted")
    columns = range(1 if regrouping.over == "micro" else reduced.header.columns)
    results = (reduced.results[regrouping, column] for column in columns)
    scored = np.array([(swept.values[index], swept.totals.amounts()[0]) for swept in results])
    classes = as_classes(how.labels).tolist() if regrouping.columns else ()
    return ColumnValues(scored, "macro" if how.average == "micro" else how.average, classes)


def _mean_of_pairs(how: Regrouping, index: int, reduced: Reduced, by_prevalence: bool) -> float:
    """Summed column by column, as the core does."""
    sums = []
    for own in how.columns:
        pairs = [reduced.results[how, own, other] for other in how.columns if other != own]
        weights = [pair.totals.weight if by_prevalence else 1 for pair in pairs]
        area = math.fsum(w * pair.values[index] for w, pair in zip(weights, pairs, strict=True))
        sums.append((area, sum(weights)))
    return mean_of_pairs(sums)
