"""The parts of a monitoring page that count rows and outcomes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.output.text import as_text
from metricore._report import svg, trends
from metricore._report.cube import key_text
from metricore._report.drift import marked
from metricore._report.history import History, TableRow
from metricore._report.markup import Html, shortened, table, tag
from metricore._report.words import decimals, number, percent, whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURES = {"roc_auc": "AUC", "gini": "Gini", "ks": "KS", "mse": "MSE"}

_LEAST_SPANS = {"AUC": 0.15, "Gini": 0.3, "KS": 0.3}
_MEANINGS = {
    "classification": "AUC, Gini and KS say how well the score separates the outcomes. Higher is "
    "better: guessing gives an AUC of 0.5 and 0 on the others, and a perfect score gives 1.",
    "regression": "MSE is the mean of the squared errors. Lower is better.",
}
_MOST_PERIODS = 36
_FURTHER_ACROSS = 6
_MOST_LIFT_BINS = 20
_HEIGHT = 2.3


class _Column(NamedTuple):
    heading: str
    #: One for each period.
    values: Array
    write: Callable[[float], str]
    flags: Sequence[str] = ()
    baseline: float = np.nan


def volumes_and_rates(history: History) -> Iterator[Html]:
    result, periods = history.result, history.periods
    calls = history.series(None, "calls")
    labelled = None if result.y_true is None else history.series(result.y_true, "labelled")
    columns = [_Column("Model calls", calls, whole)]
    if labelled is not None:
        columns += [_Column("Labelled", labelled, whole), _observed(history)]
    columns += [
        _Column(f"Rate of {shortened(flag, 30)}", history.series(flag, "rate"), percent)
        for flag in result.flags
    ]
    panels = [functools.partial(trends.volumes, periods=periods, calls=calls, labelled=labelled)]
    panels += [_panel(history, column) for column in columns[1 if labelled is None else 2 :]]
    yield from _charts(history, "Volumes and rates by period", panels[:9])
    yield _by_period(history, columns, np.arange(len(periods)))


def _observed(history: History) -> _Column:
    label = history.result.y_true
    if history.result.task == "regression":
        return _Column("Mean outcome", history.series(label, "mean"), number)
    return _Column("Response rate", history.series(label, "response_rate"), percent)


def performance(history: History, model: str) -> Iterator[Html]:
    def column(heading: str, metric: str, write: Callable[[float], str]) -> _Column:
        values, flags = history.series(model, metric), history.flags(model, metric)
        return _Column(heading, values, write, flags, history.reference(model, metric))

    measured = [
        column(name, metric, number if metric == "mse" else decimals)
        for metric, name in MEASURES.items()
        if history.has(model, metric)
    ]
    if not measured:
        return
    yield tag("p", _MEANINGS[history.result.task or ""], cls="lead")
    yield from _charts(history, "Performance by period", [_panel(history, c) for c in measured])
    labelled = history.series(history.result.y_true, "labelled")
    columns = [_Column("Labelled", labelled, whole), *measured, _observed(history)]
    columns.append(column("Mean score", "mean_prediction", number))
    yield _by_period(history, columns, np.flatnonzero(labelled > 0))
    titles = [title for title in history.further if title not in MEASURES]
    further = [column(shortened(title, 40), title, number) for title in titles]
    for first in range(0, len(further), _FURTHER_ACROSS):
        shown = further[first : first + _FURTHER_ACROSS]
        yield from _charts(
            history, "Further metrics by period", [_panel(history, c) for c in shown]
        )
        yield _by_period(history, shown, np.flatnonzero(labelled > 0))
    yield _lift(history, model)
    yield from _confusion(history, model)


def _panel(history: History, column: _Column) -> functools.partial[None]:
    return functools.partial(
        trends.lines,
        title=column.heading,
        periods=history.periods,
        series={column.heading: column.values},
        baseline=column.baseline,
        are_shares=column.write is percent,
        least_span=_LEAST_SPANS.get(column.heading, 0),
    )


def _charts(
    history: History, description: str, panels: Sequence[Callable[[Axes], None]]
) -> Iterator[Html]:
    return svg.chart_rows(description, panels if len(history.periods) > 1 else (), _HEIGHT)


def _by_period(history: History, columns: Sequence[_Column], periods: Array) -> Html:
    def line(at: int) -> list[object]:
        cells = (marked(c.write(c.values[at]), c.flags[at] if c.flags else "") for c in columns)
        return [history.periods[at], *cells]

    rows = map(line, periods[-_MOST_PERIODS:])
    header = [history.result.by, *(column.heading for column in columns)]
    return table(header, rows, count=len(periods), what="periods, the last ones")


def _total(history: History, value: float) -> str:
    """A count of rows, or a sum of weights, which may be far below 1."""
    return whole(value) if history.result.sample_weight is None else number(value)


def _lift(history: History, model: str) -> Html:
    first, last = history.well_labelled()[[0, -1]]
    tables = {
        history.periods[at]: history.rows(history.result.lift, model, at) for at in (last, first)
    }
    latest = tables[history.periods[last]]
    if not latest:
        return Html()

    def line(row: TableRow) -> list[object]:
        shares = (percent(row["rate"]), decimals(row["lift"], 2), percent(row["gain"]))
        totals = (_total(history, row[column]) for column in ("rows", "positives"))
        return [row["bin"], *totals, *shares, decimals(row["ks"])]

    size = "Rows" if history.result.sample_weight is None else "Weight"
    figures = table(
        ["Bin", size, "Positives", "Rate", "Lift", "Gain", "KS"],
        map(line, latest[:_MOST_LIFT_BINS]),
        count=len(latest),
        what="bins",
        where="the result's lift table",
    )
    bins = [row["bin"] for row in latest]
    panels = [
        functools.partial(
            trends.lines,
            title=f"{column.capitalize()} by bin",
            periods=bins,
            series={when: np.array([row[column] for row in rows]) for when, rows in tables.items()},
            are_shares=column == "gain",
        )
        for column in ("lift", "gain")
    ]
    drawn = svg.chart("Lift and gain by bin", panels, (svg.NARROW, 3.2), stacked=True)
    return tag(
        "article",
        tag("h3", f"Lift and gain in {shortened(history.periods[last])}"),
        tag(
            "p",
            "Bin 1 holds the riskiest scores. Lift is a bin's rate over the overall one, and gain "
            "is the share of all positives down to that bin.",
            cls="lead",
        ),
        tag("div", tag("div", figures), drawn, cls="beside" if drawn else ""),
    )


def _confusion(history: History, model: str) -> Iterator[Html]:
    rows = history.rows(history.result.confusion, model)
    if not rows:
        return
    counts = {
        "tp": "True positives",
        "fp": "False positives",
        "fn": "False negatives",
        "tn": "True negatives",
    }
    rates = ("precision", "recall", "accuracy")

    def line(row: TableRow) -> list[object]:
        totals = (_total(history, row[count]) for count in counts)
        return [key_text(row[history.result.by]), *totals, *(percent(row[rate]) for rate in rates)]

    yield tag("h3", f"Confusion matrix at the threshold {as_text(history.result.threshold)}")
    yield table(
        [history.result.by, *counts.values(), *map(str.capitalize, rates)],
        map(line, rows[-_MOST_PERIODS:]),
        count=len(rows),
        what="periods, the last ones",
        where="the result's confusion table",
    )
