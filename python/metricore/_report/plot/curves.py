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
    """The true against the false positive rate, with each model's AUC in the legend.

    Parameters
    ----------
    y_true : array-like of shape (rows,), or a Sweep, or a dict or list of Sweeps
        Two classes. Sweeps come with no further data.
    y_score : array-like of shape (rows,) or (rows, models), a data frame, or a dict of arrays
        A frame's columns or a dict's keys name the models.
    sample_weight : array-like of shape (rows,), optional
    pos_label : number, str or bool, optional
        The positive class; by default the higher of the two.
    max_points : int or None
        See `Sweep.roc_curve`. The legend's figures always come from all rows.
    ax : matplotlib Axes, optional
        By default that of a new figure.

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
    """Precision against recall, in steps whose area is the average precision.

    The parameters are those of `roc`.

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
    """The share of all positives that lies in each top share of the rows.

    The parameters are those of `roc`.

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
    """The rate of positives in each top share of the rows, over the rate in all of them.

    The shares grow in ``bins`` even steps, and a cut splits a tie pro rata. The other parameters
    are those of `roc`.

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
    """The shares of positives (solid) and of negatives (dashed) in each top share of the rows.

    A bar marks their widest gap, which is the KS statistic. The parameters are those of `roc`.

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
