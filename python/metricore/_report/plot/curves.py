"""The curves that a threshold traces as it falls."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.output.text import as_text
from metricore._metrics.thresholds.sweep import Sweep
from metricore._report.plot.canvas import (
    RATE_LIMITS,
    REFERENCE,
    add_diagonal,
    axes_for,
    finish,
    label,
)
from metricore._report.plot.models import Models, each_sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FLAGGED = "Share of rows, from the highest score down"


class _Curve(NamedTuple):
    x: Array
    y: Array
    summary: str


def roc(
    y_true: Any,
    y_score: Any = None,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    max_points: int | None = 2000,
    ax: Axes | None = None,
) -> Axes:
    """Plot the ROC curve: the true against the false positive rate, with AUC in the legend.

    Parameters
    ----------
    y_true : array-like of shape (rows,), or a Sweep, or a dict or list of Sweeps
        Two classes. To sort the scores only once for several charts, pass a `Sweep` for each model,
        and leave out ``y_score``, ``sample_weight`` and ``pos_label``.
    y_score : array-like of shape (rows,) or (rows, models), a data frame, or a dict of arrays
        A frame's columns or a dict's keys name the models. Names are drawn as they are spelled,
        dollar signs and leading underscores included.
    sample_weight : array-like of shape (rows,), optional
        The weight of each row.
    pos_label : number, str or bool, optional
        The positive class; by default the higher of the two.
    max_points : int or None
        How many of the curve's true points to draw at most. With the default, a ROC curve lies
        within 0.001 of the full one. The legend's figures always come from all rows. With negative
        weights a curve turns back and cannot be thinned, so pass None.
    ax : matplotlib Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    matplotlib Axes
        The Axes that it drew on.

    Examples
    --------
    >>> import metricore as mc
    >>> ax = mc.plot.roc([0, 0, 1, 1], {"old": [1, 3, 2, 4], "new": [1, 2, 3, 4]})
    >>> ax.get_legend_handles_labels()[1]
    ['old (AUC 0.750)', 'new (AUC 1.000)']
    """

    def trace(sweep: Sweep) -> _Curve:
        fpr, tpr, _ = sweep.roc_curve(max_points)
        return _Curve(fpr, tpr, f"AUC {sweep.roc_auc():.3f}")

    ax = _draw(each_sweep(y_true, y_score, sample_weight, pos_label, trace), ax)
    add_diagonal(ax)
    return finish(ax, "False positive rate", "True positive rate", "lower right")


def precision_recall(
    y_true: Any,
    y_score: Any = None,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    max_points: int | None = 2000,
    ax: Axes | None = None,
) -> Axes:
    """Plot the precision-recall (PR) curve, with average precision in the legend.

    The curve is drawn in steps, whose area is the average precision.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, max_points, ax
        As in `roc`.

    Returns
    -------
    matplotlib Axes
        The Axes that it drew on.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.plot.precision_recall([0, 0, 1, 1], [1, 3, 2, 4]).lines[0].get_label()
    'AP 0.833'
    """

    def trace(sweep: Sweep) -> _Curve:
        precision, recall, _ = sweep.precision_recall_curve(max_points)
        return _Curve(recall, precision, f"AP {sweep.average_precision():.3f}")

    curves = each_sweep(y_true, y_score, sample_weight, pos_label, trace)
    ax = _draw(curves, ax, drawstyle="steps-post")
    for rate in {curve.y[0] for _, curve in curves}:  # Where every row is flagged.
        ax.axhline(rate, **REFERENCE)
    ax.set(xlim=RATE_LIMITS, ylim=RATE_LIMITS)
    return finish(ax, "Recall", "Precision", "best")


def gain(
    y_true: Any,
    y_score: Any = None,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    max_points: int | None = 2000,
    ax: Axes | None = None,
) -> Axes:
    """Plot cumulative gain: the share of all positives that lies in each top share of the rows.

    The legend gives the gain in the top 10%.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, max_points, ax
        As in `roc`.

    Returns
    -------
    matplotlib Axes
        The Axes that it drew on.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.plot.gain([0, 0, 1, 1], [1, 3, 2, 4]).lines[0].get_label()
    '20.0% in the top 10%'
    """

    def trace(sweep: Sweep) -> _Curve:
        fpr, tpr, _ = sweep.roc_curve(max_points)
        top = sweep.lift_table(10)["gain"][0]
        return _Curve(_share_flagged(sweep, fpr, tpr), tpr, f"{top:.1%} in the top 10%")

    ax = _draw(each_sweep(y_true, y_score, sample_weight, pos_label, trace), ax)
    add_diagonal(ax)
    return finish(ax, _FLAGGED, "Share of positives (gain)", "lower right")


def lift(
    y_true: Any,
    y_score: Any = None,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    bins: int = 100,
    ax: Axes | None = None,
) -> Axes:
    """Plot cumulative lift: the rate of positives in each top share, over the rate in all rows.

    The legend gives the lift in the top 10%.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, ax
        As in `roc`.
    bins : int
        The shares grow in this many even steps. A cut splits a tie pro rata.

    Returns
    -------
    matplotlib Axes
        The Axes that it drew on.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.plot.lift([0, 0, 1, 1], [1, 3, 2, 4], bins=2).lines[0].get_xydata().tolist()
    [[0.5, 1.0], [1.0, 1.0]]
    """

    def trace(sweep: Sweep) -> _Curve:
        gains = sweep.lift_table(bins)["gain"]
        shares = np.arange(1, bins + 1) / bins
        top = sweep.lift_table(10)["lift"][0]
        return _Curve(shares, gains / shares, f"{top:.2f} in the top 10%")

    ax = _draw(each_sweep(y_true, y_score, sample_weight, pos_label, trace), ax)
    ax.axhline(1, **REFERENCE)
    ax.set(xlim=RATE_LIMITS)
    return finish(ax, _FLAGGED, "Cumulative lift", "upper right")


def ks(
    y_true: Any,
    y_score: Any = None,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    max_points: int | None = 2000,
    ax: Axes | None = None,
) -> Axes:
    """Plot the shares of positives (solid) and negatives (dashed) in each top share of the rows.

    A bar marks their widest gap, which is the Kolmogorov-Smirnov (KS) statistic. The legend gives
    it, with its threshold.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, max_points, ax
        As in `roc`.

    Returns
    -------
    matplotlib Axes
        The Axes that it drew on.

    Examples
    --------
    >>> import metricore as mc
    >>> mc.plot.ks([1, 1, 0, 1, 0, 0, 0, 0], [9, 7, 7, 7, 4, 3, 2, 1]).lines[0].get_label()
    'KS 0.800 at score 7'
    """

    def trace(sweep: Sweep) -> tuple[Array, Array, Array, Any]:
        fpr, tpr, _ = sweep.roc_curve(max_points)
        widest = None if math.isnan(sweep.ks()) else sweep.best_threshold("ks")
        return _share_flagged(sweep, fpr, tpr), tpr, fpr, widest

    traced = each_sweep(y_true, y_score, sample_weight, pos_label, trace)
    ax = axes_for(ax)
    for name, (shares, tpr, fpr, widest) in traced:
        (line,) = ax.plot(shares, tpr, label=label(name, "KS nan"))
        ax.plot(shares, fpr, color=line.get_color(), linestyle="--")
        if widest is not None:
            threshold, value, at = widest
            line.set_label(label(name, f"KS {value:.3f} at score {as_text(threshold)}"))
            share, ends = (at.tp + at.fp) / sum(at), (1 - at.specificity, at.recall)
            ax.plot((share, share), ends, "o:", color=line.get_color(), markersize=4)
    ax.set(xlim=RATE_LIMITS, ylim=RATE_LIMITS)
    return finish(ax, _FLAGGED, "Share of positives (solid) and negatives (dashed)", "lower right")


def _draw(curves: Models, ax: Axes | None, **style: Any) -> Axes:
    ax = axes_for(ax)
    for name, curve in curves:
        ax.plot(curve.x, curve.y, label=label(name, curve.summary), **style)
    return ax


def _share_flagged(sweep: Sweep, fpr: Array, tpr: Array) -> Array:
    _, _, positives, negatives = sweep.at(math.inf)
    shares: Array = (tpr * positives + fpr * negatives) / (positives + negatives)
    return shares
