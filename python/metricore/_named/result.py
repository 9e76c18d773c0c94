"""What `evaluate` and `compare` return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from metricore._table import Table


class StudyTable(Table):
    """A row per slice, model and metric, with what a report needs to put them into words."""

    def __init__(
        self,
        columns: Mapping[str, Iterable[Any]],
        notes: Iterable[str],
        higher_is_better: Mapping[str, bool | None],
        confidence: float | None,
    ) -> None:
        super().__init__(columns, notes)
        self.higher_is_better = dict(higher_is_better)
        self.confidence = confidence

    @property
    def by(self) -> list[str]:
        return self.columns[: self.columns.index("model")]
