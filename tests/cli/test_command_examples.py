"""The examples in the manual run, and those in the help are valid command lines."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from metricore._cli import main
from metricore._cli.app import metricore

MANUAL = Path(__file__).resolve().parents[2] / "docs"
PAGES = [page for page in sorted(MANUAL.rglob("*.md")) if "```console" in page.read_text("utf-8")]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8").replace("\\\n", "")
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", text, re.MULTILINE)
    assert len(steps) > (10 if page.name == "command-line.md" else 0)
    status = 0
    for line, shown in steps:
        program, *arguments = shlex.split(line)
        if program == "echo":
            assert status == int(shown)
            status = 0
            continue
        assert status == 0
        if program == "cat":
            Path(*arguments).write_text(shown)
        else:
            status = main(arguments)
            printed = "".join(capsys.readouterr())
            assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed


@pytest.mark.parametrize("command", [metricore, *metricore.commands.values()], ids=str)
def test_the_help(command):
    examples = re.findall(r"metricore (\w+) ?(.*)", command.epilog.replace("\\\n", ""))
    assert examples
    for name, rest in examples:
        assert not metricore.commands[name].make_context(name, shlex.split(rest)).args
