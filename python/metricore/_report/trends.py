"""Charts of figures that run over periods, or over other slices with an order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._inputs.arrays import Array
from metricore._plot.canvas import matplotlib
from metricore._report.svg import ACCENT, LEVEL_COLOURS, MUTED, PALE, SERIES, legend, name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MARKERS = 60
_MOST_POINTS = 400
_LEVEL_MARKERS = {"warning": "D", "alert": "^"}


def lines(
    ax: Axes,
    title: str,
    periods: Sequence[Any],
    series: Mapping[Any, Array],
    *,
    baseline: float = np.nan,
    are_shares: bool = False,
) -> None:
    for (label, values), style in zip(series.items(), SERIES, strict=False):
        kept = outline(values)
        known = np.pad(np.isfinite(values[kept]), 1)
        # A value between two gaps has no line, and would vanish without a marker.
        is_marked = known[1:-1] & (len(kept) <= _MOST_MARKERS or ~(known[:-2] | known[2:]))
        width = 1.5 if len(kept) <= _MOST_MARKERS else 0.9
        ax.plot(kept, values[kept], label=name(label, 18), markevery=is_marked, lw=width, **style)
    if np.isfinite(baseline):
        ax.axhline(baseline, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)), label="baseline")
    _frame(ax, title, periods)
    if are_shares:
        _from_zero(ax)
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    legend(ax)


def band(ax: Axes, index: int, low: Array, high: Array) -> None:
    """The intervals of the series with this index."""
    kept = np.union1d(outline(low), outline(high))
    ax.fill_between(kept, low[kept], high[kept], color=SERIES[index]["color"], alpha=0.15, lw=0)


def psi(ax: Axes, periods: Sequence[Any], values: Array, limits: tuple[float, float]) -> None:
    lines(ax, "PSI", periods, {"PSI": values})
    for level, low, high in zip(_LEVEL_MARKERS, limits, (limits[1], np.inf), strict=True):
        colour = LEVEL_COLOURS[level]
        ax.axhline(low, color=colour, linewidth=0.8, linestyle=":" if high < np.inf else "--")
        flagged = np.flatnonzero((low <= values) & (values < high))[: _MOST_MARKERS + 1]
        flagged = flagged[: 0 if len(values) > _MOST_MARKERS else None]
        style: dict[str, Any] = {"color": colour, "markersize": 5.5, "linestyle": ""}
        ax.plot(flagged, values[flagged], _LEVEL_MARKERS[level], **style)
        ax.lines[-2].set_label(f"{level} {low:g}")
    ax.lines[0].set_label("_")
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
    ax.yaxis.set_major_formatter("{x:,.10g}")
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


def _frame(ax: Axes, title: str, periods: Sequence[Any]) -> None:
    longest = min(20, max(len(str(period)) for period in (periods[0], periods[-1])))
    room = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    most_ticks = max(2, int(room / (0.08 * longest + 0.2)))
    ticks = range(0, len(periods), -(-len(periods) // most_ticks))
    ax.set_xticks(ticks, [name(periods[at], 20) for at in ticks])
    ax.set_xlim(-0.6, len(periods) - 0.4)
    ax.yaxis.set_major_locator(matplotlib(".ticker").MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    ax.set_title(name(title, 40))


def _from_zero(ax: Axes) -> None:
    ax.set_ylim(0, 1.06 * ax.get_ylim()[1])
