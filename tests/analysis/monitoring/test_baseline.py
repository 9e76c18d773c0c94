import json
import os
from pathlib import Path

import numpy as np
import pytest

import metricore as mc
from metricore._analysis.monitoring.baseline_file import VERSION

FIXTURES = Path(__file__).parent / "fixtures"
# What the fixtures were fitted on, with two bins.
FITTED = {
    "score": [0.125, 0.25, 0.5, None],
    "flag": [0, 0, 0, 1],
    "ratio": [1.0, 2.0, 3.0, np.inf],
    "serial": [2**62 + step for step in range(4)],
    "région": ["nord", "sud", "nord", None],
    "empty": [None] * 4,
    "opened": ["2025-01-01"] * 4,
}


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_the_files_of_every_version_open(version):
    baseline = mc.Baseline.load(FIXTURES / f"baseline-v{version}.json")
    assert baseline.counts("score") == {"(-inf, 0.25]": 2, "(0.25, inf)": 1, "(missing)": 1}
    assert baseline.counts("flag") == {"(-inf, 0)": 0, "0": 3, "(0, inf)": 1, "(missing)": 0}
    assert baseline.counts("région") == {"nord": 2, "sud": 1, "(unseen)": 0, "(missing)": 1}
    assert baseline.notes == ["The baseline leaves out 'opened', which holds dates."]
    result = mc.monitor(FITTED, baseline, by="opened", y_pred="score")
    assert result["value"][result["metric"] == "psi"].tolist() == [0] * 6


@pytest.mark.parametrize(("version", "weights"), [(2, {}), (VERSION, {"w": [0.5] * 4})])
def test_the_stored_form_changes_only_with_the_version(tmp_path, version, weights):
    baseline = mc.Baseline.fit(FITTED | weights, bins=2, sample_weight="w" if weights else None)
    baseline.save(tmp_path / "new.json")
    assert (tmp_path / "new.json").read_bytes() == (
        FIXTURES / f"baseline-v{version}.json"
    ).read_bytes()
    assert mc.Baseline.load(tmp_path / "new.json") == baseline != mc.Baseline.fit(FITTED, bins=3)


def test_codes_groups_and_performance_of_version_2_keep_their_meaning():
    rows = np.arange(1010)
    data = {"score": rows % 7 / 7, "bad": rows % 7 + rows % 3 > 5, "age": rows % 9 - 1}
    data["shop"] = [f"shop {row % 101}" for row in rows]
    stored = mc.Baseline.load(FIXTURES / "baseline-v2-full.json")
    result = mc.monitor(data | {"t": rows * 0}, stored, by="t", y_pred="score", y_true="bad")
    assert result["value"][result["metric"] == "psi"].tolist() == [0] * 3
    assert stored.counts("age")["-1 (special)"] == np.sum(data["age"] == -1)
    (kept,) = result.reference["value"][result.reference["metric"] == "roc_auc"]
    assert kept == mc.roc_auc_score(data["bad"], data["score"])


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "baseline.json").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        mc.Baseline.fit(FITTED).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def load_changed(tmp_path, change):
    content = json.loads((FIXTURES / "baseline-v1.json").read_bytes())
    change(content)
    (tmp_path / "changed.json").write_text(json.dumps(content))
    return mc.Baseline.load(tmp_path / "changed.json")


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ValueError, match=r"of version 99, .* Upgrade metricore"):
        load_changed(tmp_path, lambda content: content.update(version=99, variables=None))


@pytest.mark.parametrize(
    ("variable", "change", "message"),
    [
        (0, {"counts": [2, 2]}, "for 'score', the counts do not add up to the 4 rows"),
        (0, {"counts": [3]}, "do not match the bins"),
        (0, {"counts": [4, -1]}, "negative"),
        (0, {"edges": [2, 1]}, "do not increase"),
        (0, {"edges": [np.nan]}, "not finite"),
        (0, {"edges": [10**400]}, "not finite"),
        (0, {"ties": [7]}, "not among the edges"),
        (0, {"name": "flag"}, "'flag' twice"),
        (4, {"categories": ["a", "a"]}, "a category comes twice"),
    ],
)
def test_damage_is_named(tmp_path, variable, change, message):
    with pytest.raises(ValueError, match=f"changed.json is damaged: .*{message}"):
        load_changed(tmp_path, lambda content: content["variables"][variable].update(change))


@pytest.mark.parametrize("junk", [None, True, {}, [[]]])
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_any_field_of_the_wrong_type_is_damage(tmp_path, junk, version):
    content = json.loads((FIXTURES / f"baseline-v{version}.json").read_bytes())
    for entry in (content, *content["variables"], *content.get("performance", ())):
        for key, value in entry.items():
            entry[key] = junk
            (tmp_path / "bad.json").write_text(json.dumps(content))
            entry[key] = value
            with pytest.raises(ValueError, match=r"is damaged|is not a saved baseline"):
                mc.Baseline.load(tmp_path / "bad.json")


@pytest.mark.parametrize(
    "text", [b"", b'{"format": "metri', b"[]", b"\xff\x00\x01", b"[" * 100_000], ids=len
)
def test_other_files_are_refused(tmp_path, text):
    (tmp_path / "other.json").write_bytes(text)
    with pytest.raises(ValueError, match=r"other\.json is not a saved baseline"):
        mc.Baseline.load(tmp_path / "other.json")


def test_dates_and_ids_are_left_out_unless_named():
    rng = np.random.default_rng(0)
    data = {
        "serial": rng.permutation(60) + 1000,
        "rising": np.cumsum(rng.integers(1, 9, 60)),
        "key": [f"L{row}" for row in range(60)],
        "opened": np.arange(60).astype("M8[D]"),
        "income": rng.choice(10**6, 60, replace=False),
    }
    baseline = mc.Baseline.fit(data)
    assert (baseline.columns, len(baseline.notes)) == (["income"], 4)
    assert mc.Baseline.fit(data, list(data)).columns == list(data)


def test_rare_categories_share_a_bin_where_there_are_very_many(tmp_path):
    def shops(start):
        return ["big"] * 500 + [f"shop {row}" for row in range(start, start + 500)]

    mc.Baseline.fit({"shop": shops(0)}).save(tmp_path / "shops.json")
    counts = mc.Baseline.load(tmp_path / "shops.json").counts("shop")
    assert counts.pop("big") == sum(counts.values()) == 500
    assert list(counts) == [*(f"(other {n} of 13)" for n in range(1, 14)), "(missing)"]
    assert "50% of the baseline's values" in mc.Baseline.load(tmp_path / "shops.json").notes[0]
    assert mc.monitoring.psi(shops(0), shops(0)) == 0
    assert mc.monitoring.psi(shops(0), shops(500)) < 0.05  # Shops seen once are always new ones.
    common = np.arange(200).repeat(50).astype("U3")
    assert len(mc.monitoring.psi(common, ["1"]).bins) == 100 + 100 // 5 + 2


@pytest.mark.parametrize(("categories", "rows_each"), [(300, 5), (300, 9), (300, 60), (4000, 5)])
def test_drift_among_rare_categories_shows(categories, rows_each, tmp_path):
    rng, rows = np.random.default_rng(0), categories * rows_each
    names = np.array([f"shop {number}" for number in range(categories)])
    before = names.repeat(rows_each)
    mc.Baseline.fit({"p": np.zeros(rows), "shop": before}).save(tmp_path / "shops.json")

    def psi(among):
        data = {"t": np.zeros(rows), "p": np.zeros(rows), "shop": rng.choice(among, rows)}
        result = mc.monitor(data, tmp_path / "shops.json", by="t", y_pred="p")
        assert result.series("shop", "psi") == [mc.monitoring.psi(before, data["shop"])]
        return result.series("shop", "psi")[0]

    assert psi(names) < 0.05
    for left in (names[: categories // 10], names[::10], np.char.add("new ", names)):
        assert psi(left) > 1


@pytest.mark.parametrize(("categories", "rows"), [(300, 400), (300, 1000), (30_000, 200_000)])
def test_a_long_tail_that_is_replaced_shows_and_one_that_stays_does_not(categories, rows, tmp_path):
    rng = np.random.default_rng(0)

    def shops(new_share):
        numbers = rng.integers(0, categories, rows) + categories * (rng.random(rows) < new_share)
        return np.char.add("s", numbers.astype(str))

    baseline = mc.Baseline.fit({"p": np.zeros(rows), "shop": shops(0)})
    baseline.save(tmp_path / "shops.json")
    assert mc.Baseline.load(tmp_path / "shops.json") == baseline
    later = np.concatenate([shops(0), shops(0.7), shops(1)])
    data = {"t": np.arange(3).repeat(rows), "p": np.zeros(3 * rows), "shop": later}
    result = mc.monitor(data, tmp_path / "shops.json", by="t", y_pred="p")
    flags = [
        r["flag"] for r in result.to_dicts() if (r["variable"], r["metric"]) == ("shop", "psi")
    ]
    assert flags == ["", "alert", "alert"]
    assert result.series("shop", "psi")[0] < 0.1 < 1 < result.series("shop", "psi")[2]
    assert "Values that the baseline lacks" in result.findings[0].text


@pytest.mark.parametrize(("exponent", "rows"), [(1.1, 5000), (1.2, 1000), (1.3, 20_000)])
def test_a_stable_long_tail_raises_no_warning(exponent, rows):
    rng = np.random.default_rng(0)

    def table(rows):
        shops = np.char.add("s", (rng.zipf(exponent, rows) % 50_000).astype(str))
        return {"t": np.arange(rows) % 6, "p": np.zeros(rows), "shop": shops}

    for _ in range(5):
        result = mc.monitor(table(3 * rows), table(rows), by="t", y_pred="p")
        assert {found.level for found in result.findings} <= {"ok", "info"}


def test_categories_that_hardly_repeat_get_a_warning_that_drift_may_not_show():
    data = {"t": [1] * 1000, "p": [0] * 1000, "shop": [f"s{row % 990}" for row in range(1000)]}
    first = mc.monitor(data, data, by="t", y_pred="p").findings[0]
    assert first.level == "warning"
    assert "Drift in 'shop' may go unseen" in first.text


def test_numbers_may_be_categories():
    baseline = mc.Baseline.fit({"branch": [7.0, 7.0, 12.0, np.nan]}, categorical="branch")
    assert baseline.counts("branch") == {"12": 1, "7": 2, "(unseen)": 0, "(missing)": 1}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"x": []}, {}, "no rows"),
        ({}, {}, "has no column"),
        ({"x": [1]}, {"columns": ["y"]}, "no such column"),
        ({"x": [1], "y": [1]}, {"columns": "x", "categorical": "y"}, "which columns lacks"),
        ({0: [1]}, {}, "a name that is text"),
        ({"x": [1]}, {"bins": 0}, "bins is 0"),
        ({"x": [1]}, {"y_true": "x"}, "other columns in y_pred"),
        ({"x": [1], "y": ["a"]}, {"y_true": "x", "y_pred": "y"}, "which has no numbers"),
    ],
)
def test_bad_input_is_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        mc.Baseline.fit(data, **options)
