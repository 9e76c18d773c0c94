"""A year of scored rows with 20 variables: drift of each, and performance, for every month."""

from __future__ import annotations

import functools

import numpy as np
import pandas as pd

import metricore as mc
from harness import OURS, Case, Floor, each_contender, time_and_check

PANDAS = "pandas"
ROWS = 10_000_000
BASELINE_ROWS = 200_000
THRESHOLD = 0.2
FLOOR = 1e-4


def variable(rng, place, drift):
    """Floats with and without gaps, whole numbers, flags and categories, in turn."""
    rows = len(drift)
    if place % 10 < 4:
        return rng.standard_normal(rows) + drift * (place % 3)
    if place % 10 < 6:
        return np.where(
            rng.random(rows, np.float32) < 0.02 + drift, np.nan, rng.exponential(1, rows)
        )
    if place % 10 == 6:
        return rng.integers(18, 90, rows)
    if place % 10 == 7:
        return rng.random(rows, np.float32) < 0.3 + drift
    return pd.Categorical.from_codes(rng.integers(-1, 8, rows, np.int8), list("abcdefgh"))


def loans(rows, seed, is_in_order):
    rng = np.random.default_rng(seed)
    day = rng.integers(0, 365, rows)
    day = np.sort(day) if is_in_order else day
    drift = day / 2000 * seed
    score = rng.beta(2, 11, rows)
    columns = {
        "date": (np.datetime64("2025-01-01") + day.astype("m8[D]")).astype("M8[us]"),
        "score": score,
        "bad": np.where(rng.random(rows) < day / 2000, np.nan, rng.random(rows) < score),
        "approved": score < 0.3,
    }
    columns |= {f"x{place}": variable(rng, place, drift) for place in range(20)}
    return pd.DataFrame(columns, copy=False)


def year_and_baseline(is_in_order):
    baseline = mc.Baseline.fit(loans(BASELINE_ROWS, 0, False).drop(columns=["bad", "approved"]))
    return loans(ROWS, 1, is_in_order), baseline


def with_metricore(frame, baseline):
    options = {"y_pred": "score", "y_true": "bad", "flags": "approved", "threshold": THRESHOLD}
    return mc.monitor(frame, baseline, by="date", period="month", **options)


def figures_of(result):
    """In the order that `with_pandas` gives them."""
    figures = [result.series("", "calls"), result.series("approved", "rate")]
    figures += [result.series("bad", metric) for metric in ("labelled", "response_rate")]
    figures += [result.series("score", metric) for metric in ("roc_auc", "gini", "ks")]
    figures += [result.confusion[cell] for cell in ("tp", "fp", "fn", "tn")]
    figures += [result.lift[column] for column in ("lift", "gain")]
    main = {}
    for name, metric, value in zip(
        *(result[c].tolist() for c in ("variable", "metric", "value")), strict=True
    ):
        main.setdefault(name, {}).setdefault(metric, []).append(value)
    names, rows, parts = (result.distributions[column] for column in ("variable", "rows", "psi"))
    for name in ("score", *result.variables):
        figures += [rows[names == name], parts[names == name]]
        figures += [
            main[name][m] for m in ("psi", "missing_rate", "mean", "min", "max") if m in main[name]
        ]
    return tuple(figures)


def bin_codes(column, bins):
    if bins.kind == "categorical":
        known = pd.Index(bins.categories).get_indexer(column.cat.categories)
        table = np.append(np.where(known < 0, len(bins) - 2, known), len(bins) - 1)
        return table[column.cat.codes.to_numpy()]
    edges = np.sort([*bins.edges, *np.nextafter(bins.ties, -np.inf), np.inf])
    return edges.searchsorted(column.to_numpy())  # NaN sorts last, into the bin for missing values.


def performance(rows):
    """Every figure from one sort. The scores have no ties, which this leaves unchecked."""
    scores = rows["score"].to_numpy()
    order = np.argsort(-scores)
    bad = rows["bad"].to_numpy()[order]
    tp = np.append(0, bad.cumsum())
    fp = np.arange(len(tp)) - tp
    auc = tp[1:] @ (1 - bad) / (tp[-1] * fp[-1])
    ks = np.abs(tp / tp[-1] - fp / fp[-1]).max()
    cut = np.count_nonzero(scores >= THRESHOLD)
    gain = np.interp(np.arange(1, 11) * len(bad) / 10, np.arange(len(tp)), tp) / tp[-1]
    confusion = tp[cut], fp[cut], tp[-1] - tp[cut], fp[-1] - fp[cut]
    return auc, 2 * auc - 1, ks, *confusion, np.diff(gain, prepend=0) * 10, gain


def with_pandas(frame, baseline):
    """Groups once, and counts bins with NumPy, which is far quicker than `cut` and `crosstab`."""
    month = pd.Categorical(frame["date"].dt.month)
    months = frame.groupby(month, observed=True)
    calls = months.size().to_numpy()
    figures = [calls, months["approved"].mean(), months["bad"].count(), months["bad"].mean()]
    labelled = frame[["score", "bad"]].groupby(month, observed=True)
    figures += map(
        np.hstack, zip(*(performance(rows.dropna()) for _, rows in labelled), strict=True)
    )
    codes = month.codes.astype(np.intp)
    for name, profile in baseline.profiles.items():
        width = len(profile.bins)
        cells = codes * width + bin_codes(frame[name], profile.bins)
        counts = np.bincount(cells, minlength=len(calls) * width).reshape(-1, width)
        actual = np.maximum(counts / calls[:, None], FLOOR)
        expected = np.maximum(profile.shares, FLOOR)
        parts = (actual - expected) * np.log(actual / expected)
        figures += [counts.ravel(), parts.ravel(), parts.sum(axis=1), counts[:, -1] / calls]
        if profile.bins.kind == "numeric":
            figures += [months[name].mean(), months[name].min(), months[name].max()]
    return tuple(np.asarray(figure, float) for figure in figures)


CASES = [
    Case(
        f"monitor, 1e7 rows x 20 variables, 12 months, {order}",
        functools.partial(year_and_baseline, order == "in date order"),
        with_pandas,
        {
            OURS: lambda *arguments: lambda: figures_of(with_metricore(*arguments)),
            PANDAS: lambda *arguments: functools.partial(with_pandas, *arguments),
        },
        [Floor(PANDAS, 10)],
        rtol=1e-10,
    )
    for order in ("in date order", "shuffled")
]


@each_contender(CASES)
def test_monitoring(benchmark, case, contender):
    time_and_check(benchmark, case, contender)
