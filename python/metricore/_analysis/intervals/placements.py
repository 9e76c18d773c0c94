"""DeLong's influences, for rows that no one process holds.

A row's placement is the share of the other class that it is rightly ordered against. The rows are
shuffled by ranges of scores, where it follows from their order and from the other ranges' totals.
A score that equals a border is a range of its own that needs no order, so the rows of a large tie
are spread over all tasks. A second shuffle brings each unit's influences on all models together.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from metricore._analysis.intervals.means import Scored
from metricore._analysis.intervals.trial import total
from metricore._analysis.stats.delong import InfluenceSums
from metricore._analysis.stats.units import Numbering
from metricore._core.inputs import as_scores
from metricore._core.inputs.arrays import Array, dtype_holding
from metricore._core.two_classes import TwoClasses
from metricore._engine.executors.partitioned import Partitioned, by_key, pieces_of_outputs
from metricore._engine.executors.range_steps import sample_size
from metricore._engine.executors.steps import split_by_key
from metricore._metricore import intervals as core
from metricore._statistics.grouped.ids import GroupIds
from metricore._statistics.ordered.ranges import ScoreSample, choose_borders, draw_sample
from metricore._statistics.ordered.runs import Partition, Run
from metricore._statistics.store import rows as _rows
from metricore._statistics.store.hashed import split_rows
from metricore._statistics.store.rows import Rows

#: The numbers of a slice, of one of its trials, and of a model in that.
Key: TypeAlias = tuple[int, int, int]
#: Some rows of each AUC.
Ranked: TypeAlias = dict[Key, Rows]


def ranked_rows(scored: Scored, positive: Any, units: Rows) -> Rows:
    """Those that have weight, with the columns of ``units``."""
    y_true, weights, _ = scored.truth
    is_positive = np.asarray(TwoClasses(y_true).marks(positive))
    rows = units | {
        "score": np.asarray(as_scores(scored.y_pred, "y_pred")),
        "is_positive": is_positive,
    }
    if weights is None:
        return rows
    weights = np.asarray(weights, np.float64)
    return _rows.take(rows | {"sample_weight": weights}, weights != 0)


def sum_influences(
    ranked: Partitioned[Ranked], aucs: dict[Key, float], outputs: int, is_by_unit: bool
) -> dict[tuple[int, int], InfluenceSums]:
    """For each trial. Unless ``is_by_unit``, it has one model and each row is a unit."""
    samples = ranked.map(partial(_sample, sample_size(ranked, outputs))).collect()
    borders = {key: choose_borders(own, outputs) for key, own in by_key(samples).items()}
    in_ranges = ranked.map(partial(_with_ranges, borders))
    totals = in_ranges.map(partial(_weigh, 2 * outputs)).reduce(total)
    shuffled = in_ranges.shuffle(partial(_split, partial(_split_by_range, outputs)), _join, outputs)
    influences = shuffled.map(partial(_influences, totals, aucs))
    if is_by_unit:
        influences = influences.shuffle(
            partial(_split, partial(split_by_key, "unit")), _join, outputs
        )
    sums: dict[tuple[int, int], InfluenceSums] = influences.map(_squared).reduce(total)
    return sums


def _sample(size: int, ranked: Ranked) -> dict[Key, ScoreSample]:
    scores = {key: rows["score"] for key, rows in ranked.items() if _rows.count(rows)}
    return {key: draw_sample(Partition([Run(own)]), own.dtype, size) for key, own in scores.items()}


def _with_ranges(borders: dict[Key, Array], ranked: Ranked) -> Ranked:
    """The borders have the type that the scores of all partitions are compared in."""
    found = {}
    for key, rows in ranked.items():
        if _rows.count(rows):
            if dtype_holding(rows["score"], borders[key]).kind == "O":
                raise ValueError(
                    "y_pred has integers beyond 2^53 in some parts of the table, and another type "
                    "in the rest. Convert it to one type."
                )
            scores = rows["score"].astype(borders[key].dtype, copy=False)
            found[key] = rows | {
                "score": scores,
                "range": core.find_score_ranges(scores, borders[key]),
            }
    return found


def _cells(rows: Rows) -> Array:
    """Each row's place in a table with a row for each range and a column for each class."""
    cells: Array = 2 * rows["range"] + rows["is_positive"]
    return cells


def _weigh(ranges: int, ranked: Ranked) -> dict[Key, Array]:
    def totals(rows: Rows) -> Array:
        cells, nothing = (
            Numbering(_cells(rows), 2 * ranges),
            np.broadcast_to(0.0, _rows.count(rows)),
        )
        weights: Array = core.pool_clusters(nothing, rows.get("sample_weight"), cells)[1]
        return weights.reshape(ranges, 2)

    return {key: totals(rows) for key, rows in ranked.items()}


def _split(
    split: Callable[[Rows, list[int], int], list[Rows]],
    ranked: Ranked,
    borders: list[int],
    stage: int,
) -> list[Ranked]:
    pieces = {key: split(rows, borders, stage) for key, rows in ranked.items()}
    return [
        {key: own[piece] for key, own in pieces.items() if _rows.count(own[piece])}
        for piece in range(len(borders) - 1)
    ]


def _split_by_range(outputs: int, rows: Rows, borders: list[int], stage: int) -> list[Rows]:
    count, piece_of_range = (
        len(borders) - 1,
        pieces_of_outputs(np.arange(2 * outputs) // 2, borders),
    )
    in_turn = np.resize(np.arange(count, dtype=np.uint8), _rows.count(rows))
    return split_rows(
        rows, np.where(rows["range"] & 1, in_turn, piece_of_range[rows["range"]]), count
    )


def _join(pieces: list[Ranked]) -> Ranked:
    return {key: _rows.concatenate(own) for key, own in by_key(pieces).items()}


def _influences(totals: dict[Key, Array], aucs: dict[Key, float], ranked: Ranked) -> Ranked:
    found = {}
    for key, rows in ranked.items():
        # A negative row wins against the positives above it, and a positive one against the rest.
        negatives, positives = totals[key].T
        tied = (np.arange(len(negatives)) % 2 / 2)[:, None] * totals[key][:, ::-1]
        above, below = _before(positives), _before(negatives[::-1])[::-1]
        won = (np.stack([above, below], axis=1) + tied).ravel()[_cells(rows)]
        if (is_inside := rows["range"] & 1 == 0).any():
            own = rows if is_inside.all() else _rows.take(rows, is_inside)
            classes = TwoClasses(own["is_positive"])
            won[is_inside] += core.pairs_won(classes.rows(own["score"], own.get("sample_weight")))
        weight, side = totals[key].sum(axis=0), rows["is_positive"].view(np.uint8)
        share = rows.get("sample_weight", 1) / weight[side]
        influences = share * (won / weight[::-1][side] - aucs[key])
        units = GroupIds.in_rows(rows, "unit").as_rows("unit")
        found[key] = units | {"influence": influences, "is_positive": rows["is_positive"]}
    return found


def _before(amounts: Array) -> Array:
    sums: Array = np.cumsum(np.append(0, amounts[:-1]))
    return sums


def _squared(influences: Ranked) -> dict[tuple[int, int], InfluenceSums]:
    found = {}
    for trial, keys in itertools.groupby(sorted(influences), lambda key: key[:2]):
        models = [influences[key] for key in keys]
        ids = _rows.concatenate([GroupIds.in_rows(rows, "unit").as_rows() for rows in models])
        codes = GroupIds.in_rows(ids).codes()
        size = int(codes.max()) + 1
        columns = [
            (rows["influence"], rows["is_positive"], (own, size))
            for rows, own in zip(models, np.split(codes, len(models)), strict=True)
        ]
        found[trial] = InfluenceSums(*core.sum_influences_by_unit(columns))
    return found
