"""The labelled rows of each period, kept until all batches are in.

AUC, KS and lift need a period's scores together. They go to disk beyond a memory limit, and come
back one period at a time.
"""

from __future__ import annotations

import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.monitoring.columns import Distinct, NumberValues, Values, as_number
from metricore._analysis.monitoring.weights import RowWeights
from metricore._core.errors import InputError
from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.inputs.cells import plain_value
from metricore._metricore.monitoring import PeriodRows
from metricore._metricore.named import SlicedRows
from metricore._statistics.spill import Extent, Spill

_UNLABELLED = np.iinfo(np.uint16).max


class LabelledScores(NamedTuple):
    """The rows that have both a label and a score."""

    labels: Array
    scores: Array
    weights: Array | None = None


class _StoredBatch(NamedTuple):
    """One batch, with the rows of each period together."""

    rows_of: dict[int, slice]
    #: The labels, then each model's scores and its flags for the rows that have one (or no flags).
    #: The weights, if any, come last.
    columns: list[Array | Extent]


class LabelledRowStore:
    def __init__(self, spill: Spill) -> None:
        #: The labels that are text. Rows hold their places in this list.
        self.words: list[Any] = []
        self.held_bytes = 0
        self._spill = spill
        self._parts: list[_StoredBatch] = []
        self._spilled_parts = 0
        self._is_weighted = False

    def add(
        self,
        rows: PeriodRows,
        target: Values,
        scores: Sequence[NumberValues],
        weights: RowWeights | None,
    ) -> None:
        labels = self._read_labels(target)
        periods = rows.period_of_row()
        is_used = periods < len(rows.sizes())
        if (filled := labels.filled()) is not None:
            is_used &= filled
        if not is_used.any():
            return
        periods |= ~is_used * np.uint16(_UNLABELLED)
        sliced = SlicedRows(periods, "by")

        columns: list[Numbers] = [labels.data]
        for values in (labels, *scores):
            _require_finite(values, is_used)
        for values in scores:
            has_score = values.filled()
            columns += [values.data, np.empty(0, bool) if has_score is None else has_score]
        if weights:
            columns.append(weights.values)
            self._is_weighted = True
        arranged = [
            sliced.arrange(column) if len(column) else np.empty(0, bool) for column in columns
        ]
        runs = map(slice, sliced.borders().tolist(), sliced.borders()[1:].tolist())
        self._parts.append(
            _StoredBatch(dict(zip(map(int, sliced.ids()), runs, strict=True)), [*arranged])
        )
        self._spill.charge(self, sum(column.nbytes for column in arranged)).commit()
        self._spill.make_room()

    def spill(self) -> None:
        for part in self._parts[self._spilled_parts :]:
            held = [column for column in part.columns if isinstance(column, np.ndarray)]
            part.columns[:] = self._spill.write(held)
            self._spilled_parts += 1
        self.held_bytes = 0

    def labels(self, period: int) -> Array:
        return self._column(0, period)

    def weights(self, period: int) -> Array | None:
        return self._column(-1, period) if self._is_weighted else None

    def scored(self, period: int, model: int) -> LabelledScores:
        labels, scores, weights = [], [], []
        for part in self._parts:
            if period in part.rows_of:
                has_score = _read(part, 2 * model + 2, period)
                kept = has_score if len(has_score) else slice(None)
                labels.append(_read(part, 0, period)[kept])
                scores.append(_read(part, 2 * model + 1, period)[kept])
                if self._is_weighted:
                    weights.append(_read(part, -1, period)[kept])
        return LabelledScores(
            _joined(labels), _joined(scores), _joined(weights) if weights else None
        )

    def _column(self, column: int, period: int) -> Array:
        parts = (part for part in self._parts if period in part.rows_of)
        return _joined([_read(part, column, period) for part in parts])

    def _read_labels(self, target: Values) -> NumberValues:
        data = target.data
        if not isinstance(data, Coded) or not any(isinstance(word, str) for word in data.values):
            return target.as_numbers("Pass labels that are numbers or text.")
        distinct = target.distinct()
        words = list(map(plain_value, distinct.values))
        if len({*self.words, *words}) > 2:
            _require_two_classes(distinct, self.words)
        self.words += [word for word in dict.fromkeys(words) if word not in self.words]
        places = np.array([self.words.index(word) for word in words] or [0], np.int8)
        return NumberValues(target.name, places[distinct.codes], distinct.present)


def _require_two_classes(labels: Distinct, earlier: list[Any]) -> None:
    advice = "Pass two classes or numbers, and leave the label missing where it is not known yet."
    is_word = [as_number(label) is None for label in (*labels.values, *earlier)]
    if 2 * sum(is_word) < len(is_word):  # One stray word makes text of a file's whole column.
        labels.raise_if_any(is_word[: len(labels.values)], "is not a number", advice)
    codes = labels.codes if labels.present is None else labels.codes[labels.present]
    as_met = codes[np.sort(np.unique(codes, return_index=True)[1])].tolist()
    two = list(dict.fromkeys([*earlier, *(labels.values[code] for code in as_met)]))[:2]
    fault = f"is a third class after {reprlib.repr(two)}"
    labels.raise_if_any([label not in two for label in labels.values], fault, advice)


def _require_finite(values: NumberValues, is_used: Array) -> None:
    if values.data.dtype.kind == "f" and (is_bad := np.isinf(values.data)).any():
        is_bad &= is_used if values.present is None else is_used & values.present
        if is_bad.any():
            advice = "Performance needs finite numbers: fix it, or leave the row without a label."
            row = int(is_bad.argmax())
            raise InputError(values.name, "has an infinite value at", advice, rows=[row])


def _read(part: _StoredBatch, column: int, period: int) -> Array:
    rows = part.columns[column][part.rows_of[period]]
    return rows.read() if isinstance(rows, Extent) else rows


def _joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays or [np.empty(0)])
