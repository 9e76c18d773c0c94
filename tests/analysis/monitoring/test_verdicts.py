"""Seeded simulations: what must be flagged, what must not, and when a model counts as good."""

import numpy as np
import pytest
from monitor_simulations import (
    ROLES,
    alarms,
    claims,
    flagged,
    inputs,
    is_called_good,
    is_vouched_for,
    loans,
    prices,
    year,
)

import metricore as mc


def share_with_alarms(runs, make, rows, baseline_rows, *change, periods=12, **always):
    rng, found = np.random.default_rng(0), 0
    for _ in range(runs):
        data = year(rng, make, rows, *change, periods=periods, **always)
        roles = ROLES | {"y_true": "y" if "y" in data else None}
        result = mc.monitor(data, make(rng, baseline_rows, **always), **roles)
        assert any(result["flag"]) <= bool(alarms(result))
        found += bool(alarms(result))
    return found / runs


@pytest.mark.sampled(traits=lambda make, **_: [make])
@pytest.mark.parametrize(
    ("runs", "make", "rows", "baseline_rows", "settings"),
    [
        (100, loans, 300, 5000, {}),
        (50, loans, 2000, 200, {"scale": "logit", "periods": 4}),
        (10, loans, 30, 5000, {"periods": 200}),
        (50, prices, 300, 2000, {}),
        (50, claims, 300, 2000, {}),
        (50, inputs, 300, 300, {"categories": 60}),
        (50, inputs, 2000, 150, {"categories": 90, "periods": 3}),
        (30, inputs, 1000, 3000, {"categories": 300, "periods": 4}),
        (15, inputs, 300, 2000, {"variables": 40}),
    ],
)
def test_chance_alone_seldom_raises_a_flag(runs, make, rows, baseline_rows, settings):
    assert share_with_alarms(runs, make, rows, baseline_rows, **settings) <= 0.05 + 1 / runs


@pytest.mark.parametrize(
    ("make", "change", "settings"),
    [
        (loans, lambda month: {"signal": 0.45}, {"scale": "logit"}),
        (loans, lambda month: {"signal": float(month != 7)}, {}),
        (loans, lambda month: {"odds": 0.8}, {}),
        (loans, lambda month: {"odds": 0.8}, {"scale": "logit"}),
        (prices, lambda month: {"noise": 1 + (month > 9)}, {}),
        (claims, lambda month: {"factor": 2}, {}),
        (inputs, lambda month: {"shift": 0.55 * (month == 7)}, {"variables": 10}),
        (inputs, lambda month: {"tilt": 0.5 * (month > 9)}, {"categories": 60}),
    ],
)
def test_real_trouble_shows_at_300_rows_a_month(make, change, settings):
    assert share_with_alarms(20, make, 300, 10_000, change, **settings) >= 0.85


def test_a_lasting_shift_shows_in_days_too_small_to_show_it_alone():
    rng = np.random.default_rng(0)
    data = year(rng, inputs, 30, lambda day: {"shift": 0.5 * (day > 330)}, 365, variables=2)
    result = mc.monitor(data, inputs(rng, 10_000, variables=2), by="month", y_pred="p")
    days = flagged(result, "psi", "x0")
    assert len(days) > 20
    assert min(days) > 320
    assert not flagged(result, "psi", "x1")


@pytest.mark.parametrize(
    ("make", "change"),
    [(loans, {"signal": 0.95, "odds": 0.08}), (prices, {"noise": 1.03, "factor": 1.02})],
)
def test_a_trivial_change_on_many_rows_is_not_flagged(make, change):
    rng = np.random.default_rng(0)
    data = year(rng, make, 300_000, lambda month: change if month == 3 else {}, 3)
    result = mc.monitor(data, make(rng, 300_000), **ROLES)
    assert not alarms(result)
    assert is_vouched_for(result)


@pytest.mark.parametrize(
    ("signal", "months"),
    [
        (lambda month: float(not 5 <= month <= 10), [5, 6, 7, 8, 9, 10]),
        (lambda month: float(month != 7), [7]),
        (lambda month: float(month != 1), [1]),
        (lambda month: float(month > 3), [1, 2, 3]),
    ],
)
def test_bad_months_show_against_the_others_without_a_labelled_baseline(signal, months):
    rng = np.random.default_rng(0)
    data = year(rng, loans, 2000, lambda month: {"signal": signal(month)}, scale="logit")
    result = mc.monitor(data, {"p": rng.normal(size=5000)}, **ROLES)
    assert flagged(result, "roc_auc") == months
    assert not is_called_good(result)


def test_a_slow_decline_shows_against_the_first_months():
    rng = np.random.default_rng(0)
    data = year(rng, loans, 20_000, lambda month: {"signal": 1 - month / 40}, scale="logit")
    result = mc.monitor(data, {"p": rng.normal(size=5000)}, **ROLES)
    assert "in 1 to 3 to" in alarms(result)
    assert 12 in flagged(result, "roc_auc")


@pytest.mark.parametrize(("make", "settings"), [(loans, {"scale": "logit"}), (prices, {})])
def test_guessing_is_an_alert_with_or_without_a_baseline_that_guessed_too(make, settings):
    rng = np.random.default_rng(0)
    data, before = (year(rng, make, 300, signal=0, **settings) for _ in range(2))
    for baseline in (before, {"p": before["p"]}):
        result = mc.monitor(data, baseline, **ROLES)
        assert "hardly better" in alarms(result)
        assert not is_called_good(result)


@pytest.mark.parametrize("make", [loans, prices])
def test_only_what_was_checked_is_good(make):
    rng = np.random.default_rng(0)
    data, before = year(rng, make, 2000), make(rng, 20_000)
    assert is_vouched_for(mc.monitor(data, before, **ROLES))
    unlabelled = mc.monitor(data, {"p": before["p"]}, **ROLES)
    assert not is_vouched_for(unlabelled)
    assert any("not held against the baseline" in found.text for found in unlabelled.findings)
    assert not is_called_good(mc.monitor(year(rng, make, 40, periods=1), before, **ROLES))


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"odds": 0.8}, "too few responses in every period"),
        ({"odds": -0.8}, "too many responses in every period"),
        ({"slope": 0.6, "odds": 0.35}, "too few responses for its safer rows"),
    ],
)
def test_observed_rates_are_held_against_predicted_ones(change, words, is_reversed):
    rng = np.random.default_rng(0)
    data = year(rng, loans, 3000, scale="of repayment" if is_reversed else "probability", **change)
    for baseline in (data, {"p": data["p"]}):
        result = mc.monitor(data, baseline, higher_is_safer=is_reversed, **ROLES)
        assert words in alarms(result)
    assert result.series("p", "mean_prediction")[0] == pytest.approx(data["p"][:3000].mean())
    options = {"higher_is_safer": is_reversed, "probabilities": False}
    assert not alarms(mc.monitor(data, data, **options, **ROLES))


def test_percentiles_are_no_probabilities():
    rng = np.random.default_rng(0)
    data = year(rng, loans, 3000, lambda month: {"odds": month == 12}, scale="percentile")
    result = mc.monitor(data, loans(rng, 20_000, scale="percentile"), **ROLES)
    assert flagged(result, "mean_prediction") == [12]
    assert "missed a change in the response rate" in alarms(result)


@pytest.mark.parametrize("options", [{}, {"probabilities": True}])
@pytest.mark.parametrize("odds", [-1.5, -3])
def test_a_baseline_that_was_as_far_off_excuses_nothing(odds, options):
    rng = np.random.default_rng(0)
    data, before = year(rng, loans, 4000, odds=odds), loans(rng, 20_000, odds=odds)
    result = mc.monitor(data, before, **ROLES, **options)
    assert "predicts too many responses in every period" in alarms(result)
    assert not is_called_good(result)


@pytest.mark.parametrize("has_labels", [False, True])
@pytest.mark.parametrize("rows", [500, 20_000])
def test_percentiles_are_said_to_be_unchecked_and_are_checked_on_request(rows, has_labels):
    rng = np.random.default_rng(0)
    data, before = year(rng, loans, 1000, scale="percentile"), loans(rng, rows, scale="percentile")
    before = before if has_labels else {"p": before["p"]}
    result = mc.monitor(data, before, **ROLES)
    assert not alarms(result)
    assert any("calibration of 'p' was not checked" in found.text for found in result.findings)
    assert "too many responses" in alarms(mc.monitor(data, before, probabilities=True, **ROLES))


def test_a_score_outside_0_to_1_spares_only_its_own_period():
    rng = np.random.default_rng(0)
    data, before = year(rng, loans, 3000, odds=-1.5), loans(rng, 5000, odds=-1.5)
    data["p"][0] = -1
    result = mc.monitor(data, before, **ROLES)
    assert flagged(result, "mean_prediction") == [*range(2, 13)]
    assert any("not checked in 1: it has values outside" in f.text for f in result.findings)
    with pytest.raises(ValueError, match="'p' has values outside 0 to 1 in the period 1"):
        mc.monitor(data, before, probabilities=True, **ROLES)


@pytest.mark.parametrize("has_labels", [False, True])
@pytest.mark.parametrize(
    ("make", "change", "metric"), [(loans, {"signal": 0}, "roc_auc"), (prices, {"noise": 3}, "mse")]
)
def test_a_failure_shows_while_labels_are_still_arriving(make, change, metric, has_labels):
    rng = np.random.default_rng(0)
    data, before = year(rng, make, 5000, lambda month: change if month > 7 else {}), make(rng, 5000)
    data["y"] = np.where((data["month"] <= 7) | (rng.random(60_000) < 0.4), data["y"], np.nan)
    result = mc.monitor(data, before if has_labels else {"p": before["p"]}, **ROLES)
    assert flagged(result, metric) == [8, 9, 10, 11, 12]
    assert not is_called_good(result)


def test_responses_that_arrive_first_raise_no_flag():
    rng = np.random.default_rng(0)
    for _ in range(10):
        data = year(rng, loans, 3000)
        is_known = (data["month"] <= 8) | (rng.random(36_000) < np.where(data["y"], 0.8, 0.1))
        data["y"] = np.where(is_known, data["y"], np.nan)
        assert not alarms(mc.monitor(data, loans(rng, 10_000), **ROLES))


def test_a_regression_that_leans_one_way_is_named():
    rng = np.random.default_rng(0)
    p = rng.normal(0, 3, 3600)
    month = np.repeat(np.arange(12) + 1, 300)
    data = {"month": month, "p": p, "y": p + rng.normal(size=3600) - 0.6 * (month == 4)}
    result = mc.monitor(data, {"p": p}, **ROLES)
    assert flagged(result, "mean_prediction") == [4]
    assert "runs too high" in alarms(result)


def test_months_whose_labels_are_a_sample_are_checked():
    rng = np.random.default_rng(0)
    data = year(rng, loans, 5000, lambda month: {"signal": float(month != 9)})
    data["y"] = np.where((data["month"] == 1) | (rng.random(60_000) < 0.3), data["y"], np.nan)
    assert flagged(mc.monitor(data, {"p": data["p"]}, **ROLES), "roc_auc") == [9]


@pytest.mark.parametrize("names", [{}, {"y_true": "y", "y_pred": "p"}])
@pytest.mark.parametrize("response", ["bad", "late"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_saved_baseline_keeps_its_performance(tmp_path, names, response, sign):
    rng = np.random.default_rng(0)
    before, data = loans(rng, 5000), year(rng, loans, 500, signal=0.4)
    expected = mc.roc_auc_score(before["y"], before["p"])
    for table in (before, data):
        table["y"] = np.where(table["y"], response, "good")
        table["p"] = table["p"] if sign > 0 else 1 - table["p"]
    mc.Baseline.fit(before, **names).save(tmp_path / "baseline.json")
    options = ROLES | {"pos_label": response, "higher_is_safer": sign < 0}
    result = mc.monitor(data, tmp_path / "baseline.json", **options)
    assert f"fell from {2 * expected - 1:.3f} in the baseline" in alarms(result)
    assert result.findings == mc.monitor(data, before, **options).findings


def test_a_saved_regression_keeps_its_error(tmp_path):
    rng = np.random.default_rng(0)
    before, data = prices(rng, 5000), year(rng, prices, 500, noise=2)
    mc.Baseline.fit(before, y_true="y", y_pred="p").save(tmp_path / "baseline.json")
    result = mc.monitor(data, tmp_path / "baseline.json", **ROLES)
    expected = np.mean((before["y"] - before["p"]) ** 2)
    assert f"rose from {expected:.4g} in the baseline" in alarms(result)
    assert result.reference["value"][-1] == pytest.approx(expected)


def test_performance_for_other_outcomes_is_not_compared():
    rng = np.random.default_rng(0)
    before, data = loans(rng, 5000), year(rng, loans, 500)
    for other in ({"z": before["y"]}, {"y": np.where(before["y"], "a", "b")}):
        baseline = mc.Baseline.fit({"p": before["p"]} | other)
        result = mc.monitor(data, baseline, variables=[], **ROLES)
        assert "roc_auc" not in result.reference["metric"]


def test_a_bad_label_in_the_baseline_is_said_to_be_there():
    data = {"month": [1, 1], "p": [0.1, 0.9], "y": [0, 1]}
    with pytest.raises(
        ValueError, match=r"y_true is 'y', which has the values.*\nThis is in the baseline"
    ):
        mc.monitor(data, {"p": [0.1, 0.5, 0.9], "y": [0, 1, 2]}, **ROLES)
