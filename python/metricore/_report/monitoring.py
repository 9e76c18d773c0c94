"""The page of `monitor`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from metricore._analysis.monitoring.result import MonitorTable
from metricore._report import drift
from metricore._report.history import History
from metricore._report.markup import Html, joined, left_out, shortened, table, tag
from metricore._report.page import Page
from metricore._report.performance import MEASURES, performance, volumes_and_rates
from metricore._report.svg import charts_are_missing
from metricore._report.words import counted, number, whole

_MOST_MODELS = 6
_MOST_CARDS = 24


def monitoring_page(result: MonitorTable, title: str) -> str:
    history = History(result)
    page = Page(title, _summary(history))
    page.findings([(found.level, found.text) for found in result.findings], _headlines(history))
    page.section("Drift from the baseline", drift.overview(history))
    models, variables = result.models[:_MOST_MODELS], history.by_drift[:_MOST_CARDS]
    page.section("Scores", _scores(history, models))
    page.section("Volumes and rates", volumes_and_rates(history))
    for model in models:
        page.section(f"Performance of {model}", performance(history, model))
    page.section(
        "Variables",
        [
            *(drift.card(history, variable) for variable in variables),
            left_out(len(variables), len(result.variables), "variables, those that drifted most"),
        ],
    )
    return page.finish(result.notes, result.methods, _bins(result), charts_are_missing())


def _scores(history: History, models: list[str]) -> Iterator[Html]:
    for model in models:
        if history.has(model, "psi"):
            yield drift.card(history, model)
            yield drift.distribution_by_period(history, model)
    yield left_out(len(models), len(history.result.models), "scores in detail")


def _summary(history: History) -> str:
    result, periods = history.result, history.periods
    span = " to ".join(dict.fromkeys(map(shortened, (periods[0], periods[-1]))))
    watched = ", ".join(map(shortened, result.models[:_MOST_MODELS]))
    if result.variables:
        watched += f" and {counted(len(result.variables), 'variable')}"
    text = f"Watching {watched}, over {counted(len(periods), 'period')}: {span}."
    if result.sample_weight is None:
        return text
    return f"{text} Rows are weighted by {shortened(result.sample_weight)}."


def _headlines(history: History) -> Iterator[tuple[str, str]]:
    result, last = history.result, len(history.periods) - 1
    when = shortened(history.periods[last], 24)
    yield whole(np.nansum(history.series(None, "calls"))), "model calls"
    if result.variables:
        flagged = sum(bool(history.flag(variable, last)) for variable in result.variables)
        yield f"{flagged:,} of {len(result.variables):,}", f"variables flagged in {when}"
    for model in result.models[:1]:
        name = shortened(model, 40)
        yield drift.psi_text(history, model, last), f"PSI of {name} in {when}"
        metric = "mse" if result.task == "regression" else "roc_auc"
        if history.has(model, metric):
            period = history.well_labelled()[-1]
            what = f"{MEASURES[metric]} of {name} in {shortened(history.periods[period], 24)}"
            yield number(history.series(model, metric)[period], 3), what


def _bins(result: MonitorTable) -> Html:
    rows = ([row["variable"], row["kind"], joined([row["bins"]])] for row in result.bins.to_dicts())
    edges = table(
        ["Column", "Kind", "Edges or categories"],
        rows,
        count=len(result.bins),
        text_columns=range(3),
        what="columns",
        where="the baseline's file",
    )
    return joined([tag("h3", "Bins"), edges])
