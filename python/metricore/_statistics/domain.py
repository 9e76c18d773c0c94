"""The rows that a state is sure to take, so that they can wait in a buffer once they are checked.

A domain may leave out valid rows, which then go to the state at once. It must never hold rows that
would raise or add a warning, however they are cut into batches.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

# No difference of such values overflows, nor its square, nor a sum of their weighted squares.
_LARGE = 1e75
#: Up to here, the core's check tells whole numbers from each other and from fractions.
LARGEST_WHOLE = 2.0**51


class Allowed(NamedTuple):
    """Those of one column, from ``low`` to ``high``."""

    low: float = -_LARGE
    high: float = _LARGE
    is_whole: bool = False
    #: None stands for any.
    classes: frozenset[Any] | None = None
    #: Whether each row of a matrix adds up to 1.
    is_normalized: bool = False

    @classmethod
    def among(cls, classes: Iterable[Any]) -> Allowed:
        return cls(-LARGEST_WHOLE, LARGEST_WHOLE, classes=frozenset(classes))

    def __and__(self, other: Allowed) -> Allowed:
        ours, theirs = self.classes, other.classes
        return Allowed(
            max(self.low, other.low),
            min(self.high, other.high),
            self.is_whole or other.is_whole,
            theirs if ours is None else ours if theirs is None else ours & theirs,
            self.is_normalized or other.is_normalized,
        )

    def without(self, value: int) -> Allowed:
        """A range loses all that lies beyond ``value``, seen from 1."""
        if self.classes is not None:
            return self._replace(classes=self.classes - {value})
        if value <= 0:
            return self._replace(low=max(self.low, math.nextafter(value, 1)))
        return self._replace(high=min(self.high, math.nextafter(value, 0)))

    def has(self, value: Any) -> bool:
        is_listed = self.classes is None or value in self.classes
        return self.low <= value <= self.high and is_listed and not (self.is_whole and value % 1)


NON_NEGATIVE = Allowed(0)
POSITIVE = Allowed(math.ulp(0))
PROBABILITIES = Allowed(0, 1, is_normalized=True)
WHOLE = Allowed(-LARGEST_WHOLE, LARGEST_WHOLE, is_whole=True)
MARKS = Allowed.among((0, 1))


class Domain(NamedTuple):
    y_true: Allowed = Allowed()
    y_pred: Allowed = Allowed()
    #: None if the state vouches for no weighted rows.
    sample_weight: Allowed | None = NON_NEGATIVE

    def __and__(self, other: Domain) -> Domain:
        ours, theirs = self.sample_weight, other.sample_weight
        weights = None if ours is None or theirs is None else ours & theirs
        return Domain(self.y_true & other.y_true, self.y_pred & other.y_pred, weights)


def classes_of_columns(known: Iterable[Any], columns: int, labels: Any) -> Allowed:
    """The known classes. While those are column numbers, any other number has a column too."""
    numbers = Allowed(0, columns - 1, is_whole=True)
    is_numbered = columns > 2 and labels is None and all(map(numbers.has, known))
    return numbers if is_numbered else Allowed.among(known)


def regression_domain(loss: str, power: float) -> Domain:
    """That of one of the core's row losses."""
    if loss == "squared_log":
        values = Allowed(math.nextafter(-1, 0))
        return Domain(values, values)
    if loss != "tweedie" or power == 0:
        return Domain()
    return Domain(POSITIVE if power >= 2 else NON_NEGATIVE if power >= 1 else Allowed(), POSITIVE)
