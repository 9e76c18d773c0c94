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
from metricore._analysis.monitoring.weights import design_effect, rows_per_weight
from metricore._core.inputs.arrays import Array


def psi_flags(
    baseline: Profile, periods: Array, options: MonitorOptions, budget: float
) -> list[Level]:
    """``periods`` has a histogram's `sums`, in order of time."""
    expected = baseline.shares

    def test(sums: Array) -> tuple[Array, Array]:
        shares = sums[:, 0] / sums[:, 0].sum(axis=1, keepdims=True)
        indexes = psi_parts(expected, shares, options.floor).sum(axis=1)
        p_values = np.ones(len(sums))
        if (is_high := indexes >= options.psi_limits[0]).any():
            p_values[is_high] = _p_values(baseline, sums[is_high])
        return indexes, p_values

    return [LEVELS[level] for level in scan(periods, test, options.psi_limits, budget).levels]


def _p_values(baseline: Profile, sums: Array) -> Array:
    """Of the null that nothing drifted: a G-test of all bins, and one of the worst bin alone."""
    counts, effects = _effective_counts(sums)
    baseline_counts, baseline_effects = _effective_counts(baseline.sums)
    effects = np.maximum(effects, baseline_effects)
    rows, baseline_rows = counts.sum(axis=1, keepdims=True), baseline_counts.sum()
    share = rows / (rows + baseline_rows)
    totals = counts + baseline_counts
    # The bin for unseen values is empty in the baseline by definition, and not by chance.
    if allowance := baseline.unseen_allowance * (baseline_rows / baseline.rows):
        totals[:, -2] += np.minimum(allowance, counts[:, -2] * baseline_rows / rows[:, 0])
    # As in Williams' correction: a bin's deviance runs high where few rows are expected in it.
    fewest = np.maximum(totals / effects * np.minimum(share, 1 - share), 1.25)
    parts = deviance(counts, totals, share) / effects / (1 + 1 / (4 * fewest))
    bins = np.count_nonzero(totals, axis=1)
    together = chi_square_tail(parts.sum(axis=1), bins - 1)
    alone = chi_square_tail(parts.max(axis=1)) * bins
    return np.asarray(2 * np.minimum(together, alone))


def _effective_counts(sums: Array) -> tuple[Array, Array]:
    """Counts that add up to Kish's size, and each bin's design effect."""
    weights, squares = sums[..., 0, :], sums[..., -1, :]
    total, all_squares = (part.sum(axis=-1, keepdims=True) for part in (weights, squares))
    counts = weights * rows_per_weight(total, all_squares)
    return counts, design_effect(weights, total, squares, all_squares)
