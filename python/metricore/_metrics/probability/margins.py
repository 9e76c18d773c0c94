"""The hinge loss, and what it shares with top-k accuracy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from metricore._core.binary_target import BinaryTarget, BinaryTruth
from metricore._core.columns import Column
from metricore._core.errors import ZeroWeightsError
from metricore._core.inputs import Numbers, as_labels, as_numbers, as_weights
from metricore._core.inputs.arrays import Array, is_one_column
from metricore._core.labels import sorted_labels
from metricore._core.results import Result, per_weight
from metricore._metricore import probability as _core
from metricore._metrics.declaration import Sampling
from metricore._metrics.probability.formulas import declare_loss, loss_terms, summing
from metricore._metrics.probability.targets import class_codes
from metricore._statistics.sums.formula import ClassFormula

if TYPE_CHECKING:
    from metricore._metricore.labels import LabelCodes
    from metricore._statistics.bounded import Metadata


def hinge_loss(
    y_true: Any, pred_decision: Any, *, labels: Any = None, sample_weight: Any = None
) -> float:
    """The mean of ``max(0, 1 - margin)``.

    For two classes the margin is the score in rows of the greater class, and minus the score in the
    others. For more, it is the true class's score minus the best other one (Crammer and Singer).

    Parameters
    ----------
    y_true : array-like of shape (rows,)
    pred_decision : array-like of shape (rows,) or (rows, classes)
        One column for two classes; else a column for each class in sorted order.
    labels : array-like, optional
        All classes. Needed where ``y_true`` lacks some: a lone class otherwise counts as negative.
    sample_weight : array-like of shape (rows,), optional

    Returns
    -------
    float
        Lower is better.

    Notes
    -----
    The named metric "hinge_loss" takes a lone class of 1 as positive.

    Differences from scikit-learn 1.9:

    - ``hinge_loss([1, 1], [2, 0.5], labels=[-1, 1])`` is 0.25. scikit-learn counts those rows as
      negative, and gives 2.25.
    - For two classes, a class in ``y_true`` that ``labels`` lacks raises ``ValueError``.
      scikit-learn gives a number.
    - For more classes, scores of small integer types give the exact loss. In scikit-learn they wrap
      around.
    - A NaN or infinite weight raises ``ValueError``. scikit-learn gives nan.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.hinge_loss([-1, 1], [-2.0, 0.5])
    0.25
    >>> mc.hinge_loss(["b"], [[1.0, 1.25, -3.0]], labels=["a", "b", "c"])
    0.75
    """
    scores, weights = as_numbers(pred_decision, "pred_decision"), as_weights(sample_weight)
    return per_weight(*as_sklearn_does(hinge_sums, y_true, scores, weights, labels))


def hinge_sums(
    y_true: Any, scores: Numbers, weights: Numbers | None, labels: Any
) -> tuple[float, float]:
    """The loss and the weight."""
    listed = None if labels is None else sorted_labels(labels)[0]
    if is_one_column(scores):
        target = _hinge_target(y_true, listed)
        return _core.binary_hinge(target, scores, weights, "pred_decision")[:2]
    codes = codes_of_three_or_more(y_true, listed, scores, "pred_decision")
    return _core.multiclass_hinge(codes, scores, weights)[:2]


def _hinge_target(y_true: Any, listed: Array | None) -> BinaryTarget:
    """A lone class is negative, unless ``listed`` has another."""
    found = BinaryTruth(y_true)
    is_lone = len(found.classes) == 1 and (listed is None or listed.tolist() == found.classes)
    return found.with_positive(None) if is_lone else found.by_order(listed, "pred_decision")


class _Hinge(ClassFormula):
    """If all rows are of the class 1, they are positive here, and negative in scikit-learn."""

    argument = "pred_decision"

    def compute(self, y_true: Any, y_pred: Any, weights: Any) -> Result:
        y_true, y_pred = as_labels(y_true, "y_true"), as_numbers(y_pred, self.argument)
        is_binary = is_one_column(y_true) and is_one_column(y_pred) and self.labels is None
        is_lone_one = is_binary and BinaryTruth(y_true).classes == [1]
        return hinge_sums(y_true, y_pred, weights, [-1, 1] if is_lone_one else self.labels)

    def sums(self, y_true: Column, y_pred: Column, weights: Numbers | None, labels: Any) -> Result:
        return hinge_sums(y_true, as_numbers(y_pred, self.argument), weights, labels)

    def column_of_lone(self, classes: Array, metadata: Metadata) -> int:
        return int(classes.tolist() == [1])


def _finish_hinge(sums: Sequence[float]) -> float:
    return per_weight(*sums)


declare_loss(
    "hinge_loss",
    hinge_loss,
    "mean(max(0, 1 - margin))",
    lambda labels: summing(_Hinge(labels)),
    _finish_hinge,
    input="raw_scores",
    sampling=Sampling(partial(loss_terms, "hinge"), border_loss=1),
)


def codes_of_three_or_more(
    y_true: Any, listed: Array | None, scores: Numbers, name: str
) -> LabelCodes:
    codes = class_codes(y_true, listed, scores, name)
    require_one_column_for_two_classes(scores.shape[1], name)
    return codes


def require_one_column_for_two_classes(columns: int, name: str) -> None:
    if columns == 2:
        raise ValueError(f"{name} has two columns. For two classes, pass only the greater one's.")


def as_sklearn_does(sum_rows: Callable[..., Any], *rows: Any) -> Any:
    """For these two metrics, scikit-learn reports all-zero weights as a ZeroDivisionError."""
    try:
        return sum_rows(*rows)
    except ZeroWeightsError as error:
        raise ZeroDivisionError(error) from None
