"""What every mergeable state offers.

A state changes in two steps. ``prepare`` does all that can fail, such as checking rows and writing
to disk. It leaves the state's values as they were, and returns the assignments to make as a
`Change`. The changes of all states are then committed at once. So a refused batch, Ctrl-C or a fork
finds every state with the batch or every state without it.
"""

from __future__ import annotations

import abc
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np

from metricore._core.errors import InvalidParameterError
from metricore._core.inputs import Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import as_classes
from metricore._core.table import Tally
from metricore._metricore import assign_all
from metricore._named.class_columns import ClassColumns
from metricore._named.entry import Column, Truth

if TYPE_CHECKING:
    from metricore._named.metric import SingleMetric
    from metricore._statistics.spill import Spill


class Batch(NamedTuple):
    """At least one row, and equally many in each column. Nothing else has been checked.

    The columns are views of the user's memory, so a state copies what it keeps. The weights may all
    be zero. ``pos_label`` and ``threshold`` have not been applied.
    """

    y_true: Column
    y_pred: Column
    sample_weight: Numbers | None = None
    group: Column | None = None

    @property
    def truth(self) -> Truth:
        return Truth(self.y_true, self.sample_weight, self.group)


class Declarations(NamedTuple):
    """What the containers of the batches have said beside their values."""

    #: Those of a model's columns, in the order in which the states have these.
    names: tuple[str, ...] = ()
    #: The ordered categories. An empty list stands for sorted order, even of text.
    scale: list[Any] | None = None

    def column_classes(self, present: Sequence[Any], count: int) -> Array:
        """``present`` are the sorted classes of all rows."""
        columns = ClassColumns.of(present, count, self.names)
        if (known := [label for label in columns.classes if label in present]) != sorted(known):
            raise ValueError(
                f"The first batch did not show how the columns {list(self.names[:7])} are sorted. "
                "Pass them in the sorted order of their classes, as an array."
            )
        return as_classes(columns.classes)


class Change:
    """Assignments to attributes, which are all made or not at all. To drop it is to undo it."""

    __slots__ = ("_steps",)

    def __init__(self, *parts: Change) -> None:
        self._steps: list[tuple[object, str, Any, bool]] = []
        for part in parts:
            self._steps += part._steps

    def set(self, owner: object, **values: Any) -> Change:
        """``owner.name = value``, for plain attributes: a property would let Ctrl-C in."""
        for name, value in values.items():
            self._steps.append((owner, name, value, False))
        return self

    def add(self, owner: object, **amounts: int | list[Any]) -> Change:
        """``owner.name += amount``, which stays right if rows are spilled before the commit."""
        for name, amount in amounts.items():
            self._steps.append((owner, name, amount, True))
        return self

    def commit(self) -> None:
        assign_all(self._steps)


class Pieces(NamedTuple):
    """A flat array that may be larger than memory. Each part is written before the next is made."""

    dtype: np.dtype[Any]
    parts: Iterable[Array]


class Stored(NamedTuple):
    """Plain JSON with no NaN, and arrays of booleans or numbers. See `values` for labels."""

    fields: dict[str, Any]
    arrays: Mapping[str, Array | Pieces] = {}


class StoredArray(Protocol):
    """An array in a file, which can be read until ``restore`` returns. What it gives is a copy."""

    @property
    def dtype(self) -> np.dtype[Any]: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    def read(self) -> Array: ...

    def pieces(self, length: int) -> Iterator[Array]:
        """The flat array, in parts of ``length`` entries but for the last."""


class DamagedStateError(ValueError):
    """What was stored is not what any state would store. The text says what is wrong with it."""


def require_stored(holds: object, fault: str) -> None:
    if not holds:
        raise DamagedStateError(fault)


class State(abc.ABC):
    """What is kept of the rows for some metrics. One thread uses it at a time.

    There may be a state for each of many thousands of slices, so an empty one is cheap.
    """

    declarations = Declarations()

    def __init__(self, metrics: Sequence[SingleMetric], spill: Spill) -> None:
        """``spill`` is shared with other states, and outlives them."""
        self.metrics, self.spill = metrics, spill

    @abc.abstractmethod
    def prepare(self, batch: Batch) -> Change:
        """Read a batch."""

    @abc.abstractmethod
    def prepare_merge(self, other: Any) -> Change:
        """Read another state of the same class and metrics, whose ``spill`` may be another.

        Afterwards, each of the two can be updated or closed without regard to the other.
        """

    def summarize(self) -> Any:
        """The work that the metrics share. There has been a row, and more may follow."""
        return None

    @abc.abstractmethod
    def finish(self, summary: Any, index: int) -> float:
        """The value of ``metrics[index]``, with the warnings and errors of one call on all rows."""

    def bounds(self, summary: Any, index: int) -> tuple[float, float] | None:
        """An interval that holds the exact value, or None where ``finish`` gives that value."""
        return None

    def tallies(self, summary: Any, index: int) -> list[Tally]:
        """For a table's notes: what a metric left out, and how often a convention applied."""
        return []

    @abc.abstractmethod
    def store(self) -> Stored:
        """Every later release must be able to restore this."""

    @abc.abstractmethod
    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        """Fill a new state with what ``store`` gave.

        A checksum proves little, so check whatever the core relies on, with `require_stored`. The
        caller reports a lookup, type or value error as damage too, and then closes the state.
        """

    def close(self) -> None:  # noqa: B027
        """Give back memory and files. It may be called twice."""


class Recipe(NamedTuple):
    """How a metric is accumulated. Metrics with equal recipes share one state."""

    state: type[State]
    key: Hashable = None


#: Each kind of state in the catalogue has a module with such a ``recipe_for(metric, exact)``.
RecipeFinder: TypeAlias = "Callable[[SingleMetric, bool], Recipe]"


def cannot_merge(metric: SingleMetric, reason: str) -> InvalidParameterError:
    return InvalidParameterError(
        f"{metric.label} cannot be computed from batches, since {reason}. "
        "Call it on all rows at once, or on a sample."
    )
