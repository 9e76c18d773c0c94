"""The table of runs: it counts queries, and a comparison keeps each run's own value."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from metricore._analysis.retrieval.report import Report
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._engine.single import SingleMetric
from metricore._engine.tables.result import EvaluationTable
from metricore._statistics.grouped.measure import Outcome


class RunReport(Report):
    count_column = "queries"

    def add_run(
        self, model: str, outcomes: Mapping[str, Outcome], ids: Sequence[str], documents: Array
    ) -> None:
        """``ids`` and ``documents`` go by query."""
        for metric, outcome in outcomes.items():
            counts = documents if self.per_query else ~np.isnan(outcome.values)
            self.add(metric, outcome, ids, counts, model=model)

    def table(self, metrics: Mapping[str, SingleMetric] = {}) -> Table:
        """With a row for each run and metric, it gets the page of `evaluate` or `compare`."""
        plain = super().table(metrics)
        if self.per_query or len({*plain["model"]}) * len(metrics) != len(plain):
            return plain
        level = self._settings.confidence if self.has_intervals else None
        return EvaluationTable(
            plain._columns, plain.notes, metrics, level, unit=("query", "queries")
        )

    def _with_tests(self, metrics: Mapping[str, SingleMetric]) -> dict[str, Any]:
        """The baseline gets rows too. As in `compare`, low and high are the difference's."""
        tests = super()._with_tests(metrics)
        only_tests = self._settings.method == "permutation"
        own = self._with_intervals(metrics, "auto" if only_tests else self._settings.method)
        if only_tests:  # The note of the tests has the level too.
            self._subjects.pop(("", self._settings.note(is_resampled=False)), None)
        columns = {
            "model": own["model"],
            "baseline": own["model"][:1] * len(own["model"]),
            "metric": own["metric"],
            "queries": own["queries"],
            "value": own["value"],
            "value_low": own["low"],
            "value_high": own["high"],
        }
        for name in (name for name in tests if name not in columns):
            blank = "" if name == "method" else math.nan
            columns[name] = [blank] * len(metrics) + [*tests[name]]
        methods = " or ".join(dict.fromkeys(own["method"]))
        self.note(
            f"value_low and value_high bound a run's value, by the {methods} method. low and high "
            "bound its difference from the baseline."
        )
        return columns
