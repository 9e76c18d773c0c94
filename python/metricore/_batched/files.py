"""`evaluate` on files that are read a batch at a time."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from metricore._batched.parts import Part, SlicedPart, read_part
from metricore._batched.places import Explain, locating, names_a_row
from metricore._batched.scoring import Found, Scoring, table_of
from metricore._batched.states import STATEFUL_SLICES, SliceRows, SliceStates
from metricore._batched.survey import Survey
from metricore._core.table import Table
from metricore._statistics.piles import Piles
from metricore._statistics.spill import Spill
from metricore._study.request import Request

if TYPE_CHECKING:
    from metricore._sources.files.source import Kind, Kinds, Source

# Reading ahead, and the copies made of one batch, take about this many times its size. Slices and
# groups add 64-bit columns to rows that may have few bytes, and move them all.
_BATCHES_HELD, _REARRANGED_BATCHES_HELD = 10, 30
_SMALLEST_BATCH_BYTES, _LARGEST_BATCH_BYTES = 1 << 12, 1 << 24

# However small the batches, Arrow's decoders and the allocator of its threads take about this.
_READER_BYTES = 64 << 20

_LONG_CHUNK_ROWS = 1 << 18


def evaluate_files(source: Source, request: Request, limit: int) -> Table:
    kinds = column_kinds(source, request)
    batch_bytes, state_bytes = _shares_of(limit, request)

    def attempt() -> Table:
        with contextlib.ExitStack() as stack:
            spill = stack.enter_context(Spill(state_bytes))
            reading = stack.enter_context(contextlib.ExitStack())

            def read() -> Iterator[Part]:
                reading.close()  # The threads and the progress bar of an earlier pass.
                tables = source.batches(kinds, kinds=kinds, batch_bytes=batch_bytes)
                reading.callback(tables.close)
                first_row = 0
                for table in itertools.chain.from_iterable(map(_in_long_chunks, tables)):
                    yield read_part(request, table, first_row)
                    first_row += table.num_rows

            scoring, parts = _settle(request, read)
            survey = Survey(request)
            return table_of(survey, _score(scoring, parts, survey, spill), source.notes)

    with locating(source.locate, request, explain=explaining_missing(source, request, kinds)):
        return source.rereading(attempt)


def explaining_missing(source: Source, request: Request, kinds: Kinds) -> Explain | None:
    return None if request.drops_missing else lambda row: source.explain_missing(row, kinds)


def _shares_of(limit: int, request: Request) -> tuple[int, int]:
    """The size of a batch, and what is then left for states."""
    is_rearranged = request.roles["by"] or request.roles["group"]
    held, share = (_REARRANGED_BATCHES_HELD, 2) if is_rearranged else (_BATCHES_HELD, 4)
    batch_bytes = min(max(limit // (share * held), _SMALLEST_BATCH_BYTES), _LARGEST_BATCH_BYTES)
    return batch_bytes, max(limit - max(held * batch_bytes, _READER_BYTES), limit // 3, 1)


def _in_long_chunks(table: Any) -> list[Any]:
    """Those are read where they lie. Short ones are better joined, which copies them."""
    chunks = table.to_batches()
    return chunks if len(chunks) * _LONG_CHUNK_ROWS <= table.num_rows else [table]


def _settle(request: Request, read: Callable[[], Iterator[Part]]) -> tuple[Scoring, Iterable[Part]]:
    """Reads until no later class could change how rows are scored: as a rule, one batch."""
    survey, parts = Survey(request), read()
    for count, part in enumerate(parts):
        survey.add(part)
        if survey.specimen and survey.classes >= survey.classes_expected:
            try:
                return Scoring(survey), read() if count else itertools.chain([part], parts)
            except ValueError as error:
                if names_a_row(error) or not survey.has_whole_predictions:
                    raise
    survey.census.notes()  # It refuses a table without rows.
    return Scoring(survey), read()


def _score(scoring: Scoring, parts: Iterable[Part], survey: Survey, spill: Spill) -> list[Found]:
    states, others = SliceStates(scoring, spill), Piles("slice", spill)
    with scoring.explaining(survey, is_complete=False):
        _read_into(states, others, scoring, parts, survey)
    with scoring.explaining(survey, is_complete=True):
        return [*states.finish(), *_score_piles(scoring, others, spill)]


def _read_into(
    states: SliceStates, others: Piles, scoring: Scoring, parts: Iterable[Part], survey: Survey
) -> None:
    for part in parts:
        known_classes = survey.classes
        numbers = survey.add(part)
        if part.slices.keys:
            sliced, has_state = SlicedPart(part, numbers), numbers < STATEFUL_SLICES
            for number, rows in sliced.each(has_state):
                states.add(SliceRows(number, rows, rows["row"]))
            if not has_state.all():
                others.prepare(sliced.together(~has_state)).commit()
        elif part.rows:
            states.add(SliceRows(0, part.rows, part.numbers))
        if survey.classes > known_classes:
            scoring.check_specimen(survey, only_rows=True)


def _score_piles(scoring: Scoring, piles: Piles, spill: Spill) -> Iterator[Found]:
    for pile in piles:
        if pile.fits:
            yield from scoring.score_pile(pile.load())
            continue
        states = SliceStates(scoring, spill)
        for rows in pile.parts():
            states.add(SliceRows(int(rows["slice"][0]), rows, rows["row"]))
        yield from states.finish()


def column_kinds(source: Source, request: Request) -> dict[str, Kind]:
    """The columns that are needed, and what the text of each is read as.

    The classes that the request names are read in the same way, so that "yes" is still a class.
    """
    members = request.members
    has_classes = all(member.target == "classes" for member in members)
    has_labels = request.threshold is None and all(
        member.input in ("labels", "clusters") for member in members
    )
    by_role: dict[str, Kind] = {
        "y_true": "label" if has_classes else "number",
        "y_pred": "label" if has_labels else "number",
        "by": "key",
        "sample_weight": "number",
    }
    scores = {name for names in request.models.values() if len(names) > 1 for name in names}
    kinds: dict[str, Kind] = {}
    for role, names in request.roles.items():
        for name in names:
            source.resolve(name, role)
            kinds.setdefault(name, "number" if name in scores else by_role.get(role, "id"))
    if len(labels := [name for name, kind in kinds.items() if kind == "label"]) > 1:
        types = dict(zip(labels, map(str, source.schema(labels, kinds=kinds).types), strict=True))
        if "string" in types.values():  # A model may never predict the one odd class.
            kinds |= {name: "text" for name in labels if types[name] != "double"}
    y_true = request.roles["y_true"][0]
    if kinds[y_true] == "label" and request.labels:
        listed = [source.as_label(label, y_true) for label in request.labels]
        if len({isinstance(label, str) for label in listed}) > 1:  # As in yes, no and maybe.
            kinds |= dict.fromkeys(labels, "text")
    if len(request.roles["y_true"]) == 1 or request.pos_label is not None:
        request.convert_classes(lambda label: source.as_label(label, y_true, kinds[y_true]))
    return kinds
