"""Sweeps of whole columns: of one, or of one for each class or label."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from metricore._core.errors import ZeroWeightsError, check_choice
from metricore._core.inputs import Coded, Numbers, as_labels, as_numbers, as_scores, as_weights
from metricore._core.inputs.arrays import Array, raise_if_any
from metricore._core.labels import Labels, as_classes, describe, numbers_of, target_type
from metricore._core.two_classes import TwoClasses
from metricore._metricore import thresholds as _core
from metricore._metricore.labels import first_two_classes
from metricore._metricore.probability import rounding_tolerance

# How far a row of probabilities may be from adding up to 1, unless its type is coarser.
_SUM_TOLERANCE = 1.001e-5


class SweepFormula(NamedTuple):
    """What the core reads off the curve of all thresholds. It gives NaN where there is no value.

    "best" is the highest ``goal`` among the points where ``limited`` lies from ``low`` to ``high``,
    or ``if_none``. "crossing" is ``goal`` where ``limited`` reaches ``low``. The measures are those
    of ``Measure``. For "roc_auc", ``high`` is the false positive rate at which the area ends.
    """

    kind: Literal["roc_auc", "gini", "average_precision", "best", "crossing"]
    goal: str = ""
    limited: str = ""
    low: float = -math.inf
    high: float = math.inf
    if_none: float = math.nan

    @property
    def max_fpr(self) -> float | None:
        """None for all but an area under the ROC curve."""
        return self.high if self.kind == "roc_auc" else None


class Sweeping(NamedTuple):
    """The parameters of `OrderedScores`. All but ``formula`` apply only to a matrix of scores."""

    formula: SweepFormula
    takes_matrix: bool = False
    average: str | None = "macro"
    multi_class: str = "ovr"
    labels: Any = None
    #: Whether the column of each class has the log-odds of its probability.
    are_log_odds: bool = False

    @property
    def needs_probabilities(self) -> bool:
        """For AUC, the columns of classes must add up to 1, since logits would rank otherwise."""
        return self.formula.max_fpr is not None and not self.are_log_odds

    def check_class_columns(self, columns: int, is_weighted: bool) -> None:
        if self.formula.max_fpr not in (None, 1):
            raise ValueError("max_fpr is for two classes or for labels. Leave it out here.")
        if self.multi_class == "raise":
            raise ValueError("y_true has several classes. Set multi_class to 'ovr' or 'ovo'.")
        if self.formula.max_fpr is not None:
            micro = ("micro",) if self.multi_class == "ovr" else ()
            check_choice("average", self.average, ("macro", "weighted", *micro, None))
        if self.multi_class == "ovo" and self.average is None:
            raise NotImplementedError(
                "multi_class='ovo' has no value per class. Choose an average."
            )
        if self.labels is not None:
            listed = as_classes(self.labels)
            if not (listed[1:] > listed[:-1]).all():
                raise ValueError(
                    f"labels is {describe(listed)}. List each class once, in sorted order."
                )
            require_class_per_column("labels", len(listed), columns)
        if self.multi_class == "ovo" and is_weighted:
            raise ValueError(
                "multi_class='ovo' takes no sample_weight. Use 'ovr', or leave it out."
            )

    @property
    def needs_every_class(self) -> bool:
        """A plain mean of average precisions would count a class without rows as 0."""
        return self.formula.max_fpr is None and self.average not in (None, "weighted")


class ColumnValues(NamedTuple):
    """The summary of a matrix: for each binary problem, its value or NaN, and its weight."""

    scored: Array
    average: str | None
    #: The class of each column, by default the column's number.
    classes: Sequence[Any] = ()


def sweep_columns(
    how: Sweeping,
    y_true: Any,
    y_score: Any,
    sample_weight: Any,
    pos_label: Any = None,
    may_be_rounded: bool = True,
) -> float | ColumnValues:
    y_true, y_score = as_labels(y_true, "y_true"), as_scores(y_score, "y_score")
    max_fpr = how.formula.max_fpr
    if not (how.takes_matrix and has_several_columns(y_score)):
        rows = TwoClasses(y_true).rows(y_score, sample_weight, pos_label)
        return _core.sweep_metrics(rows, [how.formula])[0]
    if has_several_columns(y_true):
        indicators = label_indicators(y_true, y_score)
        return _over_labels(indicators, y_score, sample_weight, how.average, max_fpr)
    target = _classes(y_true, y_score)
    how.check_class_columns(y_score.shape[1], sample_weight is not None)
    if how.needs_probabilities:
        require_probabilities(y_score, may_be_rounded)
    classes = target.classes if how.labels is None else as_classes(how.labels)
    if how.needs_every_class:
        require_class_per_column("y_true", len(target.classes), y_score.shape[1])
    require_class_per_column("y_true", len(classes), y_score.shape[1])
    codes = target.codes(None if how.labels is None else classes).to_array()
    if how.multi_class == "ovo":
        by_prevalence = how.average == "weighted"
        sums = _core.one_vs_one_sums(codes, numbers_of(y_score), 0, len(classes), by_prevalence)
        return mean_of_pairs([sums])
    values = _over_classes(codes, y_score, sample_weight, how.average, max_fpr)
    return values._replace(classes=classes.tolist())


def mean_of_pairs(sums: Sequence[tuple[float, float]]) -> float:
    """From weighted sums of the AUC of pairs of classes, and their weights. NaN without a pair."""
    area, weight = map(math.fsum, zip(*sums, strict=True))
    return area / weight if weight else math.nan


def require_probabilities(y_score: Numbers | Coded, may_be_rounded: bool = True) -> None:
    probabilities = as_numbers(y_score, "y_score")
    dtype = probabilities.dtype
    rounding = float(np.finfo(dtype).eps) if dtype.kind == "f" else 0
    if may_be_rounded:
        rounding = rounding_tolerance(probabilities.shape[1])
    _core.require_unit_row_sums(probabilities, max(_SUM_TOLERANCE, rounding))


def has_several_columns(y_true: Numbers | Coded) -> bool:
    return y_true.ndim == 2 and y_true.shape[1] != 1


def one_hot(codes: Array, columns: int) -> Array:
    indicators = np.zeros((len(codes), columns), bool)
    np.put_along_axis(indicators, codes[:, None], True, axis=1)
    return indicators


def label_indicators(y_true: Numbers | Coded, y_score: Numbers | Coded) -> Array:
    if 0 in y_true.shape:
        raise ValueError(f"y_true is empty: its shape is {y_true.shape}. Pass rows and labels.")
    if (kind := target_type(y_true, "y_true")) != "multilabel-indicator":
        raise ValueError(f"y_true is a matrix of the kind {kind!r}. Pass label indicators, 0 or 1.")
    if y_true.shape != y_score.shape:
        raise ValueError(
            f"y_true has shape {y_true.shape} and y_score {y_score.shape}. Pass a score per cell."
        )
    return np.asarray(y_true)


def _classes(y_true: Numbers | Coded, y_score: Numbers | Coded) -> Labels:
    target = Labels(y_true, "y_true").require_classes()
    if len(target.classes) <= 2 and y_score.shape[1] <= 2:
        raise ValueError(
            f"y_score has shape {y_score.shape}. For two classes, pass the positive class's "
            "scores alone, such as y_score[:, 1]."
        )
    return target


def require_class_per_column(source: str, classes: int, columns: int) -> None:
    if classes != columns:
        raise ValueError(
            f"y_score has {columns} columns, and {source} has {classes} classes. "
            "Pass one column per class."
        )


def require_marks(low: Any, high: Any, max_fpr: float | None) -> None:
    if max_fpr is None and low != high != 1:
        raise ValueError(f"y_true holds {low} and {high}. Mark the labels that apply with 1.")


# In what follows, a max_fpr of None stands for average precision.


def _over_classes(
    codes: Array,
    y_score: Numbers | Coded,
    sample_weight: Any,
    average: str | None,
    max_fpr: float | None,
) -> ColumnValues:
    columns = range(y_score.shape[1])
    if average in ("micro", "samples"):
        if len(codes) != len(y_score):
            raise ValueError(f"y_true has {len(codes)} rows and y_score {len(y_score)}.")
        return _over_labels(one_hot(codes, len(columns)), y_score, sample_weight, average, max_fpr)
    weights = as_weights(sample_weight)
    scored = _core.score_each_class(codes, columns, numbers_of(y_score), weights, max_fpr)
    return ColumnValues(scored, average)


def _over_labels(
    indicators: Array,
    y_score: Numbers | Coded,
    sample_weight: Any,
    average: str | None,
    max_fpr: float | None,
) -> ColumnValues:
    scores, weights = np.asarray(numbers_of(y_score)), as_weights(sample_weight)
    low, high = first_two_classes(indicators.ravel("K"))
    require_marks(low, high, max_fpr)
    positive = high if low != high or high == 1 else None

    def score(labels: Array, values: Array, row_weights: Numbers | None) -> Array:
        try:
            return _core.score_each_label(labels, positive, low, values, row_weights, max_fpr)
        except ValueError:  # The core's error names a position in rearranged cells, not a row.
            advice = "Remove those rows or fill them in."
            raise_if_any("y_score", ~np.isfinite(scores), "NaN or infinite", advice)
            raise

    if average not in ("micro", "samples"):
        return ColumnValues(score(indicators, scores, weights), average)
    row_weights = None if weights is None else _row_weights(weights, len(scores))
    if average == "micro":
        return ColumnValues(score(*_cells(indicators, scores, row_weights)), "macro")
    scored = score(indicators.T, scores.T, None)
    scored[:, 1] = 1 if row_weights is None else row_weights
    with np.errstate(over="ignore", invalid="ignore"):
        check_total_weight(scored[:, 1].sum())
    return ColumnValues(scored, "weighted")


def _cells(
    indicators: Array, scores: Array, row_weights: Array | None
) -> tuple[Array, Array, Array | None]:
    """All cells as one column each, which is a view where the layout allows it."""
    if row_weights is not None:  # Always row by row, or the layout would change a sum's last bits.
        return indicators.ravel(), scores.ravel(), np.repeat(row_weights, scores.shape[1])
    if scores.flags.f_contiguous:
        indicators, scores = indicators.T, scores.T
    return indicators.ravel(), scores.ravel(), None


def check_total_weight(total: float) -> None:
    if total == 0:
        raise ZeroDivisionError("sample_weight adds up to zero, so the rows have no mean.")
    if not np.isfinite(total):
        raise ValueError("sample_weight adds up to more than float64 holds. Scale it down.")


def _row_weights(weights: Numbers, rows: int) -> Array:
    column = finite_row_weights(weights, rows)
    if not column.any():
        raise ZeroWeightsError
    return column


def finite_row_weights(weights: Numbers, rows: int) -> Array:
    column = np.asarray(weights)
    if column.shape not in ((rows,), (rows, 1)):
        raise ValueError(
            f"sample_weight has shape {column.shape}. Pass one for each of {rows} rows."
        )
    raise_if_any("sample_weight", ~np.isfinite(column), "NaN or infinite", "Remove those rows.")
    return column.reshape(-1)
