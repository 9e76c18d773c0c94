"""The statistics that are a table of pairs of labels."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from metricore._core.class_columns import sorted_column_classes
from metricore._core.columns import Truth
from metricore._core.errors import ZeroWeightsError, raise_bad_parameter
from metricore._core.inputs import Numbers, as_scores
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, are_discrete, as_classes, value_kind
from metricore._core.results import Result, per_weight
from metricore._core.thresholding import highest_columns
from metricore._metricore import clustering as _core
from metricore._statistics.base import Batch, Need
from metricore._statistics.bounded import BoundedStatistic, Metadata
from metricore._statistics.classes import NO_CLASSES, joined_classes, require_column_per_class
from metricore._statistics.domain import MARKS, WHOLE, Allowed, Domain
from metricore._statistics.labels.cells import Cells, Layers, flattened, stacked
from metricore._statistics.labels.clusterings import as_labeling, count_clusters, with_fractions
from metricore._statistics.labels.counts import FN, FP, TP, PairCounts, RowOutcomes
from metricore._statistics.labels.single_label import (
    count_pairs,
    count_row_outcomes,
    read_single_label,
)
from metricore._statistics.stored.form import Stored, StoredArray, require_stored
from metricore._statistics.sums.compensated import weighed


class _CellTable(BoundedStatistic[Layers]):
    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts:
        raise NotImplementedError

    @property
    def entries(self) -> int:
        return sum(len(cells.places) for cells in self.held[1])

    def reduce(self, names: Sequence[str]) -> Sequence[str]:
        metadata, layers = self.held
        self._held = metadata, (flattened(layers),)
        return names

    def read(self, batch: Batch, metadata: Metadata, earlier: Layers | None) -> Result:
        return (Cells.of(*weighed(partial(self.count, batch), batch.sample_weight)),)

    def joined(self, earlier: Layers, later: Layers, metadata: Metadata) -> Layers:
        return stacked(earlier, later)

    def stored(self, held: Layers) -> Stored:
        return flattened(held).stored()

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], metadata: Metadata
    ) -> Layers:
        return (Cells.restored(fields, arrays),)


class PairTable(_CellTable):
    """Its summary is `PairCounts`, which it validates once there are two classes.

    Its parameter is what the errors of one call name the two columns.
    """

    takes_pooled_rows = True

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> PairCounts:
        names = need.parameters
        return read_single_label(truth.y_true, y_pred, truth.sample_weight, names).pair_counts()

    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts:
        return read_single_label(batch.y_true, batch.y_pred, weights).pair_counts()

    def domain(self) -> Domain:
        is_validated = any(need.validate for need in self.needs)
        labels = Allowed.among(_all_classes(self.held[1]).tolist()) if is_validated else WHOLE
        return Domain(labels, labels)

    def check(self, earlier: Layers | None, now: Layers, metadata: Metadata) -> None:
        is_validated = any(need.validate for need in self.needs)
        if is_validated and len(_all_classes(now)) > max(len(_all_classes(earlier)), 1):
            self.validate(flattened(now).pairs())

    def summarize(self, held: Layers, metadata: Metadata, need: Need, names: Any) -> PairCounts:
        return self.pairs(names)

    def pairs(self, names: Sequence[str]) -> PairCounts:
        return flattened(self.held[1]).pairs()


def _all_classes(layers: Layers | None) -> Array:
    sides = (classes for cells in layers or () for classes in cells[:2])
    return functools.reduce(joined_classes, sides, NO_CLASSES)


def _true_classes(layers: Layers) -> Array:
    return functools.reduce(joined_classes, (cells.true_classes for cells in layers))


class HighestColumn(NamedTuple):
    #: For predicted labels.
    need: Need
    #: They may add classes that the rows lack.
    labels: Any


class HighestColumnTable(_CellTable):
    """For ``threshold="argmax"``. It counts columns, whose classes are known only in the end.

    Its parameter is a `HighestColumn`, whose need then gets the cells as weighted rows.
    """

    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts:
        Labels(batch.y_true, "y_true").require_classes()
        if batch.y_pred.ndim != 2 or batch.y_pred.shape[1] == 0:
            raise ValueError(
                f"y_pred has shape {batch.y_pred.shape}. Pass one column for each class, in sorted "
                "order."
            )
        highest = highest_columns(as_scores(batch.y_pred, "y_pred"))
        return count_pairs(batch.y_true, highest, weights, ("y_true", "y_pred"))

    def domain(self) -> Domain:
        """Only known classes, since the metric is validated when the last one comes."""
        return Domain(Allowed.among(_true_classes(self.held[1]).tolist()))

    def check(self, earlier: Layers | None, now: Layers, metadata: Metadata) -> None:
        for need in self.needs:
            classes, validate = self._classes(now, need), need.parameters.need.validate
            if earlier is None or len(classes) > len(self._classes(earlier, need)):
                require_column_per_class(classes, metadata.predicted_columns)
                if validate and len(classes) == metadata.predicted_columns:
                    with contextlib.suppress(ZeroWeightsError, ZeroDivisionError):
                        validate(self.summarize(now, metadata, need, ()))

    def summarize(self, held: Layers, metadata: Metadata, need: Need, names: Any) -> Result:
        inner = need.parameters.need
        return inner.statistic.compute(inner, *self._pairs(held, metadata, need, names).pooled())

    def pairs(self, names: Sequence[str]) -> PairCounts:
        metadata, held = self.held
        return self._pairs(held, metadata, self.needs[0], names)

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], metadata: Metadata
    ) -> Layers:
        layers = super().restored(fields, arrays, metadata)
        _require_numbers_below(layers[0].predicted_classes, metadata.predicted_columns)
        return layers

    def _pairs(self, held: Layers, metadata: Metadata, need: Need, names: Any) -> PairCounts:
        present, pairs = self._classes(held, need).tolist(), flattened(held).pairs()
        classes = sorted_column_classes(present, metadata.predicted_columns, names)
        return pairs._replace(predicted_classes=classes[pairs.predicted_classes])

    def _classes(self, layers: Layers, need: Need) -> Array:
        classes = _true_classes(layers)
        labels = need.parameters.labels
        if labels is None or len(given := as_classes(labels)) == 0:
            return classes
        if value_kind(given) != value_kind(classes):
            raise_bad_parameter("labels", labels, f"classes like {classes.tolist()[0]!r}")
        return joined_classes(classes, Labels(given, "labels").classes)


def _require_numbers_below(numbers: Array, end: int) -> None:
    are_inside = numbers.dtype.kind == "i" and numbers[0] >= 0 and numbers[-1] < end
    require_stored(are_inside, "cells are out of place")


class RowOutcomeTable(_CellTable):
    """For ``average="samples"``. Its parameter is ``labels``, and its summary `RowOutcomes`.

    It holds the weight of the rows with each set of outcomes. The true side of a cell is
    ``tp * (labels + 1) + fp``, and the predicted side is ``fn``.
    """

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> RowOutcomes:
        return count_row_outcomes(truth.y_true, y_pred, truth.sample_weight, need.parameters)

    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts:
        outcomes = self.compute(self.needs[0], Truth(batch.y_true, weights), batch.y_pred).outcomes
        tp, fp, fn = (outcomes[:, column].astype(np.int64) for column in (TP, FP, FN))
        predicted = tp * (self._labels(batch.y_true.shape[1]) + 1) + fp
        return count_pairs(predicted, fn, weights, ("y_true", "y_pred"))

    def domain(self) -> Domain:
        return Domain(MARKS, MARKS)

    def summarize(self, held: Layers, metadata: Metadata, need: Need, names: Any) -> RowOutcomes:
        pairs, labels = flattened(held).pairs(), self._labels(metadata.true_columns)
        per_weight(0, pairs.totals.sum())
        tp, fp = np.divmod(pairs.true_classes[pairs.rows], labels + 1)
        fn = pairs.predicted_classes[pairs.columns]
        outcomes = np.column_stack((labels - tp - fp - fn, fp, fn, tp)).astype(np.float64)
        return RowOutcomes(outcomes, pairs.totals, is_pooled=True)

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], metadata: Metadata
    ) -> Layers:
        layers, end = super().restored(fields, arrays, metadata), self._labels(metadata[1]) + 1
        require_stored(end < 2**31, "there are too many labels")
        _require_numbers_below(layers[0].true_classes, end**2)
        _require_numbers_below(layers[0].predicted_classes, end)
        return layers

    def _labels(self, columns: int) -> int:
        labels = self.needs[0].parameters
        return columns if labels is None else len(labels)


class ContingencyTable(_CellTable):
    """For the agreement of two clusterings. Its summary is the core's table."""

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> Result:
        return count_clusters(truth.y_true, y_pred)

    def count(self, batch: Batch, weights: Numbers | None) -> PairCounts:
        truth, predicted = as_labeling(batch.y_true, "y_true"), as_labeling(batch.y_pred, "y_pred")
        return count_pairs(truth, predicted, None, ("y_true", "y_pred"))

    def domain(self) -> Domain:
        return Domain()

    def summarize(self, held: Layers, metadata: Metadata, need: Need, names: Any) -> Result:
        truth, predicted, rows, columns, totals = flattened(held).pairs()
        table = _core.Contingency(rows, columns, totals, len(truth), len(predicted))
        sides = (side.dtype.kind == "f" and not are_discrete(side) for side in (truth, predicted))
        return with_fractions(table, *sides)

    def restored(
        self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], metadata: Metadata
    ) -> Layers:
        layers = super().restored(fields, arrays, metadata)
        truth, predicted, rows, columns, totals = layers[0].pairs()
        are_counts = (totals >= 1).all() and not (totals % 1).any()
        require_stored(are_counts and totals.sum() == metadata.rows <= 2**53, "cells are no counts")
        are_used = len(np.unique(rows)) == len(truth) and len(np.unique(columns)) == len(predicted)
        require_stored(are_used, "a cluster has no rows")
        return layers
