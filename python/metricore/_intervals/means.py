"""The metrics that are a weighted mean over rows or groups, and their terms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from metricore._inputs import Numbers, as_numbers
from metricore._inputs.arrays import Array
from metricore._intervals.units import Tally, Units
from metricore._metricore import intervals as core
from metricore._named.decisions import BOTH_CLASSES
from metricore._named.entry import Entry, Truth
from metricore._named.families.ranking import GroupEvaluator
from metricore._targets import Labels, as_classes, numbers_of, positions_in


class Scored(NamedTuple):
    """One entry of the catalogue, with the input that its function takes."""

    entry: Entry
    truth: Truth
    y_pred: Any

    @property
    def is_one_column(self) -> bool:
        return bool(self.truth.y_true.ndim == self.y_pred.ndim == 1)

    def has_only(self, *options: str) -> bool:
        """Whether these are all of its options, beside saying that there are two classes."""
        given = self.entry.options.items()
        return all(name in options or value is BOTH_CLASSES for name, value in given)


class Mean(NamedTuple):
    """A term and a weight for each independent unit."""

    terms: Array
    weights: Numbers | None

    @property
    def tally(self) -> Tally:
        return Tally.of(self.weights, len(self.terms))


def is_mean(scored: Scored) -> bool:
    return issubclass(scored.entry.evaluator, GroupEvaluator) or _row_formula(scored) is not None


def mean_of(scored: Scored, units: Units) -> Mean:
    """For what `is_mean`, on input that the metric has accepted."""
    entry, truth, y_pred = scored
    weights, numbering = truth.sample_weight, units.numbering
    if issubclass(entry.evaluator, GroupEvaluator):
        evaluator = entry.evaluator([entry], truth)
        values, group_weights = evaluator.per_group(evaluator.read(y_pred), 0)
        is_left_out = np.isnan(values)
        terms, weights = np.where(is_left_out, 0, values), np.where(is_left_out, 0, group_weights)
        numbering = units.of_groups(truth.group, evaluator.grouping.ids())
    else:
        formula = _row_formula(scored)
        assert formula is not None
        terms = formula(truth.y_true, y_pred)
    if numbering is None:
        return Mean(terms, weights)
    return Mean(*core.pool_clusters(terms, weights, numbering))


#: For each name: the core's formula, the option that is its parameter, and the default of that.
_REGRESSION = {
    "mean_squared_error": (core.SQUARED, "", 0.0),
    "mean_absolute_error": (core.ABSOLUTE, "", 0.0),
    "mean_absolute_percentage_error": (core.ABSOLUTE_PERCENTAGE, "", 0.0),
    "mean_squared_log_error": (core.SQUARED_LOG, "", 0.0),
    "mean_pinball_loss": (core.PINBALL, "alpha", 0.5),
    "mean_poisson_deviance": (core.TWEEDIE, "", 1.0),
    "mean_gamma_deviance": (core.TWEEDIE, "", 2.0),
    "mean_tweedie_deviance": (core.TWEEDIE, "power", 0.0),
}
_BINARY = {"log_loss": core.LOG_LOSS, "brier_score": core.BRIER, "hinge_loss": core.HINGE}
_MULTICLASS = ("log_loss", "brier_score")
_IS_HIT = {"accuracy": True, "zero_one_loss": False, "hamming_loss": False}


def _row_formula(scored: Scored) -> Callable[[Any, Any], Array] | None:
    """From the truth and the predictions to a term per row. None for any option it cannot take."""
    name, options = scored.entry.name, scored.entry.options
    if "reduction" in scored.entry.parameters:
        return partial(_training_losses, scored.entry)
    if name in _REGRESSION:
        kind, option, default = _REGRESSION[name]
        parameter = options.get(option, default)
        return partial(_regression_losses, kind, parameter) if scored.has_only(option) else None
    if name in _IS_HIT and scored.has_only():
        return partial(_label_terms, name)
    if name in _BINARY and scored.is_one_column and options.get("labels") is BOTH_CLASSES:
        return partial(_binary_losses, _BINARY[name]) if scored.has_only() else None
    has_class_columns = scored.truth.y_true.ndim == 1 and scored.y_pred.ndim == 2
    if name in _MULTICLASS and has_class_columns and list(options) == ["labels"]:
        return partial(_multiclass_losses, _BINARY[name], options["labels"])
    return None


def _training_losses(entry: Entry, y_true: Any, y_pred: Any) -> Array:
    losses: Array = entry.function(y_true, y_pred, **{**entry.options, "reduction": "none"})
    losses[np.isinf(losses)] = 0  # The mean is finite, so such a row has no weight.
    return losses


def _regression_losses(kind: int, parameter: float, y_true: Any, y_pred: Any) -> Array:
    truth, predictions = as_numbers(y_true, "y_true"), as_numbers(y_pred, "y_pred")
    return core.regression_losses(truth, predictions, kind, parameter)


def _binary_losses(formula: int, marks: Numbers, y_pred: Any) -> Array:
    return core.binary_losses(marks, as_numbers(y_pred, "y_pred"), formula)


def _multiclass_losses(formula: int, labels: Any, y_true: Any, matrix: Array) -> Array:
    codes = Labels(y_true, "y_true").codes(np.sort(as_classes(labels))).to_array()
    if formula == core.LOG_LOSS:
        of_true_class = matrix[np.arange(len(codes)), codes]
        return core.binary_losses(np.broadcast_to(True, len(codes)), of_true_class, formula)
    total = np.zeros(len(codes))
    for code, column in enumerate(matrix.T):
        total += core.binary_losses(codes == code, column, formula)
    return total / 2 if matrix.shape[1] == 2 else total


def _label_terms(name: str, y_true: Any, y_pred: Any) -> Array:
    if y_true.ndim == 1:
        true, predicted = Labels(y_true, "y_true"), Labels(y_pred, "y_pred")
        as_true_code = positions_in(true.classes, predicted.classes)
        hits = as_true_code[predicted.codes().to_array()] == true.codes().to_array()
    else:
        cells = np.equal(numbers_of(y_true), numbers_of(y_pred))
        hits = cells.mean(axis=1) if name == "hamming_loss" else cells.all(axis=1)
    terms: Array = hits.astype(np.float64)
    return terms if _IS_HIT[name] else 1 - terms
