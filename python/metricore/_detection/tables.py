"""Finding images, labels and boxes among a table's columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from metricore._detection.boxes import Boxes, as_box_array, as_boxes, columns_of
from metricore._errors import InvalidParameterError, refuse_parameter
from metricore._inputs import Numbers, as_numbers
from metricore._inputs.arrays import Array, refuse_any
from metricore._targets import Labels, as_classes, union

# Names of columns that also say how to read them.
_FORMAT_OF_COLUMNS: dict[tuple[str, ...], str] = {
    ("left", "top", "width", "height"): "xywh",
    ("x", "y", "width", "height"): "xywh",
    ("x", "y", "w", "h"): "xywh",
    ("left", "top", "right", "bottom"): "xyxy",
    ("xmin", "ymin", "xmax", "ymax"): "xyxy",
    ("x1", "y1", "x2", "y2"): "xyxy",
}
_USUAL_BOX_COLUMNS = (*_FORMAT_OF_COLUMNS, ("box",), ("bbox",))


class BoxTable:
    """A dict of columns, or a pandas, polars or Arrow table."""

    def __init__(self, table: Any, name: str) -> None:
        self._table, self._name = table, name
        if isinstance(table, Mapping):
            self._columns = list(table)
        elif hasattr(table, "column_names"):
            self._columns = list(table.column_names)
        elif hasattr(table, "columns"):
            self._columns = list(table.columns)
        else:
            raise InvalidParameterError(
                f"{name} is of type {type(table).__name__}. "
                "Pass a dict of columns, or a pandas, polars or Arrow table."
            )

    def __contains__(self, column: str) -> bool:
        return column in self._columns

    def numbers(self, column: str, keyword: str) -> Numbers:
        return as_numbers(*self._named(column, keyword))

    def flags(self, column: str, keyword: str) -> Array:
        values = np.asarray(self.numbers(column, keyword))
        refuse_any(f"{self._name}[{column!r}]", ~np.isin(values, (0, 1)), "other", "Pass 0 or 1.")
        return values.astype(np.uint8)

    def labels(self, column: str, keyword: str) -> Labels:
        return Labels(*self._named(column, keyword))

    def boxes(
        self, box: str | Sequence[str] | None, box_format: str | None, inclusive_pixels: bool
    ) -> Boxes:
        names = self._box_columns(box, box_format)
        implied = _FORMAT_OF_COLUMNS.get(names)
        if box_format is None and implied is None:
            raise ValueError(
                f"The boxes in {list(names)} of {self._name} could be read in two ways. "
                "Pass box_format='xywh' or box_format='xyxy'."
            )
        if len(names) == 1:
            columns = columns_of(as_box_array(*self._named(names[0], "box")))
        else:
            columns = [self.numbers(name, "box") for name in names]
        return as_boxes(columns, implied if box_format is None else box_format, inclusive_pixels)

    def _box_columns(
        self, box: str | Sequence[str] | None, box_format: str | None
    ) -> tuple[str, ...]:
        if isinstance(box, str):
            return (box,)
        if box is not None:
            if not isinstance(box, list | tuple) or [type(name) for name in box] != [str] * 4:
                refuse_parameter("box", box, "the name of one column, or a list of four")
            return tuple(box)
        found = [
            names
            for names in _USUAL_BOX_COLUMNS
            if all(name in self for name in names)
            and box_format in (None, _FORMAT_OF_COLUMNS.get(names, box_format))
        ]
        if len(found) != 1:
            kind = "boxes" if box_format is None else f"{box_format} boxes"
            raise ValueError(
                f"It is not clear which columns of {self._name} hold its {kind}: it has "
                f"{self._columns}. Name them with box=."
            )
        return found[0]

    def _named(self, column: str, keyword: str) -> tuple[Any, str]:
        if column not in self:
            raise ValueError(
                f"{self._name} has no column {column!r}: it has {self._columns}. "
                f"Name the right one with {keyword}=."
            )
        return self._table[column], f"{self._name}[{column!r}]"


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
