"""AUC and average precision for a column of scores per class, or per label.

Whole rows are kept, since a column's class may be known only at the end. There is a partition per
class or, for labels, one of scores and one of indicators. For a result, the rows are regrouped into
binary problems.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, as_classes, describe, distinct_entries
from metricore._metricore import require_finite
from metricore._metricore import streaming as _streaming
from metricore._metricore import thresholds as _core
from metricore._statistics.base import Batch
from metricore._statistics.ordered.base import (
    PartitionsByKey,
    PartitionShape,
    Reduced,
    split_by_class,
)
from metricore._statistics.ordered.buffer import RangeStore
from metricore._statistics.ordered.columns import (
    ColumnValues,
    Sweeping,
    check_total_weight,
    finite_row_weights,
    has_several_columns,
    label_indicators,
    require_class_per_column,
    require_probabilities,
    sweep_columns,
)
from metricore._statistics.ordered.header import Header, exact_types
from metricore._statistics.ordered.ranges import BinaryProblem, work_bytes
from metricore._statistics.ordered.runs import Partition, Run
from metricore._statistics.store.spill import Spill

# Partition keys. They are tuples so that they cannot collide with a class.
SCORES, MARKS = ("scores",), ("marks",)


def read(hows: Sequence[Sweeping], batch: Batch, scores: Array) -> tuple[Header, PartitionsByKey]:
    if scores.shape[1] == 0:
        raise ValueError(f"y_pred is empty: its shape is {scores.shape}. Pass columns of scores.")
    is_two_classes = scores.shape[1] == 2 and not has_several_columns(batch.y_true)
    for how in hows:
        if is_two_classes or not how.takes_matrix:
            sweep_columns(how, batch.y_true, scores, None)  # Raises: it needs one column.
    require_finite(scores, "y_score")
    header = Header("classes", scores.shape[1], exact_types(scores), len(scores))
    weights = None
    if batch.sample_weight is not None:
        weights = finite_row_weights(batch.sample_weight, len(scores)).astype(np.float64)
        signs = {"has_weight": bool(weights.any()), "has_negative_weights": bool(weights.min() < 0)}
        header = header._replace(is_weighted=True, **signs)  # type: ignore[arg-type]
    if has_several_columns(batch.y_true):
        indicators = label_indicators(batch.y_true, scores)
        values = distinct_entries(indicators, "y_true")
        if not {*values.tolist()} <= {-1, 0, 1}:
            raise ValueError(f"y_true holds {describe(values)}. Mark the labels that apply with 1.")
        rows = Run(np.array(scores, header.dtype, order="C"), weights)
        partitions: PartitionsByKey = {
            SCORES: Partition([rows]),
            MARKS: Partition([Run(indicators == 1)]),
        }
        return header._replace(layout="labels", classes=tuple(values.tolist())), partitions

    target = Labels(batch.y_true, "y_true").require_classes()
    for how in hows:
        how.check_class_columns(header.columns, header.is_weighted)
        if how.labels is not None:
            target.codes(as_classes(how.labels))
    if any(how.formula.max_fpr for how in hows):
        require_probabilities(scores)
    if len(target.classes) > header.columns:
        require_class_per_column("y_true", len(target.classes), header.columns)
    codes, classes = target.codes().to_array(), target.classes.tolist()
    order = np.argsort(codes.astype(np.min_scalar_type(len(classes))), kind="stable")
    rows = Run(
        scores.take(order, axis=0).astype(header.dtype, copy=False),
        None if weights is None else weights[order],
    )
    borders = itertools.pairwise([0, *np.bincount(codes).cumsum().tolist()])
    partitions = {
        label: Partition([rows.cut(*ends)]) for label, ends in zip(classes, borders, strict=True)
    }
    return header._replace(classes=tuple(classes)), partitions


def partition_shapes(header: Header) -> Mapping[Hashable, PartitionShape]:
    scores = PartitionShape(header.dtype, (header.columns,), header.is_weighted)
    if header.layout == "classes":
        return dict.fromkeys(header.classes, scores)
    return {SCORES: scores, MARKS: PartitionShape(np.dtype(bool), scores.shape, False)}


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


class MatrixBlock(NamedTuple):
    marks: Array
    scores: Array
    weights: Array | None


def _blocks(
    how: Regrouping, header: Header, buffer: RangeStore, scratch: Spill
) -> Iterator[MatrixBlock]:
    shapes = partition_shapes(header)
    rows = next(iter(shapes.values())).rows_in(work_bytes(scratch) / 2)
    if header.layout == "labels":
        marks = buffer[MARKS].chunks(rows, np.dtype(bool), False)
        chunks = buffer[SCORES].chunks(rows, header.dtype, header.is_weighted)
        yield from (MatrixBlock(m.values, *chunk) for m, chunk in zip(marks, chunks, strict=True))
        return
    partitions = [buffer[label] for label in header.classes]
    ends, start = np.cumsum([partition.rows for partition in partitions]), 0
    everything = Partition(run for partition in partitions for run in partition.runs)
    for scores, weights in everything.chunks(rows, header.dtype, header.is_weighted):
        classes = np.searchsorted(ends, np.arange(start, start + len(scores)), side="right")
        start += len(scores)
        own_columns = np.array(how.columns)[classes]
        yield MatrixBlock(own_columns[:, None] == np.arange(header.columns), scores, weights)


def _against_the_rest(
    how: Regrouping, header: Header, buffer: RangeStore, scratch: Spill
) -> dict[Hashable, BinaryProblem]:
    regrouped = RangeStore(scratch)
    for marks, scores, weights in _blocks(how, header, buffer, scratch):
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
    how: Regrouping, header: Header, buffer: RangeStore, scratch: Spill
) -> dict[Hashable, BinaryProblem]:
    regrouped = RangeStore(scratch)
    size = work_bytes(scratch)
    for own, (label, shape) in zip(how.columns, partition_shapes(header).items(), strict=True):
        for scores, _ in buffer[label].chunks(shape.rows_in(size), header.dtype, False):
            by_column = np.ascontiguousarray(scores.T)
            partitions: PartitionsByKey = {
                (own, at): Partition([Run(by_column[at])]) for at in how.columns
            }
            regrouped.prepare(partitions).commit()
    return {
        (how, own, other): BinaryProblem(regrouped[own, own], regrouped[other, own])
        for own, other in itertools.permutations(how.columns, 2)
    }


def _sum_rows(how: Sweeping, header: Header, buffer: RangeStore, scratch: Spill) -> list[float]:
    """Four totals for ``average="samples"``, where each row has its own value or NaN.

    They are the weighted sum of the values, the weight of the rows that have a value, and the
    weight and the number of the NaN rows.
    """
    terms = []
    for marks, scores, weights in _blocks(Regrouping.of(how, header), header, buffer, scratch):
        values = _core.score_each_label(marks.T, 1, 0, scores.T, None, how.formula.max_fpr)[:, 0]
        weights, is_nan = np.ones(len(values)) if weights is None else weights, np.isnan(values)
        parts = (values * weights)[~is_nan], weights[~is_nan], weights[is_nan], is_nan
        terms.append([_streaming.total_of(part) for part in parts])
    return [math.fsum(term[index] for term in terms) for index in range(4)]


def problems_of(
    hows: Sequence[Sweeping], header: Header, buffer: RangeStore, scratch: Spill
) -> tuple[dict[Hashable, BinaryProblem], tuple[float, ...]]:
    """The binary problems, and the four totals of `_sum_rows` for each of ``hows``."""
    problems: dict[Hashable, BinaryProblem] = {}
    for regrouping in dict.fromkeys(Regrouping.of(how, header) for how in hows):
        if regrouping.over != "samples":
            regroup = _one_against_one if regrouping.over == "pairs" else _against_the_rest
            problems |= regroup(regrouping, header, buffer, scratch)
    sums: list[float] = []
    for how in hows:
        sums += _sum_rows(how, header, buffer, scratch) if how.average == "samples" else [0.0] * 4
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
    areas, weight = [], 0
    for own in how.columns:
        pairs = [reduced.results[how, own, other] for other in how.columns if other != own]
        weights = [pair.totals.weight if by_prevalence else 1 for pair in pairs]
        areas.append(
            math.fsum(w * pair.values[index] for w, pair in zip(weights, pairs, strict=True))
        )
        weight += sum(weights)
    return math.fsum(areas) / weight if weight else math.nan
