"""Intervals and paired tests, through the table interface and `mc.stats.delong`."""

import functools

import numpy as np
import polars as pl
import rapidstats
from scipy import stats

import metricore as mc
from harness import OURS, Case, Floor, calling, each_contender, time_and_check

ONE_AUC = "one AUC of ours"


def two_models(rows, dtype):
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.3
    first = y + rng.normal(size=rows)
    second = 0.8 * first + 0.6 * (y / 3 + rng.normal(size=rows))
    return y, *((1 / (1 + np.exp(-logits))).astype(dtype) for logits in (first, second))


def placements(y, score):
    """Those of the positives and of the negatives, from midranks."""
    ranks = stats.rankdata(score)
    below = [ranks[side] - stats.rankdata(score[side]) for side in (y, ~y)]
    return below[0] / len(below[1]), 1 - below[1] / len(below[0])


def normal_interval(positives, negatives):
    error = np.sqrt(sum(side.var(ddof=1) / len(side) for side in (positives, negatives)))
    return stats.norm.interval(0.95, positives.mean(), error)


def interval_of_auc(y, score, _):
    return normal_interval(*placements(y, score))


def interval_of_difference(y, first, second):
    return normal_interval(*map(np.subtract, placements(y, second), placements(y, first)))


def ends(table):
    return table["low"][0], table["high"][0]


def our_bootstrap(y, score, _):
    keywords = {"y_true": "y", "y_pred": "score", "confidence": 0.95, "method": "bootstrap"}
    return ends(mc.evaluate({"y": y, "score": score}, "roc_auc", **keywords))


def rapidstats_bootstrap(y, score, _):
    columns = pl.Series(y), pl.Series(score)
    return lambda: rapidstats.Bootstrap(iterations=1000, seed=0).roc_auc(*columns)[::2]


def our_comparison(y, first, second):
    keywords = {"y_true": "y", "y_pred": ["a", "b"], "method": "delong"}
    return ends(mc.compare({"y": y, "a": first, "b": second}, "auc", **keywords))


def our_delong(y, first, second):
    return mc.stats.delong(y, second, first).confidence_interval()


def paired_case(name, call, dtype):
    return Case(
        f"{name}, 1e7 rows, {dtype}",
        functools.partial(two_models, 10**7, dtype),
        interval_of_difference,
        {OURS: calling(call)},
        [Floor(ONE_AUC, at_least=1 / 12, aim=1 / 6)],
        yardsticks={ONE_AUC: calling(lambda y, first, _: mc.roc_auc_score(y, first))},
        rtol=1e-9,
    )


CASES = [
    Case(
        "1,000 bootstrap AUCs, 1e5 rows",
        functools.partial(two_models, 10**5, "float64"),
        interval_of_auc,
        {OURS: calling(our_bootstrap), "rapidstats": rapidstats_bootstrap},
        [Floor("rapidstats", at_least=50, aim=200)],
        # Resampling moves each end by about a sixth of this. The interval is eight times as wide.
        rtol=1e-3,
        peer_rtol=1e-3,
    ),
    paired_case("paired DeLong", our_delong, "float32"),
    paired_case("paired DeLong", our_delong, "float64"),
    paired_case("compare by DeLong", our_comparison, "float32"),
]


@each_contender(CASES)
def test_intervals(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
