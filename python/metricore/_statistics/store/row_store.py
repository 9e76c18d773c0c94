"""The one store of rows. They stay in memory as far as the limit allows, and else go to disk."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, Generic, Protocol, Self, TypeVar

from metricore._statistics.change import Change
from metricore._statistics.store.spill import Spill


class StoredRun(Protocol):
    """Some rows, which never change. Stores may share them."""

    @property
    def rows(self) -> int: ...

    @property
    def held_bytes(self) -> int:
        """The bytes in memory: 0 once the rows are on disk."""

    def borrowed(self, spill: Spill) -> Self: ...


R = TypeVar("R", bound=StoredRun)


class RunList(Generic[R]):
    """A list of runs that keeps the order of its rows."""

    __slots__ = ("runs",)

    def __init__(self, runs: Iterable[R] = ()) -> None:
        self.runs = [run for run in runs if run.rows]

    @property
    def rows(self) -> int:
        return sum(run.rows for run in self.runs)

    @property
    def held_bytes(self) -> int:
        return sum(run.held_bytes for run in self.runs)

    def compact(self) -> None:
        """A hook for joining short runs, called before more runs are added."""


L = TypeVar("L", bound=RunList[Any])


class RowStore(Generic[L]):
    """Lists of runs by key. A subclass says how rows are laid out on disk."""

    list_type: Callable[..., L] = RunList  # type: ignore[assignment]

    def __init__(self, budget: Spill) -> None:
        self.budget, self.held_bytes = budget, 0
        self.partitions: dict[Hashable, L] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Unpickling brings spilled rows back into memory, so they count against the new budget."""
        vars(self).update(state, held_bytes=0, partitions={})
        self.prepare(state["partitions"]).commit()

    def __getitem__(self, key: Hashable) -> L:
        return self.partitions.get(key) or self.list_type()

    def prepare(self, additions: Mapping[Hashable, L]) -> Change:
        added_bytes = sum(added.held_bytes for added in additions.values())
        if added_bytes > self.budget.row_bytes:
            additions, added_bytes = self.on_disk(additions), 0
        change = self.budget.charge(self, added_bytes)
        for key, added in additions.items():
            own = self.partitions.get(key) or self.partitions.setdefault(key, self.list_type())
            own.compact()
            change.add(own, runs=[*added.runs])
        self.budget.make_room(added_bytes)
        return change

    def prepare_merge(self, other: Self) -> Change:
        borrowed = {
            key: self.list_type(run.borrowed(self.budget) for run in theirs.runs)
            for key, theirs in other.partitions.items()
        }
        return self.prepare(borrowed)

    def spill(self) -> None:
        change = Change().set(self, held_bytes=0)
        for key, written in self.on_disk(self.partitions).items():
            # Keep the RunList object itself: a pending change may still add runs to it.
            change.set(self.partitions[key], runs=written.runs)
        change.commit()

    def close(self) -> None:
        self.partitions, self.held_bytes = {}, 0

    def on_disk(self, partitions: Mapping[Hashable, L]) -> dict[Hashable, L]:
        raise NotImplementedError
