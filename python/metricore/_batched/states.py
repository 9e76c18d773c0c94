"""The mergeable states of some slices: one panel for each slice and lane."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from metricore._batched.places import in_part
from metricore._batched.scoring import Found, Scoring
from metricore._statistics.panel import StatePanel
from metricore._statistics.rows import Rows
from metricore._statistics.spill import Spill

#: A state costs some calls for each part of the table, so only this many slices have states for
#: that reason alone. The others have them only if they are too large to be gathered.
STATEFUL_SLICES = 32


#: By the slice's number and the lane's place.
Panels: TypeAlias = dict[tuple[int, int], StatePanel]


class SliceRows(NamedTuple):
    """Some rows of the slice ``number``, and their own numbers in the table."""

    number: int
    rows: Rows
    row_numbers: Any


class SliceStates:
    """``lanes`` are places in ``scoring.lanes``, by default all."""

    def __init__(self, scoring: Scoring, spill: Spill, lanes: Iterable[int] | None = None) -> None:
        self._scoring, self._spill = scoring, spill
        self._lanes = list(range(len(scoring.lanes)) if lanes is None else lanes)
        self.panels: Panels = {}

    def add(self, part: SliceRows) -> None:
        number, rows, row_numbers = part
        for place in self._lanes:
            lane = self._scoring.lanes[place]
            is_first = not self._scoring.request.roles["by"]
            with in_part(row_numbers, is_first=is_first), self._scoring.naming(lane):
                self._panel(number, place).update(lane.batch(rows))

    def merge(self, panels: Panels) -> None:
        """Those panels stay as they are."""
        for (number, place), panel in panels.items():
            with self._scoring.naming(self._scoring.lanes[place]):
                self._panel(number, place).merge(panel)

    def finish(self) -> list[Found]:
        """Each panel is closed at once, which leaves more memory to the next."""
        found = []
        for (number, place), panel in self.panels.items():
            found.append(self._scoring.finish(self._scoring.lanes[place], number, panel.readings))
            panel.close()
        return found

    def _panel(self, number: int, place: int) -> StatePanel:
        if (number, place) not in self.panels:
            self.panels[number, place] = StatePanel(self._scoring.lanes[place].plan, self._spill)
        return self.panels[number, place]


def states_of(parts: Iterable[SliceRows], scoring: Scoring, lanes: list[int]) -> Panels:
    """All in memory."""
    states = SliceStates(scoring, Spill(), lanes)
    for part in parts:
        states.add(part)
    return states.panels
