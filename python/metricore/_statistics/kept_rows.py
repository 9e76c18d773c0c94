"""What the states that keep whole rows share: the form of ``y_true``, and how rows are stored."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._core.columns import Column, require_same_columns
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array, raise_if_any
from metricore._core.inputs.roles import kind_of_value
from metricore._core.two_classes import TwoClasses
from metricore._statistics.base import Need
from metricore._statistics.store.hashed import HashPartition
from metricore._statistics.store.rows import Rows
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored.form import Pieces, Stored, StoredArray, require_stored
from metricore._statistics.stored.values import from_json, to_json

# Rows of this size are scored under any limit.
_ALWAYS_FITS_BYTES = 1 << 24

_RESTORED_ROWS = 1 << 16


def can_be_scored_whole(size: int, spill: Spill) -> bool:
    """Whether rows of so many bytes leave room for the work on them."""
    return size <= max(spill.row_bytes / 2, _ALWAYS_FITS_BYTES)


class TruthForm(NamedTuple):
    """Of the rows so far."""

    #: Up to two, in the order in which they came. Empty for numbers.
    classes: tuple[Any, ...] = ()
    #: 0 until there has been a row.
    columns: int = 0

    def plus(self, later: TruthForm) -> TruthForm:
        classes = tuple(dict.fromkeys(self.classes + later.classes))
        if len(classes) > 2:
            raise ValueError(f"The two states have the classes {[*classes]}. The metric needs two.")
        if self.columns and later.columns:
            require_same_columns("y_true", self.columns, later.columns)
        return TruthForm(classes, self.columns or later.columns)

    def with_numbers(self, y_true: Any) -> tuple[Array, TruthForm]:
        """A copy to keep, and the form of all rows."""
        columns = math.prod(y_true.shape[1:])
        return _shaped(np.array(y_true), columns), self.plus(TruthForm((), columns))

    def with_classes(self, y_true: Column, needs: Sequence[Need]) -> tuple[Coded, TruthForm]:
        """The same for two classes, between which the needs choose in the end."""
        found = TwoClasses(y_true)
        own = [*dict.fromkeys(found.classes)]
        codes = np.asarray(found.marks(own[-1])) * np.uint8(len(own) - 1)
        classes = [*dict.fromkeys([*self.classes, *own])]
        if len(classes) > 2 or len({*map(kind_of_value, classes)}) > 1:
            is_new = np.array([value not in self.classes for value in own])[codes]
            advice = f"Earlier rows have the classes {[*self.classes]}, and the metric needs two."
            raise_if_any("y_true", is_new, "third-class", advice)
        for need in needs:
            need.positive.among(classes)
        return Coded(codes, own), TruthForm(tuple(classes), 1)

    @classmethod
    def restored(cls, fields: Mapping[str, Any]) -> TruthForm:
        form = cls(tuple(from_json(fields["classes"])), fields.get("columns", 1))
        require_stored(len({*form.classes}) <= 2, "it has more than two classes")
        require_stored(type(form.columns) is int and 0 <= form.columns <= 2, "it has stray columns")
        return form


def stored_rows(pieces: Iterable[Rows], form: TruthForm) -> Stored:
    """Consecutive pieces with the same columns and dtypes are stored as one block."""
    blocks: list[tuple[dict[str, Any], list[Rows]]] = []
    for piece in pieces:
        dtypes = {name: getattr(kept, "dtype", np.dtype(bool)) for name, kept in piece.items()}
        if not blocks or blocks[-1][0] != dtypes:
            blocks.append((dtypes, []))
        blocks[-1][1].append(piece)
    arrays = {
        f"{number}/{name}": Pieces(dtype, _stored_parts(own, name, form.classes))
        for number, (dtypes, own) in enumerate(blocks)
        for name, dtype in dtypes.items()
    }
    fields = {"classes": to_json([*form.classes]), "blocks": len(blocks)}
    return Stored(fields | ({"columns": form.columns} if form.columns > 1 else {}), arrays)


def restored_rows(
    fields: Mapping[str, Any], arrays: Mapping[str, StoredArray], *further: str
) -> Iterator[Rows]:
    """A few at a time. ``further`` names columns that each block must have."""
    classes, width = TruthForm.restored(fields)
    for number in range(fields["blocks"]):
        names = ["y_true", "y_pred", *further]
        names += [name for name in ("sample_weight", "group_high") if f"{number}/{name}" in arrays]
        columns = [
            arrays[f"{number}/{name}"].pieces(_RESTORED_ROWS * (width if name == "y_true" else 1))
            for name in names
        ]
        for parts in zip(*columns, strict=True):
            rows: Rows = dict(zip(names, parts, strict=True))
            rows["y_true"] = _shaped(rows["y_true"], width)
            require_stored(len({*map(len, rows.values())}) == 1, "its columns do not match")
            if classes:
                codes = (rows["y_true"] != 0) * np.uint8(len(classes) - 1)
                rows["y_true"] = Coded(codes, [*classes])
            yield rows


def _shaped(values: Array, columns: int) -> Array:
    return values.reshape((-1, columns) if columns > 1 else -1)


def _stored_parts(pieces: list[Rows], name: str, classes: Sequence[Any]) -> Iterator[Array]:
    """Classes are stored as whether a row is of the last of them."""
    for part in HashPartition([{name: piece[name]} for piece in pieces]).parts():
        if isinstance(column := part[name], Coded):
            column = np.array([value == classes[-1] for value in column.values])[column.codes]
        yield column
