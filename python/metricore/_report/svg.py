"""Matplotlib figures as SVG that sits inside a page."""

from __future__ import annotations

import io
import logging  # noqa: F401
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from metricore._core import system
from metricore._core.extras import MissingExtraError
from metricore._report.markup import Html, aside, shortened, tag
from metricore._report.plot.canvas import literal, matplotlib

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, MUTED, RULE, ACCENT, PALE = "#1d2733", "#5b6775", "#e3e7ec", "#1f5a99", "#bfd2e6"
LEVEL_COLOURS = {"alert": "#a51d2d", "warning": "#b97800", "ok": "#1b6b45", "info": MUTED}
#: Each series has a marker and a dash of its own, for print in grey.
SERIES: list[dict[str, Any]] = [
    {"color": colour, "marker": marker, "linestyle": dash}
    for colour, marker, dash in (
        (ACCENT, "o", "-"),
        ("#d1701c", "s", "--"),
        ("#2a8c82", "v", "-."),
        ("#7d4fa3", "P", ":"),
        (INK, "X", (0, (6, 2))),
        ("#c2508b", "*", (0, (4, 1, 1, 1, 1, 1))),
    )
]
#: In inches: the page's whole width, and that of one of two or three columns.
WIDE, NARROW, THIRD = 10.4, 5.05, 3.5

_STYLE = {
    "svg.fonttype": "none",  # Text stays text: small, searchable, and in the reader's fonts.
    "svg.hashsalt": "metricore",  # The same table gives the same bytes.
    "font.size": 8.5,
    "text.color": INK,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.left": False,
    "lines.linewidth": 1.5,
    "lines.markersize": 3.5,
    "legend.frameon": False,
}
# Matplotlib's settings are global.
_drawing = threading.Lock()
# A fork waits for the chart, or the child would inherit this lock and matplotlib's, both held.
# Matplotlib logs, so logging is imported above: its hook, which takes a lock, then runs after ours.
system.hold_during_fork(_drawing)


def charts_are_missing() -> Html:
    """How to get them, or nothing if they can be drawn."""
    try:
        matplotlib()
    except MissingExtraError as error:
        return aside(f"This page has no charts. {error}")
    return Html()


def chart(
    description: str,
    panels: Sequence[Callable[[Axes], object]],
    size: tuple[float, float],
    *,
    stacked: bool = False,
    has_names: bool = False,
) -> Html:
    """Panels side by side, or stacked on one x axis. Without matplotlib, nothing.

    Margins are measured only for axes that have names, since that doubles the time.
    """
    if not panels or charts_are_missing():
        return Html()
    style = matplotlib(".style").context(["default", _STYLE])
    with _drawing, style, warnings.catch_warnings():
        # The browser supplies the glyphs, so those that matplotlib lacks do not matter.
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        figure = matplotlib(".figure").Figure(size)
        shape = (len(panels), 1) if stacked else (1, len(panels))
        grid = figure.subplots(*shape, sharex=stacked, squeeze=False)
        figure.subplots_adjust(**_margins(size, shape))
        for draw, ax in zip(panels, grid.flat, strict=True):
            draw(ax)
        if has_names:
            figure.tight_layout(pad=0.4, w_pad=2.5)
        figure.savefig(drawn := io.StringIO(), format="svg")
    return tag("figure", _inline(drawn.getvalue()), role="img", **{"aria-label": description})


def chart_rows(
    description: str, panels: Sequence[Callable[[Axes], object]], height: float
) -> Iterator[Html]:
    across = 2 if len(panels) == 4 else 3
    for first in range(0, len(panels), across):
        yield chart(description, panels[first : first + across], (WIDE, height))


def grid(charts: Iterable[Html], cls: str) -> Html:
    """Side by side, but one above the other on a phone, where a wide chart could not be read."""
    drawn = [*filter(None, charts)]
    return tag("div", *drawn, cls=cls) if drawn else Html()


def name(value: object, length: int = 30) -> str:
    return literal(shortened(value, length))


def legend(ax: Axes) -> None:
    """In a row of its own above the data, opposite the title."""
    count = len(ax.get_legend_handles_labels()[0])
    if count > 1:
        spacing: dict[str, Any] = {"borderpad": 0, "borderaxespad": 0.4, "columnspacing": 1.2}
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=min(count, 3), **spacing)


def _margins(size: tuple[float, float], shape: tuple[int, int]) -> dict[str, float]:
    """The outer ones are shares of the figure, and the gaps are shares of a panel."""
    (width, height), (rows, columns) = size, shape
    left, right, top, bottom = 0.7, 0.15, 0.28, 0.28
    return {
        "left": left / width,
        "right": 1 - right / width,
        "top": 1 - top / height,
        "bottom": bottom / height,
        "wspace": (left + right) / (width / columns - left - right),
        "hspace": 1.3 * top / (height / rows - 1.3 * top),
    }


def _inline(svg: str) -> Html:
    """Without what a page has no use for. Text is escaped, so it cannot pass for a tag here."""
    view_box = re.findall(r'viewBox="[^"]*"', svg)[0]
    content = svg[svg.index("</defs>") + len("</defs>") :]  # Those hold a rule for all elements.
    content = re.sub(r'<g id="[^"]*"', "<g", content)

    def compact(path: re.Match[str]) -> str:
        return re.sub(r"(\.\d\d)\d+|\s*\n", r"\1", path[0])

    content = re.sub(r"<(?:path|use) [^>]*>", compact, re.sub(r">\s*\n\s*<", "><", content))
    return Html(f"<svg {view_box}>{content}")
