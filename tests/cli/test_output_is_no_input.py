"""-o never replaces an input, however that is named."""

import os
import shlex
import sys
from pathlib import Path

import pytest

from metricore._cli import main
from processes import HAS_LINKS, needs_posix_files

ROWS = "m,y,p\n1,0,0.1\n1,1,0.9\n"
ROLES = "--y-true y --y-pred p"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    Path("parts").mkdir()
    for name in ("a.csv", "a.json", "b.csv", "parts/1.csv"):
        Path(name).write_text(ROWS)
    (os.symlink if HAS_LINKS else os.link)("a.csv", "soft.csv")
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
        pytest.param("trec b.csv /dev/stdin -o a.csv", "a.csv", marks=needs_posix_files),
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


def test_the_source_of_a_pipe(monkeypatch, capsys):
    reader, writer = os.pipe()
    with open(writer, "wb") as pipe:
        pipe.write(Path("a.csv").read_bytes())
    with open(reader) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert_refused(f"evaluate - {ROLES} -o a.csv", capsys)


def test_another_file_is_replaced(monkeypatch):
    Path("b.csv").write_text("old")
    with open("a.csv") as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert main(shlex.split(f"evaluate - {ROLES} -m auc -o b.csv")) == 0
    assert "auc" in Path("b.csv").read_text()
