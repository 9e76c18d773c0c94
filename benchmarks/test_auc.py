"""AUC, average precision and the ROC curve."""

from __future__ import annotations

from functools import partial

import lightgbm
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
    READ_ONCE,
    SORT,
    Case,
    Floor,
    calling,
    each_contender,
    time_and_check,
)
from reading import read_once
from reference.thresholds import bisection_auc
from score_patterns import PATTERNS, make_rows

SKLEARN = "scikit-learn"
NUMPY_SORTS = "two NumPy sorts"
SMOOTH = "smooth scores"
OUR_AUC = "our AUC"
MACRO = "our macro average"
TENTHS = "ten calls on a tenth of the rows"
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


def with_lightgbm(metric):
    """A booster without trees, whose predictions are the initial scores."""

    def prepare(y, score, weights=None):
        feature = (np.arange(len(y), dtype=np.float32) % 2)[:, None]
        rows = lightgbm.Dataset(feature, y, weight=weights, init_score=score)
        booster = lightgbm.Booster({"objective": "none", "metric": metric, "verbose": -1}, rows)
        return lambda: booster.eval_train()[0][2]

    return prepare


def with_numpy_sorts(y, score):
    def auc(is_positive, is_negative):
        positives, negatives = score.compress(is_positive), score.compress(is_negative)
        positives.sort()
        negatives.sort()
        ranks = (negatives.searchsorted(positives, side).sum() for side in ("left", "right"))
        return sum(ranks) / (2 * len(positives) * len(negatives))

    return partial(auc, y == 1, y == 0)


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
    "LightGBM": with_lightgbm("auc"),
    SORT: sorting,
    READ_ONCE: read_once,
}
AUC = {
    **WEIGHTED_AUC,
    "polars-ds": with_polars_ds(polars_ds.query_roc_auc("y", "score")),
    NUMPY_SORTS: with_numpy_sorts,
}
AP = {
    **dict.fromkeys((OURS, *HELD_BACK), calling(mc.average_precision_score)),
    SKLEARN: calling(metrics.average_precision_score),
    "scors": with_scors(scors.average_precision),
    "rapidstats": with_rapidstats(rapidstats.metrics.average_precision),
    "polars-ds": with_polars_ds(
        polars_ds.query_binary_metrics("y", "score").struct.field("avg_precision"), np.float64
    ),
    "LightGBM": with_lightgbm("average_precision"),
    SORT: sorting,
    READ_ONCE: read_once,
}
# Some peers add up ten million terms in float32.
FLOAT32_PEERS = 1e-3


def held_back(least_on_avx2=10):
    return [
        Floor(FASTEST_PEER, least_on_avx2 if ours == OURS_ON_AVX2 else None, ours=ours)
        for ours in HELD_BACK
    ]


def auc_case(name, rows, dtype, positive_share, *floors):
    floors = [*floors, Floor(NUMPY_SORTS, 1), *held_back(min(10, floors[0].at_least))]
    make_input = partial(make_rows, "smooth", rows, dtype, positive_share)
    return Case(name, make_input, exact_auc, AUC, floors, rtol=0, peer_rtol=FLOAT32_PEERS)


def pattern_case(pattern, label, positive_share, dtype="float32", most=2, aim=None):
    return Case(
        f"AUC, 1e7 {dtype}, {label}: {pattern}",
        partial(make_rows, pattern, ROWS, dtype, positive_share),
        exact_auc,
        {OURS: calling(mc.roc_auc_score)},
        [Floor(SMOOTH, 1 / most, aim and 1 / aim)],
        rtol=0,
        yardsticks={SMOOTH: ours_on_smooth(positive_share)},
    )


def rare_case(name, formula):
    """``formula`` takes the true and the false positives at each threshold."""
    return Case(
        f"{name}, 1e7 float32, 1 positive in 10,000",
        partial(make_rows, "smooth", ROWS, "f", 1e-4),
        lambda y, score: float(formula(*(side.cumsum() for side in tie_sums(y, score)))),
        {OURS: calling(mc.metric(name))},
        [Floor(OUR_AUC, 1 / 2, 1 / 1.2)],
        yardsticks={OUR_AUC: calling(mc.roc_auc_score)},
    )


RARE = {
    "average_precision": lambda tp, fp: np.sum(np.diff(tp, prepend=0) * tp / (tp + fp)) / tp[-1],
    "ks": lambda tp, fp: np.max(np.abs(tp / tp[-1] - fp / fp[-1])),
    "best_f1": lambda tp, fp: np.max(2 * tp / (tp + fp + tp[-1])),
    "tpr_at_fpr@0.01": lambda tp, fp: np.max(tp[fp <= 0.01 * fp[-1]]) / tp[-1],
    "precision_at_recall@0.5": lambda tp, fp: np.max((tp / (tp + fp))[2 * tp >= tp[-1]]),
}


def label_rows(rows=50_000, labels=1000):
    """Each row has one label on average."""
    y, score = make_rows("smooth", rows * labels, "f", 1 / labels)
    return y.astype(np.int8).reshape(rows, labels), score.reshape(rows, labels)


def micro_average_precision(y, score):
    positives, cells = np.sort(score[y == 1]), np.sort(score, axis=None)
    tp, flagged = (len(keys) - keys.searchsorted(positives) for keys in (positives, cells))
    return np.mean(tp / flagged)


CASES = [
    auc_case(
        "AUC, 1e7 float32",
        ROWS,
        "f",
        0.5,
        Floor(FASTEST_PEER, 20),
        Floor(SORT, 1.25, 3),
        Floor(READ_ONCE, None, 1 / 5),
    ),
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
    *(rare_case(name, formula) for name, formula in RARE.items()),
    Case(
        "micro-averaged average precision, 5e4 x 1,000",
        label_rows,
        micro_average_precision,
        {OURS: calling(mc.average_precision_score, average="micro")},
        [Floor(MACRO, 1 / 1.5, 1 / 0.5)],
        yardsticks={MACRO: calling(mc.average_precision_score)},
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
            {OURS: calling(mc.roc_auc_score), SORT: sorting},
            [Floor(TENTHS, round(1 / 1.4, 3)), Floor(SORT, 1)],
            rtol=0,
            yardsticks={TENTHS: ours_on_tenths},
        )
        for name, positive_share in (
            ("AUC, 1e8 float32", 0.5),
            ("AUC, 1e8 float32, 0.5% positive", 0.005),
        )
    ),
    pattern_case("saturated", "balanced", 0.5, "float64", most=1.6, aim=1.1),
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
