"""From a table and the names of its columns to what is scored: the steps before any metric."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from metricore._errors import adding_to_errors, refuse_parameter
from metricore._inputs import Coded, as_labels, as_numbers, as_weights
from metricore._inputs.arrays import Array
from metricore._named.entry import Column, Truth
from metricore._named.metric import SingleMetric
from metricore._named.panel import Planner
from metricore._study.request import Request, Selection
from metricore._study.result import StudyTable
from metricore._study.slices import Slices, read_key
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
    confidence : float or None
        That of the intervals, once they are found.
    """

    def __init__(
        self,
        request: Request,
        truth: Truth,
        models: dict[Any, Column],
        slices: Slices,
        cluster: Column | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self.request, self.metrics, self.notes = request, request.metrics, list(notes)
        self.truth, self.models, self.slices, self.cluster = truth, models, slices, cluster
        self.confidence: float | None = None
        if request.roles["group"] and all(m.state != "grouped" for m in self.metrics.values()):
            self.note("group has no effect, since none of the metrics is computed within groups.")
        self.planner = Planner(truth)

    def members(self, model: Any) -> list[SingleMetric]:
        """Those of all metrics in turn, with what the whole table says about the classes.

        A slice may lack a class, and must not draw conclusions of its own from that.
        """
        members = self.request.members
        y_pred = self.models[model]
        has_one_target = self.truth.y_true.ndim == 1
        if has_one_target and y_pred.ndim == 2 and y_pred.shape[1] > 1:
            return [self._for_class_columns(member) for member in members]
        if self.request.threshold is not None:
            members = [
                member.with_defaults(threshold=self.request.threshold)
                if member.input == "labels"
                else member
                for member in members
            ]
        if not has_one_target:
            if self.request.pos_label not in (None, 1):
                refuse_parameter("pos_label", self.request.pos_label, _ONE_IS_POSITIVE)
            return members
        if self.request.pos_label is None:
            self.planner.require_one_positive_class(members)
        if needs_labels := [member for member in members if member.input == "labels"]:
            self._refuse_scores(needs_labels[0], y_pred)
        for member in needs_labels if self.request.roles["by"] else ():
            if member.has_positive_class and len(self.planner.classes) > 2:
                member(self.truth.y_true, y_pred)  # It objects, though it might not on any slice.
        return [self._for_one_column(member) for member in members]

    def merge(self, member_values: Array) -> Array:
        """From the values of `members` along the last axis to those of `metrics`."""
        columns = iter(np.moveaxis(member_values, -1, 0))
        merged = [m.merge([next(columns) for _ in m.members]) for m in self.metrics.values()]
        return np.stack(merged, axis=-1)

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
        flat = {name: np.broadcast_to(column, shape).ravel() for name, column in every.items()}
        return StudyTable(flat, self.notes, self.request, self.confidence)

    def metric_column(self) -> Array:
        return _objects(self.metrics)

    def _for_class_columns(self, member: SingleMetric) -> SingleMetric:
        if member.target != "classes" or member.input == "clusters":
            return member
        classes = self.planner.classes
        self.note(f"A model's columns stand for the classes in sorted order: {describe(classes)}.")
        if member.input != "labels":
            takes_labels = "labels" in member.entry.parameters
            return member.with_defaults(labels=classes) if takes_labels else member
        if self.request.threshold not in (None, "argmax"):
            raise ValueError("threshold is for one column of scores, not for one per class.")
        self.note("Where a model has a column per class, the highest is its predicted label.")
        return self._for_one_column(member).with_defaults(threshold="argmax")

    def _for_one_column(self, member: SingleMetric) -> SingleMetric:
        if member.default_positive is None:
            return member
        if self.request.pos_label is not None:
            return member.with_defaults(pos_label=self.request.pos_label)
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


def read_study(request: Request, selection: Selection, notes: Iterable[str] = ()) -> Study:
    notes = [*notes, *selection.census.notes()]
    columns, roles = selection.columns, request.roles

    def ids(role: str) -> Column | None:
        return next((read_key(columns[n], f"The column {n!r}").ids for n in roles[role]), None)

    with offering_to_drop():
        truth = read_outcomes(request, columns)._replace(group=ids("group"))
        cluster, models = ids("cluster"), read_models(request, columns)
        slices = Slices({name: columns[name] for name in roles["by"]}, selection.census.kept)
    return Study(request, truth, models, slices, cluster, notes)


def read_outcomes(request: Request, columns: Mapping[Any, Any]) -> Truth:
    """The truth but for its groups."""
    weights = _read(columns, request.roles["sample_weight"])
    return Truth(_read(columns, request.roles["y_true"]), as_weights(weights))


def read_models(request: Request, columns: Mapping[Any, Any]) -> dict[Any, Column]:
    return {model: _read(columns, names) for model, names in request.models.items()}


def _read(found: Mapping[Any, Any], names: list[Any]) -> Any:
    columns = [as_labels(found[name], f"The column {name!r}") for name in names]
    if len(columns) < 2:
        column = columns[0] if columns else None
        is_vector = isinstance(column, np.ndarray) and column.shape[1:] == (1,)
        return np.ravel(column) if is_vector else column  # type: ignore[arg-type]
    numeric = [as_numbers(c, f"The column {n!r}") for n, c in zip(names, columns, strict=True)]
    return np.stack([np.asarray(column) for column in numeric]).T


@contextlib.contextmanager
def naming(model: Any) -> Iterator[None]:
    """Errors say which model they are about."""
    with adding_to_errors(f"This is the model {model!r}."), offering_to_drop():
        yield


@contextlib.contextmanager
def offering_to_drop() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if str(error).endswith("fill them in."):
            error.args = (f'{error} Or pass missing="drop".',)
        raise


def _objects(values: Iterable[Any]) -> Array:
    return np.fromiter(values, object)
