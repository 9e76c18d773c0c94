import re
import sys

import numpy as np
import pytest
from report_pages import Parsed, hostile_tables

import metricore as mc

RNG = np.random.default_rng(0)
Y = RNG.integers(0, 2, 6000)
NOISE = RNG.normal(size=6000)
REGION = RNG.choice(["east", "north", "west"], 6000)
DATA = {
    "y": Y,
    "old": Y + NOISE,
    "new": Y + NOISE * np.where(REGION == "east", 3, 0.5),
    "exact": Y + NOISE / 100,
    "region": REGION,
    "day": np.datetime64("2025-01-01") + RNG.integers(0, 30, 6000).astype("m8[D]"),
    "shop": [f"shop {number // 2}" for number in range(6000)],
}
# The AUCs are 13/24 and 19/24, and DeLong's p-value is 0.3239.
SMALL = {"y": [1, 1, 1, 1, 0, 0, 0], "a": [6, 8, 2, 4, 7, 3, 4], "b": [9, 7, 5, 3, 5, 4, 1]}


def report(function, metrics, y_pred, data=DATA, **options):
    return Parsed(function(data, metrics, y_true="y", y_pred=y_pred, **options).to_html())


def test_the_table_comes_first_then_the_curves_and_the_methods_last():
    page = report(mc.evaluate, "auc", ["a", "b"], SMALL, curves=True)
    headings = ["Results", "Curves", "By model", "Findings", "Notes and methods"]
    assert [text for text in page.texts if text in headings] == headings
    assert "AUC: the best is 0.792 for 'b'. Next comes 0.542 for 'a'." in page.text


def test_the_best_model_follows_the_metric_and_not_its_name():
    assert re.search(
        r"auc: the best is \S+ for 'exact'",
        report(mc.evaluate, {"auc": "mse"}, ["old", "exact"]).text,
    )
    text = report(mc.evaluate, "mse", ["old", "new"], by="region").text
    assert "The best model is 'new' in 2 of 3 slices, 'old' in 1." in text


def test_each_value_stands_in_its_slice_and_model():
    page = report(mc.evaluate, ["auc", "mse"], ["old", "new"], by="region")
    alone = report(mc.evaluate, "mse", ["old", "new"], by="region")
    east = REGION == "east"
    errors = [np.mean((DATA[model][east] - Y[east]) ** 2) for model in ("old", "new")]
    rows, old, new = f"{east.sum():,}", *(f"{error:.2f}" for error in errors)
    assert [row[:3] + row[4:] for row in page.rows[:3]] == [
        ["region", "Model", "Rows", "MSE"],
        ["east", "old", rows, old],
        ["east", "new", rows, new],
    ]
    assert alone.rows[:2] == [["region", "Rows", "MSE: old", "MSE: new"], ["east", rows, old, new]]


@pytest.mark.parametrize(("confidence", "verdict"), [(0.95, "not significant"), (0.6, "✓ better")])
def test_significance_follows_the_confidence_level(confidence, verdict):
    row = report(mc.compare, "auc", ["a", "b"], SMALL, confidence=confidence, method="delong").rows[
        1
    ]
    assert row[:5] + row[6:] == ["AUC", "7", "0.542", "0.792", "+0.250", "0.3239", verdict]


def test_a_comparison_says_where_a_model_is_worse():
    page = report(mc.compare, "mse", ["old", "new"], by="region")
    assert [row[-1] for row in page.rows[1:]] == ["▲ worse", "✓ better", "✓ better"]
    assert re.search(r"worse than 'old' in 1 of 3 slices \(\+\S+ for region east\)", page.text)


@pytest.mark.parametrize("by", [None, "y"])
def test_undefined_figures_get_a_warning_and_no_verdict(by):
    data = SMALL | {"y": [1] * 7}
    assert "Undefined: 2 of 2" in report(mc.evaluate, "auc", ["a", "b"], data, by=by).text
    assert "could not be tested" in report(mc.compare, "auc", ["a", "b"], data, by=by).text


@pytest.mark.parametrize("function", [mc.evaluate, mc.compare])
def test_thousands_of_slices_are_cut_short_and_the_page_says_so(function):
    page = function(DATA, "mse", y_true="y", y_pred=["old", "new"], by="shop").to_html()
    assert len(page) < 100_000
    assert "This shows 60 of 3,000" in page


def test_the_worst_of_many_slices_is_shown():
    worst = np.square(NOISE).reshape(-1, 2).sum(axis=1).argmax()
    assert f"shop {worst}" in [row[0] for row in report(mc.evaluate, "mse", "old", by="shop").rows]


def test_no_table_makes_a_page_of_two_megabytes():
    wide = mc.Table({f"{n}": ["<" * 1000] * 100 for n in range(150)}, ["&" * 5000] * 100).to_html()
    metrics = {f"metric {number}": "mse" for number in range(1200)}
    long = mc.evaluate(DATA, metrics, y_true="y", y_pred=["old", "new"], by="day").to_html()
    assert max(len(wide.encode()), len(long.encode())) < 2_000_000
    assert all(f"of {count}. All" in wide for count in ("100 rows", "150 columns", "100 notes"))
    assert "this page lacks" in long


@pytest.mark.parametrize("text", ["<a href=//x>", "$\\oops$", "_x", "東京 كم", "\x00"])
def test_pages_refer_to_nothing_and_charts_spell_names_out(text):
    for kind, table in hostile_tables(text).items():
        page = Parsed(html := table.to_html())
        assert all(
            value[0] == "#" for name, value in page.attributes if name.endswith(("href", "src"))
        )
        assert not re.search(r"url\((?!#)|@import|https?:", html)
        assert repr(text)[1:-1].replace("\\\\", "\\") in page.text
        assert ("svg" in page.tags) == (kind != "plain")


def test_without_matplotlib_the_page_says_how_to_get_charts(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for kind, table in hostile_tables("name").items():
        page = Parsed(table.to_html())
        assert "svg" not in page.tags
        assert ("pip install '.[plot]'" in page.text) == (kind != "plain")


def test_a_page_is_the_same_every_time_and_leaves_matplotlib_as_it_was(tmp_path):
    import matplotlib

    table = mc.evaluate(DATA, "auc", y_true="y", y_pred="old", by="day", confidence=0.95)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        table.to_html(tmp_path / "page.html")
        assert matplotlib.rcParams["font.size"] == 30
    pages = (tmp_path / "page.html").read_text("utf-8"), table.to_html()
    assert len({re.sub("<time.*</time>", "", page) for page in pages}) == 1


def test_the_methods_state_the_conventions_and_the_rows_dropped():
    data = SMALL | {"w": [1, 2, 1, 2, 1, 2, np.nan]}
    options = {"sample_weight": "w", "threshold": 4.5, "pos_label": 0, "missing": "drop"}
    methods = report(mc.evaluate, "recall", "a", data, **options).text.split("Notes and methods")[1]
    for fact in ("Dropped 1 of 7", "weighted by 'w'", "class is 0", "score is 4.5 or more"):
        assert fact in methods
