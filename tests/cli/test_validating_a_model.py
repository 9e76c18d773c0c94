"""A clinical paper's table and a credit validation pack, each from one command."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

from metricore._cli import main

MODELS = "--y-true bad --y-pred pd bureau"


@pytest.fixture
def loans(scratch_folder):
    rng = np.random.default_rng(0)
    bad = rng.integers(2, size=400)
    loans = pd.DataFrame(
        {
            "applied": np.datetime64("2024-11-15") + rng.integers(200, size=400).astype("m8[D]"),
            "bad": bad,
            "pd": (0.3 * bad + 0.7 * rng.random(400)).round(2),
            "bureau": rng.integers(550, 750, size=400) - 60 * bad,
        }
    )
    loans.to_csv("loans.csv", index=False, date_format="%d/%m/%Y")
    return loans


@pytest.fixture
def table(capsys):
    def table(line):
        assert main([*shlex.split(line), "--format", "json"]) == 0, capsys.readouterr().err
        return pd.DataFrame(json.loads(capsys.readouterr().out)["rows"])

    return table


def test_the_table_of_three_markers_of_a_haemorrhage(shared_data, table):
    path, cutoffs = shared_data / "asah" / "asah.csv", {"s100b": 0.205, "wfns": 3, "ndka": 11.08}
    found = table(
        f"evaluate {shlex.quote(str(path))} --y-true outcome --pos-label Poor "
        "--y-pred s100b wfns ndka --threshold s100b=0.205 wfns=3 ndka=11.08 "
        "-m auc 'auc(max_fpr=0.1)' sensitivity specificity ppv npv "
        "--confidence 0.95 --method delong"
    ).set_index(["model", "metric"])[["value", "low", "high"]]
    published, patients = json.loads(path.with_name("expected.json").read_text()), pd.read_csv(path)
    is_poor = patients["outcome"] == "Poor"
    for marker, own in published["markers"].items():
        assert [*found.loc[marker, "auc"]] == pytest.approx([own["auc"], *own["delong_ci95"]])
        partial, low, high = found.loc[marker, "auc(max_fpr=0.1)"]
        assert low < partial == pytest.approx(own["partial_auc"][0]["mcclish"])
        assert partial < high
        is_flagged = patients[marker] >= cutoffs[marker]
        shares = {
            "sensitivity": is_flagged[is_poor],
            "specificity": ~is_flagged[~is_poor],
            "ppv": is_poor[is_flagged],
            "npv": ~is_poor[~is_flagged],
        }
        for name, hits in shares.items():
            exact = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci()
            assert [*found.loc[marker, name]] == pytest.approx([hits.mean(), *exact])


def test_a_credit_pack_by_quarter(loans, table):
    found = table(
        f"evaluate loans.csv {MODELS} --by applied --period quarter --rollup "
        "--direction bureau=lower --threshold pd=0.5 bureau=620 "
        "-m 'gini,fbeta(beta=2, pos_label=1)'"
    )
    quarters = loans.groupby(loans["applied"].dt.to_period("Q"))
    expected = []
    for own in (loans, *(rows for _, rows in quarters)):
        for risk, flags in ((own.pd, own.pd >= 0.5), (-own.bureau, own.bureau <= 620)):
            expected += [2 * sk.roc_auc_score(own.bad, risk) - 1]
            expected += [sk.fbeta_score(own.bad, flags, beta=2)]
    assert [*found["applied"].dropna().unique()] == ["2024-Q4", "2025-Q1", "2025-Q2"]
    assert [*found["value"]] == pytest.approx(expected)


def test_the_usual_metrics_suit_the_direction(loans, table):
    loans.assign(safe=1 - loans.pd, passed=1 * (loans.pd < 0.5)).to_csv("loans.csv", index=False)
    for model in ("safe", "passed"):
        found = table(f"evaluate loans.csv --y-true bad --y-pred {model} --direction lower")
        assert [*found["metric"]] == ["roc_auc", "average_precision", "ks"]
        assert found["value"][0] > 0.5


@pytest.mark.parametrize(
    ("words", "threshold"),
    [
        ("--threshold 0.5 loans.csv", 0.5),
        ("--threshold=0.5 day=1.csv", 0.5),
        ("--threshold -.5 day=1.csv", -0.5),
        ("--threshold pd=0.5 bureau=600 loans.csv", 0.5),
        ("--threshold=bureau=600 pd=0.5 --direction higher loans.csv", 0.5),
    ],
)
def test_a_file_may_follow_a_threshold(loans, table, words, threshold):
    loans.to_csv("day=1.csv", index=False)
    found = table(f"evaluate {words} {MODELS} -m tp")
    assert found["value"][0] == loans.bad[loans.pd >= threshold].sum()


def test_a_threshold_that_is_an_integer_is_not_rounded(scratch_folder, table):
    Path("x.csv").write_text(f"y,s\n1,{2**60}\n1,{2**60 + 1}\n0,0\n")
    assert (
        table(f"evaluate x.csv --y-true y --y-pred s -m tp --threshold {2**60 + 1}").value[0] == 1
    )


def test_a_condition_tells_variants_apart(loans):
    line = "evaluate loans.csv --y-true bad --y-pred pd -m auc 'auc(max_fpr=0.1)' --fail-if"
    limit = (
        sk.roc_auc_score(loans.bad, loans.pd) + sk.roc_auc_score(loans.bad, loans.pd, max_fpr=0.1)
    ) / 2
    statuses = {"auc": 0, "pd:roc_auc(max_fpr=.10).value": 1, "auc(max_fpr=0.2)": 2}
    assert {name: main([*shlex.split(line), f"{name}<{limit}"]) for name in statuses} == statuses


def test_monitor_and_trec_take_options(loans, table):
    found = table(
        "monitor loans.csv --baseline loans.csv --by applied --period quarter --y-true bad "
        "--y-pred pd -m 'roc_auc(max_fpr=0.1)'"
    ).set_index(["applied", "metric"])["value"]
    first = loans[loans["applied"] < "2025"]
    expected = sk.roc_auc_score(first.bad, first.pd, max_fpr=0.1)
    assert found.sort_index()["2024-Q4", "roc_auc(max_fpr=0.1)"].item() == pytest.approx(expected)
    Path("qrels").write_text("q 0 a 2\n")
    Path("run").write_text("q Q0 a 1 0.5 x\n")
    found = table("trec qrels run -m 'err@10(max_grade=3)' 'err@10(max_grade=4)'")
    assert [*found["value"]] == [3 / 8, 3 / 16]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--threshold pd=0.5", "--threshold has none for 'bureau'"),
        ("--threshold pd=0.5 burea=6", "not in --y-pred. Did you mean 'bureau'"),
        ("--threshold pd=0.5 pd=0.6", "Name each only once"),
        ("--threshold pd=0.5 --threshold 3", "one value for all, or NAME=VALUE for each"),
        ("--threshold pd=high", "'--threshold': 'high' is not a number"),
        ("--direction bureau=down", "'down' is not one of 'higher', 'lower'"),
        ("--direction bureau=lower -m brier", "--direction is 'lower' for 'bureau', and brier"),
        ("--direction lower --y-true pd", "no usual metrics"),
        ("--period quarter", "Pass it as --by"),
        ("--period quarter --by bad bureau", "name the column"),
    ],
)
def test_what_is_refused(loans, capsys, words, message):
    assert main(shlex.split(f"evaluate loans.csv {MODELS} {words}")) == 2
    assert message in capsys.readouterr().err
