"""The state of metrics that are a mean over groups: the rows, until each group is whole.

Any later batch may add to any group, so the rows are kept, and spilled by group. The result scores
a pile of whole groups at a time, with the evaluator of one call.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from metricore import _metricore
from metricore._core.errors import warn
from metricore._core.inputs import Coded, as_numbers
from metricore._core.inputs.arrays import Array, refuse_any
from metricore._core.inputs.roles import kind_of_value
from metricore._core.table import Tally
from metricore._metrics.ranking.group_auc import NO_AREA
from metricore._metrics.ranking.measure import NO_MEAN
from metricore._metrics.ranking.queries import Queries
from metricore._metrics.thresholds.rows import TwoClasses
from metricore._named.decisions import mark_positives
from metricore._named.entry import Column, Truth
from metricore._named.families.ranking import QueryEvaluator, measure_of
from metricore._named.metric import SingleMetric
from metricore._named.panel import Panel
from metricore._statistics import rows as _rows
from metricore._statistics.group_ids import GroupIds, group_ids
from metricore._statistics.group_means import GroupMean, group_means
from metricore._statistics.ordered.header import comparable_scores
from metricore._statistics.piles import Pile, Piles
from metricore._statistics.rows import Rows
from metricore._statistics.spill import Spill
from metricore._statistics.state import (
    Batch,
    Change,
    Pieces,
    Recipe,
    State,
    Stored,
    StoredArray,
    require_stored,
)
from metricore._statistics.values import from_json, to_json

# A group of this size is scored under any limit.
_ALWAYS_FITS_BYTES = 1 << 24

_RESTORED_ROWS = 1 << 16

_NO_IDS, _MATRIX = "no ids", "a matrix of queries"


def recipe_for(metric: SingleMetric, exact: bool) -> Recipe:
    return Recipe(QueryState if metric.entry.evaluator is QueryEvaluator else GroupAucState)


class GroupedState(State):
    """What ranking measures and group AUC share. They differ in what ``y_true`` holds."""

    #: The warning where the mean is over no group.
    undefined: str

    def __init__(self, metrics: Sequence[SingleMetric], spill: Spill) -> None:
        super().__init__(metrics, spill)
        self._piles = Piles("group", spill)
        self._settled = [GroupMean()] * len(metrics)  # Of groups that are known to be whole.
        self._form: str | None = None
        self._classes: list[Any] = []
        self._has_weight = False

    def _read_truth(self, batch: Batch, scores: Array) -> tuple[Array | Coded, list[Any]]:
        """A checked copy of ``y_true``, and the classes of it and of the batches before."""
        raise NotImplementedError

    def prepare(self, batch: Batch) -> Change:
        weights = batch.sample_weight
        has_weight = weights is None or bool(np.any(weights))
        if batch.group is None and batch.y_true.ndim == 2:
            means = group_means(self.metrics, batch.truth, batch.y_pred)
            return self._noting(_MATRIX, [], has_weight, means)
        if any(column is not None and column.shape[1:] not in ((), (1,)) for column in batch[:3]):
            self._raise_as_one_call(batch)
        scores = comparable_scores(batch.y_pred)
        _metricore.require_finite(scores, "y_score")
        rows: Rows = {"y_pred": np.array(scores).reshape(-1)}
        if weights is not None:
            rows["sample_weight"] = np.array(weights).reshape(-1)
            if not 0 <= rows["sample_weight"].min() <= rows["sample_weight"].max() < np.inf:
                self._raise_as_one_call(batch)
        rows["y_true"], classes = self._read_truth(batch, rows["y_pred"])
        form, ids = _read_group(batch)
        noting = self._noting(form, classes, has_weight)
        return Change(self._piles.prepare(rows | ids.as_rows()), noting)

    def prepare_merge(self, other: GroupedState) -> Change:
        classes = [*dict.fromkeys(self._classes + other._classes)]
        if len(classes) > 2:
            raise ValueError(f"The two states have the classes {classes}. Group AUC needs two.")
        noting = self._noting(other._form, classes, other._has_weight, other._settled)
        return Change(self._piles.prepare_merge(other._piles), noting)

    def settle(self) -> None:
        """Let go of the rows, where no later batch or merge will add to any of their groups."""
        self._settled = self._means()
        self._piles.close()

    def summarize(self) -> list[GroupMean]:
        if not self._has_weight:
            self._raise_as_one_call(Batch(np.ones(1), np.ones(1), np.zeros(1), np.ones(1)))
        return self._means()

    def finish(self, summary: list[GroupMean], index: int) -> float:
        if len(self._classes) == 2:  # It refuses a pos_label that is neither.
            classes = TwoClasses(np.fromiter(self._classes, object))
            classes.rows(np.zeros(2), None, self.metrics[index].pos_label)
        if not summary[index].weight:
            warn(self.undefined)
        return summary[index].value

    def tallies(self, summary: list[GroupMean], index: int) -> list[Tally]:
        return list(summary[index].tallies)

    def store(self) -> Stored:
        """Consecutive parts with the same columns and dtypes are stored as one block."""
        blocks: list[tuple[dict[str, Any], list[Rows]]] = []
        for piece in self._piles.everything().pieces:
            dtypes = {name: getattr(kept, "dtype", np.dtype(bool)) for name, kept in piece.items()}
            if not blocks or blocks[-1][0] != dtypes:
                blocks.append((dtypes, []))
            blocks[-1][1].append(piece)
        arrays = {
            f"{number}/{name}": Pieces(dtype, self._stored_parts(pieces, name))
            for number, (dtypes, pieces) in enumerate(blocks)
            for name, dtype in dtypes.items()
        }
        fields = {
            "form": self._form,
            "classes": to_json(self._classes),
            "has_weight": self._has_weight,
            "settled": [mean.store() for mean in self._settled],
            "blocks": len(blocks),
        }
        return Stored(fields, arrays)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        self._form, self._has_weight = str(fields["form"]), bool(fields["has_weight"])
        self._classes = list(from_json(fields["classes"]))
        require_stored(len({*self._classes}) <= 2, "it has more than two classes")
        y_true = Coded(np.zeros(1, np.uint8), self._classes) if self._classes else np.zeros(1)
        likes = group_means(self.metrics, Truth(y_true, None, np.zeros(1)), np.zeros(1))
        pairs = zip(fields["settled"], likes, strict=True)
        self._settled = [GroupMean.restored(*pair) for pair in pairs]
        for number in range(fields["blocks"]):
            names = ["y_true", "y_pred", "group"]
            names += [n for n in ("sample_weight", "group_high") if f"{number}/{n}" in arrays]
            columns = [arrays[f"{number}/{name}"].pieces(_RESTORED_ROWS) for name in names]
            for parts in zip(*columns, strict=True):
                rows: Rows = dict(zip(names, parts, strict=True))
                words = GroupIds.in_rows(rows).as_rows().values()
                is_sound = len({*map(len, parts)}) == 1 and all(w.dtype == np.int64 for w in words)
                require_stored(is_sound, "the columns of its groups do not match")
                if self._classes:
                    is_last = rows["y_true"] != 0
                    codes = is_last * np.uint8(len(self._classes) - 1)
                    rows["y_true"] = Coded(codes, self._classes)
                self._piles.prepare(rows).commit()

    def close(self) -> None:
        self._piles.close()

    def _stored_parts(self, pieces: list[Rows], name: str) -> Iterator[Array]:
        """Classes are stored as whether a row is of the last of them."""
        for part in Pile([{name: piece[name]} for piece in pieces]).parts():
            if isinstance(column := part[name], Coded):
                column = np.array([v == self._classes[-1] for v in column.values])[column.codes]
            yield column

    def _noting(
        self, form: str | None, classes: list[Any], has_weight: bool, means: Sequence[Any] = ()
    ) -> Change:
        if self._form not in (None, form):
            raise ValueError(
                f"group is given as {form} here, and as {self._form} in earlier rows. "
                "Use one form in all batches."
            )
        settled = list(map(GroupMean.plus, self._settled, means)) or self._settled
        has_weight |= self._has_weight
        return Change().set(
            self, _form=form, _classes=classes, _settled=settled, _has_weight=has_weight
        )

    def _means(self) -> list[GroupMean]:
        means = self._settled
        for pile in self._piles:
            if not pile.fits and pile.nbytes > max(self.spill.row_bytes / 2, _ALWAYS_FITS_BYTES):
                rows = sum(map(_rows.count, pile.pieces))
                raise MemoryError(
                    f"One group has {rows:,} rows, and a group is ranked in memory. "
                    f"Pass a memory_limit of {4 * pile.nbytes:,} bytes or more."
                )
            means = list(map(GroupMean.plus, means, self._score(pile.load())))
        return means

    def _score(self, rows: Rows) -> list[GroupMean]:
        group = None if self._form == _NO_IDS else GroupIds.in_rows(rows).numbered()
        truth = Truth(rows["y_true"], rows.get("sample_weight"), group)
        try:
            return group_means(self.metrics, truth, rows["y_pred"])
        except ValueError as error:  # The numbers of a pile's rows would mislead.
            error.args = (re.sub(r"between rows \d+ and \d+", "between two rows", str(error)),)
            raise

    def _raise_as_one_call(self, batch: Batch) -> None:
        if isinstance(batch.group, GroupIds):
            batch = batch._replace(group=batch.group.numbered())
        Panel(self.metrics, batch.truth).score(batch.y_pred)


class QueryState(GroupedState):
    undefined = NO_MEAN

    def _read_truth(self, batch: Batch, scores: Array) -> tuple[Array, list[Any]]:
        grades = np.array(as_numbers(batch.y_true, "relevance")).reshape(-1)
        highest = min(measure_of(metric.entry).max_grade for metric in self.metrics)
        if not 0 <= float(grades.min()) <= float(grades.max()) <= highest:
            self._raise_as_one_call(batch)
        if batch.sample_weight is not None and np.any(batch.sample_weight):
            group = batch.group.numbered() if isinstance(batch.group, GroupIds) else batch.group
            Queries(grades, group, sample_weight=batch.sample_weight)  # A query has one weight.
        return grades, []


class GroupAucState(GroupedState):
    undefined = NO_AREA

    def _read_truth(self, batch: Batch, scores: Array) -> tuple[Coded, list[Any]]:
        if batch.group is None:
            self._raise_as_one_call(batch)
        found = TwoClasses(batch.y_true)
        own = [*dict.fromkeys(found.classes)]
        codes = np.asarray(mark_positives(found, own[-1])) * np.uint8(len(own) - 1)
        classes = [*dict.fromkeys(self._classes + own)]
        if len(classes) > 2 or len({*map(kind_of_value, classes)}) > 1:
            is_new = np.array([value not in self._classes for value in own])[codes]
            advice = f"Earlier rows have the classes {self._classes}, and group AUC needs two."
            refuse_any("y_true", is_new, "third-class", advice)
        if len(own) == 2:
            for metric in self.metrics:
                found.rows(scores, None, metric.pos_label)
        return Coded(codes, own), classes


def _read_group(batch: Batch) -> tuple[str, GroupIds]:
    """How the groups are given, which must not change, and the ids."""
    group: Column | GroupIds | None = batch.group
    if group is None:
        return _NO_IDS, GroupIds(np.zeros(len(batch.y_true), np.int64))
    if isinstance(group, GroupIds):
        return "matched ids", group
    kind = kind_of_value(group.values[group.codes.flat[0]]) if isinstance(group, Coded) else ""
    return f"{kind or 'numeric'} ids", group_ids(group)
