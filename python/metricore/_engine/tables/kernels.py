"""The values of many slices in one native call, for the metrics that allow it."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from metricore._core.columns import Column, Truth
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, as_classes, union, value_kind
from metricore._engine.evaluator import finished, scorers
from metricore._engine.tables.slices import Slices
from metricore._metricore.named import Scorer
from metricore._metrics.declaration import DECLARATIONS, CountFormula
from metricore._metrics.spec import MetricSpec

# Below this many rows a slice, a call from Python for each costs more than one more pass over all.
_SHORT_SLICE_ROWS = 2048
_FEW_SLICES = 32


class SliceKernels:
    """A row per run of `Slices`, and a column per metric.

    Attributes
    ----------
    values : array
        NaN where the core does not know one.
    caveats : array of int
        Where one is not 0, the metric has a diagnostic, which is the same for the same number.
    """

    def __init__(
        self,
        specs: Sequence[MetricSpec],
        truth: Truth,
        y_pred: Column,
        slices: Slices,
        arranged: Callable[[], Column],
    ) -> None:
        """``arranged`` gives ``y_pred`` with the rows of each slice together."""
        self._specs, self._truth, self._y_pred, self._slices = specs, truth, y_pred, slices
        self.values = np.full((slices.runs, len(specs)), np.nan)
        self.caveats = np.zeros(self.values.shape, np.int64)
        self._left = set(range(len(specs)))
        is_short = _FEW_SLICES < slices.runs > len(y_pred) / _SHORT_SLICE_ROWS
        # If the whole table has a fault, the slices' own evaluators say what and where.
        if truth.y_true.ndim == y_pred.ndim == 1:
            with contextlib.suppress(ValueError):
                self._score_formulas(arranged)
            if is_short:
                with contextlib.suppress(ValueError, TypeError):
                    self._score_counts()
        for index in sorted(self._left) if is_short else ():
            with contextlib.suppress(ValueError, ZeroDivisionError):
                self._score_mean(index)

    def _record(self, places: list[int], scored: tuple[Array, Array]) -> None:
        self.values[:, places], self.caveats[:, places] = scored
        self._left -= {*places}

    def _score_formulas(self, arranged: Callable[[], Column]) -> None:
        if any(spec.kernel for spec in self._specs):
            truth, y_pred = self._slices.arrange(self._truth), arranged()
            if isinstance(truth.y_true, np.ndarray) and isinstance(y_pred, np.ndarray):
                for places, scorer in scorers(self._specs, truth, is_sliced=True):
                    self._record(places, scorer.score_slices(y_pred, self._slices.borders))

    def _score_counts(self) -> None:
        formulas = {i: spec.counts for i, spec in enumerate(self._specs) if spec.counts}
        if not formulas:
            return
        true = Labels(self._truth.y_true, "y_true").require_classes()
        predicted = Labels(self._y_pred, "y_pred").require_classes()
        if value_kind(true.classes) != value_kind(predicted.classes):
            return
        classes = union(true.classes, predicted.classes)
        listed = classes.tolist()
        coded = {i: own for i, formula in formulas.items() if (own := _for_core(formula, listed))}
        columns = true.codes(classes), predicted.codes(classes), self._truth.sample_weight
        assert self._slices.rows is not None
        self._record([*coded], self._slices.rows.score_labels([*coded.values()], *columns))

    def _score_mean(self, index: int) -> None:
        """For a mean over rows: the whole table's terms, if its mean is finite and has no note."""
        spec, truth, slices = self._specs[index], self._truth, self._slices
        terms = spec.terms((truth.y_true.ndim, self._y_pred.ndim))
        if terms is None or not _is_mean_on_any_rows(spec, self._y_pred):
            return
        whole = finished(spec, spec.need.statistic.compute(spec.need, truth, self._y_pred))
        if not (isinstance(whole, float) and math.isfinite(whole)):
            return
        each = slices.arrange(terms.of(truth.y_true, self._y_pred))
        weights = slices.arrange(truth.sample_weight)
        scorer = Scorer([("error", ("residual", 0))], each, weights)
        self._record([index], scorer.score_slices(np.broadcast_to(0.0, len(each)), slices.borders))


def _for_core(formula: CountFormula, classes: list[Any]) -> tuple[Any, ...] | None:
    kind, sides, average, pos_label, if_undefined, labels = formula
    if labels is not None and not {*classes} <= {*as_classes(labels).tolist()}:
        return None
    positive = None
    if pos_label is not None:
        positive = classes.index(pos_label) if pos_label in classes else -1
    return kind, *sides, average, positive, if_undefined


def _is_mean_on_any_rows(spec: MetricSpec, y_pred: Column) -> bool:
    declared, options = spec.declaration, spec.all_options
    is_sum = not options.get("normalize", True) or options.get("reduction") == "sum"
    # A user's function only ever gets whole slices.
    is_ours = any(declared is known for known in DECLARATIONS)
    # What one column of scores means may depend on its range, which differs between slices.
    has_range = declared.input == "scores" and y_pred.ndim == 1
    return is_ours and not (is_sum or has_range or declared.sampling.is_root)
