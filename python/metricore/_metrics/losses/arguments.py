"""What the losses' arguments have in common, brought to the form that the core takes."""

from __future__ import annotations

import math
import reprlib
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from metricore._core.binary_target import BinaryTarget, BinaryTruth
from metricore._core.errors import check_choice, check_real
from metricore._core.inputs import Numbers, as_numbers, as_weights
from metricore._core.inputs.column_names import classes_in_names, names_of
from metricore._core.labels import Labels, distinct_labels, is_text
from metricore._metricore import losses as _core

if TYPE_CHECKING:
    from metricore._metricore.labels import LabelCodes

Reduction: TypeAlias = Literal["mean", "sum", "none"]

#: A float, or an array where the reduction is "none".
Loss: TypeAlias = Any

#: The weights and the reduction.
Reducing: TypeAlias = "tuple[Numbers | None, Reduction]"

_LARGEST_GAMMA = 100


def request(sample_weight: Any, reduction: Reduction) -> Reducing:
    check_choice("reduction", reduction, ("mean", "sum", "none"))
    return as_weights(sample_weight), reduction


def check_gamma(gamma: float) -> float:
    return check_real("gamma", gamma, 0, _LARGEST_GAMMA)


class Formula(NamedTuple):
    """A loss of the margin ``y * score``, as the core knows it."""

    kind: str
    parameter: float = 0.0
    alpha: float | None = None

    @classmethod
    def ramp(cls, cut: float = -1.0) -> Formula:
        return cls("ramp", check_real("cut", cut, -math.inf, 1, "()"))

    @classmethod
    def focal(cls, gamma: float = 2.0, alpha: float | None = None) -> Formula:
        share = None if alpha is None else check_real("alpha", alpha, 0, 1)
        return cls("focal", check_gamma(gamma), share)

    def loss(
        self, target: BinaryTarget, y_score: Any, sample_weight: Any, reduction: Reduction
    ) -> Loss:
        scores = as_numbers(y_score, "y_score")
        return _core.margin_loss(self, target, scores, request(sample_weight, reduction))[0]


PERCEPTRON = Formula("perceptron")
HINGE = Formula("hinge")
EXPONENTIAL = Formula("exponential")
LOGISTIC = Formula("focal", 0.0)


def signs(y_true: Any, labels: Any = None) -> BinaryTarget:
    """-1 and 1, 0 and 1, or ``labels``: the negative class and then the positive one."""
    found = BinaryTruth(y_true)
    if labels is not None:
        return found.by_order(distinct_labels(labels), "The prediction")
    if found.classes not in ([0, 1], [-1, 1], [1], [0], [-1]):
        raise ValueError(
            f"y_true includes {reprlib.repr(found.classes)}. Pass -1 and 1, or 0 and 1, as from "
            "y_true == the positive class."
        )
    return found.with_positive(1)


def as_matrix(values: Any, name: str, least_columns: int, layout: str) -> Numbers:
    matrix = as_numbers(values, name)
    if matrix.ndim != 2 or matrix.shape[1] < least_columns:
        raise ValueError(f"{name} has shape {matrix.shape}. Pass a matrix with {layout}.")
    return matrix


def class_positions(
    y_true: Any, labels: Any, classes: int, name: str, given: Any = None
) -> LabelCodes:
    """For each row, which of the ``classes`` columns or rows of ``name`` belongs to its class.

    Numbers are never matched by their order: a batch that lacks a class would shift the others.
    ``given`` is the user's matrix, whose columns may be named after the classes.
    """
    target = Labels(y_true, "y_true").require_classes()
    if labels is None and (names := names_of(given)):
        labels = classes_in_names(names, target.classes.tolist()) or None
    if labels is not None:
        listed = distinct_labels(labels)
        if len(listed) != classes:
            raise ValueError(
                f"{name} is for {classes} classes, but labels lists {len(listed)}. List each of "
                "them, in order."
            )
        return target.codes(listed)
    if is_text(target.classes):
        if len(target.classes) != classes:
            raise ValueError(
                f"{name} is for {classes} classes, but y_true holds {len(target.classes)}. List "
                "the classes in labels, in order."
            )
        return target.codes()
    numbers = np.arange(classes)
    advice = f"Number the classes of {name} from 0 to {classes - 1}, or list them in labels."
    target.require_within(numbers, advice)
    return target.codes(numbers)
