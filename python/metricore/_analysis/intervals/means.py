"""The metrics that are a weighted mean over rows or groups, and their terms."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.stats.units import Numbering, Units, UnitTally, effective_size, shares_of
from metricore._core.cached import cached_property
from metricore._core.inputs import Numbers, as_numbers, as_scores
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels, as_classes, numbers_of, positions_in
from metricore._metricore import intervals as core
from metricore._named.catalogue import look_up
from metricore._named.decisions import BOTH_CLASSES
from metricore._named.entry import Entry, Truth
from metricore._named.families.ranking import GroupEvaluator
from metricore._named.native import ErrorEvaluator


class Scored(NamedTuple):
    """One entry of the catalogue, with the input that its function takes."""

    entry: Entry
    truth: Truth
    y_pred: Any

    @property
    def is_one_column(self) -> bool:
        return bool(self.truth.y_true.ndim == self.y_pred.ndim == 1)

    @property
    def is_plain(self) -> bool:
        """Whether it has no options, beside saying that there are two classes."""
        return all(value is BOTH_CLASSES for value in self.entry.options.values())


@dataclass(frozen=True)
class Mean:
    """Terms with their weights, and the unit of each, unless each is a unit of its own."""

    terms: Array
    weights: Numbers | None
    numbering: Numbering | None = None

    def pooled(self) -> Mean:
        """With one term for each unit."""
        if self.numbering is None:
            return self
        return Mean(*core.pool_clusters(self.terms, self.weights, self.numbering))

    @cached_property
    def shares(self) -> Array | None:
        return shares_of(self.weights)

    def of(self, terms: Array) -> float:
        """The mean of other terms, with the same weights."""
        return float(terms.mean() if self.shares is None else (terms * self.shares).sum())

    @cached_property
    def value(self) -> float:
        return self.of(self.terms)

    @cached_property
    def effective_size(self) -> float:
        return effective_size(self.shares, len(self.terms))

    def extreme_pulls(self) -> tuple[float, float]:
        """How far one term at most lowers the mean, and raises it."""
        if self.shares is None:
            pulls = (np.array([self.terms.min(), self.terms.max()]) - self.value) / len(self.terms)
        else:
            pulls = (self.terms - self.value) * self.shares
        return float(pulls.min()), float(pulls.max())

    @property
    def tally(self) -> UnitTally:
        return UnitTally.of(self.weights, len(self.terms))


def is_mean(scored: Scored) -> bool:
    return issubclass(scored.entry.evaluator, GroupEvaluator) or _row_formula(scored) is not None


def square_of(scored: Scored) -> Scored | None:
    """The mean that the metric is the root of, if there is one."""
    name = scored.entry.sampling.root_of
    if name is None or not scored.is_one_column:
        return None
    square = scored._replace(entry=look_up(name).with_options(**scored.entry.options))
    return square if is_mean(square) else None


def mean_of(scored: Scored, units: Units) -> Mean:
    """For what `is_mean`, on input that the metric has accepted."""
    entry, truth, y_pred = scored
    weights, numbering = truth.sample_weight, units.numbering
    if issubclass(entry.evaluator, GroupEvaluator):
        evaluator = entry.evaluator([entry], truth)
        values, group_weights = evaluator.per_group(evaluator.read(y_pred), 0)
        is_left_out = np.isnan(values)
        terms, weights = np.where(is_left_out, 0, values), np.where(is_left_out, 0, group_weights)
        if truth.group is not None:
            numbering = units.of_groups(truth.group, evaluator.grouping.ids())
        elif not evaluator.grouping.is_dense:
            numbering = None  # All rows are one group. In a matrix, each row is one.
    else:
        formula = _row_formula(scored)
        assert formula is not None
        terms = formula(truth.y_true, y_pred)
    return Mean(terms, weights, numbering)


#: Those of `ErrorEvaluator`'s formulas that are a mean, and not its root.
_REGRESSION = {
    "squared": core.SQUARED,
    "absolute": core.ABSOLUTE,
    "absolute_percentage": core.ABSOLUTE_PERCENTAGE,
    "squared_log": core.SQUARED_LOG,
    "pinball": core.PINBALL,
    "tweedie": core.TWEEDIE,
}
_BINARY = {"log_loss": core.LOG_LOSS, "brier_score": core.BRIER, "hinge_loss": core.HINGE}
_MULTICLASS = ("log_loss", "brier_score")
_OF_LABELS = ("right", "wrong", "wrong_labels")


def _row_formula(scored: Scored) -> Callable[[Any, Any], Array] | None:
    """From the truth and the predictions to a term per row. None for any option it cannot take."""
    name, options = scored.entry.sampling.terms, scored.entry.options
    if "reduction" in scored.entry.parameters:
        return partial(_training_losses, scored.entry)
    if scored.entry.evaluator is ErrorEvaluator:
        kind, parameter = ErrorEvaluator.formula(scored.entry) or ("", 0)
        if kind in _REGRESSION:
            return partial(_regression_losses, _REGRESSION[kind], parameter)
    if name in _OF_LABELS and scored.is_plain:
        return partial(_label_terms, name)
    if _equals_accuracy(scored):
        return partial(_label_terms, "right")
    if name == "top_k" and scored.is_one_column and options.get("labels") is BOTH_CLASSES:
        return partial(_binary_top_k_hits, options.get("k", 2))
    if name in _BINARY and scored.is_one_column and options.get("labels") is BOTH_CLASSES:
        return partial(_binary_losses, _BINARY[name]) if scored.is_plain else None
    has_class_columns = scored.truth.y_true.ndim == 1 and scored.y_pred.ndim == 2
    if name in _MULTICLASS and has_class_columns and list(options) == ["labels"]:
        return partial(_multiclass_losses, _BINARY[name], options["labels"])
    if name == "top_k" and has_class_columns and "labels" in options:
        return partial(_top_k_hits, options.get("k", 2), options["labels"])
    return None


def is_proportion(scored: Scored) -> bool:
    """Whether the metric is a mean of terms that are 0 or 1."""
    sampling = scored.entry.sampling
    if sampling.terms == "wrong_labels" and not scored.is_one_column:
        return False
    return _equals_accuracy(scored) or (sampling.is_proportion and is_mean(scored))


def _equals_accuracy(scored: Scored) -> bool:
    options, averages = scored.entry.options, scored.entry.sampling.accuracy_averages
    has_all_classes = options.get("labels") is None
    return scored.is_one_column and has_all_classes and options.get("average") in averages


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


def _top_k_hits(k: int, labels: Any, y_true: Any, scores: Any) -> Array:
    codes = Labels(y_true, "y_true").codes(as_classes(labels)).to_array()[:, None]
    matrix = np.asarray(numbers_of(as_scores(scores, "y_pred")))
    own = np.take_along_axis(matrix, codes, axis=1)
    is_ahead = (matrix > own) | ((matrix == own) & (np.arange(matrix.shape[1]) > codes))
    hits: Array = np.count_nonzero(is_ahead, axis=1) < k
    return hits.astype(np.float64)


def _binary_top_k_hits(k: int, marks: Numbers, y_pred: Any) -> Array:
    scores = np.asarray(as_numbers(y_pred, "y_pred"))
    border = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
    hits: Array = ((scores > border) == np.asarray(marks)) | (k > 1)
    return hits.astype(np.float64)


def _label_terms(name: str, y_true: Any, y_pred: Any) -> Array:
    if y_true.ndim == 1:
        true, predicted = Labels(y_true, "y_true"), Labels(y_pred, "y_pred")
        as_true_code = positions_in(true.classes, predicted.classes)
        hits = as_true_code[predicted.codes().to_array()] == true.codes().to_array()
    else:
        cells = np.equal(numbers_of(y_true), numbers_of(y_pred))
        hits = cells.mean(axis=1) if name == "wrong_labels" else cells.all(axis=1)
    terms: Array = hits.astype(np.float64)
    return terms if name == "right" else 1 - terms
