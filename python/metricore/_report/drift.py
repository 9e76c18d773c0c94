"""The parts of a monitoring page that show drift: the overview, and a card for each column."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._report import svg, trends
from metricore._report.history import History, TableRow
from metricore._report.markup import (
    MARKS,
    Cell,
    Html,
    cell,
    joined,
    left_out,
    shortened,
    table,
    tag,
)
from metricore._report.words import UNDEFINED, number, percent

_MOST_ROWS = 100
_MOST_BINS = 16


def overview(history: History) -> Iterator[Html]:
    count = len(history.periods)
    length = math.ceil(count / _periods_across(history))
    spans = [np.arange(first, min(first + length, count)) for first in range(0, count, length)]
    warning, alert = history.result.psi_limits
    yield tag(
        "p",
        "The population stability index (PSI) measures how far a distribution has moved from the "
        f"baseline. {MARKS['warning']} marks a warning, from {warning:g}, and {MARKS['alert']} an "
        f"alert, from {alert:g}. A PSI that chance explains has no mark, however high.",
        f" Each column has the worst PSI of up to {length:,} periods." if length > 1 else "",
        cls="lead",
    )

    def heading(span: Array) -> Html:
        first, last = (shortened(history.periods[at], 16) for at in span[[0, -1]])
        return joined([first] if len(span) == 1 else [first, Html("<br>"), f"to {last}"])

    def row(variable: str) -> list[object]:
        name = shortened(variable, 60)
        cells = [_psi_cell(history, variable, history.peak(variable, span)) for span in spans]
        return [tag("b", name) if variable in history.result.models else name, *cells]

    variables = [*history.result.models, *history.by_drift]
    rows = map(row, variables[:_MOST_ROWS])
    header = ["", *map(heading, spans)]
    yield table(header, rows, count=len(variables), what="variables", cls="overview")


def card(history: History, variable: str) -> Html:
    """The distribution in the period of the most severe PSI, beside the variable's trend."""
    period = history.peak(variable)
    when, flag = shortened(history.periods[period], 24), history.flag(variable, period)
    badge = f"{MARKS[flag or 'info']} Peak PSI {psi_text(history, variable, period)}, in {when}"
    heading = tag("h3", shortened(variable), tag("span", badge, cls=flag or "info"))
    figures = _bins(history, variable, period, when)
    trend = _trend(history, variable)
    return tag("article", heading, tag("div", figures, trend, cls="beside" if trend else ""))


def distribution_by_period(history: History, variable: str) -> Html:
    count = len(history.periods)
    periods = np.linspace(0, count - 1, min(count, _periods_across(history))).round().astype(int)
    columns = [history.rows(history.result.distributions, variable, at) for at in periods]
    bins = [rows for rows in zip(*columns, strict=True) if any(map(_is_used, rows))]

    def line(rows: tuple[TableRow, ...]) -> list[object]:
        shares = [rows[0]["baseline_share"], *(row["share"] for row in rows)]
        return [shortened(rows[0]["bin"], 60), *map(percent, shares)]

    header = ["Bin", "Baseline", *(shortened(history.periods[at], 16) for at in periods)]
    where = "the result's distributions"
    return tag(
        "article",
        tag("h3", f"Distribution of {shortened(variable)} by period"),
        table(
            header,
            map(line, bins[:_MOST_ROWS]),
            count=len(bins),
            what="bins",
            where=where,
            cls="overview",
        ),
        left_out(len(periods), count, "periods", where),
    )


def _periods_across(history: History) -> int:
    """As many as a printed page has room for: a year of months, or fewer of longer names."""
    return 12 if max(map(len, history.periods)) <= len("2025-01") else 9


def _is_used(row: TableRow) -> bool:
    return bool(row["share"] or row["baseline_share"])


def psi_text(history: History, variable: str, period: int) -> str:
    """With more digits where rounding would carry it across a limit."""
    value = history.series(variable, "psi")[period]
    if np.isnan(value):
        return UNDEFINED
    limits = np.array(history.result.psi_limits)
    places = (n for n in range(2, 8) if np.all((round(value, n) >= limits) == (value >= limits)))
    return f"{value:.{next(places, 8)}f}"


def _psi_cell(history: History, variable: str, period: int) -> Cell:
    return marked(psi_text(history, variable, period), history.flag(variable, period))


def marked(text: str, flag: str) -> Cell:
    return cell(f"{MARKS[flag]} {text}", cls=flag, title=flag) if flag else cell(text)


def _bins(history: History, variable: str, period: int, when: str) -> Html:
    every = history.rows(history.result.distributions, variable, period)
    used = list(filter(_is_used, every))
    largest = np.argsort([-row["psi"] for row in used], kind="stable")[:_MOST_BINS]
    shown = [used[at] for at in sorted(largest)]
    shares = [row[side] for row in shown for side in ("share", "baseline_share")]
    scale = 100 / (np.fmax.reduce(shares, initial=0) or 1)

    def line(row: TableRow) -> list[object]:
        sides = (("i", row["baseline_share"]), ("b", row["share"]))
        bars = (tag(kind, style=f"width:{np.nan_to_num(scale * x):.0f}%") for kind, x in sides)
        cells = [percent(row["baseline_share"]), percent(row["share"]), cell(*bars, cls="bars")]
        return [shortened(row["bin"], 60), *cells, f"{row['psi']:.3f}"]

    header = ["Bin", "□ Baseline", f"■ {when}", "", "Part of PSI"]
    rows = [*map(line, shown), *_range(history, variable, period)]
    rest = left_out(
        len(shown), len(used), "bins, those that add most", "the result's distributions"
    )
    return tag("div", table(header, rows, count=len(rows), cls="bins"), rest)


def _range(history: History, variable: str, period: int) -> Iterator[list[object]]:
    for word, metric in (("Mean", "mean"), ("Minimum", "min"), ("Maximum", "max")):
        if history.has(variable, metric):
            sides = history.reference(variable, metric), history.series(variable, metric)[period]
            yield [tag("em", word), *map(_plain_number, sides), "", ""]


def _plain_number(value: float) -> str:
    text = number(value)
    return text if "e" in text or "." not in text else text.rstrip("0").rstrip(".")


def _trend(history: History, variable: str) -> Html:
    periods, limits = history.periods, history.result.psi_limits
    if len(periods) < 2:
        return Html()

    mean, lowest, highest = (history.reference(variable, key) for key in ("mean", "min", "max"))

    def panel(title: str, metric: str) -> Callable[[Any], None]:
        return functools.partial(
            trends.lines,
            title=title,
            periods=periods,
            series={title.lower(): history.series(variable, metric)},
            baseline=history.reference(variable, metric),
            are_shares=metric == "missing_rate",
            least_span=np.fmin(abs(mean), highest - lowest) / 10,
        )

    values, flags = history.series(variable, "psi"), history.flags(variable, "psi")
    panels = [lambda ax: trends.psi(ax, periods, values, flags, limits)]
    if history.has(variable, "mean"):
        panels.append(panel("Mean", "mean"))
    if np.any(history.series(variable, "missing_rate") > 0):
        panels.append(panel("Missing", "missing_rate"))
    size = (svg.NARROW, 0.45 + 1.2 * len(panels))
    return svg.chart(f"{shortened(variable)} by period", panels, size, stacked=True)
