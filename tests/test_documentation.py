"""Every example runs: in docstrings, in the README and in the manual."""

import doctest
import importlib
import pkgutil
from pathlib import Path

import numpy as np
import pytest

import metricore as mc

ROOT = Path(__file__).resolve().parents[1]
NAMES = {"mc": mc, "np": np}
MODULES = [module.name for module in pkgutil.walk_packages(mc.__path__, "metricore.")]
DOCSTRINGS = [
    found
    for name in MODULES
    if not name.startswith("metricore._metricore")
    for found in doctest.DocTestFinder().find(importlib.import_module(name), globs=NAMES)
    if found.examples
]
PAGES = [
    page for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if ">>>" in page.read_text()
]


def assert_passes(examples):
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(examples, out=report.append).failed == 0, "".join(report)


@pytest.mark.parametrize("examples", DOCSTRINGS, ids=lambda examples: examples.name)
def test_a_docstring(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_passes(examples)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text().replace("\n```", "\n\n")
    assert_passes(doctest.DocTestParser().get_doctest(text, dict(NAMES), page.name, str(page), 0))
