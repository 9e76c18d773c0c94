"""What every table offers, wherever it is: its columns by name, whole or in batches."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import Any, Literal, TypeVar

from metricore._core.errors import InputError
from metricore._sources.frames import Frame

T = TypeVar("T")

# What a column is for, which decides how its text is read. Typed files keep their own types.
#   number  a score, a weight or a numeric variable: any other cell is an error
#   label   numbers, yes/no as 1 and 0, or text
#   id      a group, cluster or category: integers where that loses nothing, else text, as 007
#   key     a `by` column: as an id, but decimals and dates are read as such
#   date    dates or times: any other cell is an error
#   month   as a date, but a month such as 2025-03 will do, and stands for its first day
#   text    never converted
#   any     numbers, yes/no, dates or text, whichever the cells are
Kind = Literal["number", "label", "id", "key", "date", "month", "text", "any"]
Kinds = Mapping[str, Kind]
BATCH_BYTES = 16 << 20
#: A row's number is that of its partition times this, plus its place in the partition.
PARTITION_SPAN = 1 << 40


class Source:
    """The base class is a table in memory, which is its own single batch."""

    #: Whether it may be too large for memory.
    is_lazy = False
    #: Whether its rows are gone once they have been read, unless that was by `load`.
    is_read_once = False
    #: For such a source: whether its batches cost less to hold on to than to copy.
    is_cheap_to_load = False
    #: Whether `Kinds` decide how its cells are read.
    parses_text = False

    def __init__(self, table: Any) -> None:
        #: A table with the same columns, in which to look up names without computing anything.
        self.header = table
        self.names: list[Any] = Frame(table).names
        self.notes: list[str] = []

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def resolve(self, name: Any, role: str = "A column") -> Any:
        """The source's own spelling of a name. If it is missing, the error starts with ``role``."""
        Frame(self.header).column(name, role)
        return name

    @property
    def origin(self) -> str | None:
        """For a report: the files that it is read from."""
        return None

    def batches(
        self,
        columns: Iterable[Any],
        *,
        kinds: Kinds | None = None,
        batch_bytes: int = BATCH_BYTES,
        reader_bytes: float = math.inf,
    ) -> Generator[Any]:
        yield self.load(columns, kinds=kinds)

    def load(self, columns: Iterable[Any], *, kinds: Kinds | None = None) -> Any:
        """A table with all rows, and at least these columns."""
        return self.header

    def column_groups(self, kinds: Kinds) -> Iterator[tuple[list[Any], Any]]:
        """Yields a few column names at a time, with a table that has all rows of those columns."""
        yield list(kinds), self.load(kinds)

    def estimated_bytes(self, columns: Iterable[Any]) -> int:
        """The bytes that `load` would add to the memory in use."""
        return 0

    def bytes_up_to(self, columns: Iterable[Any], most: float) -> int:
        """As `estimated_bytes`, but it may stop counting once there are more than ``most``."""
        return self.estimated_bytes(columns)

    def rereading(self, work: Callable[[], T]) -> T:
        return work()

    def locate(self, row: int) -> str:
        """Where a row is, such as "line 12 of loans.csv". Empty if its number is enough."""
        return ""

    def explain_missing(self, row: int, kinds: Kinds) -> str:
        return ""

    def place(self, error: InputError) -> bool:
        """Adds the locations of its rows to the error, and returns whether there were any."""
        places = [*filter(None, map(self.locate, error.rows))]
        error.place = " and ".join(places) or error.place
        return bool(places)


class PartitionedSource(Source):
    """A table on a cluster. Its rows are numbered by `PARTITION_SPAN`."""

    is_lazy = True
    cluster: Literal["Dask", "Spark"]

    def locate(self, row: int) -> str:
        partition, place = divmod(row, PARTITION_SPAN)
        return f"row {place} of partition {partition}"
