"""What a baseline holds of one variable."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from metricore._inputs.arrays import Array
from metricore._monitoring.bins import Bins, CategoryBins, NumericBins
from metricore._monitoring.columns import Values
from metricore._monitoring.tallies import Summary, tally_of


class Profile(NamedTuple):
    bins: Bins
    counts: tuple[int, ...]
    #: None for a categorical variable.
    summary: Summary | None

    @classmethod
    def fit(cls, values: Values, bins: int, *, is_categorical: bool = False) -> Profile:
        """A column with nothing but missing values is categorical: any value will be unseen."""
        filled = values.filled()
        if is_categorical or not values.are_numbers or (filled is not None and not filled.any()):
            return cls.within(CategoryBins.fit(values.distinct()), values)
        numbers = values.as_numbers("")
        return cls.within(NumericBins.fit(numbers, bins), Values(*numbers))

    @classmethod
    def within(cls, bins: Bins, values: Values) -> Profile:
        tally = tally_of(bins, values)
        return cls(bins, tuple(tally.counts[0].tolist()), tally.summary(0))

    @property
    def rows(self) -> int:
        return sum(self.counts)

    @property
    def shares(self) -> Array:
        return np.asarray(np.divide(self.counts, self.rows))

    @property
    def pooled_share(self) -> float:
        """Of the rows that have a value, those whose category is too rare for a bin of its own."""
        if not (isinstance(self.bins, CategoryBins) and self.bins.is_pooled):
            return 0
        return self.counts[-2] / sum(self.counts[:-1])

    @property
    def is_within_unit(self) -> bool:
        return self.summary is not None and self.summary.min >= 0 and self.summary.max <= 1

    @property
    def may_be_flag(self) -> bool:
        """The edges of a flag are 0, 1, and at most one between them."""
        return (
            isinstance(self.bins, NumericBins) and self.is_within_unit and len(self.bins.edges) <= 3
        )
