"""A Spark DataFrame, of a classic session or of Spark Connect."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from metricore._core.inputs.containers import is_a
from metricore._sources.batching import count_bytes
from metricore._sources.source import Kinds, PartitionedSource

# Spark tells no size, so the rows are counted, and so many are measured.
_MEASURED_ROWS = 256


def is_on_spark(data: Any) -> bool:
    return is_a(data, "pyspark.sql", "DataFrame")


class SparkSource(PartitionedSource):
    cluster = "Spark"

    def __init__(self, frame: Any) -> None:
        if frame.isStreaming:
            raise ValueError(
                "data is a streaming DataFrame, which has no end. Pass each of its batches, "
                "in foreachBatch."
            )
        self._frame, self._columns = frame, frame.columns
        super().__init__(dict.fromkeys(self._columns, ()))

    def select(self, columns: Iterable[Any]) -> tuple[Any, list[str]]:
        """A DataFrame of these columns under stand-in names, and their real names.

        Spark reads dots in a name, ignores its case, and refuses one that a join has left twice.
        """
        wanted, stand_ins = list(columns), [f"c{place}" for place in range(len(self._columns))]
        places = [place for place, name in enumerate(self._columns) if name in wanted]
        selected = self._frame.toDF(*stand_ins).select(*(stand_ins[place] for place in places))
        return selected, [self._columns[place] for place in places]

    def load(self, columns: Iterable[Any], *, kinds: Kinds | None = None) -> Any:
        selected, names = self.select(columns)
        return selected.toArrow().rename_columns(names)

    def estimated_bytes(self, columns: Iterable[Any]) -> int:
        selected, _ = self.select(columns)
        some = selected.limit(_MEASURED_ROWS).toArrow()
        return int(selected.count()) * count_bytes(some) // max(len(some), 1)
