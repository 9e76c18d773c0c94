"""-o never replaces an input, however that is named."""

import os
import shlex
import sys
import tempfile
from pathlib import Path

import pytest

from metricore._cli import main
from processes import on_linux

ROWS = "m,y,p\n1,0,0.1\n1,1,0.9\n"
ROLES = "--y-true y --y-pred p"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("parts").mkdir()
    for name in ("a.csv", "a.json", "b.csv", "parts/1.csv"):
        Path(name).write_text(ROWS)
    os.symlink("a.csv", "soft.csv")
    os.link("a.csv", "hard.csv")


def assert_refused(line, capsys):
    assert main(shlex.split(line)) == 2
    assert "also an input" in capsys.readouterr().err
    assert {path.read_text() for path in Path().rglob("*.*")} == {ROWS}


@pytest.mark.parametrize(
    ("line", "piped"),
    [
        *((f"evaluate - {ROLES} -o {name}", "a.csv") for name in ("a.csv", "soft.csv", "hard.csv")),
        (f"compare - {ROLES} y -o a.csv", "soft.csv"),
        (f"monitor - --baseline b.csv --by m {ROLES} -o a.csv", "a.csv"),
        (f"monitor b.csv --baseline - --by m {ROLES} -o a.csv", "a.csv"),
        ("baseline - -o a.json", "a.json"),
        ("trec - b.csv -o a.csv", "a.csv"),
        ("trec b.csv /dev/stdin -o a.csv", "a.csv"),
        ("coco b.csv - -o a.json", "a.json"),
    ],
)
def test_the_file_behind_the_standard_input(line, piped, monkeypatch, capsys):
    with open(piped) as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert_refused(line, capsys)


@pytest.mark.parametrize(
    "line",
    [
        f"evaluate soft.csv {ROLES} -o hard.csv",
        f"evaluate parts {ROLES} -o parts/1.csv",
        f"evaluate 'parts/*.csv' {ROLES} -o parts/../parts/1.csv",
        f"monitor b.csv --baseline parts --by m {ROLES} -o parts/1.csv",
        f"monitor b.csv --baseline=~/a.json --by m {ROLES} -o a.json",
        "trec ~/a.csv b.csv -o a.csv",
        "coco ~/a.json b.csv -o a.json",
    ],
)
def test_other_names_of_an_input(line, capsys):
    assert_refused(line, capsys)


@on_linux
def test_the_source_of_a_copy_without_a_name(capsys):
    """As that of a pipe is, after ``cat a.csv |``."""
    with tempfile.TemporaryFile(buffering=0) as copy:
        copy.write(ROWS.encode())
        assert_refused(f"evaluate /proc/self/fd/{copy.fileno()} {ROLES} -o a.csv", capsys)


def test_another_file_is_replaced(monkeypatch):
    Path("b.csv").write_text("old")
    with open("a.csv") as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert main(shlex.split(f"evaluate - {ROLES} -m auc -o b.csv")) == 0
    assert "auc" in Path("b.csv").read_text()
