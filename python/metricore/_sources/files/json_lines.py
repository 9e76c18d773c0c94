"""One JSON Lines file as blocks of cells, which are then read as those of a CSV file are.

Arrow parses a block once it is told a type for each key. Where a value does not have that type, or
a line is broken, Python's parser goes through that block: it takes any mix, and tells the line.
"""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from metricore._sources.files.decoding import Text, count_lines
from metricore._sources.files.layout import Layout
from metricore._sources.files.readings import LISTS, spell_numbers
from metricore._sources.files.records import Block

Types = dict[str, pa.DataType]

_GAP = re.compile(r"[\s\ufeff]*")
# Arrow takes a line of null for a record, and may crash where that is the first.
_NULL_LINE = re.compile(rb"\s*null")
# From here on, a float does not hold every integer.
_EXACT = 2**53
_SCALARS: list[tuple[set[type], pa.DataType]] = [
    (set(), pa.null()),
    ({bool}, pa.bool_()),
    ({int}, pa.int64()),
    ({int, float}, pa.float64()),
]


class JsonLines:
    """It offers what `TextSource` needs of a `Sheet`."""

    def __init__(self, text: Text, decimal: str | None) -> None:
        self.text, self.file, self._mark = text, text.file, decimal or "."
        with contextlib.closing(self.blocks()) as blocks:
            first = next(blocks)
        #: The type that each key had when it was last seen.
        self.types: Types = self.types_in(first)
        #: The keys that hold lists of numbers.
        self.lists: set[str] = set()
        self.names = list(self.types)
        self.layout = Layout(",", self.names, 0, [], False, 0, decimal)
        lines = count_lines(first.text)
        self.estimated_rows = lines * self.file.size // (first.stored_bytes or self.file.size)

    def blocks(self) -> Generator[Block]:
        rest, offset, stored_bytes = b"", 0, 0
        for chunk in self.text.chunks():
            text, stored_bytes = rest + chunk.text, stored_bytes + chunk.stored_bytes
            end = (text.rfind(b"\n") + 1) or (text.rfind(b"\r", 0, -1) + 1)
            if end and not text[:end].isspace():
                yield Block(text[:end], offset, stored_bytes)
                stored_bytes = 0
            rest, offset = text[end:], offset + end
        if rest.strip():
            yield Block(rest + b"\n", offset, stored_bytes)

    def types_in(self, block: Block) -> Types:
        """For every key of the block. One without any value has the null type."""
        with contextlib.suppress(pa.ArrowInvalid):
            return {field.name: _to_parse_as(field.type) for field in _parse(block, None).schema}
        records = [record for _, record in self._records(block)]
        keys = dict.fromkeys(key for record in records for key in record)
        return {key: _type_of([record.get(key) for record in records]) for key in keys}

    def cells(self, block: Block, places: Sequence[int], nulls: Sequence[str] = ()) -> Any:
        """The text of these columns, but for lists of numbers. Without any, it has just rows."""
        keys = {str(at): self.names[at] for at in places or [0]}
        with contextlib.suppress(pa.ArrowInvalid):
            table = _parse(block, {key: self._type(key) for key in keys.values()})
            return pa.record_batch({at: self._spelled(table[key]) for at, key in keys.items()})
        records = [record for _, record in self._records(block)]
        return pa.record_batch({at: self._mixed(block, records, key) for at, key in keys.items()})

    def place(self, block: Block, row: int) -> str:
        starts = [start for start, _ in self._records(block)]
        return self._place(block, starts[row])

    def _type(self, key: str) -> pa.DataType:
        own = self.types.get(key, pa.null())
        if key in self.lists:
            return LISTS.type
        return pa.string() if own in (pa.null(), LISTS.type) else own

    def _spelled(self, column: pa.ChunkedArray) -> pa.Array:
        values = column.combine_chunks()
        if values.type == pa.float64():
            sizes = pc.abs(values)
            if pc.any(pc.and_(pc.greater_equal(sizes, float(_EXACT)), pc.is_finite(sizes))).as_py():
                raise pa.ArrowInvalid("An integer may have been rounded.")
            return spell_numbers(values, self._mark)
        return values if values.type == LISTS.type else values.cast(pa.string())

    def _mixed(self, block: Block, records: list[dict[str, Any]], key: str) -> pa.Array:
        values = [record.get(key) for record in records]
        if key in self.lists:
            for row, value in enumerate(values):
                if value is not None and not _is_list_of_numbers(value):
                    raise ValueError(
                        f"{self.place(block, row)} has {json.dumps(value)[:40]} in the column "
                        f"{key!r}, which is not a list of numbers like the others. Fix the value."
                    )
            return pa.array(values, LISTS.type)
        self.types[key] = _type_of(values)
        floats = pa.array([value if type(value) is float else None for value in values], "float64")
        texts = pa.array([*map(_unless_float, values)], pa.string())
        return pc.coalesce(spell_numbers(floats, self._mark), texts)

    def _records(self, block: Block) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each with the character at which it starts."""
        text, end = block.text.decode(), 0
        decoder = json.JSONDecoder(object_pairs_hook=_without_twins)
        while (start := next(_GAP.finditer(text, end)).end()) < len(text):
            try:
                record, end = decoder.raw_decode(text, start)
                if not isinstance(record, dict):
                    raise ValueError("it is a list or a single value")
            except (ValueError, RecursionError) as error:
                fault = str(getattr(error, "msg", error)).removesuffix(" at")
                raise ValueError(
                    f"{self._place(block, start)} is no JSON object: {fault}. Fix or remove the "
                    "line. Each line must hold one whole object."
                ) from None
            yield start, record

    def _place(self, block: Block, character: int) -> str:
        return self.text.place(block.offset + len(block.text.decode()[:character].encode()))


def _parse(block: Block, types: Types | None) -> pa.Table:
    """Only the keys of ``types``, or all."""
    if _NULL_LINE.match(block.text):
        raise pa.ArrowInvalid("The first line is no object.")
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.text) + 1)
    parsing = types and pyarrow.json.ParseOptions(pa.schema(types), False, "ignore")
    return pyarrow.json.read_json(pa.BufferReader(block.text), reading, parsing)


def _to_parse_as(found: pa.DataType) -> pa.DataType:
    if pa.types.is_list(found) and found.value_type in (pa.int64(), pa.float64()):
        return LISTS.type
    return found if any(found == own for _, own in _SCALARS) else pa.string()


def _type_of(values: list[Any]) -> pa.DataType:
    filled = [value for value in values if value is not None]
    if filled and filled[0] and _is_list_of_numbers(filled[0]):
        return LISTS.type
    kinds = set(map(type, filled))
    return next((own for held, own in _SCALARS if kinds <= held), pa.string())


def _unless_float(value: Any) -> str | None:
    if value is None or isinstance(value, float):
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()  # JSON may have half of an emoji.


def _is_list_of_numbers(value: Any) -> bool:
    return isinstance(value, list) and set(map(type, value)) <= {int, float, type(None)}


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    for key, value in pairs if len(record) < len(pairs) else ():
        if record[key] != value:
            raise ValueError(f"it has two values for {key!r}")
    return record
