import math
import re

import numpy as np
import pytest
from report_pages import Parsed

import metricore as mc
from metricore._report.trends import outline

BASELINE = {"score": [1, 2, 3, 4] * 25, "kind": ["a"] * 50 + ["b"] * 50}


def loans(periods, rows=400, variables=1):
    rng = np.random.default_rng(0)
    data = {f"x{number}": rng.normal(size=periods * rows) for number in range(variables)}
    score = rng.random(periods * rows)
    bad = (rng.random(len(score)) < score).astype(float)
    return data | {"t": np.arange(periods).repeat(rows), "score": score, "bad": bad}


def report(data, baseline=None, **options):
    result = mc.monitor(data, baseline or data, by="t", y_pred="score", **options)
    return Parsed(result.to_html())


def row_of(page, name):
    return next(row[1:] for row in page.rows if row[0] == name)


def test_the_overview_marks_drift_with_shapes():
    # The PSIs are 0, ln(7/3) / 5 and 0.4 ln 9.
    kinds = [kind for count in (50, 70, 90) for kind in "a" * count + "b" * (100 - count)]
    data = {"t": np.repeat([1, 2, 3], 100), "score": BASELINE["score"] * 3, "kind": kinds}
    assert row_of(report(data, BASELINE), "kind") == ["0.00", "0.17", "▲ 0.88"]  # Within chance.
    page = report(*({k: np.tile(v, 5) for k, v in table.items()} for table in (data, BASELINE)))
    assert row_of(page, "kind") == ["0.00", "◆ 0.17", "▲ 0.88"]
    assert row_of(page, "b") == ["50.0%", "10.0%", "", f"{0.4 * math.log(5):.3f}"]
    assert "1 of 1variables flagged in 3" in page.text


def test_a_failing_model_is_marked_and_nothing_is_good():
    data = loans(3)
    assert "Good" in report(data, y_true="bad").text
    page = report(data | {"bad": np.r_[data["bad"][:800], data["bad"][:400]]}, data, y_true="bad")
    assert "Good" not in page.text
    assert [row[0] for row in page.rows if len(row) == 7 and "▲" in row[2]] == ["2"]


def test_rounding_never_carries_a_psi_across_a_limit():
    data = BASELINE | {"t": [1] * 100, "kind": ["a"] * 70 + ["b"] * 30}
    assert row_of(report(data, BASELINE, psi_limits=(0.17, 1)), "kind") == ["0.169"]


def test_sections_run_from_the_findings_to_the_bins():
    data = loans(3)
    page = mc.monitor(data, data, by="t", y_pred="score", y_true="bad", threshold=0.5).to_html()
    assert re.findall("<h2>(.*?)</h2>", page) == [
        "Findings",
        "Drift from the baseline",
        "Scores",
        "Volumes and rates",
        "Performance of score",
        "Variables",
        "Notes and methods",
    ]
    is_bad, is_flagged = data["bad"][:400] == 1, data["score"][:400] >= 0.5
    counts = [
        is_bad & is_flagged,
        ~is_bad & is_flagged,
        is_bad & ~is_flagged,
        ~is_bad & ~is_flagged,
    ]
    assert ["0", *(str(rows.sum()) for rows in counts)] in [row[:5] for row in Parsed(page).rows]


def test_a_period_whose_labels_have_only_begun_is_not_the_headline():
    data = loans(3)
    data["bad"][820:] = np.nan
    text = report(data, y_true="bad").text
    assert "AUC of score in 1" in text
    assert "Lift and gain in 1" in text


@pytest.mark.sampled
@pytest.mark.parametrize("periods", [1, 3])
@pytest.mark.parametrize(
    "change",
    [{"bad": np.nan}, {"bad": 0.0}, {"x0": np.nan}, {"x0": 1e300}, {"score": 0.5}, {"bad": 2.5}],
    ids=str,
)
def test_columns_with_nothing_to_show_still_give_a_page(periods, change):
    data = loans(periods)
    changed = data | {name: np.full(400 * periods, value) for name, value in change.items()}
    page = report(changed, data, y_true="bad")
    assert len(row_of(page, "x0")) == periods
    assert "nan" not in [cell for row in page.rows for cell in row]


def test_a_year_of_days_stays_small_and_keeps_one_bad_day():
    data = loans(365, variables=20)
    data["x7"][data["t"] == 200] += 3
    page = mc.monitor(data, data, by="t", y_pred="score", y_true="bad", threshold=0.5).to_html()
    assert len(page.encode()) < 2_000_000
    name, *cells = Parsed(page).rows[2]
    assert (name, ["▲" in cell for cell in cells]) == ("x7", [at == 6 for at in range(12)])
    assert "This shows 36 of 365 periods" in page


def test_a_long_series_keeps_its_peaks_and_ends():
    values = np.zeros(10_000)
    values[[1234, 1235, 7777]] = 5, np.nan, -5
    kept = outline(values)
    assert len(kept) <= 402
    assert {0, 1234, 7777, 9999} <= {*kept.tolist()}
