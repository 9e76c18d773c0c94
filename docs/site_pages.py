"""A Sphinx extension that makes the site from pages that are written to be read on GitHub.

- The sidebar comes from the links in index.md.
- The ``{api}`` blocks of reference/index.md become tables, and each name in them gets a page.
- reference/command-line.md gets the help of each command.
- The changelog and the contributors' page are copied in from the root.

New pages go to generated/, which git ignores.
"""

import importlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import click
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.ext.autodoc.mock import mock
from sphinx.util.inspect import signature, stringify_signature
from sphinx.util.nodes import make_refnode

import metricore
from metricore._cli import app as cli
from metricore._metrics.registry import SPECS

DOCS = Path(__file__).parent
ROOT_PAGES = ("CHANGELOG", "CONTRIBUTING")
API_BLOCK = re.compile(r"^```\{api\}\n(.*?)^```$", re.MULTILINE | re.DOTALL)
CLASS_OPTIONS = """\
   :members:
   :inherited-members: BaseException, float, object, tuple
   :special-members: __call__
"""


def members_in(block: str) -> Iterator[tuple[str, Any]]:
    """Each with its shortest path below ``metricore``. ``module.*`` is that and its ``__all__``."""
    for line in block.split():
        path, _, last = line.rpartition(".")
        module = importlib.import_module(path)
        if last == "*" and "._" not in path:
            yield path.removeprefix("metricore."), module
        # Functions come first, since most classes are their results.
        for name in sorted(module.__all__, key=str.swapcase) if last == "*" else [last]:
            member = getattr(module, name)
            is_at_top = name in metricore.__all__ and getattr(metricore, name) is member
            yield name if is_at_top else f"{path}.{name}".removeprefix("metricore."), member


def synonyms(member: Any) -> list[str]:
    """A function's names in the registry, so that a search for "sensitivity" puts it first."""
    own = [s.declaration for s in SPECS if s.declaration.function is member and not s.options]
    return [name for declared in own for name in (declared.name, *declared.aliases)]


def summary_table(names: Iterable[str]) -> str:
    head = ".. currentmodule:: metricore\n.. autosummary::\n   :nosignatures:\n\n"
    return head + "".join(f"   {name}\n" for name in names)


def api_page(name: str, member: Any, section: str) -> str:
    module, _, last = f"metricore.{name}".rpartition(".")
    trail = [":doc:`Reference </reference/index>`", f":ref:`api {section}`"]
    trail += [f":mod:`{module}`"] * (module != "metricore")
    if isinstance(member, ModuleType):
        _, *names = dict(members_in(f"metricore.{name}.*"))
        body = f".. automodule:: metricore.{name}\n\n{summary_table(names)}"
    elif isinstance(member, type):
        body = f".. autoclass:: {last}\n{CLASS_OPTIONS}"
    else:
        body = f".. autofunction:: {last}"
    entries = [f".. index:: ! {word}" for word in synonyms(member) if word != name]
    head = [":orphan:", *entries, f"{name}\n{'=' * len(name)}", " / ".join(trail)]
    return "\n\n".join([*head, f".. currentmodule:: {module}", body, ""])


def api_pages() -> Iterator[tuple[str, str]]:
    for section in (DOCS / "reference/index.md").read_text("utf-8").split("\n## ")[1:]:
        for name, member in members_in("".join(API_BLOCK.findall(section))):
            # Some file systems take Metric and metric for one name.
            suffix = "-class.rst" if isinstance(member, type) else ".rst"
            yield name + suffix, api_page(name, member, section.splitlines()[0])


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
        path.unlink()
    for name, text in pages.items():
        (folder / name).write_text(text, "utf-8")


def help_of_commands() -> Iterator[str]:
    """As it is printed: it is plain text, in which Sphinx would find markup."""
    top = cli.metricore.make_context("metricore", [], resilient_parsing=True, terminal_width=80)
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
    text = re.sub(r"\]\((\.\./)+README\.md.*?\)", "](/index.md)", text)  # The site has no README.
    if page == "index":
        text += "".join(sidebar(text))
    if page == "reference/command-line":
        text += "".join(help_of_commands())
    if page == "reference/index":
        text = re.sub(r"^## (.*)", r"(api \1)=\n\g<0>", text, flags=re.MULTILINE)
        with mock(app.config.autodoc_mock_imports):
            text = API_BLOCK.sub(
                lambda block: f"```{{eval-rst}}\n{summary_table(dict(members_in(block[1])))}```",
                text,
            )
    source[0] = text


def link_across_modules(app: Sphinx, env: Any, node: Any, text: Any) -> Any:
    """Lets a docstring of any module write `evaluate`, `mc.evaluate` or a class's bare name."""
    python, name = env.domains["py"], node["reftarget"].removeprefix("mc.")
    for module in ["metricore", *(python.modules if name[:1].isupper() else ())]:
        if node.get("refdomain") == "py" and (found := python.objects.get(f"{module}.{name}")):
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


def is_from_mock(member: Any) -> bool:
    return str(getattr(member, "__module__", "")).startswith("sphinx.")


def tidy_signature(
    app: Sphinx, kind: str, name: str, member: Any, options: Any, text: str | None, result: Any
) -> tuple[str, Any] | None:
    if kind == "class" and is_from_mock(member.__new__):  # It would be (*args, **kwargs).
        own = signature(member.__init__, bound_method=True)
        text = stringify_signature(own, show_annotation=False)
    if not text:
        return None
    return re.sub(r"<class '(.*?)'>", r"\1", text).replace("<object object>", "..."), result


def skip_stock_member(app: Sphinx, kind: str, name: str, member: Any, *_: Any) -> bool | None:
    """What a class has from a mocked base, and fields with only the text that Python gives them."""
    return is_from_mock(member) or str(member.__doc__).startswith("Alias for field number") or None


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_source_suffix(".myst", "markdown")  # The tests would take .md for a page of ours.
    app.connect("builder-inited", write_generated)
    # Sphinx cannot tell when a docstring has changed, and would forget the last build's warnings.
    app.connect("env-get-outdated", lambda app, env, *_: env.found_docs)
    app.connect("source-read", adapt_page)
    app.connect("doctree-read", unlink_addresses)
    app.connect("missing-reference", link_across_modules)
    app.connect("autodoc-process-signature", tidy_signature, priority=400)
    app.connect("autodoc-skip-member", skip_stock_member)
    app.connect("autodoc-process-docstring", link_result, priority=400)  # Before numpydoc.
    return {"parallel_read_safe": True}
