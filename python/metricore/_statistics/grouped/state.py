"""The state of metrics that are a mean over groups: the rows, until each group is whole.

Any later batch may add to any group, so the rows are kept, and spilled by group. The result scores
a partition of whole groups at a time, as one call does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from metricore import _metricore
from metricore._core.columns import Column, Truth
from metricore._core.errors import InputError, ZeroWeightsError
from metricore._core.inputs import Coded
from metricore._core.inputs.arrays import Array, CodedText
from metricore._core.inputs.roles import kind_of_value
from metricore._core.results import Result, Tally
from metricore._statistics.base import Batch, Need, Statistic
from metricore._statistics.change import Change
from metricore._statistics.grouped.ids import GroupIds, TextCodes, group_ids
from metricore._statistics.grouped.means import GroupMean, GroupValues
from metricore._statistics.ordered.header import comparable_scores
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.hashed import HashPartition, HashStore, split_by_hash
from metricore._statistics.store.rows import Rows
from metricore._statistics.store.spill import Spill
from metricore._statistics.stored.form import Pieces, Stored, StoredArray, require_stored
from metricore._statistics.stored.values import from_json, to_json

# A group of this size is scored under any limit.
_ALWAYS_FITS_BYTES = 1 << 24

_RESTORED_ROWS = 1 << 16

_NO_IDS, _MATRIX, _TEXT_IDS = "no ids", "a matrix of queries", "text ids"


class GroupedStatistic(Statistic):
    """What ranking measures and group AUC share. They differ in what ``y_true`` holds."""

    kind = "grouped"

    @staticmethod
    def compute(need: Need, truth: Truth, y_pred: Any) -> Result:
        bound: Any = need.statistic.bind([need], truth)
        return bound(y_pred)[0]

    @classmethod
    def bind(cls, needs: Sequence[Need], truth: Truth) -> Callable[[Any], list[GroupValues]]:
        raise NotImplementedError

    @staticmethod
    def tallies(summary: GroupValues | GroupMean) -> Sequence[Tally]:
        return summary.tallies

    def __init__(self, needs: Sequence[Need], spill: Spill) -> None:
        super().__init__(needs, spill)
        self._store = HashStore("group", spill)
        # Rows that follow the store's. Without a limit, text ids stay codes until they meet others.
        self._coded: list[Rows] = []
        self._codes: TextCodes | None = None
        self._finished = [GroupMean()] * len(needs)  # Of groups that are known to be whole.
        self._form: str | None = None
        self._classes: list[Any] = []
        self._has_weight = False

    def _read_truth(self, batch: Batch, scores: Array) -> tuple[Array | Coded, list[Any]]:
        """A checked copy of ``y_true``, and the classes of it and of the batches before."""
        raise NotImplementedError

    def _pooled(self, truth: Truth, y_pred: Any) -> list[GroupMean]:
        """Of whole groups. Unlike one call, it takes groups that all have no weight."""
        raise NotImplementedError

    def _blank_tallies(self, need: Need) -> Sequence[Tally]:
        raise NotImplementedError

    def prepare(self, batch: Batch) -> Change:
        weights = batch.sample_weight
        has_weight = weights is None or bool(np.any(weights))
        if batch.group is None and batch.y_true.ndim == 2:
            means = self._pooled(batch.truth, batch.y_pred)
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
        group: Any = batch.group
        form = _form_of(group)
        noting = self._noting(form, classes, has_weight)
        is_coded = form == _TEXT_IDS and isinstance(group, CodedText) and group.ndim == 1
        if is_coded and self.spill.limit is None:
            self._codes = self._codes or TextCodes()
            return noting.add(self, _coded=[rows | {"group": self._codes.of(group)}])
        if not isinstance(group, GroupIds):
            group = group_ids(np.zeros(len(batch.y_true), int) if group is None else group)
        return Change(self._storing_coded(), self._store.adding(rows | group.as_rows()), noting)

    def prepare_merge(self, other: GroupedStatistic) -> Change:
        classes = [*dict.fromkeys(self._classes + other._classes)]
        if len(classes) > 2:
            raise ValueError(f"The two states have the classes {classes}. Group AUC needs two.")
        noting = self._noting(other._form, classes, other._has_weight, other._finished)
        merging = self._storing_coded(), self._store.prepare_merge(other._store)
        theirs = _rows.concatenate(other._coded_as_words())
        return Change(*merging, self._store.adding(theirs), noting)

    def split(self, count: int, level: int) -> list[Self]:
        """For a shuffle: states that have the rows of each group in one of them."""
        pieces = [type(self)(self.needs, self.spill) for _ in range(count)]
        split = split_by_hash(self._everything().load(), "group", level, count)
        for piece, rows in zip(pieces, split, strict=True):
            finished = self._finished if piece is pieces[0] else ()
            noting = piece._noting(self._form, self._classes, self._has_weight, finished)
            Change(piece._store.adding(rows), noting).commit()
        return pieces

    def finish_groups(self) -> None:
        """Let go of the rows, where no later batch or merge will add to any of their groups."""
        self._finished = self._means()
        self.close()

    @property
    def held_bytes(self) -> int:
        return self._store.held_bytes + sum(map(_rows.nbytes, self._coded))

    def reduce(self, names: Sequence[str]) -> list[GroupMean]:
        if not self._has_weight:
            raise ZeroWeightsError
        return self._means()

    def summary(self, reduced: list[GroupMean], index: int) -> GroupMean:
        if self._classes:
            self.needs[index].positive.among(self._classes)
        return reduced[index]

    def store(self) -> Stored:
        """Consecutive parts with the same columns and dtypes are stored as one block."""
        blocks: list[tuple[dict[str, Any], list[Rows]]] = []
        for piece in self._everything().pieces:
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
            "settled": [mean.store() for mean in self._finished],
            "blocks": len(blocks),
        }
        return Stored(fields, arrays)

    def restore(self, fields: Mapping[str, Any], arrays: Mapping[str, StoredArray]) -> None:
        self._form, self._has_weight = str(fields["form"]), bool(fields["has_weight"])
        self._classes = list(from_json(fields["classes"]))
        require_stored(len({*self._classes}) <= 2, "it has more than two classes")
        likes = map(self._blank_tallies, self.needs)
        pairs = zip(fields["settled"], likes, strict=True)
        self._finished = [GroupMean.restored(*pair) for pair in pairs]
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
                self._store.adding(rows).commit()

    def close(self) -> None:
        self._store.close()
        self._coded, self._codes = [], None

    def _coded_as_words(self) -> list[Rows]:
        return self._codes.as_words(self._coded) if self._codes and self._coded else []

    def _storing_coded(self) -> Change:
        return Change(*map(self._store.adding, self._coded_as_words())).set(self, _coded=[])

    def _everything(self) -> HashPartition:
        return HashPartition([*self._store.everything().pieces, *self._coded_as_words()])

    def _stored_parts(self, pieces: list[Rows], name: str) -> Iterator[Array]:
        """Classes are stored as whether a row is of the last of them."""
        for part in HashPartition([{name: piece[name]} for piece in pieces]).parts():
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
        finished = list(map(GroupMean.plus, self._finished, means)) or self._finished
        has_weight |= self._has_weight
        return Change().set(
            self, _form=form, _classes=classes, _finished=finished, _has_weight=has_weight
        )

    def _means(self) -> list[GroupMean]:
        means = self._finished
        partitions: Iterable[HashPartition] = self._store
        if self._coded:
            is_mixed = bool(self._store.everything().pieces)  # A merge may bring spilled rows.
            partitions = [self._everything() if is_mixed else HashPartition(self._coded)]
        for partition in partitions:
            if not partition.fits and partition.nbytes > max(
                self.spill.row_bytes / 2, _ALWAYS_FITS_BYTES
            ):
                rows = sum(map(_rows.count, partition.pieces))
                raise MemoryError(
                    f"One group has {rows:,} rows, and a group is ranked in memory. "
                    f"Pass a memory_limit of {4 * partition.nbytes:,} bytes or more."
                )
            means = list(map(GroupMean.plus, means, self._score(partition.load())))
        return means

    def _score(self, rows: Rows) -> list[GroupMean]:
        group: Any = None if self._form == _NO_IDS else GroupIds.in_rows(rows)
        truth = Truth(rows["y_true"], rows.get("sample_weight"), group)
        try:
            return self._pooled(truth, rows["y_pred"])
        except InputError as error:  # The numbers of a partition's rows would mislead.
            error.rows, error.place = (), "two rows"
            raise

    def _raise_as_one_call(self, batch: Batch) -> None:
        if isinstance(batch.group, GroupIds):
            batch = batch._replace(group=batch.group.numbered())
        self.bind(self.needs, batch.truth)(batch.y_pred)


def _form_of(group: Column | GroupIds | None) -> str:
    """How the groups are given, which must not change."""
    if group is None:
        return _NO_IDS
    if isinstance(group, GroupIds):
        return "matched ids"
    if isinstance(group, CodedText):
        return "bytes ids" if group.are_bytes else _TEXT_IDS
    first = group.values[group.codes.flat[0]] if isinstance(group, Coded) else 0
    return f"{kind_of_value(first)} ids"
