"""The metrics that are a weighted mean over rows or groups, and their terms."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.stats.units import Numbering, Units, UnitTally
from metricore._core.cached import cached_property
from metricore._core.columns import Truth
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._metricore import intervals as core
from metricore._metrics.declaration import Terms
from metricore._metrics.spec import MetricSpec
from metricore._statistics.grouped.means import GroupValues
from metricore._statistics.ordered.columns import SweepFormula


class Scored(NamedTuple):
    """One metric, with the input that its statistic takes."""

    spec: MetricSpec
    truth: Truth
    y_pred: Any

    @property
    def is_one_column(self) -> bool:
        return bool(self.truth.y_true.ndim == self.y_pred.ndim == 1)

    @property
    def terms(self) -> Terms | None:
        """Those of the mean over rows that the metric is, or is the root of."""
        return self.spec.terms((self.truth.y_true.ndim, self.y_pred.ndim))

    @property
    def sweep(self) -> SweepFormula | None:
        kernel = self.spec.kernel
        return kernel[1] if kernel and kernel[0] == "sweep" and self.is_one_column else None


@dataclass(frozen=True)
class Mean:
    """Terms with their weights, and the unit of each, unless each is a unit of its own."""

    terms: Array
    weights: Numbers | None
    numbering: Numbering | None = None

    def pooled(self) -> Mean:
        """With one term for each unit."""
        if self.numbering is None:
            return self
        return Mean(*core.pool_clusters(self.terms, self.weights, self.numbering))

    @cached_property
    def tally(self) -> UnitTally:
        return UnitTally.of(self.weights, len(self.terms))

    def weight_of(self, shares: Array) -> float:
        """Of the terms, each of which counts with a share of its own weight."""
        counted = shares if self.weights is None else shares * np.asarray(self.weights)
        return float(counted.sum(dtype=np.float64))

    def spread(self, baseline: Mean | None = None) -> MeanSpread:
        """Of the terms, less those of ``baseline``. It has no pulls."""
        if not self.tally.units:
            return MeanSpread()
        less = None if baseline is None else baseline.terms
        return MeanSpread(self.tally, *core.spread_of_mean(self.terms, less, self.weights))

    def spread_with_pulls(self, center: float | None) -> MeanSpread:
        """``center`` is the mean of the whole slice, if these are only some of its terms."""
        if not (spread := self.spread()).tally.units:
            return spread
        center = spread.mean if center is None else center
        if self.weights is None:
            pulls = (np.array([self.terms.min(), self.terms.max()]) - center) / len(self.terms)
        else:
            pulls = (self.terms - center) * (
                np.asarray(self.weights) / np.float64(self.tally.weight)
            )
        return spread._replace(pulls=(float(pulls.min()), float(pulls.max())))


class MeanSpread(NamedTuple):
    """How the terms of a mean spread. Those of sets of whole units add up."""

    tally: UnitTally = UnitTally()
    mean: float = 0
    #: With each unit's share of the weight: the sums of ``(share * (term - mean))^2``, and of
    #: ``share^2 * (term - mean)``, which lets the first be taken about another mean.
    squares: float = 0
    skew: float = 0
    #: How far one term at most lowers the mean, and raises it.
    pulls: tuple[float, float] = (0, 0)

    @property
    def variance(self) -> float:
        """Of the mean, with the weights taken as given."""
        units = self.tally.units
        return self.squares * units / (units - 1) if units > 1 else math.nan

    def plus(self, other: MeanSpread) -> MeanSpread:
        if not (self.tally.units and other.tally.units):
            return self if self.tally.units else other
        tally = self.tally.plus(other.tally)
        mean = self.mean + (other.mean - self.mean) * (other.tally.weight / tally.weight)
        squares, skew, pulls = 0.0, 0.0, []
        for part in (self, other):
            share, shift = part.tally.weight / tally.weight, part.mean - mean
            own_skew = part.skew + shift / part.tally.effective_size
            squares += share**2 * (part.squares + shift * (part.skew + own_skew))
            skew += share**2 * own_skew
            pulls += [share * pull for pull in part.pulls]
        return MeanSpread(tally, mean, max(squares, 0), skew, (min(pulls), max(pulls)))


def is_mean(scored: Scored) -> bool:
    if scored.spec.need.statistic.kind == "grouped":
        return True
    return scored.terms is not None and not scored.spec.declaration.sampling.is_root


def is_root(scored: Scored) -> bool:
    """Whether the metric is the square root of `mean_of`."""
    is_declared = scored.spec.declaration.sampling.is_root
    return is_declared and scored.is_one_column and scored.terms is not None


def mean_of(scored: Scored, units: Units) -> Mean:
    """For what `is_mean`, on input that the metric has accepted."""
    spec, truth, y_pred = scored
    if (terms := scored.terms) is not None:
        return Mean(terms.of(truth.y_true, y_pred), truth.sample_weight, units.numbering)
    if not units.tally.units:  # A part of a slice may have no weight.
        return Mean(np.zeros(units.rows), truth.sample_weight, units.numbering)
    summary: GroupValues = spec.need.statistic.compute(spec.need, truth, y_pred)
    (values, weights), grouping, numbering = (
        summary.per_group(),
        summary.groups.grouping,
        units.numbering,
    )
    if truth.group is not None:
        numbering = units.of_groups(truth.group, grouping.ids())
    elif not grouping.is_dense:
        numbering = None  # All rows are one group. In a matrix, each row is one.
    is_left_out = np.isnan(values)
    return Mean(np.where(is_left_out, 0, values), np.where(is_left_out, 0, weights), numbering)


def is_proportion(scored: Scored) -> bool:
    """Whether the metric is a mean of terms that are 0 or 1."""
    terms = scored.terms
    return terms.is_proportion if terms else scored.spec.declaration.sampling.is_proportion
