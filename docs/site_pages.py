"""A Sphinx extension that makes the site from pages that are written to be read on GitHub.

- The sidebar comes from the links in index.md.
- The ``{api}`` blocks of reference/index.md become tables, and each name in them gets a page.
- reference/command-line.md gets the help of each command.
- The changelog and the contributors' page are copied in from the root.

New pages go to generated/, which git ignores.
"""

import importlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.ext.autodoc.mock import mock
from sphinx.util.nodes import make_refnode

import metricore
from metricore._cli import app as cli

DOCS = Path(__file__).parent
ROOT_PAGES = ("CHANGELOG", "CONTRIBUTING")
API_BLOCK = re.compile(r"^```\{api\}\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CLASS_OPTIONS = """\
   :members:
   :inherited-members: BaseException, float, object, tuple
   :special-members: __call__
"""


def names_in(block: str) -> Iterator[str]:
    """The shortest path of each name below ``metricore``. ``module.*`` is its ``__all__``."""
    for line in block.split():
        path, _, last = line.rpartition(".")
        module = importlib.import_module(path)
        # Functions come first, since most classes are their results.
        for name in sorted(module.__all__, key=str.swapcase) if last == "*" else [last]:
            member = getattr(module, name)
            is_at_top = name in metricore.__all__ and getattr(metricore, name) is member
            yield name if is_at_top else f"{path}.{name}".removeprefix("metricore.")


def api_pages() -> Iterator[tuple[str, str]]:
    for section in (DOCS / "reference/index.md").read_text("utf-8").split("\n## ")[1:]:
        title = section.partition("\n")[0]
        for name in names_in("".join(API_BLOCK.findall(section))):
            module, _, last = f"metricore.{name}".rpartition(".")
            kind = "class" if last[0].isupper() else "function"
            text = [
                ":orphan:",
                f"{name}\n{'=' * len(name)}",
                f":doc:`Reference </reference/index>` / :ref:`api {title}`",
                f".. currentmodule:: {module}",
                f".. auto{kind}:: {last}\n{CLASS_OPTIONS if kind == 'class' else ''}",
            ]
            # Some file systems take Metric and metric for one name.
            yield f"{name}{'-class' * (kind == 'class')}.rst", "\n\n".join(text)


def root_pages() -> Iterator[tuple[str, str]]:
    for name in ROOT_PAGES:
        text = (DOCS.parent / f"{name}.md").read_text("utf-8")
        yield f"{name}.myst", re.sub(r"\]\((?!#|\w+://)", "](../../", text)


def write_generated(app: Sphinx) -> None:
    with mock(app.config.autodoc_mock_imports):
        pages = dict([(".gitignore", "*\n"), *api_pages(), *root_pages()])
    folder = DOCS / "generated"
    folder.mkdir(exist_ok=True)
    for path in folder.iterdir():
        if pages.get(path.name) == path.read_text("utf-8"):
            del pages[path.name]  # Untouched, so that Sphinx does not read it again.
        else:
            path.unlink()
    for name, text in pages.items():
        (folder / name).write_text(text, "utf-8")


def summary_table(block: re.Match[str]) -> str:
    modules = re.findall(r"^(metricore\.[a-z]+)\.\*", block[1], re.MULTILINE)
    lines = [f".. automodule:: {module}" for module in modules]
    lines += [".. currentmodule:: metricore", ".. autosummary::", "   :nosignatures:", ""]
    lines += [f"   {name}" for name in names_in(block[1])]
    return "\n".join(["```{eval-rst}", *lines, "```"])


def help_of_commands() -> Iterator[str]:
    """As it is printed: it is plain text, in which Sphinx would find markup."""
    top = click.Context(cli.metricore, None, "metricore", terminal_width=80)
    below = [click.Context(command, top, name) for name, command in cli.metricore.commands.items()]
    for context in (top, *below):
        yield f"\n## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"


def sidebar(index: str) -> Iterator[str]:
    for section in index.split("\n## ")[1:]:
        if links := re.findall(r"^- \[(.*?)\]\((.*?)\.\w+\)", section, re.MULTILINE):
            lines = [f":caption: {section.splitlines()[0]}", ":hidden:"]
            lines += [f"{title} <{page}>" for title, page in links]
            yield "\n".join(["\n```{toctree}", *lines, "```\n"])


def adapt_page(app: Sphinx, page: str, source: list[str]) -> None:
    to_root = rf"\]\((?:\.\./)+({'|'.join(ROOT_PAGES)})\.md"
    text = re.sub(to_root, r"](/generated/\1.myst", source[0])
    if page == "index":
        text += "".join(sidebar(text))
    if page == "reference/command-line":
        text += "".join(help_of_commands())
        app.env.note_reread()
    if page == "reference/index":
        text = re.sub(r"^## (.*)", r"(api \1)=\n\g<0>", text, flags=re.MULTILINE)
        with mock(app.config.autodoc_mock_imports):
            text = API_BLOCK.sub(summary_table, text)
    source[0] = text


def link_from_top(app: Sphinx, env: Any, node: Any, text: Any) -> Any:
    """Lets a docstring of any module write `Table` or `mc.Table` for `metricore.Table`."""
    name = "metricore." + node["reftarget"].removeprefix("mc.")
    if node["refdomain"] == "py" and (found := env.domains["py"].objects.get(name)):
        return make_refnode(app.builder, node["refdoc"], found.docname, found.node_id, text)
    return None


def unlink_addresses(app: Sphinx, page: nodes.document) -> None:
    """reStructuredText takes ndcg@10 for an e-mail address."""
    for link in list(page.findall(nodes.reference)):
        if link.get("refuri", "").startswith("mailto:"):
            link.replace_self(nodes.Text(link.astext()))


def link_result(app: Sphinx, kind: str, name: str, _: Any, __: Any, lines: list[str]) -> None:
    """Makes a link of the class under "Returns"."""
    result = r"(?m)^(Returns\n-+\n(?:\w+ : )?)([A-Z]\w+)$"
    lines[:] = re.sub(result, r"\1`\2`", "\n".join(lines)).split("\n")


def skip_stock_member(app: Sphinx, kind: str, name: str, member: Any, *_: Any) -> bool | None:
    """What a class has from a mocked base, and fields with only the text that Python gives them."""
    is_mocked = str(getattr(member, "__module__", "")).startswith("sphinx.")
    return is_mocked or str(member.__doc__).startswith("Alias for field number") or None


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_source_suffix(".myst", "markdown")  # The tests would take .md for a page of ours.
    app.connect("builder-inited", write_generated)
    app.connect("source-read", adapt_page)
    app.connect("doctree-read", unlink_addresses)
    app.connect("missing-reference", link_from_top)
    app.connect("autodoc-skip-member", skip_stock_member)
    app.connect("autodoc-process-docstring", link_result, priority=400)  # Before numpydoc.
    return {"parallel_read_safe": True}
