"""The exact state of AUC, Gini, average precision and KS: a pile of scores for each class."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.errors import collecting_warnings
from metricore._core.inputs import Numbers
from metricore._metrics.thresholds.rows import TwoClasses
from metricore._named.panel import Panel, read_truth
from metricore._statistics.ordered import matrices
from metricore._statistics.ordered.base import (
    Lineup,
    OrderedState,
    Piles,
    PileShape,
    Summary,
    split_by_class,
)
from metricore._statistics.ordered.header import Header, comparable_scores, exact_types
from metricore._statistics.ordered.piles import Pile
from metricore._statistics.ordered.ranges import Contest
from metricore._statistics.ordered.sweeps import SweepTask, with_warnings
from metricore._statistics.spill import Spill
from metricore._statistics.state import Batch, require_stored

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric


def positive_of(metric: SingleMetric, header: Header) -> int | None:
    """Which of the header's classes is positive, if any. Only all rows can tell."""
    pos_label = metric.pos_label
    if pos_label is None:
        takes_higher = metric.default_positive == "higher" and len(header.classes) == 2
        pos_label = max(header.classes) if takes_higher else 1
    return header.classes.index(pos_label) if pos_label in header.classes else None


class ThresholdState(OrderedState):
    """For several columns of scores, see `matrices`."""

    def read(self, batch: Batch) -> tuple[Header, Piles]:
        scores = comparable_scores(batch.y_pred)
        if scores.ndim == 2 and scores.shape[1] != 1:
            return self.read_matrix(batch, scores)
        classes = TwoClasses(batch.y_true)
        low, high = classes.classes
        present = (low,) if low == high else (low, high)
        header = Header("column", 1, exact_types(scores), len(scores), present)
        split = split_by_class(classes.rows(scores, batch.sample_weight, high), header.dtype)
        piles = {low: split.negatives, high: split.positives}
        return split.describe(header, batch.sample_weight), piles

    def read_matrix(self, batch: Batch, scores: Numbers) -> tuple[Header, Piles]:
        return matrices.read(self.metrics, batch, np.asarray(scores))

    def check(self, header: Header) -> None:
        require_stored(header.layout != "outputs", "its layout is not its metrics'")
        header = header._replace(has_weight=True)
        if header.layout != "classes":
            _rehearse(self.metrics, header)
            return
        for metric in self.metrics:  # Classes are yet to come, and any three can stand for them.
            listed = matrices.listed_classes(metric)
            columns = header.columns if listed else min(header.columns, 3)
            classes = tuple(listed[:3] or range(columns))
            _rehearse([metric], header._replace(classes=classes, columns=columns))

    def pile_shapes(self, header: Header) -> Mapping[Hashable, PileShape]:
        if header.layout != "column":
            return matrices.pile_shapes(header)
        return dict.fromkeys(header.classes, PileShape(header.dtype, (), header.is_weighted))

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        super().restore(fields, arrays)
        marks, scores = (self.shelf[key].rows for key in (matrices.MARKS, matrices.SCORES))
        require_stored(marks == scores, "its labels do not match its scores")

    def check_complete(self, header: Header) -> None:
        """What only the last batch could have mended: missing classes, and no weight at all."""
        if not header.has_weight:
            _rehearse(self.metrics, header)
        if header.layout == "classes" and len(header.classes) < header.columns:
            _rehearse([m for m in self._informed(header) if not matrices.listed_classes(m)], header)

    def _informed(self, header: Header) -> Sequence[SingleMetric]:
        """The metrics, with the class of each column where they take that."""
        if header.layout != "classes" or all(map(matrices.listed_classes, self.metrics)):
            return self.metrics
        classes = self.declarations.column_classes(sorted(header.classes), header.columns)
        return [
            metric.with_defaults(labels=classes) if "labels" in metric.entry.parameters else metric
            for metric in self.metrics
        ]

    def line_up(self, header: Header, scratch: Spill) -> Lineup:
        self.check_complete(header)
        task = SweepTask(header, self.metrics)
        if header.layout != "column":
            metrics = self._informed(header)
            return Lineup(task, *matrices.line_up(metrics, header, self.shelf, scratch))
        positives = {positive_of(metric, header) for metric in self.metrics}
        return Lineup(task, {positive: self.contest(header, positive) for positive in positives})

    def contest(self, header: Header, positive: int | None) -> Contest:
        sides = Pile(), Pile()
        for index, label in enumerate(header.classes):
            sides[index != positive].runs.extend(self.shelf[label].runs)
        return Contest(*sides)

    def finish(self, summary: Summary, index: int) -> float:
        metric = self.metrics[index]
        if summary.header.layout != "column":
            return matrices.finish(self._informed(summary.header), index, summary)
        swept = summary.results[positive_of(metric, summary.header)]
        return with_warnings(swept.value(metric), metric)


def _rehearse(metrics: Sequence[SingleMetric], header: Header) -> None:
    """One call on a row of each class raises what one call on all rows would, in the same words."""
    y_true: Any = np.fromiter(header.classes, object, len(header.classes))
    y_pred = np.broadcast_to(1 / header.columns, (len(y_true), header.columns))
    if header.layout == "labels":
        y_true = np.repeat(np.array(header.classes)[:, None], header.columns, axis=1)
    weight = -1.0 if header.has_negative_weights else float(header.has_weight)
    weights = np.full(len(y_pred), weight) if header.is_weighted else None
    with collecting_warnings():
        if header.layout == "column":
            Panel(metrics, read_truth(y_true, weights, None)).score(y_pred)
        else:
            for metric in metrics:
                metric(y_true, y_pred, weights)
