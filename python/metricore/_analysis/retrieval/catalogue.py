"""The items that every user ranks, and the core's ranking of them."""

from __future__ import annotations

import collections
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricore._analysis.retrieval.items import ItemRows
from metricore._analysis.retrieval.recommenders import Evaluation, Ranked
from metricore._core.errors import InputError
from metricore._core.inputs import Coded, Numbers
from metricore._core.inputs.arrays import Array
from metricore._core.labels import Labels
from metricore._metricore import ranking as core
from metricore._statistics.grouped.measure import Outcome

_NO_DUPLICATES = np.empty((0, 2), np.int64)


class Catalogue(NamedTuple):
    """``name`` is the input that has them. ``ids`` is None where they go by their positions."""

    name: str
    size: int
    ids: list[Any] | None

    @classmethod
    def of(cls, name: str, size: int, ids: Sequence[Any] | None) -> Catalogue:
        if ids is None or [*ids] == [*range(size)]:
            return cls(name, size, None)
        item, count = collections.Counter(ids).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{name} has the item {item!r} {count} times. List each once.")
        return cls(name, size, [*ids])

    @classmethod
    def common_to(cls, models: Iterable[Catalogue]) -> Catalogue:
        first, *others = models
        for other in others:
            if (other.size, other.ids) != (first.size, first.ids):
                raise ValueError(
                    f"{first.name} and {other.name} differ in their items, of which they have "
                    f"{first.size:,} and {other.size:,}. Give all models the same, in one order."
                )
        return first

    def positions_of(self, rows: ItemRows) -> tuple[Numbers, Numbers, Numbers]:
        """The ``rows`` as the core takes them."""
        if rows.width is not None:
            self._require_same_columns(rows)
        elif self.ids is not None and len(rows.ids):
            return rows.for_core(self._look_up(rows, {id_: at for at, id_ in enumerate(self.ids)}))
        elif isinstance(rows.ids, Coded):
            raise ValueError(
                f"{rows.name} has ids such as {rows.ids.values[0]!r}, and {self.name} names no "
                "items. Pass the items' positions, or name them with a pandas DataFrame."
            )
        return rows.for_core()

    def _require_same_columns(self, rows: ItemRows) -> None:
        if rows.width != self.size:
            raise ValueError(
                f"{rows.name} has {rows.width:,} columns, and {self.name} has {self.size:,} items. "
                "Number the items alike in both, and give the sparse matrix its full shape."
            )
        if self.ids is not None and {*self.ids} == {*range(self.size)}:
            raise ValueError(
                f"{self.name} has the items 0 to {self.size - 1} in another order, and {rows.name} "
                f"names none. If its column j is item j, sort {self.name} by item. To pair by "
                "position, pass an array."
            )

    def _look_up(self, rows: ItemRows, position_of: Mapping[Any, int]) -> Array:
        labels = Labels(rows.ids, rows.name)
        ids, codes = labels.classes.tolist(), labels.codes().to_array()
        positions: Array = np.array([position_of.get(id_, -1) for id_ in ids])[codes]
        if positions[first := positions.argmin()] < 0:
            raise InputError(
                rows.name,
                f"has the item {ids[codes[first]]!r} in",
                f"It is not among those of {self.name}, {reprlib.repr(self.ids)}. Use the same "
                "ids in both, or leave it out.",
                rows=[int(np.searchsorted(rows.starts, first, side="right")) - 1],
            )
        return positions


def rank_catalogue(
    evaluation: Evaluation,
    catalogue: Catalogue,
    add_scores: Callable[[core.CatalogueRanking], None],
    duplicates: Array = _NO_DUPLICATES,
) -> Ranked:
    """A row of ``duplicates`` is an item, and another whose score it gets."""
    ranking = core.CatalogueRanking(
        evaluation.users,
        catalogue.size,
        catalogue.positions_of(evaluation.relevant),
        catalogue.positions_of(evaluation.exclude),
        [measure.for_core() for measure in evaluation.measures],
        [*evaluation.coverages.values()],
        duplicates,
    )
    add_scores(ranking)
    results, shown, lengths, excluded_relevant = ranking.finish(evaluation.weights)
    for measure, result in zip(evaluation.measures, results, strict=True):
        if measure.ties == "document" and (tied := Outcome(measure, *result).tied):
            raise ValueError(
                f"{tied:,} of {evaluation.users:,} users have equal scores for different grades, "
                "and trec_eval breaks such ties by document id, which is not read here. Choose "
                "another rule, such as ties='average'."
            )
    coverages = [(count / catalogue.size, tied) for count, tied in shown]
    return Ranked(results, coverages, lengths, excluded_relevant)


def require_matrix(values: Numbers | Coded, name: str, layout: str) -> None:
    if values.ndim != 2 or 0 in values.shape:
        raise ValueError(f"{name} has shape {values.shape}. Pass a matrix of {layout}.")
