"""The options that several commands share, and options that take several values."""

from __future__ import annotations

import contextlib
import dataclasses
import glob
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from metricore._cli.conditions import Condition
from metricore._cli.output import Input
from metricore._metrics.name_options import split_names
from metricore._sources.files import Files, open_if_files
from metricore._sources.lakes import DeltaSource
from metricore._sources.redaction import Url

if TYPE_CHECKING:
    from metricore._sources.files.source import FileSource

F = TypeVar("F", bound=Callable[..., Any])

# Listed here, since importing the methods themselves would slow the start of every command.
METHODS = ("auto", "binomial", "score", "delong", "beta", "t-test", "permutation", "bootstrap")

_FILES_FIRST = "Put the files before the options, which take several values."


class ByName(click.Option):
    """One value for all, as in ``--threshold 0.5``, or several such as ``--threshold a=1 b=2``."""

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        pairs = [text.rpartition("=") for text in value or ()]
        found = {name: self.type(text, self, ctx) for name, _, text in pairs}
        if "" in found and len(found) > 1:
            raise click.BadParameter("Pass one value for all, or NAME=VALUE for each.", ctx, self)
        if "" not in found and len(found) < len(pairs):
            raise click.BadParameter("Name each only once.", ctx, self)
        return found.get("", found or None)


class Command(click.Command):
    """Reads ``--y-pred a b`` as ``--y-pred a --y-pred b``, which is all that click knows."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        several = {name for param in self.params if param.multiple for name in param.opts}
        paired = {param.opts[0] for param in self.params if isinstance(param, ByName)}
        spread: list[str] = []
        option, value = None, None
        for at, word in enumerate(args):
            if word == "--":
                spread += args[at:]
                break
            is_due = option is not None and value is None
            if word.startswith("-") and not word[1:2].isdigit() and not is_due:
                name, equals, rest = word.partition("=")
                option, value = name if name in several else None, rest if equals else None
            elif option in paired and value is not None and not ("=" in value and "=" in word):
                option = None  # A file may follow.
            elif option is not None:
                # As a column's name, it would be echoed with its secrets.
                if (url := Url.parse(word)) and (url.user or url.query):
                    raise click.UsageError(_FILES_FIRST, ctx)
                spread += [] if is_due else [option]
                value = word
            spread.append(word)
        try:
            return super().parse_args(ctx, spread)
        except click.MissingParameter as error:
            if isinstance(error.param, click.Argument) and several & set(args):
                raise click.MissingParameter(_FILES_FIRST, ctx, error.param) from None
            raise

    @staticmethod
    def long_options(command: click.Command) -> dict[str, str]:
        options = (param for param in command.params if isinstance(param, click.Option))
        return {str(option.name): max(option.opts, key=len) for option in options}


def together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def column(name: str, help: str, **settings: Any) -> Callable[[F], F]:
    metavar = "COLUMN..." if settings.get("multiple") else "COLUMN"
    return click.option(name, metavar=metavar, help=help, **settings)


def choice(name: str, choices: Sequence[str], help: str) -> Callable[[F], F]:
    return click.option(name, type=click.Choice(choices), help=help)


def by_name(name: str, type: Any, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(name, cls=ByName, multiple=True, type=type, metavar=metavar, help=help)


def number(text: str) -> float:
    """An integer stays one, since a float could round it."""
    for read in (int, float):
        with contextlib.suppress(ValueError):
            return read(text)
    raise ValueError(f"{text!r} is not a number.")


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Those that the user has set, so that the defaults are written once, in the library."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in options.items()
        if value is not None and value != ()
    }


def take_files(paths: Sequence[str], options: dict[str, Any]) -> Files:
    """Takes the options of `reading` out of the others."""
    fields = [field.name for field in dataclasses.fields(Files) if field.name in options]
    settings = given({name: options.pop(name) for name in fields})
    if settings.get("delimiter") in ("tab", r"\t"):
        settings["delimiter"] = "\t"
    return Files(list(paths), **settings)


def open_files(files: Files) -> FileSource | DeltaSource:
    """Once for all that a command does with them, since a pipe cannot be opened again."""
    source = open_if_files(files)
    assert source is not None
    return source


def local_paths(source: FileSource | DeltaSource) -> list[Input]:
    """The files of a source that an output could replace."""
    if not isinstance(source, DeltaSource):
        local = [file for file in source.files if not file.store.is_remote]
        return [file if file.store.is_copy else file.path for file in local]
    uri = source.table.table_uri
    folder = url.local_path if (url := Url.parse(uri)) and url.is_local else uri
    return [*glob.glob(os.path.join(glob.escape(folder), "_delta_log", "*"))]


def _read_settings(_: click.Context, __: click.Parameter, given: Sequence[str]) -> Any:
    if not all("=" in text for text in given):
        raise click.BadParameter("Each must be NAME=VALUE, as in region=eu-west-1.")
    return dict(text.split("=", 1) for text in given) or None


def _split_at_commas(_: click.Context, __: click.Parameter, names: Sequence[str]) -> list[str]:
    return [name for several in names for name in split_names(several)]


def metrics(default: str) -> Callable[[F], F]:
    return click.option(
        "-m",
        "--metrics",
        multiple=True,
        metavar="NAME...",
        callback=_split_at_commas,
        help=f"See 'metricore list'. With options: 'f1(average=macro)'. By default {default}.",
    )


data = click.argument("data", nargs=-1, required=True)


def method(without: Sequence[str] = ()) -> Callable[[F], F]:
    choices = [name for name in METHODS if name not in without]
    return together(
        choice("--method", choices, "For intervals and tests."),
        click.option("--resamples", type=int, help="For the bootstrap and the permutation test."),
        click.option("--seed", type=int, help="Likewise."),
    )


confidence = click.option(
    "--confidence", type=float, help="The level of the intervals, such as 0.95."
)

memory_limit = click.option(
    "--memory-limit", metavar="SIZE", help="Such as 1GB. State beyond it goes to disk."
)

printing = together(
    choice("--format", ("table", "json", "csv"), "Of the standard output. By default a table."),
    click.option("-o", "--output", metavar="FILE", help="Also write a .html, .json or .csv file."),
    click.option("--title", metavar="TEXT", help="Of the .html page."),
)

reporting = together(
    printing,
    click.option(
        "--fail-if",
        multiple=True,
        type=Condition.parse,
        metavar="CONDITION...",
        help="Exit with status 1 if any row meets it, as in 'roc_auc<0.7' or 'score:psi>0.25'.",
    ),
)

reading = together(
    click.option(
        "--storage-options",
        multiple=True,
        metavar="NAME=VALUE...",
        callback=_read_settings,
        help="URLs: settings of the store, as in region=eu-west-1.",
    ),
    click.option("--sheet", metavar="NAME", help="xlsx: the sheet, if there are several."),
    click.option("--delimiter", metavar="CHAR", help="CSV: by default comma, ;, tab or |."),
    choice("--decimal", (".", ","), "CSV: resolves a number such as 1,234."),
    choice("--date-order", ("dmy", "mdy", "ymd"), "CSV: resolves a date such as 03/04/2025."),
    click.option("--encoding", metavar="NAME", help="CSV: by default it is guessed."),
    click.option("--header-line", type=int, help="CSV: the line with the columns' names."),
    column("--column-names", "CSV: one for each column, if there is no header.", multiple=True),
    click.option(
        "--missing-values",
        multiple=True,
        metavar="TEXT...",
        help="CSV: the spellings of a missing value, in place of the usual ones.",
    ),
    column("--text-columns", "CSV: columns that stay text.", multiple=True),
    choice("--totals", ("skip", "keep"), "CSV: resolves rows that may be totals."),
)
