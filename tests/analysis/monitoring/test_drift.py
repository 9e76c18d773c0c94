import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from monitor_cases import assert_same, counts_of, figures_of, loans, with_gaps

import metricore as mc
from reference import monitoring as reference

PATTERNS = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "cancelling": lambda rng, rows: rng.choice([1e9, -1e9], rows) + rng.random(rows),
    "float32": lambda rng, rows: rng.random(rows, np.float32).round(1),
    "infinite": lambda rng, rows: rng.choice([-np.inf, 0.0, -0.0, 1.5, np.inf], rows),
    "huge": lambda rng, rows: rng.choice([1.7e308, 1e308, 1.0], rows),
    "tiny": lambda rng, rows: rng.random(rows) * 1e-300,
    "constant": lambda rng, rows: np.full(rows, 0.1),
    "mostly zero": lambda rng, rows: rng.poisson(0.05, rows).astype(np.int16),
    "boolean": lambda rng, rows: rng.random(rows) < 0.95,
    "beyond 2^53": lambda rng, rows: 2**62 + rng.integers(0, 30, rows),
    "int64's ends": lambda rng, rows: rng.choice([-(2**63), 2**63 - 1], rows, p=[0.8, 0.2]),
    "uint64": lambda rng, rows: rng.choice(np.array([0, 2**64 - 2, 2**64 - 1], np.uint64), rows),
    "text": lambda rng, rows: rng.choice(
        ["a", "b", "", "é", "rare"], rows, p=[0.3] * 3 + [0.09, 0.01]
    ),
    "many categories": lambda rng, rows: rng.zipf(1.2, rows).astype(str),
}


def drift_of(periods, values, before):
    baseline = mc.Baseline.fit({"x": before, "score": np.zeros(len(before))}, ["x", "score"])
    data = {"t": periods, "x": values, "score": np.zeros(len(periods))}
    return mc.monitor(data, baseline, by="t", y_pred="score"), baseline.profiles["x"].bins


def assert_matches_reference(periods, values, before):
    result, bins = drift_of(periods, values, before)
    figures, counts = reference.drift(periods.tolist(), values.tolist(), before.tolist(), bins)
    assert counts_of(result, "x") == counts
    found = figures_of(result, "x")
    assert found == pytest.approx(figures, rel=1e-13, abs=0, nan_ok=True)
    for key, value in figures.items():
        assert key[1] not in ("min", "max") or value != value or found[key] == value


@pytest.mark.usefixtures("simd_level")
@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_figure_matches_the_reference(pattern, gaps):
    rng = np.random.default_rng(0)
    # Periods of every length up to several vectors.
    periods = rng.permutation(np.repeat(np.arange(1, 35), np.arange(1, 35)))
    before, values = (PATTERNS[pattern](rng, rows) for rows in (400, len(periods)))
    if gaps:
        periods, before, values = (
            np.ma.array(part, mask=rng.random(len(part)) < gaps)
            for part in (periods, before, values)
        )
    assert_matches_reference(periods, values, before)


@pytest.mark.parametrize("now", ["normal", "float32", "beyond 2^53", "uint64", "boolean", "huge"])
@pytest.mark.parametrize("then", ["normal", "beyond 2^53", "int64's ends", "uint64", "huge"])
def test_edges_of_one_type_cut_values_of_another_exactly(then, now):
    rng = np.random.default_rng(1)
    assert_matches_reference(np.arange(90) % 2, PATTERNS[now](rng, 90), PATTERNS[then](rng, 90))


def test_integers_beyond_2_to_the_53_fall_into_different_bins():
    values = 2**62 + np.arange(100)
    result, _ = drift_of(np.zeros(100), values, values)
    assert counts_of(result, "x") == {0: [10] * 10 + [0]}


@pytest.mark.parametrize("is_sorted", [False, True])
def test_many_rows_give_the_same_bits_on_every_runtime(every_runtime, is_sorted):
    rng, rows = np.random.default_rng(2), 170_001
    periods = rng.integers(0, 7, rows)
    frame = pd.DataFrame({"t": np.sort(periods) if is_sorted else periods})
    frame["score"] = np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(0, 5, rows))
    frame["count"] = pd.Series(rng.poisson(3, rows), dtype="Int64").mask(rng.random(rows) < 0.1)
    frame["kind"] = pd.Categorical.from_codes(rng.integers(-1, 3, rows), ["a", "b", "c"])
    baseline = mc.Baseline.fit(frame[:5000])
    results = every_runtime(lambda: mc.monitor(frame, baseline, by="t", y_pred="score"))
    assert len({result.to_json() + result.distributions.to_json() for result in results}) == 1

    for name in ("score", "count"):
        for metric in ("mean", "min", "max"):
            expected = frame.groupby("t")[name].agg(metric).tolist()
            assert results[0].series(name, metric) == pytest.approx(expected, rel=1e-14)
    edges = [-np.inf, *baseline.profiles["score"].bins.edges, np.inf]
    for name, bins in {"score": pd.cut(frame["score"], edges), "kind": frame["kind"]}.items():
        expected = pd.crosstab(frame["t"], bins.cat.codes % 100).to_numpy()
        found = np.array(list(counts_of(results[0], name).values()))
        np.testing.assert_array_equal(found[:, found.any(axis=0)], expected)


def arrow_in_uneven_chunks(data, encode=False):
    def column(values):
        chunks = [
            pa.array([None] * 3 + part, pa.array(values).type)
            for part in (values[:77], values[77:])
        ]
        return pa.chunked_array(
            [(c.dictionary_encode("encode") if encode else c)[3:] for c in chunks]
        )

    return pa.table({name: column(values) for name, values in data.items()})


CONTAINERS = {
    "pandas": pd.DataFrame,
    "pandas objects": lambda data: pd.DataFrame(data, dtype=object),
    "pandas nullable": lambda data: pd.DataFrame(data).convert_dtypes(),
    "pandas Arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas categories": lambda data: pd.DataFrame(data).astype("category"),
    "polars": pl.DataFrame,
    "polars categories": lambda data: pl.DataFrame(data).cast({"region": pl.Categorical}),
    "Arrow": arrow_in_uneven_chunks,
    "Arrow dictionaries": lambda data: arrow_in_uneven_chunks(data, encode=True),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_result(container):
    options = {"by": "month", "y_pred": "score", "y_true": "bad", "flags": "approved"}
    convert, data = CONTAINERS[container], loans()
    data["month"][5] = None
    assert_same(
        mc.monitor(convert(data), convert(loans(seed=1)), **options),
        mc.monitor(data, loans(seed=1), **options),
    )


@pytest.mark.parametrize(
    "column",
    [
        pa.nulls(3),
        pa.array([None] * 3, pa.string()),
        pa.array([None] * 3, pa.int64()),
        pl.Series([None] * 3),
        pd.Series([None] * 3, dtype="category"),
        [None] * 3,
    ],
)
@pytest.mark.parametrize("before", [[1, 2], ["a", "b"], [None, None]])
def test_a_column_without_any_value_is_missing_whatever_its_type(column, before):
    result, _ = drift_of([1, 1, 1], column, before)
    assert result.series("x", "missing_rate") == [1]


def test_decimals_are_numbers():
    values = [decimal.Decimal("1.25"), None, decimal.Decimal("2.75")]
    for column in (values, pa.array(values), pl.Series(values)):
        assert drift_of([1, 1, 1], column, column)[0].series("x", "mean") == [2]


def test_the_order_of_the_rows_does_not_matter():
    frame, options = pd.DataFrame(loans()), {"by": "month", "y_pred": "score", "y_true": "bad"}
    results = [
        mc.monitor(rows, frame, **options) for rows in (frame, frame.sort_values("month")[::-1])
    ]
    assert_same(*results)


@pytest.mark.parametrize("now", [[7, 8, 9], [7.0, 8.0, 9.0], ["7", "8.0", "9"]])
def test_a_category_is_known_in_any_type(now):
    result, _ = drift_of([1, 1, 1], now, ["7", "8", "n/a"])
    assert counts_of(result, "x") == {1: [1, 1, 0, 1, 0]}
    assert "such as '9': 1." in result.notes[0]


def test_yes_and_no_match_booleans_either_way():
    assert counts_of(drift_of([1, 1], [True, True], ["No", "Yes"])[0], "x") == {1: [0, 2, 0, 0]}
    assert drift_of([1, 1], ["yes", "No"], [True, False])[0].series("x", "mean") == [0.5]


def test_psi_is_flagged_from_each_limit():
    rng = np.random.default_rng(3)
    before = {"x": with_gaps(rng.normal(size=5000), rng)}
    shifts = np.repeat([0, 0.4, 0.8], 5000)
    data = {"shift": shifts, "x": with_gaps(rng.normal(shifts), rng)}

    def flags(**options):
        result = mc.monitor(data, before, by="shift", y_pred="x", **options)
        assert set(result["flag"][result["metric"] != "psi"]) == {""}
        return result["flag"][result["metric"] == "psi"].tolist(), result

    found, result = flags()
    assert found == ["", "warning", "alert"]
    by_chance, lower, higher = result.series("x", "psi")
    assert flags(psi_limits=(lower, higher))[0] == ["", "warning", "alert"]
    assert flags(psi_limits=(by_chance, lower))[0] == ["", "alert", "alert"]
    parts = result.distributions["psi"].reshape(3, -1)
    assert parts.sum(axis=1).tolist() == pytest.approx(result.series("x", "psi"))
