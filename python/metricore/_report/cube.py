"""What the pages of `evaluate` and `compare` share: the table as a cube, and its charts."""

from __future__ import annotations

import datetime
import functools
import numbers
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from metricore._core.inputs.arrays import Array
from metricore._core.output.text import as_text
from metricore._core.table import classes_in
from metricore._engine.tables.result import EvaluationTable
from metricore._report import svg, trends
from metricore._report.markup import Html, aside, joined, left_out, shortened
from metricore._report.plot.canvas import matplotlib
from metricore._report.words import UNDEFINED, counted, metric_title, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_METRICS_IN_DETAIL = 12
_MOST_DOTS = 40
_FEWEST_SLICES_IN_A_LINE = 6


class Cube:
    """A result's columns by metric, slice and model. ``figure`` names the one that charts show."""

    def __init__(self, table: EvaluationTable, figure: str) -> None:
        self.table, self.figure = table, figure
        outputs = dict.fromkeys(zip(table._columns["metric"], classes_in(table), strict=True))
        self.metrics = [metric_title(*output) for output in outputs]
        self.higher_is_better = [table.higher_is_better[name] for name, _ in outputs]
        self.models = list(dict.fromkeys(table["model"][:: len(self.metrics)].tolist()))
        step = len(self.models) * len(self.metrics)
        keys = [_keys(table, name, step) for name in table.by]
        self.slices: list[tuple[Any, ...]] = list(zip(*keys, strict=True)) or [()]
        self._columns = {
            name: table[name].reshape(-1, len(self.models), len(self.metrics)).transpose(2, 0, 1)
            for name in table.columns[table.columns.index("model") + 1 :]
        }
        self.has_intervals = "low" in self._columns

    def __getitem__(self, column: str) -> Array:
        return self._columns[column]

    def __contains__(self, column: str) -> bool:
        return column in self._columns

    def summary(self) -> str:
        scope = f"{counted(len(self.metrics), 'metric')} of {counted(len(self.models), 'model')}"
        if not self.table.by:
            return scope
        by = " and ".join(map(shortened, self.table.by))
        return f"{scope}, in {counted(len(self.slices), 'slice')} by {by}"

    def slice_name(self, index: int) -> str:
        keys = zip(self.table.by, self.slices[index], strict=True)
        return ", ".join(f"{shortened(name)} {shortened(key_text(key))}" for name, key in keys)

    def interval(self, *at: int) -> str:
        low, high = self["low"][at], self["high"][at]
        return UNDEFINED if np.isnan(low) else f"{number(low)} to {number(high)}"

    def interval_heading(self) -> str:
        return f"{100 * (self.table.confidence or 0):.10g}% interval"

    def direction(self, metric: int) -> str:
        words = {True: "Higher is better.", False: "Lower is better.", None: ""}
        return words[self.higher_is_better[metric]]

    def undefined(self) -> Iterator[tuple[str, str]]:
        values = self[self.figure]
        if count := np.count_nonzero(np.isnan(values)):
            yield "warning", f"Undefined: {count:,} of {values.size:,} figures. The notes say why."

    def overall_charts(self) -> Iterator[Html]:
        """For a table without slices: a panel per metric."""
        metrics = range(min(len(self.metrics), MOST_METRICS_IN_DETAIL))
        shown = min(len(self.models), _MOST_DOTS)
        panels = [functools.partial(self._draw_models, metric, shown) for metric in metrics]
        yield from svg.chart_rows(
            "Each metric by model", panels, 0.7 + 0.26 * shown, has_names=True
        )
        if not svg.charts_are_missing():
            yield left_out(len(metrics), len(self.metrics), "metrics in charts")
            yield left_out(shown, len(self.models), "models in charts")

    def sliced_chart(self, metric: int) -> Html:
        models = min(len(self.models), len(svg.SERIES))
        dots, height, caption = len(self.slices) * models, 2.8, Html()
        if self._is_ordered():
            draw = self._draw_lines
        elif dots <= _MOST_DOTS:
            draw, height = self._draw_slices, 0.8 + 0.1 * len(self.slices) + 0.15 * dots
        else:
            draw = self._draw_sorted
            caption = aside("Each model's slices are sorted from the lowest figure to the highest.")
        description = f"{shortened(self.metrics[metric])} by slice"
        drawn = svg.chart(
            description, [functools.partial(draw, metric)], (svg.WIDE, height), has_names=True
        )
        return drawn and joined([drawn, caption, left_out(models, len(self.models), "models")])

    def _is_ordered(self) -> bool:
        def is_step(key: Any) -> bool:
            is_period = isinstance(key, str) and re.fullmatch(r"\d{4}-[WQ]?[\d-]+", key)
            return bool(is_period) or isinstance(key, numbers.Real | datetime.date)

        is_long = len(self.table.by) == 1 and len(self.slices) >= _FEWEST_SLICES_IN_A_LINE
        return is_long and all(is_step(key) for (key,) in self.slices)

    def _title(self, metric: int) -> str:
        title = shortened(self.metrics[metric], 24)
        return f"Difference in {title}" if self.figure == "difference" else title

    def _draw_lines(self, metric: int, ax: Axes) -> None:
        series = dict(zip(self.models, self[self.figure][metric].T, strict=True))
        trends.lines(ax, self._title(metric), [key_text(key) for (key,) in self.slices], series)
        for model in range(min(len(self.models), len(svg.SERIES)) * self.has_intervals):
            trends.band(ax, model, self["low"][metric, :, model], self["high"][metric, :, model])
        ax.set_xlabel(svg.name(self.table.by[0]))
        self._mark_zero(ax.axhline)

    def _draw_sorted(self, metric: int, ax: Axes) -> None:
        series = dict(zip(self.models, np.sort(self[self.figure][metric].T), strict=True))
        trends.lines(ax, self._title(metric), range(1, len(self.slices) + 1), series)
        ax.set_xlabel("Rank of the slice")
        self._mark_zero(ax.axhline)

    def _draw_slices(self, metric: int, ax: Axes) -> None:
        models = self.models[: len(svg.SERIES)]
        for model, name in enumerate(models):
            heights = np.arange(len(self.slices)) + (model + 1) / (len(models) + 1) - 0.5
            self._dots(ax, (metric, slice(None), model), heights, model, svg.name(name, 18))
        self._frame(ax, metric, [", ".join(map(key_text, keys)) for keys in self.slices])
        svg.legend(ax)

    def _draw_models(self, metric: int, shown: int, ax: Axes) -> None:
        self._dots(ax, (metric, 0, slice(shown)), np.arange(shown), 0, "")
        self._frame(ax, metric, self.models[:shown])

    def _dots(self, ax: Axes, at: tuple[Any, ...], heights: Array, series: int, label: str) -> None:
        style: dict[str, Any] = svg.SERIES[series] | {"linestyle": "", "markersize": 5.5}
        ax.plot(self[self.figure][at], heights, label=label, **style)
        if self.has_intervals:
            ax.hlines(heights, self["low"][at], self["high"][at], style["color"], linewidth=1.5)

    def _frame(self, ax: Axes, metric: int, names: Sequence[Any]) -> None:
        ax.set_yticks(range(len(names)), [svg.name(name, 24) for name in names])
        ax.set(ylim=(len(names) - 0.5, -0.5), title=svg.name(self._title(metric), 40))
        ax.xaxis.set_major_locator(matplotlib(".ticker").MaxNLocator(4, steps=[1, 2, 5, 10]))
        self._mark_zero(ax.axvline)

    def _mark_zero(self, draw_line: Any) -> None:
        if self.figure == "difference":
            draw_line(0, color=svg.MUTED, linewidth=0.8)


def _keys(table: EvaluationTable, name: str, step: int) -> list[Any]:
    """None has two meanings in a table, which a page tells apart."""
    keys = ["(missing)" if key is None else key for key in table[name][::step].tolist()]
    if not table.grouping_sets:
        return keys
    sets = map(table.grouping_sets.__getitem__, table["sliced_by"][::step].tolist())
    return [key if name in own else "(all)" for key, own in zip(keys, sets, strict=True)]


def key_text(key: object) -> str:
    """Keys keep every digit, so that no two slices look alike."""
    is_day = isinstance(key, datetime.datetime) and key.timetz() == datetime.time()
    return str(key).removesuffix(" 00:00:00") if is_day or isinstance(key, float) else as_text(key)
