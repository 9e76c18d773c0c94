"""From a table and the names of its columns to what is scored: the steps before any metric."""

from __future__ import annotations

import collections
import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from metricore._errors import adding_to_errors, check_choice, refuse_parameter
from metricore._inputs import Coded, as_labels, as_numbers
from metricore._inputs.arrays import Array
from metricore._named.decisions import checked_threshold
from metricore._named.entry import Column, Truth
from metricore._named.frames import Frame, is_a, missing_rows, take_rows
from metricore._named.metric import Metric, SingleMetric, as_metric
from metricore._named.panel import Planner
from metricore._named.slices import Slices, read_key
from metricore._probability.targets import checked_pos_label
from metricore._table import Table
from metricore._targets import are_discrete, describe

# Enough rows to tell scores from labels.
_SAMPLED_ROWS = 4096

_ONE_IS_POSITIVE = "None: where y_true has a column per label, 1 is positive"


class Study:
    """Metrics, models and slices, with the columns read and the missing rows dealt with.

    Attributes
    ----------
    metrics : dict
        By the name that each has in a table.
    models : dict
        For each name, a column of predictions, or a matrix with a column per class or output.
    truth : Truth
    cluster : column or None
    slices : Slices
    notes : list of str
    """

    def __init__(
        self,
        data: Any,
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
        self._pos_label = checked_pos_label(pos_label)
        self._threshold = None if threshold is None else checked_threshold(threshold)
        self.metrics = named_metrics(metrics)
        self.notes: list[str] = []

        frame, models = Frame(data), _model_columns(y_pred)
        roles = {
            "y_true": _as_list(y_true, "y_true"),
            "y_pred": [name for names in models.values() for name in names],
            "by": [] if by is None or (isinstance(by, list) and not by) else _as_list(by, "by"),
            "sample_weight": [] if sample_weight is None else [sample_weight],
            "group": [] if group is None else [group],
            "cluster": [] if cluster is None else [cluster],
        }
        found = [(n, frame.column(n, role)) for role, names in roles.items() for n in names]
        self._columns = dict(found)
        rows = self._count_rows()
        if missing == "drop":
            rows = self._drop_missing(rows)

        with _offering_to_drop():
            weights = self._read(roles["sample_weight"])
            self.truth = Truth(
                self._read(roles["y_true"]),
                None if weights is None else as_numbers(weights, "sample_weight"),
                self._read_ids(roles["group"]),
            )
            self.cluster: Column | None = self._read_ids(roles["cluster"])
            self.models: dict[Any, Column] = {model: self._read(models[model]) for model in models}
            self.slices = Slices({name: self._columns[name] for name in roles["by"]}, rows)
        if group is not None and all(metric.state != "grouped" for metric in self.metrics.values()):
            self.note("group has no effect, since none of the metrics is computed within groups.")
        self.planner = Planner(self.truth)

    def members(self, model: Any) -> list[SingleMetric]:
        """Those of all metrics in turn, with what the whole table says about the classes.

        A slice may lack a class, and must not draw conclusions of its own from that.
        """
        members = [member for metric in self.metrics.values() for member in metric.members]
        y_pred = self.models[model]
        has_one_target = self.truth.y_true.ndim == 1
        if has_one_target and y_pred.ndim == 2 and y_pred.shape[1] > 1:
            return [self._for_class_columns(member) for member in members]
        if self._threshold is not None:
            members = [
                member.with_defaults(threshold=self._threshold)
                if member.input == "labels"
                else member
                for member in members
            ]
        if not has_one_target:
            if self._pos_label not in (None, 1):
                refuse_parameter("pos_label", self._pos_label, _ONE_IS_POSITIVE)
            return members
        if self._pos_label is None:
            self.planner.require_one_positive_class(members)
        if needs_labels := [member for member in members if member.input == "labels"]:
            self._refuse_scores(needs_labels[0], y_pred)
        for member in needs_labels if self.slices.keys else ():
            if member.has_positive_class and len(self.planner.classes) > 2:
                member(self.truth.y_true, y_pred)  # It objects, though it might not on any slice.
        return [self._for_one_column(member) for member in members]

    def merge(self, member_values: Array) -> Array:
        """From the values of `members` along the last axis to those of `metrics`."""
        columns = iter(np.moveaxis(member_values, -1, 0))
        merged = [m.merge([next(columns) for _ in m.members]) for m in self.metrics.values()]
        return np.stack(merged, axis=-1)

    @contextlib.contextmanager
    def naming(self, model: Any) -> Iterator[None]:
        """Errors say which model they are about."""
        with adding_to_errors(f"This is the model {model!r}."), _offering_to_drop():
            yield

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def table(self, models: Sequence[Any], columns: Mapping[str, Any]) -> Table:
        """A row per slice, model and metric. Each column broadcasts to that shape, in that order.

        The ``by`` columns and ``model`` come first, and `metric_column` gives the metrics' names.
        """
        shape = (len(self.slices), len(models), len(self.metrics))
        if taken := [name for name in self.slices.keys if name in ("model", *columns)]:
            raise ValueError(f"by has {taken[0]!r}, which is a column of the result. Rename it.")
        every: dict[str, Any] = {
            **{name: _objects(keys)[:, None, None] for name, keys in self.slices.keys.items()},
            "model": _objects(models)[:, None],
            **columns,
        }
        return Table({n: np.broadcast_to(c, shape).ravel() for n, c in every.items()}, self.notes)

    def metric_column(self) -> Array:
        return _objects(self.metrics)

    def _count_rows(self) -> int:
        lengths = {name: len(column) for name, column in self._columns.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"The columns differ in length: {lengths}. Pass one value per row.")
        if 0 in lengths.values():
            raise ValueError("data is empty. A metric needs at least one row.")
        return max(lengths.values())

    def _drop_missing(self, rows: int) -> int:
        """From all models alike, so that they stay comparable."""
        masks = {name: missing_rows(column) for name, column in self._columns.items()}
        counts = {name: count for name, mask in masks.items() if (count := np.count_nonzero(mask))}
        if not counts:
            return rows
        kept = np.flatnonzero(~np.logical_or.reduce([masks[name] for name in counts]))
        where = ", ".join(f"{count:,} in {name!r}" for name, count in counts.items())
        if len(kept) == 0:
            raise ValueError(f"Every row has a missing value ({where}). Leave out a column.")
        self.note(f"Dropped {rows - len(kept):,} of {rows:,} rows for missing values: {where}.")
        self._columns = {name: take_rows(column, kept) for name, column in self._columns.items()}
        return len(kept)

    def _read(self, names: list[Any]) -> Any:
        columns = [as_labels(self._columns[name], f"The column {name!r}") for name in names]
        if len(columns) < 2:
            column = columns[0] if columns else None
            is_vector = isinstance(column, np.ndarray) and column.shape[1:] == (1,)
            return np.ravel(column) if is_vector else column  # type: ignore[arg-type]
        numeric = [as_numbers(c, f"The column {n!r}") for n, c in zip(names, columns, strict=True)]
        return np.stack([np.asarray(column) for column in numeric]).T

    def _read_ids(self, names: list[Any]) -> Column | None:
        return read_key(self._columns[names[0]], f"The column {names[0]!r}").ids if names else None

    def _for_class_columns(self, member: SingleMetric) -> SingleMetric:
        if member.target != "classes" or member.input == "clusters":
            return member
        classes = self.planner.classes
        self.note(f"A model's columns stand for the classes in sorted order: {describe(classes)}.")
        if member.input != "labels":
            takes_labels = "labels" in member.entry.parameters
            return member.with_defaults(labels=classes) if takes_labels else member
        if self._threshold not in (None, "argmax"):
            raise ValueError("threshold is for one column of scores, not for one per class.")
        self.note("Where a model has a column per class, the highest is its predicted label.")
        return self._for_one_column(member).with_defaults(threshold="argmax")

    def _for_one_column(self, member: SingleMetric) -> SingleMetric:
        if member.default_positive is None:
            return member
        if self._pos_label is not None:
            return member.with_defaults(pos_label=self._pos_label)
        if member.input == "labels" or member.threshold is not None or "labels" in member.options:
            return member
        low, high = self.planner.first_two.classes
        if member.default_positive == "one" or {low, high} <= {0, 1} or {low, high} <= {-1, 1}:
            return member.with_positive(1)
        if isinstance(high, str):
            is_settled = (
                member.input != "probabilities" or "pos_label" not in member.entry.parameters
            )
        else:
            is_settled = are_discrete(_objects((low, high)))
        if low == high or not is_settled:
            return member  # Its function refuses such classes, or has no value on them.
        self.note(f"The positive class is {high!r}, the higher one. Set pos_label to choose.")
        return member.with_defaults(pos_label=high)

    def _refuse_scores(self, member: SingleMetric, y_pred: Column) -> None:
        """The functions refuse fractions, but whole-number scores would pass as so many classes."""
        if isinstance(y_pred, Coded):
            return
        sample = np.asarray(y_pred)[:: max(1, len(y_pred) // _SAMPLED_ROWS)]
        seen = np.unique(sample[np.isfinite(sample)])
        has_fractions = seen.dtype.kind == "f" and (seen != np.trunc(seen)).any()
        if has_fractions or (len(seen) > 4 and len(self.planner.classes) <= 2):
            raise ValueError(
                f"{member.name} needs predicted labels, and y_pred has continuous values such as "
                f"{describe(seen[-3:])}. Pass threshold= to turn scores into labels."
            )


@contextlib.contextmanager
def _offering_to_drop() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if str(error).endswith("fill them in."):
            error.args = (f'{error} Or pass missing="drop".',)
        raise


def _objects(values: Iterable[Any]) -> Array:
    return np.fromiter(values, object)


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
