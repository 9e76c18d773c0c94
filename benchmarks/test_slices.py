"""Many slices cost every family about what they cost AUC, and time grows as the work does."""

import timeit

import numpy as np
import polars as pl
import pytest

import metricore as mc
from harness import OURS, Case, Floor, each_contender, record_figure, time_and_check

AUC_BY_SLICES = "our AUC by the same slices"


def table(rows=10_000_000, slices=100_000):
    rng = np.random.default_rng(0)
    y, kind = (rng.random(rows) < 0.3).astype(np.int64), rng.integers(0, 10, rows)
    score = y + rng.normal(size=rows)
    columns = {"y": y, "score": score, "label": (score > 0.5).astype(np.int64), "kind": kind}
    guess = np.where(score > 0, kind, np.roll(kind, 1))
    return (columns | {"guess": guess, "slice": rng.integers(0, slices, rows)},)


def ours(metric, y_true, y_pred):
    return lambda data: (
        lambda: mc.evaluate(data, metric, y_true=y_true, y_pred=y_pred, by="slice")["value"]
    )


def by_polars(formula):
    return lambda data: (
        pl.DataFrame(data).group_by("slice").agg(value=formula).sort("slice")["value"]
    )


def macro_f1(data, y_true="kind", y_pred="guess"):
    rows = pl.DataFrame(data).with_columns(is_right=pl.col(y_true) == pl.col(y_pred))
    both = pl.concat(rows.select("slice", "is_right", label=name) for name in (y_true, y_pred))
    per_class = both.group_by("slice", "label").agg(pl.col("is_right").mean())
    return by_polars(pl.col("is_right").mean())(per_class)


def against_auc(name, contender, expected, floor, aim):
    return Case(
        f"{name} by 1e5 slices, 1e7 rows",
        table,
        expected,
        contenders={OURS: contender},
        yardsticks={AUC_BY_SLICES: ours("roc_auc", "y", "score")},
        floors=[Floor(AUC_BY_SLICES, floor, aim)],
        rtol=1e-10,
    )


Y, LABEL, SCORE = map(pl.col, ("y", "label", "score"))
F1 = 2 * (Y * LABEL).sum() / (Y.sum() + LABEL.sum())
R2 = 1 - ((Y - SCORE) ** 2).mean() / Y.var(ddof=0)

CASES = [
    against_auc("F1", ours("f1", "y", "label"), by_polars(F1), 1, 2),
    against_auc("macro F1 of 10 classes", ours("f1_macro", "kind", "guess"), macro_f1, 1, 2),
    against_auc("R2", ours("r2", "y", "score"), by_polars(R2), None, 1),
]


@each_contender(CASES)
def test_slices(benchmark, case, contender):
    time_and_check(benchmark, case, contender)


def text_classes(rows):
    """A slice for every 100 rows, and a class too."""
    rng = np.random.default_rng(0)
    kind, other, part = rng.integers(0, rows // 100, (3, rows))
    columns = {"kind": kind, "guess": np.where(rng.random(rows) < 0.7, kind, other), "slice": part}
    return pl.DataFrame(columns).with_columns(
        pl.format("class {}", name).alias(name) for name in ("kind", "guess")
    )


def test_growth_with_text_classes(benchmark):
    calls = []
    for data in map(text_classes, (200_000, 2_000_000)):
        calls.append(ours("f1_macro", "kind", "guess")(data))
        assert calls[-1]() == pytest.approx(macro_f1(data).to_list(), rel=1e-12)
    small, large = benchmark.pedantic(
        lambda: [min(timeit.repeat(call, number=1, repeat=5)) for call in calls]
    )
    name = "macro F1 by slices, text classes: time for ten times the rows, slices and classes"
    record_figure(benchmark, name, large / small, at_most=14)
