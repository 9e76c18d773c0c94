"""Weighted figures, against brute force and against repeated rows."""

import json
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from monitor_cases import TABLES, assert_same, figures_of, loans
from sklearn import metrics

import metricore as mc
from metricore._cli import main
from reference import monitoring as reference

FIXTURES = Path(__file__).parent / "fixtures"
OPTIONS = {"by": "month", "y_pred": "score", "y_true": "bad", "flags": "approved"}
WEIGHTED = OPTIONS | {"sample_weight": "w"}


def table(seed, task="classes", rows=600):
    data, rng = loans(rows, seed), np.random.default_rng(seed)
    data["age"] = [None if age < -2 else age for age in rng.integers(-3, 40, rows).tolist()]
    if task == "amounts":
        data["bad"] = [None if bad is None else bad + rng.random() for bad in data["bad"]]
    return data


def weights(seed, rows=600):
    return np.random.default_rng(seed).lognormal(0, 1, rows)


def repeated(data, times):
    return {name: np.array(values, object).repeat(times).tolist() for name, values in data.items()}


def assert_close(result, other, skipped=()):
    pairs = [(result, other), *((getattr(result, n), getattr(other, n)) for n in TABLES)]
    for found, expected in pairs:
        kept = slice(None)
        if "rows" in skipped and found is result:
            kept = ~np.isin(found["metric"], ["calls", "labelled"])
        for name in {*found.columns} - {*skipped}:
            values, wanted = found[name][kept].tolist(), expected[name][kept].tolist()
            if not isinstance(next(iter(wanted), ""), str):
                wanted = pytest.approx(wanted, rel=1e-12, abs=1e-14, nan_ok=True)
            assert values == wanted, name


@pytest.mark.parametrize("options", [{}, {"higher_is_safer": True}, {"task": "regression"}])
def test_whole_weights_give_the_values_of_repeated_rows(options):
    tables = [table(seed, "amounts" if "task" in options else "classes") for seed in (0, 1)]
    times = [np.random.default_rng(seed).integers(0, 5, 600) for seed in (2, 3)]
    options = options | {"special": {"age": [-2, -1]}}
    result = mc.monitor(
        *(t | {"w": w} for t, w in zip(tables, times, strict=True)), **WEIGHTED, **options
    )
    expected = mc.monitor(*map(repeated, tables, times), **OPTIONS, **options)
    assert_close(result, expected, skipped=("rows", "flag"))
    assert result.lift["rows"].tolist() == pytest.approx(expected.lift["rows"].tolist())
    months = np.array(tables[0]["month"])[times[0] > 0]
    assert result.series("", "calls") == np.bincount(months)[1:].tolist()
    assert result.distributions["rows"].sum() == len(months) * (1 + len(result.variables))


PATTERNS = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "cancelling": lambda rng, rows: rng.choice([1e3, -1e3], rows) + rng.random(rows),
    "float32": lambda rng, rows: rng.random(rows, np.float32).round(1),
    "infinite": lambda rng, rows: rng.choice([0.0, -0.0, 1.5, np.inf], rows),
    "huge": lambda rng, rows: rng.choice([1.7e308, 1e200, 1.0], rows),
    "beyond 2^53": lambda rng, rows: 2**62 + rng.integers(0, 30, rows),
    "uint64": lambda rng, rows: rng.choice(np.array([0, 2**64 - 2, 2**64 - 1], np.uint64), rows),
    "text": lambda rng, rows: rng.choice(["a", "b", "é"], rows),
}


@pytest.mark.parametrize("scale", [1, 1e90])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_shares_and_means_match_brute_force(pattern, scale):
    rng = np.random.default_rng(0)
    before, values = (PATTERNS[pattern](rng, rows) for rows in (300, 2500))
    values = np.ma.array(values, mask=rng.random(2500) < 0.1)
    periods, w = rng.integers(0, 3, 2500), scale * weights(0, 2500)
    baseline = mc.Baseline.fit({"x": before, "p": np.zeros(300)}, ["x", "p"])
    data = {"t": periods, "x": values, "p": np.zeros(2500), "w": w}
    result = mc.monitor(data, baseline, by="t", y_pred="p", sample_weight="w")

    bins, figures = baseline.profiles["x"].bins, figures_of(result, "x")
    shares = result.distributions["share"][result.distributions["variable"] == "x"].reshape(3, -1)
    for period in range(3):
        own, own_weights = values[periods == period].tolist(), w[periods == period]
        totals = own_weights @ np.array([reference.bin_counts([value], bins) for value in own])
        assert shares[period] == pytest.approx(totals / totals.sum(), rel=1e-12, abs=0)
        expected = reference.psi(reference.bin_counts(before.tolist(), bins), totals)
        assert figures[period, "psi"] == pytest.approx(expected, rel=1e-10)
        assert figures[period, "missing_rate"] == pytest.approx(totals[-1] / totals.sum())
        if pattern != "text":
            assert figures[period, "mean"] == pytest.approx(mean(own, own_weights), rel=1e-12)


def mean(values, weights):
    if math.inf in values:
        return math.inf
    rows = [(v, Fraction(w)) for v, w in zip(values, weights, strict=True) if v is not None]
    return float(sum(Fraction(v) * w for v, w in rows) / sum(w for _, w in rows))


def test_performance_matches_scikit_learn():
    frame = pd.DataFrame(table(0)).assign(w=weights(0))
    result = mc.monitor(frame, frame, **WEIGHTED)
    errors = mc.monitor(frame, frame, **WEIGHTED, task="regression").series("score", "mse")
    for at, (_, month) in enumerate(frame.dropna(subset=["bad", "score"]).groupby("month")):
        y, p, w = month["bad"], month["score"], month["w"]
        area = metrics.roc_auc_score(y, p, sample_weight=w)
        assert result.series("score", "roc_auc")[at] == pytest.approx(area)
        assert errors[at] == pytest.approx(metrics.mean_squared_error(y, p, sample_weight=w))
        cells = [result.confusion[cell][at] for cell in ("tn", "fp", "fn", "tp")]
        assert cells == pytest.approx(
            metrics.confusion_matrix(y, p >= 0.5, sample_weight=w).ravel()
        )
        assert result["rows"][result["metric"] == "roc_auc"][at] == len(month)


def test_many_rows_give_the_same_bits_on_any_number_of_threads(every_runtime):
    rng = np.random.default_rng(0)
    data = {"t": rng.integers(0, 3, 150_000), "p": rng.random(150_000), "w": weights(1, 150_000)}
    results = every_runtime(lambda: mc.monitor(data, data, by="t", y_pred="p", sample_weight="w"))
    for result in results:
        assert_same(result, results[0])
    expected = [np.average(data["p"], weights=data["w"] * (data["t"] == t)) for t in range(3)]
    assert results[0].series("p", "mean") == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("task", ["classes", "amounts"])
def test_weights_of_1_give_the_unweighted_result(task):
    data, before, ones = table(0, task), table(1, task), {"w": np.ones(600, int)}
    result, expected = (
        mc.monitor(data | ones, before | ones, **WEIGHTED),
        mc.monitor(data, before, **OPTIONS),
    )
    assert_close(result, expected)
    assert (result.findings, result.notes) == (expected.findings, expected.notes)


def test_rows_of_weight_0_count_for_nothing_whatever_they_hold():
    data, before = (table(seed) | {"w": weights(seed).tolist()} for seed in (0, 1))
    junk = {"month": 9, "score": math.inf, "bad": -100, "approved": 7, "region": "new", "w": 0}

    def padded(rows):
        return {name: [junk.get(name), *values] for name, values in rows.items()}

    result = mc.monitor(padded(data), padded(before), **WEIGHTED)
    expected = mc.monitor(data, before, **WEIGHTED)
    assert_close(result, expected)
    assert result.findings == expected.findings
    assert {*result.notes} - {*expected.notes} == {
        "Rows of weight 0, left out: 1 of 601.",
        "The baseline leaves out rows of weight 0: 1 of 601.",
    }


def test_the_baseline_is_cut_at_weighted_quantiles():
    values, w = np.random.default_rng(0).normal(size=5000), weights(1, 5000)
    w *= 1 + 9 * (values > 1)
    edges = mc.Baseline.fit({"x": values, "w": w}, sample_weight="w").profiles["x"].bins.edges
    expected = np.quantile(values, np.arange(1, 10) / 10, weights=w, method="inverted_cdf")
    assert edges == pytest.approx(expected, abs=1e-3)


def test_the_usual_share_of_unseen_categories_takes_its_weight_into_the_groups():
    rng = np.random.default_rng(0)
    data, before = (
        {"t": [1] * 2000, "p": [0] * 2000, "shop": rng.zipf(1.2, 2000).astype(str)} for _ in "ab"
    )
    data["shop"][:500] = np.arange(500).astype("U3") + "x"
    options = {"by": "t", "y_pred": "p", "variables": "shop"}
    result = mc.monitor(data | {"w": [0.3] * 2000}, before, sample_weight="w", **options)
    assert_close(result, mc.monitor(data, before, **options))


def test_the_weight_is_no_variable():
    data = table(0) | {"w": weights(0)}
    for baseline in (data, mc.Baseline.fit(data), mc.Baseline.fit(data, sample_weight="w")):
        result = mc.monitor(data, baseline, **WEIGHTED)
        assert "w" not in result.variables
        assert not any("Not watched" in note for note in result.notes)
    with pytest.raises(ValueError, match="'w' is in sample_weight and in variables"):
        mc.monitor(data, data, variables="w", **WEIGHTED)
    with pytest.raises(ValueError, match="'w' is in sample_weight and has another role"):
        mc.Baseline.fit(data, ["w"], sample_weight="w")


def test_a_note_says_if_only_one_side_is_weighted():
    plain = table(0)
    weighted = plain | {"w": weights(0)}
    for baseline in (plain, mc.Baseline.fit(weighted)):
        notes = " ".join(mc.monitor(weighted, baseline, **WEIGHTED).notes)
        assert "The data is weighted by 'w', and the baseline is not." in notes
    result = mc.monitor(plain, mc.Baseline.fit(weighted, sample_weight="w"), **OPTIONS)
    assert "The baseline is weighted by 'w', and the data is not." in " ".join(result.notes)
    assert "weighted" not in " ".join(mc.monitor(weighted, weighted, **WEIGHTED).notes)


@pytest.mark.parametrize(
    ("weight", "fault"),
    [
        (-1, "-1, which is negative,"),
        (None, "no value"),
        (math.nan, "no value"),
        (math.inf, "inf, which is infinite,"),
        (1e200, r"1e\+200, which is outside 1e-100 to 1e\+100,"),
    ],
)
def test_a_bad_weight_is_named_with_its_row_or_line(tmp_path, weight, fault):
    good = table(0) | {"w": [1.0] * 600}
    bad = good | {"w": [1.0] * 400 + [weight] * 200}
    pd.DataFrame(bad).to_csv(path := tmp_path / "bad.csv", index=False)
    for data, place in ((bad, "row 400"), (path, "line 402 of .*bad.csv")):
        with pytest.raises(ValueError, match=f"^The weight column 'w' has {fault} at {place}"):
            mc.monitor(data, good, **WEIGHTED)
        with pytest.raises(
            ValueError, match=f"baseline's weight column 'w' has {fault} at {place}"
        ):
            mc.monitor(good, data, **WEIGHTED)


def test_weights_that_are_all_0_are_an_error():
    good, zeros = (table(0) | {"w": [weight] * 600} for weight in (1, 0))
    for tables in ((zeros, good), (good, zeros)):
        with pytest.raises(ValueError, match="weight column 'w' is zero in every row"):
            mc.monitor(*tables, **WEIGHTED)


def test_files_dask_and_the_command_give_the_result_of_memory(tmp_path, capsys):
    frame = pd.DataFrame(table(0)).convert_dtypes().assign(w=weights(0) * (np.arange(600) >= 130))
    expected = mc.monitor(frame, frame, **WEIGHTED)
    frame.to_parquet(path := tmp_path / "loans.parquet", row_group_size=100)
    assert_close(mc.monitor(path, path, memory_limit=1000, **WEIGHTED), expected)

    saved, page = str(tmp_path / "baseline.json"), tmp_path / "page.html"
    assert main(["baseline", str(path), "--sample-weight", "w", "-o", saved]) == 0
    assert mc.Baseline.load(saved) == mc.Baseline.fit(frame, sample_weight="w")
    roles = [f"--{role.replace('_', '-')}={name}" for role, name in WEIGHTED.items()]
    assert main(["monitor", str(path), "--baseline", saved, *roles, "-o", str(page)]) == 0
    printed = capsys.readouterr().out
    assert all(found.text in printed for found in expected.findings)
    assert "Rows are weighted by w." in page.read_text("utf-8")
    assert "effective size of the 470 rows" in page.read_text("utf-8")

    parts = pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=5)
    assert_close(mc.monitor(parts, parts.shuffle("month"), **WEIGHTED), expected)


@pytest.mark.parametrize(("task", "label"), [("classes", "bad"), ("amounts", "loss")])
def test_weighted_performance_of_version_3_keeps_its_meaning(tmp_path, task, label):
    rows = np.arange(200)
    data = {"score": rows % 7 / 7, "bad": rows % 7 + rows % 3 > 5, "w": 1 + rows % 4 / 2}
    data |= {"loss": rows % 7 / 7 + rows % 5 / 10, "t": rows * 0}
    path = FIXTURES / f"baseline-v3-{task}.json"
    result = mc.monitor(data, path, by="t", y_pred="score", y_true=label, sample_weight="w")
    assert result.series("score", "psi") == [0]
    peer = metrics.roc_auc_score if task == "classes" else metrics.mean_squared_error
    (stored,) = result.reference["value"][np.isin(result.reference["metric"], ["roc_auc", "mse"])]
    assert stored == pytest.approx(peer(data[label], data["score"], sample_weight=data["w"]))
    mc.Baseline.load(path).save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("name", "key", "change", "message"),
    [
        ("v3", "variables", {"weights": [2.5, 1]}, "the weights do not match the counts"),
        ("v3", "variables", {"squares": [1, 0, 1]}, "the weights do not match the counts"),
        ("v3", "variables", {"weights": [-1, 1, 1]}, "a weight is impossible"),
        ("v3", "variables", {"weights": [9, 1, 1]}, "do not add up to one total"),
        ("v3-classes", "performance", {"weights": []}, "is impossible"),
        ("v3-amounts", "performance", {"weights": [{}]}, '"total" is absent'),
    ],
)
def test_damaged_weights_are_named(tmp_path, name, key, change, message):
    content = json.loads((FIXTURES / f"baseline-{name}.json").read_bytes())
    content[key][0] |= change
    (tmp_path / "bad.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match=f"is damaged: .*{message}"):
        mc.Baseline.load(tmp_path / "bad.json")
