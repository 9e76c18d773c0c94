"""The page of `evaluate`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from metricore._engine.tables.result import EvaluationTable
from metricore._report.cube import MOST_METRICS_IN_DETAIL, Cube, key_text
from metricore._report.markup import Html, aside, joined, left_out, quoted, shortened, table, tag
from metricore._report.page import Page
from metricore._report.svg import charts_are_missing
from metricore._report.words import UNDEFINED, counted, number, whole

_MOST_SLICES = 60
_MOST_MODELS_ACROSS = 6


def evaluation_page(result: EvaluationTable, title: str) -> str:
    cube = Cube(result, "value")
    sizes = cube["rows"][0, :, 0]
    rows = counted(sizes[0] if result.grouping_sets else sizes.sum(), "row")  # The first has all.
    page = Page(title, f"{cube.summary()}, on {rows}.")
    describe = _across_slices if result.by else _overall
    detailed = range(min(len(cube.metrics), MOST_METRICS_IN_DETAIL))
    findings = [("info", text) for metric in detailed if (text := describe(cube, metric))]
    if len(cube.models) > 1:
        findings.append(("info", "A lead may be chance. To test it, compare the models."))
    page.findings([*cube.undefined(), *findings])
    if result.by:
        for metric, name in enumerate(cube.metrics):
            page.section(name, _sliced_section(cube, metric))
    else:
        has_chart = cube.has_intervals or len(cube.models) > 1
        page.section(
            "Results", [_overall_table(cube), *(cube.overall_charts() if has_chart else ())]
        )
    return page.finish(result.notes, result.methods, charts_are_missing())


def _overall(cube: Cube, metric: int) -> str:
    values, name = cube["value"][metric, 0], shortened(cube.metrics[metric])
    higher_is_better = cube.higher_is_better[metric]
    order = np.argsort(-values if higher_is_better else values, kind="stable")
    order = order[~np.isnan(values[order])]

    def stated(model: int) -> str:
        bounds = cube.interval(metric, 0, model) if cube.has_intervals else UNDEFINED
        interval = "" if bounds == UNDEFINED else f" ({cube.interval_heading()} {bounds})"
        return f"{number(values[model])} for {quoted(cube.models[model])}{interval}"

    if len(order) <= 1:
        return f"{name} is {stated(order[0])}. {cube.direction(metric)}" if len(order) else ""
    if higher_is_better is None:
        return f"{name} runs from {stated(order[0])} to {stated(order[-1])}."
    if values[order[0]] == values[order[1]]:
        return f"The best {name} is shared: {stated(order[0])} and {stated(order[1])}."
    return f"The best {name} is {stated(order[0])}. Next comes {stated(order[1])}."


def _across_slices(cube: Cube, metric: int) -> str:
    values, name = cube["value"][metric], shortened(cube.metrics[metric])
    if np.isnan(values).all():
        return ""

    def stated(flat_index: np.intp) -> str:
        at, model = divmod(int(flat_index), len(cube.models))
        whose = f"{quoted(cube.models[model])}, " if len(cube.models) > 1 else ""
        return f"{number(values[at, model])} ({whose}{cube.slice_name(at)})"

    text = f"{name} runs from {stated(np.nanargmin(values))} to {stated(np.nanargmax(values))}."
    higher_is_better = cube.higher_is_better[metric]
    if len(cube.models) == 1 or higher_is_better is None:
        return f"{text} {cube.direction(metric)}"
    merits = values if higher_is_better else -values
    is_best = merits == merits.max(axis=1, keepdims=True)
    wins = is_best[is_best.sum(axis=1) == 1].sum(axis=0)
    leaders = [model for model in np.argsort(-wins, kind="stable")[:3] if wins[model]]
    if not leaders:
        return f"{text} In no slice is one model ahead of all others."
    first, *others = ((quoted(cube.models[model]), wins[model]) for model in leaders)
    rest = "".join(f", {model} in {count:,}" for model, count in others)
    return f"{text} The best model is {first[0]} in {first[1]:,} of {len(values):,} slices{rest}."


def _overall_table(cube: Cube) -> Html:
    def row(metric: int, model: int) -> list[object]:
        at = (metric, 0, model)
        cells = [cube.metrics[metric], cube.models[model], number(cube["value"][at])]
        return [*cells, cube.interval(*at), cube["method"][at]] if cube.has_intervals else cells

    header = ["Metric", "Model", "Value"]
    header += [cube.interval_heading(), "Method"] * cube.has_intervals
    rows = (row(*at) for at in np.ndindex(len(cube.metrics), len(cube.models)))
    return table(header, rows, count=len(cube.table), text_columns=(0, 1, 4))


def _sliced_section(cube: Cube, metric: int) -> Iterator[Html]:
    if lead := cube.direction(metric):
        yield tag("p", lead, cls="lead")
    if metric < MOST_METRICS_IN_DETAIL:
        yield cube.sliced_chart(metric)
    models = range(min(len(cube.models), _MOST_MODELS_ACROSS))
    shown = np.arange(len(cube.slices))
    if len(shown) > _MOST_SLICES:
        values = cube["value"][metric, :, 0]
        order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        shown = np.union1d(order[: _MOST_SLICES // 2], order[-_MOST_SLICES // 2 :])
        yield aside(f"The slices with the lowest and highest values for {quoted(cube.models[0])}:")

    def figure(at: int, model: int) -> Html:
        value = number(cube["value"][metric, at, model])
        bounds = cube.interval(metric, at, model) if cube.has_intervals else UNDEFINED
        return joined([value] if bounds == UNDEFINED else [value, " ", tag("small", f"({bounds})")])

    rows = (
        [*map(key_text, cube.slices[at]), whole(cube["rows"][metric, at, 0])]
        + [figure(at, model) for model in models]
        for at in shown.tolist()
    )
    by = cube.table.by
    header = [*by, "Rows", *cube.models[: len(models)]]
    yield table(header, rows, count=len(cube.slices), text_columns=range(len(by)), what="slices")
    yield left_out(len(models), len(cube.models), "models")
    if cube.has_intervals:
        methods = ", ".join(map(str, dict.fromkeys(cube["method"][metric].flat)))
        yield aside(f"In brackets: the {cube.interval_heading()}. Method: {methods}.")
