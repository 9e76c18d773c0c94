"""What has to be known of a whole table: its size, its slices, and a specimen of its rows.

The specimen has the first row of each class, a row with weight, and a sample. A `Study` of it
therefore settles classes and thresholds as one of the whole table would.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from metricore._batched.parts import Part, model_column
from metricore._batched.places import in_part
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.cells import Order
from metricore._core.labels import Labels, are_discrete, numbers_of
from metricore._named.entry import Column
from metricore._statistics import rows as _rows
from metricore._statistics.rows import Rows
from metricore._study.request import Census, Request
from metricore._study.slices import Slices, check_slice_count, encode, read_key
from metricore._study.study import offering_to_drop

_SAMPLED_ROWS = 2048

# Of values that are no classes, these few are enough to refuse them.
_KEPT_FRACTIONS = 8


class Survey:
    """Slices are numbered in the order in which they are met."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.census = Census()
        self.specimen: Rows = {}
        self.classes = 0
        self.number_of_slice: dict[tuple[object, ...], int] = {}
        self.sizes: Array = np.zeros(0, np.int64)
        self.orders: dict[object, Order] = {}
        has_labels = any(member.input == "labels" for member in request.members)
        self._has_labels = has_labels and request.threshold is None
        self._is_ordinal = any(member.is_ordinal for member in request.members)

    def add(self, part: Part) -> Array:
        """Gives the number of each of the part's slices."""
        self.census = self.census.plus(part.census)
        if part.census.kept == 0:
            return np.zeros(0, np.int64)
        with in_part(part.numbers, is_first=True), offering_to_drop():
            telling, _ = self._telling_rows(part.rows)
        self._add_to_specimen(part.numbered(telling))
        self._add_orders(part.orders)
        return self._enter(part.slice_keys(), part.slices.sizes())

    def add_survey(self, later: Survey) -> None:
        self.census = self.census.plus(later.census)
        if later.specimen:
            self._add_to_specimen(later.specimen)
            self._enter(list(later.number_of_slice), later.sizes)
        self._add_orders(later.orders)

    @property
    def has_classes(self) -> bool:
        """Whether any metric depends on which classes the table has."""
        members = self.request.members
        return any(member.target == "classes" and member.input != "clusters" for member in members)

    @property
    def classes_expected(self) -> float:
        """With fewer than these, a later class could change what is settled."""
        if not self.has_classes or self.specimen["y_true"].ndim != 1:
            return 0
        if self._is_ordinal:
            return math.inf
        return max(2, *(math.prod(y_pred.shape[1:]) for y_pred in self._predictions()))

    @property
    def has_whole_predictions(self) -> bool:
        """Such might be labels of classes that are still to come."""
        columns = map(numbers_of, self._predictions())
        return any(
            np.array_equal(column, np.trunc(np.asarray(column, float))) for column in columns
        )

    def listing(self) -> tuple[Slices, Array]:
        """The slices in the order of the result, and the number of each."""
        count = len(self.number_of_slice)
        by = {}
        for place, name in enumerate(self.request.roles["by"]):
            values = np.fromiter((key[place] for key in self.number_of_slice), object, count)
            by[name] = read_key(encode(values, "by"), "by", self.orders.get(name))
        slices = Slices(by, count)
        return slices, slices.arrange(np.arange(count))[slices.order]

    def _add_orders(self, orders: Mapping[Any, Order]) -> None:
        for name, order in orders.items():
            self.orders[name] = self.orders.get(name, order).joined(order)

    def _predictions(self) -> list[Column]:
        return [self.specimen[model_column(number)] for number in range(len(self.request.models))]

    def _enter(self, keys: list[tuple[object, ...]], sizes: Array) -> Array:
        known = self.number_of_slice
        numbers = np.array([known.setdefault(key, len(known)) for key in keys], np.int64)
        check_slice_count(len(known), self.request.roles["by"])
        self.sizes = np.pad(self.sizes, (0, len(known) - len(self.sizes)))
        self.sizes[numbers] += sizes
        return numbers

    def _add_to_specimen(self, rows: Rows) -> None:
        both = _rows.concatenate([self.specimen, rows])
        with in_part(both["row"]):
            telling, self.classes = self._telling_rows(both)
        self.specimen = _rows.take(both, telling)

    def _telling_rows(self, rows: Rows) -> tuple[Array, int]:
        """In increasing order, so the first two classes stay so. And how many classes there are."""
        count, classes = _rows.count(rows), 0
        chosen = [np.arange(0, count, -(-count // _SAMPLED_ROWS))]
        if "sample_weight" in rows:
            chosen.append(np.ravel(np.argmax(rows["sample_weight"] != 0)))
        # The spellings of text are checked for clusterings too.
        if (self.has_classes or isinstance(rows["y_true"], Coded)) and rows["y_true"].ndim == 1:
            chosen.append(_first_rows_of_classes(rows["y_true"], "y_true"))
            classes = len(chosen[-1]) if self.has_classes else 0
        for name in map(model_column, range(len(self.request.models))):
            # A stray predicted class is an error of the table, though only one slice may have it.
            is_checked = (
                self.request.roles["by"] or self._is_ordinal or isinstance(rows[name], Coded)
            )
            if self._has_labels and is_checked and rows[name].ndim == 1:
                chosen.append(_first_rows_of_classes(rows[name], "y_pred"))
        telling = np.sort(np.concatenate(chosen))
        return telling[np.diff(telling, prepend=-1) > 0], classes


def _first_rows_of_classes(column: Column, name: str) -> Array:
    labels, values = Labels(column, name), np.asarray(numbers_of(column))
    if not are_discrete(labels.classes):
        head = values[:_SAMPLED_ROWS]
        first = np.sort(np.unique(head, return_index=True)[1])[:_KEPT_FRACTIONS]
        return np.append(first, np.argmax(values != np.trunc(values)))
    length = _SAMPLED_ROWS
    while True:  # Nearly always, the first rows have all classes.
        first = np.unique(values[:length], return_index=True)[1]
        if len(first) == len(labels.classes):
            return first
        length *= 8
