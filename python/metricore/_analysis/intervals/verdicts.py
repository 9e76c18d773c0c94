"""From a variance, or from resampled values, to an interval and a p-value."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from metricore._analysis.stats import binomial, student
from metricore._analysis.stats.units import UnitTally
from metricore._core.inputs.arrays import Array

# A spread below this share of the values' size is rounding, and no variance.
_ROUNDING = 1e-14
_ROUNDING_OF_RESAMPLES = 1e-12

# A metric that hangs on one unit is undefined in 37% of the resamples, and on two in 14%.
_MOST_UNDEFINED = 0.25

NO_VARIANCE = "there is no variance"

# Chance alone puts this many units on one side in over 5% of all samples.
_TOO_FEW_TO_DECIDE = 5

# Resamples show only part of the bias of a distance whose true value is near 0. It is taken to be
# there once that part is a tenth of the estimate.
_HIDDEN_BIAS, _NEAR_ZERO = 3, 0.1

# Among this many units, an unseen one pulls by at least a standard error. Among more, by less.
_UNITS_OF_FULL_PULL = 5


class Verdict(NamedTuple):
    """``obstacle`` says why there is no interval. The p-value is two-sided, against zero."""

    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    obstacle: str = ""
    undefined_resamples: int = 0
    is_lopsided: bool = False
    has_few_clusters: bool = False


class Allowance(NamedTuple):
    """For what a small sample has not shown: the bootstrap's one further unit."""

    #: How far that unit can lower the estimate, and raise it.
    down: float
    up: float
    #: How often it occurs in each resample.
    counts: Array
    #: The effective number of the units that the metric rests on.
    size: float
    runs_high: bool

    def shifts(self, error: float) -> list[float]:
        """A pull that is small beside the standard error is one of many alike, and fades out."""
        faded = (p if 2 * p >= error else 2 * p * (p / error) for p in (self.down, self.up))
        return [max(pull, error * _UNITS_OF_FULL_PULL / self.size) for pull in faded]


class Question(NamedTuple):
    """A value, or a difference of two, and the independent units that it rests on."""

    estimate: float
    #: That of the values before any subtraction.
    magnitude: float
    confidence: float
    tally: UnitTally
    unit_name: str
    #: Which units there must be enough of.
    of_whom: str = ""

    def by_variance(self, variance: float, df: float) -> Verdict:
        if obstacle := self.obstacle_to(variance):
            return Verdict(obstacle=obstacle)
        if self.is_rounding(variance):
            return Verdict(obstacle=NO_VARIANCE)
        error = math.sqrt(variance)
        ends = student.interval(self.estimate, error, df, self.confidence)
        p_value = student.p_value(self.estimate / error, df)
        return self.verdict(*ends, p_value)

    def verdict(self, low: float, high: float, p_value: float = math.nan) -> Verdict:
        return Verdict(low, high, p_value, is_lopsided=self.tally.is_lopsided)

    def obstacle_to(self, variance: float) -> str:
        overflow = "its variance overflows" if math.isinf(variance) else ""
        return self._lack_of_units(math.isnan(variance)) or overflow

    def is_rounding(self, variance: float) -> bool:
        return math.sqrt(variance * self.tally.units) <= _ROUNDING * self.magnitude

    def held_to_sign_test(self, verdict: Verdict, differing: int) -> Verdict:
        """Two models that differ in just a few of the units, whichever way, may do so by chance."""
        if not 0 < differing <= min(_TOO_FEW_TO_DECIDE, self.tally.units - 1) or verdict.obstacle:
            return verdict
        verdict = verdict._replace(p_value=max(verdict.p_value, binomial.sign_test(differing, 0)))
        if verdict.p_value <= 1 - self.confidence:
            return verdict
        return verdict._replace(low=min(verdict.low, 0), high=max(verdict.high, 0))

    def by_bootstrap(self, values: Array, allowance: Allowance) -> Verdict:
        """Percentiles, moved outwards as a t interval is wider than a normal one."""
        is_defined = ~np.isnan(values)
        defined, counts = values[is_defined], allowance.counts[is_defined]
        undefined = len(values) - len(defined)
        if obstacle := self._lack_of_units(undefined > _MOST_UNDEFINED * len(values)):
            return Verdict(obstacle=obstacle, undefined_resamples=undefined)
        down, up = allowance.shifts(float(defined.std()))
        lower, upper = defined - counts * down, defined + counts * up
        spread = max(np.ptp(defined), allowance.down, allowance.up)
        if spread <= _ROUNDING_OF_RESAMPLES * self.magnitude:
            return Verdict(obstacle=NO_VARIANCE, undefined_resamples=undefined)

        # Resamples of a biased metric lie to one side of the estimate, and the truth to the other.
        bias = float(np.median(defined)) - self.estimate
        if allowance.runs_high and bias > 0:
            bias *= 1 + _HIDDEN_BIAS * bias / max(bias, _NEAR_ZERO * self.estimate)
        lower -= max(bias, 0)
        upper -= min(bias, 0)

        df = self.tally.units - 1
        stretch = math.sqrt(self.tally.units / df)
        reach = stretch * student.critical_value(self.confidence, df)
        tail = student.p_value(reach, math.inf) / 2
        verdict = self._between_tails(lower, upper, 0, tail)
        share = self._share_past_zero(lower, upper, 0)
        return verdict._replace(
            p_value=student.p_value(student.critical_value(1 - share, math.inf) / stretch, df),
            undefined_resamples=undefined,
        )

    def by_permutation(self, swapped_means: Array) -> Verdict:
        """From the mean difference over the units that each permutation swaps; nan for none.

        Swapping them lowers the overall difference just where that mean is positive. The same holds
        for any shift, so the means' percentiles are the shifts that the test does not reject.
        """
        means = swapped_means[~np.isnan(swapped_means)]
        unswapped = len(swapped_means) - len(means)
        verdict = self._between_tails(means, means, unswapped, (1 - self.confidence) / 2)
        return verdict._replace(p_value=self._share_past_zero(means, means, unswapped))

    def _lack_of_units(self, are_too_few: bool) -> str:
        if are_too_few or self.tally.units < 2:
            return f"there are too few {self.unit_name}{self.of_whom}"
        if self.tally.is_dominated:
            return f"one of the {self.unit_name} holds most of the weight"
        return ""

    def _share_past_zero(self, lower: Array, upper: Array, in_both_tails: int) -> float:
        """Twice the smaller tail, in which the observed sample counts too."""
        slack = _ROUNDING_OF_RESAMPLES * self.magnitude
        tail = min(np.count_nonzero(lower <= slack), np.count_nonzero(upper >= -slack))
        return min(1.0, 2 * (int(tail) + in_both_tails + 1) / (len(lower) + in_both_tails + 1))

    def _between_tails(
        self, lower: Array, upper: Array, in_both_tails: int, share: float
    ) -> Verdict:
        rank = math.floor(share * (len(lower) + in_both_tails + 1) + 1e-9) - in_both_tails
        if rank < 1:
            return Verdict(
                obstacle=f"there are too few resamples or {self.unit_name} for this confidence"
            )
        return self.verdict(np.sort(lower)[rank - 1], np.sort(upper)[-rank])


def holm(p_values: Array) -> Array:
    """Holm's step-down adjustment. A nan is no test, and stays."""
    flat = p_values.ravel()
    tests = np.count_nonzero(~np.isnan(flat))
    order = np.argsort(flat)[:tests]
    adjusted = np.full(flat.shape, np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(flat[order] * np.arange(tests, 0, -1)))
    return adjusted.reshape(p_values.shape)
