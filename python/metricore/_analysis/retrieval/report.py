"""The rows and notes of a table of ranking measures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from metricore._core.errors import check_flag
from metricore._core.inputs.arrays import Array
from metricore._core.table import Table
from metricore._statistics.grouped.auc import AucOutcome
from metricore._statistics.grouped.measure import Outcome


class Report:
    """Collects the rows and notes of a table, of means or of each query's values."""

    def __init__(self, per_query: bool) -> None:
        self.per_query = check_flag("per_query", per_query)
        self._columns: dict[str, list[Any]] = {}
        self._subjects: dict[tuple[str, str], list[str]] = {}

    def note(self, text: str, model: str = "", metric: str = "") -> None:
        """Metrics with the same note share it."""
        self._subjects.setdefault((model, text), []).append(metric)

    def add(
        self,
        metric: str,
        outcome: Outcome | AucOutcome,
        ids: Sequence[Any],
        rows: Array,
        weights: Array | None = None,
        model: str = "",
    ) -> None:
        """``ids``, ``rows`` and ``weights`` go by query. Only `per_query` needs ``ids``."""
        for tally in outcome.tallies():
            if tally.counts[0]:
                self.note(str(tally), model, metric)
        order = sorted(range(len(ids)), key=ids.__getitem__) if self.per_query else [0]
        columns = {
            "query": [ids[at] for at in order] if self.per_query else None,
            "model": [model] * len(order) if model else None,
            "metric": [metric] * len(order),
            "value": outcome.values[order].tolist() if self.per_query else [outcome.mean],
            "rows": rows[order].tolist() if self.per_query else [int(rows.sum())],
            "weight": weights[order].tolist() if self.per_query and weights is not None else None,
        }
        for name, values in columns.items():
            if values is not None:
                self._columns.setdefault(name, []).extend(values)

    def table(self) -> Table:
        notes = [
            ": ".join(filter(None, (model, ", ".join(filter(None, metrics)), text)))
            for (model, text), metrics in self._subjects.items()
        ]
        return Table(self._columns, notes)
