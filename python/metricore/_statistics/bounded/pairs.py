"""The metrics that need a table of pairs. Its cells go to their functions as weighted rows."""

from __future__ import annotations

import abc
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.errors import refuse_parameter
from metricore._core.inputs import Numbers, as_scores
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, are_discrete, as_classes, value_kind
from metricore._metricore.clustering import Contingency
from metricore._metrics.classification.counts import FN, FP, TP, PairCounts, listed
from metricore._metrics.classification.inputs import count_pairs, read_single_label, read_targets
from metricore._metrics.classification.multilabel import Multilabel
from metricore._metrics.clustering.contingency import as_labeling, warn_of_fractions
from metricore._metrics.probability.sums import per_weight
from metricore._named.class_columns import require_listed
from metricore._named.decisions import highest_columns
from metricore._named.entry import Truth
from metricore._statistics.bounded.base import BoundedState, Outline, option
from metricore._statistics.bounded.cells import Cells, Layers, flattened, stacked
from metricore._statistics.bounded.sums import weighed
from metricore._statistics.classes import NO_CLASSES, joined_classes, refuse_extra_classes
from metricore._statistics.state import Batch, Stored, StoredArray, require_stored

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric


class _CellState(BoundedState[Layers]):
    @abc.abstractmethod
    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts: ...

    def summarize(self) -> None:
        outline, layers = self.held
        self._held = outline, (flattened(layers),)

    def read(self, batch: Batch, outline: Outline, earlier: Layers | None) -> Layers:
        return (Cells.of(*weighed(functools.partial(self.count, batch), batch.sample_weight)),)

    def joined(self, earlier: Layers, later: Layers, outline: Outline) -> Layers:
        return stacked(earlier, later)

    def stored(self, summary: Layers) -> Stored:
        return flattened(summary).stored()

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> Layers:
        return (Cells.restored(fields, arrays),)

    def _of_cells(self, metric: SingleMetric, pairs: PairCounts) -> float:
        scale = self.declarations.scale
        if metric.is_ordinal and scale is not None and "labels" not in metric.options:
            scale = scale or joined_classes(*pairs[:2]).tolist()
            for name, classes in zip(("y_true", "y_pred"), pairs[:2], strict=True):
                require_listed(classes.tolist(), scale, name)
            metric = metric.with_defaults(labels=scale)
        truth = Truth(pairs.true_classes[pairs.rows], pairs.totals)
        return metric.entry.compute(truth, pairs.predicted_classes[pairs.columns])


def _rehearse(metric: SingleMetric, classes: Array) -> None:
    """A row of each class is refused just where all rows would be."""
    metric.entry.compute(Truth(classes), classes)


class ConfusionState(_CellState):
    """For kappa, whose distances depend on all classes, and for the likelihood ratios."""

    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts:
        return read_single_label(batch.y_true, batch.y_pred, weights).pair_counts()

    def check(self, earlier: Layers | None, now: Layers, outline: Outline) -> None:
        ratios = [metric for metric in self.metrics if metric.entry.name != "cohen_kappa"]
        if ratios and len(classes := _all_classes(now)) > max(len(_all_classes(earlier)), 1):
            for metric in ratios:
                _rehearse(metric, classes)

    def value(self, summary: Layers, outline: Outline, metric: SingleMetric) -> float:
        return self._of_cells(metric, flattened(summary).pairs())


def _all_classes(layers: Layers | None) -> Array:
    sides = (classes for cells in layers or () for classes in cells[:2])
    return functools.reduce(joined_classes, sides, NO_CLASSES)


class HighestColumnState(_CellState):
    """For ``threshold="argmax"``. It counts columns, whose classes are known only in the end."""

    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts:
        Labels(batch.y_true, "y_true").require_classes()
        if batch.y_pred.ndim != 2 or batch.y_pred.shape[1] == 0:
            raise ValueError(
                f"y_pred has shape {batch.y_pred.shape}. Pass one column for each class, in sorted "
                "order."
            )
        highest = highest_columns(as_scores(batch.y_pred, "y_pred"))
        return count_pairs(batch.y_true, highest, weights, ("y_true", "y_pred"))

    def check(self, earlier: Layers | None, now: Layers, outline: Outline) -> None:
        for metric in self.metrics:
            classes = self._classes(now, metric)
            if earlier is None or len(classes) > len(self._classes(earlier, metric)):
                refuse_extra_classes(classes, outline.predicted_columns)
                if len(classes) == outline.predicted_columns and not metric.is_ordinal:
                    _rehearse(metric, classes)

    def value(self, summary: Layers, outline: Outline, metric: SingleMetric) -> float:
        present, pairs = self._classes(summary, metric).tolist(), flattened(summary).pairs()
        classes = self.declarations.column_classes(present, outline.predicted_columns)
        predicted = classes[pairs.predicted_classes]
        return self._of_cells(metric, pairs._replace(predicted_classes=predicted))

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> Layers:
        layers = super().restored(fields, arrays, outline)
        _require_numbers_below(layers[0].predicted_classes, outline.predicted_columns)
        return layers

    def _classes(self, layers: Layers, metric: SingleMetric) -> Array:
        """``labels`` may add classes that the rows lack."""
        classes = functools.reduce(joined_classes, (c.true_classes for c in layers))
        labels = metric.options.get("labels")
        if labels is None or len(given := as_classes(labels)) == 0:
            return classes
        if value_kind(given) != value_kind(classes):
            refuse_parameter("labels", labels, f"classes like {classes.tolist()[0]!r}")
        return joined_classes(classes, Labels(given, "labels").classes)


def _require_numbers_below(numbers: Array, end: int) -> None:
    are_inside = numbers.dtype.kind == "i" and numbers[0] >= 0 and numbers[-1] < end
    require_stored(are_inside, "cells are out of place")


class _PooledRows(Multilabel):
    is_pooled = True

    def __init__(self, outcomes: Array, weights: Array) -> None:
        self._outcomes, self.weights = outcomes, weights

    def row_outcomes(self, labels: Array | None) -> Array:
        return self._outcomes


class RowOutcomeState(_CellState):
    """For ``average="samples"``: the weight of the rows with each set of outcomes.

    The true side of a cell is ``tp * (labels + 1) + fp``, and the predicted side is ``fn``.
    """

    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts:
        targets = read_targets(batch.y_true, batch.y_pred, weights)
        if not isinstance(targets, Multilabel):
            self.metrics[0].entry.compute(batch.truth, batch.y_pred)  # It says why not.
        assert isinstance(targets, Multilabel)
        outcomes = targets.row_outcomes(listed(option(self.metrics[0], "labels")))
        tp, fp, fn = (outcomes[:, column].astype(np.int64) for column in (TP, FP, FN))
        predicted = tp * (self._labels(batch.y_true.shape[1]) + 1) + fp
        return count_pairs(predicted, fn, weights, ("y_true", "y_pred"))

    def value(self, summary: Layers, outline: Outline, metric: SingleMetric) -> float:
        pairs, labels = flattened(summary).pairs(), self._labels(outline.true_columns)
        per_weight(0, pairs.totals.sum())
        tp, fp = np.divmod(pairs.true_classes[pairs.rows], labels + 1)
        fn = pairs.predicted_classes[pairs.columns]
        outcomes = np.column_stack((labels - tp - fp - fn, fp, fn, tp)).astype(np.float64)
        pooled: Any = _PooledRows(outcomes, pairs.totals)
        return metric.entry.compute(Truth(pooled), None)

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> Layers:
        layers, end = super().restored(fields, arrays, outline), self._labels(outline[1]) + 1
        require_stored(end < 2**31, "there are too many labels")
        _require_numbers_below(layers[0].true_classes, end**2)
        _require_numbers_below(layers[0].predicted_classes, end)
        return layers

    def _labels(self, columns: int) -> int:
        labels = option(self.metrics[0], "labels")
        return columns if labels is None else len(labels)


class ContingencyState(_CellState):
    """For the agreement of two clusterings."""

    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts:
        truth, predicted = as_labeling(batch.y_true, "y_true"), as_labeling(batch.y_pred, "y_pred")
        pairs = count_pairs(truth, predicted, None, ("y_true", "y_pred"))
        warn_of_fractions(
            *(side.dtype.kind == "f" and not are_discrete(side) for side in pairs[:2])
        )
        return pairs

    def value(self, summary: Layers, outline: Outline, metric: SingleMetric) -> float:
        truth, predicted, rows, columns, totals = flattened(summary).pairs()
        table: Any = Contingency(rows, columns, totals, len(truth), len(predicted))
        return metric.entry.compute(Truth(table), None)

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], outline: Outline
    ) -> Layers:
        layers = super().restored(fields, arrays, outline)
        truth, predicted, rows, columns, totals = layers[0].pairs()
        are_counts = (totals >= 1).all() and not (totals % 1).any()
        require_stored(are_counts and totals.sum() == outline.rows <= 2**53, "cells are no counts")
        are_used = len(np.unique(rows)) == len(truth) and len(np.unique(columns)) == len(predicted)
        require_stored(are_used, "a cluster has no rows")
        return layers
