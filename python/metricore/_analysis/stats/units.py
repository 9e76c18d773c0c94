"""The independent units of an interval or a test: rows, groups or clusters."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from metricore._core.cached import cached_property
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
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
    """The weights of some units, in a form that adds up and cannot overflow."""

    #: How many have weight.
    units: int = 0
    weight: float = 0
    #: The largest one's share of the weight.
    top_share: float = 0
    #: Kish's: how many equally weighted units give a mean of the same variance.
    effective_size: float = 0

    @classmethod
    def of(cls, weights: Numbers | None, units: int) -> UnitTally:
        if weights is None:
            return cls(units, units, 1 / units, units) if units else cls()
        values = np.asarray(weights, np.float64)
        if not (total := float(values.sum())):
            return cls()
        shares = values / total
        top_share, squares = float(shares.max()), float(np.square(shares, out=shares).sum())
        return cls(int(np.count_nonzero(values)), total, top_share, 1 / squares)

    def plus(self, other: UnitTally) -> UnitTally:
        if not (self.units and other.units):
            return self if self.units else other
        weight = self.weight + other.weight
        both = [(part, part.weight / weight) for part in (self, other)]
        return UnitTally(
            self.units + other.units,
            weight,
            max(part.top_share * share for part, share in both),
            1 / sum(share**2 / part.effective_size for part, share in both),
        )

    @property
    def is_dominated(self) -> bool:
        """Whether one unit has most of the weight. The estimate follows it, hiding its noise."""
        return self.units > 1 and self.top_share > 0.5

    @property
    def is_lopsided(self) -> bool:
        return self.top_share > max(0.1, 3 / self.units)


class Size(NamedTuple):
    """Of some rows, and of the units that they are in."""

    rows: UnitTally
    units: UnitTally

    @property
    def effective(self) -> tuple[float, float]:
        return self.rows.effective_size, self.units.effective_size


class Units:
    """The rows of one slice, or of a part of it. They depend on each other where they share an id.

    A unit's count in a resample depends on its key. By default that is its place among these units,
    which will not do for a part of a slice. ``keys`` has that of each row's unit.
    """

    def __init__(
        self, rows: int, weights: Numbers | None, ids: Any, name: str, keys: Array | None = None
    ) -> None:
        self.rows, self.name = rows, name
        self._weights, self._keys = weights, keys
        self.numbering = None if ids is None else Numbering.of(Labels(ids, "cluster"))

    @cached_property
    def tally(self) -> UnitTally:
        return UnitTally.of(self._pooled(self._weights), self.rows)

    @property
    def keys_of_rows(self) -> Array | None:
        return self.numbering.codes if self._keys is None and self.numbering else self._keys

    @cached_property
    def keys(self) -> Array | None:
        """One for each unit."""
        if self._keys is None or self.numbering is None:
            return self._keys
        keys = np.empty(self.numbering.size, self._keys.dtype)
        keys[self.numbering.codes] = self._keys
        return keys

    def size(self, among: Array | None = None) -> Size:
        """Of all rows, or those marked in ``among``."""
        weights: Numbers | None = self._weights
        if among is not None and weights is not None:
            weights = among * np.asarray(weights)
        rows = UnitTally.of(weights, self.rows if among is None else int(np.count_nonzero(among)))
        if self.numbering is None:
            return Size(rows, rows)
        return Size(rows, UnitTally.of(self._pooled(among if weights is None else weights), 0))

    def size_by_class(self, labels: Labels) -> dict[Any, Size]:
        codes = labels.codes().to_array()
        return {
            label: self.size(codes == code) for code, label in enumerate(labels.classes.tolist())
        }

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
        units, cut = clusters_of_groups(Numbering.of(groups), self.numbering.codes)
        require_whole_groups(cut, len(units))
        places = positions_in(groups.classes, np.array(ids, groups.classes.dtype))
        return Numbering(units[places], self.numbering.size)


def clusters_of_groups(groups: Numbering, clusters: Array) -> tuple[Array, int]:
    """A cluster of each group, and how many groups have rows in another one too."""
    found = np.empty(groups.size, clusters.dtype)
    found[groups.codes] = clusters
    return found, len(np.unique(groups.codes[found[groups.codes] != clusters]))


def require_whole_groups(cut: int, groups: int) -> None:
    if cut:
        raise ValueError(
            f"cluster cuts through {cut:,} of {groups:,} groups, and a group has only "
            "one value. Pass a cluster that holds whole groups, or leave it out."
        )
