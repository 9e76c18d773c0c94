"""A study of all rows at once, wherever they are."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from metricore._batched.files import column_kinds
from metricore._batched.places import locating
from metricore._evaluation.memory import limit_in_bytes, require_fit
from metricore._files import open_source
from metricore._named.request import Request
from metricore._named.study import Study, read_study
from metricore._streaming.spill import parse_memory_limit

if TYPE_CHECKING:
    from metricore._files.source import Source


@contextlib.contextmanager
def whole_study(data: Any, request: Request, memory_limit: Any, subject: str) -> Iterator[Study]:
    """``subject`` is what needs all rows. Within the block, errors say where a bad cell is."""
    if (source := open_source(data)) is not None:
        with study_of_files(source, request, limit_in_bytes(memory_limit), subject) as study:
            yield study
    else:
        parse_memory_limit(memory_limit)
        yield read_study(request, request.select(data))


@contextlib.contextmanager
def study_of_files(source: Source, request: Request, limit: int, subject: str) -> Iterator[Study]:
    kinds = column_kinds(source, request)
    require_fit(source.estimated_bytes(kinds), limit, subject)
    selection = request.select(source.load(kinds, kinds=kinds))
    kept = selection.kept
    with locating(lambda row: source.locate(row if kept is None else int(kept[row])), request):
        yield read_study(request, selection, source.notes)
