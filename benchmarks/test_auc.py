"""AUC, average precision and the ROC curve."""

from __future__ import annotations

from functools import partial

import numpy as np
import polars as pl
import polars_ds
import rapidstats
import scors
from sklearn import metrics

import metricore as mc
from harness import (
    FASTEST_PEER,
    HELD_BACK,
    OURS,
    OURS_ON_AVX2,
    SMOOTH,
    SORT,
    TENTHS,
    Case,
    Floor,
    calling,
    each_contender,
    time_and_check,
)
from reference.thresholds import bisection_auc
from score_patterns import PATTERNS, make_rows

SKLEARN = "scikit-learn"
ROWS = 10_000_000


def exact_auc(y, score):
    return float(bisection_auc(y, score))


def weighted_rows():
    return *make_rows("smooth", ROWS, np.float32), np.random.default_rng(1).random(ROWS)


def tie_sums(y, score, weights=1):
    """The weight of each class at each distinct score, from the highest down."""
    _, tie = np.unique(-score, return_inverse=True)
    return (np.bincount(tie, side * weights).astype(np.longdouble) for side in (y, 1 - y))


def weighted_auc(y, score, weights):
    positives, negatives = tie_sums(y, score, weights)
    won = np.sum(negatives * (positives.cumsum() - positives / 2))
    return float(won / positives.sum() / negatives.sum())


def average_precision(y, score):
    positives, negatives = tie_sums(y, score)
    precision = positives.cumsum() / (positives + negatives).cumsum()
    return float(np.sum(positives * precision) / positives.sum())


def multiclass_rows(rows=400_000, classes=10):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=rows)
    odds = np.exp(rng.normal(size=(rows, classes)) + np.eye(classes)[y])
    return y, odds / odds.sum(axis=1, keepdims=True)


def with_weights(function):
    return lambda y, score, weights=None: partial(function, y, score, sample_weight=weights)


def with_scors(function):
    def prepare(y, score, weights=None):
        as_scores = None if weights is None else weights.astype(score.dtype)
        return partial(function, y.astype(np.uint8), score, weights=as_scores)

    return prepare


def with_rapidstats(function):
    return lambda y, *columns: partial(function, pl.Series(y == 1), *map(pl.Series, columns))


def with_polars_ds(expression, dtype=None):
    def prepare(y, score):
        frame = pl.DataFrame({"y": y.astype(np.uint32), "score": np.asarray(score, dtype)})
        return lambda: frame.select(expression).item()

    return prepare


def sorting(y, score, weights=None):
    return partial(np.sort, score)


def ours_on_smooth(positive_share):
    def prepare(y, score):
        return partial(mc.roc_auc_score, *make_rows("smooth", len(y), score.dtype, positive_share))

    return prepare


def ours_on_tenths(y, score):
    tenths = list(zip(np.split(y, 10), np.split(score, 10), strict=True))
    return lambda: [mc.roc_auc_score(*tenth) for tenth in tenths]


WEIGHTED_AUC = {
    **dict.fromkeys((OURS, *HELD_BACK), with_weights(mc.roc_auc_score)),
    SKLEARN: with_weights(metrics.roc_auc_score),
    "scors": with_scors(scors.roc_auc),
    "rapidstats": with_rapidstats(rapidstats.metrics.roc_auc),
    SORT: sorting,
}
AUC = {**WEIGHTED_AUC, "polars-ds": with_polars_ds(polars_ds.query_roc_auc("y", "score"))}
AP = {
    **dict.fromkeys((OURS, *HELD_BACK), calling(mc.average_precision_score)),
    SKLEARN: calling(metrics.average_precision_score),
    "scors": with_scors(scors.average_precision),
    "rapidstats": with_rapidstats(rapidstats.metrics.average_precision),
    "polars-ds": with_polars_ds(
        polars_ds.query_binary_metrics("y", "score").struct.field("avg_precision"), np.float64
    ),
    SORT: sorting,
}
# Some peers add up ten million terms in float32.
FLOAT32_PEERS = 1e-3


def held_back(least_on_avx2=10):
    return [
        Floor(FASTEST_PEER, least_on_avx2 if ours == OURS_ON_AVX2 else None, ours=ours)
        for ours in HELD_BACK
    ]


def auc_case(name, rows, dtype, positive_share, *floors):
    floors = [*floors, *held_back(min(10, floors[0].at_least))]
    make_input = partial(make_rows, "smooth", rows, dtype, positive_share)
    return Case(name, make_input, exact_auc, AUC, floors, rtol=0, peer_rtol=FLOAT32_PEERS)


def pattern_case(pattern, label, positive_share):
    return Case(
        f"AUC, 1e7 float32, {label}: {pattern}",
        partial(make_rows, pattern, ROWS, np.float32, positive_share),
        exact_auc,
        {OURS: calling(mc.roc_auc_score), SMOOTH: ours_on_smooth(positive_share)},
        [Floor(SMOOTH, 0.5)],
        rtol=0,
    )


CASES = [
    auc_case("AUC, 1e7 float32", ROWS, "f", 0.5, Floor(FASTEST_PEER, 20), Floor(SORT, 1.25, 3)),
    auc_case("AUC, 1e7 float64", ROWS, "d", 0.5, Floor(FASTEST_PEER, 12), Floor(SORT, 1.25, 4)),
    auc_case(
        "AUC, 1e7 float32, 0.5% positive",
        ROWS,
        "f",
        0.005,
        Floor(FASTEST_PEER, 50),
        Floor(SORT, 3, 10),
    ),
    Case(
        "weighted AUC, 1e7 float32",
        weighted_rows,
        weighted_auc,
        WEIGHTED_AUC,
        [Floor(FASTEST_PEER, 15, 50), *held_back()],
        peer_rtol=FLOAT32_PEERS,
    ),
    Case(
        "average precision, 1e7 float32",
        partial(make_rows, "smooth", ROWS, "f"),
        average_precision,
        AP,
        [Floor(FASTEST_PEER, 20, 80), *held_back()],
        peer_rtol=FLOAT32_PEERS,
    ),
    Case(
        "roc_curve, 1e7 float32",
        partial(make_rows, "smooth", ROWS, "f"),
        metrics.roc_curve,
        {OURS: calling(mc.roc_curve), SKLEARN: calling(metrics.roc_curve)},
        [Floor(SKLEARN, 25, 60)],
    ),
    auc_case("AUC, 1e5 float64", 100_000, "d", 0.5, Floor(FASTEST_PEER, 5, 15)),
    auc_case("AUC, 1e3 float64", 1000, "d", 0.5, Floor(FASTEST_PEER, 4, 8), Floor(SKLEARN, 250)),
    Case(
        "one-vs-rest AUC, 4e5 x 10",
        multiclass_rows,
        lambda y, score: np.mean([exact_auc(y == j, column) for j, column in enumerate(score.T)]),
        {
            OURS: calling(mc.roc_auc_score, multi_class="ovr"),
            SKLEARN: calling(metrics.roc_auc_score, multi_class="ovr"),
        },
        [Floor(SKLEARN, 40)],
    ),
    *(
        Case(
            name,
            partial(make_rows, "smooth", 10 * ROWS, "f", positive_share),
            exact_auc,
            {OURS: calling(mc.roc_auc_score), TENTHS: ours_on_tenths, SORT: sorting},
            [Floor(TENTHS, round(1 / 1.4, 3)), Floor(SORT, 1)],
            rtol=0,
        )
        for name, positive_share in (
            ("AUC, 1e8 float32", 0.5),
            ("AUC, 1e8 float32, 0.5% positive", 0.005),
        )
    ),
    *(
        pattern_case(pattern, label, positive_share)
        for label, positive_share in (("balanced", 0.5), ("0.5% positive", 0.005))
        for pattern in PATTERNS
        if pattern not in ("smooth", "constant")
    ),
]


@each_contender(CASES)
def test_auc(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
