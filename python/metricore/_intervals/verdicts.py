"""From a variance, or from resampled values, to an interval and a p-value."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from metricore._inputs.arrays import Array
from metricore.stats import _student
from metricore.stats._units import UnitTally

# A spread below this share of the values' size is rounding, and no variance.
_ROUNDING = 1e-14
_ROUNDING_OF_RESAMPLES = 1e-12

# A metric that hangs on one unit is undefined in 37% of the resamples, and on two in 14%.
_MOST_UNDEFINED = 0.25

_NO_VARIANCE = "there is no variance"


class Verdict(NamedTuple):
    """``obstacle`` says why there is no interval. The p-value is two-sided, against zero."""

    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    obstacle: str = ""
    undefined_resamples: int = 0
    is_lopsided: bool = False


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
        if obstacle := self._lack_of_units(math.isnan(variance)):
            return Verdict(obstacle=obstacle)
        if math.isinf(variance):
            return Verdict(obstacle="its variance overflows")
        error = math.sqrt(variance)
        if error * math.sqrt(self.tally.units) <= _ROUNDING * self.magnitude:
            return Verdict(obstacle=_NO_VARIANCE)
        ends = _student.interval(self.estimate, error, df, self.confidence)
        p_value = _student.p_value(self.estimate / error, df)
        return Verdict(*ends, p_value, is_lopsided=self.tally.is_lopsided)

    def by_bootstrap(self, values: Array) -> Verdict:
        """Percentiles, moved outwards as a t interval is wider than a normal one."""
        defined = np.sort(values[~np.isnan(values)])
        undefined = len(values) - len(defined)
        if obstacle := self._lack_of_units(undefined > _MOST_UNDEFINED * len(values)):
            return Verdict(obstacle=obstacle, undefined_resamples=undefined)
        if defined[-1] - defined[0] <= _ROUNDING_OF_RESAMPLES * self.magnitude:
            return Verdict(obstacle=_NO_VARIANCE, undefined_resamples=undefined)

        df = self.tally.units - 1
        stretch = math.sqrt(self.tally.units / df)
        reach = stretch * _student.critical_value(self.confidence, df)
        verdict = self._between_tails(defined, 0, _student.p_value(reach, math.inf) / 2)
        # Resamples of a biased metric, such as KS, lie to one side of the estimate. So the interval
        # also takes in the percentiles as they would be with their median on it.
        bias = float(np.median(defined)) - self.estimate
        share = max(self._share_past_zero(defined - shift, 0) for shift in (0, bias))
        return verdict._replace(
            low=verdict.low - max(bias, 0),
            high=verdict.high - min(bias, 0),
            p_value=_student.p_value(_student.critical_value(1 - share, math.inf) / stretch, df),
            undefined_resamples=undefined,
        )

    def by_permutation(self, swapped_means: Array) -> Verdict:
        """From the mean difference over the units that each permutation swaps; nan for none.

        Swapping them lowers the overall difference just where that mean is positive. The same holds
        for any shift, so the means' percentiles are the shifts that the test does not reject.
        """
        means = np.sort(swapped_means[~np.isnan(swapped_means)])
        unswapped = len(swapped_means) - len(means)
        verdict = self._between_tails(means, unswapped, (1 - self.confidence) / 2)
        return verdict._replace(p_value=self._share_past_zero(means, unswapped))

    def _lack_of_units(self, are_too_few: bool) -> str:
        if are_too_few or self.tally.units < 2:
            return f"there are too few {self.unit_name}{self.of_whom}"
        if self.tally.is_dominated:
            return f"one of the {self.unit_name} holds most of the weight"
        return ""

    def _share_past_zero(self, values: Array, in_both_tails: int) -> float:
        """Twice the smaller tail, in which the observed sample counts too."""
        slack = _ROUNDING_OF_RESAMPLES * self.magnitude
        tail = min(np.count_nonzero(values <= slack), np.count_nonzero(values >= -slack))
        return min(1.0, 2 * (int(tail) + in_both_tails + 1) / (len(values) + in_both_tails + 1))

    def _between_tails(self, ordered: Array, in_both_tails: int, share: float) -> Verdict:
        rank = math.floor(share * (len(ordered) + in_both_tails + 1) + 1e-9) - in_both_tails
        if rank < 1:
            return Verdict(
                obstacle=f"there are too few resamples or {self.unit_name} for this confidence"
            )
        return Verdict(ordered[rank - 1], ordered[-rank], is_lopsided=self.tally.is_lopsided)


def holm(p_values: Array) -> Array:
    """Holm's step-down adjustment. A nan is no test, and stays."""
    flat = p_values.ravel()
    tests = np.count_nonzero(~np.isnan(flat))
    order = np.argsort(flat)[:tests]
    adjusted = np.full(flat.shape, np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(flat[order] * np.arange(tests, 0, -1)))
    return adjusted.reshape(p_values.shape)
