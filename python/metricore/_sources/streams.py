"""Tables that arrive a batch at a time, and are read once: query results, data sets, generators.

None of their libraries is imported here, but for pyarrow to read an Arrow stream.
"""

from __future__ import annotations

import collections
import contextlib
import itertools
import math
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any

from metricore._core.errors import InvalidParameterError
from metricore._core.extras import import_extra
from metricore._core.inputs.containers import is_a
from metricore._sources.batching import (
    copied,
    count_bytes,
    count_rows,
    in_batches,
    join_tables,
    kinds_of_cells,
)
from metricore._sources.frames import Frame, column_names
from metricore._sources.source import BATCH_BYTES, Kinds, Source

#: From the names of the wanted columns, and about how many rows suit a batch, to tables that have
#: at least those columns.
Scan = Callable[[list[Any], int], Iterable[Any]]

_USUAL_CELL_BYTES = 8


class StreamSource(Source):
    """``scan`` is called once, so the first read must name all columns that later ones use."""

    is_lazy = is_read_once = True

    def __init__(self, names: Sequence[Any], scan: Scan, *, may_change: bool = False) -> None:
        """``may_change`` says that the next table may have other types, or fill the same memory."""
        super().__init__(dict.fromkeys(names, ()))
        self._scan, self._may_change = scan, may_change
        self._unread: Generator[Any] | None = None
        self._ahead: collections.deque[Any] = collections.deque()
        self._loaded: Any = None

    def batches(
        self,
        columns: Iterable[Any],
        *,
        kinds: Kinds | None = None,
        batch_bytes: int = BATCH_BYTES,
        reader_bytes: float = math.inf,
    ) -> Generator[Any]:
        if self._loaded is not None:
            yield self._loaded
            return
        with contextlib.closing(self._started(columns, batch_bytes)) as unread:
            ahead = (self._ahead.popleft() for _ in range(len(self._ahead)))
            yield from in_batches(itertools.chain(ahead, unread), batch_bytes)

    def load(self, columns: Iterable[Any], *, kinds: Kinds | None = None) -> Any:
        if self._loaded is None:
            self._loaded = join_tables([*self.batches(columns)])
        return self._loaded

    def bytes_up_to(self, columns: Iterable[Any], most: float) -> int:
        """Only reading tells. What is read here waits for `batches` or `load`."""
        unread = self._started(columns, min(most, BATCH_BYTES))
        size = sum(map(count_bytes, self._ahead))
        while size <= most and (table := next(unread, None)) is not None:
            self._ahead.append(table)
            size += count_bytes(table)
        return size

    def _started(self, columns: Iterable[Any], batch_bytes: float) -> Generator[Any]:
        if self._unread is None:
            self._unread = self._read(list(columns), batch_bytes)
        return self._unread

    def _read(self, names: list[Any], batch_bytes: float) -> Generator[Any]:
        is_empty, batch_rows = True, int(batch_bytes / (_USUAL_CELL_BYTES * len(names) or 1)) + 1
        kinds: dict[Any, str] = {}
        for number, given in enumerate(self._scan(names, batch_rows)):
            try:
                table = with_only(given, names)
                if not count_rows(table):
                    continue
                if self._may_change:
                    _require_same_kinds(table, kinds)
            except ValueError as error:
                error.add_note(f"This is table {number} of the stream, counted from 0.")
                raise
            is_empty = False
            yield copied(table) if self._may_change else table
        if is_empty:
            raise _no_rows()


def _require_same_kinds(table: Any, known: dict[Any, str]) -> None:
    """A reader that guesses types anew for each table may give one id as 7, and then as "7"."""
    for name, kind in kinds_of_cells(table).items():
        if known.setdefault(name, kind) != kind:
            raise ValueError(
                f"The column {name!r} has {kind} values, and in earlier tables {known[name]} ones. "
                "Give it one type in all, as with dtype= in pandas.read_csv."
            )


def with_only(table: Any, names: list[Any]) -> Any:
    """These columns, each once, as a batch."""
    frame = Frame(table)
    columns = {name: frame.as_given(name, "A column") for name in names}
    if is_a(table, "pyarrow", "Table", "RecordBatch"):
        return sys.modules["pyarrow"].table(columns, metadata=table.schema.metadata)
    return columns


def open_if_stream(data: Any) -> StreamSource | None:
    """For anything but a table in memory, which may export a stream too."""
    if is_a(data, "polars", "LazyFrame"):
        return _of_lazy_frame(data)
    if is_a(data, "duckdb", "DuckDBPyRelation"):
        return _of_relation(data)
    if is_a(data, "pyarrow.dataset", "Dataset"):
        return _of_dataset(data)
    if is_a(data, "pyarrow.dataset", "Scanner"):
        return _of_reader(data.to_reader())
    if hasattr(data, "__arrow_c_stream__"):
        return _of_reader(data)
    is_array = hasattr(data, "shape") or isinstance(data, str | bytes)
    return _of_tables(iter(data)) if isinstance(data, Iterable) and not is_array else None


def _of_dataset(dataset: Any) -> StreamSource:
    def scan(names: list[Any], rows: int) -> Iterable[Any]:
        batches: Iterable[Any] = dataset.to_batches(
            columns=names, batch_size=rows, batch_readahead=2, fragment_readahead=1
        )
        return batches

    return StreamSource(dataset.schema.names, scan)


def _of_lazy_frame(frame: Any) -> StreamSource:
    known = frame.collect_schema().names()

    def scan(names: list[Any], _: int) -> Iterable[Any]:
        # By position, since polars takes some names for patterns.
        selected = frame.select(sys.modules["polars"].nth([*map(known.index, names)]))
        batches: Iterable[Any] = selected.collect_batches()
        return batches

    source = StreamSource(known, scan)
    source.is_cheap_to_load = True  # Unlike DuckDB, whose fresh pages cost as much as a copy.
    return source


def _of_relation(relation: Any) -> StreamSource:
    import_extra("pyarrow", "files", "Reading a DuckDB relation")

    def scan(names: list[Any], rows: int) -> Iterator[Any]:
        # By position, since a join may leave two columns with one name, or differ only in case.
        places = [place for place, name in enumerate(relation.columns) if name in names]
        selected = relation.project(", ".join(f"#{place + 1} AS c{place}" for place in places))
        with selected.to_arrow_reader(rows) as reader:
            for batch in reader:
                yield batch.rename_columns([relation.columns[place] for place in places])

    return StreamSource(relation.columns, scan)


def _of_reader(stream: Any) -> StreamSource:
    arrow = import_extra("pyarrow", "files", "Reading an Arrow stream")
    # A reader of Python's keeps the type of its errors only if it is read directly.
    if not isinstance(stream, arrow.RecordBatchReader):
        try:
            stream = arrow.RecordBatchReader.from_stream(stream)
        except arrow.ArrowInvalid as error:
            raise InvalidParameterError(
                f"data is of type {type(stream).__name__}, and is no table: {error}"
            ) from None
    return StreamSource(stream.schema.names, lambda *_: stream)


def _of_tables(tables: Iterator[Any]) -> StreamSource:
    first = collections.deque(itertools.islice(tables, 1))
    if not first:
        raise _no_rows()
    if (names := column_names(first[0])) is None:
        raise InvalidParameterError(
            f"data gives items of type {type(first[0]).__name__}. Each must be a table, such as a "
            "dict of arrays or a data frame."
        )

    def scan(*_: Any) -> Iterator[Any]:
        yield first.pop()
        yield from itertools.chain(tables)  # So that closing this leaves the user's own open.

    return StreamSource(names, scan, may_change=True)


def _no_rows() -> ValueError:
    return ValueError(
        "data is empty. A metric needs at least one row, and a stream can be read only once."
    )
