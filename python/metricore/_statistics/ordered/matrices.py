"""AUC and average precision for a column of scores per class, or per label.

Whole rows are kept, since only the last batch settles which class a column belongs to: a pile for
each class, or one of scores beside one of marks. For a result they are regrouped into contests.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, as_classes, describe, distinct_entries
from metricore._metricore import require_finite
from metricore._metricore import streaming as _streaming
from metricore._metricore import thresholds as _core
from metricore._metrics.thresholds import averages
from metricore._statistics.ordered.base import Piles, PileShape, Summary, split_by_class
from metricore._statistics.ordered.header import Header, exact_types
from metricore._statistics.ordered.piles import Pile, Run
from metricore._statistics.ordered.ranges import Contest, work_bytes
from metricore._statistics.ordered.shelf import Shelf
from metricore._statistics.ordered.sweeps import max_fpr_of, with_warnings
from metricore._statistics.spill import Spill
from metricore._statistics.state import Batch

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric

# Tuples, which no class can be.
SCORES, MARKS = ("scores",), ("marks",)


def listed_classes(metric: SingleMetric) -> list[Any]:
    labels = metric.entry.options.get("labels")
    return [] if labels is None else list(as_classes(labels).tolist())


def read(metrics: Sequence[SingleMetric], batch: Batch, scores: Array) -> tuple[Header, Piles]:
    if scores.shape[1] == 0:
        raise ValueError(f"y_pred is empty: its shape is {scores.shape}. Pass columns of scores.")
    is_two_classes = scores.shape[1] == 2 and not averages.has_several_columns(batch.y_true)
    for metric in metrics:
        if is_two_classes or metric.entry.name in ("gini", "ks") or metric.pos_label is not None:
            metric(batch.y_true, scores)  # It takes one column, and says so.
    require_finite(scores, "y_score")
    header = Header("classes", scores.shape[1], exact_types(scores), len(scores))
    weights = None
    if batch.sample_weight is not None:
        weights = averages.finite_row_weights(batch.sample_weight, len(scores)).astype(np.float64)
        signs = {"has_weight": bool(weights.any()), "has_negative_weights": bool(weights.min() < 0)}
        header = header._replace(is_weighted=True, **signs)  # type: ignore[arg-type]
    if averages.has_several_columns(batch.y_true):
        indicators = averages.label_indicators(batch.y_true, scores)
        values = distinct_entries(indicators, "y_true")
        if not {*values.tolist()} <= {-1, 0, 1}:
            raise ValueError(f"y_true holds {describe(values)}. Mark the labels that apply with 1.")
        rows = Run(np.array(scores, header.dtype, order="C"), weights)
        piles: Piles = {SCORES: Pile([rows]), MARKS: Pile([Run(indicators == 1)])}
        return header._replace(layout="labels", classes=tuple(values.tolist())), piles

    target = Labels(batch.y_true, "y_true").require_classes()
    if any(metric.entry.name.startswith("roc_auc") for metric in metrics):
        averages.require_probabilities(scores)
    for metric in metrics:
        if (labels := metric.entry.options.get("labels")) is not None:
            target.codes(as_classes(labels))
    if len(target.classes) > header.columns:
        averages.column_codes(target, None, header.columns)
    codes, classes = target.codes().to_array(), target.classes.tolist()
    order = np.argsort(codes.astype(np.min_scalar_type(len(classes))), kind="stable")
    rows = Run(
        scores.take(order, axis=0).astype(header.dtype, copy=False),
        None if weights is None else weights[order],
    )
    borders = itertools.pairwise([0, *np.bincount(codes).cumsum().tolist()])
    piles = {label: Pile([rows.cut(*ends)]) for label, ends in zip(classes, borders, strict=True)}
    return header._replace(classes=tuple(classes)), piles


def pile_shapes(header: Header) -> Mapping[Hashable, PileShape]:
    scores = PileShape(header.dtype, (header.columns,), header.is_weighted)
    if header.layout == "classes":
        return dict.fromkeys(header.classes, scores)
    return {SCORES: scores, MARKS: PileShape(np.dtype(bool), scores.shape, False)}


class Averaging(NamedTuple):
    """How a metric makes contests of a matrix. Metrics with equal ones share those contests."""

    #: "columns", "micro", "samples", or "pairs" for one class against another.
    over: str
    #: The column of each of the header's classes.
    columns: tuple[int, ...]

    @staticmethod
    def of(metric: SingleMetric, header: Header) -> Averaging:
        average = metric.entry.options.get("average", "macro")
        over = average if average in ("micro", "samples") else "columns"
        if header.layout == "labels":
            return Averaging(over, ())
        if metric.entry.options.get("multi_class") == "ovo":
            over = "pairs"
        column_of = {c: at for at, c in enumerate(listed_classes(metric) or sorted(header.classes))}
        return Averaging(over, tuple(column_of[label] for label in header.classes))


class Block(NamedTuple):
    marks: Array
    scores: Array
    weights: Array | None


def _blocks(how: Averaging, header: Header, shelf: Shelf, scratch: Spill) -> Iterator[Block]:
    shapes = pile_shapes(header)
    rows = next(iter(shapes.values())).rows_in(work_bytes(scratch) / 2)
    if header.layout == "labels":
        marks = shelf[MARKS].chunks(rows, np.dtype(bool), False)
        chunks = shelf[SCORES].chunks(rows, header.dtype, header.is_weighted)
        yield from (Block(m.values, *chunk) for m, chunk in zip(marks, chunks, strict=True))
        return
    piles = [shelf[label] for label in header.classes]
    ends, start = np.cumsum([pile.rows for pile in piles]), 0
    everything = Pile(run for pile in piles for run in pile.runs)
    for scores, weights in everything.chunks(rows, header.dtype, header.is_weighted):
        classes = np.searchsorted(ends, np.arange(start, start + len(scores)), side="right")
        start += len(scores)
        own_columns = np.array(how.columns)[classes]
        yield Block(own_columns[:, None] == np.arange(header.columns), scores, weights)


def _against_the_rest(
    how: Averaging, header: Header, shelf: Shelf, scratch: Spill
) -> dict[Hashable, Contest]:
    regrouped = Shelf(scratch)
    for marks, scores, weights in _blocks(how, header, shelf, scratch):
        columns: Any = zip(marks.T, scores.T, strict=True)
        if how.over == "micro":
            columns = [(marks.ravel(), scores.ravel())]
            weights = None if weights is None else np.repeat(weights, header.columns)
        piles: dict[Hashable, Pile] = {}
        for column, (labels, values) in enumerate(columns):
            split = split_by_class((labels, 1, 0, False, values, weights), header.dtype)
            piles |= {(column, True): split.positives, (column, False): split.negatives}
        regrouped.prepare(piles).commit()
    return {
        (how, column): Contest(regrouped[column, True], regrouped[column, False])
        for column in range(1 if how.over == "micro" else header.columns)
    }


def _one_against_one(
    how: Averaging, header: Header, shelf: Shelf, scratch: Spill
) -> dict[Hashable, Contest]:
    regrouped = Shelf(scratch)
    size = work_bytes(scratch)
    for own, (label, shape) in zip(how.columns, pile_shapes(header).items(), strict=True):
        for scores, _ in shelf[label].chunks(shape.rows_in(size), header.dtype, False):
            by_column = np.ascontiguousarray(scores.T)
            piles: Piles = {(own, at): Pile([Run(by_column[at])]) for at in how.columns}
            regrouped.prepare(piles).commit()
    return {
        (how, own, other): Contest(regrouped[own, own], regrouped[other, own])
        for own, other in itertools.permutations(how.columns, 2)
    }


def _sum_rows(metric: SingleMetric, header: Header, shelf: Shelf, scratch: Spill) -> list[float]:
    """The weighted sum of the rows' own values, the weight of those rows, and the weight and the
    number of the rows that have no value.
    """
    terms = []
    for marks, scores, weights in _blocks(Averaging.of(metric, header), header, shelf, scratch):
        values = _core.score_each_label(marks.T, 1, 0, scores.T, None, max_fpr_of(metric))[:, 0]
        weights, is_nan = np.ones(len(values)) if weights is None else weights, np.isnan(values)
        parts = (values * weights)[~is_nan], weights[~is_nan], weights[is_nan], is_nan
        terms.append([_streaming.total_of(part) for part in parts])
    return [math.fsum(term[index] for term in terms) for index in range(4)]


def line_up(
    metrics: Sequence[SingleMetric], header: Header, shelf: Shelf, scratch: Spill
) -> tuple[dict[Hashable, Contest], tuple[float, ...]]:
    """The contests, and four sums for each metric."""
    averagings = [Averaging.of(metric, header) for metric in metrics]
    contests: dict[Hashable, Contest] = {}
    for how in dict.fromkeys(averagings):
        if how.over != "samples":
            regroup = _one_against_one if how.over == "pairs" else _against_the_rest
            contests |= regroup(how, header, shelf, scratch)
    sums: list[float] = []
    for metric, how in zip(metrics, averagings, strict=True):
        sums += _sum_rows(metric, header, shelf, scratch) if how.over == "samples" else [0.0] * 4
    return contests, tuple(sums)


def finish(metrics: Sequence[SingleMetric], index: int, summary: Summary) -> float:
    metric = metrics[index]
    how, average = (
        Averaging.of(metric, summary.header),
        metric.entry.options.get("average", "macro"),
    )
    if how.over == "samples":
        return _mean_of_rows(metric, *summary.sums[4 * index : 4 * index + 4])
    if how.over == "pairs":
        return with_warnings(_mean_of_pairs(how, summary, average == "weighted"), metric)
    columns = range(1 if how.over == "micro" else summary.header.columns)
    results = (summary.results[how, column] for column in columns)
    scored = np.array([(swept.value(metric), swept.mass.amounts()[0]) for swept in results])
    return float(averages.mean_of_columns(scored, average, max_fpr_of(metric)))


def _mean_of_rows(
    metric: SingleMetric, total: float, weight: float, valueless_weight: float, valueless: float
) -> float:
    averages.check_total_weight(weight + valueless_weight)
    if valueless:
        filler = with_warnings(math.nan, metric)
        total += filler * valueless_weight if valueless_weight else 0
    return total / (weight + valueless_weight)


def _mean_of_pairs(how: Averaging, summary: Summary, by_prevalence: bool) -> float:
    """Summed column by column, as the core does."""
    areas, weight = [], 0
    for own in how.columns:
        pairs = [summary.results[how, own, other] for other in how.columns if other != own]
        weights = [pair.mass.weight if by_prevalence else 1 for pair in pairs]
        areas.append(math.fsum(w * pair.areas[1] for w, pair in zip(weights, pairs, strict=True)))
        weight += sum(weights)
    return math.fsum(areas) / weight if weight else math.nan
