"""How a state changes: in two steps.

``prepare`` does all that can fail, such as checking rows and writing to disk. It leaves the state's
values as they were, and returns the assignments to make as a `Change`. The changes of all states
are then committed at once. So a bad batch, Ctrl-C or a fork finds every state with the batch or
every state without it.
"""

from __future__ import annotations

from typing import Any

from metricore._metricore import assign_all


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
