"""Figures that other tools computed on public data, and small cases worked by hand."""

import json

import pandas as pd
import pytest

import metricore as mc


def load(folder, name):
    return pd.read_csv(folder / name), json.loads((folder / "expected.json").read_text())


def close(expected):
    return pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("column", ["score", "duration_months"])
def test_german_credit(shared_data, column):
    loans, expected = load(shared_data / "german_credit", "scores.csv")
    y, score, figures = loans["bad"], loans[column], expected[column]
    assert mc.roc_auc_score(y, score) == close(figures["auc"])
    assert mc.gini_score(y, score) == close(figures["gini"])
    assert mc.ks_score(y, score) == close(figures["ks"])
    assert mc.average_precision_score(y, score) == close(figures["average_precision"])
    # The published location is the highest score that is not flagged.
    threshold = mc.Sweep(y, score).best_threshold("youden").threshold
    assert score[score < threshold].max() == figures["ks_location"]


def test_german_credit_weighted_by_amount(shared_data):
    loans, expected = load(shared_data / "german_credit", "scores.csv")
    found = mc.roc_auc_score(loans["bad"], loans["score"], sample_weight=loans["amount"])
    assert found == close(expected["score"]["auc_weighted_by_amount"])


def test_nfl_forecasts(shared_data):
    games, expected = load(shared_data / "predictions_nfl", "nfl_games.csv")
    with pytest.raises(ValueError, match=f"{expected['ties_labelled_0_5']} continuous values"):
        mc.roc_auc_score(games["result1"], games["elo_prob1"])
    assert mc.mean_squared_error(games["result1"], games["elo_prob1"]) == close(
        expected["mse_all_rows"]
    )
    decided, figures = games[games["result1"] != 0.5], expected["without_ties"]
    y, chance = decided["result1"], decided["elo_prob1"]
    assert mc.roc_auc_score(y, chance) == close(figures["auc"])
    assert mc.average_precision_score(y, chance) == close(figures["average_precision"])
    assert mc.brier_score_loss(y, chance) == close(figures["brier"])
    assert mc.log_loss(y, chance) == close(figures["log_loss"])
    assert mc.accuracy_score(y, chance > 0.5) == close(figures["accuracy_above_0_5"])


@pytest.mark.parametrize("marker", ["s100b", "ndka", "wfns"])
def test_partial_auc_of_the_asah_markers(shared_data, marker):
    patients, expected = load(shared_data / "asah", "asah.csv")
    sweep, figures = mc.Sweep(patients["outcome"], patients[marker]), expected["markers"][marker]
    assert sweep.roc_auc() == close(figures["auc"])
    assert sweep.roc_auc(max_fpr=0.1) == close(figures["partial_auc"][0]["mcclish"])
    assert sweep.roc_auc(max_fpr=0.2) == close(figures["partial_auc"][1]["mcclish"])


def test_a_tie_is_never_split_by_ks_and_is_split_pro_rata_by_lift():
    sweep = mc.Sweep([1, 1, 0, 1, 0, 0, 0, 0], [9, 7, 7, 7, 4, 3, 2, 1])
    assert sweep.ks() == 4 / 5
    top_quarter = sweep.lift_table(4).to_dicts()[0]
    assert (top_quarter["gain"], top_quarter["lift"]) == (close(5 / 9), close(20 / 9))


def test_hard_calls_give_one_roc_point():
    fpr, tpr, _ = mc.roc_curve([1] * 3 + [0] * 7, [1, 1, 0, 1] + [0] * 6)
    assert (fpr.tolist(), tpr.tolist()) == ([0, 1 / 7, 1], [0, 2 / 3, 1])
