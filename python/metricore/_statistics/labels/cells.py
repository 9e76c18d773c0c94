"""Sparse tables of pairs of labels, which add up by the labels' values."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.labels import positions_in
from metricore._statistics.classes import (
    joined_classes,
    require_one_kind,
    restored_classes,
    stored_classes,
)
from metricore._statistics.labels.counts import PairCounts
from metricore._statistics.stored.form import Stored, StoredArray, require_stored, restored_array
from metricore._statistics.sums.compensated import Sums, require_finite_weight, restored_sums


class Cells(NamedTuple):
    true_classes: Array
    predicted_classes: Array
    #: Each is ``row * len(predicted_classes) + column``. They are distinct, and increase.
    places: Array
    totals: Sums

    @classmethod
    def of(cls, pairs: PairCounts, do_count: bool = True) -> Cells:
        places = pairs.rows.astype(np.int64) * len(pairs.predicted_classes) + pairs.columns
        order = places.argsort(kind="stable")
        totals = Sums.of(pairs.totals[order] * do_count)
        return cls(pairs.true_classes, pairs.predicted_classes, places[order], totals)

    def pairs(self) -> PairCounts:
        rows, columns = np.divmod(self.places, len(self.predicted_classes))
        return PairCounts(
            self.true_classes, self.predicted_classes, rows, columns, self.totals.value()
        )

    def plus(self, other: Cells) -> Cells:
        truth = joined_classes(self.true_classes, other.true_classes)
        predicted = joined_classes(self.predicted_classes, other.predicted_classes, "y_pred")
        ours, theirs = self._places_among(truth, predicted), other._places_among(truth, predicted)
        require_finite_weight(self.totals.rounded.sum() + other.totals.rounded.sum())
        if np.array_equal(ours, theirs):
            return Cells(truth, predicted, ours, self.totals.plus(other.totals))
        both = np.sort(np.concatenate((ours, theirs)), kind="stable")
        places = both[np.append(True, both[1:] != both[:-1])]
        first = self.totals.placed(places.searchsorted(ours), len(places))
        second = other.totals.placed(places.searchsorted(theirs), len(places))
        return Cells(truth, predicted, places, first.plus(second))

    def stored(self) -> Stored:
        fields = {
            "true_classes": stored_classes(self.true_classes),
            "predicted_classes": stored_classes(self.predicted_classes),
        }
        return Stored(fields, {"places": self.places, "totals": self.totals.stored()})

    @classmethod
    def restored(cls, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> Cells:
        truth = restored_classes(fields["true_classes"])
        predicted = restored_classes(fields["predicted_classes"])
        (size,) = arrays["places"].shape
        places = restored_array(arrays, "places", np.int64, size)
        is_inside = size > 0 and places[0] >= 0 and places[-1] < len(truth) * len(predicted)
        require_stored(is_inside and (places[1:] > places[:-1]).all(), "cells are out of place")
        totals = restored_sums(arrays, "totals", size)
        require_stored(np.isfinite(totals.value()).all(), "a cell's total is not finite")
        return cls(truth, predicted, places, totals)

    def _places_among(self, truth: Array, predicted: Array) -> Array:
        if (len(truth), len(predicted)) == (len(self.true_classes), len(self.predicted_classes)):
            return self.places
        rows, columns = np.divmod(self.places, len(self.predicted_classes))
        rows = positions_in(truth, self.true_classes)[rows]
        places: Array = (
            rows * len(predicted) + positions_in(predicted, self.predicted_classes)[columns]
        )
        return places


#: Tables that are yet to be added, each under half the size of the one before. So a small batch
#: does not go through all cells of a large table.
Layers: TypeAlias = tuple[Cells, ...]


def stacked(earlier: Layers, later: Layers) -> Layers:
    require_one_kind(earlier[0].true_classes, later[0].true_classes)
    require_one_kind(earlier[0].predicted_classes, later[0].predicted_classes, "y_pred")
    layers = list(earlier)
    for cells in later:
        layers.append(cells)
        while len(layers) > 1 and 2 * len(layers[-1].places) >= len(layers[-2].places):
            layers[-2:] = [layers[-2].plus(layers[-1])]
    return tuple(layers)


def flattened(layers: Layers) -> Cells:
    return functools.reduce(lambda small, large: large.plus(small), reversed(layers))
