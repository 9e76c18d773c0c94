"""Evaluators on the core's scorer, which takes many columns or slices in one call.

The scorer gives nan wherever there is more to say than a number. The metric's own function is then
called, so warnings and errors are those of a plain call.
"""

from __future__ import annotations

import abc
import math
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from metricore._core.inputs import Coded, Numbers, as_labels
from metricore._core.inputs.arrays import Array
from metricore._metricore import named as _core
from metricore._metrics.thresholds.rows import TwoClasses
from metricore._named.candidates import naming_candidate
from metricore._named.decisions import BOTH_CLASSES, mark_positives
from metricore._named.entry import Column, Entry, Evaluator, Truth

#: The core's name for it, and its parameter.
Formula: TypeAlias = tuple[str, float]


class NativeEvaluator(Evaluator, abc.ABC):
    def __init__(self, entries: Sequence[Entry], truth: Truth) -> None:
        super().__init__(entries, truth)
        self._scorer: _core.Scorer | None = None
        self._native: list[int] = []
        formulas = {i: f for i, entry in enumerate(entries) if (f := self.formula(entry))}
        if formulas and truth.y_true.ndim == 1:
            y_true = self.native_truth([entries[index] for index in formulas])
            if y_true is not None:
                self._scorer = _core.Scorer([*formulas.values()], y_true, truth.sample_weight)
                self._native = [*formulas]

    @staticmethod
    @abc.abstractmethod
    def formula(entry: Entry) -> Formula | None:
        """None for options that only the function knows."""

    @abc.abstractmethod
    def native_truth(self, entries: list[Entry]) -> Numbers | None:
        """``y_true`` as the scorer takes it, or None to leave it to the functions."""

    def read(self, y_pred: Any) -> tuple[Any, dict[int, float]]:
        column = as_labels(y_pred, "y_pred")
        if self._scorer is None or isinstance(column, Coded) or column.shape[1:] not in ((), (1,)):
            return column, {}
        return column, dict(zip(self._native, self._scorer.score(column), strict=True))

    def finish(self, state: tuple[Any, dict[int, float]], index: int) -> float:
        y_pred, values = state
        value = values.get(index, math.nan)
        return value if value == value else self.entries[index].compute(self.truth, y_pred)

    def score(self, y_pred: Any) -> float:
        value = math.nan if self._scorer is None else self._scorer.score_one(y_pred)
        return value if value == value else super().score(y_pred)

    def score_columns(self, candidates: Array) -> Array:
        if self._scorer is None or candidates.dtype.kind == "O":
            return super().score_columns(candidates)
        values = _spread(self._scorer.score_columns(candidates), self._native, len(self.entries))
        for column, index in np.argwhere(np.isnan(values)).tolist():
            with naming_candidate(column):
                values[column, index] = self.finish((candidates[:, column], {}), index)
        return values

    @classmethod
    def score_slices(
        cls, entries: Sequence[Entry], truth: Truth, y_pred: Column, borders: Array
    ) -> Array | None:
        formulas = {i: f for i, entry in enumerate(entries) if (f := cls.formula(entry))}
        y_true, weights = truth.y_true, truth.sample_weight
        if not (formulas and _is_plain(y_pred) and _is_plain(y_true)):
            return None
        if entries[0].target == "classes" and y_true.dtype.kind != "b":
            return None
        scorer = _core.Scorer([*formulas.values()], y_true, weights)
        return _spread(scorer.score_slices(y_pred, borders.tolist()), [*formulas], len(entries))


def _is_plain(column: Column) -> TypeGuard[Array]:
    return isinstance(column, np.ndarray) and column.ndim == 1


def _spread(native_values: Array, places: list[int], metrics: int) -> Array:
    values = np.full((len(native_values), metrics), np.nan)
    values[:, places] = native_values
    return values


class BinaryEvaluator(NativeEvaluator):
    """The truth is kept as bits, and the threshold metrics share one ordering and one walk."""

    @staticmethod
    def formula(entry: Entry) -> Formula | None:
        is_plain = all(value is BOTH_CLASSES for value in entry.options.values())
        return (entry.name, 0) if is_plain else None

    def native_truth(self, entries: list[Entry]) -> Numbers | None:
        classes = TwoClasses(self.truth.y_true)
        # On other classes, the functions differ in which one they take as positive, if any.
        is_evident = classes.classes in ((0, 1), (-1, 1))
        needs_two = all(entry.name in ("roc_auc", "gini", "ks") for entry in entries)
        if not (is_evident or needs_two):
            return None
        try:
            return mark_positives(classes, None)
        except ValueError:
            if needs_two:
                raise
            return None  # There are more classes, which is fine with a column for each.


class ErrorEvaluator(NativeEvaluator):
    """The regression metrics that are the mean of a row formula, or its root."""

    @staticmethod
    def formula(entry: Entry) -> Formula | None:
        name, option, default = _MEAN_ERRORS[entry.name]
        if not entry.options:
            return name, default
        if list(entry.options) != [option]:
            return None
        entry.function([1], [1], **entry.options)  # It refuses a bad value.
        return name, float(entry.options[option])

    def native_truth(self, entries: list[Entry]) -> Numbers | None:
        return None if isinstance(self.truth.y_true, Coded) else self.truth.y_true


#: For each name: the core's formula, the option that is its parameter, and the default of that.
_MEAN_ERRORS = {
    "mean_squared_error": ("squared", "", 0.0),
    "root_mean_squared_error": ("root_squared", "", 0.0),
    "mean_absolute_error": ("absolute", "", 0.0),
    "mean_absolute_percentage_error": ("absolute_percentage", "", 0.0),
    "mean_squared_log_error": ("squared_log", "", 0.0),
    "root_mean_squared_log_error": ("root_squared_log", "", 0.0),
    "mean_pinball_loss": ("pinball", "alpha", 0.5),
    "mean_poisson_deviance": ("tweedie", "", 1.0),
    "mean_gamma_deviance": ("tweedie", "", 2.0),
    "mean_tweedie_deviance": ("tweedie", "power", 0.0),
}
