"""The metrics that are a weighted mean over rows or groups, and their terms."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.stats.units import Numbering, Units, UnitTally, effective_size, shares_of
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
    def shares(self) -> Array | None:
        return shares_of(self.weights)

    def of(self, terms: Array) -> float:
        """The mean of other terms, with the same weights."""
        return float(terms.mean() if self.shares is None else (terms * self.shares).sum())

    @cached_property
    def value(self) -> float:
        return self.of(self.terms)

    @cached_property
    def effective_size(self) -> float:
        return effective_size(self.shares, len(self.terms))

    def extreme_pulls(self) -> tuple[float, float]:
        """How far one term at most lowers the mean, and raises it."""
        if self.shares is None:
            pulls = (np.array([self.terms.min(), self.terms.max()]) - self.value) / len(self.terms)
        else:
            pulls = (self.terms - self.value) * self.shares
        return float(pulls.min()), float(pulls.max())

    @property
    def tally(self) -> UnitTally:
        return UnitTally.of(self.weights, len(self.terms))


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
