"""Intervals and paired tests of runs, in Python and by the command."""

import json
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import metricore as mc
from metricore._cli import main
from metricore.ranking import evaluate_trec

ROOT = Path(__file__).parents[3]
NAMES = ["ndcg@10", "map", "bpref"]

RNG = np.random.default_rng(0)
GRADES = RNG.choice(3, (40, 30), p=[0.7, 0.2, 0.1])
SCORES = {
    name: skill * GRADES + RNG.normal(size=GRADES.shape)
    for name, skill in {"old": 0.5, "same": 0.55, "new": 1}.items()
}


def as_dicts(matrix, without=()):
    rows = enumerate(matrix.tolist())
    return {f"q{q:02}": dict(enumerate(row)) for q, row in rows if q not in without}


QRELS = as_dicts(GRADES)
RUNS = {name: as_dicts(scores) for name, scores in SCORES.items()}


def holm(p_values):
    ascending = sorted(p_values)
    scaled = [(len(ascending) - at) * p for at, p in enumerate(ascending)]
    return [min(1, max(scaled[: ascending.index(p) + 1])) for p in p_values]


def assert_tests_are_scipys(rows, qrels, runs, queries):
    """``runs`` are by name. Their values come from a table of single queries."""
    each = evaluate_trec(qrels, runs, NAMES, per_query=True, absent="zero")
    is_kept = np.isin(each["query"], queries)
    values = each["value"][is_kept].reshape(len(runs), len(NAMES), -1)
    test = stats.ttest_rel(values[1:], values[:1], axis=2)
    low, high = np.clip(test.confidence_interval(), -1, 1)  # No difference lies beyond.
    expected = {
        "difference": (values[1:] - values[0]).mean(axis=2),
        "low": low,
        "high": high,
        "raw_p_value": test.pvalue,
        "p_value": holm(test.pvalue.ravel().tolist()),
    }
    for name, column in expected.items():
        assert [row[name] for row in rows[len(NAMES) :]] == pytest.approx(np.ravel(column)), name
    assert [row["value"] for row in rows] == pytest.approx(values.mean(axis=2).ravel())
    assert {row["queries"] for row in rows} == {len(queries)}


@pytest.mark.parametrize(
    ("absent", "left_out", "note"),
    [
        (None, {0}, "the same 39 queries: the judged ones that any run has."),
        ("skip", {0, 1, 2}, "the same 37 queries: the judged ones that every run has."),
        ("zero", (), "the same 40 queries: all that are judged."),
    ],
)
def test_runs_are_tested_on_the_same_queries(absent, left_out, note):
    lacking = {"old": {0, 1}, "same": {0}, "new": {0, 2}}
    runs = {name: as_dicts(SCORES[name], without) for name, without in lacking.items()}
    table = evaluate_trec(QRELS, runs, NAMES, compare=True, absent=absent)
    assert_tests_are_scipys(table.to_dicts(), QRELS, runs, [*as_dicts(GRADES, left_out)])
    assert table.notes[0] == f"All runs are scored on {note}"
    alone = evaluate_trec(QRELS, runs, NAMES, confidence=0.95, absent=absent)
    for ours, theirs in {"value": "value", "value_low": "low", "value_high": "high"}.items():
        assert table[ours].tolist() == alone[theirs].tolist()


def test_notes_say_what_became_of_each_runs_queries():
    runs = {"old": as_dicts(SCORES["old"], {0}), "new": as_dicts(SCORES["new"], {0, 1, 2})}
    assert evaluate_trec(QRELS, runs, "map", compare=True).notes[2:5] == [
        "old: 1 of the judged queries are not in the run, and were left out.",
        "new: 2 of the judged queries are not in the run, and count as zero.",
        "new: 1 of the judged queries are not in the run, and were left out.",
    ]
    notes = evaluate_trec(QRELS, runs, "map", compare=True, absent="skip").notes
    assert "old: 2 of its queries were left out, since another run lacks them." in notes
    assert evaluate_trec(QRELS, runs, "map")["queries"].tolist() == [39, 37]


@pytest.mark.parametrize("method", ["auto", "t-test", "permutation", "bootstrap"])
def test_the_figures_are_those_of_tables_with_the_query_as_group(method):
    data = {name: scores.ravel() for name, scores in SCORES.items()}
    data |= {"y": GRADES.ravel(), "query": np.repeat([*QRELS], GRADES.shape[1])}
    roles = {"y_true": "y", "y_pred": [*SCORES], "group": "query"}
    names = [*NAMES, "hit_rate@1"]
    options = {"confidence": 0.9, "method": method, "resamples": 200, "seed": 3}
    table = evaluate_trec(QRELS, RUNS, names, compare=True, correction=None, **options)
    tests = mc.compare(data, names, **roles, **options)
    assert table["method"].tolist() == [""] * len(names) + tests["method"].tolist()
    for name in ("difference", "low", "high", "p_value"):
        assert np.isnan(table[name][: len(names)]).all()
        assert table[name][len(names) :] == pytest.approx(tests[name]), name
    levels = [note for note in table.notes if note.startswith("Intervals are at")]
    assert levels == [note for note in tests.notes if note.startswith("Intervals are at")]
    options["method"] = method.replace("permutation", "auto")
    values = mc.evaluate(data, names, **roles, **options)
    assert table["value_low"] == pytest.approx(values["low"])
    assert table["value_high"] == pytest.approx(values["high"])


@pytest.mark.parametrize(
    ("runs", "options", "message"),
    [
        (RUNS["old"], {}, "two runs or more"),
        (["a.run", "a.run"], {}, "each of them once"),
        (RUNS, {"per_query": True}, "One query has no interval"),
        (RUNS, {"correction": "bonferroni"}, "correction"),
        ([{"q00": {0: 1}}, {"q01": {0: 1}}], {"absent": "skip"}, "No judged query is in all runs"),
        ([RUNS["old"], {"other": {0: 1}}], {"absent": "skip"}, "No query of run 2"),
    ],
)
def test_what_cannot_be_compared(runs, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate_trec(QRELS, runs, "map", compare=True, **options)


def test_the_files_of_trec_eval_give_a_table_from_one_command(shared_data, capsys):
    names = ("qrels.test", "results.test", "results.trunc")
    qrels, *runs = (str(shared_data / "trec_eval" / name) for name in names)
    assert main(["trec", qrels, *runs, "-m", *NAMES, "--compare", "--format", "json"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert_tests_are_scipys(rows, qrels, runs, ["301", "302", "303"])


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples/retrieval_runs.py"), run_name="__main__")
    capsys.readouterr()
    return lambda line: (main(shlex.split(line)), capsys.readouterr().out)


def test_the_manual_shows_what_its_command_prints(command):
    page = (ROOT / "docs/guide/retrieval.md").read_text("utf-8")
    line, shown = re.search(
        r"^metricore (.*?)\n```.*?```text\n(.*?)```", page, re.S | re.M
    ).groups()
    assert command(line)[1].split() == shown.split()


@pytest.mark.parametrize(
    ("condition", "status"),
    [
        ("map.high<0", 0),
        ("map<0", 0),
        ("p_value>0.05", 0),
        ("map.low>0", 1),
        ("bm25.run:map.value<0.99", 1),
        ("bm25.run:map.low<0", 1),
        ("queries<50", 0),
    ],
)
def test_conditions_pass_over_the_baselines_blanks(command, condition, status):
    line = f"trec qrels.tsv bm25.run rerank.tsv -m map --compare --fail-if '{condition}'"
    assert command(line)[0] == status


def test_the_table_as_csv_and_as_a_page(command):
    line = "trec qrels.tsv bm25.run rerank.tsv -m map --compare --correction none"
    status, printed = command(f"{line} --format csv -o table.html")
    header, baseline, _ = printed.splitlines()
    assert (status, header.split(",")[-5:]) == (
        0,
        ["difference", "low", "high", "p_value", "method"],
    )
    assert baseline.endswith(",,,,,")
    assert "rerank.tsv" in Path("table.html").read_text("utf-8")


def test_a_method_applies_to_the_metrics_that_it_serves():
    table = evaluate_trec(QRELS, RUNS, ["hit_rate@1", "map"], compare=True, method="binomial")
    assert table["method"].tolist()[-2:] == ["binomial", "t-test"]


def test_the_page_names_the_options_behind_its_figures():
    page = evaluate_trec(QRELS, RUNS, "map", relevance_level=2, max_documents=5).to_html()
    assert "Grades from 2 on are relevant" in page
    assert "cut to 5 documents" in page
