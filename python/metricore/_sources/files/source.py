"""What files of every format offer: their columns by name, in batches of one schema."""

from __future__ import annotations

import abc
import contextlib
import dataclasses
import math
import os
import re
import reprlib
import unicodedata
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa

from metricore._core.errors import InvalidParameterError
from metricore._core.inputs.versions import unchanged
from metricore._core.keywords import file_option, keyword
from metricore._core.packing import packed
from metricore._core.suggestions import nearest
from metricore._sources.files.ahead import progress_bar, run_ahead
from metricore._sources.files.layout import is_value
from metricore._sources.files.options import Files
from metricore._sources.files.readings import MISSING, read_label
from metricore._sources.files.stores import File, Versions
from metricore._sources.source import BATCH_BYTES, Kind, Kinds, Source

T = TypeVar("T")


# Columns are loaded together up to this size, since each loading parses a CSV file again.
LOADED_BYTES = 128 << 20
# What pandas leaves of an index that had no name.
_UNNAMED = re.compile(r"|Unnamed: 0|__index_level_\d+__")


class Piece(NamedTuple):
    table: pa.Table
    stored_bytes: float  # Its share of the files' size, for the progress bar.


ReadPiece = Callable[[], Piece]


class TypesChanged(ValueError):
    """A late cell changed a column's type, so the batches so far are void. See `rereading`."""


class FileSource(Source, abc.ABC):
    """Files of one format, read as one table. It can be read any number of times.

    Attributes
    ----------
    names : list of str
        The columns. Ask ``name in source`` or `resolve`, which forgive spaces and letter case.
    notes : list of str
        What was assumed or skipped. Complete once the batches have been read.
    """

    is_lazy = parses_text = True

    def __init__(self, files: list[File], names: Iterable[Iterable[str]], options: Files) -> None:
        self.files, self._options = files, options
        self.notes: list[str] = []
        self.names: list[str] = []
        for file, own in zip(files, names, strict=True):
            known = set(map(plain_name, self.names))
            every = dict.fromkeys([*own, *file.partition])
            self.names += [
                name
                for name in every
                if not _UNNAMED.fullmatch(name) and plain_name(name) not in known
            ]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(matching(name, self.names))

    def resolve(self, name: Any, role: str = "A column") -> str:
        """The files' own spelling of a name. If it is missing, the error starts with ``role``."""
        if not isinstance(name, str):
            raise InvalidParameterError(
                f"{role} is of type {type(name).__name__}. Pass the name of a column of the file."
            )
        if found := matching(name, self.names):
            return self.names[found[0]]
        shown = reprlib.Repr()
        shown.maxlist = 20
        advice = nearest(name, self.names, f"It has {shown.repr(self.names)}.")
        raise ValueError(
            f"{keyword(role)} is {shown.repr(name)}, and {self.title} has no such column. {advice}"
            f"{self._advice_on_header()}"
        )

    @property
    def title(self) -> str:
        return self.files[0].name if len(self.files) == 1 else "data"

    @property
    def origin(self) -> str:
        """The file names for a report, without their folders, which its readers have no use for."""
        first, *others = (os.path.basename(file.name) for file in self.files)
        return f"{len(self.files):,} files, {first} to {others[-1]}" if others else first

    def batches(
        self,
        columns: Iterable[str],
        *,
        kinds: Kinds | None = None,
        batch_bytes: int = BATCH_BYTES,
        reader_bytes: float = math.inf,
        progress: bool = True,
    ) -> Generator[pa.Table]:
        """Tables of one schema, none empty, with these columns under the names given here.

        About six times ``batch_bytes`` is held at a time, and ``reader_bytes`` for decoding.
        Call it within `rereading`.
        """
        wanted = self._wanted(columns, kinds)
        with self._unchanged(is_last_read=True):
            yield from self._tables(wanted, batch_bytes, reader_bytes, progress)

    def rereading(self, work: Callable[[], T]) -> T:
        """The result of ``work``, which reads `batches` into states that it makes itself.

        The types of CSV columns come from the first rows. Where a later cell needs a wider one, as
        when integers turn to decimals, the type is corrected and ``work`` is started again.
        """
        while True:
            with contextlib.suppress(TypesChanged):
                return work()

    def load(
        self, columns: Iterable[str], *, kinds: Kinds | None = None, progress: bool = True
    ) -> pa.Table:
        names = list(columns)
        tables = self.rereading(lambda: list(self.batches(names, kinds=kinds, progress=progress)))
        return pa.concat_tables(tables) if tables else self.schema(names, kinds=kinds).empty_table()

    def schema(self, columns: Iterable[str], *, kinds: Kinds | None = None) -> pa.Schema:
        """The schema of the tables that `batches` yields."""
        with self._unchanged(is_last_read=False):
            return self._schema(self._wanted(columns, kinds))

    def as_label(self, value: Any, column: str, kind: Kind = "label") -> Any:
        """A label as the column holds it: "yes" is True where its cells are read as yes and no."""
        if not isinstance(value, str):
            return value
        return read_label(value, self.schema([column], kinds={column: kind}).types[0])

    def column_groups(self, kinds: Kinds) -> Iterator[tuple[list[Any], pa.Table]]:
        sizes = ((name, self.estimated_bytes([name])) for name in kinds)
        for names, _ in packed(sizes, LOADED_BYTES):
            yield names, self.load(names, kinds=kinds)

    @abc.abstractmethod
    def estimated_bytes(self, columns: Iterable[str]) -> int:
        """The bytes that these columns would take in memory."""

    @abc.abstractmethod
    def estimated_rows(self) -> int: ...

    @abc.abstractmethod
    def locate(self, row: int) -> str:
        """Where a row of the batches, counted from 0, stands: "line 12 of loans.csv"."""

    def explain_missing(self, row: int, kinds: Kinds) -> str:
        """A sentence that explains a cell of this row that is read as missing, such as "NA"."""
        for name, text in self._spelled_missing(row, kinds):
            return (
                f"The cell {text!r} in the column {name!r} is read as missing. To keep it, set "
                f"{file_option('missing_values')} to a list without it, such as ['']."
            )
        return ""

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _advice_on_header(self) -> str:
        """A sentence for an error about a missing column, if the names may really be a row."""
        return ""

    @abc.abstractmethod
    def _spelled_missing(self, row: int, kinds: Kinds) -> Iterator[tuple[str, str]]: ...

    @abc.abstractmethod
    def _schema(self, wanted: Kinds) -> pa.Schema: ...

    @abc.abstractmethod
    def _tables(
        self, wanted: Kinds, batch_bytes: int, reader_bytes: float, progress: bool
    ) -> Iterator[pa.Table]: ...

    def _options_for(self, name: str) -> Files:
        """The options for a column. In a partition key of text, "NA" is a value and not missing.

        Writers have a special folder name for null.
        """
        keys = {key for file in self.files for key in file.partition if matching(name, [key])}
        texts = {file.partition.get(key) or "" for file in self.files for key in keys}
        others = [text for text in texts if text.lower() not in MISSING]
        is_text = keys and not (others and all(map(is_value, others)))
        is_unset = self._options.missing_values is None
        return (
            dataclasses.replace(self._options, missing_values=[])
            if is_text and is_unset
            else self._options
        )

    def _unchanged(self, *, is_last_read: bool) -> contextlib.AbstractContextManager[None]:
        return unchanged([Versions(self.files)], is_last_read=is_last_read)

    def _wanted(self, columns: Iterable[str], kinds: Kinds | None) -> Kinds:
        names = list(columns)
        for name in names:
            self.resolve(name)
        return {name: (kinds or {}).get(name, "any") for name in names}

    def _run(
        self, tasks: Iterator[ReadPiece], ahead: int, progress: bool, *, is_remote: bool = False
    ) -> Iterator[pa.Table]:
        """``is_remote`` is for tasks that wait for a server. Each further thread holds memory."""
        size = sum(file.size for file in self.files)
        with progress_bar("Reading", size, progress) as advance:
            for piece in run_ahead(tasks, ahead, is_remote=is_remote):
                advance(piece.stored_bytes)
                yield piece.table


def gather(tables: Iterator[pa.Table], row_bytes: float, batch_bytes: int) -> Generator[pa.Table]:
    """Small tables are joined and large ones cut, without a copy."""
    held: list[pa.Table] = []
    size, most_rows = 0.0, max(1, int(batch_bytes / row_bytes))
    for table in tables:
        for start in range(0, table.num_rows, most_rows):
            held.append(table.slice(start, most_rows))
            size += held[-1].num_rows * row_bytes
            if 2 * size >= batch_bytes:
                yield pa.concat_tables(held)
                held, size = [], 0
    if held:
        yield pa.concat_tables(held)


def plain_name(name: str) -> str:
    """The name with case, spaces and underscores normalized: "Loan_ID" becomes "loan id"."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").casefold().split())


def matching(name: str, names: list[str]) -> list[int]:
    """The places of the exact name, or else of its other spellings."""
    if names.count(name) == 1:
        return [names.index(name)]
    exact = [place for place, other in enumerate(names) if other == name]
    plain = plain_name(name)
    return exact or [place for place, other in enumerate(names) if plain_name(other) == plain]


def find_columns(name: str, names: list[str], file: File, advice: str = "") -> list[int] | str:
    """The column's positions in the file, or else its key in the file's hive partition."""
    if found := matching(name, names):
        return found
    keys = list(file.partition)
    if found := matching(name, keys):
        return keys[found[0]]
    raise ValueError(
        f"{file.name} has no column {name!r}, which others have. Add it, or leave out the file."
        f"{advice}"
    )


def one_of(columns: Iterable[T], name: str, file: File) -> T:
    """The first of several columns with one name, as a join leaves them. They must be equal."""
    first, *others = columns
    if any(other != first for other in others):
        raise ValueError(
            f"{file.name} has {len(others) + 1} columns named {name!r}, which differ. Rename them."
        )
    return first
