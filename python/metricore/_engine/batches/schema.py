"""What is known of a whole table: its size, its slices, and some sample rows. It merges.

Those rows have the first of each class, one with weight, and some of every batch. So `Meaning`
resolves classes and thresholds on them as it would on the whole table.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from metricore._core.columns import Column
from metricore._core.inputs import Coded, as_labels
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.cells import Order
from metricore._core.labels import Labels, are_discrete, numbers_of
from metricore._engine.batches.parts import Part, model_column
from metricore._engine.batches.places import in_part
from metricore._engine.tables.inputs import offering_to_drop
from metricore._engine.tables.keys import encode, read_key
from metricore._engine.tables.request import Request
from metricore._engine.tables.selection import RowCounts
from metricore._engine.tables.slices import (
    Slices,
    check_slice_count,
    describe_slice,
)
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.rows import Rows

_SAMPLED_ROWS = 2048

# Of values that are no classes, these few are enough to reject them.
_KEPT_FRACTIONS = 8


class Schema:
    """Slices are numbered in the order in which they are met."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.counts = RowCounts()
        #: The sample, and after it the rows that wait to be joined to it.
        self._samples: tuple[Rows, ...] = ({},)
        #: How many the sample has, without the rows that wait.
        self.classes = 0
        self.number_of_slice: dict[tuple[object, ...], int] = {}
        self.sizes: Array = np.zeros(0, np.int64)
        self.orders: dict[object, Order] = {}
        has_labels = any(member.input == "labels" for member in request.members)
        self._has_labels = has_labels and request.threshold is None
        self._is_ordinal = any(member.is_ordinal for member in request.members)

    def add(self, part: Part) -> Array:
        """Gives the number of each of the part's slices."""
        self.counts = self.counts.plus(part.counts)
        if part.counts.kept == 0:
            return np.zeros(0, np.int64)
        with in_part(part.numbers, is_first=True), offering_to_drop():
            telling, _ = self._telling_rows(part.rows)
        self._add_to_sample(part.numbered(telling))
        self._add_orders(part.orders)
        return self._enter(part.slice_keys(), part.slices.sizes())

    def merge(self, later: Schema) -> None:
        self.counts = self.counts.plus(later.counts)
        if later.sample:
            self._add_to_sample(later.sample)
            self._enter(list(later.number_of_slice), later.sizes)
        self._add_orders(later.orders)

    @property
    def sample(self) -> Rows:
        if len(self._samples) > 1:
            self._join_samples()
        return self._samples[0]

    @property
    def has_classes(self) -> bool:
        """Whether any metric depends on which classes the table has."""
        members = self.request.members
        return any(member.target == "classes" and member.input != "clusters" for member in members)

    @property
    def classes_expected(self) -> float:
        """With fewer than these, a later class could change how rows are read."""
        if not self.has_classes or self.sample["y_true"].ndim != 1:
            return 0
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

    def without_slices(self) -> Schema:
        """A copy of what a plan depends on."""
        copy = Schema(self.request)
        copy._samples, copy.classes, copy.orders = (self.sample,), self.classes, dict(self.orders)
        return copy

    def describe(self, number: int) -> str:
        key = next(key for key, own in self.number_of_slice.items() if own == number)
        return describe_slice(self.request.roles["by"], key)

    def _add_orders(self, orders: Mapping[Any, Order]) -> None:
        for name, order in orders.items():
            self.orders[name] = self.orders.get(name, order).joined(order)

    def _predictions(self) -> list[Column]:
        return [self.sample[model_column(number)] for number in range(len(self.request.models))]

    def _enter(self, keys: list[tuple[object, ...]], sizes: Array) -> Array:
        known = self.number_of_slice
        numbers = np.array([known.setdefault(key, len(known)) for key in keys], np.int64)
        check_slice_count(len(known), self.request.roles["by"])
        self.sizes = np.pad(self.sizes, (0, len(known) - len(self.sizes)))
        self.sizes[numbers] += sizes
        return numbers

    def _add_to_sample(self, rows: Rows) -> None:
        """Beside thousands of classes, rows wait. Or each batch would go through all of those."""
        self._samples += (rows,)
        sample, *waiting = self._samples
        is_short = _rows.count(sample) <= 2 * _SAMPLED_ROWS
        if is_short or sum(map(_size, waiting)) >= 2 * _size(sample):
            self._join_samples()

    def _join_samples(self) -> None:
        both = _rows.concatenate(self._samples)
        with in_part(both["row"]):
            telling, self.classes = self._telling_rows(both)
        self._samples = (_rows.take(both, telling),)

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


def _size(rows: Rows) -> int:
    """A few rows may hold on to many values."""
    coded = (len(column.values) for column in rows.values() if isinstance(column, Coded))
    return max([_rows.count(rows), *coded])


def _first_rows_of_classes(column: Column, name: str) -> Array:
    values, checked = np.asarray(numbers_of(column)), as_labels(column, name)
    # Text is always discrete, and its codes tell the classes apart without a sort.
    is_text = isinstance(checked, Coded) and isinstance(checked.values[0], str)
    labels = Labels(values if is_text else checked, name)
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
