import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import metricore as mc
from metricore.monitoring import psi
from reference import monitoring as reference


def incomes(seed, share, code=-999, rows=5000):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(rows) < share, code, rng.normal(50, 10, rows))
    return np.where(rng.random(rows) < 0.05, np.nan, values)


@pytest.mark.parametrize("code", [-999, 50, 9999.9])
@pytest.mark.parametrize(
    "container", [np.array, pd.Series, lambda x: pa.array(x, from_pandas=True)]
)
def test_a_code_has_a_bin_and_is_no_part_of_the_quantiles(code, container):
    before, after = incomes(0, 0.03, code), incomes(1, 0.09, code)
    edges = np.r_[-np.inf, np.nanquantile(before[before != code], np.arange(1, 10) / 10), np.inf]
    counts = [
        [*pd.cut(x[x != code], edges).value_counts(), np.sum(x == code), np.isnan(x).sum()]
        for x in (before, after)
    ]
    for bins in (10, edges):
        index = psi(container(before), container(after), bins=bins, special=[code])
        assert index == pytest.approx(reference.psi(*counts), rel=1e-12)
        assert index.bins["bin"][-2] == f"{code} (special)"


@pytest.mark.parametrize(("then", "now"), [("f4", "f8"), ("f8", "f4"), ("f8", "f8")])
def test_a_code_is_known_in_either_float_type(then, now):
    values = np.array([-99.9, 1, 2, 3])
    index = psi(values.astype(then), values.astype("f4").astype(now), special=-99.9)
    assert index.bins["rows"][-2] == 1


def test_codes_that_the_baseline_lacks_or_its_type_cannot_hold():
    index = psi(np.uint8([1, 2]), np.ma.array([-1, -999, -999], mask=[0, 0, 1]), special=[-1, -999])
    assert index.bins["rows"][-3:].tolist() == [1, 1, 1]
    assert psi(["a", "b"], ["?"], special=["?", None]).bins["rows"].tolist() == [1, 0, 0, 0, 0]


def test_a_baseline_stores_its_codes_and_no_figure_counts_them(tmp_path):
    before = {"score": [0.1, 0.9, -1, 0.5], "income": [10, -999, 30, 20]}
    special = {"income": [-999], "score": -1}
    mc.Baseline.fit(before, special=special).save(tmp_path / "baseline.json")
    data = {"month": [1] * 4, "score": [0.2, 0.8, -1, -1], "income": [-999, 5, -999, 7]}
    roles = {"by": "month", "y_pred": "score", "y_true": "bad"}
    data["bad"] = [0, 1, 1, 1]
    for result in (
        mc.monitor(data, tmp_path / "baseline.json", **roles),
        mc.monitor(data, before, special=special, **roles),
    ):
        figures = [result.series("income", name)[0] for name in ("mean", "min", "missing_rate")]
        assert figures == [6, 5, 0]
        assert result.series("score", "roc_auc") == [1]
        assert result.distributions["rows"][-2] == 2
    with pytest.raises(ValueError, match="special has no effect on a fitted baseline"):
        mc.monitor(data, tmp_path / "baseline.json", special=special, **roles)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"special": [-999]}, "the codes of each column"),
        ({"special": {"z": [-999]}}, "no such column"),
        ({"special": {"y": [-999]}, "columns": "x"}, "not a watched column"),
        ({"special": {"x": ["none"]}}, "has numbers, and special has 'none'"),
        ({"special": {"x": [np.inf]}}, "Pass finite numbers"),
        ({"special": {"x": [[1]]}}, "a list of up to 100 codes"),
    ],
)
def test_bad_codes_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mc.Baseline.fit({"x": [1, 2], "y": [3, 4]}, **options)
