"""CSV files."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.csv

from metricore._files.options import Files
from metricore._files.paths import File
from metricore._files.source import Kinds, Piece, Source, Task


class TextSource(Source):
    def __init__(self, files: list[File], options: Files) -> None:
        self._table = pa.concat_tables(pyarrow.csv.read_csv(file.path) for file in files)
        super().__init__(files, [self._table.schema.names] * len(files))

    def estimated_rows(self) -> int:
        return len(self._table)

    def locate(self, row: int) -> str:
        return f"line {row + 2:,} of {self.title}"

    def _schema(self, wanted: Kinds) -> pa.Schema:
        return pa.schema({name: self._table[self.resolve(name)].type for name in wanted})

    def _tasks(self, wanted: Kinds, batch_bytes: int) -> Iterator[Task]:
        table = pa.table({name: self._table[self.resolve(name)] for name in wanted})
        for batch in table.to_batches(max(1, batch_bytes // (8 * len(wanted)))):
            yield functools.partial(Piece, pa.table(batch), 0)
