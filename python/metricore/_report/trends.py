"""Charts of figures that run over periods, or over other slices with an order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._report.plot.canvas import matplotlib
from metricore._report.svg import ACCENT, LEVEL_COLOURS, MUTED, PALE, SERIES, legend, name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MARKERS = 60
_MOST_POINTS = 400
_LIMIT_STYLES = (("warning", "D", ":"), ("alert", "^", "--"))


def lines(
    ax: Axes,
    title: str,
    periods: Sequence[Any],
    series: Mapping[Any, Array],
    *,
    baseline: float = np.nan,
    are_shares: bool = False,
    least_span: float = 0,
) -> None:
    """The y axis covers at least ``least_span``, so that noise does not look like change."""
    for (label, values), style in zip(series.items(), SERIES, strict=False):
        _line(ax, values, label=name(label, 18), **style)
    if np.isfinite(baseline):
        ax.axhline(baseline, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)), label="baseline")
    _frame(ax, title, periods)
    low, high = ax.get_ylim()
    if are_shares:
        _from_zero(ax)
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    elif (margin := (least_span - (high - low)) / 2) > 0:
        ax.set_ylim(low - margin, high + margin)
    legend(ax)


def band(ax: Axes, index: int, low: Array, high: Array) -> None:
    """The intervals of the series with this index."""
    kept = np.union1d(outline(low), outline(high))
    ax.fill_between(kept, low[kept], high[kept], color=SERIES[index]["color"], alpha=0.15, lw=0)


def psi(
    ax: Axes,
    periods: Sequence[Any],
    values: Array,
    flags: Sequence[str],
    limits: tuple[float, float],
) -> None:
    _line(ax, values, **SERIES[0])
    for index, (level, marker, dash) in enumerate(_LIMIT_STYLES):
        colour, limit = LEVEL_COLOURS[level], limits[index]
        ax.axhline(limit, color=colour, linewidth=0.8, linestyle=dash, label=f"{level} {limit:g}")
        if len(values) <= _MOST_MARKERS:
            flagged = np.flatnonzero(np.array(flags) == level)
            ax.plot(flagged, values[flagged], marker, color=colour, markersize=5.5)
    _frame(ax, "PSI", periods)
    _from_zero(ax)
    legend(ax)


def volumes(ax: Axes, periods: Sequence[Any], calls: Array, labelled: Array | None) -> None:
    for label, counts, colour in (("all", calls, PALE), ("labelled", labelled, ACCENT)):
        if counts is None:
            continue
        colour = ACCENT if labelled is None else colour
        kept = outline(counts)
        if len(kept) <= _MOST_MARKERS:
            ax.bar(kept, counts, 0.7, color=colour, label=label)
        else:
            ax.fill_between(kept, counts[kept], step="mid", color=colour, lw=0, label=label)
    _frame(ax, "Model calls", periods)
    _from_zero(ax)
    legend(ax)


def outline(values: Array) -> Array:
    """The positions that keep a long series' shape: the lowest and highest of each stretch."""
    positions = np.arange(len(values))
    if len(values) <= _MOST_POINTS:
        return positions
    gaps = np.isnan(values)
    lows, highs = np.where(gaps, np.inf, values), np.where(gaps, -np.inf, values)
    stretches = np.array_split(positions, _MOST_POINTS // 2)
    extremes = [(at[lows[at].argmin()], at[highs[at].argmax()]) for at in stretches]
    return np.union1d(extremes, positions[[0, -1]])


def _line(ax: Axes, values: Array, **style: Any) -> None:
    kept = outline(values)
    is_short = len(kept) <= _MOST_MARKERS
    known = np.pad(np.isfinite(values[kept]), 1)
    # A value between two gaps has no line, and would vanish without a marker.
    is_marked = known[1:-1] & (is_short or ~(known[:-2] | known[2:]))
    style |= {"linewidth": 1.5 if is_short else 0.9, "clip_on": False, "in_layout": False}
    ax.plot(kept, values[kept], markevery=is_marked, **style)


def _frame(ax: Axes, title: str, periods: Sequence[Any]) -> None:
    longest = min(20, max(len(str(period)) for period in (periods[0], periods[-1])))
    room = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    most_ticks = max(2, int(room / (0.08 * longest + 0.2)))
    ticks = range(0, len(periods), -(-len(periods) // most_ticks))
    ax.set_xticks(ticks, [name(periods[at], 20) for at in ticks])
    ax.set_xlim(-0.6, len(periods) - 0.4)
    ax.yaxis.set_major_locator(matplotlib(".ticker").MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter("{x:,.8g}")
    ax.set_title(name(title, 40))


def _from_zero(ax: Axes) -> None:
    ax.set_ylim(0, 1.06 * ax.get_ylim()[1])
