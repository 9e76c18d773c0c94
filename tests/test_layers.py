"""Imports and includes follow the order of the tables in docs/architecture.md."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE, CPP = ROOT / "python" / "metricore", ROOT / "cpp"

# Public methods that load a later layer when they are called, and pickles that name public paths.
EXCEPTIONS = {
    ("table", "_report"),
    ("metric", "_integrations"),
    ("single", "__init__"),
    ("combine", "__init__"),
}


def layers_under(heading):
    """The names in the first column of the table with this heading."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    rows = page.split(f"| {heading} | job |\n")[1].split("\n\n")[0].splitlines()
    return [name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[1])]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import."
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def python_uses():
    """For each file: its layer, and the layers that it uses."""
    parts = {path.stem for path in PACKAGE.iterdir()}
    for path in PACKAGE.rglob("*.py"):
        names = [f"{name}.".split(".") for name in imported_by(path)]
        used = {
            part if part in parts else "__init__" for top, part, *_ in names if top == "metricore"
        }
        yield path, path.relative_to(PACKAGE).with_suffix("").parts[0], used


def cpp_uses():
    for path in CPP.rglob("*.[ch]pp"):
        text = path.read_text(encoding="utf-8")
        used = {*re.findall(r'#include "(?:metricore/)?(\w+)/', text)}
        if re.search(r"#include <(pybind11/|Python\.h)", text):
            used.add("bindings")
        yield path, next(part for part in path.relative_to(CPP).parts if part != "metricore"), used


@pytest.mark.parametrize(("heading", "uses"), [("C++", cpp_uses), ("Python", python_uses)])
def test_each_layer_uses_only_those_before_it(heading, uses):
    order, files = layers_under(heading), list(uses())
    assert {layer for _, layer, _ in files} == {*order} - {"_metricore"}
    assert [
        f"{path.relative_to(ROOT)} uses {other}"
        for path, layer, used in files
        for other in used
        if order.index(other) > order.index(layer) and (path.stem, other) not in EXCEPTIONS
    ] == []


def test_one_module_has_all_that_differs_by_system():
    asks = r"sys\.platform|os\.name|attr\((os|signal)\b|/proc\b|/dev/"
    imports = r"import .*\b(platform|ctypes|fcntl|resource|msvcrt|cgroups)\b"
    calls = r"os\.(O_(?!RDONLY|WRONLY)|p(read|write)|sysconf|sched_|exec|fork|register_at|fchmod)"
    pattern = re.compile(f"{asks}|{imports}|{calls}")
    found = {path for path in PACKAGE.rglob("*.py") if pattern.search(path.read_text("utf-8"))}
    assert found == {PACKAGE / "_core" / "system.py", PACKAGE / "_core" / "cgroups.py"}


def test_the_files_that_the_page_names_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    folders = ROOT, PACKAGE, CPP, CPP / "metricore"
    paths = re.findall(r"`([\w.]+(?:/[\w.]+)+|\w+\.py)`", page)
    inside = [path for path in paths if not path.startswith("..")]
    assert [path for path in inside if not any((f / path).exists() for f in folders)] == []


def test_there_are_at_most_ten_private_packages():
    assert len(list(PACKAGE.glob("_*/__init__.py*"))) <= 10
