"""The metrics of class scores that are sums over rows: what each sums, and how it ends."""

from __future__ import annotations

import abc
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.inputs import Numbers, as_numbers, as_scores
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.labels import Labels, is_text
from metricore._metricore import probability as _core
from metricore._metricore.labels import first_two_classes
from metricore._metrics.losses.arguments import signs
from metricore._metrics.losses.probabilities import soft_target
from metricore._metrics.probability import calibration, margins, skill
from metricore._metrics.probability.losses import finish_brier
from metricore._metrics.probability.sums import (
    LossSums,
    log_loss_sums,
    per_weight,
    split_by_class,
    squared_error_sums,
)
from metricore._metrics.probability.targets import (
    BinaryTarget,
    BinaryTruth,
    require_column_per_class,
)
from metricore._named.entry import Column
from metricore._statistics.bounded.base import Outline, option

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric

_HUGE, _HUGE_UNIT = 2.0**900, 2.0**128


class Formula(abc.ABC):
    """By default, the columns stand for ``labels``, or else for all classes in sorted order."""

    #: What the metric's function calls its prediction.
    argument = "y_proba"
    needs_two_rows = False

    def __init__(self, metric: SingleMetric) -> None:
        self.metric, self.labels = metric, option(metric, "labels")

    def classes_in(self, y_true: Column, outline: Outline) -> Sequence[Any] | Array:
        """Those of a batch that has one class per row, in increasing order."""
        if outline.predicted_columns == 1:
            return sorted(BinaryTruth(y_true).classes)
        return Labels(y_true, "y_true").require_classes().classes

    def check_classes(self, classes: Array, outline: Outline) -> None:  # noqa: B027
        """Refuse what further classes cannot mend."""

    def is_settled(self, classes: Array, outline: Outline) -> bool:
        """Whether a class's column is known without knowing the other classes."""
        return self.labels is not None

    def column_of_lone(self, classes: Array, outline: Outline) -> int:
        """In the end, one column has only one class. For most metrics that is an error."""
        require_column_per_class(self.argument, outline.predicted_columns, len(classes), None)
        raise AssertionError

    def terms(self, outline: Outline) -> int:
        """How many sums there are. The second is a weight."""
        return 2

    @abc.abstractmethod
    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Any:
        """``labels`` are the classes of the columns, in the end those of all batches."""

    @abc.abstractmethod
    def finish(self, sums: list[float], outline: Outline) -> float: ...


class _OfPositiveClass(Formula, abc.ABC):
    """With one column, ``labels`` has no say, and a lone class is positive unless 0 or -1."""

    def check_classes(self, classes: Array, outline: Outline) -> None:
        if outline.predicted_columns == 1:
            BinaryTruth(classes).by_pos_label(None)

    def is_settled(self, classes: Array, outline: Outline) -> bool:
        return outline.predicted_columns > 1 and self.labels is not None

    def column_of_lone(self, classes: Array, outline: Outline) -> int:
        return int(BinaryTruth(classes).by_pos_label(None)[2] is not None)


def _target(y_true: Column, labels: Any) -> BinaryTarget:
    return BinaryTruth(y_true).with_positive(_positive(labels))


def _positive(labels: Any) -> Any:
    return labels.tolist()[-1] if isinstance(labels, np.ndarray) and len(labels) else None


class LogLoss(Formula):
    def loss(
        self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any
    ) -> LossSums:
        return log_loss_sums(y_true, y_pred, weights, labels)

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Any:
        return self.loss(y_true, y_pred, weights, labels)[:2]

    def finish(self, sums: list[float], outline: Outline) -> float:
        return per_weight(*sums) if option(self.metric, "normalize") else sums[0]


class Brier(_OfPositiveClass, LogLoss):
    def loss(
        self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any
    ) -> LossSums:
        return squared_error_sums(y_true, y_pred, weights, _positive(labels), labels)

    def finish(self, sums: list[float], outline: Outline) -> float:
        whole = LossSums(sums[0], sums[1], max(outline.predicted_columns, 2), list)
        return finish_brier(whole, option(self.metric, "scale_by_half"))


class D2LogLoss(LogLoss):
    """The loss and the weight, and then the weight of each class."""

    needs_two_rows = True
    compare = staticmethod(skill.finish_d2_log_loss)

    def terms(self, outline: Outline) -> int:
        return 2 + max(outline.predicted_columns, 2)

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Any:
        total, weight, _, split_weight = self.loss(y_true, y_pred, weights, labels)
        return total, weight, *(inside for inside, _ in split_weight())

    def finish(self, sums: list[float], outline: Outline) -> float:
        total, weight, *inside = sums
        split = split_by_class(
            inside, weight, 1 in (outline.true_columns, outline.predicted_columns)
        )
        return self.compare(LossSums(total, weight, len(inside), lambda: split))


class D2Brier(D2LogLoss, Brier):
    compare = staticmethod(skill.finish_d2_brier)


class NormalizedEntropy(_OfPositiveClass, D2LogLoss):
    needs_two_rows = False
    compare = staticmethod(skill.finish_normalized_entropy)


class CalibrationRatio(_OfPositiveClass):
    def classes_in(self, y_true: Column, outline: Outline) -> Sequence[Any] | Array:
        return sorted(BinaryTruth(y_true).classes)

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Any:
        column = as_numbers(y_pred, "y_proba")
        predicted, _, _, observed = _core.binary_prediction(
            _target(y_true, labels), column, weights, "y_proba"
        )
        return predicted, observed

    def finish(self, sums: list[float], outline: Outline) -> float:
        return calibration.finish_calibration_ratio(*sums)


class CalibrationError(CalibrationRatio):
    """For each bin: its rows, their weight, and the sums of their predictions and outcomes."""

    def terms(self, outline: Outline) -> int:
        return 4 * int(option(self.metric, "bins"))

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Any:
        column, bins = as_numbers(y_pred, "y_proba"), int(option(self.metric, "bins"))
        _, sums = _core.calibration_sums(_target(y_true, labels), column, weights, bins, False)
        return sums.ravel()

    def finish(self, sums: list[float], outline: Outline) -> float:
        norm = option(self.metric, "norm")
        return calibration.finish_calibration_error(np.reshape(sums, (-1, 4)), norm)


class Hinge(Formula):
    argument = "pred_decision"

    def column_of_lone(self, classes: Array, outline: Outline) -> int:
        return int(classes.tolist() == [1])

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Any:
        return margins.hinge_sums(y_true, as_numbers(y_pred, self.argument), weights, labels)

    def finish(self, sums: list[float], outline: Outline) -> float:
        return per_weight(*sums)


class TopK(Formula):
    """One column is judged at 0.5 if all batches lie from 0 to 1, and else at 0.

    So the hits and the weight are followed by the hits at 0, and the batches that lie outside.
    """

    argument = "y_score"

    def terms(self, outline: Outline) -> int:
        return 4

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Any:
        scores, k = as_scores(y_pred, "y_score"), int(option(self.metric, "k"))
        hits, weight = margins.top_k_sums(y_true, scores, weights, labels, k)
        if not is_one_column(scores):
            return hits, weight, 0, 0
        column = np.asarray(as_numbers(scores, "y_score"))
        if column.min() < 0 or column.max() > 1:
            return hits, weight, hits, 1
        return hits, weight, margins.top_k_sums(y_true, column > 0, weights, labels, k)[0], 0

    def finish(self, sums: list[float], outline: Outline) -> float:
        hits, weight, hits_at_zero, batches_outside = sums
        k, normalize = option(self.metric, "k"), option(self.metric, "normalize")
        classes = max(outline.predicted_columns, 2)
        return margins.finish_top_k(
            hits_at_zero if batches_outside else hits, weight, k, classes, normalize
        )


class TrainingLoss(Formula):
    """Numbers say by themselves which class they are. Only text needs the other classes.

    Huge totals have a third sum in a larger unit, since their mean may still be finite.
    """

    argument = "y_score"

    def terms(self, outline: Outline) -> int:
        return 3

    def check_classes(self, classes: Array, outline: Outline) -> None:
        if outline.predicted_columns == 1:
            signs(classes, self.labels)

    def is_settled(self, classes: Array, outline: Outline) -> bool:
        takes_text = "labels" in self.metric.entry.parameters and outline.predicted_columns > 1
        return self.labels is not None or not (takes_text and is_text(classes))

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Any:
        options = {**self.metric.entry.options, "reduction": "sum"}
        if labels is not None:
            options["labels"] = labels
        add_up = functools.partial(self.metric.entry.function, y_true, y_pred, **options)
        weight = len(y_true) if weights is None else np.sum(weights, dtype=np.float64)
        if abs(total := add_up(sample_weight=weights)) < _HUGE:
            return total, weight, 0
        each = np.ones(len(y_true)) if weights is None else np.asarray(weights, np.float64)
        return 0, weight, add_up(sample_weight=each / _HUGE_UNIT)

    def finish(self, sums: list[float], outline: Outline) -> float:
        total, weight, huge = sums
        if option(self.metric, "reduction") == "sum":
            return total + huge * _HUGE_UNIT
        return per_weight(total, weight) + huge / weight * _HUGE_UNIT


class CrossEntropy(TrainingLoss):
    def classes_in(self, y_true: Column, outline: Outline) -> Sequence[Any] | Array:
        """Soft targets count as the class 0, which is enough to keep them apart from -1."""
        if outline.predicted_columns > 1 or isinstance(soft_target(y_true, self.labels), tuple):
            return super().classes_in(y_true, outline)
        return [1] if first_two_classes(as_numbers(y_true, "y_true")) == (1, 1) else [0]


FORMULAS: dict[str, type[Formula]] = {
    "log_loss": LogLoss,
    "brier_score": Brier,
    "normalized_entropy": NormalizedEntropy,
    "calibration_error": CalibrationError,
    "calibration_ratio": CalibrationRatio,
    "d2_log_loss_score": D2LogLoss,
    "d2_brier_score": D2Brier,
    "hinge_loss": Hinge,
    "top_k_accuracy": TopK,
    "perceptron_loss": TrainingLoss,
    "ramp_loss": TrainingLoss,
    "exponential_loss": TrainingLoss,
    "logistic_loss": TrainingLoss,
    "softmax_loss": TrainingLoss,
    "focal_loss": TrainingLoss,
    "cross_entropy": CrossEntropy,
}
