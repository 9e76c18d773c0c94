"""Scores in bins: how they are spread, and whether they hold as probabilities."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from metricore._core.errors import check_integer
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._metrics.probability.calibration import calibration_table
from metricore._metrics.thresholds.sweep import Sweep
from metricore._report.plot.canvas import REFERENCE, axes_for, finish, label
from metricore._report.plot.models import each_model, each_sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BINS = 10_000


def calibration(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "quantile",
    ax: Axes | None = None,
) -> Axes:
    """Plot a reliability diagram: the observed rate of positives against the mean probability.

    Each bin that has rows is a point. The legend gives the expected calibration error (ECE) over
    these bins.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        Two classes. This chart takes no `Sweep`.
    y_proba : array-like of shape (rows,) or (rows, models), a data frame, or a dict of arrays
        The probability of the positive class, for one model or several, as in `roc`.
    sample_weight, pos_label, bins, strategy
        As in `calibration_table`.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
        The Axes that it drew on.

    Examples
    --------
    >>> import metricore as mc
    >>> ax = mc.plot.calibration([0, 0, 0, 1], [0.25, 0.25, 0.75, 0.75], bins=2)
    >>> ax.lines[0].get_xydata().tolist()
    [[0.25, 0.0], [0.75, 0.5]]
    """

    def tabulate(probabilities: Any) -> Table:
        options = {"sample_weight": sample_weight, "pos_label": pos_label}
        return calibration_table(y_true, probabilities, bins=bins, strategy=strategy, **options)

    tables = each_model(y_proba, "y_proba", tabulate)
    ax = axes_for(ax)
    for name, table in tables:
        predicted, observed = table["predicted"], table["observed"]
        error = np.average(abs(predicted - observed), weights=table["weight"])
        ax.plot(predicted, observed, marker="o", label=label(name, f"ECE {error:.3g}"))
    ax.axline((0, 0), slope=1, zorder=1, **REFERENCE)  # Rare events keep a scale of their own.
    return finish(ax, "Mean predicted probability", "Observed rate of positives", "upper left")


def score_distribution(
    y_true: Any,
    y_score: Any = None,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    bins: int = 40,
    ax: Axes | None = None,
) -> Axes:
    """Plot a histogram of the scores of each class, as shares of that class.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, ax
        As in `roc`.
    bins : int
        Each model has this many bins of one width, from its lowest score to its highest. There may
        be up to 10,000.

    Returns
    -------
    matplotlib Axes
        The Axes that it drew on.

    Examples
    --------
    >>> import metricore as mc
    >>> ax = mc.plot.score_distribution([0, 0, 1, 1], [1, 3, 4, 5], bins=2)
    >>> [(steps.get_label(), steps.get_data().values.tolist()) for steps in ax.patches]
    [('positives', [0.0, 1.0]), ('negatives', [0.5, 0.5])]
    """
    bins = check_integer("bins", bins, 1, _MOST_BINS)
    found = each_sweep(y_true, y_score, sample_weight, pos_label, lambda s: _histograms(s, bins))
    ax = axes_for(ax)
    for name, (edges, positives, negatives) in found:
        filled = ax.stairs(positives, edges, fill=True, alpha=0.4, label=label(name, "positives"))
        outline = {"color": filled.get_facecolor()[:3], "linewidth": 1.5}
        ax.stairs(negatives, edges, label=label(name, "negatives"), **outline)
    return finish(ax, "Score", "Share of the class", "best")


def _histograms(sweep: Sweep, bins: int) -> tuple[Array, Array, Array]:
    lowest, highest = sweep.score_range()
    low, high = float(lowest), float(highest)
    if low == high:
        margin = max(0.5, abs(low) / 1e6)
        low, high = low - margin, high + margin
    steps = np.linspace(0, 1, bins + 1)
    edges = low * (1 - steps) + high * steps  # Their difference may overflow.
    # The outer bins are open: a float may lie on the wrong side of a large integer.
    flagged = np.array([sweep.at(cut)[:2] for cut in (-math.inf, *edges[1:-1], math.inf)], float)
    with np.errstate(invalid="ignore"):
        positives, negatives = ((flagged[:-1] - flagged[1:]) / flagged[0]).T
    return edges, positives, negatives
