"""The finishing steps of the scores that are made of entropies.

Each labeling's entropy is the mutual information plus a conditional entropy. The core gives those
parts separately, and the formulas here add them where the textbook's would subtract. So no digits
are lost, and perfect agreement and independence give exactly 1 and 0.
"""

from __future__ import annotations

import math
from typing import NamedTuple

AVERAGE_METHODS = ("min", "geometric", "arithmetic", "max")


class Entropies(NamedTuple):
    mutual: float
    true_given_pred: float
    pred_given_true: float

    @property
    def is_perfect_match(self) -> bool:
        return self.true_given_pred == self.pred_given_true == 0

    def beyond_mutual(self, average_method: str) -> float:
        """The average of the two labelings' entropies, less the mutual information."""
        mutual, first, second = self
        if average_method == "arithmetic":
            return (first + second) / 2
        if average_method == "geometric":
            mean = math.sqrt((mutual + first) * (mutual + second))
            return (mutual * (first + second) + first * second) / (mean + mutual)
        return min(first, second) if average_method == "min" else max(first, second)

    def homogeneity_completeness_v_measure(self, beta: float) -> tuple[float, float, float]:
        mutual, true_given_pred, pred_given_true = self
        homogeneity = mutual / (mutual + true_given_pred) if true_given_pred else 1.0
        completeness = mutual / (mutual + pred_given_true) if pred_given_true else 1.0
        if beta == 0:
            return homogeneity, completeness, homogeneity
        product = homogeneity * completeness
        v_measure = (1 + beta) * product / (beta * homogeneity + completeness) if product else 0.0
        return homogeneity, completeness, v_measure

    def normalized(self, average_method: str) -> float:
        if self.is_perfect_match:
            return 1.0
        if self.mutual == 0:
            return 0.0
        return self.mutual / (self.mutual + self.beyond_mutual(average_method))

    def adjusted(self, expected: Entropies, average_method: str) -> float:
        if self.is_perfect_match:
            return 1.0
        if expected.mutual == 0:  # One labeling has a single group.
            return 0.0
        room = expected.beyond_mutual(average_method)
        if room == 0:  # Every order of the rows reaches the maximum, this one included.
            return 1.0
        # The mutual information gains over chance exactly what each conditional entropy loses. So
        # take the difference from the smallest of the three, which has the least rounding error.
        part = expected.index(min(expected))
        gain = self.mutual - expected.mutual if part == 0 else expected[part] - self[part]
        return min(gain / room, 1.0)
