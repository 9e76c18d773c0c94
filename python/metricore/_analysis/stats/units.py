"""The independent units of an interval or a test: rows, groups or clusters."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from metricore._core.cached import cached_property
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array, raise_if_any
from metricore._core.labels import Labels, positions_in
from metricore._metricore import intervals as core


class Numbering(NamedTuple):
    """An int32 below ``size`` for each row."""

    codes: Array
    size: int

    @classmethod
    def of(cls, labels: Labels) -> Numbering:
        """Numbers the labels in sorted order, so that the order of the rows does not matter."""
        return cls(labels.codes().to_array().astype(np.int32, copy=False), len(labels.classes))


class UnitTally(NamedTuple):
    """How many units have weight, and the largest one's share of it."""

    units: int
    top_share: float

    @classmethod
    def of(cls, weights: Numbers | None, units: int) -> UnitTally:
        if weights is None:
            return cls(units, 1 / units)
        values = np.asarray(weights)
        share = float(values.max()) / (float(values.sum(dtype=np.float64)) or 1)
        return cls(int(np.count_nonzero(values)), share)

    @property
    def is_dominated(self) -> bool:
        """Whether one unit has most of the weight. The estimate follows it, hiding its noise."""
        return self.units > 1 and self.top_share > 0.5

    @property
    def is_lopsided(self) -> bool:
        return self.top_share > max(0.1, 3 / self.units)


def shares_of(weights: Numbers | None) -> Array | None:
    """Weights that add up to 1, so that their squares neither overflow nor vanish."""
    if weights is None:
        return None
    values = np.asarray(weights, np.float64)
    shares: Array = values / (values.sum() or 1)
    return shares


def effective_size(shares: Array | None, units: int) -> float:
    """Kish's effective size: how many equally weighted units give a mean of the same variance."""
    if shares is None:
        return units
    squares = float(np.square(shares).sum())
    return 1 / squares if squares else 0


class Units:
    """The rows of one slice. They depend on each other where they share an id."""

    def __init__(self, rows: int, weights: Numbers | None, ids: Any, name: str) -> None:
        self.rows, self.name = rows, name
        self._weights = weights
        self.numbering = None if ids is None else Numbering.of(Labels(ids, "cluster"))

    @cached_property
    def tally(self) -> UnitTally:
        return UnitTally.of(self._pooled(self._weights), self.rows)

    def effective_sizes(self, among: Array | None = None) -> tuple[float, float]:
        """The effective numbers of rows and units, over all rows or those marked in ``among``."""
        weights: Numbers | None = self._weights
        if among is not None and weights is not None:
            weights = among * np.asarray(weights)
        marked = self.rows if among is None else int(np.count_nonzero(among))
        rows = effective_size(shares_of(weights), marked)
        if self.numbering is None:
            return rows, rows
        pooled = self._pooled(among if weights is None else weights)
        return rows, effective_size(shares_of(pooled), 0)

    def count(self, among: Array) -> int:
        """How many units have weight in the rows that ``among`` marks."""
        if self._weights is not None:
            among = among & (np.asarray(self._weights) != 0)
        return int(np.count_nonzero(np.asarray(self._pooled(among))))

    def _pooled(self, weights: Numbers | None) -> Numbers | None:
        if self.numbering is None:
            return weights
        pooled: Array = core.pool_clusters(
            np.broadcast_to(0.0, self.rows), weights, self.numbering
        )[1]
        return pooled

    def of_groups(self, group: Any, ids: list[Any]) -> Numbering:
        """The unit that each of the groups ``ids`` lies in."""
        assert self.numbering is not None
        groups = Labels(group, "group")
        group_of_row = groups.codes().to_array()
        units = np.empty(len(groups.classes), np.int32)
        units[group_of_row] = self.numbering.codes
        if (is_astray := units[group_of_row] != self.numbering.codes).any():
            split = len(np.unique(group_of_row[is_astray]))
            raise ValueError(
                f"cluster cuts through {split:,} of {len(units):,} groups, and a group has only "
                "one value. Pass a cluster that holds whole groups, or leave it out."
            )
        places = positions_in(groups.classes, np.array(ids, groups.classes.dtype))
        return Numbering(units[places], self.numbering.size)


def require_non_negative(weights: Numbers | None) -> None:
    if weights is not None:
        advice = "Intervals and tests need weights of 0 or more."
        raise_if_any("sample_weight", np.asarray(weights) < 0, "negative", advice)
