"""What a sweep finds at one threshold."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from metricore._core.errors import check_real
from metricore._metricore.thresholds import Measure


def f_measure(beta: float) -> Measure:
    """F-beta is a harmonic mean with weights in the ratio 1 to beta squared."""
    beta = check_real("beta", beta, 0, math.inf)
    if beta > 1e100:
        return Measure("f_score", 0, 1)
    return Measure("f_score", 1, beta * beta)


class Confusion(NamedTuple):
    """The four counts at a threshold, and what follows from them.

    The counts are integers, or sums of weights. A rate whose denominator is zero is nan.

    Attributes
    ----------
    tp, fp, fn, tn : int or float
        The true positives, false positives, false negatives and true negatives.

    Examples
    --------
    >>> import metricore as mc
    >>> confusion = mc.Confusion(tp=2, fp=1, fn=2, tn=5)
    >>> confusion.recall, confusion.accuracy
    (0.5, 0.7)
    """

    tp: float
    fp: float
    fn: float
    tn: float

    @property
    def precision(self) -> float:
        """tp / (tp + fp), the positive predictive value (PPV)."""
        return Measure("precision").of(*self)

    @property
    def recall(self) -> float:
        """tp / (tp + fn), the sensitivity or true positive rate."""
        return Measure("recall").of(*self)

    @property
    def specificity(self) -> float:
        """tn / (tn + fp), the true negative rate."""
        return Measure("specificity").of(*self)

    @property
    def false_positive_rate(self) -> float:
        """fp / (tn + fp)."""
        return Measure("false_positive_rate").of(*self)

    @property
    def false_negative_rate(self) -> float:
        """fn / (tp + fn)."""
        return Measure("false_negative_rate").of(*self)

    @property
    def negative_predictive_value(self) -> float:
        """tn / (tn + fn)."""
        return Measure("negative_predictive_value").of(*self)

    @property
    def accuracy(self) -> float:
        """The share of rows that are called right."""
        return Measure("accuracy").of(*self)

    @property
    def balanced_accuracy(self) -> float:
        """The mean of recall and specificity."""
        return Measure("balanced_accuracy").of(*self)

    @property
    def youden(self) -> float:
        """Youden's J: recall + specificity - 1."""
        return Measure("youden").of(*self)

    @property
    def f1(self) -> float:
        """2 tp / (2 tp + fp + fn)."""
        return Measure("f_score").of(*self)

    @property
    def mcc(self) -> float:
        """Matthews' correlation between the truth and the call."""
        return Measure("mcc").of(*self)

    def fbeta(self, beta: float) -> float:
        """The harmonic mean of precision and recall, where recall counts ``beta`` times as much."""
        return f_measure(beta).of(*self)


class BestThreshold(NamedTuple):
    """The result of `Sweep.best_threshold`.

    Attributes
    ----------
    threshold : number
        Flag the rows with ``score >= threshold``.
    value : float
        The metric at that threshold.
    confusion : Confusion
        The counts at that threshold.
    """

    #: A score from the data, or infinity where it is best to flag nothing.
    threshold: Any
    value: float
    confusion: Confusion
