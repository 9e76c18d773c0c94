"""What is asked of a table, checked before any row is read, and the rows that this selects."""

from __future__ import annotations

import collections
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from metricore._errors import check_choice, refuse_parameter
from metricore._inputs.arrays import Array
from metricore._named.decisions import checked_threshold
from metricore._named.metric import Metric, SingleMetric, as_metric
from metricore._probability.targets import checked_pos_label
from metricore._study.frames import Frame, is_a, missing_rows, take_rows


class Census(NamedTuple):
    """How many rows there were, how many are left, and the missing values of each column."""

    rows: int = 0
    kept: int = 0
    missing: Mapping[Any, int] = {}

    def plus(self, other: Census) -> Census:
        names = {**self.missing, **other.missing}
        missing = {name: self.missing.get(name, 0) + other.missing.get(name, 0) for name in names}
        return Census(self.rows + other.rows, self.kept + other.kept, missing)

    def notes(self) -> list[str]:
        """It refuses a table that has no row left."""
        if self.rows == 0:
            raise ValueError("data is empty. A metric needs at least one row.")
        where = ", ".join(f"{count:,} in {name!r}" for name, count in self.missing.items() if count)
        if self.kept == 0:
            raise ValueError(f"Every row has a missing value ({where}). Leave out a column.")
        dropped = f"Dropped {self.rows - self.kept:,} of {self.rows:,} rows for missing values"
        return [f"{dropped}: {where}."] if where else []


class Selection(NamedTuple):
    """The columns that are used, each in its own library's type, without the dropped rows."""

    columns: dict[Any, Any]
    census: Census
    #: The numbers of the rows that are left, if any were dropped.
    kept: Array | None = None


class Request:
    """The arguments of `evaluate` that say what to compute.

    Attributes
    ----------
    metrics : dict
        By the name that each has in a table.
    members : list of SingleMetric
        Those of all metrics in turn.
    models : dict
        The names of each model's columns.
    roles : dict
        The names of the columns in each role, such as "y_true".
    names : list
        Those of all roles, each once.
    """

    def __init__(
        self,
        metrics: Any,
        *,
        y_true: Any,
        y_pred: Any,
        sample_weight: Any = None,
        group: Any = None,
        by: Any = None,
        cluster: Any = None,
        pos_label: Any = None,
        threshold: Any = None,
        missing: str = "raise",
    ) -> None:
        check_choice("missing", missing, ("raise", "drop"))
        self.drops_missing = missing == "drop"
        self.pos_label = checked_pos_label(pos_label)
        self.threshold = None if threshold is None else checked_threshold(threshold)
        self.metrics = named_metrics(metrics)
        self.members = [member for metric in self.metrics.values() for member in metric.members]
        self.models = _model_columns(y_pred)
        self.roles = {
            "y_true": _as_list(y_true, "y_true"),
            "y_pred": [name for names in self.models.values() for name in names],
            "by": [] if by is None or (isinstance(by, list) and not by) else _as_list(by, "by"),
            "sample_weight": [] if sample_weight is None else [sample_weight],
            "group": [] if group is None else [group],
            "cluster": [] if cluster is None else [cluster],
        }

    @property
    def names(self) -> list[Any]:
        return [*dict.fromkeys(name for names in self.roles.values() for name in names)]

    def columns_of(self, data: Any) -> dict[Any, Any]:
        frame, roles = Frame(data), self.roles.items()
        found = [(name, frame.column(name, role)) for role, names in roles for name in names]
        return dict(found)  # Only now is each name known to be hashable.

    def select(self, data: Any) -> Selection:
        """Missing rows are dropped for all models alike, so that those stay comparable."""
        columns = self.columns_of(data)
        lengths = {name: len(column) for name, column in columns.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"The columns differ in length: {lengths}. Pass one value per row.")
        rows = max(lengths.values())
        if not (self.drops_missing and rows):
            return Selection(columns, Census(rows, rows))
        masks = {name: missing_rows(column) for name, column in columns.items()}
        counts = {name: int(np.count_nonzero(mask)) for name, mask in masks.items()}
        if not any(counts.values()):
            return Selection(columns, Census(rows, rows, counts))
        kept = np.flatnonzero(~np.logical_or.reduce([masks[n] for n in counts if counts[n]]))
        columns = {name: take_rows(column, kept) for name, column in columns.items()}
        return Selection(columns, Census(rows, len(kept), counts), kept)


def _as_list(given: Any, role: str) -> list[Any]:
    is_several = isinstance(given, list | tuple) or is_a(given, "pandas", "Index")
    names = list(given) if is_several else [given]
    if not names:
        refuse_parameter(role, given, "at least one")
    return names


def _model_columns(y_pred: Any) -> dict[Any, list[Any]]:
    if isinstance(y_pred, Mapping):
        return {name: _as_list(y_pred[name], "y_pred") for name in _as_list([*y_pred], "y_pred")}
    models = [_as_list(model, "y_pred") for model in _as_list(y_pred, "y_pred")]
    names = [
        m[0] if len(m) == 1 and isinstance(m[0], str | int) else ",".join(map(str, m))
        for m in models
    ]
    _require_distinct(names, "y_pred")
    return dict(zip(names, models, strict=True))


def named_metrics(given: Any) -> dict[str, Metric]:
    if isinstance(given, Mapping):
        return {name: as_metric(given[name]) for name in _as_list([*given], "metrics")}
    metrics = [as_metric(metric) for metric in _as_list(given, "metrics")]
    uses = collections.Counter(metric.name for metric in metrics)
    names = [
        m.label if uses[m.name] > 1 and isinstance(m, SingleMetric) else m.name for m in metrics
    ]
    _require_distinct(names, "metrics")
    return dict(zip(names, metrics, strict=True))


def _require_distinct(names: list[Any], role: str) -> None:
    name, uses = collections.Counter(names).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"{role} has {name!r} {uses} times. List each once.")
