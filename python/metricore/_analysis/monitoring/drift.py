"""Which of a variable's PSIs are flagged."""

from __future__ import annotations

import numpy as np

from metricore._analysis.monitoring.options import MonitorOptions
from metricore._analysis.monitoring.profile import Profile
from metricore._analysis.monitoring.psi import psi_parts
from metricore._analysis.monitoring.significance import (
    LEVELS,
    Level,
    chi_square_tail,
    deviance,
    scan,
)
from metricore._core.inputs.arrays import Array


def psi_flags(
    baseline: Profile, counts: Array, options: MonitorOptions, budget: float
) -> list[Level]:
    """``counts`` has a row per period, in order, and a column per bin."""
    expected = baseline.shares

    def test(sums: Array) -> tuple[Array, Array]:
        shares = sums / sums.sum(axis=1, keepdims=True)
        indexes = psi_parts(expected, shares, options.floor).sum(axis=1)
        p_values = np.ones(len(sums))
        if (is_high := indexes >= options.psi_limits[0]).any():
            p_values[is_high] = _p_values(baseline, sums[is_high])
        return indexes, p_values

    return [LEVELS[level] for level in scan(counts, test, options.psi_limits, budget).levels]


def _p_values(baseline: Profile, counts: Array) -> Array:
    """Of the null that nothing drifted: a G-test of all bins, and one of the worst bin alone."""
    rows = counts.sum(axis=1, keepdims=True)
    share = rows / (rows + baseline.rows)
    totals = counts + np.array(baseline.counts, float)
    # The bin for unseen values is empty in the baseline by definition, and not by chance.
    if allowance := baseline.unseen_allowance:
        totals[:, -2] += np.minimum(allowance, counts[:, -2] * baseline.rows / rows[:, 0])
    # As in Williams' correction: a bin's deviance runs high where few rows are expected in it.
    fewest = np.maximum(totals * np.minimum(share, 1 - share), 1.25)
    parts = deviance(counts, totals, share) / (1 + 1 / (4 * fewest))
    bins = np.count_nonzero(totals, axis=1)
    together = chi_square_tail(parts.sum(axis=1), bins - 1)
    alone = chi_square_tail(parts.max(axis=1)) * bins
    return np.asarray(2 * np.minimum(together, alone))
