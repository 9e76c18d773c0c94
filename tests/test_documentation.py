"""Every example runs, in docstrings, the README and the manual, and every link leads somewhere."""

import ast
import doctest
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import metricore as mc
from metricore._cli import main
from spark_sessions import ON_SPARK

ROOT = Path(__file__).resolve().parents[1]


def docstrings_with_examples():
    for path in sorted(Path(mc.__file__).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            has_one = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            if has_one and ">>>" in (text := ast.get_docstring(node) or ""):
                name = f"{path.parent.name}.{path.stem}.{getattr(node, 'name', '')}"
                yield doctest.DocTestParser().get_doctest(text, {}, name, str(path), 0)


DOCSTRINGS = list(docstrings_with_examples())
README = ROOT / "README.md"
PAGES = {page: page.read_text("utf-8") for page in (README, *sorted(ROOT.glob("docs/**/*.md")))}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

LARGE_IMPORT = re.compile(r"^>>> (?:import|from) (catboost|lightning|optuna|torch)\b", re.MULTILINE)

# .ci/run installs and tests by the README's own command, and the benchmarks take too long.
NOT_RUN_HERE = re.compile(r"python3 -m venv |source \.venv/|pip install |.*\bbenchmarks\b")


def each_of(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.stem)


def shell_examples():
    """The commands of each block of them. Blocks that two pages share come once."""
    blocks = [block for text in PAGES.values() for block in BLOCK.findall(text)]
    scripts = [code.replace("\\\n", "").splitlines() for kind, code in blocks if kind == "sh"]
    runs = {tuple(line for line in lines if not NOT_RUN_HERE.match(line)) for lines in scripts}
    return sorted(runs - {()})


def links_of(page):
    prose = re.sub(r"`.*?`", "", BLOCK.sub("", PAGES[page]))
    return ["".join(found) for found in re.findall(r'\]\((.*?)\)|<img src="(.*?)"', prose)]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", PAGES[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def assert_passes(examples):
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(examples, out=report.append).failed == 0, "".join(report)


@pytest.mark.parametrize(
    "examples",
    [
        pytest.param(own, marks=[pytest.mark.loops] * own.name.startswith("torch."), id=own.name)
        for own in DOCSTRINGS
    ],
)
def test_a_docstring(examples, tmp_path, monkeypatch):
    if examples.name.startswith("torch."):
        pytest.importorskip("torchmetrics")
    monkeypatch.chdir(tmp_path)
    assert_passes(examples)


def python_examples():
    for page, text in PAGES.items():
        blocks = [code for kind, code in BLOCK.findall(text) if kind == "python"]
        for number, code in enumerate(blocks, 1):
            marks = [*ON_SPARK] if "pyspark" in code else []
            if LARGE_IMPORT.search(code):
                marks += [pytest.mark.loops, pytest.mark.filterwarnings("ignore:::lightning")]
            yield pytest.param(page, code, marks=marks, id=f"{page.stem}-{number}")


@pytest.mark.usefixtures("scratch_folder")
@pytest.mark.parametrize(("page", "code"), list(python_examples()))
def test_an_example_runs_by_itself_in_an_empty_folder(page, code, request):
    for library in LARGE_IMPORT.findall(code):
        pytest.importorskip(library)
    if "pyspark" in code:
        request.getfixturevalue("spark")  # The example then gets that session.
    assert_passes(doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), 0))


@pytest.mark.parametrize("lines", shell_examples(), ids=lambda lines: lines[0])
def test_a_shell_example(lines, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for program, *arguments in map(shlex.split, lines):
        if [program, arguments[0]] == ["python", "-m"]:
            paths = [ROOT / each if each.startswith("examples/") else each for each in arguments]
            subprocess.run([sys.executable, *paths], check=True)
        elif program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
        else:
            assert (program, main(arguments)) == ("metricore", 0)
            assert "-o" not in arguments or Path(arguments[arguments.index("-o") + 1]).exists()


@each_of(PAGES)
def test_no_example_is_in_a_form_that_no_test_runs(page):
    for kind, code in BLOCK.findall(PAGES[page]):
        assert kind != "python" or code.startswith(">>> "), code
        assert kind in ("python", "console", "sh", "json", "text"), code  # See tests/cli too.


@each_of(PAGES)
def test_extras_that_a_page_installs_exist(page):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = re.findall(r"pip install '[\w.]+\[(.*?)\]'", PAGES[page])
    assert {*re.findall(r"\w+", " ".join(extras))} <= project["optional-dependencies"].keys()


@each_of(PAGES)
def test_links_lead_to_files_and_headings(page):
    for link in links_of(page):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", PAGES[README], re.MULTILINE)
    assert sorted(ROOT / path for path in listed) == list(PAGES)[1:]
