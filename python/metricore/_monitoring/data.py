"""A table in memory or files on disk, behind one interface."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from metricore._errors import InvalidParameterError
from metricore._files import open_source
from metricore._monitoring.columns import BadRow, Values, read_values
from metricore._named.frames import Frame

if TYPE_CHECKING:
    from metricore._files.source import Kinds

T = TypeVar("T")


class Batch:
    def __init__(self, frame: Frame, names: Iterable[str]) -> None:
        self.columns = {name: frame.column(name, "A column") for name in names}
        lengths = {name: len(column) for name, column in self.columns.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"The columns of data must be of one length, not {lengths}.")
        self.rows = next(iter(lengths.values()), 0)

    def values(self, name: str) -> Values:
        return read_values(self.columns[name], f"The column {name!r}")


class Data:
    def __init__(self, data: Any) -> None:
        self.source = open_source(data)
        self._frame = None if self.source else Frame(data)

    @property
    def names(self) -> list[Any]:
        return (self.source or self._frame).names  # type: ignore[union-attr]

    @property
    def notes(self) -> list[str]:
        return self.source.notes if self.source else []

    def __contains__(self, name: str) -> bool:
        return name in (self.source or self.names)

    def resolve(self, name: Any, role: str) -> str:
        """The data's own spelling of a column's name."""
        if self.source:
            return self.source.resolve(name, role)
        assert self._frame
        self._frame.column(name, role)
        if not isinstance(name, str):
            raise InvalidParameterError(f"{role} is {name!r}. Give the column a name that is text.")
        return name

    def load(self, kinds: Kinds) -> Batch:
        if self.source:
            return Batch(Frame(self.source.load(kinds, kinds=kinds)), kinds)
        assert self._frame
        return Batch(self._frame, kinds)

    def fold(self, kinds: Kinds, start: Callable[[], T], add: Callable[[T, Batch], None]) -> T:
        """Adds every batch to a state from ``start``, which a second reading calls again."""
        source = self.source
        if source is None:
            add(state := start(), self.load(kinds))
            return state

        def read() -> T:
            state, first_row = start(), 0
            for table in source.batches(kinds, kinds=kinds):
                try:
                    add(state, Batch(Frame(table), kinds))
                except BadRow as bad:
                    where = source.locate(first_row + bad.row)
                    raise ValueError(f"{bad.fault} at {where}. {bad.advice}") from None
                first_row += table.num_rows
            return state

        return source.rereading(read)


def as_names(names: Any, role: str) -> list[Any]:
    """One name, or several that differ."""
    if hasattr(names, "__arrow_c_stream__") or isinstance(names, bytes):
        raise InvalidParameterError(f"{role} is of type {type(names).__name__}. Pass column names.")
    listed = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    for name in listed:
        if not isinstance(name, str):
            raise InvalidParameterError(f"{role} has {name!r}. Pass column names, as text.")
    return list(dict.fromkeys(map(str, listed)))
