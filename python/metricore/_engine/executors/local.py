"""The executor that works in this process, a batch at a time."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar

from metricore._core.inputs.containers import is_a
from metricore._engine.batches.partial import PartialResult
from metricore._engine.batches.plan import ScoredParts
from metricore._engine.executors.disk import Disk
from metricore._engine.memory import decoder_share, shares_of_limit
from metricore._engine.tables.request import Request
from metricore._sources.batching import count_rows
from metricore._sources.source import BATCH_BYTES, Kinds, Source
from metricore._statistics.store.spill import Extent, Spill

_LONG_CHUNK_ROWS = 1 << 18


class Foldable(Protocol):
    """What is kept of a source's batches."""

    def update(self, table: Any, first_row: int) -> None: ...


F = TypeVar("F", bound=Foldable)


def fold(
    source: Source,
    kinds: Kinds,
    start: Callable[[], F],
    limit: int | None,
    batch_bytes: int = BATCH_BYTES,
) -> F:
    """Adds every batch to what ``start`` gives. A file whose types change calls that again."""

    def read() -> F:
        result, first_row = start(), 0
        batches = source.batches(
            kinds, kinds=kinds, batch_bytes=batch_bytes, reader_bytes=decoder_share(limit)
        )
        # Closing ends the threads and the progress bar.
        with contextlib.closing(batches) as tables:
            for table in (
                itertools.chain.from_iterable(map(_in_long_chunks, tables))
                if source.is_lazy
                else tables
            ):
                result.update(table, first_row)
                first_row += count_rows(table) if source.is_lazy else 0
        return result

    return source.rereading(read)


@contextlib.contextmanager
def score(source: Source, request: Request, kinds: Kinds, limit: int) -> Iterator[ScoredParts]:
    batch_bytes, state_bytes = shares_of_limit(limit, request)
    with Spill(state_bytes) as spill, Spill() as files:
        disk = Disk(files, limit)
        kept: list[Extent] = []

        def start() -> PartialResult:
            kept.clear()
            write = disk.new_file()
            keep = (lambda rows: kept.append(write(rows))) if request.has_intervals else None
            return PartialResult(request, spill, keep)

        result = fold(source, kinds, start, limit, batch_bytes)
        plan, found = result.finish()
        result.held.close()
        yield ScoredParts(
            result.schema, plan, found, disk.partitioned(kept, result.schema.row_bytes)
        )


def _in_long_chunks(table: Any) -> list[Any]:
    """Those of an Arrow table are read where they lie. Short ones are better joined, in a copy."""
    chunks = table.to_batches() if is_a(table, "pyarrow", "Table") else []
    return chunks if chunks and len(chunks) * _LONG_CHUNK_ROWS <= table.num_rows else [table]
