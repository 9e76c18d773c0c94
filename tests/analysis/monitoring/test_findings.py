import numpy as np
import pytest

import metricore as mc

BASELINE = mc.Baseline.fit({"score": [0.0, 1.0]})


def months(*wrong_shares, rows=4000):
    """The score is the label, except in that share of each class. So Gini is 1 - 2 * share."""
    bad = np.tile([0.0, 1.0], rows // 2)
    scores = [np.where(np.arange(rows) < share * rows, 1 - bad, bad) for share in wrong_shares]
    return {
        "month": np.repeat(np.arange(len(scores)) + 1, rows),
        "bad": np.tile(bad, len(scores)),
        "score": np.concatenate(scores),
    }


def texts(data, level, baseline=BASELINE, **options):
    findings = mc.monitor(data, baseline, by="month", y_pred="score", **options).findings
    return " ".join(found.text for found in findings if found.level == level)


def test_a_gini_that_falls_without_any_drift_is_a_warning():
    assert "fell from 0.600 in 1 to 0.400 in 2" in texts(months(0.2, 0.3), "warning", y_true="bad")


@pytest.mark.parametrize(
    "data",
    [months(0.2, 0.25), months(0.3, 0.2), months(0.2, 0.3, rows=100)],
    ids=["small", "a rise", "within chance"],
)
def test_other_changes_of_gini_are_no_warning(data):
    assert texts(data, "warning", y_true="bad") == ""


def test_the_first_labels_of_a_period_do_not_speak_for_its_rate():
    data = months(0.2, 0.2, 0.2)
    data["bad"][8000:][data["bad"][8000:] == 0] = np.nan  # Defaults are known first.
    data["bad"][11_000:] = np.nan
    for options in ({}, {"probabilities": True}):
        found = mc.monitor(data, data, by="month", y_pred="score", y_true="bad", **options)
        assert not any(row["flag"] for row in found.to_dicts() if row["month"] == 3)
    told = texts(data, "info", y_true="bad")
    assert "from 0.800 in 1 to 0.800 in 2." in told
    assert "Few labels have arrived for 3." in told


@pytest.mark.parametrize(
    ("period", "days", "gaps"),
    [
        ("month", ["2024-11-30", "2025-01-31", "2025-03-01"], "2024-12 and 2025-02"),
        ("week", ["2020-12-27", "2021-01-11"], "2020-W53 and 2021-W01"),
        ("month", ["2024-12-01", "2025-01-31"], ""),
        ("day", ["2025-01-03", "2025-01-06"], ""),
    ],
)
def test_a_week_or_month_without_rows_is_a_warning(period, days, gaps):
    data = {"month": days * 2, "score": [0.0] * len(days) + [1.0] * len(days)}
    assert texts(data, "warning", period=period) == (gaps and f"There are no rows for {gaps}.")


@pytest.mark.parametrize(
    ("value", "words"),
    [(1, "up to 2 "), (3, "above 2 and below 4 "), (4, "of exactly 4 "), (9, "above 4 add")],
)
def test_a_bin_is_named_in_words(value, words):
    scores = [1, 1.5, 2, 3, 4, 4, 4, 5, 6] * 20
    baseline = mc.Baseline.fit({"score": scores}, bins=4)
    told = texts({"month": [1] * 380, "score": scores + [value] * 200}, "alert", baseline)
    assert f"Values {words}" in told


def test_the_score_comes_before_variables_that_drifted_more():
    baseline = {"score": [0, 1] * 50, "x": list("ab") * 50}
    data = {"month": [1] * 100, "score": [0] * 100, "x": ["c"] * 100}
    assert texts(data, "alert", baseline).startswith("The score")


def test_rows_without_a_flag_are_counted():
    data = {"month": [1] * 3, "score": [0.5] * 3, "approved": [1, None, None]}
    notes = mc.monitor(data, BASELINE, by="month", y_pred="score", flags="approved").notes
    assert "Rows with no 'approved', left out of its rate: 2 of 3." in notes


def test_a_column_that_the_baseline_lacks_is_named_unless_the_variables_are():
    data = {"month": [1], "score": [0.5], "bad": [1], "city": ["a"]}
    for variables in (None, []):
        options = {"by": "month", "y_pred": "score", "y_true": "bad", "variables": variables}
        notes = mc.monitor(data, BASELINE, **options).notes
        assert ("Not watched, since the baseline lacks them: 'city'." in notes) == (
            variables is None
        )
