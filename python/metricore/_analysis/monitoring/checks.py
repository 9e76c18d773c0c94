"""Compares a model's periods with the baseline and with each other, for any task."""

from __future__ import annotations

import abc
import itertools
import math
from collections.abc import Callable, Sequence, Set
from typing import Any, ClassVar

import numpy as np

from metricore._analysis.monitoring.result import Finding
from metricore._analysis.monitoring.series import when
from metricore._analysis.monitoring.significance import LEVELS, Level, ScanResult, scan
from metricore._core.inputs.arrays import Array

#: The factors by which a figure must be off, for a warning and for an alert.
LIMITS = (1.25, 2.0)

#: The standard errors by which a figure must be clear of a limit to count as being on its side.
Z_SCORE = 2.6

# A decline with a Bonferroni p-value below this raises no flag, but rules out an "ok".
_BORDERLINE_P = 0.1


class PerformanceCheck(abc.ABC):
    """The findings on one score, and the flags of its figures.

    A subclass turns each period into a row of sums, which add up over a window of periods.
    """

    #: The figure that a decline flags, and its name for a reader.
    metric: ClassVar[str]
    title: ClassVar[str]

    def __init__(self, name: str, periods: list[Any], early: Set[Any], budget: float) -> None:
        self.name = name
        self.findings: list[Finding] = []
        #: By metric and period.
        self.flags: dict[tuple[str, Any], Level] = {}
        self._all_periods = periods
        #: The last periods, whose labels are still arriving.
        self._early = early
        #: Split among four tests: against the baseline, the first periods, the others, and of bias.
        self._budget = budget / 4
        self._reported: set[tuple[str, Any]] = set()

    @abc.abstractmethod
    def _decline(self, sums: Array, reference: Array) -> tuple[Array, Array]:
        """The factor by which each row of sums is worse than the reference, and its p-value."""

    @abc.abstractmethod
    def _holds(self, sums: Array, reference: Array) -> bool:
        """Whether there are enough rows to rule out a decline that matters."""

    @abc.abstractmethod
    def _describe_decline(self, before: Array, then: str, after: Array, now: str) -> str: ...

    def _check_decline(self, periods: list[Any], sums: Array, baseline: Array | None) -> None:
        def check(first: int, reference: Array, then: str) -> None:
            later = sums[first:]
            found = scan(later, lambda rows: self._decline(rows, reference), LIMITS, self._budget)
            self._report(
                self.metric,
                periods[first:],
                later,
                found,
                lambda after, now: self._describe_decline(reference, then, after, now),
            )

        if baseline is not None:
            check(0, baseline, "in the baseline")
        # A period whose labels are still arriving is tested, but never serves as the reference.
        mature = self._count_mature(periods)
        # A slow decline shows against the first quarter, long before it does against all the rest.
        if 0 < (first := math.ceil(mature / 4)) < len(periods):
            check(first, sums[:first].sum(axis=0), self._when(periods[:first]))
        if mature > 1:
            self._check_against_others(periods[:mature], sums[:mature])

    def _count_mature(self, periods: list[Any]) -> int:
        return sum(period not in self._early for period in periods)

    def _check_against_others(self, periods: list[Any], sums: Array) -> None:
        # Windows stay under half of the periods, or one good period would get all others flagged.
        total, longest = sums.sum(axis=0), (len(periods) - 1) // 2
        found = scan(
            sums, lambda rows: self._decline(rows, total - rows), LIMITS, self._budget, longest
        )
        rest = sums[~found.covered].sum(axis=0)
        self._report(
            self.metric,
            periods,
            sums,
            found,
            lambda after, now: self._describe_decline(rest, "in the other periods", after, now),
        )

    def _report(
        self,
        metric: str,
        periods: list[Any],
        sums: Array,
        found: ScanResult,
        describe: Callable[[Array, str], str],
    ) -> None:
        """Adds a finding, unless earlier ones on this metric cover all the flagged periods."""
        flagged = zip(periods, found.levels.tolist(), strict=True)
        new = {
            (metric, p): LEVELS[at] for p, at in flagged if at and (metric, p) not in self._reported
        }
        if new:
            covered = list(itertools.compress(periods, found.covered))
            self.flags |= new
            self._reported |= {(metric, period) for period in covered}
            text = describe(sums[found.covered].sum(axis=0), self._when(covered))
            self._add(LEVELS[found.levels.max()], text)

    def _conclude(
        self, periods: list[Any], sums: Array, baseline: Array | None, is_better: bool
    ) -> None:
        """An "ok" takes evidence that the model held. That no test failed is not enough."""
        if any(finding.level != "info" for finding in self.findings):
            return
        subject = f"The {self.title} of {self.name!r}"
        if not is_better:
            self._add("info", f"Too few rows have labels to tell that {self.name!r} beats chance.")
        elif baseline is None:
            self._add(
                "info",
                f"{subject} was not held against the baseline, which has none for this label. "
                "Fit the baseline on rows with these labels, and name them in y_true.",
            )
        elif self._holds(sums.sum(axis=0), baseline) and not self._is_borderline(sums, baseline):
            self._add("ok", f"{subject} kept up with the baseline's {self._when(periods)}.")
        else:
            text = f"{subject} may be worse than the baseline's: too few rows have labels to tell."
            self._add("info", text)

    @np.errstate(all="ignore")
    def _is_borderline(self, sums: Array, baseline: Array) -> bool:
        """Whether some period's decline is large enough to matter, and nearly significant."""
        factors, p_values = self._decline(sums, baseline)
        return bool(np.any((factors >= LIMITS[0]) & (p_values * len(sums) < _BORDERLINE_P)))

    def _add(self, level: Any, text: str) -> None:
        self.findings.append(Finding(level, text, self.name))

    def _when(self, periods: Sequence[Any]) -> str:
        return when(periods, self._all_periods)
