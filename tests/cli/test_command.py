"""The metricore command, run as a user runs it."""

import csv
import io
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import metricore as mc
from metricore._analysis.intervals import choice
from metricore._cli import main
from metricore._cli.options import METHODS
from processes import needs_signals

COMMANDS = ["evaluate", "compare", "monitor", "baseline", "trec", "coco", "list"]
EVALUATE = "evaluate x.csv --y-true y --y-pred a"
MONITOR = "monitor x.csv --baseline january.csv --by month --y-true y --y-pred a"


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return json.loads(self.out)["rows"]


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    y, month = random.integers(2, size=600), np.repeat([1, 2, 3], 200)
    frame = pd.DataFrame({"month": month, "user": random.integers(30, size=600), "y": y})
    frame["a"] = (0.3 * y + 0.7 * random.random(600)).round(4)
    frame["b"] = random.random(600).round(4)
    frame["income"] = (random.normal(size=600) + 3 * (month == 3)).round(4)
    frame.to_csv("x.csv", index=False)
    frame[month == 1].to_csv("january.csv", index=False)
    return frame


@pytest.fixture
def run(frame, capsys):
    def run(line):
        status = main(shlex.split(line))
        return Run(status, *capsys.readouterr())

    return run


def start(line, **settings):
    command = [sys.executable, "-m", "metricore", *shlex.split(line)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, **pipes | settings)


def test_evaluate_gives_a_row_for_each_slice_model_and_metric(run, frame):
    frame.to_parquet("x.parquet")
    rows = run(
        "evaluate x.parquet --y-true y --y-pred a b --by month -m roc_auc log_loss --format json"
    ).rows
    expected = [
        (month, model, name, pytest.approx(function(part.y, part[model])), 200)
        for month, part in frame.groupby("month")
        for model in "ab"
        for name, function in (("roc_auc", sk.roc_auc_score), ("log_loss", sk.log_loss))
    ]
    assert [tuple(row.values()) for row in rows] == expected


@pytest.mark.parametrize(
    "line",
    [
        "x.csv --y-pred a --y-pred b -m auc -m ks",
        "x.csv --y-pred=a b --metrics auc,ks",
        "--y-pred a b -m auc ks --seed 1 x.csv",
    ],
)
def test_spellings_of_several_values(line, run):
    rows = run(f"evaluate {line} --y-true y --format json").rows
    assert [row["model"] + row["metric"] for row in rows] == ["aauc", "aks", "bauc", "bks"]


def test_compare_passes_its_options_on(run, frame):
    line = "--cluster user -m ks --resamples 50 --seed 3 --confidence 0.9 --format json"
    options = {"cluster": "user", "resamples": 50, "seed": 3, "confidence": 0.9}
    expected = mc.compare(frame, "ks", y_true="y", y_pred=["a", "b"], **options)
    assert run(f"compare x.csv --y-true y --y-pred a b {line}").rows == expected.to_dicts()


@pytest.mark.parametrize(("labels", "positive"), [("0 1", "0"), ("no yes", "no"), ("n p", "n")])
def test_the_positive_label_is_read_as_its_column_is(labels, positive, run, frame):
    frame.assign(y=np.array(labels.split())[frame.y]).to_csv("x.csv")
    (row,) = run(f"{EVALUATE} -m ap --pos-label {positive} --format json").rows
    assert row["value"] == pytest.approx(sk.average_precision_score(1 - frame.y, frame.a))
    rows = run(f"{MONITOR} --pos-label {positive} --format json").rows
    rates = [row["value"] for row in rows if row["metric"] == "response_rate"]
    assert rates == pytest.approx(list(1 - frame.groupby("month").y.mean()))


@pytest.mark.parametrize(
    ("y", "p", "options", "expected"),
    [
        ("0 1 1 0", ".1 .9 .4 .5", "", "roc_auc average_precision ks log_loss"),
        ("no yes yes no", "610 700 550 580", "", "roc_auc average_precision ks"),
        ("bad ok ok bad", "1 9 4 5", "--pos-label bad", "roc_auc average_precision ks"),
        (
            "0 1 1 0",
            "1 9 4 5",
            "--threshold 5",
            "roc_auc average_precision ks accuracy precision recall f1",
        ),
        ("bad ok ok bad", ".1 .9 .4 .5", "", "roc_auc ks log_loss"),
        ("1 2 2 1", ".1 .9 .4 .5", "", "roc_auc ks log_loss"),
        ("yes no maybe no", "yes no no no", "", "accuracy balanced_accuracy f1_macro"),
        ("0 1 1 0", "0 1 0 0", "", "accuracy precision recall f1"),
        ("a b b a", "a b a a", "", "accuracy precision_macro recall_macro f1_macro"),
        ("a b c a", "a b b a", "", "accuracy balanced_accuracy f1_macro"),
        ("1 2 3 1", "1 2 2 1", "", "accuracy balanced_accuracy f1_macro"),
        ("1 2 3 1", "1.5 2 2 1", "", "rmse mae r2"),
        ("1.5 2 2 1.5", "1 2 2 1", "", "rmse mae r2"),
        ("0 2 1 0", ".1 .9 .4 .5", "--group g", "ndcg@10 map mrr"),
    ],
)
def test_the_usual_metrics_suit_the_target_and_are_named(y, p, options, expected, run):
    pd.DataFrame({"y": y.split(), "a": p.split(), "g": [1, 1, 2, 2]}).to_csv("x.csv")
    result = run(f"{EVALUATE} {options} --format json")
    assert [row["metric"] for row in result.rows] == expected.split()
    assert ", ".join(expected.split()) in json.loads(result.out)["notes"][0]


def test_a_model_may_have_a_column_for_each_class(run):
    Path("x.csv").write_text("y,a,b,c\nu,.5,.25,.25\nv,.5,.25,.25\nw,.25,.25,.5\n")
    values = {row["metric"]: row["value"] for row in run(f"{EVALUATE}+b+c --format json").rows}
    assert values["accuracy"] == pytest.approx(2 / 3)
    assert values["log_loss"] == pytest.approx(4 * np.log(2) / 3)


def test_one_score_for_three_named_classes_is_refused(run):
    Path("x.csv").write_text("y,a\nu,.5\nv,.25\nw,.75\n")
    result = run(EVALUATE)
    assert result.status == 2
    assert "--y-pred is one score" in result.err


def test_a_doubtful_last_row_names_its_option(run):
    Path("x.csv").write_text("customer,y,a\nShell,0,.25\nTotal,1,.75\n")
    assert "set --totals to 'skip' or 'keep'" in run(f"{EVALUATE} -m auc").err
    assert run(f"{EVALUATE} -m auc --totals keep --format csv").out.split()[1] == "a,auc,1.0,2"


def test_a_report_names_its_files(run):
    run(f"{EVALUATE} -m auc -o out.html")
    assert "The data comes from x.csv." in Path("out.html").read_text("utf-8")


def test_every_output_has_the_same_value(run, frame):
    auc = mc.roc_auc_score(frame.y, frame.a)
    printed = run(f"{EVALUATE} -m auc --format csv -o out.json").out
    assert float(next(csv.DictReader(io.StringIO(printed)))["value"]) == auc
    assert json.loads(Path("out.json").read_text())["rows"][0]["value"] == auc
    assert f"{auc:.6g}" in run(f"{EVALUATE} -m auc -o out.csv").out
    assert Path("out.csv").read_bytes().decode() == printed
    assert run(f"{EVALUATE} -m auc -o out.HTML").status == 0
    assert Path("out.HTML").read_text().startswith("<!doctype html>")


def test_csv_output_leaves_the_notes_to_the_standard_error(run):
    result = run(f"{EVALUATE} --format csv")
    assert len(result.out.splitlines()) == 5
    assert "usual ones" in result.err


def test_text_from_the_data_cannot_drive_a_terminal(run):
    Path("x.csv").write_text("y,a,k\n0,.1,\x1b[2J[b]\n1,.9,\x1b[2J[b]\n")
    for line in (
        f"{EVALUATE} --by k",
        f"{EVALUATE} k -m auc",
        f"{EVALUATE} --by k --fail-if auc>0",
    ):
        result = run(line)
        assert "\x1b" not in result.out + result.err
        assert "[2J[b]" in result.out + result.err


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (f"{EVALUATE} --fail-if roc_auc<0.7", 0),
        (f"{EVALUATE} --fail-if 'auc >= 70%'", 1),
        (f"{EVALUATE} b --fail-if auc<0.7", 1),
        (f"{EVALUATE} b --fail-if a:auc<0.7", 0),
        (f"{EVALUATE} --fail-if auc<0.7 rows<1000", 1),
        (f"{EVALUATE} -m auc --confidence 0.9 --fail-if auc.low<0.5", 0),
        ("compare x.csv --y-true y --y-pred a b -m auc --fail-if auc<-0.1", 1),
        ("compare x.csv --y-true y --y-pred a b -m auc --fail-if p_value>0.05", 0),
        (f"{MONITOR} --fail-if psi>1", 1),
        (f"{MONITOR} --fail-if a:psi>1", 0),
    ],
)
def test_fail_if_sets_the_status_and_keeps_the_output(line, status, run):
    result = run(f"{line} -o out.json")
    assert result.status == status
    assert ("failed:" in result.err) == bool(status)
    assert result.out
    assert Path("out.json").exists()


def test_a_condition_on_an_undefined_value_fails(run):
    result = run(f"{EVALUATE} -m auc --by y --fail-if auc<0.5")
    assert result.status == 1
    assert "cannot be checked in 2 of 2 rows: nan for y 0" in result.err


def test_periods_that_a_condition_cannot_check_are_named(run, frame):
    frame.assign(y=frame.y.where(frame.month < 3)).to_csv("x.csv")
    result = run(f"{MONITOR} --fail-if auc<0.6")
    assert result.status == 0
    assert "not checked in 1 of 3 periods" in result.err


def test_a_saved_baseline_gives_what_its_data_gives(run, frame):
    assert run("baseline january.csv --columns a income -o january.json").status == 0
    direct = run(f"{MONITOR} --variables income --format json").rows
    assert run(f"{MONITOR.replace('january.csv', 'january.json')} --format json").rows == direct
    psi = [row["value"] for row in direct if (row["variable"], row["metric"]) == ("income", "psi")]
    assert psi[2] == pytest.approx(mc.monitoring.psi(frame.income[:200], frame.income[400:]))


def test_a_saved_baseline_keeps_special_codes_and_performance(run, frame):
    frame.assign(income=frame.income.mask(frame.user < 3, -999)).to_csv("x.csv", index=False)
    special = "--special income=-999,-1"
    assert run(f"baseline x.csv --y-true y --y-pred a {special} -o x.json").status == 0
    saved = mc.Baseline.load("x.json")
    assert saved == mc.Baseline.fit("x.csv", y_true="y", y_pred="a", special={"income": [-1, -999]})
    assert saved.counts("income")["-999 (special)"] == (frame.user < 3).sum()
    lines = (MONITOR.replace("january.csv", given) for given in ("x.json", f"x.csv {special}"))
    stored, direct = (run(f"{line} --no-probabilities --format json").rows for line in lines)
    assert stored == direct
    assert "not COLUMN=CODES" in run(f"{MONITOR} --special income").err


def test_monitor_prints_a_row_for_each_period_and_the_findings(run):
    lines = run(MONITOR).out.splitlines()
    assert [line.split()[:2] for line in lines[2:5]] == [[month, "200"] for month in "123"]
    assert any(line.startswith("Alert:") and "income" in line for line in lines)


def test_trec(run):
    Path("qrels").write_text("q 0 a 1\nq 0 b 0\nq 0 c 1\n")
    Path("a.run").write_text("q Q0 a 2 0.5 x\nq Q0 b 1 0.7 x\n")
    Path("b.run").write_text("q Q0 a 1 0.9 x\nq Q0 b 2 0.7 x\n")
    rows = run("trec qrels a.run b.run -m map mrr --format json").rows
    assert [row["value"] for row in rows] == [0.25, 0.5, 0.5, 1]
    assert run("trec qrels a.run --per-query --fail-if a.run:map<0.3").status == 1


def test_trec_expands_wildcards_and_reads_the_standard_input(frame):
    for name, score in (("b.run", 0.9), ("a.run", 0.5)):
        Path(name).write_text(f"q Q0 a 1 {score} x\nq Q0 b 2 0.7 x\n")
    with start("trec - *.run -m mrr --format json") as process:
        out, err = process.communicate(b"q 0 a 1\r\nq 0 b 0\r\n")
    assert (process.returncode, err) == (0, b"")
    assert [row["value"] for row in json.loads(out)["rows"]] == [0.5, 1]


def test_coco(run):
    box = {"image_id": 1, "category_id": 7, "bbox": [0, 0, 10, 10]}
    truth = {"images": [{"id": 1}], "categories": [{"id": 7, "name": "cat"}], "annotations": [box]}
    Path("truth.json").write_text(json.dumps(truth))
    Path("found.json").write_text(json.dumps([box | {"bbox": [0, 0, 10, 7.2], "score": 0.9}]))
    rows = run("coco truth.json found.json --format json").rows
    assert [row["value"] for row in rows[:5]] == [0.5, 1, 0, 0.5, None]
    assert run("coco truth.json found.json --max-detections 5 --fail-if AP50<0.9").status == 0
    assert "name cat" in run("coco truth.json found.json --per-class --fail-if AP<0.9").err


def test_list(run):
    assert len(run("list --format json").rows) == len(mc.list_metrics())
    assert [row["name"] for row in run("list NDCG --format json").rows] == ["ndcg[@k]"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(command, run):
    result = run(f"{command} --help")
    assert result.status == 0
    assert f"metricore {command}" in result.out.partition("Examples:")[2]


def test_the_command_offers_every_method_of_the_library():
    assert [*METHODS] == ["auto", *choice.METHODS]


def test_version(run):
    assert run("--version") == (0, f"metricore {mc.__version__}\n", "")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evalute", "No such command"),
        ("evaluate x.csv --y-pred a", "Missing option '--y-true'"),
        ("evaluate --y-true y --y-pred a x.csv", "Put the files before the options"),
        ("evaluate no.csv --y-true y --y-pred a", "No such file or directory: no.csv"),
        (f"{EVALUATE} y_true", "--y-pred is 'y_true', and x.csv has no such column"),
        (f"{EVALUATE} --by mnth", "--by is 'mnth', and x.csv has no such column. Did you mean"),
        (f"{EVALUATE} -m zzzzzz", "'metricore list' has them all"),
        (f"{EVALUATE} -m f1", "Pass --threshold to turn"),
        (f"{EVALUATE} --memory-limit lots", "--memory-limit is 'lots'"),
        (f"{EVALUATE} --fail-if psi", "Write one in quotes"),
        (f"{EVALUATE} --fail-if psi>0.25", "no metric 'psi'. They have 'roc_auc'"),
        (f"{EVALUATE} --fail-if b:auc<0.5", "no model 'b'"),
        (f"{EVALUATE} --fail-if auc.low<0.5", "no column 'low'"),
        (f"{EVALUATE} -o x.csv", "also an input"),
        (f"{EVALUATE} -o out.pdf", "End it with .html"),
        (f"{EVALUATE} -o no/out.csv", "folder that does not exist"),
        (f"{MONITOR} -o january.csv", "also an input"),
        ("evaluate odd.csv --y-true y --y-pred a --by day", "Set --date-order to 'dmy' or 'mdy'"),
        ("evaluate odd.csv --y-true y --y-pred b", "Line 3 of odd.csv has 'x' in the column 'b'"),
        ("evaluate odd.csv --y-true y --y-pred c", "line 3 of odd.csv"),
        ("evaluate odd.csv --y-true y --y-pred c", "--missing drop"),
        ("monitor odd.csv --baseline x.csv --by c --y-pred a", "to watch in --variables."),
        ("compare x.csv --y-true y --y-pred a", "is ['a']. Pass two models or more"),
        (f"{MONITOR} --period day", "or leave out --period."),
        (f"{MONITOR} --variables y", "'y' is in --y-true and in --variables."),
        ("trec x.csv x.csv", "x.csv"),
        ("coco x.csv x.csv", "x.csv"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_output(line, message, run):
    rows = ["y,a,b,c,day", "0,.1,.1,.1,03/04/2025", "1,.9,x,,03/04/2025", "1,.9,.9,.9,03/04/2025"]
    Path("odd.csv").write_text("\n".join(rows))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = run(line if " -o " in line else f"{line} -o out.json")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_missing_extra_names_the_command_that_installs_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    result = run(EVALUATE)
    assert result.status == 2
    assert "pip install '.[files]'" in result.err


def test_the_standard_input(frame):
    with start("evaluate - --y-true y --y-pred a --format json") as process:
        out, err = process.communicate(Path("x.csv").read_bytes())
    assert (process.returncode, err) == (0, b"")
    assert json.loads(out)["rows"][0]["value"] == pytest.approx(sk.roc_auc_score(frame.y, frame.a))


@pytest.mark.parametrize(("options", "status"), [("", 141), ("--format csv --fail-if auc>0", 1)])
def test_a_broken_pipe_is_quiet_and_hides_no_failure(options, status, frame):
    reader, writer = os.pipe()
    os.close(reader)
    with start(f"{EVALUATE} -m auc {options}", stdout=writer) as process:
        os.close(writer)
        _, err = process.communicate()
    assert process.returncode == status
    assert all(line.startswith(b"metricore: failed:") for line in err.splitlines())


def test_a_class_may_be_a_url(frame, capsys):
    classes = ["http://terms/b", "http://terms/a"]
    frame.assign(y=np.take(classes, frame["y"]), b=1 - frame["a"]).to_csv("x.csv", index=False)
    command = shlex.split("evaluate x.csv --y-true y --y-pred b+a -m log_loss --format json")
    assert main([*command, "--labels", *classes]) == 0
    (row,) = json.loads(capsys.readouterr().out)["rows"]
    assert row["value"] == pytest.approx(sk.log_loss(frame["y"], frame["a"]))


@needs_signals
def test_ctrl_c_is_quiet_and_leaves_no_file(frame, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with start(
        "evaluate - --y-true y --y-pred a",
        env=os.environ | {"TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"0,1\n" * 100_000)  # More than a pipe holds, so it is being read.
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out, err) == (130, b"", b"")
    assert not list(scratch.iterdir())
