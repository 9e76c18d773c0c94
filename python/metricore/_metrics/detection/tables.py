"""Finding images, labels and boxes among a table's columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from metricore._core.errors import InvalidParameterError, check_choice
from metricore._core.inputs import Numbers, as_numbers
from metricore._core.inputs.arrays import Array, raise_if_any
from metricore._core.inputs.containers import column_names
from metricore._core.labels import Labels, as_classes, union
from metricore._metrics.detection.boxes import Boxes, as_box_array, as_boxes, columns_of
from metricore._metrics.detection.formats import BOX_FORMATS, find_boxes, possible_formats

# The core's kinds of true box.
_DIFFICULT, _CROWD = 1, 2


class BoxTable:
    """A dict of columns, or a pandas, polars or Arrow table."""

    def __init__(self, table: Any, name: str) -> None:
        self._table, self._name = table, name
        columns = list(table) if isinstance(table, Mapping) else column_names(table)
        if columns is None:
            raise InvalidParameterError(
                f"{name} is of type {type(table).__name__}. "
                "Pass a dict of columns, or a pandas, polars or Arrow table."
            )
        self._columns = columns

    def __contains__(self, column: str) -> bool:
        return column in self._columns

    def numbers(self, column: str, keyword: str) -> Numbers:
        return as_numbers(*self._named(column, keyword))

    def flags(self, column: str, keyword: str) -> Array:
        values = np.asarray(self.numbers(column, keyword))
        raise_if_any(f"{self._name}[{column!r}]", ~np.isin(values, (0, 1)), "other", "Pass 0 or 1.")
        return values.astype(np.uint8).ravel()

    def kinds(self, rows: int, difficult: str | None, matching: str) -> Array:
        """Marks difficult and crowd boxes. VOC's matching treats a crowd as a difficult box."""
        kinds = np.zeros(rows, np.uint8)
        crowd = _CROWD if matching == "coco" else _DIFFICULT
        marks = {"difficult" if difficult is None else difficult: _DIFFICULT, "iscrowd": crowd}
        for column, kind in marks.items():
            if column in self or column == difficult:
                flags = self.flags(column, "difficult")
                if flags.shape != kinds.shape:
                    raise ValueError(
                        f"The columns of {self._name} must be of one length, not {rows} and "
                        f"{len(flags)}."
                    )
                kinds[flags == 1] = kind
        return kinds

    def labels(self, column: str, keyword: str) -> Labels:
        return Labels(*self._named(column, keyword))

    def boxes(
        self, box: str | Sequence[str] | None, box_format: str | None, inclusive_pixels: bool
    ) -> Boxes:
        names, box_format = find_boxes(self._columns, self._name, box, box_format)
        if len(names) == 1:
            columns = columns_of(as_box_array(*self._named(names[0], "box")))
        else:
            columns = [self.numbers(name, "box") for name in names]
        return as_boxes(columns, box_format, inclusive_pixels)

    def formats(self) -> set[str]:
        return possible_formats(self._columns)

    def _named(self, column: str, keyword: str) -> tuple[Any, str]:
        if column not in self:
            raise ValueError(
                f"{self._name} has no column {column!r}: it has {self._columns}. "
                f"Name the right one with {keyword}=."
            )
        return self._table[column], f"{self._name}[{column!r}]"


def formats_of_sides(
    truth: BoxTable, detections: BoxTable, box: Any, box_format: Any
) -> list[str | None]:
    """The format of each table. A single one is not forced on a table whose names say otherwise."""
    is_pair = isinstance(box_format, list | tuple) and len(box_format) == 2
    formats = list(box_format) if is_pair else [box_format] * 2
    for each in formats:
        check_choice("box_format", each, (None, *BOX_FORMATS))
    allowed = [truth.formats(), detections.formats()]
    if is_pair or box is not None or not any(box_format in own for own in allowed):
        return formats
    return [None if len(own) == 1 and box_format not in own else box_format for own in allowed]


def shared_codes(
    truth: Labels, detections: Labels, listed: Any, keyword: str
) -> tuple[Array, Array, Array]:
    """The known values, which are those ``listed`` or else the truth's, and each side's codes."""
    if listed is None:
        known, source = truth.classes, f"the truth or list all in {keyword}="
    else:
        known = as_classes(list(listed) if isinstance(listed, Set) else listed, keyword)
        source = keyword
        known = union(known, known) if len(known) else known
    truth_codes, codes = (side.codes(known, source).to_array() for side in (truth, detections))
    return known, truth_codes, codes
