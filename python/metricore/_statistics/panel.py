"""The states of a list of metrics, which change together or not at all."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from metricore._core.inputs import as_labels
from metricore._core.labels import is_sparse
from metricore._core.table import Tally
from metricore._named.metric import SingleMetric
from metricore._named.panel import read_truth, require_value_per_row
from metricore._statistics.state import (
    Batch,
    Change,
    Declarations,
    Recipe,
    RecipeFinder,
    State,
    Stored,
    StoredArray,
    cannot_merge,
    require_stored,
)

if TYPE_CHECKING:
    from metricore._statistics.spill import Spill


def recipe_for(metric: SingleMetric, exact: bool = True) -> Recipe:
    """It raises InvalidParameterError, with the metric's name, for one that cannot merge."""
    if metric.state == "whole-data":
        raise cannot_merge(metric, "it compares every row with all others")
    find: RecipeFinder = importlib.import_module(f"{__package__}.{metric.state}").recipe_for
    return find(metric, exact)


class Plan:
    """Which metrics share a state. One plan serves any number of panels."""

    def __init__(self, metrics: Sequence[SingleMetric], exact: bool = True) -> None:
        self.metrics, self.exact = tuple(metrics), exact
        #: For each state, the positions of its metrics.
        self.positions: dict[Recipe, list[int]] = {}
        for position, metric in enumerate(metrics):
            self.positions.setdefault(recipe_for(metric, exact), []).append(position)

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, (self.metrics, self.exact)


class Reading(NamedTuple):
    """One metric of a state whose shared work is done."""

    state: State
    summary: Any
    place: int

    def value(self) -> float:
        return self.state.finish(self.summary, self.place)

    def bounds(self) -> tuple[float, float] | None:
        return self.state.bounds(self.summary, self.place)

    def tallies(self) -> list[Tally]:
        return self.state.tallies(self.summary, self.place)


class StatePanel:
    """The caller owns ``spill``, and closes it after the panel."""

    def __init__(self, plan: Plan, spill: Spill) -> None:
        self.plan, self.rows = plan, 0
        self.states = [
            recipe.state([plan.metrics[position] for position in positions], spill)
            for recipe, positions in plan.positions.items()
        ]

    def update(self, batch: Batch) -> None:
        self.prepare(batch).commit()

    def merge(self, other: StatePanel) -> None:
        self.prepare_merge(other).commit()

    def prepare(
        self, batch: Batch, read: Callable[[Sequence[SingleMetric]], Batch] | None = None
    ) -> Change:
        """``batch`` may be empty. ``read`` gives it in the form that some of the metrics take."""
        for metric in self.plan.metrics:
            metric.check_roles(batch.sample_weight, batch.group)
        if (rows := batch.y_true.shape[0]) == 0:
            return Change()
        changes = [state.prepare(read(state.metrics) if read else batch) for state in self.states]
        return Change(*changes).add(self, rows=rows)

    def prepare_merge(self, other: StatePanel) -> Change:
        """``other`` has a plan of the same metrics."""
        if other.rows == 0:
            return Change()
        pairs = zip(self.states, other.states, strict=True)
        changes = [ours.prepare_merge(theirs) for ours, theirs in pairs]
        return Change(*changes).add(self, rows=other.rows)

    def readings(self, declarations: Declarations = Declarations()) -> list[Reading]:  # noqa: B008
        """One for each of the plan's metrics."""
        if self.rows == 0:
            raise ValueError("No batch has had a row, and a metric needs at least one.")
        found: dict[int, Reading] = {}
        for state, positions in zip(self.states, self.plan.positions.values(), strict=True):
            state.declarations = declarations
            summary = state.summarize()
            found |= {at: Reading(state, summary, place) for place, at in enumerate(positions)}
        return [found[position] for position in range(len(found))]

    def values(self) -> list[float]:
        return [reading.value() for reading in self.readings()]

    def store(self) -> Stored:
        """The arrays of the first state have names that start with "0/", and so on."""
        states = []
        arrays: dict[str, Any] = {}
        for number, positions in enumerate(self.plan.positions.values() if self.rows else ()):
            stored = self.states[number].store()
            states.append({"metrics": positions, "fields": stored.fields})
            arrays |= {f"{number}/{name}": array for name, array in stored.arrays.items()}
        return Stored({"rows": self.rows, "states": states}, arrays)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        rows, states = fields["rows"], fields["states"]
        require_stored(type(rows) is int and 0 <= rows < 2**63, "its row count is no count")
        expected = list(self.plan.positions.values()) if rows else []
        require_stored(
            [s["metrics"] for s in states] == expected, "its states are not its metrics'"
        )
        for number, stored in enumerate(states):
            self.states[number].restore(stored["fields"], arrays_under(f"{number}/", arrays))
        self.rows = rows

    def close(self) -> None:
        for state in self.states:
            state.close()


def arrays_under(prefix: str, arrays: Mapping[str, StoredArray]) -> dict[str, StoredArray]:
    return {name[len(prefix) :]: arrays[name] for name in arrays if name.startswith(prefix)}


def read_batch(y_true: Any, y_pred: Any, sample_weight: Any = None, group: Any = None) -> Batch:
    truth = read_truth(y_true, sample_weight, group)
    predicted = y_pred if is_sparse(y_pred) else as_labels(y_pred, "y_pred")
    batch = Batch(truth.y_true, predicted, truth.sample_weight, truth.group)
    for name, column in zip(Batch._fields, batch, strict=True):
        if column is not None:
            require_value_per_row(name, column, batch.y_true)
    return batch
