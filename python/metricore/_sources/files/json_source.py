"""JSON Lines files as one table. A key that a record or a whole file lacks is a missing value."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from metricore._sources.files.guess import Guess
from metricore._sources.files.json_lines import JsonLines, Types
from metricore._sources.files.options import Files
from metricore._sources.files.readings import LISTS
from metricore._sources.files.source import find_columns, matching
from metricore._sources.files.stores import File
from metricore._sources.files.text import Lines, TextSource, blocks_of
from metricore._sources.files.types import width
from metricore._sources.source import Kind


class JsonSource(TextSource[JsonLines]):
    """Its ``names`` are the keys of each file's first block, and later ones that were asked for."""

    _has_numbers = True

    def __init__(self, sheets: list[JsonLines], empty: list[File], options: Files) -> None:
        #: The type of the first value of each key, or the null type until there is one.
        self._first_types: Types = {}
        self._has_seen_all = False
        for sheet in sheets:
            self._add_types(sheet.types)
        super().__init__(sheets, empty, options)

    def __contains__(self, name: object) -> bool:
        self._look_for(name)
        return super().__contains__(name)

    def resolve(self, name: Any, role: str = "A column") -> str:
        self._look_for(name)
        own = super().resolve(name, role)
        for sheet in self._sheets:
            if not matching(own, [*sheet.names, *sheet.file.partition]):
                sheet.names.append(own)
            if self._first_types.get(own) == LISTS.type:
                sheet.lists.update(sheet.names[at] for at in matching(own, sheet.names))
        return own

    def estimated_bytes(self, columns: Iterable[str]) -> int:
        types = {name: self._first_types.get(self.resolve(name), pa.int64()) for name in columns}
        return int(self.estimated_rows() * sum(map(self._width, pa.schema(types))))

    def _look_for(self, name: object) -> None:
        """Reads on until the key has had a value, or to the end."""
        if not isinstance(name, str) or self._has_seen_all or self._is_known(name):
            return
        with self._unchanged(is_last_read=False):
            for sheet, block in blocks_of(self._sheets):
                self._add_types(types := sheet.types_in(block))
                self.names += [key for key in types if not matching(key, self.names)]
                if self._is_known(name):
                    return
        self._has_seen_all = True

    def _is_known(self, name: str) -> bool:
        filled = [key for key, own in self._first_types.items() if own != pa.null()]
        return bool(matching(name, [*filled, *self.files[0].partition]))

    def _add_types(self, types: Types) -> None:
        for key, own in types.items():
            if self._first_types.get(key, pa.null()) == pa.null():
                self._first_types[key] = own

    def _guess(self, name: str, kind: Kind, sheet: Lines) -> Guess:
        guess = super()._guess(name, kind, sheet)
        if self._first_types.get(super().resolve(name)) == LISTS.type:
            guess.fix(LISTS)
        return guess

    def _width(self, field: pa.Field) -> float:
        """A list may hold a score for each of many classes, so the first ones are measured."""
        for sheet in self._sheets if field.type == LISTS.type else ():
            places = find_columns(field.name, sheet.names, sheet.file)
            for block in sheet.blocks() if isinstance(places, list) else ():
                lists = sheet.cells(block, [int(places[0])]).column(0)
                if filled := len(lists) - lists.null_count:
                    return float(lists.nbytes / filled)
        return max(1, width(field.type))
