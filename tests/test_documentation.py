"""Every example runs, in docstrings, the README and the manual, and every link leads somewhere."""

import ast
import doctest
import importlib
import pkgutil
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
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
ROOT_PAGES = sorted({*ROOT.glob("*.md")} - {README})
PAGES = {page: page.read_text("utf-8") for page in (README, *ROOT_PAGES, *MANUAL)}
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

LARGE_IMPORT = re.compile(
    r"^>>> (?:import|from) (?:metricore\.)?(catboost|lightning|optuna|torch)\b", re.MULTILINE
)
SPARK_IMPORT = re.compile(r"^>>> (?:import|from) (?:pyspark|metricore\.spark)\b", re.MULTILINE)

# .ci/run installs and tests by the README's own command, and the benchmarks take too long.
NOT_RUN_HERE = re.compile(r"python3 -m venv |source \.venv/|pip install |.*\bbenchmarks\b")
# Their commands install, build and test the project.
PAGES_NOT_RUN = [*ROOT_PAGES, ROOT / "docs/installing.md"]


def each_of(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.stem)


def shell_examples():
    """The commands of each block of them. Blocks that two pages share come once."""
    texts = [text for page, text in PAGES.items() if page not in PAGES_NOT_RUN]
    blocks = [block for text in texts for block in BLOCK.findall(text)]
    scripts = [code.replace("\\\n", "").splitlines() for kind, code in blocks if kind == "sh"]
    runs = {tuple(line for line in lines if not NOT_RUN_HERE.match(line)) for lines in scripts}
    return sorted(runs - {()})


def links_of(page):
    prose = re.sub(r"`.*?`", "", BLOCK.sub("", PAGES[page]))
    return ["".join(found) for found in re.findall(r'\]\((.*?)\)|<img src="(.*?)"', prose)]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", PAGES[page]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def example(name, path, code):
    marks = [*ON_SPARK] if SPARK_IMPORT.search(code) else []
    if LARGE_IMPORT.search(code):
        marks += [pytest.mark.loops, pytest.mark.filterwarnings("ignore:::lightning")]
    examples = doctest.DocTestParser().get_doctest(code, {}, name, str(path), 0)
    return pytest.param(examples, marks=marks, id=name)


def docstring_examples():
    for path in sorted(Path(mc.__file__).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            has_one = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            if has_one and ">>>" in (text := ast.get_docstring(node) or ""):
                name = f"{path.parent.name}.{path.stem}.{getattr(node, 'name', '')}"
                yield example(name, path, text)


def python_examples():
    for page, text in PAGES.items():
        blocks = [code for kind, code in BLOCK.findall(text) if kind == "python"]
        for number, code in enumerate(blocks, 1):
            yield example(f"{page.stem}-{number}", page, code)


def assert_passes(examples, request):
    for library in LARGE_IMPORT.findall(examples.docstring):
        pytest.importorskip("torchmetrics" if library == "torch" else library)
    if SPARK_IMPORT.search(examples.docstring):
        request.getfixturevalue("spark")  # The example then gets that session.
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(examples, out=report.append).failed == 0, "".join(report)


@pytest.mark.usefixtures("scratch_folder")
@pytest.mark.parametrize("examples", list(docstring_examples()))
def test_a_docstring(examples, request):
    assert_passes(examples, request)


@pytest.mark.usefixtures("scratch_folder")
@pytest.mark.parametrize("examples", list(python_examples()))
def test_an_example_runs_by_itself_in_an_empty_folder(examples, request):
    assert_passes(examples, request)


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
        # tests/cli runs the console blocks, and the site makes tables of the last kind.
        assert kind in ("python", "console", "sh", "json", "text", "{api}"), code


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


def test_the_index_lists_every_page_once():
    index = ROOT / "docs/index.md"
    listed = re.findall(r"^- \[.*?\]\((.*?)\): \S", PAGES[index], re.MULTILINE)
    pages = [index, *((index.parent / path).resolve() for path in listed)]
    assert sorted(pages) == sorted([*ROOT_PAGES, *MANUAL])


def test_the_reference_has_every_public_name():
    blocks = BLOCK.findall(PAGES[ROOT / "docs/reference/index.md"])
    listed = {line for kind, code in blocks if kind == "{api}" for line in code.split()}
    modules = {each.name for each in pkgutil.iter_modules(mc.__path__) if each.name[0] != "_"}
    modules.remove("pairwise")  # All its names are scikit-learn's.
    assert {f"metricore.{name}.*" for name in modules} - listed == set()

    found = []
    for line in listed - {"metricore.spark.*", "metricore.torch.*"}:  # Those need their extras.
        path, _, last = line.rpartition(".")
        module = importlib.import_module(path)
        found += [getattr(module, name) for name in (module.__all__ if last == "*" else [last])]
    assert [name for name in mc.__all__ if getattr(mc, name) not in found] == ["__version__"]
