"""Which page a table gets."""

from __future__ import annotations

from metricore._analysis.monitoring.result import MonitorTable
from metricore._core.table import Table
from metricore._engine.tables.result import EvaluationTable
from metricore._report.comparison import comparison_page
from metricore._report.evaluation import evaluation_page
from metricore._report.markup import is_number, left_out, table
from metricore._report.monitoring import monitoring_page
from metricore._report.page import Page
from metricore._report.words import counted

_MOST_ROWS = 5000
_MOST_COLUMNS = 100


def page_of(result: Table, title: str | None) -> str:
    if isinstance(result, MonitorTable) and len(result):
        return monitoring_page(result, title or "Model monitoring report")
    if isinstance(result, EvaluationTable) and len(result):
        if "difference" in result.columns[len(result.by) :]:
            return comparison_page(result, title or "Model comparison")
        return evaluation_page(result, title or "Model evaluation")
    return _plain_page(result, title or "Results")


def _plain_page(result: Table, title: str) -> str:
    names = result.columns[:_MOST_COLUMNS]
    columns = [result._columns[name][:_MOST_ROWS] for name in names]
    grid = table(
        names,
        zip(*columns, strict=True),
        count=len(result),
        text_columns=[at for at, values in enumerate(columns) if not any(map(is_number, values))],
        most_bytes=1_000_000,
    )
    page = Page(title, f"{counted(len(result), 'row')}.")
    page.section("Table", [grid, left_out(len(names), len(result.columns), "columns")])
    return page.finish(result.notes)
