"""A table in memory, files on disk or a Dask frame, behind one interface."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from metricore._analysis.monitoring.columns import Values, read_values
from metricore._analysis.monitoring.weights import RowWeights, read_weights
from metricore._core.errors import InputError, InvalidParameterError
from metricore._sources.dask.partitions import Partitions, is_on_dask, schema_of
from metricore._sources.files import open_source
from metricore._sources.frames import Frame

if TYPE_CHECKING:
    from metricore._sources.files.source import Kinds, Source

T = TypeVar("T")

# Columns are loaded together up to this size, since each loading parses a CSV file again.
LOADED_BYTES = 128 << 20


class ColumnBatch:
    def __init__(self, table: Any, names: Iterable[str]) -> None:
        frame = Frame(table)
        self.columns = {name: frame.column(name, "A column") for name in names}
        lengths = {name: len(column) for name, column in self.columns.items()}
        if len(set(lengths.values())) > 1:
            raise ValueError(f"The columns of data must be of one length, not {lengths}.")
        self.rows = next(iter(lengths.values()), 0)
        self.weights: RowWeights | None = None

    def values(self, name: str) -> Values:
        values = read_values(self.columns[name], f"The column {name!r}")
        return values.only(self.weights.nonzero) if self.weights else values

    def weighted_by(self, name: str | None) -> ColumnBatch:
        """The batch with that column as its `weights`. Rows of weight 0 then have no values."""
        if name is None:
            return self
        batch = copy.copy(self)
        batch.weights = read_weights(read_values(self.columns[name], f"The weight column {name!r}"))
        return batch


class Data:
    def __init__(self, data: Any) -> None:
        self.source = open_source(data)
        self._is_dask = is_on_dask(data)
        self._table = data
        self._frame = Frame({} if self.source else schema_of(data) if self._is_dask else data)
        self.names: list[Any] = (self.source or self._frame).names

    @property
    def notes(self) -> list[str]:
        return self.source.notes if self.source else []

    @property
    def origin(self) -> str | None:
        return self.source.origin if self.source else None

    def __contains__(self, name: str) -> bool:
        return name in (self.source or self.names)

    def resolve(self, name: Any, role: str) -> str:
        """The data's own spelling of a column's name."""
        if self.source:
            return self.source.resolve(name, role)
        self._frame.column(name, role)
        if not isinstance(name, str):
            raise InvalidParameterError(f"{role} is {name!r}. Give the column a name that is text.")
        return name

    def for_each_column(self, kinds: Kinds, use: Callable[[str, Values], None]) -> None:
        """Calls ``use`` with each whole column, in order. Only a few are in memory at a time."""
        for batch in self._whole_columns(kinds):
            for name in batch.columns:
                with self._locating_errors(0):
                    use(name, batch.values(name))
            del batch

    def _whole_columns(self, kinds: Kinds) -> Iterator[ColumnBatch]:
        if self.source:
            for names in _column_groups(self.source, list(kinds)):
                yield ColumnBatch(self.source.load(names, kinds=kinds), names)
        elif not self._is_dask:
            yield ColumnBatch(self._table, kinds)
        elif kinds:
            for column in Partitions(self._table, kinds).column_by_column():
                yield ColumnBatch(column, column)

    def fold(
        self, kinds: Kinds, start: Callable[[], T], add: Callable[[T, ColumnBatch], None]
    ) -> T:
        """Adds every batch to a state from ``start``. It starts over if a CSV type widens."""

        def read() -> T:
            state, first_row = start(), 0
            for table in self._tables(kinds):
                batch = ColumnBatch(table, kinds)
                with self._locating_errors(first_row):
                    add(state, batch)
                first_row += batch.rows
            return state

        return self.source.rereading(read) if self.source else read()

    @contextlib.contextmanager
    def _locating_errors(self, first_row: int) -> Iterator[None]:
        """Turns an error's row in a batch into its row in the table, or its line in a file."""
        try:
            yield
        except InputError as error:
            error.rows = tuple(first_row + row for row in error.rows)
            if self.source:
                error.place = " and ".join(map(self.source.locate, error.rows))
            raise

    def _tables(self, kinds: Kinds) -> Iterable[Any]:
        if self.source:
            return self.source.batches(kinds, kinds=kinds)
        if self._is_dask:
            return Partitions(self._table, kinds).one_at_a_time()
        return [self._table]


def _column_groups(source: Source, names: list[str]) -> Iterator[list[str]]:
    together: list[str] = []
    held = 0
    for name in names:
        size = source.estimated_bytes([name])
        if together and held + size > LOADED_BYTES:
            yield together
            together, held = [], 0
        together, held = [*together, name], held + size
    if together:
        yield together


def as_names(names: Any, role: str) -> list[Any]:
    """A column name or several, as a list without duplicates."""
    if hasattr(names, "__arrow_c_stream__") or isinstance(names, bytes):
        raise InvalidParameterError(f"{role} is of type {type(names).__name__}. Pass column names.")
    listed = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    for name in listed:
        if not isinstance(name, str):
            raise InvalidParameterError(f"{role} has {name!r}. Pass column names, as text.")
    return list(dict.fromkeys(map(str, listed)))
