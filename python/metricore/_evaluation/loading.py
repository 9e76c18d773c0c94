"""A study of all rows at once, wherever they are."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from metricore._batched.files import column_kinds, explaining_missing
from metricore._batched.places import locating
from metricore._evaluation.memory import limit_in_bytes, require_fit
from metricore._sources.dask.partitions import Partitions, is_on_dask, schema_of
from metricore._statistics.spill import parse_memory_limit
from metricore._study.request import Request
from metricore._study.study import Study, read_study

if TYPE_CHECKING:
    from metricore._sources.files.source import Source


@contextlib.contextmanager
def whole_study(
    data: Any, source: Source | None, request: Request, memory_limit: Any, subject: str
) -> Iterator[Study]:
    """``source`` is that of ``data``, and ``subject`` is what needs all rows.

    Within the block, errors say where in its file a bad cell is.
    """
    if source is None:
        parse_memory_limit(memory_limit)
        if is_on_dask(data):
            partitions = Partitions(data, request.columns_of(schema_of(data)))
            require_fit(partitions.nbytes(), limit_in_bytes(memory_limit), subject)
            data = partitions.load()
        yield read_study(request, request.select(data))
        return
    kinds = column_kinds(source, request)
    require_fit(source.estimated_bytes(kinds), limit_in_bytes(memory_limit), subject)
    explain = explaining_missing(source, request, kinds)
    selection = request.select(source.load(kinds, kinds=kinds))

    def in_file(row: int) -> int:
        return row if selection.kept is None else int(selection.kept[row])

    explain_kept = explain and (lambda row: explain(in_file(row)))
    with locating(lambda row: source.locate(in_file(row)), request, explain=explain_kept):
        yield read_study(request, selection, source.notes)
