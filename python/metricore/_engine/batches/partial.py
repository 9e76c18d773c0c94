"""What is kept of the batches of a table so far.

Until the schema knows the classes, rows wait in the row store. So a source is read only once, even
if its first batches lack a class.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from metricore._core.inputs.arrays import Array
from metricore._engine.batches.parts import Part, SlicedPart, read_part
from metricore._engine.batches.places import in_part
from metricore._engine.batches.plan import Plan, SliceScores
from metricore._engine.batches.schema import Schema
from metricore._engine.tables.request import Request
from metricore._statistics.base import Statistic
from metricore._statistics.store.hashed import HashStore
from metricore._statistics.store.rows import Rows
from metricore._statistics.store.spill import Spill

#: A state costs some calls for each batch, so only this many slices have states for that reason
#: alone. The others have them only if they are too large to be gathered.
STATEFUL_SLICES = 32

# A new class is checked at once among so many. The others wait for the check in the end.
_WATCHED_CLASSES = 1024

#: By the numbers of the slice and of the state group.
States: TypeAlias = dict[tuple[int, int], Statistic]


class PartialResult:
    """Slices are numbered by its own schema."""

    def __init__(
        self, request: Request, spill: Spill, keep: Callable[[Rows], object] | None = None
    ) -> None:
        """``keep`` gets a copy of all rows, in the form of those that are held."""
        self.schema, self.spill, self._keep = Schema(request), spill, keep
        self.plan: Plan | None = None
        self.states: States = {}
        #: The rows that no state has taken, with the columns "slice" and "row".
        self.held = HashStore("slice", spill)

    def __sizeof__(self) -> int:
        """Dask needs it to spill in time."""
        return self.held.held_bytes + sum(state.held_bytes for state in self.states.values())

    def update(self, table: Any, first_row: int) -> None:
        part, known_classes = read_part(self.schema.request, table, first_row), self.schema.classes
        numbers = self.schema.add(part)
        if self._keep is not None:
            for sliced in SlicedPart.each_of(part, numbers):
                self._keep(sliced.together())
        if self.plan is None:
            self.start(Plan.once_known(self.schema))
        if self.plan is None:
            self.hold(part, numbers)
            return
        with self.plan.explaining(self.schema, is_complete=False):
            self.add(part, numbers)
            if known_classes < min(self.schema.classes, _WATCHED_CLASSES):
                self.plan.check(self.schema, only_rows=True)

    def start(self, plan: Plan | None) -> None:
        """From here on, rows go to states: first of all those that have waited."""
        self.plan = plan
        if plan is not None:
            waiting, self.held = self.held, HashStore("slice", self.spill)
            with plan.explaining(self.schema, is_complete=False):
                for rows in waiting.everything().parts():
                    sliced = SlicedPart.of_held(rows)
                    self.add_sliced(sliced, sliced.numbers < STATEFUL_SLICES)
            waiting.close()

    def hold(self, part: Part, numbers: Sequence[Array]) -> None:
        for sliced in SlicedPart.each_of(part, numbers):
            self.held.adding(sliced.together()).commit()

    def add(self, part: Part, numbers: Sequence[Array]) -> None:
        if self.schema.request.roles["by"]:
            for sliced in SlicedPart.each_of(part, numbers):
                self.add_sliced(sliced, sliced.numbers < STATEFUL_SLICES)
        elif part.rows:
            self._add_to_states(0, part.rows, part.numbers)

    def add_sliced(self, sliced: SlicedPart, has_state: Array) -> None:
        for number, rows in sliced.each(has_state):
            self._add_to_states(number, rows, rows["row"])
        if not has_state.all():
            self.held.adding(sliced.together(~has_state)).commit()

    def finish(self) -> tuple[Plan, list[SliceScores]]:
        """Once all batches are in."""
        schema = self.schema
        schema.counts.notes()  # It raises for a table without rows.
        plan = Plan(schema)
        if self.plan is None:
            self.start(plan)
        else:
            plan.require_same_reading(self.plan)
        self.plan = plan
        with plan.explaining(schema, is_complete=True):
            found = self._finish_states(plan)
            for partition in self.held:
                if partition.fits:
                    found += plan.score_partition(partition.load(), schema)
                    continue
                for rows in partition.parts():
                    self._add_to_states(int(rows["slice"][0]), rows, rows["row"])
                found += self._finish_states(plan)
        return plan, found

    def _add_to_states(self, number: int, rows: Rows, row_numbers: Any) -> None:
        assert self.plan is not None
        is_sliced, batches = bool(self.schema.request.roles["by"]), self.plan.batches(rows)
        for group, state_group in enumerate(self.plan.groups):
            if (number, group) not in self.states:
                self.states[number, group] = state_group.start(self.spill)
            with in_part(row_numbers, is_first=not is_sliced), self.plan.naming(group):
                try:
                    self.states[number, group].prepare(next(batches)).commit()
                except Exception as error:
                    if is_sliced and not isinstance(error, state_group.statistic.errors):
                        error.add_note(f"This is the slice {self.schema.describe(number)}.")
                    raise

    def _finish_states(self, plan: Plan) -> list[SliceScores]:
        """Each is closed at once, which leaves more memory to the next."""
        states, self.states, found = self.states, {}, []
        for key, state in states.items():
            found.append(plan.finish(*key, state, partial(state.reduce, ())))
            state.close()
        return found
